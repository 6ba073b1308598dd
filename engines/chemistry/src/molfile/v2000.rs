//! Reads a connection table of fixed columns.

use std::collections::BTreeMap;
use std::ops::Range;

use super::sgroup::SGroup;
use super::{element, number, order, position};
use crate::drawing::{Demand, Drawing, Stroke, no_structure};
use crate::error::{Result, invalid};
use crate::{Bond, Element};

fn field(line: &str, columns: Range<usize>) -> &str {
    line.get(columns.start..columns.end.min(line.len())).unwrap_or_default().trim()
}

/// A field that may be blank, or cut off.
fn optional(line: &str, columns: Range<usize>) -> Result<i32> {
    Some(field(line, columns)).filter(|text| !text.is_empty()).map_or(Ok(0), number)
}

fn atom(drawing: &Drawing, word: &str) -> Result<u32> {
    position("atom", number(word)?, drawing.atoms.len())
}

fn bond(drawing: &Drawing, word: &str) -> Result<u32> {
    position("bond", number(word)?, drawing.lines.len())
}

pub(super) fn read<'a>(
    lines: &mut impl Iterator<Item = &'a str>,
    drawing: &mut Drawing,
) -> Result<Vec<SGroup>> {
    let mut next = || lines.next().ok_or_else(|| invalid("the molecule ends early"));
    let counts = next()?;
    let [atoms, bonds] = [0..3, 3..6].map(|columns| number::<usize>(field(counts, columns)));
    let (atoms, bonds) = atoms
        .and_then(|atoms| Ok((atoms, bonds?)))
        .map_err(|_| invalid("expected the counts of atoms and bonds"))?;
    drawing.is_chiral = field(counts, 12..15) == "1";
    for _ in 0..atoms {
        read_atom(next()?, drawing)?;
    }
    for _ in 0..bonds {
        read_bond(next()?, drawing)?;
    }

    let mut properties = Properties::default();
    while let Some(line) = lines.next().filter(|line| !line.starts_with("M  END") && !line.starts_with('>')) {
        match line.as_bytes() {
            [b'M', ..] => properties.read(line, drawing)?,
            // An alias or an abbreviation has its text on the next line.
            [b'A' | b'G', b' ', ..] => _ = lines.next(),
            [b'S', b' ', b' ', b'S', b'K', b'P', ..] => {
                lines.take(number(field(line, 6..9))?).for_each(drop);
            }
            [b' ' | b'0'..=b'9', _, _, b' ', sign @ (b'T' | b'F'), ..] => {
                let element = |word| {
                    Element::numbered(number(word)?).ok_or_else(|| invalid("no element has that number"))
                };
                let elements =
                    field(line, 10..line.len()).split_whitespace().map(element).collect::<Result<_>>()?;
                drawing.set_list(atom(drawing, field(line, 0..3))?, elements, *sign == b'T')?;
            }
            _ if line.trim().is_empty() || line.starts_with('V') => {}
            _ => {
                return Err(invalid(
                    "expected `M  END` or a property, after as many atoms and bonds as the counts say",
                ));
            }
        }
    }
    properties.overrides.into_iter().try_for_each(|(atom, key, value)| drawing.set(atom, key, value))?;
    Ok(properties.groups.into_values().collect())
}

fn read_atom(line: &str, drawing: &mut Drawing) -> Result<()> {
    let [x, y, z] = [0..10, 10..20, 20..30].map(|columns| number(field(line, columns)));
    let (position, atom) = (drawing.atoms.len() as u32, drawing.add_atom(field(line, 31..34), [x?, y?, z?])?);
    atom.map = optional(line, 60..63)?.try_into().unwrap_or(0);
    let (usual_mass, excess) = (atom.element.usual_mass(), optional(line, 34..36)?);
    if excess != 0 {
        drawing.set(position, "ISO", usual_mass + excess)?;
    }
    match optional(line, 36..39)? {
        0 => {}
        4 => drawing.set(position, "RAD", 2)?,
        code => drawing.set(position, "CHG", 4 - code)?,
    }
    if let code @ 1.. = optional(line, 42..45)? {
        drawing.demand(position, Demand::Hydrogens(code - 1));
    }
    let valence = optional(line, 48..51)?;
    drawing.valences.extend((valence != 0).then_some((position, valence % 15)));
    Ok(())
}

fn read_bond(line: &str, drawing: &mut Drawing) -> Result<()> {
    let [first, second] = [0..3, 3..6].map(|columns| atom(drawing, field(line, columns)));
    let stroke = match optional(line, 9..12)? {
        1 => Stroke::Up,
        6 => Stroke::Down,
        3 | 4 => Stroke::Either,
        _ => Stroke::Plain,
    };
    drawing.add_bond([first?, second?], number(field(line, 6..9))?, stroke, optional(line, 15..18)?)
}

/// What the lines that start with `M` have said so far.
#[derive(Default)]
struct Properties<'a> {
    has_charges: bool,
    /// The charges and hydrogens that go with bonds of order zero, and that no other line overrules.
    overrides: Vec<(u32, &'a str, i32)>,
    groups: BTreeMap<u32, SGroup>,
}

impl<'a> Properties<'a> {
    fn read(&mut self, line: &'a str, drawing: &mut Drawing) -> Result<()> {
        let words: Vec<_> = line.split_whitespace().skip(1).collect();
        let pairs = || words[2..].chunks(2).map(|pair| (pair[0], pair.get(1).copied().unwrap_or_default()));
        match words[..] {
            [key @ ("CHG" | "RAD" | "ISO" | "RGP" | "SUB" | "RBC" | "UNS"), _, ..] => {
                // These lines replace every charge and radical of the atom block.
                if matches!(key, "CHG" | "RAD") && !std::mem::replace(&mut self.has_charges, true) {
                    drawing.atoms.iter_mut().for_each(|atom| (atom.charge, atom.unfilled) = (0, Some(0)));
                }
                pairs()
                    .try_for_each(|(word, value)| drawing.set(atom(drawing, word)?, key, number(value)?))?;
            }
            [key @ ("ZCH" | "HYD"), _, ..] => {
                for (word, value) in pairs() {
                    self.overrides.push((atom(drawing, word)?, key, number(value)?));
                }
            }
            ["ZBO", _, ..] => {
                for (word, kind) in pairs() {
                    let line = bond(drawing, word)? as usize;
                    drawing.lines[line] =
                        Bond { order: order(number(kind)?)?, ..drawing.lines[line].bond }.into();
                }
            }
            ["ALS", word, _, sign, ref symbols @ ..] => {
                let elements = symbols.iter().map(|symbol| element(symbol)).collect::<Result<_>>()?;
                drawing.set_list(atom(drawing, word)?, elements, sign == "T")?;
            }
            ["MRV", "SMA", word, smarts] => {
                drawing.demand(atom(drawing, word)?, Demand::Surroundings(smarts.into()))
            }
            ["LIN", ..] => return Err(no_structure("an atom that repeats (a link node)")),
            ["LOG", ..] => return Err(no_structure("the logic of R-groups")),
            ["STY", _, ..] => {
                for (word, kind) in pairs() {
                    self.groups.entry(number(word)?).or_default().kind = kind.to_owned();
                }
            }
            [key @ ("SAL" | "SBL" | "SDT" | "SCD" | "SED"), word, ref rest @ ..] => {
                let Some(group) = self.groups.get_mut(&number(word)?).filter(|it| it.kind == "DAT") else {
                    return Ok(());
                };
                let members = rest.iter().skip(1);
                match key {
                    "SAL" => {
                        group.atoms.extend(members.map(|it| atom(drawing, it)).collect::<Result<Vec<_>>>()?)
                    }
                    "SBL" => {
                        group.bonds.extend(members.map(|it| bond(drawing, it)).collect::<Result<Vec<_>>>()?)
                    }
                    "SDT" => {
                        group.field = field(line, 11..41).to_owned();
                        group.is_smarts = field(line, 63..65) == "SQ";
                    }
                    _ => group.data.push_str(field(line, 11..line.len())),
                }
            }
            _ => {}
        }
        Ok(())
    }
}

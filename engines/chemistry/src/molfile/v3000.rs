//! Reads a connection table of words.

use foldhash::HashMap;

use super::sgroup::SGroup;
use super::{element, number};
use crate::drawing::{Drawing, Stroke, no_structure};
use crate::error::{Result, invalid};
use crate::stereo::Group;

/// The words of an entry. Spaces within quotes or brackets end none.
fn words(entry: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let ends_word = |letter: char| {
        match letter {
            '"' => is_quoted = !is_quoted,
            '(' | '[' if !is_quoted => depth += 1,
            ')' | ']' if !is_quoted => depth -= 1,
            _ => {}
        }
        letter.is_whitespace() && depth <= 0 && !is_quoted
    };
    entry.split(ends_word).filter(|word| !word.is_empty()).collect()
}

/// Each `KEY=value`, the key in capitals and the value without quotes.
fn options<'a>(words: &[&'a str]) -> impl Iterator<Item = (String, &'a str)> {
    let pairs = words.iter().filter_map(|word| word.split_once('='));
    pairs.map(|(key, value)| (key.to_ascii_uppercase(), value.trim_matches('"')))
}

/// The items of a list such as `(2 5 7)`, which starts with their count.
fn items(list: &str) -> impl Iterator<Item = &str> {
    list.trim_matches(['(', ')']).split_whitespace().skip(1)
}

/// The positions of the atoms, or of the bonds, by the numbers that name them.
#[derive(Default)]
struct Names(HashMap<u32, u32>);

impl Names {
    fn get(&self, what: &str, name: &str) -> Result<u32> {
        self.0.get(&number(name)?).copied().ok_or_else(|| invalid(format!("there is no {what} {name}")))
    }

    fn list(&self, what: &str, list: &str) -> Result<Vec<u32>> {
        items(list).map(|name| self.get(what, name)).collect()
    }
}

struct Reader<'a> {
    drawing: &'a mut Drawing,
    atoms: Names,
    bonds: Names,
    groups: Vec<SGroup>,
}

pub(super) fn read<'a>(
    lines: &mut impl Iterator<Item = &'a str>,
    drawing: &mut Drawing,
) -> Result<Vec<SGroup>> {
    let mut reader = Reader { drawing, atoms: Names::default(), bonds: Names::default(), groups: Vec::new() };
    let (mut entry, mut section, mut counts, mut has_ended) = (String::new(), String::new(), None, false);
    for part in lines.filter_map(|line| line.trim_end().strip_prefix("M  V30 ")) {
        entry.push_str(part.strip_suffix('-').unwrap_or(part));
        if part.ends_with('-') {
            continue;
        }
        match (&*section, &words(&entry)[..]) {
            (_, ["BEGIN", "RGROUP", ..]) => return Err(no_structure("alternatives for an R-group")),
            (_, ["BEGIN", "TEMPLATE", ..]) => {
                return Err(invalid("its atoms stand for templates, which are not read"));
            }
            _ if has_ended => {}
            (_, ["END", "CTAB"]) => {
                if counts != Some((reader.drawing.atoms.len(), reader.drawing.lines.len())) {
                    return Err(invalid("the atoms and bonds are not as many as their counts say"));
                }
                has_ended = true;
            }
            (_, ["BEGIN", name, ..]) => section = (*name).to_owned(),
            (_, ["END", _, ..]) => section.clear(),
            (_, ["COUNTS", atoms, bonds, rest @ ..]) => {
                counts = Some((number(atoms)?, number(bonds)?));
                reader.drawing.is_chiral = rest.get(2) == Some(&"1");
            }
            (_, ["LINKNODE", ..]) => return Err(no_structure("an atom that repeats (a link node)")),
            ("ATOM", [name, "NOT", list, rest @ ..]) => reader.atom(name, &format!("NOT{list}"), rest)?,
            ("ATOM", [name, symbol, rest @ ..]) => reader.atom(name, symbol.trim_matches('"'), rest)?,
            ("BOND", [name, kind, first, second, rest @ ..]) => {
                reader.bond(name, kind, [first, second], rest)?
            }
            ("ATOM" | "BOND", _) => return Err(invalid("the line has too few fields")),
            ("SGROUP", [_, kind, rest @ ..]) => reader.group(kind, rest)?,
            ("COLLECTION", [name, rest @ ..]) => reader.collection(name, rest)?,
            _ => {}
        }
        entry.clear();
    }
    if has_ended { Ok(reader.groups) } else { Err(invalid("the molecule ends early")) }
}

impl Reader<'_> {
    fn atom(&mut self, name: &str, symbol: &str, rest: &[&str]) -> Result<()> {
        let [x, y, z, map, rest @ ..] = rest else { return Err(invalid("the line has too few fields")) };
        let (drawing, list) = (&mut *self.drawing, symbol.split_once('['));
        let position = drawing.atoms.len() as u32;
        self.atoms.0.insert(number(name)?, position);
        let point = [number(x)?, number(y)?, number(z)?];
        drawing.add_atom(if list.is_some() { "L" } else { symbol }, point)?.map = number(map)?;
        if let Some((sign, list)) = list {
            let symbols = list.trim_end_matches(']').split(',').map(str::trim).filter(|it| !it.is_empty());
            let is_negated = sign.trim().eq_ignore_ascii_case("NOT");
            drawing.set_list(position, symbols.map(element).collect::<Result<_>>()?, is_negated)?;
        }
        for (key, value) in options(rest) {
            match &*key {
                "CHG" | "RAD" | "HCOUNT" | "SUBST" | "RBCNT" | "UNSAT" => {
                    drawing.set(position, &key, number(value)?)?
                }
                "MASS" => drawing.set(position, &key, number::<f64>(value)? as i32)?,
                "VAL" if value != "0" => drawing.valences.push((position, number::<i32>(value)?.max(0))),
                "RGROUPS" => items(value).try_for_each(|item| drawing.set(position, "RGP", number(item)?))?,
                _ => {}
            }
        }
        Ok(())
    }

    fn bond(&mut self, name: &str, kind: &str, ends: [&str; 2], rest: &[&str]) -> Result<()> {
        let (mut stroke, mut topology) = (Stroke::Plain, 0);
        for (key, value) in options(rest) {
            match (&*key, value) {
                ("CFG", "1") => stroke = Stroke::Up,
                ("CFG", "2") => stroke = Stroke::Either,
                ("CFG", "3") => stroke = Stroke::Down,
                ("TOPO", _) => topology = number(value)?,
                ("ENDPTS", _) => return Err(no_structure("a bond to one or all of several atoms")),
                _ => {}
            }
        }
        self.bonds.0.insert(number(name)?, self.drawing.lines.len() as u32);
        let [first, second] = ends.map(|name| self.atoms.get("atom", name));
        self.drawing.add_bond([first?, second?], number(kind)?, stroke, topology)
    }

    fn group(&mut self, kind: &str, rest: &[&str]) -> Result<()> {
        let group = self.groups.push_mut(SGroup { kind: kind.to_owned(), ..SGroup::default() });
        for (key, value) in options(rest).filter(|_| kind == "DAT") {
            match &*key {
                "ATOMS" => group.atoms = self.atoms.list("atom", value)?,
                "CBONDS" | "XBONDS" => group.bonds.extend(self.bonds.list("bond", value)?),
                "FIELDNAME" => group.field = value.to_owned(),
                "FIELDDATA" => group.data = value.to_owned(),
                "QUERYTYPE" => group.is_smarts = matches!(value, "SMARTSQ" | "SQ"),
                _ => {}
            }
        }
        Ok(())
    }

    fn collection(&mut self, name: &str, rest: &[&str]) -> Result<()> {
        let group = match name
            .to_ascii_uppercase()
            .strip_prefix("MDLV30/STE")
            .and_then(|it| it.split_at_checked(3))
        {
            Some(("ABS", _)) => Group::Absolute,
            Some(("RAC", digits)) => Group::And(number(digits)?),
            Some(("REL", digits)) => Group::Or(number(digits)?),
            _ => return Ok(()),
        };
        for (_, list) in options(rest).filter(|(key, _)| key == "ATOMS") {
            self.drawing.groups.extend(self.atoms.list("atom", list)?.into_iter().map(|atom| (atom, group)));
        }
        Ok(())
    }
}

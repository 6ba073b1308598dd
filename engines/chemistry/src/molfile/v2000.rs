//! Reads a connection table of fixed columns.

use std::ops::Range;

use super::{Stroke, Table, number};
use crate::error::{Result, invalid};

fn field(line: &str, columns: Range<usize>) -> &str {
    line.get(columns.start..columns.end.min(line.len())).unwrap_or_default().trim()
}

/// A field that may be blank, or cut off.
fn optional(line: &str, columns: Range<usize>) -> Result<i32> {
    Some(field(line, columns)).filter(|text| !text.is_empty()).map_or(Ok(0), number)
}

pub(super) fn read<'a>(lines: &mut impl Iterator<Item = &'a str>, table: &mut Table) -> Result<()> {
    let mut next = || lines.next().ok_or_else(|| invalid("the molecule ends early"));
    let counts = next()?;
    let [atoms, bonds] = [0..3, 3..6].map(|columns| number::<usize>(field(counts, columns)));
    let (atoms, bonds) = atoms
        .and_then(|atoms| Ok((atoms, bonds?)))
        .map_err(|_| invalid("expected the counts of atoms and bonds"))?;
    for _ in 0..atoms {
        read_atom(next()?, table)?;
    }
    for _ in 0..bonds {
        let line = next()?;
        let [first, second] = [0..3, 3..6].map(|columns| table.position(number(field(line, columns))?));
        let stroke = match optional(line, 9..12)? {
            1 => Stroke::Up,
            6 => Stroke::Down,
            3 | 4 => Stroke::Either,
            _ => Stroke::Plain,
        };
        table.add_bond([first?, second?], number(field(line, 6..9))?, stroke)?;
    }

    let mut has_charges = false;
    for line in lines.take_while(|line| !line.starts_with("M  END") && !line.starts_with('>')) {
        let mut words = line.split_whitespace();
        let (Some("M"), Some(key @ ("CHG" | "ISO" | "RAD")), Some(_)) =
            (words.next(), words.next(), words.next())
        else {
            continue;
        };
        // These lines replace every charge and radical of the atom block.
        if key != "ISO" && !std::mem::replace(&mut has_charges, true) {
            table.atoms.iter_mut().for_each(|atom| (atom.charge, atom.unfilled) = (0, Some(0)));
        }
        while let Some(atom) = words.next() {
            table.set(table.position(number(atom)?)?, key, number(words.next().unwrap_or_default())?)?;
        }
    }
    Ok(())
}

fn read_atom(line: &str, table: &mut Table) -> Result<()> {
    let [x, y, z] = [0..10, 10..20, 20..30].map(|columns| number(field(line, columns)));
    let (position, atom) = (table.atoms.len() as u32, table.add_atom(field(line, 31..34), [x?, y?, z?])?);
    atom.map = optional(line, 60..63)?.try_into().unwrap_or(0);
    let (usual_mass, excess) = (atom.element.usual_mass(), optional(line, 34..36)?);
    if excess != 0 {
        table.set(position, "ISO", usual_mass + excess)?;
    }
    match optional(line, 36..39)? {
        0 => {}
        4 => table.set(position, "RAD", 2)?,
        code => table.set(position, "CHG", 4 - code)?,
    }
    let valence = optional(line, 48..51)?;
    table.valences.extend((valence != 0).then_some((position, valence % 15)));
    Ok(())
}

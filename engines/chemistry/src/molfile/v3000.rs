//! Reads a connection table of words.

use foldhash::HashMap;

use super::{Stroke, Table, number};
use crate::error::{Result, invalid};

pub(super) fn read<'a>(lines: &mut impl Iterator<Item = &'a str>, table: &mut Table) -> Result<()> {
    let (mut entry, mut section, mut positions) = (String::new(), String::new(), HashMap::default());
    let mut counts = None;
    for part in lines.filter_map(|line| line.trim_end().strip_prefix("M  V30 ")) {
        entry.push_str(part.strip_suffix('-').unwrap_or(part));
        if part.ends_with('-') {
            continue;
        }
        match (&*section, &entry.split_whitespace().collect::<Vec<_>>()[..]) {
            (_, ["END", "CTAB"]) if counts == Some((table.atoms.len(), table.bonds.len())) => return Ok(()),
            (_, ["END", "CTAB"]) => {
                return Err(invalid("the atoms and bonds are not as many as their counts say"));
            }
            (_, ["BEGIN" | "END", name, ..]) => {
                section = if entry.starts_with('B') { (*name).to_owned() } else { String::new() }
            }
            (_, ["COUNTS", atoms, bonds, ..]) => counts = Some((number(atoms)?, number(bonds)?)),
            ("ATOM", [name, symbol, x, y, z, map, options @ ..]) => {
                let position = table.atoms.len() as u32;
                positions.insert(number::<u32>(name)?, position);
                table.add_atom(symbol, [number(x)?, number(y)?, number(z)?])?.map = number(map)?;
                for (key, value) in options.iter().filter_map(|option| option.split_once('=')) {
                    match key {
                        "CHG" | "MASS" | "RAD" => table.set(position, key, number(value)?)?,
                        "VAL" if value != "0" => {
                            table.valences.push((position, number::<i32>(value)?.max(0)))
                        }
                        _ => {}
                    }
                }
            }
            ("BOND", [_, kind, first, second, options @ ..]) => {
                let position = |name| {
                    positions
                        .get(&number(name)?)
                        .copied()
                        .ok_or_else(|| invalid(format!("there is no atom {name}")))
                };
                let stroke = match options.iter().find_map(|option| option.strip_prefix("CFG=")) {
                    Some("1") => Stroke::Up,
                    Some("2") => Stroke::Either,
                    Some("3") => Stroke::Down,
                    _ => Stroke::Plain,
                };
                table.add_bond([position(first)?, position(second)?], number(kind)?, stroke)?;
            }
            ("ATOM" | "BOND", _) => return Err(invalid("the line has too few fields")),
            _ => {}
        }
        entry.clear();
    }
    Err(invalid("the molecule ends early"))
}

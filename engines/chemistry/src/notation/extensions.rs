//! The block between bars that makes a SMILES a CXSMILES. It numbers atoms and bonds from 0, in the order of the
//! text; a ring closure comes where it closes.

use crate::drawing::{Demand, Drawing, Stroke, generic_atom, no_structure};
use crate::error::{Result, invalid};
use crate::stereo::{Group, Plane};
use crate::{Bond, Element, Molecule, Order, Wedge};

/// A SMILES or SMARTS, and what stands between the bars after it.
#[inline]
pub fn split_extensions(text: &str) -> (&str, Option<&str>) {
    match text.strip_suffix('|').and_then(|rest| rest.split_once('|')) {
        Some((before, block)) if before.ends_with(char::is_whitespace) => (before.trim_end(), Some(block)),
        _ => (text, None),
    }
}

/// Each feature of a block: its key, and its value. Coordinates have the key `(`, and labels `$`.
fn features(mut block: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        block = block.trim_start_matches([',', ' ']);
        let feature;
        if let Some(close) = [("(", ')'), ("$", '$')].iter().find(|it| block.starts_with(it.0)).map(|it| it.1)
        {
            let (key, rest) = block.split_at(1);
            (feature, block) = rest.split_once(close).unwrap_or((rest, ""));
            return Some((key, feature));
        }
        let starts_key = |letter: char| letter.is_ascii_alphabetic() || "^&$(".contains(letter);
        let end = block.match_indices(',').find(|&(at, _)| block[at + 1..].starts_with(starts_key));
        (feature, block) = block.split_at(end.map_or(block.len(), |(at, _)| at));
        (!feature.is_empty()).then(|| feature.split_once(':').unwrap_or((feature, "")))
    })
}

/// Whether a block only annotates its structure.
pub(super) fn is_annotation(block: &str) -> bool {
    features(block).all(|(key, value)| {
        key == "(" || is_remark(key) || key == "$" && labels(value).all(|it| generic(it).is_none())
    })
}

fn is_remark(key: &str) -> bool {
    matches!(key, "r" | "f" | "lp" | "LP" | "atomProp" | "SgD" | "SgH")
}

fn labels(value: &str) -> impl Iterator<Item = &str> {
    value.split(';').filter(|_| !value.starts_with("_AV:"))
}

fn generic(label: &str) -> Option<Demand> {
    generic_atom(label.strip_suffix("_e").or(label.strip_suffix("_p"))?)
}

fn index(what: &str, word: &str, count: usize) -> Result<u32> {
    let index = word.trim().parse().ok().filter(|&index| (index as usize) < count);
    index.ok_or_else(|| invalid(format!("there is no {what} `{}`", word.escape_debug())))
}

impl Drawing {
    pub(super) fn extend(&mut self, block: &str) -> Result<()> {
        for (key, value) in features(block) {
            let applied = match key {
                "(" => self.read_coordinates(value),
                "$" => self.read_labels(value),
                "Sg" if matches!(value.split(':').next(), Some("gen" | "c" | "mix" | "f")) => Ok(()),
                "Sg" => Err(no_structure("the brackets of a polymer")),
                "LN" => Err(no_structure("an atom that repeats (a link node)")),
                "m" => Err(no_structure("a bond to one or all of several atoms")),
                "RG" | "LOG" => Err(no_structure("alternatives for an R-group")),
                "H" => Err(invalid("it has a hydrogen bond, which a molecule cannot hold")),
                _ if is_remark(key) => Ok(()),
                _ => value.split(',').try_for_each(|item| self.apply(key, item)),
            };
            applied.map_err(|cause| {
                invalid(format!("{cause}, at `{}` in the CXSMILES block", key.escape_debug()))
            })?;
        }
        Ok(())
    }

    fn read_coordinates(&mut self, value: &str) -> Result<()> {
        let part = |word: &str| {
            if word.is_empty() { Some(0.0) } else { word.parse().ok().filter(|it: &f64| it.is_finite()) }
        };
        let point = |text: &str| {
            let mut words = text.split(',');
            let [x, y, z] = std::array::from_fn(|_| part(words.next().unwrap_or_default()));
            Some([x?, y?, z?])
        };
        let points =
            value.split(';').map(point).collect::<Option<Vec<_>>>().filter(|it| it.len() == self.atoms.len());
        self.coordinates =
            points.ok_or_else(|| invalid("the coordinates are not one point for each atom"))?;
        Ok(())
    }

    fn read_labels(&mut self, value: &str) -> Result<()> {
        for (atom, label) in (0..self.atoms.len()).zip(labels(value)) {
            let own = &mut self.atoms[atom];
            if own.element != Element::PLACEHOLDER {
                continue;
            } else if let Some(number) = label.strip_prefix("_R").and_then(|digits| digits.parse::<u8>().ok())
            {
                own.isotope = number.into();
            } else if let Some(demand) = generic(label) {
                self.demand(atom as u32, demand);
            }
        }
        Ok(())
    }

    /// One item of a feature's list.
    fn apply(&mut self, key: &str, item: &str) -> Result<()> {
        let (first, second) = item.split_once(['.', ':']).unwrap_or((item, ""));
        let (atoms, lines) = (self.atoms.len(), self.lines.len());
        let (atom, line) =
            (|| index("atom", first, atoms), |word| index("bond", word, lines).map(|it| it as usize));
        let count = || match second {
            "*" => Ok(-2),
            "0" => Ok(-1),
            _ => index("count", second, 100).map(u32::cast_signed),
        };
        let numbered = |prefix| key.strip_prefix(prefix).and_then(|digits: &str| digits.parse::<u32>().ok());
        match key {
            "a" => _ = self.groups.insert(atom()?, Group::Absolute),
            _ if let Some(number) = numbered('&') => _ = self.groups.insert(atom()?, Group::And(number)),
            _ if let Some(number) = numbered('o') => _ = self.groups.insert(atom()?, Group::Or(number)),
            _ if let Some(kind @ 1..=7) = numbered('^') => {
                let unfilled = &mut self.atoms[atom()? as usize].unfilled;
                *unfilled = unfilled.map(|_| [1, 2, 2, 2, 3, 3, 3][kind as usize - 1]);
            }
            "C" | "w" | "wU" | "wD" => {
                let (atom, line) = (atom()?, line(second)?);
                let drawn = &mut self.lines[line];
                if !drawn.bond.ends.contains(&atom) {
                    return Err(invalid(format!("bond {line} does not start at atom {atom}")));
                } else if key == "C" {
                    self.donate(line, atom);
                } else {
                    drawn.bond.ends = [atom, drawn.bond.ends[0] ^ drawn.bond.ends[1] ^ atom];
                    drawn.stroke = match key {
                        "wU" => Stroke::Up,
                        "wD" => Stroke::Down,
                        _ => Stroke::Either,
                    };
                }
            }
            "Z" => {
                let drawn = &mut self.lines[line(first)?];
                *drawn = Bond { order: Order::Zero, ..drawn.bond }.into();
            }
            "ctu" => self.lines[line(first)?].stroke = Stroke::Either,
            "c" | "t" => self.set_geometry(line(first)?, key == "c"),
            "rb" => self.demand(atom()?, Demand::RingBonds(count()?)),
            "s" => self.demand(atom()?, Demand::Substituents(count()?)),
            "u" => self.demand(atom()?, Demand::Unsaturated),
            _ => return Err(invalid("the feature is not known")),
        }
        Ok(())
    }

    /// `cis` is said of the lowest other neighbour of each end.
    fn set_geometry(&mut self, line: usize, cis: bool) {
        let ends = self.lines[line].bond.sorted_ends();
        let lowest = |end: u32| {
            let around = self.lines.iter().map(|line| line.bond.ends).filter(|pair| pair.contains(&end));
            around.flatten().filter(|atom| !ends.contains(atom)).min()
        };
        if let [Some(first), Some(second)] = ends.map(lowest) {
            let planes = self.planes.get_or_insert_default();
            planes.retain(|plane| plane.ends != ends);
            planes.push(Plane { ends, references: [first, second], cis, group: Group::Unsaid });
        }
    }
}

impl Molecule {
    /// A wedge that tells an axis when the atoms are in the order of a text, and its bond, which is not yet taken.
    fn wedge_in_text(&self, axis: &Plane, atoms: &[u32], taken: &[u32]) -> Option<(Wedge, u32)> {
        let mut places = vec![0; atoms.len()];
        (0..).zip(atoms).for_each(|(place, &atom)| places[atom as usize] = place);
        let place = |atom: u32| places[atom as usize];
        let (written, axis_there) = (self.renumbered(place), axis.renumbered(place));
        let tells = |wedge: &Wedge| {
            let told = written.axis_told(axis_there.ends, &[Wedge { ends: wedge.ends.map(place), ..*wedge }]);
            told.is_some_and(|told| axis_there.is_cis(told.references) == told.cis)
        };
        let with_bond = |wedge: Wedge| Some((wedge, self.arm_to(wedge.ends[0], wedge.ends[1])?.bond));
        self.wedges_for(axis)
            .into_iter()
            .filter(tells)
            .filter_map(with_bond)
            .find(|(_, bond)| !taken.contains(bond))
    }

    /// The block for what SMILES cannot say, or nothing. The atoms and bonds are in the order of the text.
    pub(super) fn extensions(&self, atoms: &[u32], bonds: &[u32]) -> String {
        let list = |order: &[u32], test: &dyn Fn(u32) -> bool| {
            let places = (0..).zip(order).filter(|&(_, &item)| test(item));
            places.map(|(place, _): (u32, _)| place.to_string()).collect::<Vec<_>>().join(",")
        };
        let mut features = Vec::new();
        let zeros = list(bonds, &|bond| self.bonds[bond as usize].order == Order::Zero);
        if !zeros.is_empty() {
            features.push(format!("Z:{zeros}"));
        }
        let mut wedged = Vec::new();
        for axis in self.axes() {
            let Some((wedge, bond)) = self.wedge_in_text(axis, atoms, &wedged) else { continue };
            let (atom, place) = (list(atoms, &|it| it == wedge.ends[0]), list(bonds, &|it| it == bond));
            features.push(format!("w{}:{atom}.{place}", if wedge.up { 'U' } else { 'D' }));
            wedged.push(bond);
        }
        for (group, members) in self.stereo_groups() {
            let members = list(atoms, &|atom| members.contains(&atom));
            features.push(match group {
                Group::And(number) => format!("&{number}:{members}"),
                Group::Or(number) => format!("o{number}:{members}"),
                _ => format!("a:{members}"),
            });
        }
        if features.is_empty() { String::new() } else { format!(" |{}|", features.join(",")) }
    }
}

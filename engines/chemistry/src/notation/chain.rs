//! The grammar that SMILES and SMARTS share: chains, branches, ring closures and dots.

use super::cursor::Cursor;
use crate::error::{Result, invalid};
use crate::molecule::{MAX_ATOMS, repeated_pair};
use crate::stereo::{Centre, Group, HYDROGEN, Mark, Plane, Shape, VACANT};
use crate::{Molecule, Order};

/// The most ring closures that may be open at once.
const MAX_OPEN_RINGS: usize = 1_000;

/// The atoms and bonds of one notation. Each reader returns `None` if something else is next.
pub(crate) trait Notation {
    type Atom;
    type Bond: Copy;

    /// Whether parts may be grouped in parentheses.
    fn has_groups(&self) -> bool {
        false
    }

    fn atom(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Self::Atom>>;
    fn bond(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Self::Bond>>;
}

/// A bond as it is written.
#[derive(Clone, Copy)]
pub(crate) struct Link<B> {
    /// The atom before its symbol, then the other.
    pub ends: [u32; 2],
    pub bond: Option<B>,
    /// At each end, where it comes among that atom's bonds: 0 if it leads to the atom.
    turns: [u32; 2],
}

pub(crate) struct Chain<N: Notation> {
    pub atoms: Vec<N::Atom>,
    pub links: Vec<Link<N::Bond>>,
    /// The atoms of each component group.
    pub groups: Vec<std::ops::Range<u32>>,
}

impl<N: Notation> Chain<N> {
    /// Reads up to the first character that cannot continue a chain.
    #[inline]
    pub fn read(notation: &mut N, cursor: &mut Cursor<'_>) -> Result<Self> {
        let room = cursor.rest().len().min(64);
        let (mut atoms, mut links) = (Vec::with_capacity(room), Vec::with_capacity(room));
        let (mut branches, mut open) = (Vec::new(), Vec::<(u32, Link<N::Bond>)>::new());
        // The first atom of the group that is open.
        let (mut groups, mut group) = (Vec::new(), (notation.has_groups() && cursor.take("(")).then_some(0));
        atoms.push(notation.atom(cursor)?.ok_or_else(|| cursor.unexpected("an atom"))?);
        let mut current = 0;
        while let Some(next) = cursor.peek() {
            let start = cursor.position;
            if next == b')'
                && branches.is_empty()
                && let Some(first) = group.take()
            {
                groups.push(first..atoms.len() as u32);
                cursor.position += 1;
                if cursor.peek().is_some_and(|next| next != b'.') {
                    return Err(cursor.unexpected("`.` or the end"));
                }
                continue;
            } else if next == b')' {
                let Some((atom, _)) = branches.pop() else { break };
                (current, cursor.position) = (atom, start + 1);
                continue;
            } else if next == b'(' {
                branches.push((current, start));
                cursor.position += 1;
            }
            let is_apart = cursor.take(".");
            if is_apart && notation.has_groups() && branches.is_empty() && group.is_none() && cursor.take("(")
            {
                group = Some(atoms.len() as u32);
            }
            let bond = if is_apart || next.is_ascii_alphanumeric() { None } else { notation.bond(cursor)? };
            let turn = start as u32;
            if let Some(atom) = notation.atom(cursor)? {
                let new = atoms.len() as u32;
                links.extend((!is_apart).then_some(Link { ends: [current, new], bond, turns: [turn, 0] }));
                atoms.push(atom);
                current = new;
            } else if !is_apart && let Some(number) = ring_number(cursor)? {
                match open.iter().position(|(other, _)| *other == number) {
                    Some(position) => links.push(open.swap_remove(position).1.closed(current, bond, turn)),
                    None => open.push((number, Link { ends: [current; 2], bond, turns: [turn; 2] })),
                }
            } else if cursor.position > start {
                return Err(cursor.unexpected("an atom"));
            } else {
                break;
            }
            if atoms.len() > MAX_ATOMS || links.len() > 4 * MAX_ATOMS || open.len() > MAX_OPEN_RINGS {
                return Err(invalid(format!(
                    "it has more than {MAX_ATOMS} atoms or {MAX_OPEN_RINGS} open rings"
                )));
            }
        }
        if !matches!(cursor.peek(), None | Some(b')')) {
            cursor.fails_unless_done()?;
        } else if let Some((_, start)) = branches.pop() {
            return Err(cursor.error_at(start, "a branch opens and is never closed"));
        } else if group.is_some() {
            return Err(cursor.unexpected("`)`"));
        } else if let Some((number, link)) = open.pop() {
            return Err(cursor
                .error_at(link.turns[0] as usize, format_args!("ring {number} opens and is never closed")));
        }
        // Only a closure can repeat a bond, which then has the same later end.
        let is_closure = |link: &&Link<_>| !link.turns.contains(&0);
        let closing = links
            .iter()
            .filter(is_closure)
            .fold(0u64, |set, link| set | 1 << (link.ends[0].max(link.ends[1]) % 64));
        let suspects =
            links.iter().map(|link| link.ends).filter(|&[a, b]| closing >> (a.max(b) % 64) & 1 == 1);
        match repeated_pair(suspects) {
            Some([a, b]) => {
                Err(invalid(format!("a ring closure repeats a bond, between atoms {} and {}", a + 1, b + 1)))
            }
            None => Ok(Self { atoms, links, groups }),
        }
    }

    /// What a mark says of an atom that has so many hydrogens written with it.
    pub fn centre(&self, atom: u32, mark: Mark, hydrogens: u8, is_saturated: bool) -> Option<Centre> {
        let seen = |link: &Link<_>| {
            let end = link.ends.iter().position(|&end| end == atom)?;
            Some((link.turns[end], link.ends[1 - end], !link.turns.contains(&0)))
        };
        let mut around: Vec<_> = self.links.iter().filter_map(seen).collect();
        around.sort_unstable();
        let written = Written {
            neighbors: around.iter().map(|it| it.1).collect(),
            is_first: around.first().is_none_or(|it| it.0 > 0),
            closures: around.iter().filter(|it| it.2).count(),
        };
        Centre::new(atom, mark, written.ligands(mark.shape, hydrogens, is_saturated))
    }
}

impl<B> Link<B> {
    fn closed(self, atom: u32, bond: Option<B>, turn: u32) -> Self {
        match self.bond {
            Some(_) => Self { ends: [self.ends[0], atom], turns: [self.turns[0], turn], ..self },
            None => Self { ends: [atom, self.ends[0]], turns: [turn, self.turns[0]], bond },
        }
    }
}

#[inline]
fn ring_number(cursor: &mut Cursor<'_>) -> Result<Option<u32>> {
    let (number, length) = match *cursor.rest() {
        [digit @ b'0'..=b'9', ..] => (digit - b'0', 1),
        [b'%', tens @ b'0'..=b'9', ones @ b'0'..=b'9', ..] => (10 * (tens - b'0') + ones - b'0', 3),
        [b'%', b'(', ..] => {
            cursor.position += 2;
            let number = cursor.number()?.ok_or_else(|| cursor.unexpected("the number of a ring"))?;
            return cursor.expect(")").map(|()| Some(number));
        }
        _ => return Ok(None),
    };
    cursor.position += length;
    Ok(Some(number.into()))
}

/// The neighbours of an atom in the order of the text.
pub(super) struct Written {
    pub neighbors: Vec<u32>,
    /// Whether no atom leads to it.
    pub is_first: bool,
    pub closures: usize,
}

impl Written {
    /// The order that a mark refers to. Hydrogens and empty corners stand where the atom does. A lone pair
    /// comes last, or, as RDKit has it, next to last on a saturated atom that closes one ring.
    pub fn ligands(mut self, shape: Shape, hydrogens: u8, is_saturated: bool) -> Vec<u32> {
        let vacant = shape.corners().saturating_sub(self.neighbors.len() + usize::from(hydrogens));
        let vacant = if shape == Shape::Tetrahedron { 0 } else { vacant };
        let unseen =
            std::iter::repeat_n(HYDROGEN, hydrogens.into()).chain(std::iter::repeat_n(VACANT, vacant));
        let at = usize::from(!self.is_first);
        self.neighbors.splice(at..at, unseen);
        if self.neighbors.len() == 3 && hydrogens == 0 && self.closures == 1 && is_saturated {
            self.neighbors.insert(2, VACANT);
        }
        self.neighbors
    }
}

/// The geometries that slopes give to double bonds. A slope is a bond that rises from its first atom.
pub(crate) fn planes(molecule: &Molecule, slopes: &[[u32; 2]]) -> Vec<Plane> {
    if slopes.is_empty() {
        return Vec::new();
    }
    let mut rising: Vec<_> =
        slopes.iter().flat_map(|&[low, high]| [(low, high, true), (high, low, false)]).collect();
    rising.sort_unstable();
    let reference = |end: u32| match rising[rising.partition_point(|it| it.0 < end)..] {
        [(first, _, above), (second, _, also_above), ..]
            if first == end && second == end && above == also_above =>
        {
            None
        }
        [(first, atom, above), ..] if first == end => Some((atom, above)),
        _ => None,
    };
    let plane = |ends: [u32; 2]| {
        let (first, second) = (reference(ends[0])?, reference(ends[1])?);
        Some(Plane { ends, references: [first.0, second.0], cis: first.1 == second.1, group: Group::Unsaid })
    };
    let doubles = molecule.bonds.iter().filter(|bond| bond.order == Order::Double);
    doubles.filter_map(|bond| plane(bond.sorted_ends())).collect()
}

/// The ends of a link that has a slope, the lower first.
pub(crate) fn rising([from, to]: [u32; 2], rises: Option<bool>) -> Option<[u32; 2]> {
    rises.map(|rises| if rises { [from, to] } else { [to, from] })
}

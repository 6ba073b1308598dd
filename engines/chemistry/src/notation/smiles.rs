//! Reads SMILES.

use super::chain::{Chain, Link, Notation, planes, rising};
use super::cursor::Cursor;
use super::extensions::split_extensions;
use crate::drawing::{Drawing, Line};
use crate::error::Result;
use crate::stereo::Mark;
use crate::{Atom, Bond, Element, Molecule, Order};

/// Collects the marks of chirality, each with its atom.
#[derive(Default)]
struct Smiles {
    atoms: u32,
    marks: Vec<(u32, Mark)>,
    /// Whether `~` is a bond: a query has it, and so has a bond that a CXSMILES block gives order zero.
    allows_any: bool,
}

#[derive(Clone, Copy)]
enum Symbol {
    Order(Order),
    /// `<-`.
    Accepting,
    Slope(bool),
    /// `~`.
    Any,
}

impl Notation for Smiles {
    type Atom = Atom;
    type Bond = Symbol;

    #[inline]
    fn atom(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Atom>> {
        let atom = match cursor.element(false) {
            Some((element, aromatic)) => Atom { element, aromatic, unfilled: Some(0), ..Atom::default() },
            None if cursor.take("[") => self.bracketed(cursor)?,
            None => return Ok(None),
        };
        self.atoms += 1;
        Ok(Some(atom))
    }

    #[inline]
    fn bond(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Symbol>> {
        let (symbol, length) = match cursor.rest() {
            [b'=', ..] => (Symbol::Order(Order::Double), 1),
            [b'-', b'>', ..] => (Symbol::Order(Order::Dative), 2),
            [b'<', b'-', ..] => (Symbol::Accepting, 2),
            [b'-', ..] => (Symbol::Order(Order::Single), 1),
            [b'#', ..] => (Symbol::Order(Order::Triple), 1),
            [b':', ..] => (Symbol::Order(Order::Aromatic), 1),
            [b'$', ..] => (Symbol::Order(Order::Quadruple), 1),
            [b'~', ..] if self.allows_any => (Symbol::Any, 1),
            _ => return Ok(cursor.slope().map(Symbol::Slope)),
        };
        cursor.position += length;
        Ok(Some(symbol))
    }
}

impl Smiles {
    fn bracketed(&mut self, cursor: &mut Cursor<'_>) -> Result<Atom> {
        let isotope = cursor.number()?.unwrap_or(0);
        let element = match cursor.take("#") {
            true => cursor.number()?.and_then(Element::numbered).map(|element| (element, false)),
            false => cursor.element(true),
        };
        let (element, aromatic) = element.ok_or_else(|| cursor.unexpected("an element"))?;
        self.marks.extend(cursor.mark()?.map(|mark| (self.atoms, mark)));
        let hydrogens = if cursor.take("H") { cursor.number()?.unwrap_or(1) } else { 0 };
        let charge = cursor.charge()?.unwrap_or(0);
        let map = if cursor.take(":") {
            cursor.number()?.ok_or_else(|| cursor.unexpected("a number"))?
        } else {
            0
        };
        cursor.expect("]")?;
        Ok(Atom { element, charge, hydrogens, isotope, aromatic, map, unfilled: None })
    }
}

/// A SMILES before perception.
struct Written {
    molecule: Molecule,
    chain: Chain<Smiles>,
    slopes: Vec<[u32; 2]>,
}

#[inline]
fn bond_of(&Link { ends: [from, to], bond, .. }: &Link<Symbol>, atoms: &[Atom]) -> Bond {
    let order = match bond {
        Some(Symbol::Accepting) => return Bond { ends: [to, from], order: Order::Dative },
        Some(Symbol::Order(order)) => order,
        _ if atoms[from as usize].aromatic && atoms[to as usize].aromatic => Order::Aromatic,
        _ => Order::Single,
    };
    Bond { ends: [from, to], order }
}

#[inline]
fn read(text: &str, allows_any: bool) -> Result<Written> {
    let (mut smiles, cursor) = (Smiles { allows_any, ..Smiles::default() }, &mut Cursor::new(text));
    let mut chain = Chain::read(&mut smiles, cursor)?;
    cursor.fails_unless_done()?;

    let mut slopes = Vec::new();
    let bond = |link: &Link<Symbol>| {
        if let Some(Symbol::Slope(rises)) = link.bond {
            slopes.extend(rising(link.ends, Some(rises)));
        }
        bond_of(link, &chain.atoms)
    };
    let bonds = chain.links.iter().map(bond).collect();
    let mut molecule = Molecule::new(std::mem::take(&mut chain.atoms), bonds);

    let centre = |&(atom, mark): &(u32, Mark)| {
        chain.centre(atom, mark, molecule.atom(atom).hydrogens, molecule.is_saturated(atom))
    };
    molecule.centres = smiles.marks.iter().filter_map(centre).collect();
    molecule.planes = planes(&molecule, &slopes);
    Ok(Written { molecule, chain, slopes })
}

impl Drawing {
    /// Reads a SMILES or a CXSMILES, which must be all of the text.
    pub fn from_smiles(text: &str) -> Result<Self> {
        let (text, block) = split_extensions(text);
        let Written { molecule: Molecule { atoms, centres, planes, .. }, chain, .. } = read(text, true)?;
        let line = |link: &Link<Symbol>| Line {
            orders: matches!(link.bond, Some(Symbol::Any)).then_some("~"),
            ..bond_of(link, &atoms).into()
        };
        let lines = chain.links.iter().map(line).collect();
        let mut drawing = Self { atoms, lines, centres, planes: Some(planes), ..Self::default() };
        drawing.extend(block.unwrap_or_default())?;
        Ok(drawing)
    }
}

impl Molecule {
    /// Reads a SMILES or a CXSMILES, which must be all of the text.
    pub fn from_smiles(text: &str) -> Result<Self> {
        if text.ends_with('|') {
            return Drawing::from_smiles(text)?.perceived();
        }
        let Written { molecule, slopes, .. } = read(text, false)?;
        let pinned =
            molecule.lone_substituents(slopes.iter().flat_map(|&[low, high]| [[low, high], [high, low]]));
        molecule.perceive(&pinned)
    }

    pub(crate) fn is_saturated(&self, atom: u32) -> bool {
        self.arms(atom)
            .iter()
            .all(|arm| matches!(self.order(arm), Order::Single | Order::Dative | Order::Zero))
    }

    /// Of pairs of an atom and a neighbour, the neighbours that are all that the atom has beside a double bond.
    pub(crate) fn lone_substituents(&self, pairs: impl Iterator<Item = [u32; 2]>) -> Vec<u32> {
        let is_lone = |&[atom, _]: &[u32; 2]| {
            self.arms(atom).len() == 2 && self.arms(atom).iter().any(|arm| self.order(arm) == Order::Double)
        };
        pairs.filter(is_lone).map(|[_, neighbor]| neighbor).collect()
    }
}

//! Reads SMILES.

use super::chain::{Chain, Link, Notation, planes, rising};
use super::cursor::Cursor;
use crate::error::Result;
use crate::stereo::Mark;
use crate::{Atom, Bond, Element, Molecule, Order};

/// Collects the marks of chirality, each with its atom.
#[derive(Default)]
struct Smiles {
    atoms: u32,
    marks: Vec<(u32, Mark)>,
}

#[derive(Clone, Copy)]
enum Symbol {
    Order(Order),
    /// `<-`.
    Accepting,
    Slope(bool),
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

impl Molecule {
    /// Reads a SMILES, which must be all of the text.
    pub fn from_smiles(text: &str) -> Result<Self> {
        let (mut smiles, cursor) = (Smiles::default(), &mut Cursor::new(text));
        let mut chain = Chain::read(&mut smiles, cursor)?;
        cursor.fails_unless_done()?;

        let mut slopes = Vec::new();
        let bond = |&Link { ends: [from, to], bond, .. }: &Link<Symbol>| {
            let is_aromatic = chain.atoms[from as usize].aromatic && chain.atoms[to as usize].aromatic;
            match bond {
                Some(Symbol::Order(order)) => return Bond { ends: [from, to], order },
                Some(Symbol::Accepting) => return Bond { ends: [to, from], order: Order::Dative },
                Some(Symbol::Slope(rises)) => slopes.extend(rising([from, to], Some(rises))),
                None => {}
            }
            Bond { ends: [from, to], order: if is_aromatic { Order::Aromatic } else { Order::Single } }
        };
        let bonds = chain.links.iter().map(bond).collect();
        let mut molecule = Self::new(std::mem::take(&mut chain.atoms), bonds);

        let centre = |&(atom, mark): &(u32, Mark)| {
            chain.centre(atom, mark, molecule.atom(atom).hydrogens, molecule.is_saturated(atom))
        };
        molecule.centres = smiles.marks.iter().filter_map(centre).collect();
        molecule.planes = planes(&molecule, &slopes);
        let pinned =
            molecule.lone_substituents(slopes.iter().flat_map(|&[low, high]| [[low, high], [high, low]]));
        molecule.perceive(&pinned)
    }

    pub(crate) fn is_saturated(&self, atom: u32) -> bool {
        self.arms(atom).iter().all(|arm| matches!(self.order(arm), Order::Single | Order::Dative))
    }

    /// Of pairs of an atom and a neighbour, the neighbours that are all that the atom has beside a double bond.
    pub(crate) fn lone_substituents(&self, pairs: impl Iterator<Item = [u32; 2]>) -> Vec<u32> {
        let is_lone = |&[atom, _]: &[u32; 2]| {
            self.arms(atom).len() == 2 && self.arms(atom).iter().any(|arm| self.order(arm) == Order::Double)
        };
        pairs.filter(is_lone).map(|[_, neighbor]| neighbor).collect()
    }
}

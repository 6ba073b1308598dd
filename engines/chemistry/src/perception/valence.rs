//! How many bonds an atom has and may have, and what is left for hydrogens and unpaired electrons.

use crate::element::ANY;
use crate::error::{Result, invalid};
use crate::{Element, Molecule};

impl Molecule {
    /// The orders of an atom's bonds, and its hydrogens. An aromatic bond counts one and a half, unless the
    /// atom lends the ring a lone pair or joins two rings.
    #[inline]
    pub(crate) fn valence(&self, atom: u32) -> i32 {
        self.valence_with(atom, self.atom(atom).hydrogens)
    }

    #[inline(always)]
    pub(crate) fn valence_with(&self, atom: u32, hydrogens: u8) -> i32 {
        let own = self.atom(atom);
        let bonds = self.arms(atom).iter().map(|arm| self.bonds[arm.bond as usize].half_valence(atom));
        let halves = bonds.sum::<i32>() + 2 * i32::from(hydrogens);
        if own.aromatic && (own.element, own.charge, halves / 2) == (Element::C, 0, 4) {
            return 4;
        } else if own.aromatic {
            let allowed = own.element.isoelectronic(own.charge).valences().iter().rev();
            let below = allowed.copied().find(|&valence| valence != ANY && 2 * valence <= halves);
            if let Some(valence) = below.filter(|valence| halves - 2 * valence <= 3) {
                return valence;
            }
        }
        (halves + 1) / 2
    }

    /// The valences open to an atom, and what its charge takes of them. An anion of phosphorus, sulfur,
    /// arsenic or selenium keeps its own element's, which are higher than those of the halogens.
    #[inline]
    fn allowed(&self, atom: u32) -> (&'static [i32], i32) {
        let own = self.atom(atom);
        let like = own.element.isoelectronic(own.charge);
        match (own.element.number(), like.number()) {
            (15 | 16, 17..) | (33 | 34, 35..) => (own.element.valences(), -i32::from(own.charge)),
            _ => (like.valences(), 0),
        }
    }

    /// The hydrogens that would fill an atom's next valence, if it had `hydrogens` and kept `free` valences.
    #[inline]
    pub(crate) fn missing_hydrogens(&self, atom: u32, hydrogens: u8, free: u8) -> i32 {
        self.gap(atom, self.valence_with(atom, hydrogens) + i32::from(free))
    }

    #[inline]
    fn gap(&self, atom: u32, valence: i32) -> i32 {
        let (own, (allowed, taken)) = (self.atom(atom), self.allowed(atom));
        let used = valence + taken;
        match own.element.isoelectronic(own.charge).valences()[0] {
            ANY => 0,
            usual if own.aromatic => (usual - used).max(0),
            _ => allowed.iter().find(|&&valence| valence >= used).map_or(0, |valence| valence - used),
        }
    }

    /// Adds the hydrogens that an atom leaves implied.
    #[inline]
    pub(crate) fn add_hydrogens(&mut self, atom: u32) {
        let own = self.atom(atom);
        let missing = own.unfilled.map_or(0, |free| self.missing_hydrogens(atom, own.hydrogens, free));
        self.atoms[atom as usize].hydrogens += missing as u8;
    }

    /// The same, unless the atom has too many bonds.
    #[inline]
    pub(super) fn fill_valence(&mut self, atom: u32) -> Result<()> {
        let valence = self.valence(atom);
        self.require_room(atom, valence)?;
        let missing = self.atom(atom).unfilled.map_or(0, |free| self.gap(atom, valence + i32::from(free)));
        self.atoms[atom as usize].hydrogens += missing as u8;
        Ok(())
    }

    /// Fails if an atom may not have this valence.
    #[inline]
    pub(crate) fn require_room(&self, atom: u32, valence: i32) -> Result<()> {
        let (own, (allowed, taken)) = (self.atom(atom), self.allowed(atom));
        let is_hydride = (own.element.number(), own.charge) == (1, -1);
        let most = if is_hydride { 2 } else { allowed[allowed.len() - 1] };
        if most != ANY && valence + taken > most && !own.element.valences().ends_with(&[ANY]) {
            let (atom, most) = (self.describe(atom), most - taken);
            return Err(invalid(format!("{atom} has valence {valence}, but may have at most {most}")));
        }
        Ok(())
    }

    /// The unpaired electrons of an atom.
    #[inline]
    pub fn radicals(&self, atom: u32) -> i32 {
        self.radicals_at(atom, self.valence(atom))
    }

    /// The same, where its valence is known.
    #[inline]
    pub(crate) fn radicals_at(&self, atom: u32, valence: i32) -> i32 {
        let own = self.atom(atom);
        let (outer, charge) = (own.element.outer_electrons(), i32::from(own.charge));
        let valences = own.element.valences();
        if charge == 0 && valence == valences[0] {
            return 0;
        } else if valences == [ANY] {
            let is_free_metal = own.element.number() > 0 && self.arms(atom).is_empty();
            return if is_free_metal { (outer - charge).max(0) % 2 } else { 0 };
        }
        let shell = if own.element.number() <= 2 { 2 } else { 8 };
        let higher = valences.iter().filter(|_| valences.len() > 1).map(|allowed| allowed - valence + charge);
        let to_fill = [shell - outer - valence + charge].into_iter().chain(higher).find(|&gap| gap >= 0);
        let spare = outer - valence - charge;
        to_fill.map_or(0, |gap| if spare >= 0 { gap.min(spare) } else { gap })
    }

    /// The electrons that an atom could give to a π system; negative if it cannot join one.
    pub(crate) fn pi_electrons(&self, atom: u32) -> i32 {
        let own = self.atom(atom);
        let (usual, degree) = (own.element.valences()[0], self.covalent_connections(atom));
        if usual <= 1 || degree > 3 {
            return -1;
        }
        let lone = (own.element.outer_electrons() - usual - i32::from(own.charge)).max(0);
        let valence = self.valence(atom);
        let electrons = usual - degree + lone - self.radicals_at(atom, valence);
        if electrons > 1 && valence - self.connections(atom) > 1 { 1 } else { electrons }
    }

    /// An atom's connections, but for the bonds that it donates and those of order zero.
    pub(crate) fn covalent_connections(&self, atom: u32) -> i32 {
        let donated =
            self.arms(atom).iter().filter(|arm| self.bonds[arm.bond as usize].half_valence(atom) == 0);
        self.connections(atom) - donated.count() as i32
    }
}

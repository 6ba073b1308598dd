//! The parent of a salt or a solvate: its largest component, as neutral as moving protons can make it.
//!
//! The rules are those of RDKit's `LargestFragmentChooser`, with organic components preferred, and of its `Uncharger`.

use hassedb_graph::Monitor;

use crate::descriptors::Site;
use crate::element::numbers::*;
use crate::error::Result;
use crate::stereo::{HYDROGEN, VACANT};
use crate::{Atom, Element, Molecule, Order};

/// What makes a component the largest, in order of importance.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    has_carbon: bool,
    /// With the hydrogens.
    atoms: u32,
    /// Of the atoms that are not folded.
    protons: u32,
}

impl Molecule {
    /// The largest component, uncharged. It does not depend on the order of the atoms.
    pub fn parent(&self, monitor: &Monitor) -> Result<Self> {
        self.largest_component(monitor)?.uncharged(monitor)
    }

    fn largest_component(&self, monitor: &Monitor) -> Result<Self> {
        let components = self.components();
        let mut sizes = vec![Size::default(); components.iter().max().map_or(0, |&last| last as usize + 1)];
        if sizes.len() < 2 {
            return Ok(self.clone());
        }
        for (atom, &component) in self.atoms.iter().zip(&components) {
            let size = &mut sizes[component as usize];
            size.has_carbon |= atom.element == Element::C;
            size.atoms += 1 + u32::from(atom.hydrogens);
            size.protons += u32::from(atom.element.number());
        }
        let greatest = sizes.iter().max();
        let largest: Vec<_> = (0..sizes.len()).filter(|&it| Some(&sizes[it]) == greatest).collect();
        let cut = |component: usize| self.keeping(|atom| components[atom as usize] as usize == component);
        if let [only] = largest[..] {
            return Ok(cut(only));
        }
        let mut spellings = Vec::new();
        for component in largest {
            monitor.check().map_err(hassedb_containment::Error::from)?;
            spellings.push((cut(component).canonical(monitor)?, component));
        }
        Ok(cut(spellings.iter().min().map_or(0, |first| first.1)))
    }

    /// Anions take protons, except as many as balance the cations that have none to give. Then cations give theirs.
    fn uncharged(self, monitor: &Monitor) -> Result<Self> {
        if self.atoms.iter().all(|atom| atom.charge == 0) {
            return Ok(self);
        }
        let sites = || self.positions().map(|atom| Site::new(&self, atom));
        let cations = || sites().filter(|site| site.charge > 0);
        let permanent = cations().filter(|&site| site.hydrogens == 0 && anions_at(site).count() == 0);
        let permanent: usize = permanent.map(|site| site.charge as usize).sum();
        let mut anions: Vec<_> = sites().filter(|&site| is_free_anion(site)).collect();
        let mut protonated: Vec<_> =
            cations().filter(|&site| site.hydrogens > 0 && anions_at(site).count() != 1).collect();
        if anions.is_empty() && protonated.is_empty() {
            return Ok(self);
        }

        // The weakest acids come first, so that a carboxylate takes a proton before a sulfonate.
        let ranks = self.ranks(monitor)?;
        anions.sort_by_key(|&site| {
            let centre = site.neighbors().map(|other| (other.degree(), other.number())).max();
            (is_acid_anion(site), site.degree(), site.number(), centre, ranks[site.position as usize])
        });
        protonated.sort_by_key(|site| ranks[site.position as usize]);

        let mut neutral = self.kekulized()?;
        let mut surplus = anions.len().checked_sub(permanent).unwrap_or(anions.len());
        for site in anions {
            let is_needed = site.neighbors().any(|other| neutral.is_balanced(other.position));
            if surplus > 0 && !is_needed && neutral.discharge(site.position) {
                surplus -= 1;
            }
        }
        let mut charge = neutral.charge();
        for site in protonated {
            while charge > 0 && neutral.atom(site.position).charge > 0 && neutral.discharge(site.position) {
                charge -= 1;
            }
        }
        if !self.is_fragment() {
            neutral = neutral.rearomatized()?;
        }
        neutral.drop_idle_stereo(monitor)?;
        Ok(neutral)
    }

    /// Whether an atom is a cation that needs all the anions at it, as in a nitro group.
    fn is_balanced(&self, atom: u32) -> bool {
        let site = Site::new(self, atom);
        site.charge > 0 && !has_spare_anion(site)
    }

    /// Takes one charge off an atom by moving a hydrogen, if there is one to move and the atom has room for it.
    fn discharge(&mut self, atom: u32) -> bool {
        let own = *self.atom(atom);
        // These have no lone pair: they lose a charge by way of a hydride.
        let is_electropositive = own.element.is_metal() || own.element.number() == B;
        let gains = if own.charge < 0 {
            !is_electropositive
        } else {
            is_electropositive || own.element == Element::C
        };
        let Some(hydrogens) = own.hydrogens.checked_add_signed(if gains { 1 } else { -1 }) else {
            return false;
        };
        self.atoms[atom as usize] = Atom { hydrogens, charge: own.charge - own.charge.signum(), ..own };
        if self.require_room(atom, self.valence(atom)).is_err() {
            self.atoms[atom as usize] = own;
            return false;
        }
        for centre in self.centres.iter_mut().filter(|centre| centre.atom == atom && !gains) {
            centre.ligands = centre.ligands.map(|ligand| if ligand == HYDROGEN { VACANT } else { ligand });
        }
        true
    }
}

fn anions_at(site: Site<'_>) -> impl Iterator<Item = Site<'_>> {
    site.neighbors().filter(|other| other.charge == -1)
}

/// Whether a cation is the centre of an acid with more anions than it needs, as in a nitrate.
fn has_spare_anion(cation: Site<'_>) -> bool {
    anions_at(cation).filter(|&anion| is_acid_anion(anion)).count() > cation.charge as usize
}

/// Whether an atom is an anion that no cation beside it accounts for. Of a nitrate's two, either may be.
fn is_free_anion(site: Site<'_>) -> bool {
    let mut cations = site.neighbors().filter(|other| other.charge > 0);
    site.charge == -1 && cations.all(|cation| has_spare_anion(cation) && is_acid_anion(site))
}

/// Whether an anion is that of an oxyacid, of its sulfur analogue, or of a tetrazole.
fn is_acid_anion(site: Site<'_>) -> bool {
    let is_acid_centre = |centre: Site<'_>| match (centre.number(), centre.charge) {
        (C | S, 0) | (N | P, 1) => !centre.aromatic && centre.has_double_to(&[O, S]),
        (CL | BR | I, charge) => charge > 0,
        _ => false,
    };
    site.is_aliphatic(&[O, S]) && site.substituents().any(is_acid_centre) || is_in_tetrazole(site)
}

fn is_in_tetrazole(site: Site<'_>) -> bool {
    let mut ring = vec![site];
    while let Some(next) = ring[ring.len() - 1]
        .across(Order::Aromatic)
        .find(|it| ring.iter().all(|seen| seen.position != it.position))
    {
        if ring.len() == 5 {
            return false;
        }
        ring.push(next);
    }
    ring.len() == 5 && ring.iter().filter(|member| member.number() == N).count() == 4
}

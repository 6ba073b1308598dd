//! Gives aromatic rings alternating single and double bonds: a perfect matching of the atoms that need one.

use petgraph::algo::maximum_matching;
use petgraph::graph::UnGraph;

use super::rings::Rings;
use crate::error::{Result, invalid};
use crate::molecule::Arm;
use crate::{Element, Molecule, Order};

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    Double,
    /// A placeholder takes a double bond or not, as suits the ring.
    Either,
}

impl Molecule {
    /// The same molecule with no aromatic bond, unless it is a [fragment](Self::is_fragment).
    pub fn kekulized(&self) -> Result<Self> {
        let mut molecule = self.clone();
        if !self.is_fragment() {
            alternate(&mut molecule, &Rings::of(self)?)?;
        }
        Ok(molecule)
    }
}

pub(super) fn alternate(molecule: &mut Molecule, rings: &Rings) -> Result<()> {
    if !molecule.atoms.iter().any(|atom| atom.aromatic) {
        return Ok(());
    }
    let needs = molecule.positions().map(|atom| need(molecule, rings, atom)).collect::<Result<Vec<_>>>()?;
    let may_double = |atom: u32, arm: &Arm| {
        let ends = [needs[atom as usize], needs[arm.atom as usize]];
        let order = molecule.order(arm);
        rings.cyclic[arm.bond as usize]
            && !ends.contains(&Need::Nothing)
            && (order == Order::Aromatic || order == Order::Single && ends.contains(&Need::Either))
    };
    let doubles =
        greedy(molecule, &needs, may_double).map_or_else(|| exact(molecule, &needs, may_double), Ok)?;

    let aromatic = molecule.bonds.iter_mut().filter(|bond| bond.order == Order::Aromatic);
    aromatic.for_each(|bond| bond.order = Order::Single);
    doubles.into_iter().for_each(|bond| molecule.bonds[bond as usize].order = Order::Double);
    molecule.atoms.iter_mut().for_each(|atom| atom.aromatic = false);
    Ok(())
}

fn need(molecule: &Molecule, rings: &Rings, atom: u32) -> Result<Need> {
    let (own, arms) = (molecule.atom(atom), molecule.arms(atom));
    let mut in_ring = arms.iter().filter(|arm| rings.cyclic[arm.bond as usize]);
    if own.element == Element::PLACEHOLDER {
        return Ok(if in_ring.any(|arm| molecule.atom(arm.atom).aromatic) {
            Need::Either
        } else {
            Need::Nothing
        });
    } else if !own.aromatic {
        return Ok(Need::Nothing);
    } else if in_ring.next().is_none() {
        return Err(invalid(format!("{} is marked aromatic, but is in no ring", molecule.describe(atom))));
    }
    let whole = |arm: &Arm| molecule.bonds[arm.bond as usize].half_valence(atom) / 2;
    let used = arms.iter().map(whole).sum::<i32>() + i32::from(own.hydrogens);
    let valence = molecule.valence(atom);
    if used > valence {
        // The valence of an aromatic atom is rounded down, and so hides a bond too many.
        molecule.require_room(atom, used)?;
    }
    let allowed =
        own.element.isoelectronic(own.charge).valences().iter().find(|&&allowed| allowed >= valence);
    Ok(match allowed.map(|allowed| allowed - used) {
        Some(1) => Need::Double,
        Some(2) if own.unfilled.is_none() => Need::Double,
        _ => Need::Nothing,
    })
}

/// Pairs each atom with the free neighbour that has fewest other choices. That nearly always suffices.
fn greedy(molecule: &Molecule, needs: &[Need], may_double: impl Fn(u32, &Arm) -> bool) -> Option<Vec<u32>> {
    let mut free: Vec<_> = needs.iter().map(|&need| need == Need::Double).collect();
    let mut doubles = Vec::with_capacity(free.len() / 2);
    for atom in molecule.positions() {
        if !free[atom as usize] {
            continue;
        }
        let (is_free, may_double) = (&free, &may_double);
        let choices = |atom| {
            molecule.arms(atom).iter().filter(move |arm| is_free[arm.atom as usize] && may_double(atom, arm))
        };
        let arm = *choices(atom).min_by_key(|arm| choices(arm.atom).count())?;
        (free[atom as usize], free[arm.atom as usize]) = (false, false);
        doubles.push(arm.bond);
    }
    Some(doubles)
}

fn exact(molecule: &Molecule, needs: &[Need], may_double: impl Fn(u32, &Arm) -> bool) -> Result<Vec<u32>> {
    let mut graph = UnGraph::<(), ()>::default();
    (0..=needs.len()).for_each(|_| _ = graph.add_node(()));
    for atom in molecule.positions() {
        let later = molecule.arms(atom).iter().filter(|arm| arm.atom > atom && may_double(atom, arm));
        graph.extend_with_edges(later.map(|arm| (atom, arm.atom)));
    }
    // Placeholders that go without a double bond pair off among themselves, with a spare if they are odd.
    let with = |need| molecule.positions().filter(move |&atom| needs[atom as usize] == need);
    let is_odd = needs.iter().filter(|&&need| need != Need::Nothing).count() % 2 == 1;
    let spares: Vec<_> = with(Need::Either).chain(is_odd.then_some(needs.len() as u32)).collect();
    for (position, &spare) in spares.iter().enumerate().take(64) {
        graph.extend_with_edges(spares[..position].iter().map(|&other| (spare, other)));
    }

    let matching = maximum_matching(&graph);
    if let Some(atom) = with(Need::Double).find(|&atom| !matching.contains_node(atom.into())) {
        return Err(invalid(format!(
            "the aromatic ring at {} cannot have alternating bonds, as when an [nH] lacks its H",
            molecule.describe(atom)
        )));
    }
    let bond =
        |atom: u32| molecule.arm_to(atom, matching.mate(atom.into())?.index() as u32).map(|arm| arm.bond);
    Ok(with(Need::Double).filter_map(bond).collect())
}

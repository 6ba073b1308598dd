//! Atropisomers: a single bond between two flat atoms that cannot turn. Such an *axis* is kept as a [`Plane`]
//! whose `cis` says that the turn from the near reference to the far one is clockwise. Nothing but a wedge at one
//! of its ends tells it from a bond that turns freely.

use super::{FLEXIBLE_RING, Group, Plane};
use crate::perception::rings::Rings;
use crate::{Element, Molecule, Order, Wedge};

impl Molecule {
    pub(crate) fn is_axis(&self, plane: &Plane) -> bool {
        self.arm_to(plane.ends[0], plane.ends[1]).is_some_and(|arm| self.order(arm) == Order::Single)
    }

    pub(crate) fn axes(&self) -> impl Iterator<Item = &Plane> {
        self.planes.iter().filter(|plane| self.is_axis(plane))
    }

    /// Whether an atom may be flat, as far as can be told before perception.
    fn may_be_flat(&self, atom: u32) -> bool {
        (2..=3).contains(&self.arms(atom).len())
            && (!self.is_saturated(atom) || self.atom(atom).element == Element::N)
    }

    pub(super) fn may_be_axis(&self, [a, b]: [u32; 2], rings: &Rings) -> bool {
        let is_flat = |end: u32| self.may_be_flat(end) && self.hybridization(end, self.valence(end), 0) == 2;
        self.arm_to(a, b)
            .is_some_and(|arm| self.order(arm) == Order::Single && !rings.holds_in(arm.bond, FLEXIBLE_RING))
            && is_flat(a)
            && is_flat(b)
    }

    /// The ends of the bonds that a wedge may mark as axes.
    pub(crate) fn axes_beside(&self, wedge: &Wedge) -> impl Iterator<Item = [u32; 2]> {
        let [atom, wide] = wedge.ends;
        let arms =
            self.arms(atom).iter().filter(move |arm| arm.atom != wide && self.order(arm) == Order::Single);
        let flat = arms.filter(move |arm| self.may_be_flat(atom) && self.may_be_flat(arm.atom));
        flat.map(move |arm| [atom.min(arm.atom), atom.max(arm.atom)])
    }

    /// What wedges say of an axis where there are no coordinates, as RDKit has it: one that rises to the lowest
    /// neighbour of the lower end is anticlockwise.
    pub(crate) fn axis_told(&self, ends: [u32; 2], wedges: &[Wedge]) -> Option<Plane> {
        let [first, second] = self.substituents(ends).map(|mut all| all.next());
        let references = [first?, second?];
        let told = |wedge: &Wedge| {
            let end = ends.iter().position(|&end| end == wedge.ends[0] && !ends.contains(&wedge.ends[1]))?;
            Some(wedge.up ^ (wedge.ends[1] == references[end]) ^ (end == 1))
        };
        let mut all = wedges.iter().filter_map(told);
        let cis = all.next()?;
        all.all(|other| other == cis).then_some(Plane { ends, references, cis, group: Group::Unsaid })
    }

    /// The wedges that could mark an axis, those that mark nothing else first.
    pub(crate) fn wedges_for(&self, axis: &Plane) -> Vec<Wedge> {
        let arms = axis.ends.iter().flat_map(|&end| self.arms(end).iter().map(move |arm| (end, arm)));
        let mut arms: Vec<_> = arms.filter(|(_, arm)| !axis.ends.contains(&arm.atom)).collect();
        arms.retain(|(_, arm)| matches!(self.order(arm), Order::Single | Order::Aromatic));
        let rings = Rings::of(self).unwrap_or_default();
        let mut wedges: Vec<_> = arms
            .iter()
            .flat_map(|&(end, arm)| [true, false].map(|up| Wedge { ends: [end, arm.atom], up }))
            .collect();
        wedges.sort_by_key(|wedge| {
            self.axes_beside(wedge).filter(|&ends| self.may_be_axis(ends, &rings)).count()
        });
        wedges
    }
}

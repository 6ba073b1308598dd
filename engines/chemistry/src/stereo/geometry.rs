//! Reads stereochemistry off coordinates and wedges, and chooses the wedges that show it.

use super::{Centre, Group, Mark, Plane, Shape, VACANT};
use crate::{Molecule, Order};

type Vector = [f64; 3];

/// How far a wedge lifts its wide end, in lengths of its bond.
const LIFT: f64 = 0.5;
/// Below this, a volume or a sine of unit vectors says nothing.
const FLAT: f64 = 0.02;
/// The same for two rings in space, which this leaves about ten degrees from one plane.
const TWISTED: f64 = 0.5;
/// Below this cosine, two ligands are across from each other, as in a square.
const STRAIGHT: f64 = -0.9;

/// A bond that a drawing shows leaving the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wedge {
    /// The narrow end, then the wide one.
    pub ends: [u32; 2],
    /// Whether the wide end is nearer to the reader.
    pub up: bool,
}

fn minus(a: Vector, b: Vector) -> Vector {
    std::array::from_fn(|axis| a[axis] - b[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

fn volume(corners: [Vector; 4]) -> f64 {
    let [a, b, c] = [1, 2, 3].map(|corner| minus(corners[corner], corners[0]));
    dot(a, cross(b, c))
}

impl Molecule {
    /// Whether the coordinates leave the plane.
    pub(crate) fn is_spatial(&self) -> bool {
        self.coordinates.iter().any(|point| point[2].abs() > 1e-3)
    }

    /// Of length 1, or else zero.
    fn direction(&self, from: u32, to: u32) -> Vector {
        let offset = minus(self.coordinates[to as usize], self.coordinates[from as usize]);
        let length = dot(offset, offset).sqrt().max(1e-9);
        offset.map(|part| part / length)
    }

    /// The directions of an atom's three or four neighbours. A fourth that is not drawn lies beyond the atom
    /// itself, as seen from the other three, so the atom stands for it.
    fn corners(&self, atom: u32) -> Option<[Vector; 4]> {
        let mut directions = self.neighbors(atom).map(|other| self.direction(atom, other));
        (3..=4)
            .contains(&directions.len())
            .then(|| std::array::from_fn(|_| directions.next().unwrap_or_default()))
    }

    fn centre_with(&self, atom: u32, volume: f64) -> Option<Centre> {
        let mark = Mark { shape: Shape::Tetrahedron, number: usize::from(volume > 0.0) };
        Centre::new(atom, mark, self.neighbors(atom)).filter(|_| volume.abs() > FLAT)
    }

    /// The arrangement that coordinates in space show at an atom. A lone pair points somewhere in every conformer,
    /// so an amine or a phosphine has none. Nor has a non-metal whose ligands are no tetrahedron: they swap places.
    pub(crate) fn centre_in_space(&self, atom: u32) -> Option<Centre> {
        let (own, arms) = (self.atom(atom), self.arms(atom));
        let is_pyramid =
            matches!(own.element.number(), 7 | 15 | 33) && own.charge == 0 && self.valence_with(atom, 0) == 3;
        if !(3..=6).contains(&arms.len()) || is_pyramid {
            return None;
        }
        let tetrahedron = || self.centre_with(atom, volume(self.corners(atom)?));
        if own.element.number() <= 10 {
            return tetrahedron();
        }
        let is_across =
            |a: u32, b: u32| a < b && dot(self.direction(atom, a), self.direction(atom, b)) < STRAIGHT;
        let pairs = self.neighbors(atom).flat_map(|a| self.neighbors(atom).map(move |b| [a, b]));
        let across: Vec<_> = pairs.filter(|&[a, b]| is_across(a, b)).collect();
        let (shape, mut ligands) = match (arms.len(), &across[..]) {
            (_, []) => return tetrahedron(),
            _ if !own.element.is_metal() => return None,
            (4, &[[a, c], [b, d]]) => (Shape::Square, [a, b, c, d, VACANT, VACANT]),
            (5, &[[top, bottom]]) => {
                let mut equator = self.neighbors(atom).filter(|&it| it != top && it != bottom);
                (Shape::Bipyramid, [top, bottom, equator.next()?, equator.next()?, equator.next()?, VACANT])
            }
            (5, &[[a, c], [b, d]]) => {
                let top = self.neighbors(atom).find(|it| ![a, b, c, d].contains(it))?;
                (Shape::Octahedron, [top, VACANT, a, b, c, d])
            }
            (6, &[[top, bottom], [a, c], [b, d]]) => (Shape::Octahedron, [top, bottom, a, b, c, d]),
            _ => return None,
        };
        // From the first pole, the equator runs anticlockwise.
        let [pole, first, second] = [0, 2, 3].map(|corner| self.direction(atom, ligands[corner]));
        if shape != Shape::Square && dot(pole, cross(first, second)) < 0.0 {
            ligands.swap(0, 1);
        }
        Some(Centre { atom, shape, ligands, group: Group::Unsaid })
    }

    /// The arrangement that the wedges at an atom show, unless they contradict each other.
    pub(crate) fn centre_shown(&self, atom: u32, wedges: &[Wedge]) -> Option<Centre> {
        let corners = self.corners(atom)?;
        let lifted = |wedge: &Wedge| {
            let (mut corners, corner) = (corners, self.neighbors(atom).position(|it| it == wedge.ends[1])?);
            corners[corner][2] = if wedge.up { LIFT } else { -LIFT };
            // Where the two plain bonds of three are in line, the hidden ligand is across from the wedge.
            if self.arms(atom).len() == 3 && wedges.len() == 1 && volume(corners).abs() <= FLAT {
                corners[3] = [-corners[corner][0], -corners[corner][1], 0.0];
            }
            Some(volume(corners)).filter(|volume| volume.abs() > FLAT)
        };
        let volumes: Vec<_> = wedges.iter().filter_map(lifted).collect();
        let agree = volumes.windows(2).all(|pair| pair[0] * pair[1] > 0.0);
        self.centre_with(atom, volumes.iter().sum()).filter(|_| agree)
    }

    /// The geometry of each double bond that the coordinates show.
    pub(crate) fn planes_shown(&self) -> Vec<Plane> {
        let doubles =
            self.bonds.iter().filter(|bond| bond.order == Order::Double && !self.coordinates.is_empty());
        doubles.filter_map(|bond| self.plane_shown(bond.sorted_ends())).collect()
    }

    /// The geometry that the coordinates show at a double bond.
    fn plane_shown(&self, ends: [u32; 2]) -> Option<Plane> {
        let axis = self.direction(ends[0], ends[1]);
        let normal = |end: usize, atom: u32| cross(axis, self.direction(ends[end], atom));
        let substituents = self.substituents(ends);
        let [first, second] = [0, 1].map(|end| {
            substituents[end]
                .clone()
                .find(|&atom| dot(normal(end, atom), normal(end, atom)).sqrt() > 2.0 * FLAT)
        });
        let references = [first?, second?];
        Some(Plane {
            ends,
            references,
            cis: dot(normal(0, references[0]), normal(1, references[1])) > 0.0,
            group: Group::Unsaid,
        })
    }

    /// The turn about an axis that the coordinates and the wedges at its ends show, unless those contradict each other.
    pub(crate) fn axis_shown(&self, ends: [u32; 2], wedges: &[Wedge]) -> Option<Plane> {
        let mut shown = wedges.iter().filter_map(|wedge| self.axis_with(ends, wedge));
        let first = shown.next()?;
        shown.all(|other| other == first).then_some(first)
    }

    fn axis_with(&self, ends: [u32; 2], wedge: &Wedge) -> Option<Plane> {
        let (axis, substituents) = (self.direction(ends[0], ends[1]), self.substituents(ends));
        let lifted = |end: u32, atom: u32| {
            let mut direction = self.direction(end, atom);
            if wedge.ends == [end, atom] && !self.is_spatial() {
                direction[2] = if wedge.up { LIFT } else { -LIFT };
            }
            direction
        };
        // From an end's second substituent, or else from the end, to its first.
        let span = |end: usize| {
            let mut all = substituents[end].clone();
            let first = all.next()?;
            let second = all.next().map(|atom| lifted(ends[end], atom)).unwrap_or_default();
            Some((first, minus(lifted(ends[end], first), second)))
        };
        let (near, far) = (span(0)?, span(1)?);
        let turn = dot(axis, cross(near.1, far.1));
        (turn.abs() > if self.is_spatial() { TWISTED } else { FLAT }).then_some(Plane {
            ends,
            references: [near.0, far.0],
            cis: turn > 0.0,
            group: Group::Unsaid,
        })
    }

    /// A wedge for each axis of a molecule that has coordinates, and in the plane for each tetrahedral centre.
    pub fn wedges(&self) -> Vec<Wedge> {
        let mut is_centre = vec![false; self.atoms.len()];
        self.centres.iter().for_each(|centre| is_centre[centre.atom as usize] = true);
        let mut used = vec![false; self.bonds.len()];
        let mut wedges = Vec::new();
        for axis in self.axes() {
            let shows = |wedge: &Wedge| {
                let shown = self.axis_shown(axis.ends, &[*wedge]);
                shown.is_some_and(|shown| axis.is_cis(shown.references) == shown.cis)
            };
            let bond =
                |wedge: &Wedge| self.arm_to(wedge.ends[0], wedge.ends[1]).map_or(0, |arm| arm.bond as usize);
            if let Some(wedge) =
                self.wedges_for(axis).into_iter().find(|wedge| !used[bond(wedge)] && shows(wedge))
            {
                used[bond(&wedge)] = true;
                wedges.push(wedge);
            }
        }
        for centre in
            self.centres.iter().filter(|centre| centre.shape == Shape::Tetrahedron && !self.is_spatial())
        {
            let mut arms = self.arms(centre.atom).to_vec();
            arms.retain(|arm| self.order(arm) == Order::Single && !used[arm.bond as usize]);
            arms.sort_by_key(|arm| (is_centre[arm.atom as usize], self.arms(arm.atom).len()));
            let wanted = centre.mark(self.ligands(centre.atom));
            let choices = arms.iter().flat_map(|arm| {
                [true, false].map(|up| (arm.bond, Wedge { ends: [centre.atom, arm.atom], up }))
            });
            let shows = |(_, wedge): &(u32, Wedge)| {
                self.centre_shown(centre.atom, &[*wedge]).and_then(|it| it.mark(self.neighbors(centre.atom)))
                    == wanted
            };
            if let Some((bond, wedge)) = choices.into_iter().find(shows) {
                used[bond as usize] = true;
                wedges.push(wedge);
            }
        }
        wedges
    }
}

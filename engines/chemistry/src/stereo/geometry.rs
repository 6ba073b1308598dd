//! Reads stereochemistry off coordinates and wedges, and chooses the wedges that show it.

use super::{Centre, Mark, Plane, Shape};
use crate::{Molecule, Order};

type Vector = [f64; 3];

/// How far a wedge lifts its wide end, in lengths of its bond.
const LIFT: f64 = 0.5;
/// Below this, a volume or a sine of unit vectors says nothing.
const FLAT: f64 = 0.02;
/// Below this cosine, two ligands are across from each other, as in a square.
const STRAIGHT: f64 = -0.95;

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

    /// The arrangement that coordinates in space show at an atom, if its ligands form a tetrahedron.
    pub(crate) fn centre_in_space(&self, atom: u32) -> Option<Centre> {
        let corners = self.corners(atom)?;
        let is_straight =
            |first: usize| corners[..first].iter().any(|&it| dot(it, corners[first]) < STRAIGHT);
        self.centre_with(atom, volume(corners)).filter(|_| !(1..4).any(is_straight))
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
        Some(Plane { ends, references, cis: dot(normal(0, references[0]), normal(1, references[1])) > 0.0 })
    }

    /// A wedge for each tetrahedral centre of a molecule that has coordinates in the plane.
    pub fn wedges(&self) -> Vec<Wedge> {
        let mut is_centre = vec![false; self.atoms.len()];
        self.centres.iter().for_each(|centre| is_centre[centre.atom as usize] = true);
        let mut used = vec![false; self.bonds.len()];
        let mut wedges = Vec::new();
        for centre in self.centres.iter().filter(|centre| centre.shape == Shape::Tetrahedron) {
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

//! Reads stereochemistry off coordinates and wedges, and chooses the wedges that show it.

use super::{Centre, Mark, Plane, Shape};
use crate::{Molecule, Order};

type Vector = [f64; 3];

/// How far a wedge lifts its wide end, in lengths of its bond.
const LIFT: f64 = 0.5;
/// Below this, a volume or a sine of unit vectors says nothing.
const FLAT: f64 = 0.02;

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

    /// The arrangement that the coordinates show at an atom, once its wedges are lifted out of the page.
    pub(crate) fn centre_shown(&self, atom: u32, wedges: &[Wedge]) -> Option<Centre> {
        let mut corners = [[0.0; 3]; 4];
        if !(3..=4).contains(&self.arms(atom).len()) {
            return None;
        }
        for (corner, other) in corners.iter_mut().zip(self.neighbors(atom)) {
            *corner = self.direction(atom, other);
            if let Some(wedge) = wedges.iter().find(|wedge| wedge.ends == [atom, other]) {
                corner[2] = if wedge.up { LIFT } else { -LIFT };
            }
        }
        // A fourth ligand that is not drawn lies beyond the atom itself, as seen from the other three.
        let [a, b, c] = [1, 2, 3].map(|corner| minus(corners[corner], corners[0]));
        let volume = dot(a, cross(b, c));
        let mark = Mark { shape: Shape::Tetrahedron, number: usize::from(volume > 0.0) };
        Centre::new(atom, mark, self.neighbors(atom)).filter(|_| volume.abs() > FLAT)
    }

    /// The geometry that the coordinates show at a double bond.
    pub(crate) fn plane_shown(&self, ends: [u32; 2]) -> Option<Plane> {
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

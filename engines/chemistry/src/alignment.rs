//! Turns a drawing so that some of its atoms lie as they do in another.
//!
//! First the chains among those atoms are folded as in the template, by mirroring one side of a single bond. That
//! keeps every length, angle and double bond. Then the whole is turned, and perhaps mirrored, to fit by least squares.

use std::collections::BTreeMap;

use crate::perception::rings::systems;
use crate::{Molecule, Order};

/// A larger molecule is only turned, since to look for atoms that overlap takes time cubic in the atoms.
const MAX_FOLDED_ATOMS: usize = 200;
/// Atoms overlap if they are nearer than this share of a bond.
const OVERLAP: f64 = 0.6;

type Point = [f64; 3];

/// The dot product and the cross product of two vectors in the plane.
fn products(a: Point, b: Point) -> [f64; 2] {
    [a[0] * b[0] + a[1] * b[1], a[0] * b[1] - a[1] * b[0]]
}

fn offset(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1], 0.0]
}

fn distance(from: Point, to: Point) -> f64 {
    (to[0] - from[0]).hypot(to[1] - from[1])
}

/// Positive if the ends of a chain of four points are on one side of its middle, and negative if on both.
fn sides([first, a, b, last]: [Point; 4]) -> f64 {
    let side = |point| products(offset(a, b), offset(a, point))[1] / distance(a, b).powi(2);
    side(first) * side(last)
}

impl Molecule {
    /// Moves the atoms of a molecule that lies in the plane, so that some come near to given places, but for a shift
    /// and a scale. Wedges follow from the new coordinates, so it still shows the same isomer.
    pub fn align(&mut self, template: &BTreeMap<u32, Point>) {
        if template.len() < 2 || template.keys().any(|&atom| atom as usize >= self.coordinates.len()) {
            return;
        }
        if self.atoms.len() <= MAX_FOLDED_ATOMS {
            self.fold_like(template);
        }
        self.turn_like(template);
    }

    /// Leaves the drawing as it is, if folding would make atoms overlap.
    fn fold_like(&mut self, template: &BTreeMap<u32, Point>) {
        let (original, overlaps) = (self.coordinates.clone(), self.overlaps());
        let mut is_free: Vec<_> = self.bonds.iter().map(|bond| bond.order == Order::Single).collect();
        systems(self).iter().for_each(|(_, arm)| is_free[arm.bond as usize] = false);
        let hinges = self.bonds.iter().zip(is_free).filter(|(_, is_free)| *is_free);
        let hinges: Vec<_> = hinges.map(|(bond, _)| bond.ends).collect();

        let mut spare = Vec::new();
        for [a, b] in hinges {
            let outer = self.substituents([a, b]).map(|mut all| all.find(|it| template.contains_key(it)));
            match outer {
                [Some(first), Some(last)] if template.contains_key(&a) && template.contains_key(&b) => {
                    let chain = [first, a, b, last];
                    let own = sides(chain.map(|atom| self.coordinates[atom as usize]));
                    if own * sides(chain.map(|atom| template[&atom])) < -1e-3 {
                        self.mirror_beyond([a, b]);
                    }
                }
                _ => spare.push([a, b]),
            }
        }

        // The side chains make room.
        let mut least = self.overlaps();
        for hinge in spare {
            if least <= overlaps {
                return;
            }
            self.mirror_beyond(hinge);
            match self.overlaps() {
                fewer if fewer < least => least = fewer,
                _ => self.mirror_beyond(hinge),
            }
        }
        if least > overlaps {
            self.coordinates = original;
        }
    }

    /// Mirrors the atoms that lie beyond the second end of a bond, in the line of that bond.
    fn mirror_beyond(&mut self, [near, far]: [u32; 2]) {
        let origin = self.coordinates[near as usize];
        let axis = offset(origin, self.coordinates[far as usize]);
        let square = products(axis, axis)[0].max(1e-12);
        let mut is_seen = vec![false; self.atoms.len()];
        is_seen[near as usize] = true;
        let mut waiting = vec![far];
        while let Some(atom) = waiting.pop() {
            if !std::mem::replace(&mut is_seen[atom as usize], true) {
                waiting.extend(self.neighbors(atom));
                let point = &mut self.coordinates[atom as usize];
                let shift = 2.0 * products(axis, offset(origin, *point))[1] / square;
                *point = [point[0] + shift * axis[1], point[1] - shift * axis[0], 0.0];
            }
        }
    }

    /// The pairs of atoms that overlap.
    fn overlaps(&self) -> usize {
        let points = &self.coordinates;
        let lengths =
            self.bonds.iter().map(|it| distance(points[it.ends[0] as usize], points[it.ends[1] as usize]));
        let least = OVERLAP * lengths.sum::<f64>() / self.bonds.len().max(1) as f64;
        let near =
            |at: usize| points[..at].iter().filter(|&&other| distance(points[at], other) < least).count();
        (0..points.len()).map(near).sum()
    }

    fn turn_like(&mut self, template: &BTreeMap<u32, Point>) {
        let centre: Point = std::array::from_fn(|axis| {
            template.values().map(|point| point[axis]).sum::<f64>() / template.len() as f64
        });
        // The cosine and the sine of the best turn, each times how well it fits.
        let best_turn = |mirror: f64| {
            let terms = template.iter().map(|(&atom, &place)| {
                let [x, y, _] = self.coordinates[atom as usize];
                products([x, mirror * y, 0.0], offset(centre, place))
            });
            terms.fold([0.0; 2], |sum, term| [sum[0] + term[0], sum[1] + term[1]])
        };
        let fit = |[cosine, sine]: [f64; 2]| cosine.hypot(sine);
        let mirror = if fit(best_turn(-1.0)) > fit(best_turn(1.0)) * (1.0 + 1e-6) { -1.0 } else { 1.0 };
        let [cosine, sine] = best_turn(mirror);
        let (sine, cosine) = sine.atan2(cosine).sin_cos();
        for point in &mut self.coordinates {
            let [x, y] = [point[0], mirror * point[1]];
            *point = [x * cosine - y * sine, x * sine + y * cosine, 0.0];
        }
    }
}

//! The rings of a molecule: its *relevant cycles*, those that are no sum of shorter ones. They are the union
//! of all smallest sets of smallest rings, and so do not depend on how the atoms are numbered.
//!
//! Vismara (*Union of all the minimum cycle bases of a graph*, 1997): each is two shortest paths from its
//! first fork, closed by a bond or an atom. Cycles that differ only in the paths form a family, and are
//! relevant together. Dative bonds and those of order zero close no ring.

use std::ops::Range;

use crate::error::{Result, invalid};
use crate::molecule::Arm;
use crate::{Molecule, Order};

/// The most steps for one molecule. A fullerene takes thousands.
const STEPS: usize = 50_000_000;
const UNREACHED: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(crate) struct Rings {
    /// Ring by ring, each atom with a bond of the ring, in no order.
    members: Vec<Arm>,
    ranges: Vec<Range<usize>>,
    /// By bond.
    pub cyclic: Vec<bool>,
}

impl Rings {
    pub fn of(molecule: &Molecule) -> Result<Self> {
        let systems = systems(molecule);
        let mut rings = Self { cyclic: vec![false; molecule.bonds.len()], ..Self::default() };
        rings.members.reserve(systems.len() + 8);
        systems.iter().for_each(|(_, arm)| rings.cyclic[arm.bond as usize] = true);
        let mut steps = STEPS;
        for system in systems.chunk_by(|a, b| a.0 == b.0) {
            let closures = system.iter().filter(|(top, arm)| arm.atom == *top).count();
            if closures == 1 {
                rings.push(system.iter().map(|&(_, arm)| arm));
            } else {
                System::new(molecule, system, &mut steps).list(closures, &mut rings)?;
            }
        }
        Ok(rings)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Arm]> + Clone {
        self.ranges.iter().map(|range| &self.members[range.clone()])
    }

    /// Whether a bond is in a ring of less than some size.
    pub fn holds_in(&self, bond: u32, size: usize) -> bool {
        self.cyclic.get(bond as usize) == Some(&true)
            && self.iter().any(|ring| ring.len() < size && ring.iter().any(|it| it.bond == bond))
    }

    /// By atom, the size of its smallest ring, or 0.
    pub fn smallest(&self, atoms: usize) -> Vec<usize> {
        let mut sizes = vec![0; atoms];
        for ring in self.iter() {
            for size in ring.iter().map(|member| member.atom as usize) {
                sizes[size] = if sizes[size] == 0 { ring.len() } else { sizes[size].min(ring.len()) };
            }
        }
        sizes
    }

    fn push(&mut self, members: impl Iterator<Item = Arm>) {
        let start = self.members.len();
        self.members.extend(members);
        self.ranges.push(start..self.members.len());
    }
}

/// The bonds that lie on a cycle, grouped under the *top* atom of their ring system. A bond of the spanning
/// tree comes with the atom below it, and any other with the top.
pub(crate) fn systems(molecule: &Molecule) -> Vec<(u32, Arm)> {
    let count = molecule.atoms.len();
    let (mut depths, mut parents) = (vec![UNREACHED; count], vec![Arm::default(); count]);
    let (mut queue, mut closures, mut visited) = (Vec::with_capacity(count), Vec::new(), 0);
    for root in molecule.positions() {
        if depths[root as usize] == UNREACHED {
            depths[root as usize] = 0;
            parents[root as usize].bond = UNREACHED;
            queue.push(root);
        }
        while let Some(&atom) = queue.get(visited) {
            visited += 1;
            for arm in molecule
                .arms(atom)
                .iter()
                .filter(|arm| !matches!(molecule.order(arm), Order::Dative | Order::Zero))
            {
                if depths[arm.atom as usize] == UNREACHED {
                    depths[arm.atom as usize] = depths[atom as usize] + 1;
                    parents[arm.atom as usize] = Arm { atom, bond: arm.bond };
                    queue.push(arm.atom);
                } else if arm.atom < atom && arm.bond != parents[atom as usize].bond {
                    closures.push((atom, *arm));
                }
            }
        }
    }

    let (mut tops, mut found) = (queue, Vec::with_capacity(count));
    tops.iter_mut().zip(0..).for_each(|(top, atom)| *top = atom);
    for &(atom, arm) in &closures {
        let (mut low, mut high) = (top_of(atom, &mut tops), top_of(arm.atom, &mut tops));
        while low != high {
            if depths[low as usize] < depths[high as usize] {
                (low, high) = (high, low);
            }
            let parent = parents[low as usize];
            found.push((low, Arm { atom: low, bond: parent.bond }));
            tops[low as usize] = parent.atom;
            low = top_of(low, &mut tops);
        }
    }
    found.iter_mut().for_each(|(top, _)| *top = top_of(*top, &mut tops));
    for (atom, arm) in closures {
        let top = top_of(atom, &mut tops);
        found.push((top, Arm { atom: top, bond: arm.bond }));
    }
    found.sort_unstable_by_key(|&(top, arm)| u64::from(top) << 32 | u64::from(arm.bond));
    found
}

fn top_of(mut atom: u32, tops: &mut [u32]) -> u32 {
    while tops[atom as usize] != atom {
        tops[atom as usize] = tops[tops[atom as usize] as usize];
        atom = tops[atom as usize];
    }
    atom
}

/// Cycles through one fork that close in the same place.
struct Family {
    size: u32,
    /// Where the fork's distances start.
    table: usize,
    /// The ends of the two paths, each with the bond that leads on from it.
    ends: [Arm; 2],
    /// The atom between the ends, in a cycle of even size.
    apex: Option<u32>,
    /// Where the set of bonds of one member starts.
    sample: usize,
}

/// A ring system of several rings, numbered apart from its molecule.
struct System<'a> {
    shape: Molecule,
    atoms: Vec<u32>,
    bonds: &'a [(u32, Arm)],
    /// The words in a set of bonds.
    width: usize,
    distances: Vec<u32>,
    families: Vec<Family>,
    samples: Vec<u64>,
    steps: &'a mut usize,
}

impl<'a> System<'a> {
    fn new(molecule: &Molecule, bonds: &'a [(u32, Arm)], steps: &'a mut usize) -> Self {
        let mut atoms: Vec<_> = bonds.iter().map(|(_, arm)| arm.atom).collect();
        atoms.sort_unstable();
        atoms.dedup();
        let renumbered = bonds.iter().map(|(_, arm)| {
            let bond = molecule.bonds[arm.bond as usize];
            crate::Bond { ends: bond.ends.map(|end| atoms.partition_point(|&it| it < end) as u32), ..bond }
        });
        let shape = Molecule::new(vec![crate::Atom::default(); atoms.len()], renumbered.collect());
        let (distances, families, samples) = Default::default();
        Self { shape, atoms, bonds, width: bonds.len().div_ceil(64), distances, families, samples, steps }
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        let left = self.steps.checked_sub(steps);
        *self.steps = left.ok_or_else(|| invalid("it has too many rings to list"))?;
        Ok(())
    }

    fn list(mut self, rank: usize, rings: &mut Rings) -> Result<()> {
        let (mut paths, mut queue) =
            (vec![0; self.atoms.len() * self.width], Vec::with_capacity(self.atoms.len()));
        for fork in self.shape.positions() {
            if self.shape.arms(fork).len() > 2 {
                self.spend(paths.len() + self.bonds.len())?;
                self.search_from(fork, &mut paths, &mut queue);
                self.spend(self.families.len() / 16)?;
            }
        }
        let mut families = std::mem::take(&mut self.families);
        families.sort_unstable_by_key(|family| family.size);
        let (mut basis, mut sum) = (Vec::new(), Vec::new());
        for equals in families.chunk_by(|a, b| a.size == b.size) {
            let shorter = basis.len();
            if shorter == rank * self.width {
                break;
            }
            for family in equals {
                self.spend(basis.len())?;
                sum.clear();
                sum.extend_from_slice(&self.samples[family.sample..][..self.width]);
                if reduce(&mut sum, &basis[..shorter]) {
                    self.list_members(family, rings)?;
                    if reduce(&mut sum, &basis[shorter..]) {
                        basis.extend_from_slice(&sum);
                    }
                }
            }
        }
        Ok(())
    }

    /// Finds the families of a fork, breadth first, among the atoms that are not earlier forks.
    fn search_from(&mut self, fork: u32, paths: &mut [u64], queue: &mut Vec<u32>) {
        let Self { shape, distances, families, samples, width, .. } = self;
        let (table, width) = (distances.len(), *width);
        distances.resize(table + shape.atoms.len(), UNREACHED);
        let distances = &mut distances[table..];
        distances[fork as usize] = 0;
        paths[fork as usize * width..][..width].fill(0);
        queue.clear();
        queue.push(fork);

        let mut visited = 0;
        while let Some(&atom) = queue.get(visited) {
            visited += 1;
            let (arms, distance) = (shape.arms(atom), distances[atom as usize]);
            let mut close = |size, ends: [Arm; 2], apex, paths: &[u64]| {
                let sample = samples.len();
                let [one, other] = ends.map(|end| &paths[end.atom as usize * width..][..width]);
                samples.extend(one.iter().zip(other).map(|(one, other)| one ^ other));
                ends.iter().for_each(|end| samples[sample + end.bond as usize / 64] |= 1 << (end.bond % 64));
                families.push(Family { size, table, ends, apex, sample });
            };
            for (position, &arm) in arms.iter().enumerate() {
                let far = arm.atom as usize;
                if arm.atom < fork && shape.arms(arm.atom).len() > 2 {
                    continue;
                } else if distances[far] == UNREACHED {
                    distances[far] = distance + 1;
                    paths.copy_within(atom as usize * width..(atom as usize + 1) * width, far * width);
                    paths[far * width + arm.bond as usize / 64] |= 1 << (arm.bond % 64);
                    queue.push(arm.atom);
                } else if distances[far] == distance && arm.atom < atom {
                    close(2 * distance + 1, [arm, Arm { atom, ..arm }], None, paths);
                } else if distances[far] < distance {
                    let earlier = arms[..position].iter().filter(|it| distances[it.atom as usize] < distance);
                    earlier.for_each(|&other| close(2 * distance, [arm, other], Some(atom), paths));
                }
            }
        }
    }

    /// Every shortest path from an atom to the fork, each step as an atom and its bond onward.
    fn paths(&mut self, table: usize, from: u32) -> Result<(Vec<Arm>, usize)> {
        let length = self.distances[table + from as usize] as usize;
        let (mut found, mut path) = (Vec::new(), Vec::with_capacity(length));
        let mut stack = vec![(0, None, from)];
        while let Some((depth, step, atom)) = stack.pop() {
            path.truncate(depth);
            path.extend(step);
            if path.len() == length {
                self.spend(length)?;
                found.extend_from_slice(&path);
            }
            let distance = |atom: u32| self.distances[table + atom as usize];
            let nearer = self.shape.arms(atom).iter().filter(|arm| distance(arm.atom) < distance(atom));
            stack.extend(nearer.map(|arm| (path.len(), Some(*arm), arm.atom)));
        }
        Ok((found, length))
    }

    fn list_members(&mut self, family: &Family, rings: &mut Rings) -> Result<()> {
        let [one, other] = family.ends;
        let ((ones, length), (others, _)) =
            (self.paths(family.table, one.atom)?, self.paths(family.table, other.atom)?);
        self.spend(ones.len().saturating_mul(others.len() / length).saturating_mul(4))?;
        for (out, back) in
            ones.chunks(length).flat_map(|out| others.chunks(length).map(move |back| (out, back)))
        {
            // Both paths end at the fork, which is listed once.
            let last = Arm { atom: other.atom, bond: back[length - 1].bond };
            let closing =
                [one, last].into_iter().chain(family.apex.map(|atom| Arm { atom, bond: other.bond }));
            let members = out.iter().chain(&back[..length - 1]).copied().chain(closing);
            rings.push(members.map(|it| Arm {
                atom: self.atoms[it.atom as usize],
                bond: self.bonds[it.bond as usize].1.bond,
            }));
        }
        Ok(())
    }
}

/// Subtracts from a set of bonds the rows whose first bond it has, and tells whether any bond is left.
fn reduce(sum: &mut [u64], rows: &[u64]) -> bool {
    for row in rows.chunks(sum.len()) {
        let word = row.iter().position(|&word| word != 0).unwrap_or(0);
        if sum[word] & row[word] & row[word].wrapping_neg() != 0 {
            sum.iter_mut().zip(row).for_each(|(sum, row)| *sum ^= row);
        }
    }
    sum.iter().any(|&word| word != 0)
}

//! Prints molecule-like graphs as gSpan text: `molecules COUNT [SEED]`. They are random, not chemistry.

use std::io::{self, BufWriter, Write};

/// Each element with its valence, repeated as often as it should occur.
const ELEMENTS: [(&str, usize, usize); 6] =
    [("C", 4, 30), ("N", 3, 5), ("O", 2, 6), ("S", 2, 1), ("Cl", 1, 1), ("F", 1, 1)];

#[derive(Default)]
struct Molecule {
    /// Each atom's element, and the bonds that it can still take.
    atoms: Vec<(&'static str, usize)>,
    bonds: Vec<(usize, usize, &'static str)>,
}

impl Molecule {
    fn random(random: &mut fastrand::Rng) -> Self {
        let elements: Vec<_> =
            ELEMENTS.iter().flat_map(|&(name, valence, often)| vec![(name, valence); often]).collect();
        let mut molecule = Self { atoms: vec![("C", 4)], ..Self::default() };
        for _ in 0..random.usize(4..24) {
            let open: Vec<_> = (0..molecule.atoms.len()).filter(|&atom| molecule.atoms[atom].1 > 0).collect();
            let Some(anchor) = random.choice(open) else { break };
            if random.u8(..8) == 0 {
                molecule.attach_ring(anchor, random);
            } else {
                let atom = elements[random.usize(..elements.len())];
                let double = atom.1.min(molecule.atoms[anchor].1) > 1 && random.u8(..5) == 0;
                molecule.attach(anchor, atom, if double { "double" } else { "single" });
            }
        }
        molecule
    }

    fn attach(&mut self, anchor: usize, atom: (&'static str, usize), bond: &'static str) -> usize {
        self.atoms.push(atom);
        self.bond(anchor, self.atoms.len() - 1, bond);
        self.atoms.len() - 1
    }

    fn attach_ring(&mut self, anchor: usize, random: &mut fastrand::Rng) {
        // An aromatic atom spends one more bond on the ring's shared electrons.
        let first = self.attach(anchor, ("C", 3), "single");
        let last = (1..random.usize(5..=6)).fold(first, |previous, _| {
            self.attach(previous, if random.u8(..8) == 0 { ("N", 2) } else { ("C", 3) }, "aromatic")
        });
        self.bond(last, first, "aromatic");
    }

    fn bond(&mut self, from: usize, to: usize, kind: &'static str) {
        for atom in [from, to] {
            self.atoms[atom].1 -= if kind == "double" { 2 } else { 1 };
        }
        self.bonds.push((from, to, kind));
    }
}

/// Writes `count` graphs, the same ones for the same seed.
pub fn write(count: usize, seed: u64, out: impl Write) -> io::Result<()> {
    let (mut out, mut random) = (BufWriter::new(out), fastrand::Rng::with_seed(seed));
    for number in 0..count {
        let molecule = Molecule::random(&mut random);
        writeln!(out, "t # mol-{number}")?;
        for (atom, (element, _)) in molecule.atoms.iter().enumerate() {
            writeln!(out, "v {atom} {element}")?;
        }
        for (from, to, kind) in molecule.bonds {
            writeln!(out, "e {from} {to} {kind}")?;
        }
    }
    out.flush()
}

#[cfg_attr(test, allow(dead_code, reason = "the tests call `write`"))]
fn main() -> io::Result<()> {
    let usage = |_| io::Error::other("usage: molecules COUNT [SEED]");
    let count = std::env::args().nth(1).unwrap_or_default().parse().map_err(usage)?;
    let seed = std::env::args().nth(2).map_or(Ok(1), |seed| seed.parse()).map_err(usage)?;
    write(count, seed, io::stdout().lock())
}

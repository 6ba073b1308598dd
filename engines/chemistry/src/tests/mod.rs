//! Each fast path beside a plain twin, on seeded random molecules.

mod descriptors;
mod drawings;
mod fingerprints;
mod notation;
mod perception;
mod search;

use fastrand::Rng;
use hassedb_graph::Monitor;

use crate::{Drawing, Error, Molecule};

/// Reads a molfile from its second line on.
fn drawing(molfile: &str) -> Result<Drawing, Error> {
    Drawing::from_molfile(&molfile.lines().skip(2).collect::<Vec<_>>())
}

fn molecule(smiles: &str) -> Molecule {
    Molecule::from_smiles(smiles).unwrap_or_else(|error| panic!("{smiles}: {error}"))
}

fn canonical(smiles: &str) -> String {
    molecule(smiles).canonical(&Monitor::default()).unwrap()
}

/// Pieces that join at their first and last atom; `%` stands for a branch.
const PIECES: &str = "C C C(%) C(%)(%) N N(%) O S C(=O) C=C /C=C/ /C=C\\ [C@H](%) [C@@H](%) [C@](%)(%) C#C [N+](%)(%) \
    c1ccc(%)cc1 c1cc(%)ncc1 c1ccsc1 c1cc[nH]c1 C1CC1 [C@H]1CC[C@@H](%)CC1 C1CC2CCC1C2 c1ccc2ccccc2c1 S(=O)(=O) \
    [13CH2] C([2H]) [Si](%)(%) S(F)(F)(F)(F) C1=CC(=O)NC=C1";
const ENDS: [&str; 6] = ["C", "F", "Cl", "O", "[O-]", "N"];

fn random_smiles(random: &mut Rng, pieces: usize, depth: u8) -> String {
    let all: Vec<_> = PIECES.split_whitespace().collect();
    let mut text = String::new();
    for _ in 0..pieces {
        for letter in random.choice(&all).unwrap().chars() {
            match letter {
                '%' => {
                    let pieces = if depth < 2 { random.usize(..2) } else { 0 };
                    text += &random_smiles(random, pieces, depth + 1);
                }
                // Rings within a branch need numbers of their own.
                '1' | '2' if !text.ends_with('[') => text.push(char::from(letter as u8 + 2 * depth)),
                _ => text.push(letter),
            }
        }
    }
    text + ENDS[random.usize(..ENDS.len())]
}

/// Valid molecules of up to about so many pieces.
fn random_molecules(seed: u64, pieces: usize) -> impl Iterator<Item = Molecule> {
    let mut random = Rng::with_seed(seed);
    let texts = std::iter::repeat_with(move || {
        let pieces = random.usize(..=pieces);
        format!("C{}", random_smiles(&mut random, pieces, 0))
    });
    texts.filter_map(|text| Molecule::from_smiles(&text).ok())
}

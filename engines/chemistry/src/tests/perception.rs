//! Rings, valence and aromaticity.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{canonical, molecule};
use crate::perception::rings::Rings;
use crate::{Atom, Bond, Molecule, Order};

/// Every set of bonds that is one cycle and no sum of shorter cycles.
fn relevant_cycles(graph: &Molecule) -> BTreeSet<u32> {
    let is_even = |set: u32| {
        let degree = |atom| graph.arms(atom).iter().filter(|arm| set >> arm.bond & 1 == 1).count();
        graph.positions().all(|atom| degree(atom) % 2 == 0)
    };
    // A set of even degrees that is not one cycle is a sum of shorter ones.
    let mut even: Vec<_> = (1..1u32 << graph.bonds.len()).filter(|&set| is_even(set)).collect();
    even.sort_by_key(|set| set.count_ones());
    let (mut sums, mut relevant) = (BTreeSet::from([0]), BTreeSet::new());
    for equals in even.chunk_by(|a, b| a.count_ones() == b.count_ones()) {
        relevant.extend(equals.iter().filter(|set| !sums.contains(set)));
        for set in equals {
            if !sums.contains(set) {
                sums.extend(sums.iter().map(|sum| sum ^ set).collect::<Vec<_>>());
            }
        }
    }
    relevant
}

#[test]
fn rings_are_the_relevant_cycles() {
    let mut random = Rng::with_seed(1);
    for _ in 0..400 {
        let count = random.u32(3..11);
        let pairs = (0..count).flat_map(|high| (0..high).map(move |low| [low, high]));
        let wanted = random.usize(count as usize - 1..14);
        let bonds =
            random.choose_multiple(pairs, wanted).into_iter().map(|ends| Bond { ends, order: Order::Single });
        let graph = Molecule::new(vec![Atom::default(); count as usize], bonds.collect());

        let rings = Rings::of(&graph).unwrap();
        let found: Vec<u32> = rings.iter().map(|ring| ring.iter().map(|it| 1 << it.bond).sum()).collect();
        let expected = relevant_cycles(&graph);
        assert_eq!((found.len(), found.into_iter().collect()), (expected.len(), expected), "{graph:?}");
        for ring in rings.iter() {
            let ends: BTreeSet<_> = ring.iter().flat_map(|it| graph.bonds[it.bond as usize].ends).collect();
            assert_eq!(ring.iter().map(|it| it.atom).collect::<BTreeSet<_>>(), ends);
        }
    }
}

#[test]
fn aromatic_atoms_follow_huckel() {
    let cases = [
        ("C1=CC=CC=C1", 6),
        ("C1=CC=C1", 0),
        ("C1=CC=CC=CC=C1", 0),
        ("C1=CNC=C1", 5),
        ("C1=CCC=C1", 0),
        ("[CH-]1C=CC=C1", 5),
        ("[CH+]1C=CC=CC=C1", 7),
        ("O=C1C=CNC=C1", 6),
        ("O=C1C=CC(=O)C=C1", 0),
        ("C1=CC2=CC=CC=CC2=C1", 10),
        ("C1=CC=C2C(=C1)C1=CC=CC=C12", 12),
        ("O=S1(=O)C=CC=C1", 0),
        ("*1C=CC=C1", 5),
    ];
    for (smiles, count) in cases {
        assert_eq!(molecule(smiles).atoms.iter().filter(|atom| atom.aromatic).count(), count, "{smiles}");
    }
}

#[test]
fn spellings_give_one_molecule() {
    let pairs = [
        ("CN(=O)=O", "C[N+](=O)[O-]"),
        ("CN=N#N", "CN=[N+]=[N-]"),
        ("OCl(=O)(=O)=O", "O[Cl+3]([O-])([O-])[O-]"),
        ("O=n1ccccc1", "[O-][N+]1=CC=CC=C1"),
        ("[H]OC([H])([H])[H]", "CO"),
        ("[H]n1cccc1", "N1C=CC=C1"),
        ("CN(C)(C)[Pt]", "CN(C)(C)->[Pt]"),
        ("c1ccccc1c1ccccc1", "C1=CC=CC=C1-C1=CC=CC=C1"),
        ("c1cc2ccc3cccc4ccc(c1)c2c34", "C1=CC2=C3C(=C1)C=CC4=CC=CC(=C43)C=C2"),
    ];
    pairs.into_iter().for_each(|(one, other)| assert_eq!(canonical(one), canonical(other)));
}

#[test]
fn faults_name_their_place_and_cause() {
    let cases = [
        ("C(C)(C)(C)(C)C", "atom 1 (C) has valence 5"),
        ("c1cccn1", "[nH]"),
        ("Cc", "atom 2 (C) is marked aromatic"),
        ("C1CC", "character 2, ring 1"),
        ("CC(C", "character 3, a branch"),
        ("CC)C", "character 3"),
        ("C[Xx]", "character 3, expected an element"),
        ("C=", "expected an atom, but found the end"),
        ("C12CC12", "repeats a bond"),
        ("Cé", "`é`"),
        (&"C".repeat(30_000), "more than 20000 atoms"),
        (&format!("C1{}C1", "C2CC(C2)".repeat(60)), "too many rings"),
    ];
    for (smiles, cause) in cases {
        let error = Molecule::from_smiles(smiles).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

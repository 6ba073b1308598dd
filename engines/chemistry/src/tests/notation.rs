//! Molecules survive being written, renumbered and stored; stereoisomers stay apart.

use std::collections::BTreeSet;

use fastrand::Rng;
use hassedb_graph::Monitor;

use super::{canonical, drawing, random_molecules};
use crate::{Drawing, Molecule, Query};

fn shuffled(molecule: &Molecule, random: &mut Rng) -> Molecule {
    let mut numbers: Vec<_> = molecule.positions().collect();
    random.shuffle(&mut numbers);
    molecule.renumbered(|atom| numbers[atom as usize])
}

#[test]
fn a_molecule_is_the_same_however_it_travels() {
    let (mut random, monitor) = (Rng::with_seed(2), &Monitor::default());
    for molecule in random_molecules(2, 5).take(300) {
        let (expected, other) = (molecule.canonical(monitor).unwrap(), shuffled(&molecule, &mut random));
        let stored = Molecule::from_graph(&other.to_graph()).unwrap();
        assert_eq!(stored.canonical(monitor).unwrap(), expected);
        for spelling in [other.to_smiles(), other.kekulized().unwrap().to_smiles()] {
            assert!(
                !spelling.is_faithful || canonical(&spelling.text) == expected,
                "{spelling:?} {expected}"
            );
        }

        let (molfile, is_faithful) = other.to_molfile(None, monitor).unwrap();
        let reread = drawing(&molfile).unwrap().to_molecule(monitor).unwrap();
        assert_eq!(reread.canonical(monitor).unwrap() == expected, is_faithful, "{expected}");
    }
}

/// The distinct molecules that come of putting each choice at each `?`.
fn isomers(template: &str, choices: &[impl AsRef<str>]) -> usize {
    let mut texts = vec![template.to_owned()];
    while texts[0].contains('?') {
        let fill =
            |text: &String| choices.iter().map(|it| text.replacen('?', it.as_ref(), 1)).collect::<Vec<_>>();
        texts = texts.iter().flat_map(fill).collect();
    }
    texts.iter().map(|text| canonical(text)).collect::<BTreeSet<_>>().len()
}

#[test]
fn stereoisomers_are_as_many_as_chemistry_says() {
    let (hands, slopes) = (["@", "@@"], ["/", "\\"]);
    let marks =
        |code: &str, count: usize| (1..=count).map(|number| format!("@{code}{number}")).collect::<Vec<_>>();
    assert_eq!(isomers("O[C?H]1[C?H](O)[C?H](O)[C?H](O)[C?H](O)[C?H]1O", &hands), 9, "inositols");
    assert_eq!(isomers("OC(=O)[C?H](O)[C?H](O)C(=O)O", &hands), 3, "tartaric acids");
    assert_eq!(isomers("OC[C?H](O)[C?H](O)[C?H](O)CO", &hands), 4, "pentitols");
    assert_eq!(isomers("C[C?H]1CC[C?H](C)CC1", &hands), 2);
    assert_eq!(isomers("C[S?](=O)CC", &hands), 2);
    assert_eq!(isomers("C?C=C?C=C?C", &slopes), 3, "hexadienes");
    assert_eq!(isomers("N[Pt?](N)(Cl)Cl", &marks("SP", 3)), 2, "platins");
    assert_eq!(isomers("S[As?](F)(Cl)(Br)N", &marks("TB", 20)), 20);
    assert_eq!(isomers("O[Co?](Cl)(C)(N)(F)P", &marks("OH", 30)), 30);
    assert_eq!(isomers("N[Co?](N)(N)(Cl)(Cl)Cl", &marks("OH", 30)), 2, "fac and mer");
    for (marked, plain) in [("C[C@H](C)O", "CC(C)O"), ("C/C(C)=C/C", "CC(C)=CC"), ("C[N@](CC)O", "CN(CC)O")] {
        assert_eq!(canonical(marked), canonical(plain));
    }
    assert_ne!(canonical("C[C@H](N)O"), canonical("CC(N)O"));
    assert_eq!(canonical("N[C@@H](C)C(=O)O"), canonical("[C@@]([H])(C)(N)C(=O)O"));
}

#[test]
fn damaged_text_is_refused_or_read_without_a_panic() {
    const LETTERS: &[u8] = b"()[]=#$:/\\@+-%.0129HCNcn*!&,;{}RrXkz <>\n";

    let (mut random, monitor, mut refused) = (Rng::with_seed(3), &Monitor::default(), 0);
    for molecule in random_molecules(3, 3).take(150) {
        let texts = [molecule.to_smiles().text, molecule.to_molfile(None, monitor).unwrap().0];
        for text in texts.iter().cycle().take(40) {
            let mut bytes = text.clone().into_bytes();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                bytes.splice(at..at + random.usize(..2), [LETTERS[random.usize(..LETTERS.len())]]);
            }
            let text = String::from_utf8(bytes).unwrap();
            _ = Query::from_smarts(&text).map(|query| (query.is_kekule(), Query::graph_of_smarts(&text)));
            let molfile = || drawing(&text)?.to_molecule(monitor);
            _ = [drawing(&text), Drawing::from_smiles(&text)].map(|drawing| drawing?.to_smarts());
            match Molecule::from_smiles(&text).or_else(|_| molfile()) {
                Ok(read) => _ = (read.canonical(monitor), read.to_graph(), read.to_molfile(None, monitor)),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 1000);
}

#[test]
fn a_small_letter_does_not_excuse_a_bond_too_many() {
    for text in ["Cc1ccc(Cc1)1(C)SCC1", "Cc1c$cc(O)cc1", "C1ccC1o1CC1", "C1CC:F:CC1"] {
        let error = Molecule::from_smiles(text).map(drop).unwrap_err();
        assert!(error.to_string().contains("but may have at most"), "{text}: {error}");
    }
}

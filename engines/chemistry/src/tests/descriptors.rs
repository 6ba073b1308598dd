//! Descriptors, parents, scaffolds and InChIs depend on the molecule alone, and not on how it was written.

use fastrand::Rng;
use hassedb_graph::Monitor;

use super::{canonical, molecule, random_molecules};
use crate::Molecule;

fn shuffled(molecule: &Molecule, random: &mut Rng) -> Molecule {
    let mut numbers: Vec<_> = molecule.positions().collect();
    random.shuffle(&mut numbers);
    molecule.renumbered(|atom| numbers[atom as usize])
}

#[test]
fn the_order_of_atoms_changes_nothing() {
    let (random, monitor) = (&mut Rng::with_seed(0), &Monitor::default());
    let text = |molecule: Molecule| molecule.canonical(monitor).unwrap();
    let describe = |molecule: &Molecule| {
        let parts = (text(molecule.parent(monitor).unwrap()), molecule.scaffold(monitor).unwrap().map(text));
        (molecule.formula(), molecule.descriptors().unwrap(), parts)
    };
    for molecule in random_molecules(0, 5).take(500) {
        let other = shuffled(&molecule, random);
        assert_eq!(describe(&molecule), describe(&other));
        #[cfg(feature = "inchi")]
        assert_eq!(molecule.inchi(monitor).unwrap().unwrap(), other.inchi(monitor).unwrap().unwrap());
    }
}

#[test]
fn parents_and_scaffolds_are_valid_molecules_and_their_own() {
    let monitor = &Monitor::default();
    let text = |molecule: &Molecule| molecule.canonical(monitor).unwrap();
    for whole in random_molecules(1, 5).take(500) {
        let parent = whole.parent(monitor).unwrap();
        assert_eq!(text(&parent.parent(monitor).unwrap()), text(&parent));
        assert_eq!(molecule(&parent.to_smiles().text).descriptors().unwrap(), parent.descriptors().unwrap());

        let rings = whole.descriptors().unwrap().ring_count;
        let Some(scaffold) = whole.scaffold(monitor).unwrap() else {
            assert_eq!(rings, 0);
            continue;
        };
        assert_eq!(molecule(&scaffold.to_smiles().text).descriptors().unwrap().ring_count, rings);
        assert_eq!(text(&scaffold.scaffold(monitor).unwrap().unwrap()), text(&scaffold));
    }
}

#[test]
fn parents() {
    for (salt, parent) in [
        ("[Na+].[O-]c1ccccc1", "Oc1ccccc1"),
        ("C[NH3+].[O-]S(=O)(=O)O", "CN"),
        ("[NH3+]CC([O-])=O", "NCC(O)=O"),
        ("c1cc[nH+]cc1.[Cl-]", "c1ccncc1"),
        ("c1cc[cH-]c1.[Li+]", "C1=CCC=C1"),
        ("C[N+](C)(C)C.[I-]", "C[N+](C)(C)C"),
        ("[O-]C(=O)C[N+](C)(C)CS([O-])(=O)=O.[K+]", "OC(=O)C[N+](C)(C)CS([O-])(=O)=O"),
        ("[O-][N+](=O)c1cc[n+]([O-])cc1", "[O-][N+](=O)c1cc[n+]([O-])cc1"),
        ("[Na+].[O-][N+]([O-])=O", "O[N+]([O-])=O"),
        ("[K+].[O-]Cl(=O)(=O)=O", "OCl(=O)(=O)=O"),
        ("[Na+].C[CH-][N+]([O-])=O", "C[CH-][N+]([O-])=O"),
        ("[Na+].[BH4-]", "B"),
        ("[SbH6+3]", "[SbH6+3]"),
        ("[Na+].F[B-](F)(F)F", "F[B-](F)(F)F"),
        ("C[C@H]([NH3+])C(=O)O.[Cl-]", "C[C@H](N)C(=O)O"),
    ] {
        let monitor = &Monitor::default();
        assert_eq!(
            molecule(salt).parent(monitor).unwrap().canonical(monitor).unwrap(),
            canonical(parent),
            "{salt}"
        );
    }
}

#[test]
#[cfg(feature = "inchi")]
fn threads_get_the_same_inchis() {
    let molecules: Vec<_> = random_molecules(2, 5).take(200).collect();
    let keys = || molecules.iter().map(|it| it.inchi_key(&Monitor::default()).unwrap()).collect::<Vec<_>>();
    let all = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(keys)).map(|it| it.join().unwrap()));
    assert!(all.iter().all(|found| *found == keys()));
}

#[test]
#[cfg(feature = "inchi")]
fn an_inchi_is_given_up_to_the_limits_of_the_standard_and_none_beyond() {
    let has_inchi = |smiles: &str| molecule(smiles).inchi(&Monitor::default()).unwrap().is_some();
    let complex = |ligands: usize| format!("[U]{}", "(F)".repeat(ligands));
    for within in
        ["C".repeat(1023), complex(20), "[U+20]".into(), "[UH9]".into(), "[100C]".into(), "[Og]".into()]
    {
        assert!(has_inchi(&within), "{within}");
    }
    for beyond in ["C".repeat(1024), complex(21), "[U+21]".into(), "[300C]".into(), "*C".into()] {
        assert!(!has_inchi(&beyond), "{beyond}");
    }
}

#[test]
#[cfg(feature = "depiction")]
fn aligned_drawings_share_their_core_and_keep_their_isomers() {
    const CORE: &str = "c1ccccc1C(=O)NCCO";

    let reference = molecule(CORE).flattened().unwrap();
    let template = (0..).zip(reference.coordinates.iter().copied()).collect();
    for tail in ["C", "[C@H](F)Cl", "[C@@H](F)Cl", "C/C=C\\C", "c1ccncc1", "C(=O)[C@H](N)Cc1ccccc1"] {
        let mut flat = molecule(&format!("{CORE}{tail}")).flattened().unwrap();
        let planes = flat.planes_shown();
        // A mirror image, with its chain folded elsewhere.
        let twisted =
            flat.positions().map(|atom| (atom, [f64::from(atom).sin(), f64::from(3 * atom).cos(), 0.0]));
        flat.align(&twisted.take(12).collect());
        flat.align(&template);

        for (own, wanted) in flat.coordinates.iter().zip(&reference.coordinates) {
            for axis in 0..2 {
                let shift = flat.coordinates[0][axis] - reference.coordinates[0][axis];
                assert!((own[axis] - wanted[axis] - shift).abs() < 0.1, "{tail}");
            }
        }
        assert_eq!(flat.planes_shown(), planes);
        assert_eq!(flat.wedges().len(), flat.centres.len());
    }
}

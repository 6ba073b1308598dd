//! Molecules: the manual, the ways out and back in, and RDKit's answers in `../shared/data/chem`.

use std::path::Path;

use hassedb::{Database, Parameters, Session, Value};

use crate::answers::shared;

fn import(session: &mut Session, path: &Path, collection: &str) {
    let file = Parameters::new().with("file", path.display().to_string());
    session.execute(&format!("IMPORT $file INTO `{collection}`"), &file).unwrap();
}

fn rows(session: &mut Session, query: &str) -> Vec<Vec<Value>> {
    let mut rows = Vec::new();
    let mut keep = |row: &[Value]| {
        rows.push(row.to_vec());
        Ok(())
    };
    session.stream(query, &Parameters::new(), &mut keep).unwrap();
    rows
}

fn numbers(session: &mut Session, query: &str) -> Vec<Vec<i64>> {
    rows(session, query).iter().map(|row| row.iter().map(|value| value.get().unwrap()).collect()).collect()
}

#[test]
#[cfg(all(feature = "cli", feature = "inchi"))]
fn the_manual_runs() {
    crate::documents::run_examples(include_str!("../../docs/molecules.md"), &crate::program::Folder::new());
    crate::documents::run_examples(include_str!("../../docs/chemistry.md"), &crate::program::Folder::new());
}

#[test]
#[cfg(feature = "depiction")]
fn hits_are_drawn_alike_under_rounded_captions() {
    let (folder, session) = (tempfile::tempdir().unwrap(), &mut Database::temporary().unwrap().session());
    let path = folder.path().join("hits.svg");
    let export = "UNWIND ['OC(=O)CCc1ccccc1', 'Clc1ccc(cc1)CC(C)C(=O)O', 'n1ccc(cc1)-c1cccc(CCC(O)=O)c1'] AS text
        INSERT smiles(text) INTO mols;
        EXPORT (FROM mols g WHERE g CONTAINS smarts('c1ccccc1CCC(=O)O') RETURN g, 1 / 3 AS a, [98765.43, 2e-7 / 3] AS b)
        TO $file";
    session.execute(export, &Parameters::new().with("file", path.display().to_string())).unwrap();
    let picture = std::fs::read_to_string(path).unwrap();
    assert!(picture.contains("<title>a = 0.3333, b = [98765.0,6.667e-8]</title>"), "{picture}");

    // A match starts with a dot on each of its atoms.
    let atoms = |marks: &str| {
        let dots = marks.split("d=\"M").skip(1).take(11).map(|path| path.split_once('L').unwrap().0);
        let points =
            dots.map(|dot| dot.split(' ').map(|number| number.parse().unwrap()).collect::<Vec<f32>>());
        let points: Vec<_> = points.collect();
        points.iter().flat_map(|point| [point[0] - points[0][0], point[1] - points[0][1]]).collect::<Vec<_>>()
    };
    let cores: Vec<_> = picture.split("<g class=\"match\">").skip(1).map(atoms).collect();
    assert_eq!(cores.len(), 3);
    assert!(
        cores.iter().all(|core| core.iter().zip(&cores[0]).all(|(a, b)| (a - b).abs() < 2.0)),
        "{cores:?}"
    );
}

#[test]
#[cfg(feature = "inchi")]
fn descriptors_of_tox21_are_rdkits() {
    let Some(data) = shared("chem") else { return };
    let session = &mut Database::temporary().unwrap().session();
    import(session, &data.join("tox21.csv.gz"), "mols");
    let file = Parameters::new().with("file", data.join("tox21.descriptors.csv.gz").display().to_string());
    session
        .execute("IMPORT $file INTO mols GRAPHS WITH (key: 'record', on: 'source_record')", &file)
        .unwrap();
    let mut differing = |test: String| {
        numbers(session, &format!("FROM mols g WHERE NOT coalesce({test}, false) RETURN count(*)"))[0][0]
    };

    let exact = [
        "formula",
        "h_donors",
        "h_acceptors",
        "rotatable_bonds",
        "ring_count",
        "aromatic_rings",
        "inchi_key",
    ];
    for name in exact {
        assert_eq!(differing(format!("{name}(g) = g.{name}")), 0, "{name}");
    }
    for name in ["mol_weight", "exact_mass", "logp", "tpsa"] {
        assert_eq!(differing(format!("abs({name}(g) - g.{name}) < 1e-3")), 0, "{name}");
    }
    // The manual lists the differences. Two of RDKit's parents are no valid SMILES.
    let parents = "CASE WHEN g.parent IN ['c1cccc1', '[SbH9]'] THEN false ELSE isomorphic(parent(g), smiles(g.parent)) END";
    assert_eq!(differing(parents.into()), 11);
    let scaffolds = "coalesce(canonical(scaffold(g)), '') = coalesce(canonical(smiles(g.scaffold)), '')";
    assert!(differing(scaffolds.into()) <= 24);
}

#[test]
#[cfg(feature = "depiction")]
fn molecules_come_back_from_every_format() {
    let (folder, session) = (tempfile::tempdir().unwrap(), &mut Database::temporary().unwrap().session());
    import(session, &Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/drugs.csv"), "drugs");
    let all = |collection: &str| {
        format!("FROM `{collection}` g RETURN g.name, canonical(g), g CONTAINS smarts('[OH]')")
    };
    let expected = rows(session, &all("drugs"));
    for ending in ["smi", "sdf", "csv", "tsv", "graphml", "jsonl"] {
        let path = folder.path().join(format!("out.{ending}"));
        session
            .execute("EXPORT drugs TO $file", &Parameters::new().with("file", path.display().to_string()))
            .unwrap();
        import(session, &path, ending);
        assert_eq!(rows(session, &all(ending)), expected, "{ending}");
    }
    session.execute("CHECK", &Parameters::new()).unwrap();
}

const DRAWN: &str = "halide


  2  1  0  0  0  0  0  0  0  0999 V2000
    0.0000    0.0000    0.0000 L   0  0
    1.3000    0.7500    0.0000 C   0  0
  1  2  1  0
M  ALS   1  2 F Cl  Br
M  END
$$$$
flagged


  2  1  0  0  1  0  0  0  0  0999 V2000
    0.0000    0.0000    0.0000 R#  0  0
    1.3000    0.7500    0.0000 O   0  0
  1  2  1  0
M  RGP  1   1   2
M  END
> <bound>
> <LOQ>
>100 (n<3, sd>1)

stray text

$$$$
";

#[test]
fn an_sdf_holds_queries_flags_and_values_that_look_like_headers() {
    let (folder, session) = (tempfile::tempdir().unwrap(), &mut Database::temporary().unwrap().session());
    let [path, out] = ["drawn.sdf", "out.sdf"].map(|name| folder.path().join(name));
    std::fs::write(&path, DRAWN).unwrap();
    import(session, &path, "drawn");
    let found = rows(session, "FROM drawn g WHERE smiles('OCCBr') CONTAINS g RETURN g.smarts");
    assert_eq!(found, [[Value::from("[#17,#35]-[#6]")]]);

    let file = &Parameters::new().with("file", out.display().to_string());
    assert!(
        session.execute("EXPORT drawn TO $file", file).unwrap_err().to_string().contains("it is a pattern")
    );
    session.execute("EXPORT (FROM drawn g WHERE id(g) = 1 RETURN g) TO $file", file).unwrap();
    import(session, &out, "again");
    let found = rows(session, "FROM again g RETURN g.smiles, g.chiral_flag, g.bound");
    assert_eq!(found, [[Value::from("[2*]O"), true.into(), "> <LOQ>\n>100 (n<3, sd>1)".into()]]);

    session.execute("IMPORT $file INTO patterns WITH (as: 'patterns')", file).unwrap();
    assert_eq!(numbers(session, "FROM patterns p RETURN count_embeddings(p, smiles('COC'))"), [[2]]);
}

#[test]
fn the_hits_in_hiv_are_those_of_rdkit() {
    let Some(folder) = shared("chem") else { return };
    let session = &mut Database::temporary().unwrap().session();
    import(session, &folder.join("HIV.csv.gz"), "mols");
    let rejected: Vec<_> = rows(session, "SHOW REJECTS IN mols")
        .iter()
        .map(|row| row[2].printable().unwrap().to_string())
        .collect();
    assert_eq!(
        rejected,
        std::fs::read_to_string(folder.join("hiv.rejected.txt"))
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>()
    );

    for file in ["rarey.smarts", "pains.smarts", "brenk.smarts", "fragments.smi", "leads.smi", "pieces.smi"] {
        let path = folder.join("queries").join(file);
        import(session, &path, file);
        let text = std::fs::read_to_string(path.with_extension("answers.csv")).unwrap();
        let answers = text
            .lines()
            .skip(1)
            .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<i64>>());
        let expected: Vec<_> = answers.filter(|row| row[1] > 0).collect();
        for pruning in ["auto", "full", "off"] {
            let query = format!(
                "SET pruning = {pruning}; FROM `{file}` q, mols g WHERE g CONTAINS q RETURN id(q), count(*), sum(g.source_record)"
            );
            assert_eq!(numbers(session, &query), expected, "{file}, pruning {pruning}");
        }
    }
}

#[test]
fn messy_files_have_the_atoms_and_bonds_that_rdkit_finds() {
    let Some(folder) = shared("chem") else { return };
    let session = &mut Database::temporary().unwrap().session();
    let counts = [
        ("first_200.props.sdf.gz", [200, 3123, 3231]),
        ("first_5K.smi.gz", [4991, 81986, 84317]),
        ("messy/atropisomers.sdf", [5, 135, 148]),
        ("messy/bulk.pubchem.sdf", [101, 1525, 1545]),
        ("messy/cdk2.sdf", [47, 1153, 1274]),
        ("messy/delaney-processed.csv", [1128, 14991, 15428]),
        ("messy/halgren.smi", [20, 79, 64]),
        ("messy/solubility.test.sdf", [257, 3346, 3448]),
        ("tox21.csv.gz", [8006, 148147, 153916]),
    ];
    for (file, expected) in counts {
        import(session, &folder.join(file), file);
        let found = numbers(
            session,
            &format!("FROM `{file}` g RETURN count(*), sum(node_count(g)), sum(edge_count(g))"),
        );
        assert_eq!(found, [expected], "{file}");
    }
}

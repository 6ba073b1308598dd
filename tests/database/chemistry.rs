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
#[cfg(feature = "cli")]
fn the_manual_runs() {
    let folder = crate::program::Folder::new();
    for name in ["drugs.csv", "alerts.smarts"] {
        std::fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name), folder.file(name))
            .unwrap();
    }
    crate::documents::run_examples(include_str!("../../docs/chemistry.md"), &folder);
    let picture = std::fs::read_to_string(folder.file("acids.svg")).unwrap();
    assert!(!cfg!(feature = "depiction") || picture.contains("<g class=\"match\"><path"));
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

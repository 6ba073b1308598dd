//! Reproduces the reference answers in `../shared/data/subgraph`, with the index and without it.

use std::io::Write;
use std::path::{Path, PathBuf};

use hassedb::{Database, Parameters};

/// A folder of `../shared/data`, if that is there.
pub fn shared(name: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(name);
    if !folder.is_dir() {
        // Past the test runner's capture, so that it is seen.
        std::io::stderr().write_all(format!("skipped: {} is absent\n", folder.display()).as_bytes()).unwrap();
    }
    folder.is_dir().then_some(folder)
}

/// `setup` runs once the graphs are in the collection `data`.
pub fn reproduce(collection: &str, answer_files: usize, setup: &str) {
    let Some(folder) = shared("subgraph") else { return };
    let mut session = Database::temporary().unwrap().session();
    let file = |path: PathBuf| Parameters::new().with("file", path.display().to_string());
    session.execute("IMPORT $file INTO data", &file(folder.join(format!("{collection}.txt.gz")))).unwrap();
    session.execute(setup, &Parameters::new()).unwrap();

    let names = folder
        .join("queries")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter(|name| name.starts_with(collection) && name.ends_with(".csv")).collect();
    assert_eq!(names.len(), answer_files);
    for name in names {
        let queries = file(folder.join(format!("queries/{}.txt", name.split('.').next().unwrap())));
        session.execute("DROP COLLECTION IF EXISTS queries; IMPORT $file INTO queries", &queries).unwrap();
        let text = std::fs::read_to_string(folder.join("queries").join(&name)).unwrap();
        let rows = text
            .lines()
            .skip(1)
            .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<i64>>());
        let expected: Vec<_> = rows.filter(|row| row[1] > 0).collect();
        let query = match text.lines().next().unwrap() {
            "query,embeddings" => "FROM queries q, data g RETURN id(q), count_embeddings(q, g)",
            _ if name.contains("induced") => {
                "FROM queries q, data g WHERE g CONTAINS INDUCED q RETURN id(q), count(*), sum(id(g))"
            }
            _ => "FROM queries q, data g WHERE g CONTAINS q RETURN id(q), count(*), sum(id(g))",
        };
        for pruning in ["auto", "full", "off"] {
            let rows =
                session.query(&format!("SET pruning = '{pruning}'; {query}"), &Parameters::new()).unwrap();
            let found: Vec<Vec<i64>> = rows
                .iter()
                .map(|row| row.values().iter().map(|cell| cell.get().unwrap()).collect())
                .collect();
            assert_eq!(found, expected, "{name}, pruning {pruning}");
        }
    }
}

macro_rules! collections {
    ($($name:ident: $files:literal),*) => {$(
        #[test]
        fn $name() {
            reproduce(stringify!($name), $files, "");
        }
    )*};
}

collections!(aids: 5, chemical340: 3, compound422: 2, hprd: 1, imdb: 1, pcm: 4, pdbs: 4, ppi: 4);

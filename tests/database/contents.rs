//! All that a database holds, as text that can be compared.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};

use hassedb::{Database, Parameters, Result};

/// Reads every graph, property, definition and reject, and searches through the indexes.
pub fn contents(db: &Database) -> Result<String> {
    let (mut text, folder) = (String::new(), tempfile::tempdir().unwrap());
    let mut add = |query: &str| {
        let rows = db.query(query)?;
        let kept = || rows.columns().iter().enumerate().filter(|(_, name)| *name != "bytes");
        for row in rows.iter() {
            writeln!(text, "{:?}", kept().map(|(at, _)| &row.values()[at]).collect::<Vec<_>>()).unwrap();
        }
        Ok::<_, hassedb::Error>(rows)
    };
    for listing in ["INDEXES", "FEATURES", "MODELS", "REJECTS"] {
        add(&format!("SHOW {listing}"))?;
    }
    let (file, mut graphs) = (folder.path().join("graphs.jsonl"), DefaultHasher::new());
    for row in add("SHOW COLLECTIONS")?.iter() {
        let name: String = row.get("name")?;
        add(&format!(
            "SET pruning = 'full'; FROM {name} g WHERE g CONTAINS (:N)--(:C)--(:O) RETURN count(*), sum(id(g))"
        ))?;
        let export = format!("EXPORT (FROM {name} g RETURN g, id(g) AS id) TO $file WITH (overwrite: true)");
        db.query_with(&export, &Parameters::new().with("file", file.display().to_string()))?;
        graphs.write(&std::fs::read(&file).unwrap());
    }
    Ok(format!("{text}graphs: {:x}", graphs.finish()))
}

/// The contents of a database that passes `CHECK`.
#[track_caller]
pub fn checked(db: &Database) -> String {
    db.execute("CHECK").unwrap();
    contents(db).unwrap()
}

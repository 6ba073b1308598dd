//! Opens a database that an earlier build wrote. `UPDATE_FIXTURE=1` makes it again, which only a format that has
//! not been released allows; a released one stays, and the next gets a folder beside it.

use std::collections::BTreeSet;
use std::path::Path;

use hassedb::Database;
use hassedb_storage::FORMAT_VERSION;

use crate::image::Image;
use crate::scripts::check_script;

/// The last format version that has been released.
const RELEASED: u32 = 1;

fn remake(fixture: &Path) {
    let (folder, stored) = (tempfile::tempdir().unwrap(), fixture.join("database"));
    let db = Database::open(folder.path()).unwrap();
    check_script(&fixture.join("make.test"), &db, true);
    // While it is open, so that the last commits are in the log, as after a crash.
    let mut image = Image::of(folder.path());
    image.0.retain(|name, _| !name.to_string_lossy().contains("OPTIONS"));
    let _ = std::fs::remove_dir_all(&stored);
    image.write_to(&stored);
    check_script(&fixture.join("answers.test"), &db, true);
}

#[test]
fn a_database_of_each_format_version_gives_its_answers() {
    let fixture = |version| Path::new("tests/fixtures").join(format!("format-{version}"));
    if std::env::var_os("UPDATE_FIXTURE").is_some() {
        assert_ne!(FORMAT_VERSION, RELEASED, "the fixture of a released format must stay as it is");
        remake(&fixture(FORMAT_VERSION));
    }
    for fixture in (1..=FORMAT_VERSION).map(fixture) {
        let copy = Image::of(&fixture.join("database")).restore();
        let db = Database::open(copy.path()).unwrap();
        let indexes = db.query("SHOW INDEXES").unwrap();
        let current = indexes.iter().filter(|row| row.get::<u64>("graphs").unwrap() > 0);
        let kinds: BTreeSet<String> = current.map(|row| row.get("kind").unwrap()).collect();
        // The answers would be the same with a stale index, and say nothing of it.
        assert_eq!(
            Vec::from_iter(kinds),
            ["atom_types", "cliques", "dominance", "node_embedding", "order_embedding"]
        );
        check_script(&fixture.join("answers.test"), &db, false);
    }
}

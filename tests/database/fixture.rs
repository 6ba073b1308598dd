//! Opens databases that earlier releases wrote. `UPDATE_FIXTURE=1` makes the one for a format that is about to be
//! released, from the `make.test` in its folder; that of a released format stays as it is.

use std::collections::BTreeSet;
use std::path::Path;

use hassedb::{Database, ErrorKind};
use hassedb_storage::FORMAT_VERSION;

use crate::image::Image;
use crate::scripts::check_script;

/// The last format version that has been released.
const RELEASED: u32 = 2;

fn remake(fixture: &Path) {
    let (folder, stored) = (tempfile::tempdir().unwrap(), fixture.join("database"));
    let db = Database::open(folder.path()).unwrap();
    check_script(&fixture.join("make.test"), &db, true);
    // While it is open, so that the last commits are in the log, as after a crash.
    let mut image = Image::of(folder.path());
    image.0.retain(|name, _| !name.to_string_lossy().contains("OPTIONS"));
    let _ = std::fs::remove_dir_all(&stored);
    image.write_to(&stored);
    // It is signed with the name of this machine.
    std::fs::write(stored.join("LOCK"), "").unwrap();
    check_script(&fixture.join("answers.test"), &db, true);
}

#[test]
fn a_database_of_each_released_format_gives_its_answers() {
    let fixture = |version| Path::new("tests/fixtures").join(format!("format-{version}"));
    if std::env::var_os("UPDATE_FIXTURE").is_some() {
        assert_ne!(FORMAT_VERSION, RELEASED, "the fixture of a released format must stay as it is");
        remake(&fixture(FORMAT_VERSION));
    }
    for version in 1..=RELEASED {
        let fixture = fixture(version);
        let copy = Image::of(&fixture.join("database")).restore();
        let db = Database::open(copy.path()).unwrap();
        let indexes = db.query("SHOW INDEXES").unwrap();
        let current = indexes.iter().filter(|row| row.get::<u64>("graphs").unwrap() > 0);
        let kinds: BTreeSet<String> = current.map(|row| row.get("kind").unwrap()).collect();
        // The answers would be the same with a stale index, and say nothing of it.
        let mut expected =
            vec!["atom_types", "cliques", "dominance", "node_embedding", "order_embedding", "sketch"];
        if version >= 2 {
            expected.extend(["fingerprint", "property"]);
        }
        assert_eq!(kinds, expected.into_iter().map(String::from).collect());
        check_script(&fixture.join("answers.test"), &db, false);
    }
}

#[test]
fn an_upgrade_records_kinds_and_computes_features_again() {
    let fixture = Path::new("tests/fixtures/format-1-kinds");
    let before = Image::of(&fixture.join("database"));
    let copy = before.restore();
    let refusal = Database::open_read_only(copy.path()).unwrap_err();
    assert!(refusal.kind() == ErrorKind::Outdated && refusal.message().contains("-c CHECK"), "{refusal}");
    assert!(Image::of(copy.path()).0 == before.0, "a reader changed the database");

    drop(Database::open(copy.path()).unwrap());
    check_script(&fixture.join("answers.test"), &Database::open_read_only(copy.path()).unwrap(), false);
}

/// `KILLS=1000` gives the long form.
#[cfg(all(unix, feature = "cli"))]
#[test]
fn an_upgrade_that_is_killed_at_any_point_is_made_again() {
    let fixture = Path::new("tests/fixtures/format-1");
    let (image, mut random) = (Image::of(&fixture.join("database")), fastrand::Rng::with_seed(3));
    let start = || {
        let folder = crate::program::Folder::new();
        image.write_to(&folder.file("db"));
        (
            folder.command(&["db", "-c", "SHOW COLLECTIONS"]).spawn().unwrap(),
            folder,
            std::time::Instant::now(),
        )
    };
    let (mut child, _folder, began) = start();
    assert!(child.wait().unwrap().success());
    let whole = began.elapsed();

    let mut killed = 0;
    for _ in 0..crate::rounds("KILLS", 30) {
        let (mut child, folder, _) = start();
        std::thread::sleep(whole.mul_f64(random.f64()));
        child.kill().unwrap();
        killed += usize::from(!child.wait().unwrap().success());
        check_script(&fixture.join("answers.test"), &Database::open(folder.file("db")).unwrap(), false);
    }
    assert!(killed > 0);
}

//! Damages each file of a database. `DAMAGES=200` gives the long form.

use std::path::Path;

use fastrand::Rng;
use hassedb::{Access, Database, ErrorKind, Options, Parameters, Result};

use crate::contents::{checked, contents};
use crate::image::Image;

fn import(db: &Database, count: usize, then: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    crate::write_molecules(count, file.path());
    let parameters = Parameters::new().with("file", file.path().display().to_string());
    db.query_with(&format!("IMPORT $file INTO m; {then}"), &parameters).unwrap();
}

fn open(path: &Path, access: Access) -> Result<Database> {
    Database::with_options(Some(path), Options { access, ..Options::default() })
}

/// Ways in which a file goes wrong; `None` is its loss.
fn damages(bytes: &[u8], random: &mut Rng) -> Vec<Option<Vec<u8>>> {
    let mut versions = vec![None, Some(Vec::new())];
    for round in 0..if bytes.is_empty() { 0 } else { crate::rounds("DAMAGES", 3) } {
        // What was written last is the easiest to lose unnoticed.
        let at =
            bytes.len() - 1 - random.usize(..if round % 2 == 0 { bytes.len().min(100) } else { bytes.len() });
        let (mut flipped, mut zeroed) = (bytes.to_vec(), bytes.to_vec());
        flipped[at] ^= 1 << random.u8(..8);
        zeroed[at..].fill(0);
        versions.extend([bytes[..at].to_vec(), flipped, zeroed].map(Some));
    }
    versions
}

#[test]
fn damage_to_any_file_is_an_error_or_changes_no_answer() {
    let (folder, random) = (tempfile::tempdir().unwrap(), &mut Rng::with_seed(4));
    import(&Database::open(folder.path()).unwrap(), 40, "CREATE INDEX ON m USING cliques");
    let db = Database::open(folder.path()).unwrap();
    db.execute("INSERT (:N)--(:C)--(:O) INTO m; FROM m g WHERE id(g) % 3 = 0 DELETE g; FROM m g SET g.v = 1")
        .unwrap();
    // As a crash leaves it, with commits in the log; and as closing does.
    let (crashed, expected) = (Image::of(folder.path()), checked(&db));
    drop(db);

    let mut refusals = 0;
    for whole in [crashed, Image::of(folder.path())] {
        for (name, bytes) in &whole.0 {
            for (number, version) in damages(bytes, random).into_iter().enumerate() {
                let mut image = whole.clone();
                image.0.remove(name);
                image.0.extend(version.map(|bytes| (name.clone(), bytes)));
                let copy = image.restore();
                for access in [Access::Read, Access::Write] {
                    let case = format!("{}, damage {number}, {access:?}", name.display());
                    // A writer opens RocksDB at its first transaction.
                    let opened =
                        open(copy.path(), access).and_then(|db| db.execute("BEGIN; COMMIT").map(|_| db));
                    assert!(
                        opened.is_ok() || Image::of(copy.path()) == image,
                        "{case}: refused, but changed"
                    );
                    match opened.map(|db| (db.execute("CHECK").is_ok(), contents(&db))) {
                        Ok((_, Ok(found))) => assert_eq!(found, expected, "{case}"),
                        Ok((true, Err(error))) => panic!("{case}: CHECK passes, but {error}"),
                        Err(error) | Ok((_, Err(error))) => {
                            let is_version = error.message().contains("has format version");
                            assert!(error.kind() == ErrorKind::Damaged || is_version, "{case}: {error}");
                            refusals += 1;
                        }
                    }
                }
            }
        }
    }
    assert!(refusals > 100, "only {refusals} damages showed");
}

#[test]
fn a_lost_commit_is_named_and_can_be_given_up() {
    let folder = tempfile::tempdir().unwrap();
    let db = Database::open(folder.path()).unwrap();
    db.execute("INSERT (a) INTO t; INSERT (b) INTO u").unwrap();
    let mut image = Image::of(folder.path());
    let (_, log) =
        image.0.iter_mut().rfind(|(name, _)| name.extension().is_some_and(|it| it == "log")).unwrap();
    log.pop();

    let copy = image.restore();
    let error = Database::open(copy.path()).unwrap_err();
    assert!(error.message().contains("it had 2 commits, but its files hold only 1"), "{error}");
    std::fs::remove_file(copy.path().join("COMMIT")).unwrap();
    assert_eq!(Database::open(copy.path()).unwrap().query("CHECK; SHOW COLLECTIONS").unwrap().len(), 1);
}

#[test]
fn repair_makes_indexes_and_features_again_and_touches_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let definitions = "CREATE INDEX ON m USING cliques; CREATE FEATURE f ON m g AS [sqrt(edge_count(g)), sin(id(g))]; COMPACT";
    import(&Database::open(folder.path()).unwrap(), 150, definitions);
    let (whole, expected) =
        (Image::of(folder.path()), checked(&Database::open_read_only(folder.path()).unwrap()));
    let (name, table) =
        whole.0.iter().find(|(name, _)| name.extension().is_some_and(|it| it == "sst")).unwrap();

    let mut outcomes = std::collections::BTreeSet::new();
    for at in (0..table.len()).step_by(table.len() / 50) {
        let mut image = whole.clone();
        image.0.get_mut(name).unwrap()[at] ^= 1;
        let copy = image.restore();
        let Ok(db) = Database::open(copy.path()) else { continue };
        let Err(finding) = db.execute("CHECK") else { continue };
        match db.execute("REPAIR") {
            Ok(report) => {
                assert!(finding.message().contains("which REPAIR makes again"), "{finding}");
                db.execute("COMPACT").unwrap();
                drop(db);
                assert_eq!(checked(&Database::open_read_only(copy.path()).unwrap()), expected);
                outcomes.extend(report.messages);
            }
            Err(error) => {
                assert_eq!(error.message(), finding.message());
                assert!(Image::of(copy.path()).0[name] == image.0[name]);
                db.execute("DROP COLLECTION m; REPAIR; COMPACT; CHECK").unwrap();
                outcomes.insert("beyond repair".into());
            }
        }
    }
    let repaired = ["feature `f`", "index cliques", "index dominance", "index sketch"]
        .map(|it| format!("repaired the {it} of `m`"));
    assert_eq!(Vec::from_iter(outcomes), [&["beyond repair".into()], &repaired[..]].concat());
}

#[test]
fn a_repair_that_stops_between_its_two_renames_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    import(&Database::open(folder.path()).unwrap(), 10, "");
    let expected = checked(&Database::open_read_only(folder.path()).unwrap());
    std::fs::rename(folder.path().join("data"), folder.path().join("data.old")).unwrap();
    std::fs::create_dir(folder.path().join("data.new")).unwrap();
    // A reader that meets the gap between the renames leaves this.
    std::fs::create_dir(folder.path().join("data")).unwrap();
    let db = Database::open(folder.path()).unwrap();
    assert_eq!(checked(&db), expected);
    db.execute("BEGIN; COMMIT").unwrap();
    assert_eq!(checked(&db), expected);
    drop(db);
    assert!(Image::of(folder.path()).0.keys().all(|name| !name.to_string_lossy().starts_with("data.")));
}

#[test]
fn a_backup_shares_no_damage_and_an_unfinished_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let [path, copy] = ["db", "copy"].map(|name| folder.path().join(name));
    let db = Database::open(&path).unwrap();
    import(&db, 40, &format!("COMPACT; BACKUP TO '{}'", copy.display()));
    let expected = checked(&db);
    drop(db);
    Image::of(&path).0.keys().for_each(|name| std::fs::write(path.join(name), "damage").unwrap());
    assert_eq!(checked(&Database::open_read_only(&copy).unwrap()), expected);

    std::fs::remove_file(copy.join("FORMAT")).unwrap();
    std::fs::remove_dir_all(copy.join("data")).unwrap();
    assert!(Database::open(&copy).unwrap_err().message().contains("unfinished backup"));
}

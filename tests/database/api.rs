//! The Rust API: snapshots, locks, cancellation, procedures and limits.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use hassedb::petgraph::{Directed, graph::DiGraph};
use hassedb::{
    Arguments, Database, ErrorKind, Graph, GraphRef, Options, Parameters, Procedure, Result, Signature, Value,
};

use crate::image::Image;

/// Would take years.
pub const ENDLESS: &str = "UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b UNWIND range(1, 99999) AS c RETURN sum(a + b - c)";

fn count(db: &Database, collection: &str) -> u64 {
    db.query(&format!("FROM {collection} g RETURN count(*)")).unwrap().one().unwrap()
}

fn bytes_in(folder: &Path) -> u64 {
    folder.join("data").read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn readers_see_whole_commits_while_others_write() {
    let db = Database::temporary().unwrap();
    db.execute("INSERT (a) INTO t SET v = 0").unwrap();
    let done = AtomicBool::new(false);
    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !done.load(Relaxed) {
                assert_eq!(db.query("FROM t g RETURN sum(g.v)").unwrap().one::<i64>().unwrap(), 0);
            }
        });
        let write = || {
            (0..40).for_each(|_| {
                _ = db
                    .execute("BEGIN; INSERT (a) INTO t SET v = 1; INSERT (a) INTO t SET v = -1; COMMIT")
                    .unwrap()
            })
        };
        let outcomes = [threads.spawn(write), threads.spawn(write)].map(|writer| writer.join());
        done.store(true, Relaxed);
        assert!(outcomes.iter().all(|outcome| outcome.is_ok()));
    });
    assert_eq!(count(&db, "t"), 161);
}

#[test]
fn each_backup_taken_during_writes_is_one_commit() {
    let (db, folder) = (Database::temporary().unwrap(), tempfile::tempdir().unwrap());
    let acknowledged = AtomicU64::new(0);
    let write = || {
        let commit = "BEGIN; INSERT (a) INTO t SET v = 1; INSERT (a) INTO u; FROM u g SET g.v = COUNT {FROM t h}; COMMIT";
        db.execute(commit).unwrap();
        if acknowledged.fetch_add(1, Relaxed) % 8 == 7 {
            db.execute("COMPACT").unwrap();
        }
    };
    let back_up = |round: usize| {
        let (path, least) = (folder.path().join(round.to_string()), acknowledged.load(Relaxed));
        db.execute(&format!("BACKUP TO '{}'", path.display())).unwrap();
        let copy = Database::open(path).unwrap();
        let commits = count(&copy, "t");
        assert!((least..=acknowledged.load(Relaxed) + 1).contains(&commits));
        let seen = copy.query("CHECK; FROM u g RETURN count(*), min(g.v), max(g.v)").unwrap();
        assert_eq!(seen.one::<(u64, u64, u64)>().unwrap(), (commits, commits, commits));
    };
    write();
    std::thread::scope(|threads| {
        let backups = threads.spawn(|| (0..12).for_each(back_up));
        while !backups.is_finished() {
            write();
        }
    });
}

#[test]
fn a_reference_keeps_its_snapshot_and_then_the_space_comes_back() {
    let folder = tempfile::tempdir().unwrap();
    let (file, path) = (folder.path().join("m.txt"), folder.path().join("db"));
    crate::write_molecules(5000, &file);
    let db =
        Database::with_options(Some(&path), Options { cache: hassedb::Cache::new(0), ..Options::default() })
            .unwrap();
    db.execute(&format!("IMPORT '{}' INTO m; COMPACT", file.display())).unwrap();
    let full = bytes_in(&path);

    let kept: GraphRef = db.query("FROM m g WHERE id(g) = 4000 RETURN g").unwrap().one().unwrap();
    db.execute("DROP COLLECTION m; COMPACT").unwrap();
    assert_eq!(kept.load().unwrap().properties["name"], "mol-4000".into());
    drop(kept);
    db.execute("COMPACT").unwrap();
    assert!(bytes_in(&path) < full / 5, "{} of {full} bytes are left", bytes_in(&path));
}

#[test]
fn a_second_transaction_on_one_thread_is_an_error_not_a_deadlock() {
    let db = Database::temporary().unwrap();
    let mut session = db.session();
    session.execute("BEGIN; INSERT (a) INTO t", &Parameters::new()).unwrap();
    assert!(db.execute("INSERT (a) INTO t").unwrap_err().message().contains("already has a transaction"));
    drop(session);
    assert!(db.execute("BEGIN; INSERT (a) INTO t").unwrap_err().message().contains("rolled back"));
    assert!(db.query("SHOW COLLECTIONS").unwrap().is_empty());
}

#[test]
fn other_folders_and_other_versions_are_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("data")).unwrap();
    assert!(Database::open(folder.path()).unwrap_err().message().contains("not a HasseDB database"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);

    let path = folder.path().join("db");
    Database::open(&path).unwrap().execute("INSERT (a) INTO t").unwrap();
    std::fs::write(path.join("FORMAT"), "HasseDB format 99\n").unwrap();
    let before = Image::of(&path);
    for opened in [Database::open(&path), Database::open_read_only(&path)] {
        assert!(opened.unwrap_err().message().contains("has format version 99"));
    }
    assert!(Image::of(&path) == before);
}

#[test]
fn cancelling_and_timing_out_stop_a_write_and_undo_it() {
    let db = Database::temporary().unwrap();
    let (mut session, none) = (db.session(), Parameters::new());
    let monitor = session.monitor.clone();
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(50));
        monitor.cancel();
    });
    assert_eq!(session.execute(ENDLESS, &none).unwrap_err().kind(), ErrorKind::Cancelled);

    session.monitor.reset();
    let endless_insert =
        "SET timeout = 0.05; UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b INSERT (n) INTO t";
    assert_eq!(session.execute(endless_insert, &none).unwrap_err().kind(), ErrorKind::Timeout);
    assert!(db.query("SHOW COLLECTIONS").unwrap().is_empty());
}

#[test]
fn a_host_can_forbid_files() {
    let (folder, options) =
        (tempfile::tempdir().unwrap(), Options { file_access: false, ..Options::default() });
    std::fs::write(folder.path().join("a.csv"), "name,x\n1,2\n").unwrap();
    let (db, before) = (Database::with_options(None, options).unwrap(), Image::of(folder.path()));
    db.execute("INSERT (a) INTO t SET name = '1'").unwrap();
    let parameters = Parameters::new().with("dir", folder.path().display().to_string());
    let refusal = |script: &str| db.query_with(script, &parameters).unwrap_err();
    for statement in [
        "IMPORT $dir || '/a.csv' INTO t",
        "IMPORT $dir || '/absent*' INTO t",
        "IMPORT $dir || '/a.csv' INTO t GRAPHS WITH (key: 'name')",
        "EXPORT (RETURN 1) TO $dir || '/b.csv'",
        "EXPORT t TO $dir || '/b.csv' WITH (nodes: $dir || '/c.csv')",
        "BACKUP TO $dir || '/b'",
    ] {
        for script in [statement, &format!("BEGIN; {statement}; COMMIT")] {
            assert!(refusal(script).message().contains("may not use files"), "{script}");
        }
        // Only a statement of its own can name a file.
        for outer in
            ["PROFILE @", "CREATE PROCEDURE p() AS @", "RETURN EXISTS {@}", "CREATE FEATURE f ON t g AS {@}"]
        {
            assert_eq!(refusal(&outer.replace('@', statement)).kind(), ErrorKind::Syntax);
        }
    }
    assert!(refusal("SET file_access = true").message().contains("no setting"));
    assert!(Image::of(folder.path()) == before);
}

struct Counter;

impl Procedure for Counter {
    fn signature(&self) -> Signature {
        Signature::new("test.count", "counts").required("from").optional("to", i64::MAX).yields(["n"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut dyn FnMut(&[Value]) -> Result<()>) -> Result<()> {
        (arguments.get::<i64>("from")?..=arguments.get("to")?).try_for_each(|n| emit(&[n.into()]))
    }
}

#[test]
fn a_registered_procedure_is_called_limited_and_checked() {
    let db = Database::temporary().unwrap();
    db.register(Counter).unwrap();
    assert!(db.register(Counter).is_err());
    let numbers = |query: &str| db.query(query).unwrap().all::<i64>().unwrap();
    assert_eq!(numbers("CALL test.count(1, to: 3)"), [1, 2, 3]);
    assert_eq!(numbers("CALL test.count(5) YIELD n AS m WHERE m % 2 = 0 RETURN m LIMIT 2"), [6, 8]);
    assert_eq!(numbers("RETURN test.count(7, to: 7) + 1"), [8]);

    let error = |query: &str| db.query(query).unwrap_err().message().to_owned();
    assert!(error("RETURN test.count(1)").contains("several rows"));
    assert!(error("CALL test.count('x')").contains("`from` of `test.count`: expected an integer"));
    assert!(error("CALL test.count(1, too: 2)").contains("did you mean `to`"));
}

#[test]
fn petgraph_graphs_keep_direction_labels_and_weights() {
    let mut original = DiGraph::<&str, f64>::new();
    let (a, b) = (original.add_node("a"), original.add_node("b"));
    original.extend_with_edges([(b, a, 0.5), (b, b, 2.0)]);
    let db = Database::temporary().unwrap();
    db.insert("t", [Graph::from_petgraph(&original).unwrap()]).unwrap();

    let stored: Graph =
        db.query("FROM t g WHERE g CONTAINS (:b)-[{weight: 0.5}]->(:a) RETURN g").unwrap().one().unwrap();
    let copy = stored.to_petgraph::<Directed>();
    assert_eq!(copy[a].label.as_deref(), Some("a"));
    assert_eq!(copy[copy.find_edge(b, b).unwrap()].properties["weight"], 2.0.into());
    assert!(copy.find_edge(a, b).is_none());
}

#[test]
fn nesting_works_up_to_its_stated_limit_and_is_refused_past_it() {
    let db = Database::temporary().unwrap();
    db.execute("INSERT (a) INTO t").unwrap();
    type Nest = fn(usize) -> String;
    let shapes: [(usize, Nest); 6] = [
        (95, |n| format!("RETURN {}1{}", "abs(".repeat(n), ")".repeat(n))),
        (370, |n| format!("FROM t g RETURN id(g){}", "+1".repeat(n))),
        (60, |n| (0..n).map(|at| format!("UNWIND [1] AS x{at} ")).collect::<String>() + "RETURN 1"),
        (10, |n| {
            format!("RETURN {}true{}", "EXISTS {FROM t g WHERE id(g) = 0 AND ".repeat(n), "}".repeat(n))
        }),
        (150, |n| format!("RETURN {}true", "NOT ".repeat(n))),
        (50, |n| format!("FROM t g {}RETURN 1", "MATCH () ".repeat(n))),
    ];
    for (depth, nest) in shapes {
        assert_eq!(db.query(&nest(depth)).unwrap().len(), 1);
        assert_eq!(db.query(&nest(100_000)).unwrap_err().kind(), ErrorKind::Limit);
    }
    let wide = format!("FROM t g WHERE {}true RETURN 1", "id(g) = 1 OR ".repeat(20_000));
    assert_eq!(db.query(&wide).unwrap().len(), 1);
}

//! Readers and writers in several processes. `KILLS=1000` gives the long form.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use fastrand::Rng;
use hassedb::{Access, Cache, Database, ErrorKind, GraphRef, Options, Parameters};

use crate::image::Image;
use crate::program::{Folder, Outcome};

const COUNT: &str = "FROM t g RETURN count(*) AS n";

fn count(db: &Database) -> u64 {
    db.query(COUNT).unwrap().one().unwrap()
}

/// With no cache, every statement reads the files.
fn uncached(folder: &Folder, access: Access) -> Database {
    let options = Options { access, cache: Cache::new(0), ..Options::default() };
    Database::with_options(Some(&folder.file("db")), options).unwrap()
}

#[test]
fn an_idle_handle_stops_nobody_and_sees_each_commit() {
    let folder = Folder::new();
    let writer = uncached(&folder, Access::Write);
    writer.execute("INSERT (a) INTO t").unwrap();
    let reader = uncached(&folder, Access::Read);
    for round in 1..4 {
        folder.rows("INSERT (a) INTO t; COMPACT");
        assert_eq!((count(&writer), count(&reader)), (2 * round, 2 * round));
        writer.execute("INSERT (a) INTO t").unwrap();
        assert_eq!(count(&reader), 2 * round + 1);
    }
    assert!(reader.execute("INSERT (a) INTO t").unwrap_err().message().contains("read-only"));

    let (lock, start) = (std::fs::File::open(folder.file("db/LOCK")).unwrap(), Instant::now());
    while lock.try_lock().is_err() {
        assert!(start.elapsed() < Duration::from_secs(30), "it keeps the lock though nobody asks for it");
        std::thread::sleep(Duration::from_millis(10));
    }
    drop(lock);
    assert_eq!(writer.query(&format!("INSERT (a) INTO t; CHECK; {COUNT}")).unwrap().one::<u64>().unwrap(), 8);
}

#[test]
fn an_open_transaction_stops_only_writers_and_their_error_names_it() {
    let (folder, none) = (Folder::new(), Parameters::new());
    let db = uncached(&folder, Access::Write);
    let mut session = db.session();
    session.execute("INSERT (a) INTO t; BEGIN; INSERT (a) INTO t", &none).unwrap();
    assert_eq!(folder.rows(&format!("BACKUP TO 'copy'; {COUNT}")), "n\n1\n");
    assert_eq!(folder.run(&["copy", "-c", COUNT]).out, "n\n1\n");

    let impatient = "SET lock_timeout = 0.1; INSERT (a) INTO t";
    let refused = folder.run(&["db", "-c", impatient]);
    let holder = format!("is locked: process {} (database-", std::process::id());
    assert!(refused.err.contains(&holder) && refused.err.contains("after 0.1 s"), "{refused:?}");
    let refusal = std::thread::scope(|threads| threads.spawn(|| db.execute(impatient)).join()).unwrap();
    assert!(
        refusal.is_err_and(|it| it.kind() == ErrorKind::Locked && it.message().contains("another thread"))
    );

    let patient = format!("SET lock_timeout = 600; RETURN 1; INSERT (a) INTO t; {COUNT}");
    let mut waiting = folder.command(&["db", "-c", &patient]).spawn().unwrap();
    let mut lines = BufReader::new(waiting.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.next();
    session.execute("COMMIT", &none).unwrap();
    assert_eq!(lines.last().unwrap(), "3");
    assert!(waiting.wait().unwrap().success());
}

#[test]
fn busy_writers_take_turns_from_the_creation_on() {
    let folder = Folder::new();
    let script = format!("SET lock_timeout = 600; {}", "INSERT (a) INTO t;".repeat(100));
    let start = |()| folder.command(&["db", "-c", &script]).stderr(Stdio::null()).spawn().unwrap();
    assert!([(); 3].map(start).iter_mut().all(|writer| writer.wait().unwrap().success()));
    assert_eq!(folder.rows("CHECK; FROM t g RETURN count(DISTINCT id(g)) AS n"), "n\n300\n");

    let (db, done) = (uncached(&folder, Access::Write), AtomicBool::new(false));
    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !done.load(Relaxed) {
                db.execute("SET lock_timeout = 600; INSERT (a) INTO t").unwrap();
            }
        });
        let outcome = folder.run(&["db", "-c", "SET lock_timeout = 30; INSERT (a) INTO u"]);
        done.store(true, Relaxed);
        assert_eq!(outcome.status, Some(0), "{}", outcome.err);
    });
}

#[test]
fn snapshots_outlive_what_another_process_deletes() {
    let (folder, none) = (Folder::new(), Parameters::new());
    crate::write_molecules(6000, &folder.file("m.txt"));
    let writer = uncached(&folder, Access::Write);
    writer
        .query_with("IMPORT $file INTO t", &none.clone().with("file", folder.file("m.txt").to_str()))
        .unwrap();
    let graph: GraphRef = writer.query("FROM t g WHERE id(g) = 4000 RETURN g").unwrap().one().unwrap();
    let (mut reader, sizes) =
        (uncached(&folder, Access::Read).session(), "FROM t g RETURN sum(edge_count(g))");
    let edges: u64 = reader.query(&format!("BEGIN; {sizes}"), &none).unwrap().one().unwrap();

    writer.execute("FROM t g WHERE id(g) % 4 = 0 DELETE g").unwrap();
    folder.rows("FROM t g DELETE g; COMPACT; REPAIR; INSERT (a)--(b) INTO t");
    writer.execute("INSERT (a)--(b) INTO t; COMPACT").unwrap();
    assert!(Image::of(&folder.file("db")).0.values().map(Vec::len).sum::<usize>() < 100_000);
    assert_eq!(graph.load().unwrap().properties["name"], "mol-4000".into());
    assert_eq!(reader.query(&format!("CHECK; {sizes}"), &none).unwrap().one::<u64>().unwrap(), edges);
    assert_eq!(reader.query(&format!("COMMIT; {sizes}"), &none).unwrap().one::<u64>().unwrap(), 2);
}

#[test]
fn a_handle_notices_that_its_folder_is_removed_or_replaced() {
    let folder = Folder::new();
    folder.rows("INSERT (a) INTO t");
    assert_eq!(folder.run(&["other", "-c", "UNWIND [1, 2] AS n INSERT (a) INTO t"]).status, Some(0));
    let db = uncached(&folder, Access::Write);
    assert_eq!(count(&db), 1);
    std::fs::remove_dir_all(folder.file("db")).unwrap();
    std::thread::sleep(Duration::from_millis(2));
    for statement in [COUNT, "INSERT (a) INTO t"] {
        assert!(db.execute(statement).unwrap_err().message().contains("there is no database"));
    }
    std::fs::rename(folder.file("other"), folder.file("db")).unwrap();
    assert_eq!(count(&db), 2);
}

#[test]
fn a_writer_leaves_alone_the_database_that_has_replaced_its_own() {
    // The last writes more than RocksDB's log takes.
    let large = "BEGIN; UNWIND range(1, 200000) AS n INSERT (a) INTO u SET x = random(1)";
    for (statements, is_open) in
        [("INSERT (a) INTO t", false), ("BEGIN; INSERT (a) INTO t", true), (large, true)]
    {
        let (folder, none) = (Folder::new(), Parameters::new());
        for _ in 0..3 {
            assert_eq!(folder.run(&["other", "-c", "UNWIND [1, 2] AS n INSERT (a) INTO t"]).status, Some(0));
        }
        let db = uncached(&folder, Access::Write);
        let mut session = db.session();
        session.execute(&format!("INSERT (a) INTO t; {statements}"), &none).unwrap();
        std::fs::rename(folder.file("db"), folder.file("old")).unwrap();
        std::fs::rename(folder.file("other"), folder.file("db")).unwrap();

        let before = Image::of(&folder.file("db"));
        if is_open {
            assert!(session.execute("COMMIT", &none).unwrap_err().message().contains("removed or replaced"));
            assert!(Image::of(&folder.file("db")) == before);
        }
        session.execute("INSERT (a) INTO t", &none).unwrap();
        drop(session);
        drop(db);
        assert_eq!(folder.rows(&format!("CHECK; {COUNT}")), "n\n7\n");
        let committed = if is_open { "n\n1\n" } else { "n\n2\n" };
        assert_eq!(folder.run(&["old", "-c", &format!("CHECK; {COUNT}")]).out, committed);
    }
}

#[test]
fn a_folder_that_cannot_be_written_opens() {
    let folder = Folder::new();
    folder.rows("INSERT (a) INTO t");
    std::fs::remove_file(folder.file("db/LOCK")).unwrap();
    let chmod = |mode| std::process::Command::new("chmod").args(["-R", mode]).arg(folder.file("db")).status();
    let before = Image::of(&folder.file("db"));
    assert!(chmod("a-w").unwrap().success());
    // Permissions do not stop root, so the files must also be seen not to change.
    let found = Database::open(folder.file("db")).and_then(|db| db.query(&format!("CHECK; {COUNT}")));
    let after = Image::of(&folder.file("db"));
    assert!(chmod("u+w").unwrap().success());
    assert_eq!(found.unwrap().one::<u64>().unwrap(), 1);
    assert!(after == before);
}

#[test]
fn what_every_writer_must_change_is_as_open_as_the_umask_says() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::new();
    for (database, statements) in
        [("db", "INSERT (a) INTO t; BACKUP TO 'copy'; REPAIR"), ("copy", "INSERT (a) INTO t")]
    {
        assert!(
            folder
                .command_after("umask 002", &[database, "-c", statements])
                .output()
                .unwrap()
                .status
                .success()
        );
        for name in ["", "LOCK", "QUEUE", "COMMIT", "data", "data/LOCK"] {
            let mode = folder.file(database).join(name).metadata().unwrap().permissions().mode();
            assert_eq!(mode & 0o022, 0o020, "{database}/{name}");
        }
    }
}

#[test]
fn a_reader_makes_room_for_more_tables_than_it_may_open() {
    let folder = Folder::new();
    folder.rows("INSERT (a) INTO t");
    folder.rows("INSERT (a) INTO t");
    folder.rows("INSERT (a) INTO t");
    let outcome =
        Outcome::from(folder.command_after("ulimit -S -n 7", &["db", "-c", COUNT]).output().unwrap());
    assert_eq!(outcome.out, "n\n3\n", "{}", outcome.err);
}

/// The graphs that each commit keeps.
const WINDOW: u64 = 12;
const READ: &str = "FROM t g RETURN max(g.born), min(g.born), count(*), min(g.seen), max(g.seen), sum(edge_count(g)), sum(size(g.noise))";

/// The numbers in a graph's `noise`. Some are too many for the log.
fn noise(born: u64) -> u64 {
    if born % 40 == 20 { 150_000 } else { born % 7 * 300 }
}

/// The statements of a commit, which changes every graph, and then its number.
fn commit(number: u64) -> String {
    let upkeep = [(9, "COMPACT;"), (31, "REPAIR;")]
        .map(|(every, it)| if number.is_multiple_of(every) { it } else { "" });
    let (old, noise) = (number.saturating_sub(WINDOW), noise(number));
    format!(
        "BEGIN; INSERT (a)--(b)--(c) INTO t SET born = {number}, noise = [x IN range(1, {noise}) | sin(x)];
         FROM t g WHERE g.born <= {old} DELETE g; FROM t g SET g.seen = {number}; COMMIT;
         RETURN {number} AS done; {}",
        upkeep.concat()
    )
}

/// The commit that a row of [`READ`] shows, which it must show whole.
#[track_caller]
fn commit_in(row: &[u64]) -> u64 {
    let (last, count) = (row[0], row[0].min(WINDOW));
    let first = last + 1 - count;
    assert_eq!(row, [last, first, count, last, last, 2 * count, (first..=last).map(noise).sum()]);
    last
}

#[test]
fn each_read_beside_a_writer_that_is_killed_is_one_commit() {
    let (folder, mut random) = (Folder::new(), Rng::with_seed(9));
    folder.rows(&commit(1));
    let (acknowledged, done) = (AtomicU64::new(1), AtomicBool::new(false));
    let read = |db: &Database| {
        let rows = db.query(READ).unwrap();
        commit_in(
            &rows
                .iter()
                .flat_map(|row| row.values().to_vec())
                .map(|it| it.get().unwrap())
                .collect::<Vec<_>>(),
        )
    };
    let read_in_processes = || {
        let mut reads = 0;
        while !done.load(Relaxed) {
            let mut least = acknowledged.load(Relaxed);
            for line in folder.rows(&format!("{READ};").repeat(10)).lines().filter(|line| !line.contains('('))
            {
                let seen = commit_in(&line.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<_>>());
                assert!(seen >= least, "commit {seen} was read after commit {least}");
                (least, reads) = (seen, reads + 1);
            }
        }
        reads
    };
    let mut write = || {
        let (lasting, mut stored) = (uncached(&folder, Access::Read), 1);
        for _ in 0..crate::rounds("KILLS", 15) {
            let mut writer = folder.command(&["db"]).spawn().unwrap();
            let script: String = (stored + 1..stored + 30).map(commit).collect();
            writer.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
            let lines = BufReader::new(writer.stdout.take().unwrap()).lines();
            let mut commits = lines.filter_map(|line| line.unwrap().parse::<u64>().ok());
            for number in commits.by_ref().take(random.usize(..8)) {
                acknowledged.store(number, Relaxed);
                assert!(read(&lasting) >= number);
            }
            std::thread::sleep(Duration::from_micros(random.u64(..20_000)));
            writer.kill().unwrap();
            let outcome = Outcome::from(writer.wait_with_output().unwrap());
            assert!(outcome.status.is_none_or(|status| status == 0), "{}", outcome.err);

            let last = commits.last().unwrap_or(0).max(acknowledged.load(Relaxed));
            stored = read(&uncached(&folder, Access::Read));
            assert!((last..=last + 1).contains(&stored), "{stored} are stored of {last}");
            assert_eq!(read(&lasting), stored);
            acknowledged.store(stored, Relaxed);
        }
    };
    std::thread::scope(|threads| {
        let readers = [(); 2].map(|()| threads.spawn(read_in_processes));
        let written = threads.spawn(&mut write).join();
        done.store(true, Relaxed);
        let reads: usize = readers.into_iter().map(|reader| reader.join().unwrap()).sum();
        assert!(written.is_ok() && reads > 0);
        println!("{reads} reads beside {} commits", acknowledged.load(Relaxed));
    });
    folder.rows("CHECK");
}

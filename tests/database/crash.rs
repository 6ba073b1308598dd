//! Kills the program while it writes, and fills its disk. `KILLS=1000` and `FULL_DISKS=1000` give the long forms.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::time::Duration;

use fastrand::Rng;

use crate::program::{Folder, Outcome};
use crate::workload::{DONE, Workload};

fn bytes_on_disk(folder: &Folder) -> u64 {
    let files = folder.file("db/data").read_dir().unwrap().flatten();
    files.filter_map(|file| Some(file.metadata().ok()?.len())).sum()
}

#[test]
fn an_import_that_is_killed_midway_leaves_nothing() {
    const MEBIBYTE: u64 = 1 << 20;
    let folder = Folder::new();
    // Three segments' worth, so that much is left to do once the first is on the disk.
    crate::write_molecules(150_000, &folder.file("m.txt"));
    folder.rows("INSERT (:C)--(:O) INTO m SET name = 'first'");

    let mut child = folder.command(&["db", "-c", "IMPORT 'm.txt' INTO m"]).spawn().unwrap();
    while bytes_on_disk(&folder) < MEBIBYTE {
        assert!(child.try_wait().unwrap().is_none(), "the import ended before it could be killed");
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());

    assert_eq!(folder.rows("CHECK; FROM m g RETURN id(g), g.name"), "id(g),g.name\n0,first\n");
    assert_eq!(folder.rows("INSERT (:N) INTO m; FROM m g RETURN max(id(g)) AS last"), "last\n1\n");
    assert!(bytes_on_disk(&folder) < MEBIBYTE / 4, "{} bytes are left", bytes_on_disk(&folder));
}

#[test]
fn every_acknowledged_commit_survives_a_kill() {
    let (folder, mut random) = (Folder::new(), Rng::with_seed(7));
    let pair = "BEGIN; INSERT (:C)--(:O) INTO t SET v = 1; INSERT (:N) INTO t SET v = -1; COMMIT; RETURN 1 AS done;\n";
    std::fs::write(folder.file("s.hql"), pair.repeat(2000)).unwrap();
    let mut acknowledged = 0;
    for round in 0..6 {
        let mut child =
            folder.command(&["db", "-f", "s.hql"]).stderr(std::process::Stdio::null()).spawn().unwrap();
        let mut commits =
            BufReader::new(child.stdout.take().unwrap()).lines().filter(|line| line.as_ref().unwrap() == "1");
        acknowledged += commits.by_ref().take(random.usize(1..40)).count();
        std::thread::sleep(Duration::from_micros(random.u64(..3000)));
        child.kill().unwrap();
        child.wait().unwrap();
        acknowledged += commits.count();

        let (audit, copy) = ("CHECK; FROM t g RETURN sum(g.v), div(count(*), 2)", format!("copy{round}"));
        let rows = folder.rows(&format!("BACKUP TO '{copy}'; {audit}"));
        assert_eq!(folder.run(&[&copy, "-c", audit]).out, rows, "a backup holds what is still in the log");
        let (balance, stored) = rows.lines().nth(1).unwrap().split_once(',').unwrap();
        let stored: usize = stored.parse().unwrap();
        // The last commit may have reached the disk and not the output.
        assert!(
            balance == "0" && (acknowledged..=acknowledged + 1).contains(&stored),
            "{rows}, {acknowledged}"
        );
        acknowledged = stored;
    }
}

/// Runs workloads until `count` faults have struck. `run` returns the steps that were acknowledged, and whether one did.
fn strike(count: usize, seed: u64, run: impl Fn(&Workload, &mut Rng) -> (usize, bool)) {
    let (random, mut struck) = (&mut Rng::with_seed(seed), BTreeMap::<_, usize>::new());
    let mut workload = Workload::new(random);
    while struck.values().sum::<usize>() < count {
        if workload.next_steps().is_empty() {
            workload = Workload::new(random);
        }
        let (acknowledged, failed) = run(&workload, random);
        let kind = workload.next_steps().get(acknowledged).map_or("closing", |step| step.kind);
        *struck.entry(kind).or_default() += usize::from(failed);
        workload.audit(acknowledged);
    }
    println!("faults by step: {struck:?}");
}

#[test]
fn a_kill_at_any_point_loses_nothing_and_leaves_no_half() {
    strike(crate::rounds("KILLS", 30), 1, |workload, random| {
        let mut child = workload.command("").spawn().unwrap();
        let mut done = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .filter(|line| line.as_ref().unwrap() == DONE);
        let target = random.usize(..workload.next_steps().len().min(3));
        let before = done.by_ref().take(target).count();
        // Most of a short step's time is the program's start, which a later step does not wait for.
        let share = random.f64().powi(if target == 0 { 1 } else { 3 });
        std::thread::sleep(workload.next_steps()[target].time.mul_f64(share));
        child.kill().unwrap();
        let outcome = Outcome::from(child.wait_with_output().unwrap());
        assert!(outcome.status.is_none_or(|status| status == 0), "{}", outcome.err);
        (before + done.count(), outcome.status.is_none())
    });
}

#[test]
fn a_full_disk_is_an_error_that_loses_nothing_and_leaves_no_half() {
    strike(crate::rounds("FULL_DISKS", 20), 2, |workload, random| {
        // With its signal ignored, the limit on a file's size fails a write as a full disk does.
        let setup = format!("trap '' XFSZ; ulimit -f {}", (12.0 * random.f64()).exp2() as u32 - 1);
        let outcome = Outcome::from(workload.command(&setup).output().unwrap());
        let failed = outcome.status == Some(1) && outcome.err.contains("File too large");
        assert!(failed || outcome.status == Some(0), "{setup}: {outcome:?}");
        (outcome.out.lines().filter(|line| *line == DONE).count(), failed)
    });
}

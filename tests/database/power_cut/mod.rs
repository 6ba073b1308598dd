//! Records the writes and syncs of real runs, and opens what a power cut could leave of them.
//! `POWER_CUTS=1000` gives the long form.

mod disk;
mod journal;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use fastrand::Rng;
use hassedb::Database;

use self::disk::{Cut, Disk};
use self::journal::{Event, Recorder};
use crate::contents::checked;
use crate::image::Image;
use crate::program::Folder;
use crate::workload::{DONE, Workload};

fn random_cut(random: &mut Rng) -> Cut {
    Cut::new([0.02, 0.2, 0.5, 1.0][random.usize(..4)], random.fork())
}

/// Requires that a database is as it was after one of some numbers of steps, to a reader and then to a writer.
fn audit(path: &Path, workload: &Workload, steps: RangeInclusive<usize>, case: &str) {
    let found = match Database::open_read_only(path) {
        Err(error) if steps.contains(&0) && error.message().contains("there is no database") => None,
        opened => Some(checked(&opened.unwrap_or_else(|error| panic!("{case}: {error}")))),
    };
    let found = found.unwrap_or_else(|| workload.contents_after(0));
    assert!(steps.clone().any(|done| workload.contents_after(done) == found), "{case}: not steps {steps:?}");

    let db = Database::open(path).unwrap_or_else(|error| panic!("{case}: {error}"));
    db.execute("INSERT (a) INTO later; DROP COLLECTION later")
        .unwrap_or_else(|error| panic!("{case}: {error}"));
    assert_eq!(checked(&db), found, "{case}");
}

#[test]
fn a_power_cut_at_any_point_loses_nothing_and_leaves_no_half() {
    let (recorder, random) = (Recorder::new(), &mut Rng::with_seed(5));
    let (wanted, mut cuts) = (crate::rounds("POWER_CUTS", 40), BTreeMap::<_, usize>::new());
    while cuts.values().sum::<usize>() < wanted {
        let (mut workload, mut disk, mut durable) = (Workload::new(random), Disk::new(), 0);
        while !workload.next_steps().is_empty() && cuts.values().sum::<usize>() < wanted {
            // After a kill, the next run starts from files that are not all synced.
            let kill = (random.u8(..3) == 0).then(|| random.usize(1..150));
            let events = recorder.run(workload.command(""), kill);
            // Long runs of writes are all alike, and most is at stake just before a sync.
            let weight = |event: &Event| if matches!(event, Event::Write { .. }) { 0.1 } else { 1.0 };
            let chance = (wanted as f64 / 6.0).min(25.0) / events.iter().map(weight).sum::<f64>().max(50.0);
            let mut acknowledged = 0;
            for (number, event) in events.into_iter().enumerate() {
                if random.f64() < chance * weight(&event) {
                    let kind = workload.next_steps().get(acknowledged).map_or("closing", |step| step.kind);
                    *cuts.entry(kind).or_default() += 1;
                    let left = disk.after(&mut random_cut(random));
                    let steps = durable..=workload.done() + acknowledged + 1;
                    audit(
                        &left.path().join("db"),
                        &workload,
                        steps,
                        &format!("{kind}, before event {number}"),
                    );
                }
                if matches!(&event, Event::Print(text) if text.contains(DONE)) {
                    acknowledged += 1;
                    durable = workload.done() + acknowledged;
                }
                disk.apply(event);
            }
            let replayed = disk.after(&mut Cut::new(0.0, random.fork()));
            let [replayed, real] = [replayed.path().join("db"), workload.path()].map(|it| Image::of(&it));
            assert!(replayed == real, "the recorder missed something");
            workload.audit(acknowledged);
        }
    }
    println!("power cuts by step: {cuts:?}");
}

#[test]
fn a_creation_that_is_cut_short_can_be_repeated() {
    let (folder, random, mut disk) = (Folder::new(), &mut Rng::with_seed(7), Disk::new());
    let events = Recorder::new().run(folder.command(&["db", "-c", "CREATE COLLECTION t"]), None);
    for (number, event) in events.into_iter().enumerate() {
        let left = disk.after(&mut Cut::new(0.5, random.fork()));
        let db = Database::open(left.path().join("db"));
        db.and_then(|db| db.execute("CHECK"))
            .unwrap_or_else(|error| panic!("before event {number}: {error}"));
        disk.apply(event);
    }
}

#[test]
fn new_folders_and_backups_last_once_they_are_reported() {
    let (folder, random) = (Folder::new(), &mut Rng::with_seed(6));
    let script = format!("INSERT (a)--(b) INTO t; BACKUP TO 'c/d/copy'; RETURN '{DONE}' AS line");
    let events = Recorder::new().run(folder.command(&["a/b/db", "-c", &script]), None);
    let mut disk = Disk::new();
    events
        .into_iter()
        .take_while(|event| !matches!(event, Event::Print(_)))
        .for_each(|event| disk.apply(event));
    let expected = checked(&Database::open_read_only(folder.file("a/b/db")).unwrap());
    for _ in 0..6 {
        let left = disk.after(&mut random_cut(random));
        for path in ["a/b/db", "c/d/copy"] {
            assert_eq!(checked(&Database::open_read_only(left.path().join(path)).unwrap()), expected);
        }
    }
}

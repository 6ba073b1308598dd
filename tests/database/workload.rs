//! A random run of writes that is cut short again and again, beside the same run undisturbed.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use fastrand::Rng;
use hassedb::Database;

use crate::contents::checked;
use crate::program::Folder;

/// The line that the program prints after each step.
pub const DONE: &str = "step done";
/// The most steps given to one process.
pub const STEPS_AT_ONCE: usize = 4;
const STEPS: usize = 24;

/// One transaction.
pub struct Step {
    pub kind: &'static str,
    /// What it took undisturbed, with opening and closing.
    pub time: Duration,
    statements: String,
    contents_after: String,
}

pub struct Workload {
    folder: Folder,
    steps: Vec<Step>,
    /// The steps that the database `db` has behind it.
    done: usize,
}

fn random_step(random: &mut Rng) -> (&'static str, String) {
    let (number, file) = (random.u8(2..7), ["few.txt", "many.txt"][random.usize(..2)]);
    let mode = ["'append'", "'replace'", "'upsert', key: 'name'"][random.usize(..3)];
    let index = ["cliques(max_size: 4)", "node_embedding(hops: 1)"][random.usize(..2)];
    let together = |statements: &str| format!("BEGIN; {statements}; COMMIT");
    match random.u8(..if cfg!(feature = "learning") { 14 } else { 13 }) {
        0 | 1 => ("import", format!("IMPORT '{file}' INTO m WITH (mode: {mode})")),
        2 if number == 2 => ("import", "IMPORT 'segments.g6' INTO large WITH (mode: 'replace')".into()),
        2 => ("import", together("DROP COLLECTION IF EXISTS large; IMPORT 'some.smi' INTO s WITH (mode: 'append')")),
        3 => ("commit", format!("INSERT (:N)--(:C)--(:O) INTO m SET name = 'n{number}'")),
        4 => ("commit", together(&format!("INSERT (:C) INTO m; FROM m g MATCH (n:N) SET n.v = {number}, g.v = id(g); INSERT (:O) INTO t"))),
        5 => ("merge", format!("FROM m g WHERE id(g) % {number} > 0 AND node_count(g) > 12 DELETE g")),
        6 => ("merge", "COMPACT".into()),
        7 | 8 => ("index", together(&format!("DROP INDEX IF EXISTS ON m USING {index}; CREATE INDEX ON m USING {index}"))),
        9 => ("feature", together(&format!("DROP FEATURE IF EXISTS m.f; CREATE FEATURE f ON m g AS edge_count(g) * {number}"))),
        10 => ("repair", "REPAIR".into()),
        11 => ("large commit", together(&format!(
            "DROP COLLECTION IF EXISTS noise; INSERT (a) INTO noise SET v = [x IN range(1, 140000) | sin(x * {number})]; INSERT (a) INTO t"
        ))),
        12 => ("training", together(&format!("DROP MODEL IF EXISTS n; CALL learn.node_embedding('m', name: 'n', dimensions: 4, walks: 1, length: 5, epochs: 1, seed: {number})"))),
        _ => ("training", together(&format!(
            "DROP INDEX IF EXISTS ON m USING order_embedding; DROP MODEL IF EXISTS o;
             CALL learn.order_embedding('m', name: 'o', steps: {number}, width: 4, dimensions: 4, depth: 1, graphs: 50);
             CREATE INDEX ON m USING order_embedding(model: 'o')"
        ))),
    }
}

impl Workload {
    pub fn new(random: &mut Rng) -> Self {
        let folder = Folder::new();
        crate::write_molecules(100, &folder.file("few.txt"));
        crate::write_molecules(700, &folder.file("many.txt"));
        std::fs::write(folder.file("segments.g6"), "@\n".repeat(70_000)).unwrap();
        std::fs::write(folder.file("some.smi"), "NCO a\nC1CC broken\nc1ccccc1O b\n".repeat(30)).unwrap();

        let first = ("creation", "IMPORT 'few.txt' INTO m".to_owned());
        let run = |(kind, statements): (_, String)| {
            let start = Instant::now();
            let outcome = folder.run(&["reference", "-c", &statements]);
            assert_eq!(outcome.status, Some(0), "{statements}: {}", outcome.err);
            let time = start.elapsed();
            let contents_after = checked(&Database::open_read_only(folder.file("reference")).unwrap());
            Step { kind, time, statements, contents_after }
        };
        let steps = [first].into_iter().chain((1..STEPS).map(|_| random_step(random))).map(run).collect();
        Self { folder, steps, done: 0 }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.file("db")
    }

    pub fn done(&self) -> usize {
        self.done
    }

    /// What the database holds after so many steps.
    pub fn contents_after(&self, steps: usize) -> String {
        let last = self.steps[..steps.min(STEPS)].last();
        last.map_or_else(|| checked(&Database::temporary().unwrap()), |step| step.contents_after.clone())
    }

    /// The steps that [`Self::command`] runs; none at the end.
    pub fn next_steps(&self) -> &[Step] {
        &self.steps[self.done..self.steps.len().min(self.done + STEPS_AT_ONCE)]
    }

    /// The program for the next steps, after the shell commands `setup`.
    pub fn command(&self, setup: &str) -> Command {
        let script = |step: &Step| format!("{}; RETURN '{DONE}' AS line;", step.statements);
        self.folder
            .command_after(setup, &["db", "-c", &self.next_steps().iter().map(script).collect::<String>()])
    }

    /// Requires that the database holds the steps that were acknowledged, and all or nothing of the next.
    pub fn audit(&mut self, acknowledged: usize) {
        self.done += acknowledged;
        let found = match Database::open_read_only(self.path()) {
            Err(error) if self.done == 0 && error.message().contains("there is no database") => return,
            opened => checked(&opened.unwrap()),
        };
        let next = self.steps.get(self.done);
        if next.is_some_and(|step| step.contents_after == found) {
            self.done += 1;
            return;
        }
        let expected = self.contents_after(self.done);
        assert_eq!(found, expected, "stopped in {:?}", next.map(|step| &step.statements));
    }
}

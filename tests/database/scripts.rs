//! Runs `tests/scripts/*.test`. A script is blocks with a blank line between: statements, `----`, and
//! what they print. A block whose first line is `FILE name` writes the rest of its lines to that file.
//! `$dir` is the folder of those files. `UPDATE_SCRIPTS=1` rewrites the expected output, to be reviewed.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use hassedb::language::tokens;
use hassedb::{Database, Options, Parameters, Receiver, Result, Session, Statement, Value};

struct Transcript(String);

impl Receiver for Transcript {
    fn columns(&mut self, names: Vec<String>) -> Result<()> {
        writeln!(self.0, "# {}", names.join(" | ")).unwrap();
        Ok(())
    }

    fn row(&mut self, values: &[Value]) -> Result<()> {
        let cell = |value: &Value| {
            if value.is_null() { "null".into() } else { value.printable().unwrap().to_string() }
        };
        writeln!(self.0, "{}", values.iter().map(cell).collect::<Vec<_>>().join(" | ")).unwrap();
        Ok(())
    }
}

/// Unlike the program, this goes on after an error.
fn run_block(session: &mut Session, statements: &str, folder: &Path) -> String {
    let parameters = Parameters::new()
        .with("dir", format!("{}/", folder.display()))
        .with("two", 2)
        .with("labels", vec!["N", "O"]);
    let mut transcript = Transcript(String::new());
    for statement in Statement::parse(statements) {
        match statement.and_then(|statement| session.run(&statement, &parameters, &mut transcript)) {
            Ok(report) => {
                report.messages.iter().for_each(|message| writeln!(transcript.0, "> {message}").unwrap())
            }
            Err(error) => {
                let place =
                    error.location().map_or(String::new(), |at| format!(" at {}:{}", at.line, at.column));
                writeln!(transcript.0, "! {:?}{place}: {}", error.kind(), error.message()).unwrap();
            }
        }
    }
    transcript.0.replace(&format!("{}/", folder.display()), "")
}

fn run_script(script: &str, db: &Database) -> String {
    let (folder, mut session) = (tempfile::tempdir().unwrap(), db.session());
    let run = |block: &str| match block.strip_prefix("FILE ").and_then(|rest| rest.split_once('\n')) {
        Some((name, content)) => {
            std::fs::write(folder.path().join(name), format!("{content}\n")).unwrap();
            format!("{block}\n")
        }
        None => {
            let statements = block.split("\n----").next().unwrap();
            format!("{statements}\n----\n{}", run_block(&mut session, statements, folder.path()))
        }
    };
    script.trim_end().split("\n\n").map(run).collect::<Vec<_>>().join("\n")
}

/// Requires that a script prints what it expects, or with `update` has it expect what it prints.
pub fn check_script(path: &Path, db: &Database, update: bool) {
    let expected = std::fs::read_to_string(path).unwrap();
    let actual = run_script(&expected, db);
    if update {
        return std::fs::write(path, &actual).unwrap();
    }
    for (expected, actual) in expected.split("\n\n").zip(actual.split("\n\n")) {
        assert!(expected == actual, "{}: expected\n{expected}\n\nbut got\n{actual}", path.display());
    }
}

fn scripts() -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir("tests/scripts").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    paths.sort();
    paths
}

#[test]
fn scripts_print_what_they_expect() {
    for path in scripts() {
        check_script(&path, &Database::temporary().unwrap(), std::env::var_os("UPDATE_SCRIPTS").is_some());
    }
}

/// Values at the edges of what an argument may be.
const EXTREMES: &[&str] = &[
    "0",
    "-1",
    "1",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "1e308",
    "1e-320",
    "(0.0 / 0)",
    "(1.0 / 0)",
    "null",
    "''",
    "'é'",
    "[]",
    "[null]",
    "[[1]]",
    "true",
];

/// Cuts and splices each script's own statements, and puts extremes for their values: whatever comes of it must be
/// an answer or an error. `MUTATIONS=200000` gives the long form.
#[test]
fn mangled_statements_never_panic() {
    let cut = |line: &'_ str| tokens(line, 0).map(|(_, span)| span.of(line).to_owned()).collect::<Vec<_>>();
    let rounds = crate::rounds("MUTATIONS", 500);
    let (mut random, none, mut answered) = (fastrand::Rng::with_seed(rounds as u64), Parameters::new(), 0);
    for path in scripts() {
        let script = std::fs::read_to_string(path).unwrap();
        let blocks = script.split("\n\n").filter_map(|block| Some(block.split_once("\n----")?.0));
        let statements: Vec<_> = blocks.flat_map(|block| block.split(";\n")).map(cut).collect();
        let words: Vec<_> = statements.iter().flatten().collect();

        let db = Database::with_options(None, Options { file_access: false, ..Options::default() }).unwrap();
        let mut session = db.session();
        let mut run = |tokens: &[String], seconds| {
            session.settings.timeout = Some(std::time::Duration::from_secs_f64(seconds));
            let text = tokens
                .iter()
                .map(|token| if token.starts_with("//") { "" } else { token })
                .collect::<Vec<_>>()
                .join(" ");
            let ran = catch_unwind(AssertUnwindSafe(|| {
                let _ = session.execute("ROLLBACK", &none);
                session.execute(&text, &none).is_ok()
            }));
            ran.unwrap_or_else(|_| panic!("{text}"))
        };
        let builds =
            |tokens: &&Vec<String>| tokens.iter().any(|word| ["INSERT", "CREATE", "name"].contains(&&**word));
        statements.iter().filter(builds).for_each(|tokens| _ = run(tokens, 1.0));
        for _ in 0..rounds {
            let mut tokens = statements[random.usize(..statements.len())].clone();
            for _ in 0..random.usize(1..3) {
                let start = random.usize(..=tokens.len());
                let is_value = |token: &&mut String| {
                    token.starts_with(|first: char| first.is_ascii_digit() || first == '\'')
                };
                if let Some(value) = tokens[start..].iter_mut().find(is_value).filter(|_| random.bool()) {
                    *value = EXTREMES[random.usize(..EXTREMES.len())].into();
                    continue;
                }
                let end = tokens.len().min(start + random.usize(..3));
                tokens.splice(
                    start..end,
                    (0..random.usize(..2)).map(|_| words[random.usize(..words.len())].clone()),
                );
            }
            tokens.insert(0, "BEGIN;".into());
            answered += usize::from(run(&tokens, 0.05));
        }
    }
    assert!(answered > rounds, "only {answered} statements were valid");
}

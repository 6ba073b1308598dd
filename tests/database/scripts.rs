//! Runs `tests/scripts/*.test`. A script is blocks with a blank line between: statements, `----`, and
//! what they print. A block whose first line is `FILE name` writes the rest of its lines to that file.
//! `$dir` is the folder of those files. `UPDATE_SCRIPTS=1` rewrites the expected output, to be reviewed.

use std::fmt::Write;
use std::path::Path;

use hassedb::{Database, Parameters, Receiver, Result, Session, Statement, Value};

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

fn run_script(script: &str) -> String {
    let (folder, mut session) = (tempfile::tempdir().unwrap(), Database::temporary().unwrap().session());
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

#[test]
fn scripts_print_what_they_expect() {
    let paths: Vec<_> =
        std::fs::read_dir("tests/scripts").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let expected = std::fs::read_to_string(&path).unwrap();
        let actual = run_script(&expected);
        if std::env::var_os("UPDATE_SCRIPTS").is_some() {
            std::fs::write(&path, &actual).unwrap();
            continue;
        }
        for (expected, actual) in expected.split("\n\n").zip(actual.split("\n\n")) {
            assert!(expected == actual, "{}: expected\n{expected}\n\nbut got\n{actual}", path.display());
        }
    }
}

/// Cuts and splices the scripts' own statements: whatever comes of it must be an answer or an error.
#[test]
fn mangled_statements_never_panic() {
    let script = ["queries", "containment", "expressions"]
        .map(|name| std::fs::read_to_string(format!("tests/scripts/{name}.test")).unwrap())
        .join("\n");
    let statements: Vec<_> =
        script.split("\n\n").flat_map(|block| block.split("\n----").next().unwrap().lines()).collect();
    let cut = |line: &'_ str| {
        hassedb::language::tokens(line, 0).map(|(_, span)| span.of(line).to_owned()).collect::<Vec<_>>()
    };
    let words: Vec<_> = statements.iter().flat_map(|line| cut(line)).collect();

    let (mut session, none) = (Database::temporary().unwrap().session(), Parameters::new());
    session.settings.timeout = Some(std::time::Duration::from_millis(200));
    statements
        .iter()
        .filter(|line| line.starts_with("INSERT"))
        .for_each(|line| _ = session.execute(line, &none));
    session.execute("BEGIN", &none).unwrap();
    let (mut random, mut answered) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..20_000 {
        let mut tokens = cut(statements[random.usize(..statements.len())]);
        for _ in 0..random.usize(1..3) {
            let start = random.usize(..=tokens.len());
            let end = tokens.len().min(start + random.usize(..3));
            tokens.splice(
                start..end,
                (0..random.usize(..2)).map(|_| words[random.usize(..words.len())].clone()),
            );
        }
        answered += usize::from(session.execute(&tokens.join(" "), &none).is_ok());
    }
    assert!(answered > 1000, "only {answered} statements were valid");
}

//! Runs `hasse` in a folder of its own.

use std::path::PathBuf;
use std::process::{Command, Stdio};

const PROGRAM: &str = env!("CARGO_BIN_EXE_hasse");

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), out, err }
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.prepared(Command::new(PROGRAM), arguments)
    }

    /// The program, after some commands of the shell, such as `ulimit`.
    #[cfg(unix)]
    pub fn command_after(&self, setup: &str, arguments: &[&str]) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("{setup}\nexec \"$@\""), "sh", PROGRAM]);
        self.prepared(shell, arguments)
    }

    fn prepared(&self, mut command: Command, arguments: &[&str]) -> Command {
        command.args(arguments).current_dir(&self.0).env("HASSE_HISTORY", self.file("history"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }

    /// The rows of statements that must succeed on the database `db`.
    pub fn rows(&self, statements: &str) -> String {
        let outcome = self.run(&["db", "-c", statements]);
        assert_eq!(outcome.status, Some(0), "{statements}: {}", outcome.err);
        outcome.out
    }
}

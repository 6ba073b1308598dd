//! What a real run of the program did to its files, as `recorder.c` writes it down.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Paths start from the program's working folder.
pub enum Event {
    /// It opened a file that is created if need be.
    Create {
        path: PathBuf,
        empties: bool,
    },
    CreateFolder(PathBuf),
    Write {
        path: PathBuf,
        offset: usize,
        bytes: Vec<u8>,
    },
    Resize {
        path: PathBuf,
        length: usize,
    },
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    Remove(PathBuf),
    Sync(PathBuf),
    Print(String),
}

pub struct Recorder(tempfile::TempDir);

impl Recorder {
    /// Compiles the recorder, with the compiler that the build needs anyway.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/database/power_cut/recorder.c");
        let arguments = ["-shared", "-fPIC", "-pthread", "-U_FORTIFY_SOURCE", "-o", "recorder.so", source];
        assert!(Command::new("cc").args(arguments).current_dir(&folder).status().unwrap().success());
        Self(folder)
    }

    /// Runs a command to its end, or kills it after so many events.
    pub fn run(&self, mut command: Command, most_events: Option<usize>) -> Vec<Event> {
        let journal = self.0.path().join("journal");
        std::fs::write(&journal, "").unwrap();
        command.env("LD_PRELOAD", self.0.path().join("recorder.so")).env("JOURNAL", &journal);
        let output = command.envs(most_events.map(|most| ("KILL_AFTER", most.to_string()))).output().unwrap();
        let is_killed = output.status.code().is_none() && most_events.is_some();
        assert!(output.status.success() || is_killed, "{output:?}");

        let root = command.get_current_dir().unwrap().canonicalize().unwrap();
        let (bytes, mut events) = (std::fs::read(journal).unwrap(), Vec::new());
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            events.push(event(&mut rest, &root));
        }
        events
    }
}

fn number(rest: &mut &[u8]) -> usize {
    u64::from_ne_bytes(rest.split_off(..8).unwrap().try_into().unwrap()) as usize
}

fn text<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let length = number(rest);
    rest.split_off(..length).unwrap()
}

fn event(rest: &mut &[u8], root: &Path) -> Event {
    let relative = |path| Path::new(OsStr::from_bytes(path)).strip_prefix(root).unwrap().to_owned();
    let kind = *rest.split_off_first().unwrap();
    let number = number(rest);
    let path = relative(text(rest));
    let bytes = text(rest);
    match kind {
        b'c' => Event::Create { path, empties: number == 1 },
        b'm' => Event::CreateFolder(path),
        b'w' => Event::Write { path, offset: number, bytes: bytes.to_vec() },
        b't' => Event::Resize { path, length: number },
        b'r' => Event::Rename { from: path, to: relative(bytes) },
        b'u' => Event::Remove(path),
        b's' => Event::Sync(path),
        b'p' => Event::Print(String::from_utf8_lossy(bytes).into()),
        _ => panic!("the journal has a record of kind {kind}"),
    }
}

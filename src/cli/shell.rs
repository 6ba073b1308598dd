//! The interactive shell.

use std::path::PathBuf;

use crate::{Error, ErrorKind, Result};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use super::connection::Connection;
use super::editor::Helper;
use super::script::{self, Failure};
use super::terminal;

const HISTORY_LINES: usize = 10_000;

fn history_file() -> Option<PathBuf> {
    std::env::var_os("HASSE_HISTORY")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".hasse_history")))
}

pub fn run(connection: &mut Connection) -> Result<()> {
    let failed = |error: ReadlineError| Error::new(ErrorKind::File, format!("terminal: {error}"));
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .max_history_size(HISTORY_LINES)
        .map_err(failed)?;
    let mut editor: Editor<Helper, FileHistory> = Editor::with_config(config.build()).map_err(failed)?;
    editor.set_helper(Some(Helper::default()));
    let history = history_file();
    // There may be no history yet, and a shell without one still works.
    history.iter().for_each(|file| _ = editor.load_history(file));

    let place =
        connection.path.as_ref().map_or("a temporary database".into(), |path| path.display().to_string());
    terminal::tell(&format!(
        "HasseDB {} on {place}. End statements with `;`. Type `help` for help.",
        env!("CARGO_PKG_VERSION")
    ));
    match connection.look() {
        Err(error) if error.kind() == ErrorKind::Damaged || connection.is_read_only() => return Err(error),
        Err(error) => Failure::from(error).tell(),
        Ok(()) => {}
    }

    while !connection.has_quit {
        editor.helper_mut().into_iter().for_each(|helper| helper.learn(connection));
        connection.release();
        let input = match editor.readline(if connection.in_transaction() { "hasse*> " } else { "hasse> " }) {
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(failed(error)),
        };
        editor.add_history_entry(input.trim()).map_err(failed)?;
        history.iter().for_each(|file| _ = editor.append_history(file));

        connection.catch_interrupts();
        match script::run(input.as_bytes(), None, connection) {
            Err(failure) if failure.kind == ErrorKind::ClosedPipe => break,
            Err(failure) => failure.tell(),
            Ok(()) => {}
        }
    }
    Ok(())
}

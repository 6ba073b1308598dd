//! The interactive shell.

use std::path::PathBuf;

use crate::extensions::BUILT_IN;
use crate::{Error, ErrorKind, Result};
use clap::ValueEnum;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use super::connection::Connection;
use super::editor::{Helper, command_in};
use super::printer::{Format, print};
use super::{help, terminal};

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
        Err(error) => terminal::complain(&error, None),
        Ok(()) => {}
    }

    loop {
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

        let result = match command_in(&input) {
            Some(("quit" | "exit", _)) => return Ok(()),
            Some((command, argument)) => obey(command, argument, connection),
            None => connection.run(&input),
        };
        match result {
            Err(error) if error.kind() == ErrorKind::ClosedPipe => return Ok(()),
            Err(error) => terminal::complain(&error, None),
            Ok(()) => {}
        }
    }
}

/// Carries out one of the shell's own commands.
fn obey(command: &str, argument: &str, connection: &mut Connection) -> Result<()> {
    match (command, argument) {
        ("help", topic) => {
            // Help on the language needs no database; only that on procedures goes without.
            let procedures = connection.look().ok().and_then(|()| connection.peek("SHOW PROCEDURES"));
            print(&terminal::inert(&help::on(topic, procedures.unwrap_or_default())?))?;
        }
        ("timer", "on" | "" | "off") => connection.timer = argument != "off",
        ("format", name) => {
            connection.format = Format::from_str(name, true)
                .map_err(|_| Error::invalid("the formats are table, csv and json"))?;
        }
        ("param", assignment) => {
            let (name, value) = super::assignment(assignment).map_err(Error::invalid)?;
            connection.parameters =
                connection.parameters.clone().with(name.trim(), BUILT_IN.parse_value(value.trim()));
        }
        ("read", file) => {
            let file = std::path::Path::new(file.trim_matches('\''));
            let script = super::read_script(Some(file))?;
            connection.run(&script).unwrap_or_else(|error| terminal::complain(&error, Some(file)));
        }
        _ => {
            return Err(Error::invalid(
                "the commands are .help, .timer on|off, .format, .param, .read and .quit",
            ));
        }
    }
    Ok(())
}

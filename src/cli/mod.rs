//! The `hasse` program: runs statements from its arguments, a file or a pipe, or as a shell.

mod commands;
mod connection;
mod editor;
mod help;
mod printer;
mod script;
mod shell;
mod terminal;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{ErrorKind, Result};
use clap::Parser;

use self::connection::Connection;
use self::printer::Format;

/// An embedded graph database: which of my graphs contain this one?
///
/// With neither -c nor -f, statements come from standard input: a shell on a terminal, a script otherwise.
/// Rows go to standard output; progress, summaries and errors go to standard error.
#[derive(Parser)]
#[command(name = "hasse", version)]
struct Arguments {
    /// The database's folder, created by the first write [default: a temporary database]
    #[arg(value_name = "DB")]
    database: Option<PathBuf>,

    /// Run these statements, or `help TOPIC`, and exit
    #[arg(short, long, value_name = "STATEMENTS", conflicts_with = "file")]
    command: Vec<String>,

    /// Run the statements in this file and exit
    #[arg(short, long)]
    file: Option<PathBuf>,

    /// How rows are printed [default: table on a terminal, else csv]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// The most threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Stop any statement that takes longer, with an error
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,

    /// Refuse statements that write
    #[arg(long, requires = "database")]
    read_only: bool,

    /// Set $NAME to a number, boolean, list, pattern or text
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    param: Vec<(String, String)>,

    /// Print each statement's time on standard error
    #[arg(long)]
    timer: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.trim_start_matches('$').to_owned(), value.to_owned()))
}

/// Runs the program with a command line, and returns its exit status. The process should then end.
pub fn main(command_line: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = Arguments::parse_from(command_line);
    let file = arguments.file.as_deref().filter(|path| *path != Path::new("-"));
    let interactive =
        arguments.command.is_empty() && arguments.file.is_none() && std::io::stdin().is_terminal();
    let mut connection = Connection::new(&arguments);

    connection.catch_interrupts();

    let result = if interactive {
        shell::run(&mut connection).map_err(Into::into)
    } else if arguments.command.is_empty() {
        script::run_file(file, &mut connection)
    } else {
        arguments.command.iter().try_for_each(|text| script::run(text.as_bytes(), None, &mut connection))
    };
    let status = match result {
        Err(failure) if failure.kind != ErrorKind::ClosedPipe => {
            failure.tell();
            1
        }
        _ => 0,
    };
    connection.close();
    status
}

//! The shell's own commands, which are no part of the language.

use std::path::Path;

use clap::ValueEnum;

use super::connection::Connection;
use super::printer::{Format, print};
use super::script::{self, Failure};
use super::{help, terminal};
use crate::extensions::BUILT_IN;
use crate::{Error, Result};

/// The command in some input, with its argument: `.timer on`, or `help` and `quit` with no dot.
pub fn command_in(input: &str) -> Option<(&str, &str)> {
    let input = input.trim().trim_end_matches(';');
    let (word, argument) = input.split_once(char::is_whitespace).unwrap_or((input, ""));
    let bare = ["help", "quit", "exit"].into_iter().find(|known| known.eq_ignore_ascii_case(word));
    Some((bare.or_else(|| word.strip_prefix('.'))?, argument.trim()))
}

pub fn obey(command: &str, argument: &str, connection: &mut Connection) -> Result<(), Failure> {
    match (command, argument) {
        ("quit" | "exit", _) => connection.has_quit = true,
        ("help", topic) => {
            // Only help on stored procedures needs the database.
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
        ("read", file) => script::run_file(Some(Path::new(file.trim_matches('\''))), connection)?,
        _ => {
            let known = "the commands are .help, .timer on|off, .format, .param, .read and .quit";
            return Err(Error::invalid(known).into());
        }
    }
    Ok(())
}

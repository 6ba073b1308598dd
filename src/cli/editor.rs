//! Line editing: when input is complete, how it is coloured, and what completes a word.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::language::{KEYWORDS, Token, functions, tokens};
use rustyline::Context;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};

use super::commands::command_in;
use super::connection::Connection;
use super::terminal::inert;

const BEFORE_COLLECTIONS: &[&str] = &["FROM", "INTO", "DESCRIBE", "EXPORT", "COLLECTION", "ON"];

#[derive(Default)]
pub struct Helper {
    collections: Vec<String>,
    procedures: Vec<String>,
    files: FilenameCompleter,
}

impl Helper {
    /// Notes the names to complete, while the database is open anyway.
    pub fn learn(&mut self, connection: &mut Connection) {
        for (query, names) in
            [("SHOW COLLECTIONS", &mut self.collections), ("SHOW PROCEDURES", &mut self.procedures)]
        {
            if let Some(rows) = connection.peek(query) {
                // The line editor would pass their control characters on to the terminal.
                let all = rows.iter().filter_map(|row| row.get::<String>("name").ok());
                *names = all.filter(|name| *name == inert(name)).collect();
            }
        }
    }

    fn words(&self, previous: &str, typed: &str) -> BTreeSet<String> {
        let plain = |name: &str| {
            tokens(name, 0).map(|(token, span)| (token, span.end)).eq([(Token::Word, name.len())])
        };
        let quoted =
            |name: &String| if plain(name) { name.clone() } else { format!("`{}`", name.replace('`', "``")) };
        let fits =
            |word: &&String| word.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed));
        let collections = self.collections.iter().filter(fits).map(quoted);
        let procedures = self.procedures.iter().filter(fits).map(|name| format!("{name}("));
        if BEFORE_COLLECTIONS.iter().any(|word| word.eq_ignore_ascii_case(previous)) {
            return collections.collect();
        }
        if previous.eq_ignore_ascii_case("CALL") {
            return procedures.collect();
        }
        // Keywords follow the case that is being typed.
        let small = typed.starts_with(char::is_lowercase);
        let keywords =
            KEYWORDS.iter().map(|word| if small { word.to_lowercase() } else { (*word).to_owned() });
        let functions = functions().filter(|_| small).map(|(name, ..)| format!("{name}("));
        keywords.chain(functions).filter(|word| fits(&word)).chain(collections).chain(procedures).collect()
    }
}

impl Completer for Helper {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        position: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let before = &line[..position];
        if tokens(before, 0).last().is_some_and(|(token, _)| token == Token::Unclosed) {
            return self.files.complete_path(line, position);
        }
        let start =
            before.trim_end_matches(|letter: char| letter.is_alphanumeric() || "_.".contains(letter)).len();
        let previous =
            before[..start].split_whitespace().next_back().unwrap_or_default().trim_start_matches(['(', '{']);
        let pair = |word: String| Pair { display: word.clone(), replacement: word };
        Ok((start, self.words(previous, &before[start..]).into_iter().map(pair).collect()))
    }
}

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let (mut coloured, mut done) = (String::new(), 0);
        for (token, span) in tokens(line, 0) {
            let (before, text) = (&line[done..span.start], span.of(line));
            let named = line[..span.start].ends_with(['.', ':']);
            let colour = match token {
                Token::Word if !named && KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(text)) => {
                    "1;34"
                }
                Token::Text | Token::Unclosed => "32",
                Token::Integer | Token::Float | Token::Parameter => "35",
                Token::Comment => "2",
                _ => continue,
            };
            coloured += &format!("{before}\x1b[{colour}m{text}\x1b[0m");
            done = span.end;
        }
        (coloured + &line[done..]).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Validator for Helper {
    /// Input is complete at a `;`, so Enter before one starts a new line.
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let input = context.input();
        let last = tokens(input, 0).filter(|(token, _)| *token != Token::Comment).last();
        let complete = command_in(input).is_some() || last.is_none_or(|(_, span)| span.of(input) == ";");
        Ok(if complete { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Hinter for Helper {
    type Hint = String;
}

impl rustyline::Helper for Helper {}

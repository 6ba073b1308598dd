//! `=~`: whether a whole text matches a regular expression.
//!
//! A lazy DFA is driven byte by byte, so that the statement can be stopped in the middle of a text.

use std::cell::RefCell;

use hassedb_graph::{Monitor, Pulse};
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, pikevm::PikeVM};
use regex_automata::{Anchored, Input, MatchKind};

use crate::{Error, ErrorKind, Result};

/// The most memory of a compiled expression.
const MAX_BYTES: usize = 10 << 20;
/// The most bytes of text times states of the expression for a search that cannot be stopped.
const MAX_STEPS: usize = 1 << 27;
/// How many compiled expressions a thread keeps.
const KEPT: usize = 16;

struct Regex {
    source: String,
    dfa: DFA,
    cache: Cache,
}

pub(super) fn matches(text: &str, expression: &str, monitor: &Monitor) -> Result<bool> {
    thread_local!(static COMPILED: RefCell<Vec<Regex>> = RefCell::default());

    COMPILED.with_borrow_mut(|compiled| {
        if let Some(regex) = compiled.iter_mut().find(|regex| regex.source == expression) {
            return regex.matches(text, monitor);
        }
        monitor.check()?;
        compiled.truncate(KEPT - 1);
        compiled.insert(0, Regex::new(expression)?);
        compiled[0].matches(text, monitor)
    })
}

fn invalid(mut error: &dyn std::error::Error) -> Error {
    while let Some(cause) = error.source() {
        error = cause;
    }
    // The parser's message shows the expression first, and ends with the cause.
    let message = error.to_string();
    Error::value(format!(
        "not a regular expression: {}",
        message.rsplit("error: ").next().unwrap_or_default()
    ))
}

impl Regex {
    fn new(source: &str) -> Result<Self> {
        let limited = thompson::Config::new().nfa_size_limit(Some(MAX_BYTES));
        let nfa =
            thompson::Compiler::new().configure(limited).build(source).map_err(|error| invalid(&error))?;
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .unicode_word_boundary(true)
            .skip_cache_capacity_check(true);
        let dfa = DFA::builder().configure(config).build_from_nfa(nfa).map_err(|error| invalid(&error))?;
        Ok(Self { source: source.to_owned(), cache: dfa.create_cache(), dfa })
    }

    fn matches(&mut self, text: &str, monitor: &Monitor) -> Result<bool> {
        let (Self { dfa, cache, .. }, input) = (self, Input::new(text).anchored(Anchored::Yes));
        let (states, mut pulse) = (dfa.get_nfa().states().len(), Pulse::new(monitor));
        let mut state = dfa.start_state_forward(cache, &input).map_err(|error| invalid(&error))?;
        for bytes in text.as_bytes().chunks(16) {
            pulse.step(states)?;
            for &byte in bytes {
                state = dfa.next_state(cache, state, byte).map_err(|error| invalid(&error))?;
                if state.is_dead() {
                    return Ok(false);
                } else if state.is_quit() {
                    return simulate(dfa.get_nfa(), input);
                }
            }
        }
        Ok(dfa.next_eoi_state(cache, state).map_err(|error| invalid(&error))?.is_match())
    }
}

/// A DFA cannot tell word boundaries beside letters outside ASCII, so the NFA itself is run.
fn simulate(nfa: &thompson::NFA, input: Input<'_>) -> Result<bool> {
    if nfa.states().len().saturating_mul(input.end()) > MAX_STEPS {
        let cause =
            "the text is too long for `\\b` beside letters outside ASCII; write `(?-u:\\b)` for ASCII words";
        return Err(Error::new(ErrorKind::Limit, cause));
    }
    let longest = PikeVM::config().match_kind(MatchKind::All);
    let machine =
        PikeVM::builder().configure(longest).build_from_nfa(nfa.clone()).map_err(|error| invalid(&error))?;
    let end = input.end();
    Ok(machine.find(&mut machine.create_cache(), input).is_some_and(|found| found.end() == end))
}

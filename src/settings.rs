//! What `SET name = value` changes.

use std::time::Duration;

use hassedb_graph::did_you_mean;
use hassedb_query::syntax::ast;

use crate::{Error, Parameters, Pruning, Result, Statement, Value};

const PRUNINGS: [(&str, Pruning); 3] =
    [("auto", Pruning::Auto), ("full", Pruning::Full), ("off", Pruning::Off)];

/// How a session runs its statements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// How far containment relies on the dominance index. It never changes an answer.
    pub pruning: Pruning,
    /// How long each statement may take.
    pub timeout: Option<Duration>,
    /// How long a write waits for another writer. By default five seconds, but for ever if that is a thread with
    /// the same [`Database`](crate::Database).
    pub lock_timeout: Option<Duration>,
    /// The bytes that each statement may hold. By default, a quarter of the memory that the process can have.
    pub memory: Option<usize>,
}

impl Settings {
    /// Carries out a `SET` statement, which needs no database. Any other is an error.
    pub fn apply(&mut self, statement: &Statement<'_>, parameters: &Parameters) -> Result<()> {
        let ast::Statement::Set(name, written) = &statement.tree else {
            return Err(Error::invalid("this statement is not a setting"));
        };
        let result = crate::extensions::BUILT_IN.evaluate(written, parameters).and_then(|value| {
            match name.text.to_lowercase().as_str() {
                "pruning" => pruning(&value).map(|pruning| self.pruning = pruning),
                "timeout" => timeout(&value).map(|timeout| self.timeout = timeout),
                "lock_timeout" => lock_timeout(&value).map(|timeout| self.lock_timeout = timeout),
                "memory" => memory(&value).map(|memory| self.memory = memory),
                other => {
                    let hint = did_you_mean(other, ["pruning", "timeout", "lock_timeout", "memory"]);
                    Err(Error::invalid(format!("there is no setting `{}`{hint}", name.text)).at(name.span))
                }
            }
        });
        result.map_err(|error| error.at(written.span).locate(statement.text()))
    }
}

fn pruning(value: &Value) -> Result<Pruning> {
    let text = value.get::<String>().unwrap_or_default();
    let found = PRUNINGS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(&text));
    found.map(|(_, pruning)| pruning).ok_or_else(|| value.mismatch("'auto', 'full' or 'off'"))
}

fn timeout(value: &Value) -> Result<Option<Duration>> {
    let Some(seconds) = value.get::<Option<f64>>()? else { return Ok(None) };
    let timeout = Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero());
    timeout.map(Some).ok_or_else(|| value.mismatch("seconds above 0, or null for no limit"))
}

fn lock_timeout(value: &Value) -> Result<Option<Duration>> {
    match value.get::<Option<f64>>()? {
        None => Ok(None),
        Some(seconds) if seconds >= 0.0 => {
            Ok(Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)))
        }
        Some(_) => Err(value.mismatch("seconds from 0 on, or null for the default")),
    }
}

fn memory(value: &Value) -> Result<Option<usize>> {
    const LEAST: f64 = (16 << 20) as f64;
    const UNITS: [(&str, i32); 6] =
        [("mb", 20), ("mib", 20), ("gb", 30), ("gib", 30), ("tb", 40), ("tib", 40)];

    let bytes = match value {
        Value::Null => return Ok(None),
        Value::Text(text) => UNITS.into_iter().find_map(|(unit, power)| {
            let number: f64 = text.trim().to_lowercase().strip_suffix(unit)?.trim().parse().ok()?;
            Some(number * 2_f64.powi(power))
        }),
        other => other.get().ok(),
    };
    let bytes = bytes.filter(|&bytes| bytes >= LEAST).map(|bytes| Some(bytes as usize));
    bytes.ok_or_else(|| {
        value.mismatch("a size of at least 16 MiB, such as '500MB' or '2GB', or null for the default")
    })
}

//! The built-in functions, operators and aggregates. Each function is declared once, in its family's table.

pub(crate) mod aggregate;
mod chemistry;
pub(crate) mod graph;
mod list;
mod number;
pub(crate) mod operator;
mod regex;
mod sum;
mod text;
pub(crate) mod vector;

use std::ops::RangeInclusive;

use hassedb_graph::Monitor;

use crate::{Error, ErrorKind, Result, Value};

/// The most items, or bytes, that a function may make of a short argument.
const MAX_GENERATED: usize = 50_000_000;

/// The usage of the one function that the planner binds itself, since it takes a pattern.
pub(crate) const COUNT_EMBEDDINGS: &str = "count_embeddings(pattern, graph, induced: false, unique: false)";

type Body = fn(&[Value], &Monitor) -> Result<Value>;

/// A function from values to a value.
#[derive(Debug)]
pub(crate) struct Function {
    /// The name and parameters. `?` marks an optional one; `...` allows any number more.
    pub usage: &'static str,
    pub help: &'static str,
    body: Body,
    /// Otherwise any null argument makes the result null.
    takes_null: bool,
    /// Whether equal arguments must give the very same graph, so that what is planned for it is reused.
    pub is_remembered: bool,
}

impl Function {
    const fn new(usage: &'static str, help: &'static str, body: Body) -> Self {
        Self { usage, help, body, takes_null: false, is_remembered: false }
    }

    const fn taking_null(self) -> Self {
        Self { takes_null: true, ..self }
    }

    const fn remembered(self) -> Self {
        Self { is_remembered: true, ..self }
    }

    fn all() -> impl Iterator<Item = &'static Self> {
        [
            graph::FUNCTIONS,
            chemistry::FUNCTIONS,
            number::FUNCTIONS,
            text::FUNCTIONS,
            list::FUNCTIONS,
            vector::FUNCTIONS,
        ]
        .into_iter()
        .flatten()
    }

    /// Letter case and underscores are ignored, so Cypher's `toUpper` is `to_upper`.
    pub fn find(name: &str) -> Option<&'static Self> {
        let letters = |name: &'_ str| {
            name.bytes()
                .filter(|&byte| byte != b'_')
                .map(|byte| byte.to_ascii_lowercase())
                .collect::<Vec<_>>()
        };
        let exact = Self::all().find(|function| function.name().eq_ignore_ascii_case(name));
        exact.or_else(|| Self::all().find(|function| letters(function.name()) == letters(name)))
    }

    pub fn name(&self) -> &'static str {
        name_in(self.usage)
    }

    /// The names of the parameters, by which arguments may be given.
    pub fn parameters(&self) -> Vec<&'static str> {
        let listed = self.usage[self.name().len()..].trim_matches(['(', ')']);
        listed.split(", ").map(|name| name.trim_end_matches('?')).collect()
    }

    pub fn arity(&self) -> RangeInclusive<usize> {
        let listed = if self.usage.ends_with("()") { 0 } else { self.usage.split(',').count() };
        match self.usage.contains("...") {
            true => listed - 1..=usize::MAX,
            false => listed - self.usage.matches('?').count()..=listed,
        }
    }

    #[inline]
    pub fn call(&self, arguments: &[Value], monitor: &Monitor) -> Result<Value> {
        if !self.takes_null && arguments.iter().any(Value::is_null) {
            return Ok(Value::Null);
        }
        (self.body)(arguments, monitor)
    }
}

fn name_in(usage: &str) -> &str {
    &usage[..usage.bytes().position(|byte| byte == b'(').unwrap_or(usage.len())]
}

/// The name, usage and help of every function and aggregate.
pub fn functions() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let count_embeddings = (COUNT_EMBEDDINGS, "the number of embeddings of a pattern");
    let scalars = Function::all().map(|function| (function.usage, function.help));
    let aggregates = aggregate::AGGREGATES.iter().map(|&(_, usage, help)| (usage, help));
    [count_embeddings]
        .into_iter()
        .chain(scalars)
        .chain(aggregates)
        .map(|(usage, help)| (name_in(usage), usage, help))
}

fn check_generated(size: u128) -> Result<()> {
    if size > MAX_GENERATED as u128 {
        let message = format!("the result would have {size} items or bytes; the limit is {MAX_GENERATED}");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}

/// Fails if a list of so many items may not be made, or does not fit in the statement's memory.
fn check_list(items: u128, monitor: &Monitor) -> Result<()> {
    check_generated(items)?;
    Ok(monitor.reserve(items as usize * size_of::<Value>()).map(drop)?)
}

/// Counts the items of the lists within a list that is being made. Lists share their items, so a short statement
/// could otherwise make one that takes years to compare or print.
#[derive(Default)]
pub(crate) struct InnerItems(usize);

impl InnerItems {
    #[inline]
    pub fn add(&mut self, item: &Value) -> Result<()> {
        let Value::List(items) = item else { return Ok(()) };
        self.0 += items.len();
        check_generated(self.0 as u128)?;
        self.add_all(items)
    }

    pub fn add_all(&mut self, items: &[Value]) -> Result<()> {
        items.iter().try_for_each(|item| self.add(item))
    }
}

fn overflow() -> Error {
    Error::value("the result does not fit in a 64-bit integer")
}

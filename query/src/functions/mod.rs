//! The language's own functions, operators and aggregates. Each function is declared once, in its family's table.

pub(crate) mod aggregate;
pub(crate) mod graph;
mod list;
mod number;
pub(crate) mod operator;
mod path;
mod random;
mod regex;
mod sum;
mod text;
mod vector;

use std::any::Any;
use std::ops::RangeInclusive;

use hassedb_graph::Monitor;
use hassedb_search::SearchContext;

use crate::{Error, ErrorKind, Registry, Result, Value};

/// The most items, or bytes, that a function may make of a short argument.
const MAX_GENERATED: usize = 50_000_000;

/// In a usage, the marks of an optional parameter.
const OPTIONAL: [char; 2] = ['?', ':'];

/// The usage of the one function that the planner binds itself, since it takes a pattern.
pub(crate) const COUNT_EMBEDDINGS: &str = "count_embeddings(pattern, graph, induced: false, unique: false)";

pub(crate) const CORE: [&[Function]; 5] = [
    graph::FUNCTIONS,
    &[path::SHORTEST_PATH, random::RANDOM],
    number::FUNCTIONS,
    text::FUNCTIONS,
    list::FUNCTIONS,
];

type PlainBody = fn(&[Value], &SearchContext<'_>) -> Result<Value>;
type DistanceBody = fn(&[Value], RangeInclusive<i64>, &mut Notes, &SearchContext<'_>) -> Result<Option<i64>>;

/// What a [distance](Function::distance) keeps from call to call, on one thread and for one statement.
pub type Notes = Option<Box<dyn Any + Send>>;

#[derive(Clone, Copy, Debug)]
enum Body {
    Plain(PlainBody),
    Distance(DistanceBody),
}

/// A function from values to a value. Equal arguments must give equal results.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub(crate) usage: &'static str,
    pub(crate) help: &'static str,
    body: Body,
    pub(crate) returns: Returns,
    takes_null: bool,
    pub(crate) takes_row: bool,
    pub(crate) is_cached: bool,
    pub(crate) compares_vectors: bool,
}

/// What the planner knows of a function's result, so that it can check the properties that a query reads from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    /// Nothing.
    Value,
    /// A new graph.
    Graph,
    /// A new graph with the properties of the graph in its first argument.
    Subgraph,
    /// The graph of the node or edge in its first argument.
    Owner,
    /// A node of that graph.
    Node,
    /// A list of nodes of that graph.
    Nodes,
    /// A list of edges of that graph.
    Edges,
    /// An item of the list that is its first argument.
    Item,
}

impl Function {
    /// `usage` declares the name and the parameters, as in `substring(text, start, length?)`: `?` marks an optional
    /// one, and a last `...` allows any number more. The body gets as many arguments as that allows, and none is null.
    /// `step: 1` is optional too, and shows the default that the body takes; a call that passes over it gives that.
    pub const fn new(usage: &'static str, help: &'static str, body: PlainBody) -> Self {
        Self::with_body(usage, help, Body::Plain(body))
    }

    /// A function whose value is a count or null, and costs more to compute the greater it is. The body clamps the count
    /// to a range, so it can stop early. A comparison asks only for what it needs, and `ORDER BY ... LIMIT` asks for
    /// the rows at 0, then at 1, and so on.
    pub const fn distance(usage: &'static str, help: &'static str, body: DistanceBody) -> Self {
        Self::with_body(usage, help, Body::Distance(body))
    }

    const fn with_body(usage: &'static str, help: &'static str, body: Body) -> Self {
        Self {
            usage,
            help,
            body,
            returns: Returns::Value,
            takes_null: false,
            takes_row: false,
            is_cached: false,
            compares_vectors: false,
        }
    }

    /// Declares its result.
    pub const fn returning(self, returns: Returns) -> Self {
        Self { returns, ..self }
    }

    /// Passes null arguments to the body. Otherwise any null argument makes the result null.
    pub const fn taking_null(self) -> Self {
        Self { takes_null: true, ..self }
    }

    /// Passes the values of the current row to the body, after the arguments.
    const fn taking_row(self) -> Self {
        Self { takes_row: true, ..self }
    }

    /// Keeps its results during a statement. Equal arguments then give the very same graph, which is planned once.
    pub const fn cached(self) -> Self {
        Self { is_cached: true, ..self }
    }

    /// Declares that its first two arguments are vectors, which must come from the same model or range.
    pub const fn comparing_vectors(self) -> Self {
        Self { compares_vectors: true, ..self }
    }

    /// The name.
    pub fn name(&self) -> &'static str {
        name_in(self.usage)
    }

    pub(crate) fn check_usage(&self) -> Result<()> {
        let is_name =
            |name: &str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let has_list = self.usage[self.name().len()..].starts_with('(') && self.usage.ends_with(')');
        let has_names =
            self.usage.ends_with("()") || self.parameters().into_iter().all(|it| is_name(it) || it == "...");
        let is_ordered = self.usage.split(", ").is_sorted_by_key(|parameter| parameter.contains(OPTIONAL));
        let marks_fit = self.usage.matches(OPTIONAL).count() <= self.parameters().len();
        if !(is_name(self.name()) && has_list && has_names && is_ordered && marks_fit) {
            return Err(Error::invalid(format!("`{}` is not a usage such as `name(x, y?)`", self.usage)));
        }
        if self.compares_vectors && *self.arity().start() < 2 {
            return Err(Error::invalid(format!("`{}` has no two vectors to compare", self.usage)));
        }
        Ok(())
    }

    /// The names of the parameters, by which arguments may be given.
    pub(crate) fn parameters(&self) -> Vec<&'static str> {
        self.declarations()
            .map(|it| it.split_once(": ").map_or(it.trim_end_matches('?'), |(name, _)| name))
            .collect()
    }

    fn declarations(&self) -> impl Iterator<Item = &'static str> {
        self.usage[self.name().len()..].trim_matches(['(', ')']).split(", ")
    }

    /// The value of an argument that a call passes over.
    pub(crate) fn default_of(&self, position: usize, registry: &Registry) -> Value {
        let written = self.declarations().nth(position).and_then(|it| it.split_once(": "));
        written.map(|(_, default)| registry.parse_value(default)).into()
    }

    pub(crate) fn arity(&self) -> RangeInclusive<usize> {
        let listed = if self.usage.ends_with("()") { 0 } else { self.usage.split(',').count() };
        if self.usage.contains("...") {
            listed - 1..=usize::MAX
        } else {
            listed - self.usage.matches(OPTIONAL).count()..=listed
        }
    }

    #[inline]
    pub(crate) fn call(&self, arguments: &[Value], context: &SearchContext<'_>) -> Result<Value> {
        if !self.takes_null && arguments.iter().any(Value::is_null) {
            return Ok(Value::Null);
        }
        match self.body {
            Body::Plain(body) => body(arguments, context),
            Body::Distance(_) => self.clamped(arguments, 0..=i64::MAX, &mut None, context).map(Value::from),
        }
    }

    #[inline]
    pub(crate) fn is_distance(&self) -> bool {
        matches!(self.body, Body::Distance(_))
    }

    /// The value of a distance, clamped to a range.
    pub(crate) fn clamped(
        &self,
        arguments: &[Value],
        range: RangeInclusive<i64>,
        notes: &mut Notes,
        context: &SearchContext<'_>,
    ) -> Result<Option<i64>> {
        match self.body {
            Body::Distance(body) if self.takes_null || !arguments.iter().any(Value::is_null) => {
                body(arguments, range, notes, context)
            }
            _ => Ok(None),
        }
    }
}

pub(crate) fn name_in(usage: &str) -> &str {
    &usage[..usage.bytes().position(|byte| byte == b'(').unwrap_or(usage.len())]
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
        self.0 += match item {
            Value::List(items) => items.len(),
            Value::Map(entries) => entries.len(),
            _ => return Ok(()),
        };
        check_generated(self.0 as u128)?;
        item.inner().try_for_each(|inner| self.add(inner))
    }

    pub fn add_all(&mut self, items: &[Value]) -> Result<()> {
        items.iter().try_for_each(|item| self.add(item))
    }
}

fn overflow() -> Error {
    Error::value("the result does not fit in a 64-bit integer")
}

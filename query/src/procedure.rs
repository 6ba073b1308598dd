//! Procedures: code that turns arguments into rows, declared once and called from any query.

use std::fmt;
use std::sync::Arc;

use hassedb_graph::Monitor;

use crate::memo::Memos;
use crate::{Context, Error, FromValue, Result, Value};

/// Code that a query runs with `CALL`, or as a function if it yields one row of one column.
///
/// It may be called from several threads at once, and more than once for one row, so equal arguments
/// must give equal rows.
pub trait Procedure: Send + Sync {
    /// Its name, arguments, columns and help. Checking, completion and `SHOW PROCEDURES` come from this.
    fn signature(&self) -> Signature;

    /// Passes each row to `emit`. An error from `emit` must be returned: that is how `LIMIT` ends a call.
    fn call(&self, arguments: &Arguments<'_>, emit: &mut dyn FnMut(&[Value]) -> Result<()>) -> Result<()>;

    /// The value of the [`Signature::fitted`] argument that suits this call alone.
    fn fit(&self, _arguments: &Arguments<'_>) -> Result<Value> {
        Ok(Value::Null)
    }

    /// The fit that suits all that two do. Either may be null, which suits nothing.
    fn merge_fits(&self, first: Value, second: Value) -> Result<Value> {
        Ok(if first.is_null() { second } else { first })
    }
}

/// The declaration of a [`Procedure`].
#[derive(Clone, Debug)]
pub struct Signature {
    pub(crate) name: String,
    pub(crate) help: String,
    /// Each with its default, if it has one.
    pub(crate) parameters: Vec<(String, Option<Value>)>,
    pub(crate) columns: Vec<String>,
    /// How many of the last columns are there only if `YIELD` names them.
    pub(crate) on_request: usize,
    /// The position of the fitted parameter.
    pub(crate) fitted: Option<usize>,
    /// The position of the parameter that names a stored model.
    pub(crate) model: Option<usize>,
    pub(crate) stores_model: bool,
}

impl Signature {
    #[inline]
    pub(crate) fn check_row(&self, row: &[Value]) -> Result<()> {
        let (name, declared, found) = (&self.name, self.columns.len(), row.len());
        if found != declared {
            return Err(Error::invalid(format!("`{name}` declares {declared} columns, but yields {found}")));
        }
        Ok(())
    }

    /// A procedure with no arguments or columns yet. Its name may have dots: `topology.cliques`.
    pub fn new(name: &str, help: &str) -> Self {
        Self {
            name: name.to_owned(),
            help: help.to_owned(),
            parameters: Vec::new(),
            columns: Vec::new(),
            on_request: 0,
            fitted: None,
            model: None,
            stores_model: false,
        }
    }

    /// Adds an argument that every call must give.
    pub fn required(mut self, name: &str) -> Self {
        self.parameters.push((name.to_owned(), None));
        self
    }

    /// Adds an argument with a default.
    pub fn optional(mut self, name: &str, default: impl Into<Value>) -> Self {
        self.parameters.push((name.to_owned(), Some(default.into())));
        self
    }

    /// Adds an argument that, unless it is given, is fitted to the whole collection that the call ranges over,
    /// by [`Procedure::fit`] and [`Procedure::merge_fits`]. A feature stores it. It is null for a lone graph.
    pub fn fitted(mut self, name: &str) -> Self {
        self.fitted = Some(self.parameters.len());
        self.optional(name, Value::Null)
    }

    /// Adds the argument `model`, which names a stored model. A model cannot be dropped while a feature names it.
    pub fn model(mut self) -> Self {
        self.model = Some(self.parameters.len());
        self.required("model")
    }

    /// Says that it stores a model under its argument `name`, so that a statement that calls it is a write.
    pub fn stores_model(mut self) -> Self {
        self.stores_model = true;
        self
    }

    /// Names the columns of its rows.
    pub fn yields<'a>(mut self, columns: impl IntoIterator<Item = &'a str>) -> Self {
        self.columns.extend(columns.into_iter().map(str::to_owned));
        self
    }

    /// Adds last columns that a query gets only by naming them in `YIELD`. See [`Arguments::is_read`].
    pub fn yields_on_request<const N: usize>(mut self, columns: [&str; N]) -> Self {
        self.on_request += N;
        self.yields(columns)
    }

    /// The columns of a call that has no `YIELD`.
    pub(crate) fn usual_columns(&self) -> &[String] {
        &self.columns[..self.columns.len() - self.on_request]
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it does.
    pub fn help(&self) -> &str {
        &self.help
    }

    /// The columns of its rows.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }
}

/// As it is called: `name(graph, size: 3)`.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.parameters.iter().map(|(name, default)| match default {
            None => name.clone(),
            Some(value) => format!("{name}: {}", shown(value)),
        });
        write!(f, "{}({})", self.name, shown.collect::<Vec<_>>().join(", "))
    }
}

/// An argument as it is written.
pub(crate) fn shown(value: &Value) -> String {
    match value {
        Value::Null => "null".to_owned(),
        Value::Text(text) => format!("'{}'", text.replace('\'', "''")),
        value => value.printable().unwrap_or_default().to_string(),
    }
}

/// The arguments of one call, defaults filled in.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub(crate) signature: &'a Signature,
    pub(crate) values: &'a [Value],
    pub(crate) context: Context<'a>,
    /// The columns that the query reads, each with the slot that takes it; `None` if all the usual ones may be.
    pub(crate) read: Option<&'a [(usize, usize)]>,
    pub(crate) memos: &'a Memos,
}

impl Arguments<'_> {
    /// An argument as a Rust type; the error names the procedure and the argument.
    pub fn get<T: FromValue>(&self, name: &str) -> Result<T> {
        let procedure = &self.signature.name;
        let position = self.signature.parameters.iter().position(|(declared, _)| declared == name);
        let position =
            position.ok_or_else(|| Error::invalid(format!("`{procedure}` declares no argument `{name}`")))?;
        let blame = |error: Error| {
            Error::new(error.kind(), format!("`{name}` of `{procedure}`: {}", error.message()))
        };
        self.values[position].get().map_err(blame)
    }

    /// Whether the query reads a column. One that it does not, and that is costly, may be left null.
    pub fn is_read(&self, column: &str) -> bool {
        match self.read {
            Some(read) => read.iter().any(|&(position, _)| self.signature.columns[position] == column),
            None => self.signature.usual_columns().iter().any(|usual| usual == column),
        }
    }

    /// Long work should poll this, so that timeouts and cancellation reach it.
    pub fn monitor(&self) -> &Monitor {
        self.context.monitor
    }
}

/// The name of the one procedure that the planner binds itself, since it takes a pattern.
pub(crate) const MATCHES: &str = "graph.matches";

/// Its declaration.
pub(crate) struct Matches;

impl Procedure for Matches {
    fn signature(&self) -> Signature {
        Signature::new(
            MATCHES,
            "the nodes of each embedding of a pattern, in the order of the pattern's nodes",
        )
        .required("pattern")
        .required("graph")
        .optional("unique", false)
        .optional("induced", false)
        .yields(["nodes"])
    }

    fn call(&self, _: &Arguments<'_>, _: &mut dyn FnMut(&[Value]) -> Result<()>) -> Result<()> {
        Err(Error::invalid(format!("`{MATCHES}` yields several rows; use CALL ... YIELD")))
    }
}

pub(crate) struct Registered {
    pub signature: Signature,
    pub code: Box<dyn Procedure>,
}

impl Registered {
    pub fn new(procedure: impl Procedure + 'static) -> Arc<Self> {
        Arc::new(Self { signature: procedure.signature(), code: Box::new(procedure) })
    }
}

//! What a plan is made of.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use hassedb_graph::{LabelTest, Pattern};
use hassedb_search::Semantics;
use hassedb_storage::{Collection, Field, Scope};

use super::origin::Origin;
use super::restriction::{Restriction, TestExpr};
use crate::functions::Function;
use crate::functions::aggregate::Aggregate;
use crate::procedure::Registered;
use crate::syntax::Span;
use crate::syntax::ast::{Operator, Quantifier, Reading};
use crate::value::{Held, Key, ValueSet};
use crate::{Error, Result, Value};

/// A variable's position in the frame. A statement and its subqueries share one frame.
pub(crate) type Slot = usize;

/// What is known of a value before the query runs: graphs and their parts, with their collection.
#[derive(Clone, Default)]
pub(crate) enum Shape {
    #[default]
    Unknown,
    Graph(Option<Arc<Collection>>),
    Part(Scope, Option<Arc<Collection>>),
    List(Box<Shape>),
    /// A value that a model or a fit may have gone into.
    Made(Origin),
}

impl Shape {
    pub fn collection(&self) -> Option<&Arc<Collection>> {
        if let Self::Graph(collection) | Self::Part(_, collection) = self {
            collection.as_ref()
        } else {
            None
        }
    }

    pub fn item(&self) -> Self {
        if let Self::List(item) = self { (**item).clone() } else { Self::Unknown }
    }

    /// What holds of a value that has one shape or the other.
    pub fn or(self, other: Self) -> Self {
        let shared =
            self.collection().filter(|own| other.collection().is_some_and(|it| Arc::ptr_eq(own, it)));
        match (&self, &other) {
            (Self::Graph(_), Self::Graph(_)) => Self::Graph(shared.cloned()),
            (Self::Part(own, _), Self::Part(scope, _)) if own == scope => Self::Part(*scope, shared.cloned()),
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    pub shape: Shape,
    /// The slots that it needs from outside itself, sorted.
    pub reads: Vec<Slot>,
    /// Whether it searches, runs a subquery or calls a procedure.
    pub costly: bool,
}

#[derive(Clone)]
pub(crate) enum ExprKind {
    Constant(Value),
    Slot(Slot),
    /// `id(variable)`, which plans seek by and most rows ask for.
    Id(Slot),
    Once(Arc<Once>),
    /// The field in each scope; `checked` if the collection is known to have it.
    Property {
        of: Box<Expr>,
        fields: Box<[Field; 3]>,
        checked: bool,
    },
    List(Vec<Expr>),
    Comprehension {
        slot: Slot,
        list: Box<Expr>,
        condition: Option<Box<Expr>>,
        value: Box<Expr>,
    },
    Quantified {
        quantifier: Quantifier,
        slot: Slot,
        list: Box<Expr>,
        condition: Box<Expr>,
    },
    Map(Vec<(Arc<str>, Expr)>),
    Slice(Box<[Expr; 3]>),
    Labelled(Box<Expr>, Box<LabelTest>),
    Not(Box<Expr>),
    IsNull(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    Between(Box<[Expr; 3]>),
    /// The same for a distance and the ends of a [`Widening`]'s round; true of every row if those are null.
    InRound(Box<[Expr; 3]>),
    /// The set is there if the list is the same for every row.
    In(Box<[Expr; 2]>, Option<Arc<OnceLock<ValueSet>>>),
    Case {
        subject: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    Function(Box<Function>, Vec<Expr>),
    Procedure(Call),
    /// What suits one call of a procedure with a fitted argument.
    Fit(Call),
    /// The fits in a query's one column, merged.
    MergedFits(Arc<Registered>, Arc<Select>),
    Subquery(Reading, Arc<Select>),
    Search(Question, Arc<Search>),
    Graph(Arc<GraphLiteral>),
}

impl Expr {
    pub fn slot(&self) -> Option<Slot> {
        if let ExprKind::Slot(slot) = self.kind { Some(slot) } else { None }
    }

    /// The function and its arguments, if this is a call of a [distance](Function::distance).
    #[inline]
    pub fn as_distance(&self) -> Option<(&Function, &[Expr])> {
        match &self.kind {
            ExprKind::Function(function, arguments) if function.is_distance() => Some((function, arguments)),
            _ => None,
        }
    }

    /// The call of a distance that this is, or compares.
    pub fn distance(&self) -> Option<&Self> {
        let operands = match &self.kind {
            ExprKind::Binary(_, operands) | ExprKind::In(operands, _) => &operands[..],
            ExprKind::Between(operands) | ExprKind::InRound(operands) => &operands[..],
            _ => std::slice::from_ref(self),
        };
        operands.iter().find(|operand| operand.as_distance().is_some())
    }

    /// The variable `x`, if this is `id(x)`.
    pub fn id_of(&self) -> Option<Slot> {
        if let ExprKind::Id(slot) = self.kind { Some(slot) } else { None }
    }
}

/// A costly expression that uses no variable, computed before the first row.
pub(crate) struct Once {
    pub expr: Expr,
    pub value: OnceLock<Result<Value>>,
}

impl Once {
    pub fn get(&self) -> Result<Value> {
        self.value.get().cloned().unwrap_or_else(|| Err(Error::invalid("not computed yet")))
    }
}

#[derive(Clone)]
pub(crate) struct Call {
    pub procedure: Arc<Registered>,
    /// One for each parameter.
    pub arguments: Vec<Expr>,
    pub span: Span,
}

/// A graph written out as a pattern.
#[derive(Default)]
pub(crate) struct GraphLiteral {
    pub directed: bool,
    pub nodes: Vec<(Option<String>, LiteralPart)>,
    pub edges: Vec<([usize; 2], LiteralPart)>,
}

#[derive(Default)]
pub(crate) struct LiteralPart {
    pub label: String,
    pub properties: Vec<(String, Expr)>,
}

/// What is asked of a search.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Question {
    Contains,
    Count,
    /// The nodes and edges of the first embedding.
    First,
}

/// A pattern to look for in a host graph.
pub(crate) struct Search {
    /// Tells it from the statement's other searches.
    pub number: usize,
    pub host: Expr,
    pub pattern: PatternExpr,
    pub semantics: Semantics,
    /// As a step, whether it gives a row of nulls where it has no embedding.
    pub is_optional: bool,
    /// As a step, where it puts the list of each embedding's nodes.
    pub listed: Option<Slot>,
    pub span: Span,
}

pub(crate) enum PatternExpr {
    Written(WrittenPattern),
    /// A graph that is read as a pattern.
    Graph(Expr),
}

/// A pattern from the statement's text, with the conditions that the matcher leaves to us.
#[derive(Default)]
pub(crate) struct WrittenPattern {
    pub pattern: Arc<Pattern>,
    pub nodes: Vec<PatternPart>,
    pub edges: Vec<PatternPart>,
    /// The scope and position of the part in each slot.
    pub parts: HashMap<Slot, (Scope, usize)>,
    /// Conditions on several parts.
    pub conditions: Vec<Expr>,
}

impl WrittenPattern {
    pub fn has_anchor(&self) -> bool {
        self.nodes.iter().any(|node| node.anchor.is_some())
    }
}

/// In a graph with fewer nodes and edges than this, testing each node costs less than a table of their keys.
pub(crate) const LARGE_HOST: u64 = 1024;

#[derive(Default)]
pub(crate) struct PatternPart {
    pub slot: Option<Slot>,
    pub conditions: Vec<Expr>,
    pub anchor: Option<Anchor>,
    /// A field of a node, and the value that one of its conditions says it equals. A large host is looked up by it.
    pub key: Option<(Field, Expr)>,
}

/// The one node that a pattern node may map to.
pub(crate) enum Anchor {
    /// A variable that holds it.
    Node(Expr),
    /// What its id equals.
    Id(Expr),
}

/// Nested loops, and what becomes of the rows at their heart.
#[derive(Default)]
pub(crate) struct Select {
    pub steps: Vec<Step>,
    pub output: Output,
    /// Whether a step scans a collection of which this database holds only a part.
    pub is_split: bool,
}

pub(crate) enum Step {
    Scan(Box<Scan>),
    Filter(Expr),
    /// `screened` if a scan has applied the dominance index already.
    Match {
        search: Arc<Search>,
        screened: bool,
    },
    Unwind {
        list: Expr,
        slot: Slot,
        join: Option<Box<HashJoin>>,
    },
    /// With the column and slot of each variable.
    Call(Call, Vec<(usize, Slot)>),
    /// A value that `WITH` names.
    Let(Expr, Slot),
    /// The rows of each query in turn, with the slot of each column.
    Nested(Vec<Nested>, Vec<Slot>),
}

/// A query whose rows another goes on with.
pub(crate) enum Nested {
    Streamed(Box<Select>),
    /// The list of its rows, merged from all shards.
    Merged(Box<Expr>),
}

/// Binds a variable to each graph of a collection that passes, in the order of the fields.
pub(crate) struct Scan {
    pub slot: Slot,
    pub collection: Arc<Collection>,
    /// Tests of the id, which the scan seeks by. Like the next two, they only narrow: each stays as a filter.
    pub id_tests: Vec<(TestExpr, Span)>,
    pub join: Option<HashJoin>,
    pub restrictions: Vec<Restriction>,
    /// Searches that later steps make in this graph, and that it must be able to pass.
    pub screens: Vec<Arc<Search>>,
    pub filters: Vec<Expr>,
    /// Patterns that the graph must contain.
    pub contains: Vec<Arc<Search>>,
    /// Searches that must find the graph in another.
    pub within: Vec<Arc<Search>>,
}

impl Scan {
    /// A scan of every graph.
    pub fn new(slot: Slot, collection: Arc<Collection>) -> Self {
        let (id_tests, join, restrictions, screens, filters, contains, within) = Default::default();
        Self { slot, collection, id_tests, join, restrictions, screens, filters, contains, within }
    }

    /// Every search that prunes it.
    pub fn searches(&self) -> impl Iterator<Item = &Arc<Search>> {
        self.contains.iter().chain(&self.screens).chain(&self.within)
    }
}

pub(crate) type RowsByKey = HashMap<Key<Value>, Vec<u32>>;

/// An equality between a loop's variable and earlier ones, answered from hash tables.
pub(crate) struct HashJoin {
    /// It reads the loop's variable alone.
    pub key: Expr,
    pub wanted: Expr,
    pub span: Span,
    /// One for each segment, or one for a list; `None` if some key is an error, or they do not fit in memory.
    pub tables: Vec<OnceLock<Option<HashTable>>>,
}

pub(crate) struct HashTable {
    pub rows: RowsByKey,
    pub _memory: Held,
}

#[derive(Default)]
pub(crate) struct Output {
    pub grouping: Option<Grouping>,
    pub columns: Vec<Column>,
    pub having: Option<Expr>,
    /// Each key, and whether it descends.
    pub order: Vec<(Expr, bool)>,
    pub distinct: bool,
    pub skip: u64,
    pub limit: Option<u64>,
    pub widening: Option<Widening>,
}

/// For `ORDER BY` a distance with `LIMIT`: the steps run in rounds, each for the rows in a further range of distances.
pub(crate) struct Widening {
    /// Where the least and the greatest distance of the round are.
    pub slots: [Slot; 2],
    /// The rows that are returned or skipped.
    pub count: usize,
}

pub(crate) struct Column {
    pub value: Expr,
    pub alias: Option<String>,
    /// Where `HAVING` and `ORDER BY` find it.
    pub slot: Option<Slot>,
    pub hidden: bool,
}

/// Each finished group puts its keys and aggregates in their slots, for the columns to read.
#[derive(Default)]
pub(crate) struct Grouping {
    pub keys: Vec<(Expr, Slot)>,
    pub aggregates: Vec<Aggregation>,
}

pub(crate) struct Aggregation {
    pub aggregate: Aggregate,
    pub distinct: bool,
    /// `None` for `count(*)`.
    pub argument: Option<Expr>,
    pub slot: Slot,
    pub span: Span,
}

/// What a query does with its rows.
pub(crate) enum Action {
    Return,
    /// A target and a value for each of these properties.
    Set(Vec<String>),
    Delete,
    /// A graph, then a value for each property. `directed` is the kind to create if there are no rows.
    Insert {
        collection: String,
        properties: Vec<String>,
        directed: bool,
    },
}

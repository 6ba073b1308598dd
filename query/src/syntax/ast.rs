//! Syntax trees: statements as they were written.

#![allow(missing_docs, reason = "the trees mirror the grammar in docs/language.md")]

use hassedb_graph::Property;
use hassedb_storage::Scope;

use super::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// `name: value`, in an argument list, a property map or a `WITH`.
pub type Named = (Name, Expr);

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Query(Box<Query>),
    Explain(Box<Query>),
    Profile(Box<Query>),
    /// `onto` is the scope that a table of properties joins; without it, graphs are imported.
    Import {
        path: Expr,
        collection: Name,
        onto: Option<Scope>,
        options: Vec<Named>,
    },
    Export {
        query: Box<Query>,
        path: Expr,
        options: Vec<Named>,
    },
    CreateCollection {
        name: Name,
        directed: bool,
        if_missing: bool,
    },
    CreateIndex {
        collection: Name,
        kind: Name,
        arguments: Vec<Named>,
    },
    CreateFeature {
        name: Name,
        collection: Name,
        source: FeatureSource,
    },
    CreateProcedure(Box<ProcedureDefinition>),
    Drop {
        target: Definition,
        if_present: bool,
    },
    Set(Name, Expr),
    Begin,
    Commit,
    Rollback,
    Show(Listing),
    /// `SHOW REJECTS`, of one collection or of all.
    Rejects(Option<Name>),
    Describe(Name),
    Check,
    Compact,
    Repair,
    Backup(Expr),
}

/// What a `DROP` names.
#[derive(Clone, Debug, PartialEq)]
pub enum Definition {
    Collection(Name),
    Index { collection: Name, kind: Name, arguments: Vec<Named> },
    Feature { name: Name, collection: Name },
    Procedure(Name),
    Model(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub enum FeatureSource {
    Expression { variable: Name, value: Expr },
    Like { name: Name, collection: Name },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ProcedureDefinition {
    pub name: Name,
    /// Each with its default, if it has one.
    pub parameters: Vec<(Name, Option<Expr>)>,
    pub query: Query,
    /// The whole statement.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Listing {
    Collections,
    Indexes,
    Features,
    Procedures,
    Models,
    Functions,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub clauses: Vec<Clause>,
    pub ending: Ending,
    pub order: Vec<SortKey>,
    pub skip: Option<Expr>,
    pub limit: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Clause {
    From {
        collection: Name,
        variable: Name,
    },
    /// The `WHERE` of an optional one is in its pattern.
    Match {
        optional: bool,
        induced: bool,
        unique: bool,
        pattern: Pattern,
        host: Option<Expr>,
    },
    Where(Expr),
    Unwind {
        list: Expr,
        variable: Name,
    },
    /// `yields` pairs each column with its variable; `None` takes them all.
    Call {
        call: Call,
        yields: Option<Vec<(Name, Name)>>,
    },
    /// The columns and the window of a `WITH`, as a query with no clauses.
    With(Box<Query>),
    /// The rows of each query in turn, for `UNION` and `CALL {...}`. Every column has an alias.
    Nested(Vec<Query>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ending {
    /// `RETURN *`, or nothing where that is allowed.
    #[default]
    Variables,
    Return {
        distinct: bool,
        /// Whether every variable comes before the items.
        star: bool,
        items: Vec<Item>,
        groups: Vec<Expr>,
        having: Option<Expr>,
    },
    Set(Vec<Assignment>),
    Delete(Vec<Expr>),
    Insert {
        graph: Expr,
        collection: Name,
        properties: Vec<Named>,
    },
}

impl Query {
    /// Its columns, unless they depend on a `*`.
    pub fn items(&self) -> Option<&[Item]> {
        match (&self.ending, &self.clauses[..]) {
            (Ending::Return { star: false, items, .. }, _) => Some(items),
            (Ending::Return { items, .. }, _) if !items.is_empty() => None,
            (Ending::Return { .. } | Ending::Variables, [Clause::Nested(queries)]) => queries[0].items(),
            _ => None,
        }
    }
}

impl Ending {
    /// A plain `RETURN` of some items.
    pub fn returning(items: Vec<Item>) -> Self {
        Self::Return { distinct: false, star: false, items, groups: Vec::new(), having: None }
    }

    pub fn writes(&self) -> bool {
        matches!(self, Self::Set(_) | Self::Delete(_) | Self::Insert { .. })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub expr: Expr,
    pub alias: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub target: Expr,
    pub property: Name,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: Name,
    pub distinct: bool,
    /// `count(*)`.
    pub star: bool,
    pub positional: Vec<Expr>,
    pub named: Vec<Named>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: Box<ExprKind>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Property),
    Parameter(String),
    Variable(String),
    Property(Expr, Name),
    List(Vec<Expr>),
    Comprehension {
        variable: Name,
        list: Expr,
        condition: Option<Expr>,
        value: Option<Expr>,
    },
    Quantified {
        quantifier: Quantifier,
        variable: Name,
        list: Expr,
        condition: Expr,
    },
    Map(Vec<Named>),
    Slice(Expr, Option<Expr>, Option<Expr>),
    /// `n:C`. The element has only its labels.
    Labelled(Expr, Element),
    Not(Expr),
    Negate(Expr),
    IsNull(Expr),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Binary(Operator, Expr, Expr),
    Between(Expr, Expr, Expr),
    In(Expr, Expr),
    Contains {
        host: Expr,
        pattern: Expr,
        induced: bool,
    },
    Case {
        subject: Option<Expr>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Expr>,
    },
    Call(Call),
    Subquery(Reading, Query),
    Pattern(Pattern),
}

/// What is taken from a subquery's rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Exists,
    Count,
    Single,
    List,
    /// Each whole row, as a list.
    Rows,
}

/// For how many items of a list a condition must hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantifier {
    Any,
    All,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Concatenate,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    StartsWith,
    EndsWith,
    Matches,
    Index,
}

/// Every mention of a node, in order; edges refer to mentions by position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern {
    pub nodes: Vec<Element>,
    pub edges: Vec<Link>,
    pub condition: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub variable: Option<Name>,
    /// Literals or parameters; any of them will do.
    pub labels: Vec<Expr>,
    pub negated: bool,
    pub properties: Vec<Named>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub element: Element,
    pub source: usize,
    pub target: usize,
    pub directed: bool,
    pub walk: Option<Lengths>,
}

/// The bounds of a path, each a number or a parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Lengths {
    pub least: Option<Expr>,
    pub most: Option<Expr>,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        Self { kind: Box::new(kind), span }
    }
}

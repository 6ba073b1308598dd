//! Reads conditions as restrictions of a scan, which indexes, rankers and columns can apply to many rows at once.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::sync::OnceLock;

use hassedb_search::{Filter, PredicateKind, SearchContext, Subject};
use hassedb_storage::{Collection, Field, Scope};

use super::tree::{Expr, ExprKind, Scan, Slot};
use crate::syntax::Span;
use crate::syntax::ast::Operator;

/// A condition that narrows the rows of each segment before any is visited.
pub(crate) struct Restriction {
    pub condition: FilterExpr,
    pub span: Span,
    /// The position in [`Scan::filters`] of the same condition, which is skipped where the rows are exact.
    pub filter: Option<usize>,
    /// The indexes that are asked about it.
    pub indexes: Vec<String>,
    /// Its filter, if it reads no variable but the scan's.
    pub constant: Option<OnceLock<Option<Filter>>>,
}

/// A [`Filter`] whose values are still to be computed.
pub(crate) enum FilterExpr {
    Compare(TermExpr, Box<TestExpr>),
    All(Vec<FilterExpr>),
    Any(Vec<FilterExpr>),
}

pub(crate) enum TermExpr {
    Property(Field),
    Call(&'static str, Vec<OperandExpr>),
}

pub(crate) enum OperandExpr {
    Row,
    Property(Field),
    /// It is the same throughout the scan.
    Fixed(Expr),
}

pub(crate) enum TestExpr {
    Equal(Expr),
    NotEqual(Expr),
    In(Expr),
    NotIn(Expr),
    Range(Bound<Expr>, Bound<Expr>),
    Prefix(Expr),
    IsTrue,
    IsNull,
    IsNotNull,
}

impl Expr {
    /// Splits a condition into the part that reads a variable, and a test of that part which does not.
    pub fn as_test_of(&self, slot: Slot) -> Option<(&Self, TestExpr)> {
        let fixed = |expr: &Self| (!expr.reads.contains(&slot)).then(|| expr.clone());
        Some(match &self.kind {
            ExprKind::Binary(operator, operands) => {
                let is_mirrored = !operands[0].reads.contains(&slot);
                let other = fixed(&operands[usize::from(!is_mirrored)])?;
                let test = match (operator, is_mirrored) {
                    (Operator::Equal, _) => TestExpr::Equal(other),
                    (Operator::NotEqual, _) => TestExpr::NotEqual(other),
                    (Operator::Less, false) | (Operator::Greater, true) => {
                        TestExpr::Range(Unbounded, Excluded(other))
                    }
                    (Operator::Greater, false) | (Operator::Less, true) => {
                        TestExpr::Range(Excluded(other), Unbounded)
                    }
                    (Operator::LessOrEqual, false) | (Operator::GreaterOrEqual, true) => {
                        TestExpr::Range(Unbounded, Included(other))
                    }
                    (Operator::GreaterOrEqual, false) | (Operator::LessOrEqual, true) => {
                        TestExpr::Range(Included(other), Unbounded)
                    }
                    (Operator::StartsWith, false) => TestExpr::Prefix(other),
                    _ => return None,
                };
                (&operands[usize::from(is_mirrored)], test)
            }
            ExprKind::Between(operands) | ExprKind::InRound(operands) => (
                &operands[0],
                TestExpr::Range(Included(fixed(&operands[1])?), Included(fixed(&operands[2])?)),
            ),
            ExprKind::In(operands, _) => (&operands[0], TestExpr::In(fixed(&operands[1])?)),
            ExprKind::IsNull(operand) => (operand, TestExpr::IsNull),
            ExprKind::Not(operand) => match operand.as_test_of(slot)? {
                (tested, TestExpr::IsNull) => (tested, TestExpr::IsNotNull),
                (tested, TestExpr::Equal(value)) => (tested, TestExpr::NotEqual(value)),
                (tested, TestExpr::In(list)) => (tested, TestExpr::NotIn(list)),
                _ => return None,
            },
            _ => (self, TestExpr::IsTrue),
        })
    }

    /// The field, if this is a known property of the graph, node or edge in a slot.
    pub fn as_property_of(&self, slot: Slot, scope: Scope) -> Option<&Field> {
        let ExprKind::Property { of, fields, checked: true } = &self.kind else { return None };
        fields.iter().find(|field| field.scope == scope && of.slot() == Some(slot))
    }

    /// The function and its operands, if this is a call whose arguments are each the graph in a slot, one of its
    /// properties, or fixed.
    pub fn as_call_on(&self, slot: Slot) -> Option<(&'static str, Vec<OperandExpr>)> {
        let ExprKind::Function(function, arguments) = &self.kind else { return None };
        let operand = |argument: &Self| match argument.as_property_of(slot, Scope::Graph) {
            Some(field) => Some(OperandExpr::Property(field.clone())),
            None if argument.slot() == Some(slot) => Some(OperandExpr::Row),
            None => (!argument.reads.contains(&slot)).then(|| OperandExpr::Fixed(argument.clone())),
        };
        Some((function.name(), arguments.iter().map(operand).collect::<Option<_>>()?))
    }
}

impl Restriction {
    /// The restriction that a condition makes, if the search layer can help with it.
    pub fn of(
        condition: &Expr,
        scan: &Scan,
        filter: Option<usize>,
        context: SearchContext<'_>,
    ) -> Option<Self> {
        let mut reader =
            Reader { slot: scan.slot, collection: &scan.collection, context, indexes: Vec::new() };
        let (span, constant) = (condition.span, (condition.reads == [scan.slot]).then(OnceLock::new));
        Some(Self { condition: reader.filter(condition)?, span, filter, indexes: reader.indexes, constant })
    }

    /// Whether it tests a function, and not columns alone.
    pub fn is_call(&self) -> bool {
        self.condition.has_call()
    }
}

impl FilterExpr {
    fn has_call(&self) -> bool {
        match self {
            Self::Compare(term, _) => matches!(term, TermExpr::Call(..)),
            Self::All(parts) | Self::Any(parts) => parts.iter().any(Self::has_call),
        }
    }
}

struct Reader<'a> {
    slot: Slot,
    collection: &'a Collection,
    context: SearchContext<'a>,
    indexes: Vec<String>,
}

impl Reader<'_> {
    fn filter(&mut self, condition: &Expr) -> Option<FilterExpr> {
        match &condition.kind {
            ExprKind::And(parts) => return self.filters(parts).map(FilterExpr::All),
            ExprKind::Or(parts) => return self.filters(parts).map(FilterExpr::Any),
            _ => {}
        }
        let (tested, test) = condition.as_test_of(self.slot)?;
        let term = match tested.as_property_of(self.slot, Scope::Graph) {
            Some(field) => {
                self.note_indexes(Subject::Property(field), &test);
                TermExpr::Property(field.clone())
            }
            None => {
                let (function, operands) = tested.as_call_on(self.slot)?;
                let is_listed =
                    matches!(test, TestExpr::Equal(_) | TestExpr::In(_)) && tested.as_distance().is_some();
                let has_ranker = (matches!(test, TestExpr::Range(..)) || is_listed)
                    && self.context.extensions.ranker(function).is_some();
                if !self.note_indexes(Subject::Function(function), &test) && !has_ranker {
                    return None;
                }
                TermExpr::Call(function, operands)
            }
        };
        Some(FilterExpr::Compare(term, test.into()))
    }

    fn filters(&mut self, conditions: &[Expr]) -> Option<Vec<FilterExpr>> {
        conditions.iter().map(|condition| self.filter(condition)).collect()
    }

    /// Notes the indexes that serve a test, and tells whether there are any.
    fn note_indexes(&mut self, subject: Subject<'_>, test: &TestExpr) -> bool {
        let kind = match test {
            TestExpr::Equal(_) | TestExpr::In(_) | TestExpr::IsTrue => PredicateKind::Equality(subject),
            TestExpr::Range(..) | TestExpr::Prefix(_) => PredicateKind::Range(subject),
            _ => return false,
        };
        let names = self.context.index_names(self.collection, kind);
        for name in &names {
            if !self.indexes.iter().any(|known| known == name) {
                self.indexes.push((*name).to_owned());
            }
        }
        !names.is_empty()
    }
}

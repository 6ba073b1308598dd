//! Describes a plan, a stage to a row, in the order in which rows pass through them.

use super::tree::{Action, Anchor, Expr, ExprKind, Output, Scan, Search, Select, Sought, Step};
use super::{Nearest, Plan};
use crate::syntax::Span;

struct Explanation<'a> {
    script: &'a str,
    pruning: bool,
    depth: usize,
    rows: Vec<[String; 2]>,
}

impl Plan {
    /// Each stage with its detail. The stages of a subquery are indented under the one that runs it.
    pub fn explain(&self, script: &str, pruning: bool) -> Vec<[String; 2]> {
        let mut explanation = Explanation { script, pruning, depth: 0, rows: Vec::new() };
        self.prelude.iter().for_each(|once| explanation.expressions("once", [&once.expr]));
        explanation.select(&self.select);
        match &self.action {
            Action::Return => {}
            Action::Set(properties) => explanation.add("set", properties.join(", ")),
            Action::Delete => explanation.add("delete", String::new()),
            Action::Insert { collection, .. } => explanation.add("insert", format!("into {collection}")),
        }
        explanation.rows
    }
}

impl Explanation<'_> {
    fn add(&mut self, stage: &str, detail: String) {
        self.rows.push([format!("{}{stage}", "  ".repeat(self.depth)), detail]);
    }

    fn text(&self, span: Span) -> String {
        span.of(self.script).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn list(&self, spans: impl IntoIterator<Item = Span>) -> String {
        spans.into_iter().map(|span| self.text(span)).collect::<Vec<_>>().join(", ")
    }

    fn expressions<'e>(&mut self, stage: &str, exprs: impl IntoIterator<Item = &'e Expr> + Clone) {
        self.add(stage, self.list(exprs.clone().into_iter().map(|expr| expr.span)));
        self.depth += 1;
        exprs.into_iter().for_each(|expr| self.inside(expr));
        self.depth -= 1;
    }

    /// The searches and subqueries that a condition is made of.
    fn inside(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Subquery(_, select) | ExprKind::MergedFits(_, select) => self.select(select),
            ExprKind::Search(_, search) => {
                self.dominance(search);
                self.add("verify", self.text(search.span));
            }
            ExprKind::Not(operand) => self.inside(operand),
            ExprKind::And(operands) | ExprKind::Or(operands) => {
                operands.iter().for_each(|operand| self.inside(operand))
            }
            ExprKind::Binary(_, operands) | ExprKind::In(operands, _) => {
                operands.iter().for_each(|operand| self.inside(operand));
            }
            _ => {}
        }
    }

    fn dominance(&mut self, search: &Search) {
        if self.pruning {
            self.add("dominance", self.text(search.span));
        }
    }

    fn select(&mut self, select: &Select) {
        for (position, step) in select.steps.iter().enumerate() {
            match step {
                Step::Scan(scan) => {
                    self.scan(scan, Nearest::of(scan, &select.steps[position + 1..], &select.output))
                }
                Step::Filter(condition) => self.expressions("filter", [condition]),
                Step::Match { search, screened } => self.matching(search, *screened),
                Step::Unwind { list, .. } => self.expressions("unwind", [list]),
                Step::Call(call, _) => self.add("call", self.text(call.span)),
            }
        }
        self.output(&select.output);
    }

    fn scan(&mut self, scan: &Scan, nearest: Option<Nearest<'_>>) {
        let collection = &scan.collection;
        self.add("scan", format!("{} ({} graphs)", collection.name(), collection.graph_count()));
        let seeks = |filter| scan.ids.iter().any(|test| test.filter == filter);
        let hashed = |filter| scan.lookup.as_ref().is_some_and(|lookup| lookup.filter == filter);
        let (early, late): (Vec<_>, Vec<_>) =
            (0..scan.filters.len()).partition(|&at| seeks(at) || hashed(at));
        for filter in early {
            self.expressions(if seeks(filter) { "seek" } else { "hash join" }, [&scan.filters[filter]]);
        }
        let verified = || scan.contains.iter().chain(&scan.within);
        verified().chain(&scan.screens).for_each(|search| self.dominance(search));
        if let Some(nearest) = nearest.filter(|_| self.pruning) {
            self.add("nearest", self.text(nearest.span));
        }
        late.into_iter().for_each(|filter| self.expressions("filter", [&scan.filters[filter]]));
        verified().for_each(|search| self.add("verify", self.text(search.span)));
    }

    fn matching(&mut self, search: &Search, screened: bool) {
        if !screened {
            self.dominance(search);
        }
        self.add("match", self.text(search.span));
        let Sought::Written(written) = &search.pattern else { return };
        self.depth += 1;
        for part in written.nodes.iter().chain(&written.edges) {
            if let Some(Anchor::Node(anchor) | Anchor::Id(anchor)) = &part.anchor {
                self.expressions("anchor", [anchor]);
            }
            part.conditions.iter().for_each(|condition| self.expressions("filter", [condition]));
        }
        written.conditions.iter().for_each(|condition| self.expressions("filter", [condition]));
        self.depth -= 1;
    }

    fn output(&mut self, output: &Output) {
        if let Some(grouping) = &output.grouping {
            if !grouping.keys.is_empty() {
                self.expressions("group", grouping.keys.iter().map(|(key, _)| key));
            }
            if !grouping.aggregates.is_empty() {
                self.add(
                    "aggregate",
                    self.list(grouping.aggregates.iter().map(|aggregation| aggregation.span)),
                );
            }
        }
        output.having.iter().for_each(|condition| self.expressions("filter", [condition]));
        if !output.order.is_empty() {
            let stage = if output.limit.is_some() && !output.distinct { "top" } else { "sort" };
            self.expressions(stage, output.order.iter().map(|(key, _)| key));
        }
        if output.distinct {
            self.add("distinct", String::new());
        }
        (output.skip > 0).then(|| self.add("skip", output.skip.to_string()));
        output.limit.iter().for_each(|limit| self.add("limit", limit.to_string()));
        let name = |column: &super::tree::Column| {
            column.alias.clone().unwrap_or_else(|| self.text(column.value.span))
        };
        self.add("return", output.columns.iter().map(name).collect::<Vec<_>>().join(", "));
        self.depth += 1;
        output.columns.iter().for_each(|column| self.inside(&column.value));
        self.depth -= 1;
    }
}

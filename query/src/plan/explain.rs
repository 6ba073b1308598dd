//! Describes a plan, a stage to a row, in the order in which rows pass through them.

use std::sync::Arc;

use hassedb_search::{PredicateKind, SearchContext, Subject};
use hassedb_storage::Collection;

use super::restriction::Restriction;
use super::tree::{
    Action, Anchor, Expr, ExprKind, LARGE_HOST, Nested, Output, PatternExpr, Question, Scan, Search, Select,
    Step,
};
use super::{Plan, TopK};
use crate::Context;
use crate::syntax::Span;

struct Explanation<'a> {
    script: &'a str,
    context: SearchContext<'a>,
    depth: usize,
    rows: Vec<[String; 2]>,
}

impl Plan {
    /// Each stage with its detail. The stages of a subquery are indented under the one that runs it.
    pub fn explain(&self, script: &str, context: Context<'_>) -> Vec<[String; 2]> {
        let mut explanation = Explanation { script, context: context.search(), depth: 0, rows: Vec::new() };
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
            ExprKind::Search(question, search) => {
                self.prune_host(search, *question);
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

    /// A stage for each index of the host's collection that is asked about a search.
    fn prune_host(&mut self, search: &Search, question: Question) {
        let Some(collection) = search.host.shape.collection() else { return };
        let by_kind = match &search.pattern {
            PatternExpr::Written(written) => {
                question == Question::Contains
                    && !search.semantics.induced
                    && written.pattern.is_self_contained()
            }
            PatternExpr::Graph(_) => true,
        };
        self.indexes(collection, PredicateKind::Contains { by_kind }, search);
        self.indexes(collection, PredicateKind::Nodes, search);
    }

    fn indexes(&mut self, collection: &Collection, kind: PredicateKind<'_>, search: &Search) {
        for name in self.context.index_names(collection, kind) {
            self.add(name, self.text(search.span));
        }
    }

    fn select(&mut self, select: &Select) {
        for (position, step) in select.steps.iter().enumerate() {
            match step {
                Step::Scan(scan) => self
                    .scan(scan, TopK::of(scan, &select.steps[position + 1..], &select.output, self.context)),
                Step::Filter(condition) => self.expressions("filter", [condition]),
                Step::Match { search, screened } => self.matching(search, *screened),
                Step::Unwind { list, join, .. } => {
                    self.expressions("unwind", [list]);
                    if let Some(join) = join {
                        self.add("hash join", self.text(join.span));
                    }
                }
                Step::Call(call, _) => self.add("call", self.text(call.span)),
                Step::Let(value, _) => self.expressions("with", [value]),
                Step::Nested(queries, _) => queries.iter().for_each(|query| self.nested(query)),
            }
        }
        self.output(&select.output);
    }

    fn nested(&mut self, query: &Nested) {
        match query {
            Nested::Streamed(select) => {
                self.add("rows of", String::new());
                self.depth += 1;
                self.select(select);
                self.depth -= 1;
            }
            Nested::Merged(rows) => self.add("rows of", self.text(rows.span)),
        }
    }

    fn scan(&mut self, scan: &Scan, top: Option<TopK<'_>>) {
        let collection = &scan.collection;
        self.add("scan", format!("{} ({} graphs)", collection.name(), collection.graph_count()));
        for &(_, span) in &scan.id_tests {
            self.add("seek", self.text(span));
        }
        if let Some(join) = &scan.join {
            self.add("hash join", self.text(join.span));
        }
        for Restriction { indexes, span, .. } in &scan.restrictions {
            indexes.iter().for_each(|name| self.add(name, self.text(*span)));
        }
        scan.contains.iter().for_each(|search| self.prune_host(search, Question::Contains));
        scan.screens.iter().for_each(|search| self.prune_host(search, Question::Count));
        for search in &scan.within {
            // The executor asks one side or the other, by the number of patterns that are left.
            match search.host.shape.collection() {
                Some(_) => self.prune_host(search, Question::Contains),
                None => self.indexes(collection, PredicateKind::ContainedIn, search),
            }
        }
        for restriction in scan.restrictions.iter().filter(|restriction| restriction.indexes.is_empty()) {
            self.add(if restriction.is_call() { "nearest" } else { "columns" }, self.text(restriction.span));
        }
        if let Some(top) = top {
            let kind = PredicateKind::Range(Subject::Function(top.ranker.function()));
            for name in self.context.index_names(collection, kind) {
                self.add(name, self.text(top.span));
            }
            self.add("nearest", self.text(top.span));
        }
        for (position, filter) in scan.filters.iter().enumerate() {
            if !scan.is_narrowed_by(position) {
                self.expressions("filter", [filter]);
            }
        }
        scan.contains
            .iter()
            .chain(&scan.within)
            .for_each(|search| self.add("verify", self.text(search.span)));
    }

    fn matching(&mut self, search: &Search, screened: bool) {
        if !screened {
            self.prune_host(search, Question::Count);
        }
        self.add(if search.is_optional { "optional match" } else { "match" }, self.text(search.span));
        let PatternExpr::Written(written) = &search.pattern else { return };
        let is_large = |collection: &Arc<Collection>| {
            collection.node_count() + collection.edge_count() >= LARGE_HOST * collection.graph_count().max(1)
        };
        let looks_up_nodes = search.host.shape.collection().is_some_and(is_large) && !written.has_anchor();
        self.depth += 1;
        for part in written.nodes.iter().chain(&written.edges) {
            if let Some(Anchor::Node(anchor) | Anchor::Id(anchor)) = &part.anchor {
                self.expressions("anchor", [anchor]);
            }
            if let Some((_, value)) = part.key.as_ref().filter(|_| looks_up_nodes) {
                self.expressions("node lookup", [value]);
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
        if output.skip > 0 {
            self.add("skip", output.skip.to_string());
        }
        if let Some(limit) = output.limit {
            self.add("limit", limit.to_string());
        }
        let name = |column: &super::tree::Column| {
            column.alias.clone().unwrap_or_else(|| self.text(column.value.span))
        };
        self.add("return", output.columns.iter().map(name).collect::<Vec<_>>().join(", "));
        self.depth += 1;
        output.columns.iter().for_each(|column| self.inside(&column.value));
        self.depth -= 1;
    }
}

impl Scan {
    /// Whether an earlier stage stands for the filter at a position. A function is always called in the end.
    fn is_narrowed_by(&self, filter: usize) -> bool {
        let seeks = self.id_tests.iter().map(|(_, span)| span).chain(self.join.iter().map(|join| &join.span));
        let restrictions = self.restrictions.iter().filter(|it| !it.is_call()).map(|it| &it.span);
        let own = self.filters[filter].span;
        seeks.chain(restrictions).any(|span| (span.start, span.end) == (own.start, own.end))
    }
}

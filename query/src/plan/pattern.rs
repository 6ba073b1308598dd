//! Binds patterns: as something to search for, or as a graph written out.

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;
use hassedb_graph::{EdgeChoice, LabelTest, PatternEdge, PatternNode};
use hassedb_search::{Semantics, arrow_error};
use hassedb_storage::{Collection, Field, Scope};

use super::binder::{Binder, Variable};
use super::expression::property;
use super::restriction::TestExpr;
use super::tree::{
    Anchor, Expr, ExprKind, GraphLiteral, LiteralPart, PatternExpr, PatternPart, Question, Search, Shape,
    Slot, WrittenPattern,
};
use crate::syntax::Span;
use crate::syntax::ast::{self, Operator};
use crate::{Error, Result};

/// For each mention of a node, which node it is: mentions of one variable are one node.
fn number_nodes(pattern: &ast::Pattern) -> Vec<usize> {
    let (mut named, mut count) = (HashMap::default(), 0);
    let number = |mention: &'_ ast::Element| {
        let number =
            mention.variable.as_ref().map_or(count, |name| *named.entry(name.text.clone()).or_insert(count));
        count = count.max(number + 1);
        number
    };
    pattern.nodes.iter().map(number).collect()
}

/// The test that passes what both do.
fn both(first: LabelTest, second: LabelTest) -> LabelTest {
    match (first, second) {
        (LabelTest::Any, other) | (other, LabelTest::Any) => other,
        (LabelTest::NoneOf(first), LabelTest::NoneOf(second)) => LabelTest::NoneOf([first, second].concat()),
        (LabelTest::Is(label), other) | (other, LabelTest::Is(label)) => {
            both(LabelTest::OneOf(vec![label]), other)
        }
        (LabelTest::OneOf(labels), other) | (other, LabelTest::OneOf(labels)) => {
            LabelTest::OneOf(labels.into_iter().filter(|label| other.accepts(Some(label))).collect())
        }
        _ => unreachable!("labels are written as text"),
    }
}

impl Binder<'_> {
    pub fn search(
        &mut self,
        host: &ast::Expr,
        sought: &ast::Expr,
        semantics: Semantics,
        span: Span,
    ) -> Result<Search> {
        let host = self.expr(host)?;
        let pattern = match &*sought.kind {
            ast::ExprKind::Pattern(pattern) => self.local_pattern(pattern, &host)?,
            _ => PatternExpr::Graph(self.expr(sought)?),
        };
        Ok(self.new_search(host, pattern, semantics, span))
    }

    /// A pattern whose new variables end with it.
    fn local_pattern(&mut self, pattern: &ast::Pattern, host: &Expr) -> Result<PatternExpr> {
        self.scoped(|binder| binder.pattern(pattern, host.shape.collection(), false))
            .map(PatternExpr::Written)
    }

    /// A pattern as a condition. One that is only `(x:A)` tests the label of `x`, which may be an edge.
    pub(super) fn pattern_condition(&mut self, pattern: &ast::Pattern) -> Result<ExprKind> {
        if let ([only], None) = (&pattern.nodes[..], &pattern.condition)
            && let Some(name) = only.variable.as_ref().filter(|name| self.find(&name.text).is_some())
            && only.properties.is_empty()
        {
            let tested = self.node(name.span, |binder| binder.variable(&name.text))?;
            return Ok(ExprKind::Labelled(tested.into(), self.label_test(only)?.into()));
        }
        let host = self.host_of(pattern)?;
        let sought = self.local_pattern(pattern, &host)?;
        let search = self.new_search(host, sought, Semantics::default(), pattern.span);
        Ok(ExprKind::Search(Question::Contains, search.into()))
    }

    pub fn new_search(
        &mut self,
        host: Expr,
        pattern: PatternExpr,
        semantics: Semantics,
        span: Span,
    ) -> Search {
        self.costly += 1;
        self.searches += 1;
        Search { number: self.searches, host, pattern, semantics, is_optional: false, listed: None, span }
    }

    /// Declares the pattern's variables in the current scope. With `every_part`, anonymous parts get slots too.
    pub fn pattern(
        &mut self,
        written: &ast::Pattern,
        host: Option<&Arc<Collection>>,
        every_part: bool,
    ) -> Result<WrittenPattern> {
        let mut bound = WrittenPattern::default();
        let numbers = number_nodes(written);
        // Each part that has a property map, whose values may use any of the pattern's variables.
        let mut described = Vec::new();

        for (mention, &number) in written.nodes.iter().zip(&numbers) {
            if number == bound.nodes.len() {
                bound.nodes.push(self.pattern_node(mention, host)?);
                let anchored = bound.nodes[number].anchor.is_some();
                bound.shape().nodes.push(PatternNode { anchored, ..PatternNode::default() });
            }
            let node = &mut bound.shape().nodes[number];
            node.label = both(std::mem::take(&mut node.label), self.label_test(mention)?);
            described.push((Scope::Node, number, mention));
        }
        for (number, link) in written.edges.iter().enumerate() {
            if let Some(collection) = host.filter(|collection| link.directed && !collection.is_directed()) {
                return Err(arrow_error(Some(collection.name())).at(link.element.span));
            }
            bound.edges.push(self.pattern_edge(link, host)?);
            let (source, target, label) =
                (numbers[link.source], numbers[link.target], self.label_test(&link.element)?);
            let walk =
                link.walk.as_ref().map(|lengths| self.lengths(lengths, link.element.span)).transpose()?;
            bound.shape().edges.push(PatternEdge {
                source,
                target,
                directed: link.directed,
                label,
                walk,
                ..PatternEdge::default()
            });
            described.push((Scope::Edge, number, &link.element));
        }

        for (scope, number, mention) in described {
            let part = bound.part(scope, number);
            if part.slot.is_none() && (every_part || !mention.properties.is_empty()) {
                part.slot = Some(self.new_slot());
            }
            let Some(slot) = part.slot else { continue };
            bound.parts.insert(slot, (scope, number));
            for (name, value) in &mention.properties {
                let test = self.property_test(slot, Shape::Part(scope, host.cloned()), name, value)?;
                if scope == Scope::Edge
                    && written.edges[number].walk.is_some()
                    && bound.parts_read_by(&test).count() > 1
                {
                    return Err(Error::invalid("a path's properties cannot use the pattern's variables")
                        .at(test.span));
                }
                bound.require(test);
            }
        }
        for conjunct in written.condition.iter().flat_map(super::clauses::conjuncts) {
            bound.require(self.condition(conjunct)?);
        }
        Ok(bound)
    }

    /// A path with no greatest length gets one that no graph can reach.
    fn lengths(&mut self, written: &ast::Lengths, span: Span) -> Result<RangeInclusive<u32>> {
        let least = written.least.as_ref().map_or(Ok(1), |least| self.constant_as(least))?;
        let most = written.most.as_ref().map_or(Ok(u32::MAX), |most| self.constant_as(most))?;
        if least > most {
            return Err(Error::value("the path's least length is above its greatest").at(span));
        }
        Ok(least..=most)
    }

    /// A variable that already names a node anchors the pattern there.
    fn pattern_node(
        &mut self,
        mention: &ast::Element,
        host: Option<&Arc<Collection>>,
    ) -> Result<PatternPart> {
        let Some(name) = &mention.variable else { return Ok(PatternPart::default()) };
        let shape = Shape::Part(Scope::Node, host.cloned());
        if !self.find(&name.text).is_some_and(Variable::may_be_node) {
            return Ok(PatternPart {
                slot: Some(self.declare(name, shape, false)?),
                ..PatternPart::default()
            });
        }
        let anchor = self.node(name.span, |binder| binder.variable(&name.text))?;
        Ok(PatternPart { anchor: Some(Anchor::Node(anchor)), ..PatternPart::default() })
    }

    fn pattern_edge(&mut self, link: &ast::Link, host: Option<&Arc<Collection>>) -> Result<PatternPart> {
        let Some(name) = &link.element.variable else { return Ok(PatternPart::default()) };
        if link.walk.is_some() {
            let cause = "a path has no variable, since any walk will do; `shortest_path(a, b)` lists the nodes of one";
            return Err(Error::invalid(cause).at(name.span));
        }
        if self.find(&name.text).is_some_and(|outer| matches!(outer.shape, Shape::Part(Scope::Edge, _))) {
            let message =
                format!("`{}` already names an edge; use a new variable and compare the two", name.text);
            return Err(Error::invalid(message).at(name.span));
        }
        let slot = self.declare(name, Shape::Part(Scope::Edge, host.cloned()), false)?;
        Ok(PatternPart { slot: Some(slot), ..PatternPart::default() })
    }

    fn property_test(
        &mut self,
        slot: Slot,
        shape: Shape,
        name: &ast::Name,
        value: &ast::Expr,
    ) -> Result<Expr> {
        self.node(name.span.to(value.span), |binder| {
            let stored = binder.node(name.span, |binder| {
                let part = binder.node(name.span, |binder| Ok((binder.read(slot), shape)))?;
                Ok((property(part, name)?, Shape::Unknown))
            })?;
            Ok((ExprKind::Binary(Operator::Equal, [stored, binder.expr(value)?].into()), Shape::Unknown))
        })
    }

    pub(super) fn label_test(&mut self, element: &ast::Element) -> Result<LabelTest> {
        let mut labels = Vec::new();
        for written in &element.labels {
            // A parameter may hold a list of labels.
            let value = self.constant(written)?;
            for label in value.items().as_deref().unwrap_or(std::slice::from_ref(&value)) {
                labels.push(Arc::<str>::from(
                    label.storable().map_err(|error| error.at(written.span))?.to_string(),
                ));
            }
        }
        Ok(match labels.len() {
            _ if element.labels.is_empty() => LabelTest::Any,
            _ if element.negated => LabelTest::NoneOf(labels),
            1 => LabelTest::Is(labels.remove(0)),
            _ => LabelTest::OneOf(labels),
        })
    }

    /// A graph with no edges is of the kind `directed_if_edgeless` says.
    pub fn graph_literal(
        &mut self,
        written: &ast::Pattern,
        directed_if_edgeless: bool,
    ) -> Result<(ExprKind, Shape)> {
        if let Some(condition) = &written.condition {
            return Err(
                Error::invalid("this pattern stands for a graph, so it takes no WHERE").at(condition.span)
            );
        }
        let elements = written.nodes.iter().chain(written.edges.iter().map(|link| &link.element));
        for name in elements.filter_map(|element| element.variable.as_ref()) {
            if self.find(&name.text).is_some_and(|outer| matches!(outer.shape, Shape::Part(..))) {
                return Err(Error::invalid(format!(
                    "this pattern stands for a new graph, so it cannot use `{}`, which is part of another. \
                     To ask about a stored graph, write EXISTS {{pattern}} or COUNT {{pattern}}; \
                     to copy a part of one, subgraph(...)",
                    name.text
                ))
                .at(name.span));
            }
        }
        let directed = written.edges.first().map_or(directed_if_edgeless, |link| link.directed);
        let mut literal = GraphLiteral { directed, ..GraphLiteral::default() };
        let numbers = number_nodes(written);
        for (mention, &number) in written.nodes.iter().zip(&numbers) {
            if number == literal.nodes.len() {
                literal
                    .nodes
                    .push((mention.variable.as_ref().map(|name| name.text.clone()), LiteralPart::default()));
            }
            self.describe_part(mention, &mut literal.nodes[number].1)?;
        }
        for link in &written.edges {
            if link.walk.is_some() || link.directed != directed {
                let problem = if link.walk.is_some() {
                    "it has no paths"
                } else {
                    "all its edges have arrows, or none"
                };
                return Err(Error::invalid(format!("this pattern stands for a graph, so {problem}"))
                    .at(link.element.span));
            }
            let mut edge = LiteralPart::default();
            self.describe_part(&link.element, &mut edge)?;
            literal.edges.push(([numbers[link.source], numbers[link.target]], edge));
        }
        Ok((ExprKind::Graph(literal.into()), Shape::Graph(None)))
    }

    fn describe_part(&mut self, mention: &ast::Element, part: &mut LiteralPart) -> Result<()> {
        match self.label_test(mention)? {
            LabelTest::Any => {}
            LabelTest::Is(label) if part.label.is_empty() || part.label == *label => {
                part.label = label.to_string()
            }
            _ => {
                return Err(
                    Error::invalid("a node or edge of a graph has one label at most").at(mention.span)
                );
            }
        }
        for (name, value) in &mention.properties {
            part.properties.push((name.text.clone(), self.expr(value)?));
        }
        Ok(())
    }
}

impl WrittenPattern {
    fn shape(&mut self) -> &mut hassedb_graph::Pattern {
        Arc::make_mut(&mut self.pattern)
    }

    fn part(&mut self, scope: Scope, number: usize) -> &mut PatternPart {
        if scope == Scope::Node { &mut self.nodes[number] } else { &mut self.edges[number] }
    }

    fn parts_read_by(&self, expr: &Expr) -> impl Iterator<Item = (Scope, usize)> {
        expr.reads.iter().filter_map(|slot| self.parts.get(slot).copied())
    }

    /// Makes each edge that has a variable give a row for every edge that fits.
    pub(super) fn list_named_edges(&mut self, written: &ast::Pattern) {
        for (edge, link) in self.shape().edges.iter_mut().zip(&written.edges) {
            if link.element.variable.is_some() {
                edge.choice = EdgeChoice::Every;
            }
        }
    }

    /// Makes `UNIQUE` tell embeddings apart by the node in a slot, if one of the pattern's is there.
    pub(super) fn distinguish(&mut self, slot: Slot) {
        if let Some(&(Scope::Node, number)) = self.parts.get(&slot) {
            self.shape().nodes[number].distinguished = true;
        }
    }

    /// Adds a condition where the matcher can use it soonest.
    pub(super) fn require(&mut self, condition: Expr) {
        let parts: Vec<_> = self.parts_read_by(&condition).collect();
        let [(scope, number)] = parts[..] else {
            self.shape().conditioned = true;
            for (_, edge) in parts.into_iter().filter(|(scope, _)| *scope == Scope::Edge) {
                let choice = &mut self.shape().edges[edge].choice;
                *choice = EdgeChoice::Tested.min(*choice);
            }
            return self.conditions.push(condition);
        };
        if let ExprKind::Labelled(tested, test) = &condition.kind
            && tested.slot().is_some()
        {
            let pattern = self.shape();
            let label = if scope == Scope::Node {
                &mut pattern.nodes[number].label
            } else {
                &mut pattern.edges[number].label
            };
            *label = both(std::mem::take(label), (**test).clone());
            return;
        }
        if scope == Scope::Edge {
            self.shape().edges[number].conditioned = true;
            return self.edges[number].conditions.push(condition);
        }
        let node = &mut self.nodes[number];
        if let Some(slot) = node.slot.filter(|_| node.anchor.is_none())
            && let Some((tested, TestExpr::Equal(value))) = condition.as_test_of(slot)
        {
            if tested.id_of() == Some(slot) {
                node.anchor = Some(Anchor::Id(value));
                self.shape().nodes[number].anchored = true;
                return;
            }
            if node.key.is_none() && !value.costly {
                node.key = node_field(tested, slot).map(|field| (field, value));
            }
        }
        node.conditions.push(condition);
        self.shape().nodes[number].conditioned = true;
    }
}

/// The field, if an expression is the name or a property of the node in a slot.
fn node_field(expr: &Expr, slot: Slot) -> Option<Field> {
    match &expr.kind {
        ExprKind::Function(function, arguments)
            if function.name() == "name" && arguments[0].slot() == Some(slot) =>
        {
            Some(Field::NODE_NAMES)
        }
        _ => expr.as_property_of(slot, Scope::Node).cloned(),
    }
}

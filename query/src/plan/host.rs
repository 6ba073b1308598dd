//! Finds the graph that a pattern with no `IN` is looked for in.

use hassedb_storage::Scope;

use super::binder::{Binder, Variable};
use super::tree::{Expr, ExprKind, Shape};
use crate::functions::graph::GRAPH_OF;
use crate::syntax::ast;
use crate::{Error, Result};

impl Binder<'_> {
    /// That of the nearest `FROM`, or else that of a node which the pattern names, or else the only graph at hand.
    pub(super) fn host_of(&mut self, pattern: &ast::Pattern) -> Result<Expr> {
        let scanned = self.nearest(|variable| variable.scanned);
        let graphs = self.nearest(|variable| matches!(variable.shape, Shape::Graph(_)));
        let anchor = self.anchor_of(pattern).map(|(name, node)| (name.to_owned(), node.shape.clone()));
        let is_elsewhere = |graph: &Shape| {
            let collections = graph.collection().zip(anchor.as_ref().and_then(|(_, node)| node.collection()));
            collections.is_some_and(|(own, other)| own.name() != other.name())
        };
        match (&scanned[..], &anchor, &graphs[..]) {
            ([(name, graph)], ..) if !is_elsewhere(graph) => self.node(pattern.span, |it| it.variable(name)),
            (_, Some((name, node)), _) => self.node(pattern.span, |binder| {
                let anchor = binder.node(pattern.span, |binder| binder.variable(name))?;
                Ok((
                    ExprKind::Function(GRAPH_OF.into(), vec![anchor]),
                    Shape::Graph(node.collection().cloned()),
                ))
            }),
            (.., [(name, _)]) => self.node(pattern.span, |binder| binder.variable(name)),
            (.., [(name, _), ..]) => {
                Err(Error::invalid(format!("say which graph to search: `MATCH ... IN {name}`"))
                    .at(pattern.span))
            }
            (.., []) => Err(self.no_graph().at(pattern.span)),
        }
    }

    /// The variables that pass a test, in the innermost scope that has any.
    fn nearest(&self, test: impl Fn(&Variable) -> bool) -> Vec<(String, Shape)> {
        let mut found = self.scopes().map(|scope| {
            let passing = scope.filter(|(_, variable)| test(variable));
            passing.map(|(name, variable)| (name.clone(), variable.shape.clone())).collect::<Vec<_>>()
        });
        found.find(|variables| !variables.is_empty()).unwrap_or_default()
    }

    /// The first of a pattern's variables that may hold a node already.
    fn anchor_of<'p>(&self, pattern: &'p ast::Pattern) -> Option<(&'p str, &Variable)> {
        let mut names = pattern.nodes.iter().filter_map(|node| node.variable.as_ref());
        names.find_map(|name| Some((&*name.text, self.find(&name.text).filter(|it| it.may_be_node())?)))
    }

    fn no_graph(&self) -> Error {
        let mut collections = self.context.snapshot.into_iter().flat_map(|snapshot| snapshot.collections());
        let name = collections.next().map_or("collection", |collection| collection.name());
        let keep = if self.has_dropped() { ", or keep its variable in the WITH" } else { "" };
        Error::invalid(format!(
            "a pattern is looked for in the graphs of a collection; name one first, as in `FROM {name} g MATCH ...`{keep}"
        ))
    }
}

impl Variable {
    pub(super) fn may_be_node(&self) -> bool {
        matches!(self.shape, Shape::Part(Scope::Node, _) | Shape::Unknown)
    }
}

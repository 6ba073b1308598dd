//! Embeddings in which a path returns to the node that it left.
//!
//! Every tier maps distinct nodes to distinct nodes. So each way in which the ends of paths may coincide becomes a
//! pattern of its own, a *quotient*, in which those ends are one node. No two quotients share an embedding.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use hassedb_graph::{Components, EdgeId, Formula, NodeId, Pattern, PatternEdge, PatternNode};

use crate::{Alphabet, Conditions, Embedding, Error, Host, MatchContext, Matcher, Semantics};

/// The most paths that may close in one pattern. Each doubles the number of quotients.
pub const MAX_CLOSING_PATHS: usize = 12;

#[derive(Debug)]
pub(crate) struct Quotient {
    pub matcher: Matcher,
    /// For each node of the pattern, its node here.
    merged: Vec<usize>,
    /// For each node here, the pattern's nodes with their positions.
    members: Vec<Vec<(usize, PatternNode)>>,
}

impl Quotient {
    /// Those in which some path closes.
    pub fn all(pattern: &Pattern, semantics: Semantics, alphabet: &Alphabet) -> Result<Vec<Self>, Error> {
        let closing: Vec<_> = pattern.edges.iter().filter(|edge| edge.may_close()).collect();
        if closing.len() > MAX_CLOSING_PATHS {
            let limit =
                format!("a pattern may have {MAX_CLOSING_PATHS} paths that are directed or may be empty");
            return Err(Error::TooLarge(limit));
        }
        let merging = |subset: usize| {
            let closed = closing.iter().enumerate().filter(|(at, _)| subset >> at & 1 == 1);
            numbering(pattern.nodes.len(), closed.map(|(_, edge)| *edge))
        };
        let keeps_apart = |merged: &Vec<usize>| {
            let is_closed = |edge: &&PatternEdge| merged[edge.source] == merged[edge.target];
            pattern.edges.iter().filter(is_closed).all(|edge| edge.source == edge.target || edge.may_close())
        };
        let mergings: BTreeSet<_> = (1..1 << closing.len()).map(merging).filter(keeps_apart).collect();
        mergings.into_iter().map(|merged| Self::new(pattern, merged, semantics, alphabet)).collect()
    }

    fn new(
        pattern: &Pattern,
        merged: Vec<usize>,
        semantics: Semantics,
        alphabet: &Alphabet,
    ) -> Result<Self, Error> {
        let mut members = vec![Vec::new(); merged.iter().max().map_or(0, |last| last + 1)];
        for (position, node) in pattern.nodes.iter().enumerate() {
            members[merged[position]].push((position, node.clone()));
        }
        let edge = |edge: &PatternEdge| PatternEdge {
            source: merged[edge.source],
            target: merged[edge.target],
            ..edge.clone()
        };
        let quotient = Pattern {
            nodes: members.iter().map(|nodes| one_node(nodes)).collect(),
            edges: pattern.edges.iter().map(edge).collect(),
            conditioned: pattern.conditioned,
        };
        Ok(Self { matcher: Matcher::injective(&quotient, semantics, alphabet)?, merged, members })
    }

    /// Asks the quotient's matcher, with the caller's conditions translated.
    pub fn ask<T>(
        &self,
        search: &mut MatchContext<'_>,
        ask: impl FnOnce(&Matcher, &mut MatchContext<'_>) -> T,
    ) -> T {
        let conditions = &mut Translated { quotient: self, caller: search.conditions };
        ask(&self.matcher, &mut MatchContext { scratch: search.scratch, conditions, monitor: search.monitor })
    }

    /// Shows each embedding to `visit` as one of the whole pattern.
    pub fn for_each(
        &self,
        host: Host<'_>,
        search: &mut MatchContext<'_>,
        visit: &mut dyn FnMut(&Embedding<'_>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let visit =
            &mut |own: &Embedding<'_>| visit(&Embedding { nodes: &self.images(own), edges: own.edges });
        self.ask(search, |matcher, search| matcher.for_each(host, search, visit))
    }

    fn images(&self, own: &Embedding<'_>) -> Vec<NodeId> {
        self.merged.iter().map(|&node| own.nodes[node]).collect()
    }
}

/// A number for each node, counted in order of first appearance, that the ends of each closed path share.
fn numbering<'a>(nodes: usize, closed: impl Iterator<Item = &'a PatternEdge>) -> Vec<usize> {
    let groups = Components::new(nodes, closed.map(|edge| [edge.source as u32, edge.target as u32]));
    groups.of_node.into_iter().map(|group| group as usize).collect()
}

/// The node that asks for all that several do.
fn one_node(members: &[(usize, PatternNode)]) -> PatternNode {
    let merge = |first: PatternNode, (_, other): &(usize, PatternNode)| {
        let formulas = first.formula.iter().chain(&other.formula).map(|formula| (**formula).clone());
        let all = Formula::All(formulas.chain([Formula::Label(other.label.clone())]).collect());
        PatternNode {
            label: first.label,
            formula: Some(all.into()),
            conditioned: first.conditioned || other.conditioned,
            anchored: first.anchored || other.anchored,
            distinguished: first.distinguished || other.distinguished,
        }
    };
    members[1..].iter().fold(members[0].1.clone(), merge)
}

/// The caller's conditions, asked about the nodes of a quotient.
struct Translated<'a> {
    quotient: &'a Quotient,
    caller: &'a mut dyn Conditions,
}

impl Conditions for Translated<'_> {
    fn anchor(&mut self, node: usize) -> Option<NodeId> {
        let anchored = self.quotient.members[node].iter().filter(|(_, member)| member.anchored);
        let mut anchors = anchored.map(|&(position, _)| self.caller.anchor(position));
        let first = anchors.next()?;
        first.filter(|_| anchors.all(|other| other == first))
    }

    fn node(&mut self, node: usize, image: NodeId) -> bool {
        let mut conditioned = self.quotient.members[node].iter().filter(|(_, member)| member.conditioned);
        conditioned.all(|&(position, _)| self.caller.node(position, image))
    }

    fn edge(&mut self, pattern_edge: usize, edge: EdgeId) -> bool {
        self.caller.edge(pattern_edge, edge)
    }

    fn embedding(&mut self, own: &Embedding<'_>) -> bool {
        self.caller.embedding(&Embedding { nodes: &self.quotient.images(own), edges: own.edges })
    }
}

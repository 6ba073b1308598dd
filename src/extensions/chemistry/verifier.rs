//! Searches molecules as graphs of atom types.

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use hassedb_chemistry::{Query, Resolved};
use hassedb_containment::{Host, Matcher};
use hassedb_graph::Pattern;
use hassedb_search::{CompiledPattern, Embedding, MatchContext, Scratch, Semantics, Skipped, Verifier};

use super::atom_types::{TypedGraphs, has_stored_types};
use super::molecule;
use crate::{EdgeId, Error, GraphRef, Kind, Monitor, NodeId, Result};

/// A pattern that asks for more than labels.
pub(super) struct ChemicalPattern {
    pub query: Arc<Query>,
    pub kind: Kind,
}

impl CompiledPattern for ChemicalPattern {
    fn verifier(
        &self,
        member: &GraphRef,
        semantics: Semantics,
        _: bool,
        monitor: &Monitor,
    ) -> Result<Option<Box<dyn Verifier>>> {
        Ok(Some(MoleculeVerifier::boxed(&self.query, TypedGraphs::of(member, monitor)?, semantics)))
    }

    fn part(&self, nodes: &[NodeId], edges: &[EdgeId]) -> Option<Box<dyn CompiledPattern>> {
        Some(Box::new(Self { query: self.query.part(nodes, edges).into(), kind: self.kind.clone() }))
    }

    fn hint_if_unmatched(&self) -> Option<String> {
        let Kind::Pattern(text) = &self.kind else { return None };
        self.query.is_kekule().then(|| {
            format!(
                "'{text}' matched nothing. In a SMARTS, capitals and `=` never match an aromatic ring; \
                 write the ring in small letters, or use smiles(...)"
            )
        })
    }
}

/// A pattern of labels alone, which is also found sooner among atom types.
pub(super) struct PlainPattern {
    pattern: Arc<Pattern>,
    query: OnceLock<Option<Arc<Query>>>,
}

impl PlainPattern {
    pub fn new(pattern: Arc<Pattern>) -> Self {
        Self { pattern, query: OnceLock::new() }
    }
}

impl CompiledPattern for PlainPattern {
    fn verifier(
        &self,
        member: &GraphRef,
        semantics: Semantics,
        only_existence: bool,
        monitor: &Monitor,
    ) -> Result<Option<Box<dyn Verifier>>> {
        if !only_existence || semantics.induced || !has_stored_types(member) {
            return Ok(None);
        }
        let Some(query) = self.query.get_or_init(|| Query::of_pattern(&self.pattern).map(Arc::new)) else {
            return Ok(None);
        };
        let graphs = TypedGraphs::of(member, monitor)?;
        Ok(graphs.types.non_molecules.is_empty().then(|| MoleculeVerifier::boxed(query, graphs, semantics)))
    }
}

pub(super) struct MoleculeVerifier {
    query: Arc<Query>,
    pub graphs: TypedGraphs,
    semantics: Semantics,
    /// Both are made on first use: the dominance index often leaves no candidate.
    resolved: OnceLock<Resolved>,
    matcher: OnceLock<Result<Matcher>>,
}

impl MoleculeVerifier {
    fn boxed(query: &Arc<Query>, graphs: TypedGraphs, semantics: Semantics) -> Box<dyn Verifier> {
        Box::new(Self {
            query: query.clone(),
            graphs,
            semantics,
            resolved: OnceLock::new(),
            matcher: OnceLock::new(),
        })
    }

    /// The query in terms of these graphs' atom types.
    pub fn resolved(&self) -> &Resolved {
        self.resolved.get_or_init(|| self.graphs.types.resolve(&self.query))
    }

    fn matcher(&self) -> Result<&Matcher> {
        let plan =
            || Ok(Matcher::for_packed(&self.resolved().typed, self.semantics, &self.graphs.types.alphabet)?);
        self.matcher.get_or_init(plan).as_ref().map_err(Error::clone)
    }

    /// Runs a search in one molecule, which is itself read only if the query has conditions and the types fit.
    fn search<T>(
        &self,
        graph: &GraphRef,
        context: &mut MatchContext<'_>,
        run: impl FnOnce(
            hassedb_chemistry::Verifier<'_>,
            Host<'_>,
            &mut MatchContext<'_>,
        ) -> Result<T, hassedb_containment::Error>,
    ) -> Result<T> {
        let (block, position) = self.graphs.block_at(graph.row())?;
        let (matcher, monitor) = (self.matcher()?, context.monitor);
        block.with_host(position, &self.graphs.types.alphabet, |typed| {
            let mut host = None;
            let unconditioned = &mut MatchContext { scratch: context.scratch, conditions: &mut (), monitor };
            if self.query.is_conditioned() && matcher.contains(typed, unconditioned)? {
                host.insert(molecule(graph)?).drop_idle_stereo(monitor)?;
            }
            let conditions = host.as_ref().map(|host| (&*self.query, host));
            let verifier = hassedb_chemistry::Verifier { matcher, conditions, unique: self.semantics.unique };
            Ok(run(verifier, typed, context)?)
        })
    }
}

impl Verifier for MoleculeVerifier {
    fn outline(&self) -> &Pattern {
        &self.resolved().outline
    }

    fn usual_outline(&self) -> Option<(&Pattern, &[u32])> {
        Some((self.resolved().usual_outline.as_ref()?, &self.graphs.types.partly_aromatic))
    }

    fn is_self_contained(&self) -> bool {
        !self.query.is_conditioned()
    }

    fn retain(
        &self,
        _: &GraphRef,
        rows: &mut Vec<u32>,
        scratch: &mut Scratch,
        monitor: &Monitor,
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let block_at = |row| self.graphs.block_at(row);
        self.matcher()?.retain(rows, block_at, &self.graphs.types.alphabet, scratch, monitor)
    }

    fn contains(&self, host: &GraphRef, context: &mut MatchContext<'_>) -> Result<bool> {
        let (block, position) = self.graphs.block_at(host.row())?;
        match self.matcher()?.quick_check(&block, position, &self.graphs.types.alphabet, context.scratch) {
            Some(found) if !found || self.is_self_contained() => Ok(found),
            _ => self.search(host, context, |verifier, host, context| verifier.contains(host, context)),
        }
    }

    fn count(&self, host: &GraphRef, context: &mut MatchContext<'_>) -> Result<u128> {
        self.search(host, context, |verifier, host, context| verifier.count(host, context))
    }

    fn for_each(
        &self,
        host: &GraphRef,
        context: &mut MatchContext<'_>,
        visit: &mut dyn FnMut(&Embedding<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        self.search(host, context, |verifier, host, context| verifier.for_each(host, context, visit))
    }

    fn skipped(&self) -> Option<Skipped> {
        let member = self.graphs.member();
        let is_live = |row: &&usize| member.segment().is_none_or(|segment| !segment.is_deleted(**row));
        let mut rows = self.graphs.types.non_molecules.iter().filter(is_live);
        let first = member.sibling(*rows.next()?);
        let reason = format!("a pattern of atoms; {}", molecule(&first).err()?);
        Some(Skipped { count: 1 + rows.count(), first, reason })
    }
}

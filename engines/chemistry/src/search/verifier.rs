//! Searches for a query whose conditions each span a few atoms, as a stereo mark does.
//!
//! Rejecting whole embeddings one by one would try every arrangement of a molecule's symmetric groups. So the
//! matcher is only ever given conditions on single atoms, and the embeddings are split into regions (Lawler,
//! *A procedure for computing the K best solutions to discrete optimization problems*, 1972). If one embedding
//! fails at the atoms a₁…aₙ, those that remain are, for each i, the ones that agree with it before aᵢ and differ
//! there. The cost follows the placements of the conditioned atoms, whatever the others can do.

use std::ops::ControlFlow;

use hassedb_containment::{Conditions, Covers, Embedding, Error, Host, MatchContext, Matcher};
use hassedb_graph::NodeId;

use super::Query;
use crate::Molecule;

/// A matcher, with what else a query asks of one host.
#[derive(Clone, Copy, Debug)]
pub struct Verifier<'a> {
    /// Planned for the query's typed pattern.
    pub matcher: &'a Matcher,
    /// A query that [has conditions](Query::is_conditioned), and the host with no idle stereo mark.
    pub conditions: Option<(&'a Query, &'a Molecule)>,
    /// Whether embeddings that cover the same atoms and bonds count once.
    pub unique: bool,
}

/// The embeddings in which some atoms have given images, and others do not.
#[derive(Clone)]
struct Region {
    /// By atom of the query.
    fixed: Vec<Option<NodeId>>,
    barred: Vec<(u32, NodeId)>,
}

impl Conditions for Region {
    fn node(&mut self, atom: usize, image: NodeId) -> bool {
        match self.fixed[atom] {
            Some(fixed) => fixed == image,
            None => !self.barred.contains(&(atom as u32, image)),
        }
    }
}

impl Verifier<'_> {
    /// Whether the host has an embedding.
    pub fn contains(&self, host: Host<'_>, search: &mut MatchContext<'_>) -> Result<bool, Error> {
        if self.conditions.is_none() {
            return self.matcher.contains(host, search);
        }
        Ok(self.for_each_region(host, search, &mut |_| Ok(ControlFlow::Break(())))?.is_break())
    }

    /// The number of embeddings, or `u128::MAX` if there are more.
    pub fn count(&self, host: Host<'_>, search: &mut MatchContext<'_>) -> Result<u128, Error> {
        let mut count = 0u128;
        if self.conditions.is_none() {
            return self.matcher.count(host, search);
        } else if self.unique {
            self.for_each(host, search, &mut |_| {
                count += 1;
                ControlFlow::Continue(())
            })?;
        } else {
            _ = self.for_each_region(host, search, &mut |region| {
                count = count.saturating_add(self.matcher.count(host, region)?);
                Ok(ControlFlow::Continue(()))
            })?;
        }
        Ok(count)
    }

    /// Shows each embedding once to `visit`, until that breaks.
    pub fn for_each(
        &self,
        host: Host<'_>,
        search: &mut MatchContext<'_>,
        visit: &mut dyn FnMut(&Embedding<'_>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        if self.conditions.is_none() {
            return self.matcher.for_each(host, search, visit);
        }
        let mut covers = Covers::new(search.monitor);
        let visit_region = &mut |region: &mut MatchContext<'_>| {
            let mut flow = Ok(ControlFlow::Continue(()));
            self.matcher.for_each(host, region, &mut |embedding| {
                let is_new = if self.unique { covers.insert(embedding) } else { Ok(true) };
                flow = is_new.map(|is_new| if is_new { visit(embedding) } else { ControlFlow::Continue(()) });
                flow.unwrap_or(ControlFlow::Break(()))
            })?;
            Ok(flow?)
        };
        self.for_each_region(host, search, visit_region).map(drop)
    }

    /// Shows `visit` a search for each of some regions. None is empty, and together they hold, once, each
    /// embedding that meets the conditions.
    fn for_each_region(
        &self,
        host: Host<'_>,
        search: &mut MatchContext<'_>,
        visit: &mut dyn FnMut(&mut MatchContext<'_>) -> Result<ControlFlow<()>, Error>,
    ) -> Result<ControlFlow<()>, Error> {
        let Some((query, molecule)) = self.conditions else { return visit(search) };
        if !query.has_room_in(molecule) {
            return Ok(ControlFlow::Continue(()));
        }
        let (scratch, monitor) = (&mut *search.scratch, search.monitor);
        let mut waiting = vec![Region { fixed: vec![None; query.atoms.len()], barred: Vec::new() }];
        while let Some(mut region) = waiting.pop() {
            monitor.check()?;
            let mut first = None;
            self.matcher.for_each(
                host,
                &mut MatchContext { scratch, conditions: &mut region, monitor },
                &mut |found| {
                    first = Some(found.nodes.to_vec());
                    ControlFlow::Break(())
                },
            )?;
            let Some(images) = first else { continue };

            let violation = query.violation(molecule, &images);
            let is_sound = violation.is_none();
            for atom in violation.unwrap_or_else(|| query.conditioned_atoms()) {
                if region.fixed[atom as usize].is_none() {
                    let image = images[atom as usize];
                    waiting.push_mut(region.clone()).barred.push((atom, image));
                    region.fixed[atom as usize] = Some(image);
                }
            }
            if is_sound && visit(&mut MatchContext { scratch, conditions: &mut region, monitor })?.is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

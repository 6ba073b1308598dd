//! What a link asks of the edges between two host nodes.
//!
//! Pattern edges need distinct host edges, which is a bipartite matching. Host edges are offered in order, and each
//! is matched if an augmenting path allows. So the set that is used does not depend on the order of the pattern's edges.

use std::mem::take;

use hassedb_graph::{EdgeId, LabelId, NodeId};

use super::{Flow, Run, Subject};
use crate::plan::{Heading, Link, Tie};

/// A host edge between the images of a link's ends.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub id: EdgeId,
    label: LabelId,
    heading: Heading,
    /// Whether an induced search must use it, because no walk accounts for it.
    is_required: bool,
}

/// The host edges of one link, and which of the link's edges has which.
#[derive(Default)]
pub(super) struct Assignment {
    /// The required ones first.
    pub offers: Vec<Offer>,
    /// By edge of the link, its offer if the caller has fixed one.
    pub fixed: Vec<Option<usize>>,
    /// By edge of the link, its offer in the last matching.
    pub matched: Vec<Option<usize>>,
    visited: Vec<bool>,
}

impl Run<'_, '_> {
    /// Whether a tie holds between the images of `from`, which is one of its ends, and of the other end.
    /// If the tie has an edge, the images must be neighbours in the skeleton.
    #[inline]
    pub(super) fn joins(&mut self, tie: &Tie, from: usize, [near, far]: [NodeId; 2]) -> Flow<bool> {
        if tie.plain && self.simple {
            return Ok(true);
        }
        match self.plan.links[tie.link].ends[0] == from {
            true => self.link_holds(tie.link, [near, far], 0),
            false => self.link_holds(tie.link, [far, near], 1),
        }
    }

    /// Whether a link holds between two images. Walks are followed from the end `start`, which should be
    /// the one whose image changes less often.
    pub(super) fn link_holds(&mut self, link: usize, images: [NodeId; 2], start: usize) -> Flow<bool> {
        let link = &self.plan.links[link];
        if !self.edges_hold(link, images)? {
            return Ok(false);
        }
        for walk in link.walks.clone() {
            if self.reach(walk, start, images[start])?.binary_search(&images[1 - start]).is_err() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn edges_hold(&mut self, link: &Link, images: [NodeId; 2]) -> Flow<bool> {
        if !self.plan.semantics.induced && link.edges.len() <= 1 {
            self.spend(1)?;
            let mut offers = self.offers(images);
            return Ok(link.edges.is_empty() || offers.any(|offer| self.takes(link.edges.start, offer)));
        }
        let mut assignment = take(&mut self.work.assignment);
        self.list_offers(link, images, &mut assignment)?;
        let holds = self.match_edges(link, &mut assignment)?;
        self.work.assignment = assignment;
        Ok(holds)
    }

    /// Starts an assignment, with no edge fixed.
    pub(super) fn list_offers(&mut self, link: &Link, images: [NodeId; 2], into: &mut Assignment) -> Flow {
        into.offers.clear();
        self.offers(images).for_each(|offer| into.offers.push(offer));
        if self.plan.semantics.induced {
            for offer in &mut into.offers {
                offer.is_required = !self.is_short_walk(link, *offer);
            }
        }
        into.offers.sort_unstable_by_key(|offer| (!offer.is_required, offer.id));
        into.fixed.clear();
        into.fixed.resize(link.edges.len(), None);
        self.spend(into.offers.len())
    }

    /// Gives each edge of a link that is not fixed an offer of its own, if that can be done.
    pub(super) fn match_edges(&mut self, link: &Link, assignment: &mut Assignment) -> Flow<bool> {
        assignment.matched.clone_from(&assignment.fixed);
        let mut unmatched = assignment.fixed.iter().filter(|offer| offer.is_none()).count();
        for position in 0..assignment.offers.len() {
            let is_required = assignment.offers[position].is_required;
            if unmatched == 0 && !is_required {
                break;
            } else if assignment.fixed.contains(&Some(position)) {
                continue;
            }
            assignment.visited.clear();
            assignment.visited.extend(assignment.fixed.iter().map(Option::is_some));
            if self.augment(link, position, assignment)? {
                unmatched -= 1;
            } else if is_required {
                return Ok(false);
            }
        }
        Ok(unmatched == 0)
    }

    /// Finds an edge for an offer, if need be by moving other offers on to other edges.
    fn augment(&mut self, link: &Link, position: usize, assignment: &mut Assignment) -> Flow<bool> {
        self.spend(link.edges.len())?;
        let offer = assignment.offers[position];
        for may_displace in [false, true] {
            for (edge, strand) in link.edges.clone().enumerate() {
                let holder = assignment.matched[edge];
                if holder.is_some() != may_displace || assignment.visited[edge] || !self.takes(strand, offer)
                {
                    continue;
                }
                assignment.visited[edge] = true;
                if holder.map_or(Ok(true), |holder| self.augment(link, holder, assignment))? {
                    assignment.matched[edge] = Some(position);
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether an edge is one of the link's walks, of length 1.
    fn is_short_walk(&mut self, link: &Link, offer: Offer) -> bool {
        let plan = self.plan;
        let may_be_short =
            |&walk: &usize| plan.strands[walk].lengths.is_some_and(|(least, most)| least <= 1 && 1 <= most);
        link.walks.clone().filter(may_be_short).any(|walk| self.takes(walk, offer))
    }

    #[inline]
    pub(super) fn takes(&mut self, strand: usize, offer: Offer) -> bool {
        let wanted = &self.plan.strands[strand];
        let aligned = wanted.heading == offer.heading || wanted.heading.max(offer.heading) == Heading::Either;
        aligned && wanted.accepts.holds(offer.label) && (!wanted.conditioned || self.passes(strand, offer.id))
    }

    /// What the searcher says of an edge as the image of a strand.
    pub(super) fn passes(&mut self, strand: usize, edge: EdgeId) -> bool {
        let verdict = self.work.verdicts.entry((Subject::Edge(strand as u32), edge.0));
        *verdict.or_insert_with(|| self.conditions.edge(self.plan.strands[strand].origin, edge))
    }
}

impl<'a> Run<'a, '_> {
    /// The host's edges between two nodes, in either direction.
    #[inline]
    fn offers(&self, [first, second]: [NodeId; 2]) -> impl Iterator<Item = Offer> + use<'a> {
        let offer = |heading| move |(id, label)| Offer { id, label, heading, is_required: false };
        let (graph, has_sides) = (self.graph, self.graph.is_directed() && first != second);
        let heading = if has_sides { Heading::Forward } else { Heading::Either };
        let backward =
            has_sides.then_some(()).into_iter().flat_map(move |()| graph.edges_between(second, first));
        graph.edges_between(first, second).map(offer(heading)).chain(backward.map(offer(Heading::Backward)))
    }
}

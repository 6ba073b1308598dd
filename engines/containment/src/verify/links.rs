//! What a link asks of the edges between two host nodes.

use hassedb_graph::{EdgeId, LabelId, NodeId};

use super::{Flow, Run, Subject};
use crate::plan::{Heading, Link, Tie};

/// A host edge between the images of a link's ends.
#[derive(Clone, Copy)]
struct Offer {
    id: EdgeId,
    label: LabelId,
    heading: Heading,
    taken: bool,
}

#[derive(Default)]
pub(super) struct Buffers {
    offers: Vec<Offer>,
    /// The last assignment that was found, by edge of the link.
    pub assigned: Vec<EdgeId>,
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
        if (self.plan.semantics.induced || !link.edges.is_empty()) && !self.assign(link, images, 0)? {
            return Ok(false);
        }
        for walk in link.walks.clone() {
            if self.reach(walk, start, images[start])?.binary_search(&images[1 - start]).is_err() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Finds an assignment of host edges to the link's edges, passing over the first `skipped`.
    pub(super) fn assign(
        &mut self,
        link: &Link,
        [first, second]: [NodeId; 2],
        mut skipped: usize,
    ) -> Flow<bool> {
        let Buffers { offers, assigned } = &mut self.work.links;
        offers.clear();
        assigned.clear();
        let offer = |heading| move |(id, label)| Offer { id, label, heading, taken: false };
        if self.graph.is_directed() && first != second {
            offers.extend(self.graph.edges_between(first, second).map(offer(Heading::Forward)));
            offers.extend(self.graph.edges_between(second, first).map(offer(Heading::Backward)));
            offers.sort_unstable_by_key(|offer| offer.id);
        } else {
            offers.extend(self.graph.edges_between(first, second).map(offer(Heading::Either)));
        }
        let leaves_extra =
            self.plan.semantics.induced && link.walks.is_empty() && offers.len() > link.edges.len();
        Ok(offers.len() >= link.edges.len() && !leaves_extra && self.assign_rest(link, &mut skipped)?)
    }

    fn assign_rest(&mut self, link: &Link, skipped: &mut usize) -> Flow<bool> {
        let edge = link.edges.start + self.work.links.assigned.len();
        if edge == link.edges.end {
            let valid = !self.plan.semantics.induced || self.walks_explain_the_rest(link);
            let wanted = valid && *skipped == 0;
            *skipped -= usize::from(valid && !wanted);
            return Ok(wanted);
        }
        self.spend(self.work.links.offers.len())?;
        for position in 0..self.work.links.offers.len() {
            let offer = self.work.links.offers[position];
            if offer.taken || !self.takes(edge, offer) {
                continue;
            }
            self.work.links.offers[position].taken = true;
            self.work.links.assigned.push(offer.id);
            if self.assign_rest(link, skipped)? {
                return Ok(true);
            }
            self.work.links.offers[position].taken = false;
            self.work.links.assigned.pop();
        }
        Ok(false)
    }

    /// Whether each edge that is not assigned is one of the link's walks, of length 1.
    fn walks_explain_the_rest(&mut self, link: &Link) -> bool {
        let plan = self.plan;
        let may_be_short =
            |&walk: &usize| plan.strands[walk].lengths.is_some_and(|(least, most)| least <= 1 && 1 <= most);
        (0..self.work.links.offers.len()).all(|position| {
            let offer = self.work.links.offers[position];
            offer.taken || link.walks.clone().filter(may_be_short).any(|walk| self.takes(walk, offer))
        })
    }

    fn takes(&mut self, strand: usize, offer: Offer) -> bool {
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

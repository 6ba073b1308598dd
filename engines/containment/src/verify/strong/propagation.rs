//! Carries a narrowed domain on to the unplaced neighbours of its node, and theirs in turn.
//!
//! A node's image must be next to a free image of each neighbour. Keeping that true finds out at once what
//! placing nodes one by one finds out only at the far end of a long path or cycle. It costs more than most
//! searches need, so it begins after some failures, and it starts only from small domains.

use super::Strong;
use crate::verify::Flow;
use crate::verify::lists::intersect;

/// The failures after which domains are propagated.
const PATIENCE: usize = 512;
const MAX_IMAGES: usize = 16;

impl Strong<'_, '_, '_> {
    /// Follows up the changes of the trail from `position` on, until the matching fails or none is left.
    pub(super) fn propagate(&mut self, mut position: usize) -> Flow {
        if self.failures < PATIENCE || self.space.is_none() {
            return Ok(());
        }
        while let Some(node) = self.domains.change(position).filter(|_| self.domains.rematch()) {
            position += 1;
            if node >= self.run.plan.core || self.domains.images(node).len() > MAX_IMAGES {
                continue;
            }
            for tie in self.run.plan.neighbors(node) {
                if self.domains.depth(tie.other).is_none() {
                    self.revise(node, tie.other)?;
                }
            }
        }
        Ok(())
    }

    /// Narrows the domain of `other` to the neighbours of the free images of `node`.
    fn revise(&mut self, node: usize, other: usize) -> Flow {
        let Self { run, space: Some(space), domains, buffer, because, .. } = self else { return Ok(()) };
        buffer.clear();
        for &image in domains.images(node) {
            match domains.occupant(image) {
                Some(occupant) => because.extend(domains.depth(occupant)),
                None => {
                    let row = run.skeleton.neighbors(image);
                    run.spend(row.len())?;
                    buffer.extend(row.iter().filter(|&&far| space.allows(other, far)));
                }
            }
        }
        buffer.sort_unstable();
        buffer.dedup();
        let mut before = space.sizes[other];
        if domains.range(other).is_some() {
            before = domains.images(other).len();
            intersect(buffer, domains.images(other));
        }
        if buffer.len() < before {
            let start = domains.arena.len();
            domains.arena.extend_from_slice(buffer);
            because.extend(domains.reasons(node));
            domains.set(other, start, because);
        }
        because.0.clear();
        Ok(())
    }
}

//! What can be told of each node's images before any is placed.

use std::mem::replace;

use super::Level;
use super::set::Set;
use crate::plan::Plan;
use crate::plan::bitsets::BitsetPlan;

/// False if some node has no image.
#[inline(always)]
pub(super) fn find_domains<const W: usize>(
    steps: &BitsetPlan,
    planes: &[[u64; W]],
    levels: &mut [Level<W>],
) -> bool {
    let plane = |plane: u8| Set(planes[usize::from(plane)]);
    let mut possible = true;
    for (level, step) in levels.iter_mut().zip(&steps.steps) {
        let [a, b, c, d] = step.planes;
        level.domain = plane(a).and(plane(b)).and(plane(c).and(plane(d)));
        level.narrowed = true;
        possible &= !level.domain.is_empty();
    }
    for &(node, further) in &steps.further_planes {
        let domain = &mut levels[usize::from(node)].domain;
        *domain = domain.and(plane(further));
        possible &= !domain.is_empty();
    }
    possible
}

/// Makes the domains arc consistent: an image stays only if it has a neighbour in the domain of each of its
/// node's neighbours. False if some domain empties. Unlike a search, its reads do not wait for one another.
#[inline(always)]
pub(super) fn refine<const W: usize>(plan: &Plan, levels: &mut [Level<W>], rows: &[[u64; W]]) -> bool {
    /// Later sweeps remove too little to pay.
    const SWEEPS: usize = 6;

    for sweep in 0..SWEEPS {
        let mut settled = true;
        for position in 0..levels.len() {
            // Losses travel far in the direction of a sweep, so each goes back the other way.
            let node = if sweep % 2 == 0 { position } else { levels.len() - 1 - position };
            if !replace(&mut levels[node].narrowed, false) {
                continue;
            }
            let reach = levels[node].domain.neighbors(rows);
            for neighbor in plan.adjacent(node) {
                let other = &mut levels[neighbor.other];
                let narrowed = !other.domain.without(reach).is_empty();
                other.narrowed |= narrowed;
                settled &= !narrowed;
                other.domain = other.domain.and(reach);
                if other.domain.is_empty() {
                    return false;
                }
            }
        }
        if settled {
            break;
        }
    }
    true
}

/// Hall's condition: the nodes whose domains lie within a domain cannot outnumber its images, and if they
/// need them all, no other node gets any. False if they do outnumber them.
#[inline(always)]
pub(super) fn all_different<const W: usize>(levels: &mut [Level<W>]) -> bool {
    /// Larger domains are seldom used up.
    const SCARCE: usize = 8;

    for node in 0..levels.len() {
        let images = levels[node].domain;
        let size = images.len();
        if size > SCARCE {
            continue;
        }
        let confined = levels.iter().filter(|level| level.domain.without(images).is_empty()).count();
        if confined > size {
            return false;
        }
        for level in levels.iter_mut().filter(|_| confined == size) {
            let rest = level.domain.without(images);
            if !rest.is_empty() && !level.domain.and(images).is_empty() {
                (level.domain, level.narrowed) = (rest, true);
            }
        }
    }
    true
}

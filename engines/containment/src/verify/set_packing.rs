//! A pattern of many small components, as a set packing: each needs one of its occurrences, and no two may overlap.
//!
//! Placing node after node is bad at this where the components nearly fill the host, since a host node that has been
//! cut off is noticed only at the very end. This search branches on the host node that the fewest occurrences
//! can still cover, as Knuth's Algorithm X does. Separate edges alone are a matching, and need no search.

use std::collections::BTreeMap;

use hassedb_graph::NodeId;

use super::{Flow, Goal, Halt, Run, lists, matching};
use crate::plan::Plan;
use crate::{Error, MatchContext, Scratch};

/// The search recurses once for each node.
const MAX_HOST_NODES: usize = 1 << 12;
/// The most images that are listed for one component.
const MAX_IMAGES: usize = 1 << 18;
/// The steps that listing, and then packing, may take beyond those that follow from the host's size.
const STEPS: usize = 1 << 20;

/// Whether the host has an embedding; `None` if this is not the way to find out.
pub(crate) fn decide(run: &mut Run<'_, '_>) -> Result<Option<bool>, Error> {
    let plan = run.plan;
    if plan.semantics.induced || plan.conditioned || run.labels.len() > MAX_HOST_NODES {
        return Ok(None);
    }
    let budget = run.budget;
    let outcome = pack(run, &plan.split()?);
    run.budget = budget;
    match outcome {
        Ok(found) => Ok(Some(found)),
        Err(Halt::Failed(error)) => Err(error),
        Err(_) => Ok(None),
    }
}

fn pack(run: &mut Run<'_, '_>, components: &[Plan]) -> Flow<bool> {
    let nodes = run.labels.len();
    let mut budget = STEPS + 16 * nodes * nodes;
    // Components that have the same occurrences are interchangeable, and form one class.
    let mut classes = BTreeMap::new();
    for component in components {
        *classes.entry(occurrences(run, component, &mut budget)?).or_insert(0) += 1;
    }
    if let Some((sets, &wanted)) = classes.first_key_value()
        && classes.len() == 1
        && sets.iter().all(|set| set.len() == 2)
    {
        return Ok(matching::matching_size(sets.iter().map(|set| (set[0].0, set[1].0))) >= wanted);
    }

    let mut packing =
        Packing { around: vec![Vec::new(); nodes], open_at: vec![0; nodes], ..Packing::default() };
    for (class, (sets, &wanted)) in classes.iter().enumerate() {
        packing.classes.push(Class { wanted, open: sets.len() });
        for set in sets {
            for node in set {
                packing.around[node.index()].push(packing.sets.len());
                packing.open_at[node.index()] += 1;
            }
            packing.sets.push(Occurrence { class, nodes: set, is_open: true });
        }
    }
    run.budget = run.steps + budget;
    packing.search(run, run.plan.nodes.len())
}

/// The sets of host nodes that a component can cover, each sorted, in order.
fn occurrences(whole: &mut Run<'_, '_>, component: &Plan, budget: &mut usize) -> Flow<Vec<Vec<NodeId>>> {
    let mut images = Vec::with_capacity(MAX_IMAGES);
    let scratch = &mut Scratch::default();
    let search = &mut MatchContext { scratch, conditions: whole.conditions, monitor: whole.monitor };
    let goal = Goal { first: true, mappings: Some(&mut images), ..Goal::default() };
    if let Some(mut run) = Run::new(component, whole.host, search, goal) {
        run.budget = *budget;
        lists::search(&mut run)?;
        *budget = budget.saturating_sub(run.steps);
    }
    let mut sets: Vec<_> = images.chunks(component.nodes.len()).map(<[_]>::to_vec).collect();
    sets.iter_mut().for_each(|set| set.sort_unstable());
    sets.sort_unstable();
    sets.dedup();
    Ok(sets)
}

struct Class {
    /// How many of its occurrences must still be taken.
    wanted: usize,
    /// How many still can.
    open: usize,
}

struct Occurrence<'a> {
    class: usize,
    nodes: &'a [NodeId],
    is_open: bool,
}

#[derive(Default)]
struct Packing<'a> {
    classes: Vec<Class>,
    sets: Vec<Occurrence<'a>>,
    /// By host node, the occurrences that cover it, and how many of those are open.
    around: Vec<Vec<usize>>,
    open_at: Vec<usize>,
    /// The occurrences that were closed, in order.
    trail: Vec<usize>,
}

impl Packing<'_> {
    /// Whether the open occurrences can serve the components that are left, which have `needed` nodes.
    fn search(&mut self, run: &mut Run<'_, '_>, needed: usize) -> Flow<bool> {
        if needed == 0 {
            return Ok(true);
        }
        let start = self.trail.len();
        while let Some(set) = self.next_choice(needed) {
            let before = self.trail.len();
            self.take(set);
            run.spend(self.open_at.len() + self.trail.len() - before)?;
            if run.steps > run.budget {
                return Err(Halt::Exhausted);
            }
            if self.search(run, needed - self.sets[set].nodes.len())? {
                return Ok(true);
            }
            self.classes[self.sets[set].class].wanted += 1;
            self.reopen_from(before);
            self.close(set);
        }
        self.reopen_from(start);
        Ok(false)
    }

    /// An open occurrence where choice is narrowest, unless too little is left.
    fn next_choice(&self, needed: usize) -> Option<usize> {
        let coverable = || self.open_at.iter().enumerate().filter(|&(_, &open)| open > 0);
        let (node, &at_node) = coverable().min_by_key(|&(_, &open)| open)?;
        let unserved = self.classes.iter().enumerate().filter(|(_, class)| class.wanted > 0);
        let (class, scarcest) = unserved.min_by_key(|(_, class)| class.open / class.wanted)?;
        if coverable().count() < needed || scarcest.open < scarcest.wanted {
            return None;
        }
        if scarcest.wanted == 1 && scarcest.open <= at_node {
            return self.sets.iter().position(|set| set.is_open && set.class == class);
        }
        // The one that takes least from the others.
        let overlaps =
            |&set: &usize| self.sets[set].nodes.iter().map(|node| self.open_at[node.index()]).sum::<usize>();
        self.around[node].iter().copied().filter(|&set| self.sets[set].is_open).min_by_key(overlaps)
    }

    /// Closes every occurrence that overlaps this one, and all those of its class if that is now served.
    fn take(&mut self, taken: usize) {
        let Occurrence { class, nodes, .. } = self.sets[taken];
        for node in nodes {
            for position in 0..self.around[node.index()].len() {
                self.close(self.around[node.index()][position]);
            }
        }
        self.classes[class].wanted -= 1;
        if self.classes[class].wanted == 0 {
            let first = self.sets.partition_point(|set| set.class < class);
            (first..self.sets.partition_point(|set| set.class <= class)).for_each(|set| self.close(set));
        }
    }

    fn close(&mut self, set: usize) {
        let Occurrence { class, nodes, is_open } = &mut self.sets[set];
        if std::mem::take(is_open) {
            self.classes[*class].open -= 1;
            nodes.iter().for_each(|node| self.open_at[node.index()] -= 1);
            self.trail.push(set);
        }
    }

    fn reopen_from(&mut self, start: usize) {
        for set in self.trail.drain(start..) {
            let Occurrence { class, nodes, is_open } = &mut self.sets[set];
            *is_open = true;
            self.classes[*class].open += 1;
            nodes.iter().for_each(|node| self.open_at[node.index()] += 1);
        }
    }
}

//! Depth-first search for a mapping within a limit. Its memory is a cost for each pair of nodes, and a stack of choices.

use std::cmp::Reverse;

use hassedb_graph::{Interrupted, Monitor, NodeId, Pulse, Reservation};
use multiversion::multiversion;

use super::Objective;
use super::assignment::Assignment;
use super::costs::Costs;
use super::matrix::{Matrix, NEVER, padded};

type Result<T> = std::result::Result<T, Interrupted>;

/// The image of a node that is not decided yet.
const OPEN: usize = usize::MAX;
const NO_ROW: usize = usize::MAX;

/// An open node of the pattern, as a row of the assignment.
#[derive(Clone, Copy)]
struct Row {
    node: usize,
    /// Its links to open nodes, and those of them that do not lead to a leaf.
    open_links: u64,
    inner_links: u64,
}

/// A pattern node whose images are being tried in turn.
struct Choice {
    node: usize,
    /// Where its candidates start in [`Search::candidates`], and the next to try.
    first: usize,
    next: usize,
    /// The cost, and the number of bans, before it.
    spent: i32,
    bans: usize,
}

pub(super) struct Search<'a> {
    costs: &'a Costs<'a>,
    pulse: Pulse<'a>,
    memory: &'a mut Reservation,
    /// The most bytes that the stacks have had.
    stack_bytes: usize,
    /// The image of a node that is left out: the column after the host's nodes.
    nowhere: usize,
    images: Vec<usize>,
    /// The cost of the nodes that are decided, and of the links among them.
    spent: i32,
    /// By host node: [`NEVER`] if it is an image, and otherwise 0.
    taken: Vec<i32>,
    /// By resource and host node: how much its links to free nodes have.
    supplies: Matrix,
    reversed: Vec<usize>,
    choices: Vec<Choice>,
    /// Images, each after the least by which it raises the bound.
    candidates: Vec<(i32, usize)>,
    /// Nodes with images that are known to fail, since they failed for a twin.
    bans: Vec<(usize, usize)>,

    assignment: Assignment,
    rows: Vec<Row>,
    /// By node.
    row_of: Vec<usize>,
    /// By node: its image in the latest assignment that had it.
    latest: Vec<usize>,
    /// What the row at hand demands, by tally, and the tallies that are not 0.
    demands: Vec<i32>,
    tallies: Vec<usize>,
}

impl<'a> Search<'a> {
    pub fn new(costs: &'a Costs<'a>, monitor: &'a Monitor, memory: &'a mut Reservation) -> Result<Self> {
        let (nodes, nowhere, resources) =
            (costs.pattern.node_count(), costs.host.node_count(), costs.weights.len());
        memory.grow(Matrix::bytes(nodes + resources, nowhere + 1))?;
        let (mut supplies, mut pulse) = (Matrix::new(resources, nowhere + 1, 0), Pulse::new(monitor));
        for resource in 0..resources {
            pulse.step(costs.host.links.items().len())?;
            for (node, links) in costs.host.links.rows().enumerate() {
                supplies[[resource, node]] =
                    links.iter().map(|link| costs.supply(resource, link.class, link.node)).sum();
            }
        }
        Ok(Self {
            costs,
            pulse,
            memory,
            stack_bytes: 0,
            nowhere,
            images: vec![OPEN; nodes],
            spent: 0,
            taken: vec![0; padded(nowhere + 1)],
            supplies,
            reversed: costs.host.reversed_classes(),
            choices: Vec::new(),
            candidates: Vec::new(),
            bans: Vec::new(),
            assignment: Assignment::new(nodes, nowhere + 1),
            rows: Vec::with_capacity(nodes),
            row_of: vec![NO_ROW; nodes],
            latest: vec![0; nodes],
            demands: vec![0; 2 * resources],
            tallies: Vec::new(),
        })
    }

    /// A lower bound on the cost of any mapping, unless that is above a limit.
    pub fn least_cost(&mut self, limit: i64) -> Result<Option<i64>> {
        let budget = halves(limit);
        Ok(first_slack(self, budget)?.map(|slack| i64::from(budget - slack + 1) / 2))
    }

    /// A mapping that costs at most `limit`. If there is none, the search can be run again.
    pub fn find(&mut self, limit: i64) -> Result<Option<Vec<Option<NodeId>>>> {
        let image = |&image: &usize| (image < self.costs.host.node_count()).then_some(NodeId(image as u32));
        let is_found = explore(self, halves(limit))?;
        Ok(is_found.then(|| self.images.iter().map(image).collect()))
    }

    /// By how much the bound stays below a budget, if it does.
    #[inline(always)]
    fn slack(&mut self, budget: i32) -> Result<Option<i32>> {
        let (pattern, mut slack) = (self.costs.pattern, budget - self.spent);
        self.pulse.step(pattern.node_count() * self.taken.len())?;
        self.rows.clear();
        self.assignment.clear();
        for node in 0..pattern.node_count() {
            let is_waiting = self.costs.is_leaf[node] && self.images[pattern.links[node][0].node] == OPEN;
            self.row_of[node] = NO_ROW;
            if self.images[node] == OPEN && !is_waiting {
                self.row_of[node] = self.rows.len();
                self.fill_row(node);
            }
        }
        for &(node, image) in self.bans.iter().filter(|&&(node, _)| self.row_of[node] != NO_ROW) {
            self.assignment.costs[[self.row_of[node], image]] = NEVER;
        }
        for (row, &Row { node, .. }) in self.rows.iter().enumerate() {
            slack -= self.assignment.add_row(row, self.latest[node]);
            if slack < 0 {
                break;
            }
        }
        if slack < 0 {
            return Ok(None);
        }
        let Some(more) = self.assignment.finish(slack, &mut self.pulse)? else { return Ok(None) };
        for (&Row { node, .. }, &image) in self.rows.iter().zip(&self.assignment.columns) {
            self.latest[node] = image;
        }
        Ok(Some(slack - more))
    }

    /// Adds a row with the least that a node costs at each image.
    #[inline(always)]
    fn fill_row(&mut self, node: usize) {
        let Self { costs, images, demands, tallies, nowhere, .. } = self;
        let (pattern, row) = (costs.pattern, self.assignment.costs.row_mut(self.rows.len()));
        let (mut lost, mut open_links, mut inner_links) = (0, 0, 0);
        for (position, link) in pattern.links.span(node).zip(&pattern.links[node]) {
            if images[link.node] != OPEN {
                lost += costs.lost[link.class];
                continue;
            }
            open_links += 1;
            inner_links += u64::from(!costs.is_leaf[link.node]);
            for demand in &costs.demands[costs.demands_of[position]] {
                if demands[demand.tally] == 0 {
                    tallies.push(demand.tally);
                }
                demands[demand.tally] += demand.amount;
            }
        }
        self.rows.push(Row { node, open_links, inner_links });

        start_row(row, costs.nodes.row(pattern.classes[node]), &self.taken, lost);
        while let Some(tally) = tallies.pop() {
            let (demand, weight) = (std::mem::take(&mut demands[tally]), costs.weights[tally / 2]);
            add_shortfall(row, self.supplies.row(tally / 2), demand, weight);
        }
        for link in pattern.links[node].iter().filter(|link| images[link.node] < *nowhere) {
            for other in &costs.host.links[images[link.node]] {
                row[other.node] -= costs.saved[[link.class, self.reversed[other.class]]];
            }
        }
        if costs.objective == Objective::Edits {
            return;
        }
        let left_out = &mut row[*nowhere];
        if *left_out > 0 || costs.objective == Objective::Common {
            // An image that keeps nothing is no better than none.
            let all_lost = *left_out;
            row.iter_mut().for_each(|cell| *cell = if *cell < all_lost { *cell } else { NEVER });
            row[*nowhere] = all_lost;
        } else {
            *left_out = NEVER;
        }
    }

    /// The row to branch on: of those with links to open nodes, the one that promises the least work. That grows with
    /// the slack that each of its images leaves, and falls with the neighbours that it pins down.
    #[inline(always)]
    fn narrowest_row(&self, slack: i32) -> Option<usize> {
        let (slack, mut best) = (slack.min(12), None);
        for (position, row) in self.rows.iter().enumerate().filter(|(_, row)| row.open_links > 0) {
            let work = |rise: i32| if rise <= slack { (slack - rise + 2).pow(2) as u32 } else { 0 };
            let work = u64::from(self.assignment.rises(position).map(work).sum::<u32>());
            let rank = ((work << 8) / (1 + row.inner_links), Reverse(row.open_links), position);
            if best.is_none_or(|best| rank < best) {
                best = Some(rank);
            }
        }
        best.map(|(.., position)| position)
    }

    /// Starts a choice among a row's images, the most promising first.
    #[inline(always)]
    fn branch(&mut self, row: usize, slack: i32) -> Result<()> {
        let (first, assigned) = (self.candidates.len(), self.assignment.columns[row]);
        for (image, rise) in self.assignment.rises(row).enumerate().filter(|&(_, rise)| rise <= slack) {
            self.candidates.push((if image == assigned { -1 } else { rise }, image));
        }
        self.candidates[first..].sort_unstable();
        let (node, spent, bans) = (self.rows[row].node, self.spent, self.bans.len());
        self.choices.push(Choice { node, first, next: first, spent, bans });

        let bytes = size_of_val(&*self.candidates) + size_of_val(&*self.bans);
        self.memory.grow(bytes.saturating_sub(self.stack_bytes))?;
        self.stack_bytes = self.stack_bytes.max(bytes);
        Ok(())
    }

    /// Goes on to the next image of the latest choice that has one.
    #[inline(always)]
    fn advance(&mut self) -> Result<bool> {
        while let Some(&Choice { node, first, next, spent, bans }) = self.choices.last() {
            if self.images[node] != OPEN {
                let failed = std::mem::replace(&mut self.images[node], OPEN);
                self.set_taken(failed, false);
                self.spent = spent;
                if next < self.candidates.len() {
                    self.learn(node, failed, next)?;
                }
            }
            if let Some(&(_, image)) = self.candidates.get(next) {
                self.choices.last_mut().expect("it has just been read").next += 1;
                self.map(node, image);
                return Ok(true);
            }
            self.candidates.truncate(first);
            self.bans.truncate(bans);
            self.choices.pop();
        }
        Ok(false)
    }

    /// An image that has failed fails for the node's twins too, and so do the image's twins.
    fn learn(&mut self, node: usize, failed: usize, next: usize) -> Result<()> {
        let (pattern, host) = (self.costs.pattern, self.costs.host);
        self.pulse.step(self.candidates.len() - next)?;
        let is_twin = |image: usize| image.max(failed) < self.nowhere && host.are_twins(image, failed);
        let twins = self.candidates.extract_if(next.., |&mut (_, image)| is_twin(image));
        let twins: Vec<_> = twins.map(|(_, image)| image).collect();
        // Twins share their neighbours.
        let near = pattern.links[node][0].node;
        for other in pattern.links[near].iter().map(|link| link.node).chain([near]) {
            if other != node && self.images[other] == OPEN && pattern.are_twins(node, other) {
                self.bans.extend(twins.iter().chain([&failed]).map(|&image| (other, image)));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn map(&mut self, node: usize, image: usize) {
        let Self { costs, nowhere, .. } = *self;
        self.spent += costs.nodes[[costs.pattern.classes[node], image]];
        for link in costs.pattern.links[node].iter().filter(|link| self.images[link.node] != OPEN) {
            let other =
                (image != nowhere).then(|| costs.host.link_between(image, self.images[link.node])).flatten();
            self.spent += costs.lost[link.class] - other.map_or(0, |other| costs.saved[[link.class, other]]);
        }
        self.images[node] = image;
        self.set_taken(image, true);
    }

    #[inline(always)]
    fn set_taken(&mut self, image: usize, is_taken: bool) {
        if image == self.nowhere {
            return;
        }
        self.taken[image] = if is_taken { NEVER } else { 0 };
        for link in &self.costs.host.links[image] {
            for resource in 0..self.costs.weights.len() {
                let amount = self.costs.supply(resource, self.reversed[link.class], image);
                self.supplies[[resource, link.node]] += if is_taken { -amount } else { amount };
            }
        }
    }
}

#[inline(always)]
fn start_row(row: &mut [i32], own: &[i32], taken: &[i32], lost: i32) {
    for (cell, (own, taken)) in row.iter_mut().zip(own.iter().zip(taken)) {
        *cell = *own.max(taken) + lost;
    }
}

#[inline(always)]
fn add_shortfall(row: &mut [i32], supplies: &[i32], demand: i32, weight: i32) {
    for (cell, supply) in row.iter_mut().zip(supplies) {
        *cell += weight * (demand - supply).max(0);
    }
}

fn halves(cost: i64) -> i32 {
    cost.saturating_mul(2).min(i64::from(NEVER) - 1) as i32
}

#[multiversion(targets("x86_64+avx2"))]
fn first_slack<'a>(search: &mut Search<'a>, budget: i32) -> Result<Option<i32>> {
    search.slack(budget)
}

/// Whether some mapping costs at most so many halves. If so, the search is left with its images.
#[multiversion(targets("x86_64+avx2"))]
fn explore<'a>(search: &mut Search<'a>, budget: i32) -> Result<bool> {
    loop {
        if let Some(slack) = search.slack(budget)? {
            let Some(row) = search.narrowest_row(slack) else {
                // No two open nodes are linked, so their costs are exact.
                for (&Row { node, .. }, &image) in search.rows.iter().zip(&search.assignment.columns) {
                    search.images[node] = image;
                }
                return Ok(true);
            };
            search.branch(row, slack)?;
        }
        if !search.advance()? {
            return Ok(false);
        }
    }
}

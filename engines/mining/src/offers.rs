//! The graphs in which a pattern's occurrences offer each step that is wanted.

use crate::alphabet::Kind;
use crate::code::{NEW, Shape, Step};
use crate::corpus::{Host, Node};
use crate::occurrences::Marks;

/// Sets of kinds: one for the forward steps from each source, and then one for the backward steps to each node.
type Sets = Vec<u64>;

#[derive(Default)]
pub(crate) struct Offers {
    /// The words of a set of kinds.
    words: usize,
    /// The nodes that forward steps were wanted from.
    sources: Vec<u32>,
    /// Those that still are, each with the first word of its set.
    active: Vec<(usize, usize)>,
    wants_backward: bool,
    newest: usize,
    newest_degree: usize,
    wanted: Sets,
    /// What the current graph offers, and whether that includes a backward step.
    seen: Sets,
    has_backward: bool,
    ever_seen: Sets,
    /// The graphs, for each bit of the sets.
    lists: Vec<Vec<u32>>,
}

/// The position of each bit that is set in a word of [`Sets`].
#[inline(always)]
fn bits(word: usize, mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (set != 0).then(|| 64 * word + set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        bit
    })
}

impl Offers {
    pub fn new(most_kinds: usize) -> Self {
        Self { words: most_kinds.div_ceil(64).max(1), ..Self::default() }
    }

    /// Begins a pattern, of which these sorted forward steps and all backward steps are wanted.
    pub fn start(&mut self, shape: &Shape, forward: &[Step]) {
        self.newest = shape.newest() as usize;
        self.newest_degree = shape.rows[self.newest].len();
        self.sources.clear();
        self.wanted.clear();
        for steps in forward.chunk_by(|a, b| a.from == b.from) {
            let first = self.wanted.len();
            self.sources.push(steps[0].from);
            self.wanted.resize(first + self.words, 0);
            for step in steps {
                self.wanted[first + usize::from(step.kind) / 64] |= 1 << (step.kind % 64);
            }
        }
        let first = self.wanted.len();
        self.wanted.resize(first + shape.labels.len() * self.words, 0);
        for node in shape.rightmost_path() {
            self.wanted[first + node as usize * self.words..][..self.words].fill(u64::MAX);
        }
        for set in [&mut self.seen, &mut self.ever_seen] {
            set.clear();
            set.resize(self.wanted.len(), 0);
        }
        if self.lists.len() < 64 * self.wanted.len() {
            self.lists.resize(64 * self.wanted.len(), Vec::new());
        }
        self.find_active();
    }

    fn find_active(&mut self) {
        let is_wanted = |sets: &[u64]| sets.iter().any(|&word| word != 0);
        let sources =
            self.sources.iter().enumerate().map(|(set, &source)| (source as usize, set * self.words));
        self.active.clear();
        self.active.extend(sources.filter(|&(_, first)| is_wanted(&self.wanted[first..][..self.words])));
        self.wants_backward = is_wanted(&self.wanted[self.sources.len() * self.words..]);
    }

    fn step(&self, bit: usize) -> Step {
        let (set, kind) = (bit / (64 * self.words), (bit % (64 * self.words)) as Kind);
        match self.sources.get(set) {
            Some(&from) => Step { from, to: NEW, kind },
            None => Step { from: self.newest as u32, to: (set - self.sources.len()) as u32, kind },
        }
    }

    /// Gives up the steps that fewer than `least` graphs have offered, and the forward steps or offered ones that `keeps` rejects.
    /// Whether any is still wanted.
    pub fn narrow<E>(
        &mut self,
        least: usize,
        mut keeps: impl FnMut(Step) -> Result<bool, E>,
    ) -> Result<bool, E> {
        for word in 0..self.wanted.len() {
            if least > 0 {
                self.wanted[word] &= self.ever_seen[word];
            }
            let known = if word < self.sources.len() * self.words { u64::MAX } else { self.ever_seen[word] };
            for bit in bits(word, self.wanted[word] & known) {
                if self.lists[bit].len() < least || !keeps(self.step(bit))? {
                    self.wanted[word] &= !(1 << (bit % 64));
                }
            }
        }
        self.find_active();
        Ok(self.wants_backward || !self.active.is_empty())
    }

    /// Notes the steps that the marked embedding can take.
    #[inline(always)]
    pub fn note(&mut self, host: Host<'_>, marks: &Marks, embedding: &[Node]) {
        for &(source, first) in &self.active {
            if self.words > 1 {
                for (_, kind) in host.arcs(embedding[source]).filter(|&(target, _)| marks.is_free(target)) {
                    self.seen[first + usize::from(kind) / 64] |= 1 << (kind % 64);
                }
                continue;
            }
            host.for_each_quad(embedding[source], |quad| {
                let offered = |at: usize| u64::from(marks.is_free(quad.targets[at])) << (quad.kinds[at] % 64);
                self.seen[first] |= offered(0) | offered(1) | offered(2) | offered(3);
            });
        }
        if self.wants_backward {
            let mut placed = 0;
            host.for_each_quad(embedding[self.newest], |quad| {
                for target in quad.targets {
                    placed += usize::from(marks.place(target).is_some());
                }
            });
            if placed > self.newest_degree {
                self.note_backward(host, marks, embedding[self.newest]);
            }
        }
    }

    fn note_backward(&mut self, host: Host<'_>, marks: &Marks, newest: Node) {
        self.has_backward = true;
        host.for_each_quad(newest, |quad| {
            for (target, kind) in quad.targets.into_iter().zip(quad.kinds) {
                if let Some(place) = marks.place(target) {
                    let set = self.sources.len() + usize::from(place);
                    self.seen[set * self.words + usize::from(kind) / 64] |= 1 << (kind % 64);
                }
            }
        });
    }

    /// Ends a graph, and puts it in the list of each wanted step that it offers, unless it is `None`.
    #[inline]
    pub fn finish_graph(&mut self, graph: Option<u32>) {
        let used = if self.has_backward { self.seen.len() } else { self.sources.len() * self.words };
        self.has_backward = false;
        for word in 0..used {
            let offered = std::mem::take(&mut self.seen[word]) & self.wanted[word];
            if let Some(graph) = graph.filter(|_| offered != 0) {
                self.ever_seen[word] |= offered;
                bits(word, offered).for_each(|bit| self.lists[bit].push(graph));
            }
        }
    }

    /// Ends a pattern, and visits each step that was offered with its graphs. The pattern may have a backward one already.
    pub fn finish(&mut self, mut visit: impl FnMut(Step, &[u32])) {
        for word in 0..self.ever_seen.len() {
            for bit in bits(word, self.ever_seen[word]) {
                visit(self.step(bit), &self.lists[bit]);
                self.lists[bit].clear();
            }
        }
    }
}

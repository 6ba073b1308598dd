//! Lists a pattern's occurrences from those of its parent.

use hassedb_graph::Reservation;

use crate::code::{NEW, Shape, Step};
use crate::corpus::{Host, NO_NODE, Node};
use crate::offers::Offers;

/// The slots of the table by which an embedding is seen to repeat another.
const SLOTS: usize = 1 << 10;

/// The embeddings of a pattern, but for those that can grow only as another can.
pub(crate) struct Occurrences {
    /// The graphs that contain it, ascending.
    pub graphs: Vec<u32>,
    /// By position in `graphs`, where the graph's images end. A graph that has none is *unlisted*.
    pub ends: Vec<usize>,
    /// The images of the pattern's nodes, one embedding after another.
    pub images: Vec<Node>,
    pub _held: [Reservation; 2],
}

impl Occurrences {
    #[inline]
    pub fn of(&self, position: usize) -> &[Node] {
        &self.images[position.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[position]]
    }
}

/// The nodes of a graph that one embedding uses.
pub(crate) struct Marks {
    /// By node: `base` and its place in the embedding, or less than `base` if it has none.
    places: Box<[u64; 1 << 16]>,
    base: u64,
}

impl Marks {
    fn new() -> Self {
        let mut places: Box<[u64; 1 << 16]> = vec![0; 1 << 16].try_into().expect("it has that length");
        // Padding is neither free nor placed.
        places[usize::from(NO_NODE)] = u64::MAX;
        Self { places, base: 1 }
    }

    #[inline(always)]
    fn set(&mut self, embedding: &[Node]) {
        self.base += 1 << 16;
        let (places, base) = (&mut *self.places, self.base);
        (0..).zip(embedding).for_each(|(place, &node)| places[usize::from(node)] = base + place);
    }

    #[inline(always)]
    pub fn is_free(&self, node: Node) -> bool {
        self.places[usize::from(node)] < self.base
    }

    #[inline(always)]
    pub fn place(&self, node: Node) -> Option<Node> {
        self.places[usize::from(node)].wrapping_sub(self.base).try_into().ok()
    }
}

pub(crate) struct Lister {
    pub offers: Offers,
    marks: Marks,
    /// The nodes of the parent's embeddings.
    width: usize,
    /// If the step leaves nodes behind, those that it does not. Embeddings that agree in these and cover the same grow alike.
    open: Vec<usize>,
    /// By hash, the position of an earlier embedding among the parent's.
    slots: Box<[u32; SLOTS]>,
}

impl Lister {
    pub fn new(most_kinds: usize) -> Self {
        Self {
            offers: Offers::new(most_kinds),
            marks: Marks::new(),
            width: 0,
            open: Vec::new(),
            slots: Box::new([0; SLOTS]),
        }
    }

    /// Begins a pattern, whose last step this is. With `keeps_all`, it may later grow at any node.
    pub fn start(&mut self, shape: &Shape, last: Option<Step>, keeps_all: bool) {
        let is_forward = last.is_some_and(|step| step.to == NEW);
        self.width = shape.labels.len() - usize::from(is_forward);
        self.open.clear();
        if !keeps_all && is_forward && last.is_some_and(|step| step.from as usize + 1 < self.width) {
            self.open.extend(shape.rightmost_path().skip(1).map(|node| node as usize));
            // It takes two nodes to swap.
            if self.open.len() + 2 > self.width {
                self.open.clear();
            }
        }
    }

    /// Lists the pattern that is one node.
    pub fn list_roots(&mut self, host: Host<'_>, roots: impl Iterator<Item = Node>, images: &mut Vec<Node>) {
        for root in roots {
            self.marks.set(&[root]);
            self.offers.note(host, &self.marks, &[root]);
            images.push(root);
        }
    }

    /// Appends each way in which one of the parent's embeddings takes a step. False once `images` grows past `limit`.
    #[inline]
    pub fn list(
        &mut self,
        host: Host<'_>,
        parents: &[Node],
        step: Step,
        images: &mut Vec<Node>,
        limit: usize,
    ) -> bool {
        let may_repeat = !self.open.is_empty() && parents.len() > self.width;
        let mut position = 0;
        while let Some(parent) = parents.get(position..position + self.width) {
            if step.to != NEW {
                self.close(host, parent, step, images);
            } else if host.has_kind(parent[step.from as usize], step.kind) {
                self.marks.set(parent);
                if !(may_repeat && self.repeats(parents, position)) {
                    self.extend(host, parent, step, images);
                }
            }
            if images.len() > limit {
                return false;
            }
            position += self.width;
        }
        true
    }

    #[inline(always)]
    fn close(&mut self, host: Host<'_>, parent: &[Node], step: Step, images: &mut Vec<Node>) {
        if host.has_arc(parent[step.from as usize], parent[step.to as usize], step.kind) {
            self.marks.set(parent);
            self.offers.note(host, &self.marks, parent);
            images.extend_from_slice(parent);
        }
    }

    /// Takes a forward step from the marked embedding.
    #[inline(always)]
    fn extend(&mut self, host: Host<'_>, parent: &[Node], step: Step, images: &mut Vec<Node>) {
        host.for_each_quad(parent[step.from as usize], |quad| {
            let fits = |at: usize| (quad.kinds[at] == step.kind) & self.marks.is_free(quad.targets[at]);
            let mut fitting = (0..4).fold(0_u32, |set, at| set | u32::from(fits(at)) << at);
            while fitting != 0 {
                let target = quad.targets[fitting.trailing_zeros() as usize % 4];
                fitting &= fitting - 1;
                if !self.marks.is_free(host.earlier_twin(target)) {
                    let start = images.len();
                    images.extend_from_slice(parent);
                    images.push(target);
                    self.marks.places[usize::from(target)] = self.marks.base + parent.len() as u64;
                    self.offers.note(host, &self.marks, &images[start..]);
                    self.marks.places[usize::from(target)] = 0;
                }
            }
        });
    }

    /// Whether the marked embedding grows just as an earlier one does. It may miss one.
    #[inline(always)]
    fn repeats(&mut self, parents: &[Node], position: usize) -> bool {
        let own = &parents[position..][..self.width];
        let covered = own.iter().fold(0_u16, |sum, &node| sum.wrapping_add(node.wrapping_mul(node ^ 0x5b)));
        let slot = usize::from(covered.wrapping_add(own[self.open[0]].wrapping_mul(97))) % SLOTS;
        let earlier = std::mem::replace(&mut self.slots[slot], position as u32) as usize;
        // The slot may be left from another graph or pattern.
        if earlier >= position || !earlier.is_multiple_of(self.width) {
            return false;
        }
        let other = &parents[earlier..][..self.width];
        self.open.iter().all(|&node| own[node] == other[node])
            && other.iter().all(|&node| !self.marks.is_free(node))
    }
}

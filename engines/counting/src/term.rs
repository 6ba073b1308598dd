//! Small graphs whose nodes and links carry tables. A homomorphism counts as the product of their numbers at its image.

use hassedb_containment::canonical_order;
use hassedb_graph::Monitor;

/// The most nodes of a pattern that is counted here.
pub(crate) const MAX_NODES: usize = 8;

/// A table, by its position in a [`Program`](crate::program::Program).
pub(crate) type Table = u32;
/// The table that is 1 everywhere.
pub(crate) const ONE: Table = 0;
pub(crate) const NO_LINK: Table = Table::MAX;

/// A set of a term's nodes.
pub(crate) type Set = u8;

pub(crate) fn members(set: Set) -> impl Iterator<Item = usize> + Clone {
    (0..MAX_NODES).filter(move |node| set >> node & 1 == 1)
}

pub(crate) fn set_of(nodes: impl IntoIterator<Item = usize>) -> Set {
    nodes.into_iter().fold(0, |set, node| set | 1 << node)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term {
    pub size: usize,
    /// How many of the first nodes are roots. The count is a number, or a table by the image of a root or of the arc between two.
    pub roots: usize,
    pub nodes: [Table; MAX_NODES],
    /// `links[a][b]` is read at the arc from the image of `a` to that of `b`.
    pub links: [[Table; MAX_NODES]; MAX_NODES],
}

impl Term {
    pub fn new(size: usize) -> Self {
        Self { size, roots: 0, nodes: [ONE; MAX_NODES], links: [[NO_LINK; MAX_NODES]; MAX_NODES] }
    }

    pub fn all(&self) -> Set {
        set_of(0..self.size)
    }

    pub fn set_plain_link(&mut self, a: usize, b: usize) {
        self.links[a][b] = ONE;
        self.links[b][a] = ONE;
    }

    pub fn is_linked(&self, a: usize, b: usize) -> bool {
        self.links[a][b] != NO_LINK
    }

    /// Each pair of nodes, once.
    pub fn pairs(&self) -> impl Iterator<Item = [usize; 2]> + Clone + use<> {
        (0..self.size).flat_map(|b| (0..b).map(move |a| [a, b]))
    }

    pub fn linked_pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        self.pairs().filter(|&[a, b]| self.is_linked(a, b))
    }

    pub fn neighbors(&self, node: usize) -> Set {
        set_of((0..self.size).filter(|&other| self.is_linked(node, other)))
    }

    pub fn neighbors_of_any(&self, nodes: Set) -> Set {
        members(nodes).fold(0, |set, node| set | self.neighbors(node))
    }

    /// The connected components among some nodes.
    pub fn components(&self, mut left: Set) -> Vec<Set> {
        let mut components = Vec::new();
        while left != 0 {
            let (mut component, mut frontier) = (0, 1 << left.trailing_zeros());
            while frontier != 0 {
                component |= frontier;
                frontier = self.neighbors_of_any(frontier) & left & !component;
            }
            components.push(component);
            left &= !component;
        }
        components
    }

    /// Every table on it but [`ONE`].
    pub fn tables(&self) -> impl Iterator<Item = Table> {
        self.nodes
            .iter()
            .chain(self.links.as_flattened())
            .copied()
            .filter(|&table| table != ONE && table != NO_LINK)
    }

    /// The part on some roots and those of `others` that are none.
    pub fn part(&self, roots: &[usize], others: Set) -> Self {
        let order: Vec<_> =
            roots.iter().copied().chain(members(others & !set_of(roots.iter().copied()))).collect();
        Self { roots: roots.len(), ..self.renumbered(&order) }
    }

    fn renumbered(&self, order: &[usize]) -> Self {
        let mut term = Self { roots: self.roots, ..Self::new(order.len()) };
        for (a, &old) in order.iter().enumerate() {
            term.nodes[a] = self.nodes[old];
            order.iter().enumerate().for_each(|(b, &other)| term.links[a][b] = self.links[old][other]);
        }
        term
    }

    /// The same with no table on its roots or between them.
    pub fn with_bare_roots(mut self) -> Self {
        self.nodes[..self.roots].fill(ONE);
        if self.roots == 2 {
            self.set_plain_link(0, 1);
        }
        self
    }

    /// The one numbering that all isomorphic terms get.
    pub fn canonical(&self) -> Self {
        if self.size <= self.roots + 1 {
            return *self;
        }
        let colour = |node: usize| (node.min(self.roots) as u64) << 32 | u64::from(self.nodes[node]);
        let mut tables = self.links.as_flattened().to_vec();
        tables.sort_unstable();
        let end = |a: usize, b: usize| {
            (a as u32, b as u32, tables.partition_point(|&it| it < self.links[a][b]) as u8)
        };
        let ends = self.linked_pairs().flat_map(|[a, b]| [end(a, b), end(b, a)]).collect();
        let colours: Vec<_> = (0..self.size).map(colour).collect();
        let order =
            canonical_order(&colours, ends, &Monitor::default()).expect("nothing stops it, and it is small");
        let mut order: Vec<_> = order.into_iter().map(|node| node as usize).collect();
        order.sort_by_key(|&node| node.min(self.roots));
        self.renumbered(&order)
    }

    /// Whether two nodes can swap places while all others stay.
    pub fn are_twins(&self, a: usize, b: usize) -> bool {
        let sees_alike =
            |other: usize| other == a || other == b || self.links[a][other] == self.links[b][other];
        self.nodes[a] == self.nodes[b]
            && self.links[a][b] == self.links[b][a]
            && (0..self.size).all(sees_alike)
    }

    /// The number of its automorphisms that fix the roots.
    pub fn automorphisms(&self) -> u128 {
        fn extend(term: &Term, images: &mut Vec<usize>) -> u128 {
            let node = images.len();
            if node == term.size {
                return 1;
            }
            let mut count = 0;
            for image in members(term.all() & !set_of(images.iter().copied())) {
                let keeps_links =
                    (0..node).all(|other| term.links[node][other] == term.links[image][images[other]]);
                if keeps_links && term.nodes[node] == term.nodes[image] {
                    images.push(image);
                    count += extend(term, images);
                    images.pop();
                }
            }
            count
        }
        extend(self, &mut (0..self.roots).collect())
    }
}

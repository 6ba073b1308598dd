//! Components under the elder rule: of two that meet, the one born later ends.

use hassedb_graph::UnionFind;

/// The root of each component is its eldest cell.
pub(crate) struct ElderForest<'a> {
    levels: &'a [u32],
    sets: UnionFind,
}

impl<'a> ElderForest<'a> {
    /// Every cell alone, born at its level.
    pub fn new(levels: &'a [u32]) -> Self {
        Self { levels, sets: UnionFind::new(levels.len()) }
    }

    #[inline]
    pub fn root(&mut self, cell: u32) -> u32 {
        self.sets.find(cell)
    }

    /// Joins the components of two cells, and gives the root of the one that ends, if they were apart.
    #[inline]
    pub fn join(&mut self, a: u32, b: u32) -> Option<u32> {
        let (a, b) = (self.root(a), self.root(b));
        let [elder, younger] = self.join_roots(a, b);
        (elder != younger).then_some(younger)
    }

    /// The same for two roots, which may be one. Gives the elder and then the younger.
    #[inline]
    pub fn join_roots(&mut self, a: u32, b: u32) -> [u32; 2] {
        let age = |cell: u32| u64::from(self.levels[cell as usize]) << 32 | u64::from(cell);
        let (elder, younger) = (age(a).min(age(b)) as u32, age(a).max(age(b)) as u32);
        self.sets.link(younger, elder);
        [elder, younger]
    }

    /// The root of each component.
    pub fn roots(&self) -> impl Iterator<Item = u32> {
        self.sets.roots()
    }
}

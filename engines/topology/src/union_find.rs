//! Components under the elder rule: of two that meet, the one born later ends.

/// Each component is led by its eldest cell. Paths are halved, so an operation takes O(log n) amortised.
pub(crate) struct Components<'a> {
    levels: &'a [u32],
    parents: Vec<u32>,
}

impl<'a> Components<'a> {
    /// Every cell alone, born at its level.
    pub fn new(levels: &'a [u32]) -> Self {
        Self { levels, parents: (0..levels.len() as u32).collect() }
    }

    #[inline]
    pub fn leader(&mut self, mut cell: u32) -> u32 {
        let mut parent = self.parents[cell as usize];
        // Most cells are within two steps of their leader, and take no unpredictable branch.
        loop {
            let grandparent = self.parents[parent as usize];
            self.parents[cell as usize] = grandparent;
            (cell, parent) = (grandparent, self.parents[grandparent as usize]);
            if parent == cell {
                return cell;
            }
        }
    }

    /// Joins the components of two cells, and gives the leader of the one that ends, if they were apart.
    #[inline]
    pub fn join(&mut self, a: u32, b: u32) -> Option<u32> {
        let (a, b) = (self.leader(a), self.leader(b));
        let [elder, younger] = self.join_leaders(a, b);
        (elder != younger).then_some(younger)
    }

    /// The same for two leaders, which may be one. Gives the elder and then the younger.
    #[inline]
    pub fn join_leaders(&mut self, a: u32, b: u32) -> [u32; 2] {
        let age = |cell: u32| u64::from(self.levels[cell as usize]) << 32 | u64::from(cell);
        let (elder, younger) = (age(a).min(age(b)) as u32, age(a).max(age(b)) as u32);
        self.parents[younger as usize] = elder;
        [elder, younger]
    }

    /// The leader of each component.
    pub fn leaders(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.parents).filter(|&(cell, &parent)| cell == parent).map(|(cell, _)| cell)
    }
}

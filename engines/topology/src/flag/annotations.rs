//! Pairs the critical simplices of one dimension with those of the next, by annotations (Dey, Fan and Wang).
//!
//! A simplex's *annotation* is the set of living classes whose cocycles hold it. One that makes a class is
//! that class; one that ends a class has none; the first of an apparent pair has the sum of the other facets
//! of the second. A critical simplex one dimension up ends the youngest class in the sum over its facets,
//! and that class stands for the rest of the sum from then on.
//!
//! Annotations are worked out only when a critical simplex needs them, and are brought up to date only when
//! it needs them again. So the cost follows the critical simplices, not the size of the complex.

use foldhash::HashMap;
use hassedb_cliques::{Budget, Result};
use hassedb_graph::Pulse;

use super::complex::{Complex, Simplex};

/// The simplex that makes a class, and the one that ends it if any does.
pub(super) type Pair<const W: usize> = (Simplex<W>, Option<Simplex<W>>);

/// The terms of annotations that take as much memory as a clique does.
const TERMS_PER_CLIQUE: usize = 8;

/// Pairs `births`, the simplices of a dimension that make classes, and leaves in `above`, the critical
/// simplices of the next, those that end none. All are in order of entry.
pub(super) fn pair<const W: usize>(
    complex: &Complex,
    dim: usize,
    births: &[Simplex<W>],
    above: &mut Vec<Simplex<W>>,
    budget: Budget,
    pulse: &mut Pulse<'_>,
) -> Result<Vec<Pair<W>>> {
    let mut pairs: Vec<_> = births.iter().map(|&birth| (birth, None)).collect();
    if births.is_empty() || above.is_empty() {
        return Ok(pairs);
    }
    let mut annotations = Annotations::new(complex, dim, births, budget);
    let (mut born, mut left) = (0, 0);
    for at in 0..above.len() {
        let simplex = above[at];
        born += births[born..].iter().take_while(|birth| birth[0] <= simplex[0]).count();
        let any_alive = born > annotations.deaths as usize;
        match if any_alive { annotations.end_youngest(&simplex, pulse)? } else { None } {
            Some(class) => pairs[class as usize].1 = Some(simplex),
            None => (above[left], left) = (simplex, left + 1),
        }
    }
    above.truncate(left);
    Ok(pairs)
}

/// A simplex that has been met. Classes are numbered as the cells that make them, which come first.
#[derive(Clone, Default)]
struct Cell {
    /// Earlier cells whose annotations add up to this one's. Unused while it is a living class.
    terms: Vec<u32>,
    /// The number of deaths when its terms were last known to be living classes.
    current_at: Option<u32>,
}

struct Annotations<'a, const W: usize> {
    complex: &'a Complex,
    dim: usize,
    numbers: Numbers<W>,
    cells: Vec<Cell>,
    /// Cells whose terms are still to be found, each with the cofacet that gives them.
    unexplored: Vec<(u32, Simplex<W>)>,
    alive: Vec<bool>,
    deaths: u32,
    /// Whether each class is in the sum being formed; false between sums.
    odd: Vec<bool>,
    sum: Vec<u32>,
    stack: Vec<u32>,
    stored_terms: usize,
    budget: Budget,
}

/// Stands for any simplex that ends a class.
const ZERO: u32 = u32::MAX;
const UNMET: u32 = u32::MAX - 1;

/// The cell of each simplex that has been met.
enum Numbers<const W: usize> {
    ByPlace(Vec<u32>),
    BySimplex(HashMap<Simplex<W>, u32>),
}

impl<const W: usize> Numbers<W> {
    fn new(complex: &Complex, dim: usize, births: &[Simplex<W>]) -> Self {
        let mut numbers = match dim {
            1 => Self::ByPlace(vec![UNMET; complex.order.len()]),
            _ => Self::BySimplex(HashMap::with_capacity_and_hasher(8 * births.len(), Default::default())),
        };
        (0..).zip(births).for_each(|(class, &birth)| *numbers.slot(birth) = class);
        numbers
    }

    #[inline]
    fn slot(&mut self, simplex: Simplex<W>) -> &mut u32 {
        match self {
            Self::ByPlace(cells) => &mut cells[simplex[0] as usize],
            Self::BySimplex(cells) => cells.entry(simplex).or_insert(UNMET),
        }
    }
}

impl<'a, const W: usize> Annotations<'a, W> {
    fn new(complex: &'a Complex, dim: usize, births: &[Simplex<W>], budget: Budget) -> Self {
        Self {
            complex,
            dim,
            numbers: Numbers::new(complex, dim, births),
            cells: vec![Cell::default(); births.len()],
            unexplored: Vec::new(),
            alive: vec![true; births.len()],
            deaths: 0,
            odd: vec![false; births.len()],
            sum: Vec::new(),
            stack: Vec::new(),
            stored_terms: 0,
            budget,
        }
    }

    /// Ends the youngest class in the boundary of a simplex, if there is one.
    fn end_youngest(&mut self, simplex: &Simplex<W>, pulse: &mut Pulse<'_>) -> Result<Option<u32>> {
        let facets = self.facets(simplex, ZERO);
        while let Some((cell, cofacet)) = self.unexplored.pop() {
            pulse.step(32)?;
            self.cells[cell as usize].terms = self.facets(&cofacet, cell);
        }
        self.stack.extend(&facets);
        self.refresh(pulse)?;
        self.add_up(&facets);

        let Some(at) = (0..self.sum.len()).max_by_key(|&at| self.sum[at]) else { return Ok(None) };
        let youngest = self.sum.swap_remove(at);
        self.alive[youngest as usize] = false;
        self.deaths += 1;
        self.store_sum(youngest, facets)?;
        Ok(Some(youngest))
    }

    /// The cells of the facets of a simplex, but for one, and for those that have no annotation.
    fn facets(&mut self, simplex: &Simplex<W>, except: u32) -> Vec<u32> {
        let mut cells = Vec::new();
        self.complex.facets(simplex, self.dim + 1, |facet| {
            let cell = self.numbers.slot(facet);
            if *cell == UNMET {
                *cell = self.complex.apparent_cofacet(&facet, self.dim).map_or(ZERO, |cofacet| {
                    self.unexplored.push((self.cells.len() as u32, cofacet));
                    self.cells.push(Cell::default());
                    self.cells.len() as u32 - 1
                });
            }
            if *cell != ZERO && *cell != except {
                cells.push(*cell);
            }
        });
        cells
    }

    #[inline]
    fn is_alive(&self, cell: u32) -> bool {
        self.alive.get(cell as usize) == Some(&true)
    }

    #[inline]
    fn is_current(&self, cell: u32) -> bool {
        self.is_alive(cell) || self.cells[cell as usize].current_at == Some(self.deaths)
    }

    /// Rewrites the cells on the stack in living classes, and first the cells that they are written in.
    fn refresh(&mut self, pulse: &mut Pulse<'_>) -> Result<()> {
        while let Some(&cell) = self.stack.last() {
            if self.is_current(cell) {
                self.stack.pop();
                continue;
            }
            let terms = std::mem::take(&mut self.cells[cell as usize].terms);
            let depth = self.stack.len();
            pulse.step(terms.len() + 1)?;
            let mut all_alive = true;
            for &term in &terms {
                if !self.is_alive(term) {
                    all_alive = false;
                    if !self.is_current(term) {
                        self.stack.push(term);
                    }
                }
            }
            if all_alive || self.stack.len() > depth {
                self.cells[cell as usize] = Cell { terms, current_at: all_alive.then_some(self.deaths) };
            } else {
                self.add_up(&terms);
                self.store_sum(cell, terms)?;
            }
        }
        Ok(())
    }

    /// Forms the sum of the annotations of some cells, which are current.
    fn add_up(&mut self, cells: &[u32]) {
        self.sum.clear();
        for &cell in cells {
            if self.is_alive(cell) {
                self.sum.push(cell);
            } else {
                self.sum.extend_from_slice(&self.cells[cell as usize].terms);
            }
        }
        self.sum.iter().for_each(|&class| self.odd[class as usize] ^= true);
        let mut kept = 0;
        for at in 0..self.sum.len() {
            let class = self.sum[at];
            self.sum[kept] = class;
            kept += usize::from(std::mem::take(&mut self.odd[class as usize]));
        }
        self.sum.truncate(kept);
    }

    fn store_sum(&mut self, cell: u32, mut terms: Vec<u32>) -> Result<()> {
        let had = terms.capacity();
        self.sum.clone_into(&mut terms);
        self.stored_terms += terms.capacity() - had;
        self.cells[cell as usize] = Cell { terms, current_at: Some(self.deaths) };
        let memory = self.stored_terms / TERMS_PER_CLIQUE;
        self.budget.admit(memory as f64, || "cliques' worth of memory in cocycles so far".to_owned())
    }
}

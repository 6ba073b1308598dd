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
use hassedb_graph::{Monitor, Pulse, Reservation};

use super::complex::{Complex, Simplex};

/// The simplex that makes a class, and the one that ends it if any does.
pub(super) type Pair<const W: usize> = (Simplex<W>, Option<Simplex<W>>);

/// The terms of annotations that take as much memory as a clique does.
const TERMS_PER_CLIQUE: usize = 8;
/// A cell, its first terms, and its share of the table of numbers.
const BYTES_PER_CELL: usize = 96;

/// A simplex that has been met. Classes are numbered as the cells that make them, which come first.
#[derive(Clone, Default)]
struct Cell {
    /// Earlier cells whose annotations add up to this one's. Unused while it is a living class.
    terms: Vec<u32>,
    /// The number of deaths when its terms were last known to be living classes.
    current_at: Option<u32>,
}

pub(super) struct Annotations<'a, const W: usize> {
    complex: &'a Complex,
    dim: usize,
    /// One for each class, in order of birth.
    pairs: Vec<Pair<W>>,
    /// The first class that has not died.
    eldest: usize,
    /// The simplices that were offered and ended no class, if those are wanted.
    unpaired: Option<Vec<Simplex<W>>>,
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
    memory: Reservation,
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
    /// `births` are the simplices of a dimension that make classes, in order of entry.
    pub fn new(
        complex: &'a Complex,
        dim: usize,
        births: &[Simplex<W>],
        is_last: bool,
        budget: Budget,
        monitor: &Monitor,
    ) -> Self {
        Self {
            complex,
            dim,
            pairs: births.iter().map(|&birth| (birth, None)).collect(),
            eldest: 0,
            unpaired: (!is_last).then(Vec::new),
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
            memory: monitor.reservation(),
        }
    }

    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The place at which the eldest living class is born. No earlier simplex has an annotation.
    #[inline]
    fn eldest_place(&self) -> Option<u32> {
        self.pairs.get(self.eldest).map(|(birth, _)| birth[0])
    }

    #[inline]
    fn is_any_alive(&self, place: u32) -> bool {
        self.eldest_place().is_some_and(|eldest| eldest <= place)
    }

    /// Whether the critical simplices that enter at a place have to be offered.
    #[inline]
    pub fn wants(&self, place: u32) -> bool {
        self.unpaired.is_some() || self.is_any_alive(place)
    }

    /// Takes the next critical simplex of the dimension above.
    pub fn offer(&mut self, simplex: Simplex<W>, pulse: &mut Pulse<'_>) -> Result<()> {
        if self.is_any_alive(simplex[0])
            && let Some(class) = self.end_youngest(&simplex, pulse)?
        {
            self.pairs[class as usize].1 = Some(simplex);
            self.eldest += self.alive[self.eldest..].iter().take_while(|&&alive| !alive).count();
        } else if let Some(unpaired) = &mut self.unpaired {
            unpaired.push(simplex);
            self.memory.grow(size_of::<Simplex<W>>())?;
            self.budget.admit(unpaired.len() as f64, || {
                format!("unpaired cliques of {} nodes so far", self.dim + 2)
            })?;
        }
        Ok(())
    }

    /// The pairs, and the simplices that make the classes of the dimension above.
    pub fn finish(self) -> (Vec<Pair<W>>, Vec<Simplex<W>>) {
        (self.pairs, self.unpaired.unwrap_or_default())
    }

    /// Ends the youngest class in the boundary of a simplex, if there is one.
    fn end_youngest(&mut self, simplex: &Simplex<W>, pulse: &mut Pulse<'_>) -> Result<Option<u32>> {
        let facets = self.facets(simplex, ZERO);
        while let Some((cell, cofacet)) = self.unexplored.pop() {
            pulse.step(32)?;
            self.memory.grow(BYTES_PER_CELL)?;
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
        let (mut cells, eldest) = (Vec::new(), self.eldest_place().unwrap_or(u32::MAX));
        self.complex.facets(simplex, self.dim + 1, |facet| {
            if facet[0] < eldest {
                return;
            }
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
        self.memory.grow((terms.capacity() - had) * size_of::<u32>())?;
        self.cells[cell as usize] = Cell { terms, current_at: Some(self.deaths) };
        let memory = self.stored_terms / TERMS_PER_CLIQUE;
        self.budget.admit(memory as f64, || "cliques' worth of memory in cocycles so far".to_owned())
    }
}

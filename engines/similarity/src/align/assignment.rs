//! The assignment problem, by shortest augmenting paths (Jonker and Volgenant, 1987).
//!
//! Each row takes a column of its own, but any number may take the *spare* column. The prices prove the optimum: taking
//! a column raises the total by at least that cell's cost, plus the column's price, less the row's.

use hassedb_graph::{Interrupted, Pulse};

use super::matrix::{Matrix, NEVER, padded};

const NOBODY: usize = usize::MAX;

pub(super) struct Assignment {
    pub costs: Matrix,
    spare: usize,
    /// By row.
    pub columns: Vec<usize>,
    row_prices: Vec<i32>,
    column_prices: Vec<i32>,
    /// By column: its row.
    owners: Vec<usize>,
    /// By column: 0 if it is free, 1 if it has a row, and far more once a path has reached it.
    states: Vec<i32>,
    /// By column: the length of the shortest path to it, and the row before it on that path.
    distances: Vec<i32>,
    previous: Vec<i32>,
    reached: Vec<usize>,
    waiting: Vec<usize>,
}

/// The least of some costs, and a free column that has it or else any that has. `likely` is tried first.
#[inline(always)]
fn cheapest(costs: &[i32], states: &[i32], likely: usize) -> (i32, bool, usize) {
    let states = &states[..costs.len()];
    let key = |column: usize| 2 * costs[column] + states[column];
    let least = (0..costs.len()).map(key).fold(i32::MAX, i32::min);
    let column = if key(likely) == least {
        Some(likely)
    } else {
        (0..costs.len()).find(|&column| key(column) == least)
    };
    (least / 2, least % 2 == 0, column.unwrap_or(likely))
}

/// Shortens the paths to the columns by those through a row.
#[inline(always)]
fn relax(
    row: usize,
    offset: i32,
    costs: &[i32],
    prices: &[i32],
    distances: &mut [i32],
    previous: &mut [i32],
) {
    for ((distance, previous), (cost, price)) in
        distances.iter_mut().zip(previous).zip(costs.iter().zip(prices))
    {
        let through = offset + cost + price;
        let is_shorter = -i32::from(through < *distance);
        *previous = *previous & !is_shorter | row as i32 & is_shorter;
        *distance = through.min(*distance);
    }
}

impl Assignment {
    /// With room for so many rows. The spare column is the last.
    pub fn new(rows: usize, columns: usize) -> Self {
        let by_column = || vec![0; padded(columns)];
        Self {
            costs: Matrix::new(rows, columns, NEVER),
            spare: columns - 1,
            columns: vec![0; rows],
            row_prices: vec![0; rows],
            column_prices: by_column(),
            owners: vec![NOBODY; columns],
            states: by_column(),
            distances: by_column(),
            previous: by_column(),
            reached: Vec::with_capacity(rows),
            waiting: Vec::with_capacity(rows),
        }
    }

    /// Starts again with no rows.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.column_prices.fill(0);
        self.states.fill(0);
        self.waiting.clear();
    }

    /// Takes in the next row, whose costs are filled in, and returns the least of them. It gets the likely column if
    /// that is as good as any.
    #[inline(always)]
    pub fn add_row(&mut self, row: usize, likely: usize) -> i32 {
        let (cost, is_free, column) = cheapest(self.costs.row(row), &self.states, likely);
        self.row_prices[row] = cost;
        if is_free {
            self.give(column, row);
        } else {
            self.waiting.push(row);
        }
        cost
    }

    #[inline(always)]
    fn give(&mut self, column: usize, row: usize) {
        self.columns[row] = column;
        self.owners[column] = row;
        self.states[column] = i32::from(column != self.spare);
    }

    /// What the best assignment costs beyond the least cost of each row, unless that is more than `slack`.
    #[inline(always)]
    pub fn finish(&mut self, slack: i32, pulse: &mut Pulse<'_>) -> Result<Option<i32>, Interrupted> {
        let mut more = 0;
        while let Some(row) = self.waiting.pop() {
            let Some(length) = self.augment(row, slack - more) else { return Ok(None) };
            pulse.step(self.reached.len() * self.states.len())?;
            more += length;
        }
        Ok(Some(more))
    }

    /// Gives a row a column by the shortest path to a free one, and returns its length, if that is within `slack`.
    #[inline(always)]
    fn augment(&mut self, start: usize, slack: i32) -> Option<i32> {
        const REACHED: i32 = 4 * NEVER;

        let width = self.costs.width();
        self.distances.fill(NEVER);
        self.reached.clear();
        let (mut row, mut length) = (start, 0);
        let end = loop {
            let offset = length - self.row_prices[row];
            let (distances, previous) = (&mut self.distances[..width], &mut self.previous[..width]);
            relax(row, offset, self.costs.row(row), &self.column_prices[..width], distances, previous);
            let (distance, is_free, column) = cheapest(distances, &self.states, 0);
            length = distance;
            if length > slack {
                return None;
            } else if is_free {
                break column;
            }
            self.states[column] = REACHED;
            self.reached.push(column);
            row = self.owners[column];
        };

        self.row_prices[start] += length;
        for &column in &self.reached {
            let rise = length - self.distances[column];
            self.column_prices[column] += rise;
            self.row_prices[self.owners[column]] += rise;
            self.states[column] = 1;
        }
        let mut column = end;
        loop {
            let row = self.previous[column] as usize;
            let given_up = self.columns[row];
            self.give(column, row);
            if row == start {
                return Some(length);
            }
            column = given_up;
        }
    }

    /// For each column, the least by which the total rises if a row takes it.
    #[inline(always)]
    pub fn rises(&self, row: usize) -> impl Iterator<Item = i32> {
        let (costs, own) = (self.costs.row(row), self.row_prices[row]);
        costs.iter().zip(&self.column_prices[..costs.len()]).map(move |(cost, price)| cost + price - own)
    }
}

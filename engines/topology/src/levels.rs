//! Values as small integers, so that everything after is a counting sort and a comparison of ranks.

/// Whether small values enter first, or large ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// Sublevel sets.
    #[default]
    Rising,
    /// Superlevel sets.
    Falling,
}

impl Direction {
    /// A value as a time, which always rises; or a time as a value.
    #[inline]
    pub fn turn(self, value: f64) -> f64 {
        // Adding zero turns -0.0 into 0.0.
        (if self == Self::Rising { value } else { -value }) + 0.0
    }
}

/// The value of each level, in order of entry. A level may be unused.
#[derive(Clone, Debug)]
pub(crate) struct Scale {
    pub values: Vec<f64>,
    pub direction: Direction,
}

/// The level at which each of some cells enters.
#[derive(Clone, Debug)]
pub struct Levels {
    pub(crate) scale: Scale,
    pub(crate) cells: Vec<u32>,
}

impl Levels {
    /// From each cell's value, which must be finite.
    pub fn new(values: &[f64], direction: Direction) -> Self {
        let (low, high) =
            values.iter().fold((f64::MAX, f64::MIN), |(low, high), &v| (v.min(low), v.max(high)));
        let is_whole = |&value: &f64| f64::from(value as i32) == value;
        let levels = if is_dense(high - low, values.len()) && values.iter().all(is_whole) {
            let cells = values.iter().map(|value| (value - low) as u32).collect();
            Self::rising((0..=(high - low) as u32).map(|level| low + f64::from(level)).collect(), cells)
        } else {
            Self::by_sorting(values)
        };
        levels.toward(direction)
    }

    /// From each cell's value, where that is a count.
    pub fn from_counts(counts: &[u32], direction: Direction) -> Self {
        let high = counts.iter().copied().max().unwrap_or(0);
        let levels = if is_dense(high.into(), counts.len()) {
            Self::rising((0..high + 1).map(f64::from).collect(), counts.to_vec())
        } else {
            Self::by_sorting(&counts.iter().map(|&count| count.into()).collect::<Vec<_>>())
        };
        levels.toward(direction)
    }

    fn rising(values: Vec<f64>, cells: Vec<u32>) -> Self {
        Self { scale: Scale { values, direction: Direction::Rising }, cells }
    }

    fn by_sorting(values: &[f64]) -> Self {
        // Words sort fastest, so a cell's number takes the place of its value's last bits.
        let number = (values.len().next_power_of_two() - 1) as i64;
        let mut order: Vec<_> =
            (0..).zip(values).map(|(cell, &value)| ordinal(value + 0.0) & !number | cell).collect();
        order.sort_unstable();
        let value = |word: &i64| values[(word & number) as usize] + 0.0;
        for close in order.chunk_by_mut(|a, b| a | number == b | number).filter(|close| close.len() > 1) {
            close.sort_unstable_by_key(|word| ordinal(value(word)));
        }

        let mut distinct = Vec::with_capacity(values.len());
        let mut cells = vec![0; values.len()];
        for word in &order {
            if distinct.last() != Some(&value(word)) {
                distinct.push(value(word));
            }
            cells[(word & number) as usize] = distinct.len() as u32 - 1;
        }
        Self::rising(distinct, cells)
    }

    /// The same values, entering in the given direction.
    pub(crate) fn toward(mut self, direction: Direction) -> Self {
        if direction != self.scale.direction {
            let count = self.scale.values.len() as u32;
            self.cells.iter_mut().for_each(|level| *level = count - 1 - *level);
            self.scale.values.reverse();
            self.scale.direction = direction;
        }
        self
    }

    /// The value of one cell; infinity if it never enters.
    pub fn value(&self, cell: u32) -> f64 {
        self.scale.value(self.cells[cell as usize])
    }

    /// The value of each cell that enters.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.cells.iter().filter_map(|&level| self.scale.values.get(level as usize).copied())
    }
}

/// Integers that are ordered as the floats are, with -0.0 before 0.0.
#[inline(always)]
pub(crate) fn ordinal(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// Whether whole values so far apart are worth a level for every integer between.
fn is_dense(spread: f64, cells: usize) -> bool {
    (0.0..=(2 * cells + 64).min(1 << 30) as f64).contains(&spread)
}

/// The cells in order of level, and of number within a level.
pub(crate) fn entry_order(cells: &[u32], scale: &Scale) -> Vec<u32> {
    let mut cursors = vec![0_u32; scale.values.len()];
    cells.iter().for_each(|&level| cursors[level as usize] += 1);
    let mut total = 0;
    cursors.iter_mut().for_each(|cursor| (*cursor, total) = (total, total + *cursor));
    let mut order = vec![0; cells.len()];
    for (cell, &level) in (0..).zip(cells) {
        order[cursors[level as usize] as usize] = cell;
        cursors[level as usize] += 1;
    }
    order
}

/// The floats that a network computes in.
pub trait Ranked: Copy + PartialOrd {
    /// Levels that are ordered as the values are, but need not be consecutive.
    fn ranks(values: &[Self]) -> Vec<u32>;
}

/// These take no sort to find.
impl Ranked for f32 {
    fn ranks(values: &[Self]) -> Vec<u32> {
        let rank = |bits: u32| bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
        values.iter().map(|value| rank((value + 0.0).to_bits())).collect()
    }
}

impl Ranked for f64 {
    fn ranks(values: &[Self]) -> Vec<u32> {
        Levels::by_sorting(values).cells
    }
}

/// As [`entry_order`], for [`Ranked::ranks`].
pub(crate) fn sorted_cells(ranks: &[u32]) -> Vec<u32> {
    let mut words: Vec<_> = (0..).zip(ranks).map(|(cell, &rank)| u64::from(rank) << 32 | cell).collect();
    words.sort_unstable();
    words.into_iter().map(|word| word as u32).collect()
}

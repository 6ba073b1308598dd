//! Tables of costs, whose rows are padded to fill vector registers.

const LANES: usize = 8;

/// The cost of what is not allowed. A few of these add up without overflow.
pub(super) const NEVER: i32 = 1 << 27;

pub(super) fn padded(columns: usize) -> usize {
    columns.next_multiple_of(LANES)
}

pub(super) struct Matrix {
    width: usize,
    cells: Vec<i32>,
}

impl Matrix {
    pub fn bytes(rows: usize, columns: usize) -> usize {
        rows.saturating_mul(padded(columns) * size_of::<i32>())
    }

    pub fn new(rows: usize, columns: usize, value: i32) -> Self {
        Self { width: padded(columns), cells: vec![value; rows * padded(columns)] }
    }

    /// Tells the compiler that no remainder is left after the vectors.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width / LANES * LANES
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[i32] {
        &self.cells[row * self.width..][..self.width()]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [i32] {
        let width = self.width();
        &mut self.cells[row * self.width..][..width]
    }
}

impl std::ops::Index<[usize; 2]> for Matrix {
    type Output = i32;

    #[inline(always)]
    fn index(&self, [row, column]: [usize; 2]) -> &i32 {
        &self.cells[row * self.width + column]
    }
}

impl std::ops::IndexMut<[usize; 2]> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, [row, column]: [usize; 2]) -> &mut i32 {
        &mut self.cells[row * self.width + column]
    }
}

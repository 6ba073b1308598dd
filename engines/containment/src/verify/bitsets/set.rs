//! Sets of nodes in a fixed number of words.

use std::hint::select_unpredictable;

#[derive(Clone, Copy)]
pub(crate) struct Set<const W: usize>(pub [u64; W]);

impl<const W: usize> Set<W> {
    pub const ALL: Self = Self([u64::MAX; W]);

    /// The set of one member. It is cut from a table, as picking a word by its index would force the other
    /// operand out of the registers.
    #[inline(always)]
    pub fn of(member: usize) -> Self {
        static BITS: [[u64; 32]; 64] = {
            let mut table = [[0; 32]; 64];
            let mut bit = 0;
            while bit < 64 {
                table[bit][16] = 1 << bit;
                bit += 1;
            }
            table
        };

        Self(std::array::from_fn(|word| match W {
            1 => 1 << (member % 64),
            _ => BITS[member % 64][16 - member / 64 % 16 + word],
        }))
    }

    #[inline(always)]
    pub fn toggle(&mut self, member: usize) {
        let bit = Self::of(member);
        *self = Self(std::array::from_fn(|word| self.0[word] ^ bit.0[word]));
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The union of the members' rows.
    #[inline(always)]
    pub fn neighbors(self, rows: &[[u64; W]]) -> Self {
        let mut union = [0; W];
        for (first, mut word) in (0..).step_by(64).zip(self.0) {
            while word != 0 {
                let row = &rows[first + word.trailing_zeros() as usize];
                union = std::array::from_fn(|at| union[at] | row[at]);
                word &= word - 1;
            }
        }
        Self(union)
    }

    /// Removes and returns the least member, which must exist.
    #[inline(always)]
    pub fn pop(&mut self) -> usize {
        let least = if W > 2 {
            let occupied = (0..W).fold(0u32, |set, word| set | u32::from(self.0[word] != 0) << word);
            let word = occupied.trailing_zeros() as usize % W;
            64 * word + self.0[word].trailing_zeros() as usize
        } else {
            let high = W > 1 && self.0[0] == 0;
            64 * usize::from(high)
                + select_unpredictable(high, self.0[W - 1], self.0[0]).trailing_zeros() as usize
        };
        match W {
            1 => self.0[0] &= self.0[0] - 1,
            _ => self.toggle(least),
        }
        least
    }
}

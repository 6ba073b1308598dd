//! Numbers in groups of eight, which fill a cache line and the widest vector register.

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

pub(crate) const LANES: usize = 8;

/// A slice of these is a signal of width [`LANES`], each of whose rows is one cache line.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub [f64; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn from_fn(lane: impl FnMut(usize) -> f64) -> Self {
        // This emits nothing. It stops the compiler from vectorising a loop across its groups, with gathers, when
        // each group is a vector already.
        std::hint::black_box(());
        Self(std::array::from_fn(lane))
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

macro_rules! lanewise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|lane| self.0[lane].$method(other.0[lane]))
            }
        }

        impl $operator<f64> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self([other; LANES]))
            }
        }
    )*};
}

lanewise!(Add add, Sub sub, Mul mul);

/// The dot product of each column of one signal with the same column of another.
#[inline(always)]
pub(crate) fn dots(a: &[Lanes], b: &[Lanes]) -> Lanes {
    let mut sum = Lanes::default();
    for (&a, &b) in a.iter().zip(b) {
        sum = sum + a * b;
    }
    sum
}

#[inline(always)]
pub(crate) fn flat(rows: &[Lanes]) -> &[f64] {
    bytemuck::cast_slice(rows)
}

#[inline(always)]
pub(crate) fn flat_mut(rows: &mut [Lanes]) -> &mut [f64] {
    bytemuck::cast_slice_mut(rows)
}

/// Does a job for each of `0..count`, in parallel if they are about a graph of enough nodes.
pub(crate) fn for_panels<T: Send, E: Send>(
    nodes: usize,
    count: usize,
    job: impl Fn(usize) -> Result<T, E> + Send + Sync,
) -> Result<Vec<T>, E> {
    use rayon::prelude::*;
    if nodes >= crate::PARALLEL_NODES {
        (0..count).into_par_iter().map(job).collect()
    } else {
        (0..count).map(job).collect()
    }
}

/// For each lane, ones from that lane on.
pub(crate) const FROM_LANE: [Lanes; LANES + 1] = {
    let mut masks = [Lanes([0.0; LANES]); LANES + 1];
    let mut cell = 0;
    while cell < LANES * LANES {
        masks[cell / LANES].0[cell % LANES] = if cell % LANES >= cell / LANES { 1.0 } else { 0.0 };
        cell += 1;
    }
    masks
};

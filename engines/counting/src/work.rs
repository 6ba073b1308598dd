//! The numbers that are counted in, and a loop over the nodes that threads share.

use std::iter::Sum;
use std::num::Wrapping;
use std::ops::{Add, AddAssign, Mul, MulAssign};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hassedb_graph::{Interrupted, Monitor, Pulse};
use rayon::prelude::*;

pub(crate) type Result<T> = std::result::Result<T, Interrupted>;

/// An unsigned integer that is wide enough for every table. Only their signed combination may wrap, and it wraps back.
pub(crate) trait Count:
    Copy + Default + Eq + Send + Sync + Add<Output = Self> + Mul<Output = Self> + AddAssign + MulAssign + Sum
{
    const ZERO: Self;
    const ONE: Self;

    /// The number, modulo the width.
    fn of(number: u128) -> Self;

    fn widened(self) -> u128;

    #[inline]
    fn of_size(size: usize) -> Self {
        Self::of(size as u128)
    }

    #[inline]
    fn pow(self, power: usize) -> Self {
        (1..power).fold(self, |product, _| product * self)
    }
}

macro_rules! count {
    ($($integer:ty),*) => {$(
        impl Count for Wrapping<$integer> {
            const ZERO: Self = Self(0);
            const ONE: Self = Self(1);

            #[inline]
            fn of(number: u128) -> Self {
                Self(number as $integer)
            }

            #[inline]
            fn widened(self) -> u128 {
                self.0 as u128
            }
        }
    )*};
}

count!(u64, u128);

pub(crate) fn factorial(number: usize) -> usize {
    (1..=number).product()
}

/// The surroundings of a count.
#[derive(Clone, Copy, Debug)]
pub struct Work<'a> {
    /// It is polled, and counts the memory.
    pub monitor: &'a Monitor,
    /// Whether it runs in a pool, all of whose threads it may use.
    pub is_pooled: bool,
}

impl Work<'_> {
    /// A table of `size` numbers, to which `visit` adds for each of so many nodes, the highest first. Each thread has a
    /// table of its own and a state of `state_bytes`, so there are only as many threads as memory allows.
    pub(crate) fn sum_over<T: Count, S>(
        self,
        nodes: usize,
        size: usize,
        state_bytes: usize,
        state: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, u32, &mut [T], &mut Pulse<'_>) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let bytes = state_bytes + size * size_of::<T>();
        let affordable = (self.monitor.memory_limit() / 4 / bytes.max(1)).max(1);
        let threads = if self.is_pooled { rayon::current_num_threads().min(affordable) } else { 1 };
        let _held = self.monitor.reserve(threads * bytes)?;

        let taken = AtomicUsize::new(0);
        let share = |_| {
            let (mut state, mut table, pulse) = (state(), vec![T::ZERO; size], &mut Pulse::new(self.monitor));
            loop {
                // Shares grow as degrees fall.
                let count = (taken.load(Relaxed) / 64).clamp(1, 1024);
                let first = taken.fetch_add(count, Relaxed);
                if first >= nodes {
                    return Ok(table);
                }
                pulse.step(count)?;
                for rank in first..nodes.min(first + count) {
                    visit(&mut state, (nodes - 1 - rank) as u32, &mut table, pulse)?;
                }
            }
        };
        if threads == 1 {
            return share(0);
        }
        let add = |mut sum: Vec<T>, more: Vec<T>| {
            sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            Ok(sum)
        };
        (0..threads).into_par_iter().with_max_len(1).map(share).try_reduce_with(add).unwrap_or(Ok(Vec::new()))
    }
}

/// A number for each node, most of them zero, with a list of the others.
#[derive(Default)]
pub(crate) struct Sparse<T> {
    pub values: Vec<T>,
    /// It has a spare place at its end.
    nodes: Vec<u32>,
    count: usize,
}

impl<T: Count> Sparse<T> {
    pub fn bytes(nodes: usize) -> usize {
        nodes * (size_of::<T>() + size_of::<u32>())
    }

    pub fn new(nodes: usize) -> Self {
        Self { values: vec![T::ZERO; nodes], nodes: vec![0; nodes + 1], count: 0 }
    }

    /// Adds a number that is not zero at each of some nodes.
    #[inline]
    pub fn add(&mut self, nodes: &[u32], amount: T) {
        let (values, support, mut count) = (&mut self.values[..], &mut self.nodes[..], self.count);
        for &node in nodes {
            let value = &mut values[node as usize];
            support[count] = node;
            count += usize::from(*value == T::ZERO);
            *value += amount;
        }
        self.count = count;
    }

    /// The nodes whose numbers are not zero.
    #[inline]
    pub fn support(&self) -> &[u32] {
        &self.nodes[..self.count]
    }

    /// The sum of the numbers at some nodes.
    #[inline]
    pub fn sum(&self, nodes: &[u32]) -> T {
        nodes.iter().map(|&node| self.values[node as usize]).sum()
    }

    #[inline]
    pub fn raise(&mut self, power: usize) {
        for &node in &self.nodes[..if power > 1 { self.count } else { 0 }] {
            self.values[node as usize] = self.values[node as usize].pow(power);
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.nodes[..std::mem::take(&mut self.count)]
            .iter()
            .for_each(|&node| self.values[node as usize] = T::ZERO);
    }
}

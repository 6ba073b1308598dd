//! Lists of numbers: a byte for their width, then the lowest byte of every number, then the next, and so on.

use super::{DamagedBlock, Result};
use crate::NodeId;

pub(super) fn put(bytes: &mut Vec<u8>, numbers: &[u32]) {
    let bits = numbers.iter().fold(0, |all, number| all | number);
    let width = (u32::BITS - bits.leading_zeros()).div_ceil(8);
    bytes.push(width as u8);
    bytes.reserve(width as usize * numbers.len());
    (0..width).for_each(|plane| bytes.extend(numbers.iter().map(|number| (number >> (8 * plane)) as u8)));
}

/// Where a list lies in some bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Numbers {
    start: usize,
    length: usize,
    width: usize,
}

impl Numbers {
    /// The list of a given length at `next`, which moves past it.
    pub fn take(bytes: &[u8], next: &mut usize, length: usize) -> Result<Self> {
        let width = bytes.get(*next).filter(|&&width| width <= 4).ok_or(DamagedBlock)?;
        let list = Self { start: *next + 1, length, width: usize::from(*width) };
        *next = list.start + list.width * length;
        if *next <= bytes.len() { Ok(list) } else { Err(DamagedBlock) }
    }

    pub fn is_all_zero(&self) -> bool {
        self.width == 0
    }

    #[inline]
    pub fn get(&self, bytes: &[u8], at: usize) -> u32 {
        let byte = |plane: usize| u32::from(bytes[self.start + plane * self.length + at]) << (8 * plane);
        if self.width == 1 { byte(0) } else { (0..self.width).map(byte).sum() }
    }

    pub fn to_vec(self, bytes: &[u8]) -> Vec<u32> {
        let mut numbers = vec![0; self.length];
        for plane in 0..self.width {
            let plane_bytes = &bytes[self.start + plane * self.length..];
            for (number, &byte) in numbers.iter_mut().zip(plane_bytes) {
                *number |= u32::from(byte) << (8 * plane);
            }
        }
        numbers
    }
}

/// One node less another, with the sign moved to the lowest bit.
#[inline]
pub(super) fn step(from: NodeId, to: NodeId) -> u32 {
    let step = to.0.wrapping_sub(from.0).cast_signed();
    (step << 1 ^ step >> 31).cast_unsigned()
}

/// The node that a [`step`] leads to.
#[inline]
pub(super) fn follow(from: NodeId, step: u32) -> NodeId {
    NodeId(from.0.wrapping_add(step >> 1 ^ (step & 1).wrapping_neg()))
}

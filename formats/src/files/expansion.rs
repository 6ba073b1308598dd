//! The limit on what a file may unpack to.

use std::io::{self, Read};

/// Real collections pack to a fiftieth of their size at best, and bombs to a thousandth or less.
pub(super) const MAX_RATIO: u64 = 250;
/// Small files, and constant ones such as a TU set's labels, pack much better, and do no harm.
const ALLOWANCE: u64 = 512 << 20;

/// The bytes that a file may yet unpack to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Expansion {
    left: u64,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the file unpacks to over {} MiB and over {MAX_RATIO} times its size; if that is meant, unpack it to plain text first",
    ALLOWANCE >> 20
)]
pub(crate) struct Bomb;

impl Bomb {
    pub fn is(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|cause| cause.is::<Self>())
    }
}

impl Expansion {
    pub fn of(packed_bytes: u64) -> Self {
        Self { left: packed_bytes.saturating_mul(MAX_RATIO).max(ALLOWANCE) }
    }

    pub fn spend(&mut self, bytes: u64) -> Result<(), Bomb> {
        self.left = self.left.checked_sub(bytes).ok_or(Bomb)?;
        Ok(())
    }
}

/// Unpacked bytes, which fail at the limit.
pub(super) struct Bounded<R>(pub R, pub Expansion);

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.spend(count as u64).map(|()| count).map_err(io::Error::other)
    }
}

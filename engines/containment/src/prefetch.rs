//! Hints to the processor. A scan of many hosts waits mostly for memory.

/// Starts to load the cache line at an address, which need not be valid.
#[inline]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 processor has the instruction.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Asks for the cache line of an address, and for so many lines on either side of it.
#[inline(always)]
pub(crate) fn prefetch_around<T>(address: *const T, lines: isize) {
    const LINE_BYTES: isize = 64;

    (-lines..=lines).for_each(|line| prefetch(address.wrapping_byte_offset(line * LINE_BYTES)));
}

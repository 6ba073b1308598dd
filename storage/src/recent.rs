//! The parts that a handle on a segment has just read. Rows come in order, so the next nearly always needs the
//! same ones, and finding those here costs a fraction of asking the cache.

use std::sync::{Arc, Mutex};

use crate::Result;

/// Larger parts are left to the cache, which can let go of them.
const MOST_BYTES: usize = 1 << 19;

pub(crate) struct Recent<K, T, const MOST: usize>(Mutex<Vec<(K, Arc<T>)>>);

impl<K, T, const MOST: usize> Recent<K, T, MOST> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Reads the part whose key passes a test, or else the one that `load` gives with its key and rough size.
    #[inline]
    pub fn read<R>(
        &self,
        is_wanted: impl Fn(&K) -> bool,
        load: impl FnOnce() -> Result<(K, usize, Arc<T>)>,
        read: impl FnOnce(&K, &T) -> R,
    ) -> Result<R> {
        // Another thread, or a `read` further out, may have it: then it is passed by.
        let mut parts = self.0.try_lock().ok();
        if let Some((key, part)) = parts.iter().flat_map(|parts| parts.iter()).find(|(key, _)| is_wanted(key))
        {
            return Ok(read(key, part));
        }
        let (key, bytes, part) = load()?;
        let result = read(&key, &part);
        if let Some(parts) = parts.as_mut().filter(|_| bytes <= MOST_BYTES) {
            parts.truncate(MOST - 1);
            parts.insert(0, (key, part));
        }
        Ok(result)
    }
}

//! Decoded data, kept within a memory budget.

use std::any::{Any, TypeId};
use std::collections::HashSet;
use std::sync::Arc;

use quick_cache::{OptionsBuilder, Weighter};

/// A file's token, a slot within it, and the type that was made of it.
type Key = (u64, usize, TypeId);
type Entry = (Arc<dyn Any + Send + Sync>, u64);

const SHARDS: usize = 4;
const ENTRY_OVERHEAD: u64 = 128;

#[derive(Clone)]
struct Bytes;

impl Weighter<Key, Entry> for Bytes {
    fn weight(&self, _: &Key, entry: &Entry) -> u64 {
        entry.1
    }
}

/// A cache of what is decoded from immutable files, so nothing in it goes stale.
///
/// Clones share their content. One cache may serve several databases, or outlive a handle to serve the next.
#[derive(Clone)]
pub struct Cache {
    entries: Arc<quick_cache::sync::Cache<Key, Entry, Bytes>>,
    pub(crate) capacity: u64,
}

impl Cache {
    /// A cache of about `bytes` bytes.
    pub fn new(bytes: u64) -> Self {
        let options = OptionsBuilder::new()
            .shards(SHARDS)
            .weight_capacity(bytes)
            .estimated_items_capacity((bytes >> 16).max(1024) as usize)
            .build()
            .expect("both capacities are set");
        let entries = quick_cache::sync::Cache::with_options(options, Bytes, <_>::default(), <_>::default());
        Self { entries: entries.into(), capacity: bytes }
    }

    /// The cached `T`, or the one that `make` returns, whose bytes `size` tells.
    pub(crate) fn get<T: Any + Send + Sync, E>(
        &self,
        token: u64,
        slot: usize,
        size: fn(&T) -> usize,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let (value, _) = self.entries.get_or_insert_with(&(token, slot, TypeId::of::<T>()), || {
            let value = make()?;
            // A graph larger than the budget is still admitted: else each look at a node would decode it again.
            let weight = (size(&value) as u64 + ENTRY_OVERHEAD).min(self.entries.shard_capacity() / 4).max(1);
            Ok((Arc::new(value) as Arc<dyn Any + Send + Sync>, weight))
        })?;
        Ok(value.downcast().expect("the key holds the type"))
    }

    pub(crate) fn contains<T: Any>(&self, token: u64, slot: usize) -> bool {
        self.entries.contains_key(&(token, slot, TypeId::of::<T>()))
    }

    pub(crate) fn forget(&self, tokens: &HashSet<u64>) {
        self.entries.retain(|key, _| !tokens.contains(&key.0));
    }
}

/// One gibibyte.
impl Default for Cache {
    fn default() -> Self {
        Self::new(1 << 30)
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cache")
            .field("bytes", &self.entries.weight())
            .field("budget", &self.capacity)
            .finish()
    }
}

//! What procedures have computed from graphs during one statement, so that a join computes it once for each graph.

use std::any::{Any, TypeId};
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;
use hassedb_graph::Reservation;
use hassedb_search::GraphKey;

use crate::{Arguments, Footprint, GraphRef, Result, Value};

/// Memos take at most this share of the statement's memory, and at most so many bytes.
const SHARE: usize = 8;
const MAX_BYTES: usize = 1 << 30;

type Key = (TypeId, GraphKey, Vec<Value>);

#[derive(Default)]
pub(crate) struct Memos(RwLock<Kept>);

#[derive(Default)]
struct Kept {
    values: HashMap<Key, Arc<dyn Any + Send + Sync>>,
    memory: Option<Reservation>,
}

impl Arguments<'_> {
    /// Something that depends only on its type, a graph, and the arguments named in `inputs`. It is kept until the
    /// statement ends, while there is room for the bytes that `size` tells.
    pub fn memo<T: Any + Send + Sync>(
        &self,
        graph: &GraphRef,
        inputs: &[&str],
        size: fn(&T) -> usize,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let inputs = inputs.iter().map(|name| self.get(name)).collect::<Result<_>>()?;
        let key: Key = (TypeId::of::<T>(), graph.key(), inputs);
        let found = self.memos.0.read().unwrap_or_else(PoisonError::into_inner).values.get(&key).cloned();
        if let Some(value) = found.and_then(|value| value.downcast().ok()) {
            return Ok(value);
        }

        let value = Arc::new(make()?);
        let mut footprint = Footprint::default();
        let key_bytes: usize = key.2.iter().map(|input| footprint.of(input)).sum();
        let bytes = 2 * size_of::<Key>() + key_bytes + size(&value);
        let Kept { values, memory } = &mut *self.memos.0.write().unwrap_or_else(PoisonError::into_inner);
        let memory = memory.get_or_insert_with(|| self.monitor().reservation());
        let room = MAX_BYTES.min(self.monitor().memory_limit() / SHARE);
        if memory.bytes() + bytes <= room && memory.grow(bytes).is_ok() {
            values.insert(key, value.clone());
        }
        Ok(value)
    }
}

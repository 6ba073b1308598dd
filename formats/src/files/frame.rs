//! Tables in memory, which are imported under a name as if they were files.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hassedb_graph::Property;

/// One pass over a table whose values have types.
pub(crate) struct Batches {
    pub names: Vec<String>,
    /// A batch has the same number of values for each column.
    pub columns: Box<dyn Iterator<Item = Result<Vec<Vec<Property>>, String>>>,
}

type Open = Arc<dyn Fn() -> Batches + Send + Sync>;

fn frames() -> MutexGuard<'static, BTreeMap<String, Open>> {
    static FRAMES: Mutex<BTreeMap<String, Open>> = Mutex::new(BTreeMap::new());
    FRAMES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A data frame. Until it is dropped, its [`name`](Self::name) can stand wherever the path of a table can.
#[derive(Debug)]
pub struct Frame {
    name: String,
}

impl Frame {
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    pub(crate) fn new(open: impl Fn() -> Batches + Send + Sync + 'static) -> Self {
        static NUMBER: AtomicU64 = AtomicU64::new(1);
        let name = format!("<data frame {}>", NUMBER.fetch_add(1, Ordering::Relaxed));
        frames().insert(name.clone(), Arc::new(open));
        Self { name }
    }

    /// What to give in place of a path.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn exists(name: &str) -> bool {
        frames().contains_key(name)
    }

    pub(crate) fn open(name: &str) -> Option<Batches> {
        let open = frames().get(name).cloned();
        open.map(|open| open())
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        // Freeing the data may call into the host, which must not happen under the lock.
        let data = frames().remove(&self.name);
        drop(data);
    }
}

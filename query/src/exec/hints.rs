//! Why a statement may have found less than its user expects.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hassedb_graph::counted;
use hassedb_search::{LabelSpace, Skipped};

#[derive(Default)]
pub(super) struct Hints {
    /// By search, what to say if its pattern is never found, and whether it was.
    unmatched: Mutex<BTreeMap<usize, (String, Arc<AtomicBool>)>>,
    skipped: Mutex<BTreeMap<LabelSpace, Skipped>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Hints {
    /// Gives a hint in the end, unless the flag that this returns is set by then.
    pub fn unless_found(&self, search: usize, hint: String) -> Arc<AtomicBool> {
        lock(&self.unmatched).entry(search).or_insert((hint, Arc::default())).1.clone()
    }

    pub fn note_skipped(&self, skipped: Skipped) {
        lock(&self.skipped).insert(skipped.first.key().0, skipped);
    }

    pub fn messages(&self) -> Vec<String> {
        let unmatched = lock(&self.unmatched);
        let unmatched = unmatched.values().filter(|(_, is_found)| !is_found.load(Relaxed));
        let mut messages: Vec<_> = unmatched.map(|(hint, _)| format!("hint: {hint}")).collect();
        let skipped = lock(&self.skipped);
        if let Some(first) = skipped.values().min_by_key(|skipped| skipped.first.id()) {
            let count = counted(skipped.values().map(|skipped| skipped.count as u64).sum(), "graph");
            messages.push(format!("hint: {count} cannot match {}", first.reason));
        }
        messages
    }
}

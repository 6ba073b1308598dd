//! Makes damaged indexes and features again, from the data that they are derived from.

use std::collections::BTreeSet;
use std::sync::Arc;

use hassedb_graph::Monitor;

use crate::check::Derived;
use crate::{Field, Result, Scope, Transaction};

impl Transaction {
    /// Rebuilds each damaged or stale index, and leaves the graphs whose features are damaged for
    /// [`Self::take_changed`]. Returns what was damaged. If anything else is, it fails and touches nothing.
    pub fn repair(&mut self, monitor: &Monitor) -> Result<BTreeSet<String>> {
        let (snapshot, mut damaged) = (self.snapshot(), BTreeSet::new());
        snapshot.check_models()?;
        for collection in snapshot.collections() {
            let name = collection.name();
            self.store.clone().inspect(&snapshot, collection, monitor, &mut |position, derived, _| {
                damaged.insert(format!("{derived} of `{name}`"));
                self.discard(name, position, derived)
            })?;
        }
        // RocksDB cannot compact a file with a damaged block, even one that holds only deleted values.
        self.state.disk.move_to_new_files(&self.store.snapshot().catalog, &self.state.catalog, monitor)?;
        self.renew_stale(monitor)?;
        Ok(damaged)
    }

    /// Builds each index that a segment lacks, or has in another version.
    pub fn renew_stale(&mut self, monitor: &Monitor) -> Result<()> {
        for collection in self.snapshot().collections() {
            let derivations = self.store.derivations(collection);
            for (position, entry) in collection.segments.iter().enumerate() {
                for derivation in derivations.iter().filter(|derivation| !derivation.is_current_in(entry)) {
                    self.derive(collection.name(), position, derivation, monitor)?;
                }
            }
        }
        Ok(())
    }

    fn discard(&mut self, name: &str, position: usize, derived: Derived<'_>) -> Result<()> {
        let entry = Arc::make_mut(&mut self.collection(name)?.segments[position]);
        match derived {
            Derived::Index(kind) => _ = entry.derived.remove(kind),
            Derived::Feature(feature) => {
                entry.columns.remove(&Field::new(Scope::Graph, feature));
                let segment = self.state.segment(self.state.collection(name)?, position)?;
                let ids = segment.live_rows().into_ones().map(|row| segment.id(row));
                let changed = self.changed.entry(name.to_owned()).or_default();
                changed.graphs.extend(ids);
                changed.fields.insert(Field::new(Scope::Graph, feature));
            }
        }
        Ok(())
    }
}

//! Changes that become visible together, or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hassedb_graph::GraphId;

use crate::catalog::Catalog;
use crate::{Collection, Error, Field, Result, Snapshot, Source, Store, codec};

/// What has been set in one collection.
#[derive(Debug, Default)]
pub struct Changed {
    /// The graphs that have had a value set.
    pub graphs: Vec<GraphId>,
    /// The fields of those values.
    pub fields: BTreeSet<Field>,
}

/// The one open transaction of a [`Store`]. Dropping it rolls it back.
///
/// A method that fails may have done part of its work; [`Self::atomically`] undoes that.
pub struct Transaction {
    pub(crate) state: Snapshot,
    pub(crate) store: Arc<Store>,
    /// In collections with features, the graphs that have had a property set.
    pub(crate) changed: BTreeMap<String, Changed>,
}

impl Transaction {
    pub(crate) fn new(store: Arc<Store>) -> Self {
        let state = store.snapshot();
        state.disk.begin_transaction();
        Self { state, store, changed: BTreeMap::new() }
    }

    /// The database with this transaction's changes so far.
    pub fn snapshot(&self) -> Snapshot {
        self.state.clone()
    }

    /// Runs `change`, and leaves the transaction as it was if that fails.
    pub fn atomically<T, E>(&mut self, change: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        let before = self.snapshot();
        change(self).inspect_err(|_| (self.state, self.changed) = (before, BTreeMap::new()))
    }

    /// By collection, the graphs whose features [`Self::update`] may have outdated since the last call.
    pub fn take_changed(&mut self) -> BTreeMap<String, Changed> {
        let mut changed = std::mem::take(&mut self.changed);
        for Changed { graphs, .. } in changed.values_mut() {
            graphs.sort_unstable();
            graphs.dedup();
        }
        changed
    }

    /// Makes the changes durable and visible.
    pub fn commit(self) -> Result<()> {
        self.store.publish(&self.state)
    }

    /// Commits, and gives back the disk space of everything that no snapshot of this process needs.
    pub fn commit_and_reclaim(self) -> Result<()> {
        self.store.publish(&self.state)?;
        self.state.disk.collect_garbage(true)
    }

    /// Adds an empty collection.
    pub fn create_collection(&mut self, name: &str, directed: bool) -> Result<()> {
        if self.state.find_collection(name).is_some() {
            return Err(Error::CollectionExists(name.to_owned()));
        }
        let collection = Collection::new(name, self.state.catalog.free_slot()?, directed);
        self.catalog().collections.insert(collection.name.clone(), Arc::new(collection));
        Ok(())
    }

    /// Gives every collection the token 0, so that the parts of one in several databases count as one.
    pub fn clear_tokens(&mut self) {
        if self.state.collections().any(|collection| collection.token != 0) {
            self.catalog()
                .collections
                .values_mut()
                .for_each(|collection| Arc::make_mut(collection).token = 0);
        }
    }

    /// Removes a collection with all that it holds.
    pub fn drop_collection(&mut self, name: &str) -> Result<()> {
        self.state.collection(name)?;
        self.catalog().collections.remove(name);
        Ok(())
    }

    /// Deletes every graph of a collection, and its record of imports. Ids are not reused.
    pub fn clear(&mut self, name: &str) -> Result<()> {
        let collection = self.collection(name)?;
        collection.segments.clear();
        collection.sources = None;
        collection.rejects.clear();
        Ok(())
    }

    /// Replaces the record of the files that were imported into a collection.
    pub fn set_sources(&mut self, name: &str, sources: &[Source]) -> Result<()> {
        let file = self.state.disk.write(vec![codec::encode(&sources)])?;
        self.collection(name)?.sources = Some(file);
        Ok(())
    }

    pub(crate) fn catalog(&mut self) -> &mut Catalog {
        Arc::make_mut(&mut self.state.catalog)
    }

    pub(crate) fn collection(&mut self, name: &str) -> Result<&mut Collection> {
        self.state.collection(name)?;
        Ok(Arc::make_mut(self.catalog().collections.get_mut(name).expect("it was just found")))
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if self.store.is_inherited() {
            return;
        }
        self.state = self.store.snapshot();
        // Whatever cannot be deleted now is swept by the next writer.
        if self.state.disk.is_writable() {
            let _ = self.state.disk.collect_garbage(false);
        }
        self.store.end_transaction();
    }
}

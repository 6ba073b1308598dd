//! The catalog as it is stored: a root record, and a record for each collection. A commit writes only those that differ.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::rocks::{Batch, Key, Rocks};
use crate::{Collection, Error, FORMAT_VERSION, Model, Result, codec, format1};

/// The key of the root. Those of the collections follow it, by [`Collection::slot`].
pub(crate) const ROOT: Key = Key::first_of(u64::MAX);
/// What the root starts with. In format 1 it starts with a number, whose first byte is never 255.
const MARK: [u8; 2] = [255, FORMAT_VERSION as u8];

/// What stands before the catalog in the root.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Counters {
    pub commit: u64,
    pub next_number: u64,
}

/// The counters, the procedures, the models and the number of collections.
type Root = (Counters, BTreeMap<String, Arc<str>>, BTreeMap<String, Model>, usize);

fn key(slot: u32) -> Key {
    Key { position: slot, ..ROOT }
}

fn root(rocks: &Rocks) -> Result<impl std::ops::Deref<Target = [u8]>> {
    rocks.get(ROOT)?.ok_or_else(|| Error::damaged("the catalog is missing"))
}

/// The number of the last commit.
pub(crate) fn last_commit(rocks: &Rocks) -> Result<u64> {
    let root = root(rocks)?;
    let (counters, _): (Counters, _) = codec::decode_prefix(root.strip_prefix(&MARK).unwrap_or(&root))?;
    Ok(counters.commit)
}

/// The last commit, and whether it is of an earlier format.
pub(crate) fn read(rocks: &Rocks) -> Result<(Counters, Catalog, bool)> {
    let root = root(rocks)?;
    let Some(root) = root.strip_prefix(&MARK) else {
        let (counters, old): (_, format1::Catalog) = codec::decode(&root)?;
        return Ok((counters, old.into(), true));
    };
    let (counters, procedures, models, count): Root = codec::decode(root)?;
    let mut collections = BTreeMap::new();
    rocks.for_each_from(key(1), |record| {
        let collection: Collection = codec::decode(record)?;
        collections.insert(collection.name.clone(), Arc::new(collection));
        Ok(())
    })?;
    if collections.len() != count {
        return Err(Error::Damaged(format!(
            "the catalog has {} of its {count} collections",
            collections.len()
        )));
    }
    Ok((counters, Catalog { collections, procedures, models }, false))
}

/// Stores a catalog with one synced write. `stored` is the one whose records it replaces.
pub(crate) fn write(rocks: &Rocks, counters: Counters, catalog: &Catalog, stored: &Catalog) -> Result<()> {
    let mut batch = Batch::default();
    stored.apart_from(catalog).for_each(|old| batch.delete(key(old.slot)));
    for collection in catalog.apart_from(stored) {
        batch.put(key(collection.slot), &codec::encode(collection));
    }
    batch.put(
        ROOT,
        &codec::encode(&(MARK, counters, &catalog.procedures, &catalog.models, catalog.collections.len())),
    );
    rocks.write_synced(batch)
}

impl Catalog {
    /// The collections that another catalog lacks, or has in another state.
    pub(crate) fn apart_from<'a>(
        &'a self,
        other: &Self,
    ) -> impl Iterator<Item = &'a Arc<Collection>> + use<'a> {
        let shared: HashSet<_> = other.collections.values().map(Arc::as_ptr).collect();
        self.collections.values().filter(move |collection| !shared.contains(&Arc::as_ptr(collection)))
    }

    /// A slot that no collection has.
    pub(crate) fn free_slot(&self) -> Result<u32> {
        let last = self.collections.values().map(|collection| collection.slot).max().unwrap_or(0);
        let full = || Error::Limit("too many collections have been created in this database".into());
        Some(last + 1).filter(|&slot| slot < u32::MAX).ok_or_else(full)
    }
}

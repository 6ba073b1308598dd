//! An open database, and consistent views of it.

use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, PoisonError, RwLock};
use std::thread::{self, ThreadId};
use std::time::Duration;

use hassedb_graph::Monitor;

use crate::catalog::Catalog;
use crate::directory::Directory;
use crate::disk::Disk;
use crate::{Access, Cache, Collection, Deriver, Error, Result, Segment, Source, Tables, Transaction, codec};

/// An open database. Any number of threads may read it while one writes.
pub struct Store {
    published: RwLock<Arc<Catalog>>,
    /// The thread that began the open transaction.
    writer: Mutex<Option<ThreadId>>,
    writer_left: Condvar,
    pub(crate) derivers: RwLock<Vec<Arc<dyn Deriver>>>,
    pub(crate) disk: Arc<Disk>,
}

impl Store {
    /// Opens the database in a folder, or a temporary one if there is no `path`. Derived data is
    /// made by `derivers`.
    pub fn open(
        path: Option<&Path>,
        access: Access,
        cache: Cache,
        derivers: Vec<Arc<dyn Deriver>>,
    ) -> Result<Arc<Self>> {
        let (directory, access) = match path {
            Some(path) => (Directory::open(path, access)?, access),
            None => (Directory::temporary()?, Access::Write),
        };
        let (disk, catalog) = Disk::open(directory, access, cache)?;
        let published = RwLock::new(Arc::new(catalog));
        Ok(Arc::new(Self {
            published,
            writer: None.into(),
            writer_left: Condvar::new(),
            derivers: derivers.into(),
            disk: disk.into(),
        }))
    }

    /// How it was opened.
    pub fn access(&self) -> Access {
        self.disk.access()
    }

    /// Whether it is of an earlier format. The next commit makes it current, so that one must complete the upgrade.
    pub fn is_outdated(&self) -> bool {
        self.disk.is_outdated()
    }

    /// The last commit.
    pub fn snapshot(&self) -> Snapshot {
        let catalog = self.published.read().unwrap_or_else(PoisonError::into_inner).clone();
        Snapshot { catalog, disk: self.disk.clone() }
    }

    /// Starts a transaction, once no other is open.
    pub fn begin(self: &Arc<Self>, monitor: &Monitor) -> Result<Transaction> {
        if self.access() == Access::Read {
            return Err(Error::ReadOnly);
        }
        let this = thread::current().id();
        let mut writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some(other) = *writer {
            if other == this {
                return Err(Error::Reentrant);
            }
            monitor.check()?;
            let woken = self.writer_left.wait_timeout(writer, Duration::from_millis(20));
            writer = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        self.disk.prepare()?;
        *writer = Some(this);
        Ok(Transaction::new(self.clone()))
    }

    pub(crate) fn publish(&self, catalog: &Arc<Catalog>) -> Result<()> {
        let old = self.snapshot().catalog;
        if !Arc::ptr_eq(&old, catalog) || self.is_outdated() {
            self.disk.publish(&old, catalog)?;
            *self.published.write().unwrap_or_else(PoisonError::into_inner) = catalog.clone();
        }
        Ok(())
    }

    pub(crate) fn end_transaction(&self) {
        *self.writer.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.writer_left.notify_one();
    }

    /// Gives back the disk space of everything that no snapshot needs.
    pub fn reclaim(&self) -> Result<()> {
        self.disk.collect_garbage(true)
    }

    /// Copies the last commit into a new or empty folder, which is then a database of its own.
    pub fn backup(&self, path: &Path, tables: Tables, monitor: &Monitor) -> Result<()> {
        self.disk.backup(path, tables, monitor)
    }
}

/// The database as it was at one moment.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) disk: Arc<Disk>,
}

impl Snapshot {
    /// The bytes that the cache may hold.
    pub fn cache_bytes(&self) -> u64 {
        self.disk.cache.capacity
    }

    /// Every collection, in order of name.
    pub fn collections(&self) -> impl Iterator<Item = &Arc<Collection>> {
        self.catalog.collections.values()
    }

    /// The collection with this name.
    pub fn collection(&self, name: &str) -> Result<&Arc<Collection>> {
        self.catalog.collection(name)
    }

    /// The same, where it may be missing.
    pub fn find_collection(&self, name: &str) -> Option<&Arc<Collection>> {
        self.catalog.collections.get(name)
    }

    /// Whether a segment comes from one of this database's present collections, in this snapshot or another.
    pub fn owns(&self, segment: &Segment) -> bool {
        let (own, theirs) = (self.collection(segment.collection().name()), segment.collection().token);
        Arc::ptr_eq(&self.disk, &segment.disk) && own.is_ok_and(|own| own.token == theirs)
    }

    /// The segment at a position in one of this snapshot's collections.
    pub fn segment(&self, collection: &Arc<Collection>, position: usize) -> Result<Segment> {
        Segment::open(&self.disk, collection, position)
    }

    /// Every segment of one of this snapshot's collections, in order of id.
    pub fn segments(&self, collection: &Arc<Collection>) -> impl Iterator<Item = Result<Segment>> {
        (0..collection.segment_count()).map(move |position| self.segment(collection, position))
    }

    /// Each stored procedure's name, in small letters, and text.
    pub fn procedures(&self) -> impl Iterator<Item = (&str, &str)> {
        self.catalog.procedures.iter().map(|(name, text)| (name.as_str(), &**text))
    }

    /// The text of the stored procedure with this name, in any letter case.
    pub fn procedure(&self, name: &str) -> Option<&str> {
        self.catalog.procedures.get(&name.to_lowercase()).map(|text| &**text)
    }

    /// The files that were imported into a collection.
    pub fn sources(&self, collection: &Collection) -> Result<Vec<Source>> {
        collection.sources.as_ref().map_or(Ok(Vec::new()), |file| codec::decode(&self.disk.read(file, 0)?))
    }
}

//! An open database, and consistent views of it.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use hassedb_graph::Monitor;

use crate::catalog::Catalog;
use crate::directory::Directory;
use crate::disk::Disk;
use crate::lock::Lock;
use crate::process::Process;
use crate::writer::Writer;
use crate::{Access, Cache, Collection, Deriver, Error, Result, Segment, Source, Transaction, codec};

/// How long a writer waits for another process, unless it is told.
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// An open database. Any number of threads and processes may read it while one writes.
pub struct Store {
    /// The last commit that this store has seen.
    published: RwLock<Snapshot>,
    /// Held while `published` gets another disk, so that an older one never replaces a newer.
    changing_disk: Mutex<()>,
    writer: Arc<Writer>,
    access: Access,
    process: Process,
    pub(crate) derivers: RwLock<Vec<Arc<dyn Deriver>>>,
    pub(crate) directory: Arc<Directory>,
}

/// The lock of a folder that is no database yet; `None` once it is one.
fn lock_to_create(directory: &Directory) -> Result<Option<Lock>> {
    const SHORT_WAIT: Duration = Duration::from_millis(10);
    // Another process may create it meanwhile, and go straight on to a long transaction.
    let start = Instant::now();
    while !directory.is_formatted() {
        match Lock::take(directory.path(), SHORT_WAIT, &Monitor::default()) {
            Ok(lock) => return Ok(Some(lock).filter(|_| !directory.is_formatted())),
            Err(Error::Locked { .. }) if start.elapsed() < LOCK_TIMEOUT => {}
            Err(Error::Locked { path, holder, .. }) => {
                return Err(Error::Locked { path, holder, waited: LOCK_TIMEOUT });
            }
            Err(error) => return Err(error),
        }
    }
    Ok(None)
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
        let (directory, writer) = (Arc::new(directory), Arc::<Writer>::default());
        let lock = if access == Access::Write { lock_to_create(&directory)? } else { None };
        let snapshot = Snapshot::new(match &lock {
            Some(lock) => Disk::create(&directory, &cache, lock)?,
            None => Disk::open(&directory, &cache)?,
        });
        if access == Access::Read && snapshot.is_outdated() {
            return Err(Error::Outdated(directory.path().to_owned()));
        }
        if let Some(lock) = lock {
            writer.keep(lock, snapshot.disk.clone());
        }
        Ok(Arc::new(Self {
            published: snapshot.into(),
            changing_disk: ().into(),
            writer,
            access,
            process: Process::current(),
            derivers: derivers.into(),
            directory,
        }))
    }

    /// How it was opened.
    pub fn access(&self) -> Access {
        self.access
    }

    /// Whether it was opened by a process that this one was forked from. Then it can only be dropped.
    pub fn is_inherited(&self) -> bool {
        self.process.has_been_left()
    }

    /// The last commit that it has made, or seen by [`Self::latest`].
    pub fn snapshot(&self) -> Snapshot {
        self.published.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The last commit of any process. If that is the last that it has seen, this takes at most a microsecond or two.
    pub fn latest(&self) -> Result<Snapshot> {
        self.process.check()?;
        let known = self.snapshot();
        if known.disk.is_current() {
            return Ok(known);
        }
        let _changing = self.changing_disk.lock().unwrap_or_else(PoisonError::into_inner);
        if !self.snapshot().disk.is_current() {
            self.adopt(Snapshot::new(Disk::open(&self.directory, &known.disk.cache)?))?;
        }
        Ok(self.snapshot())
    }

    fn adopt(&self, snapshot: Snapshot) -> Result<()> {
        // Only opening upgrades, and the folder may have been replaced since.
        if snapshot.is_outdated() && !self.snapshot().is_outdated() {
            return Err(Error::Outdated(self.directory.path().to_owned()));
        }
        let old =
            std::mem::replace(&mut *self.published.write().unwrap_or_else(PoisonError::into_inner), snapshot);
        drop(old);
        Ok(())
    }

    /// Starts a transaction, once no other is open. It waits for five seconds if that is another process's.
    pub fn begin(self: &Arc<Self>, monitor: &Monitor) -> Result<Transaction> {
        self.begin_within(None, monitor)
    }

    /// [`Self::begin`], but with a `timeout` it waits so long, and no longer for another thread either.
    pub fn begin_within(
        self: &Arc<Self>,
        timeout: Option<Duration>,
        monitor: &Monitor,
    ) -> Result<Transaction> {
        self.process.check()?;
        if self.access == Access::Read {
            return Err(Error::ReadOnly);
        }
        let patience = timeout.unwrap_or(LOCK_TIMEOUT);
        if !self.writer.begin_turn(timeout, monitor)? {
            let (path, holder) = (self.directory.path().to_owned(), "another thread of this process".into());
            return Err(Error::Locked { path, holder, waited: patience });
        }
        if !self.writer.has_lease() {
            self.take_lease(patience, monitor).inspect_err(|_| self.writer.end_turn())?;
        }
        Ok(Transaction::new(self.clone()))
    }

    fn take_lease(&self, patience: Duration, monitor: &Monitor) -> Result<()> {
        self.directory.check()?;
        let lock = Lock::take(self.directory.path(), patience, monitor)?;
        let mut snapshot = self.snapshot();
        if snapshot.disk.can_resume(&lock) {
            snapshot.disk.start_writing(&lock)?;
        } else {
            snapshot = Snapshot::new(Disk::open_to_write(&self.directory, &snapshot.disk.cache, &lock)?);
        }
        let _changing = self.changing_disk.lock().unwrap_or_else(PoisonError::into_inner);
        self.adopt(snapshot)?;
        self.writer.keep(lock, self.snapshot().disk);
        Ok(())
    }

    pub(crate) fn publish(&self, new: &Snapshot) -> Result<()> {
        self.process.check()?;
        let old = self.snapshot();
        if !Arc::ptr_eq(&old.catalog, &new.catalog) || old.is_outdated() {
            new.disk.publish(&old.catalog, &new.catalog)?;
            self.adopt(new.clone())?;
        }
        Ok(())
    }

    pub(crate) fn end_transaction(&self) {
        self.writer.end_turn();
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.is_inherited() {
            // Another thread of the parent may have been using it.
            std::mem::forget(self.writer.clone());
        } else {
            self.writer.close();
        }
    }
}

/// The database as it was at one moment.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) disk: Arc<Disk>,
}

impl Snapshot {
    fn new((disk, catalog): (Disk, Catalog)) -> Self {
        Self { catalog: catalog.into(), disk: disk.into() }
    }

    /// Whether it is of an earlier format. The next commit makes it current, so that one must complete the upgrade.
    pub fn is_outdated(&self) -> bool {
        self.disk.is_outdated()
    }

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
        Arc::ptr_eq(&self.disk.directory, &segment.disk.directory) && own.is_ok_and(|own| own.token == theirs)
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

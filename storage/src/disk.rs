//! Immutable files of compressed parts, and the removal of those that nothing names any more.

use std::cell::RefCell;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hassedb_graph::{Monitor, Unit};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::directory::{Directory, sync_folder};
use crate::handle::Handle;
use crate::lock::{Lock, Signature};
use crate::receipt::Receipt;
use crate::records::{self, Counters, ROOT};
use crate::rocks::{self, BUFFER_BYTES, Key, Rocks};
use crate::{Access, Cache, Error, Result, codec};

/// The most bytes in one value. A longer part continues in values after the file's last part.
const CHUNK_BYTES: usize = if cfg!(test) { 1 << 8 } else { 16 << 20 };
/// A part is stored compressed only if that saves one byte in this many.
const LEAST_SAVING: usize = 8;
const UNCOMPRESSED: u64 = u64::MAX;
/// Dead bytes that are never worth a compaction of their own.
const SLACK_BYTES: u64 = 1 << 20;
/// Deleting takes space before it gives any. So a write leaves as much free as there is to delete if its
/// transaction fails, up to what RocksDB needs to flush and compact.
const RESERVE_BYTES: u64 = 4 * BUFFER_BYTES;

/// The catalog's name for a file.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct File {
    number: u64,
    /// Random, and so the file's name in a cache, which outlives the numbers of unpublished files.
    pub token: u64,
    pub parts: u32,
    values: u32,
    pub bytes: u64,
}

impl File {
    fn keys(&self) -> impl Iterator<Item = Key> {
        (0..self.values).map(|position| Key { file: self.number, position })
    }
}

/// What starts the first value of a part.
#[derive(Serialize, Deserialize)]
struct Head {
    /// Its length before it was compressed, or [`UNCOMPRESSED`].
    plain_bytes: u64,
    continued_in: std::ops::Range<u32>,
}

#[derive(Default)]
struct Garbage {
    /// Files outside the published catalog. Each is deleted once this list alone refers to it.
    unpublished: Vec<Arc<File>>,
    /// Files deleted since the last compaction.
    tokens: HashSet<u64>,
    bytes: u64,
    first_number: Option<u64>,
    live_bytes: u64,
}

/// The files of a database as this process last saw them. They stay readable whatever other processes do.
///
/// It writes while its store holds the lock, and can go on at a later time if no other has held the lock between.
/// Otherwise the store opens a new one, and this one lasts as long as its snapshots.
pub(crate) struct Disk {
    handle: Handle,
    receipt: Mutex<Receipt>,
    commit: AtomicU64,
    /// Whether the stored catalog is of an earlier format, which the next commit replaces.
    is_outdated: AtomicBool,
    is_writing: AtomicBool,
    /// That of the lock under which it last wrote, unless that failed.
    signature: Mutex<Option<Signature>>,
    /// The bytes written since the transaction began.
    written: AtomicU64,
    pub cache: Cache,
    next_number: AtomicU64,
    garbage: Mutex<Garbage>,
    /// Last, so that a temporary folder outlives RocksDB's handle.
    pub directory: Arc<Directory>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn open_to_read(directory: &Directory) -> Result<Handle> {
    rocks::at_one_moment(|| directory.data(), |data| Handle::open(|| Rocks::open(data, Access::Read)))
}

/// Makes a folder a database with an empty catalog, unless a creation that was cut short has left it one.
fn create_empty(directory: &Directory) -> Result<Handle> {
    // The lock file marks the folder as ours, so it must outlast a power cut that any later name outlasts.
    sync_folder(directory.path()).map_err(Error::io(directory.path()))?;
    let handle = Handle::open(|| Rocks::create(&directory.data()))?;
    handle.with(|rocks| match rocks.get(ROOT)? {
        None => records::write(rocks, Counters::default(), &Catalog::default(), &Catalog::default()),
        Some(_) => Ok(()),
    })?;
    directory.format()?;
    Ok(handle)
}

impl Disk {
    /// Opens the last commit for reading.
    pub fn open(directory: &Arc<Directory>, cache: &Cache) -> Result<(Self, Catalog)> {
        directory.check()?;
        Self::on(open_to_read, directory, cache)
    }

    /// Opens the last commit for writing, and deletes what earlier writers left unpublished.
    pub fn open_to_write(directory: &Arc<Directory>, cache: &Cache, lock: &Lock) -> Result<(Self, Catalog)> {
        // Reading comes first: opening to write deletes the files that a damaged manifest fails to name.
        let (disk, catalog) = Self::open(directory, cache)?;
        disk.start_writing(lock)?;
        disk.handle.with(|rocks| sweep(rocks, &catalog))?;
        if !disk.is_writable() {
            disk.reopen(|| Ok(()))?;
        }
        Ok((disk, catalog))
    }

    /// The same for a folder that is no database yet.
    pub fn create(directory: &Arc<Directory>, cache: &Cache, lock: &Lock) -> Result<(Self, Catalog)> {
        let (disk, catalog) = Self::on(create_empty, directory, cache)?;
        disk.start_writing(lock)?;
        Ok((disk, catalog))
    }

    fn on(
        open: fn(&Directory) -> Result<Handle>,
        directory: &Arc<Directory>,
        cache: &Cache,
    ) -> Result<(Self, Catalog)> {
        // The receipt comes first, since a writer may go on committing.
        let receipt = Receipt::open(&directory.receipt())?;
        let acknowledged = receipt.acknowledged()?;
        let handle = open(directory)?;
        let (counters, catalog, is_outdated) = handle.with(records::read)?;
        if counters.commit < acknowledged {
            return Err(Error::Damaged(format!(
                "it had {acknowledged} commits, but its files hold only {}; restore a backup, or remove {} to go on without the rest",
                counters.commit,
                directory.receipt().display()
            )));
        }
        let disk = Self {
            handle,
            receipt: receipt.into(),
            commit: counters.commit.into(),
            is_outdated: is_outdated.into(),
            is_writing: false.into(),
            signature: None.into(),
            written: 0.into(),
            cache: cache.clone(),
            next_number: counters.next_number.into(),
            garbage: Mutex::new(Garbage { live_bytes: catalog.bytes(), ..Garbage::default() }),
            directory: directory.clone(),
        };
        Ok((disk, catalog))
    }

    /// Whether no other process has committed since it was opened.
    pub fn is_current(&self) -> bool {
        self.is_writing.load(Relaxed)
            || lock(&self.receipt).is_last(self.commit.load(Relaxed)) && !self.handle.is_closed()
    }

    /// Whether it was the last to hold a lock, and the files are as it left them.
    pub fn can_resume(&self, next: &Lock) -> bool {
        let stored = || open_to_read(&self.directory)?.with(records::last_commit);
        let was_last = next.previous.is_some() && *lock(&self.signature) == next.previous;
        was_last && self.is_current() && stored().is_ok_and(|commit| commit == self.commit.load(Relaxed))
    }

    pub fn start_writing(&self, held: &Lock) -> Result<()> {
        if !self.is_writable() {
            self.open_rocks_to_write()?;
        }
        let receipt = Receipt::create(&self.directory.receipt(), self.commit.load(Relaxed));
        *lock(&self.receipt) = receipt.inspect_err(|_| self.close_rocks(true))?;
        *lock(&self.signature) = Some(held.signature);
        self.is_writing.store(true, Relaxed);
        Ok(())
    }

    /// Leaves the files to other writers.
    pub fn stop_writing(&self, keeps_reading: bool) {
        if self.is_writable() {
            // Whatever cannot be deleted now is swept by the next writer.
            let _ = self.collect_garbage(false);
        }
        if !self.is_writable() {
            // A commit that failed may have happened all the same. The next writer reads the catalog to see.
            *lock(&self.signature) = None;
        }
        self.close_rocks(keeps_reading);
        self.is_writing.store(false, Relaxed);
    }

    fn open_rocks_to_write(&self) -> Result<()> {
        self.directory.tidy()?;
        self.handle.replace(Some(Handle::open(|| Rocks::open(&self.directory.data(), Access::Write))?));
        Ok(())
    }

    fn close_rocks(&self, keeps_reading: bool) {
        let _ = self.handle.if_writing(Rocks::settle);
        // Another database in its place would give other data for the same file numbers.
        let keeps_reading = keeps_reading && !self.handle.is_displaced();
        let reader = if keeps_reading { open_to_read(&self.directory).ok() } else { None };
        self.handle.replace(reader);
    }

    /// Closes RocksDB, makes a change, and opens it to write again. Reads go on meanwhile.
    fn reopen(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        self.close_rocks(true);
        change()?;
        self.open_rocks_to_write()
    }

    /// After most failures it is not, until it is opened again.
    pub fn is_writable(&self) -> bool {
        self.handle.is_writable()
    }

    pub fn begin_transaction(&self) {
        self.written.store(0, Relaxed);
    }

    pub fn is_outdated(&self) -> bool {
        self.is_outdated.load(Relaxed)
    }

    fn garbage(&self) -> MutexGuard<'_, Garbage> {
        lock(&self.garbage)
    }

    /// Writes a file, which lasts while it is referred to, or for good once it is published.
    pub fn write(&self, parts: Vec<Vec<u8>>) -> Result<Arc<File>> {
        self.write_with(parts, |_, _| true)
    }

    /// The same, where `compresses` tells by its number and its bytes whether a part may be compressed.
    pub fn write_with(
        &self,
        parts: Vec<Vec<u8>>,
        compresses: impl Fn(usize, &[u8]) -> bool + Sync,
    ) -> Result<Arc<File>> {
        thread_local!(static ZSTD: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default());

        let compress = |(number, part): (usize, Vec<u8>)| {
            if compresses(number, &part) {
                let packed = ZSTD.with_borrow_mut(|zstd| zstd.compress(&part))?;
                if packed.len() + part.len() / LEAST_SAVING < part.len() {
                    return Ok((part.len() as u64, packed));
                }
            }
            Ok((UNCOMPRESSED, part))
        };
        let parts: std::io::Result<Vec<_>> = parts.into_par_iter().enumerate().map(compress).collect();
        let parts = parts.map_err(|error| Error::Engine(error.to_string()))?;

        let number = self.next_number.fetch_add(1, Relaxed);
        let file = Arc::new(File {
            number,
            token: RandomState::new().hash_one(number),
            parts: parts.len() as u32,
            values: parts.iter().map(|(_, packed)| packed.len().div_ceil(CHUNK_BYTES).max(1) as u32).sum(),
            bytes: parts.iter().map(|(_, packed)| packed.len() as u64).sum(),
        });
        let written = self.written.fetch_add(file.bytes, Relaxed) + file.bytes;
        self.directory.require_space(file.bytes + written.min(RESERVE_BYTES))?;
        self.garbage().unpublished.push(file.clone());

        let mut spare = file.parts;
        let put = |position, value: &[u8]| {
            self.handle.with(|rocks| rocks.put(Key { file: number, position }, value))
        };
        for (position, (plain_bytes, packed)) in (0..).zip(parts) {
            let (first, rest) = packed.split_at(packed.len().min(CHUNK_BYTES));
            let first_spare = spare;
            for chunk in rest.chunks(CHUNK_BYTES) {
                put(spare, chunk)?;
                spare += 1;
            }
            let mut value = codec::encode(&Head { plain_bytes, continued_in: first_spare..spare });
            value.extend_from_slice(first);
            put(position, &value)?;
        }
        Ok(file)
    }

    pub fn read(&self, file: &File, part: usize) -> Result<Vec<u8>> {
        thread_local!(static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());

        self.handle.with(|rocks| {
            let first = value(rocks, Key { file: file.number, position: part as u32 })?;
            let (head, packed): (Head, _) = codec::decode_prefix(&first)?;
            let mut packed = std::borrow::Cow::from(packed);
            for position in head.continued_in {
                packed.to_mut().extend_from_slice(&value(rocks, Key { file: file.number, position })?);
            }
            if head.plain_bytes == UNCOMPRESSED {
                return Ok(packed.into_owned());
            }
            ZSTD.with_borrow_mut(|zstd| zstd.decompress(&packed, head.plain_bytes as usize))
                .map_err(Error::damaged)
        })
    }

    fn counters(&self, commit: u64) -> Counters {
        Counters { commit, next_number: self.next_number.load(Relaxed) }
    }

    /// The commit point: replaces `old` by `new` with one synced write.
    pub fn publish(&self, old: &Catalog, new: &Catalog) -> Result<()> {
        // First, so that an earlier release never meets a catalog that it cannot read.
        if self.is_outdated() {
            self.directory.format()?;
        }
        let commit = self.commit.load(Relaxed) + 1;
        let announced = lock(&self.receipt).announce(commit)?;
        // A write that fails may still have reached the disk, so the files of both catalogs stay until it succeeds.
        let (added, removed) = (new.files_apart_from(old), old.files_apart_from(new));
        let live: HashSet<u64> = added.iter().map(|file| file.number).collect();
        self.garbage().unpublished.retain(|file| !live.contains(&file.number));
        // Format 1 has no records of collections.
        let stored = if self.is_outdated() { &Catalog::default() } else { old };
        self.handle.with(|rocks| records::write(rocks, self.counters(commit), new, stored))?;
        self.commit.store(commit, Relaxed);
        self.is_outdated.store(false, Relaxed);
        lock(&self.receipt).acknowledge(commit, announced);

        let mut garbage = self.garbage();
        garbage.live_bytes += added.iter().map(|file| file.bytes).sum::<u64>();
        garbage.live_bytes -= removed.iter().map(|file| file.bytes).sum::<u64>();
        garbage.unpublished.extend(removed.into_iter().filter(|file| !live.contains(&file.number)).cloned());
        Ok(())
    }

    /// Deletes the files that nothing refers to, and compacts once they add up, or if `thorough`.
    pub fn collect_garbage(&self, thorough: bool) -> Result<()> {
        let garbage = &mut *self.garbage();
        let dead: Vec<_> = garbage.unpublished.extract_if(.., |file| Arc::strong_count(file) == 1).collect();
        if !dead.is_empty() {
            self.handle
                .with(|rocks| rocks.delete(dead.iter().flat_map(|file| file.keys())))
                .inspect_err(|_| garbage.unpublished.extend_from_slice(&dead))?;
        }
        garbage.tokens.extend(dead.iter().map(|file| file.token));
        garbage.bytes += dead.iter().map(|file| file.bytes).sum::<u64>();
        garbage.first_number = dead.iter().map(|file| file.number).chain(garbage.first_number).min();

        if thorough || garbage.bytes > SLACK_BYTES.max(garbage.live_bytes / 4) {
            self.cache.forget(&std::mem::take(&mut garbage.tokens));
            let first = garbage.first_number.take().filter(|_| !thorough).unwrap_or(0);
            garbage.bytes = 0;
            self.handle.with(|rocks| rocks.compact_from(first))?;
        }
        Ok(())
    }

    /// Copies every file into a new RocksDB, which takes the old one's place with `published` as its catalog.
    /// Damaged values are left behind, unless `needed` names their file.
    pub fn move_to_new_files(&self, published: &Catalog, needed: &Catalog, monitor: &Monitor) -> Result<()> {
        self.handle.with(|rocks| rocks.folder.check())?;
        let needed: HashSet<u64> = needed.files().map(|file| file.number).collect();
        let mut files: Vec<_> = published.files().chain(&self.garbage().unpublished).cloned().collect();
        files.sort_by_key(|file| file.number);
        let bytes = files.iter().map(|file| file.bytes).sum();
        self.directory.require_space(bytes)?;
        monitor.start("copying", Unit::Bytes, bytes);

        let copy = || {
            let new = Handle::open(|| Rocks::create(&self.directory.new_data()))?;
            for file in &files {
                for key in file.keys() {
                    monitor.check()?;
                    match self.handle.with(|old| Ok(value(old, key)?.to_vec())) {
                        Err(Error::Damaged(_)) if !needed.contains(&file.number) => {}
                        value => new.with(|new| new.put(key, &value?))?,
                    }
                }
                monitor.advance(file.bytes);
            }
            let counters = self.counters(self.commit.load(Relaxed));
            new.with(|new| records::write(new, counters, published, &Catalog::default()))
        };
        copy().inspect_err(|_| _ = self.directory.tidy())?;
        self.handle.with(|rocks| rocks.folder.check())?;
        self.reopen(|| self.directory.replace_data())
    }
}

fn value(rocks: &Rocks, key: Key) -> Result<impl std::ops::Deref<Target = [u8]>> {
    let missing = || Error::Damaged(format!("value {} of file {} is missing", key.position, key.file));
    rocks.get(key)?.ok_or_else(missing)
}

/// Deletes what earlier writers left unpublished: because they died, or because a snapshot of theirs needed it.
fn sweep(rocks: &Rocks, catalog: &Catalog) -> Result<()> {
    let mut live: Vec<u64> = catalog.files().map(|file| file.number).chain([ROOT.file]).collect();
    live.sort_unstable();
    let (mut gap_start, mut first_swept, mut swept_bytes) = (0, None, 0);
    for number in live {
        if gap_start < number
            && let Some(bytes) = rocks.delete_files(gap_start..number)?
        {
            first_swept.get_or_insert(gap_start);
            swept_bytes += bytes;
        }
        gap_start = number.saturating_add(1);
    }
    if let Some(first) = first_swept.filter(|_| swept_bytes > catalog.bytes() / 4) {
        // Damage or a full disk may stop this, but must not lock out the writer that would put things right.
        let _ = rocks.compact_from(first);
    }
    Ok(())
}

//! Immutable files of compressed parts, and the removal of those that nothing names any more.

use std::cell::RefCell;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use hassedb_graph::{Monitor, Unit};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::directory::Directory;
use crate::receipt::Receipt;
use crate::records::{self, Counters, ROOT};
use crate::rocks::{Key, Rocks, Tables};
use crate::{Access, Cache, Error, Result, check_outside_databases, codec};

/// The most bytes in one value. A longer part continues in values after the file's last part.
const CHUNK_BYTES: usize = if cfg!(test) { 1 << 8 } else { 16 << 20 };
/// Dead bytes that are never worth a compaction of their own.
const SLACK_BYTES: u64 = 1 << 20;
/// Deleting takes space before it gives any. So a write leaves as much free as there is to delete if its
/// transaction fails, up to what RocksDB needs to flush and compact.
const RESERVE_BYTES: u64 = 256 << 20;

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
    plain_bytes: usize,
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

pub(crate) struct Disk {
    /// `None` if it had to be closed, and could not be opened again.
    rocks: RwLock<Option<Rocks>>,
    access: Access,
    /// Only a writer has one.
    receipt: Option<Receipt>,
    commit: AtomicU64,
    /// Whether the stored catalog is of an earlier format, which the next commit replaces.
    is_outdated: AtomicBool,
    /// Whether the stored catalog may differ from the published one, after a commit that failed.
    is_uncertain: AtomicBool,
    /// The bytes written since the transaction began.
    written: AtomicU64,
    pub cache: Cache,
    next_number: AtomicU64,
    garbage: Mutex<Garbage>,
    /// Last, so that the lock outlives RocksDB's handle.
    directory: Directory,
}

/// The last commit, if it is no older than the receipt says, and whether it is of an earlier format.
fn read_catalog(rocks: &Rocks, directory: &Directory) -> Result<(Counters, Catalog, bool)> {
    let (counters, catalog, is_outdated) = records::read(rocks)?;
    let acknowledged = Receipt::read(&directory.receipt())?;
    if counters.commit < acknowledged {
        return Err(Error::Damaged(format!(
            "it had {acknowledged} commits, but its files hold only {}; restore a backup, or remove {} to go on without the rest",
            counters.commit,
            directory.receipt().display()
        )));
    }
    Ok((counters, catalog, is_outdated))
}

impl Disk {
    pub fn open(directory: Directory, access: Access, cache: Cache) -> Result<(Self, Catalog)> {
        let is_new = !directory.is_formatted();
        let first = Rocks::open(&directory.data(), if is_new { access } else { Access::Read }, is_new)?;
        if is_new {
            if first.get(ROOT)?.is_none() {
                records::write(&first, Counters::default(), &Catalog::default(), Some(&Catalog::default()))?;
            }
            directory.format()?;
        }
        let (counters, catalog, is_outdated) = read_catalog(&first, &directory)?;
        let writes = access == Access::Write;
        if is_outdated && !writes {
            return Err(Error::Outdated(directory.path().to_owned()));
        }
        let disk = Self {
            rocks: Some(first).into(),
            access,
            receipt: writes.then(|| Receipt::open(&directory.receipt(), counters.commit)).transpose()?,
            commit: counters.commit.into(),
            is_outdated: is_outdated.into(),
            is_uncertain: false.into(),
            written: 0.into(),
            cache,
            next_number: counters.next_number.into(),
            garbage: Mutex::new(Garbage { live_bytes: catalog.bytes(), ..Garbage::default() }),
            directory,
        };
        if writes {
            // Only now: opening to write deletes the files that a damaged manifest fails to name.
            disk.prepare()?;
            disk.with_rocks(|rocks| sweep(rocks, &catalog))?;
        }
        Ok((disk, catalog))
    }

    fn with_rocks<T>(&self, work: impl FnOnce(&Rocks) -> Result<T>) -> Result<T> {
        let rocks = self.rocks.read().unwrap_or_else(PoisonError::into_inner);
        work(rocks.as_ref().ok_or_else(|| Error::Engine("its files could not be opened again".into()))?)
    }

    /// Closes RocksDB, makes a change, and opens it to write; failing that, at least to read.
    fn reopen(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut rocks = self.rocks.write().unwrap_or_else(PoisonError::into_inner);
        *rocks = None;
        let open = |access| Rocks::open(&self.directory.data(), access, false);
        let opened = change().and(self.directory.tidy()).and_then(|()| open(Access::Write));
        opened.map(|new| *rocks = Some(new)).inspect_err(|_| *rocks = open(Access::Read).ok())
    }

    /// Gets ready for a transaction, whatever became of the last.
    pub fn prepare(&self) -> Result<()> {
        self.written.store(0, Relaxed);
        match self.with_rocks(|rocks| Ok(rocks.is_writable())) {
            Ok(true) => Ok(()),
            _ => self.reopen(|| Ok(())),
        }
    }

    pub fn access(&self) -> Access {
        self.access
    }

    pub fn is_outdated(&self) -> bool {
        self.is_outdated.load(Relaxed)
    }

    fn garbage(&self) -> MutexGuard<'_, Garbage> {
        self.garbage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes a file, which lasts while it is referred to, or for good once it is published.
    pub fn write(&self, parts: Vec<Vec<u8>>) -> Result<Arc<File>> {
        thread_local!(static ZSTD: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default());

        let compress = |part: Vec<u8>| Ok((part.len(), ZSTD.with_borrow_mut(|zstd| zstd.compress(&part))?));
        let parts: std::io::Result<Vec<_>> = parts.into_par_iter().map(compress).collect();
        let parts = parts.map_err(|error| Error::Engine(error.to_string()))?;

        let number = self.next_number.fetch_add(1, Relaxed);
        let file = Arc::new(File {
            number,
            token: RandomState::new().hash_one(number),
            parts: parts.len() as u32,
            values: parts.iter().map(|(_, packed)| packed.len().div_ceil(CHUNK_BYTES) as u32).sum(),
            bytes: parts.iter().map(|(_, packed)| packed.len() as u64).sum(),
        });
        let written = self.written.fetch_add(file.bytes, Relaxed) + file.bytes;
        self.directory.require_space(file.bytes + written.min(RESERVE_BYTES))?;
        self.garbage().unpublished.push(file.clone());

        let mut spare = file.parts;
        let put = |position, value: &[u8]| {
            self.with_rocks(|rocks| rocks.put(Key { file: number, position }, value))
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

        self.with_rocks(|rocks| {
            let first = value(rocks, Key { file: file.number, position: part as u32 })?;
            let (head, packed): (Head, _) = codec::decode_prefix(&first)?;
            let mut packed = std::borrow::Cow::from(packed);
            for position in head.continued_in {
                packed.to_mut().extend_from_slice(&value(rocks, Key { file: file.number, position })?);
            }
            ZSTD.with_borrow_mut(|zstd| zstd.decompress(&packed, head.plain_bytes)).map_err(Error::damaged)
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
        // A write that fails may still have reached the disk, so the files of both catalogs stay until it succeeds.
        let (added, removed) = (new.files_apart_from(old), old.files_apart_from(new));
        let live: HashSet<u64> = added.iter().map(|file| file.number).collect();
        self.garbage().unpublished.retain(|file| !live.contains(&file.number));
        let commit = self.commit.load(Relaxed) + 1;
        let is_known = !self.is_uncertain.swap(true, Relaxed) && !self.is_outdated();
        self.with_rocks(|rocks| records::write(rocks, self.counters(commit), new, is_known.then_some(old)))?;
        self.is_uncertain.store(false, Relaxed);
        self.commit.store(commit, Relaxed);
        self.is_outdated.store(false, Relaxed);
        // The commit stands, with or without its receipt.
        self.receipt.iter().for_each(|receipt| _ = receipt.record(commit));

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
            self.with_rocks(|rocks| rocks.delete(dead.iter().flat_map(|file| file.keys())))
                .inspect_err(|_| garbage.unpublished.extend_from_slice(&dead))?;
        }
        garbage.tokens.extend(dead.iter().map(|file| file.token));
        garbage.bytes += dead.iter().map(|file| file.bytes).sum::<u64>();
        garbage.first_number = dead.iter().map(|file| file.number).chain(garbage.first_number).min();

        if thorough || garbage.bytes > SLACK_BYTES.max(garbage.live_bytes / 4) {
            self.cache.forget(&std::mem::take(&mut garbage.tokens));
            let first = garbage.first_number.take().filter(|_| !thorough).unwrap_or(0);
            garbage.bytes = 0;
            self.with_rocks(|rocks| rocks.compact_from(first))?;
        }
        Ok(())
    }

    /// Copies every file into a new RocksDB, which takes the old one's place with `published` as its catalog.
    /// Damaged values are left behind, unless `needed` names their file.
    pub fn move_to_new_files(&self, published: &Catalog, needed: &Catalog, monitor: &Monitor) -> Result<()> {
        let needed: HashSet<u64> = needed.files().map(|file| file.number).collect();
        let mut files: Vec<_> = published.files().chain(&self.garbage().unpublished).cloned().collect();
        files.sort_by_key(|file| file.number);
        let bytes = files.iter().map(|file| file.bytes).sum();
        self.directory.require_space(bytes)?;
        monitor.start("copying", Unit::Bytes, bytes);

        let copy = |old: &Rocks| {
            let new = Rocks::open(&self.directory.new_data(), Access::Write, true)?;
            for file in &files {
                for key in file.keys() {
                    monitor.check()?;
                    match value(old, key) {
                        Err(Error::Damaged(_)) if !needed.contains(&file.number) => {}
                        value => new.put(key, &value?)?,
                    }
                }
                monitor.advance(file.bytes);
            }
            records::write(
                &new,
                self.counters(self.commit.load(Relaxed)),
                published,
                Some(&Catalog::default()),
            )
        };
        self.with_rocks(copy).inspect_err(|_| _ = self.directory.tidy())?;
        self.reopen(|| self.directory.replace_data())
    }

    pub fn backup(&self, path: &Path, tables: Tables, monitor: &Monitor) -> Result<()> {
        if path.exists() && !path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            let source = std::io::Error::other("already exists; a backup needs a new or empty folder");
            return Err(Error::Io { path: path.to_owned(), source });
        }
        check_outside_databases(path)?;
        let copy = Directory::open(path, Access::Write)?;
        if copy.is_formatted() {
            return Err(Error::Locked { path: path.to_owned(), doing: "writing" });
        }
        // The receipt comes first, so that a copy that is cut short cannot pass for a new database.
        Receipt::open(&copy.receipt(), self.commit.load(Relaxed))
            .and_then(|_| self.with_rocks(|rocks| rocks.copy_to(&copy.data(), tables, monitor)))
            .and_then(|()| copy.format())
            .inspect_err(|_| copy.abandon())
    }
}

fn value(rocks: &Rocks, key: Key) -> Result<impl std::ops::Deref<Target = [u8]>> {
    let missing = || Error::Damaged(format!("value {} of file {} is missing", key.position, key.file));
    rocks.get(key)?.ok_or_else(missing)
}

/// Deletes what a process that died left unpublished.
fn sweep(rocks: &Rocks, catalog: &Catalog) -> Result<()> {
    let mut live: Vec<u64> = catalog.files().map(|file| file.number).chain([ROOT.file]).collect();
    live.sort_unstable();
    let (mut gap_start, mut first_swept) = (0, None);
    for number in live {
        if gap_start < number && rocks.delete_files(gap_start..number)? {
            first_swept.get_or_insert(gap_start);
        }
        gap_start = number.saturating_add(1);
    }
    // Damage or a full disk may stop this, but must not lock out the writer that would put things right.
    first_swept.into_iter().for_each(|number| _ = rocks.compact_from(number));
    Ok(())
}

impl Drop for Disk {
    fn drop(&mut self) {
        // Whatever cannot be deleted now is swept by the next writer.
        let _ = self.collect_garbage(false);
    }
}

//! Immutable files of compressed parts, and the removal of those that nothing names any more.

use std::cell::RefCell;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::directory::Directory;
use crate::rocks::{Key, Rocks};
use crate::{Access, Cache, Error, Result, codec};

const CATALOG: Key = Key::first_of(u64::MAX);
/// The most bytes in one value. A longer part continues in values after the file's last part.
const CHUNK_BYTES: usize = if cfg!(test) { 1 << 8 } else { 16 << 20 };
/// Dead bytes that are never worth a compaction of their own.
const SLACK_BYTES: u64 = 1 << 20;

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
    rocks: Rocks,
    pub cache: Cache,
    next_number: AtomicU64,
    garbage: Mutex<Garbage>,
    /// Last, so that the lock outlives RocksDB's handle.
    _directory: Directory,
}

impl Disk {
    pub fn open(directory: Directory, access: Access, cache: Cache) -> Result<(Self, Catalog)> {
        let new = !directory.is_formatted();
        let rocks = Rocks::open(&directory.data(), access, new)?;
        if new {
            if rocks.get(CATALOG)?.is_none() {
                rocks.put_synced(CATALOG, &codec::encode(&(0_u64, Catalog::default())))?;
            }
            directory.format()?;
        }
        let (next_number, catalog): (u64, Catalog) =
            codec::decode(&rocks.get(CATALOG)?.ok_or_else(|| Error::damaged("the catalog is missing"))?)?;
        let garbage = Mutex::new(Garbage { live_bytes: catalog.bytes(), ..Garbage::default() });
        let disk = Self { rocks, cache, next_number: next_number.into(), garbage, _directory: directory };
        if access == Access::Write {
            disk.sweep(&catalog)?;
        }
        Ok((disk, catalog))
    }

    /// Deletes what a process that died left unpublished.
    fn sweep(&self, catalog: &Catalog) -> Result<()> {
        let mut live: Vec<u64> = catalog.files().map(|file| file.number).chain([CATALOG.file]).collect();
        live.sort_unstable();
        let (mut gap_start, mut first_swept) = (0, None);
        for number in live {
            if gap_start < number && self.rocks.delete_files(gap_start..number)? {
                first_swept.get_or_insert(gap_start);
            }
            gap_start = number.saturating_add(1);
        }
        first_swept.into_iter().for_each(|number| self.rocks.compact_from(number));
        Ok(())
    }

    pub fn access(&self) -> Access {
        self.rocks.access()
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
        self.garbage().unpublished.push(file.clone());

        let mut spare = file.parts;
        for (position, (plain_bytes, packed)) in (0..).zip(parts) {
            let (first, rest) = packed.split_at(packed.len().min(CHUNK_BYTES));
            let first_spare = spare;
            for chunk in rest.chunks(CHUNK_BYTES) {
                self.rocks.put(Key { file: number, position: spare }, chunk)?;
                spare += 1;
            }
            let mut value = codec::encode(&Head { plain_bytes, continued_in: first_spare..spare });
            value.extend_from_slice(first);
            self.rocks.put(Key { file: number, position }, &value)?;
        }
        Ok(file)
    }

    pub fn read(&self, file: &File, part: usize) -> Result<Vec<u8>> {
        thread_local!(static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());

        let value = |position| {
            let missing = || Error::Damaged(format!("value {position} of file {} is missing", file.number));
            self.rocks.get(Key { file: file.number, position })?.ok_or_else(missing)
        };
        let first = value(part as u32)?;
        let (head, packed): (Head, _) = codec::decode_prefix(&first)?;
        let mut packed = std::borrow::Cow::from(packed);
        for position in head.continued_in {
            packed.to_mut().extend_from_slice(&value(position)?);
        }
        ZSTD.with_borrow_mut(|zstd| zstd.decompress(&packed, head.plain_bytes)).map_err(Error::damaged)
    }

    /// The commit point: replaces `old` by `new` with one synced write.
    pub fn publish(&self, old: &Catalog, new: &Catalog) -> Result<()> {
        // A write that fails may still have reached the disk, so the files of both catalogs stay until it succeeds.
        let live: HashSet<u64> = new.files().map(|file| file.number).collect();
        self.garbage().unpublished.retain(|file| !live.contains(&file.number));
        self.rocks.put_synced(CATALOG, &codec::encode(&(self.next_number.load(Relaxed), new)))?;

        let mut garbage = self.garbage();
        garbage.unpublished.extend(old.files().filter(|file| !live.contains(&file.number)).cloned());
        garbage.live_bytes = new.bytes();
        Ok(())
    }

    /// Deletes the files that nothing refers to, and compacts once they add up, or if `thorough`.
    pub fn collect_garbage(&self, thorough: bool) -> Result<()> {
        let garbage = &mut *self.garbage();
        let dead: Vec<_> = garbage.unpublished.extract_if(.., |file| Arc::strong_count(file) == 1).collect();
        if !dead.is_empty() {
            let keys = |file: &Arc<File>| {
                let (file, values) = (file.number, file.values);
                (0..values).map(move |position| Key { file, position })
            };
            self.rocks.delete(dead.iter().flat_map(keys))?;
        }
        garbage.tokens.extend(dead.iter().map(|file| file.token));
        garbage.bytes += dead.iter().map(|file| file.bytes).sum::<u64>();
        garbage.first_number = dead.iter().map(|file| file.number).chain(garbage.first_number).min();

        if thorough || garbage.bytes > SLACK_BYTES.max(garbage.live_bytes / 4) {
            self.rocks.compact_from(garbage.first_number.take().filter(|_| !thorough).unwrap_or(0));
            self.cache.forget(&std::mem::take(&mut garbage.tokens));
            garbage.bytes = 0;
        }
        Ok(())
    }

    pub fn backup(&self, path: &Path) -> Result<()> {
        if path.exists() && !path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            let source = std::io::Error::other("already exists; a backup needs a new or empty folder");
            return Err(Error::Io { path: path.to_owned(), source });
        }
        let copy = Directory::open(path, Access::Write)?;
        self.rocks.checkpoint(&copy.data())?;
        copy.format()
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        // Whatever cannot be deleted now is swept by the next writer.
        let _ = self.collect_garbage(false);
    }
}

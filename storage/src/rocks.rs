//! An ordered map of byte strings. The only module that names RocksDB.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hassedb_graph::{Monitor, Unit};
use rocksdb::checkpoint::Checkpoint;
use rocksdb::{
    BlockBasedOptions, BottommostLevelCompaction, CompactOptions, DB, DBCompressionType, DBRecoveryMode,
    ErrorKind, InfoLogger, LogLevel, Options, ReadOptions, WaitForCompactOptions, WriteBatch, WriteOptions,
    properties,
};

use crate::directory::sync_folder;
use crate::{Access, Error, Result};

/// A file's number and a position in it. Keys sort by file, then position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub file: u64,
    pub position: u32,
}

impl Key {
    pub const fn first_of(file: u64) -> Self {
        Self { file, position: 0 }
    }

    fn bytes(self) -> [u8; 12] {
        let mut bytes = [0; 12];
        bytes[..8].copy_from_slice(&self.file.to_be_bytes());
        bytes[8..].copy_from_slice(&self.position.to_be_bytes());
        bytes
    }
}

/// What a copy of a database does with the files that never change, which are nearly all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tables {
    /// It has its own, so that damage to one database spares the other.
    Copied,
    /// It links to them where the file system allows, which takes neither time nor space.
    Shared,
}

/// Changes that are written together, in order.
#[derive(Default)]
pub(crate) struct Batch(WriteBatch);

impl Batch {
    pub fn put(&mut self, key: Key, value: &[u8]) {
        self.0.put(key.bytes(), value);
    }

    pub fn delete(&mut self, key: Key) {
        self.0.delete(key.bytes());
    }

    pub fn delete_range(&mut self, keys: Range<Key>) {
        self.0.delete_range(keys.start.bytes(), keys.end.bytes());
    }
}

pub(crate) struct Rocks {
    db: DB,
    access: Access,
    has_failed: AtomicBool,
}

impl From<rocksdb::Error> for Error {
    fn from(error: rocksdb::Error) -> Self {
        match error.kind() {
            ErrorKind::Corruption => Self::Damaged(error.into_string()),
            // Nothing asks for a file that should not be there. The binding hides the code that says so.
            _ if error.as_ref().contains("No such file or directory") => Self::Damaged(error.into_string()),
            _ => Self::Engine(error.into_string()),
        }
    }
}

fn options(create: bool) -> Result<Options> {
    // Otherwise each new log takes 35 MB at once, which on a disk that is nearly full is missed elsewhere.
    let mut options = Options::default().get_options_from_string("allow_fallocate=false")?;
    options.create_if_missing(create);
    // Values arrive compressed, and are cached decoded.
    options.set_compression_type(DBCompressionType::None);
    let mut table = BlockBasedOptions::default();
    table.disable_cache();
    // A block, and so a checksum, for each value: damage to derived data then takes no other data with it.
    table.set_block_size(1);
    options.set_block_based_table_factory(&table);
    // A power cut may leave holes in the part of the log that was never synced, so reading ends at the first damage.
    // If acknowledged commits follow it, the receipt shows that they are missing.
    options.set_wal_recovery_mode(DBRecoveryMode::PointInTime);
    options.set_write_buffer_size(32 << 20);
    options.set_max_open_files(512);
    // Opening starts no thread and writes no diagnostics.
    options.set_max_file_opening_threads(1);
    options.set_stats_dump_period_sec(0);
    options.set_stats_persist_period_sec(0);
    options.set_info_logger(InfoLogger::new_callback_logger(LogLevel::Header, |_, _| {}));
    Ok(options)
}

impl Rocks {
    pub fn open(path: &Path, access: Access, create: bool) -> Result<Self> {
        let db = match access {
            Access::Read => DB::open_for_read_only(&options(false)?, path, false)?,
            Access::Write => DB::open(&options(create)?, path)?,
        };
        Ok(Self { db, access, has_failed: false.into() })
    }

    /// After most failures RocksDB refuses every write until it is opened again.
    pub fn is_writable(&self) -> bool {
        self.access == Access::Write
            && !self.has_failed.load(Relaxed)
            && self.db.property_int_value(properties::BACKGROUND_ERRORS) == Ok(Some(0))
    }

    fn noting_failure(&self, written: Result<(), rocksdb::Error>) -> Result<()> {
        Ok(written.inspect_err(|_| self.has_failed.store(true, Relaxed))?)
    }

    pub fn get(&self, key: Key) -> Result<Option<impl std::ops::Deref<Target = [u8]> + '_>> {
        Ok(self.db.get_pinned(key.bytes())?)
    }

    /// Shows `visit` every value from a key on, in order.
    pub fn for_each_from(&self, first: Key, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut values = self.db.raw_iterator();
        values.seek(first.bytes());
        while let Some(value) = values.value() {
            visit(value)?;
            values.next();
        }
        Ok(values.status()?)
    }

    /// Not durable until the next [`Self::write_synced`].
    pub fn put(&self, key: Key, value: &[u8]) -> Result<()> {
        self.noting_failure(self.db.put(key.bytes(), value))
    }

    /// Returns once this write and all before it are on the disk.
    pub fn write_synced(&self, batch: Batch) -> Result<()> {
        let mut synced = WriteOptions::default();
        synced.set_sync(true);
        self.noting_failure(self.db.write_opt(batch.0, &synced))
    }

    pub fn delete(&self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        let mut batch = WriteBatch::default();
        keys.into_iter().for_each(|key| batch.delete(key.bytes()));
        self.noting_failure(self.db.write(batch))
    }

    /// Deletes every key of a range of files, and says whether there was any.
    pub fn delete_files(&self, files: Range<u64>) -> Result<bool> {
        let [start, end] = [files.start, files.end].map(|file| Key::first_of(file).bytes());
        let mut bounded = ReadOptions::default();
        bounded.set_iterate_upper_bound(end);
        let mut keys = self.db.raw_iterator_opt(bounded);
        keys.seek(start);
        // Where damage hides the answer, there may be.
        let any = keys.valid() || keys.status().is_err();
        if any {
            let mut batch = WriteBatch::default();
            batch.delete_range(start, end);
            self.noting_failure(self.db.write(batch))?;
        }
        Ok(any)
    }

    /// Gives back the space of deleted keys from `first_file` on.
    pub fn compact_from(&self, first_file: u64) -> Result<()> {
        let mut options = CompactOptions::default();
        options.set_bottommost_level_compaction(BottommostLevelCompaction::ForceOptimized);
        self.db.compact_range_opt(Some(Key::first_of(first_file).bytes()), None::<&[u8]>, &options);
        // The binding drops the compaction's status, but waiting returns it.
        self.noting_failure(self.db.wait_for_compact(&WaitForCompactOptions::default()))
    }

    /// Makes a consistent copy in a folder that does not exist yet.
    pub fn copy_to(&self, path: &Path, tables: Tables, monitor: &Monitor) -> Result<()> {
        // A read-only checkpoint leaves out the log, and with it the last commits before a crash.
        // But nothing changes under a reader, so the files can be copied as they are.
        let source = if self.access == Access::Write {
            Checkpoint::new(&self.db)?.create_checkpoint(path)?;
            // Its files are hard links, and would share any damage with the original.
            path
        } else {
            fs::create_dir(path).map_err(Error::io(path))?;
            self.db.path()
        };
        let sized =
            |entry: io::Result<fs::DirEntry>| entry.and_then(|it| Ok((it.file_name(), it.metadata()?.len())));
        let files: io::Result<Vec<_>> = fs::read_dir(source).and_then(|entries| entries.map(sized).collect());
        let files = files.map_err(Error::io(source))?;
        monitor.start("copying", Unit::Bytes, files.iter().map(|(_, bytes)| bytes).sum());
        for (name, bytes) in files {
            monitor.check()?;
            let (from, to) = (source.join(&name), path.join(name));
            let may_share = tables == Tables::Shared && to.extension() == Some("sst".as_ref());
            if !may_share || from != to && fs::hard_link(&from, &to).is_err() {
                copy_file(&from, &to).map_err(Error::io(path))?;
            }
            monitor.advance(bytes);
        }
        sync_folder(path).map_err(Error::io(path))
    }
}

/// The two may be one: the copy then takes the original's name.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let unfinished = to.with_extension("new");
    let mut copy = File::create_new(&unfinished)?;
    io::copy(&mut File::open(from)?, &mut copy)?;
    copy.sync_all()?;
    fs::rename(unfinished, to)
}

impl Drop for Rocks {
    /// Empties the log, which every reader would otherwise replay, and lets compaction end, which
    /// short-lived writers would otherwise never do. Failure loses nothing: the log stays.
    fn drop(&mut self) {
        if self.access == Access::Write {
            let mut options = WaitForCompactOptions::default();
            options.set_flush(true);
            let _ = self.db.wait_for_compact(&options);
        }
    }
}

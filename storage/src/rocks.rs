//! An ordered map of byte strings. The only module that names RocksDB.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rocksdb::{
    BlockBasedIndexType, BlockBasedOptions, BottommostLevelCompaction, CompactOptions, DB, DBCompressionType,
    DBRecoveryMode, DEFAULT_COLUMN_FAMILY_NAME, ErrorKind, InfoLogger, LogLevel, Options, ReadOptions,
    WaitForCompactOptions, WriteBatch, WriteOptions, properties,
};

use crate::folder::{Folder, with_folder_named};
use crate::process::{identity, make_room_for_descriptors};
use crate::{Access, Error, Result};

/// The most bytes of values in the log, which every reader replays when it opens. Values beyond that skip the log,
/// and the next commit first writes them to a table. So a large import is written once, not twice.
const LOG_BYTES: usize = if cfg!(test) { 1 << 12 } else { 1 << 20 };
/// The most bytes that are held in memory for the next table, and so the size of an import's tables.
pub(crate) const BUFFER_BYTES: u64 = 64 << 20;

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
}

pub(crate) struct Rocks {
    db: DB,
    /// After `db`, which needs it while it closes.
    pub folder: Folder,
    access: Access,
    has_failed: AtomicBool,
    /// The bytes written since the log was last emptied.
    unflushed: AtomicUsize,
}

impl From<rocksdb::Error> for Error {
    fn from(error: rocksdb::Error) -> Self {
        let kind = error.kind();
        let message = with_folder_named(error.into_string());
        match kind {
            ErrorKind::Corruption => Self::Damaged(message),
            // Nothing asks for a file that should not be there. The binding hides the code that says so.
            _ if message.contains("No such file or directory") => Self::Damaged(message),
            _ => Self::Engine(message),
        }
    }
}

fn options(access: Access) -> Result<Options> {
    let mut options = Options::default();
    match access {
        // A reader keeps every table open, and so keeps what it sees when a writer deletes them.
        Access::Read => options.set_max_open_files(-1),
        Access::Write => {
            // Otherwise each new log takes 70 MB at once, which on a disk that is nearly full is missed elsewhere.
            options = options.get_options_from_string("allow_fallocate=false")?;
            options.set_max_open_files(256);
        }
    }
    // Values arrive compressed, and are cached decoded.
    options.set_compression_type(DBCompressionType::None);
    let mut table = BlockBasedOptions::default();
    table.disable_cache();
    // A block, and so a checksum, for each value: damage to derived data then takes no other data with it.
    table.set_block_size(1);
    // Opening a table reads only the top of its index. A read then takes one small part of the rest.
    table.set_index_type(BlockBasedIndexType::TwoLevelIndexSearch);
    table.set_metadata_block_size(1 << 10);
    table.set_index_block_restart_interval(8);
    // A table with one deletion and the catalog spans every key between the two. Without a filter, each read searches it.
    table.set_bloom_filter(8.0, false);
    options.set_block_based_table_factory(&table);
    // A power cut may leave holes in the part of the log that was never synced, so reading ends at the first damage.
    // If acknowledged commits follow it, the receipt shows that they are missing.
    options.set_wal_recovery_mode(DBRecoveryMode::PointInTime);
    options.set_write_buffer_size(BUFFER_BYTES as usize);
    options.set_target_file_size_base(BUFFER_BYTES);
    // Opening reads and writes no diagnostics.
    options.set_max_file_opening_threads(1);
    options.set_skip_stats_update_on_db_open(true);
    options.set_stats_dump_period_sec(0);
    options.set_stats_persist_period_sec(0);
    options.set_info_logger(InfoLogger::new_callback_logger(LogLevel::Header, |_, _| {}));
    Ok(options)
}

fn open_to_write(options: &Options, folder: &Path) -> Result<DB> {
    // RocksDB would make this file for its owner alone to write, whatever the umask, and so keep other users out.
    let _ = fs::File::create_new(folder.join("LOCK"));
    Ok(DB::open(options, folder)?)
}

/// Whether a folder has been made a RocksDB. Opening one that does not exist leaves it empty.
pub(crate) fn exists(folder: &Path) -> bool {
    folder.join("CURRENT").exists()
}

/// Whether a file is one of those that never change.
pub(crate) fn is_table(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "sst")
}

/// Reads the files in a folder that a writer may be changing, and that may be renamed.
///
/// A writer appends to the manifest, or replaces it, before it deletes a table or log or relies on a new table.
/// So if the manifest is the same after `read`, that saw the whole of one state. Otherwise it is repeated.
pub(crate) fn at_one_moment<T>(folder: impl Fn() -> PathBuf, read: impl Fn(&Path) -> Result<T>) -> Result<T> {
    let state = || {
        let folder = folder();
        let name = fs::read_to_string(folder.join("CURRENT")).unwrap_or_default();
        let manifest = fs::metadata(folder.join(name.trim_end())).ok().filter(fs::Metadata::is_file);
        (folder, name, manifest.map(|manifest| (identity(&manifest), manifest.len())))
    };
    let mut before = state();
    loop {
        let result = read(&before.0);
        let after = state();
        if after == before {
            return result;
        }
        before = after;
    }
}

/// Sets the threads that flush, and those that compact. Opening raises each number to 1.
#[cfg(unix)]
pub(crate) fn set_threads(count: i32) {
    if let Ok(mut environment) = rocksdb::Env::new() {
        environment.set_high_priority_background_threads(count);
        environment.set_low_priority_background_threads(count);
    }
}

/// Whether any of those threads may have yet to end. RocksDB does not tell, but Linux knows their names.
#[cfg(unix)]
pub(crate) fn has_threads() -> bool {
    crate::process::may_have_thread("rocksdb:")
}

impl Rocks {
    /// A reader sees what had been written by then, and nothing later.
    pub fn open(path: &Path, access: Access) -> Result<Self> {
        Self::open_in(Folder::open(path, access)?, access)
    }

    pub fn open_in(folder: Folder, access: Access) -> Result<Self> {
        let path = &folder.lasting_path();
        make_room_for_descriptors(|| path.read_dir().map_or(0, Iterator::count));
        let options = options(access)?;
        let db = match access {
            // Without a list of column families, RocksDB first tries another kind of reader, which starts a timer.
            Access::Read => {
                let families = [(DEFAULT_COLUMN_FAMILY_NAME, options.clone())];
                DB::open_cf_with_opts_for_read_only(&options, path, families, false)?
            }
            Access::Write => open_to_write(&options, path)?,
        };
        Ok(Self::new(db, folder, access))
    }

    /// Opens one for writing that may not exist yet.
    pub fn create(path: &Path) -> Result<Self> {
        let mut options = options(Access::Write)?;
        options.create_if_missing(true);
        fs::create_dir_all(path).map_err(Error::io(path))?;
        let folder = Folder::open(path, Access::Write)?;
        Ok(Self::new(open_to_write(&options, &folder.lasting_path())?, folder, Access::Write))
    }

    fn new(db: DB, folder: Folder, access: Access) -> Self {
        Self { db, folder, access, has_failed: false.into(), unflushed: 0.into() }
    }

    pub fn access(&self) -> Access {
        self.access
    }

    /// After most failures RocksDB refuses every write until it is opened again.
    pub fn is_writable(&self) -> bool {
        self.access == Access::Write
            && !self.has_failed.load(Relaxed)
            && !self.folder.is_displaced()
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
        let mut options = WriteOptions::default();
        options.disable_wal(self.unflushed.fetch_add(value.len(), Relaxed) > LOG_BYTES);
        self.noting_failure(self.db.put_opt(key.bytes(), value, &options))
    }

    /// Returns once this write and all before it are on the disk. No other may be under way.
    pub fn write_synced(&self, batch: Batch) -> Result<()> {
        self.folder.check()?;
        if self.unflushed.load(Relaxed) > LOG_BYTES {
            self.flush()?;
        }
        self.unflushed.fetch_add(batch.0.size_in_bytes(), Relaxed);
        let mut synced = WriteOptions::default();
        synced.set_sync(true);
        self.noting_failure(self.db.write_opt(batch.0, &synced))
    }

    /// Moves what is in memory to a table, which empties the log.
    fn flush(&self) -> Result<()> {
        self.noting_failure(self.db.flush())?;
        self.unflushed.store(0, Relaxed);
        Ok(())
    }

    /// Empties the log, which every reader would otherwise replay, and lets compaction end, which short-lived
    /// writers would otherwise never do. Failure loses no commit: the log stays.
    pub fn settle(&self) -> Result<()> {
        self.flush()?;
        self.noting_failure(self.db.wait_for_compact(&WaitForCompactOptions::default()))
    }

    pub fn delete(&self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        let mut batch = WriteBatch::default();
        keys.into_iter().for_each(|key| batch.delete(key.bytes()));
        self.unflushed.fetch_add(batch.size_in_bytes(), Relaxed);
        self.noting_failure(self.db.write(batch))
    }

    /// Deletes every key of a range of files, and returns roughly their bytes if there were any.
    pub fn delete_files(&self, files: Range<u64>) -> Result<Option<u64>> {
        let [start, end] = [files.start, files.end].map(|file| Key::first_of(file).bytes());
        let mut bounded = ReadOptions::default();
        bounded.set_iterate_upper_bound(end);
        let mut keys = self.db.raw_iterator_opt(bounded);
        keys.seek(start);
        // Where damage hides the answer, there may be.
        if !keys.valid() && keys.status().is_ok() {
            return Ok(None);
        }
        let bytes = self.db.get_approximate_sizes(&[rocksdb::Range::new(&start, &end)]).iter().sum();
        let mut batch = WriteBatch::default();
        batch.delete_range(start, end);
        self.noting_failure(self.db.write(batch))?;
        Ok(Some(bytes))
    }

    /// Gives back the space of deleted keys from `first_file` on.
    pub fn compact_from(&self, first_file: u64) -> Result<()> {
        let mut options = CompactOptions::default();
        options.set_bottommost_level_compaction(BottommostLevelCompaction::ForceOptimized);
        self.db.compact_range_opt(Some(Key::first_of(first_file).bytes()), None::<&[u8]>, &options);
        // The binding drops the compaction's status, but waiting returns it.
        self.noting_failure(self.db.wait_for_compact(&WaitForCompactOptions::default()))
    }

    /// The files that a copy needs. A table that is still being written is not among them.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let is_needed = |name: &str| {
            let starts = ["CURRENT", "IDENTITY", "MANIFEST-"];
            name.ends_with(".log") || starts.iter().any(|start| name.starts_with(start))
        };
        let folder = &self.folder.path;
        let entries = folder.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let entries = entries.map_err(Error::io(folder))?;
        let others = entries.iter().filter_map(|entry| entry.file_name().into_string().ok());
        let tables = self.db.live_files()?.into_iter().map(|table| table.name.replace('/', ""));
        Ok(others.filter(|name| is_needed(name)).chain(tables).map(|name| folder.join(name)).collect())
    }
}

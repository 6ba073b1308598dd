//! An ordered map of byte strings. The only module that names RocksDB.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::Path;

use rocksdb::checkpoint::Checkpoint;
use rocksdb::{
    BlockBasedOptions, BottommostLevelCompaction, CompactOptions, DB, DBCompressionType, DBRecoveryMode,
    ErrorKind, InfoLogger, LogLevel, Options, ReadOptions, WaitForCompactOptions, WriteBatch, WriteOptions,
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

pub(crate) struct Rocks {
    db: DB,
    access: Access,
}

impl From<rocksdb::Error> for Error {
    fn from(error: rocksdb::Error) -> Self {
        match error.kind() {
            ErrorKind::Corruption => Self::Damaged(error.into_string()),
            _ => Self::Engine(error.into_string()),
        }
    }
}

fn options(create: bool) -> Options {
    let mut options = Options::default();
    options.create_if_missing(create);
    // Values arrive compressed, and are cached decoded.
    options.set_compression_type(DBCompressionType::None);
    let mut table = BlockBasedOptions::default();
    table.disable_cache();
    options.set_block_based_table_factory(&table);
    // The default mode would drop acknowledged commits that follow damage in the log, without a word.
    options.set_wal_recovery_mode(DBRecoveryMode::TolerateCorruptedTailRecords);
    options.set_write_buffer_size(32 << 20);
    options.set_max_open_files(512);
    // Opening starts no thread and writes no diagnostics.
    options.set_max_file_opening_threads(1);
    options.set_stats_dump_period_sec(0);
    options.set_stats_persist_period_sec(0);
    options.set_info_logger(InfoLogger::new_callback_logger(LogLevel::Header, |_, _| {}));
    options
}

impl Rocks {
    pub fn open(path: &Path, access: Access, create: bool) -> Result<Self> {
        let db = match access {
            Access::Read => DB::open_for_read_only(&options(false), path, false)?,
            Access::Write => DB::open(&options(create), path)?,
        };
        Ok(Self { db, access })
    }

    pub fn access(&self) -> Access {
        self.access
    }

    pub fn get(&self, key: Key) -> Result<Option<impl std::ops::Deref<Target = [u8]> + '_>> {
        Ok(self.db.get_pinned(key.bytes())?)
    }

    /// Not durable until the next [`Self::put_synced`].
    pub fn put(&self, key: Key, value: &[u8]) -> Result<()> {
        Ok(self.db.put(key.bytes(), value)?)
    }

    /// Returns once this write and all before it are on the disk.
    pub fn put_synced(&self, key: Key, value: &[u8]) -> Result<()> {
        let mut synced = WriteOptions::default();
        synced.set_sync(true);
        Ok(self.db.put_opt(key.bytes(), value, &synced)?)
    }

    pub fn delete(&self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        let mut batch = WriteBatch::default();
        keys.into_iter().for_each(|key| batch.delete(key.bytes()));
        Ok(self.db.write(batch)?)
    }

    /// Deletes every key of a range of files, and says whether there was any.
    pub fn delete_files(&self, files: Range<u64>) -> Result<bool> {
        let [start, end] = [files.start, files.end].map(|file| Key::first_of(file).bytes());
        let mut bounded = ReadOptions::default();
        bounded.set_iterate_upper_bound(end);
        let mut keys = self.db.raw_iterator_opt(bounded);
        keys.seek(start);
        keys.status()?;
        if keys.valid() {
            let mut batch = WriteBatch::default();
            batch.delete_range(start, end);
            self.db.write(batch)?;
        }
        Ok(keys.valid())
    }

    /// Gives back the space of deleted keys from `first_file` on.
    pub fn compact_from(&self, first_file: u64) {
        let mut options = CompactOptions::default();
        options.set_bottommost_level_compaction(BottommostLevelCompaction::ForceOptimized);
        self.db.compact_range_opt(Some(Key::first_of(first_file).bytes()), None::<&[u8]>, &options);
    }

    /// Makes a consistent copy in a folder that does not exist yet.
    pub fn checkpoint(&self, path: &Path) -> Result<()> {
        if self.access == Access::Write {
            return Ok(Checkpoint::new(&self.db)?.create_checkpoint(path)?);
        }
        // A read-only checkpoint leaves out the log, and with it the last commits before a crash.
        // But nothing changes under a reader, so the files can be copied as they are.
        let copy = || {
            fs::create_dir(path)?;
            for entry in fs::read_dir(self.db.path())? {
                let entry = entry?;
                let name = path.join(entry.file_name());
                // Tables never change, so the copy may share them, as a checkpoint does.
                if name.extension() == Some("sst".as_ref()) && fs::hard_link(entry.path(), &name).is_ok() {
                    continue;
                }
                let mut copy = File::create_new(name)?;
                io::copy(&mut File::open(entry.path())?, &mut copy)?;
                copy.sync_all()?;
            }
            sync_folder(path)
        };
        copy().map_err(Error::io(path))
    }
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

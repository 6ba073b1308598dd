//! The database's folder: its format version and the names in it.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::process::Process;
use crate::receipt::Receipt;
use crate::{Error, Result, rocks};

/// The version of the format that this release writes. It upgrades those before it.
pub const FORMAT_VERSION: u32 = 2;

pub(crate) const LOCK: &str = "LOCK";
pub(crate) const QUEUE: &str = "QUEUE";
const FORMAT: &str = "FORMAT";
const UNFINISHED_FORMAT: &str = "FORMAT.new";
const RECEIPT: &str = "COMMIT";
const DATA: &str = "data";
const NEW_DATA: &str = "data.new";
const OLD_DATA: &str = "data.old";
const FORMAT_PREFIX: &str = "HasseDB format ";

/// How a database is opened. Any number of handles may have it open, in either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Read an existing database.
    Read,
    /// Read and write it, creating it if need be.
    Write,
}

/// A database's folder.
#[derive(Debug)]
pub(crate) struct Directory {
    path: PathBuf,
    /// With the process that is to remove it.
    temporary: Option<(TempDir, Process)>,
}

impl Directory {
    /// For writing, it may be a folder that is no database yet.
    pub fn open(path: &Path, access: Access) -> Result<Self> {
        if !is_database(path)? {
            if access == Access::Read {
                return Err(Error::Missing(path.to_owned()));
            }
            create_folders(path).map_err(Error::io(path))?;
        }
        Ok(Self { path: std::path::absolute(path).map_err(Error::io(path))?, temporary: None })
    }

    /// A folder that is removed when this is dropped.
    pub fn temporary() -> Result<Self> {
        let folder = TempDir::with_prefix("hasse-").map_err(Error::io(&std::env::temp_dir()))?;
        Ok(Self { path: folder.path().to_owned(), temporary: Some((folder, Process::current())) })
    }

    pub fn is_temporary(&self) -> bool {
        self.temporary.is_some()
    }

    /// Fails unless it is still a database that this release can read.
    pub fn check(&self) -> Result<()> {
        if is_database(&self.path)? { Ok(()) } else { Err(Error::Missing(self.path.clone())) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where RocksDB keeps its files.
    pub fn data(&self) -> PathBuf {
        let (data, old) = (self.path.join(DATA), self.path.join(OLD_DATA));
        if !rocks::exists(&data) && rocks::exists(&old) { old } else { data }
    }

    /// Where the files that are to replace those of [`Self::data`] are made.
    pub fn new_data(&self) -> PathBuf {
        self.path.join(NEW_DATA)
    }

    /// Puts the new data in place of the old. Wherever this stops, [`Self::data`] is one or the other.
    pub fn replace_data(&self) -> Result<()> {
        let replace = || {
            fs::rename(self.path.join(DATA), self.path.join(OLD_DATA))?;
            fs::rename(self.new_data(), self.path.join(DATA))?;
            sync_folder(&self.path)
        };
        replace().map_err(Error::io(&self.path))
    }

    /// Removes what a replacement left, whether it finished or not.
    pub fn tidy(&self) -> Result<()> {
        let tidy = || {
            if self.data() != self.path.join(DATA) {
                fs::rename(self.data(), self.path.join(DATA))?;
            }
            let left = [NEW_DATA, OLD_DATA].map(|name| self.path.join(name));
            left.iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)
        };
        tidy().map_err(Error::io(&self.path))
    }

    /// Empties a folder that did not become a database, as far as that can be done.
    pub fn abandon(&self) {
        for entry in self.path.read_dir().into_iter().flatten().flatten() {
            let _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
        }
    }

    pub fn receipt(&self) -> PathBuf {
        self.path.join(RECEIPT)
    }

    /// Fails unless the disk has so many bytes free. Some file systems tell nothing, not even their size.
    pub fn require_space(&self, needed: u64) -> Result<()> {
        match fs4::statvfs(&self.path) {
            Ok(disk) if disk.total_space() > 0 && disk.available_space() < needed => {
                Err(Error::Full { path: self.path.clone(), free: disk.available_space(), needed })
            }
            _ => Ok(()),
        }
    }

    pub fn is_formatted(&self) -> bool {
        self.path.join(FORMAT).exists()
    }

    /// Declares the folder a whole database of the current version.
    pub fn format(&self) -> Result<()> {
        let write = || {
            let unfinished = self.path.join(UNFINISHED_FORMAT);
            let mut file = File::create(&unfinished)?;
            writeln!(file, "{FORMAT_PREFIX}{FORMAT_VERSION}")?;
            file.sync_all()?;
            // The new name must not outlast a power cut that the name of the data does not.
            sync_folder(&self.path)?;
            fs::rename(unfinished, self.path.join(FORMAT))?;
            self.path.ancestors().take(2).try_for_each(sync_folder)
        };
        write().map_err(Error::io(&self.path))
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        if let Some((folder, process)) = &mut self.temporary {
            folder.disable_cleanup(process.has_been_left());
        }
    }
}

/// Fails if a file or folder at `path` would lie in the folder of some database, whose files it could harm.
pub fn check_outside_databases(path: &Path) -> Result<()> {
    let absolute = std::path::absolute(path).map_err(Error::io(path))?;
    // Links and `..` are followed as far as the path exists.
    let Some(real) = absolute.ancestors().find_map(|existing| existing.canonicalize().ok()) else {
        return Ok(());
    };
    let is_database = |folder: &&Path| {
        fs::read(folder.join(FORMAT)).is_ok_and(|text| text.starts_with(FORMAT_PREFIX.as_bytes()))
    };
    match real.ancestors().find(is_database) {
        Some(database) if !absolute.exists() || database != real => {
            Err(Error::InsideDatabase { path: path.to_owned(), database: database.to_owned() })
        }
        _ => Ok(()),
    }
}

/// A new name lasts only once its folder is synced. Only Unix can open a folder for that.
pub(crate) fn sync_folder(folder: &Path) -> std::io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// Creates a folder and those above it, so that they last.
fn create_folders(path: &Path) -> std::io::Result<()> {
    let path = std::path::absolute(path)?;
    let missing = path.ancestors().take_while(|folder| !folder.exists()).count();
    fs::create_dir_all(&path)?;
    path.ancestors().skip(1).take(missing).try_for_each(sync_folder)
}

/// Whether `path` is a database; an error unless it is one, or may become one.
fn is_database(path: &Path) -> Result<bool> {
    if read_version(path)? {
        return Ok(true);
    }
    // `FORMAT` is written last, so a folder without it is at most a creation that was cut short, or is under way.
    let is_ours = holds_only_our_files(path);
    let has_commits = is_ours && Receipt::open(&path.join(RECEIPT))?.acknowledged()? > 0;
    if read_version(path)? {
        Ok(true)
    } else if !is_ours {
        Err(Error::Foreign(path.to_owned()))
    } else if has_commits {
        Err(Error::Damaged(format!("{} has no file {FORMAT}; is it an unfinished backup?", path.display())))
    } else {
        Ok(false)
    }
}

/// Whether `path` names a version of the format; an error if it is a later one.
fn read_version(path: &Path) -> Result<bool> {
    let bytes = match fs::read(path.join(FORMAT)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(false);
        }
        other => other.map_err(Error::io(path))?,
    };
    let text = String::from_utf8_lossy(&bytes);
    match text.trim_end().strip_prefix(FORMAT_PREFIX).and_then(|version| version.parse().ok()) {
        Some(1..=FORMAT_VERSION) => Ok(true),
        Some(found) => Err(Error::Version { path: path.to_owned(), found }),
        None if holds_only_our_files(path) => {
            Err(Error::Damaged(format!("{} names no version", path.join(FORMAT).display())))
        }
        None => Err(Error::Foreign(path.to_owned())),
    }
}

fn holds_only_our_files(path: &Path) -> bool {
    let Ok(entries) = fs::read_dir(path) else { return !path.exists() };
    // The lock files come first: without them, a folder called `data` is somebody else's.
    let ours = |name: &std::ffi::OsStr| {
        let is_among = |names: &[&str]| names.iter().any(|own| name == *own);
        is_among(&[LOCK, QUEUE])
            || is_among(&[RECEIPT, DATA, FORMAT, UNFINISHED_FORMAT]) && path.join(LOCK).exists()
    };
    entries.flatten().all(|entry| ours(&entry.file_name()))
}

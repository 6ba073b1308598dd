//! A copy of a database, which may be written to meanwhile, by this process or another.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hassedb_graph::{Monitor, Unit};

use crate::directory::{Directory, sync_folder};
use crate::handle::Handle;
use crate::lock::Lock;
use crate::receipt::Receipt;
use crate::rocks::{self, Rocks};
use crate::{Access, Error, Result, Store, check_outside_databases, records};

/// What a copy of a database does with the files that never change, which are nearly all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tables {
    /// It has its own, so that damage to one database spares the other.
    Copied,
    /// It links to them where the file system allows, which takes neither time nor space.
    Shared,
}

/// A file of RocksDB as it was at one moment: it is only ever appended to, and stays readable if it is deleted.
struct Original {
    path: PathBuf,
    file: File,
    bytes: u64,
}

impl Store {
    /// Copies the last commit into a new or empty folder, which is then a database of its own.
    pub fn backup(&self, path: &Path, tables: Tables, monitor: &Monitor) -> Result<()> {
        if path.exists() && !path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            let source = io::Error::other("already exists; a backup needs a new or empty folder");
            return Err(Error::Io { path: path.to_owned(), source });
        }
        check_outside_databases(path)?;
        let (commit, originals) = rocks::at_one_moment(|| self.directory.data(), originals)?;

        let copy = Directory::open(path, Access::Write)?;
        let _lock = Lock::take(copy.path(), Duration::ZERO, monitor)?;
        if copy.is_formatted() {
            return Err(Error::Io { path: path.to_owned(), source: io::ErrorKind::AlreadyExists.into() });
        }
        // The receipt comes first, so that a copy that is cut short cannot pass for a new database.
        Receipt::create(&copy.receipt(), commit)
            .and_then(|_| copy_all(originals, &copy.data(), tables, monitor))
            .and_then(|()| copy.format())
            .inspect_err(|_| copy.abandon())
    }
}

/// A commit, and the files that hold it and perhaps later ones.
fn originals(data: &Path) -> Result<(u64, Vec<Original>)> {
    let handle = Handle::open(|| Rocks::open(data, Access::Read))?;
    let (commit, paths) = handle.with(|rocks| Ok((records::last_commit(rocks)?, rocks.files()?)))?;
    drop(handle);
    let open = |path: PathBuf| {
        let file = File::open(&path)?;
        Ok(Original { bytes: file.metadata()?.len(), path, file })
    };
    let originals: io::Result<_> = paths.into_iter().map(open).collect();
    Ok((commit, originals.map_err(Error::io(data))?))
}

fn copy_all(originals: Vec<Original>, folder: &Path, tables: Tables, monitor: &Monitor) -> Result<()> {
    fs::create_dir(folder).map_err(Error::io(folder))?;
    monitor.start("copying", Unit::Bytes, originals.iter().map(|original| original.bytes).sum());
    for Original { path, file, bytes } in originals {
        monitor.check()?;
        let new = folder.join(path.file_name().unwrap_or_default());
        let may_share = tables == Tables::Shared && rocks::is_table(&path);
        if !may_share || fs::hard_link(&path, &new).is_err() {
            copy(file.take(bytes), &new).map_err(Error::io(folder))?;
        }
        monitor.advance(bytes);
    }
    sync_folder(folder).map_err(Error::io(folder))
}

fn copy(mut content: impl Read, path: &Path) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    io::copy(&mut content, &mut file)?;
    file.sync_all()
}

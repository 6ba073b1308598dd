//! The number of the last commit, kept outside RocksDB.
//!
//! RocksDB takes a log or manifest that has lost its end for one that a crash cut short, and opens in an older
//! state without a word. The receipt is written after each commit is on the disk, so a catalog older than it is damage.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::Path;

use crate::{Error, Result};

pub(crate) struct Receipt(File);

/// Of one length, so that writing it again takes no new space, and twice, so that damage shows.
fn text(commit: u64) -> String {
    format!("{commit:020} {commit:020}\n")
}

impl Receipt {
    /// The commit that a file records; 0 if it records none.
    pub fn read(path: &Path) -> Result<u64> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            other => other.map_err(Error::io(path))?,
        };
        let number = String::from_utf8_lossy(&bytes).split(' ').next().and_then(|digits| digits.parse().ok());
        number
            .filter(|&commit| bytes == text(commit).as_bytes())
            .or(bytes.is_empty().then_some(0))
            .ok_or_else(|| {
                Error::Damaged(format!(
                    "{} is unreadable; it holds no data, and may be removed",
                    path.display()
                ))
            })
    }

    /// Opens a file. If it is new, it records `commit`.
    pub fn open(path: &Path, commit: u64) -> Result<Self> {
        let open = || {
            let receipt = Self(File::options().write(true).create(true).truncate(false).open(path)?);
            if receipt.0.metadata()?.len() == 0 {
                receipt.record(commit)?;
                receipt.0.sync_all()?;
            }
            Ok(receipt)
        };
        open().map_err(Error::io(path))
    }

    /// Not synced: after a power cut an older number does no harm.
    pub fn record(&self, commit: u64) -> io::Result<()> {
        (&self.0).rewind()?;
        (&self.0).write_all(text(commit).as_bytes())
    }
}

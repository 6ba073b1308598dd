//! The lock that lets one process write. Readers take none.
//!
//! The holder locks the file `LOCK`, and signs it. Those who wait share a lock on `QUEUE`, which the holder can see.

use std::fs::{File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use hassedb_graph::Monitor;

use crate::directory::{LOCK, QUEUE};
use crate::process::{self, PrivateFile};
use crate::{Error, Result};

/// How often one who waits tries the lock.
const POLL: Duration = Duration::from_millis(2);
/// How long a newcomer leaves the lock to those who were waiting. Not for ever, since they may have been stopped.
const HEAD_START: Duration = Duration::from_millis(20);
/// Every signature has this length, so that a new one takes no new space.
const SIGNATURE_BYTES: usize = 256;

/// A random number that tells one holding of the lock from every other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Signature(u64);

pub(crate) struct Lock {
    _file: PrivateFile,
    queue: PrivateFile,
    pub signature: Signature,
    /// That of the last holder.
    pub previous: Option<Signature>,
}

impl Lock {
    /// Waits for the lock of a folder for up to `patience`.
    pub fn take(folder: &Path, patience: Duration, monitor: &Monitor) -> Result<Self> {
        let open = |name| {
            let mut options = File::options();
            options.read(true).write(true).create(true);
            PrivateFile::open(|| options.open(folder.join(name))).map_err(Error::io(folder))
        };
        let (file, queue) = (open(LOCK)?, open(QUEUE)?);
        let head_start = if is_locked(queue.get()) { HEAD_START.min(patience) } else { Duration::ZERO };
        let start = Instant::now();
        loop {
            let waited = start.elapsed();
            if waited >= head_start {
                match file.get().try_lock() {
                    Ok(()) => break,
                    Err(TryLockError::Error(error)) => return Err(Error::io(folder)(error)),
                    Err(TryLockError::WouldBlock) => {}
                }
            }
            if waited >= patience {
                let holder = read(file.get()).map_or("another process".into(), |(_, holder)| holder);
                return Err(Error::Locked { path: folder.to_owned(), holder, waited: patience });
            }
            monitor.check()?;
            // It fails only in the instant when somebody looks at the queue.
            let _ = queue.get().try_lock_shared();
            std::thread::sleep(POLL);
        }
        queue.get().unlock().map_err(Error::io(folder))?;

        let previous = read(file.get()).map(|(signature, _)| signature);
        let signature = sign(file.get()).map_err(Error::io(folder))?;
        Ok(Self { _file: file, queue, signature, previous })
    }

    /// Whether somebody waits for it.
    pub fn is_wanted(&self) -> bool {
        is_locked(self.queue.get())
    }
}

fn is_locked(file: &File) -> bool {
    match file.try_lock() {
        Ok(()) => file.unlock().is_err(),
        Err(error) => matches!(error, TryLockError::WouldBlock),
    }
}

fn sign(mut file: &File) -> io::Result<Signature> {
    // A child of `fork` has its parent's random state.
    let signature = RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now()));
    let mut text = format!("{signature:016x} {}", process::describe()).into_bytes();
    text.resize(SIGNATURE_BYTES, b' ');
    file.rewind()?;
    file.write_all(&text)?;
    Ok(Signature(signature))
}

/// The last signature, and who wrote it.
fn read(mut file: &File) -> Option<(Signature, String)> {
    let mut bytes = [0; SIGNATURE_BYTES];
    file.read_exact(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let (signature, holder) = text.trim_end().split_once(' ')?;
    Some((Signature(u64::from_str_radix(signature, 16).ok()?), holder.to_owned()))
}

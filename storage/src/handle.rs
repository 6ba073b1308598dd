//! An open RocksDB that threads share, that another can replace, and that is closed for the length of a fork.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockWriteGuard};

use crate::folder::Folder;
use crate::process::{Process, defer_forks};
use crate::rocks::Rocks;
use crate::{Access, Error, Result};

enum State {
    Open(Rocks),
    /// Closed for a fork, and opened so when it is next used.
    Suspended(Folder, Access),
    Closed,
}

type Slot = Arc<RwLock<State>>;

/// Every handle of this process. Only to be used while forks are deferred, or within one.
fn slots() -> MutexGuard<'static, Vec<Slot>> {
    static SLOTS: Mutex<Vec<Slot>> = Mutex::new(Vec::new());
    SLOTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn exclusive(slot: &Slot) -> RwLockWriteGuard<'_, State> {
    slot.write().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Handle {
    slot: Slot,
    process: Process,
}

impl Handle {
    pub fn open(open: impl FnOnce() -> Result<Rocks>) -> Result<Self> {
        let process = Process::current();
        let _no_fork = defer_forks();
        let slot = Arc::new(RwLock::new(State::Open(open()?)));
        slots().push(slot.clone());
        Ok(Self { slot, process })
    }

    /// A fork waits for `work`, which therefore must not use, open or close any handle.
    pub fn with<T>(&self, work: impl FnOnce(&Rocks) -> Result<T>) -> Result<T> {
        self.process.check()?;
        loop {
            match &*self.slot.read().unwrap_or_else(PoisonError::into_inner) {
                State::Open(rocks) => return work(rocks),
                State::Closed => return Err(Error::Engine("its files could not be opened again".into())),
                State::Suspended(..) => {}
            }
            let _no_fork = defer_forks();
            let mut state = exclusive(&self.slot);
            if let State::Suspended(folder, access) = &*state {
                *state = State::Open(Rocks::open_in(folder.clone(), *access)?);
            }
        }
    }

    /// Closes its RocksDB, and takes over another handle's if there is one.
    pub fn replace(&self, other: Option<Self>) {
        let _no_fork = defer_forks();
        let take = |other: &Self| std::mem::replace(&mut *exclusive(&other.slot), State::Closed);
        let new = other.as_ref().map_or(State::Closed, take);
        let old = std::mem::replace(&mut *exclusive(&self.slot), new);
        drop(old);
    }

    /// Calls `work` if it is open for writing just now.
    pub fn if_writing<T>(&self, work: impl FnOnce(&Rocks) -> T) -> Option<T> {
        match &*self.slot.read().unwrap_or_else(PoisonError::into_inner) {
            State::Open(rocks) if rocks.access() == Access::Write => Some(work(rocks)),
            _ => None,
        }
    }

    /// Whether it would take a write.
    pub fn is_writable(&self) -> bool {
        match &*self.slot.read().unwrap_or_else(PoisonError::into_inner) {
            State::Open(rocks) => rocks.is_writable(),
            State::Suspended(folder, access) => *access == Access::Write && !folder.is_displaced(),
            State::Closed => false,
        }
    }

    /// Whether the folder that it writes to has been removed or replaced.
    pub fn is_displaced(&self) -> bool {
        match &*self.slot.read().unwrap_or_else(PoisonError::into_inner) {
            State::Open(Rocks { folder, .. }) | State::Suspended(folder, _) => folder.is_displaced(),
            State::Closed => false,
        }
    }

    pub fn is_closed(&self) -> bool {
        matches!(*self.slot.read().unwrap_or_else(PoisonError::into_inner), State::Closed)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !self.process.has_been_left() {
            let _no_fork = defer_forks();
            *exclusive(&self.slot) = State::Closed;
            slots().retain(|slot| !Arc::ptr_eq(slot, &self.slot));
        }
    }
}

/// Closes every handle that writes, before a fork.
#[cfg(unix)]
pub(crate) fn suspend_writers() {
    for slot in slots().iter() {
        let mut state = exclusive(slot);
        if let State::Open(rocks) = &*state
            && rocks.access() == Access::Write
        {
            // If what was written cannot be kept, its transaction must not commit.
            let access =
                if rocks.is_writable() && rocks.settle().is_ok() { Access::Write } else { Access::Read };
            *state = State::Suspended(rocks.folder.clone(), access);
        }
    }
}

/// Leaves the parent's handles as they are for good, after a fork.
#[cfg(unix)]
pub(crate) fn forget_all() {
    std::mem::forget(std::mem::take(&mut *slots()));
}

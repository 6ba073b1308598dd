//! What belongs to the whole process: its forks, its exit and its file descriptors.
//!
//! RocksDB has threads and a table of locks that all its handles share, and a child of `fork` would inherit them
//! half alive. So before a fork, every handle that writes is closed and the threads are ended. The parent opens its
//! handles again when it next needs them. The child starts afresh, and leaves alone all that it inherited.

use std::fs::File;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use crate::{Error, Result};

/// The forks between the start of the program and this process.
static FORKS: AtomicU32 = AtomicU32::new(0);
/// A fork holds it for writing.
static FORK: RwLock<()> = RwLock::new(());
static IS_EXITING: AtomicBool = AtomicBool::new(false);
static BACKGROUND_JOBS: AtomicU32 = AtomicU32::new(0);

/// The process that made something.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Process(u32);

impl Process {
    pub fn current() -> Self {
        #[cfg(unix)]
        unix::watch_forks();
        Self(FORKS.load(Relaxed))
    }

    /// Whether this is a child of it, or a later descendant.
    pub fn has_been_left(self) -> bool {
        self.0 != FORKS.load(Relaxed)
    }

    pub fn check(self) -> Result<()> {
        if self.has_been_left() { Err(Error::Forked) } else { Ok(()) }
    }
}

/// No fork happens until the result is dropped. A thread must not hold two.
pub(crate) fn defer_forks() -> RwLockReadGuard<'static, ()> {
    FORK.read().unwrap_or_else(PoisonError::into_inner)
}

/// Prepares for [`unless_exiting`]. The handlers of an exit run last first, so this must follow RocksDB's first use.
pub(crate) fn watch_exit() {
    #[cfg(unix)]
    unix::watch_exit();
}

/// Does work that no caller waits for, unless the process is exiting: `exit` destroys RocksDB's global state.
pub(crate) fn unless_exiting(work: impl FnOnce()) {
    struct Job;

    impl Drop for Job {
        fn drop(&mut self) {
            BACKGROUND_JOBS.fetch_sub(1, SeqCst);
        }
    }

    BACKGROUND_JOBS.fetch_add(1, SeqCst);
    let _job = Job;
    if !IS_EXITING.load(SeqCst) {
        work();
    }
}

/// A file that a child of `fork` does not keep open. Its locks would otherwise last as long as the child.
pub(crate) struct PrivateFile {
    /// `None` only while it is dropped.
    file: Option<File>,
    process: Process,
}

impl PrivateFile {
    pub fn open(open: impl FnOnce() -> std::io::Result<File>) -> std::io::Result<Self> {
        let process = Process::current();
        let _no_fork = defer_forks();
        let file = open()?;
        #[cfg(unix)]
        unix::private_descriptors().insert(std::os::fd::AsRawFd::as_raw_fd(&file));
        Ok(Self { file: Some(file), process })
    }

    pub fn get(&self) -> &File {
        self.file.as_ref().expect("it is taken only on drop")
    }
}

impl Drop for PrivateFile {
    fn drop(&mut self) {
        let Some(file) = self.file.take() else { return };
        if self.process.has_been_left() {
            // The fork has closed it, and its number may be another file's by now.
            return std::mem::forget(file);
        }
        let _no_fork = defer_forks();
        // A program that is being started has a copy until it runs.
        let _ = file.unlock();
        #[cfg(unix)]
        unix::private_descriptors().remove(&std::os::fd::AsRawFd::as_raw_fd(&file));
        drop(file);
    }
}

/// Equal for two files only if they are one, as long as one of them is open.
pub(crate) fn identity(file: &std::fs::Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(file);
    #[cfg(not(unix))]
    0
}

/// False only if no thread's name starts so, or if the system does not tell.
#[cfg(unix)]
pub(crate) fn may_have_thread(name_start: &str) -> bool {
    use std::fs;

    let Ok(entries) = fs::read_dir("/proc/self/task") else { return false };
    let threads: Vec<_> = entries.flatten().collect();
    // A thread that ends meanwhile can hide another from the list. It was whole if its length is the count that is
    // read next, and all its threads are still there after that.
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let count = status.lines().find_map(|line| line.strip_prefix("Threads:")?.trim().parse::<usize>().ok());
    let is_another = |thread: &fs::DirEntry| {
        fs::read(thread.path().join("comm")).is_ok_and(|name| !name.starts_with(name_start.as_bytes()))
    };
    count.is_some_and(|count| count != threads.len()) || !threads.iter().all(is_another)
}

/// This process, for people: its id, its program and its machine.
pub(crate) fn describe() -> String {
    let mut text = format!("process {}", std::process::id());
    if let Some(program) = std::env::current_exe().ok().as_deref().and_then(std::path::Path::file_name) {
        text += &format!(" ({})", program.display());
    }
    #[cfg(unix)]
    text.push_str(&format!(" on {}", rustix::system::uname().nodename().to_string_lossy()));
    text
}

/// Raises the soft limit on descriptors to the hard one, if `count` more would use over half of it.
pub(crate) fn make_room_for_descriptors(count: impl FnOnce() -> usize) {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        use std::os::fd::AsRawFd;

        let limit = getrlimit(Resource::Nofile);
        let Some(soft) = limit.current.filter(|_| limit.current != limit.maximum) else { return };
        // A new descriptor gets the lowest number that is free.
        let used = File::open("/dev/null").map_or(soft, |file| file.as_raw_fd() as u64);
        if used + count() as u64 > soft / 2 {
            // If it is refused, opening the files says what is wrong.
            let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
        }
    }
}

#[cfg(unix)]
mod unix {
    use std::cell::Cell;
    use std::collections::BTreeSet;
    use std::os::fd::RawFd;
    use std::sync::{Mutex, MutexGuard, Once, RwLockWriteGuard};
    use std::time::{Duration, Instant};

    use super::*;
    use crate::{handle, rocks};

    thread_local!(static FORKING: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) });

    /// Only to be used while forks are deferred, or within one.
    pub fn private_descriptors() -> MutexGuard<'static, BTreeSet<RawFd>> {
        static DESCRIPTORS: Mutex<BTreeSet<RawFd>> = Mutex::new(BTreeSet::new());
        DESCRIPTORS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn watch_forks() {
        static WATCH: Once = Once::new();
        WATCH.call_once(|| {
            // SAFETY: the handlers are plain functions, which the C library forgets if their library is unloaded.
            unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
        });
    }

    extern "C" fn before() {
        FORKING.set(Some(FORK.write().unwrap_or_else(PoisonError::into_inner)));
        handle::suspend_writers();
        rocks::set_threads(0);
        // They are idle by now, unless the host program uses RocksDB itself.
        let start = Instant::now();
        while rocks::has_threads() && start.elapsed() < Duration::from_secs(10) {
            std::thread::sleep(Duration::from_micros(100));
        }
    }

    extern "C" fn in_parent() {
        // For the same host, which does not open its RocksDB again.
        rocks::set_threads(1);
        FORKING.take();
    }

    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
        BACKGROUND_JOBS.store(0, SeqCst);
        handle::forget_all();
        for descriptor in std::mem::take(&mut *private_descriptors()) {
            // SAFETY: its owner is a `PrivateFile`, which a child neither uses nor closes.
            unsafe { libc::close(descriptor) };
        }
        FORKING.take();
    }

    pub fn watch_exit() {
        extern "C" fn wait_for_jobs() {
            IS_EXITING.store(true, SeqCst);
            while BACKGROUND_JOBS.load(SeqCst) > 0 {
                std::thread::sleep(Duration::from_millis(1));
            }
        }

        static WATCH: Once = Once::new();
        // SAFETY: as for `pthread_atfork`.
        WATCH.call_once(|| _ = unsafe { libc::atexit(wait_for_jobs) });
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::sync::{Barrier, mpsc};
    use std::thread;

    use super::*;

    #[test]
    fn a_thread_that_ends_hides_no_other() {
        for _ in 0..2000 {
            let (started, ending) = (&Barrier::new(2), &Barrier::new(2));
            thread::scope(|threads| {
                let (_sender, receiver) = mpsc::channel::<()>();
                threads.spawn(|| ending.wait());
                let stay = move || {
                    started.wait();
                    receiver.recv()
                };
                thread::Builder::new().name("staying".into()).spawn_scoped(threads, stay).unwrap();
                started.wait();
                ending.wait();
                assert!((0..4).all(|_| may_have_thread("staying")));
            });
        }
    }
}

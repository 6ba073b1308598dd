//! Lets Ctrl-C reach a statement that runs on the main thread.
//!
//! Python's own handler only sets a flag, which nobody reads while Rust runs. So ours stands before it
//! for the length of each statement: Jupyter replaces the handler before every cell.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hassedb::Monitor;
use pyo3::prelude::*;

static MAIN_THREAD: AtomicU64 = AtomicU64::new(0);
static MONITOR: LazyLock<Monitor> = LazyLock::new(Monitor::default);

/// Says which thread handles signals, by `threading.get_ident()`.
#[pyfunction]
pub(crate) fn set_main_thread(ident: u64) {
    MAIN_THREAD.store(ident, Relaxed);
}

#[cfg(unix)]
pub(crate) use unix::Trap;

#[cfg(unix)]
mod unix {
    use std::sync::atomic::AtomicUsize;

    use libc::{SA_SIGINFO, SIG_DFL, SIG_IGN, SIGINT, c_int, sigaction};

    use super::*;

    static PYTHON_HANDLER: AtomicUsize = AtomicUsize::new(0);

    extern "C" fn handle(signal: c_int) {
        MONITOR.cancel();
        // SAFETY: `Trap::set` stored the address of a handler of this type before it installed this one.
        unsafe { std::mem::transmute::<usize, extern "C" fn(c_int)>(PYTHON_HANDLER.load(Relaxed))(signal) }
    }

    /// While it lives, Ctrl-C cancels its monitor.
    pub(crate) struct Trap(sigaction);

    impl Trap {
        /// There is none off the main thread, inside another trap, or if Python does not handle the signal.
        pub fn set() -> Option<(Self, Monitor)> {
            let ours = handle as extern "C" fn(c_int) as usize;
            // SAFETY: all-zero is a valid `sigaction`, and the pointers are to locals. Our handler only
            // stores to an atomic that exists by then, and calls the handler that it replaces.
            unsafe {
                if libc::pthread_self() as usize as u64 != MAIN_THREAD.load(Relaxed) {
                    return None;
                }
                let mut before: sigaction = std::mem::zeroed();
                sigaction(SIGINT, std::ptr::null(), &mut before);
                if [SIG_DFL, SIG_IGN, ours].contains(&before.sa_sigaction)
                    || before.sa_flags & SA_SIGINFO != 0
                {
                    return None;
                }
                MONITOR.reset();
                PYTHON_HANDLER.store(before.sa_sigaction, Relaxed);
                let mut action = before;
                action.sa_sigaction = ours;
                sigaction(SIGINT, &action, std::ptr::null_mut());
                Some((Self(before), MONITOR.clone()))
            }
        }
    }

    impl Drop for Trap {
        fn drop(&mut self) {
            // SAFETY: this is the action that `set` found.
            unsafe { sigaction(SIGINT, &self.0, std::ptr::null_mut()) };
        }
    }
}

#[cfg(not(unix))]
pub(crate) struct Trap;

#[cfg(not(unix))]
impl Trap {
    pub fn set() -> Option<(Self, Monitor)> {
        None
    }
}

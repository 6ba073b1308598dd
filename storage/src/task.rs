//! Work that the current pool of threads does while its owner goes on.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use rayon::Yield;

/// It never outlives its owner: dropping it waits.
pub(crate) struct Task<T>(Receiver<std::thread::Result<T>>);

impl<T> Task<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self
    where
        T: Send + 'static,
    {
        let (sender, receiver) = mpsc::channel();
        rayon::spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(work))));
        Self(receiver)
    }

    /// Helps the pool until the work is done; `None` if its result has been taken.
    fn wait(&self) -> Option<std::thread::Result<T>> {
        let mut patience = Duration::ZERO;
        loop {
            match self.0.recv_timeout(patience) {
                Err(RecvTimeoutError::Timeout) if rayon::yield_now() == Some(Yield::Executed) => {
                    patience = Duration::ZERO
                }
                Err(RecvTimeoutError::Timeout) => patience = Duration::from_millis(1),
                ended => return ended.ok(),
            }
        }
    }

    pub fn finish(self) -> T {
        self.wait().expect("a task sends its result").unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.wait();
    }
}

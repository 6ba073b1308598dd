//! A child of `fork` works whatever its parent was doing, and leaves the parent's handles alone.
#![cfg(target_os = "linux")]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use hassedb_graph::{GraphBuilder, Monitor};
use hassedb_storage::{Access, Cache, Error, Store, Transaction};

fn open(path: Option<&Path>) -> Arc<Store> {
    Store::open(path, Access::Write, Cache::new(0), Vec::new()).unwrap()
}

/// An open transaction that has added a graph. Rayon's global pool does not survive a fork, so it uses its own.
fn inserting(store: &Arc<Store>) -> Transaction {
    let monitor = Monitor::default();
    let mut transaction = store.begin_within(Some(Duration::from_secs(30)), &monitor).unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let mut appender = transaction.appender("t", &monitor);
        appender.push(&GraphBuilder::undirected().build().unwrap()).unwrap();
        appender.finish(false).unwrap();
    });
    transaction
}

fn count(store: &Store) -> u64 {
    let snapshot = store.latest().unwrap();
    let collection = snapshot.collection("t").unwrap();
    store.check(&snapshot, collection, &Monitor::default()).unwrap();
    collection.graph_count()
}

/// Starts a child, which dies if it hangs. In the parent `kept` is returned, and in the child `work` gets it.
fn fork<T>(kept: T, work: impl FnOnce(T)) -> (libc::pid_t, T) {
    // SAFETY: the child runs only `work`, and leaves without returning to the test harness.
    unsafe {
        match libc::fork() {
            0 => {
                libc::alarm(60);
                libc::_exit(catch_unwind(AssertUnwindSafe(|| work(kept))).is_err().into())
            }
            child => (child, kept),
        }
    }
}

/// Whether a child ends well.
fn succeeds(child: libc::pid_t) -> bool {
    let mut status = 1;
    // SAFETY: the pointer is to a local.
    unsafe { libc::waitpid(child, &raw mut status, 0) == child && status == 0 }
}

#[test]
fn forks() {
    // One after another, since a child also inherits what other tests hold.
    a_child_waits_for_its_parents_transaction_and_then_writes();
    a_child_does_not_keep_the_lock_of_a_parent_that_dies();
    children_write_while_a_thread_of_the_parent_does();
}

fn a_child_waits_for_its_parents_transaction_and_then_writes() {
    let folder = tempfile::tempdir().unwrap();
    let (store, temporary) = (open(Some(folder.path())), open(None));
    inserting(&temporary).commit().unwrap();
    let transaction = inserting(&store);
    let (child, (transaction, store, temporary)) = fork((transaction, store, temporary), |inherited| {
        assert!(matches!(inherited.0.commit(), Err(Error::Forked)));
        assert!(matches!(inherited.1.latest(), Err(Error::Forked)));
        drop((inherited.1, inherited.2));
        let own = open(Some(folder.path()));
        inserting(&own).commit_and_reclaim().unwrap();
        assert_eq!(count(&own), 2);
    });
    transaction.commit().unwrap();
    assert!(succeeds(child));
    inserting(&temporary).commit_and_reclaim().unwrap();
    assert_eq!((count(&store), count(&temporary)), (2, 2));
}

fn a_child_does_not_keep_the_lock_of_a_parent_that_dies() {
    let folder = tempfile::tempdir().unwrap();
    let (mut from_test, to_child) = std::io::pipe().unwrap();
    let (parent, to_child) = fork(to_child, |to_child| {
        drop(to_child);
        let transaction = inserting(&open(Some(folder.path())));
        // It idles until the test ends.
        fork((), |()| _ = std::io::copy(&mut from_test, &mut std::io::sink()));
        std::mem::forget(transaction);
    });
    assert!(succeeds(parent));
    let store = open(Some(folder.path()));
    assert!(store.begin_within(Some(Duration::from_secs(2)), &Monitor::default()).is_ok());
    drop(to_child);
}

fn children_write_while_a_thread_of_the_parent_does() {
    const CHILDREN: u64 = 12;
    let (folder, done) = (tempfile::tempdir().unwrap(), AtomicBool::new(false));
    let store = open(Some(folder.path()));
    let write = || {
        let rounds = (0..).take_while(|_| !done.load(Relaxed));
        rounds.map(|_| inserting(&store).commit_and_reclaim().unwrap()).count() as u64
    };
    std::thread::scope(|threads| {
        let writing = threads.spawn(write);
        let in_child = |()| inserting(&open(Some(folder.path()))).commit_and_reclaim().unwrap();
        let all_succeed = (0..CHILDREN).all(|_| succeeds(fork((), in_child).0));
        done.store(true, Relaxed);
        let own = writing.join().unwrap();
        assert!(all_succeed);
        assert_eq!(count(&store), own + CHILDREN);
    });
}

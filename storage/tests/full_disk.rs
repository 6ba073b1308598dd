//! A handle outlives a full disk. The limit that stands in for one is the whole process's, so this test is alone in it.
#![cfg(unix)]

use hassedb_graph::{GraphBuilder, Monitor};
use hassedb_storage::{Access, Cache, Result, Store};

fn limit_files_to(bytes: libc::rlim_t) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointers are to a live value, and ignoring a signal runs no code.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit);
        limit.rlim_cur = bytes.min(limit.rlim_max);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &raw const limit), 0);
    }
}

#[test]
fn reads_go_on_while_the_disk_is_full_and_writes_once_it_is_not() {
    let (folder, monitor) = (tempfile::tempdir().unwrap(), Monitor::default());
    let store = Store::open(Some(folder.path()), Access::Write, Cache::new(0), Vec::new()).unwrap();
    let insert = || -> Result<()> {
        let mut transaction = store.begin(&monitor)?;
        let mut appender = transaction.appender("t", &monitor);
        appender.push(&GraphBuilder::undirected().build().unwrap())?;
        appender.finish(false)?;
        transaction.commit()
    };
    let count = || {
        let snapshot = store.snapshot();
        let collection = snapshot.collection("t").unwrap();
        store.check(&snapshot, collection, &monitor).unwrap();
        collection.graph_count()
    };

    insert().unwrap();
    limit_files_to(0);
    let refusals = [(); 3].map(|()| (insert().unwrap_err().to_string(), count()));
    limit_files_to(libc::RLIM_INFINITY);
    assert!(
        refusals.iter().all(|(cause, count)| cause.contains("File too large") && *count == 1),
        "{refusals:?}"
    );
    insert().unwrap();
    assert_eq!(count(), 2);
}

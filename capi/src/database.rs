//! Opening a database and running statements.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use hassedb::{Access, Database, Monitor, Options, Parameters, Result, Session};

use crate::statement::collect;
use crate::status::{array, guard, optional_text, required, text};
use crate::{HasseGraph, HasseParameters, HasseRows, HasseStatus};

/// For `hasse_open`: only read.
pub const HASSE_READ_ONLY: u32 = 1;
/// For `hasse_open`: refuse `IMPORT`, `EXPORT` and `BACKUP`.
pub const HASSE_NO_FILE_ACCESS: u32 = 2;

/// A connection: an open database with settings and perhaps a transaction. Its calls take turns.
pub struct HasseDb {
    session: Mutex<Session>,
    database: Database,
    monitor: Monitor,
}

impl HasseDb {
    fn new(database: Database) -> Box<Self> {
        let session = database.session();
        Box::new(Self { monitor: session.monitor.clone(), session: session.into(), database })
    }

    pub(crate) fn run<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        self.monitor.reset();
        work(&mut session)
    }
}

/// Opens the database in a folder, or a temporary one if `path` is null. With 0 `threads`, one for each core.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_open(
    path: *const c_char,
    flags: u32,
    threads: usize,
    db: Option<&mut MaybeUninit<Option<Box<HasseDb>>>>,
) -> HasseStatus {
    guard(|| {
        let db = required(db, "db")?.write(None);
        // SAFETY: the caller's pointers are null or valid.
        let path = unsafe { optional_text(path, "path") }?.map(Path::new);
        let options = Options {
            access: if flags & HASSE_READ_ONLY == 0 { Access::Write } else { Access::Read },
            file_access: flags & HASSE_NO_FILE_ACCESS == 0,
            threads: NonZeroUsize::new(threads),
            ..Options::default()
        };
        *db = Some(HasseDb::new(Database::with_options(path, options)?));
        Ok(())
    })
}

/// Another connection to the same database, so that another thread can run statements at the same time.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_connect(db: Option<&HasseDb>) -> Option<Box<HasseDb>> {
    db.map(|db| HasseDb::new(db.database.clone()))
}

/// Rolls back an open transaction. The database closes with its last connection.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_close(db: Option<Box<HasseDb>>) {
    drop(db);
}

/// Stops the connection's running statement. Any thread, or a signal handler, may call it.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_interrupt(db: Option<&HasseDb>) {
    db.inspect(|db| db.monitor.cancel());
}

/// Runs statements, and gives the rows of the last that has any columns. `parameters` and `rows` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_execute(
    db: Option<&HasseDb>,
    statements: *const c_char,
    parameters: Option<&HasseParameters>,
    rows: Option<&mut MaybeUninit<Option<Box<HasseRows>>>>,
) -> HasseStatus {
    collect(db, rows, |session, receiver| {
        // SAFETY: the caller's pointers are null or valid.
        let (statements, none) = (unsafe { text(statements, "statements") }?, Parameters::new());
        session.stream(statements, parameters.map_or(&none, |given| &given.0), receiver)
    })
}

/// Adds graphs to a collection, all or none. Their ids count up from `first_id`, which may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_insert(
    db: Option<&HasseDb>,
    collection: *const c_char,
    graphs: *const Option<&HasseGraph>,
    count: usize,
    first_id: Option<&mut MaybeUninit<u64>>,
) -> HasseStatus {
    guard(|| {
        // SAFETY: the caller's pointers are null or valid.
        let (collection, graphs) =
            unsafe { (text(collection, "collection")?, array(graphs, count, "graphs")?) };
        let graphs = graphs.iter().map(|graph| required(*graph, "a graph")?.0.load());
        let ids = required(db, "db")?.run(|session| session.try_insert(collection, graphs))?;
        first_id.map(|first| first.write(ids.start));
        Ok(())
    })
}

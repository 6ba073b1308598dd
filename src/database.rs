//! An open database, and the choices in opening one.

use std::borrow::Borrow;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use hassedb_query::{Context, Registry, Threads};
use hassedb_storage::Store;

use crate::extend::{Function, Index, Ranker};
use crate::extensions::BUILT_IN;
use crate::{
    Access, Cache, Graph, Monitor, Parameters, Procedure, Pruning, Report, Result, Rows, Session, Signature,
};

/// How to open a [`Database`].
#[derive(Clone, Debug)]
pub struct Options {
    /// By default, for writing.
    pub access: Access,
    /// The most threads that statements may use. By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// Where decoded data is kept. By default, a new cache of one gibibyte.
    pub cache: Cache,
    /// Whether statements may read and write files: `IMPORT`, `EXPORT` and `BACKUP`. By default they may.
    pub file_access: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { access: Access::Write, threads: None, cache: Cache::default(), file_access: true }
    }
}

/// An open database. Clones are handles on the same one, and threads may share them.
///
/// Other processes may have it open too. Each statement sees the last commit, and writers take turns.
#[derive(Clone)]
pub struct Database(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub store: Arc<Store>,
    access: Access,
    pub threads: Threads,
    pub file_access: bool,
    registry: RwLock<Arc<Registry>>,
}

impl Database {
    /// Opens the database in a folder for writing, creating it if need be.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_options(Some(path.as_ref()), Options::default())
    }

    /// Opens an existing database for reading.
    pub fn open_read_only(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_options(Some(path.as_ref()), Options { access: Access::Read, ..Options::default() })
    }

    /// A new database that is deleted when it closes.
    pub fn temporary() -> Result<Self> {
        Self::with_options(None, Options::default())
    }

    /// Opens the database in a folder, or a temporary one if there is no `path`. Opening a database of an earlier
    /// format for writing upgrades it; opening one for reading is an error of kind [`Outdated`](crate::ErrorKind::Outdated).
    pub fn with_options(path: Option<&Path>, options: Options) -> Result<Self> {
        let derivers = BUILT_IN.extensions.indexes().iter().map(|index| index.clone() as _).collect();
        let store = Store::open(path, options.access, options.cache.clone(), derivers)?;
        let database = Self::on(store.clone(), &Options { access: store.access(), ..options });
        if store.snapshot().is_outdated() {
            crate::upgrade::upgrade(&database)?;
        }
        Ok(database)
    }

    fn on(store: Arc<Store>, options: &Options) -> Self {
        let threads = options.threads.or_else(|| std::thread::available_parallelism().ok());
        Self(Arc::new(Shared {
            access: options.access.min(store.access()),
            store,
            threads: Threads::new(threads.unwrap_or(NonZeroUsize::MIN)),
            file_access: options.file_access,
            registry: RwLock::new(BUILT_IN.clone()),
        }))
    }

    /// Another handle on the same data, with threads, procedures and file access of its own. It shares the
    /// open files and the cache, and can write only if the database was opened for that.
    pub fn share(&self, options: &Options) -> Self {
        Self::on(self.0.store.clone(), options)
    }

    /// How it is open.
    pub fn access(&self) -> Access {
        self.0.access
    }

    /// Starts a run of statements with settings and transactions of its own.
    pub fn session(&self) -> Session {
        Session::new(self.clone())
    }

    /// Runs statements in a session of their own, and reports on the last.
    pub fn execute(&self, script: &str) -> Result<Report> {
        self.in_session(|session| session.execute(script, &Parameters::new()))
    }

    /// Runs statements in a session of their own, and returns the rows of the last that has any columns.
    pub fn query(&self, script: &str) -> Result<Rows> {
        self.query_with(script, &Parameters::new())
    }

    /// [`Self::query`], with values for the statements' `$name`s.
    pub fn query_with(&self, script: &str, parameters: &Parameters) -> Result<Rows> {
        self.in_session(|session| session.query(script, parameters))
    }

    /// Adds graphs to a collection, which is created if need be, all or none. Returns their ids.
    pub fn insert<G: Borrow<Graph>>(
        &self,
        collection: &str,
        graphs: impl IntoIterator<Item = G>,
    ) -> Result<Range<u64>> {
        self.session().insert(collection, graphs)
    }

    /// Lets queries on this handle and its clones call a procedure.
    pub fn register(&self, procedure: impl Procedure + 'static) -> Result<()> {
        self.change_registry(|registry| registry.register(procedure))
    }

    /// Lets queries on this handle and its clones call a function.
    pub fn register_function(&self, function: Function) -> Result<()> {
        self.change_registry(|registry| registry.register_function(function))
    }

    /// Adds a kind of index. Queries on this handle and its clones use it, and every write keeps it up to date.
    pub fn register_index(&self, index: impl Index + 'static) -> Result<()> {
        let index = Arc::new(index);
        self.change_registry(|registry| registry.extensions.add_index(index.clone()))?;
        self.0.store.add_deriver(index);
        Ok(())
    }

    /// Lets queries on this handle and its clones use a ranker.
    pub fn register_ranker(&self, ranker: impl Ranker + 'static) -> Result<()> {
        self.change_registry(|registry| registry.extensions.add_ranker(Arc::new(ranker)))
    }

    /// Takes away the procedure that was registered under a name, if any.
    pub fn unregister(&self, name: &str) {
        if !BUILT_IN.is_taken(name) {
            self.change_registry(|registry| registry.remove(name));
        }
    }

    fn change_registry<T>(&self, change: impl FnOnce(&mut Registry) -> T) -> T {
        change(Arc::make_mut(&mut self.0.registry.write().unwrap_or_else(PoisonError::into_inner)))
    }

    /// The built-in and registered procedures.
    pub fn procedures(&self) -> Vec<Signature> {
        self.registry().signatures().cloned().collect()
    }

    pub(crate) fn registry(&self) -> Arc<Registry> {
        self.0.registry.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The surroundings of a statement, but for its snapshot.
    pub(crate) fn context<'a>(
        &'a self,
        registry: &'a Registry,
        parameters: &'a Parameters,
        pruning: Pruning,
        monitor: &'a Monitor,
    ) -> Context<'a> {
        Context {
            snapshot: None,
            registry,
            parameters,
            pruning,
            threads: &self.0.threads,
            monitor,
            nesting: 0,
            trained: None,
            shard: None,
        }
    }

    fn in_session<T>(&self, run: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let mut session = self.session();
        let result = run(&mut session)?;
        if session.in_transaction() {
            return Err(crate::Error::invalid(
                "BEGIN has no COMMIT, so it was rolled back; a Session can span calls",
            ));
        }
        Ok(result)
    }
}

impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Database").field("access", &self.access()).finish_non_exhaustive()
    }
}

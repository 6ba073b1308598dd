//! Everything that a statement is planned and run against.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use hassedb_graph::{Monitor, did_you_mean};
use hassedb_search::{Pruning, SearchContext};
use hassedb_storage::{Collection, Snapshot};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::syntax::ast::Name;
use crate::{Error, ErrorKind, Registry, Result, Shard, Trained, Value};

/// The surroundings of one statement.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The data that it sees; none for an expression that stands alone.
    pub snapshot: Option<&'a Snapshot>,
    /// The functions, procedures, indexes and rankers that it can use.
    pub registry: &'a Registry,
    /// The values of its `$name`s.
    pub parameters: &'a Parameters,
    /// How far it relies on indexes.
    pub pruning: Pruning,
    /// The threads that it may use.
    pub threads: &'a Threads,
    /// What stops it, and hears of its progress.
    pub monitor: &'a Monitor,
    /// How many stored procedures it runs inside.
    pub nesting: usize,
    /// Where the models that it trains are put, if it may store any.
    pub trained: Option<&'a Trained>,
    /// The database's place among shards, if it is run as one.
    pub shard: Option<&'a Shard>,
}

impl<'a> Context<'a> {
    /// The collection that a statement names.
    pub fn collection(self, name: &Name) -> Result<&'a Arc<Collection>> {
        self.data()?.collection(&name.text).map_err(|error| Error::from(error).at(name.span))
    }

    /// What its searches need of it.
    pub fn search(self) -> SearchContext<'a> {
        SearchContext { extensions: &self.registry.extensions, pruning: self.pruning, monitor: self.monitor }
    }

    /// The data that it sees.
    pub fn data(self) -> Result<&'a Snapshot> {
        self.snapshot.ok_or_else(|| Error::invalid("no collection can be read here"))
    }
}

/// The values of a statement's `$name`s.
#[derive(Clone, Debug, Default)]
pub struct Parameters(BTreeMap<String, Value>);

impl Parameters {
    /// No parameters.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `$name`.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0.insert(name.to_owned(), value.into());
        self
    }

    pub(crate) fn get(&self, name: &str) -> Result<&Value> {
        let missing = || {
            Error::invalid(format!(
                "the parameter `${name}` has no value{}",
                did_you_mean(name, self.0.keys())
            ))
        };
        self.0.get(name).ok_or_else(missing)
    }
}

/// A pool of threads that starts when work first proves long enough to share.
#[derive(Debug)]
pub struct Threads {
    count: NonZeroUsize,
    pool: OnceLock<Result<ThreadPool>>,
}

impl Threads {
    /// At most `count` threads.
    pub fn new(count: NonZeroUsize) -> Self {
        Self { count, pool: OnceLock::new() }
    }

    pub(crate) fn count(&self) -> usize {
        self.count.get()
    }

    /// Runs `work` in the pool, which then serves all the parallel work inside it.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let pool = self.pool.get_or_init(|| {
            let builder = ThreadPoolBuilder::new().num_threads(self.count()).stack_size(16 << 20);
            let pool = builder.thread_name(|number| format!("hasse-{number}")).build();
            pool.map_err(|error| {
                Error::new(ErrorKind::Limit, format!("cannot start {} threads: {error}", self.count))
            })
        });
        pool.as_ref().map_err(Error::clone)?.install(work)
    }
}

//! A run of statements: its settings, its transaction, and the dispatch of each statement.

use std::borrow::Borrow;
use std::ops::Range;
use std::sync::Arc;

use hassedb_query::syntax::ast;
use hassedb_query::{Context, Plan, Shard};
use hassedb_storage::{Snapshot, Transaction};

use crate::memory::DEFAULT_LIMIT;
use crate::statements::buffer::InsertBuffer;
use crate::statements::{self, define, export, feature, import, index, insert, join, maintain, model, show};
use crate::{
    Access, Database, Error, Graph, Monitor, Parameters, Receiver, Result, Rows, Settings, Statement, Value,
};

/// What a statement did, beside returning rows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The graphs imported, inserted or deleted, the values set, or the graphs or rows exported.
    pub count: u64,
    /// A summary for people, then anything that was merged, missed or left out.
    pub messages: Vec<String>,
}

impl Report {
    pub(crate) fn new(count: u64, summary: String) -> Self {
        Self { count, messages: vec![summary] }
    }

    pub(crate) fn with_hints(mut self, plan: &Plan) -> Self {
        self.messages.extend_from_slice(plan.hints());
        self
    }
}

enum State {
    /// Each statement is its own transaction.
    Automatic,
    Writing(Transaction, InsertBuffer),
    /// After `BEGIN` on a read-only handle.
    Reading(Snapshot),
}

/// Runs statements one after another. Dropping it rolls back its open transaction.
pub struct Session {
    /// What `SET` changes.
    pub settings: Settings,
    /// Another thread can cancel a statement, and watch its progress, through a clone of this.
    /// A cancellation stands until [`Monitor::reset`].
    pub monitor: Monitor,
    pub(crate) shard: Option<Arc<Shard>>,
    state: State,
    database: Database,
}

impl Session {
    pub(crate) fn new(database: Database) -> Self {
        Self {
            settings: Settings::default(),
            monitor: Monitor::default(),
            shard: None,
            state: State::Automatic,
            database,
        }
    }

    /// The database.
    pub fn database(&self) -> &Database {
        &self.database
    }

    /// Whether a `BEGIN` waits for its `COMMIT` or `ROLLBACK`.
    pub fn in_transaction(&self) -> bool {
        !matches!(self.state, State::Automatic)
    }

    /// Runs statements up to the first that fails, drops their rows, and reports on the last.
    pub fn execute(&mut self, script: &str, parameters: &Parameters) -> Result<Report> {
        self.stream(script, parameters, &mut |_: &[Value]| Ok(()))
    }

    /// Runs statements, and returns the rows of the last that has any columns.
    pub fn query(&mut self, script: &str, parameters: &Parameters) -> Result<Rows> {
        let mut rows = Rows::default();
        self.stream(script, parameters, &mut rows).map(|_| rows)
    }

    /// Runs statements, passing on each row as it is found, so that a result need not fit in memory.
    pub fn stream(
        &mut self,
        script: &str,
        parameters: &Parameters,
        receiver: &mut dyn Receiver,
    ) -> Result<Report> {
        Statement::parse(script)
            .try_fold(Report::default(), |_, statement| self.run(&statement?, parameters, receiver))
    }

    /// Adds graphs to a collection, which is created if need be, all or none. Returns their ids.
    pub fn insert<G: Borrow<Graph>>(
        &mut self,
        collection: &str,
        graphs: impl IntoIterator<Item = G>,
    ) -> Result<Range<u64>> {
        self.try_insert(collection, graphs.into_iter().map(Ok))
    }

    /// [`Self::insert`], from a source that may fail; then nothing is added.
    pub fn try_insert<G: Borrow<Graph>>(
        &mut self,
        collection: &str,
        graphs: impl IntoIterator<Item = Result<G>>,
    ) -> Result<Range<u64>> {
        self.in_context(&Parameters::new(), |session, context| {
            let mut graphs = graphs.into_iter().fuse();
            let mut first = Vec::new();
            if let State::Writing(transaction, buffer) = &mut session.state {
                first = graphs.by_ref().take(2).collect::<Result<_>>()?;
                if let [only] = &first[..]
                    && let Some(id) =
                        buffer.offer(collection, || Some(only.borrow().clone().into()), transaction)
                {
                    return Ok(id..id + 1);
                }
                buffer.flush(context, transaction)?;
            }
            session.write(context.monitor, |transaction| {
                insert::insert(collection, first.into_iter().map(Ok).chain(graphs), context, transaction)
            })
        })
    }

    /// Runs one statement. If it fails it has changed nothing, and an open transaction stays open.
    pub fn run(
        &mut self,
        statement: &Statement<'_>,
        parameters: &Parameters,
        receiver: &mut dyn Receiver,
    ) -> Result<Report> {
        self.in_context(parameters, |session, context| session.dispatch(statement, context, receiver))
            .map_err(|error| error.locate(statement.text()))
    }

    /// Calls `work` with the surroundings of a statement that starts now, but for its snapshot.
    pub(crate) fn in_context<T>(
        &mut self,
        parameters: &Parameters,
        work: impl FnOnce(&mut Self, Context<'_>) -> Result<T>,
    ) -> Result<T> {
        if self.database.0.store.is_inherited() {
            return Err(hassedb_storage::Error::Forked.into());
        }
        let (database, shard, timeout) = (self.database.clone(), self.shard.clone(), self.settings.timeout);
        let mut monitor =
            self.monitor.with_memory_limit(self.settings.memory.unwrap_or_else(|| *DEFAULT_LIMIT));
        if let Some(timeout) = timeout {
            monitor = monitor.with_timeout(timeout);
        }
        monitor.check()?;
        let registry = database.registry();
        let context = database.context(&registry, parameters, self.settings.pruning, &monitor);
        work(self, Context { shard: shard.as_deref(), ..context })
    }

    fn dispatch(
        &mut self,
        statement: &Statement<'_>,
        context: Context<'_>,
        receiver: &mut dyn Receiver,
    ) -> Result<Report> {
        let Context { registry, parameters, threads, monitor, .. } = context;
        if let ast::Statement::Import { .. } | ast::Statement::Export { .. } | ast::Statement::Backup(_) =
            statement.tree
        {
            self.check_file_access()?;
        }
        if let State::Writing(transaction, buffer) = &mut self.state
            && !matches!(statement.tree, ast::Statement::Set(..) | ast::Statement::Rollback)
        {
            if buffer.offer_statement(statement, context, transaction) {
                return Ok(Report::new(1, "inserted 1 graph".into()));
            }
            buffer.flush(context, transaction)?;
        }
        match &statement.tree {
            ast::Statement::Set(..) => self.settings.apply(statement, parameters).map(|()| Report::default()),
            ast::Statement::Begin => self.begin(monitor),
            ast::Statement::Commit => self.end("COMMIT", Transaction::commit),
            ast::Statement::Rollback => self.end("ROLLBACK", |_| Ok(())),
            ast::Statement::Compact | ast::Statement::Backup(_) if self.in_transaction() => {
                Err(Error::invalid("this statement cannot run inside a transaction"))
            }
            ast::Statement::Compact => {
                let transaction = self.new_transaction(monitor)?;
                threads.install(|| maintain::compact(transaction, monitor))
            }
            ast::Statement::Query(query) if registry.trains(query) => self
                .write(monitor, |transaction| model::train(query, statement.text(), context, transaction))
                .and_then(|(table, report)| table.send(receiver).map(|()| report)),
            _ if statement.access() == Some(Access::Write) => {
                self.write(monitor, |transaction| threads.install(|| change(statement, context, transaction)))
            }
            _ => self.read(statement, Context { snapshot: Some(&self.snapshot()?), ..context }, receiver),
        }
    }

    /// Writes the single inserts that wait.
    pub(crate) fn flush(&mut self, context: Context<'_>) -> Result<()> {
        match &mut self.state {
            State::Writing(transaction, buffer) => buffer.flush(context, transaction),
            _ => Ok(()),
        }
    }

    pub(crate) fn check_file_access(&self) -> Result<()> {
        if self.database.0.file_access {
            return Ok(());
        }
        Err(Error::invalid("statements may not use files in this database"))
    }

    fn new_transaction(&self, monitor: &Monitor) -> Result<Transaction> {
        match self.database.access() {
            Access::Read => Err(hassedb_storage::Error::ReadOnly.into()),
            Access::Write => Ok(self.database.0.store.begin_within(self.settings.lock_timeout, monitor)?),
        }
    }

    /// What a statement that starts now sees.
    pub(crate) fn snapshot(&self) -> Result<Snapshot> {
        Ok(match &self.state {
            State::Automatic => self.database.0.store.latest()?,
            State::Writing(transaction, _) => transaction.snapshot(),
            State::Reading(snapshot) => snapshot.clone(),
        })
    }

    fn begin(&mut self, monitor: &Monitor) -> Result<Report> {
        self.state = match self.database.access() {
            _ if self.in_transaction() => return Err(Error::invalid("a transaction is open already")),
            Access::Read => State::Reading(self.snapshot()?),
            Access::Write => State::Writing(self.new_transaction(monitor)?, InsertBuffer::default()),
        };
        Ok(Report::default())
    }

    fn end(&mut self, word: &str, end: fn(Transaction) -> hassedb_storage::Result<()>) -> Result<Report> {
        match std::mem::replace(&mut self.state, State::Automatic) {
            State::Automatic => return Err(Error::invalid(format!("{word} needs a BEGIN before it"))),
            State::Writing(transaction, _) => end(transaction)?,
            State::Reading(_) => {}
        }
        Ok(Report::default())
    }

    /// Makes a change whole or not at all: in the open transaction, or else in one of its own.
    pub(crate) fn write<T>(
        &mut self,
        monitor: &Monitor,
        change: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        if let State::Writing(transaction, _) = &mut self.state {
            return transaction.atomically(change);
        }
        let mut transaction = self.new_transaction(monitor)?;
        let result = change(&mut transaction)?;
        if self.shard.is_some() {
            transaction.clear_tokens();
        }
        transaction.commit()?;
        Ok(result)
    }

    pub(crate) fn read(
        &self,
        statement: &Statement<'_>,
        context: Context<'_>,
        receiver: &mut dyn Receiver,
    ) -> Result<Report> {
        let (script, store) = (statement.text(), &self.database.0.store);
        let table = match &statement.tree {
            ast::Statement::Query(query) => {
                let plan = Plan::new(query, context)?;
                receiver.columns(plan.columns(script))?;
                plan.send(context, receiver)?;
                return Ok(Report::default().with_hints(&plan));
            }
            ast::Statement::Export { query, path, options } => {
                return export::Export::new(query, path, options, script, context)?.run(context);
            }
            ast::Statement::Check => return context.threads.install(|| maintain::check(store, context)),
            ast::Statement::Backup(path) => {
                return maintain::backup(store, &statements::path(path, context)?, context.monitor);
            }
            ast::Statement::Explain(query) => {
                let stages = Plan::new(query, context)?.explain(script, context);
                show::Table::new(["stage", "detail"], stages.into_iter().map(|row| row.map(Value::from)))
            }
            ast::Statement::Profile(query) => show::Table::new(
                ["stage", "rows_in", "rows_out", "ms"],
                Plan::new(query, context)?.profile(context)?,
            ),
            ast::Statement::Show(listing) => show::list(*listing, context)?,
            ast::Statement::Rejects(name) => return show::rejects(name.as_ref(), context, receiver),
            ast::Statement::Describe(name) => show::describe(name, context)?,
            _ => unreachable!("`run` takes the statements that do more than read"),
        };
        table.send(receiver).map(|()| Report::default())
    }
}

pub(crate) fn change(
    statement: &Statement<'_>,
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Report> {
    use ast::Statement::*;
    let (snapshot, script) = (transaction.snapshot(), statement.text());
    let context = Context { snapshot: Some(&snapshot), ..context };
    let mut report = match &statement.tree {
        Query(query) => {
            let plan = Plan::new(query, context)?;
            let written = plan.write(context, transaction)?;
            Report::new(written.count, written.summary).with_hints(&plan)
        }
        Import { path, collection, onto, options } => {
            let path = statements::path(path, context)?;
            match onto {
                None => import::import(&path, &collection.text, options, context, transaction)?,
                Some(scope) => join::join(&path, collection, *scope, options, context, transaction)?,
            }
        }
        CreateCollection { name, directed, if_missing } => {
            define::create_collection(name, *directed, *if_missing, transaction)?
        }
        CreateIndex { collection, kind, arguments } => {
            index::create(collection, kind, arguments, context, transaction)?
        }
        CreateFeature { name, collection, source } => {
            feature::create(name, collection, source, script, context, transaction)?
        }
        CreateProcedure(definition) => define::create_procedure(definition, script, context, transaction)?,
        Drop { target, if_present } => define::drop(target, *if_present, context, transaction)?,
        Repair => maintain::repair(context.monitor, transaction)?,
        _ => unreachable!("`run` passes only the statements that write"),
    };
    report.messages.extend(feature::keep_up(&snapshot, context, transaction)?);
    Ok(report)
}

//! One database as a shard of a larger one. Whoever moves bytes between processes drives it so:
//!
//! 1. Every shard computes its [`part`](ShardSession::part) of a statement, and the first
//!    [`merge`](ShardSession::merge)s them.
//! 2. While that gives [`Merged::Settled`], the value joins [`Shard::settled`] and step 1 is repeated.
//! 3. After [`Merged::Write`], shards [`apply`](ShardSession::apply) the statement, and then
//!    [`adopt`](ShardSession::adopt) one another's [`outlines`](ShardSession::outlines).

use std::borrow::Borrow;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use hassedb_query::syntax::ast::{self, FeatureSource, Listing};
use hassedb_query::{Context, Plan, unsplittable};
pub use hassedb_query::{IDS_PER_SHARD, Shard};
use hassedb_storage::{Feature, Tables, portable};

use crate::statements::export::Export;
use crate::statements::{self, feature};
use crate::{
    Access, Error, ErrorKind, Graph, Parameters, Receiver, Report, Result, Rows, Session, Statement, Value,
};

/// What came of merging the parts of a statement.
#[derive(Debug)]
pub enum Merged {
    /// The value of a subquery or fit, which the next round needs.
    Settled(Value),
    /// The statement has run, and the receiver has its rows.
    Done(Report),
    /// Every shard must now apply it.
    Write,
    /// The first shard must now apply it, and the others adopt the models that it stores.
    Train,
}

/// A session in one shard.
pub struct ShardSession<'a>(&'a mut Session, Arc<Shard>);

impl Session {
    /// This session in its place among shards, until the result is dropped.
    pub fn as_shard(&mut self, shard: Shard) -> Result<ShardSession<'_>> {
        let is_foreign = |ids: Range<u64>| ids.start < shard.ids().start || ids.end > shard.ids().end;
        for collection in self.snapshot()?.collections() {
            let (name, number) = (collection.name(), shard.number);
            if collection.graph_count() > 0 && shard.divides(name) && is_foreign(collection.ids()) {
                return Err(Error::invalid(format!("the ids in `{name}` are not those of shard {number}")));
            }
        }
        let shard = self.shard.insert(shard.into()).clone();
        Ok(ShardSession(self, shard))
    }
}

impl Drop for ShardSession<'_> {
    fn drop(&mut self) {
        self.0.shard = None;
    }
}

/// Whether each shard has an answer of its own to a statement that is no query.
fn is_listing(statement: &Statement<'_>) -> bool {
    use ast::Statement::*;
    matches!(statement.tree, Show(Listing::Collections | Listing::Indexes) | Describe(_) | Rejects(_) | Check)
}

impl ShardSession<'_> {
    /// Calls `run` with the statement's plan, if it has one.
    fn with_plan<T>(
        &mut self,
        statement: &Statement<'_>,
        parameters: &Parameters,
        run: impl FnOnce(&Plan, Context<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        use ast::Statement::*;
        let result = self.0.in_context(parameters, |session, context| {
            let context = Context { snapshot: Some(&session.snapshot()?), ..context };
            match &statement.tree {
                Query(query) | Explain(query) => run(&Plan::new(query, context)?, context).map(Some),
                CreateFeature { name, collection, source: FeatureSource::Expression { variable, value } } => {
                    let feature = Feature::new(&name.text, &variable.text, value.span.of(statement.text()));
                    let name = context.collection(collection)?.name();
                    feature::with_plan(name, &feature, "RETURN", None, context, |plan| run(&plan, context))
                        .map(Some)
                }
                Profile(_) | Backup(_) | Set(..) | Begin | Commit | Rollback => {
                    Err(unsplittable("PROFILE, BACKUP, settings and transactions work in one database"))
                }
                _ => Ok(None),
            }
        });
        result.map_err(|error| error.locate(statement.text()))
    }

    /// Calls `run` with the statement's export, if it is one.
    fn with_export<T>(
        &mut self,
        statement: &Statement<'_>,
        parameters: &Parameters,
        run: impl FnOnce(&Export, Context<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let ast::Statement::Export { query, path, options } = &statement.tree else { return Ok(None) };
        let result = self.0.in_context(parameters, |session, context| {
            session.check_file_access()?;
            let context = Context { snapshot: Some(&session.snapshot()?), ..context };
            run(&Export::new(query, path, options, statement.text(), context)?, context)
        });
        result.map(Some).map_err(|error| error.locate(statement.text()))
    }

    /// This shard's contribution to the statement's next round.
    pub fn part(&mut self, statement: &Statement<'_>, parameters: &Parameters) -> Result<Vec<u8>> {
        let (rows, messages) = if is_listing(statement) {
            let mut rows = Rows::default();
            let report = self.0.run(statement, parameters, &mut rows)?;
            let header = Value::from_iter(rows.columns().iter().map(String::as_str));
            (
                [header].into_iter().chain(rows.iter().map(|row| Value::List(row.values().into()))).collect(),
                report.messages,
            )
        } else if let ast::Statement::Import { path, .. } = &statement.tree
            && self.0.database().0.file_access
        {
            (
                self.0.in_context(parameters, |_, context| files(&statements::path(path, context)?))?,
                Vec::new(),
            )
        } else if let Some(part) = self.with_export(statement, parameters, part_of_export)? {
            part
        } else {
            let is_query = matches!(statement.tree, ast::Statement::Query(_));
            let part = self.with_plan(statement, parameters, |plan, context| {
                let rows = if is_query || !plan.is_settled() { plan.part(context)? } else { Vec::new() };
                Ok((rows, plan.hints().to_vec()))
            });
            part?.unwrap_or_default()
        };
        Value::from(vec![Value::from(rows), messages.into()]).to_bytes()
    }

    /// Ends a round, given every shard's part in order.
    pub fn merge(
        &mut self,
        statement: &Statement<'_>,
        parameters: &Parameters,
        parts: &[impl AsRef<[u8]>],
        receiver: &mut dyn Receiver,
    ) -> Result<Merged> {
        let (mut rows, mut report) = (Vec::<Vec<Value>>::new(), Report::default());
        for (number, part) in parts.iter().enumerate() {
            let part: Vec<Value> = Value::from_bytes(part.as_ref())?.get()?;
            let [own, messages] = &part[..] else { return Err(Error::invalid("this is no shard's part")) };
            rows.push(own.get()?);
            report.messages.extend(messages.get::<Vec<String>>()?.iter().map(|it| signed(it, number)));
        }
        if is_listing(statement) {
            return list(&rows, receiver).map(|()| Merged::Done(report));
        }

        if matches!(statement.tree, ast::Statement::Import { .. }) {
            // Each shard works out its own portion, so a file that only some see would be lost in part.
            let Some(odd) = rows.iter().position(|files| *files != rows[0]) else { return Ok(Merged::Write) };
            let cause = format!("shards 0 and {odd} see different files at this path; all must see the same");
            return Err(Error::new(ErrorKind::File, cause));
        }

        let rows: Vec<_> = rows.into_iter().flatten().collect();
        let merge = |export: &Export, context: Context<'_>| merge_export(export, context, &rows, &report);
        if let Some(merged) = self.with_export(statement, parameters, merge)? {
            return Ok(merged);
        }
        let planned = self.with_plan(statement, parameters, |plan, context| match &statement.tree {
            _ if !plan.is_settled() => Ok(Some(Merged::Settled(plan.settle(context, &rows)?))),
            ast::Statement::Query(query) if context.registry.trains(query) => Ok(Some(Merged::Train)),
            ast::Statement::Query(query) if !query.ending.writes() => {
                receiver.columns(plan.columns(statement.text()))?;
                plan.merge(context, &rows, &mut |row| receiver.row(row))?;
                Ok(Some(Merged::Done(report.with_hints(plan))))
            }
            _ => Ok(None),
        })?;
        match planned.flatten() {
            Some(merged) => Ok(merged),
            None if statement.access() == Some(Access::Write) => Ok(Merged::Write),
            None => self.0.run(statement, parameters, receiver).map(Merged::Done),
        }
    }

    /// Makes this shard's part of a write. What all shards do alike is reported by the first.
    pub fn apply(
        &mut self,
        statement: &Statement<'_>,
        parameters: &Parameters,
        receiver: &mut dyn Receiver,
    ) -> Result<Report> {
        use ast::Statement::*;
        let is_own = match &statement.tree {
            Query(_) => self.with_plan(statement, parameters, |plan, _| Ok(plan.is_split()))? == Some(true),
            Import { collection, .. } | CreateFeature { collection, .. } | CreateIndex { collection, .. } => {
                self.1.divides(&collection.text)
            }
            other => matches!(other, Compact | Repair),
        };
        let mut report = self.0.run(statement, parameters, receiver)?;
        if is_own {
            report.messages.iter_mut().for_each(|message| *message = signed(message, self.1.number));
        }
        Ok(if is_own || self.1.number == 0 { report } else { Report::default() })
    }

    /// [`Session::try_insert`], with this shard's ids.
    pub fn try_insert<G: Borrow<Graph>>(
        &mut self,
        collection: &str,
        graphs: impl IntoIterator<Item = Result<G>>,
    ) -> Result<Range<u64>> {
        self.0.try_insert(collection, graphs)
    }

    /// Makes a database in a new folder that starts as this one is, and shares its unchanging files.
    pub fn branch(&self, path: &Path) -> Result<()> {
        Ok(self.0.database().0.store.backup(path, Tables::Shared, &self.0.monitor)?)
    }

    /// Its collections with the names of their properties, which a query must find in every shard.
    pub fn outlines(&self) -> Result<Vec<u8>> {
        Ok(portable::pack(&self.0.snapshot()?.outlines()))
    }

    /// Takes over what other databases gave as [`Self::outlines`] or [`Session::model_copies`].
    pub fn adopt(&mut self, definitions: &[impl AsRef<[u8]>]) -> Result<()> {
        let all = definitions.iter().map(|bytes| portable::unpack(bytes.as_ref()));
        let all = all.collect::<Result<Vec<_>, _>>()?;
        self.0.in_context(&Parameters::new(), |session, context| {
            session.write(context.monitor, |transaction| {
                context.threads.install(|| Ok(all.into_iter().try_for_each(|it| transaction.adopt(it))?))
            })
        })
    }
}

impl Session {
    /// Stored models, for [`ShardSession::adopt`].
    pub fn model_copies(&self, names: &[String]) -> Result<Vec<u8>> {
        Ok(portable::pack(&self.snapshot()?.model_copies(names)?))
    }
}

/// A shard's rows for an export, or their number if it writes a file of its own; and its messages.
fn part_of_export(export: &Export, context: Context<'_>) -> Result<(Vec<Value>, Vec<String>)> {
    if export.is_divided && export.plan.is_settled() {
        let report = export.run(context)?;
        return Ok((vec![report.count.into()], report.messages));
    }
    Ok((export.plan.part(context)?, export.plan.hints().to_vec()))
}

/// `of_parts` has the shards' messages.
fn merge_export(export: &Export, context: Context<'_>, rows: &[Value], of_parts: &Report) -> Result<Merged> {
    if !export.plan.is_settled() {
        return Ok(Merged::Settled(export.plan.settle(context, rows)?));
    }
    let mut report = if export.is_divided {
        Report { count: rows.iter().map(Value::get::<u64>).sum::<Result<_>>()?, messages: Vec::new() }
    } else {
        export.merge(context, rows)?
    };
    report.messages.extend_from_slice(&of_parts.messages);
    Ok(Merged::Done(report))
}

/// The name and size of each file that an import would read.
fn files(pattern: &str) -> Result<Vec<Value>> {
    let inputs = hassedb_formats::inputs(pattern)?;
    Ok(inputs.iter().flat_map(|it| [it.path().display().to_string().into(), it.bytes().into()]).collect())
}

fn signed(message: &str, shard: usize) -> String {
    format!("{message} (shard {shard})")
}

/// Sends each shard's rows, which follow its header, with the shard's number before them.
fn list(parts: &[Vec<Value>], receiver: &mut dyn Receiver) -> Result<()> {
    let header =
        parts.first().and_then(|part| part.first()).map_or(Ok(Vec::new()), Value::get::<Vec<String>>)?;
    if !header.is_empty() {
        receiver.columns([vec!["shard".to_owned()], header].concat())?;
    }
    for (number, part) in parts.iter().enumerate() {
        for row in part.iter().skip(1) {
            receiver.row(&[vec![number.into()], row.get::<Vec<Value>>()?].concat())?;
        }
    }
    Ok(())
}

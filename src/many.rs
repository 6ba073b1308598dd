//! Runs one query for each of many sets of parameters.

use std::borrow::Borrow;

use hassedb_graph::counted;
use hassedb_query::Context;
use hassedb_query::syntax::ast::{self, Ending};

use crate::session::change;
use crate::statements::buffer::InsertBuffer;
use crate::{Error, Parameters, Receiver, Report, Result, Session, Statement, Value};

/// Passes on the rows of several runs as one result.
struct Joined<'a> {
    receiver: &'a mut dyn Receiver,
    has_columns: bool,
}

impl Receiver for Joined<'_> {
    fn columns(&mut self, names: Vec<String>) -> Result<()> {
        if std::mem::replace(&mut self.has_columns, true) { Ok(()) } else { self.receiver.columns(names) }
    }

    fn row(&mut self, values: &[Value]) -> Result<()> {
        self.receiver.row(values)
    }

    fn bytes_held(&self) -> usize {
        self.receiver.bytes_held()
    }
}

impl Session {
    /// Runs a query once for each set of parameters, as if all were one statement: under one timeout, and with all of
    /// its changes or none. Each run sees the changes of those before. The rows of all runs form one result.
    pub fn run_many<P: Borrow<Parameters>>(
        &mut self,
        statement: &Statement<'_>,
        sets: impl IntoIterator<Item = Result<P>>,
        receiver: &mut dyn Receiver,
    ) -> Result<Report> {
        self.in_context(&Parameters::new(), |session, context| {
            let query = match &statement.tree {
                ast::Statement::Query(query) if !context.registry.trains(query) => query,
                _ => {
                    return Err(Error::invalid(
                        "only a query that returns, sets, inserts or deletes can run many times",
                    ));
                }
            };
            session.flush(context)?;
            let (verb, noun) = match query.ending {
                Ending::Insert { .. } => ("inserted", "graph"),
                Ending::Delete(_) => ("deleted", "graph"),
                Ending::Set(_) => ("set", "value"),
                Ending::Variables | Ending::Return { .. } => {
                    let context = Context { snapshot: Some(&session.snapshot()?), ..context };
                    let mut joined = Joined { receiver, has_columns: false };
                    return each(statement, sets, context, |context| {
                        session.read(statement, context, &mut joined)
                    });
                }
            };
            let mut report = session.write(context.monitor, |transaction| {
                let mut buffer = InsertBuffer::for_one_write();
                let report = each(statement, sets, context, |context| {
                    if buffer.offer_statement(statement, context, transaction) {
                        return Ok(Report { count: 1, ..Report::default() });
                    }
                    buffer.flush(context, transaction)?;
                    let mut report = context.threads.install(|| change(statement, context, transaction))?;
                    report.messages.remove(0);
                    Ok(report)
                })?;
                buffer.flush(context, transaction).map(|()| report)
            })?;
            report.messages.insert(0, format!("{verb} {}", counted(report.count, noun)));
            Ok(report)
        })
    }
}

/// Calls `run` with each set of parameters, and adds up the reports.
fn each<P: Borrow<Parameters>>(
    statement: &Statement<'_>,
    sets: impl IntoIterator<Item = Result<P>>,
    context: Context<'_>,
    mut run: impl FnMut(Context<'_>) -> Result<Report>,
) -> Result<Report> {
    const MOST_NOTES: usize = 20;

    let mut total = Report::default();
    for (number, parameters) in sets.into_iter().enumerate() {
        context.monitor.check()?;
        let report = run(Context { parameters: parameters?.borrow(), ..context }).map_err(|error| {
            error.inside(&format!("the run with set {number} of the parameters"), statement.text())
        })?;
        total.count += report.count;
        for note in report.messages {
            if total.messages.len() < MOST_NOTES && !total.messages.contains(&note) {
                total.messages.push(note);
            }
        }
    }
    Ok(total)
}

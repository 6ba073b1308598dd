//! Statements that are parsed once.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use hassedb::{Parameters, Receiver, Report, Result, Session, Statement, Value};

use crate::status::{array, guard, required, text};
use crate::{HasseDb, HasseParameters, HasseRows, HasseStatus};

/// One parsed statement. Any connection and any thread may run it.
pub struct HasseStatement(Statement<'static>);

/// Runs something on a connection, and keeps its rows if they are wanted.
pub(crate) fn collect(
    db: Option<&HasseDb>,
    rows: Option<&mut MaybeUninit<Option<Box<HasseRows>>>>,
    run: impl FnOnce(&mut Session, &mut dyn Receiver) -> Result<Report>,
) -> HasseStatus {
    guard(|| {
        let rows = rows.map(|rows| rows.write(None));
        required(db, "db")?.run(|session| {
            let Some(rows) = rows else { return run(session, &mut |_: &[Value]| Ok(())).map(drop) };
            let mut found = Box::<HasseRows>::default();
            let report = run(session, &mut *found)?;
            found.set_messages(&report.messages);
            *rows = Some(found);
            Ok(())
        })
    })
}

/// Parses one statement.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_prepare(
    source: *const c_char,
    statement: Option<&mut MaybeUninit<Option<Box<HasseStatement>>>>,
) -> HasseStatus {
    guard(|| {
        let statement = required(statement, "statement")?.write(None);
        // SAFETY: the caller's pointers are null or valid.
        *statement = Some(HasseStatement(Statement::prepare(unsafe { text(source, "source") }?)?).into());
        Ok(())
    })
}

/// Frees a statement.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_statement_free(statement: Option<Box<HasseStatement>>) {
    drop(statement);
}

/// Runs a prepared statement. `parameters` and `rows` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_run(
    db: Option<&HasseDb>,
    statement: Option<&HasseStatement>,
    parameters: Option<&HasseParameters>,
    rows: Option<&mut MaybeUninit<Option<Box<HasseRows>>>>,
) -> HasseStatus {
    collect(db, rows, |session, receiver| {
        let none = Parameters::new();
        session.run(
            &required(statement, "statement")?.0,
            parameters.map_or(&none, |given| &given.0),
            receiver,
        )
    })
}

/// Runs a prepared query for each of `count` sets of parameters, and makes all of its changes or none. `rows` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_run_many(
    db: Option<&HasseDb>,
    statement: Option<&HasseStatement>,
    sets: *const Option<&HasseParameters>,
    count: usize,
    rows: Option<&mut MaybeUninit<Option<Box<HasseRows>>>>,
) -> HasseStatus {
    collect(db, rows, |session, receiver| {
        // SAFETY: the caller's pointers are null or valid.
        let sets = unsafe { array(sets, count, "sets") }?;
        let sets = sets.iter().map(|set| Ok(&required(*set, "a set of parameters")?.0));
        session.run_many(&required(statement, "statement")?.0, sets, receiver)
    })
}

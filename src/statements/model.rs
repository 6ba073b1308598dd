//! Statements that store and drop models.

use hassedb_query::syntax::ast;
use hassedb_query::{Context, Plan, Trained};
use hassedb_storage::{Argument, Transaction};

use super::show::Table;
use super::{feature, index};
use crate::{Error, Report, Result};

/// Runs a query that trains. Its rows wait, so that nobody reads of a model that was then not stored.
pub(crate) fn train(
    query: &ast::Query,
    script: &str,
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<(Table, Report)> {
    let (snapshot, trained, threads) = (transaction.snapshot(), Trained::default(), context.threads);
    let context = Context { snapshot: Some(&snapshot), trained: Some(&trained), ..context };
    let plan = Plan::new(query, context)?;
    let mut table = Table { columns: plan.columns(script), rows: Vec::new() };
    plan.run(context, &mut |row| {
        table.rows.push(row.to_vec());
        Ok(())
    })?;
    let names = threads.install(|| trained.store(transaction))?;
    let messages = names.iter().map(|name| format!("stored the model {name}")).collect();
    Ok((table, Report { count: names.len() as u64, messages }))
}

pub(crate) fn drop(name: &ast::Name, context: Context<'_>, transaction: &mut Transaction) -> Result<Report> {
    if let Ok(model) = context.data()?.model(&name.text) {
        let argument = Argument::Model(model.token());
        context
            .data()?
            .collections()
            .try_for_each(|collection| index::check_unused(name, &argument, collection))?;
    }
    transaction.remove_model(&name.text).map_err(|error| Error::from(error).at(name.span))?;
    feature::check_without(name, context, transaction)?;
    Ok(Report::new(0, format!("dropped the model {}", name.text)))
}

//! Arguments that are fitted to a whole collection, so that a procedure's results compare across its graphs.

use std::sync::Arc;

use super::binder::{Binder, constant};
use super::output::plain;
use super::tree::{Call, Expr, ExprKind, Output, Scan, Shape, Slot, Step};
use crate::procedure::Registered;
use crate::syntax::ast;
use crate::{Error, Result, Value};

/// The fits of one statement.
#[derive(Default)]
pub(super) struct Fits {
    /// Each distinct call with the variable that it ranges over, in order of first appearance.
    calls: Vec<(ast::Call, Slot)>,
    /// What each call's fit is, unless it was given.
    pub values: Vec<Arc<super::tree::Once>>,
    /// A feature's stored fits, in the same order.
    pub given: Option<Vec<Value>>,
}

impl Binder<'_> {
    /// The value of a call's fitted argument, where its other `arguments` read one scanned graph.
    pub fn fitted(
        &mut self,
        procedure: &Arc<Registered>,
        call: &ast::Call,
        arguments: &[Expr],
        name: &str,
    ) -> Result<Expr> {
        let span = call.name.span;
        let mut reads = arguments.iter().flat_map(|argument| &argument.reads);
        let Some(&slot) = reads.next() else { return Ok(constant(Value::Null, span)) };
        let scanned = self.scopes().flatten().find(|(_, variable)| variable.scanned && variable.slot == slot);
        let collection = scanned
            .and_then(|(_, variable)| variable.shape.collection())
            .filter(|_| reads.all(|other| *other == slot));
        let Some(collection) = collection.cloned() else {
            let message = format!(
                "`{name}` can be fitted only where the call depends on one FROM variable alone; give `{name}:`"
            );
            return Err(Error::invalid(message).at(span));
        };

        let known = self.fits.calls.iter().position(|(earlier, over)| earlier == call && *over == slot);
        let number = known.unwrap_or(self.fits.calls.len());
        if known.is_none() {
            self.fits.calls.push((call.clone(), slot));
        }
        if let Some(given) = &self.fits.given {
            return Ok(constant(given.get(number).cloned().into(), span));
        }
        if known.is_none() {
            let fit = self.apart(|binder| {
                binder.node(span, |binder| {
                    let value = binder.apart(|binder| binder.fit_of_one_graph(procedure, call))?;
                    let output = Output { columns: vec![plain(value)], ..Output::default() };
                    let select =
                        binder.select(vec![Step::Scan(Scan::new(slot, collection).into())], output)?;
                    Ok((ExprKind::MergedFits(procedure.clone(), select.into()), Shape::Unknown))
                })
            })?;
            let ExprKind::Once(once) = fit.kind else { unreachable!("it is costly and reads no variable") };
            self.fits.values.push(once);
        }
        Ok(Expr { kind: ExprKind::Once(self.fits.values[number].clone()), ..constant(Value::Null, span) })
    }

    fn fit_of_one_graph(&mut self, procedure: &Arc<Registered>, call: &ast::Call) -> Result<Expr> {
        self.node(call.name.span, |binder| {
            let arguments = binder.arguments(procedure, call)?.0;
            Ok((
                ExprKind::Fit(Call { procedure: procedure.clone(), arguments, span: call.name.span }),
                Shape::Unknown,
            ))
        })
    }
}

//! The statements that are not queries, and what they share: paths and `WITH` options.

pub(crate) mod buffer;
pub(crate) mod define;
pub(crate) mod export;
pub(crate) mod feature;
pub(crate) mod import;
pub(crate) mod index;
pub(crate) mod insert;
pub(crate) mod join;
mod key;
pub(crate) mod maintain;
pub(crate) mod model;
mod portion;
pub(crate) mod show;
mod upsert;

use hassedb_graph::did_you_mean;
use hassedb_query::Context;
use hassedb_query::syntax::{Span, ast};

use crate::{Error, Result};

/// A path as a user types it, where `~` is the home folder.
pub(crate) fn path(written: &ast::Expr, context: Context<'_>) -> Result<String> {
    let path: String = context.evaluate(written)?.get().map_err(|error| error.at(written.span))?;
    Ok(match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest).display().to_string(),
        _ => path,
    })
}

/// The entries of a `WITH`: those for the file's format, and the statement's `N` own, which are text.
struct With<const N: usize> {
    file: hassedb_formats::Options,
    own: [Option<(String, Span)>; N],
}

impl<const N: usize> With<N> {
    fn read(
        entries: &[ast::Named],
        own_names: [&str; N],
        file_names: &[&str],
        context: Context<'_>,
    ) -> Result<Self> {
        let mut with = Self { file: hassedb_formats::Options::default(), own: [const { None }; N] };
        for (position, (name, written)) in entries.iter().enumerate() {
            let is_named = |known: &str| known.eq_ignore_ascii_case(&name.text);
            if entries[..position].iter().any(|(earlier, _)| is_named(&earlier.text)) {
                return Err(
                    Error::invalid(format!("the option `{}` is given twice", name.text)).at(name.span)
                );
            }
            let value = context.evaluate(written)?;
            if let Some(own) = own_names.into_iter().position(is_named) {
                with.own[own] = Some((value.get().map_err(|error| error.at(written.span))?, written.span));
            } else if file_names.iter().copied().any(is_named) {
                with.file
                    .set(&name.text, &value.storable()?)
                    .map_err(|error| Error::invalid(error).at(written.span))?;
            } else {
                let known = [&own_names, file_names].concat();
                let hint = Some(did_you_mean(&name.text, &known)).filter(|hint| !hint.is_empty());
                let hint = hint.unwrap_or_else(|| format!("; its options are {}", known.join(", ")));
                return Err(Error::invalid(format!("this statement has no option `{}`{hint}", name.text))
                    .at(name.span));
            }
        }
        Ok(with)
    }
}

/// Adds notes to a report's messages, and says how many there are beyond the first few.
fn add_notes(messages: &mut Vec<String>, notes: Vec<String>) {
    const SHOWN: usize = 20;
    let more = notes.len().saturating_sub(SHOWN);
    messages.extend(notes.into_iter().take(SHOWN).map(|note| format!("note: {note}")));
    if more > 0 {
        messages.push(format!("note: and {more} more notes"));
    }
}

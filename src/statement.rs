//! One parsed statement.

use std::borrow::Cow;

use hassedb_query::syntax::{Script, ast};

use crate::extensions::BUILT_IN;
use crate::{Access, Error, ErrorKind, Result};

/// A statement of a script, parsed but not yet checked against any database.
#[derive(Clone, Debug)]
pub struct Statement<'a> {
    pub(crate) tree: ast::Statement,
    script: Cow<'a, str>,
}

impl Statement<'static> {
    /// Parses one statement, to be run any number of times. Each run plans it for the data and parameters at hand.
    pub fn prepare(text: &str) -> Result<Self> {
        let mut trees = Script::new(text).collect::<Result<Vec<_>>>()?;
        match (trees.len(), trees.pop()) {
            (1, Some(tree)) => Ok(Self { tree, script: text.to_owned().into() }),
            (count, _) => {
                Err(Error::new(ErrorKind::Syntax, format!("expected one statement, but got {count}")))
            }
        }
    }
}

impl<'a> Statement<'a> {
    /// The statements of a script. Each is parsed when it is asked for, so those before an error can run.
    pub fn parse(script: &'a str) -> impl Iterator<Item = Result<Self>> {
        Script::new(script).map(move |tree| Ok(Self { tree: tree?, script: script.into() }))
    }

    /// The whole text that it was parsed from.
    pub fn text(&self) -> &str {
        &self.script
    }

    /// How the database must be open for it; `None` for a setting, which needs no database.
    pub fn access(&self) -> Option<Access> {
        use ast::Statement::*;
        match &self.tree {
            Set(..) => None,
            Query(query) if query.ending.writes() || BUILT_IN.trains(query) => Some(Access::Write),
            CreateIndex { .. } | CreateFeature { .. } | CreateProcedure(_) => Some(Access::Write),
            Import { .. } | CreateCollection { .. } | Drop { .. } | Compact | Repair | Begin => {
                Some(Access::Write)
            }
            Query(_) | Explain(_) | Profile(_) | Export { .. } | Show(_) | Describe(_) => Some(Access::Read),
            Rejects(_) | Commit | Rollback | Check | Backup(_) => Some(Access::Read),
        }
    }
}

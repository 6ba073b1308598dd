//! One parsed statement.

use hassedb_query::syntax::{Script, ast};

use crate::extensions::BUILT_IN;
use crate::{Access, Result};

/// A statement of a script, parsed but not yet checked against any database.
#[derive(Clone, Debug)]
pub struct Statement<'a> {
    pub(crate) tree: ast::Statement,
    pub(crate) script: &'a str,
}

impl<'a> Statement<'a> {
    /// The statements of a script. Each is parsed when it is asked for, so those before an error can run.
    pub fn parse(script: &'a str) -> impl Iterator<Item = Result<Self>> {
        Script::new(script).map(move |tree| Ok(Self { tree: tree?, script }))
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

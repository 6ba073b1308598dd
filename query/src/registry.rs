//! Everything that queries can use by name, whether it is built in or a host program's.

use std::collections::BTreeMap;
use std::sync::Arc;

use hassedb_search::Extensions;

use crate::functions::{self, Function, name_in};
use crate::procedure::{MATCHES, Matches, Registered};
use crate::syntax::ast;
use crate::{Error, Procedure, Result, Signature};

/// The functions and procedures that queries can call, by name in any letter case, and what searches can use.
#[derive(Clone)]
pub struct Registry {
    functions: Vec<Function>,
    procedures: BTreeMap<String, Arc<Registered>>,
    /// The indexes, rankers and kinds of graph.
    pub extensions: Extensions,
}

/// One with the language's own functions alone.
impl Default for Registry {
    fn default() -> Self {
        let functions = functions::CORE.into_iter().flatten().copied().collect();
        let procedures = BTreeMap::from([(MATCHES.to_owned(), Registered::new(Matches))]);
        Self { functions, procedures, extensions: Extensions::default() }
    }
}

impl Registry {
    /// Adds a procedure whose name is not taken.
    pub fn register(&mut self, procedure: impl Procedure + 'static) -> Result<()> {
        let signature = procedure.signature();
        self.check_free(&signature.name)?;
        if signature.columns.is_empty() {
            return Err(Error::invalid(format!("`{}` must yield at least one column", signature.name)));
        }
        self.procedures.insert(signature.name.to_lowercase(), Registered::new(procedure));
        Ok(())
    }

    /// Adds a function whose name is not taken.
    pub fn register_function(&mut self, function: Function) -> Result<()> {
        function.check_usage()?;
        self.check_free(function.name())?;
        self.functions.push(function);
        Ok(())
    }

    fn check_free(&self, name: &str) -> Result<()> {
        if self.is_taken(name) {
            return Err(Error::invalid(format!("the name `{name}` is taken")));
        }
        Ok(())
    }

    /// Removes the procedure with a name, if there is one.
    pub fn remove(&mut self, name: &str) {
        self.procedures.remove(&name.to_lowercase());
    }

    /// Whether a procedure or a function has this name.
    pub fn is_taken(&self, name: &str) -> bool {
        self.get(name).is_some() || self.functions().any(|(function, ..)| function.eq_ignore_ascii_case(name))
    }

    /// Whether a query starts with a call that stores a model.
    pub fn trains(&self, query: &ast::Query) -> bool {
        let Some(ast::Clause::Call { call, .. }) = query.clauses.first() else { return false };
        !query.ending.writes()
            && self.get(&call.name.text).is_some_and(|called| called.signature.stores_model)
    }

    /// The declaration of every procedure, in order of name.
    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.procedures.values().map(|registered| &registered.signature)
    }

    /// The name, usage and help of every function and aggregate.
    pub fn functions(&self) -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
        let count_embeddings = (functions::COUNT_EMBEDDINGS, "the number of embeddings of a pattern");
        let scalars = self.functions.iter().map(|function| (function.usage, function.help));
        let aggregates = functions::aggregate::AGGREGATES.iter().map(|&(_, usage, help)| (usage, help));
        let all = [count_embeddings].into_iter().chain(scalars).chain(aggregates);
        all.map(|(usage, help)| (name_in(usage), usage, help))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Arc<Registered>> {
        self.procedures.get(&name.to_lowercase())
    }

    /// Letter case and underscores are ignored, so Cypher's `toUpper` is `to_upper`.
    pub(crate) fn function(&self, name: &str) -> Option<&Function> {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase())
        }
        let exact = self.functions.iter().find(|function| function.name().eq_ignore_ascii_case(name));
        exact.or_else(|| self.functions.iter().find(|function| letters(function.name()).eq(letters(name))))
    }
}

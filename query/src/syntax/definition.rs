//! Parses `CREATE` and `DROP`.

use super::ast::{Definition, ExprKind, FeatureSource, Name, Named, ProcedureDefinition, Statement};
use super::cursor::Parser;
use super::{Span, Token};
use crate::{Error, ErrorKind, Result};

impl Parser<'_> {
    /// What follows the `CREATE` at `start`.
    pub(super) fn create(&mut self, start: Span) -> Result<Statement> {
        if self.take("COLLECTION") {
            let if_missing = self.is(1, "NOT") && self.take("IF") && self.take("NOT");
            if if_missing {
                self.expect("EXISTS")?;
            }
            let name = self.collection()?;
            let directed = !self.take("UNDIRECTED") && self.take("DIRECTED");
            Ok(Statement::CreateCollection { name, directed, if_missing })
        } else if self.take("INDEX") {
            let (collection, kind, arguments) = self.index()?;
            Ok(Statement::CreateIndex { collection, kind, arguments })
        } else if self.take("FEATURE") {
            let (name, collection) = self.feature()?;
            Ok(Statement::CreateFeature { name, collection, source: self.feature_source()? })
        } else if self.take("PROCEDURE") {
            self.procedure(start)
        } else {
            Err(self.expected("COLLECTION, INDEX, FEATURE or PROCEDURE"))
        }
    }

    pub(super) fn drop(&mut self) -> Result<Statement> {
        let kind =
            ["COLLECTION", "INDEX", "FEATURE", "PROCEDURE", "MODEL"].into_iter().find(|word| self.take(word));
        let kind = kind.ok_or_else(|| self.expected("COLLECTION, INDEX, FEATURE, PROCEDURE or MODEL"))?;
        let if_present = self.is(1, "EXISTS") && self.take("IF") && self.take("EXISTS");
        let target = match kind {
            "COLLECTION" => Definition::Collection(self.collection()?),
            "INDEX" => {
                let (collection, kind, arguments) = self.index()?;
                Definition::Index { collection, kind, arguments }
            }
            "FEATURE" => self.feature().map(|(name, collection)| Definition::Feature { name, collection })?,
            "PROCEDURE" => Definition::Procedure(self.dotted_name()?),
            _ => Definition::Model(self.model()?),
        };
        Ok(Statement::Drop { target, if_present })
    }

    /// A model's name, bare or in quotes as calls have it.
    fn model(&mut self) -> Result<Name> {
        if self.token(0) != Token::Text {
            return self.name("the name of a model");
        }
        let written = self.sum()?;
        match *written.kind {
            ExprKind::Literal(text) => Ok(Name { text: text.to_string(), span: written.span }),
            _ => Err(Error::new(ErrorKind::Syntax, "expected the name of a model").at(written.span)),
        }
    }

    /// `ON collection USING kind`, and any arguments.
    fn index(&mut self) -> Result<(Name, Name, Vec<Named>)> {
        self.expect("ON")?;
        let collection = self.collection()?;
        self.expect("USING")?;
        let kind = self.name("a kind of index")?;
        let arguments = self.after("(", |parser| parser.until(")", Self::named))?;
        Ok((collection, kind, arguments.unwrap_or_default()))
    }

    /// A feature and its collection: `shape ON mols`, or `mols.shape`.
    fn feature(&mut self) -> Result<(Name, Name)> {
        let first = self.name("the name of a feature")?;
        if self.take(".") {
            return Ok((self.name("the name of a feature")?, first));
        }
        self.expect("ON")?;
        Ok((first, self.collection()?))
    }

    fn feature_source(&mut self) -> Result<FeatureSource> {
        if !self.is(1, "AS") && self.take("LIKE") {
            let (name, collection) = self.feature()?;
            return Ok(FeatureSource::Like { name, collection });
        }
        if self.is(0, "AS") && !self.is(1, "AS") {
            return Err(self.expected("a variable for each graph, as in `ON mols g AS ...`"));
        }
        let variable = self.name("a variable for each graph, or LIKE")?;
        self.expect("AS")?;
        Ok(FeatureSource::Expression { variable, value: self.expression()? })
    }

    fn procedure(&mut self, start: Span) -> Result<Statement> {
        let name = self.dotted_name()?;
        self.expect("(")?;
        let parameter =
            |parser: &mut Self| Ok((parser.name("a parameter")?, parser.after(":", Self::expression)?));
        let parameters = self.until(")", parameter)?;
        self.expect("AS")?;
        let query = self.query()?;
        Ok(Statement::CreateProcedure(
            ProcedureDefinition { name, parameters, query, span: self.since(start) }.into(),
        ))
    }
}

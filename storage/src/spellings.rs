//! Names of properties that differ only in letter case are one property, unless one source brings both.

use foldhash::HashMap;

use crate::{Collection, Error, Field, Result, Scope};

/// Names of properties, grouped by their spelling in lower case.
#[derive(Debug, Default)]
pub struct Spellings(HashMap<(Scope, String), Vec<String>>);

impl Spellings {
    /// Those that a collection has ever had.
    pub fn of(collection: &Collection) -> Self {
        collection.fields.keys().filter_map(|field| Some((field.scope, field.name.as_deref()?))).collect()
    }

    pub(crate) fn add(&mut self, scope: Scope, name: &str) {
        let alike = self.0.entry((scope, name.to_lowercase())).or_default();
        if !alike.iter().any(|known| known == name) {
            alike.push(name.to_owned());
        }
    }

    fn alike(&self, scope: Scope, name: &str) -> &[String] {
        self.0.get(&(scope, name.to_lowercase())).map_or(&[], Vec::as_slice)
    }

    /// Whether the name is known only in another letter case.
    pub(crate) fn differs(&self, scope: Scope, name: &str) -> bool {
        let alike = self.alike(scope, name);
        !alike.is_empty() && !alike.iter().any(|known| known == name)
    }

    /// The field that takes the values of a property, whose source brings the names in `source`.
    pub fn field(&self, scope: Scope, name: &str, source: &Self) -> Result<Field> {
        if !self.differs(scope, name) || source.alike(scope, name).len() > 1 {
            return Ok(Field::new(scope, name));
        }
        match self.alike(scope, name) {
            [known] => Ok(Field::new(scope, known)),
            several => Err(Error::Ambiguous { name: name.to_owned(), known: several.join("` or `") }),
        }
    }
}

impl<'a> FromIterator<(Scope, &'a str)> for Spellings {
    fn from_iter<I: IntoIterator<Item = (Scope, &'a str)>>(names: I) -> Self {
        let mut spellings = Self::default();
        names.into_iter().for_each(|(scope, name)| spellings.add(scope, name));
        spellings
    }
}

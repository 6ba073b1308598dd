//! `IN` against a list that is the same for every row.

use foldhash::HashSet;

use super::Value;

/// Answers as `=` against each member would, in constant time.
#[derive(Debug, Default)]
pub(crate) struct ValueSet {
    members: HashSet<Value>,
    /// The numbers that its texts spell.
    spelt: HashSet<Value>,
}

impl ValueSet {
    pub fn new(items: &[Value]) -> Self {
        let spelt = items
            .iter()
            .filter_map(|item| if let Value::Text(text) = item { Value::number_in(text) } else { None });
        Self { members: items.iter().cloned().collect(), spelt: spelt.collect() }
    }

    pub fn contains(&self, item: &Value) -> Option<bool> {
        let found = match item {
            Value::Null => return self.members.is_empty().then_some(false),
            Value::Text(text) => Value::number_in(text).is_some_and(|number| self.members.contains(&number)),
            _ => self.spelt.contains(item),
        };
        (found || self.members.contains(item))
            .then_some(true)
            .or((!self.members.contains(&Value::Null)).then_some(false))
    }
}

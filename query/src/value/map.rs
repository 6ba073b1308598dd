//! Maps: values under keys. The order of the entries shows when a map is printed, and never matters otherwise.

use std::sync::Arc;

use hassedb_graph::{Property, same_name};

use super::{MAX_LIST_DEPTH, Value};
use crate::Result;

impl Value {
    /// A map of entries whose keys are distinct.
    pub fn map<K: Into<Arc<str>>, V: Into<Self>>(entries: impl IntoIterator<Item = (K, V)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }

    /// None unless it is a map.
    fn entries(&self) -> &[(Arc<str>, Self)] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    /// The value under a key, which may be in another letter case; null if there is none.
    pub(crate) fn entry(&self, key: &str) -> Self {
        let under = |key: &str| self.entries().iter().find(|(own, _)| **own == *key);
        let alike = || under(same_name(key, self.entries().iter().map(|(own, _)| &**own))?);
        under(key).or_else(alike).map(|(_, value)| value.clone()).into()
    }

    /// The keys and values in turn, in order of key: a list that compares as the map does.
    pub(super) fn sorted_entries(&self) -> Self {
        let mut entries: Vec<_> = self.entries().iter().collect();
        entries.sort_unstable_by_key(|(key, _)| key);
        entries.into_iter().flat_map(|(key, value)| [key.clone().into(), value.clone()]).collect()
    }

    /// The items of a list, or the values of a map.
    pub(crate) fn inner(&self) -> impl Iterator<Item = &Self> {
        let items: &[Self] = if let Self::List(items) = self { items } else { &[] };
        items.iter().chain(self.entries().iter().map(|(_, value)| value))
    }

    /// As [`Self::to_property`], and then as JSON with the spaces that Python writes.
    pub(super) fn to_json(&self, depth: usize, other: fn(&Self) -> Result<Property>) -> Result<String> {
        let json = |value: &Self| value.to_json(depth + 1, other);
        Ok(match self {
            Self::Map(entries) if depth < MAX_LIST_DEPTH => {
                let entry = |(key, value): &(Arc<str>, Self)| {
                    Ok(format!("{}: {}", Property::Text(key.clone()).to_json(), json(value)?))
                };
                format!("{{{}}}", entries.iter().map(entry).collect::<Result<Vec<_>>>()?.join(", "))
            }
            Self::List(_) | Self::Vector(_) if depth < MAX_LIST_DEPTH => {
                format!("[{}]", self.items()?.iter().map(json).collect::<Result<Vec<_>>>()?.join(", "))
            }
            _ => self.to_property(depth, other)?.to_json().to_string(),
        })
    }
}

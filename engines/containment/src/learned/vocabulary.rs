//! The labels that a model knows.

use std::collections::BTreeMap;

use hassedb_graph::{Bounds, Shortlist};
use serde::{Deserialize, Serialize};

/// Gives a row to each known label, and one last row to all others and to the lack of one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vocabulary {
    /// Sorted.
    labels: Vec<String>,
}

impl Vocabulary {
    /// Knows the `limit` labels that occur most often among `uses`.
    pub fn commonest<'a>(uses: impl IntoIterator<Item = &'a str>, limit: usize) -> Self {
        let mut counts = BTreeMap::<&str, u64>::new();
        uses.into_iter().for_each(|label| *counts.entry(label).or_default() += 1);
        let mut commonest = Shortlist::new(limit, f64::INFINITY);
        counts.into_iter().for_each(|(label, count)| commonest.offer(label, Bounds::exact(-(count as f64))));
        let mut labels: Vec<_> =
            commonest.into_best().into_iter().map(|(label, _)| label.to_owned()).collect();
        labels.sort_unstable();
        Self { labels }
    }

    /// The number of rows, the shared one included.
    pub fn rows(&self) -> usize {
        self.labels.len() + 1
    }

    /// The row of a label, or of none.
    pub fn row(&self, label: Option<&str>) -> usize {
        let known =
            label.and_then(|label| self.labels.binary_search_by(|known| known.as_str().cmp(label)).ok());
        known.unwrap_or(self.labels.len())
    }
}

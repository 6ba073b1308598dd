//! The formats of tables, and what they require of column names.

use std::collections::HashSet;
use std::path::Path;

use crate::Options;
use crate::files::extension;

/// The ways to store a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableFormat {
    Csv,
    Tsv,
    Json,
    Parquet,
}

/// Each serves as a format's name and as an extension.
pub(crate) const NAMES: [(&str, TableFormat); 6] = [
    ("csv", TableFormat::Csv),
    ("tsv", TableFormat::Tsv),
    ("json", TableFormat::Json),
    ("jsonl", TableFormat::Json),
    ("ndjson", TableFormat::Json),
    ("parquet", TableFormat::Parquet),
];

pub(crate) const NOT_PARQUET: &str = "this is not a Parquet file, or it is inside an archive";
#[cfg(not(feature = "parquet"))]
pub(crate) const NO_PARQUET: &str = "this build has no Parquet; enable the Cargo feature `parquet`";

pub(crate) fn named_in<T>(
    formats: impl IntoIterator<Item = (&'static str, T)>,
    path: &Path,
    options: &Options,
) -> Option<T> {
    let extension = extension(path);
    let wanted = options.format.unwrap_or(&extension);
    formats.into_iter().find_map(|(name, format)| (name == wanted).then_some(format))
}

impl TableFormat {
    /// The one that the options or else the extension name.
    pub fn of(path: impl AsRef<Path>, options: &Options) -> Option<Self> {
        named_in(NAMES, path.as_ref(), options)
    }
}

/// Names made distinct: a repeat of `x` becomes `x_2`.
pub(crate) fn distinct(names: &[String]) -> Vec<String> {
    let mut taken: HashSet<_> = names.iter().cloned().collect();
    let mut seen = HashSet::new();
    let rename = |(position, name): (usize, &String)| {
        if seen.insert(name.clone()) {
            return name.clone();
        }
        let numbers = [2, 3].into_iter().chain(position + 1..);
        numbers
            .map(|number| format!("{name}_{number}"))
            .find(|new| taken.insert(new.clone()))
            .unwrap_or_default()
    };
    names.iter().enumerate().map(rename).collect()
}

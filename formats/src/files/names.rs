//! What the name of a file says.

use std::path::Path;

/// A name without the ending that says how it is compressed.
pub(crate) fn uncompressed_name(name: &str) -> &str {
    let is_compression = |ending: &str| ["gz", "zst", "zip"].iter().any(|it| it.eq_ignore_ascii_case(ending));
    name.rsplit_once('.').filter(|(_, ending)| is_compression(ending)).map_or(name, |(stem, _)| stem)
}

/// The extension that names the format, in lower case: `csv` for `Edges.CSV.gz`.
pub(crate) fn extension(path: impl AsRef<Path>) -> String {
    let name = path.as_ref().to_string_lossy();
    Path::new(uncompressed_name(&name)).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The files of a TU set are named `NAME_part.txt`.
pub(crate) const TU_PARTS: [&str; 8] = [
    "A",
    "graph_indicator",
    "node_labels",
    "node_attributes",
    "edge_labels",
    "edge_attributes",
    "graph_labels",
    "graph_attributes",
];

/// The set and the part that a file's name would stand for in a TU set.
pub(crate) fn tu_part(name: &str) -> Option<(&str, &'static str)> {
    let name = uncompressed_name(name);
    TU_PARTS.into_iter().find_map(|part| {
        let (set, ending) = name.split_at_checked(name.len().checked_sub(part.len() + "_.txt".len())?)?;
        ending.eq_ignore_ascii_case(&format!("_{part}.txt")).then_some((set, part))
    })
}

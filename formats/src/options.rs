//! The entries of `WITH (...)` that concern files.

use encoding_rs::Encoding;
use hassedb_graph::Parallel;

/// How to read or write a file. What is not set is told from the file's name and content.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) format: Option<&'static str>,
    pub(crate) directed: Option<bool>,
    pub(crate) parallel: Option<Parallel>,
    /// Whether every chemical record is read as a pattern.
    pub(crate) as_patterns: bool,
    pub(crate) encoding: Option<&'static Encoding>,
    /// A space stands for any run of spaces and tabs.
    pub(crate) delimiter: Option<u8>,
    pub(crate) decimal_comma: Option<bool>,
    pub(crate) header: Option<bool>,
    pub(crate) columns: Option<Vec<String>>,
    /// The columns that stay text.
    pub(crate) text: Vec<String>,
    /// One more that does, if the file has it.
    pub(crate) text_key: Option<String>,
    /// Whether `"` encloses cells.
    pub(crate) quotes: Option<bool>,
    pub(crate) source: Option<String>,
    pub(crate) target: Option<String>,
    pub(crate) label: Option<String>,
    pub(crate) graph: Option<String>,
    pub(crate) nodes: Option<String>,
    pub(crate) node_key: Option<String>,
    pub(crate) node_label: Option<String>,
    pub(crate) smiles: Option<String>,
    pub(crate) smarts: Option<String>,
    pub(crate) member: Option<String>,
    pub(crate) overwrite: bool,
    /// Whether pairs of birth and death are drawn as bars rather than points.
    pub(crate) barcode: bool,
}

impl Options {
    /// The options of [`read_graphs`](crate::read_graphs).
    pub const READ_GRAPHS: &[&str] = &[
        "format",
        "directed",
        "parallel",
        "as",
        "encoding",
        "delimiter",
        "decimal",
        "header",
        "columns",
        "text",
        "quotes",
        "source",
        "target",
        "label",
        "graph",
        "nodes",
        "node_key",
        "node_label",
        "smiles",
        "smarts",
        "member",
    ];
    /// The options of [`read_table`](crate::read_table).
    pub const READ_TABLE: &[&str] =
        &["format", "encoding", "delimiter", "decimal", "header", "columns", "text", "quotes", "member"];
    /// The options of the writers.
    pub const WRITE: &[&str] = &["format", "overwrite", "delimiter", "header", "nodes", "plot"];

    /// The value of `directed`.
    pub fn directed(&self) -> Option<bool> {
        self.directed
    }

    /// The value of `nodes`.
    pub fn nodes(&self) -> Option<&str> {
        self.nodes.as_deref()
    }

    /// The value of `member`.
    pub fn member(&self) -> Option<&str> {
        self.member.as_deref()
    }

    /// Keeps a column as text, like `text:`, but does not require a file to have it.
    pub fn set_text_key(&mut self, column: &str) {
        self.text_key = Some(column.to_owned());
    }

    /// Whether a column stays text.
    pub(crate) fn is_text(&self, column: &str) -> bool {
        self.text.iter().chain(&self.text_key).any(|name| name.eq_ignore_ascii_case(column))
    }
}

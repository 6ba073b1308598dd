//! A temporary folder to read and write in, and a short notation for graphs.

use std::path::PathBuf;

use hassedb_formats::{Error, GraphWriter, Marks, Options, Table, inputs, read_graphs, read_table};
use hassedb_graph::{Columns, Graph, Monitor, Property};

pub struct Scratch(tempfile::TempDir);

/// Graphs, and the notes that came with them.
pub type Imported = (Vec<Graph>, Vec<String>);

/// Parses `name=value name=value`.
pub fn options(entries: &str) -> Options {
    let mut options = Options::default();
    for (name, value) in entries.split_whitespace().map(|entry| entry.split_once('=').unwrap()) {
        options.set(name, &value.parse().map_or_else(|_| value.into(), Property::Bool)).unwrap();
    }
    options
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn file_count(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }

    /// In `entries`, `@` stands for the folder.
    fn options(&self, entries: &str) -> Options {
        options(&entries.replace('@', &self.path("").display().to_string()))
    }

    fn relative(&self, message: impl ToString) -> String {
        message.to_string().replace(&self.path("").display().to_string(), "")
    }

    pub fn read(&self, pattern: &str, entries: &str) -> Result<Imported, String> {
        self.read_into(pattern, entries, None)
    }

    pub fn read_into(
        &self,
        pattern: &str,
        entries: &str,
        directed: Option<bool>,
    ) -> Result<Imported, String> {
        let (mut graphs, mut notes) = (Vec::new(), Vec::new());
        for input in inputs(&self.path(pattern).display().to_string()).map_err(|it| self.relative(it))? {
            let summary =
                read_graphs(&input, &self.options(entries), directed, &Monitor::default(), &mut |record| {
                    graphs.extend(record.ok());
                    Ok::<_, Error>(())
                });
            notes.extend(summary.map_err(|it| self.relative(it))?.notes.iter().map(|it| self.relative(it)));
        }
        Ok((graphs, notes))
    }

    pub fn table(&self, name: &str, entries: &str, key: &str) -> Result<Table, String> {
        let input = inputs(&self.path(name).display().to_string()).unwrap().remove(0);
        read_table(&input, &self.options(entries), key, &Monitor::default()).map_err(|it| self.relative(it))
    }

    pub fn write(&self, name: &str, entries: &str, graphs: &[Graph]) -> Result<Vec<String>, String> {
        let attempt = || {
            let mut writer = GraphWriter::create(&self.path(name), &self.options(entries))?;
            graphs.iter().try_for_each(|graph| writer.write(graph, &Marks::default()))?;
            writer.finish()
        };
        Ok(attempt().map_err(|it| self.relative(it))?.iter().map(|note| self.relative(note)).collect())
    }
}

/// Saves one file and reads it.
pub fn import(name: &str, bytes: impl AsRef<[u8]>, entries: &str) -> Result<Imported, String> {
    Scratch::new().put(name, bytes).read(name, entries)
}

/// Saves one file and describes its graphs.
#[track_caller]
pub fn parsed(name: &str, bytes: impl AsRef<[u8]>, entries: &str) -> String {
    describe(&import(name, bytes, entries).unwrap().0)
}

/// For example `{name=co} 0:C 1:O 0-1:double{order=2}`, with ` | ` between graphs.
pub fn describe(graphs: &[Graph]) -> String {
    graphs.iter().map(describe_one).collect::<Vec<_>>().join(" | ")
}

fn describe_one(graph: &Graph) -> String {
    let details = |label: Option<&str>, columns: &Columns, position: usize| {
        let values = columns.iter().map(|(name, column)| (name, column.get(position)));
        label.map(|label| format!(":{label}")).unwrap_or_default() + &braced(values)
    };
    let own = graph.properties.iter().filter(|(name, _)| *name != "source_record");
    let mut parts = vec![braced(own.map(|(name, value)| (name, value.clone())))];
    for node in graph.view().nodes() {
        parts.push(
            graph.node_name(node) + &details(graph.node_label(node), &graph.node_properties, node.index()),
        );
    }
    for (position, edge) in graph.view().edges().enumerate() {
        let (source, target) = (graph.node_name(edge.source), graph.node_name(edge.target));
        let line = if graph.is_directed() { '>' } else { '-' };
        let details = details(graph.edge_label(edge), &graph.edge_properties, position);
        parts.push(format!("{source}{line}{target}{details}"));
    }
    // Parallel edges are ordered by label code, which depends on the order of reading.
    parts[1 + graph.node_count()..].sort();
    parts.join(" ").trim_start().to_owned()
}

fn braced<'a>(values: impl Iterator<Item = (&'a String, Property)>) -> String {
    let entries: Vec<_> =
        values.filter(|(_, value)| !value.is_null()).map(|(name, value)| format!("{name}={value}")).collect();
    if entries.is_empty() { String::new() } else { format!("{{{}}}", entries.join(",")) }
}

/// The same text as other systems and editors save it.
pub fn resaved(text: &str) -> Vec<Vec<u8>> {
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let texts = [
        text.to_owned(),
        text.trim_end().to_owned(),
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', "  \n\n"),
    ];
    texts
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
        .collect()
}

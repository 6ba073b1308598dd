//! Gathers the rows of a table into graphs.
//!
//! With a graph column the rows of a graph may lie anywhere: a first pass finds where each graph ends, so that it is
//! held no longer than it must be. Without one, all rows make one graph.

use indexmap::IndexMap;

use super::draft::Draft;
use super::reading::Reading;
use crate::Error;
use crate::error::shown;
use crate::tables::inference::Kind;
use crate::tables::layout::Layout;
use crate::tables::rows::{Rows, Source};

/// The usual names of the graph column.
pub(super) const GRAPH: &[&str] = &["graph", "graph_id"];
/// Those of the column of names, where each row is a node.
pub(super) const NODE_KEYS: &[&str] = &["id", "node", "node_id", "name"];

/// A note if a node's name is what a spreadsheet calls its last row.
pub(super) fn sum_note(place: &str, line: u64, name: &str) -> Option<String> {
    const SUMS: &[&str] = &["total", "totals", "grand total", "sum"];

    let is_sum = SUMS.iter().any(|sum| sum.eq_ignore_ascii_case(name.trim_end_matches(':')));
    is_sum
        .then(|| format!("{place}:{line}: {} is read as a node; remove the row if it is a sum", shown(name)))
}

/// What a row means for its graph.
pub(super) trait RowReader {
    /// The graph of this name, before its first row.
    fn begin(&mut self, graph: &str) -> Result<Draft, Error>;

    /// Adds the current row. In a table with no graph column it may take further rows too.
    fn add(&mut self, draft: &mut Draft, rows: &mut Rows) -> Result<(), Error>;

    /// Checks a graph after its last row.
    fn end(&mut self, _draft: &Draft, _place: &str) -> Result<(), Error> {
        Ok(())
    }
}

/// A graph that has not been handed over yet.
#[derive(Default)]
struct Pending {
    last_line: u64,
    draft: Option<Box<Draft>>,
}

pub(super) struct Groups {
    /// The field that names each row's graph.
    column: Option<usize>,
    /// By name, in order of first mention.
    graphs: IndexMap<Box<str>, Pending, foldhash::fast::RandomState>,
    emitted: usize,
}

impl Groups {
    pub fn new(column: Option<usize>) -> Self {
        Self { column, graphs: IndexMap::default(), emitted: 0 }
    }

    /// The position of a graph, which is added if it is new.
    pub fn mention(&mut self, graph: &str) -> usize {
        let known = self.graphs.get_index_of(graph);
        known.unwrap_or_else(|| self.graphs.insert_full(graph.into(), Pending::default()).0)
    }

    /// Learns the last line of each graph, and returns the types of some fields.
    pub fn survey(
        &mut self,
        source: &mut Source,
        layout: &Layout,
        fields: &[usize],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Kind>, Error> {
        let column = self.column;
        let mut extend_graph = |rows: &Rows| {
            let position = self.mention(rows.optional(column));
            self.graphs[position].last_line = rows.line();
        };
        source.infer(layout, fields, notes, if column.is_some() { Some(&mut extend_graph) } else { None })
    }

    /// Reads all rows, and hands over their graphs.
    pub fn read(
        mut self,
        rows: &mut Rows,
        reader: &mut impl RowReader,
        reading: &mut Reading,
    ) -> Result<(), Error> {
        let mut more = rows.advance()?;
        while more {
            let name = rows.optional(self.column).to_owned();
            let position = self.mention(&name);
            let mut draft = self.take_draft(position, reader)?;
            while more && self.column.is_none_or(|field| rows.text(field) == name) {
                rows.check_width().map_err(|cause| rows.error(cause))?;
                reader.add(&mut draft, rows)?;
                more = rows.advance()?;
            }
            self.graphs[position].draft = Some(draft);
            self.emit_before(rows.line(), rows, reader, reading)?;
        }
        self.emit_before(u64::MAX, rows, reader, reading)?;
        rows.notes().into_iter().for_each(|note| reading.note(note));
        Ok(())
    }

    fn take_draft(&mut self, position: usize, reader: &mut impl RowReader) -> Result<Box<Draft>, Error> {
        let (name, pending) = self.graphs.get_index_mut(position).expect("it has been mentioned");
        pending.draft.take().map_or_else(|| reader.begin(name).map(Box::new), Ok)
    }

    /// Hands over, in order, the graphs that end above a line.
    fn emit_before(
        &mut self,
        line: u64,
        rows: &Rows,
        reader: &mut impl RowReader,
        reading: &mut Reading,
    ) -> Result<(), Error> {
        while let Some((name, _)) = self.graphs.get_index(self.emitted).filter(|(_, it)| it.last_line < line)
        {
            let name = Kind::Text.parse(name);
            let mut draft = self.take_draft(self.emitted, reader)?;
            draft.settle();
            reader.end(&draft, &rows.place)?;
            if let Some(doubt) = draft.doubtful_name() {
                reading.note(format!("{}: {doubt}", rows.place));
            }
            let mut graph = draft.into_graph();
            graph.set_property("name", name);
            reading.emit_at(graph, &rows.place, rows.line())?;
            self.emitted += 1;
        }
        Ok(())
    }
}

//! Point clouds: a table in which each row is a node, and its cells are the node's properties. There are no edges.

use super::draft::Draft;
use super::format::{Format, Read, only_read};
use super::groups::{GRAPH, Groups, NODE_KEYS, RowReader, sum_note};
use super::reading::Reading;
use crate::error::shown;
use crate::tables::inference::{Kind, float};
use crate::tables::layout::{Field, HeaderTest, Layout};
use crate::tables::rows::{Rows, Source};
use crate::tables::sample::{Row, are_positions};
use crate::{Error, Options};

pub(super) const FORMAT: Format = Format {
    names: &["points"],
    extensions: &[],
    recognise: |_| false,
    read: Some(Read::File(|lines, member, reading| {
        read(Source::delimited(lines, member, reading.options, reading.monitor), reading)
    })),
    write: only_read,
};

/// The property that gathers the columns with no name.
const POINT: &str = "point";

struct Reader<'a> {
    layout: &'a Layout,
    directed: bool,
    name: Option<usize>,
    label: Option<usize>,
    properties: Vec<(usize, Kind)>,
    /// About the last row that was read.
    note: Option<String>,
}

pub(super) fn read(mut source: Source, reading: &mut Reading) -> Result<(), Error> {
    let (options, place) = (reading.options, source.member.place());
    let layout = layout(&source, options)?;
    let field = |given, usual| layout.given_or_usual(given, usual, &place);
    // pandas and R put the row's name in a first column with no name.
    let index = layout.fields.first().is_some_and(|field| !field.is_named).then_some(0);
    let name = field(options.node_key.as_ref(), NODE_KEYS)?.or(index);
    let label = field(options.node_label.as_ref().or(options.label.as_ref()), &["label"])?;
    let graph = field(options.graph.as_ref(), GRAPH)?;

    let is_property = |field: &usize| ![name, label, graph, index].contains(&Some(*field));
    let fields: Vec<_> = (0..layout.fields.len()).filter(is_property).collect();
    let (mut groups, mut notes) = (Groups::new(graph), layout.notes.clone());
    let kinds = groups.survey(&mut source, &layout, &fields, &mut notes)?;
    notes.into_iter().for_each(|note| reading.note(note));

    let directed = reading.direction(None).map_err(|cause| Error::in_file(&place, cause))?;
    let properties = fields.into_iter().zip(kinds).collect();
    let mut reader = Reader { layout: &layout, directed, name, label, properties, note: None };
    groups.read(&mut source.rows(&layout)?, &mut reader, reading)?;
    reader.note.into_iter().for_each(|note| reading.note(note));
    Ok(())
}

/// The table's columns. If they have no names, or only their positions, they are one vector.
fn layout(source: &Source, options: &Options) -> Result<Layout, Error> {
    let sample = &source.sample;
    let is_name = |cell: &String| float(cell, true).is_none();
    let is_header = |row: &Row| row.is_numbered_header() || row.cells.iter().all(is_name);
    let mut layout = source.layout(options, &HeaderTest { is_header: &is_header, is_expected: false })?;
    let first = sample.below(layout.skip).first();
    if layout.header.is_empty()
        && options.header.is_none()
        && first.is_some_and(|row| are_positions(&row.cells))
    {
        let cause =
            "the first row may be a point, or number the columns; add `header: false` or `header: true`";
        return Err(Error::at(source.member.place(), layout.line, cause));
    }

    let start = usize::from(layout.header.first().is_some_and(String::is_empty));
    if options.columns.is_none() && (layout.header.is_empty() || are_positions(&layout.header[start..])) {
        layout.width = first.map_or(0, |row| row.cells.len()).max(layout.header.len());
        let cells = start..layout.width;
        layout.fields.truncate(start);
        layout.fields.push(Field {
            name: POINT.into(),
            cells,
            is_vector: true,
            is_named: true,
            is_text: false,
        });
    }
    Ok(layout)
}

impl RowReader for Reader<'_> {
    fn begin(&mut self, _: &str) -> Result<Draft, Error> {
        Ok(Draft::new(self.directed))
    }

    fn add(&mut self, draft: &mut Draft, rows: &mut Rows) -> Result<(), Error> {
        let label = rows.optional(self.label);
        let node = match self.name.map(|field| rows.text(field)) {
            None => draft.graph.add_node(label),
            Some("") => {
                return Err(rows.error("the point has no name; `node_key:` chooses the column of names"));
            }
            Some(name) => draft.declare(name, label).ok_or_else(|| {
                let name = shown(name);
                rows.error(format!(
                    "the point {name} is listed twice; `graph:` chooses a column that tells clouds apart"
                ))
            })?,
        };
        self.note = sum_note(&rows.place, rows.line(), rows.optional(self.name));
        for &(field, kind) in &self.properties {
            draft.graph.set_node_property(node, &self.layout.fields[field].name, rows.value(field, kind)?);
        }
        Ok(())
    }
}

//! An adjacency matrix as a table, with or without names above and beside it. An entry other than 0 is an edge.

use foldhash::HashSet;
use hassedb_graph::{Column, GraphBuilder, NodeId, Property};

use super::arcs::Arcs;
use super::draft::Draft;
use super::format::{Format, Read, only_read};
use super::reading::Reading;
use crate::error::shown;
use crate::tables::inference::{boolean, float, is_missing, is_number};
use crate::tables::layout::Layout;
use crate::tables::rows::Source;
use crate::tables::sample::{Row, Sample};
use crate::tables::values::exact_float;
use crate::{Error, Options};

pub(super) const FORMAT: Format = Format {
    names: &["adjacency"],
    extensions: &[],
    recognise: |_| false,
    read: Some(Read::File(|lines, member, reading| {
        read(Source::delimited(lines, member, reading.options, reading.monitor), reading)
    })),
    write: only_read,
};

/// A table of up to so many rows and columns is often square by chance.
const SMALL: usize = 4;

/// How the first rows of a matrix lie.
pub(super) struct Outline<'a> {
    header: Option<&'a Row>,
    rows: &'a [Row],
    /// Whether more rows may follow.
    is_partial: bool,
    has_row_names: bool,
    nodes: usize,
}

fn is_entry(cell: &str) -> bool {
    is_number(cell) || is_missing(cell) || boolean(cell).is_some()
}

impl<'a> Outline<'a> {
    pub fn of(sample: &'a Sample, options: &Options) -> Option<Self> {
        let width = sample.width();
        let is_title = |row: &Row| {
            !sample.is_typed
                && (row.width + 1 < width || row.cells.len() == 1 && !is_entry(row.cell(0)) && width > 2)
        };
        let all = &sample.rows[sample.rows.iter().take_while(|row| is_title(row)).count()..];
        let first = all.first()?;
        let has_corner = first.cell(0).is_empty()
            && all.get(1).is_some_and(|row| row.cell(0) == first.cell(1) && !row.cell(0).is_empty());
        let has_words = !first.cells.iter().skip(1).all(|cell| is_entry(cell));
        let is_extra =
            all.len() == width + 1 && (0..width).all(|column| first.cell(column) == column.to_string());
        let has_header = sample.is_typed
            || options.header.unwrap_or(has_corner || has_words || is_extra || first.width < width);
        let (header, rows) = if has_header { (Some(first), &all[1..]) } else { (None, all) };
        let has_row_names = has_header && (has_corner || first.width < width)
            || rows.iter().any(|row| !is_entry(row.cell(0)));
        // A spreadsheet may end every row with a delimiter.
        let is_padded = rows.len() + 1 == width && rows.iter().all(|row| row.cells.len() < width);
        let padding = header.map_or(usize::from(is_padded), |row| row.width - row.cells.len());
        Some(Self {
            header,
            rows,
            is_partial: sample.is_partial,
            has_row_names,
            nodes: width.saturating_sub(padding + usize::from(has_row_names)),
        })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let names =
            self.header.map_or(&[][..], |row| &row.cells[row.cells.len().saturating_sub(self.nodes)..]);
        names.iter().map(String::as_str)
    }

    fn entry(&self, row: usize, column: usize) -> &str {
        self.rows[row].cell(column + usize::from(self.has_row_names))
    }

    fn is_square(&self) -> bool {
        let is_full = |row: usize| (0..self.nodes).all(|column| is_entry(self.entry(row, column)));
        let is_cut_off = self.is_partial && self.nodes > self.rows.len().max(SMALL);
        (self.rows.len() == self.nodes || is_cut_off) && (0..self.rows.len()).all(is_full)
    }

    /// Whether the rows are named as the columns are, which nothing but a matrix has.
    pub fn is_evident(&self) -> bool {
        let is_named_alike = self.names().zip(self.rows).all(|(name, row)| name == row.cell(0));
        self.nodes > 1 && self.header.is_some() && self.has_row_names && is_named_alike && self.is_square()
    }

    /// Whether it is as likely a matrix as an edge list.
    pub fn is_likely(&self) -> bool {
        let places = || (0..self.nodes).flat_map(|row| (0..self.nodes).map(move |column| (row, column)));
        let is_bit = |cell: &str| cell.parse().is_ok_and(|number: f64| number == 0.0 || number == 1.0);
        self.nodes > 2
            && self.is_square()
            && (self.nodes > SMALL
                || places().all(|(row, column)| is_bit(self.entry(row, column)))
                || places().all(|(row, column)| self.entry(row, column) == self.entry(column, row))
                || (0..self.nodes).all(|node| self.entry(node, node).parse() == Ok(0.0)))
    }
}

/// Whether words above columns of numbers come again before most rows: a matrix, though perhaps a faulty one.
pub(super) fn has_names_twice(sample: &Sample) -> bool {
    sample.rows.iter().take(3).any(|header| {
        let words = header.cells.iter().skip(1).filter(|cell| !is_entry(cell));
        let names: HashSet<_> = words.map(|name| name.to_lowercase()).collect();
        let is_row = |row: &&Row| {
            let numbers = row.cells.iter().skip(1).filter(|cell| is_number(cell)).count();
            names.contains(&row.cell(0).to_lowercase())
                && 2 * numbers >= names.len()
                && row.cells.get(1).is_none_or(|cell| !names.contains(cell))
        };
        let rows = sample.below(header.last_line);
        let named: HashSet<_> = rows.iter().filter(is_row).map(|row| row.cell(0)).collect();
        named.len() > 1 && 2 * named.len() >= rows.len()
    })
}

pub(super) fn read(mut source: Source, reading: &mut Reading) -> Result<(), Error> {
    let place = source.member.place();
    let Some(outline) = Outline::of(&source.sample, reading.options) else { return Ok(()) };
    let (nodes, has_row_names) = (outline.nodes, outline.has_row_names);
    let skip = outline.header.map(|row| row.last_line).unwrap_or_else(|| outline.rows[0].first_line - 1);
    let layout = Layout::unnamed(&source.sample, skip, reading.options)
        .map_err(|cause| Error::in_file(&place, cause))?;

    let mut columns = Draft::new(false);
    let mut names: Vec<_> = outline.names().map(str::to_owned).collect();
    let has_column_names = !names.is_empty();
    if let Some(name) = names.iter().find(|name| columns.declare(name, "").is_none()) {
        return Err(Error::at(&place, skip, format!("two columns are called {}", shown(name))));
    }

    let (mut arcs, mut is_read, mut count) = (Arcs::default(), vec![false; nodes], 0);
    let mut rows = source.rows(&layout)?;
    while rows.advance()? {
        rows.check_width().map_err(|cause| rows.error(cause))?;
        if rows.width() < nodes + usize::from(has_row_names) {
            return Err(rows.error(format!(
                "the row has {} cells, but others have {}",
                rows.width(),
                layout.width
            )));
        } else if count == nodes {
            return Err(rows.error(format!(
                "the matrix has {nodes} columns, but more rows; if the first holds names, add `header: true`"
            )));
        }
        let mut row = NodeId(count as u32);
        if has_row_names && has_column_names {
            let unknown = || {
                rows.error(format!(
                    "no column is called as the row {} is, or two rows are",
                    shown(rows.text(0))
                ))
            };
            row = columns.find(rows.text(0)).filter(|row| !is_read[row.index()]).ok_or_else(unknown)?;
        } else if has_row_names {
            names.push(rows.text(0).to_owned());
        }
        for column in 0..nodes {
            let cell = rows.text(column + usize::from(has_row_names));
            let weight = entry(cell, layout.decimal_comma);
            match weight.ok_or_else(|| rows.error(format!("expected a number, found {}", shown(cell))))? {
                Property::Null => {}
                weight => arcs.push(row, NodeId(column as u32), "", weight),
            }
        }
        is_read[row.index()] = true;
        count += 1;
    }
    if count < nodes {
        return Err(rows.error(format!(
            "the matrix has {nodes} columns and {count} rows, but that of a graph is square"
        )));
    }

    settle_weights(arcs.values());
    let declared = if arcs.is_symmetric() { None } else { Some(true) };
    let directed = reading.direction(declared).map_err(|cause| Error::in_file(&place, cause))?;
    let mut graph = GraphBuilder::new(directed);
    for position in 0..nodes {
        let node = graph.add_node("");
        if let Some(name) = names.get(position) {
            graph.set_node_name(node, name);
        }
    }
    arcs.add_to(&mut graph, directed, "weight");
    rows.notes().into_iter().for_each(|note| reading.note(note));
    reading.emit_at(graph, &place, rows.line())
}

/// The weight in a cell, which is null if there is no edge.
#[inline]
fn entry(cell: &str, decimal_comma: bool) -> Option<Property> {
    let whole = cell.parse().ok().or_else(|| boolean(cell).map(i64::from));
    match whole.map(Property::Int).or_else(|| float(cell, decimal_comma).map(Property::Float)) {
        Some(Property::Int(0)) => Some(Property::Null),
        Some(Property::Float(number)) if number == 0.0 || number.is_nan() => Some(Property::Null),
        None if is_missing(cell) => Some(Property::Null),
        weight => weight,
    }
}

/// A matrix of 0 and 1 has no weights, and weights are all floats if one is.
fn settle_weights(weights: &mut Column) {
    if weights.iter().all(|weight| weight.order(&Property::Int(1)).is_eq()) {
        *weights = Column::default();
    } else if matches!(weights, Column::Mixed(_)) {
        *weights =
            weights.iter().map(|weight| exact_float(&weight).map_or(weight, Property::Float)).collect();
    }
}

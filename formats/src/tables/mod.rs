//! Reads tables: delimited text, JSON objects, Parquet and data frames.
//!
//! Delimited text is read twice, first to learn each column's type from all of its cells.

#[cfg(feature = "parquet")]
mod arrow;
pub(crate) mod cells;
mod delimited;
pub(crate) mod format;
pub(crate) mod inference;
pub(crate) mod json;
pub(crate) mod layout;
#[cfg(feature = "parquet")]
mod parquet;
pub(crate) mod rows;
pub(crate) mod sample;
mod table;
mod typed;
pub(crate) mod values;

use hassedb_graph::{Column, Monitor};

use self::format::TableFormat;
use self::inference::Kind;
use self::json::is_json;
use self::layout::{HeaderTest, find_column, is_spelling};
use self::rows::Source;
use self::sample::Row;
pub use self::table::Table;
use crate::files::Member;
use crate::{Error, Input, Options};

/// Reads a table, inferring the type of each column but `key`, which keeps its exact text.
pub fn read_table(input: &Input, options: &Options, key: &str, monitor: &Monitor) -> Result<Table, Error> {
    let member = input.only(input.members(options)?)?;
    let mut table = read(&member, options, &Wanted { keys: &[key], texts: &[], or_first: false }, monitor)?;
    // The key goes by the name that the user gave it, however the file spells it.
    key.clone_into(&mut table.columns[table.key].0);
    Ok(table)
}

/// The columns that a caller has a use for.
pub(crate) struct Wanted<'a> {
    /// Names for the key, the best first.
    pub keys: &'a [&'a str],
    /// Whether the first column is the key if none has such a name.
    pub or_first: bool,
    /// Other columns to keep as text.
    pub texts: &'a [&'a str],
}

impl Wanted<'_> {
    fn is_named(&self, name: &str) -> bool {
        self.keys.iter().chain(self.texts).any(|wanted| is_spelling(name, wanted))
    }

    fn key<'n>(&self, names: impl Iterator<Item = &'n str> + Clone) -> Result<usize, String> {
        let first = (self.or_first && names.clone().next().is_some()).then_some(0);
        let found = self.keys.iter().find_map(|key| find_column(key, names.clone()).ok());
        found.or(first).map_or_else(|| find_column(self.keys[0], names), Ok)
    }
}

pub(crate) fn read(
    member: &Member,
    options: &Options,
    wanted: &Wanted,
    monitor: &Monitor,
) -> Result<Table, Error> {
    if let Some(source) = Source::typed(member, monitor)? {
        return read_rows(source, options, wanted);
    }
    let refuse = |cause: &str| Error::in_file(member.place(), cause);
    let format = TableFormat::of(member.name(), options);
    match format {
        Some(TableFormat::Parquet) => return Err(refuse(format::NOT_PARQUET)),
        None if options.format.is_some() => {
            return Err(refuse("a table's format is csv, tsv, json, jsonl or parquet"));
        }
        _ => {}
    }
    let lines = member.start(monitor)?;
    let begins_json = || lines.ahead().find(|line| !line.trim().is_empty()).is_some_and(is_json);
    if !format.map_or_else(begins_json, |format| format == TableFormat::Json) {
        return read_rows(Source::delimited(lines, member, options, monitor), options, wanted);
    }
    let mut table = json::read(lines, &|name| wanted.is_named(name) || options.is_text(name))?;
    if table.columns.is_empty() {
        table.columns.push((wanted.keys[0].to_owned(), Column::default()));
    }
    table.key =
        wanted.key(table.columns.iter().map(|(name, _)| name.as_str())).map_err(|cause| refuse(&cause))?;
    Ok(table)
}

fn read_rows(mut source: Source, options: &Options, wanted: &Wanted) -> Result<Table, Error> {
    let (sample, place) = (&source.sample, source.member.place());
    let is_header =
        |row: &Row| row.cells.iter().any(|cell| wanted.keys.iter().any(|key| is_spelling(cell, key)));
    let has_numbers = sample.rows.get(sample.preamble()).is_some_and(|row| inference::is_number(row.cell(0)));
    let test = HeaderTest { is_header: &is_header, is_expected: !(wanted.or_first && has_numbers) };
    let mut layout = source.layout(options, &test)?;
    if sample.rows.is_empty() && layout.header.is_empty() && options.columns.is_none() {
        return Err(Error::at(place, 1, "the file is empty"));
    }
    let key = wanted.key(layout.names()).or_else(|_| layout.require(wanted.keys[0], &place))?;
    for field in &mut layout.fields {
        field.is_text |= wanted.texts.iter().any(|name| is_spelling(&field.name, name));
    }

    let others: Vec<_> = (0..layout.fields.len()).filter(|&field| field != key).collect();
    let mut table = Table { key, notes: layout.notes.clone(), ..Table::default() };
    let kinds = source.infer(&layout, &others, &mut table.notes, None)?;
    let mut columns = vec![Column::default(); layout.fields.len()];
    let mut rows = source.rows(&layout)?;
    while rows.advance()? {
        rows.check_width().map_err(|cause| rows.error(cause))?;
        columns[key].set(table.lines.len(), Kind::Text.parse(rows.text(key)));
        for (&field, &kind) in others.iter().zip(&kinds) {
            columns[field].set(table.lines.len(), rows.value(field, kind)?);
        }
        table.lines.push(rows.line());
    }
    table.notes.extend(rows.notes());
    for (position, (field, column)) in layout.fields.iter().zip(columns).enumerate() {
        if position <= key || field.is_named || !column.is_empty() {
            table.columns.push((field.name.clone(), column));
        }
    }
    Ok(table)
}

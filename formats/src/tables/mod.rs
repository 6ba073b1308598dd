//! Reads tables: delimited text, JSON objects and Parquet.
//!
//! Delimited text is read twice, first to learn each column's type from all of its cells.

mod cells;
pub(crate) mod inference;
pub(crate) mod json;
pub(crate) mod layout;
#[cfg(feature = "parquet")]
mod parquet;
pub(crate) mod rows;
pub(crate) mod sample;

use hassedb_graph::{Column, Monitor};

use self::inference::Kind;
use self::layout::{HeaderTest, Layout, find_column, is_spelling};
use self::rows::Rows;
use self::sample::{Row, Sample};
use crate::files::{Lines, Member};
use crate::rows::TableFormat;
use crate::{Error, Input, Options};

/// Properties to join onto graphs or nodes.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The columns, in the file's order. A column ends with its last value that is not null.
    pub columns: Vec<(String, Column)>,
    /// The position among the columns of the key, whose values are text, or null where a row has none.
    pub key: usize,
    /// The line of each row in the file; for Parquet, its number from 1.
    pub lines: Vec<u64>,
    /// What was passed over or assumed.
    pub notes: Vec<String>,
}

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
    let is_exact = |name: &str| wanted.is_named(name);
    let format = TableFormat::of(member.name(), options);
    let mut table = match (member.parquet_file(), format) {
        #[cfg(feature = "parquet")]
        (Some(file), _) => parquet::read(file, member, &is_exact, monitor)?,
        #[cfg(not(feature = "parquet"))]
        (Some(_), _) => return Err(Error::in_file(member.place(), crate::rows::NO_PARQUET)),
        (None, Some(TableFormat::Parquet)) => {
            return Err(Error::in_file(
                member.place(),
                "this is not a Parquet file, or it is inside an archive",
            ));
        }
        (None, None) if options.format.is_some() => {
            return Err(Error::in_file(
                member.place(),
                "a table's format is csv, tsv, json, jsonl or parquet",
            ));
        }
        (None, format) => {
            let lines = member.start(monitor)?;
            let begins_json = || lines.ahead().find(|line| !line.trim().is_empty()).is_some_and(is_json);
            if !format.map_or_else(begins_json, |format| format == TableFormat::Json) {
                return read_delimited(lines, member, options, wanted, monitor);
            }
            json::read(lines, &is_exact)?
        }
    };
    if table.columns.is_empty() {
        table.columns.push((wanted.keys[0].to_owned(), Column::default()));
    }
    let key = wanted.key(table.columns.iter().map(|(name, _)| name.as_str()));
    table.key = key.map_err(|cause| Error::in_file(member.place(), cause))?;
    Ok(table)
}

/// Whether a file with this first line, which is not blank, holds JSON objects.
pub(crate) fn is_json(line: &str) -> bool {
    let line = line.trim();
    let inside = line.strip_prefix('[').map_or(line, str::trim_start);
    inside.is_empty()
        || inside.strip_prefix('{').is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with('"'))
}

fn read_delimited(
    lines: Lines,
    member: &Member,
    options: &Options,
    wanted: &Wanted,
    monitor: &Monitor,
) -> Result<Table, Error> {
    let sample = Sample::take(&lines, options);
    let is_header =
        |row: &Row| row.cells.iter().any(|cell| wanted.keys.iter().any(|key| is_spelling(cell, key)));
    let has_numbers = sample.rows.get(sample.preamble()).is_some_and(|row| inference::is_number(row.cell(0)));
    let test = HeaderTest { is_header: &is_header, is_expected: !(wanted.or_first && has_numbers) };
    let layout = Layout::new(&sample, &lines, options, &test)?;
    if sample.rows.is_empty() && layout.header.is_empty() && options.columns.is_none() {
        return Err(lines.error("the file is empty"));
    }
    let key = wanted.key(layout.names()).or_else(|_| layout.require(wanted.keys[0], lines.place()))?;

    let is_text =
        |field: usize| wanted.texts.iter().any(|name| is_spelling(&layout.fields[field].name, name));
    let typed: Vec<_> = (0..layout.fields.len()).filter(|&field| field != key && !is_text(field)).collect();
    let mut table = Table { key, notes: layout.notes.clone(), ..Table::default() };
    let mut kinds = vec![Kind::Text; layout.fields.len()];
    let inferred = Rows::new(lines, &layout)?.infer(&typed, &mut table.notes, |_| ())?;
    typed.into_iter().zip(inferred).for_each(|(field, kind)| kinds[field] = kind);

    let mut columns = vec![Column::default(); kinds.len()];
    let mut rows = Rows::new(member.start(monitor)?, &layout)?;
    while rows.advance()? {
        for (field, (column, &kind)) in columns.iter_mut().zip(&kinds).enumerate() {
            column.set(table.lines.len(), rows.value(field, kind)?);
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

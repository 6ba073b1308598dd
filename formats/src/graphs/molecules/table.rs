//! Delimited text with a column of SMILES or SMARTS. The other columns become properties.

use std::io;
use std::path::PathBuf;

use hassedb_chemistry::Molecule;
use hassedb_graph::{Kind, Property};
use indexmap::IndexSet;

use super::{Notation, list};
use crate::error::shown;
use crate::files::{Destination, Lines, Member, RowSpool};
use crate::graphs::Reading;
use crate::graphs::writing::{Encoder, Losses, Record, Target};
use crate::rows::TableFormat;
use crate::rows::csv::CsvStyle;
use crate::tables::layout::{HeaderTest, Layout, is_spelling};
use crate::tables::rows::Rows;
use crate::tables::sample::{Row, Sample};
use crate::{Error, Options};

impl Notation {
    fn option(self, options: &Options) -> Option<&str> {
        if self == Self::Smiles { options.smiles.as_deref() } else { options.smarts.as_deref() }
    }

    /// The column that holds it, by name: the one asked for, the one so called, or such as `canonical_smiles`.
    fn column<'a>(self, names: impl Iterator<Item = &'a str> + Clone, options: &Options) -> Option<usize> {
        let exact =
            names.clone().position(|name| is_spelling(name, self.option(options).unwrap_or(self.name())));
        let mentions = |name: &str| {
            name.len() <= 32
                && (name.to_lowercase().contains(self.name())
                    || self == Self::Smiles && is_spelling(name, "smi"))
        };
        exact.or_else(|| names.clone().position(mentions).filter(|_| self.option(options).is_none()))
    }

    fn is_header(self, row: &Row, options: &Options) -> bool {
        self.column(row.cells.iter().map(String::as_str), options).is_some()
    }

    fn header<'a>(self, sample: &'a Sample, options: &Options) -> Option<&'a Row> {
        let is_header = |row: &Row| self.is_header(row, options);
        let found = sample.find_header(is_header).map(|position| &sample.rows[position]);
        let first = || {
            sample.rows.first().filter(|row| {
                row.cells.len() <= 2 && self.column([row.cell(0)].into_iter(), options).is_some()
            })
        };
        found.or_else(first).filter(|_| options.header != Some(false))
    }

    /// Whether a header is borne out: it names the notation outright, or some row below has it.
    fn follows(self, header: &Row, sample: &Sample, options: &Options) -> bool {
        let column = self.column(header.cells.iter().map(String::as_str), options).unwrap_or(0);
        let column = column + usize::from(sample.omits_row_names(header));
        let mut below = sample.rows.iter().filter(|row| row.first_line > header.last_line).peekable();
        sample.delimiter != b' ' && is_spelling(header.cell(column), self.name())
            || below.peek().is_none()
            || below.any(|row| self.parse(list::split(self, row.cell(column)).0).is_ok())
    }
}

/// The column in which most rows have a SMILES that could not well be anything else.
fn evident_column(sample: &Sample) -> Option<usize> {
    let is_most = |column: usize, test: &dyn Fn(&str) -> bool, of_four: usize| {
        let texts = sample.rows.iter().map(|row| list::split(Notation::Smiles, row.cell(column)).0);
        4 * texts.filter(|text| test(text)).count() > of_four * sample.rows.len()
    };
    let is_valid = |text: &str| Molecule::from_smiles(text).is_ok();
    let is_evident =
        |text: &str| text.len() > 4 && text.contains(['(', '=', '#', '[', '1']) && is_valid(text);
    (0..sample.width().clamp(1, 64))
        .find(|&column| is_most(column, &is_evident, 1) && is_most(column, &is_valid, 2))
}

/// What delimited text holds, if that is molecules or patterns and not edges.
pub(in crate::graphs) fn notation_in(
    sample: &Sample,
    options: &Options,
    names_edges: impl Fn(&Row) -> bool,
) -> Option<Notation> {
    let notations = || [Notation::Smiles, Notation::Smarts].into_iter();
    let asked = notations().find(|notation| notation.option(options).is_some());
    let are_edges = options.format == Some("edges") || options.source.is_some() || options.nodes.is_some();
    if asked.is_some() || are_edges {
        return asked;
    }
    let named = notations().find(|notation| match &options.columns {
        Some(names) => notation.column(names.iter().map(String::as_str), options).is_some(),
        None => {
            notation.header(sample, options).is_some_and(|header| notation.follows(header, sample, options))
        }
    });
    named.or_else(|| {
        evident_column(sample).filter(|_| sample.find_header(names_edges).is_none()).map(|_| Notation::Smiles)
    })
}

/// Reads a list or a table. A line is a header only if it names the notation, or the options say so.
pub(in crate::graphs) fn read_text(
    notation: Notation,
    mut lines: Lines,
    member: &Member,
    reading: &mut Reading,
) -> Result<(), Error> {
    let options = reading.options;
    reading.direction(Some(false)).map_err(|cause| lines.error(cause))?;
    let sample = Sample::take(&lines, options);
    let header = notation.header(&sample, options);
    let evident =
        (header.is_none() && notation == Notation::Smiles).then(|| evident_column(&sample)).flatten();
    let is_told =
        options.columns.is_some() || options.header == Some(true) || notation.option(options).is_some();
    let is_table = TableFormat::of(member.name(), options).is_some() && sample.delimiter != b' ';
    match header {
        _ if is_told || evident.is_some_and(|column| column > 0 || is_table) => {}
        None => return list::read(notation, lines, "name", reading),
        // Between spaces, the last of two columns takes the rest of the line.
        Some(row)
            if row.cells.len() == 1
                || row.cells.len() == 2
                    && sample.delimiter == b' '
                    && notation.column([row.cell(0)].into_iter(), options).is_some() =>
        {
            while lines.number() < row.last_line && lines.advance()? {}
            if row.first_line > sample.rows[0].first_line {
                reading.note(format!("{}:{}: skipped the title", lines.place(), sample.rows[0].first_line));
            }
            return list::read(
                notation,
                lines,
                property_name(row.cells.get(1).map_or("name", String::as_str)),
                reading,
            );
        }
        Some(_) => {}
    }

    let is_header = |row: &Row| match evident {
        Some(column) => row.first_line == sample.rows[0].first_line && looks_like_names(row, column),
        None => notation.is_header(row, options),
    };
    let is_headless = evident.is_some() && !is_header(&sample.rows[0]) && options.header.is_none();
    let options = &Options { header: options.header.or(is_headless.then_some(false)), ..options.clone() };
    let layout =
        Layout::new(&sample, &lines, options, &HeaderTest { is_header: &is_header, is_expected: false })?;
    let column =
        notation.column(layout.names(), options).or(evident.filter(|_| notation.option(options).is_none()));
    let column = match (column, notation.option(options)) {
        (None, None) if options.columns.is_none() => 0,
        (column, asked) => {
            column.map_or_else(|| layout.require(asked.unwrap_or(notation.name()), lines.place()), Ok)?
        }
    };
    read_rows(notation, lines, &layout, column, member, reading)
}

/// Whether a row has a plain word, such as `structure`, where the others have a SMILES.
fn looks_like_names(row: &Row, column: usize) -> bool {
    let name = row.cell(column);
    name.chars().all(|letter| letter.is_alphabetic() || "_ ".contains(letter))
        && Molecule::from_smiles(name).is_err()
        && !name.is_empty()
}

fn property_name(column: &str) -> &str {
    if is_spelling(column, "name") { "name" } else { column }
}

fn read_rows(
    notation: Notation,
    mut lines: Lines,
    layout: &Layout,
    column: usize,
    member: &Member,
    reading: &mut Reading,
) -> Result<(), Error> {
    let is_pair = layout.header.is_empty() && !layout.fields[0].is_named;
    let others: Vec<_> = (0..layout.fields.len()).filter(|&field| field != column).collect();
    let names = others.iter().map(|&field| match &*layout.fields[field].name {
        _ if is_pair && field == others[0] => "name".to_owned(),
        name if name == notation.name() => format!("{name}_"),
        name => property_name(name).to_owned(),
    });
    let names = crate::rows::distinct(&names.collect::<Vec<_>>());
    let (mut notes, mut kinds) = (layout.notes.clone(), Vec::new());
    if layout.fields[column].is_named
        && others.iter().any(|&field| layout.fields[field].name.to_lowercase().contains(notation.name()))
    {
        let (name, option) = (shown(&layout.fields[column].name), notation.name());
        notes.push(format!(
            "{}:{}: read the column {name}; `{option}:` names another",
            lines.place(),
            layout.line
        ));
    }
    if !others.is_empty() {
        kinds = Rows::new(lines, layout)?.infer(&others, &mut notes, |_| ())?;
        lines = member.start(reading.monitor)?;
    }

    let mut rows = Rows::new(lines, layout)?;
    while rows.advance()? {
        let (text, extensions) = rows.text(column).split_once(" |").unwrap_or((rows.text(column), ""));
        match notation.parse(text.trim()) {
            Err(reason) => reading.reject(rows.lines.place(), rows.line(), &rows.whole_text(), reason)?,
            Ok(mut graph) => {
                graph
                    .properties
                    .extend(extensions.strip_suffix('|').map(|text| ("extensions".to_owned(), text.into())));
                for ((&field, name), &kind) in others.iter().zip(&names).zip(&kinds) {
                    graph.properties.extend(
                        Some(rows.value(field, kind)?)
                            .filter(|it| !it.is_null())
                            .map(|it| (name.clone(), it)),
                    );
                }
                reading.hand_over(graph)?;
            }
        }
    }
    notes.into_iter().chain(rows.notes()).for_each(|note| reading.note(note));
    Ok(())
}

/// Writes an edge list, unless the first graph is a molecule or a SMARTS: then a row for each.
struct Either {
    edges: Box<dyn Encoder>,
    path: PathBuf,
    options: Options,
    table: Option<Table>,
}

struct Table {
    notation: Notation,
    out: Destination,
    columns: IndexSet<String>,
    rows: RowSpool,
}

pub(in crate::graphs) fn or_table(edges: Box<dyn Encoder>, target: &Target) -> io::Result<Box<dyn Encoder>> {
    let (path, options) = (target.path.to_owned(), target.options.clone());
    let may_be_table = matches!(&*target.dialect, "csv" | "tsv") && options.nodes.is_none();
    Ok(if may_be_table { Box::new(Either { edges, path, options, table: None }) } else { edges })
}

impl Encoder for Either {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let notation = if record.graph.kind == Kind::Molecule { Notation::Smiles } else { Notation::Smarts };
        if record.position == 0 && record.graph.kind != Kind::Plain {
            let out = Destination::create(&self.path, self.options.overwrite)?;
            let columns = [notation.name().to_owned()].into();
            self.table = Some(Table { notation, rows: RowSpool::new(out.folder())?, out, columns });
        }
        let Some(table) = &mut self.table else { return self.edges.write(record, losses) };
        let mut row = vec![Property::from(table.notation.spell(record, None, losses)?)];
        for (name, value) in record.properties().filter(|&(name, _)| name != table.notation.name()) {
            let column = table
                .columns
                .get_index_of(name)
                .unwrap_or_else(|| table.columns.insert_full(name.to_owned()).0);
            row.resize(row.len().max(column + 1), Property::Null);
            row[column] = value.clone();
        }
        table.rows.push(&row)
    }

    fn finish(self: Box<Self>, losses: &mut Losses) -> io::Result<()> {
        let Some(Table { mut out, columns, rows, .. }) = self.table else { return self.edges.finish(losses) };
        let style = CsvStyle::for_file(TableFormat::of(&self.path, &self.options), &self.options);
        if self.options.header != Some(false) {
            style
                .write_row(&mut out, &columns.iter().map(|name| name.as_str().into()).collect::<Vec<_>>())?;
        }
        rows.replay(|row| {
            row.resize(columns.len(), Property::Null);
            style.write_row(&mut out, row)
        })?;
        out.commit()
    }
}

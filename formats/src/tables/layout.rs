//! Where the data of delimited text begins, and what its columns are called.

use std::ops::Range;

use hassedb_graph::did_you_mean;

use super::cells::MAX_COLUMNS;
use super::sample::{Row, Sample};
use crate::error::{listed, shown};
use crate::files::Lines;
use crate::rows::csv::unguarded;
use crate::rows::distinct;
use crate::{Error, Options};

/// A column, or a run of columns that make one vector.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    pub cells: Range<usize>,
    pub is_vector: bool,
    /// False if the name is made up.
    pub is_named: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub delimiter: u8,
    /// The number of lines above the data.
    pub skip: u64,
    /// The line that messages about the columns point at.
    pub line: u64,
    /// As it stands in the file; empty if there is none.
    pub header: Vec<String>,
    pub fields: Vec<Field>,
    /// The most cells that a row may have.
    pub width: usize,
    /// Whether a row such as `#rust,#python` is data, not a comment.
    pub has_hashtags: bool,
    pub decimal_comma: bool,
    pub notes: Vec<String>,
}

/// How to tell the header of one kind of table.
pub(crate) struct HeaderTest<'a> {
    /// Whether the names in a row are surely a header's.
    pub is_header: &'a dyn Fn(&Row) -> bool,
    /// Whether the first row is the header even if nothing sets it apart from the data.
    pub is_expected: bool,
}

impl Layout {
    pub fn new(sample: &Sample, lines: &Lines, options: &Options, test: &HeaderTest) -> Result<Self, Error> {
        let (header, start) = locate(sample, options, test);
        let data = &sample.rows[start..];
        let line = header.or(data.first()).map_or(1, |row| row.first_line);
        let has_hashtags = sample.delimiter != b' ' && !sample.is_numeric(0, start);
        let is_told = options.header.is_some() || test.is_expected && options.columns.is_none();
        let guess = header.filter(|row| !is_told && !(test.is_header)(row));
        let titles = sample.rows[..start].iter().filter(|row| row.first_line != line);
        let may_be_data = |row: &&Row| has_hashtags && header.is_none() && row.width == sample.width();
        let note = |row: &Row, what: &str, advice: &str| {
            format!("{}:{}: {what} {}{advice}", lines.place(), row.first_line, shown(&row.cells.join(" ")))
        };
        let mut notes: Vec<_> = titles.map(|row| note(row, "skipped the title", "")).collect();
        notes.extend(guess.map(|row| {
            let numbers =
                if sample.omits_row_names(row) { ", and the first column for row numbers" } else { "" };
            note(row, "took", &format!(" for the header{numbers}; if it is data, add `header: false`"))
        }));
        notes.extend(
            sample.comment.as_ref().filter(may_be_data).map(|row| note(row, "skipped the comment", "")),
        );

        if sample.width() > MAX_COLUMNS {
            return Err(Error::at(
                lines.place(),
                line,
                format!("a table may have at most {MAX_COLUMNS} columns"),
            ));
        }

        let fields = match (&options.columns, header) {
            (Some(names), _) => {
                given_fields(names, sample).map_err(|cause| Error::at(lines.place(), line, cause))?
            }
            (None, Some(row)) => plain_fields(header_names(row, sample)),
            // An edge list may give some edges a weight and others none.
            (None, None) => plain_fields(vec![String::new(); sample.width().max(3)]),
        };
        let first_line = data.first().map(|row| row.first_line - 1);
        Ok(Self {
            delimiter: sample.delimiter,
            skip: header.map(|row| row.last_line).or(first_line).unwrap_or(0),
            line,
            header: header.map(|row| row.cells.clone()).unwrap_or_default(),
            width: fields.last().map_or(0, |field| field.cells.end),
            fields: fields.into_iter().filter(|field| field.name != "_").collect(),
            has_hashtags,
            decimal_comma: options.decimal_comma.unwrap_or(sample.delimiter == b';'),
            notes,
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields.iter().map(|field| field.name.as_str())
    }

    /// The field that the user named.
    pub fn require(&self, name: &str, place: &str) -> Result<usize, Error> {
        find_column(name, self.names()).map_err(|cause| {
            let advice =
                if self.header.is_empty() { "" } else { " (a file with no header needs `columns:`)" };
            Error::at(place, self.line, format!("{cause}{advice}"))
        })
    }

    /// The first field that has one of the usual names for something.
    pub fn usual(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.names().position(|column| is_spelling(column, name)))
    }
}

/// The header if there is one, and the position of the first row of data.
fn locate<'a>(sample: &'a Sample, options: &Options, test: &HeaderTest) -> (Option<&'a Row>, usize) {
    let preamble = sample.preamble();
    let is_full = |row: &Row| sample.is_full(row);
    let last_full = sample.rows[..preamble].iter().rposition(is_full);
    let at = |position: usize| (sample.rows.get(position), sample.rows.len().min(position + 1));
    if options.header == Some(false) {
        return (None, sample.rows[..preamble].iter().position(is_full).unwrap_or(preamble));
    }
    if let Some(position) = sample.find_header(test.is_header) {
        return at(position);
    }
    if let Some(comment) = sample.comment.as_ref().filter(|row| is_full(row) && (test.is_header)(row)) {
        return (Some(comment), 0);
    }
    match last_full {
        Some(position) => at(position),
        None if options.header.unwrap_or(test.is_expected && options.columns.is_none()) => {
            at(if sample.width() == 1 { preamble.saturating_sub(1) } else { preamble })
        }
        None => (None, preamble),
    }
}

fn header_names(header: &Row, sample: &Sample) -> Vec<String> {
    let names = (0..header.width).map(|column| unguarded(header.cell(column)).to_owned());
    sample.omits_row_names(header).then(String::new).into_iter().chain(names).collect()
}

fn plain_fields(names: Vec<String>) -> Vec<Field> {
    let complete = |(name, number): (&String, usize)| match name.as_str() {
        "" => format!("column{number}"),
        _ => name.clone(),
    };
    let completed = distinct(&names.iter().zip(1..).map(complete).collect::<Vec<_>>());
    let field = |(position, name): (usize, String)| Field {
        name,
        cells: position..position + 1,
        is_vector: false,
        is_named: !names[position].is_empty(),
    };
    completed.into_iter().enumerate().map(field).collect()
}

/// A name that ends in `*` takes all the columns that the other names leave.
fn given_fields(names: &[String], sample: &Sample) -> Result<Vec<Field>, String> {
    let (count, width) = (names.len(), sample.rows.last().map_or(names.len(), |_| sample.width()));
    let filled = sample.rows.iter().filter(|row| row.width == width).map(|row| row.cells.len()).max();
    let runs = names.iter().filter(|name| name.ends_with('*')).count();
    if runs > 1 {
        return Err("only one name of `columns:` may end in `*`".into());
    }
    if runs == 1 && count > width || runs == 0 && filled.is_some_and(|filled| count < filled) {
        return Err(format!(
            "`columns:` names {count} columns, but the file has {width}; \
             a name that ends in `*` gathers a run of them into a vector, and `_` skips one"
        ));
    }
    let mut end = 0;
    let field = |name: &String| {
        let is_vector = name.ends_with('*');
        let start = end;
        end += if is_vector { filled.unwrap_or(width).max(count) + 1 - count } else { 1 };
        Field { name: name.trim_end_matches('*').to_owned(), cells: start..end, is_vector, is_named: true }
    };
    let fields: Vec<_> = names.iter().map(field).collect();
    let is_taken = |(position, field): &(usize, &Field)| {
        field.name != "_"
            && (field.name.is_empty() || fields[..*position].iter().any(|it| it.name == field.name))
    };
    match fields.iter().enumerate().find(is_taken) {
        Some((_, field)) => {
            Err(format!("the name {} in `columns:` is empty or repeated", shown(&field.name)))
        }
        None => Ok(fields),
    }
}

/// Whether two names differ only in letter case, spaces and punctuation.
pub(crate) fn is_spelling(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    // A property is written as `label_` just so that it is not taken for the label.
    one == other
        || one.ends_with('_') == other.ends_with('_')
            && letters(one).next().is_some()
            && letters(one).eq(letters(other))
}

/// The position of the column that the user means by a name.
pub(crate) fn find_column<'a>(
    name: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize, String> {
    let exact = names.clone().position(|column| column == name);
    exact.or_else(|| names.clone().position(|column| is_spelling(column, name))).ok_or_else(|| {
        let hint = did_you_mean(name, names.clone());
        format!("there is no column {} among {}{hint}", shown(name), listed(names))
    })
}

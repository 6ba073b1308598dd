//! Where the data of delimited text begins, and what its columns are called.

use std::ops::Range;

use hassedb_graph::did_you_mean;

use super::cells::{MAX_COLUMNS, unguarded};
use super::format::distinct;
use super::inference::is_number;
use super::sample::{Row, Sample};
use crate::error::{listed, shown};
use crate::{Error, Options};

/// A column, or a run of columns that make one vector.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    pub cells: Range<usize>,
    pub is_vector: bool,
    /// False if the name is made up.
    pub is_named: bool,
    /// Whether it stays text, whatever it looks like.
    pub is_text: bool,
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
    /// Whether a row of several cells is data even if it starts as a comment does.
    pub has_hashtags: bool,
    pub quotes: Option<bool>,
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
    pub fn new(sample: &Sample, place: &str, options: &Options, test: &HeaderTest) -> Result<Self, Error> {
        let (header, start) = locate(sample, options, test);
        // A line such as `NODES EDGES` above wider rows names no column.
        let is_counts =
            |row: &Row| row.width < sample.width() && row.cells.iter().all(|cell| is_number(cell));
        let header = header.filter(|row| !is_counts(row));
        let data = &sample.rows[start..];
        let line = header.or(data.first()).map_or(1, |row| row.first_line);
        let fields = fields(sample, header, data, options).map_err(|cause| Error::at(place, line, cause))?;
        let has_own_header = start > 0 && header.is_some();
        let has_hashtags = has_own_header || sample.delimiter != b' ' && !sample.is_numeric(0, start);

        let note = |row: &Row, what: &str, advice: &str| {
            format!("{place}:{}: {what} {}{advice}", row.first_line, shown(&row.cells.join(" ")))
        };
        let titles = sample.rows[..start].iter().filter(|row| row.first_line != line);
        let mut notes: Vec<_> = titles.map(|row| note(row, "skipped the title", "")).collect();
        let is_told =
            sample.is_typed || options.header.is_some() || test.is_expected && options.columns.is_none();
        if let Some(row) = header.filter(|row| !is_told && !(test.is_header)(row)) {
            let numbers =
                if sample.omits_row_names(row) { ", and the first column for row numbers" } else { "" };
            notes.push(note(
                row,
                "took",
                &format!(" for the header{numbers}; if it is data, add `header: false`"),
            ));
        }
        if let Some(row) = &sample.comment
            && has_hashtags
            && header.is_none()
            && row.width == sample.width()
        {
            notes.push(note(row, "skipped the comment", ""));
        }

        let first_line = data.first().map(|row| row.first_line - 1);
        let mut layout = Self {
            delimiter: sample.delimiter,
            skip: header.map(|row| row.last_line).or(first_line).unwrap_or(0),
            line,
            header: header.map(|row| row.cells.clone()).unwrap_or_default(),
            width: fields.last().map_or(0, |field| field.cells.end),
            fields: fields.into_iter().filter(|field| field.name != "_").collect(),
            has_hashtags,
            quotes: options.quotes,
            decimal_comma: options.decimal_comma.unwrap_or(sample.delimiter == b';'),
            notes,
        };
        for name in &options.text {
            match layout.require(name, place) {
                Ok(field) => layout.fields[field].is_text = true,
                Err(_) if options.nodes.is_some() => {}
                Err(error) => return Err(error),
            }
        }
        if let Some(Ok(field)) = options.text_key.as_ref().map(|name| layout.require(name, place)) {
            layout.fields[field].is_text = true;
        }
        Ok(layout)
    }

    /// Columns with no names, for the rows below a line.
    pub fn unnamed(sample: &Sample, skip: u64, options: &Options) -> Result<Self, String> {
        let fields = fields(sample, None, &[], &Options::default())?;
        Ok(Self {
            delimiter: sample.delimiter,
            skip,
            line: skip + 1,
            header: Vec::new(),
            fields,
            width: sample.width(),
            has_hashtags: false,
            quotes: options.quotes,
            decimal_comma: options.decimal_comma.unwrap_or(sample.delimiter == b';'),
            notes: Vec::new(),
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields.iter().map(|field| field.name.as_str())
    }

    /// The field that the user named.
    pub fn require(&self, name: &str, place: &str) -> Result<usize, Error> {
        find_column(name, self.names()).map_err(|cause| {
            let advice = if self.header.is_empty() || self.line == 0 {
                ""
            } else {
                " (a file with no header needs `columns:`)"
            };
            Error::at(place, self.line, format!("{cause}{advice}"))
        })
    }

    /// The first field that has one of the usual names for something.
    pub fn usual(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.names().position(|column| is_spelling(column, name)))
    }

    /// The field that an option names, which must exist; without the option, one with a usual name.
    pub fn given_or_usual(
        &self,
        given: Option<&String>,
        usual: &[&str],
        place: &str,
    ) -> Result<Option<usize>, Error> {
        match given {
            Some(name) => self.require(name, place).map(Some),
            None => Ok(self.usual(usual)),
        }
    }
}

/// The header if there is one, and the position of the first row of data.
fn locate<'a>(sample: &'a Sample, options: &Options, test: &HeaderTest) -> (Option<&'a Row>, usize) {
    if sample.is_typed {
        return (sample.rows.first(), 1);
    }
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

fn fields(
    sample: &Sample,
    header: Option<&Row>,
    data: &[Row],
    options: &Options,
) -> Result<Vec<Field>, String> {
    if sample.width() > MAX_COLUMNS {
        return Err(format!("a table may have at most {MAX_COLUMNS} columns"));
    }
    let names = match (&options.columns, header) {
        (Some(names), _) => return given_fields(names, sample),
        (None, Some(row)) => header_names(row, sample),
        // An edge list may give some edges a weight and others none.
        (None, None) => vec![String::new(); sample.width().max(3)],
    };
    if header.is_some() && data.len() > 1 && data.iter().all(|row| row.cells.len() > names.len()) {
        return Err(format!(
            "the header has {} names, but the rows have {} cells, as when R leaves out the name of its first \
             column; name them all with `columns:`",
            names.len(),
            data[0].cells.len()
        ));
    }
    Ok(plain_fields(names))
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
        is_text: false,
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
        let name = name.trim_end_matches('*').to_owned();
        Field { name, cells: start..end, is_vector, is_named: true, is_text: false }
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
    if let (Some(a), Some(b)) = (one.bytes().next(), other.bytes().next())
        && a.is_ascii_alphanumeric()
        && b.is_ascii_alphanumeric()
        && !a.eq_ignore_ascii_case(&b)
    {
        return false;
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

//! A table with a column of SMILES or SMARTS. The other columns become properties.

use hassedb_chemistry::Molecule;

use super::list;
use super::notation::Notation;
use crate::error::shown;
use crate::files::{Lines, Member};
use crate::graphs::reading::Reading;
use crate::tables::format::{TableFormat, distinct};
use crate::tables::layout::{Field, HeaderTest, Layout, is_spelling};
use crate::tables::rows::Source;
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
        let Some(column) = self.column(row.cells.iter().map(String::as_str), options) else { return false };
        // The name `SMILES_1` beside a molecule is no header.
        let is_record = |cell: &String| cell.len() > 1 && self.parse(cell).is_ok();
        self.option(options).is_some()
            || is_spelling(row.cell(column), self.name())
            || !row.cells.iter().any(is_record)
    }

    /// Whether the cells of a column could not well be anything else.
    fn fills(self, column: usize, rows: &[Row]) -> bool {
        let texts = |column: usize| rows.iter().map(move |row| list::split(self, row.cell(column)).0);
        let is_valid = |text: &str| self.parse(text).is_ok();
        let marks: &[char] = if self == Self::Smiles { &['(', '=', '#', '[', '1'] } else { &['['] };
        let marked =
            texts(column).filter(|text| text.len() > 4 && text.contains(marks) && is_valid(text)).count();
        if 4 * marked > rows.len() && 2 * texts(column).filter(|text| is_valid(text)).count() > rows.len() {
            return true;
        }
        // Short SMILES have no marks. The names of nodes may look like them, but are then at both ends.
        let is_plain = |column: usize| texts(column).skip(usize::from(rows.len() > 2)).all(is_valid);
        self == Self::Smiles
            && rows.len() > 1
            && 2 * texts(column).filter(|text| text.len() > 2).count() >= rows.len()
            && is_plain(column)
            && !is_plain(usize::from(column == 0))
    }

    /// The first column that it [fills](Self::fills).
    fn evident_column(self, sample: &Sample) -> Option<usize> {
        let rows = &sample.rows[usize::from(sample.is_typed)..];
        // A lone column cannot be edges, so it takes less to be sure.
        if sample.is_typed && sample.width() == 1 && rows.iter().all(|row| self.parse(row.cell(0)).is_ok()) {
            return Some(0);
        }
        (0..sample.width().clamp(1, 64)).find(|&column| self.fills(column, rows))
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
        sample.delimiter != b' '
            && is_spelling(header.cell(column - usize::from(sample.omits_row_names(header))), self.name())
            || below.peek().is_none()
            || below.any(|row| self.parse(list::split(self, row.cell(column)).0).is_ok())
    }
}

/// What a table holds, if that is molecules or patterns and not edges.
pub(in crate::graphs) fn notation_in(
    sample: &Sample,
    options: &Options,
    names_edges: impl Fn(&Row) -> bool,
) -> Result<Option<Notation>, String> {
    let notations = || [Notation::Smiles, Notation::Smarts].into_iter();
    let asked = notations()
        .find(|notation| notation.option(options).is_some() || options.format == Some(notation.name()));
    let are_edges = options.format == Some("edges") || options.source.is_some() || options.nodes.is_some();
    if asked.is_some() || are_edges {
        return Ok(asked);
    }
    let named = notations().find(|notation| match &options.columns {
        Some(names) => notation.column(names.iter().map(String::as_str), options).is_some(),
        None => {
            notation.header(sample, options).is_some_and(|header| notation.follows(header, sample, options))
        }
    });
    let begins_with_ends =
        |row: &Row| is_spelling(row.cell(0), "source") && is_spelling(row.cell(1), "target");
    match named {
        Some(notation) if notation.header(sample, options).is_some_and(begins_with_ends) => Err(format!(
            "the rows may be edges or molecules; add `format: 'edges'` or `format: '{}'`",
            notation.name()
        )),
        None if sample.find_header(names_edges).is_none() => {
            Ok(notations().find(|it| it.evident_column(sample).is_some()))
        }
        named => Ok(named),
    }
}

/// Reads a list or a table. A line is a header only if it names the notation, or the options say so.
pub(in crate::graphs) fn read_text(
    notation: Notation,
    lines: Lines,
    member: &Member,
    reading: &mut Reading,
) -> Result<(), Error> {
    read_table(notation, Source::delimited(lines, member, reading.options, reading.monitor), reading)
}

pub(in crate::graphs) fn read_table(
    notation: Notation,
    mut source: Source,
    reading: &mut Reading,
) -> Result<(), Error> {
    let (options, sample, place) = (reading.options, &source.sample, source.member.place());
    reading.direction(Some(false)).map_err(|cause| Error::at(&place, 1, cause))?;
    let header = notation.header(sample, options);
    let is_table = TableFormat::of(source.member.name(), options).is_some() && sample.delimiter != b' ';
    let is_list_of_patterns = notation == Notation::Smarts && ["smarts", "sma"].contains(&&*reading.dialect);
    let evident =
        if header.is_some() || is_list_of_patterns { None } else { notation.evident_column(sample) };
    let is_told =
        options.columns.is_some() || options.header == Some(true) || notation.option(options).is_some();
    match header {
        _ if sample.is_typed || is_told || evident.is_some_and(|column| column > 0 || is_table) => {}
        None => return list::read(notation, source.lines()?, "name", reading),
        // Between spaces, the last of two columns takes the rest of the line.
        Some(row)
            if row.cells.len() == 1
                || row.cells.len() == 2
                    && sample.delimiter == b' '
                    && notation.column([row.cell(0)].into_iter(), options).is_some() =>
        {
            if row.first_line > sample.rows[0].first_line {
                reading.note(format!("{place}:{}: skipped the title", sample.rows[0].first_line));
            }
            let (name, last_line) =
                (property_name(row.cells.get(1).map_or("name", String::as_str)).to_owned(), row.last_line);
            let mut lines = source.lines()?;
            while lines.number() < last_line && lines.advance()? {}
            return list::read(notation, lines, &name, reading);
        }
        Some(_) => {}
    }

    let is_header = |row: &Row| match evident {
        Some(column) => row.first_line == sample.rows[0].first_line && looks_like_names(row, column),
        None => notation.is_header(row, options),
    };
    let is_headless = evident.is_some() && !is_header(&sample.rows[0]) && options.header.is_none();
    let options = &Options { header: options.header.or(is_headless.then_some(false)), ..options.clone() };
    let layout = source.layout(options, &HeaderTest { is_header: &is_header, is_expected: false })?;
    let is_evident = |field: &Field| Some(field.cells.start) == evident && notation.option(options).is_none();
    let column =
        notation.column(layout.names(), options).or_else(|| layout.fields.iter().position(is_evident));
    let column = match (column, notation.option(options)) {
        (None, None) if options.columns.is_none() => 0,
        (None, asked) => layout.require(asked.unwrap_or(notation.name()), &place)?,
        (Some(column), None) if notation == Notation::Smiles => {
            with_stereochemistry(column, &layout, &mut source)?
        }
        (Some(column), _) => column,
    };
    read_rows(notation, source, &layout, column, reading)
}

/// Of the columns of SMILES that spell the same molecules as `column`, the one with the most stereochemistry.
fn with_stereochemistry(column: usize, layout: &Layout, source: &mut Source) -> Result<usize, Error> {
    let skeleton = |row: &Row, field: usize| {
        let text = list::split(Notation::Smiles, row.cell(layout.fields[field].cells.start)).0;
        let graph = Molecule::from_smiles(text).ok().filter(|_| !text.is_empty())?.to_graph();
        let atoms = graph
            .view()
            .nodes()
            .map(|node| (graph.node_label(node).map(str::to_owned), graph.view().degree(node)));
        let mut atoms: Vec<_> = atoms.collect();
        atoms.sort_unstable();
        Some(atoms)
    };
    let is_twin = |&field: &usize| {
        let rows = source.sample.below(layout.skip).iter();
        let mut pairs = rows.filter_map(|row| skeleton(row, field).zip(skeleton(row, column))).peekable();
        pairs.peek().is_some() && pairs.all(|(own, other)| own == other)
    };
    let is_other =
        |&field: &usize| field != column && layout.fields[field].name.to_lowercase().contains("smi");
    let mut twins: Vec<_> =
        (0..layout.fields.len()).filter(is_other).filter(is_twin).map(|field| (field, 0)).collect();
    if twins.is_empty() {
        return Ok(column);
    }
    // Of equals the last is taken. A column with gaps would lose molecules.
    twins.push((column, 0_i64));
    let mut rows = source.rows(layout)?;
    while rows.advance()? {
        for (field, score) in &mut twins {
            let text = rows.text(*field);
            *score += i64::from(text.contains(['@', '/', '\\'])) + i64::from(!text.is_empty());
        }
    }
    Ok(twins.into_iter().max_by_key(|&(_, score)| score).map_or(column, |(field, _)| field))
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
    mut source: Source,
    layout: &Layout,
    column: usize,
    reading: &mut Reading,
) -> Result<(), Error> {
    let is_pair = layout.header.is_empty() && !layout.fields[0].is_named;
    let others: Vec<_> = (0..layout.fields.len()).filter(|&field| field != column).collect();
    let names = others.iter().map(|&field| match &*layout.fields[field].name {
        _ if is_pair && field == others[0] => "name".to_owned(),
        name if name.eq_ignore_ascii_case(notation.name()) => format!("{name}_"),
        name => property_name(name).to_owned(),
    });
    let names = distinct(&names.collect::<Vec<_>>());
    let mut notes = layout.notes.clone();
    if layout.fields[column].is_named
        && others.iter().any(|&field| layout.fields[field].name.to_lowercase().contains(notation.name()))
    {
        let (name, option) = (shown(&layout.fields[column].name), notation.name());
        let remark = format!("read the column {name}; `{option}:` names another");
        notes.push(Error::at(source.member.place(), layout.line, remark).to_string());
    }
    let kinds = source.infer(layout, &others, &mut notes, None)?;

    let mut rows = source.rows(layout)?;
    while rows.advance()? {
        match rows
            .check_width()
            .and_then(|()| notation.read(rows.text(column).trim(), reading.options.as_patterns))
        {
            Err(reason) => reading.reject(&rows.place, rows.line(), &rows.whole_text(), reason)?,
            Ok(mut graph) => {
                for ((&field, name), &kind) in others.iter().zip(&names).zip(&kinds) {
                    let value = rows.value(field, kind)?;
                    if !value.is_null() {
                        graph.properties.insert(name.clone(), value);
                    }
                }
                reading.hand_over(graph)?;
            }
        }
    }
    notes.into_iter().chain(rows.notes()).for_each(|note| reading.note(note));
    Ok(())
}

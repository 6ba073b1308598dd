//! SDF: molfiles, each with data fields, up to a line `$$$$`. It is read twice, first for the fields' types.

use std::io::{self, Write};

use hassedb_chemistry::{CHIRAL_FLAG, Drawing, Molecule};
use hassedb_graph::{Graph, Monitor, Property};
use indexmap::IndexMap;

use super::notation::{holds, molecule, pattern};
use crate::Error;
use crate::error::shown;
use crate::files::{Destination, Lines, MAX_LINE, Member};
use crate::graphs::reading::Reading;
use crate::graphs::writing::{Encoder, Losses, Record, Target};
use crate::tables::inference::{Inference, Kind};
use crate::tables::rows::Tally;

const END: &str = "$$$$";
const TITLE_LINES: usize = 3;
/// Each repeat of a field gets one more `_` after its name.
const MAX_REPEATS: usize = 100;

pub(super) fn is_counts(line: &str) -> bool {
    let line = line.trim().as_bytes();
    line.len() > 20
        && line[0].is_ascii_digit()
        && [b"V2000", b"V3000"].iter().any(|it| line[line.len() - 5..].eq_ignore_ascii_case(*it))
}

/// Shows each record that is not blank to `visit`, with the number of its first line.
fn for_each_record(
    lines: &mut Lines,
    mut visit: impl FnMut(&str, u64) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut text, mut first_line, mut more) = (String::new(), 1, true);
    while more {
        more = lines.advance()?;
        if more && lines.line().trim() != END {
            text.extend([lines.line(), "\n"]);
            if text.len() > MAX_LINE {
                return Err(lines.error(format!(
                    "the record is longer than {} MiB; is `{END}` missing?",
                    MAX_LINE >> 20
                )));
            }
            continue;
        }
        if !text.trim().is_empty() {
            visit(&text, first_line)?;
        }
        text.clear();
        first_line = lines.number() + 1;
    }
    Ok(())
}

/// The lines of a record, cut into its parts. Blank lines at its top are often lost or added.
struct Parts<'a> {
    title: &'a str,
    table: Vec<&'a str>,
    fields: Vec<(&'a str, String)>,
    /// Whether another molecule follows with no `$$$$` before it.
    runs_on: bool,
    /// Whether some text stands after the blank line that ends a field.
    has_stray_text: bool,
}

impl<'a> Parts<'a> {
    fn of(text: &'a str) -> Self {
        let lines: Vec<_> = text.lines().collect();
        let counts = lines.iter().position(|line| is_counts(line)).unwrap_or(TITLE_LINES).min(lines.len());
        let title = counts.checked_sub(TITLE_LINES).map_or("", |position| lines[position].trim());
        let (table, data) = lines[counts..]
            .split_at(lines[counts..].iter().take_while(|line| !line.starts_with('>')).count());

        // A field ends at a blank line, so a value may look like a header. Some programs write no such lines.
        let is_blank = |line: &str| line.trim().is_empty();
        let is_packed = !data.iter().any(|line| is_blank(line));
        let ends_field = |line: &str, next: &str| {
            is_blank(line) && next.starts_with('>') || is_packed && is_field_header(next)
        };
        let (mut fields, mut has_stray_text) = (Vec::new(), false);
        for field in data.chunk_by(|line, next| !ends_field(line, next)) {
            let name =
                field[0].split_once('<').and_then(|(_, rest)| rest.rsplit_once('>')).map(|(name, _)| name);
            let (value, rest) =
                field[1..].split_at(field[1..].iter().take_while(|line| !is_blank(line)).count());
            has_stray_text |= !rest.iter().all(|line| is_blank(line));
            fields.push((name.unwrap_or(field[0][1..].trim()), value.join("\n").trim().to_owned()));
        }
        let runs_on = lines[counts..].iter().filter(|line| line.starts_with("M  END")).count() > 1;
        Self { title, table: table.to_vec(), fields, runs_on, has_stray_text }
    }

    /// The molecule or pattern of its connection table.
    fn structure(&self, reading: &Reading) -> Result<Graph, hassedb_chemistry::Error> {
        let drawing = Drawing::from_molfile(&self.table)?;
        if reading.options.as_patterns || drawing.is_query() {
            return pattern(&drawing);
        }
        let molecule = drawing.to_molecule(reading.monitor)?;
        let mut graph = molecule.to_graph();
        graph.properties.insert("smiles".to_owned(), molecule.to_smiles().text.into());
        if drawing.is_chiral || molecule.has_centres() {
            graph.properties.insert(CHIRAL_FLAG.to_owned(), drawing.is_chiral.into());
        }
        Ok(graph)
    }

    fn graph(&self, kinds: &IndexMap<String, Kind>, reading: &Reading) -> Result<Graph, String> {
        if self.runs_on {
            return Err(format!("it holds several molecules, with no `{END}` between them"));
        }
        let mut graph = self.structure(reading).map_err(|cause| cause.to_string())?;
        graph.properties.extend((!self.title.is_empty()).then(|| ("name".to_owned(), self.title.into())));
        for (field, text) in self.fields.iter().filter(|(_, text)| !text.is_empty()) {
            let (mut name, value) = (field.to_string(), kinds.get(*field).unwrap_or(&Kind::Text).parse(text));
            while name.is_empty()
                || graph.properties.get(&name).is_some_and(|other| other.to_string() != *text)
            {
                name.push('_');
                if name.len() > field.len() + MAX_REPEATS {
                    return Err(format!("it has the field {} over {MAX_REPEATS} times", shown(field)));
                }
            }
            graph.properties.extend((!value.is_null()).then_some((name, value)));
        }
        Ok(graph)
    }
}

/// Whether a line is `>`, perhaps the number of a field, and a name in angle brackets.
fn is_field_header(line: &str) -> bool {
    let parts = line.strip_prefix('>').and_then(|rest| rest.split_once('<'));
    parts.is_some_and(|(number, name)| {
        number.chars().all(|letter| letter.is_ascii_digit() || " DT".contains(letter)) && name.contains('>')
    })
}

pub(super) fn read(mut lines: Lines, member: &Member, reading: &mut Reading) -> Result<(), Error> {
    reading.direction(Some(false)).map_err(|cause| lines.error(cause))?;
    let (mut inferences, place) = (IndexMap::<String, Inference>::new(), member.place());
    for_each_record(&mut lines, |text, line| {
        Parts::of(text)
            .fields
            .iter()
            .for_each(|(name, value)| inferences.entry(name.to_string()).or_default().observe(value, line));
        Ok(())
    })?;
    inferences.retain(|name, _| !reading.options.is_text(name));
    let kinds = inferences.iter().map(|(name, inference)| (name.clone(), inference.kind(false))).collect();
    for (line, remark) in
        inferences.into_iter().filter_map(|(name, inference)| inference.remark(false, &shown(&name)))
    {
        reading.note(format!("{place}:{line}: {remark}"));
    }
    let (mut strays, mut queries) = (Tally::default(), Tally::default());
    for_each_record(&mut member.start(reading.monitor)?, |text, line| {
        let parts = Parts::of(text);
        let graph = match parts.graph(&kinds, reading) {
            Ok(graph) => graph,
            Err(reason) => return reading.reject(&place, line, text, reason),
        };
        if parts.has_stray_text {
            strays.add(line);
        }
        if graph.kind != hassedb_graph::Kind::Molecule && !reading.options.as_patterns {
            queries.add(line);
        }
        reading.hand_over(graph)
    })?;
    let notes = [
        strays.note(&place, "skipped text after the blank line that ends a field"),
        queries.note(&place, "read a record that has query features as a pattern"),
    ];
    notes.into_iter().flatten().for_each(|note| reading.note(note));
    Ok(())
}

pub(super) struct Writer {
    out: Destination,
    fields: IndexMap<String, Field>,
}

/// What has been written under one name. A reader tells its type from all of it.
#[derive(Default)]
struct Field {
    inference: Inference,
    has_text: bool,
    has_other_types: bool,
    is_altered: bool,
}

impl Field {
    /// The text for a value: a blank line would end it, and a reader trims it.
    fn text(&mut self, value: &Property) -> String {
        let whole = value.to_string();
        let lines: Vec<_> = whole.trim().split(['\n', '\r']).filter(|line| !line.trim().is_empty()).collect();
        let text = lines.join("\n");
        self.inference.observe(&text, 0);
        self.is_altered |= text.is_empty() || text != whole;
        match value {
            Property::Text(_) => self.has_text = true,
            _ => self.has_other_types = true,
        }
        text
    }
}

impl Writer {
    pub fn create(target: &Target) -> io::Result<Box<dyn Encoder>> {
        Ok(Box::new(Self { out: target.open()?, fields: IndexMap::new() }))
    }
}

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let ([nodes, edges], properties) = (Molecule::PROPERTIES, &record.graph.properties);
        losses.compare(record, holds(None, nodes, edges));
        let is_chiral = match properties.get(CHIRAL_FLAG) {
            Some(&Property::Bool(flag)) => Some(flag),
            _ => None,
        };
        let molfile = molecule(record, losses)?.to_molfile(is_chiral, &Monitor::default());
        let (molfile, is_faithful) = molfile.map_err(|cause| record.refusal(&cause.to_string()))?;
        if !is_faithful {
            losses.remark(
                "the coordinates and wedges of some molecules do not show all of their stereochemistry",
            );
        }
        let is_title = |text: &str| {
            text.trim() == text && !text.contains(['\n', '\r']) && !text.starts_with(END) && !is_counts(text)
        };
        let title = match properties.get("name") {
            Some(Property::Text(name)) if is_title(name) => &**name,
            _ => "",
        };
        write!(self.out, "{title}\n{molfile}")?;
        let is_written = |name: &str| {
            name == "smiles"
                || name == "name" && !title.is_empty()
                || name == CHIRAL_FLAG && is_chiral.is_some()
        };
        for (name, value) in record.properties().filter(|&(name, _)| !is_written(name)) {
            let text = self.fields.entry(name.to_owned()).or_default().text(value);
            let misleads = |line: &str| line.trim().starts_with(END) || line.starts_with("M  END");
            if name.contains(['\n', '\r']) || text.lines().any(misleads) {
                return Err(record
                    .refusal(&format!("the property {} has a line that would end its field", shown(name))));
            }
            writeln!(self.out, "> <{name}>\n{text}\n")?;
        }
        writeln!(self.out, "{END}")
    }

    fn finish(self: Box<Self>, losses: &mut Losses) -> io::Result<()> {
        for (name, field) in &self.fields {
            let (name, is_text) = (shown(name), field.inference.kind(false) == Kind::Text);
            if field.is_altered {
                losses.remark(&format!(
                    "SDF holds no empty text, blank line or space at the ends of a value, which the property {name} has"
                ));
            }
            if field.has_text && !is_text {
                losses.remark(&format!("the text of the property {name} will read back as another type"));
            } else if field.has_other_types && is_text {
                losses.remark(&format!("every value of the property {name} will read back as text"));
            }
        }
        self.out.commit()
    }
}

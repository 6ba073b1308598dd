//! SDF: molfiles, each with data fields, up to a line `$$$$`. It is read twice, first for the fields' types.

use std::io::{self, Write};

use hassedb_chemistry::Molecule;
use hassedb_graph::{Graph, Monitor, Property};
use indexmap::IndexMap;

use super::{holds, molecule};
use crate::Error;
use crate::error::shown;
use crate::files::{Destination, Lines, MAX_LINE, Member};
use crate::graphs::Reading;
use crate::graphs::writing::{Encoder, Losses, Record, Target};
use crate::tables::inference::{Inference, Kind};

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
}

impl<'a> Parts<'a> {
    fn of(text: &'a str) -> Self {
        let lines: Vec<_> = text.lines().collect();
        let counts = lines.iter().position(|line| is_counts(line)).unwrap_or(TITLE_LINES).min(lines.len());
        let title = counts.checked_sub(TITLE_LINES).map_or("", |position| lines[position].trim());
        let (table, data) = lines[counts..]
            .split_at(lines[counts..].iter().take_while(|line| !line.starts_with('>')).count());

        let mut fields = Vec::new();
        for field in data.chunk_by(|_, next| !is_field_header(next)) {
            let name =
                field[0].split_once('<').and_then(|(_, rest)| rest.rsplit_once('>')).map(|(name, _)| name);
            fields.push((name.unwrap_or(field[0][1..].trim()), field[1..].join("\n").trim().to_owned()));
        }
        let runs_on = lines[counts..].iter().filter(|line| line.starts_with("M  END")).count() > 1;
        Self { title, table: table.to_vec(), fields, runs_on }
    }

    fn graph(&self, kinds: &IndexMap<String, Kind>, monitor: &Monitor) -> Result<Graph, String> {
        if self.runs_on {
            return Err(format!("it holds several molecules, with no `{END}` between them"));
        }
        let molecule = Molecule::from_molfile(&self.table, monitor).map_err(|cause| cause.to_string())?;
        let mut graph = molecule.to_graph();
        graph.properties.insert("smiles".to_owned(), molecule.to_smiles().text.into());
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

/// A value such as `>100` starts as a header does.
fn is_field_header(line: &str) -> bool {
    line.strip_prefix('>').and_then(|rest| rest.split_once('<')).is_some_and(|(_, name)| name.contains('>'))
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
    let kinds = inferences.iter().map(|(name, inference)| (name.clone(), inference.kind(false))).collect();
    for (line, remark) in
        inferences.into_iter().filter_map(|(name, inference)| inference.remark(false, &shown(&name)))
    {
        reading.note(format!("{place}:{line}: {remark}"));
    }
    for_each_record(&mut member.start(reading.monitor)?, |text, line| {
        match Parts::of(text).graph(&kinds, reading.monitor) {
            Ok(graph) => reading.hand_over(graph),
            Err(reason) => reading.reject(&place, line, text, reason),
        }
    })
}

pub(super) struct Writer(Destination);

impl Writer {
    pub fn create(target: &Target) -> io::Result<Box<dyn Encoder>> {
        Ok(Box::new(Self(target.open()?)))
    }
}

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let [nodes, edges] = Molecule::PROPERTIES;
        losses.compare(record, holds(None, nodes, edges));
        let molfile = molecule(record)?.to_molfile(&Monitor::default());
        let (molfile, is_faithful) = molfile.map_err(|cause| record.refusal(&cause.to_string()))?;
        if !is_faithful {
            losses.remark(
                "the coordinates and wedges of some molecules do not show all of their stereochemistry",
            );
        }
        let is_title = |text: &str| {
            text.trim() == text && !text.contains(['\n', '\r']) && !text.starts_with(END) && !is_counts(text)
        };
        let title =
            record.graph.properties.get("name").map(Property::to_string).filter(|name| is_title(name));
        write!(self.0, "{}\n{molfile}", title.as_deref().unwrap_or_default())?;
        for (name, value) in
            record.properties().filter(|&(name, _)| name != "smiles" && (name != "name" || title.is_none()))
        {
            let text = value.to_string();
            let misleads = |line: &str| {
                line.trim().starts_with(END) || is_field_header(line) || line.starts_with("M  END")
            };
            if name.contains(['\n', '\r']) || text.split(['\n', '\r']).any(misleads) {
                return Err(record
                    .refusal(&format!("the property {} has a line that would end its field", shown(name))));
            }
            writeln!(self.0, "> <{name}>\n{text}\n")?;
        }
        writeln!(self.0, "{END}")
    }

    fn finish(self: Box<Self>, _: &mut Losses) -> io::Result<()> {
        self.0.commit()
    }
}

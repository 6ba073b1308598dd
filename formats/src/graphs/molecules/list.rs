//! A SMILES or SMARTS on each line, and after it perhaps a name, which may hold spaces.

use std::io::{self, Write};

use hassedb_graph::Property;

use super::notation::Notation;
use crate::Error;
use crate::files::{Destination, Lines, is_comment};
use crate::graphs::reading::Reading;
use crate::graphs::writing::{Encoder, Losses, Record, Target};
use crate::tables::rows::Tally;

fn unquoted(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

/// The text that a line starts with, with its CXSMILES block, and the rest of the line.
pub(super) fn split(notation: Notation, line: &str) -> (&str, &str) {
    let (mut brackets, mut previous) = (0, ' ');
    let ends_text = |letter: char| {
        brackets += i64::from(letter == '[') - i64::from(letter == ']');
        // In SMARTS `,` and `;` are operators too, but only in an atom or after a bond.
        let is_operator =
            notation == Notation::Smarts && (brackets > 0 || r"-=#$:~@/\?<>".contains(previous));
        previous = letter;
        letter.is_whitespace() || matches!(letter, ',' | ';' | '|') && !is_operator
    };
    let line = line.trim();
    let quoted = line.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let (text, rest) = quoted.unwrap_or_else(|| {
        let end = line.find(ends_text).unwrap_or(line.len());
        let block =
            line[end..].strip_prefix([' ', '\t']).and_then(|rest| rest.trim_start().strip_prefix('|'));
        let after = block.and_then(|inside| inside.split_once('|')).map(|(_, after)| after);
        line.split_at(after.map_or(end, |after| line.len() - after.len()))
    });
    (text.trim(), rest.strip_prefix([',', ';', '|']).unwrap_or(rest).trim_end_matches([',', ';']).trim())
}

/// Reads from the line after the current one. What follows each text becomes the property `name`.
pub(super) fn read(
    notation: Notation,
    mut lines: Lines,
    name: &str,
    reading: &mut Reading,
) -> Result<(), Error> {
    let mut comments = Tally::default();
    while lines.advance_to_text()? {
        let (text, rest) = split(notation, lines.line());
        if is_comment(text) {
            comments.add(lines.number());
            continue;
        } else if text.is_empty() && rest.is_empty() {
            continue;
        }
        let mut graph = match notation.read(text, reading.options.as_patterns) {
            Ok(graph) => graph,
            Err(reason) => {
                reading.reject(lines.place(), lines.number(), lines.line(), reason)?;
                continue;
            }
        };
        for (number, cell) in (2..).zip(rest.split('\t').map(unquoted)).filter(|(_, cell)| !cell.is_empty()) {
            graph
                .properties
                .insert(if number == 2 { name.to_owned() } else { format!("column{number}") }, cell.into());
        }
        reading.hand_over(graph)?;
    }
    comments.note(lines.place(), "skipped a comment").into_iter().for_each(|note| reading.note(note));
    Ok(())
}

pub(super) struct Writer {
    notation: Notation,
    out: Destination,
}

impl Writer {
    pub fn create(notation: Notation, target: &Target) -> io::Result<Box<dyn Encoder>> {
        let mut out = target.open()?;
        if target.options.header == Some(true) {
            writeln!(out, "{}\tname", notation.name())?;
        }
        Ok(Box::new(Self { notation, out }))
    }
}

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let kept: &[&str] =
            if self.notation == Notation::Smiles { &["name", "smiles"] } else { &["name", "smarts"] };
        let text = self.notation.spell(record, Some(kept), losses)?;
        if text.is_empty() || split(self.notation, &text).0 != text {
            return Err(record.refusal("its text is empty or has a space"));
        }
        let Some(name) = record.graph.properties.get("name") else { return writeln!(self.out, "{text}") };
        let cell = name.to_string().replace(['\t', '\n', '\r'], " ");
        // Quotes keep what the reader would take off the ends, or take for a block.
        let is_bare = unquoted(&cell) == cell && !cell.starts_with('|') && !cell.ends_with([',', ';']);
        if cell.is_empty() || Property::from(&*cell) != *name {
            losses.remark("a name reads back as text on one line, with spaces for tabs, or if empty as null");
        }
        if is_bare { writeln!(self.out, "{text}\t{cell}") } else { writeln!(self.out, "{text}\t\"{cell}\"") }
    }

    fn finish(self: Box<Self>, _: &mut Losses) -> io::Result<()> {
        self.out.commit()
    }
}

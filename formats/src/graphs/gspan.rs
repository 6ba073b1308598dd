//! gSpan text and its dialects.
//!
//! A graph is a line `t # NAME` or `t NODES EDGES`, then lines `v ID [LABEL [DEGREE]]` and
//! `e ID ID [LABEL]`. The line `t # -1` closes a file.

use std::io::{self, Write};

use super::draft::Draft;
use super::format::{Format, Read};
use super::reading::{Reading, no_such_node};
use super::writing::{Encoder, Holds, Losses, Record};
use crate::Error;
use crate::error::shown;
use crate::files::{Destination, Lines, Member, Words, is_comment, whole_number};

pub(super) const FORMAT: Format = Format {
    names: &["gspan"],
    extensions: &["lg", "igraph"],
    recognise,
    read: Some(Read::File(read)),
    write: |target| Ok(Box::new(Writer(target.open()?))),
};

/// How many lines of other text may stand above the first graph.
const TITLE_LINES: usize = 5;

fn recognise(head: &[&str]) -> bool {
    let begins = |line: &str, letter: &str, second: fn(&str) -> bool| {
        let mut words = Words(line);
        words.next().is_some_and(|word| word.eq_ignore_ascii_case(letter)) && words.next().is_some_and(second)
    };
    let is_number = |word: &str| whole_number(word).is_some();
    let lines: Vec<_> = head.iter().filter(|line| !is_comment(line)).collect();
    let opens = |(position, line): (usize, &&&str)| {
        let precedes_node = lines.get(position + 1).is_some_and(|next| begins(next, "v", is_number));
        begins(line, "t", |word| word.starts_with('#'))
            || precedes_node && (begins(line, "t", is_number) || begins(line, "v", is_number))
    };
    lines.iter().take(TITLE_LINES + 1).enumerate().any(opens)
}

/// A graph whose last line has not been seen yet.
struct Open {
    draft: Draft,
    /// The line `t A B` and its two numbers.
    counts: Option<(u64, [u64; 2])>,
    /// For each node with a degree column: its line, the degree declared, and the edge ends seen.
    degrees: Vec<(u64, u64, u64)>,
}

fn read(mut lines: Lines, _: &Member, reading: &mut Reading) -> Result<(), Error> {
    let directed = reading.direction(None).map_err(|cause| lines.error(cause))?;
    let fresh = || Open { draft: Draft::new(directed), counts: None, degrees: Vec::new() };
    let mut open: Option<Open> = None;
    let mut titles = 0;
    while lines.advance()? {
        let mut words = lines.words();
        match (words.next(), &mut open) {
            (Some("e" | "E"), Some(graph)) => graph.edge(words, &lines, reading.records)?,
            (Some("v" | "V"), graph) => graph.get_or_insert_with(fresh).node(words, &lines)?,
            (Some("t" | "T" | "t#"), graph) => {
                if let Some(done) = graph.take() {
                    done.close(&lines, reading)?;
                }
                *graph = fresh().titled(words.rest(), &lines)?;
            }
            (None, _) => {}
            (Some(word), _) if is_comment(word) => {}
            (Some(word), None) if reading.records == 0 && titles < TITLE_LINES && word != "e" => {
                titles += 1;
                reading.note(lines.title_note());
            }
            (_, None) => return Err(lines.unexpected("a graph's first line, such as `t # 0`")),
            _ => return Err(lines.unexpected("a line that begins with `t`, `v` or `e`")),
        }
    }
    match open {
        Some(graph) => graph.close(&lines, reading),
        None if titles > 0 && reading.records == 0 => Err(lines.error("no line begins a graph with `t`")),
        None => Ok(()),
    }
}

impl Open {
    /// Takes in what follows the `t`; `None` if that closes the file.
    fn titled(mut self, rest: &str, lines: &Lines) -> Result<Option<Self>, Error> {
        let mut words = Words(rest);
        if let (Some(first), Some(second)) = (words.number(), words.number()) {
            if !words.rest().is_empty() {
                return Err(lines.unexpected("`t # NAME` or `t NODES EDGES`"));
            }
            self.counts = Some((lines.number(), [first, second]));
            return Ok(Some(self));
        }
        let mut name = rest.strip_prefix('#').unwrap_or(rest).trim_ascii();
        // gSpan itself writes the patterns that it finds as `t # ID * SUPPORT`.
        if let Some((id, support)) = with_support(name) {
            self.draft.graph.set_property("support", support.cast_signed());
            name = id;
        }
        self.draft.graph.set_property("name", Some(name).filter(|name| !name.is_empty()));
        Ok((name != "-1").then_some(self))
    }

    #[inline]
    fn node(&mut self, mut words: Words, lines: &Lines) -> Result<(), Error> {
        let malformed = || lines.unexpected("`v ID LABEL`, with a label of one word");
        let name = words.next().ok_or_else(malformed)?;
        let Some(node) = self.draft.declare(name, words.next().unwrap_or_default()) else {
            return Err(
                lines.error(format!("node {} is declared twice; is a `t` line missing?", shown(name)))
            );
        };
        if !words.rest().is_empty() {
            let degree = whole_number(words.rest()).filter(|_| self.degrees.len() == node.index());
            self.degrees.push((lines.number(), degree.ok_or_else(malformed)?, 0));
        }
        Ok(())
    }

    #[inline]
    fn edge(&mut self, mut words: Words, lines: &Lines, record: u64) -> Result<(), Error> {
        let malformed = || lines.unexpected("`e ID ID [LABEL]`, with a label of one word");
        let mut end = || {
            let name = words.next().ok_or_else(malformed)?;
            self.draft.find(name).ok_or_else(|| {
                let name = if whole_number(name).is_some() { name.to_owned() } else { shown(name) };
                no_such_node(name, self.draft.graph.node_count(), record, lines)
            })
        };
        let (source, target) = (end()?, end()?);
        self.draft.graph.add_edge(source, target, words.next().unwrap_or_default());
        for node in [source, target] {
            if let Some((_, _, seen)) = self.degrees.get_mut(node.index()) {
                *seen += 1;
            }
        }
        words.next().map_or(Ok(()), |_| Err(malformed()))
    }

    fn close(self, lines: &Lines, reading: &mut Reading) -> Result<(), Error> {
        let mut graph = self.draft.into_graph();
        let [nodes, edges] = [graph.node_count() as u64, graph.edge_count() as u64];
        match self.counts {
            Some((_, declared)) if declared == [nodes, edges] => {}
            // The dialect of DAF and its successors, which has no degree column: `t ID NODES`.
            Some((_, [id, declared])) if declared == nodes && id != nodes && self.degrees.is_empty() => {
                graph.set_property("name", id.to_string());
            }
            Some((line, [n, m])) => {
                let cause = format!("{n} nodes and {m} edges are declared, but {nodes} and {edges} follow");
                return Err(Error::at(lines.place(), line, cause));
            }
            None => {}
        }
        if let Some((line, declared, seen)) = self.degrees.iter().find(|(_, declared, seen)| declared != seen)
        {
            let cause = format!("the degree {declared} is declared, but {seen} edges end at this node");
            return Err(Error::at(lines.place(), *line, cause));
        }
        reading.emit(graph, lines)
    }
}

fn with_support(title: &str) -> Option<(&str, u64)> {
    let (id, support) = title.split_once(" * ")?;
    whole_number(id).and(whole_number(support)).map(|support| (id, support))
}

struct Writer(Destination);

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let labels = Holds { node_labels: true, edge_labels: true, ..Holds::NOTHING };
        losses.compare(record, Holds { graph_properties: Some(&["name"]), ..labels });

        let graph = record.graph;
        writeln!(self.0, "t # {}", record.title(losses))?;
        for node in graph.view().nodes() {
            self.line(b"v", &[node.0], record.word(graph.node_label(node).unwrap_or_default())?)?;
        }
        for edge in graph.view().edges() {
            let label = record.word(graph.edge_label(edge).unwrap_or_default())?;
            self.line(b"e", &[edge.source.0, edge.target.0], label)?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>, _: &mut Losses) -> io::Result<()> {
        self.0.commit()
    }
}

impl Writer {
    fn line(&mut self, letter: &[u8], nodes: &[u32], label: &str) -> io::Result<()> {
        self.0.write_all(letter)?;
        for &node in nodes {
            self.0.write_all(b" ")?;
            self.0.write_all(itoa::Buffer::new().format(node).as_bytes())?;
        }
        if !label.is_empty() {
            self.0.write_all(b" ")?;
            self.0.write_all(label.as_bytes())?;
        }
        self.0.write_all(b"\n")
    }
}

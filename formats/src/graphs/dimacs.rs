//! DIMACS: a line `p PROBLEM NODES EDGES`, then lines `e` for edges, `a` for arcs and `n` for nodes' values.

use hassedb_graph::{GraphBuilder, Property};

use super::arcs::Arcs;
use super::format::{Format, Read, only_read};
use super::reading::{Reading, numbered_node, numbered_nodes};
use crate::Error;
use crate::error::shown;
use crate::files::{Lines, Member, Words, is_comment};
use crate::tables::inference::lone_value;

pub(super) const FORMAT: Format = Format {
    names: &["dimacs"],
    extensions: &["clq", "col"],
    recognise: |head| {
        head.iter().find(|line| !is_remark(line)).is_some_and(|line| Problem::of(line).is_some())
    },
    read: Some(Read::File(read)),
    write: only_read,
};

fn is_remark(line: &str) -> bool {
    is_comment(line) || line.starts_with(['c', 'C'])
}

struct Problem {
    name: String,
    nodes: u64,
    edges: u64,
}

impl Problem {
    fn of(line: &str) -> Option<Self> {
        let mut words = Words(line);
        words.next().filter(|word| word.eq_ignore_ascii_case("p"))?;
        let name = words.next().filter(|name| name.starts_with(char::is_alphabetic))?.to_lowercase();
        let problem = Self { name, nodes: words.number()?, edges: words.number()? };
        words.rest().is_empty().then_some(problem)
    }

    /// What the value of a line `n` is called, and the values of a line `a`; none if its edges are undirected.
    fn properties(&self) -> Option<(&'static str, &'static [&'static str])> {
        match self.name.as_str() {
            "edge" | "edges" | "col" | "clq" | "tw" | "td" | "ds" | "cep" => Some(("weight", &[])),
            "sp" | "asn" => Some(("weight", &["weight"])),
            "max" => Some(("terminal", &["capacity"])),
            "min" => Some(("supply", &["lower", "capacity", "cost"])),
            _ => None,
        }
    }
}

fn advance(lines: &mut Lines) -> Result<bool, Error> {
    while lines.advance_to_text()? {
        if !is_remark(lines.words().rest()) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn number(word: &str, lines: &Lines) -> Result<Property, Error> {
    let value = word.parse().map(Property::Int).or_else(|_| word.parse().map(Property::Float));
    value.map_err(|_| lines.error(format!("expected a number, found {}", shown(word))))
}

fn read(mut lines: Lines, member: &Member, reading: &mut Reading) -> Result<(), Error> {
    advance(&mut lines)?;
    let problem = Problem::of(lines.line()).ok_or_else(|| lines.unexpected("`p PROBLEM NODES EDGES`"))?;
    let unknown = || {
        lines
            .error(format!("the problem {} is none of edge, col, sp, max, min and asn", shown(&problem.name)))
    };
    let (node_property, arc_properties) = problem.properties().ok_or_else(unknown)?;
    let has_arcs = !arc_properties.is_empty();
    let directed = reading.direction(has_arcs.then_some(true)).map_err(|cause| lines.error(cause))?;
    let mut graph =
        numbered_nodes(problem.nodes, directed, member.size).map_err(|cause| lines.error(cause))?;

    let (mut edges, first_line) = (Arcs::default(), lines.number());
    while advance(&mut lines)? {
        let mut words = lines.words();
        // The PACE challenges leave out the letter.
        let is_bare = words.rest().starts_with(|first: char| first.is_ascii_digit());
        let letter = if is_bare { "e" } else { words.next().unwrap_or_default() };
        let mut node = || numbered_node(words.next(), problem.nodes, &lines);
        match letter {
            "n" | "N" => {
                let node = node()?;
                graph.set_node_property(node, node_property, lone_value(words.rest()));
            }
            "e" | "E" if !has_arcs => {
                let (source, target) = (node()?, node()?);
                let weight =
                    if words.rest().is_empty() { Property::Null } else { number(words.rest(), &lines)? };
                edges.push(source, target, "", weight);
            }
            "a" | "A" if has_arcs => {
                let arc = graph.add_edge(node()?, node()?, "");
                set_values(&mut graph, arc, arc_properties, words, &lines)?;
            }
            _ if has_arcs => return Err(lines.unexpected("a line that begins with `a`, `n` or `c`")),
            _ => return Err(lines.unexpected("a line that begins with `e`, `n` or `c`")),
        }
    }

    // Published files count an undirected edge once or twice, however often they list it.
    let listed = (edges.len() + graph.edge_count()) as u64;
    edges.add_to(&mut graph, directed, "weight");
    let distinct = graph.edge_count() as u64;
    if problem.edges != listed && (has_arcs || ![distinct, 2 * distinct].contains(&problem.edges)) {
        let cause = format!("{} edges are declared, but {listed} follow", problem.edges);
        return Err(Error::at(lines.place(), first_line, cause));
    }
    reading.emit(graph, &lines)
}

fn set_values(
    graph: &mut GraphBuilder,
    arc: usize,
    names: &[&str],
    words: Words,
    lines: &Lines,
) -> Result<(), Error> {
    if words.clone().count() != names.len() {
        return Err(lines.unexpected(format_args!("`a FROM TO {}`", names.join(" ").to_uppercase())));
    }
    for (name, word) in names.iter().zip(words) {
        graph.set_edge_property(arc, name, number(word, lines)?);
    }
    Ok(())
}

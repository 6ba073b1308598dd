//! Formats whose lines would pass for edges, and give another graph.

use foldhash::HashSet;
use hassedb_graph::GraphBuilder;

use crate::Options;
use crate::files::{Lines, Words, whole_number};
use crate::tables::sample::Sample;

/// Whether the first line is KONECT's for a graph whose two sides are each numbered from 1.
pub(super) fn is_bipartite(lines: &Lines) -> bool {
    lines.ahead().next().and_then(|line| Words(line.strip_prefix('%')?).next()) == Some("bip")
}

pub(super) fn check(lines: &Lines) -> Result<(), String> {
    let head: Vec<_> = lines.ahead().map(str::trim_ascii).filter(|line| !line.is_empty()).collect();
    let first = head
        .iter()
        .find(|line| !line.starts_with(['%', '#']))
        .map(|line| line.to_lowercase())
        .unwrap_or_default();
    let starts = |marks: &[&str]| marks.iter().any(|mark| first.starts_with(mark));
    let format = if starts(&["*vertices", "*network"]) {
        "Pajek's format"
    } else if first == "dl" || starts(&["dl n=", "dl n =", "dl, n"]) {
        "UCINET's DL"
    } else if starts(&["leda.graph"]) {
        "LEDA's format"
    } else if starts(&["nodedef>"]) {
        "GDF"
    } else if is_trivial_graph_format(&head) {
        "TGF"
    } else if is_multiline_adjacency_list(&first, &head) {
        "NetworkX's multiline adjacency list"
    } else if is_lgl(&head) {
        "LGL"
    } else {
        return Ok(());
    };
    Err(format!(
        "this looks like {format}, which is not read; convert it to GraphML, or add `format: 'edges'` if each line is an edge"
    ))
}

/// Nodes, a line `#`, and edges between those nodes.
fn is_trivial_graph_format(head: &[&str]) -> bool {
    let Some(middle @ 1..) = head.iter().position(|line| line.starts_with('#')) else { return false };
    let nodes: HashSet<_> = head[..middle].iter().filter_map(|line| Words(line).next()).collect();
    let is_edge = |line: &&str| Words(line).take(2).filter(|end| nodes.contains(end)).count() == 2;
    head[middle] == "#" && nodes.len() == middle && head[middle + 1..].iter().all(is_edge)
}

/// A line `NODE DEGREE` above each run of lines `NEIGHBOUR {ATTRIBUTES}`.
fn is_multiline_adjacency_list(first: &str, head: &[&str]) -> bool {
    let is_neighbor = |line: &&str| Words(line).nth(1).is_some_and(|word| word.starts_with('{'));
    Words(first).skip(1).map(|word| whole_number(word).is_some()).eq([true]) && head.iter().any(is_neighbor)
}

/// A line `# NODE` above each run of lines `NEIGHBOUR [WEIGHT]`.
fn is_lgl(head: &[&str]) -> bool {
    let is_node = |line: &str| line.strip_prefix("# ").is_some_and(|name| Words(name).count() == 1);
    let is_neighbor = |line: &str| {
        let mut words = Words(line);
        !line.contains([',', ';', '|'])
            && words.nth(1).is_none_or(|weight| weight.parse::<f64>().is_ok())
            && words.next().is_none()
    };
    let runs = head.windows(2).filter(|pair| is_node(pair[0]) && !pair[1].starts_with('#')).count();
    let is_plain_list =
        runs == 1 && head.iter().all(|line| is_node(line) || Words(line).all(|word| !word.contains('.')));
    runs > 0
        && is_node(head[0])
        && !is_plain_list
        && head.iter().all(|line| is_node(line) || !line.starts_with('#') && is_neighbor(line))
}

/// A first line of two numbers, which may be `NODES EDGES` as in programming contests and many data sets.
pub(super) struct Counts {
    nodes: u64,
    edges: u64,
}

impl Counts {
    pub fn of(sample: &Sample, options: &Options) -> Option<Self> {
        if is_told(options) || options.header.is_some() || sample.delimiter != b' ' {
            return None;
        }
        let [nodes, edges] = &sample.rows.first()?.cells[..] else { return None };
        Some(Self { nodes: whole_number(nodes)?, edges: whole_number(edges)? })
    }

    /// Fails if they agree with the rest of a graph that has the line as an edge, and its numbers as nodes.
    pub fn check(&self, graph: &GraphBuilder) -> Result<(), String> {
        let agree = (graph.edge_count() as u64).checked_sub(1) == Some(self.edges)
            && (graph.node_count() as u64).saturating_sub(2) <= self.nodes;
        if agree && self.edges > 2 {
            let cause = "the first line may be an edge, or the numbers of nodes and edges";
            return Err(format!("{cause}; add `header: false` if it is an edge, or `header: true` if not"));
        }
        Ok(())
    }
}

/// Whether the options say that the rows are edges.
pub(super) fn is_told(options: &Options) -> bool {
    options.format == Some("edges") || options.columns.is_some() || options.source.is_some()
}

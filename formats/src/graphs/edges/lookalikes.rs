//! Formats whose lines would pass for edges, and give another graph.

use foldhash::HashSet;

use crate::Options;
use crate::files::{Lines, Words, whole_number};
use crate::tables::sample::Sample;

/// Whether the first line is KONECT's for a graph whose two sides are each numbered from 1.
pub(super) fn is_bipartite(lines: &Lines) -> bool {
    lines.ahead().next().and_then(|line| Words(line.strip_prefix('%')?).next()) == Some("bip")
}

pub(super) fn check(lines: &Lines, sample: &Sample, options: &Options) -> Result<(), String> {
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
    } else if is_lgl(&head) {
        "LGL"
    } else if options.header.is_none()
        && lines.is_all_ahead()
        && sample.delimiter == b' '
        && begins_with_counts(&head)
    {
        let cause = "the first line may be an edge, or the numbers of nodes and edges";
        return Err(format!("{cause}; add `header: false` if it is an edge, or `header: true` if not"));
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

/// A line `NODES EDGES` that agrees with what follows, as in programming contests and many data sets.
fn begins_with_counts(head: &[&str]) -> bool {
    let ends = |line: &&str| Some([Words(line).number()?, Words(line).nth(1).and_then(whole_number)?]);
    let Some(pairs) = head.iter().map(ends).collect::<Option<Vec<_>>>() else { return false };
    let [[nodes, count], edges @ ..] = &pairs[..] else { return false };
    let largest = edges.as_flattened().iter().max();
    *count > 2
        && edges.len() as u64 == *count
        && largest.is_some_and(|&largest| largest == *nodes || largest + 1 == *nodes)
}

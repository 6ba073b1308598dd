//! Reads the text of a canonical form back into a graph.

use hassedb_graph::{Graph, GraphBuilder, NodeId, Parallel};

/// A run such as `C*999999999` is short, and its nodes are not.
const MAX_NODES: usize = 1 << 20;

/// The graph that [`canonical`](super::canonical) gave a text for, if it has at most 2²⁰ nodes. Any other text gives
/// `None` or some other graph.
pub fn read_canonical(mut text: &str) -> Option<Graph> {
    let mut labels = Vec::new();
    while !text.starts_with(['|', '>']) {
        let label = if take(&mut text, '.') { String::new() } else { read_label(&mut text)? };
        let run = if take(&mut text, '*') { read_number(&mut text)? } else { 1 };
        labels.push((label, run));
        take(&mut text, ' ');
    }
    let nodes = labels.iter().map(|&(_, run)| run as usize).sum();
    if nodes > MAX_NODES {
        return None;
    }
    let mut builder = GraphBuilder::new(text.starts_with('>'));
    builder.set_parallel(Parallel::Keep);
    for (label, run) in labels {
        for _ in 0..run {
            builder.add_node(&label);
        }
    }

    text = &text[1..];
    while !text.is_empty() {
        let source = read_number(&mut text)?;
        take(&mut text, '-');
        let target = read_number(&mut text)?;
        let label = if take(&mut text, ':') { read_label(&mut text)? } else { String::new() };
        if source.max(target) as usize >= nodes {
            return None;
        }
        builder.add_edge(NodeId(source), NodeId(target), &label);
        take(&mut text, ' ');
    }
    builder.build().ok()
}

/// Skips a sign if the text starts with it.
fn take(text: &mut &str, sign: char) -> bool {
    let Some(rest) = text.strip_prefix(sign) else { return false };
    *text = rest;
    true
}

fn read_word<'a>(text: &mut &'a str) -> Option<&'a str> {
    let length = text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    let word;
    (word, *text) = text.split_at(length);
    (length > 0).then_some(word)
}

fn read_number(text: &mut &str) -> Option<u32> {
    read_word(text)?.parse().ok()
}

fn read_label(text: &mut &str) -> Option<String> {
    if !text.starts_with('\'') {
        return read_word(text).map(str::to_owned);
    }
    // A doubled quote reads as two quoted parts.
    let mut parts = Vec::new();
    while take(text, '\'') {
        let part;
        (part, *text) = text.split_once('\'')?;
        parts.push(part);
    }
    Some(parts.join("'"))
}

//! Node-link JSON, as NetworkX and D3 write it: an object a graph, with `nodes` and `edges` (or `links`).
//!
//! A graph's properties are written inside `graph`, so none can be taken for the mark of its kind, which is beside it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use foldhash::HashSet;
use hassedb_graph::{Columns, Parallel, Property};
use serde_json::value::RawValue;
use serde_json::{Map, Value, from_str};

use super::draft::Draft;
use super::format::{Format, Read};
use super::kinds;
use super::reading::Reading;
use super::writing::{Encoder, Losses, Record};
use crate::Error;
use crate::error::{listed, shown};
use crate::files::{Destination, Lines, Member};
use crate::rows::json::write_value;
use crate::tables::json::{Objects, is_json};
use crate::tables::values::{NON_FINITE_TEXT, has_non_finite_text, property, text};

pub(super) const FORMAT: Format = Format {
    names: &["json", "jsonl", "ndjson", "node-link"],
    extensions: &[],
    recognise: |head| head.first().is_some_and(|line| is_json(line)),
    read: Some(Read::File(read)),
    write: |target| Ok(Box::new(Writer(target.open()?))),
};

/// The member that marks a graph's kind.
const MARK: &str = "hassedb";

type Object = Map<String, Value>;

fn read(lines: Lines, _: &Member, reading: &mut Reading) -> Result<(), Error> {
    let mut objects = Objects::new(lines);
    while objects.advance()? {
        read_graph(&objects, reading)?;
    }
    Ok(())
}

/// Nodes and edges are parsed one at a time, which takes a fraction of the memory of a whole tree.
fn read_graph(objects: &Objects, reading: &mut Reading) -> Result<(), Error> {
    let whole = objects.text();
    let mut members: BTreeMap<String, &RawValue> = objects.parse(whole, from_str)?;
    let [has_nodes, has_edges, has_links] =
        ["nodes", "edges", "links"].map(|name| members.contains_key(name));
    if !has_nodes || has_edges == has_links {
        let cause = format!("expected a graph with `nodes` and `edges`, found {}", listed(members.keys()));
        return Err(
            objects.error(whole, format!("{cause}; the edges must be under one of `edges` and `links`"))
        );
    }
    let mut take = |name: &str| members.remove(name).map(RawValue::get);
    let declared = take("directed").map(|raw| objects.parse(raw, from_str::<bool>)).transpose()?;
    let is_multigraph = take("multigraph") == Some("true");
    let marks: Object = objects.parse(take(MARK).unwrap_or("{}"), from_str)?;
    let nodes: Vec<&RawValue> = objects.parse(take("nodes").unwrap_or("[]"), from_str)?;
    let edges: Vec<&RawValue> =
        objects.parse(take("edges").or_else(|| take("links")).unwrap_or("[]"), from_str)?;

    let mut draft = Draft::new(reading.direction(declared).map_err(|cause| objects.error(whole, cause))?);
    let [kind, smarts] = ["kind", "smarts"].map(|name| marks.get(name).and_then(Value::as_str));
    draft.graph.set_kind(kinds::marked(kind, smarts).map_err(|cause| objects.error(whole, cause))?);
    if is_multigraph {
        draft.graph.set_parallel(Parallel::Keep);
    }
    let own = take("graph").filter(|raw| raw.starts_with('{')).unwrap_or("{}");
    let mut properties: Object = objects.parse(own, from_str)?;
    for (name, raw) in members {
        properties.entry(name).or_insert(objects.parse(raw.get(), from_str)?);
    }
    for (name, value) in properties {
        let is_numbered = name == "name" && value.is_i64();
        draft.graph.set_property(&name, if is_numbered { text(value).into() } else { property(value) });
    }

    let options = reading.options;
    let ends = [options.source.as_deref().unwrap_or("source"), options.target.as_deref().unwrap_or("target")];
    let key = match &options.node_key {
        Some(key) => Some(key.as_str()),
        None => node_key(objects, &nodes, &edges, ends)?,
    };
    let [node_label, edge_label] = reading.label_names();
    for raw in nodes.into_iter().map(RawValue::get) {
        let node = objects.parse(raw, from_str)?;
        add_node(&mut draft, node, key, node_label).map_err(|cause| objects.error(raw, cause))?;
    }
    for raw in edges.into_iter().map(RawValue::get) {
        let mut edge: Object = objects.parse(raw, from_str)?;
        if is_multigraph && edge.get("key").is_some_and(Value::is_u64) {
            edge.swap_remove("key");
        }
        add_edge(&mut draft, edge, ends, edge_label).map_err(|cause| objects.error(raw, cause))?;
    }
    reading.emit(draft.into_graph(), &objects.lines)
}

/// The member by which edges name nodes: `id`, or else as in D3 `name`, or none if they give positions.
fn node_key(
    objects: &Objects,
    nodes: &[&RawValue],
    edges: &[&RawValue],
    ends: [&str; 2],
) -> Result<Option<&'static str>, Error> {
    let parse = |raw: &&RawValue| objects.parse(raw.get(), from_str::<Object>);
    for node in nodes {
        if parse(node)?.contains_key("id") {
            return Ok(Some("id"));
        }
    }
    let mut named = HashSet::default();
    for edge in edges {
        let mut edge = parse(edge)?;
        for end in ends.into_iter().filter_map(|end| edge.swap_remove(end)) {
            if end.is_string() {
                return Ok(Some("name"));
            }
            named.insert(text(end));
        }
    }

    // Numbers are positions only if no member of the nodes could be meant.
    let mut values = BTreeMap::<String, Vec<String>>::new();
    for node in nodes {
        parse(node)?.into_iter().for_each(|(name, value)| values.entry(name).or_default().push(text(value)));
    }
    let could_be_meant = |values: &Vec<String>| {
        let distinct: HashSet<_> = values.iter().collect();
        let are_positions =
            values.iter().zip(0_u64..).all(|(value, position)| *value == position.to_string());
        distinct.len() == nodes.len() && !are_positions && named.iter().any(|end| distinct.contains(end))
    };
    match values.iter().find(|(_, values)| could_be_meant(values)) {
        None => Ok(None),
        Some((name, _)) => Err(objects.error(
            nodes[0].get(),
            format!("the nodes have no `id`, and edges may name them by position or by {}; give `node_key:`, or add ids", shown(name)),
        )),
    }
}

fn add_node(draft: &mut Draft, mut members: Object, key: Option<&str>, label: &str) -> Result<(), String> {
    let name = match key {
        None => Some(draft.graph.node_count().into()),
        Some(key) if key == "name" || key == label => members.get(key).cloned(),
        Some(key) => members.swap_remove(key),
    };
    let missing = || {
        format!(
            "a node has no `{}`; `node_key:` names the member that edges refer to",
            key.unwrap_or_default()
        )
    };
    let name = text(name.filter(|name| !name.is_null()).ok_or_else(missing)?);
    let label = members.swap_remove(label).map(text).unwrap_or_default();
    let node =
        draft.declare(&name, &label).ok_or_else(|| format!("node {} is listed twice", shown(&name)))?;
    members.into_iter().for_each(|(name, value)| draft.graph.set_node_property(node, &name, property(value)));
    Ok(())
}

fn add_edge(draft: &mut Draft, mut members: Object, ends: [&str; 2], label: &str) -> Result<(), String> {
    let [source, target] = ends.map(|end| {
        let missing =
            || format!("an edge has no `{end}`; `source:` and `target:` name the members for its ends");
        let name = text(members.swap_remove(end).ok_or_else(missing)?);
        draft
            .find(&name)
            .ok_or_else(|| format!("edge names node {}, which is not among the nodes", shown(&name)))
    });
    let edge =
        draft.graph.add_edge(source?, target?, &members.swap_remove(label).map(text).unwrap_or_default());
    members.into_iter().for_each(|(name, value)| draft.graph.set_edge_property(edge, &name, property(value)));
    Ok(())
}

struct Writer(Destination);

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let (graph, view) = (record.graph, record.graph.view());
        let is_multigraph = record.has_parallel_edges();
        write!(self.0, r#"{{"directed":{},"multigraph":{is_multigraph},"#, graph.is_directed())?;
        let marks: Object =
            kinds::marks(&graph.kind).into_iter().map(|(name, text)| (name.into(), text.into())).collect();
        if !marks.is_empty() {
            write!(self.0, "{}{},", key(MARK), Value::from(marks))?;
        }
        self.0.write_all(br#""graph":{"#)?;
        for (position, (name, value)) in record.properties().enumerate() {
            self.0.write_all(if position > 0 { b"," } else { b"" })?;
            self.member(&key(name), value, losses)?;
        }

        self.0.write_all(br#"},"nodes":["#)?;
        let names = record.node_names(losses);
        let node_keys = keys(&graph.node_properties, &["id", "label"], losses);
        for (node, name) in view.nodes().zip(&names) {
            self.0.write_all(if node.0 > 0 { br#",{"id":"# } else { br#"{"id":"# })?;
            write_value(&mut self.0, name)?;
            self.close(graph.node_label(node), &node_keys, &graph.node_properties, node.index(), losses)?;
        }

        self.0.write_all(br#"],"edges":["#)?;
        let reserved = ["source", "target", "label", "key"];
        let edge_keys = keys(&graph.edge_properties, &reserved[..3 + usize::from(is_multigraph)], losses);
        for (position, edge) in view.edges().enumerate() {
            self.0.write_all(if position > 0 { br#",{"source":"# } else { br#"{"source":"# })?;
            write_value(&mut self.0, &names[edge.source.index()])?;
            self.0.write_all(br#","target":"#)?;
            write_value(&mut self.0, &names[edge.target.index()])?;
            self.close(graph.edge_label(edge), &edge_keys, &graph.edge_properties, position, losses)?;
        }
        self.0.write_all(b"]}\n")
    }

    fn finish(self: Box<Self>, _: &mut Losses) -> io::Result<()> {
        self.0.commit()
    }
}

impl Writer {
    fn member(&mut self, key: &str, value: &Property, losses: &mut Losses) -> io::Result<()> {
        if has_non_finite_text(value) {
            losses.remark(NON_FINITE_TEXT);
        }
        self.0.write_all(key.as_bytes())?;
        write_value(&mut self.0, value)
    }

    /// Ends the object of a node or an edge with its label and properties.
    fn close(
        &mut self,
        label: Option<&str>,
        keys: &[String],
        columns: &Columns,
        position: usize,
        losses: &mut Losses,
    ) -> io::Result<()> {
        if let Some(label) = label {
            self.0.write_all(br#","label":"#)?;
            serde_json::to_writer(&mut self.0, label)?;
        }
        let values = columns.values().map(|column| column.get(position));
        for (key, value) in keys.iter().zip(values).filter(|(_, value)| !value.is_null()) {
            self.0.write_all(b",")?;
            self.member(key, &value, losses)?;
        }
        self.0.write_all(b"}")
    }
}

fn key(name: &str) -> String {
    format!("{}:", Value::from(name))
}

fn keys(columns: &Columns, reserved: &[&str], losses: &mut Losses) -> Vec<String> {
    columns.keys().map(|name| key(&losses.free_name(name, |it| reserved.contains(&it)))).collect()
}

//! Node-link JSON, as NetworkX and D3 write it: an object a graph, with `nodes` and `edges` (or `links`).

use std::collections::BTreeMap;
use std::io::{self, Write};

use hassedb_graph::{Columns, Property};
use serde_json::value::RawValue;
use serde_json::{Map, Value, from_str};

use super::draft::Draft;
use super::writing::{Encoder, Losses, Record};
use super::{Format, Read, Reading};
use crate::Error;
use crate::error::{listed, shown};
use crate::files::{Destination, Lines, Member};
use crate::rows::json::write_value;
use crate::tables::is_json;
use crate::tables::json::{Objects, is_non_finite, property, text};

pub(super) const FORMAT: Format = Format {
    names: &["json", "jsonl", "ndjson", "node-link"],
    extensions: &[],
    recognise: |head| head.first().is_some_and(|line| is_json(line)),
    read: Some(Read::File(read)),
    write: |target| Ok(Box::new(Writer(target.open()?))),
};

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
    if !members.contains_key("nodes") || members.contains_key("adjacency") {
        let cause = format!("expected a graph with `nodes` and `edges`, found {}", listed(members.keys()));
        return Err(objects.error(whole, cause));
    }
    let mut take = |name: &str| members.remove(name).map(RawValue::get);
    let declared = take("directed").map(|raw| objects.parse(raw, from_str::<bool>)).transpose()?;
    let is_multigraph = take("multigraph") == Some("true");
    let own = take("graph").filter(|raw| raw.starts_with('{')).unwrap_or("{}");
    let nodes: Vec<&RawValue> = objects.parse(take("nodes").unwrap_or("[]"), from_str)?;
    let edges: Vec<&RawValue> =
        objects.parse(take("edges").or_else(|| take("links")).unwrap_or("[]"), from_str)?;

    let mut draft = Draft::new(reading.direction(declared).map_err(|cause| objects.error(whole, cause))?);
    let mut properties: Object = objects.parse(own, from_str)?;
    for (name, raw) in members {
        properties.entry(name).or_insert(objects.parse(raw.get(), from_str)?);
    }
    for (name, value) in properties {
        let value = if name == "name" {
            Some(text(value)).filter(|it| !it.is_empty()).into()
        } else {
            property(value)
        };
        draft.graph.set_property(&name, value);
    }

    // Where nodes have no `id`, D3 refers to them by position or by `name`.
    let first_edge: Object = objects.parse(edges.first().map_or("{}", |raw| raw.get()), from_str)?;
    let by_name = first_edge.get("source").is_some_and(Value::is_string);
    let [node_label, edge_label] = reading.label_names();
    for raw in nodes.into_iter().map(RawValue::get) {
        let node = objects.parse(raw, from_str)?;
        add_node(&mut draft, node, node_label, by_name).map_err(|cause| objects.error(raw, cause))?;
    }
    for raw in edges.into_iter().map(RawValue::get) {
        let mut edge: Object = objects.parse(raw, from_str)?;
        if is_multigraph && edge.get("key").is_some_and(Value::is_u64) {
            edge.swap_remove("key");
        }
        add_edge(&mut draft, edge, edge_label).map_err(|cause| objects.error(raw, cause))?;
    }
    reading.emit(draft.into_graph(), &objects.lines)
}

fn add_node(draft: &mut Draft, mut members: Object, label: &str, by_name: bool) -> Result<(), String> {
    let name = members.swap_remove("id").or_else(|| members.get("name").filter(|_| by_name).cloned());
    let name = name.map_or_else(|| draft.graph.node_count().to_string(), text);
    let label = members.swap_remove(label).map(text).unwrap_or_default();
    let node =
        draft.declare(&name, &label).ok_or_else(|| format!("node {} is listed twice", shown(&name)))?;
    members.into_iter().for_each(|(name, value)| draft.graph.set_node_property(node, &name, property(value)));
    Ok(())
}

fn add_edge(draft: &mut Draft, mut members: Object, label: &str) -> Result<(), String> {
    let mut end = |which: &str| {
        let name = text(members.swap_remove(which).ok_or_else(|| format!("an edge has no `{which}`"))?);
        draft
            .find(&name)
            .ok_or_else(|| format!("edge names node {}, which is not among the nodes", shown(&name)))
    };
    let (source, target) = (end("source")?, end("target")?);
    let edge =
        draft.graph.add_edge(source, target, &members.swap_remove(label).map(text).unwrap_or_default());
    members.into_iter().for_each(|(name, value)| draft.graph.set_edge_property(edge, &name, property(value)));
    Ok(())
}

struct Writer(Destination);

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let (graph, view) = (record.graph, record.graph.view());
        let is_multigraph = record.has_parallel_edges();
        write!(self.0, r#"{{"directed":{},"multigraph":{is_multigraph},"graph":{{"#, graph.is_directed())?;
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
        if matches!(value, Property::Text(text) if is_non_finite(text)) {
            losses.remark("the texts `inf`, `-inf` and `nan` will read back as floats");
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
    columns.keys().map(|name| key(&losses.free_name(name, reserved))).collect()
}

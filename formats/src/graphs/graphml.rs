//! GraphML, as NetworkX, igraph and Gephi write it. The attribute `label` is the label.
//!
//! GraphML has no lists. They are written as JSON in a string, under a key with an id such as `json3`.

use std::io::{self, Write};

use foldhash::HashMap;
use hassedb_graph::{Columns, NodeId, Property};
use indexmap::{IndexMap, IndexSet};

use super::draft::Draft;
use super::writing::{Encoder, Losses, Record, Target};
use super::xml::{Escaped, Tag, Xml, is_forbidden};
use super::{Format, Read, Reading};
use crate::Error;
use crate::error::shown;
use crate::files::{Destination, Expansion, Lines, Member, Spool, whole_number};
use crate::tables::inference::boolean;
use crate::tables::json;

pub(super) const FORMAT: Format = Format {
    names: &["graphml"],
    extensions: &["graphmlz"],
    recognise: |head| {
        head.first().is_some_and(|line| ["<?xml", "<graphml", "<!"].iter().any(|it| line.starts_with(it)))
    },
    read: Some(Read::File(read)),
    write: Writer::create,
};

/// What a value takes in memory beside its text.
const VALUE_BYTES: u64 = 64;

/// The declaration of an attribute.
struct Key {
    /// `node`, `edge`, `graph` or `all`.
    domain: String,
    name: String,
    kind: String,
}

impl Key {
    fn value(&self, text: &str) -> Result<Property, String> {
        let bare = text.trim();
        let value = match self.kind.as_str() {
            "boolean" | "int" | "integer" | "long" | "float" | "double" if bare.is_empty() => {
                return Ok(Property::Null);
            }
            "boolean" => boolean(bare)
                .or(bare.parse().ok().filter(|&it: &u8| it < 2).map(|it| it == 1))
                .map(Property::Bool),
            "int" | "integer" | "long" => bare.parse().ok().map(Property::Int),
            "float" | "double" => bare.parse().ok().map(Property::Float),
            "json" => Some(serde_json::from_str(text).map_or_else(|_| text.into(), json::property)),
            _ => Some(Some(text).filter(|text| !text.is_empty()).into()),
        };
        value.ok_or_else(|| {
            format!("{} is declared as {}, but holds {}", shown(&self.name), self.kind, shown(bare))
        })
    }
}

/// The text of each attribute that an element has, by position among the keys.
type Data = Vec<(usize, String)>;

struct Reader<'a, 'r> {
    xml: Xml,
    keys: IndexMap<String, Key, foldhash::fast::RandomState>,
    /// By position among the keys.
    defaults: IndexMap<usize, String, foldhash::fast::RandomState>,
    /// Defaults make values that take no bytes in the file.
    expansion: Expansion,
    reading: &'a mut Reading<'r>,
}

/// A graph whose edges may come before their nodes.
struct Open {
    draft: Draft,
    declared: Option<bool>,
    /// Nodes that only edges have named so far, each with the line that did and its id.
    awaited: HashMap<NodeId, (u64, String)>,
    /// igraph numbers its nodes `n0`, `n1`, ... and keeps their names in an attribute.
    names: Vec<String>,
}

fn read(lines: Lines, member: &Member, reading: &mut Reading) -> Result<(), Error> {
    let (keys, defaults, expansion) = (IndexMap::default(), IndexMap::default(), Expansion::of(member.size));
    let mut reader = Reader { xml: Xml::new(lines), keys, defaults, expansion, reading };
    let mut root = reader.xml.child()?;
    loop {
        if root.is_none_or(|root| root.name() != "graphml") {
            return Err(reader.xml.error("expected the element `graphml`"));
        }
        while let Some(tag) = reader.xml.child()? {
            match tag.name() {
                "key" => reader.key(&tag)?,
                "graph" => reader.graph(&tag)?,
                _ => drop(reader.xml.skip()?),
            }
        }
        root = reader.xml.child()?;
        if root.is_none() {
            return Ok(());
        }
    }
}

impl Reader<'_, '_> {
    fn key(&mut self, tag: &Tag) -> Result<(), Error> {
        let [id, domain, name, kind] = self.xml.attributes(tag, ["id", "for", "attr.name", "attr.type"])?;
        let id = id.ok_or_else(|| self.xml.error("a `key` has no `id`"))?.into_owned();
        let kind = kind.unwrap_or("string".into()).to_lowercase();
        let key = Key {
            domain: domain.unwrap_or("all".into()).into_owned(),
            name: match id.as_str() {
                "edgelabel" => "label".to_owned(),
                id => name.unwrap_or(id.into()).into_owned(),
            },
            kind: if id.strip_prefix("json").and_then(whole_number).is_some() && kind == "string" {
                "json".into()
            } else {
                kind
            },
        };
        let (position, _) = self.keys.insert_full(id, key);
        self.defaults.swap_remove(&position);
        while let Some(child) = self.xml.child()? {
            let content = self.xml.content()?;
            if child.name() == "default" {
                self.defaults.extend(content.map(|text| (position, text)));
            }
        }
        Ok(())
    }

    fn graph(&mut self, tag: &Tag) -> Result<(), Error> {
        let [id, default] = self.xml.attributes(tag, ["id", "edgedefault"])?;
        let declared = default.map(|kind| kind.eq_ignore_ascii_case("directed"));
        let directed = self.reading.direction(declared).map_err(|cause| self.xml.error(cause))?;
        let declared = self.reading.options.directed.is_none().then_some(directed);
        let mut open =
            Open { draft: Draft::new(directed), declared, awaited: HashMap::default(), names: Vec::new() };
        let mut data = Data::new();
        while let Some(child) = self.xml.child()? {
            match child.name() {
                "node" => self.node(&child, &mut open)?,
                "edge" => self.edge(&child, &mut open)?,
                _ => self.datum(&child, &mut data)?,
            }
        }
        if let Some((line, id)) = open.awaited.into_values().min() {
            let cause = format!("edge names node {}, which the graph does not declare", shown(&id));
            return Err(Error::at(self.xml.lines().place(), line, cause));
        }

        let mut graph = open.draft.into_graph();
        if open.names.len() == graph.node_count() {
            (0..).zip(&open.names).for_each(|(node, name)| graph.set_node_name(NodeId(node), name));
        }
        // `G` is what igraph and the specification's examples call every graph.
        graph.set_property("name", id.as_deref().filter(|id| !["", "G"].contains(id)));
        self.apply(data, "graph", None, |name, value| match (name, value) {
            (_, Property::Null) => {}
            ("name", value) => graph.set_property(name, value.to_string()),
            (_, value) => graph.set_property(name, value),
        })?;
        self.reading.emit(graph, self.xml.lines())
    }

    fn node(&mut self, tag: &Tag, open: &mut Open) -> Result<(), Error> {
        let [id] = self.xml.attributes(tag, ["id"])?;
        let id = id.ok_or_else(|| self.xml.error("a `node` has no `id`"))?;
        let known = open.draft.graph.node_count();
        let node = open.draft.node(&id);
        if node.index() < known && open.awaited.remove(&node).is_none() {
            return Err(self.xml.error(format!("node {} is declared twice", shown(&id))));
        }
        let is_numbered = id.strip_prefix('n').is_some_and(|number| number.parse() == Ok(node.0));
        let data = self.data()?;
        let label = self.apply(data, "node", Some(self.reading.label_names()[0]), |name, value| {
            if name == "name" && is_numbered && open.names.len() == node.index() && !value.is_null() {
                open.names.push(value.to_string());
            }
            open.draft.graph.set_node_property(node, name, value);
        })?;
        open.draft.graph.set_node_label(node, &label);
        Ok(())
    }

    fn edge(&mut self, tag: &Tag, open: &mut Open) -> Result<(), Error> {
        let [Some(source), Some(target), own] = self.xml.attributes(tag, ["source", "target", "directed"])?
        else {
            return Err(self.xml.error("an `edge` needs a `source` and a `target`"));
        };
        if own.and_then(|own| boolean(&own)).zip(open.declared).is_some_and(|(own, usual)| own != usual) {
            return Err(self.xml.error("directed and undirected edges are mixed; add `directed: false`"));
        }
        let [source, target] = [source, target].map(|id| {
            open.draft.find(&id).unwrap_or_else(|| {
                let node = open.draft.node(&id);
                open.awaited.insert(node, (self.xml.lines().number(), id.into_owned()));
                node
            })
        });
        let (graph, data) = (&mut open.draft.graph, self.data()?);
        let edge = graph.add_edge(source, target, "");
        let label = Some(self.reading.label_names()[1]);
        let label =
            self.apply(data, "edge", label, |name, value| graph.set_edge_property(edge, name, value))?;
        graph.set_edge_label(edge, &label);
        Ok(())
    }

    /// The children of a node or an edge.
    fn data(&mut self) -> Result<Data, Error> {
        let mut data = Data::new();
        while let Some(child) = self.xml.child()? {
            self.datum(&child, &mut data)?;
        }
        Ok(data)
    }

    fn datum(&mut self, tag: &Tag, data: &mut Data) -> Result<(), Error> {
        if let name @ ("graph" | "hyperedge" | "locator") = tag.name() {
            return Err(self.xml.error(format!("a `{name}` cannot be stored; flatten the graph first")));
        }
        let [id] = self.xml.attributes(tag, ["key"])?;
        match (tag.name(), self.xml.content()?) {
            ("data", Some(text)) => {
                let id = id.unwrap_or_default();
                let key = self.keys.get_index_of(&*id);
                data.push((
                    key.ok_or_else(|| self.xml.error(format!("no `key` declares {}", shown(&id))))?,
                    text,
                ));
            }
            ("desc", _) => {}
            (name, _) => {
                let (place, name) = (self.xml.lines().place(), shown(name));
                self.reading.note(format!("{place}: skipped {name} elements that hold no plain value"));
            }
        }
        Ok(())
    }

    /// Sets the defaults and then the element's own data, and returns its label.
    fn apply(
        &mut self,
        data: Data,
        domain: &str,
        label_name: Option<&str>,
        mut set: impl FnMut(&str, Property),
    ) -> Result<String, Error> {
        let bytes = self.defaults.values().map(|text| VALUE_BYTES + text.len() as u64).sum();
        self.expansion
            .spend(bytes)
            .map_err(|_| self.xml.error("the keys' defaults make too many values for a file of this size"))?;
        let applies = |&(&key, _): &(&usize, _)| [domain, "all"].contains(&&*self.keys[key].domain);
        let defaults = self.defaults.iter().filter(applies).map(|(&key, text)| (key, text.clone()));
        let mut label = String::new();
        for (key, text) in defaults.chain(data).map(|(key, text)| (&self.keys[key], text)) {
            if label_name.is_some_and(|name| name.eq_ignore_ascii_case(&key.name)) {
                label = text;
            } else {
                set(&key.name, key.value(&text).map_err(|cause| self.xml.error(cause))?);
            }
        }
        Ok(label)
    }
}

/// Keys are declared above the graphs, so those wait in a spool. A property gets a key for each of its types.
struct Writer {
    out: Destination,
    body: Spool,
    /// The domain, the type and the position in `names` of each.
    keys: IndexSet<(&'static str, &'static str, usize), foldhash::fast::RandomState>,
    names: IndexSet<String>,
}

impl Writer {
    fn create(target: &Target) -> io::Result<Box<dyn Encoder>> {
        let out = target.open()?;
        let names = IndexSet::from(["label".to_owned()]);
        Ok(Box::new(Self { body: Spool::new(out.folder())?, out, keys: IndexSet::default(), names }))
    }

    fn names(&mut self, columns: &Columns, losses: &mut Losses) -> Vec<usize> {
        columns.keys().map(|name| self.names.insert_full(losses.free_name(name, &["label"])).0).collect()
    }

    fn datum(&mut self, domain: &'static str, name: usize, value: &Property) -> io::Result<()> {
        let kind = match value {
            Property::Null => return Ok(()),
            Property::Bool(_) => "boolean",
            Property::Int(_) => "long",
            Property::Float(_) => "double",
            Property::Text(_) => "string",
            Property::List(_) | Property::Vector(_) => "json",
        };
        let text = match *value {
            Property::Float(number) if number.is_nan() => "NaN".to_owned(),
            Property::Float(number) if number.is_infinite() => value.to_string().replace("inf", "Infinity"),
            _ => value.to_string(),
        };
        self.keyed((domain, kind, name), &text)
    }

    fn keyed(&mut self, key: (&'static str, &'static str, usize), text: &str) -> io::Result<()> {
        let (prefix, number) = (id_prefix(key.1), self.keys.insert_full(key).0);
        write!(self.body.out, r#"<data key="{prefix}{number}">{}</data>"#, writable(text)?)
    }

    /// Ends the element of a node or an edge with its label and properties.
    fn close(
        &mut self,
        domain: &'static str,
        label: Option<&str>,
        columns: (&[usize], &Columns),
        at: usize,
    ) -> io::Result<()> {
        if label.is_none() && columns.1.is_empty() {
            return self.body.out.write_all(b"/>\n");
        }
        self.body.out.write_all(b">")?;
        label.map_or(Ok(()), |label| self.keyed((domain, "string", 0), label))?;
        for (&name, column) in columns.0.iter().zip(columns.1.values()) {
            self.datum(domain, name, &column.get(at))?;
        }
        writeln!(self.body.out, "</{domain}>")
    }
}

fn id_prefix(kind: &str) -> &'static str {
    if kind == "json" { "json" } else { "d" }
}

fn writable(text: &str) -> io::Result<Escaped<'_>> {
    if text.contains(is_forbidden) {
        return Err(io::Error::other(format!(
            "XML cannot hold the control character in {}; use .jsonl",
            shown(text)
        )));
    }
    Ok(Escaped(text))
}

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let graph = record.graph;
        write!(self.body.out, r#"  <graph edgedefault="{}">"#, super::reading::kind(graph.is_directed()))?;
        for (name, value) in record.properties() {
            let name = self.names.insert_full(name.to_owned()).0;
            self.datum("graph", name, value)?;
        }
        writeln!(self.body.out)?;

        let id = |name: Property| Ok(writable(&name.to_string())?.to_string());
        let ids = record.node_names(losses).into_iter().map(id).collect::<io::Result<Vec<_>>>()?;
        let names = self.names(&graph.node_properties, losses);
        for (node, id) in graph.view().nodes().zip(&ids) {
            write!(self.body.out, r#"    <node id="{id}""#)?;
            self.close("node", graph.node_label(node), (&names, &graph.node_properties), node.index())?;
        }
        let names = self.names(&graph.edge_properties, losses);
        for (position, edge) in graph.view().edges().enumerate() {
            let (source, target) = (&ids[edge.source.index()], &ids[edge.target.index()]);
            write!(self.body.out, r#"    <edge source="{source}" target="{target}""#)?;
            self.close("edge", graph.edge_label(edge), (&names, &graph.edge_properties), position)?;
        }
        writeln!(self.body.out, "  </graph>")
    }

    fn finish(mut self: Box<Self>, _: &mut Losses) -> io::Result<()> {
        writeln!(self.out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(self.out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
        for (number, &(domain, kind, name)) in self.keys.iter().enumerate() {
            let (prefix, name, kind) =
                (id_prefix(kind), writable(&self.names[name])?, kind.replace("json", "string"));
            writeln!(
                self.out,
                r#"  <key id="{prefix}{number}" for="{domain}" attr.name="{name}" attr.type="{kind}"/>"#
            )?;
        }
        self.body.copy_to(&mut self.out)?;
        writeln!(self.out, "</graphml>")?;
        self.out.commit()
    }
}

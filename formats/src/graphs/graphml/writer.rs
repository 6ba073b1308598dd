//! Writes GraphML. Keys are declared above the graphs, so those wait in a spool.

use std::io::{self, Write};

use hassedb_graph::{Columns, Property};
use indexmap::{IndexMap, IndexSet};

use crate::error::shown;
use crate::escape::{Escaped, is_forbidden};
use crate::files::{Destination, Spool};
use crate::graphs::kinds;
use crate::graphs::reading::kind;
use crate::graphs::writing::{Encoder, Losses, Record, Target};
use crate::rows::Shape;
use crate::tables::values::{NON_FINITE_TEXT, has_non_finite_text};

/// The position of `label` among the names.
const LABEL: usize = 0;

pub(super) struct Writer {
    out: Destination,
    body: Spool,
    /// One for each domain and position in `names`, since igraph takes no more.
    keys: IndexMap<(&'static str, usize), Key, foldhash::fast::RandomState>,
    names: IndexSet<String>,
    has_non_finite_text: bool,
}

struct Key {
    /// The type of its first value. A value of any other gives its own.
    usual: &'static str,
    shape: Shape,
}

impl Key {
    /// The type in which another program can read every value.
    fn declared(&self) -> &'static str {
        match self.shape {
            Shape::Bool => "boolean",
            Shape::Int | Shape::LargeInt => "long",
            Shape::Float => "double",
            _ => "string",
        }
    }
}

impl Writer {
    pub fn create(target: &Target) -> io::Result<Box<dyn Encoder>> {
        let out = target.open()?;
        let (body, names) = (Spool::new(out.folder())?, IndexSet::from(["label".to_owned()]));
        Ok(Box::new(Self { body, out, keys: IndexMap::default(), names, has_non_finite_text: false }))
    }

    fn names(&mut self, columns: &Columns, losses: &mut Losses) -> Vec<usize> {
        columns
            .keys()
            .map(|name| self.names.insert_full(losses.free_name(name, |it| it == "label")).0)
            .collect()
    }

    fn datum(&mut self, domain: &'static str, name: usize, value: &Property) -> io::Result<()> {
        let kind = match value {
            Property::Null => return Ok(()),
            Property::Bool(_) => "boolean",
            Property::Int(_) => "long",
            Property::Float(_) => "double",
            Property::Text(_) => "string",
            Property::List(_) | Property::Vector(_) | Property::Fingerprint(_) => "json",
        };
        self.has_non_finite_text |= kind == "json" && has_non_finite_text(value);
        let entry = self.keys.entry((domain, name));
        write!(self.body.out, r#"<data key="d{}""#, entry.index())?;
        let key = entry.or_insert(Key { usual: kind, shape: Shape::Unknown });
        key.shape.widen(value);
        if kind != key.usual {
            write!(self.body.out, r#" hasse:type="{kind}""#)?;
        }
        let out = &mut self.body.out;
        match value {
            Property::Float(number) if number.is_nan() => write!(out, ">NaN</data>"),
            Property::Float(number) if number.is_infinite() => {
                write!(out, ">{}Infinity</data>", if *number < 0.0 { "-" } else { "" })
            }
            Property::Text(text) => write!(out, ">{}</data>", writable(text)?),
            _ => write!(out, ">{}</data>", writable(&value.to_string())?),
        }
    }

    /// Ends the element of a node or an edge with its label and properties.
    fn close(
        &mut self,
        domain: &'static str,
        label: Property,
        columns: (&[usize], &Columns),
        at: usize,
    ) -> io::Result<()> {
        if label.is_null() && columns.1.is_empty() {
            return self.body.out.write_all(b"/>\n");
        }
        self.body.out.write_all(b">")?;
        self.datum(domain, LABEL, &label)?;
        for (&name, column) in columns.0.iter().zip(columns.1.values()) {
            self.datum(domain, name, &column.get(at))?;
        }
        writeln!(self.body.out, "</{domain}>")
    }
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
        write!(self.body.out, r#"  <graph edgedefault="{}""#, kind(graph.is_directed()))?;
        for (name, text) in kinds::marks(&graph.kind) {
            write!(self.body.out, r#" hasse:{name}="{}""#, writable(text)?)?;
        }
        if record.has_parallel_edges() {
            write!(self.body.out, r#" hasse:multigraph="true""#)?;
        }
        write!(self.body.out, ">")?;
        for (name, value) in record.properties() {
            let name = self.names.insert_full(name.to_owned()).0;
            self.datum("graph", name, value)?;
        }
        writeln!(self.body.out)?;

        let label = |label| graph.labels().text(label).cloned().map_or(Property::Null, Property::Text);
        let id = |name: Property| Ok(writable(&name.to_string())?.to_string());
        let ids = record.node_names(losses).into_iter().map(id).collect::<io::Result<Vec<_>>>()?;
        let names = self.names(&graph.node_properties, losses);
        for (position, (&code, id)) in graph.view().node_labels().iter().zip(&ids).enumerate() {
            write!(self.body.out, r#"    <node id="{id}""#)?;
            self.close("node", label(code), (&names, &graph.node_properties), position)?;
        }
        let names = self.names(&graph.edge_properties, losses);
        for (position, edge) in graph.view().edges().enumerate() {
            let (source, target) = (&ids[edge.source.index()], &ids[edge.target.index()]);
            write!(self.body.out, r#"    <edge source="{source}" target="{target}""#)?;
            self.close("edge", label(edge.label), (&names, &graph.edge_properties), position)?;
        }
        writeln!(self.body.out, "  </graph>")
    }

    fn finish(mut self: Box<Self>, losses: &mut Losses) -> io::Result<()> {
        if self.has_non_finite_text {
            losses.remark(&format!("in lists, {NON_FINITE_TEXT}"));
        }
        writeln!(self.out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(
            self.out,
            r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:hasse="urn:hassedb:graphml">"#
        )?;
        for (number, (&(domain, name), key)) in self.keys.iter().enumerate() {
            let (name, declared) = (writable(&self.names[name])?, key.declared());
            write!(
                self.out,
                r#"  <key id="d{number}" for="{domain}" attr.name="{name}" attr.type="{declared}""#
            )?;
            if key.usual != declared {
                write!(self.out, r#" hasse:type="{}""#, key.usual)?;
            }
            writeln!(self.out, "/>")?;
        }
        self.body.copy_to(&mut self.out)?;
        writeln!(self.out, "</graphml>")?;
        self.out.commit()
    }
}

//! GEXF, as Gephi and NetworkX write it. A node's `label` is its label, unless it only repeats the `id`.

use hassedb_graph::{GraphBuilder, Property};
use indexmap::IndexMap;

use super::draft::OpenDraft;
use super::format::{Format, Read, only_read};
use super::reading::Reading;
use super::xml::{Tag, VALUE_BYTES, Xml, typed_value};
use crate::Error;
use crate::error::shown;
use crate::files::{Expansion, Lines, Member};
use crate::tables::inference::lone_value;

pub(super) const FORMAT: Format = Format {
    names: &["gexf"],
    extensions: &[],
    recognise: |head| {
        head.first().is_some_and(|it| it.starts_with('<'))
            && head.iter().take(20).any(|it| it.contains("<gexf"))
    },
    read: Some(Read::File(read)),
    write: only_read,
};

/// The attributes that are declared for nodes or for edges.
#[derive(Default)]
struct Class {
    /// The title and the type of each, by id.
    attributes: IndexMap<String, (String, String)>,
    defaults: Values,
}

/// Properties, of which a later one replaces an earlier.
type Values = Vec<(String, Property)>;

struct Reader<'a, 'r> {
    xml: Xml,
    /// For nodes, and for edges.
    classes: [Class; 2],
    /// Defaults make values that take no bytes in the file.
    expansion: Expansion,
    reading: &'a mut Reading<'r>,
}

const NODE: usize = 0;
const EDGE: usize = 1;

fn read(lines: Lines, member: &Member, reading: &mut Reading) -> Result<(), Error> {
    let expansion = Expansion::of(member.size);
    let mut reader = Reader { xml: Xml::new(lines), classes: Default::default(), expansion, reading };
    let mut root = reader.xml.child()?;
    loop {
        if root.is_none_or(|root| root.name() != "gexf") {
            return Err(reader.xml.error("expected the element `gexf`"));
        }
        while let Some(tag) = reader.xml.child()? {
            if tag.name() == "graph" {
                reader.graph(&tag)?;
            } else {
                reader.xml.skip()?;
            }
        }
        root = reader.xml.child()?;
        if root.is_none() {
            return Ok(());
        }
    }
}

/// Whether a type of edge is directed. A mutual edge fits either kind of graph.
fn is_directed(kind: &str) -> Option<bool> {
    (!kind.eq_ignore_ascii_case("mutual")).then(|| kind.eq_ignore_ascii_case("directed"))
}

impl Reader<'_, '_> {
    fn graph(&mut self, tag: &Tag) -> Result<(), Error> {
        let [name, default] = self.xml.attributes(tag, ["name", "defaultedgetype"])?;
        let directed = self.reading.direction(default.as_deref().and_then(is_directed));
        let directed = directed.map_err(|cause| self.xml.error(cause))?;
        let mut open = OpenDraft::new(directed);
        open.draft.graph.set_property("name", name.as_deref().filter(|name| !name.is_empty()));
        self.classes = Default::default();
        while let Some(section) = self.xml.child()? {
            let [class] = self.xml.attributes(&section, ["class"])?;
            while let Some(tag) = self.xml.child()? {
                match (section.name(), tag.name()) {
                    ("attributes", "attribute") if class.as_deref() == Some("node") => {
                        self.attribute(&tag, NODE)?
                    }
                    ("attributes", "attribute") if class.as_deref() == Some("edge") => {
                        self.attribute(&tag, EDGE)?
                    }
                    ("nodes", "node") => self.node(&tag, &mut open)?,
                    ("edges", "edge") => self.edge(&tag, &mut open, directed, default.as_deref())?,
                    _ => self.pass_over(&tag)?,
                }
            }
        }
        self.reading.emit(open.close(self.xml.lines().place())?, self.xml.lines())
    }

    fn pass_over(&mut self, tag: &Tag) -> Result<(), Error> {
        self.reading.note(format!("{}: skipped {} elements", self.xml.lines().place(), shown(tag.name())));
        self.xml.skip().map(drop)
    }

    fn attribute(&mut self, tag: &Tag, class: usize) -> Result<(), Error> {
        let [id, title, kind] = self.xml.attributes(tag, ["id", "title", "type"])?;
        let id = id.ok_or_else(|| self.xml.error("an `attribute` has no `id`"))?;
        let (title, kind) =
            (title.unwrap_or(id.clone()).into_owned(), kind.unwrap_or_default().to_lowercase());
        while let Some(child) = self.xml.child()? {
            if let Some(text) = self.xml.content()?.filter(|_| child.name() == "default") {
                let value = typed_value(&title, &kind, &text).map_err(|cause| self.xml.error(cause))?;
                self.classes[class].defaults.push((title.clone(), value));
            }
        }
        self.classes[class].attributes.insert(id.into_owned(), (title, kind));
        Ok(())
    }

    /// The properties of a node or an edge: its defaults, some attributes of its tag, and its children.
    fn values<const N: usize>(&mut self, tag: &Tag, class: usize, own: [&str; N]) -> Result<Values, Error> {
        let mut values = self.classes[class].defaults.clone();
        let bytes = values.iter().map(|(_, value)| VALUE_BYTES + value.size_in_memory() as u64).sum();
        self.expansion
            .spend(bytes)
            .map_err(|_| self.xml.error("the defaults make too many values for a file of this size"))?;
        self.add_attributes(tag, own, &mut values)?;
        while let Some(child) = self.xml.child()? {
            match child.name() {
                "attvalues" => {
                    while let Some(value) = self.xml.child()? {
                        values.push(self.attvalue(&value, class)?);
                    }
                }
                "position" => {
                    self.add_attributes(&child, ["x", "y", "z"], &mut values)?;
                    self.xml.skip()?;
                }
                "nodes" | "edges" => {
                    return Err(self
                        .xml
                        .error("a graph inside a node cannot be stored; flatten the graph first"));
                }
                _ => self.pass_over(&child)?,
            }
        }
        Ok(values)
    }

    fn add_attributes<const N: usize>(
        &self,
        tag: &Tag,
        names: [&str; N],
        values: &mut Values,
    ) -> Result<(), Error> {
        for (name, text) in names.into_iter().zip(self.xml.attributes(tag, names)?) {
            let Some(text) = text else { continue };
            let value = match name {
                "weight" | "x" | "y" | "z" => {
                    typed_value(name, "double", &text).map_err(|cause| self.xml.error(cause))?
                }
                "start" | "end" => lone_value(&text),
                _ => Property::name(&text),
            };
            values.push((name.to_owned(), value));
        }
        Ok(())
    }

    fn attvalue(&mut self, tag: &Tag, class: usize) -> Result<(String, Property), Error> {
        let [key, id, text, times @ ..] = self
            .xml
            .attributes(tag, ["for", "id", "value", "start", "end", "startopen", "endopen", "timestamp"])?;
        if times.iter().any(Option::is_some) {
            return Err(self
                .xml
                .error("a value that changes with time cannot be stored; export one moment of the graph"));
        }
        let key = key.or(id).unwrap_or_default();
        let (title, kind) = match self.classes[class].attributes.get(&*key) {
            Some((title, kind)) => (title.as_str(), kind.as_str()),
            None if key == "weight" => ("weight", "double"),
            None => return Err(self.xml.error(format!("no `attribute` declares {}", shown(&key)))),
        };
        let value =
            typed_value(title, kind, &text.unwrap_or_default()).map_err(|cause| self.xml.error(cause))?;
        let title = title.to_owned();
        self.xml.skip().map(|_| (title, value))
    }

    fn node(&mut self, tag: &Tag, open: &mut OpenDraft) -> Result<(), Error> {
        let [id] = self.xml.attributes(tag, ["id"])?;
        let id = id.ok_or_else(|| self.xml.error("a `node` has no `id`"))?;
        let node = open.declare(&id).map_err(|cause| self.xml.error(cause))?;
        let graph = &mut open.draft.graph;
        for (name, value) in self.values(tag, NODE, ["label", "pid", "start", "end"])? {
            let is_label = name == self.reading.label_names()[NODE];
            if name == "label" && value.to_string() == id && self.reading.options.node_label.is_none() {
                continue;
            } else if is_label {
                graph.set_node_label(node, &value.to_string());
            } else {
                graph.set_node_property(node, &name, value);
            }
        }
        Ok(())
    }

    fn edge(
        &mut self,
        tag: &Tag,
        open: &mut OpenDraft,
        directed: bool,
        default: Option<&str>,
    ) -> Result<(), Error> {
        let [Some(source), Some(target), kind] = self.xml.attributes(tag, ["source", "target", "type"])?
        else {
            return Err(self.xml.error("an `edge` needs a `source` and a `target`"));
        };
        let own = kind.as_deref().or(default).map(is_directed);
        self.reading.check_edge_direction(own.flatten()).map_err(|cause| self.xml.error(cause))?;
        let [source, target] = [source, target].map(|id| open.end(&id, self.xml.lines().number()));
        let values = self.values(tag, EDGE, ["id", "label", "weight", "kind", "start", "end"])?;
        let add = |graph: &mut GraphBuilder, source, target| {
            let edge = graph.add_edge(source, target, "");
            for (name, value) in &values {
                if name == self.reading.label_names()[EDGE] {
                    graph.set_edge_label(edge, &value.to_string());
                } else {
                    graph.set_edge_property(edge, name, value.clone());
                }
            }
        };
        add(&mut open.draft.graph, source, target);
        let is_mutual = own == Some(None);
        if is_mutual && directed && source != target {
            add(&mut open.draft.graph, target, source);
        }
        Ok(())
    }
}

//! Reads GraphML.

use hassedb_graph::{NodeId, Parallel, Property};
use indexmap::IndexMap;

use crate::Error;
use crate::error::shown;
use crate::files::{Expansion, Lines, Member, whole_number};
use crate::graphs::draft::OpenDraft;
use crate::graphs::kinds;
use crate::graphs::reading::Reading;
use crate::graphs::xml::{Tag, VALUE_BYTES, Xml, flag, typed_value};

/// The name under which the text that yEd draws on a node or an edge is read.
const DRAWN_LABEL: &str = "yed_label";
/// Where other programs keep labels, the best first.
const OTHER_LABELS: [&str; 4] = ["labelV", "labelE", "edgelabel", DRAWN_LABEL];

/// The declaration of an attribute.
struct Key {
    /// `node`, `edge`, `graph` or `all`.
    domain: String,
    name: String,
    kind: String,
}

impl Key {
    fn is_for(&self, domain: &str) -> bool {
        self.domain == domain || self.domain == "all"
    }
}

/// One value of an element.
struct Datum {
    /// The position of its key.
    key: usize,
    /// Its type, if that is not the key's.
    kind: Option<String>,
    text: String,
}

struct Reader<'a, 'r> {
    xml: Xml,
    /// Whether we wrote the file, so that it follows no other program's conventions.
    is_ours: bool,
    keys: IndexMap<String, Key, foldhash::fast::RandomState>,
    /// By position among the keys.
    defaults: IndexMap<usize, String, foldhash::fast::RandomState>,
    /// The names of the attributes that hold the labels of nodes and of edges, once they are chosen.
    labels: Option<[String; 2]>,
    /// Defaults make values that take no bytes in the file.
    expansion: Expansion,
    reading: &'a mut Reading<'r>,
}

pub(super) fn read(lines: Lines, member: &Member, reading: &mut Reading) -> Result<(), Error> {
    let (keys, defaults, expansion) = (IndexMap::default(), IndexMap::default(), Expansion::of(member.size));
    let mut reader =
        Reader { xml: Xml::new(lines), is_ours: false, keys, defaults, labels: None, expansion, reading };
    let mut root = reader.xml.child()?;
    loop {
        let Some(tag) = root.filter(|root| root.name() == "graphml") else {
            return Err(reader.xml.error("expected the element `graphml`"));
        };
        reader.is_ours = reader.xml.attributes(&tag, ["xmlns:hasse"])?[0].is_some();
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
        let [id, domain, name, kind, own_kind, drawing] =
            self.xml.attributes(tag, ["id", "for", "attr.name", "attr.type", "hasse:type", "yfiles.type"])?;
        let id = id.ok_or_else(|| self.xml.error("a `key` has no `id`"))?.into_owned();
        let mut key = Key {
            domain: domain.unwrap_or("all".into()).into_owned(),
            name: name.map_or_else(|| id.clone(), String::from),
            kind: own_kind.or(kind).unwrap_or("string".into()).to_lowercase(),
        };
        if matches!(drawing.as_deref(), Some("nodegraphics" | "edgegraphics")) {
            (key.name, key.kind) = (DRAWN_LABEL.to_owned(), "drawing".to_owned());
        } else if id == "edgelabel" {
            key.name = id.clone();
        } else if key.kind == "string" && id.strip_prefix("json").and_then(whole_number).is_some() {
            // Release 0.1.0 marked the keys of lists by their ids.
            key.kind = "json".to_owned();
        }
        let (position, _) = self.keys.insert_full(id, key);
        self.defaults.swap_remove(&position);
        self.labels = None;
        while let Some(child) = self.xml.child()? {
            let content = self.xml.content()?;
            if child.name() == "default" {
                self.defaults.extend(content.filter(|text| !text.is_empty()).map(|text| (position, text)));
            }
        }
        Ok(())
    }

    /// The attribute of that very name, or else of that name in another letter case, or else another program's.
    fn label_name(&self, domain: &str, wanted: &str) -> String {
        let names = || self.keys.values().filter(|key| key.is_for(domain)).map(|key| key.name.as_str());
        if names().any(|name| name == wanted) || wanted == "label" && self.is_ours {
            return wanted.to_owned();
        }
        let other =
            || OTHER_LABELS.into_iter().find(|other| wanted == "label" && names().any(|name| name == *other));
        names().find(|name| name.eq_ignore_ascii_case(wanted)).or_else(other).unwrap_or(wanted).to_owned()
    }

    fn graph(&mut self, tag: &Tag) -> Result<(), Error> {
        let [id, default, kind, smarts, multigraph] = self
            .xml
            .attributes(tag, ["id", "edgedefault", "hasse:kind", "hasse:smarts", "hasse:multigraph"])?;
        let declared = default.map(|kind| kind.eq_ignore_ascii_case("directed"));
        let mut open =
            OpenDraft::new(self.reading.direction(declared).map_err(|cause| self.xml.error(cause))?);
        open.draft.graph.set_kind(
            kinds::marked(kind.as_deref(), smarts.as_deref()).map_err(|cause| self.xml.error(cause))?,
        );
        if multigraph.as_deref().and_then(flag) == Some(true) {
            open.draft.graph.set_parallel(Parallel::Keep);
        }
        let [node_label, edge_label] = self.labels.take().unwrap_or_else(|| {
            let [node, edge] = self.reading.label_names();
            [self.label_name("node", node), self.label_name("edge", edge)]
        });

        let (mut data, mut names) = (Vec::new(), Vec::new());
        while let Some(child) = self.xml.child()? {
            match child.name() {
                "node" => self.node(&child, &node_label, &mut open, &mut names)?,
                "edge" => self.edge(&child, &edge_label, &mut open)?,
                _ => self.datum(&child, &mut data)?,
            }
        }
        self.labels = Some([node_label, edge_label]);

        let mut graph = open.close(self.xml.lines().place())?;
        if names.len() == graph.node_count() && !self.is_ours {
            (0..).zip(&names).for_each(|(node, name)| graph.set_node_name(NodeId(node), name));
        }
        // `G` is what igraph and the specification's examples call every graph.
        graph.set_property("name", id.as_deref().filter(|id| !["", "G"].contains(id)));
        let is_ours = self.is_ours;
        self.apply(data, "graph", None, |name, value| match (name, value) {
            (_, Property::Null) => {}
            ("name", value) if !is_ours => graph.set_property(name, value.to_string()),
            (_, value) => graph.set_property(name, value),
        })?;
        self.reading.emit(graph, self.xml.lines())
    }

    /// igraph numbers its nodes `n0`, `n1`, ... and keeps their names in an attribute: those go to `names`.
    fn node(
        &mut self,
        tag: &Tag,
        label: &str,
        open: &mut OpenDraft,
        names: &mut Vec<String>,
    ) -> Result<(), Error> {
        let [id] = self.xml.attributes(tag, ["id"])?;
        let id = id.ok_or_else(|| self.xml.error("a `node` has no `id`"))?;
        let node = open.declare(&id).map_err(|cause| self.xml.error(cause))?;
        let is_numbered = id.strip_prefix('n').is_some_and(|number| number.parse() == Ok(node.0));
        let data = self.data()?;
        let label = self.apply(data, "node", Some(label), |name, value| {
            if name == "name" && is_numbered && names.len() == node.index() {
                names.extend(Some(value.to_string()).filter(|name| !name.is_empty()));
            }
            open.draft.graph.set_node_property(node, name, value);
        })?;
        open.draft.graph.set_node_label(node, &label.unwrap_or_default());
        Ok(())
    }

    fn edge(&mut self, tag: &Tag, label: &str, open: &mut OpenDraft) -> Result<(), Error> {
        let [Some(source), Some(target), directed, id, own_label] =
            self.xml.attributes(tag, ["source", "target", "directed", "id", "label"])?
        else {
            return Err(self.xml.error("an `edge` needs a `source` and a `target`"));
        };
        let directed = directed.map(|text| {
            flag(&text).ok_or_else(|| format!("`directed` is {}, not true or false", shown(&text)))
        });
        let checked = directed.transpose().and_then(|own| self.reading.check_edge_direction(own));
        checked.map_err(|cause| self.xml.error(cause))?;

        let [source, target] = [source, target].map(|id| open.end(&id, self.xml.lines().number()));
        let (graph, data) = (&mut open.draft.graph, self.data()?);
        let edge = graph.add_edge(source, target, "");
        if let Some(id) = id {
            graph.set_edge_property(edge, "id", Property::name(&id));
        }
        let label =
            self.apply(data, "edge", Some(label), |name, value| graph.set_edge_property(edge, name, value))?;
        // TinkerPop 2 writes the label into the tag.
        graph.set_edge_label(edge, label.as_deref().or(own_label.as_deref()).unwrap_or_default());
        Ok(())
    }

    /// The children of a node or an edge.
    fn data(&mut self) -> Result<Vec<Datum>, Error> {
        let mut data = Vec::new();
        while let Some(child) = self.xml.child()? {
            self.datum(&child, &mut data)?;
        }
        Ok(data)
    }

    fn datum(&mut self, tag: &Tag, data: &mut Vec<Datum>) -> Result<(), Error> {
        if let name @ ("graph" | "hyperedge" | "locator") = tag.name() {
            return Err(self.xml.error(format!("a `{name}` cannot be stored; flatten the graph first")));
        }
        let [id, kind] = self.xml.attributes(tag, ["key", "hasse:type"])?;
        let (id, kind) = (id.unwrap_or_default(), kind.map(String::from));
        let key = self.keys.get_index_of(&*id);
        if let Some(key) = key.filter(|&key| self.keys[key].kind == "drawing") {
            let text = self.xml.text_of_any(&["NodeLabel", "EdgeLabel"])?;
            self.reading
                .note(format!("{}: skipped yEd's drawing but for its labels", self.xml.lines().place()));
            data.extend(Some(Datum { key, kind, text }).filter(|datum| !datum.text.is_empty()));
            return Ok(());
        }
        match (tag.name(), self.xml.content()?) {
            ("data", Some(text)) => {
                let key = key.ok_or_else(|| self.xml.error(format!("no `key` declares {}", shown(&id))))?;
                data.push(Datum { key, kind, text });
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
        data: Vec<Datum>,
        domain: &str,
        label_name: Option<&str>,
        mut set: impl FnMut(&str, Property),
    ) -> Result<Option<String>, Error> {
        let bytes = self.defaults.values().map(|text| VALUE_BYTES + text.len() as u64).sum();
        self.expansion
            .spend(bytes)
            .map_err(|_| self.xml.error("the keys' defaults make too many values for a file of this size"))?;
        let defaults = self.defaults.iter().filter(|&(&key, _)| self.keys[key].is_for(domain));
        let defaults = defaults.map(|(&key, text)| Datum { key, kind: None, text: text.clone() });
        let mut label = None;
        for Datum { key, kind, text } in defaults.chain(data) {
            let key = &self.keys[key];
            if label_name == Some(&key.name) {
                label = Some(text);
            } else {
                let value = typed_value(&key.name, kind.as_ref().unwrap_or(&key.kind), &text);
                set(&key.name, value.map_err(|cause| self.xml.error(cause))?);
            }
        }
        Ok(label)
    }
}

//! GML: nested lists of keys and values, as NetworkX, igraph, Gephi and yEd write them.
//!
//! Edges refer to nodes by `id`. igraph keeps the nodes' names in `name`, and NetworkX in `label`.

use foldhash::HashSet;
use hassedb_graph::{NodeId, Parallel, Property};
use indexmap::IndexMap;
use quick_xml::escape::unescape;
use serde_json::{Map, Value};

use super::draft::Draft;
use super::format::{Format, Read, only_read};
use super::reading::Reading;
use super::scanner::{MAX_DEPTH, Scanner};
use crate::Error;
use crate::error::shown;
use crate::files::{Lines, Member, is_comment};
use crate::tables::values::{list, name};

pub(super) const FORMAT: Format =
    Format { names: &["gml"], extensions: &[], recognise, read: Some(Read::File(read)), write: only_read };

const COMMENT: &[&str] = &["#"];
/// NetworkX writes a list by repeating its key, and puts this before a lone item.
const LIST_START: &str = "_networkx_list_start";

/// The names of the characters of ISO 8859-1 from 160 on, which GML writes as entities.
const LATIN_ENTITIES: &str = "\
    nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 \
    sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc \
    Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve \
    Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute \
    acirc atilde auml aring aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde \
    ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml";

fn recognise(head: &[&str]) -> bool {
    let is_preamble =
        |line: &&&str| is_comment(line) || ["Creator", "Version"].iter().any(|it| line.starts_with(it));
    let mut lines = head.iter().skip_while(is_preamble);
    let rest = lines.next().and_then(|line| line.strip_prefix("graph")).map(str::trim_start);
    rest.is_some_and(|rest| {
        rest.starts_with('[') || rest.is_empty() && lines.next().is_some_and(|it| it.starts_with('['))
    })
}

enum Entry {
    Plain(Property),
    Nested(Entries),
}

type Entries = Vec<(String, Entry)>;

/// A node or an edge, with the line on which it begins.
struct Element {
    line: u64,
    properties: Vec<(String, Property)>,
}

impl Element {
    fn get(&self, key: &str) -> Option<&Property> {
        self.properties.iter().find(|(own, _)| own == key).map(|(_, value)| value)
    }

    fn take(&mut self, key: &str) -> Option<Property> {
        let position = self.properties.iter().position(|(own, _)| own == key)?;
        Some(self.properties.swap_remove(position).1)
    }

    fn take_text(&mut self, key: &str) -> Option<String> {
        self.take(key).as_ref().map(name)
    }
}

/// The next key of a list, or none at its end.
fn key(text: &mut Scanner, is_nested: bool) -> Result<Option<String>, Error> {
    match text.peek(COMMENT)? {
        None if !is_nested => Ok(None),
        Some(']') if is_nested && text.take("]") => Ok(None),
        Some(first) if first.is_alphabetic() || first == '_' => {
            Ok(Some(text.take_while(|letter| letter.is_alphanumeric() || letter == '_')))
        }
        _ => Err(text.unexpected(if is_nested { "a key or `]`" } else { "a key such as `graph`" })),
    }
}

fn open(text: &mut Scanner) -> Result<(), Error> {
    text.peek(COMMENT)?;
    if text.take("[") { Ok(()) } else { Err(text.unexpected("`[`")) }
}

fn entries(text: &mut Scanner, depth: usize) -> Result<Entries, Error> {
    if depth == MAX_DEPTH {
        return Err(text.lines.error(format!("lists nest more than {MAX_DEPTH} deep")));
    }
    open(text)?;
    let mut entries = Vec::new();
    while let Some(key) = key(text, true)? {
        entries.push((key, value(text, depth + 1)?));
    }
    Ok(entries)
}

fn value(text: &mut Scanner, depth: usize) -> Result<Entry, Error> {
    match text.peek(COMMENT)? {
        None | Some(']') => return Err(text.unexpected("a value")),
        Some('[') => return entries(text, depth).map(Entry::Nested),
        _ => {}
    }
    if text.take("\"") {
        return Ok(Entry::Plain(unescaped(&text.take_until("a quote", |letter| letter == '"')?).into()));
    }
    let word = text.take_while(|letter| !letter.is_whitespace() && letter != ']');
    let is_whole = word.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit());
    match (word.parse(), word.parse()) {
        (Ok(whole), _) => Ok(Entry::Plain(Property::Int(whole))),
        (_, Ok(_)) if is_whole => Ok(Entry::Plain(word.into())),
        (_, Ok(number)) => Ok(Entry::Plain(Property::Float(number))),
        _ => Err(text.lines.error(format!("expected a number or text in quotes, found {}", shown(&word)))),
    }
}

/// Text with its entities replaced. An `&` that begins none stays.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (entity, rest) = piece.split_at(piece.find(';').map_or(0, |end| end + 1));
        let written = format!("&{entity}");
        let latin = LATIN_ENTITIES
            .split(' ')
            .zip('\u{a0}'..)
            .find(|(name, _)| entity.strip_suffix(';') == Some(name));
        match latin {
            Some((_, letter)) => plain.push(letter),
            None => plain += &unescape(&written).unwrap_or(written.as_str().into()),
        }
        plain += rest;
    }
    plain
}

/// The values of each key. One that repeats, or that NetworkX marks so, is a list.
fn grouped(entries: Entries) -> impl Iterator<Item = (String, Vec<Entry>, bool)> {
    let mut groups = IndexMap::<String, Vec<Entry>, foldhash::fast::RandomState>::default();
    entries.into_iter().for_each(|(key, entry)| groups.entry(key).or_default().push(entry));
    groups.into_iter().map(|(key, mut values)| {
        let is_list = values.len() > 1;
        values.retain(|entry| !matches!(entry, Entry::Plain(Property::Text(text)) if &**text == LIST_START));
        let is_list = is_list || values.is_empty();
        (key, values, is_list)
    })
}

impl Entry {
    fn into_json(self) -> Value {
        let member = |(key, values, is_list): (String, Vec<Self>, bool)| {
            let mut values: Vec<_> = values.into_iter().map(Self::into_json).collect();
            (key, if is_list { values.into() } else { values.remove(0) })
        };
        match self {
            Self::Plain(value) => value.to_json(),
            Self::Nested(entries) => grouped(entries).map(member).collect::<Map<_, _>>().into(),
        }
    }

    /// A nested list is JSON text.
    fn into_property(self) -> Property {
        if let Self::Plain(value) = self { value } else { self.into_json().to_string().into() }
    }
}

fn element(line: u64, entries: Entries) -> Element {
    let property = |(key, values, is_list): (String, Vec<Entry>, bool)| {
        let mut values: Vec<_> = values.into_iter().map(Entry::into_property).collect();
        (key, if is_list { list(values) } else { values.remove(0) })
    };
    Element { line, properties: grouped(entries).map(property).collect() }
}

fn read(lines: Lines, _: &Member, reading: &mut Reading) -> Result<(), Error> {
    let mut text = Scanner::new(lines);
    while let Some(key) = key(&mut text, false)? {
        if key == "graph" {
            read_graph(&mut text, reading)?;
        } else {
            value(&mut text, 0)?;
        }
    }
    Ok(())
}

fn read_graph(text: &mut Scanner, reading: &mut Reading) -> Result<(), Error> {
    open(text)?;
    let (mut nodes, mut edges, mut own, first_line) =
        (Vec::new(), Vec::new(), Vec::new(), text.lines.number());
    while let Some(key) = key(text, true)? {
        let line = text.lines.number();
        match key.as_str() {
            "node" => nodes.push(element(line, entries(text, 1)?)),
            "edge" => edges.push(element(line, entries(text, 1)?)),
            _ => own.push((key, value(text, 1)?)),
        }
    }
    let fail = |line: u64, cause: String| Error::at(text.lines.place(), line, cause);

    let mut own = element(first_line, own);
    let [declared, multigraph] =
        ["directed", "multigraph"].map(|key| own.take_text(key).map(|flag| flag != "0"));
    let mut draft = Draft::new(reading.direction(declared).map_err(|cause| fail(first_line, cause))?);
    own.properties.into_iter().for_each(|(key, value)| draft.graph.set_property(&key, value));
    if multigraph == Some(true) {
        draft.graph.set_parallel(Parallel::Keep);
    }

    let [node_label, edge_label] = reading.label_names();
    let is_label_asked = reading.options.node_label.is_some() || reading.options.label.is_some();
    let names = take_names(&mut nodes, is_label_asked.then_some(node_label));
    for mut node in nodes {
        let id = node.take_text("id").ok_or_else(|| fail(node.line, "a `node` has no `id`".into()))?;
        let added = draft.declare(&id, &node.take_text(node_label).unwrap_or_default());
        let added = added.ok_or_else(|| fail(node.line, format!("node {} is declared twice", shown(&id))))?;
        node.properties
            .into_iter()
            .for_each(|(key, value)| draft.graph.set_node_property(added, &key, value));
    }
    for mut edge in edges {
        let [source, target] = ["source", "target"].map(|end| {
            let id =
                edge.take_text(end).ok_or_else(|| fail(edge.line, format!("an `edge` has no `{end}`")))?;
            draft.find(&id).ok_or_else(|| {
                fail(edge.line, format!("edge names node {}, which the graph does not declare", shown(&id)))
            })
        });
        if multigraph == Some(true) && matches!(edge.get("key"), Some(Property::Int(_))) {
            edge.take("key");
        }
        let added = draft.graph.add_edge(source?, target?, &edge.take_text(edge_label).unwrap_or_default());
        edge.properties
            .into_iter()
            .for_each(|(key, value)| draft.graph.set_edge_property(added, &key, value));
    }
    let mut graph = draft.into_graph();
    (0..).zip(names).for_each(|(node, name)| graph.set_node_name(NodeId(node), &name));
    reading.emit(graph, &text.lines)
}

/// The nodes' `label`, or else their `name`, if each has one of its own and it is not to be their label.
fn take_names(nodes: &mut [Element], label: Option<&str>) -> Vec<String> {
    for key in ["label", "name"].into_iter().filter(|&key| Some(key) != label) {
        let names: Vec<_> = nodes.iter().filter_map(|node| node.get(key)).map(name).collect();
        if names.iter().filter(|name| !name.is_empty()).collect::<HashSet<_>>().len() == nodes.len() {
            if key == "label" {
                nodes.iter_mut().for_each(|node| drop(node.take(key)));
            }
            return names;
        }
    }
    Vec::new()
}

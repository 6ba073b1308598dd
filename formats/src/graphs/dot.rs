//! Graphviz's DOT. Attributes are properties, defaults apply as in Graphviz, and subgraphs are flattened.

use foldhash::HashMap;
use hassedb_graph::{NodeId, Parallel, Property};
use indexmap::{IndexMap, IndexSet};

use super::draft::Draft;
use super::format::{Format, Read, only_read};
use super::reading::Reading;
use super::scanner::{MAX_DEPTH, Scanner};
use crate::Error;
use crate::error::shown;
use crate::files::{Expansion, Lines, Member, is_comment};
use crate::tables::inference::lone_value;

pub(super) const FORMAT: Format = Format {
    names: &["dot"],
    extensions: &["gv"],
    recognise,
    read: Some(Read::File(read)),
    write: only_read,
};

/// What an edge or a value takes in memory beside its text.
const ITEM_BYTES: u64 = 32;

fn recognise(head: &[&str]) -> bool {
    let mut lines = head.iter().filter(|line| !is_comment(line)).peekable();
    if lines.peek().is_some_and(|line| line.starts_with("/*")) {
        lines.find(|line| line.ends_with("*/"));
    }
    let start = lines
        .take(2)
        .map(|line| line.chars().take(256).collect::<String>())
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase();
    let Some((words, _)) = start.split_once('{') else { return false };
    let words: Vec<_> = words.strip_prefix("strict").unwrap_or(words).split_whitespace().collect();
    matches!(words[..], ["graph" | "digraph", ref name @ ..] if name.len() < 2 || name[0].starts_with('"'))
}

#[derive(PartialEq)]
enum Token {
    Keyword(&'static str),
    Id(String),
    Mark(&'static str),
    End,
}

type Attributes = IndexMap<String, String>;
type Nodes = IndexSet<NodeId>;

#[derive(Clone, Default)]
struct Defaults {
    node: Attributes,
    edge: Attributes,
}

/// Tokens, with one looked ahead.
struct Tokens {
    text: Scanner,
    next: Token,
}

impl Tokens {
    fn peek_character(&mut self) -> Result<Option<char>, Error> {
        loop {
            let next = self.text.peek(&["//", "#"])?;
            if !self.text.take("/*") {
                return Ok(next);
            }
            let mut previous = ' ';
            self.text.take_until("a comment", |letter| {
                std::mem::replace(&mut previous, letter) == '*' && letter == '/'
            })?;
        }
    }

    fn scan(&mut self) -> Result<Token, Error> {
        const MARKS: [&str; 10] = ["--", "->", "{", "}", "[", "]", ";", ",", "=", ":"];
        const KEYWORDS: [&str; 6] = ["strict", "graph", "digraph", "subgraph", "node", "edge"];

        let Some(first) = self.peek_character()? else { return Ok(Token::End) };
        if let Some(mark) = MARKS.into_iter().find(|mark| self.text.take(mark)) {
            return Ok(Token::Mark(mark));
        } else if first == '"' {
            return self.quoted().map(Token::Id);
        } else if self.text.take("<") {
            let mut depth = 1;
            let closes = |letter| {
                depth += i64::from(letter == '<') - i64::from(letter == '>');
                depth == 0
            };
            return self.text.take_until("a `<`", closes).map(Token::Id);
        }
        let mut is_first = true;
        let word = self.text.take_while(|letter| {
            let is_sign = std::mem::take(&mut is_first) && letter == '-';
            is_sign || letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.') || !letter.is_ascii()
        });
        if word.is_empty() {
            return Err(self.text.unexpected("a name or a mark of DOT"));
        }
        Ok(KEYWORDS
            .into_iter()
            .find(|it| it.eq_ignore_ascii_case(&word))
            .map_or(Token::Id(word), Token::Keyword))
    }

    /// Texts in quotes, joined by `+`.
    fn quoted(&mut self) -> Result<String, Error> {
        let mut joined = String::new();
        while self.text.take("\"") {
            let mut is_escaped = false;
            let closes = |letter| {
                let closes = letter == '"' && !is_escaped;
                is_escaped = letter == '\\' && !is_escaped;
                closes
            };
            let text = self.text.take_until("a quote", closes)?;
            joined += &text.replace("\\\"", "\"").replace("\\\r\n", "").replace("\\\n", "");
            self.peek_character()?;
            if !self.text.take("+") {
                return Ok(joined);
            }
            self.peek_character()?;
        }
        Err(self.text.unexpected("text in quotes after `+`"))
    }

    /// Passes over a token if it comes next.
    fn take(&mut self, token: Token) -> Result<bool, Error> {
        let is_next = self.next == token;
        if is_next {
            self.next = self.scan()?;
        }
        Ok(is_next)
    }

    fn take_id(&mut self) -> Result<Option<String>, Error> {
        let Token::Id(id) = &mut self.next else { return Ok(None) };
        let id = std::mem::take(id);
        self.next = self.scan()?;
        Ok(Some(id))
    }

    fn id(&mut self, what: &str) -> Result<String, Error> {
        self.take_id()?.ok_or_else(|| self.unexpected(what))
    }

    fn expect(&mut self, mark: &'static str) -> Result<(), Error> {
        if self.take(Token::Mark(mark))? { Ok(()) } else { Err(self.unexpected(&format!("`{mark}`"))) }
    }

    fn unexpected(&self, what: &str) -> Error {
        match &self.next {
            Token::End => self.text.unexpected(what),
            Token::Id(word) => self.text.lines.error(format!("expected {what}, found {}", shown(word))),
            Token::Keyword(word) | Token::Mark(word) => {
                self.text.lines.error(format!("expected {what}, found `{word}`"))
            }
        }
    }

    /// Any number of lists in square brackets.
    fn attributes(&mut self) -> Result<Attributes, Error> {
        let mut attributes = Attributes::new();
        while self.take(Token::Mark("["))? {
            while !self.take(Token::Mark("]"))? {
                let name = self.id("an attribute or `]`")?;
                let value =
                    if self.take(Token::Mark("="))? { self.id("a value")? } else { "true".to_owned() };
                attributes.insert(name, value);
                _ = self.take(Token::Mark(","))? || self.take(Token::Mark(";"))?;
            }
        }
        Ok(attributes)
    }
}

/// One graph that is being read.
struct Parser<'a, 'r> {
    tokens: &'a mut Tokens,
    reading: &'a mut Reading<'r>,
    /// Defaults and edges between subgraphs make values that take no bytes in the file.
    expansion: &'a mut Expansion,
    draft: Draft,
    has_arrows: bool,
    /// In a strict graph, the one edge between two nodes.
    strict_edges: Option<HashMap<[NodeId; 2], usize>>,
    subgraphs: HashMap<String, Nodes>,
}

fn read(lines: Lines, member: &Member, reading: &mut Reading) -> Result<(), Error> {
    let mut tokens = Tokens { text: Scanner::new(lines), next: Token::End };
    let mut expansion = Expansion::of(member.size);
    tokens.next = tokens.scan()?;
    while tokens.next != Token::End {
        let is_strict = tokens.take(Token::Keyword("strict"))?;
        let has_arrows = tokens.take(Token::Keyword("digraph"))?;
        if !has_arrows && !tokens.take(Token::Keyword("graph"))? {
            return Err(tokens.unexpected("`graph` or `digraph`"));
        }
        let mut draft =
            Draft::new(reading.direction(Some(has_arrows)).map_err(|cause| tokens.text.lines.error(cause))?);
        draft.graph.set_property("name", tokens.take_id()?.filter(|name| !name.is_empty()));
        // A graph that is not strict is a multigraph. Opposite arrows are parallel only once they are dropped.
        if !is_strict && (!has_arrows || reading.options.directed != Some(false)) {
            draft.graph.set_parallel(Parallel::Keep);
        }
        let (strict_edges, subgraphs) = (is_strict.then(HashMap::default), HashMap::default());
        let mut parser = Parser {
            tokens: &mut tokens,
            reading,
            expansion: &mut expansion,
            draft,
            has_arrows,
            strict_edges,
            subgraphs,
        };
        parser.body(Defaults::default(), 0)?;
        let graph = parser.draft.into_graph();
        reading.emit(graph, &tokens.text.lines)?;
        tokens.take(Token::Mark(";"))?;
    }
    Ok(())
}

impl Parser<'_, '_> {
    fn spend(&mut self, items: usize, attributes: &Attributes) -> Result<(), Error> {
        let bytes: u64 = attributes.values().map(|value| ITEM_BYTES + value.len() as u64).sum();
        let too_many = |_| {
            self.tokens
                .text
                .lines
                .error("defaults and subgraphs make too many edges and values for a file of this size")
        };
        self.expansion.spend((items as u64).saturating_mul(ITEM_BYTES + bytes)).map_err(too_many)
    }

    fn value(&self, name: &str, text: &str) -> Property {
        if self.reading.options.is_text(name) && !text.is_empty() { text.into() } else { lone_value(text) }
    }

    /// Statements in braces. Returns the nodes that a subgraph names.
    fn body(&mut self, mut defaults: Defaults, depth: usize) -> Result<Nodes, Error> {
        if depth == MAX_DEPTH {
            return Err(self.tokens.text.lines.error(format!("subgraphs nest more than {MAX_DEPTH} deep")));
        }
        self.tokens.expect("{")?;
        let mut members = Nodes::new();
        while !self.tokens.take(Token::Mark("}"))? {
            if self.tokens.take(Token::Keyword("node"))? {
                defaults.node.extend(self.tokens.attributes()?);
            } else if self.tokens.take(Token::Keyword("edge"))? {
                defaults.edge.extend(self.tokens.attributes()?);
            } else if self.tokens.take(Token::Keyword("graph"))? {
                let attributes = self.tokens.attributes()?;
                self.set_own(attributes, depth);
            } else if !self.tokens.take(Token::Mark(";"))? {
                let chain = self.statement(&defaults, depth)?;
                if depth > 0 {
                    members.extend(chain.into_iter().flatten());
                }
            }
        }
        Ok(members)
    }

    fn set_own(&mut self, attributes: Attributes, depth: usize) {
        for (name, text) in attributes.iter().filter(|_| depth == 0) {
            self.draft.graph.set_property(name, self.value(name, text));
        }
    }

    /// A statement of nodes, of edges, or of one attribute. Returns the groups of nodes that it names.
    fn statement(&mut self, defaults: &Defaults, depth: usize) -> Result<Vec<Vec<NodeId>>, Error> {
        let mut id = self.tokens.take_id()?;
        if self.tokens.next == Token::Mark("=")
            && let Some(name) = id.take()
        {
            self.tokens.expect("=")?;
            let value = self.tokens.id("a value")?;
            self.set_own([(name, value)].into(), depth);
            return Ok(Vec::new());
        }
        let is_node = id.is_some();
        let mut chain = vec![self.group(id, defaults, depth)?];
        let [arrow, other] = if self.has_arrows { ["->", "--"] } else { ["--", "->"] };
        while self.tokens.take(Token::Mark(arrow))? {
            let id = self.tokens.take_id()?;
            chain.push(self.group(id, defaults, depth)?);
        }
        if self.tokens.next == Token::Mark(other) {
            return Err(self
                .tokens
                .unexpected(&format!("`{arrow}`, which joins nodes in this kind of graph")));
        }
        let attributes = self.tokens.attributes()?;
        if is_node && chain.len() == 1 {
            chain[0].iter().try_for_each(|&node| self.set_node(node, &attributes))?;
        }
        for pair in chain.windows(2) {
            let count = pair[0].len().saturating_mul(pair[1].len());
            self.spend(count, &defaults.edge).and_then(|()| self.spend(count, &attributes))?;
            for &source in &pair[0] {
                pair[1]
                    .iter()
                    .for_each(|&target| self.add_edge([source, target], &defaults.edge, &attributes));
            }
        }
        Ok(chain)
    }

    /// Nodes between commas, the first of which is `id`; or else a subgraph.
    fn group(&mut self, id: Option<String>, defaults: &Defaults, depth: usize) -> Result<Vec<NodeId>, Error> {
        let Some(mut id) = id else { return self.subgraph(defaults, depth) };
        let mut nodes = Vec::new();
        loop {
            // A port only says where on the node an edge is drawn.
            while self.tokens.take(Token::Mark(":"))? {
                self.tokens.id("a port")?;
            }
            if let Some(node) = self.draft.declare(&id, "") {
                self.set_node(node, &defaults.node)?;
            }
            nodes.push(self.draft.node(&id));
            if !self.tokens.take(Token::Mark(","))? {
                return Ok(nodes);
            }
            id = self.tokens.id("a node")?;
        }
    }

    fn subgraph(&mut self, defaults: &Defaults, depth: usize) -> Result<Vec<NodeId>, Error> {
        let name = match self.tokens.take(Token::Keyword("subgraph"))? {
            true => self.tokens.take_id()?,
            false if self.tokens.next == Token::Mark("{") => None,
            false => return Err(self.tokens.unexpected("a node, a subgraph or `}`")),
        };
        self.spend(1, &defaults.node).and_then(|()| self.spend(1, &defaults.edge))?;
        let members = self.body(defaults.clone(), depth + 1)?;
        let Some(name) = name else { return Ok(members.into_iter().collect()) };
        let place = self.tokens.text.lines.place();
        self.reading
            .note(format!("{place}: subgraphs were flattened, and their names and attributes left out"));
        let all = self.subgraphs.entry(name).or_default();
        all.extend(members);
        let nodes: Vec<_> = all.iter().copied().collect();
        self.spend(nodes.len(), &Attributes::new()).map(|()| nodes)
    }

    fn set_node(&mut self, node: NodeId, attributes: &Attributes) -> Result<(), Error> {
        self.spend(1, attributes)?;
        for (name, text) in attributes {
            if name != self.reading.label_names()[0] {
                self.draft.graph.set_node_property(node, name, self.value(name, text));
            } else {
                // `\N` stands for the node's name, and is Graphviz's default.
                self.draft.graph.set_node_label(node, if text == "\\N" { "" } else { text });
            }
        }
        Ok(())
    }

    fn add_edge(&mut self, [source, target]: [NodeId; 2], defaults: &Attributes, attributes: &Attributes) {
        let ends = if self.has_arrows || source <= target { [source, target] } else { [target, source] };
        let new = self.draft.graph.edge_count();
        let edge = self.strict_edges.as_mut().map_or(new, |edges| *edges.entry(ends).or_insert(new));
        if edge == new {
            self.draft.graph.add_edge(source, target, "");
        }
        for (name, text) in defaults.iter().filter(|_| edge == new).chain(attributes) {
            if name == self.reading.label_names()[1] {
                self.draft.graph.set_edge_label(edge, text);
            } else {
                self.draft.graph.set_edge_property(edge, name, self.value(name, text));
            }
        }
    }
}

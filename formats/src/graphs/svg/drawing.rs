//! The SVG elements of one graph.

use std::fmt::{self, Write};

use hassedb_graph::{Edge, Graph, GraphView, NodeId};
use indexmap::IndexSet;

use super::layout::layout;
use super::point::Point;
use crate::Marks;
use crate::escape::Escaped;

/// In pixels, the length of an ordinary edge and the radius of a node.
const UNIT: f32 = 40.0;
const RADIUS: f32 = 11.0;
const LOOP: f32 = 40.0;
/// The most letters that fit inside a node; longer text goes outside it.
const INSIDE: usize = 3;
const LONGEST_TEXT: usize = 20;
/// With more edges than this they are drawn thin, and without their labels.
const CROWDED_EDGES: usize = 300;

/// The colours that chemists expect.
const ELEMENTS: [(&str, &str); 9] = [
    ("C", "#d5d9de"),
    ("H", "#ffffff"),
    ("N", "#93b8f9"),
    ("O", "#f79a93"),
    ("S", "#f5dd6b"),
    ("P", "#f9bc7a"),
    ("F", "#bfe8a6"),
    ("Cl", "#8fd8a0"),
    ("Br", "#d3a58c"),
];
const COLOURS: [&str; 12] = [
    "#9ecae1", "#fdbe85", "#a1d99b", "#f4a6c0", "#c5b0e5", "#f2e085", "#8fdcd4", "#d7b5a0", "#c9d98a",
    "#aab4f0", "#f29e8e", "#cfcfcf",
];

/// Gives a label the same colour in every graph of a picture.
#[derive(Default)]
pub(super) struct Palette(IndexSet<String>);

impl Palette {
    fn colour(&mut self, label: Option<&str>) -> &'static str {
        let Some(label) = label else { return "#dbe7f5" };
        match ELEMENTS.iter().find(|(element, _)| *element == label) {
            Some((_, colour)) => colour,
            None => COLOURS[self.0.insert_full(label.to_owned()).0 % COLOURS.len()],
        }
    }
}

/// Elements that fill the box from the origin to `size`.
pub(super) struct Drawing {
    pub elements: String,
    pub size: Point,
    /// Where the nodes are.
    pub points: Vec<Point>,
}

struct Pen<'a> {
    graph: &'a Graph,
    positions: Vec<Point>,
    out: String,
}

pub(super) fn draw(graph: &Graph, marks: &Marks, palette: &mut Palette) -> Result<Drawing, fmt::Error> {
    let view = graph.view();
    let longest = view.nodes().filter_map(|node| texts(graph, node).1).map(|text| text.chars().count()).max();
    let text_width = 5.6 * longest.unwrap_or(0) as f32;
    let has_loop = view.edges().any(|edge| edge.source == edge.target);
    let has_long_labels =
        view.edges().any(|edge| graph.edge_label(edge).is_some_and(|label| label.len() > 2));
    let is_busy = longest.is_some() || has_long_labels;
    let unit = UNIT
        * if is_busy {
            2.0
        } else if graph.is_directed() || view.outgoing().has_labels() {
            1.25
        } else {
            1.0
        };
    let border = if has_loop { LOOP + 12.0 } else { RADIUS + 16.0 };
    let margin = Point::new(border.max(text_width / 2.0 + 4.0), border);

    let (positions, size) = layout(view);
    let positions = positions.into_iter().map(|point| point * unit + margin).collect();
    let mut pen = Pen { graph, positions, out: String::new() };
    let is_plain = marks.nodes.is_empty() && marks.edges.is_empty();
    let edge_marks = flags(graph.edge_count(), marks.edges.iter().map(|edge| edge.index()));
    let node_marks = flags(graph.node_count(), marks.nodes.iter().map(|node| node.index()));
    let ranks = ranks(view);
    let layers = [(false, if is_plain { "plain" } else { "muted" }), (true, "marked")];
    for (marked, class) in layers {
        let thin = if graph.edge_count() > CROWDED_EDGES && !marked { " thin" } else { "" };
        writeln!(pen.out, r#"<g class="edges {class}{thin}">"#)?;
        for (id, edge) in view.edges().enumerate().filter(|&(id, _)| edge_marks[id] == marked) {
            pen.edge(edge, ranks[id], thin.is_empty())?;
        }
        pen.out.push_str("</g>\n");
    }
    for (marked, class) in layers {
        writeln!(pen.out, r#"<g class="nodes {class}">"#)?;
        for node in view.nodes().filter(|node| node_marks[node.index()] == marked) {
            pen.node(node, palette.colour(graph.node_label(node)))?;
        }
        pen.out.push_str("</g>\n");
    }
    Ok(Drawing { elements: pen.out, size: size * unit + margin * 2.0, points: pen.positions })
}

/// An edge's position among those between the same two nodes, either way round.
#[derive(Clone, Copy)]
struct Rank {
    position: usize,
    among: usize,
}

fn ranks(view: GraphView) -> Vec<Rank> {
    let edges: Vec<_> = view.edges().collect();
    let mut ranks = Vec::new();
    for parallel in edges.chunk_by(|a, b| (a.source, a.target) == (b.source, b.target)) {
        let Edge { source, target, .. } = parallel[0];
        let has_opposite = view.is_directed() && source != target;
        let opposite = if has_opposite { view.edges_between(target, source).len() } else { 0 };
        ranks.extend((0..parallel.len()).map(|position| Rank { position, among: parallel.len() + opposite }));
    }
    ranks
}

fn flags(count: usize, positions: impl Iterator<Item = usize>) -> Vec<bool> {
    let mut flags = vec![false; count];
    positions.filter(|&position| position < count).for_each(|position| flags[position] = true);
    flags
}

/// The text inside a node and the text outside it: its label, its name, or both.
fn texts(graph: &Graph, node: NodeId) -> (Option<String>, Option<String>) {
    let label = graph.node_label(node).map(str::to_owned);
    let name = (label.is_none() || !graph.node_names.is_empty()).then(|| graph.node_name(node));
    let mut texts = label.into_iter().chain(name).peekable();
    let inside = texts.next_if(|text| text.chars().count() <= INSIDE);
    let outside: Vec<_> = texts.map(|text| shortened(&text, LONGEST_TEXT)).collect();
    (inside, (!outside.is_empty()).then(|| outside.join(": ")))
}

impl Pen<'_> {
    fn node(&mut self, node: NodeId, colour: &str) -> fmt::Result {
        let (at, name) = (self.positions[node.index()], self.graph.node_name(node));
        write!(self.out, r#"<g transform="translate({at})"><title>{}</title>"#, Escaped(&name))?;
        write!(
            self.out,
            r#"<circle r="{RADIUS}" fill="white"/><circle class="disc" r="{RADIUS}" fill="{colour}"/>"#
        )?;
        let (inside, outside) = texts(self.graph, node);
        if let Some(text) = inside {
            let size = if text.chars().count() == INSIDE { 9 } else { 11 };
            write!(self.out, r#"<text y="3.7" font-size="{size}">{}</text>"#, Escaped(&text))?;
        }
        if let Some(text) = outside {
            // The text goes below the node, unless it would cover less of an edge above.
            let steepest =
                |side: f32| self.directions(node).map(|toward| toward.y * side).fold(0.5, f32::max);
            let side = if steepest(1.0) <= steepest(-1.0) { 1.0 } else { -1.0 };
            caption(&mut self.out, Point::new(0.0, side * (RADIUS + 8.0)), &text)?;
        }
        writeln!(self.out, "</g>")
    }

    /// The directions in which a node's neighbours lie.
    fn directions(&self, node: NodeId) -> impl Iterator<Item = Point> {
        let view = self.graph.view();
        let others = view.outgoing().neighbors(node).iter().chain(view.incoming().neighbors(node));
        let toward =
            move |other: &NodeId| (self.positions[other.index()] - self.positions[node.index()]).unit();
        others.filter(move |&&other| other != node).map(toward)
    }

    fn edge(&mut self, edge: Edge, rank: Rank, is_labelled: bool) -> fmt::Result {
        let (from, to) = (self.positions[edge.source.index()], self.positions[edge.target.index()]);
        let [leaving, arriving] = self.controls(edge, rank);
        let heading = (to - arriving).unit();
        let (start, tip) = (from + (leaving - from).unit() * RADIUS, to - heading * RADIUS);
        let end = if self.graph.is_directed() { tip - heading * 7.0 } else { tip };
        if edge.source != edge.target && rank.among == 1 {
            write!(self.out, r#"<path d="M{start}L{end}"/>"#)?;
        } else {
            write!(self.out, r#"<path d="M{start}C{leaving} {arriving} {end}"/>"#)?;
        }
        if self.graph.is_directed() {
            let wing = heading.turned(Point::new(0.0, 1.0)) * 3.5;
            write!(self.out, r#"<path class="arrow" d="M{tip}L{}L{}Z"/>"#, end + wing, end - wing)?;
        }
        if let Some(label) = self.graph.edge_label(edge).filter(|_| is_labelled) {
            let middle = (start + end + (leaving + arriving) * 3.0) * 0.125;
            caption(&mut self.out, middle, &shortened(label, LONGEST_TEXT))?;
        }
        writeln!(self.out)
    }

    /// The inner points of the edge's cubic curve. Parallel edges fan out, and a loop faces free space.
    fn controls(&self, edge: Edge, rank: Rank) -> [Point; 2] {
        let (from, to) = (self.positions[edge.source.index()], self.positions[edge.target.index()]);
        let fan = rank.position as f32 - (rank.among - 1) as f32 / 2.0;
        if edge.source != edge.target {
            let bend = (to - from).unit().turned(Point::new(0.0, 1.0)) * (22.0 * fan);
            return [0.33, 0.67].map(|share| from + (to - from) * share + bend);
        }
        let away = self.directions(edge.source).fold(Point::default(), |sum, toward| sum - toward).unit();
        [-0.55, 0.55].map(|side| from + away.turned(Point::at_angle(1.3 * fan + side)) * (1.2 * LOOP))
    }
}

/// Small text that stays readable over lines.
pub(super) fn caption(out: &mut String, at: Point, text: &str) -> fmt::Result {
    let (x, y, text) = (at.x, at.y + 3.3, Escaped(text));
    write!(out, r#"<text class="small halo" x="{x:.1}" y="{y:.1}">{text}</text>"#)?;
    write!(out, r#"<text class="small" x="{x:.1}" y="{y:.1}">{text}</text>"#)
}

pub(super) fn shortened(text: &str, letters: usize) -> String {
    match text.chars().nth(letters) {
        Some(_) => text.chars().take(letters.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

//! About how many nanoseconds nested loops take.

use crate::loops::{End, Loop, Source};
use crate::skeleton::Statistics;

/// Loops are planned for a network with hubs and clusters. Where there are none, any plan is cheap.
pub(crate) const TYPICAL: Statistics =
    Statistics { nodes: 50_000.0, degree: [12.0, 150.0], triangles: [12.0, 40.0], lower_degrees: 2e7 };
/// A message is also cleared.
pub(crate) const MESSAGE_FACTOR: f64 = 1.5;
/// To start a loop.
const CALL: f64 = 16.0;
/// The share of images that have one more link.
const LINKED: f64 = 0.35;

/// What decides the cost of a loop, apart from the graph.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outlook {
    pub source: Source,
    /// The loops around it.
    pub depth: u32,
    /// Whether any bound node is linked to its own.
    pub is_near: bool,
    /// How many links to bound nodes must hold, and whether two of those nodes are linked.
    pub links: i32,
    pub closes_triangle: bool,
    /// The bound twins that its image keeps in order with.
    pub twins: u32,
    /// Whether the loop just outside marks its arcs for it.
    pub marks_last: bool,
    /// The cost for each image of the source.
    pub step: f64,
}

impl Outlook {
    /// What the loop costs without its inner ones, and how many images get to those.
    pub fn estimate(self, statistics: Statistics) -> (f64, f64) {
        let Statistics { nodes, degree, triangles, .. } = statistics;
        let (row, thirds) = (degree[usize::from(self.depth > 1)], triangles[usize::from(self.depth > 2)]);
        let (length, seen_to) = match self.source {
            Source::All => (nodes, 0),
            Source::Row(_) => (row, 1),
            Source::Thirds(..) => (thirds, 2),
            Source::Support if self.is_near => (row / 2.0, 1),
            Source::Support => ((row * degree[1]).min(nodes) / 2.0, 0),
        };
        let of_two = if self.closes_triangle { thirds } else { 1.0 + thirds / 4.0 };
        let images = if self.links <= seen_to { length } else { of_two * LINKED.powi(self.links - 2) };
        let (orders, marking) = (f64::from(1 + self.twins), if self.marks_last { 2.0 * row } else { 0.0 });
        (CALL + marking + self.step * length / orders, images.min(length) / orders)
    }
}

impl Loop {
    pub fn cost(&self, statistics: Statistics) -> f64 {
        let (own, images) = self.outlook.estimate(statistics);
        let messages: f64 = self.messages.iter().map(|(making, ..)| making.cost(statistics)).sum();
        let sides: f64 = self.sides.iter().map(|(side, _)| side.cost(statistics)).sum();
        let inner = if let End::Inner(inner) = &self.end { inner.cost(statistics) } else { 0.0 };
        own + images * (MESSAGE_FACTOR * messages + sides + inner)
    }
}

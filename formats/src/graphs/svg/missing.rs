//! Draws what a graph lacks over its drawing, in dashes.

use std::fmt::{self, Write};

use super::drawing::{Drawing, caption, shortened};
use super::point::Point;
use crate::Marks;

/// In pixels: how far a missing node lies from its neighbour, its radius, and how far an edge bends.
const STEP: f32 = 38.0;
const RADIUS: f32 = 10.0;
const BEND: f32 = 16.0;
const DIRECTIONS: usize = 16;
const LONGEST_TEXT: usize = 12;

pub(super) fn add(drawing: Drawing, marks: &Marks, is_directed: bool) -> Result<Drawing, fmt::Error> {
    if marks.missing_nodes.is_empty() && marks.missing_edges.is_empty() {
        return Ok(drawing);
    }
    let own = drawing.points.len();
    let edges = marks.missing_edges.iter().map(|(ends, label)| (ends.map(|end| end.index()), label));
    let mut edges: Vec<_> =
        edges.filter(|(ends, _)| ends.iter().all(|&end| end < own + marks.missing_nodes.len())).collect();
    edges.sort_unstable();
    let points = place(&drawing, marks.missing_nodes.len(), edges.iter().map(|&(ends, _)| ends));

    let margin = Point::new(3.0 * RADIUS, 2.0 * RADIUS);
    let corner = points[own..].iter().fold(Point::default(), |corner, &point| corner.min(point - margin));
    let size = points[own..].iter().fold(drawing.size, |size, &point| size.max(point + margin)) - corner;
    let mut out =
        format!("<g transform=\"translate({})\">\n{}<g class=\"missing\">", corner * -1.0, drawing.elements);
    for parallel in edges.chunk_by(|a, b| a.0 == b.0) {
        for (rank, &(ends, label)) in parallel.iter().enumerate() {
            // An edge between the graph's own nodes bends, so that it hides none.
            let bends = rank + usize::from(ends.iter().all(|&end| end < own) || ends[0] == ends[1]);
            edge(&mut out, ends.map(|end| points[end]), bends as f32 * BEND, label, is_directed)?;
        }
    }
    for (at, label) in points[own..].iter().zip(&marks.missing_nodes) {
        write!(out, r#"<circle transform="translate({at})" r="{RADIUS}"/>"#)?;
        text(&mut out, *at, label)?;
    }
    out.push_str("</g></g>\n");
    Ok(Drawing { elements: out, size, points })
}

/// The places of all nodes. A missing one goes where a neighbour has the most room, or else below the graph.
fn place(drawing: &Drawing, missing: usize, edges: impl Iterator<Item = [usize; 2]>) -> Vec<Point> {
    let own = drawing.points.len();
    let mut points: Vec<_> = drawing.points.iter().copied().map(Some).chain(vec![None; missing]).collect();
    let mut neighbors = vec![Vec::new(); points.len()];
    for [source, target] in edges {
        neighbors[source].push(target);
        neighbors[target].push(source);
    }
    let (mut waiting, mut apart) = (std::collections::VecDeque::from_iter(0..own), 0);
    loop {
        while let Some(near) = waiting.pop_front() {
            for &node in &neighbors[near] {
                if let (None, Some(centre)) = (points[node], points[near]) {
                    let others: Vec<_> = neighbors[node].iter().filter_map(|&other| points[other]).collect();
                    points[node] = Some(roomiest(centre, &points, &others));
                    waiting.push_back(node);
                }
            }
        }
        let Some(node) = points.iter().position(Option::is_none) else {
            return points.into_iter().flatten().collect();
        };
        points[node] = Some(Point::new(STEP * (1 + 2 * apart) as f32, drawing.size.y + STEP));
        apart += 1;
        waiting.push_back(node);
    }
}

/// The place a step from a centre that is farthest from all others and, among equals, nearest to some.
fn roomiest(centre: Point, all: &[Option<Point>], neighbors: &[Point]) -> Point {
    let around: Vec<_> = all
        .iter()
        .flatten()
        .map(|&point| point - centre)
        .filter(|it| (1.0..3.0 * STEP).contains(&it.length()))
        .collect();
    let merit = |offset: &Point| {
        let room = around.iter().map(|&point| (point - *offset).length()).fold(2.0 * STEP, f32::min);
        room - 0.2 * neighbors.iter().map(|&point| (point - centre - *offset).length()).sum::<f32>()
    };
    let offsets = (0..DIRECTIONS)
        .map(|turn| Point::at_angle(std::f32::consts::TAU * turn as f32 / DIRECTIONS as f32) * STEP);
    centre + offsets.max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or_default()
}

fn edge(out: &mut String, [from, to]: [Point; 2], bend: f32, label: &str, is_directed: bool) -> fmt::Result {
    let controls = if (to - from).length() < 1.0 {
        [-1.0, 1.0].map(|side| from + Point::new(side * bend, -STEP * 0.6 - bend))
    } else {
        let across = (to - from).unit().turned(Point::new(0.0, 1.0)) * bend;
        [0.33, 0.67].map(|share| from + (to - from) * share + across)
    };
    let [leaving, arriving] = controls;
    let heading = (to - arriving).unit();
    let tip = if is_directed { to - heading * RADIUS } else { to };
    write!(out, r#"<path d="M{from}C{leaving} {arriving} {tip}"/>"#)?;
    if is_directed {
        let (base, wing) = (tip - heading * 7.0, heading.turned(Point::new(0.0, 1.0)) * 3.5);
        write!(out, r#"<path class="arrow" d="M{tip}L{}L{}Z"/>"#, base + wing, base - wing)?;
    }
    let (middle, across) =
        ((from + to + (leaving + arriving) * 3.0) * 0.125, heading.turned(Point::new(0.0, 1.0)));
    let beside = Point::new(across.x * (5.0 + 2.8 * label.len().min(LONGEST_TEXT) as f32), across.y * 9.0);
    text(out, middle + beside, label)
}

fn text(out: &mut String, at: Point, text: &str) -> fmt::Result {
    if text.is_empty() {
        return Ok(());
    }
    caption(out, at, &shortened(text, LONGEST_TEXT))
}

//! The SVG elements of a molecule, as a skeletal formula.

use std::fmt::{self, Write};

use hassedb_chemistry::{Bond, Element, Molecule, Order, Wedge};
use hassedb_graph::Graph;

use super::drawing::Drawing;
use super::point::Point;
use crate::Marks;

/// In pixels: a bond, the space around the formula and around a symbol, and that between the lines of a bond.
const BOND: f32 = 32.0;
const MARGIN: f32 = 34.0;
const CLEARING: f32 = 9.0;
const SPACING: f32 = 5.0;

const COLOURS: [(&str, &str); 8] = [
    ("N", "#1f5fd6"),
    ("O", "#d92b1f"),
    ("S", "#a88400"),
    ("P", "#d9700f"),
    ("F", "#2b9a3e"),
    ("Cl", "#2b9a3e"),
    ("Br", "#9a4a1f"),
    ("I", "#8a2bb8"),
];

/// The molecule that a graph was made from, in the plane and in Kekulé form, if that can be had.
pub(super) fn flat_molecule(graph: &Graph) -> Option<Molecule> {
    Molecule::from_graph(graph).ok()?.flattened().ok()?.kekulized().ok()
}

struct Pen<'a> {
    molecule: &'a Molecule,
    points: Vec<Point>,
    out: String,
}

pub(super) fn draw(molecule: &Molecule, marks: &Marks) -> Result<Drawing, fmt::Error> {
    let given: Vec<_> =
        molecule.coordinates().iter().map(|&[x, y, _]| Point::new(x as f32, -y as f32)).collect();
    let length = |bond: &Bond| (given[bond.ends[0] as usize] - given[bond.ends[1] as usize]).length();
    let mean = molecule.bonds().iter().map(length).sum::<f32>() / molecule.bonds().len().max(1) as f32;
    let (corner, scale) = (
        given.iter().copied().reduce(Point::min).unwrap_or_default(),
        BOND / if mean > 0.0 { mean } else { 1.5 },
    );
    let margin = Point::new(MARGIN, MARGIN * 0.7);
    let points: Vec<_> = given.iter().map(|&point| (point - corner) * scale + margin).collect();
    let size = points.iter().copied().fold(margin, Point::max) + margin;

    let mut pen = Pen { molecule, points, out: String::new() };
    pen.out.push_str("<g class=\"match\">");
    let atoms = marks.nodes.iter().map(|node| [node.0; 2]);
    for ends in
        atoms.chain(marks.edges.iter().filter_map(|edge| Some(molecule.bonds().get(edge.index())?.ends)))
    {
        pen.line(ends.map(|end| pen.points[end as usize]))?;
    }
    pen.out.push_str("</g>\n<g class=\"bonds\">");
    let wedges = molecule.wedges();
    for bond in molecule.bonds() {
        match wedges.iter().find(|wedge| bond.ends.iter().all(|end| wedge.ends.contains(end))) {
            Some(wedge) => pen.wedge(wedge)?,
            None => pen.bond(bond)?,
        }
    }
    pen.out.push_str("</g>\n<g class=\"atoms\">");
    for atom in 0..molecule.atoms().len() as u32 {
        if pen.has_symbol(atom) {
            pen.symbol(atom)?;
        }
    }
    pen.out.push_str("</g>\n");
    Ok(Drawing { elements: pen.out, size, points: pen.points })
}

impl Pen<'_> {
    fn has_symbol(&self, atom: u32) -> bool {
        let own = self.molecule.atoms()[atom as usize];
        (own.element, own.charge, own.isotope) != (Element::C, 0, 0)
            || self.molecule.neighbors(atom).len() == 0
            || self.molecule.radicals(atom) > 0
    }

    fn line(&mut self, [from, to]: [Point; 2]) -> fmt::Result {
        write!(self.out, r#"<path d="M{from}L{to}"/>"#)
    }

    fn dashes(&mut self, [from, to]: [Point; 2]) -> fmt::Result {
        write!(self.out, r#"<path stroke-dasharray="3 4" d="M{from}L{to}"/>"#)
    }

    /// Where a bond starts and ends, clear of symbols, and the direction across it.
    fn span(&self, [a, b]: [u32; 2]) -> ([Point; 2], Point) {
        let along = (self.points[b as usize] - self.points[a as usize]).unit();
        let end = |atom: u32, sign: f32| {
            self.points[atom as usize] + along * if self.has_symbol(atom) { sign * CLEARING } else { 0.0 }
        };
        ([end(a, 1.0), end(b, -1.0)], along.turned(Point::new(0.0, 1.0)))
    }

    fn bond(&mut self, bond: &Bond) -> fmt::Result {
        let ([from, to], across) = self.span(bond.ends);
        let offsets: &[f32] = match (bond.order, self.inner_side(bond.ends, across)) {
            (Order::Double, Some(side)) => {
                let (inset, shift) = ((to - from) * 0.13, across * (side * SPACING));
                self.line([from + inset + shift, to - inset + shift])?;
                &[0.0]
            }
            (Order::Aromatic, side) => {
                self.dashes([from, to].map(|end| end + across * (side.unwrap_or(1.0) * SPACING)))?;
                &[0.0]
            }
            (Order::Zero, _) => return self.dashes([from, to]),
            (Order::Double, None) => &[-0.5, 0.5],
            (Order::Triple, _) => &[-0.9, 0.0, 0.9],
            (Order::Quadruple, _) => &[-1.2, -0.4, 0.4, 1.2],
            (Order::Dative, _) => {
                let (back, wing) = (to + (from - to).unit() * 6.0, across * 2.5);
                write!(self.out, r#"<path d="M{to}L{}L{}Z"/>"#, back + wing, back - wing)?;
                &[0.0]
            }
            _ => &[0.0],
        };
        offsets
            .iter()
            .try_for_each(|offset| self.line([from, to].map(|end| end + across * (offset * SPACING))))
    }

    /// The side of a double bond that its second line belongs on: that of its ring, or of its substituents.
    fn inner_side(&self, [a, b]: [u32; 2], across: Point) -> Option<f32> {
        const RING_SIZE: usize = 8;

        let side = |atom: u32| {
            let offset = self.points[atom as usize] - self.points[a as usize];
            offset.x * across.x + offset.y * across.y
        };
        if [a, b].iter().any(|&end| self.molecule.neighbors(end).len() == 1) {
            return None;
        }
        // Each atom that a path from `a` has reached, with the path's first step.
        let mut reached: Vec<_> =
            self.molecule.neighbors(a).filter(|&it| it != b).map(|it| (it, it)).collect();
        for _ in 2..RING_SIZE {
            for (atom, first) in reached.clone() {
                for next in self.molecule.neighbors(atom).filter(|&next| next != a) {
                    if next == b {
                        return Some(side(first).signum());
                    }
                    reached.extend((!reached.iter().any(|it| it.0 == next)).then_some((next, first)));
                }
            }
        }
        Some(self.molecule.neighbors(a).chain(self.molecule.neighbors(b)).map(side).sum::<f32>().signum())
    }

    fn wedge(&mut self, wedge: &Wedge) -> fmt::Result {
        let ([from, to], across) = self.span(wedge.ends);
        let rung =
            |share: f32| [1.0, -1.0].map(|sign| from + (to - from) * share + across * (sign * 3.0 * share));
        match rung(1.0) {
            [left, right] if wedge.up => {
                write!(self.out, r#"<path stroke-width="1" d="M{from}L{left}L{right}Z"/>"#)
            }
            _ => (1..=6).try_for_each(|step| self.line(rung(step as f32 / 6.0))),
        }
    }

    /// The element at the atom's place, with its hydrogens on the side that is free of bonds.
    fn symbol(&mut self, atom: u32) -> fmt::Result {
        let (own, at) = (self.molecule.atoms()[atom as usize], self.points[atom as usize]);
        let symbol = own.element.symbol();
        let colour =
            COLOURS.iter().find(|(element, _)| *element == symbol).map_or("#1c2430", |(_, colour)| colour);
        let index = |text: String, rise: i32| match &*text {
            "" => text,
            _ => format!(
                r#"<tspan class="index" dy="{}">{text}</tspan><tspan dy="{rise}">&#8203;</tspan>"#,
                -rise
            ),
        };
        let above_one = |count: u8| if count > 1 { count.to_string() } else { String::new() };
        let hydrogens = if own.hydrogens > 0 {
            format!("H{}", index(above_one(own.hydrogens), -3))
        } else {
            String::new()
        };
        let sign = ["−", "", "+"][(own.charge.signum() + 1) as usize];
        let dots =
            "•".repeat(if own.element.number() <= 18 { self.molecule.radicals(atom) as usize } else { 0 });
        let charge = index(format!("{}{sign}{dots}", above_one(own.charge.unsigned_abs())), 5);
        let isotope = index(if own.isotope == 0 { String::new() } else { own.isotope.to_string() }, 5);

        let pull =
            self.molecule.neighbors(atom).map(|other| self.points[other as usize].x - at.x).sum::<f32>();
        let (before, after) =
            if pull > 1.0 { (hydrogens + &isotope, charge) } else { (isotope, hydrogens + &charge) };
        let half = 1.0 + 4.0 * symbol.len() as f32;
        for (text, anchor, shift) in
            [(&*before, "end", -half), (symbol, "middle", 0.0), (&after, "start", half)]
        {
            if !text.is_empty() {
                let (x, y) = (at.x + shift, at.y + 5.0);
                write!(
                    self.out,
                    r#"<text x="{x:.1}" y="{y:.1}" style="text-anchor:{anchor};fill:{colour}">{text}</text>"#
                )?;
            }
        }
        Ok(())
    }
}

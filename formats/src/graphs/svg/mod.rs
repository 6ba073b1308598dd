//! Pictures: the graphs in a grid, each over a caption, with marked nodes and edges highlighted.

#[cfg(feature = "chemistry")]
mod cores;
mod drawing;
mod layout;
mod missing;
mod point;
#[cfg(feature = "chemistry")]
mod structure;

use std::io::{self, Write};

use self::drawing::{Drawing, Palette, draw, shortened};
use self::point::Point;
use super::format::Format;
use super::writing::{Encoder, Losses, Record};
use crate::escape::Escaped;
use crate::files::Destination;

pub(super) const FORMAT: Format = Format {
    names: &["svg"],
    extensions: &[],
    recognise: |_| false,
    read: None,
    write: |target| {
        Ok(Box::new(Writer {
            out: target.open()?,
            palette: Palette::default(),
            #[cfg(feature = "chemistry")]
            cores: cores::Cores::default(),
            cells: Vec::new(),
            nodes: 0,
            edges: 0,
        }))
    },
};

/// For a whole picture.
const MAX_GRAPHS: usize = 400;
const MAX_NODES: usize = 20_000;
const MAX_EDGES: usize = 100_000;

/// In pixels. A wider picture is shown scaled down.
const SHOWN_WIDTH: f32 = 1600.0;
const LINE_HEIGHT: f32 = 16.0;
const LETTER_WIDTH: f32 = 7.0;
const GAP: f32 = 10.0;
const MAX_CAPTION_LINES: usize = 3;

const STYLE: &str = "\
text{font-family:Helvetica,Arial,sans-serif;text-anchor:middle;fill:#1c2430}
.cell{fill:white;stroke:#dfe3e8}
.small{font-size:10px}
.halo{stroke:white;stroke-width:4;stroke-linejoin:round}
.edges path{fill:none;stroke:#66707c;stroke-width:1.5}
.edges .arrow{fill:#66707c;stroke-width:0}
.edges text{fill:#4a5460}
.thin path{stroke-width:1;stroke-opacity:.45}
.disc{stroke:#4a5460;stroke-width:1}
.muted path{stroke:#c6ccd3}
.muted .arrow{fill:#c6ccd3}
.muted .disc{fill-opacity:.35;stroke:#c6ccd3}
.muted text{fill:#8c949e}
.marked path,.marked .disc{stroke:#d9480f;stroke-width:3}
.marked .arrow{fill:#d9480f;stroke-width:1.5}
.marked text{font-weight:bold}
.missing path,.missing circle{fill:none;stroke:#1971c2;stroke-width:2;stroke-dasharray:4 3}
.missing circle{fill:white}
.missing .arrow{fill:#1971c2;stroke:none}
.missing text{fill:#1971c2}
.match{stroke:#ffd3b0;stroke-width:17;stroke-linecap:round}
.bonds{fill:#1c2430;stroke:#1c2430;stroke-width:1.5;stroke-linecap:round}
.atoms text{font-size:14px}
.atoms .index{font-size:10px}";

struct Writer {
    out: Destination,
    palette: Palette,
    #[cfg(feature = "chemistry")]
    cores: cores::Cores,
    /// Each with its caption.
    cells: Vec<(Drawing, String)>,
    nodes: usize,
    edges: usize,
}

impl Encoder for Writer {
    fn write(&mut self, record: &Record, _: &mut Losses) -> io::Result<()> {
        let graph = record.graph;
        self.nodes += graph.node_count() + record.marks.missing_nodes.len();
        self.edges += graph.edge_count() + record.marks.missing_edges.len();
        if self.cells.len() == MAX_GRAPHS || self.nodes > MAX_NODES || self.edges > MAX_EDGES {
            return Err(io::Error::other(format!(
                "a picture holds at most {MAX_GRAPHS} graphs, {MAX_NODES} nodes and {MAX_EDGES} edges; \
                 draw fewer graphs with LIMIT, or a part of one with neighborhood(n, hops)"
            )));
        }
        let caption = match (record.marks.caption.as_str(), graph.properties.get("name")) {
            ("", Some(name)) => name.to_string(),
            (caption, _) => caption.to_owned(),
        };
        let drawing = match graph.kind {
            #[cfg(feature = "chemistry")]
            hassedb_graph::Kind::Molecule if let Some(mut molecule) = structure::flat_molecule(graph) => {
                self.cores.align(&mut molecule, record.marks);
                structure::draw(&molecule, record.marks)
            }
            _ => draw(graph, record.marks, &mut self.palette),
        };
        let drawing = drawing.and_then(|drawing| missing::add(drawing, record.marks, graph.is_directed()));
        self.cells.push((drawing.map_err(io::Error::other)?, caption));
        Ok(())
    }

    fn finish(mut self: Box<Self>, _: &mut Losses) -> io::Result<()> {
        let count = self.cells.len().max(1);
        let area = Point::new(self.typical(|size| size.x).max(200.0), self.typical(|size| size.y).max(120.0));
        // Captions and gaps keep their size on the screen when the picture is scaled down.
        let columns = ((1.3 * count as f32 * area.y / area.x).sqrt().round() as usize).clamp(1, count);
        let zoom = (columns as f32 * area.x / SHOWN_WIDTH).clamp(1.0, (area.x / 200.0).max(1.0));
        let area = area * (1.0 / zoom);
        let lines = self.cells.iter().map(|(_, caption)| wrapped(caption, area.x).len()).max().unwrap_or(1);
        let height = area.y + GAP + LINE_HEIGHT * lines as f32;
        let (cell, pitch) = (Point::new(area.x, height), Point::new(area.x + GAP, height + GAP));
        let corner =
            |column: usize, row: usize| Point::new(column as f32 * pitch.x + GAP, row as f32 * pitch.y + GAP);

        let size = corner(columns, count.div_ceil(columns));
        let (width, height) = (size.x, size.y);
        let namespace = "http://www.w3.org/2000/svg";
        writeln!(
            self.out,
            r#"<svg xmlns="{namespace}" width="{width:.0}" height="{height:.0}" viewBox="0 0 {size}">"#
        )?;
        writeln!(self.out, "<style>\n{STYLE}\n</style>")?;
        writeln!(self.out, r##"<rect width="100%" height="100%" fill="#f7f8fa"/>"##)?;
        for (position, (drawing, caption)) in self.cells.iter().enumerate() {
            writeln!(
                self.out,
                r#"<g transform="translate({})">"#,
                corner(position % columns, position / columns)
            )?;
            write_cell(&mut self.out, drawing, caption, area, cell, 1.0 / zoom)?;
            writeln!(self.out, "</g>")?;
        }
        writeln!(self.out, "</svg>")?;
        self.out.commit()
    }
}

impl Writer {
    /// A length that most drawings stay within; the others are shrunk to it.
    fn typical(&self, length: fn(Point) -> f32) -> f32 {
        let mut lengths: Vec<_> = self.cells.iter().map(|(drawing, _)| length(drawing.size)).collect();
        lengths.sort_by(f32::total_cmp);
        lengths.get(lengths.len() * 3 / 4).copied().unwrap_or_default()
    }
}

/// A caption in lines that fit a width. They break after commas, and what is left over is cut.
fn wrapped(caption: &str, width: f32) -> Vec<String> {
    let letters = (width / LETTER_WIDTH) as usize;
    let mut lines: Vec<String> = Vec::new();
    for part in caption.split_inclusive(", ") {
        let is_last = lines.len() == MAX_CAPTION_LINES;
        match lines.last_mut() {
            Some(line) if is_last || line.chars().chain(part.trim_end().chars()).count() <= letters => {
                *line += part
            }
            _ => lines.push(part.to_owned()),
        }
    }
    lines.iter().map(|line| shortened(line.trim_end(), letters)).collect()
}

/// The drawing takes the `area` at the top of the `cell`.
fn write_cell(
    out: &mut impl Write,
    drawing: &Drawing,
    caption: &str,
    area: Point,
    cell: Point,
    scale: f32,
) -> io::Result<()> {
    let (width, height) = (cell.x, cell.y);
    writeln!(out, r#"<rect class="cell" width="{width:.1}" height="{height:.1}" rx="6"/>"#)?;
    let scale = scale.min(area.x / drawing.size.x).min(area.y / drawing.size.y);
    let corner = (area - drawing.size * scale) * 0.5;
    writeln!(out, "<g transform=\"translate({corner}) scale({scale:.4})\">\n{}</g>", drawing.elements)?;

    write!(out, "<g><title>{}</title>", Escaped(caption))?;
    for (number, line) in wrapped(caption, width).iter().enumerate() {
        let (x, y) = (width / 2.0, area.y + LINE_HEIGHT * (number + 1) as f32);
        write!(out, r#"<text x="{x:.1}" y="{y:.1}" font-size="13">{}</text>"#, Escaped(line))?;
    }
    writeln!(out, "</g>")
}

//! Draws rows that have a `birth` and a `death` as persistence diagrams or barcodes.
//!
//! `dim` and `kind` give the colour and `count` the multiplicity. Rows that differ in any other column
//! go in different panels, which share one scale.

use std::collections::BTreeSet;
use std::io::{self, Write};

use hassedb_graph::Property;
use indexmap::IndexMap;

use super::encoder::Encoder;
use crate::Options;
use crate::escape::Escaped;
use crate::files::Destination;

const MAX_PANELS: usize = 100;
const MAX_POINTS: usize = 100_000;
const MAX_BARS_IN_PANEL: usize = 2_000;
const COLOURS: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"];
const STYLE: &str = "text{font:11px Helvetica,Arial,sans-serif;fill:#1c2430;text-anchor:middle}\
.end{text-anchor:end}.start{text-anchor:start}.axis{stroke:#66707c;fill:none}.guide{stroke:#c6ccd3;stroke-dasharray:4 3}";

/// In pixels: the side of a panel's finite part, the strip for infinity beyond it, and what surrounds both.
const SIDE: f64 = 280.0;
const STRIP: f64 = 24.0;
const MARGIN: f64 = 52.0;
const BAR_PITCH: f64 = 9.0;

struct Point {
    series: String,
    birth: f64,
    death: f64,
    count: f64,
}

struct Writer {
    out: Destination,
    barcode: bool,
    columns: Vec<String>,
    /// By caption.
    panels: IndexMap<String, Vec<Point>>,
    points: usize,
}

/// Whether rows with these columns can be drawn.
pub fn is_diagram(columns: &[String]) -> bool {
    ["birth", "death"].iter().all(|wanted| columns.iter().any(|name| name == wanted))
}

pub(super) fn create(
    out: Destination,
    options: &Options,
    columns: &[String],
) -> io::Result<Box<dyn Encoder>> {
    Ok(Box::new(Writer {
        out,
        barcode: options.barcode,
        columns: columns.into(),
        panels: IndexMap::new(),
        points: 0,
    }))
}

impl Encoder for Writer {
    fn write(&mut self, row: &[Property]) -> io::Result<()> {
        let mut point = Point { series: String::new(), birth: f64::NAN, death: f64::NAN, count: 1.0 };
        let mut caption = Vec::new();
        for (name, value) in self.columns.iter().zip(row) {
            let number = match value {
                Property::Int(number) => *number as f64,
                Property::Float(number) => *number,
                _ => f64::NAN,
            };
            match name.as_str() {
                "birth" => point.birth = number,
                "death" => point.death = number,
                "count" => point.count = number,
                "dim" => point.series.insert_str(0, &format!("H{value} ")),
                "kind" => point.series += &value.to_string(),
                "simplices" => {}
                _ => caption.push(format!("{name} = {value}")),
            }
        }
        if !point.birth.is_finite() || point.death.is_nan() {
            return Err(io::Error::other(
                "a diagram needs a finite `birth` and a numeric `death` in each row",
            ));
        }
        let (panels, panel) = (self.panels.len(), self.panels.entry(caption.join(", ")));
        let is_extra = panel.index() == panels && panels == MAX_PANELS;
        let points = panel.or_default();
        points.push(point);
        self.points += 1;
        if is_extra || self.points > MAX_POINTS || self.barcode && points.len() > MAX_BARS_IN_PANEL {
            return Err(io::Error::other(format!(
                "a picture holds at most {MAX_PANELS} diagrams and {MAX_POINTS} pairs, and a barcode \
                 {MAX_BARS_IN_PANEL} bars; keep fewer with WHERE"
            )));
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<Destination> {
        let points = || self.panels.values().flatten();
        let series: Vec<_> =
            points().map(|point| point.series.clone()).collect::<BTreeSet<_>>().into_iter().collect();
        let tallest = self.panels.values().map(Vec::len).max().unwrap_or(0) as f64 * BAR_PITCH;
        let height = if self.barcode { tallest + BAR_PITCH } else { SIDE + STRIP };
        let canvas = Canvas {
            scale: Scale::of(points().flat_map(|point| [point.birth, point.death])),
            series,
            height,
        };

        let count = self.panels.len().max(1);
        let across = count.isqrt() + usize::from(count.isqrt().pow(2) < count);
        let (pitch_x, pitch_y) = (SIDE + STRIP + 2.0 * MARGIN, height + 2.0 * MARGIN);
        let legend = 20.0 * canvas.series.len().div_ceil(3) as f64;
        let (width, total) = (across as f64 * pitch_x, count.div_ceil(across) as f64 * pitch_y + legend);
        let out = &mut self.out;
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{total}" viewBox="0 0 {width} {total}">"#
        )?;
        writeln!(out, r#"<style>{STYLE}</style><rect width="100%" height="100%" fill="white"/>"#)?;
        canvas.legend(out)?;
        for (position, (caption, points)) in self.panels.iter_mut().enumerate() {
            let (x, y) = (
                (position % across) as f64 * pitch_x + MARGIN,
                (position / across) as f64 * pitch_y + MARGIN + legend,
            );
            writeln!(
                out,
                r#"<g transform="translate({x} {y})"><text x="{}" y="-14">{}</text>"#,
                SIDE / 2.0,
                Escaped(caption)
            )?;
            if self.barcode {
                canvas.barcode(out, points)?
            } else {
                canvas.diagram(out, points)?
            }
            writeln!(out, "</g>")?;
        }
        writeln!(out, "</svg>")?;
        Ok(self.out)
    }
}

/// From values to pixels, with round ends.
struct Scale {
    low: f64,
    step: f64,
    steps: usize,
}

impl Scale {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let finite = values.filter(|value| value.is_finite());
        let (low, high) =
            finite.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let (low, high) = if low < high { (low, high) } else { (low.min(0.0), high.max(0.0) + 1.0) };
        let rough = high / 5.0 - low / 5.0;
        let unit = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|times| times * unit)
            .find(|&step| step >= rough)
            .unwrap_or(10.0 * unit);
        let low = (low / step).floor() * step;
        Self { low, step, steps: ((high / step - low / step).ceil() as usize).clamp(1, 10) }
    }

    /// Either infinity lies in the strip past the end.
    fn at(&self, value: f64) -> f64 {
        if value.is_finite() {
            (value - self.low) / self.step / self.steps as f64 * SIDE
        } else {
            SIDE + STRIP / 2.0
        }
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let digits = (-self.step.log10().floor()).max(0.0) as usize;
        (0..=self.steps)
            .map(|tick| self.low + tick as f64 * self.step)
            .map(move |value| (self.at(value), format!("{value:.digits$}")))
    }
}

struct Canvas {
    scale: Scale,
    series: Vec<String>,
    height: f64,
}

impl Canvas {
    fn colour(&self, point: &Point) -> &'static str {
        COLOURS[self.series.binary_search(&point.series).unwrap_or(0) % COLOURS.len()]
    }

    fn legend(&self, out: &mut impl Write) -> io::Result<()> {
        for (position, (name, colour)) in self.series.iter().zip(COLOURS.iter().cycle()).enumerate() {
            let (x, y) = (MARGIN + (position % 3) as f64 * 110.0, 18 + position / 3 * 20);
            writeln!(out, r#"<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>"#)?;
            writeln!(out, r#"<text class="start" x="{}" y="{}">{}</text>"#, x + 9.0, y + 4, Escaped(name))?;
        }
        Ok(())
    }

    fn horizontal_axis(&self, out: &mut impl Write, title: &str) -> io::Result<()> {
        let y = self.height;
        writeln!(out, r#"<path class="axis" d="M0 0V{y}H{}"/>"#, SIDE + STRIP)?;
        for (x, label) in self.scale.ticks() {
            writeln!(
                out,
                r#"<path class="axis" d="M{x:.1} {y}v4"/><text x="{x:.1}" y="{}">{label}</text>"#,
                y + 16.0
            )?;
        }
        writeln!(out, r#"<text x="{}" y="{}">{title}</text>"#, SIDE / 2.0, y + 32.0)
    }

    fn diagram(&self, out: &mut impl Write, points: &[Point]) -> io::Result<()> {
        self.horizontal_axis(out, "birth")?;
        let infinity = self.scale.at(f64::INFINITY);
        for (up, label) in self.scale.ticks().chain([(infinity, "∞".into())]) {
            let y = self.height - up;
            writeln!(
                out,
                r#"<path class="axis" d="M0 {y:.1}h-4"/><text class="end" x="-7" y="{:.1}">{label}</text>"#,
                y + 4.0
            )?;
        }
        writeln!(out, r#"<text transform="translate(-38 {}) rotate(-90)">death</text>"#, self.height / 2.0)?;
        writeln!(
            out,
            r#"<path class="guide" d="M0 {}l{SIDE} -{SIDE}M0 {}h{SIDE}"/>"#,
            self.height,
            self.height - infinity
        )?;
        for point in points {
            let (x, y) = (self.scale.at(point.birth), self.height - self.scale.at(point.death));
            let (radius, colour) = (3.0 + point.count.max(1.0).log10().min(6.0) * 1.5, self.colour(point));
            writeln!(
                out,
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{colour}" fill-opacity=".65">{}</circle>"#,
                point.title()
            )?;
        }
        Ok(())
    }

    fn barcode(&self, out: &mut impl Write, points: &mut [Point]) -> io::Result<()> {
        self.horizontal_axis(out, "filtration")?;
        writeln!(
            out,
            r#"<text x="{}" y="{}">∞</text>"#,
            self.scale.at(f64::INFINITY) + 4.0,
            self.height + 16.0
        )?;
        points.sort_by(|a, b| {
            a.series.cmp(&b.series).then(a.birth.total_cmp(&b.birth)).then(a.death.total_cmp(&b.death))
        });
        for (number, point) in (1..).zip(&*points) {
            let (y, from, to) =
                (f64::from(number) * BAR_PITCH, self.scale.at(point.birth), self.scale.at(point.death));
            writeln!(
                out,
                r#"<path d="M{from:.1} {y}H{to:.1}" stroke="{}" stroke-width="4">{}</path>"#,
                self.colour(point),
                point.title()
            )?;
            if point.count > 1.0 {
                let (x, y) = (from.max(to) + 3.0, y + 3.0);
                writeln!(
                    out,
                    r#"<text class="start" style="font-size:8px" x="{x:.1}" y="{y}">×{}</text>"#,
                    point.count
                )?;
            }
        }
        Ok(())
    }
}

impl Point {
    fn title(&self) -> String {
        format!(
            "<title>{} ({}, {}) ×{}</title>",
            Escaped(self.series.trim()),
            self.birth,
            self.death,
            self.count
        )
    }
}

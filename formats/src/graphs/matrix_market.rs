//! Matrix Market: a square matrix, whose entries are edges. A stored zero of a sparse matrix is an edge too.

use hassedb_graph::{NodeId, Property};

use super::arcs::Arcs;
use super::format::{Format, Read, only_read};
use super::reading::{Reading, numbered_node, numbered_nodes};
use crate::Error;
use crate::files::{Lines, Member, Words};

pub(super) const FORMAT: Format = Format {
    names: &["mtx"],
    extensions: &["mm"],
    recognise: |head| head.first().is_some_and(|line| is_banner(line)),
    read: Some(Read::File(read)),
    write: only_read,
};

/// Many published files have one `%` too few.
pub(super) fn is_banner(line: &str) -> bool {
    line.starts_with('%')
        && Words(line.trim_start_matches('%'))
            .next()
            .is_some_and(|it| it.eq_ignore_ascii_case("matrixmarket"))
}

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
}

struct Banner {
    is_sparse: bool,
    /// `real`, `integer` or `pattern`.
    field: String,
    symmetry: Symmetry,
}

impl Banner {
    fn read(lines: &Lines) -> Result<Self, Error> {
        let malformed = || lines.unexpected("`%%MatrixMarket matrix coordinate|array FIELD SYMMETRY`");
        let line = lines.line().to_lowercase();
        let words: Vec<_> = Words(&line).skip_while(|&word| word != "matrix").collect();
        let [_, layout @ ("coordinate" | "array"), field, symmetry] = words[..] else {
            return Err(malformed());
        };
        let field = match field {
            "real" | "double" => "real",
            "integer" | "unsigned-integer" => "integer",
            "pattern" if layout == "coordinate" => "pattern",
            "complex" => {
                return Err(lines.error("complex entries cannot be weights; save their real part or size"));
            }
            _ => return Err(malformed()),
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" | "hermitian" => Symmetry::Symmetric,
            "skew-symmetric" => Symmetry::Skew,
            _ => return Err(malformed()),
        };
        Ok(Self { is_sparse: layout == "coordinate", field: field.to_owned(), symmetry })
    }

    /// The value that ends a line.
    fn value(&self, word: &str, lines: &Lines) -> Result<Property, Error> {
        let value = match self.field.as_str() {
            "pattern" => word.is_empty().then_some(Property::Null),
            "integer" => word.parse().ok().map(Property::Int),
            _ => word.parse().ok().map(Property::Float),
        };
        value.ok_or_else(|| lines.unexpected(format_args!("an entry of the type `{}`", self.field)))
    }

    fn add(&self, arcs: &mut Arcs, row: NodeId, column: NodeId, value: Property) {
        match (self.symmetry, &value) {
            _ if row == column => {}
            (Symmetry::General, _) => {}
            (Symmetry::Skew, &Property::Int(number)) => {
                arcs.push(
                    column,
                    row,
                    "",
                    number.checked_neg().map_or(Property::Float(-(number as f64)), Property::Int),
                );
            }
            (Symmetry::Skew, &Property::Float(number)) => arcs.push(column, row, "", (-number).into()),
            _ => arcs.push(column, row, "", value.clone()),
        }
        arcs.push(row, column, "", value);
    }

    /// The places of a dense matrix's entries: column by column, and only below the diagonal if that is enough.
    fn places(&self, nodes: u64) -> impl Iterator<Item = [NodeId; 2]> {
        (0..nodes).flat_map(move |column| {
            let first = match self.symmetry {
                Symmetry::General => 0,
                Symmetry::Symmetric => column,
                Symmetry::Skew => column + 1,
            };
            (first..nodes).map(move |row| [row, column].map(|node| NodeId(node as u32)))
        })
    }
}

/// Moves to the next line that is not blank or a comment, if there is one.
fn advance(lines: &mut Lines) -> Result<bool, Error> {
    while lines.advance_to_text()? {
        if !lines.words().rest().starts_with('%') {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn read(mut lines: Lines, member: &Member, reading: &mut Reading) -> Result<(), Error> {
    lines.expect("the line `%%MatrixMarket`")?;
    let banner = Banner::read(&lines)?;
    advance(&mut lines)?;
    let mut words = lines.words();
    let (nodes, columns, entries) = match (words.number(), words.number(), words.number(), words.next()) {
        (Some(rows), Some(columns), entries, None) if entries.is_some() == banner.is_sparse => {
            (rows, columns, entries)
        }
        _ => return Err(lines.unexpected("the numbers of rows, columns and, if it is sparse, entries")),
    };
    if nodes != columns {
        return Err(lines.error(format!(
            "the matrix has {nodes} rows and {columns} columns, but that of a graph is square; \
             if it is bipartite, save an edge list in which the two sides have different names"
        )));
    }

    let (mut arcs, mut places, mut listed) = (Arcs::default(), banner.places(nodes), 0);
    while advance(&mut lines)? {
        let (mut words, too_many) =
            (lines.words(), || lines.error("there are more entries than are declared"));
        let [row, column] = match entries {
            Some(entries) if entries == listed => return Err(too_many()),
            Some(_) => {
                [numbered_node(words.next(), nodes, &lines)?, numbered_node(words.next(), nodes, &lines)?]
            }
            None => places.next().ok_or_else(too_many)?,
        };
        let value = banner.value(words.rest(), &lines)?;
        if banner.is_sparse || value.order(&Property::Int(0)).is_ne() {
            banner.add(&mut arcs, row, column, value);
        }
        listed += 1;
    }
    if entries.map_or_else(|| places.next().is_some(), |entries| listed < entries) {
        return Err(lines.error(format!(
            "the file ends after {listed} entries, but more are declared; is it cut short?"
        )));
    }

    let declared = if arcs.is_symmetric() { None } else { Some(true) };
    let directed = reading.direction(declared).map_err(|cause| lines.error(cause))?;
    let mut graph = numbered_nodes(nodes, directed, member.size).map_err(|cause| lines.error(cause))?;
    arcs.add_to(&mut graph, directed, "weight");
    reading.emit(graph, &lines)
}

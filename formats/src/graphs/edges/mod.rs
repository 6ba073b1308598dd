//! Tables that hold graphs: edge lists, and those of molecules, of points or of a matrix, which are handed on.

mod ambiguity;
mod lookalikes;
mod node_table;
mod reader;
mod roles;
mod writer;

use super::format::{Format, Read};
use super::reading::Reading;
use super::{adjacency, matrix_market, metis, molecules, points};
use crate::Error;
use crate::tables::rows::Source;

pub(super) const FORMAT: Format = Format {
    names: &["edges", "csv", "tsv", "parquet"],
    extensions: &["edgelist", "el", "ncol"],
    recognise: |_| true,
    read: Some(Read::File(|lines, member, reading| {
        read_table(Source::delimited(lines, member, reading.options, reading.monitor), reading)
    })),
    write: |target| molecules::or_table(Box::new(writer::Writer::new(target)?), target),
};

pub(super) fn read_table(mut source: Source, reading: &mut Reading) -> Result<(), Error> {
    let (options, sample, place) = (reading.options, &source.sample, source.member.place());
    match options.format {
        Some("adjacency") => return adjacency::read(source, reading),
        Some("points") => return points::read(source, reading),
        None | Some("edges" | "csv" | "tsv" | "parquet" | "smiles" | "smarts") => {}
        Some(other) => return Err(Error::in_file(place, format!("this is a table, not {other}"))),
    }
    let is_header = |row: &_| roles::is_header(row, sample, options);
    #[cfg(not(feature = "chemistry"))]
    molecules::refuse_table(sample, options).map_err(|cause| Error::in_file(&place, cause))?;
    #[cfg(feature = "chemistry")]
    if let Some(notation) =
        molecules::notation_in(sample, options, is_header).map_err(|cause| Error::in_file(&place, cause))?
    {
        return molecules::read_table(notation, source, reading);
    }

    if !lookalikes::is_told(options) {
        if let Some(lines) = source.unread_lines() {
            if lines.ahead().next().is_some_and(matrix_market::is_banner) {
                return matrix_market::read(source.lines()?, source.member, reading);
            } else if !FORMAT.extensions.contains(&&*reading.dialect)
                && reading.dialect != "edges"
                && metis::fits(lines)
            {
                return metis::read(source.lines()?, source.member, reading);
            }
            lookalikes::check(lines).map_err(|cause| Error::in_file(&place, cause))?;
        }
        let names_ends =
            sample.find_header(is_header).is_some() || sample.comment.as_ref().is_some_and(is_header);
        match adjacency::Outline::of(sample, options).filter(|_| !names_ends) {
            Some(matrix) if matrix.is_evident() || adjacency::has_names_twice(sample) => {
                return adjacency::read(source, reading);
            }
            Some(matrix) if matrix.is_likely() => {
                let cause = "this square of numbers may be an adjacency matrix; add `format: 'adjacency'` or `format: 'edges'`";
                return Err(Error::in_file(place, cause));
            }
            _ => {}
        }
    }
    reader::read(source, reading)
}

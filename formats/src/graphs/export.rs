//! Chooses the writer for a path.

use std::path::Path;

use hassedb_graph::Graph;

use super::format::Format;
use super::formats::format_called;
use super::writing::{Encoder, Losses, Marks, Record, Target};
use crate::tables::format::TableFormat;
use crate::{Error, Options, rows};

/// What a format holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Graphs alone.
    Graphs,
    /// Drawings of graphs, which show their [`Marks`].
    Picture,
    /// Rows alone.
    Rows,
    /// Rows, or graphs as an edge list or as node-link objects.
    Either,
    /// Rows, in which a molecule is its SMILES; or a whole collection as a table.
    Table,
}

/// What the format that `format:` or the extension names can hold.
pub fn output_kind(path: &Path, options: &Options) -> Result<Output, Error> {
    match (format_of(&Target::new(path, options)), TableFormat::of(path, options)) {
        (Ok(_), Some(TableFormat::Parquet)) => Ok(Output::Table),
        (Ok(_), Some(_)) => Ok(Output::Either),
        (Ok(format), None) if format.names == super::svg::FORMAT.names => Ok(Output::Picture),
        (Ok(_), None) => Ok(Output::Graphs),
        (Err(_), _) if rows::encoder_for(path, options).is_some() => Ok(Output::Rows),
        (Err(error), _) => Err(error),
    }
}

/// Writes graphs to a file, which appears only with [`Self::finish`].
pub struct GraphWriter {
    place: String,
    encoder: Box<dyn Encoder>,
    losses: Losses,
    written: u64,
}

impl GraphWriter {
    /// Begins a file in the format that the options or its extension name.
    pub fn create(path: &Path, options: &Options) -> Result<Self, Error> {
        let place = path.display().to_string();
        let target = Target::new(path, options);
        let format = format_of(&target)?;
        if options.nodes.is_some() && !format.names.contains(&"edges") {
            return Err(Error::in_file(place, "`nodes:` goes with an edge list"));
        }
        let encoder = (format.write)(&target).map_err(|error| Error::io(&place, error))?;
        Ok(Self { place, encoder, losses: Losses::default(), written: 0 })
    }

    /// Adds a graph.
    pub fn write(&mut self, graph: &Graph, marks: &Marks) -> Result<(), Error> {
        let record = Record { graph, marks, position: self.written };
        self.written += 1;
        self.encoder.write(&record, &mut self.losses).map_err(|error| Error::io(&self.place, error))
    }

    /// Gives the file its name, and returns notes on what the format could not hold.
    pub fn finish(mut self) -> Result<Vec<String>, Error> {
        self.encoder.finish(&mut self.losses).map_err(|error| Error::io(&self.place, error))?;
        Ok(self.losses.notes().map(|note| format!("{}: {note}", self.place)).collect())
    }
}

fn format_of(target: &Target) -> Result<&'static Format, Error> {
    // These endings say too little to read by, but each has one usual meaning.
    let name = match target.dialect.as_str() {
        "txt" | "graph" => "gspan",
        "xml" => "graphml",
        "" if target.is_zip() => "tu",
        dialect => dialect,
    };
    let cause = "cannot tell the format; end the name in .graphml, .txt, .csv, .jsonl, .g6, .smi, .sdf, .svg or \
                 .parquet, or add `WITH (format: '...')`";
    format_called(name).ok_or_else(|| Error::in_file(target.path.display(), cause))
}

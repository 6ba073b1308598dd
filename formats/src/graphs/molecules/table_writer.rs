//! Writes a row for each molecule or pattern, where other graphs would be an edge list.

use std::io;
use std::path::PathBuf;

use hassedb_graph::Kind;

use super::notation::Notation;
use crate::Options;
use crate::graphs::sheet::Sheet;
use crate::graphs::writing::{Encoder, Losses, Record, Target};

/// The first graph decides between the two.
struct Either {
    edges: Box<dyn Encoder>,
    path: PathBuf,
    options: Options,
    table: Option<(Notation, Sheet)>,
}

pub(in crate::graphs) fn or_table(edges: Box<dyn Encoder>, target: &Target) -> io::Result<Box<dyn Encoder>> {
    let (path, options) = (target.path.to_owned(), target.options.clone());
    let may_be_table = matches!(&*target.dialect, "csv" | "tsv" | "parquet") && options.nodes.is_none();
    Ok(if may_be_table { Box::new(Either { edges, path, options, table: None }) } else { edges })
}

impl Encoder for Either {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        if record.position == 0 && record.graph.kind != Kind::Plain {
            let notation =
                if record.graph.kind == Kind::Molecule { Notation::Smiles } else { Notation::Smarts };
            self.table = Some((notation, Sheet::new(&self.path, &self.options, &[notation.name()])?));
        }
        let Some((notation, sheet)) = &mut self.table else { return self.edges.write(record, losses) };
        let text = notation.spell(record, None, losses)?;
        let properties = record.properties().filter(|&(name, _)| name != notation.name());
        let values: Vec<_> = properties.map(|(name, value)| (sheet.column(name), value.clone())).collect();
        sheet.push([text.into()], values)
    }

    fn finish(self: Box<Self>, losses: &mut Losses) -> io::Result<()> {
        match self.table {
            Some((_, sheet)) => sheet.write(1, &[], losses)?.commit(),
            None => self.edges.finish(losses),
        }
    }
}

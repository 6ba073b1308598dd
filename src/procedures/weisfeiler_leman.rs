//! `embed.wl`.

use hassedb_embedding::colour_counts;

use super::Emit;
use super::arguments::within;
use crate::{Arguments, GraphRef, Procedure, Result, Signature, Value};

const MAX_HOPS: usize = 100;
const MAX_DIMENSIONS: usize = 1 << 20;

pub(super) struct ColourCounts;

impl Procedure for ColourCounts {
    fn signature(&self) -> Signature {
        let help =
            "how many nodes have each Weisfeiler-Leman colour after 0 to `hops` rounds, hashed into a vector";
        Signature::new("embed.wl", help)
            .required("graph")
            .optional("hops", 3)
            .optional("dimensions", 4096)
            .optional("labels", true)
            .yields(["vector"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let hops = within(arguments, "hops", 0..=MAX_HOPS)?;
        let dimensions = within(arguments, "dimensions", 1..=MAX_DIMENSIONS)?;
        let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(()) };
        let labels = if arguments.get("labels")? { Some(&**graph.labels()?) } else { None };
        let counts =
            graph.with_view(|view| colour_counts(view, labels, hops, dimensions, arguments.monitor()))??;
        emit(&[Value::Vector(counts.into())])
    }
}

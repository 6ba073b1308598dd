//! `graph.motifs` and `graph.orbits`.

use hassedb_counting::{GRAPHLET_SIZES, Skeleton, Work, motifs, orbits};
use hassedb_query::skeleton;

use super::Emit;
use super::arguments::{title, within};
use super::names::emit_nodes;
use crate::{Arguments, Error, ErrorKind, GraphRef, Interrupted, Procedure, Result, Signature, Value};

/// A graph with more edges is counted on all threads.
const SHARED_EDGES: usize = 2000;

fn count<T: Send>(
    arguments: &Arguments<'_>,
    graph: &GraphRef,
    count: impl Fn(&Skeleton, Work<'_>) -> Result<T, Interrupted> + Sync,
) -> Result<T> {
    let (monitor, is_pooled) =
        (arguments.monitor(), graph.with_view(|view| view.edge_count())? > SHARED_EDGES);
    let skeleton = skeleton(graph, monitor)?;
    let run = || Ok(count(&skeleton, Work { monitor, is_pooled })?);
    if is_pooled { arguments.install(run) } else { run() }
}

pub(super) struct Motifs;

impl Procedure for Motifs {
    fn signature(&self) -> Signature {
        let help = "each connected pattern of `size` nodes, with the number of subgraphs like it, ignoring labels and direction";
        let signature = Signature::new("graph.motifs", help).required("graph");
        signature.optional("size", 4).optional("induced", true).yields(["pattern", "count"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let (size, induced) = (within(arguments, "size", GRAPHLET_SIZES)?, arguments.get("induced")?);
        let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(()) };
        for (pattern, count) in
            count(arguments, &graph, |skeleton, work| motifs(skeleton, size, induced, work))?
        {
            let count = i64::try_from(count).map_err(|_| {
                Error::new(
                    ErrorKind::Limit,
                    format!("{} has {count} of one motif, which is past 2⁶³ − 1", title(&graph)),
                )
            })?;
            emit(&[pattern.into(), count.into()])?;
        }
        Ok(())
    }
}

pub(super) struct Orbits;

impl Procedure for Orbits {
    fn signature(&self) -> Signature {
        let help =
            "how often each node has each place in an induced pattern of up to `size` nodes, in ORCA's order";
        Signature::new("graph.orbits", help).required("graph").optional("size", 4).yields(["node", "vector"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let size = within(arguments, "size", GRAPHLET_SIZES)?;
        let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(()) };
        let orbits = count(arguments, &graph, |skeleton, work| orbits(skeleton, size, work))?;
        if let Some(count) = orbits.iter().flatten().find(|&&count| count > 1 << f64::MANTISSA_DIGITS) {
            let graph = title(&graph);
            let cause =
                format!("a node of {graph} has an orbit {count} times, and a vector is exact only up to 2⁵³");
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        let vector =
            |node: usize| Value::Vector(orbits.iter().map(|counts| counts[node] as u64 as f64).collect());
        emit_nodes(&graph, (0..orbits[0].len()).map(|node| [vector(node)]), emit)
    }
}

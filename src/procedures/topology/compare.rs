//! `topology.distance` and `topology.signature`.

use hassedb_topology::{Metric, distance, signature};

use super::Emit;
use super::complex::{Filtered, declare_options, dimension};
use super::lift::lift;
use super::subject::Subject;
use crate::procedures::arguments::{MAX_SIZE, budget, choice, declare_budget, within};
use crate::{Arguments, Procedure, Result, Signature};

/// Past this, powers of small distances round to zero; the bottleneck distance is the limit.
const MAX_ORDER: f64 = 16.0;

pub(super) struct Distance;

impl Procedure for Distance {
    fn signature(&self) -> Signature {
        let help =
            "the exact 'bottleneck' or 'wasserstein' distance between two graphs' diagrams in one dimension";
        let signature = Signature::new("topology.distance", help)
            .required("graph")
            .required("other")
            .optional("metric", "bottleneck")
            .optional("dim", 0)
            .optional("order", 1)
            .optional("infinite", "match")
            .optional("complex", "graph")
            .optional("size", 3)
            .optional("filtration", "degree");
        declare_options(signature).yields(["distance"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let dim = dimension(arguments, "dim")?;
        let order = within(arguments, "order", 1.0..=MAX_ORDER)?;
        let metrics = [("bottleneck", Metric::Bottleneck), ("wasserstein", Metric::Wasserstein(order))];
        let metric = choice(arguments, "metric", &metrics)?;
        let keeps_infinite = choice(arguments, "infinite", &[("match", true), ("drop", false)])?;
        let diagram = |graph| -> Result<_> {
            let Some(filtered) = Filtered::new(arguments, graph, "size")? else { return Ok(None) };
            let mut diagram = filtered.diagram(filtered.complex, dim)?;
            diagram.bars.retain(|bar| keeps_infinite || bar.death.is_finite());
            Ok(Some(diagram))
        };
        let Some((a, b)) = diagram("graph")?.zip(diagram("other")?) else { return Ok(()) };
        emit(&[distance([&a, &b], dim, metric, arguments.monitor())?.into()])
    }
}

pub(super) struct GraphSignature;

impl Procedure for GraphSignature {
    fn signature(&self) -> Signature {
        let help =
            "a digest of the diagrams of a graph and its clique graphs: the same for isomorphic graphs";
        let signature = Signature::new("topology.signature", help).required("graph").optional("max_size", 5);
        declare_budget(signature).yields(["signature"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let max_size = within(arguments, "max_size", 2..=MAX_SIZE)?;
        let budget = budget(arguments)?;
        let Some(Subject { graph, simple, monitor }) = Subject::new(arguments, "graph")? else {
            return Ok(());
        };
        let digest = signature(&simple, &*lift(&graph, max_size, budget, monitor)?, max_size, monitor)?;
        emit(&[format!("{digest:032x}").into()])
    }
}

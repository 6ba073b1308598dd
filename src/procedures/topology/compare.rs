//! `topology.distance` and `topology.signature`.

use std::sync::Arc;

use hassedb_topology::{Diagram, Metric, distance, signature};

use super::Emit;
use super::complex::{Filtered, OPTIONS, declare_options, dimension};
use super::diagram;
use super::subject::Subject;
use crate::procedures::arguments::{MAX_SIZE, budget, choice, declare_budget, within};
use crate::{Arguments, Error, Procedure, Result, Signature, Value};

/// Past this, powers of small distances round to zero; the bottleneck distance is the limit.
const MAX_ORDER: f64 = 16.0;

pub(super) struct Distance;

impl Procedure for Distance {
    fn signature(&self) -> Signature {
        let help = "the exact 'bottleneck' or 'wasserstein' distance in one dimension between two diagrams, or those of two graphs";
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
        let Some((a, b)) = diagram_in(arguments, "graph", dim)?.zip(diagram_in(arguments, "other", dim)?)
        else {
            return Ok(());
        };
        let has_finite = |diagram: &Diagram| diagram.bars.iter().any(|bar| bar.death.is_finite());
        if a.direction != b.direction && has_finite(&a) && has_finite(&b) {
            return Err(Error::value("one diagram rises and the other falls, so they cannot be compared"));
        }
        emit(&[distance([&a, &b], dim, metric, keeps_infinite, arguments.monitor())?.into()])
    }
}

/// The bars of one dimension of the diagram or graph in an argument, unless that is null.
fn diagram_in(arguments: &Arguments<'_>, name: &str, dim: usize) -> Result<Option<Arc<Diagram>>> {
    let graph = match arguments.get(name)? {
        Value::Null => return Ok(None),
        Value::Graph(graph) => graph,
        Value::List(rows) => return Ok(Some(diagram::read(&rows, name, dim)?.into())),
        Value::Vector(numbers) if numbers.is_empty() => return Ok(Some(Arc::default())),
        other => return Err(other.mismatch(&format!("a graph or a diagram for `{name}`"))),
    };
    let compute = || {
        let Some(filtered) = Filtered::new(arguments, name, "size")? else { return Ok(Diagram::default()) };
        let mut diagram = filtered.diagram(filtered.complex, dim)?;
        diagram.bars.retain(|bar| bar.dim == dim);
        diagram.bars.shrink_to_fit();
        Ok(diagram)
    };
    let size = |diagram: &Diagram| size_of::<Diagram>() + size_of_val(&*diagram.bars);
    arguments.memo(&graph, &[&OPTIONS[..], &["dim"]].concat(), size, compute).map(Some)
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
        let Some(subject) = Subject::new(arguments, "graph")? else { return Ok(()) };
        let digest =
            signature(&subject.simple, &*subject.lift(max_size, budget)?, max_size, subject.monitor)?;
        emit(&[format!("{digest:032x}").into()])
    }
}

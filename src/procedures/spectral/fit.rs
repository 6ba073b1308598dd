//! `spectral.fit_filter`: the polynomial filter that best turns signals into their targets.

use hassedb_spectral::{Entries, FilterFit, Laplacian};

use super::Emit;
use super::signal::{Missing, Signal};
use super::subject::{Subject, declare_laplacian, kind};
use crate::procedures::arguments::{title, within};
use crate::procedures::properties::weights;
use crate::{Arguments, Error, GraphRef, Procedure, Result, Signature, Value};

const MAX_FITTED_ORDER: usize = 100;

pub(super) struct FitFilter;

impl Procedure for FitFilter {
    fn signature(&self) -> Signature {
        let help = "the 'polynomial' filter that best turns `signal` into `target`, on a graph, a list of them or a collection";
        let signature = Signature::new("spectral.fit_filter", help)
            .required("graphs")
            .required("signal")
            .required("target");
        declare_laplacian(signature.optional("order", 5).optional("ridge", 0.0), "combinatorial").yields([
            "coefficients",
            "max_frequency",
            "rmse",
            "skipped",
        ])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let order = within(arguments, "order", 0..=MAX_FITTED_ORDER)?;
        let ridge = within(arguments, "ridge", 0.0..=1e15)?;
        let kind = kind(arguments)?;
        let graphs = graphs(arguments)?;
        let examples =
            graphs.into_iter().map(|graph| Example::read(graph, arguments)).collect::<Result<Vec<_>>>()?;
        let targets =
            || examples.iter().flat_map(|example| example.target.numbers.chunks(example.target.width));
        let skipped = targets().filter(|row| row[0].is_nan()).count();
        let Some(first) = examples.first().filter(|_| skipped < targets().count()) else {
            return Err(Error::value("no node has a `target` to fit the filter to"));
        };

        let bounds = examples.iter().map(|example| Entries::new(&example.subject.weighted, kind).bound());
        let mut fit = FilterFit::new(order, bounds.fold(0.0, f64::max));
        for Example { subject, signal, target } in &examples {
            subject.solve("lower `order:`", |graph, monitor| {
                fit.add(&Laplacian::new(graph, kind), &signal.numbers, &target.numbers, signal.width, monitor)
            })?;
        }
        let polynomial = first.subject.solve("", |_, _| fit.solve(ridge))?;

        let mut squares = Vec::new();
        for Example { subject, signal, target } in &examples {
            let filtered = subject.solve("", |graph, monitor| {
                Ok(polynomial.apply(&Laplacian::new(graph, kind), &signal.numbers, signal.width, monitor)?)
            })?;
            let known = filtered.iter().zip(&target.numbers).filter(|(_, wanted)| !wanted.is_nan());
            squares.extend(known.map(|(found, wanted)| (found - wanted).powi(2)));
        }
        let rmse = (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
        emit(&[
            polynomial.coefficients[..].into(),
            polynomial.max_frequency.into(),
            rmse.into(),
            skipped.into(),
        ])
    }
}

fn graphs(arguments: &Arguments<'_>) -> Result<Vec<GraphRef>> {
    match arguments.get("graphs")? {
        Value::Text(_) => arguments.graphs("graphs"),
        Value::Graph(graph) => Ok(vec![graph]),
        _ => arguments.get("graphs"),
    }
}

struct Example<'a> {
    subject: Subject<'a>,
    signal: Signal,
    target: Signal,
}

impl<'a> Example<'a> {
    fn read(graph: GraphRef, arguments: &'a Arguments<'a>) -> Result<Self> {
        arguments.monitor().check()?;
        let signal = Signal::read(arguments, "signal", &graph, Missing::Refused)?;
        let mut target = Signal::read(arguments, "target", &graph, Missing::Unknown)?;
        if target.numbers.iter().all(|number| number.is_nan()) {
            target.numbers = vec![f64::NAN; signal.numbers.len()];
            target.width = signal.width;
        }
        if target.width != signal.width {
            let graph = title(&graph);
            let signal = signal.width;
            let target = target.width;
            return Err(Error::value(format!(
                "in {graph}, `signal` has {signal} numbers for each node, but `target` has {target}"
            )));
        }
        Ok(Self { subject: Subject::weighed(weights(arguments, &graph)?, graph, arguments)?, signal, target })
    }
}

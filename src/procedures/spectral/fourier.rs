//! `spectral.fourier` and `spectral.inverse_fourier`.

use hassedb_spectral::{Request, Spectrum};

use super::Emit;
use super::eigen::LOWER_K;
use super::signal::{Missing, Signal};
use super::subject::{Subject, count, declare_laplacian, kind};
use crate::procedures::arguments::title;
use crate::{Arguments, Error, Procedure, Result, Signature, Value};

pub(super) struct Fourier;

impl Procedure for Fourier {
    fn signature(&self) -> Signature {
        let help = "the coefficient of a signal for each eigenvector of the Laplacian, or for the first `k`";
        let signature = Signature::new("spectral.fourier", help).required("graph").required("signal");
        declare_laplacian(signature, "combinatorial").optional("k", Value::Null).yields([
            "index",
            "frequency",
            "coefficient",
        ])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let request = Request { count: count(arguments)?, ..Request::all(kind(arguments)?) };
        let Some(subject) = Subject::new(arguments)? else { return Ok(()) };
        let signal = Signal::read(arguments, "signal", &subject.graph, Missing::Refused)?;
        let spectrum = subject.solve(LOWER_K, |graph, monitor| Spectrum::new(graph, request, monitor))?;
        let coefficients = subject
            .solve(LOWER_K, |_, monitor| spectrum.transform(&signal.numbers, signal.width, monitor))?;
        let mut rows = spectrum.values().zip(signal.rows(&coefficients)).enumerate();
        rows.try_for_each(|(index, (frequency, coefficient))| {
            emit(&[index.into(), frequency.into(), coefficient])
        })
    }
}

pub(super) struct InverseFourier;

impl Procedure for InverseFourier {
    fn signature(&self) -> Signature {
        let help = "the signal that has these coefficients for the first eigenvectors, and 0 for the rest";
        let signature =
            Signature::new("spectral.inverse_fourier", help).required("graph").required("coefficients");
        declare_laplacian(signature, "combinatorial").yields(["node", "value"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let given: Vec<Value> = arguments.get("coefficients")?;
        let request = Request { count: given.len(), ..Request::all(kind(arguments)?) };
        let column = given.iter().map(Value::storable).collect::<Result<_>>()?;
        let coefficients = Signal::new(&column, given.len(), Missing::Refused)
            .map_err(|(index, wanted)| Error::value(format!("coefficient {index} must be {wanted}")))?;
        let Some(subject) = Subject::new(arguments)? else { return Ok(()) };
        if given.len() > subject.node_count() {
            let count = given.len();
            let graph = title(&subject.graph);
            let nodes = subject.node_count();
            return Err(Error::value(format!(
                "there are {count} coefficients, but {graph} has only {nodes} eigenvectors"
            )));
        }
        let signal = subject.solve("give fewer coefficients", |graph, monitor| {
            Spectrum::new(graph, request, monitor)?.synthesize(
                &coefficients.numbers,
                coefficients.width,
                monitor,
            )
        })?;
        coefficients.emit(&subject.graph, &signal, emit)
    }
}

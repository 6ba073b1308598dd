//! `spectral.filter`, `spectral.smooth` and `spectral.smoothness`.

use hassedb_spectral::{MAX_ORDER, Method, Polynomial, Response, filter, smooth, smoothness};

use super::Emit;
use super::signal::{Missing, Signal};
use super::subject::{Subject, declare_laplacian, kind};
use crate::procedures::arguments::{choice, within, within_if_given};
use crate::{Arguments, Error, Procedure, Result, Signature, Value};

/// The order of a series that is asked for without one.
const USUAL_ORDER: usize = 30;
const MAX_PARAMETER: f64 = 1e100;

/// Each `kind`, with the arguments that it reads and how it makes a response of their values.
type Shape = (&'static [&'static str], fn(&Arguments<'_>) -> Result<Response>);
const SHAPES: [(&str, Shape); 6] = [
    ("heat", (&["time"], |arguments| Ok(Response::Heat(parameter(arguments, "time")?.unwrap_or(1.0))))),
    ("tikhonov", (&["mu"], |arguments| Ok(Response::Tikhonov(parameter(arguments, "mu")?.unwrap_or(1.0))))),
    ("low_pass", (&["cutoff"], |arguments| Ok(Response::LowPass(needed(arguments, "cutoff")?)))),
    ("high_pass", (&["cutoff"], |arguments| Ok(Response::HighPass(needed(arguments, "cutoff")?)))),
    ("band_pass", (&["low", "high"], band)),
    ("polynomial", (&["coefficients", "max_frequency"], polynomial)),
];

fn parameter(arguments: &Arguments<'_>, name: &str) -> Result<Option<f64>> {
    match arguments.get::<Option<f64>>(name)? {
        Some(number) if !(0.0..=MAX_PARAMETER).contains(&number) => {
            Err(Error::value(format!("`{name}` must be from 0 to {MAX_PARAMETER:e}, not {number:?}")))
        }
        number => Ok(number),
    }
}

fn needed(arguments: &Arguments<'_>, name: &str) -> Result<f64> {
    let kind: String = arguments.get("kind")?;
    parameter(arguments, name)?.ok_or_else(|| Error::invalid(format!("a '{kind}' filter needs `{name}:`")))
}

fn band(arguments: &Arguments<'_>) -> Result<Response> {
    let (low, high) = (needed(arguments, "low")?, needed(arguments, "high")?);
    if low > high {
        return Err(Error::value(format!("`low` is {low}, which is above `high`, {high}")));
    }
    Ok(Response::BandPass(low, high))
}

fn polynomial(arguments: &Arguments<'_>) -> Result<Response> {
    let coefficients = arguments.get::<Vec<f64>>("coefficients")?;
    let max_frequency = needed(arguments, "max_frequency")?;
    if !(1..=MAX_ORDER + 1).contains(&coefficients.len()) || !coefficients.iter().all(|c| c.is_finite()) {
        return Err(Error::value(format!(
            "`coefficients` must be from 1 to {} finite numbers",
            MAX_ORDER + 1
        )));
    }
    if !max_frequency.is_normal() {
        return Err(Error::value("`max_frequency` must be above 0"));
    }
    Ok(Response::Polynomial(Polynomial { coefficients, max_frequency }))
}

fn shape_arguments() -> impl Iterator<Item = &'static str> {
    ["time", "mu", "cutoff", "low", "high", "coefficients", "max_frequency"].into_iter()
}

fn response(arguments: &Arguments<'_>) -> Result<Response> {
    let (own, read) = choice(arguments, "kind", &SHAPES)?;
    for other in shape_arguments().filter(|name| !own.contains(name)) {
        if !arguments.get::<Value>(other)?.is_null() {
            let kind = arguments.get::<String>("kind")?;
            let own = own.join("` and `");
            return Err(Error::invalid(format!("a '{kind}' filter takes `{own}`, not `{other}`")));
        }
    }
    read(arguments)
}

/// An `order` alone asks for a series.
fn method(arguments: &Arguments<'_>) -> Result<Method> {
    let order = within_if_given(arguments, "order", 1..=MAX_ORDER)?;
    let methods = [
        ("auto", order.map_or(Method::Auto, Method::Chebyshev)),
        ("exact", Method::Exact),
        ("chebyshev", Method::Chebyshev(order.unwrap_or(USUAL_ORDER))),
    ];
    choice(arguments, "method", &methods)
}

pub(super) struct Filter;

impl Procedure for Filter {
    fn signature(&self) -> Signature {
        let help = "a signal with its frequencies scaled: 'heat', 'tikhonov', 'low_pass', 'high_pass', 'band_pass' or 'polynomial'";
        let signature = Signature::new("spectral.filter", help)
            .required("graph")
            .required("signal")
            .optional("kind", "heat");
        let signature =
            shape_arguments().fold(signature, |signature, name| signature.optional(name, Value::Null));
        declare_laplacian(
            signature.optional("method", "auto").optional("order", Value::Null),
            "combinatorial",
        )
        .yields(["node", "value"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let kind = kind(arguments)?;
        let response = response(arguments)?;
        let method = method(arguments)?;
        let Some(subject) = Subject::new(arguments)? else { return Ok(()) };
        let signal = Signal::read(arguments, "signal", &subject.graph, Missing::Refused)?;
        let filtered = subject.solve("approximate it with `method: 'chebyshev'`", |graph, monitor| {
            filter(graph, kind, &response, method, &signal.numbers, signal.width, monitor)
        })?;
        signal.emit(&subject.graph, &filtered, emit)
    }
}

pub(super) struct Smooth;

impl Procedure for Smooth {
    fn signature(&self) -> Signature {
        let help = "a signal with each value moved, `steps` times, the share `rate` of the way to its neighbours' mean";
        let signature = Signature::new("spectral.smooth", help).required("graph").required("signal");
        signature
            .optional("steps", 1)
            .optional("rate", 0.5)
            .optional("weight", Value::Null)
            .yields(["node", "value"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let steps = within(arguments, "steps", 0..=1_000_000)?;
        let rate = within(arguments, "rate", 0.0..=1.0)?;
        let Some(subject) = Subject::new(arguments)? else { return Ok(()) };
        let signal = Signal::read(arguments, "signal", &subject.graph, Missing::Refused)?;
        let smoothed = smooth(
            &subject.weighted,
            signal.numbers.clone(),
            signal.width,
            steps,
            rate,
            arguments.monitor(),
        )?;
        signal.emit(&subject.graph, &smoothed, emit)
    }
}

pub(super) struct Smoothness;

impl Procedure for Smoothness {
    fn signature(&self) -> Signature {
        let help = "x'Lx for a signal x: the weighted sum over the edges of its squared differences, so lower is smoother";
        let signature = Signature::new("spectral.smoothness", help).required("graph").required("signal");
        declare_laplacian(signature, "combinatorial").yields(["value"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let kind = kind(arguments)?;
        let Some(subject) = Subject::new(arguments)? else { return Ok(()) };
        let signal = Signal::read(arguments, "signal", &subject.graph, Missing::Refused)?;
        emit(&[smoothness(&subject.weighted, kind, &signal.numbers, signal.width).into()])
    }
}

//! Filters, which scale each frequency of a signal.

use hassedb_graph::{Monitor, WeightedGraph};

use crate::{Entries, Kind, Laplacian, Polynomial, Request, Result, Spectrum};

/// A frequency this close to the edge of a band, beside the whole spectrum, counts as on it.
const EDGE: f64 = 1e-12;

/// The factor for each frequency λ.
#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// exp(-t λ), for this time t.
    Heat(f64),
    /// 1 / (1 + μ λ), which gives the y with the least |y - x|² + μ y'Ly.
    Tikhonov(f64),
    /// 1 up to and at this cutoff.
    LowPass(f64),
    /// 1 above this cutoff.
    HighPass(f64),
    /// 1 from the first to the second, both included.
    BandPass(f64, f64),
    /// Any polynomial.
    Polynomial(Polynomial),
}

/// How a filter is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Exactly, to rounding: by a series if the response is smooth enough, and otherwise by eigenvectors.
    Auto,
    /// By eigenvectors.
    Exact,
    /// Approximately, by a series of this order.
    Chebyshev(usize),
}

impl Response {
    /// The frequencies that pass, if the response is all or nothing. The spectrum ends by `bound`.
    fn band(&self, bound: f64) -> Option<(f64, f64)> {
        let slack = EDGE * bound;
        match *self {
            Self::LowPass(cutoff) => Some((f64::NEG_INFINITY, cutoff + slack)),
            Self::HighPass(cutoff) => Some((cutoff + slack, f64::INFINITY)),
            Self::BandPass(low, high) => Some((low - slack, high + slack)),
            _ => None,
        }
    }

    fn at(&self, frequency: f64, bound: f64) -> f64 {
        match self {
            Self::Heat(time) => (-time * frequency).exp(),
            Self::Tikhonov(mu) => (1.0 + mu * frequency).recip(),
            Self::Polynomial(polynomial) => polynomial.at(frequency),
            _ => self.band(bound).is_some_and(|(low, high)| (low..=high).contains(&frequency)).into(),
        }
    }

    /// The series to apply, unless eigenvectors are needed.
    fn series(&self, method: Method, bound: f64) -> Option<Polynomial> {
        let function = |frequency| self.at(frequency, bound);
        match (method, self, self.band(bound)) {
            (Method::Exact, ..) | (Method::Auto, _, Some(_)) => None,
            (_, Self::Polynomial(polynomial), _) => Some(polynomial.clone()),
            (Method::Auto, ..) => Polynomial::converged(function, bound),
            (Method::Chebyshev(order), _, Some((low, high))) => {
                Some(Polynomial::band(low, high, bound, order))
            }
            (Method::Chebyshev(order), ..) => Some(Polynomial::interpolating(function, bound, order)),
        }
    }
}

/// A signal with each of its frequencies scaled.
pub fn filter(
    graph: &WeightedGraph,
    kind: Kind,
    response: &Response,
    method: Method,
    signal: &[f64],
    width: usize,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let bound = Entries::new(graph, kind).bound();
    if let Some(series) = response.series(method, bound) {
        return Ok(series.apply(&Laplacian::new(graph, kind), signal, width, monitor)?);
    }
    let spectrum = Spectrum::new(graph, Request::all(kind), monitor)?;
    let mut coefficients = spectrum.transform(signal, width, monitor)?;
    for (row, frequency) in coefficients.chunks_exact_mut(width).zip(spectrum.values()) {
        let factor = response.at(frequency, bound);
        row.iter_mut().for_each(|coefficient| *coefficient *= factor);
    }
    spectrum.synthesize(&coefficients, width, monitor)
}

//! `spectral.laplacian`, `spectral.eigen`, `spectral.eigenvalues` and `spectral.cluster`.

use hassedb_spectral::{Entries, Request, Spectrum, clusters};

use super::Emit;
use super::subject::{Subject, declare_iterations, declare_laplacian, kind, request};
use crate::procedures::arguments::{title, within, within_if_given};
use crate::procedures::names::emit_nodes;
use crate::{Arguments, Error, Procedure, Result, Signature, Value};

pub(super) const LOWER_K: &str = "ask for fewer with `k:`";

const MAX_PADDED: usize = 1_000_000;

pub(super) struct Matrix;

impl Procedure for Matrix {
    fn signature(&self) -> Signature {
        let help = "the entries that are not 0 of the 'combinatorial', 'normalized' or 'random_walk' Laplacian, by node id";
        let signature = Signature::new("spectral.laplacian", help).required("graph");
        declare_laplacian(signature, "combinatorial").yields(["row", "column", "value"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let kind = kind(arguments)?;
        let Some(subject) = Subject::new(arguments)? else { return Ok(()) };
        let entries = Entries::new(&subject.weighted, kind);
        for row in 0..subject.node_count() as u32 {
            let mut cells: Vec<_> = entries.row(row).filter(|&(_, value)| value != 0.0).collect();
            cells.sort_by_key(|&(column, _)| column);
            cells
                .into_iter()
                .try_for_each(|(column, value)| emit(&[row.into(), column.into(), value.into()]))?;
        }
        Ok(())
    }
}

fn declare(name: &str, help: &str, k: impl Into<Value>) -> Signature {
    let signature = Signature::new(name, help).required("graph").optional("k", k);
    declare_iterations(declare_laplacian(signature, "combinatorial"))
}

/// The spectrum that the arguments ask for, unless the graph is null.
fn spectrum(arguments: &Arguments<'_>, vectors: bool) -> Result<Option<Spectrum>> {
    let request = Request { vectors, ..request(arguments)? };
    let solve = |subject: Subject<'_>| {
        subject.solve(LOWER_K, |graph, monitor| Spectrum::new(graph, request, monitor))
    };
    Subject::new(arguments)?.map(solve).transpose()
}

pub(super) struct Eigen;

impl Procedure for Eigen {
    fn signature(&self) -> Signature {
        let help =
            "the `k` smallest eigenvalues of the Laplacian, or all if `k` is null, with their eigenvectors";
        declare("spectral.eigen", help, 10).yields(["index", "value", "vector"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let vectors = arguments.is_read("vector");
        let Some(spectrum) = spectrum(arguments, vectors)? else { return Ok(()) };
        for (index, value) in spectrum.values().enumerate() {
            let vector = vectors.then(|| Value::Vector(spectrum.vector(index).into()));
            emit(&[index.into(), value.into(), vector.into()])?;
        }
        Ok(())
    }
}

pub(super) struct Eigenvalues;

impl Procedure for Eigenvalues {
    fn signature(&self) -> Signature {
        let help = "the eigenvalues of the Laplacian as one vector, smallest first: all, or the first `k`, made up to `k` with `pad`";
        declare("spectral.eigenvalues", help, Value::Null)
            .optional("pad", Value::Null)
            .yields(["vector"])
            .yields_on_request(["names"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let padding = padding(arguments)?;
        let Some(spectrum) = spectrum(arguments, false)? else { return Ok(()) };
        let mut values: Vec<_> = spectrum.values().collect();
        if let Some((length, pad)) = padding {
            values.resize(length, pad);
        }
        let names = || Value::from_iter((0..values.len()).map(|index| index.to_string()));
        emit(&[values[..].into(), arguments.is_read("names").then(names).into()])
    }
}

/// The length to pad to and the number to pad with, if `pad` is a number, or true for 0.
fn padding(arguments: &Arguments<'_>) -> Result<Option<(usize, f64)>> {
    let pad = match arguments.get("pad")? {
        Value::Null | Value::Bool(false) => return Ok(None),
        Value::Bool(true) => 0.0,
        _ => arguments.get("pad")?,
    };
    match within_if_given(arguments, "k", 1..=MAX_PADDED)? {
        Some(length) => Ok(Some((length, pad))),
        None => Err(Error::invalid("`pad` needs `k`, the length to pad to")),
    }
}

pub(super) struct Cluster;

impl Procedure for Cluster {
    fn signature(&self) -> Signature {
        let help = "each node's cluster, of `k`, by k-means on the first eigenvectors; clusters count from 0 by their first node";
        let signature = Signature::new("spectral.cluster", help).required("graph").optional("k", 2);
        declare_iterations(declare_laplacian(signature, "normalized").optional("seed", 0))
            .yields(["node", "cluster"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let k = within(arguments, "k", 1..=u32::MAX as usize)?;
        let seed = arguments.get("seed")?;
        let request = request(arguments)?;
        let Some(subject) = Subject::new(arguments)? else { return Ok(()) };
        if (1..k).contains(&subject.node_count()) {
            let graph = title(&subject.graph);
            let nodes = subject.node_count();
            return Err(Error::value(format!("`k` is {k}, but {graph} has only {nodes} nodes to cluster")));
        }
        let clusters = subject.solve(LOWER_K, |graph, monitor| clusters(graph, request, seed, monitor))?;
        emit_nodes(&subject.graph, clusters.into_iter().map(|cluster| [cluster.into()]), emit)
    }
}

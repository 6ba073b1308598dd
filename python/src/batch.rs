//! The native half of `hassedb.torch.CliquePH`: a batch of graphs as arrays, and its pairing.

use hassedb::Monitor;
use hassedb_cliques::Budget;
use hassedb_graph::{Csr, MAX_NODES, SimpleGraph};
use hassedb_topology::{BatchPairing, CliqueList, Ranked};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::errors::{Raise, exception};
use crate::interrupt::Trap;
use crate::matrix::array;
use crate::values::buffer;

type Object<'py> = Bound<'py, PyAny>;

/// The edges, and the members and facets of the cliques of each size from 3, as `GraphDataset` gives them.
type Stored<'py> = (Object<'py>, Vec<(Object<'py>, Object<'py>)>);

/// Graphs with their cliques. Its cells are the nodes, the edges, and the cliques of each size in turn.
#[pyclass(frozen, module = "hassedb._native")]
pub(crate) struct Batch(hassedb_topology::Batch);

#[pymethods]
impl Batch {
    #[new]
    fn new(
        edge_index: &Object<'_>,
        batch: &Object<'_>,
        max_size: usize,
        max_cliques: f64,
        stored: Option<Stored<'_>>,
    ) -> PyResult<Self> {
        let owners = owners(batch)?;
        let ends = numbers(edge_index, "edge_index", [Some(2), None], owners.len())?;
        let (sources, targets) = ends.split_at(ends.len() / 2);
        let edges: Vec<_> = sources.iter().zip(targets).map(|(&a, &b)| [a, b]).collect();
        if let Some([a, b]) = edges.iter().find(|&&[a, b]| owners[a as usize] != owners[b as usize]) {
            let cause =
                format!("an edge joins the nodes {a} and {b}, which `batch` puts in different graphs");
            return Err(exception("DataError", cause));
        }
        let graph = SimpleGraph::from_edges(owners.len(), edges);
        let cliques = match stored.map(|stored| stored_cliques(&graph, &stored)).transpose()?.flatten() {
            Some(cliques) => cliques,
            None => {
                let list =
                    |monitor: &_| CliqueList::all(&graph, max_size, Budget(max_cliques as u64), monitor);
                interruptible(batch.py(), list)?.map_err(|error| {
                    exception(
                        "LimitError",
                        format!("in the batch, {error}; lower `max_size`, or raise `max_cliques`"),
                    )
                })?
            }
        };
        Ok(Self(hassedb_topology::Batch::new(graph, owners, cliques)))
    }

    /// For each size from 1, a row of nodes for each cell.
    fn cells<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        let of_size = |size| {
            let nodes: Vec<_> = self.0.cells(size).flatten().map(|&node| node.into()).collect();
            array(py, (nodes.len() / size, size), "int64", &nodes)
        };
        (1..=self.0.max_size()).map(of_size).collect()
    }

    /// Two sparse matrices, each by rows and by columns, as items and offsets. In the first, a cell of size `s` has
    /// the column `node * max_size + s - 1` for each of its nodes. In the second, a node has the column of its graph.
    fn incidences<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        let (batch, sizes) = (&self.0, self.0.max_size());
        let mut members = Csr::with_capacity(batch.cell_count(), 3 * batch.cell_count());
        for cell in (1..=sizes).flat_map(|size| batch.cells(size)) {
            members.push(cell.iter().map(|&node| node as usize * sizes + cell.len() - 1));
        }
        let mut owners = Csr::with_capacity(batch.owners().len(), batch.owners().len());
        batch.owners().iter().for_each(|&owner| owners.push([owner as usize]));

        let mut arrays = Vec::new();
        for (rows, width) in [(members, batch.owners().len() * sizes), (owners, batch.graph_count())] {
            let entries =
                rows.rows().enumerate().flat_map(|(at, row)| row.iter().map(move |&column| (column, at)));
            let columns = Csr::grouped(width, entries);
            for (offsets, items) in [rows.into_parts(), columns.into_parts()] {
                for part in [items, offsets] {
                    let bits: Vec<_> = part.into_iter().map(|number| number as u64).collect();
                    arrays.push(array(py, (1, bits.len()), "int64", &bits)?.get_item(0)?);
                }
            }
        }
        Ok(arrays)
    }

    /// Pairs the cells by a row of floats for each. Gives the tables of a `BatchPairing`.
    fn pair<'py>(&self, values: &Object<'py>) -> PyResult<(Object<'py>, Object<'py>)> {
        let py = values.py();
        let (filtrations, BatchPairing { pairs, essential, .. }) = match buffer::<f32>(values) {
            Some(single) => self.pair_by(py, &single)?,
            None => self.pair_by(py, &PyBuffer::<f64>::get(values)?)?,
        };
        let shape = (2 * self.0.cell_count(), filtrations);
        Ok((array(py, shape, "int64", &pairs)?, array(py, shape, "int64", &essential)?))
    }
}

impl Batch {
    fn pair_by<T: Ranked + pyo3::buffer::Element + Sync>(
        &self,
        py: Python<'_>,
        values: &PyBuffer<T>,
    ) -> PyResult<(usize, BatchPairing)> {
        let filtrations = match *values.shape() {
            [rows, filtrations] if rows == self.0.cell_count() => filtrations,
            _ => return Err(exception("DataError", "the values must have a row for each cell")),
        };
        let values = values.to_vec(py)?;
        let pairing = interruptible(py, |monitor| self.0.pair(&values, filtrations, monitor))?.raise()?;
        Ok((filtrations, pairing))
    }
}

/// Works while other threads run, and stops at Ctrl-C.
fn interruptible<T: Send>(py: Python<'_>, work: impl FnOnce(&Monitor) -> T + Send) -> PyResult<T> {
    let (trap, monitor) = Trap::set().unzip();
    let result = py.detach(|| work(&monitor.unwrap_or_default()));
    drop(trap);
    py.check_signals().map(|()| result)
}

/// The graph of each node, renumbered from 0 with no gaps.
fn owners(batch: &Object<'_>) -> PyResult<Vec<u32>> {
    let given = PyBuffer::<i64>::get(batch)?.to_vec(batch.py())?;
    if given.len() > MAX_NODES {
        return Err(hassedb::GraphError::TooLarge).raise();
    }
    let mut distinct = given.clone();
    distinct.sort_unstable();
    distinct.dedup();
    Ok(given.iter().map(|owner| distinct.partition_point(|other| other < owner) as u32).collect())
}

/// The entries of a matrix of `int64`, which must have a shape and be below a bound.
fn numbers(matrix: &Object<'_>, name: &str, shape: [Option<usize>; 2], bound: usize) -> PyResult<Vec<u32>> {
    let entries = PyBuffer::<i64>::get(matrix)?;
    let found = entries.shape();
    if found.len() != 2
        || shape.iter().zip(found).any(|(wanted, &found)| wanted.is_some_and(|it| it != found))
    {
        let [rows, columns] = shape.map(|length| length.map_or("n".to_owned(), |length| length.to_string()));
        return Err(exception(
            "DataError",
            format!("`{name}` must have the shape [{rows}, {columns}], not {found:?}"),
        ));
    }
    let check = |entry: i64| match u32::try_from(entry) {
        Ok(entry) if (entry as usize) < bound => Ok(entry),
        _ => Err(exception(
            "DataError",
            format!("`{name}` holds {entry}, but must count from 0 and stay below {bound}"),
        )),
    };
    entries.to_vec(matrix.py())?.into_iter().map(check).collect()
}

/// The stored cliques, unless they were found among other edges than the graph has.
fn stored_cliques(graph: &SimpleGraph, (edges, cliques): &Stored<'_>) -> PyResult<Option<Vec<CliqueList>>> {
    if numbers(edges, "cliques_2", [None, Some(2)], u32::MAX as usize)? != graph.edges().as_flattened() {
        return Ok(None);
    }
    let (mut lists, mut facet_count) = (Vec::new(), graph.edges().len());
    for (size, (members, facets)) in (3..).zip(cliques) {
        let members = numbers(members, &format!("cliques_{size}"), [None, Some(size)], graph.node_count())?;
        let count = members.len() / size;
        let facets = numbers(facets, &format!("facets_{size}"), [Some(count), Some(size)], facet_count)?;
        lists.push(CliqueList::new(size, &members, &facets, facet_count));
        facet_count = count;
    }
    Ok(Some(lists))
}

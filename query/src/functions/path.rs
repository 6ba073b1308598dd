//! `shortest_path`.

use std::cell::RefCell;
use std::sync::Arc;

use hassedb_graph::{Monitor, NodeId, Property, Pulse};
use hassedb_paths::{BreadthFirst, Dijkstra, Side, Weights};
use hassedb_search::SearchContext;
use hassedb_storage::{Field, Scope};

use super::{Function, Returns};
use crate::plan::find_property;
use crate::{Error, GraphRef, NodeRef, Result, Value};

/// The weights of a graph with more edges are kept in the cache.
const CACHED_EDGES: usize = 4096;

pub(super) const SHORTEST_PATH: Function = Function::new(
    "shortest_path(a, b, weight: null, directed: true)",
    "the nodes of a path with the fewest edges, or the least sum of an edge property; null if there is none",
    shortest_path,
)
.returning(Returns::Nodes)
.taking_null();

thread_local! {
    // A search costs what it visits, and not the size of the graph, once its tables exist.
    static BY_EDGES: RefCell<BreadthFirst> = RefCell::default();
    static BY_WEIGHT: RefCell<Dijkstra> = RefCell::default();
}

fn shortest_path(arguments: &[Value], &SearchContext { monitor, .. }: &SearchContext<'_>) -> Result<Value> {
    let (Some(a), Some(b)) = (arguments[0].get::<Option<NodeRef>>()?, arguments[1].get::<Option<NodeRef>>()?)
    else {
        return Ok(Value::Null);
    };
    let weight: Option<String> = arguments.get(2).map_or(Ok(None), Value::get)?;
    let directed = arguments.get(3).map_or(Ok(true), Value::get)?;
    if a.graph != b.graph {
        return Ok(Value::Null);
    }
    let (graph, ends) = (&a.graph, [a.id, b.id]);
    let path = match weight {
        Some(name) => {
            let weights = weights(graph, &name, directed, monitor)?;
            BY_WEIGHT.with_borrow_mut(|search| search.path(&weights, ends, monitor))?
        }
        None => fewest_edges(graph, ends, directed, monitor)?,
    };
    let nodes = |path: Vec<NodeId>| path.into_iter().map(|id| NodeRef { graph: graph.clone(), id }).collect();
    Ok(path.map_or(Value::Null, nodes))
}

fn fewest_edges(
    graph: &GraphRef,
    ends: [NodeId; 2],
    directed: bool,
    monitor: &Monitor,
) -> Result<Option<Vec<NodeId>>> {
    let path = graph.with_view(|view| {
        let mut pulse = Pulse::new(monitor);
        let step = |node, side, next: &mut Vec<NodeId>| {
            match side {
                _ if !directed => next.extend(view.star(node).neighbors()),
                Side::Start => next.extend_from_slice(view.outgoing().neighbors(node)),
                Side::End => next.extend_from_slice(view.incoming().neighbors(node)),
            }
            pulse.step(1 + next.len())
        };
        BY_EDGES.with_borrow_mut(|search| search.path(view.node_count(), ends, 0..=u32::MAX, step))
    });
    Ok(path??)
}

fn weights(graph: &GraphRef, name: &str, directed: bool, monitor: &Monitor) -> Result<Arc<Weights>> {
    let stored = graph.segment().map(|segment| find_property(segment.collection(), Scope::Edge, name));
    let (name, (nodes, edges)) = (stored.unwrap_or(Ok(name))?, graph.size()?);
    let make = || {
        let _held = monitor.reserve(Weights::bytes_for(nodes, edges))?;
        let column = graph.column(Scope::Edge, name)?;
        let weight = |edge| match column.get(edge) {
            Property::Int(whole) if whole >= 0 => Ok(whole as f64),
            Property::Float(float) if float >= 0.0 => Ok(float),
            other => {
                let cause = Value::from(other).mismatch("a weight of 0 or more");
                Err(Error::value(format!("`{name}` of edge {edge}: {}", cause.message())))
            }
        };
        let numbers = (0..edges).map(weight).collect::<Result<Vec<_>>>()?;
        graph.with_view(|view| Weights::new(view, &numbers, directed))
    };
    if edges <= CACHED_EDGES {
        return make().map(Arc::new);
    }
    graph.memo(&[Field::new(Scope::Edge, name)], (name, graph.row(), directed), Weights::heap_size, make)
}

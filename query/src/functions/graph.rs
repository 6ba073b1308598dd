//! Functions of graphs, nodes and edges.

use std::sync::Arc;

use foldhash::HashSet;
use hassedb_graph::{EdgeId, Graph, NodeId, Star};
use hassedb_search::SearchContext;

use super::{Function, Returns};
use crate::{EdgeRef, Error, GraphRef, NodeRef, Result, Value};

pub(crate) const GRAPH_OF: Function =
    Function::new("graph_of(x)", "the graph that a node or edge belongs to", |a, _| {
        a[0].owner().cloned().map(Value::from).ok_or_else(|| a[0].mismatch("a node or edge"))
    })
    .returning(Returns::Owner);

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("id(x)", "a graph's id, or a node's or edge's position in its graph", |a, _| id(&a[0])),
    Function::new("name(x)", "the name that a node came with, as text; a graph's `name`", |a, _| {
        match &a[0] {
            Value::Node(node) => Ok(node.name()?.into()),
            Value::Graph(graph) => Ok(graph.property("name")?.into()),
            other => Err(other.mismatch("a node or graph")),
        }
    }),
    Function::new("label(x)", "a node's or edge's label", |a, _| label(&a[0]).map(Value::from)),
    Function::new("type(edge)", "the same as `label`", |a, _| label(&a[0]).map(Value::from)),
    GRAPH_OF,
    Function::new("degree(node)", "the edge ends at a node; a loop counts twice", |a, _| {
        at_node(&a[0], |star| star.degree())
    }),
    Function::new("in_degree(node)", "the edges that enter a node", |a, _| {
        at_node(&a[0], |star| star.in_degree())
    }),
    Function::new("out_degree(node)", "the edges that leave a node", |a, _| {
        at_node(&a[0], |star| star.out_degree())
    }),
    Function::new("node_count(graph)", "the number of nodes", |a, _| Ok(a[0].graph()?.size()?.0.into())),
    Function::new("edge_count(graph)", "the number of edges", |a, _| Ok(a[0].graph()?.size()?.1.into())),
    Function::new("nodes(graph)", "the list of nodes", |a, _| Ok(a[0].graph()?.nodes()?.collect()))
        .returning(Returns::Nodes),
    Function::new("edges(graph)", "the list of edges", |a, _| {
        let graph = a[0].graph()?;
        let count = graph.size()?.1 as u32;
        Ok((0..count).map(|id| EdgeRef { graph: graph.clone(), id: EdgeId(id) }).collect())
    })
    .returning(Returns::Edges),
    Function::new("source(edge)", "the node that an edge leaves; if undirected, its lower end", |a, _| {
        a[0].get::<EdgeRef>()?.ends().map(|[source, _]| source.into())
    })
    .returning(Returns::Node),
    Function::new("target(edge)", "the node that an edge enters; if undirected, its higher end", |a, _| {
        a[0].get::<EdgeRef>()?.ends().map(|[_, target]| target.into())
    })
    .returning(Returns::Node),
    Function::new("neighbors(node)", "the list of nodes joined to a node in either direction", |a, _| {
        let node: NodeRef = a[0].get()?;
        let mut found: Vec<_> = node.graph.with_star(node.id, |star| star.neighbors().collect())?;
        found.sort_unstable();
        found.dedup();
        Ok(found.into_iter().map(|id| NodeRef { graph: node.graph.clone(), id }).collect())
    })
    .returning(Returns::Nodes),
    Function::new(
        "neighborhood(node, hops)",
        "the graph induced by the nodes within `hops` edges",
        |a, context| {
            let (node, hops): (NodeRef, u64) = (a[0].get()?, a[1].get()?);
            context.subgraph(&node.graph, ball(&node, hops)?).map(Value::from)
        },
    )
    .returning(Returns::Subgraph),
    Function::new(
        "subgraph(graph, nodes)",
        "the graph induced by a list of nodes or positions; if it lists edges, the graph of just these",
        |a, context| subgraph(a[0].graph()?, &a[1].items()?, *context).map(Value::from),
    )
    .returning(Returns::Subgraph),
    Function::new(
        "isomorphic(graph, other)",
        "whether two graphs are the same but for numbering",
        |a, context| context.isomorphic(a[0].graph()?, a[1].graph()?).map(Value::from),
    ),
    Function::new("canonical(graph)", "text that is equal exactly for isomorphic graphs", |a, context| {
        context.canonical(a[0].graph()?).map(Value::from)
    }),
    Function::new("from_canonical(text)", "the graph that `canonical` wrote as this text", |a, context| {
        let text = a[0].text()?.trim();
        let graph = context.readings(text).next().ok_or_else(|| {
            let start: String = text.chars().take(60).collect();
            let example = "'C O*2|0-1:double 0-2:double'";
            Error::value(format!(
                "'{start}' is not the canonical text of a graph of up to 2²⁰ nodes, such as {example}"
            ))
        });
        graph.map(Value::from)
    })
    .returning(Returns::Graph)
    .cached(),
];

fn subgraph(graph: &GraphRef, items: &[Value], context: SearchContext<'_>) -> Result<Graph> {
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    for item in items {
        match item {
            _ if item.owner().is_some_and(|owner| owner.key() != graph.key()) => {
                return Err(Error::value(format!("this {} is of another graph", item.type_name())));
            }
            Value::Edge(edge) => edges.push(edge.id),
            _ => nodes.push(graph.node(item.get()?)?.id),
        }
    }
    if edges.is_empty() {
        context.subgraph(graph, nodes)
    } else {
        context.subgraph_of_edges(graph, nodes, edges)
    }
}

#[inline]
pub(crate) fn id(of: &Value) -> Result<Value> {
    match of {
        Value::Graph(graph) => Ok(graph.id().into()),
        Value::Node(node) => Ok(node.id.0.into()),
        Value::Edge(edge) => Ok(edge.id.0.into()),
        Value::Null => Ok(Value::Null),
        other => Err(other.mismatch("a graph, node or edge")),
    }
}

pub(crate) fn label(of: &Value) -> Result<Option<Arc<str>>> {
    match of {
        Value::Node(node) => node.label(),
        Value::Edge(edge) => edge.label(),
        other => Err(other.mismatch("a node or edge")),
    }
}

fn at_node(node: &Value, count: fn(Star<'_>) -> usize) -> Result<Value> {
    let Value::Node(node) = node else { return Err(node.mismatch("a node")) };
    Ok(node.graph.with_star(node.id, count)?.into())
}

/// The nodes within `hops` edges of `center`, in time proportional to their edges.
fn ball(center: &NodeRef, hops: u64) -> Result<Vec<NodeId>> {
    let mut seen = HashSet::from_iter([center.id]);
    let mut frontier = vec![center.id];
    for _ in 0..hops {
        for node in std::mem::take(&mut frontier) {
            center.graph.with_star(node, |star| {
                frontier.extend(star.neighbors().filter(|&next| seen.insert(next)))
            })?;
        }
        if frontier.is_empty() {
            break;
        }
    }
    Ok(seen.into_iter().collect())
}

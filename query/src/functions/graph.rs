//! Functions of graphs, nodes and edges.

use foldhash::HashSet;
use hassedb_graph::{EdgeId, GraphView, NodeId};

use super::{Function, Returns};
use crate::{EdgeRef, GraphRef, NodeRef, Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("id(x)", "a graph's id, or a node's or edge's position in its graph", |a, _| id(&a[0])),
    Function::new("name(x)", "the name that a node came with, as text; a graph's `name`", |a, _| {
        match &a[0] {
            Value::Node(node) => Ok(node.name()?.into()),
            Value::Graph(graph) => Ok(graph.property("name")?.into()),
            other => Err(other.mismatch("a node or graph")),
        }
    }),
    Function::new("label(x)", "a node's or edge's label", |a, _| match &a[0] {
        Value::Node(node) => Ok(node.label()?.into()),
        Value::Edge(edge) => Ok(edge.label()?.into()),
        other => Err(other.mismatch("a node or edge")),
    }),
    Function::new("degree(node)", "the edge ends at a node; a loop counts twice", |a, _| {
        at_node(&a[0], |view, node| view.degree(node).into())
    }),
    Function::new("in_degree(node)", "the edges that enter a node", |a, _| {
        at_node(&a[0], |view, node| view.incoming().neighbors(node).len().into())
    }),
    Function::new("out_degree(node)", "the edges that leave a node", |a, _| {
        at_node(&a[0], |view, node| view.outgoing().neighbors(node).len().into())
    }),
    Function::new("node_count(graph)", "the number of nodes", |a, _| {
        a[0].graph()?.with_view(|view| view.node_count().into())
    }),
    Function::new("edge_count(graph)", "the number of edges", |a, _| {
        a[0].graph()?.with_view(|view| view.edge_count().into())
    }),
    Function::new("nodes(graph)", "the list of nodes", |a, _| {
        let graph = a[0].graph()?;
        graph.with_view(|view| node_list(graph, view.nodes()))
    })
    .returning(Returns::Nodes),
    Function::new("edges(graph)", "the list of edges", |a, _| {
        let graph = a[0].graph()?;
        let count = graph.with_view(|view| view.edge_count() as u32)?;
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
        let mut found: Vec<_> = node.graph.with_view(|view| adjacent(view, node.id).collect())?;
        found.sort_unstable();
        found.dedup();
        Ok(node_list(&node.graph, found))
    })
    .returning(Returns::Nodes),
    Function::new(
        "neighborhood(node, hops)",
        "the graph induced by the nodes within `hops` edges",
        |a, context| {
            let (node, hops): (NodeRef, u64) = (a[0].get()?, a[1].get()?);
            let nodes = node.graph.with_view(|view| ball(view, node.id, hops))?;
            context.subgraph(&node.graph, nodes).map(Value::from)
        },
    )
    .returning(Returns::Subgraph),
    Function::new(
        "subgraph(graph, nodes)",
        "the graph induced by a list of nodes or positions",
        |a, context| {
            let graph = a[0].graph()?;
            let own = |item: &Value| match item.owner() {
                Some(owner) if owner.key() != graph.key() => Err(item.mismatch("a node of this graph")),
                _ => Ok(graph.node(item.get()?)?.id),
            };
            context.subgraph(graph, a[1].items()?.iter().map(own).collect::<Result<_>>()?).map(Value::from)
        },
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
];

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

fn at_node(node: &Value, read: fn(GraphView<'_>, NodeId) -> Value) -> Result<Value> {
    let Value::Node(node) = node else { return Err(node.mismatch("a node")) };
    node.graph.with_view(|view| read(view, node.id))
}

fn node_list(graph: &GraphRef, ids: impl IntoIterator<Item = NodeId>) -> Value {
    ids.into_iter().map(|id| NodeRef { graph: graph.clone(), id }).collect()
}

fn adjacent(view: GraphView<'_>, node: NodeId) -> impl Iterator<Item = NodeId> {
    let incoming = if view.is_directed() { view.incoming().neighbors(node) } else { &[] };
    view.outgoing().neighbors(node).iter().chain(incoming).copied()
}

/// The nodes within `hops` edges of `center`, in time proportional to their edges.
fn ball(view: GraphView<'_>, center: NodeId, hops: u64) -> Vec<NodeId> {
    let mut seen = HashSet::from_iter([center]);
    let mut frontier = vec![center];
    for _ in 0..hops {
        frontier = frontier
            .iter()
            .flat_map(|&node| adjacent(view, node))
            .filter(|&next| seen.insert(next))
            .collect();
        if frontier.is_empty() {
            break;
        }
    }
    seen.into_iter().collect()
}

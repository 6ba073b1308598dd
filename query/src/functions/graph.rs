//! Functions of graphs, nodes and edges.

use foldhash::HashSet;
use hassedb_chemistry::Molecule;
use hassedb_graph::{Column, EdgeId, Graph, GraphView, Kind, Monitor, NodeId, Property};
use hassedb_storage::{Field, Scope};

use super::Function;
use crate::{EdgeRef, Error, ErrorKind, GraphRef, NodeRef, Result, Value};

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
    }),
    Function::new("edges(graph)", "the list of edges", |a, _| {
        let graph = a[0].graph()?;
        let count = graph.with_view(|view| view.edge_count() as u32)?;
        Ok((0..count).map(|id| EdgeRef { graph: graph.clone(), id: EdgeId(id) }).collect())
    }),
    Function::new("source(edge)", "the node that an edge leaves; if undirected, its lower end", |a, _| {
        a[0].get::<EdgeRef>()?.ends().map(|[source, _]| source.into())
    }),
    Function::new("target(edge)", "the node that an edge enters; if undirected, its higher end", |a, _| {
        a[0].get::<EdgeRef>()?.ends().map(|[_, target]| target.into())
    }),
    Function::new("neighbors(node)", "the list of nodes joined to a node in either direction", |a, _| {
        let node: NodeRef = a[0].get()?;
        let mut found: Vec<_> = node.graph.with_view(|view| adjacent(view, node.id).collect())?;
        found.sort_unstable();
        found.dedup();
        Ok(node_list(&node.graph, found))
    }),
    Function::new(
        "neighborhood(node, hops)",
        "the graph induced by the nodes within `hops` edges",
        |a, monitor| {
            let (node, hops): (NodeRef, u64) = (a[0].get()?, a[1].get()?);
            subgraph(&node.graph, node.graph.with_view(|view| ball(view, node.id, hops))?, monitor)
        },
    ),
    Function::new(
        "subgraph(graph, nodes)",
        "the graph induced by a list of nodes or positions",
        |a, monitor| {
            let graph = a[0].graph()?;
            let own = |item: &Value| match item.owner() {
                Some(owner) if owner.key() != graph.key() => Err(item.mismatch("a node of this graph")),
                _ => Ok(graph.node(item.get()?)?.id),
            };
            subgraph(graph, a[1].items()?.iter().map(own).collect::<Result<_>>()?, monitor)
        },
    ),
    Function::new(
        "isomorphic(graph, other)",
        "whether two graphs are the same but for numbering",
        |a, monitor| {
            let (graph, other) = (a[0].graph()?, a[1].graph()?);
            let size = |graph: &GraphRef| graph.with_view(|view| (view.node_count(), view.edge_count()));
            let alike = size(graph)? == size(other)?;
            Ok(match (as_molecule(graph)?, as_molecule(other)?) {
                _ if !alike => false,
                (Some(one), Some(other)) => one.canonical(monitor)? == other.canonical(monitor)?,
                (None, None) => {
                    hassedb_containment::isomorphic(&*graph.structure()?, &*other.structure()?, monitor)?
                }
                _ => false,
            }
            .into())
        },
    ),
    Function::new("canonical(graph)", "text that is equal exactly for isomorphic graphs", |a, monitor| {
        Ok(match as_molecule(a[0].graph()?)? {
            Some(molecule) => molecule.canonical(monitor)?.into(),
            None => hassedb_containment::canonical(&*a[0].graph()?.structure()?, monitor)?.into(),
        })
    }),
];

/// The molecule that a graph was made from, if it still is one.
fn as_molecule(graph: &GraphRef) -> Result<Option<Molecule>> {
    match graph.is_molecule()?.then(|| graph.molecule()) {
        Some(Err(error)) if error.kind() == ErrorKind::Value => Ok(None),
        molecule => molecule.transpose(),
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

/// The induced subgraph, with the names and properties that its parts had.
fn subgraph(whole: &GraphRef, mut nodes: Vec<NodeId>, monitor: &Monitor) -> Result<Value> {
    if let Kind::Pattern(_) = whole.kind()? {
        return Err(Error::value(
            "a part cannot be cut from a SMARTS pattern; write the part with smarts(...)",
        ));
    }
    nodes.sort_unstable();
    nodes.dedup();
    let labels = whole.labels()?.clone();
    let (mut part, edges): (_, Vec<_>) = whole.with_view(|view| {
        (Graph::induced(view, labels, &nodes), view.edges_among(&nodes).map(|(id, _)| id.index()).collect())
    })?;
    let name = |&id: &NodeId| Ok(Property::name(&NodeRef { graph: whole.clone(), id }.name()?));
    part.node_names = nodes.iter().map(name).collect::<Result<_>>()?;

    let positions: Vec<_> = nodes.iter().map(|node| node.index()).collect();
    for (scope, elements) in [(Scope::Graph, &[0][..]), (Scope::Node, &positions), (Scope::Edge, &edges)] {
        for field in whole.property_names(scope).into_iter().map(|name| Field::new(scope, name)) {
            let values = elements.iter().map(|&element| whole.value(&field, element));
            field.put(&mut part, values.collect::<Result<Column>>()?);
        }
    }
    if let Some(molecule) = as_molecule(whole)? {
        molecule.cut(&nodes, &mut part, monitor)?;
        // The text of the whole does not spell the part.
        part.properties.retain(|name, _| name != "smiles" && name != "extensions");
    }
    Ok(part.into())
}

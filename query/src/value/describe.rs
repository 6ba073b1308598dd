//! Graphs, nodes and edges as they print.

use hassedb_graph::counted;

use crate::{Result, Value};

/// How a graph, node or edge prints: `mols[7]: 9 nodes, 8 edges`, `(3:C)`, `(3)-[:double]-(4)`.
pub(super) fn describe(value: &Value) -> Result<String> {
    Ok(match value {
        Value::Graph(graph) => {
            let (nodes, edges) = graph.size()?;
            let stored =
                graph.collection().zip(graph.id()).map(|(collection, id)| format!("{collection}[{id}]"));
            let (nodes, edges) = (counted(nodes as u64, "node"), counted(edges as u64, "edge"));
            format!("{}: {nodes}, {edges}", stored.as_deref().unwrap_or("graph"))
        }
        Value::Node(node) => {
            format!("({}{})", node.name()?, node.label()?.map_or(String::new(), |l| format!(":{l}")))
        }
        Value::Edge(edge) => {
            let [source, target] = edge.ends()?;
            let label = edge.label()?.map_or(String::new(), |label| format!("[:{label}]"));
            let arrow = if edge.graph.is_directed() { ">" } else { "" };
            format!("({})-{label}-{arrow}({})", source.name()?, target.name()?)
        }
        other => other.type_name().to_owned(),
    })
}

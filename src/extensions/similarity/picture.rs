//! What a picture shows of a distance: the parts that two graphs share, and those that only the other has.

use hassedb_formats::Marks;
use hassedb_similarity::{Correspondence, edit_mapping};

use super::missing::NearPattern;
use super::{EDIT_DISTANCE, MISSING_EDGES, compare};
use crate::extend::SearchContext;
use crate::{Graph, GraphRef, NodeId, Result, Value};

/// Whether one of a row's matches is a distance: a list of the function's name and its arguments.
pub(crate) fn is_distance(matched: &Value) -> bool {
    matches!(matched, Value::List(items) if matches!(items.first(), Some(Value::Text(_))))
}

/// Marks a graph by the first of some distances that is about it.
pub(crate) fn mark_nearest(
    distances: &[&Value],
    drawn: &GraphRef,
    marks: &mut Marks,
    context: SearchContext<'_>,
) -> Result<()> {
    for distance in distances {
        let Value::List(items) = distance else { continue };
        let [Value::Text(function), Value::Graph(first), Value::Graph(second)] = &items[..] else { continue };
        match &**function {
            MISSING_EDGES if drawn == second || drawn == first => {
                let Some(mapping) = NearPattern::new(first, context)?.nearest_embedding(second, context)?
                else {
                    continue;
                };
                if drawn == second {
                    mark(&*first.structure()?, &*drawn.structure()?, &mapping, marks);
                } else {
                    marks.nodes.extend(mapping.node_pairs().map(|(node, _)| node));
                    marks.edges.extend(mapping.edge_pairs().map(|(edge, _)| edge));
                }
            }
            EDIT_DISTANCE if drawn == second || drawn == first => {
                let other = if drawn == second { first } else { second };
                let mut mapping = compare([first, second], context, |first, second| {
                    edit_mapping(first, second, context.monitor)
                })?;
                let (other, own) = (other.structure()?, drawn.structure()?);
                if drawn != second {
                    mapping = mapping.inverse(other.view());
                }
                // An edge with another label is shown as missing, and a node with another label is not marked.
                for (edge, image) in other.view().edges().zip(&mut mapping.edges) {
                    image.take_if(|image| other.edge_label(edge) != own.edge_label(own.view().edge(*image)));
                }
                let marked = marks.nodes.len();
                mark(&other, &own, &mapping, marks);
                marks.nodes.truncate(marked);
                let equal = mapping
                    .node_pairs()
                    .filter(|&(node, image)| other.node_label(node) == own.node_label(image));
                marks.nodes.extend(equal.map(|(_, image)| image));
            }
            _ => continue,
        }
        break;
    }
    Ok(())
}

/// Marks the images of another graph's parts, and adds those that have none as missing.
fn mark(other: &Graph, drawn: &Graph, mapping: &Correspondence, marks: &mut Marks) {
    marks.nodes.extend(mapping.node_pairs().map(|(_, image)| image));
    marks.edges.extend(mapping.edge_pairs().map(|(_, image)| image));
    marks.images.clone_from(&mapping.nodes);
    let mut places = Vec::with_capacity(other.node_count());
    for (node, image) in other.view().nodes().zip(&mapping.nodes) {
        places.push(image.unwrap_or(NodeId((drawn.node_count() + marks.missing_nodes.len()) as u32)));
        if image.is_none() {
            marks.missing_nodes.push(other.node_label(node).unwrap_or_default().to_owned());
        }
    }
    for (edge, _) in other.view().edges().zip(&mapping.edges).filter(|(_, image)| image.is_none()) {
        let ends = [edge.source, edge.target].map(|end| places[end.index()]);
        // A formula does not spell out its single bonds.
        let label = other.edge_label(edge).filter(|&label| label != "single");
        marks.missing_edges.push((ends, label.unwrap_or_default().to_owned()));
    }
}

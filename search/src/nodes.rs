//! Finds the nodes of a large graph by name or by the value of a property, through a table that is made on first use.

use std::hash::{BuildHasher, Hasher};

use hassedb_graph::{Column, NodeId, Property, Result};
use hassedb_storage::Field;

use crate::GraphRef;

/// The hash of each node's value, with the node, in ascending order.
struct NodeTable(Vec<(u32, NodeId)>);

fn hash(value: &Property) -> u32 {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    value.hash_value(&mut hasher);
    hasher.finish() as u32
}

/// A value that equals what the language gives for a node's entry in a field.
fn value_of(field: &Field, node: NodeId, entry: Property) -> Property {
    match entry {
        _ if *field != Field::NODE_NAMES => entry,
        Property::Int(_) | Property::Text(_) => entry,
        Property::Null => node.0.into(),
        _ => node.name(entry).into(),
    }
}

impl GraphRef {
    /// The nodes whose value of a field, or whose name for [`Field::NODE_NAMES`], equals one that is not null.
    pub fn nodes_with<'a>(
        &'a self,
        field: &'a Field,
        value: &'a Property,
    ) -> Result<impl Iterator<Item = Result<NodeId>> + 'a> {
        let size = |table: &NodeTable| size_of_val(&*table.0);
        let table = self.memo(std::slice::from_ref(field), (field, self.row()), size, || {
            let column: Column = match field.name.as_deref() {
                Some(name) => self.column(field.scope, name)?,
                None => self.node_names()?,
            };
            let entry = |node: NodeId| (hash(&value_of(field, node, column.get(node.index()))), node);
            let mut entries: Vec<_> = (0..self.size()?.0 as u32).map(NodeId).map(entry).collect();
            entries.sort_unstable();
            Ok(NodeTable(entries))
        })?;

        let wanted = hash(value);
        let start = table.0.partition_point(|&(hash, _)| hash < wanted);
        let end = table.0.partition_point(|&(hash, _)| hash <= wanted);
        Ok((start..end).filter_map(move |position| {
            let node = table.0[position].1;
            let is_equal = |entry| value_of(field, node, entry).equals(value).then_some(node);
            self.value(field, node.index()).map(is_equal).transpose()
        }))
    }
}

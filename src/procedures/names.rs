//! Nodes in rows: one by one, or as lists of the user's names for them.

use std::sync::Arc;

use foldhash::HashMap;

use super::Emit;
use super::arguments::title;
use crate::{Arguments, Column, Error, GraphRef, NodeId, Result, Value};

/// The names of a graph's nodes as text, each made when first wanted.
pub(super) struct Names {
    entries: Column,
    made: Vec<Value>,
}

impl Names {
    pub fn new(graph: &GraphRef) -> Result<Self> {
        let made = vec![Value::Null; graph.with_view(|view| view.node_count())?];
        Ok(Self { entries: graph.node_names()?, made })
    }

    pub fn text(&self, node: u32) -> String {
        NodeId(node).name(self.entries.get(node as usize))
    }

    /// The place that keeps a node's name, filled.
    #[inline]
    fn slot(&mut self, node: u32) -> &mut Value {
        if self.made[node as usize].is_null() {
            self.made[node as usize] = self.text(node).into();
        }
        &mut self.made[node as usize]
    }

    pub fn list(&mut self, nodes: &[u32]) -> Value {
        nodes.iter().map(|&node| self.slot(node).clone()).collect()
    }
}

/// A row of one list of names, rewritten in place once nothing else holds it. Names move between the list and
/// their table, since counting references to them would cost more than finding the cliques does.
pub(super) struct NameRow {
    names: Names,
    nodes: Vec<u32>,
    row: [Value; 1],
}

impl NameRow {
    pub fn new(graph: &GraphRef) -> Result<Self> {
        Ok(Self { names: Names::new(graph)?, nodes: Vec::new(), row: [Value::Null] })
    }

    /// The row for some nodes, which are always equally many.
    #[inline]
    pub fn of(&mut self, nodes: &[u32]) -> &[Value] {
        if let [Value::List(list)] = &mut self.row
            && let Some(cells) = Arc::get_mut(list)
        {
            // All are put back before any is taken, since a node may just change its place in the list.
            let kept = self.nodes.iter().zip(nodes).take_while(|(old, new)| old == new).count();
            for (cell, &old) in cells[kept..].iter_mut().zip(&self.nodes[kept..]) {
                std::mem::swap(cell, &mut self.names.made[old as usize]);
            }
            for ((cell, old), &new) in cells.iter_mut().zip(&mut self.nodes).zip(nodes).skip(kept) {
                *cell = std::mem::take(self.names.slot(new));
                *old = new;
            }
        } else {
            self.row = [self.names.list(nodes)];
            nodes.clone_into(&mut self.nodes);
        }
        &self.row
    }
}

/// Yields each node of a graph in turn, before the columns that go with it.
pub(super) fn emit_nodes<const N: usize>(
    graph: &GraphRef,
    rows: impl Iterator<Item = [Value; N]>,
    emit: &mut Emit<'_>,
) -> Result<()> {
    let mut row = Vec::with_capacity(N + 1);
    for (node, columns) in graph.nodes()?.zip(rows) {
        row.clear();
        row.push(node.into());
        row.extend(columns);
        emit(&row)?;
    }
    Ok(())
}

/// The ids, sorted and distinct, of the nodes that the argument `nodes` lists as nodes, ids or names; if null, of all.
pub(super) fn chosen_nodes(arguments: &Arguments<'_>, graph: &GraphRef) -> Result<Vec<u32>> {
    let all = 0..graph.with_view(|view| view.node_count())? as u32;
    let Some(listed) = arguments.get::<Option<Vec<Value>>>("nodes")? else { return Ok(all.collect()) };
    let mut by_name = HashMap::default();
    if listed.iter().any(|item| matches!(item, Value::Text(_))) {
        let names = Names::new(graph)?;
        by_name.extend(all.rev().map(|node| (names.text(node), node)));
    }
    let find = |item: &Value| match item {
        Value::Text(name) => by_name
            .get(&**name)
            .copied()
            .ok_or_else(|| Error::value(format!("{} has no node named '{name}'", title(graph)))),
        Value::Node(node) if Value::from(node.graph().clone()) != Value::from(graph.clone()) => {
            Err(Error::value(format!("`nodes` lists a node that is not of {}", title(graph))))
        }
        _ => Ok(graph.node(item.get()?)?.id().0),
    };
    let mut nodes = listed.iter().map(find).collect::<Result<Vec<_>>>()?;
    nodes.sort_unstable();
    nodes.dedup();
    Ok(nodes)
}

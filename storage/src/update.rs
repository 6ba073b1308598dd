//! Deletes graphs and sets properties, without rewriting structure.

use std::collections::BTreeMap;
use std::sync::Arc;

use hassedb_graph::{Column, GraphId, Kind, Monitor, Property};

use crate::catalog::{Size, stored_kind};
use crate::draft::note_types;
use crate::{Collection, Error, Field, Result, Scope, Segment, Transaction, codec};

/// A new value for one property of one graph, node or edge. Null removes the value.
#[derive(Clone, Debug)]
pub struct Change {
    /// The graph.
    pub graph: GraphId,
    /// The node's or edge's id; 0 for the graph itself.
    pub element: u32,
    /// The value.
    pub value: Property,
}

fn no_graph(collection: &Collection, id: GraphId) -> Error {
    Error::NoGraph { collection: collection.name().to_owned(), id }
}

impl Transaction {
    /// Deletes graphs, and returns how many distinct ones they were. A segment left less than half full
    /// is rewritten.
    pub fn delete(&mut self, name: &str, mut ids: Vec<GraphId>, monitor: &Monitor) -> Result<usize> {
        ids.sort_unstable();
        ids.dedup();
        let collection = self.state.collection(name)?.clone();
        // From the back, so that removing a segment moves none that is still to come.
        for group in ids.chunk_by(|&a, &b| collection.segment_of(a) == collection.segment_of(b)).rev() {
            monitor.check()?;
            let position = collection.segment_of(group[0]).ok_or_else(|| no_graph(&collection, group[0]))?;
            let segment = self.state.segment(&collection, position)?;
            let mut entry = (*segment.entry).clone();
            let (mut live, mut gone) = (segment.live_rows(), Size::default());
            for &id in group {
                let row = segment.row_of(id).ok_or_else(|| no_graph(&collection, id))?;
                segment.with_block(row, |_, block, position| gone.add(block.view(position)))?;
                live.remove(row);
            }
            entry.live.graphs -= gone.graphs;
            entry.live.nodes -= gone.nodes;
            entry.live.edges -= gone.edges;
            entry.deleted =
                Some(self.state.disk.write(vec![codec::encode(&live.zeroes().collect::<Vec<_>>())])?);

            let sparse = 2 * (entry.live.graphs as usize) < segment.row_count();
            self.collection(name)?.segments[position] = Arc::new(entry);
            if sparse {
                self.rewrite(name, position..position + 1, monitor)?;
            }
        }
        Ok(ids.len())
    }

    /// Sets values of one property, which the collection has from then on. Of two changes to one
    /// value, the later wins.
    pub fn update(
        &mut self,
        name: &str,
        field: &Field,
        changes: Vec<Change>,
        monitor: &Monitor,
    ) -> Result<()> {
        let features = &self.state.collection(name)?.features;
        if let Some(feature) =
            features.iter().find(|feature| *field == Field::new(Scope::Graph, &feature.name))
        {
            return Err(Error::Computed(feature.name.clone()));
        }
        if !features.is_empty() {
            let graphs = changes.chunk_by(|a, b| a.graph == b.graph).map(|run| run[0].graph);
            let changed = self.changed.entry(name.to_owned()).or_default();
            changed.graphs.extend(graphs);
            changed.fields.insert(field.clone());
        }
        self.store_values(name, field, changes, monitor)
    }

    /// As [`Self::update`], for the values of a feature.
    pub fn store_values(
        &mut self,
        name: &str,
        field: &Field,
        mut changes: Vec<Change>,
        monitor: &Monitor,
    ) -> Result<()> {
        changes.sort_by_key(|change| (change.graph, change.element));
        // Nothing keeps the collection while it changes: it would be copied, for each column of a wide table.
        let collection = self.state.collection(name)?;
        let groups =
            changes.chunk_by(|a, b| collection.segment_of(a.graph) == collection.segment_of(b.graph));
        let position = |id| collection.segment_of(id).ok_or_else(|| no_graph(collection, id));
        let groups =
            groups.map(|group| Ok((position(group[0].graph)?, group))).collect::<Result<Vec<_>>>()?;
        self.collection(name)?.fields.entry(field.clone()).or_default();
        self.state.collection(name)?.check_width()?;
        for (position, group) in groups {
            monitor.check()?;
            let segment = self.state.segment(self.state.collection(name)?, position)?;
            // A feature that is computed again seldom changes, and its column is large.
            if let [change] = group
                && let Some(row) = segment.row_of(change.graph).filter(|_| field.scope == Scope::Graph)
                && codec::is_same(&segment.value(field, row, 0)?, &change.value)
            {
                continue;
            }
            let pages = changed_pages(segment, field, group)?;
            let file = self.state.disk.write(pages.iter().map(codec::encode_column).collect())?;
            let changed = self.collection(name)?;
            Arc::make_mut(&mut changed.segments[position]).columns.insert(field.clone(), file);
            note_types(changed.fields.entry(field.clone()).or_default(), &pages);
            self.derive_again(name, position, field, monitor)?;
        }
        Ok(())
    }

    /// Moves a field's values to another field, which no segment has beside it.
    pub(crate) fn rename(&mut self, name: &str, old: &Field, new: &Field, monitor: &Monitor) -> Result<()> {
        let fields = &mut self.collection(name)?.fields;
        let Some(types) = fields.remove(old) else { return Ok(()) };
        fields.entry(new.clone()).or_default().extend(types);
        for position in 0..self.state.collection(name)?.segment_count() {
            let entry = &mut self.collection(name)?.segments[position];
            if let Some(file) = entry.columns.get(old).cloned() {
                let columns = &mut Arc::make_mut(entry).columns;
                columns.remove(old);
                columns.insert(new.clone(), file);
                self.derive_again(name, position, new, monitor)?;
            }
        }
        Ok(())
    }

    /// Records the kinds of graphs that were stored without one.
    pub fn set_kinds(&mut self, name: &str, kinds: &[(GraphId, Kind)], monitor: &Monitor) -> Result<()> {
        let change =
            |(graph, kind): &(GraphId, Kind)| Change { graph: *graph, element: 0, value: stored_kind(kind) };
        self.store_values(name, &Field::KINDS, kinds.iter().map(change).collect(), monitor)
    }

    /// Renews the derived data of a segment that reads a field. Data whose maker this program lacks may read any
    /// field, so it is dropped.
    fn derive_again(&mut self, name: &str, position: usize, field: &Field, monitor: &Monitor) -> Result<()> {
        let derivations = self.store.derivations(self.state.collection(name)?);
        let entry = Arc::make_mut(&mut self.collection(name)?.segments[position]);
        entry.derived.retain(|stored, _| derivations.iter().any(|derivation| derivation.name == *stored));
        let mut readers =
            derivations.iter().filter(|derivation| derivation.fields().any(|read| read == field));
        readers.try_for_each(|derivation| self.derive(name, position, derivation, monitor))
    }
}

/// All the pages of a field in a segment, with the changes made.
fn changed_pages(segment: Segment, field: &Field, changes: &[Change]) -> Result<Vec<Column>> {
    let mut pages = BTreeMap::new();
    while let Some(page) = segment.page(field, pages.len())? {
        pages.insert(pages.len(), (*page).clone());
    }
    for group in changes.chunk_by(|a, b| a.graph == b.graph) {
        let id = group[0].graph;
        let row = segment.row_of(id).ok_or_else(|| no_graph(segment.collection(), id))?;
        let (page, cells) = segment.cells(field.scope, row)?;
        let page: &mut Column = pages.entry(page).or_default();
        for change in group {
            let absent = || Error::Engine(format!("graph {id} has no {} {}", field.scope, change.element));
            page.set(cells.clone().nth(change.element as usize).ok_or_else(absent)?, change.value.clone());
        }
    }
    let count = pages.last_key_value().map_or(0, |(last, _)| last + 1);
    Ok((0..count).map(|page| pages.remove(&page).unwrap_or_default()).collect())
}

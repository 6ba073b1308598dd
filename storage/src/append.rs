//! Adds graphs to a collection, a segment at a time.

use std::sync::Arc;

use hassedb_graph::{Graph, GraphId, Monitor};

use crate::catalog::SegmentEntry;
use crate::draft::Draft;
use crate::rejects::RejectWriter;
use crate::{Error, Reject, Result, Transaction};

/// Streams graphs into a collection, holding one segment in memory.
pub struct Appender<'a> {
    transaction: &'a mut Transaction,
    name: &'a str,
    monitor: &'a Monitor,
    /// Known once the collection exists.
    directed: Option<bool>,
    next_id: u64,
    draft: Option<Draft>,
    rejects: RejectWriter,
}

impl Transaction {
    /// Starts adding graphs to a collection. If there is none of that name, the first graph creates it.
    pub fn appender<'a>(&'a mut self, name: &'a str, monitor: &'a Monitor) -> Appender<'a> {
        let existing = self.state.collection(name).ok();
        let (directed, next_id) =
            (existing.map(|found| found.directed), existing.map_or(0, |found| found.next_id));
        Appender {
            transaction: self,
            name,
            monitor,
            directed,
            next_id,
            draft: None,
            rejects: RejectWriter::default(),
        }
    }

    /// Writes a draft as a segment for a collection, without listing it there.
    pub(crate) fn seal(&mut self, name: &str, draft: Draft, monitor: &Monitor) -> Result<Arc<SegmentEntry>> {
        draft.note_fields(&mut self.collection(name)?.fields);
        let (store, collection) = (self.store.clone(), self.state.collection(name)?.clone());
        collection.check_width()?;
        let with_model =
            |(deriver, parameters)| Ok((deriver, parameters, self.state.index_weights(deriver, parameters)?));
        let derivers = store.derivers(&collection).map(with_model).collect::<Result<Vec<_>>>()?;
        Ok(Arc::new(draft.write(&store.disk, &derivers, monitor)?))
    }
}

impl Appender<'_> {
    /// Gives no graph an id below `first`.
    pub fn starting_at(self, first: GraphId) -> Self {
        Self { next_id: self.next_id.max(first.0), ..self }
    }

    /// Whether the collection is directed, if it exists by now.
    pub fn directed(&self) -> Option<bool> {
        self.directed
    }

    /// The id that the next graph will get.
    pub fn next_id(&self) -> GraphId {
        GraphId(self.next_id)
    }

    /// Adds a graph and returns its id.
    pub fn push(&mut self, graph: &Graph) -> Result<GraphId> {
        let directed = graph.is_directed();
        match self.directed {
            None => self.transaction.create_collection(self.name, directed)?,
            Some(kind) if kind == directed => {}
            Some(kind) => {
                return Err(Error::Directedness { collection: self.name.to_owned(), directed: kind });
            }
        }
        self.directed = Some(directed);
        if self.draft.as_ref().is_some_and(|draft| !draft.has_room_for(graph)) {
            self.flush()?;
        }
        let id = GraphId(self.next_id);
        self.draft.get_or_insert_with(|| Draft::new(directed)).push(id, graph);
        self.next_id += 1;
        Ok(id)
    }

    /// Keeps a record that could not be read.
    pub fn reject(&mut self, reject: Reject) -> Result<()> {
        self.rejects.push(reject, &self.transaction.state.disk)
    }

    fn flush(&mut self) -> Result<()> {
        if let Some(draft) = self.draft.take() {
            let segment = self.transaction.seal(self.name, draft, self.monitor)?;
            let collection = self.transaction.collection(self.name)?;
            collection.segments.push(segment);
            collection.next_id = self.next_id;
        }
        Ok(())
    }

    /// Writes what is left. A collection that still does not exist is created empty, of the given kind.
    pub fn finish(mut self, directed: bool) -> Result<()> {
        if self.directed.is_none() {
            self.transaction.create_collection(self.name, directed)?;
        }
        self.flush()?;
        let rejects = self.rejects.finish(&self.transaction.state.disk)?;
        self.transaction.collection(self.name)?.rejects.extend(rejects);
        self.transaction.merge_tail(self.name, self.monitor)
    }
}

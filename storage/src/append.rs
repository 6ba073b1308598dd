//! Adds graphs to a collection, a segment at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashSet;
use hassedb_graph::{Graph, GraphId, Kind, Monitor};

use crate::catalog::SegmentEntry;
use crate::draft::Draft;
use crate::rejects::RejectWriter;
use crate::task::Task;
use crate::{Error, Field, Reject, Result, Scope, Spellings, Transaction};

/// The most full segments that other threads write while the next is filled.
const MAX_SEALING: usize = 2;

/// Streams graphs into a collection, holding a few segments in memory.
pub struct Appender<'a> {
    transaction: &'a mut Transaction,
    name: &'a str,
    monitor: &'a Monitor,
    /// Known once the collection exists.
    directed: Option<bool>,
    next_id: u64,
    draft: Option<Draft>,
    /// In order of id.
    sealing: VecDeque<Task<Result<Arc<SegmentEntry>>>>,
    /// Whether a segment has been ended before the last. To merge would then only write it again.
    has_ended_segment: bool,
    rejects: RejectWriter,
    /// The names of the properties from before the current source.
    known: Spellings,
    source: Brought,
}

/// What the current source has brought so far.
#[derive(Default)]
struct Brought {
    /// The names of its properties, by scope.
    names: [HashSet<String>; 3],
    has_molecules: bool,
    /// Whether the draft also holds graphs of earlier sources.
    shares_draft: bool,
}

impl Transaction {
    /// Starts adding graphs to a collection. If there is none of that name, the first graph creates it.
    pub fn appender<'a>(&'a mut self, name: &'a str, monitor: &'a Monitor) -> Appender<'a> {
        let existing = self.state.find_collection(name);
        let (directed, next_id) =
            (existing.map(|found| found.directed), existing.map_or(0, |found| found.next_id));
        let known = existing.map(|found| Spellings::of(found)).unwrap_or_default();
        Appender {
            known,
            source: Brought::default(),
            transaction: self,
            name,
            monitor,
            directed,
            next_id,
            draft: None,
            sealing: VecDeque::new(),
            has_ended_segment: false,
            rejects: RejectWriter::default(),
        }
    }

    /// The work of writing a draft as a segment for a collection, without listing it there.
    pub(crate) fn sealing(
        &mut self,
        name: &str,
        draft: Draft,
    ) -> Result<impl FnOnce(&Monitor) -> Result<Arc<SegmentEntry>> + Send + use<>> {
        draft.note_fields(&mut self.collection(name)?.fields);
        let (store, state, collection) =
            (self.store.clone(), self.snapshot(), self.state.collection(name)?.clone());
        collection.check_width()?;
        Ok(move |monitor: &Monitor| {
            let with_model = |derivation| Ok((state.index_weights(&derivation)?, derivation));
            let derivations = store.derivations(&collection).into_iter().map(with_model);
            Ok(Arc::new(draft.write(&state.disk, &derivations.collect::<Result<Vec<_>>>()?, monitor)?))
        })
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
        // A column that may have to be renamed must not share a segment with the one whose name it would take.
        let may_rename = self.note_names(graph) && self.source.shares_draft;
        if let Some(full) = self.draft.take_if(|draft| may_rename || !draft.has_room_for(graph)) {
            let (seal, monitor) = (self.transaction.sealing(self.name, full)?, self.monitor.quiet());
            self.sealing.push_back(Task::start(move || seal(&monitor)));
            self.list_sealed(MAX_SEALING.min(rayon::current_num_threads() - 1))?;
            self.source.shares_draft = false;
            self.has_ended_segment = true;
        }
        let id = GraphId(self.next_id);
        self.draft.get_or_insert_with(|| Draft::new(directed)).push(id, graph);
        self.next_id += 1;
        Ok(id)
    }

    /// Notes the names of a graph's properties, and says whether a new one is known in another letter case.
    fn note_names(&mut self, graph: &Graph) -> bool {
        self.source.has_molecules |= graph.kind == Kind::Molecule;
        let own = graph.properties.keys().map(|name| (Scope::Graph, name));
        let of_nodes = graph.node_properties.keys().map(|name| (Scope::Node, name));
        let of_edges = graph.edge_properties.keys().map(|name| (Scope::Edge, name));
        let mut differs = false;
        for (scope, name) in own.chain(of_nodes).chain(of_edges) {
            let names = &mut self.source.names[scope as usize];
            if !names.contains(name) {
                names.insert(name.clone());
                differs |= self.known.differs(scope, name);
            }
        }
        differs
    }

    /// Ends one source of graphs, such as a file. Only now is it known which of its properties are the
    /// collection's in another letter case, since a source that brings two spellings keeps both.
    pub fn end_source(&mut self) -> Result<()> {
        let next = Brought { shares_draft: self.draft.is_some(), ..Brought::default() };
        let Brought { names, has_molecules, .. } = std::mem::replace(&mut self.source, next);
        let scoped = [Scope::Graph, Scope::Node, Scope::Edge].into_iter().zip(&names);
        let names = scoped.flat_map(|(scope, names)| names.iter().map(move |name| (scope, name.as_str())));
        let source: Spellings = names.clone().collect();
        for (scope, name) in names {
            // Atoms and bonds are read from properties whose names are in lower case.
            let is_fixed = has_molecules && scope != Scope::Graph && name == name.to_lowercase();
            let field =
                if is_fixed { Field::new(scope, name) } else { self.known.field(scope, name, &source)? };
            match field.name.as_deref() {
                Some(known) if known != name => {
                    self.list_sealed(0)?;
                    self.draft.iter_mut().for_each(|draft| draft.rename(scope, name, known));
                    self.transaction.rename(self.name, &Field::new(scope, name), &field, self.monitor)?;
                }
                _ => self.known.add(scope, name),
            }
        }
        Ok(())
    }

    /// Keeps a record that could not be read.
    pub fn reject(&mut self, reject: Reject) -> Result<()> {
        self.rejects.push(reject, &self.transaction.state.disk)
    }

    /// Waits for segments until only so many are still being written.
    fn list_sealed(&mut self, left: usize) -> Result<()> {
        while self.sealing.len() > left
            && let Some(task) = self.sealing.pop_front()
        {
            self.transaction.collection(self.name)?.segments.push(task.finish()?);
        }
        Ok(())
    }

    /// Writes what is left. A collection that still does not exist is created empty, of the given kind.
    pub fn finish(mut self, directed: bool) -> Result<()> {
        if self.directed.is_none() {
            self.transaction.create_collection(self.name, directed)?;
        }
        self.end_source()?;
        if let Some(draft) = self.draft.take() {
            let last = self.transaction.sealing(self.name, draft)?(self.monitor)?;
            self.list_sealed(0)?;
            let collection = self.transaction.collection(self.name)?;
            collection.segments.push(last);
            collection.next_id = self.next_id;
        }
        let rejects = self.rejects.finish(&self.transaction.state.disk)?;
        self.transaction.collection(self.name)?.rejects.extend(rejects);
        if self.has_ended_segment { Ok(()) } else { self.transaction.merge_tail(self.name, self.monitor) }
    }
}

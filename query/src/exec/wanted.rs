//! What a search looks for, before it meets any segment, and what is worth telling the user about it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use hassedb_chemistry::Query;
use hassedb_graph::{Kind, Pattern, counted};

use super::Run;
use crate::plan::tree::{Search, Sought};
use crate::value::{Space, TypedGraphs};
use crate::{GraphRef, Result};

pub(super) struct Wanted {
    /// The pattern, unless it asks for more than labels.
    pub plain: Option<Arc<Pattern>>,
    /// What indexes prune by, where that is only a part of `plain`.
    pub injective_part: Option<Pattern>,
    query: OnceLock<Option<Query>>,
    /// Whether any graph has been found to contain it.
    found: Arc<AtomicBool>,
}

impl Wanted {
    /// `sought` is the value of the search's pattern, if that is not written out.
    pub fn new(search: &Search, sought: Option<&GraphRef>, run: &Run<'_>) -> Result<Self> {
        let plain = |pattern: Arc<Pattern>| Self {
            injective_part: if let Cow::Owned(part) = pattern.injective_part() { Some(part) } else { None },
            plain: Some(pattern),
            query: OnceLock::new(),
            found: Arc::default(),
        };
        let (expr, graph) = match (&search.pattern, sought) {
            (Sought::Written(written), _) => return Ok(plain(written.pattern.clone())),
            (Sought::Graph(expr), Some(graph)) => (expr, graph),
            (Sought::Graph(_), None) => unreachable!("a pattern that is not written out has a value"),
        };
        let Some(query) = graph.query(run.context.monitor)? else {
            let labels = graph.labels()?;
            return Ok(plain(graph.with_view(|view| Pattern::of(view, labels))?.into()));
        };
        let mut found = Arc::default();
        if expr.reads.is_empty() && !graph.is_molecule()? {
            found =
                lock(&run.hints.constants).entry(search.number).or_insert((graph.clone(), found)).1.clone();
        }
        Ok(Self { plain: None, injective_part: None, query: Some(query).into(), found })
    }

    /// The same as a query on molecules, if it can be one.
    pub fn query(&self) -> Option<&Query> {
        self.query.get_or_init(|| Query::of_pattern(self.plain.as_ref()?)).as_ref()
    }

    /// Passes on whether a graph contains it.
    pub fn note(&self, found: bool) -> bool {
        if found && !self.found.load(Relaxed) {
            self.found.store(true, Relaxed);
        }
        found
    }
}

/// Why a statement may have found less than its user expects.
#[derive(Default)]
pub(super) struct Hints {
    /// By search, each SMARTS that is the same for every row, and whether it was found.
    constants: Mutex<BTreeMap<usize, (GraphRef, Arc<AtomicBool>)>>,
    /// By space, the graphs that are not molecules but were searched as such: the first, and how many.
    strangers: Mutex<BTreeMap<Space, (GraphRef, usize)>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Hints {
    pub fn note_strangers(&self, graphs: &TypedGraphs, member: &GraphRef) {
        let is_live = |row: &&usize| member.segment().is_none_or(|segment| !segment.is_deleted(**row));
        let mut live = graphs.types.strangers.iter().filter(is_live);
        if let Some(&first) = live.next() {
            lock(&self.strangers).insert(member.key().0, (member.sibling(first), 1 + live.count()));
        }
    }

    pub fn messages(&self) -> Vec<String> {
        let mut messages = Vec::new();
        for (graph, _) in lock(&self.constants).values().filter(|(_, found)| !found.load(Relaxed)) {
            let Ok(Kind::Pattern(text)) = graph.kind() else { continue };
            messages.extend(Query::from_smarts(&text).is_ok_and(|query| query.is_kekule()).then(|| {
                format!(
                    "hint: '{text}' matched nothing. In a SMARTS, capitals and `=` never match an aromatic ring; \
                     write the ring in small letters, or use smiles(...)"
                )
            }));
        }
        let strangers = lock(&self.strangers);
        let first = strangers.values().map(|(graph, _)| graph).min_by_key(|graph| graph.id());
        if let Some(Err(cause)) = first.map(GraphRef::molecule) {
            let count = counted(strangers.values().map(|(_, count)| *count as u64).sum(), "graph");
            messages.push(format!("hint: {count} cannot match a pattern of atoms; {cause}"));
        }
        messages
    }
}

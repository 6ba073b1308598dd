//! A block of graphs as it is stored. It is made ready for search as a whole only once that has proved worth it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hassedb_graph::stored::{Buffers, PackedNode, PackedNodes, StoredBlock};
use hassedb_graph::{Block, Csr};

use crate::{Alphabet, Error, Host, Hosts};

/// What a search loses on one graph that is not ready: if it unpacks its record, and if it prepares it alone.
pub(crate) const UNPACKING_EFFORT: usize = 1;
pub(crate) const PREPARING_EFFORT: usize = 8;

/// About the bytes that a node or an edge of a small graph takes when it is unpacked, and when it is prepared.
const UNPACKED_BYTES: usize = 4;
const PREPARED_BYTES: usize = 36;
/// The same for its record and its share of the index.
const STORED_BYTES: usize = 4;

/// A block that can be searched.
#[derive(Debug)]
pub struct HostBlock {
    /// `None` if it came prepared.
    stored: Option<StoredBlock>,
    prepared: Deferred<Hosts>,
    /// The nodes of each record.
    unpacked: Deferred<Csr<PackedNode>>,
}

/// Something that is made once searches have lost enough effort for want of it.
#[derive(Debug)]
struct Deferred<T> {
    value: OnceLock<T>,
    lost: AtomicUsize,
    /// `None` if there is no room for it.
    patience: Option<usize>,
}

impl<T> Deferred<T> {
    fn new(patience: Option<usize>) -> Self {
        Self { value: OnceLock::new(), lost: 0.into(), patience }
    }

    /// `None` if the search is to go on without it, and so loses `effort`.
    #[inline]
    fn get(&self, effort: usize, make: impl FnOnce() -> Result<T, Error>) -> Result<Option<&T>, Error> {
        if let (None, Some(patience)) = (self.value.get(), self.patience)
            && self.lost.fetch_add(effort, Relaxed) + effort > patience
        {
            _ = self.value.set(make()?);
        }
        Ok(self.value.get())
    }
}

/// Where the packed nodes of a block's graphs come from.
#[derive(Clone, Copy)]
pub(crate) enum Packed<'a> {
    Records(&'a StoredBlock),
    Unpacked(&'a Csr<PackedNode>),
}

impl<'a> Packed<'a> {
    /// None if the graph has no record.
    #[inline]
    pub fn nodes<'n>(self, position: usize, room: &'n mut PackedNodes) -> &'n [PackedNode]
    where
        'a: 'n,
    {
        match self {
            Self::Records(stored) => stored.record(position).map_or(&[], |record| record.unpack(room)),
            Self::Unpacked(nodes) => &nodes[position],
        }
    }

    #[inline]
    pub fn prefetch(self, position: usize) {
        let start = match self {
            Self::Records(stored) => stored.address(position),
            Self::Unpacked(nodes) => nodes[position].as_ptr().cast(),
        };
        [0, 64, 128].into_iter().for_each(|offset| crate::prefetch::prefetch(start.wrapping_add(offset)));
    }
}

impl From<Hosts> for HostBlock {
    fn from(hosts: Hosts) -> Self {
        Self {
            stored: None,
            prepared: Deferred { value: hosts.into(), ..Deferred::new(None) },
            unpacked: Deferred::new(None),
        }
    }
}

impl HostBlock {
    /// `has_room` tells whether memory holds the whole collection at so many bytes for each node and edge. With
    /// `stays_packed`, it is for [matchers that prefer packed nodes](crate::Matcher::for_packed).
    pub fn new(stored: StoredBlock, stays_packed: bool, has_room: impl Fn(usize) -> bool) -> Self {
        // Blocks differ in their patience, so that no one query pays for making them all ready.
        let passes = 2 + stored.element_count() % 7;
        let patience = |bytes| {
            has_room(STORED_BYTES + bytes).then_some(passes * stored.graph_count() * UNPACKING_EFFORT)
        };
        let (prepared, unpacked) =
            (patience(PREPARED_BYTES), patience(UNPACKED_BYTES).filter(|_| stays_packed));
        Self { stored: Some(stored), prepared: Deferred::new(prepared), unpacked: Deferred::new(unpacked) }
    }

    /// How many times as long as a prepared graph one takes to verify, in the form that memory has room for. `None` if
    /// so many more bytes for each node and edge do not fit beside that form.
    pub fn effort_beside(bytes: usize, has_room: impl Fn(usize) -> bool) -> Option<usize> {
        const RECORD_EFFORT: usize = 2;

        let prepared = STORED_BYTES + PREPARED_BYTES;
        let (effort, own) = if has_room(prepared) { (1, prepared) } else { (RECORD_EFFORT, STORED_BYTES) };
        has_room(own + bytes).then_some(effort)
    }

    /// The bytes of memory that it holds or may come to hold.
    pub fn heap_size(&self) -> usize {
        let Some(stored) = &self.stored else { return self.prepared.value.get().map_or(0, Hosts::heap_size) };
        let prepared = self.prepared.patience.map_or(0, |_| PREPARED_BYTES);
        let unpacked = self.unpacked.patience.map_or(0, |_| UNPACKED_BYTES);
        stored.heap_size() + (prepared + unpacked) * stored.element_count()
    }

    pub(crate) fn graph_count(&self) -> usize {
        match &self.stored {
            Some(stored) => stored.graph_count(),
            None => self.prepared.value.get().map_or(0, |hosts| hosts.block().len()),
        }
    }

    /// The packed nodes for a search of so many graphs, if most of the block has records.
    #[inline]
    pub(crate) fn packed(&self, graphs: usize) -> Option<Packed<'_>> {
        let stored = self.stored.as_ref().filter(|stored| stored.has_records())?;
        let unpack = || {
            let (mut nodes, room) = (
                Csr::with_capacity(stored.graph_count(), stored.element_count() / 2),
                &mut [PackedNode::default(); _],
            );
            (0..stored.graph_count()).for_each(|position| {
                nodes.push(Packed::Records(stored).nodes(position, room).iter().copied())
            });
            Ok(nodes)
        };
        let unpacked = self.unpacked.get(UNPACKING_EFFORT * graphs, unpack).ok()?;
        Some(unpacked.map_or(Packed::Records(stored), Packed::Unpacked))
    }

    /// The prepared block, unless a search is to do without it and lose `effort`.
    #[inline]
    pub(crate) fn prepared(&self, effort: usize, alphabet: &Alphabet) -> Result<Option<&Hosts>, Error> {
        self.prepared.get(effort, || Ok(Hosts::new(self.bytes().decode()?.into(), alphabet)))
    }

    fn bytes(&self) -> &StoredBlock {
        self.stored.as_ref().expect("a block that is not prepared has its bytes")
    }

    /// Calls `search` with the graph at a position.
    pub fn with_host<T, E: From<Error>>(
        &self,
        position: usize,
        alphabet: &Alphabet,
        search: impl FnOnce(Host<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(hosts) = self.prepared(PREPARING_EFFORT, alphabet)? {
            return search(hosts.get(position));
        }
        let mut gathered = Gathered::default();
        gathered.push(self, position)?;
        search(gathered.prepare(alphabet).get(0))
    }
}

/// Single graphs from blocks that are not prepared.
#[derive(Default)]
pub(crate) struct Gathered {
    graphs: Option<Block>,
    buffers: Buffers,
}

impl Gathered {
    pub fn push(&mut self, block: &HostBlock, position: usize) -> Result<(), Error> {
        let stored = block.bytes();
        let graphs = self.graphs.get_or_insert_with(|| Block::new(stored.is_directed()));
        Ok(stored.push_graph(position, graphs, &mut self.buffers)?)
    }

    pub fn prepare(self, alphabet: &Alphabet) -> Hosts {
        Hosts::new(self.graphs.unwrap_or_else(|| Block::new(false)).into(), alphabet)
    }
}

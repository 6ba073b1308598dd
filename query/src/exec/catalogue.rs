//! Screens one host after another against a segment of patterns, as in `NOT EXISTS {FROM alerts p ...}`.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::Worker;
use super::probe::Probe;
use crate::GraphRef;
use crate::plan::tree::{Question, Search, Slot};

/// Only after so many hosts of one segment is it worth asking its index about every pattern.
const PATIENCE: usize = 4;

/// The patterns of one segment, planned for the hosts of another.
#[derive(Default)]
pub(super) struct Catalogue {
    hosts: usize,
    /// By row; `None` for a pattern that failed, which the scan must meet itself.
    probes: Vec<Option<Arc<Probe>>>,
}

impl Worker<'_> {
    /// The rows in the segment of `first` whose patterns the index of a stored host leaves possible.
    pub(super) fn screen(
        &mut self,
        search: &Search,
        slot: Slot,
        first: &GraphRef,
        host: &GraphRef,
    ) -> Option<FixedBitSet> {
        let (segment, context) = (first.segment()?, self.run.context);
        let key = (search.number, first.key().0);
        let earlier = self.memory.catalogues.remove(&key).filter(|(space, _)| *space == host.key().0);
        let mut catalogue = earlier.map(|(_, catalogue)| catalogue).unwrap_or_default();
        catalogue.hosts += 1;
        if catalogue.hosts == PATIENCE {
            let mut probe = |row: usize| {
                self.frame[slot].set_graph(first, row);
                let sought = self.sought(search).ok()??;
                let probe = self.probe(Question::Contains, search, sought.as_ref(), host).ok()?;
                probe.candidates(host, usize::from(u16::MAX), context).is_ok().then_some(probe)
            };
            catalogue.probes =
                (0..segment.row_count()).map(|row| (!segment.is_deleted(row)).then(|| probe(row))?).collect();
        }
        let allowed = (catalogue.hosts >= PATIENCE).then(|| {
            let mut rows = FixedBitSet::with_capacity(segment.row_count());
            let may_hold =
                |probe: &Option<Arc<Probe>>| probe.as_ref().is_none_or(|probe| probe.allows(host.row()));
            catalogue.probes.iter().enumerate().for_each(|(row, probe)| rows.set(row, may_hold(probe)));
            rows
        });
        self.memory.catalogues.insert(key, (host.key().0, catalogue));
        allowed
    }
}

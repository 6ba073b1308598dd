//! Reads everything back from the disk, past the cache, and compares it with the catalog.

use std::sync::Arc;

use hassedb_graph::{Block, Census, Monitor, Unit};

use crate::catalog::Size;
use crate::disk::File;
use crate::segment::{CENSUS_PART, FIRST_BLOCK_PART};
use crate::{Collection, Error, Field, Result, Scope, Segment, Snapshot, Store, codec};

/// Data of a segment that can be made again, by its kind or name.
#[derive(Clone, Copy)]
pub(crate) enum Derived<'a> {
    Index(&'a str),
    Feature(&'a str),
}

impl std::fmt::Display for Derived<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Index(kind) => write!(f, "the index {kind}"),
            Self::Feature(name) => write!(f, "the feature `{name}`"),
        }
    }
}

/// Hears of damaged derived data: its segment's position, which it is, and the cause.
type Finding<'a> = &'a mut dyn FnMut(usize, Derived<'_>, String) -> Result<()>;

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::damaged(otherwise)) }
}

impl Segment {
    fn parts(&self, file: &File, monitor: &Monitor) -> impl Iterator<Item = Result<Vec<u8>>> {
        (0..file.parts as usize).map(|part| {
            monitor.check()?;
            self.disk.read(file, part)
        })
    }
}

impl Store {
    /// Fails if any stored byte of a collection is unreadable or at odds with the rest. Indexes are
    /// built again and compared.
    pub fn check(&self, snapshot: &Snapshot, collection: &Arc<Collection>, monitor: &Monitor) -> Result<()> {
        self.inspect(snapshot, collection, monitor, &mut |_, derived, cause| {
            Err(Error::Damaged(format!("{derived}, which REPAIR makes again: {cause}")))
        })
    }

    /// As [`Self::check`], but damage to derived data goes to `found`.
    pub(crate) fn inspect(
        &self,
        snapshot: &Snapshot,
        collection: &Arc<Collection>,
        monitor: &Monitor,
        found: Finding<'_>,
    ) -> Result<()> {
        let name = collection.name();
        let records = snapshot.rejects(collection).try_for_each(|batch| batch.map(drop));
        records
            .and(snapshot.sources(collection))
            .map_err(|error| error.reword(|cause| format!("`{name}`, the record of its imports: {cause}")))?;
        monitor.start(format!("checking {name}"), Unit::Graphs, collection.graph_count());
        let mut next_id = 0;
        for position in 0..collection.segment_count() {
            let mut check = || {
                let segment = snapshot.segment(collection, position)?;
                let ids = || (0..segment.row_count()).map(|row| segment.id(row).0);
                require(
                    ids().is_sorted_by(|a, b| a < b) && ids().all(|id| id >= next_id),
                    "ids are out of order",
                )?;
                next_id = ids().next_back().map_or(next_id, |last| last + 1);
                self.check_segment(snapshot, &segment, monitor, &mut |derived, outcome| match outcome {
                    Err(Error::Damaged(cause)) => found(position, derived, cause),
                    other => other,
                })?;
                monitor.advance(segment.graph_count() as u64);
                Ok(())
            };
            check().map_err(|error: Error| {
                error.reword(|cause| format!("`{name}`, segment {position}: {cause}"))
            })?;
        }
        require(next_id <= collection.next_id, "an id would be reused")
    }

    /// Fails on damage to the graphs, and passes the outcome for each piece of derived data to `judge`.
    fn check_segment(
        &self,
        snapshot: &Snapshot,
        segment: &Segment,
        monitor: &Monitor,
        judge: &mut dyn FnMut(Derived<'_>, Result<()>) -> Result<()>,
    ) -> Result<()> {
        let (entry, collection) = (&segment.entry, segment.collection());
        let (blocks, census) = self.check_structure(segment, monitor)?;
        for (field, file) in &entry.columns {
            let outcome =
                segment.parts(file, monitor).try_for_each(|page| codec::decode_column(&page?).map(drop));
            match collection.features.iter().find(|feature| *field == Field::new(Scope::Graph, &feature.name))
            {
                Some(feature) => judge(Derived::Feature(&feature.name), outcome)?,
                None => outcome?,
            }
        }
        let derivations = self.derivations(collection);
        for (kind, (_, file)) in &entry.derived {
            let maker = derivations.iter().find(|it| it.name == *kind && it.is_current_in(entry));
            let build = |derivation| {
                let model = snapshot.index_weights(derivation)?;
                segment.derive_from(&blocks, &census, derivation, &model, monitor)
            };
            let built = maker.filter(|it| it.deriver.is_reproducible()).map(build).transpose()?;
            let outcome = segment.parts(file, monitor).collect::<Result<Vec<_>>>().and_then(|stored| {
                require(built.is_none_or(|built| built == stored), "it does not match the graphs")
            });
            judge(Derived::Index(kind), outcome)?;
        }
        Ok(())
    }

    fn check_structure(&self, segment: &Segment, monitor: &Monitor) -> Result<(Vec<Arc<Block>>, Census)> {
        let (entry, disk) = (&segment.entry, &segment.disk);
        // The segment may have had these from the cache.
        let unread = segment.parts(&entry.structure, monitor).take(CENSUS_PART);
        unread
            .chain(entry.deleted.iter().map(|file| disk.read(file, 0)))
            .try_for_each(|part| part.map(drop))?;

        let census = codec::decode_census(&disk.read(&entry.structure, CENSUS_PART)?)?;
        let mut blocks = Vec::new();
        for block in 0..segment.block_count() {
            monitor.check()?;
            let bytes = disk.read(&entry.structure, FIRST_BLOCK_PART + block)?;
            blocks.push(Arc::new(segment.decode_block(block, bytes)?));
            require(
                blocks[block].len() == segment.block_rows(block).len(),
                "a block has the wrong number of graphs",
            )?;
        }
        let graphs = || blocks.iter().flat_map(|block| block.views());
        let counted = Census::of(census.labels.clone(), graphs());
        require(
            counted.nodes == census.nodes && counted.edges == census.edges,
            "the label counts are wrong",
        )?;
        let (live_rows, mut live) = (segment.live_rows(), Size::default());
        graphs()
            .enumerate()
            .filter(|(row, _)| live_rows.contains(*row))
            .for_each(|(_, graph)| live.add(graph));
        require(live == entry.live, "the counts of graphs, nodes and edges are wrong")?;
        Ok((blocks, census))
    }
}

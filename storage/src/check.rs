//! Reads everything back from the disk, past the cache, and compares it with the catalog.

use std::sync::Arc;

use hassedb_graph::{Census, Monitor};

use crate::catalog::Size;
use crate::segment::{CENSUS_PART, FIRST_BLOCK_PART};
use crate::{Collection, Error, Result, Segment, Snapshot, Store, codec};

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::damaged(otherwise)) }
}

impl Store {
    /// Fails if any stored byte of a collection is unreadable or at odds with the rest. Derived data
    /// is built again and compared.
    pub fn check(&self, snapshot: &Snapshot, collection: &Arc<Collection>, monitor: &Monitor) -> Result<()> {
        snapshot.sources(collection)?;
        snapshot.rejects(collection).try_for_each(|batch| batch.map(drop))?;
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
                self.check_segment(snapshot, &segment, monitor)
            };
            check().map_err(|error| match error {
                Error::Damaged(cause) => {
                    Error::Damaged(format!("`{}`, segment {position}: {cause}", collection.name))
                }
                other => other,
            })?;
        }
        require(next_id <= collection.next_id, "an id would be reused")
    }

    fn check_segment(&self, snapshot: &Snapshot, segment: &Segment, monitor: &Monitor) -> Result<()> {
        let (entry, disk) = (&segment.entry, &self.disk);
        for file in entry.files() {
            for part in 0..file.parts as usize {
                monitor.check()?;
                let bytes = disk.read(file, part)?;
                if entry.columns.values().any(|column| Arc::ptr_eq(column, file)) {
                    codec::decode_column(&bytes)?;
                }
            }
        }

        let census = codec::decode_census(&disk.read(&entry.structure, CENSUS_PART)?)?;
        let mut blocks = Vec::new();
        for block in 0..segment.block_count() {
            let bytes = disk.read(&entry.structure, FIRST_BLOCK_PART + block)?;
            blocks.push(Arc::new(codec::decode_block(
                &bytes,
                segment.collection().directed,
                &census.labels,
            )?));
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

        for (deriver, parameters) in self.derivers(segment.collection()) {
            let Some(file) = entry.derived(deriver.kind(), deriver.version()) else { continue };
            let stored: Result<Vec<_>> = (0..file.parts as usize).map(|part| disk.read(file, part)).collect();
            let model = snapshot.index_weights(deriver, parameters)?;
            let built = segment.derive_from(&blocks, &census, deriver, parameters, &model, monitor)?;
            require(stored? == built, &format!("the {} index does not match the graphs", deriver.kind()))?;
        }
        Ok(())
    }
}

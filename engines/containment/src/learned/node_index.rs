//! Vectors of nodes that need no training: for each number of hops, where the walks of that length end.
//!
//! An embedding maps distinct walks to distinct walks, so no count can fall from a node to its image. For each
//! length there are 32 magnitudes: all walks; the triangles at the ends of the walks one shorter; and the walks
//! that end at a label, which is hashed to one of 30 buckets.

use hassedb_graph::{Block, Interrupted, Labels, Monitor, NodeId, mix};

use super::counts::cliques_at;
use super::monotone::exchange;
use super::{Known, Side, Subject, is_dominated, magnitude};
use crate::Error;

/// Changes whenever its pages would be read differently.
pub const NODE_INDEX_VERSION: u32 = 1;

/// The longest walks that can be counted.
pub const MAX_HOPS: usize = 4;

const CHANNELS: usize = 32;
const WALKS: usize = 0;
const TRIANGLES: usize = 1;
const FIRST_BUCKET: usize = 2;
/// The vectors of one block are one stored value.
const MAX_BYTES: usize = 1 << 31;

/// A vector for each node of a pattern, or of a block of graphs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeVectors {
    /// The number of hops, and then the vectors.
    bytes: Vec<u8>,
}

fn channel(label: &str) -> usize {
    let hash = label.bytes().fold(0, |hash, byte| mix(hash ^ u64::from(byte)));
    FIRST_BUCKET + (hash % (CHANNELS - FIRST_BUCKET) as u64) as usize
}

impl NodeVectors {
    /// The vectors of one graph or pattern, for 1 to [`MAX_HOPS`] hops.
    pub fn of(subject: &Subject<'_>, hops: usize, monitor: &Monitor) -> Result<Self, Interrupted> {
        let graph = subject.simple();
        let triangles = cliques_at(&graph, 3, monitor)?;
        let mut counts = vec![0; graph.node_count() * CHANNELS];
        for (counts, label) in counts.chunks_exact_mut(CHANNELS).zip(&subject.nodes) {
            counts[WALKS] = 1;
            if let Known::Is(Some(label)) = label {
                counts[channel(label)] = 1;
            }
        }

        let mut bytes = vec![hops as u8; 1 + graph.node_count() * hops * CHANNELS];
        for hop in 0..hops {
            let mut longer = vec![0; counts.len()];
            for edges in graph.edges().chunks(1 << 16) {
                monitor.check()?;
                exchange(&mut longer, &counts, CHANNELS, edges.iter().copied());
            }
            counts = longer;
            let vectors = bytes[1..].chunks_exact_mut(hops * CHANNELS);
            for ((vector, counts), &own) in vectors.zip(counts.chunks_exact_mut(CHANNELS)).zip(&triangles) {
                if hop == 0 {
                    counts[TRIANGLES] = own;
                }
                vector[hop * CHANNELS..]
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(to, count)| *to = magnitude(*count));
            }
        }
        Ok(Self { bytes })
    }

    /// The page that holds the vectors of all the nodes of a block.
    pub fn page(block: &Block, labels: &Labels, hops: usize, monitor: &Monitor) -> Result<Vec<u8>, Error> {
        let most = MAX_BYTES / (hops * CHANNELS);
        if block.node_count() > most {
            return Err(Error::TooLarge(format!(
                "with {hops} hops, the node index holds graphs of at most {most} nodes"
            )));
        }
        let mut page = vec![hops as u8];
        for graph in block.views() {
            page.extend_from_slice(
                &Self::of(&Subject::new(graph, labels, Side::Host), hops, monitor)?.bytes[1..],
            );
            monitor.advance(1);
        }
        Ok(page)
    }

    /// Reads the page of a block of so many nodes.
    pub fn decode(page: &[u8], nodes: usize) -> Result<Self, Error> {
        match page.first().map(|&hops| usize::from(hops)) {
            Some(hops @ 1..=MAX_HOPS) if page.len() == 1 + nodes * hops * CHANNELS => {
                Ok(Self { bytes: page.into() })
            }
            _ => Err(Error::Damaged("a page of node vectors has the wrong length")),
        }
    }

    /// The number of hops.
    pub fn hops(&self) -> usize {
        self.bytes[0].into()
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    fn vector(&self, node: usize) -> &[u8] {
        let length = self.hops() * CHANNELS;
        &self.bytes[1 + node * length..][..length]
    }

    /// False if a node of this pattern cannot map to `image`, in the graph of `hosts` whose nodes start at `first`.
    #[inline]
    pub fn may_map(&self, node: usize, hosts: &Self, first: usize, image: NodeId) -> bool {
        is_dominated(self.vector(node), hosts.vector(first + image.index()))
    }
}

//! The first test of an image, by label and signature, made without a branch.

use hassedb_graph::{LabelId, NodeId};

use super::Run;

/// Passes every image that one pattern node can have, and few others.
#[derive(Clone, Copy)]
pub(super) struct NodeFilter<'a> {
    labels: &'a [LabelId],
    pub signatures: &'a [u64],
    label: u32,
    /// All ones if the label counts, and otherwise zero.
    label_mask: u32,
    pub signature: u64,
}

impl<'a> Run<'a, '_> {
    /// `signatures` are the host's.
    #[inline]
    pub(super) fn node_filter(&self, node: usize, signatures: &'a [u64]) -> NodeFilter<'a> {
        let wanted = &self.plan.nodes[node];
        let (label, label_mask) = wanted.accepts.one().map_or((0, 0), |label| (label.0, u32::MAX));
        NodeFilter {
            labels: &self.labels[..signatures.len()],
            signatures,
            label,
            label_mask,
            signature: wanted.signature,
        }
    }
}

impl NodeFilter<'_> {
    #[inline(always)]
    pub fn fits(&self, image: NodeId) -> bool {
        let wrong_label = (self.labels[image.index()].0 ^ self.label) & self.label_mask;
        self.signature & !self.signatures[image.index()] | u64::from(wrong_label) == 0
    }

    /// Appends the images that fit.
    #[inline]
    pub fn select(&self, images: &[NodeId], chosen: &mut Vec<NodeId>) {
        let start = chosen.len();
        chosen.resize(start + images.len(), NodeId(0));
        let slots = &mut chosen[start..];
        let mut kept = 0;
        for &image in images {
            slots[kept] = image;
            kept += usize::from(self.fits(image));
        }
        chosen.truncate(start + kept);
    }
}

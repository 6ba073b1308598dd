//! The numbers that name graphs, nodes, edges and labels.

use std::fmt;

use bytemuck::{Pod, Zeroable};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($int:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub $int);

        impl $name {
            /// The number as a position in a slice.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id! {
    /// A graph's number in its collection: counted from 0 in order of insertion, never reused.
    GraphId(u64)
}
id! {
    /// A node's position in its graph.
    NodeId(u32)
}
id! {
    /// An edge's position among its graph's edges, which are sorted by source, target and label.
    EdgeId(u32)
}
id! {
    /// A label's code in one [`Labels`](crate::Labels) dictionary.
    LabelId(u32)
}

impl LabelId {
    /// The code of a node or edge that has no label, in every dictionary.
    pub const NONE: Self = Self(0);
}

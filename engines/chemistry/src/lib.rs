//! Molecules: how they are written, what they are, and how they are searched.
//!
//! A molecule is stored as an ordinary graph, whose labels are elements and bond orders. To search it,
//! each atom is given a *type*, which holds all that a SMARTS can ask of it. A [`Query`] then becomes an
//! ordinary pattern over types, for the one matcher.
//!
//! ```
//! use hassedb_chemistry::Molecule;
//! use hassedb_graph::Monitor;
//!
//! let [kekule, aromatic] = ["OC1=CC=CC=C1", "c1ccccc1O"].map(Molecule::from_smiles);
//! assert_eq!(kekule?.canonical(&Monitor::default())?, aromatic?.canonical(&Monitor::default())?);
//! # Ok::<(), hassedb_chemistry::Error>(())
//! ```

mod alignment;
mod canonical;
mod depiction;
mod descriptors;
mod drawing;
mod element;
mod error;
mod fingerprint;
mod graph;
#[cfg(feature = "inchi")]
mod inchi;
mod molecule;
mod molfile;
mod notation;
mod parent;
mod part;
mod perception;
mod scaffold;
mod search;
mod stereo;
#[cfg(test)]
mod tests;

pub use descriptors::Descriptors;
pub use drawing::Drawing;
pub use element::Element;
pub use error::Error;
pub use fingerprint::{
    Circular, FINGERPRINTS_VERSION, Fingerprints, IndexLayout, Overlaps, Postings, Probe, Sizes, TILE_ROWS,
};
pub use graph::{CHIRAL_FLAG, EDGE_FACTS, Facts, NODE_FACTS, SMARTS, STEREO};
pub use molecule::{Atom, Bond, MAX_ATOMS, Molecule, Order};
pub use notation::extensions::split_extensions;
pub use notation::smarts_writer::to_smarts;
pub use notation::writer::Spelling;
pub use part::as_molecule;
pub use search::{Query, Resolved, TYPES_VERSION, Types, Verifier, build_types};
pub use stereo::geometry::Wedge;

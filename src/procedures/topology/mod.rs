//! `topology.*`: cliques, persistent homology, and what is made of diagrams.

mod cliques;
mod compare;
mod complex;
mod diagram;
mod features;
mod filtration;
mod lift;
mod persistence;
mod rips;
mod subject;

use hassedb_query::Registry;

use super::Emit;
use crate::Result;

pub(super) fn register(registry: &mut Registry) -> Result<()> {
    registry.register(cliques::Cliques)?;
    registry.register(cliques::CliqueCounts)?;
    registry.register(cliques::CliqueGraph)?;
    registry.register(cliques::Facets)?;
    registry.register(compare::Distance)?;
    registry.register(compare::GraphSignature)?;
    registry.register(diagram::DiagramValue)?;
    registry.register(features::Features)?;
    registry.register(persistence::Cycles)?;
    registry.register(persistence::Extended)?;
    registry.register(persistence::Persistence)
}

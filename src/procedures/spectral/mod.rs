//! `spectral.*`: Laplacians, their spectra, filters, clusters and node labels.

mod eigen;
mod filter;
mod fit;
mod fourier;
mod labels;
#[cfg(feature = "learning")]
mod network;
mod signal;
mod signature;
mod subject;

use hassedb_query::Registry;

pub(super) use self::signature::default_signature;
use super::Emit;
use crate::Result;

pub(super) fn register(registry: &mut Registry) -> Result<()> {
    registry.register(eigen::Cluster)?;
    registry.register(eigen::Eigen)?;
    registry.register(eigen::Eigenvalues)?;
    registry.register(eigen::Matrix)?;
    registry.register(filter::Filter)?;
    registry.register(filter::Smooth)?;
    registry.register(filter::Smoothness)?;
    registry.register(fit::FitFilter)?;
    registry.register(fourier::Fourier)?;
    registry.register(fourier::InverseFourier)?;
    registry.register(labels::LabelNodes)?;
    registry.register(signature::HeatTrace)
}

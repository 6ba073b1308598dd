//! The near pairs of a point cloud, under the Euclidean metric.

use std::ops::Range;

use hassedb_cliques::{Budget, Result};
use hassedb_graph::Monitor;
use multiversion::multiversion;

use crate::NearPairs;

/// The greatest size of a coordinate. Sums of squares of such stay finite.
pub const MAX_COORDINATE: f64 = 1e150;

impl NearPairs {
    /// The pairs of points within `threshold`. The coordinates come point by point, `dimensions` for each.
    pub fn of_points(
        coordinates: &[f64],
        dimensions: usize,
        threshold: f64,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Self> {
        let cloud = Cloud::new(coordinates, dimensions, threshold);
        let mut distances = Vec::new();
        Self::gather(cloud.nodes.len(), budget, monitor, |source, near, pulse| {
            let position = cloud.positions[source as usize] as usize;
            let window = cloud.window(position, threshold);
            pulse.step(window.len() * dimensions + 1)?;
            distances.clear();
            distances.resize(window.len(), 0.0);
            measure(&cloud.axes, position, window.start, &mut distances);
            let found = cloud.nodes[window].iter().copied().zip(distances.iter().copied());
            near.extend(found.filter(|&(node, distance)| node > source && distance <= threshold));
            Ok(())
        })
    }
}

/// Points stored axis by axis, so that many distances are computed at once.
struct Cloud {
    axes: Vec<Vec<f64>>,
    /// The axis that the points are sorted along, if the threshold is short enough for that to save work.
    sorted_by: Option<usize>,
    /// The node at each position, and the position of each node.
    nodes: Vec<u32>,
    positions: Vec<u32>,
}

impl Cloud {
    fn new(coordinates: &[f64], dimensions: usize, threshold: f64) -> Self {
        let count = coordinates.len() / dimensions;
        let coordinate = |node: u32, axis: usize| coordinates[node as usize * dimensions + axis];
        let mut nodes: Vec<_> = (0..count as u32).collect();
        let extents = (0..dimensions).map(|axis| {
            let range = crate::Range::of(nodes.iter().map(|&node| coordinate(node, axis)));
            (axis, range.high - range.low)
        });
        let widest = extents.max_by(|a, b| a.1.total_cmp(&b.1));
        let sorted_by = widest.filter(|&(_, extent)| 4.0 * threshold < extent).map(|(axis, _)| axis);
        if let Some(axis) = sorted_by {
            nodes.sort_by(|&a, &b| coordinate(a, axis).total_cmp(&coordinate(b, axis)));
        }

        let mut positions = vec![0; count];
        (0..).zip(&nodes).for_each(|(position, &node)| positions[node as usize] = position);
        let along = |axis| nodes.iter().map(|&node| coordinate(node, axis)).collect();
        Self { axes: (0..dimensions).map(along).collect(), sorted_by, nodes, positions }
    }

    /// The positions that hold every later node within the threshold of one.
    fn window(&self, position: usize, threshold: f64) -> Range<usize> {
        let Some(axis) = self.sorted_by else { return position + 1..self.nodes.len() };
        let axis = &self.axes[axis];
        let start = axis.partition_point(|other| axis[position] - other > threshold);
        start..axis.partition_point(|other| other - axis[position] <= threshold)
    }
}

/// Turns zeros into the distances from one position to those from `start` on.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn measure(axes: &[Vec<f64>], position: usize, start: usize, distances: &mut [f64]) {
    for axis in axes {
        let own = axis[position];
        for (sum, other) in distances.iter_mut().zip(&axis[start..]) {
            *sum += (other - own) * (other - own);
        }
    }
    distances.iter_mut().for_each(|sum| *sum = sum.sqrt());
}

//! Labels nodes from a few known ones by Laplacian regularisation.
//!
//! For each class, f minimises the squared error on the known nodes plus μ f'Lf. As μ goes to 0 the known nodes
//! keep their values and f is harmonic on the rest (Zhu, Ghahramani and Lafferty, 2003). With y the class's
//! indicator and M that of the known nodes, conjugate gradients solve (M / μ + L)(f - y) = -L y. Their steps are as
//! many as a graph is long, so once they have cost what a factorisation would, that takes over.

use std::sync::{Arc, OnceLock};

use hassedb_graph::{Interrupted, Monitor, WeightedGraph};

use crate::inverse::{Analysis, Inverse, PRODUCT_STEPS};
use crate::lanes::{LANES, Lanes, dots, flat, flat_mut, for_panels};
use crate::{Entries, Error, Kind, Laplacian, Result, Step};

/// The residual, beside the first, at which a solution is accepted.
const TOLERANCE: f64 = 1e-12;
/// Scores that differ by a smaller share are a tie, which the first class wins.
const TIE: f64 = 1e-9;
/// The steps after which a factorisation is considered.
const MANY_STEPS: usize = if cfg!(test) { 4 } else { 300 };

/// The problem to solve.
#[derive(Clone, Copy, Debug)]
pub struct Regularization {
    /// Whether L is the normalised Laplacian, and not the combinatorial.
    pub normalized: bool,
    /// The weight of smoothness against the known classes, or 0.
    pub mu: f64,
    /// The most steps of conjugate gradients.
    pub max_iterations: usize,
}

/// The class of a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// The class with the greatest f.
    pub class: u32,
    /// Its share of the sum of f over the classes.
    pub score: f64,
}

/// A label for each node, but for those that no known node is connected to.
pub fn label_nodes(
    graph: &WeightedGraph,
    known: &[Option<u32>],
    problem: Regularization,
    monitor: &Monitor,
) -> Result<Vec<Option<Label>>> {
    let system = System::new(graph, known, problem);
    let nodes = known.len();
    let panels = known.iter().flatten().max().map_or(0, |&last| last as usize / LANES + 1);
    let (mut best, mut totals) = (vec![Label { class: 0, score: 0.0 }; nodes], vec![0.0; nodes]);
    // A few panels at a time, so that memory does not grow with the number of classes.
    for first in (0..panels).step_by(LANES) {
        let solved =
            for_panels(nodes, LANES.min(panels - first), |panel| system.solve(first + panel, monitor))?;
        for (panel, rows) in (first..).zip(solved) {
            for ((row, best), total) in rows.iter().zip(&mut best).zip(&mut totals) {
                for (class, score) in ((panel * LANES) as u32..).zip(row.0.map(|score| score.max(0.0))) {
                    *total += score;
                    if score > best.score * (1.0 + TIE) {
                        *best = Label { class, score };
                    }
                }
            }
        }
    }

    let label =
        |(best, total): (Label, f64)| (total > 0.0).then(|| Label { score: best.score / total, ..best });
    Ok(best.into_iter().zip(totals).map(label).collect())
}

struct System<'a> {
    entries: Entries<'a>,
    laplacian: Laplacian,
    known: &'a [Option<u32>],
    /// M / μ.
    stiffness: Vec<f64>,
    /// The inverse of the diagonal, as a preconditioner. It is 0 where a node must not move: where its class is
    /// fixed, or no known node is connected to it.
    mobility: Vec<f64>,
    /// The arithmetic of one step.
    step_cost: f64,
    analysis: OnceLock<Result<Option<Arc<Analysis>>, Interrupted>>,
    inverse: OnceLock<Result<Option<Inverse>, Interrupted>>,
    max_iterations: usize,
}

impl<'a> System<'a> {
    fn new(graph: &'a WeightedGraph, known: &'a [Option<u32>], problem: Regularization) -> Self {
        let kind = if problem.normalized { Kind::Normalized } else { Kind::Combinatorial };
        let entries = Entries::new(graph, kind);
        let of_node = |(node, class): (u32, &Option<u32>)| {
            let stiffness = if class.is_some() { problem.mu.recip() } else { 0.0 };
            let diagonal = stiffness + entries.diagonal(node);
            if diagonal.is_normal() { (stiffness, diagonal.recip()) } else { (0.0, 0.0) }
        };
        let (stiffness, mut mobility): (_, Vec<_>) = (0..).zip(known).map(of_node).unzip();
        for members in graph.components().members().rows() {
            if members.iter().all(|&node| known[node as usize].is_none()) {
                members.iter().for_each(|&node| mobility[node as usize] = 0.0);
            }
        }
        Self {
            entries,
            laplacian: Laplacian::new(graph, kind),
            known,
            stiffness,
            mobility,
            step_cost: PRODUCT_STEPS * (LANES * (graph.arc_count() + 8 * graph.node_count())) as f64,
            analysis: OnceLock::new(),
            inverse: OnceLock::new(),
            max_iterations: problem.max_iterations,
        }
    }

    /// The inverse of the system on the nodes that move, if so many steps have cost as much as it does.
    fn inverse_after(&self, steps: usize, monitor: &Monitor) -> Result<Option<&Inverse>, Interrupted> {
        if steps < MANY_STEPS {
            return Ok(None);
        }
        let moves = |node: u32| self.mobility[node as usize] > 0.0;
        let column = |own: u32| {
            let diagonal = if moves(own) { self.mobility[own as usize].recip() } else { 1.0 };
            let others = self.entries.off_diagonal(own).filter(move |&(row, _)| moves(own) && moves(row));
            [(own, diagonal)].into_iter().chain(others)
        };
        match self.analysis.get_or_init(|| Analysis::new(self.known.len(), column, monitor)).clone()? {
            Some(analysis) if analysis.steps(LANES as f64) <= steps as f64 * self.step_cost => self
                .inverse
                .get_or_init(|| analysis.factor(monitor))
                .as_ref()
                .map(Option::as_ref)
                .map_err(|&cause| cause),
            _ => Ok(None),
        }
    }

    /// The f of one panel of classes.
    fn solve(&self, panel: usize, monitor: &Monitor) -> Result<Vec<Lanes>> {
        let indicator = |class: &Option<u32>| {
            Lanes::from_fn(|lane| (*class == Some((panel * LANES + lane) as u32)).into())
        };
        let mut solution: Vec<Lanes> = self.known.iter().map(indicator).collect();
        let [mut residual, mut direction, mut image] =
            [(); 3].map(|()| vec![Lanes::default(); solution.len()]);
        let product = |scale, x: &[Lanes], y: &mut [Lanes]| {
            self.laplacian.step(Step { scale, shift: 0.0, carry: 0.0 }, flat(x), flat_mut(y), LANES);
        };
        let energy_of = |residual: &[Lanes]| {
            residual
                .iter()
                .zip(&self.mobility)
                .fold(Lanes::default(), |sum, (&r, &mobility)| sum + r * mobility * r)
        };
        product(-1.0, &solution, &mut residual);
        let mut energy = energy_of(&residual);
        let goal = energy * TOLERANCE.powi(2);
        let mut carry = Lanes::default();

        for step in 0..self.max_iterations {
            monitor.check()?;
            let mut descent = energy;
            if let Some(inverse) = self.inverse_after(step, monitor)? {
                let free =
                    residual.iter().zip(&self.mobility).map(|(&r, &mobility)| r * f64::from(mobility > 0.0));
                direction = inverse.solve(&free.collect::<Vec<_>>());
                descent = dots(&residual, &direction);
            } else {
                for ((direction, &r), &mobility) in direction.iter_mut().zip(&residual).zip(&self.mobility) {
                    *direction = r * mobility + *direction * carry;
                }
            }
            product(1.0, &direction, &mut image);
            for ((image, &direction), &stiffness) in image.iter_mut().zip(&direction).zip(&self.stiffness) {
                *image = *image + direction * stiffness;
            }
            // A class that has converged stays as it is.
            let ratio = |a: Lanes, b: Lanes| {
                Lanes::from_fn(|lane| if energy.0[lane] > goal.0[lane] { a.0[lane] / b.0[lane] } else { 0.0 })
            };
            let length = ratio(descent, dots(&direction, &image));
            solution.iter_mut().zip(&direction).for_each(|(f, &direction)| *f = *f + direction * length);
            residual.iter_mut().zip(&image).for_each(|(r, &image)| *r = *r - image * length);
            let next = energy_of(&residual);
            carry = ratio(next, energy);
            energy = next;
            if (0..LANES).all(|lane| energy.0[lane] <= goal.0[lane]) {
                return Ok(solution);
            }
        }
        Err(Error::NotConverged(self.max_iterations))
    }
}

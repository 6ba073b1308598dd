//! Whether a pattern is closed: no edge can be added to it, anywhere, without losing a graph.

use hassedb_graph::{Pulse, Result};

use crate::code::{Code, NEW, Step};
use crate::corpus::{Host, Node};
use crate::growth::Grower;
use crate::occurrences::Occurrences;
use crate::search::{Goal, Problem};

impl Grower {
    pub fn is_closed(
        &mut self,
        problem: &Problem<impl Goal>,
        code: &Code,
        occurrences: &Occurrences,
        pulse: &mut Pulse<'_>,
    ) -> Result<bool> {
        let (corpus, shape) = (&problem.corpus, &self.shape);
        let nodes = 0..shape.labels.len() as u32;
        let graphs =
            || (0..).zip(&occurrences.graphs).map(|(position, &graph)| (graph, occurrences.of(position)));
        let listed = || graphs().filter(|(_, images)| !images.is_empty());

        // A step that every graph offers is among those of any one.
        let mut steps = Vec::new();
        if let Some((graph, images)) = listed().min_by_key(|(_, images)| images.len()) {
            for embedding in images.chunks_exact(nodes.len()) {
                steps.extend(nodes.clone().flat_map(|from| offered(corpus.host(graph), embedding, from)));
            }
            steps.retain(|&step| shape.can_take(step, &corpus.alphabet));
            steps.sort_unstable();
            steps.dedup();
        } else {
            for from in nodes.clone() {
                steps.extend((0..=from).chain([NEW]).flat_map(|to| shape.steps(from, to, &corpus.alphabet)));
            }
        }

        'steps: for step in steps {
            for (graph, images) in listed() {
                pulse.step(images.len())?;
                let offers =
                    |embedding| offered(corpus.host(graph), embedding, step.from).any(|it| it == step);
                if !images.chunks_exact(nodes.len()).any(offers) {
                    continue 'steps;
                }
            }
            let mut unlisted = graphs().filter(|(_, images)| images.is_empty()).peekable();
            if unlisted.peek().is_some() {
                problem.monitor.check()?;
                let mut contains = corpus.matcher(&code.with(step), &mut self.scratch, &problem.monitor)?;
                for (graph, _) in unlisted {
                    if !contains(graph)? {
                        continue 'steps;
                    }
                }
            }
            return Ok(false);
        }
        Ok(true)
    }
}

/// A step for each arc at the image of a node.
fn offered<'a>(host: Host<'a>, embedding: &'a [Node], from: u32) -> impl Iterator<Item = Step> + 'a {
    host.arcs(embedding[from as usize]).map(move |(target, kind)| {
        let to = embedding.iter().position(|&image| image == target).map_or(NEW, |node| node as u32);
        Step { from, to, kind }
    })
}

//! Runs an atom's nested loops.

use std::ops::Range;

use hassedb_graph::Pulse;

use crate::evaluate::{Tables, at};
use crate::loops::{End, Factor, Loop, Loops, Source};
use crate::program::Domain;
use crate::term::{MAX_NODES, ONE, members};
use crate::triangles::TriangleIndex;
use crate::work::{Count, Result, Sparse};
use crate::{Skeleton, Work};

const NO_ARC: u32 = u32::MAX;

pub(crate) fn run<T: Count>(
    loops: &Loops,
    skeleton: &Skeleton,
    tables: &Tables<T>,
    triangles: Option<&TriangleIndex>,
    domain: Domain,
    work: Work<'_>,
) -> Result<Vec<T>> {
    let nodes = skeleton.node_count();
    let bytes = loops.messages * (Sparse::<T>::bytes(nodes) + 4 * nodes)
        + 4 * nodes * loops.marked.count_ones() as usize;
    let state = || Join {
        skeleton,
        tables,
        triangles,
        domain,
        images: [0; MAX_NODES],
        arcs: std::array::from_fn(|node| vec![NO_ARC; nodes * usize::from(loops.marked >> node & 1)]),
        messages: (0..loops.messages).map(|_| Sparse::new(nodes)).collect(),
        spare: Vec::new(),
    };
    let symmetry = T::of_size(loops.symmetry);
    work.sum_over(nodes, skeleton.size(domain), bytes, state, |join, node, output, pulse| {
        let sink = &mut Sink { output, message: 0, pulse };
        let sum = join.each(&loops.outermost, &[node], None, symmetry, sink)?;
        if domain == Domain::Whole {
            output[0] += symmetry * sum;
        }
        Ok(())
    })
}

/// One thread's state.
struct Join<'a, T> {
    skeleton: &'a Skeleton,
    tables: &'a Tables<T>,
    triangles: Option<&'a TriangleIndex>,
    domain: Domain,
    images: [u32; MAX_NODES],
    /// For each marked node, the arc from its image to each node.
    arcs: [Vec<u32>; MAX_NODES],
    messages: Vec<Sparse<T>>,
    /// Buffers for the supports that are looped over.
    spare: Vec<Vec<u32>>,
}

struct Sink<'a, 'm, T> {
    output: &'a mut [T],
    /// The message that is being made.
    message: usize,
    pulse: &'a mut Pulse<'m>,
}

impl<T: Count> Join<'_, T> {
    /// Gives the sum of a loop's weights, or else adds them where they belong, each times `outer`.
    #[inline]
    fn run(&mut self, this: &Loop, outer: T, sink: &mut Sink<'_, '_, T>) -> Result<T> {
        match this.source {
            Source::Row(other) => {
                let arcs = self.skeleton.arcs(self.images[other]);
                let row = &self.skeleton.targets[arcs.clone()];
                let span = self.in_order(this, row);
                let weights = self.tables.get(this.row_table).map(|table| &table[arcs][span.clone()]);
                self.each(this, &row[span], weights, outer, sink)
            }
            Source::Thirds(marked, other) => {
                let arc = self.arcs[marked][self.images[other] as usize];
                let Some(index) = self.triangles.filter(|_| arc != NO_ARC) else { return Ok(T::ZERO) };
                let thirds = index.thirds(arc as usize);
                self.each(this, &thirds[self.in_order(this, thirds)], None, outer, sink)
            }
            Source::Support | Source::All => {
                let Some(&Factor::Message(message)) = this.factors.first() else {
                    unreachable!("only the outermost has none")
                };
                let (mut images, allowed) = (self.spare.pop().unwrap_or_default(), self.allowed(this));
                self.messages[message].support().clone_into(&mut images);
                if this.twins != [0; 2] {
                    images.retain(|image| allowed.contains(image));
                }
                let sum = self.each(this, &images, None, outer, sink);
                self.spare.push(images);
                sum
            }
        }
    }

    /// The images that keep a node in order with its twins.
    #[inline]
    fn allowed(&self, this: &Loop) -> Range<u32> {
        let [higher, lower] = this.twins.map(|twins| members(twins).map(|twin| self.images[twin]));
        lower.max().map_or(0, |image| image + 1)..higher.min().unwrap_or(u32::MAX)
    }

    /// Where those are among some sorted images.
    #[inline]
    fn in_order(&self, this: &Loop, images: &[u32]) -> Range<usize> {
        if this.twins == [0; 2] {
            return 0..images.len();
        }
        let allowed = self.allowed(this);
        let end = images.partition_point(|&image| image < allowed.end);
        let start = if allowed.start == 0 {
            0
        } else {
            images[..end].partition_point(|&image| image < allowed.start)
        };
        start..end
    }

    #[inline]
    fn each(
        &mut self,
        this: &Loop,
        images: &[u32],
        weights: Option<&[T]>,
        outer: T,
        sink: &mut Sink<'_, '_, T>,
    ) -> Result<T> {
        sink.pulse.step(images.len() + 1)?;
        if weights.is_some() || !this.sides.is_empty() {
            return self.each_in_turn(this, images, weights, outer, sink);
        }
        let count_linked =
            |arcs: &[u32]| images.iter().filter(|&&image| arcs[image as usize] != NO_ARC).count();
        Ok(match (&this.factors[..], &this.end) {
            ([], End::Sum) => T::of_size(images.len()),
            (&[Factor::Message(message)], End::Sum) => self.messages[message].sum(images),
            (&[Factor::Link(marked, ONE)], End::Sum) => T::of_size(count_linked(&self.arcs[marked])),
            ([], End::Message) => {
                self.messages[sink.message].add(images, outer);
                T::ZERO
            }
            _ => self.each_in_turn(this, images, None, outer, sink)?,
        })
    }

    fn each_in_turn(
        &mut self,
        this: &Loop,
        images: &[u32],
        weights: Option<&[T]>,
        outer: T,
        sink: &mut Sink<'_, '_, T>,
    ) -> Result<T> {
        let mut sum = T::ZERO;
        for (position, &image) in images.iter().enumerate() {
            let mut weight = this
                .factors
                .iter()
                .fold(at(weights, position), |weight, &factor| weight * self.weigh(factor, image));
            if weight == T::ZERO {
                continue;
            }
            self.bind(this, image, sink)?;
            for (side, power) in &this.sides {
                if weight != T::ZERO {
                    weight *= self.run(side, T::ONE, sink)?.pow(*power);
                }
            }
            match &this.end {
                End::Sum => sum += weight,
                _ if weight == T::ZERO => {}
                End::Message => self.messages[sink.message].add(&[image], outer * weight),
                End::Output => sink.output[self.output_position()] += outer * weight,
                End::Inner(inner) => _ = self.run(inner, outer * weight, sink)?,
            }
            self.unbind(this, image);
        }
        Ok(sum)
    }

    #[inline]
    fn weigh(&self, factor: Factor, image: u32) -> T {
        match factor {
            Factor::Node(table) => at(self.tables.get(table), image as usize),
            Factor::Message(message) => self.messages[message].values[image as usize],
            Factor::Link(marked, table) => match self.arcs[marked][image as usize] {
                NO_ARC => T::ZERO,
                arc => at(self.tables.get(table), arc as usize),
            },
        }
    }

    #[inline]
    fn bind(&mut self, this: &Loop, image: u32, sink: &mut Sink<'_, '_, T>) -> Result<()> {
        self.images[this.node] = image;
        if this.marks {
            let (arcs, marks) = (self.skeleton.arcs(image), &mut self.arcs[this.node]);
            sink.pulse.step(arcs.len())?;
            arcs.for_each(|arc| marks[self.skeleton.targets[arc] as usize] = arc as u32);
        }
        for &(ref making, message, power) in &this.messages {
            let enclosing = std::mem::replace(&mut sink.message, message);
            self.run(making, T::ONE, sink)?;
            self.messages[message].raise(power);
            sink.message = enclosing;
        }
        Ok(())
    }

    #[inline]
    fn unbind(&mut self, this: &Loop, image: u32) {
        if this.marks {
            let marks = &mut self.arcs[this.node];
            self.skeleton.row(image).iter().for_each(|&target| marks[target as usize] = NO_ARC);
        }
        this.messages.iter().for_each(|&(_, message, _)| self.messages[message].clear());
    }

    #[inline]
    fn output_position(&self) -> usize {
        let [first, second, ..] = self.images;
        if self.domain == Domain::Nodes {
            return first as usize;
        }
        self.skeleton.arcs(first).start + self.skeleton.row(first).partition_point(|&target| target < second)
    }
}

//! Whether a code is the least of its pattern.
//!
//! The code is followed through its own pattern in every possible way. It is not the least if, at some point, a
//! smaller step could be taken.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use hassedb_graph::{Interrupted, Pulse};

use crate::alphabet::Alphabet;
use crate::code::{Shape, Step};
use crate::twins::{Arc, earlier_twins};

const UNPLACED: u32 = u32::MAX;
/// After so many placements it pays to find the pattern's twins, and start again.
const PLACEMENTS_WITHOUT_TWINS: usize = 4096;

/// What becomes of a least code when it takes a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Least,
    /// It is not the least, but might be if other steps came first.
    Premature,
    /// No code that starts like this one and ever takes the step is the least.
    Hopeless,
}

enum Halt {
    /// A smaller code first differs here: at twice a node for the step that adds it, and one more for its backward steps.
    Smaller(usize),
    Slow,
    Interrupted(Interrupted),
}

/// Judges the steps from one pattern, each once.
#[derive(Default)]
pub(crate) struct Judge {
    verdicts: Vec<(Step, Verdict)>,
    images: Vec<u32>,
    /// The inverse of `images`.
    places: Vec<u32>,
    closures: Vec<Arc>,
    twins: Vec<Option<u32>>,
    placements: usize,
}

impl Judge {
    /// Begins a pattern.
    pub fn start(&mut self) {
        self.verdicts.clear();
    }

    /// The steps that it has found [`Verdict::Premature`].
    pub fn premature(&self) -> impl Iterator<Item = Step> {
        self.verdicts.iter().filter(|&&(_, verdict)| verdict == Verdict::Premature).map(|&(step, _)| step)
    }

    pub fn verdict(
        &mut self,
        shape: &mut Shape,
        step: Step,
        alphabet: &Alphabet,
        pulse: &mut Pulse<'_>,
    ) -> Result<Verdict, Interrupted> {
        let position = self.verdicts.partition_point(|&(other, _)| other < step);
        if self.verdicts.get(position).is_none_or(|&(other, _)| other != step) {
            let verdict = self.judge(shape, step, alphabet, pulse)?;
            self.verdicts.insert(position, (step, verdict));
        }
        Ok(self.verdicts[position].1)
    }

    fn judge(
        &mut self,
        shape: &mut Shape,
        step: Step,
        alphabet: &Alphabet,
        pulse: &mut Pulse<'_>,
    ) -> Result<Verdict, Interrupted> {
        let settled = 2 * shape.newest() as usize;
        shape.push(step, alphabet);
        self.twins.clear();
        self.placements = 0;
        let mut outcome = self.search(shape, pulse);
        if let ControlFlow::Break(Halt::Slow) = outcome {
            let mut rows = shape.rows[..shape.labels.len()].to_vec();
            rows.iter_mut().for_each(|row| row.sort_unstable());
            self.twins = earlier_twins(&shape.labels, |node| &rows[node as usize]);
            outcome = self.search(shape, pulse);
        }
        shape.pop(step);
        match outcome {
            ControlFlow::Break(Halt::Interrupted(cause)) => Err(cause),
            ControlFlow::Break(Halt::Smaller(at)) if at <= settled => Ok(Verdict::Hopeless),
            ControlFlow::Break(_) => Ok(Verdict::Premature),
            ControlFlow::Continue(()) => Ok(Verdict::Least),
        }
    }

    fn search(&mut self, shape: &Shape, pulse: &mut Pulse<'_>) -> ControlFlow<Halt> {
        self.images.resize(shape.labels.len(), 0);
        self.places.clear();
        self.places.resize(shape.labels.len(), UNPLACED);
        // A smaller code must use the last edge, and so is likelier to start near it.
        for (root, label) in shape.labels.iter().enumerate().rev() {
            match label.cmp(&shape.labels[0]) {
                Ordering::Less => return ControlFlow::Break(Halt::Smaller(0)),
                Ordering::Equal => self.place(shape, 0, root as u32, pulse)?,
                Ordering::Greater => {}
            }
        }
        ControlFlow::Continue(())
    }

    /// Maps a node of the code to `image`, and goes on from there.
    fn place(&mut self, shape: &Shape, node: usize, image: u32, pulse: &mut Pulse<'_>) -> ControlFlow<Halt> {
        self.placements += 1;
        if self.placements > PLACEMENTS_WITHOUT_TWINS {
            let Some(twin) = self.twins.get(image as usize) else { return ControlFlow::Break(Halt::Slow) };
            if twin.is_some_and(|twin| self.places[twin as usize] == UNPLACED) {
                return ControlFlow::Continue(());
            } else if let Err(cause) = pulse.step(1) {
                return ControlFlow::Break(Halt::Interrupted(cause));
            }
        }
        self.images[node] = image;
        self.places[image as usize] = node as u32;
        match self.compare_closures(shape, node) {
            Ordering::Less => return ControlFlow::Break(Halt::Smaller(2 * node + 1)),
            Ordering::Equal if node + 1 < shape.labels.len() => self.advance(shape, node + 1, pulse)?,
            _ => {}
        }
        self.places[image as usize] = UNPLACED;
        ControlFlow::Continue(())
    }

    /// Takes the step that adds a node, in every way.
    #[inline]
    fn advance(&mut self, shape: &Shape, node: usize, pulse: &mut Pulse<'_>) -> ControlFlow<Halt> {
        let entry = shape.entries[node];
        // The nodes that the code leaves for good have all their edges. Their images must have no more.
        let mut left = node - 1;
        while left != entry.parent as usize {
            if shape.rows[self.images[left] as usize].len() > shape.rows[left].len() {
                return ControlFlow::Break(Halt::Smaller(2 * node));
            }
            left = shape.entries[left].parent as usize;
        }
        for arc in &shape.rows[self.images[left] as usize] {
            if arc.kind <= entry.kind && self.places[arc.target as usize] == UNPLACED {
                if arc.kind < entry.kind {
                    return ControlFlow::Break(Halt::Smaller(2 * node));
                }
                self.place(shape, node, arc.target, pulse)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// The backward steps that a node's image offers, beside those of the code.
    #[inline]
    fn compare_closures(&mut self, shape: &Shape, node: usize) -> Ordering {
        let (row, own) = (&shape.rows[self.images[node] as usize], shape.closures(node));
        let placed = row.iter().filter(|arc| self.places[arc.target as usize] != UNPLACED).count();
        if placed == usize::from(node > 0) {
            return own.len().cmp(&0);
        }
        let entry = shape.entries[node];
        let way_in = (node > 0).then_some(Arc { target: entry.parent, kind: entry.reverse });
        let arcs = row.iter().map(|arc| Arc { target: self.places[arc.target as usize], kind: arc.kind });
        self.closures.clear();
        self.closures.extend(arcs.filter(|&arc| arc.target != UNPLACED && Some(arc) != way_in));
        self.closures.sort_unstable();
        // One more backward step is less than any forward step.
        let shared = own.len().min(self.closures.len());
        self.closures[..shared].cmp(&own[..shared]).then(own.len().cmp(&self.closures.len()))
    }
}

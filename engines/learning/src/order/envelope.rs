//! NeuroMatch's vectors in few bits, rounded up, from which a graph's violation is bounded from below.
//!
//! A violation never rises as a target's vector does. So there are two bounds: a coarse one from the graph's
//! *ceiling*, the greatest of its anchors in each coordinate, and a close one from the anchors, at a byte for each
//! coordinate that is not zero in all of them. Numbers are stored as little-endian words of 16 bits, and a float as
//! its upper half (bfloat16).

use std::cmp::Reverse;

use hassedb_graph::{Interrupted, Monitor};

use crate::tensor::vectorized;
use crate::{Error, Matrix, Result, violation};

/// Changes whenever the pages would be read differently, or a model would give other vectors.
pub const ENVELOPES_VERSION: u32 = 1;

/// Each number is raised by this share of its ceiling: another processor may round a vector differently.
const MARGIN: f32 = 1e-5;
/// An anchor is left out if it lies below one of this many of the highest.
const HIGHEST: usize = 128;
/// The graphs whose coarse bounds are computed together.
const LANES: usize = 64;

type Word = [u8; 2];

fn number(word: Word) -> usize {
    u16::from_le_bytes(word).into()
}

fn word(number: usize) -> Word {
    (number as u16).to_le_bytes()
}

#[inline(always)]
fn float(word: Word) -> f32 {
    f32::from_bits(u32::from(u16::from_le_bytes(word)) << 16)
}

/// Of a number that is not negative.
fn rounded_down(value: f32) -> Word {
    word(value.to_bits() as usize >> 16)
}

fn rounded_up(value: f32) -> Word {
    word((value.to_bits() as usize).div_ceil(1 << 16))
}

/// Takes a count of words off the front of a page, and then the words.
fn take_list<'a>(page: &mut &'a [u8]) -> Option<&'a [Word]> {
    let (&count, rest) = page.split_first_chunk()?;
    *page = rest;
    Some(page.split_off(..number(count) * size_of::<Word>())?.as_chunks().0)
}

fn put_list(page: &mut Vec<u8>, words: impl ExactSizeIterator<Item = Word>) {
    page.extend(word(words.len()));
    page.extend(words.flatten());
}

/// What the codes of one coordinate stand for, in one graph.
#[derive(Clone, Copy)]
struct Scale {
    floor: f32,
    step: f32,
}

impl Scale {
    /// The top code is to spare, so that rounding cannot leave it short of the ceiling.
    fn new(floor: Word, ceiling: Word) -> Self {
        Self { floor: float(floor), step: (float(ceiling) - float(floor)) / f32::from(u8::MAX - 1) }
    }

    #[inline(always)]
    fn value(self, code: u8) -> f32 {
        self.floor + self.step * f32::from(code)
    }

    /// A code that stands for `value` or more, and for little more.
    fn code(self, value: f32) -> Option<u8> {
        (((value - self.floor) / self.step) as u8..=u8::MAX).find(|&code| self.value(code) >= value)
    }
}

/// What is stored of one graph.
///
/// Its page has three lists: the coordinates that are not all zero, their floors, and their ceilings. The codes of
/// each anchor follow.
#[derive(Debug)]
pub struct Envelope {
    page: Vec<u8>,
}

impl Envelope {
    /// From a row for each anchor. `None` if some number is too large or too small to be coded.
    pub fn new(anchors: &Matrix) -> Option<Self> {
        let mut ranges = vec![[f32::INFINITY, 0.0]; anchors.columns()];
        for (column, &value) in anchors.iter().flat_map(|anchor| anchor.iter().enumerate()) {
            if !value.is_finite() {
                return None;
            }
            let [least, most] = &mut ranges[column];
            (*least, *most) = (value.min(*least), value.max(*most));
        }
        let columns: Vec<_> = (0..ranges.len()).filter(|&column| ranges[column][1] > 0.0).collect();
        let raised = |column: usize, value: f32| value + MARGIN * ranges[column][1];
        let floors = columns.iter().map(|&column| rounded_down(ranges[column][0].abs()));
        let ceilings = columns.iter().map(|&column| rounded_up(raised(column, ranges[column][1])));
        let scales: Vec<_> =
            floors.clone().zip(ceilings.clone()).map(|(low, high)| Scale::new(low, high)).collect();

        let codes = |anchor: &[f32]| {
            let code = |(&column, scale): (&usize, &Scale)| scale.code(raised(column, anchor[column]));
            columns.iter().zip(&scales).map(code).collect()
        };
        let codes = anchors.iter().map(codes).collect::<Option<_>>()?;

        let mut page = Vec::new();
        put_list(&mut page, columns.iter().map(|&column| word(column)));
        put_list(&mut page, floors);
        put_list(&mut page, ceilings);
        page.extend(front(codes).into_iter().flatten());
        page.shrink_to_fit();
        Some(Self { page })
    }

    /// The coordinates, the floors and the ceilings; and the codes.
    fn parts(mut page: &[u8]) -> Option<([&[Word]; 3], &[u8])> {
        let lists = [take_list(&mut page)?, take_list(&mut page)?, take_list(&mut page)?];
        let width = lists[0].len();
        let is_whole = lists.iter().all(|list| list.len() == width) && page.len().is_multiple_of(width);
        is_whole.then_some((lists, page))
    }

    /// The bytes to store.
    pub fn into_page(self) -> Vec<u8> {
        self.page
    }
}

/// The anchors, without most of those that lie below another: such a one is never the closest to a query's.
fn front(mut anchors: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    anchors.sort_by_cached_key(|codes| Reverse(codes.iter().map(|&code| u32::from(code)).sum::<u32>()));
    let mut front: Vec<Vec<u8>> = Vec::new();
    for anchor in anchors {
        let is_above = |other: &Vec<u8>| other.iter().zip(&anchor).all(|(other, own)| other >= own);
        if !front.iter().take(HIGHEST).chain(front.last()).any(is_above) {
            front.push(anchor);
        }
    }
    front
}

/// The page of the ceilings of at most 65,535 graphs.
///
/// It has two lists: the graphs that have no envelope, and the coordinates in which some ceiling is not zero. For each
/// of those follows every graph's ceiling, in a whole number of runs of 64.
pub fn ceilings_page(envelopes: &[Option<Envelope>]) -> Vec<u8> {
    let mut columns = std::collections::BTreeMap::new();
    let mut unknown = Vec::new();
    for (position, envelope) in envelopes.iter().enumerate() {
        let Some(([own, _, ceilings], _)) = envelope.as_ref().and_then(|it| Envelope::parts(&it.page)) else {
            unknown.push(word(position));
            continue;
        };
        for (&column, &ceiling) in own.iter().zip(ceilings) {
            let zeros = || vec![word(0); envelopes.len().next_multiple_of(LANES)];
            columns.entry(number(column)).or_insert_with(zeros)[position] = ceiling;
        }
    }
    let mut page = Vec::new();
    put_list(&mut page, unknown.into_iter());
    put_list(&mut page, columns.keys().map(|&column| word(column)));
    page.extend(columns.into_values().flatten().flatten());
    page
}

/// The anchors of a query, ready to be set against what is stored.
pub struct QueryAnchors {
    /// For each anchor, its coordinates that are above zero: no other can exceed a target's.
    anchors: Vec<Vec<(usize, f32)>>,
    width: usize,
}

const MALFORMED: Error = Error::Damaged("a page of its index is malformed");

impl QueryAnchors {
    /// From a row for each anchor.
    pub fn new(anchors: &Matrix) -> Self {
        let positive = |anchor: &[f32]| anchor.iter().copied().enumerate().filter(|it| it.1 > 0.0).collect();
        Self { anchors: anchors.iter().map(positive).collect(), width: anchors.columns() }
    }

    /// The mean over the anchors, less what summing in another order could amount to.
    fn bound(&self, total: f64) -> f64 {
        let rounding = (self.width + 8) as f64 * f64::from(f32::EPSILON);
        total.min(f32::MAX.into()) * (1.0 - rounding) / self.anchors.len().max(1) as f64
    }

    /// For each coordinate, its position among some stored ones.
    fn positions(&self, columns: &[Word]) -> Result<Vec<Option<u16>>> {
        let mut positions = vec![None; self.width];
        for (position, &column) in (0..).zip(columns) {
            *positions.get_mut(number(column)).ok_or(MALFORMED)? = Some(position);
        }
        Ok(positions)
    }

    /// For each of the graphs of a [`ceilings_page`], a violation that it cannot be below, if it has an envelope.
    pub fn coarse_bounds(
        &self,
        mut page: &[u8],
        graphs: usize,
        monitor: &Monitor,
    ) -> Result<Vec<Option<f64>>> {
        let (unknown, columns) = take_list(&mut page).zip(take_list(&mut page)).ok_or(MALFORMED)?;
        let (ceilings, runs) = (page.as_chunks().0.as_chunks::<LANES>().0, graphs.div_ceil(LANES));
        if ceilings.len() != columns.len() * runs {
            return Err(MALFORMED);
        }
        let positions = self.positions(columns)?;

        let mut totals = vec![0.0; runs * LANES];
        for anchor in &self.anchors {
            monitor.check()?;
            for (run, totals) in totals.chunks_mut(LANES).enumerate() {
                let of_column =
                    |column: usize| positions[column].map(|at| &ceilings[usize::from(at) * runs + run]);
                let violations = violations_of_run(anchor, of_column);
                totals
                    .iter_mut()
                    .zip(violations)
                    .for_each(|(total, violation)| *total += f64::from(violation));
            }
        }
        let mut bounds: Vec<_> = totals[..graphs].iter().map(|&total| Some(self.bound(total))).collect();
        for &position in unknown {
            *bounds.get_mut(number(position)).ok_or(MALFORMED)? = None;
        }
        Ok(bounds)
    }

    /// From the page of an [`Envelope`], a violation that its graph cannot be below, and is not far above.
    pub fn close_bound(&self, page: &[u8], monitor: &Monitor) -> Result<f64> {
        let ([columns, floors, ceilings], codes) = Envelope::parts(page).ok_or(MALFORMED)?;
        let positions = self.positions(columns)?;
        let scales: Vec<_> = floors.iter().zip(ceilings).map(|(&low, &high)| Scale::new(low, high)).collect();
        let width = columns.len().max(1);
        let mut targets = vec![0.0; codes.len().max(width)];
        let mut wanted = vec![0.0; width];
        let total = vectorized(
            #[inline(always)]
            || {
                for (target, codes) in targets.chunks_exact_mut(width).zip(codes.chunks_exact(width)) {
                    for ((value, scale), &code) in target.iter_mut().zip(&scales).zip(codes) {
                        *value = scale.value(code);
                    }
                }
                let mut total = 0.0;
                for anchor in &self.anchors {
                    monitor.check()?;
                    wanted.fill(0.0);
                    let mut elsewhere = 0.0;
                    for &(column, value) in anchor {
                        match positions[column] {
                            Some(position) => wanted[usize::from(position)] = value,
                            None => elsewhere += value * value,
                        }
                    }
                    let mut least = f32::INFINITY;
                    for target in targets.chunks_exact(width) {
                        least = least.min(violation(&wanted, target));
                    }
                    total += f64::from(elsewhere + least);
                }
                Ok::<_, Interrupted>(total)
            },
        )?;
        Ok(self.bound(total))
    }
}

/// One anchor's violation of each of a run of ceilings. `ceilings` gives a coordinate's, unless all are zero.
fn violations_of_run<'a>(
    anchor: &[(usize, f32)],
    ceilings: impl Fn(usize) -> Option<&'a [Word; LANES]>,
) -> [f32; LANES] {
    vectorized(
        #[inline(always)]
        || {
            let mut sums = [0.0; LANES];
            for &(column, wanted) in anchor {
                for (sum, &ceiling) in sums.iter_mut().zip(ceilings(column).unwrap_or(&[[0; 2]; LANES])) {
                    let excess = wanted - float(ceiling);
                    *sum += if excess > 0.0 { excess * excess } else { 0.0 };
                }
            }
            sums
        },
    )
}

//! Sorts rows: stably, with nulls last in either direction. What outgrows its memory waits in temporary files.

use std::cmp::Ordering;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::ops::Range;

use foldhash::HashMap;
use hassedb_graph::Monitor;
use hassedb_search::LabelSpace;
use hassedb_storage::portable::{pack, unpack};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::{Flow, until_break};
use crate::plan::tree::{Expr, Output};
use crate::value::{Held, Packed, PackedRef, group_order};
use crate::{Context, Error, ErrorKind, GraphRef, Result, Value};

/// A sort, or a table of groups, may hold this share of the cache's size, and of the statement's memory.
const MEMORY_SHARE: usize = 8;
/// A run is written and read in about this many pieces.
const PIECES: usize = 1024;
/// Fewer rows than pieces are written out only once they take this many bytes.
const WIDE_ROWS_BYTES: usize = 4 << 20;
const PARALLEL_ROWS: usize = 1 << 13;
/// A computed graph that more values of a run refer to stays in memory, rather than being written with each.
const MAX_COPIES: usize = 64;
/// Marks the number of a graph that is written in its piece.
const WRITTEN: u64 = 1 << 63;

type Row = Box<[Value]>;

/// Rows one after another, and the computed graphs in them, each with its serial number.
type Piece = (Vec<Packed>, Vec<(u64, PackedRef)>);

struct Order<'a> {
    /// Which values of a row are its keys.
    keys: Range<usize>,
    /// The keys of `ORDER BY`; without them, equal keys only have to come together.
    written: Option<&'a [(Expr, bool)]>,
}

pub(super) struct Sorter<'a> {
    order: Order<'a>,
    rows: Vec<Row>,
    held: Held,
    /// The rows before `rows`, in sorted runs.
    runs: Vec<Run>,
    /// A graph of each space that the runs refer to but do not hold, and the memory of those.
    spaces: IndexMap<LabelSpace, GraphRef>,
    spaces_held: Held,
}

struct Run {
    file: BufReader<File>,
    /// The lengths of the pieces that have not been read.
    pieces: std::vec::IntoIter<usize>,
    /// What is left of the current piece, row after row.
    values: std::vec::IntoIter<Packed>,
    /// The graphs that the current piece holds.
    graphs: Vec<GraphRef>,
    width: usize,
}

fn file_error(error: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::new(
        ErrorKind::File,
        format!("a large sort or grouping needs room in {} (TMPDIR): {error}", folder.display()),
    )
}

impl Order<'_> {
    fn compare(&self, a: &Row, b: &Row) -> Ordering {
        let keys = a[self.keys.clone()].iter().zip(&b[self.keys.clone()]).enumerate();
        let mut orders = keys.map(|(key, (a, b))| match self.written {
            None => group_order(a, b),
            Some(written) if written[key].1 && !a.is_null() && !b.is_null() => b.cmp(a),
            _ => a.cmp(b),
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

/// The bytes that one part of a statement may hold before it moves them to the disk.
pub(super) fn spill_bytes(context: Context<'_>) -> usize {
    let cache = context.snapshot.map_or(u64::MAX, |data| data.cache_bytes());
    context.monitor.memory_limit().min(cache.try_into().unwrap_or(usize::MAX)) / MEMORY_SHARE
}

/// Whether so many rows, of so many bytes in all, should leave memory.
#[inline]
pub(super) fn is_too_much(rows: usize, bytes: usize, context: Context<'_>) -> bool {
    (rows >= PIECES || rows > 1 && bytes > WIDE_ROWS_BYTES) && bytes > spill_bytes(context)
}

impl<'a> Sorter<'a> {
    /// For `ORDER BY`, whose keys follow the columns.
    pub fn new(output: &'a Output, monitor: &Monitor) -> Self {
        let first = output.columns.len();
        let order = Order { keys: first..first + output.order.len(), written: Some(&output.order) };
        Self { order, ..Self::grouping(0..0, monitor) }
    }

    /// Brings together the rows whose keys are equal. Numbers ascend.
    pub fn grouping(keys: Range<usize>, monitor: &Monitor) -> Self {
        Self {
            order: Order { keys, written: None },
            rows: Vec::new(),
            held: Held::new(monitor),
            runs: Vec::new(),
            spaces: IndexMap::new(),
            spaces_held: Held::new(monitor),
        }
    }

    pub fn bytes(&self) -> usize {
        self.held.bytes()
    }

    /// Adds a row. If only `enough` are wanted, those that can no longer be among the first are dropped.
    pub fn push(&mut self, row: &[Value], enough: Option<usize>, context: Context<'_>) -> Result<()> {
        self.held.add(row, 2 * size_of::<Row>())?;
        self.rows.push(row.into());
        let is_full = is_too_much(self.rows.len(), self.bytes(), context);
        match enough {
            Some(enough) if self.rows.len() / 2 > if is_full { enough } else { enough.max(128) } => {
                self.sort(context)?;
                self.rows.truncate(enough);
                self.held.clear();
                self.rows.iter().try_for_each(|row| self.held.add(row, 2 * size_of::<Row>()))
            }
            _ if is_full => self.spill(context),
            _ => Ok(()),
        }
    }

    fn sort(&mut self, context: Context<'_>) -> Result<()> {
        let (order, rows) = (&self.order, &mut self.rows);
        if rows.len() < PARALLEL_ROWS || context.threads.count() == 1 {
            rows.sort_by(|a, b| order.compare(a, b));
            return Ok(());
        }
        context.threads.install(|| {
            rows.par_sort_by(|a, b| order.compare(a, b));
            Ok(())
        })
    }

    /// Moves the rows in memory to a file.
    pub fn spill(&mut self, context: Context<'_>) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        self.sort(context)?;
        let (mut file, mut pieces) = (tempfile::tempfile().map_err(file_error)?, Vec::new());
        let mut references = HashMap::<_, usize>::default();
        for value in self.rows.iter().flatten() {
            value.for_each_graph(&mut |graph| *references.entry(graph.key().0).or_default() += 1);
        }
        let (rows, known) = (std::mem::take(&mut self.rows), self.spaces.len());
        for rows in rows.chunks(rows.len().div_ceil(PIECES)) {
            context.monitor.check()?;
            let bytes = pack(&self.piece(rows, &references)?);
            file.write_all(&bytes).map_err(file_error)?;
            pieces.push(bytes.len());
        }
        file.rewind().map_err(file_error)?;
        self.runs.push(Run {
            file: BufReader::new(file),
            pieces: pieces.into_iter(),
            values: <_>::default(),
            graphs: Vec::new(),
            width: rows[0].len(),
        });
        self.held.clear();
        self.spaces[known..].values().try_for_each(|graph| self.spaces_held.add(&[graph.clone().into()], 0))
    }

    fn piece(&mut self, rows: &[Row], references: &HashMap<LabelSpace, usize>) -> Result<Piece> {
        let mut written = IndexMap::new();
        let mut number = |graph: &GraphRef| match graph.key() {
            (space @ LabelSpace::Loose(serial), _) if references[&space] <= MAX_COPIES => {
                WRITTEN | written.insert_full(serial, graph.clone()).0 as u64
            }
            (space, row) => (self.spaces.insert_full(space, graph.clone()).0 as u64) << 32 | u64::from(row),
        };
        let values = rows.iter().flatten().map(|value| Packed::new(value, &mut number)).collect();
        let graphs = written.into_iter().map(|(serial, graph)| Ok((serial, PackedRef::new(&graph)?)));
        Ok((values, graphs.collect::<Result<_>>()?))
    }

    fn next_of(&mut self, run: usize, context: Context<'_>) -> Result<Option<Row>> {
        let Run { file, pieces, values, graphs, width } = &mut self.runs[run];
        if values.len() == 0 {
            let Some(length) = pieces.next() else { return Ok(None) };
            context.monitor.check()?;
            let mut bytes = vec![0; length];
            file.read_exact(&mut bytes).map_err(file_error)?;
            let piece: Piece = unpack(&bytes)?;
            *values = piece.0.into_iter();
            *graphs =
                piece.1.into_iter().map(|(serial, graph)| graph.open(Some(serial))).collect::<Result<_>>()?;
        }
        let graph = |number: u64| {
            if number & WRITTEN != 0 {
                return graphs.get((number ^ WRITTEN) as usize).cloned();
            }
            Some(self.spaces.get_index((number >> 32) as usize)?.1.sibling(number as u32 as usize))
        };
        let mut row = Vec::with_capacity(*width);
        for value in values.take(*width) {
            row.push(value.open(&graph)?);
        }
        Ok(Some(row.into()))
    }

    /// Shows the rows in order to `visit`, until that breaks.
    pub fn finish(
        mut self,
        context: Context<'_>,
        mut visit: impl FnMut(&[Value]) -> Result<Flow>,
    ) -> Result<()> {
        if self.runs.is_empty() {
            self.sort(context)?;
            return until_break(self.rows.iter().map(|row| visit(row)));
        }
        self.spill(context)?;
        // The first row of each run, the least last. Of equal rows, that of the earlier run is less.
        let (mut heads, mut taken) = (Vec::<(Row, usize)>::new(), 0..self.runs.len());
        loop {
            for run in taken {
                if let Some(row) = self.next_of(run, context)? {
                    let is_later = |(other, of): &(Row, usize)| {
                        self.order.compare(other, &row).then(of.cmp(&run)).is_gt()
                    };
                    heads.insert(heads.partition_point(is_later), (row, run));
                }
            }
            match heads.pop() {
                Some((row, run)) if visit(&row)?.is_continue() => taken = run..run + 1,
                _ => return Ok(()),
            }
        }
    }
}

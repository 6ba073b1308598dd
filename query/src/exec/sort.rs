//! Sorts rows: stably, with nulls last in either direction. What outgrows its memory waits in temporary files.

use std::cmp::Ordering;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::ops::Range;

use hassedb_storage::portable::{pack, unpack};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::{Flow, until_break};
use crate::plan::tree::{Expr, Output};
use crate::value::{Packed, Space};
use crate::{Context, Error, ErrorKind, GraphRef, Result, Value};

/// A sort, or a table of groups, may hold this share of the cache's size in memory.
const CACHE_SHARE: u64 = 8;
/// A run is written and read in about this many pieces.
const PIECES: usize = 1024;
const PARALLEL_ROWS: usize = 1 << 13;

type Row = Box<[Value]>;

/// Which values of a row are its keys. Those that `written` does not cover ascend.
struct Order<'a> {
    keys: Range<usize>,
    written: &'a [(Expr, bool)],
}

pub(super) struct Sorter<'a> {
    order: Order<'a>,
    rows: Vec<Row>,
    pub bytes: usize,
    /// The rows before `rows`, in sorted runs.
    runs: Vec<Run>,
    /// A graph of each space that the runs refer to.
    spaces: IndexMap<Space, GraphRef>,
}

struct Run {
    file: BufReader<File>,
    /// The lengths of the pieces that have not been read.
    pieces: std::vec::IntoIter<usize>,
    /// What is left of the current piece, row after row.
    values: std::vec::IntoIter<Packed>,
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
        let mut orders = keys.map(|(key, (a, b))| match self.written.get(key) {
            Some((_, true)) if !a.is_null() && !b.is_null() => b.cmp(a),
            _ => a.cmp(b),
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

pub(super) fn size(row: &[Value]) -> usize {
    size_of::<Row>() + row.iter().map(Value::size_in_memory).sum::<usize>()
}

/// Whether so many rows, of so many bytes in all, should leave memory.
pub(super) fn is_too_much(rows: usize, bytes: usize, context: Context<'_>) -> bool {
    rows >= PIECES && context.snapshot.is_some_and(|data| bytes as u64 > data.cache_bytes() / CACHE_SHARE)
}

impl<'a> Sorter<'a> {
    /// For `ORDER BY`, whose keys follow the columns.
    pub fn new(output: &'a Output) -> Self {
        let first = output.columns.len();
        let order = Order { keys: first..first + output.order.len(), written: &output.order };
        Self { order, ..Self::ascending(0..0) }
    }

    pub fn ascending(keys: Range<usize>) -> Self {
        let order = Order { keys, written: &[] };
        Self { order, rows: Vec::new(), bytes: 0, runs: Vec::new(), spaces: IndexMap::new() }
    }

    /// Adds a row. If only `enough` are wanted, those that can no longer be among the first are dropped.
    pub fn push(&mut self, row: &[Value], enough: Option<usize>, context: Context<'_>) -> Result<()> {
        self.bytes += size(row);
        self.rows.push(row.into());
        if let Some(enough) = enough.filter(|&enough| self.rows.len() / 2 > enough.max(128)) {
            self.sort(context)?;
            self.rows.truncate(enough);
            self.bytes = self.rows.iter().map(|row| size(row)).sum();
        }
        if is_too_much(self.rows.len(), self.bytes, context) { self.spill(context) } else { Ok(()) }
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
        let mut number = |graph: &GraphRef| {
            let (space, row) = graph.key();
            let entry = self.spaces.entry(space);
            let position = entry.index() as u64;
            entry.or_insert_with(|| graph.clone());
            position << 32 | u64::from(row)
        };
        for rows in self.rows.chunks(self.rows.len().div_ceil(PIECES)) {
            context.monitor.check()?;
            let packed = rows.iter().flatten().map(|value| Packed::new(value, &mut number));
            let bytes = pack(&packed.collect::<Vec<_>>());
            file.write_all(&bytes).map_err(file_error)?;
            pieces.push(bytes.len());
        }
        file.rewind().map_err(file_error)?;
        self.runs.push(Run {
            file: BufReader::new(file),
            pieces: pieces.into_iter(),
            values: <_>::default(),
            width: self.rows[0].len(),
        });
        self.rows.clear();
        self.bytes = 0;
        Ok(())
    }

    fn next_of(&mut self, run: usize, context: Context<'_>) -> Result<Option<Row>> {
        let Run { file, pieces, values, width } = &mut self.runs[run];
        if values.len() == 0 {
            let Some(length) = pieces.next() else { return Ok(None) };
            context.monitor.check()?;
            let mut bytes = vec![0; length];
            file.read_exact(&mut bytes).map_err(file_error)?;
            *values = unpack::<Vec<_>>(&bytes)?.into_iter();
        }
        let graph = |number: u64| {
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

//! Runs a program on a skeleton, or tells what that would cost.

use std::num::Wrapping;

use hassedb_graph::{Monitor, Reservation};

use crate::program::{Domain, Operation, Program};
use crate::term::{ONE, Table};
use crate::triangles::TriangleIndex;
use crate::work::{Count, Result};
use crate::{Skeleton, Work, cliques, cycles, joins, triangles};

impl Skeleton {
    pub(crate) fn size(&self, domain: Domain) -> usize {
        match domain {
            Domain::Whole => 1,
            Domain::Nodes => self.node_count(),
            Domain::Arcs => self.arc_count(),
        }
    }

    /// No connected pattern of so many nodes has more homomorphisms than the star (Sidorenko).
    pub(crate) fn most_homomorphisms(&self, nodes: usize) -> f64 {
        let power = |node| (1..nodes).fold(1.0, |product, _| product * self.arcs(node).len() as f64);
        self.nodes().map(power).sum()
    }
}

/// The tables that are still needed. One that is zero everywhere is empty.
pub(crate) struct Tables<T>(Vec<Option<(Vec<T>, Reservation)>>);

impl<T: Count> Tables<T> {
    /// `None` for [`ONE`].
    #[inline]
    pub fn get(&self, table: Table) -> Option<&[T]> {
        self.0[table as usize].as_ref().map(|(numbers, _)| &numbers[..])
    }
}

/// The number at a position of what [`Tables::get`] gave.
#[inline]
pub(crate) fn at<T: Count>(table: Option<&[T]>, position: usize) -> T {
    table.map_or(T::ONE, |numbers| numbers[position])
}

impl Program {
    /// For each table, how many outputs and operations read it.
    fn readers(&self) -> Vec<usize> {
        let mut readers = vec![0; self.operations.len()];
        self.outputs.iter().flatten().for_each(|&(table, _)| readers[table as usize] += 1);
        for table in (1..readers.len()).rev() {
            if readers[table] > 0 {
                self.inputs(table as Table).into_iter().for_each(|input| readers[input as usize] += 1);
            }
        }
        readers
    }

    /// About how many nanoseconds it takes on one thread.
    pub fn cost(&self, skeleton: &Skeleton, monitor: &Monitor) -> Result<f64> {
        let statistics = skeleton.statistics;
        let triangles = statistics.arcs() * statistics.triangles[0] / 6.0;
        let mut cost = 0.0;
        for ((operation, domain), _) in
            self.operations.iter().zip(self.readers()).filter(|&(_, readers)| readers > 0)
        {
            monitor.check()?;
            cost += 200.0
                + match *operation {
                    Operation::Clique(size) => {
                        let deeper = (statistics.triangles[1] / 8.0).max(1.0).powi(size as i32 - 4);
                        statistics.lower_degrees / 4.0 + 8.0 * triangles * deeper
                    }
                    Operation::Triangle { .. } => statistics.lower_degrees / 4.0 + 20.0 * triangles,
                    Operation::Cycle(size) => {
                        statistics.lower_degrees * if size == 4 { 1.0 } else { statistics.degree[0] }
                    }
                    Operation::Atom(atom) => {
                        self.atoms[atom].loops(skeleton, monitor).outermost.cost(statistics)
                    }
                    Operation::Gather { arcs: ONE, nodes: ONE } => statistics.nodes,
                    Operation::Gather { .. } | Operation::Given(_) => statistics.arcs(),
                    _ => skeleton.size(*domain) as f64,
                };
        }
        Ok(cost)
    }

    /// Each output: one number, or one for each node of the stored graph. No count of homomorphisms may pass `bound`, which is
    /// less than 2¹²⁸.
    pub fn run(
        &self,
        skeleton: &Skeleton,
        given: &[Vec<u64>],
        domain: Domain,
        bound: f64,
        work: Work<'_>,
    ) -> Result<Vec<Vec<u128>>> {
        if bound < i64::MAX as f64 {
            self.run_in::<Wrapping<u64>>(skeleton, given, domain, work)
        } else {
            self.run_in::<Wrapping<u128>>(skeleton, given, domain, work)
        }
    }

    fn run_in<T: Count>(
        &self,
        skeleton: &Skeleton,
        given: &[Vec<u64>],
        domain: Domain,
        work: Work<'_>,
    ) -> Result<Vec<Vec<u128>>> {
        let size = skeleton.size(domain);
        let _held = work.monitor.reserve(self.outputs.len() * size * size_of::<u128>())?;
        let mut outputs = vec![vec![T::ZERO; size]; self.outputs.len()];
        let mut uses = vec![Vec::new(); self.operations.len()];
        for (output, combination) in self.outputs.iter().enumerate() {
            for &(table, coefficient) in combination {
                uses[table as usize].push((output, T::of(coefficient as u128)));
            }
        }

        let tables = Tables(self.operations.iter().map(|_| None).collect());
        let mut machine = Machine { program: self, skeleton, given, work, tables, triangles: None };
        let mut readers = self.readers();
        for (table, uses) in uses.into_iter().enumerate() {
            if readers[table] == 0 {
                continue;
            }
            work.monitor.check()?;
            let inputs = self.inputs(table as Table);
            let numbers = machine.compute(table, &inputs)?;
            for &(output, coefficient) in &uses {
                // One number stands for all.
                let terms = outputs[output].iter_mut().zip(numbers.iter().cycle());
                terms.for_each(|(sum, &number)| *sum += coefficient * number);
            }
            readers[table] -= uses.len();
            if readers[table] > 0 {
                let held = work.monitor.reserve(size_of_val(&numbers[..]))?;
                machine.tables.0[table] = Some((numbers, held));
            }
            for input in inputs {
                readers[input as usize] -= 1;
                machine.tables.0[input as usize].take_if(|_| readers[input as usize] == 0);
            }
        }

        let by_original = |numbers: Vec<T>| {
            let mut counts = vec![0; size];
            for (position, number) in numbers.into_iter().enumerate() {
                counts[if domain == Domain::Nodes { skeleton.originals[position].index() } else { 0 }] =
                    number.widened();
            }
            counts
        };
        Ok(outputs.into_iter().map(by_original).collect())
    }
}

struct Machine<'a, T> {
    program: &'a Program,
    skeleton: &'a Skeleton,
    given: &'a [Vec<u64>],
    work: Work<'a>,
    tables: Tables<T>,
    triangles: Option<TriangleIndex>,
}

impl<T: Count> Machine<'_, T> {
    fn compute(&mut self, table: usize, inputs: &[Table]) -> Result<Vec<T>> {
        if inputs.iter().any(|&input| self.tables.get(input).is_some_and(<[_]>::is_empty)) {
            return Ok(Vec::new());
        }
        let (skeleton, tables, work) = (self.skeleton, &self.tables, self.work);
        let (ref operation, domain) = self.program.operations[table];
        let _held = work.monitor.reserve(skeleton.size(domain) * size_of::<T>())?;
        let read_at = |table, positions: &[u32]| {
            let numbers = tables.get(table);
            positions.iter().map(|&position| at(numbers, position as usize)).collect()
        };
        let numbers: Vec<T> = match *operation {
            Operation::One => vec![T::ONE],
            Operation::Given(given) => self.given[given].iter().map(|&number| T::of(number.into())).collect(),
            Operation::Product(ref factors) => {
                let mut product = vec![T::ONE; skeleton.size(domain)];
                for numbers in factors.iter().filter_map(|&factor| tables.get(factor)) {
                    match *numbers {
                        [all] => product.iter_mut().for_each(|product| *product *= all),
                        _ => {
                            product.iter_mut().zip(numbers).for_each(|(product, &number)| *product *= number)
                        }
                    }
                }
                product
            }
            Operation::Sum(over, ONE) => vec![T::of_size(skeleton.size(over))],
            Operation::Sum(_, table) => vec![tables.get(table).into_iter().flatten().copied().sum()],
            Operation::Gather { arcs: ONE, nodes: ONE } => {
                skeleton.nodes().map(|node| T::of_size(skeleton.arcs(node).len())).collect()
            }
            Operation::Gather { arcs, nodes } => {
                let (arcs, nodes) = (tables.get(arcs), tables.get(nodes));
                let term = |arc| at(arcs, arc) * at(nodes, skeleton.targets[arc] as usize);
                skeleton.nodes().map(|node| skeleton.arcs(node).map(term).sum()).collect()
            }
            Operation::AtSource(table) => {
                let mut numbers = Vec::with_capacity(skeleton.arc_count());
                for node in skeleton.nodes() {
                    numbers.resize(skeleton.arcs(node).end, at(tables.get(table), node as usize));
                }
                numbers
            }
            Operation::AtTarget(table) => read_at(table, &skeleton.targets),
            Operation::Reverse(table) => read_at(table, &skeleton.reverses),
            Operation::Clique(3) => triangles::count(skeleton, domain, work)?,
            Operation::Clique(size) => cliques::count(skeleton, size, domain, work)?,
            Operation::Cycle(size) if domain == Domain::Whole => cycles::count(skeleton, size, work)?,
            Operation::Cycle(_) => cycles::squares_by_arc(skeleton, work)?,
            Operation::Triangle { third, sides } => {
                triangles::weighted(skeleton, tables.get(third), sides.map(|side| tables.get(side)), work)?
            }
            Operation::Atom(atom) => {
                let loops = self.program.atoms[atom].loops(skeleton, work.monitor);
                if loops.reads_triangles && self.triangles.is_none() {
                    self.triangles = Some(TriangleIndex::new(skeleton, work)?);
                }
                joins::run(loops, skeleton, tables, self.triangles.as_ref(), domain, work)?
            }
        };
        Ok(if numbers.iter().all(|&number| number == T::ZERO) { Vec::new() } else { numbers })
    }
}

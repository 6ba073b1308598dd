//! Turns counts of embeddings into operations on tables. Each operation is there once, however many terms need it.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hassedb_graph::Monitor;

use crate::loops::Atom;
use crate::term::{NO_LINK, ONE, Set, Table, Term, members, set_of};
use crate::work::Result;

/// What a table has a number for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Domain {
    Whole,
    Nodes,
    Arcs,
}

impl Domain {
    fn of_roots(roots: usize) -> Self {
        [Self::Whole, Self::Nodes, Self::Arcs][roots]
    }
}

/// How a table is made. The counts are of homomorphisms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    One,
    /// One of the caller's tables.
    Given(usize),
    /// Of sorted tables. One number multiplies all of a longer table.
    Product(Vec<Table>),
    /// Of a table of nodes or of arcs.
    Sum(Domain, Table),
    /// For each node, the sum over its arcs of their numbers times those of their targets.
    Gather {
        arcs: Table,
        nodes: Table,
    },
    /// For each arc, the number of its source, of its target, or of its reverse.
    AtSource(Table),
    AtTarget(Table),
    Reverse(Table),
    /// Of so many nodes, in all or by arc. Triangles are also counted by node.
    Clique(usize),
    Cycle(usize),
    /// By arc, with the tables of the third node, and of the arcs to it from the source and from the target.
    Triangle {
        third: Table,
        sides: [Table; 2],
    },
    /// One of the program's atoms.
    Atom(usize),
}

/// A count, as a sum of tables with their coefficients.
pub(crate) type Combination = Vec<(Table, i64)>;

#[derive(Debug)]
pub(crate) struct Program {
    /// Each comes after those that it reads.
    pub operations: Vec<(Operation, Domain)>,
    pub atoms: Vec<Atom>,
    /// The counts that it is for.
    pub outputs: Vec<Combination>,
    known: HashMap<(Operation, Domain), Table>,
    terms: HashMap<Term, Table>,
    reverses: HashMap<Table, Table>,
    quotients: HashMap<Term, Combination>,
}

impl Program {
    pub fn new() -> Self {
        Self {
            operations: vec![(Operation::One, Domain::Whole)],
            atoms: Vec::new(),
            outputs: Vec::new(),
            known: HashMap::default(),
            terms: HashMap::default(),
            reverses: [(ONE, ONE)].into_iter().collect(),
            quotients: HashMap::default(),
        }
    }

    pub fn add(&mut self, operation: Operation, domain: Domain) -> Table {
        *self.known.entry((operation, domain)).or_insert_with_key(|entry| {
            self.operations.push(entry.clone());
            self.operations.len() as Table - 1
        })
    }

    /// The same, for a table of arcs that is equal at each arc and its reverse.
    pub fn add_symmetric(&mut self, operation: Operation, domain: Domain) -> Table {
        let table = self.add(operation, domain);
        self.reverses.insert(table, table);
        table
    }

    pub fn reverse(&mut self, table: Table) -> Table {
        if let Some(&reverse) = self.reverses.get(&table) {
            return reverse;
        }
        let reverse = match self.operations[table as usize].0.clone() {
            Operation::AtSource(nodes) => self.add(Operation::AtTarget(nodes), Domain::Arcs),
            Operation::AtTarget(nodes) => self.add(Operation::AtSource(nodes), Domain::Arcs),
            Operation::Product(factors) => {
                let factors: Vec<_> = factors.into_iter().map(|factor| self.reverse(factor)).collect();
                self.product(&factors, Domain::Arcs)
            }
            _ => self.add(Operation::Reverse(table), Domain::Arcs),
        };
        self.reverses.extend([(table, reverse), (reverse, table)]);
        reverse
    }

    fn product(&mut self, tables: &[Table], domain: Domain) -> Table {
        let mut factors = Vec::new();
        for &table in tables {
            match &self.operations[table as usize].0 {
                Operation::One => {}
                Operation::Product(inner) => factors.extend(inner),
                _ => factors.push(table),
            }
        }
        factors.sort_unstable();
        match factors[..] {
            [] => ONE,
            [only] => only,
            _ => self.add(Operation::Product(factors), domain),
        }
    }

    /// Multiplies a link, which need not be there yet, by a table.
    pub fn multiply_link(&mut self, term: &mut Term, [a, b]: [usize; 2], table: Table) {
        let old = if term.is_linked(a, b) { term.links[a][b] } else { ONE };
        term.links[a][b] = self.product(&[old, table], Domain::Arcs);
        term.links[b][a] = self.reverse(term.links[a][b]);
    }

    /// Adds an output: the homomorphisms of a term that are injective and, if induced, map no other pair to an arc.
    pub fn add_embeddings(&mut self, term: &Term, induced: bool, monitor: &Monitor) -> Result<()> {
        // Inclusion and exclusion over the pairs that must not be joined.
        let gaps: Vec<_> = term.pairs().filter(|&[a, b]| induced && !term.is_linked(a, b)).collect();
        let mut supergraphs = BTreeMap::new();
        for filled in 0..1_u32 << gaps.len() {
            monitor.check()?;
            let mut larger = *term;
            for (_, &[a, b]) in gaps.iter().enumerate().filter(|(at, _)| filled >> at & 1 == 1) {
                larger.set_plain_link(a, b);
            }
            *supergraphs.entry(larger.canonical()).or_insert(0) += (-1_i64).pow(filled.count_ones());
        }

        let mut sum = BTreeMap::new();
        for (larger, times) in supergraphs {
            monitor.check()?;
            if !self.quotients.contains_key(&larger) {
                let mut combination = Vec::new();
                self.add_quotients(&larger, &mut Vec::new(), 0, 1, &mut combination);
                self.quotients.insert(larger, combination);
            }
            for &(table, coefficient) in &self.quotients[&larger] {
                *sum.entry(table).or_insert(0) += times * coefficient;
            }
        }
        self.outputs.push(sum.into_iter().filter(|&(_, coefficient)| coefficient != 0).collect());
        Ok(())
    }

    /// Puts `node` and the later ones into `blocks` in every way that merges no linked pair. The coefficient is Möbius's.
    fn add_quotients(
        &mut self,
        term: &Term,
        blocks: &mut Vec<Set>,
        node: usize,
        coefficient: i64,
        sum: &mut Combination,
    ) {
        if node == term.size {
            let quotient = self.quotient(term, blocks);
            return sum.push((self.homomorphisms(&quotient), coefficient));
        }
        for block in 0..blocks.len() {
            let old = blocks[block];
            if old & term.neighbors(node) == 0 {
                blocks[block] |= 1 << node;
                self.add_quotients(term, blocks, node + 1, -coefficient * i64::from(old.count_ones()), sum);
                blocks[block] = old;
            }
        }
        blocks.push(1 << node);
        self.add_quotients(term, blocks, node + 1, coefficient, sum);
        blocks.pop();
    }

    fn quotient(&mut self, term: &Term, blocks: &[Set]) -> Term {
        let mut quotient = Term { roots: term.roots, ..Term::new(blocks.len()) };
        let block_of = |node: usize| blocks.iter().position(|block| block >> node & 1 == 1).unwrap_or(0);
        for (block, &nodes) in blocks.iter().enumerate() {
            let tables: Vec<_> = members(nodes).map(|node| term.nodes[node]).collect();
            quotient.nodes[block] = self.product(&tables, Domain::Nodes);
        }
        for [a, b] in term.linked_pairs() {
            self.multiply_link(&mut quotient, [block_of(a), block_of(b)], term.links[a][b]);
        }
        quotient
    }

    fn homomorphisms(&mut self, term: &Term) -> Table {
        if let Some(&table) = self.terms.get(term) {
            return table;
        }
        let canonical = term.canonical();
        let table = match self.terms.get(&canonical) {
            Some(&table) => table,
            None => self.factor(&canonical),
        };
        self.terms.extend([(*term, table), (canonical, table)]);
        table
    }

    /// What meets only at the roots multiplies.
    fn factor(&mut self, term: &Term) -> Table {
        let roots = set_of(0..term.roots);
        let components = term.components(term.all() & !roots);
        if components.len() == 1
            && *term == term.with_bare_roots()
            && term.neighbors_of_any(components[0]) & roots == roots
        {
            return self.separate(term);
        }
        let mut factors: Vec<_> =
            (0..term.roots).map(|root| self.lifted(term, root, term.nodes[root])).collect();
        if term.roots == 2 {
            factors.push(term.links[0][1]);
        }
        for component in components {
            let touched: Vec<_> = members(term.neighbors_of_any(component) & roots).collect();
            let table = self.homomorphisms(&term.part(&touched, component).with_bare_roots());
            factors.push(if let [root] = touched[..] { self.lifted(term, root, table) } else { table });
        }
        self.product(&factors, Domain::of_roots(term.roots))
    }

    /// A table by the image of one root, as a table by the images of all.
    fn lifted(&mut self, term: &Term, root: usize, table: Table) -> Table {
        match root {
            _ if term.roots == 1 || table == ONE => table,
            0 => self.add(Operation::AtSource(table), Domain::Arcs),
            _ => self.add(Operation::AtTarget(table), Domain::Arcs),
        }
    }

    /// Replaces what hangs on one node or link by a table there. The term is connected, and its roots are bare.
    fn separate(&mut self, term: &Term) -> Table {
        let separators = (0..term.size).map(|node| vec![node]).chain(term.linked_pairs().map(Vec::from));
        for separator in separators {
            let others = term.all() & !set_of(separator.iter().copied());
            let components = term.components(others);
            let hanging = components.iter().find(|&&component| component & set_of(0..term.roots) == 0);
            let Some(&hanging) = hanging.filter(|_| components.len() > 1) else { continue };
            if term.roots == 0 {
                return self.summed(term, &separator);
            }
            let (mut rest, table) =
                (*term, self.homomorphisms(&term.part(&separator, hanging).with_bare_roots()));
            match separator[..] {
                [a, b] => self.multiply_link(&mut rest, [a, b], table),
                _ => {
                    rest.nodes[separator[0]] = self.product(&[term.nodes[separator[0]], table], Domain::Nodes)
                }
            }
            return self.homomorphisms(&rest.part(&[0, 1][..term.roots], term.all() & !hanging));
        }
        self.atom(term)
    }

    /// A term's count, from the finer table that has these roots.
    fn summed(&mut self, term: &Term, roots: &[usize]) -> Table {
        let finer = self.homomorphisms(&term.part(roots, term.all()));
        if term.roots == 0 {
            self.add(Operation::Sum(Domain::of_roots(roots.len()), finer), Domain::Whole)
        } else {
            self.add(Operation::Gather { arcs: finer, nodes: ONE }, Domain::Nodes)
        }
    }

    fn atom(&mut self, term: &Term) -> Table {
        let domain = Domain::of_roots(term.roots);
        match (term.size, term.roots) {
            (1 | 2, 0) => return self.summed(term, &[0]),
            (2, _) => {
                return self.add(Operation::Gather { arcs: term.links[0][1], nodes: term.nodes[1] }, domain);
            }
            // Triangles by node cost less than by arc, unless those are there to be summed.
            (3, 1)
                if special(term).is_some()
                    && !self.known.contains_key(&(Operation::Clique(3), Domain::Arcs)) =>
            {
                return self.add(Operation::Clique(3), domain);
            }
            (_, 0 | 2) if let Some(operation) = special(term) => {
                return self.add_symmetric(operation, domain);
            }
            _ => {}
        }
        if term.roots < 2 {
            let mut links = term.linked_pairs().filter(|&[a, _]| term.roots == 0 || a == 0);
            let is_special =
                |link: &[usize; 2]| special(&term.part(link, term.all()).with_bare_roots()).is_some();
            if let Some(link) = links.find(is_special).or((term.size == 3).then_some([0, 1])) {
                return self.summed(term, &link);
            }
        }

        let turned = if term.roots == 2 { term.part(&[1, 0], term.all()).canonical() } else { *term };
        if turned < *term {
            let table = self.homomorphisms(&turned);
            return self.reverse(table);
        }
        let operation = if term.size == 3 {
            Operation::Triangle { third: term.nodes[2], sides: [term.links[0][2], term.links[1][2]] }
        } else {
            self.atoms.push(Atom::new(*term));
            Operation::Atom(self.atoms.len() - 1)
        };
        if turned == *term { self.add_symmetric(operation, domain) } else { self.add(operation, domain) }
    }

    /// The tables that an operation reads.
    pub fn inputs(&self, table: Table) -> Vec<Table> {
        let mut inputs = match self.operations[table as usize].0 {
            Operation::One | Operation::Given(_) | Operation::Clique(_) | Operation::Cycle(_) => Vec::new(),
            Operation::Product(ref factors) => factors.clone(),
            Operation::Sum(_, only)
            | Operation::AtSource(only)
            | Operation::AtTarget(only)
            | Operation::Reverse(only) => vec![only],
            Operation::Gather { arcs, nodes } => vec![arcs, nodes],
            Operation::Triangle { third, sides } => vec![third, sides[0], sides[1]],
            Operation::Atom(atom) => self.atoms[atom].term.tables().collect(),
        };
        inputs.retain(|&input| input != ONE && input != NO_LINK);
        inputs
    }
}

/// The operation for an atom with no root or two, if it has one of its own.
fn special(term: &Term) -> Option<Operation> {
    let links = term.linked_pairs().count();
    if term.tables().next().is_some() {
        None
    } else if links == term.pairs().count() {
        Some(Operation::Clique(term.size))
    } else if links == term.size && (term.size == 4 || term.size == 5 && term.roots == 0) {
        Some(Operation::Cycle(term.size))
    } else {
        None
    }
}

//! A query in the types of one segment: each atom becomes the set of types that could stand there.

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use fixedbitset::FixedBitSet;
use hassedb_graph::{Formula, LabelTest, Pattern, PatternEdge, PatternNode};

use super::aromatic_rings::is_in_aromatic_ring;
use super::{AtomTest, BondTest, MAX_RING_SIZE, Query, Trait, Types};
use crate::{Element, Order};

/// A query as patterns.
#[derive(Debug)]
pub struct Resolved {
    /// Over types. Its embeddings are the query's, but for its conditions, whose atoms are conditioned.
    pub typed: Pattern,
    /// Over elements and orders: what any match must contain.
    pub outline: Pattern,
    /// What a match must contain unless its molecule is [partly aromatic](Types::partly_aromatic), if that is more.
    pub usual_outline: Option<Pattern>,
}

/// The types that may stand at each atom and bond.
struct Domains {
    atoms: Vec<FixedBitSet>,
    bonds: Vec<BondTest>,
}

impl Types {
    /// The patterns for a query.
    pub fn resolve(&self, query: &Query) -> Resolved {
        static ELEMENTS: LazyLock<Vec<Arc<str>>> =
            LazyLock::new(|| Element::all().map(|it| it.symbol().into()).collect());
        static ORDERS: LazyLock<[Arc<str>; Order::ALL.len()]> =
            LazyLock::new(|| Order::ALL.map(|order| order.label().into()));

        let Some(domains) = self.domains(query) else {
            let nodes = vec![PatternNode { label: LabelTest::OneOf(Vec::new()), ..PatternNode::default() }];
            let impossible = Pattern { nodes, ..Pattern::default() };
            return Resolved { typed: impossible.clone(), outline: impossible, usual_outline: None };
        };
        let element = |set: &FixedBitSet| {
            let number = self.atoms[set.minimum()?].values[Trait::Element as usize];
            let (from, beyond) = self.bounds(Trait::Element, &(number..=number));
            (set.is_subset(from?) && beyond.is_none_or(|it| set.is_disjoint(it)))
                .then(|| ELEMENTS.get(number as usize))?
        };
        let label = |text: Option<&Arc<str>>| text.cloned().map_or(LabelTest::Any, LabelTest::Is);
        let nodes = domains
            .atoms
            .iter()
            .map(|set| PatternNode { label: label(element(set)), ..PatternNode::default() });
        let edges =
            edges(query, domains.bonds.iter().map(|test| label(test.order().map(|it| &ORDERS[it as usize]))));
        let outline = Pattern { nodes: nodes.collect(), edges, conditioned: false };
        let mut usual_outline = None;
        for bond in self.usually_aromatic(query, &domains) {
            let usual = usual_outline.get_or_insert_with(|| outline.clone());
            usual.edges[bond].label = label(Some(&ORDERS[Order::Aromatic as usize]));
        }
        Resolved { typed: self.pattern(query, domains), outline, usual_outline }
    }

    /// The bonds that may have several orders, but lie in a small ring of atoms that must be aromatic.
    fn usually_aromatic(&self, query: &Query, domains: &Domains) -> impl Iterator<Item = usize> {
        let types = self.bounds(Trait::Aromatic, &(1..=1)).0;
        let aromatic: Vec<_> =
            domains.atoms.iter().map(|set| types.is_some_and(|types| set.is_subset(types))).collect();
        let is_open = |test: BondTest| test.order().is_none() && test.allows(Order::Aromatic);
        (0..domains.bonds.len()).filter(move |&bond| {
            is_open(domains.bonds[bond])
                && is_in_aromatic_ring(&query.shape, bond, &|atom| aromatic[atom as usize]) == Some(true)
        })
    }

    fn pattern(&self, query: &Query, domains: Domains) -> Pattern {
        let node = |(set, test): (FixedBitSet, &AtomTest)| {
            let parts = if let AtomTest::All(parts) = test { parts } else { std::slice::from_ref(test) };
            let recursive: Vec<_> =
                parts.iter().filter(|part| part.is_recursive()).map(|part| self.formula(part)).collect();
            let formula = (!recursive.is_empty()).then(|| Formula::All(recursive).into());
            PatternNode { label: LabelTest::Codes(set), formula, ..PatternNode::default() }
        };
        let codes = |test: &BondTest| {
            LabelTest::Codes(FixedBitSet::with_capacity_and_blocks(BondTest::TYPES, [test.0.into()]))
        };
        let mut nodes: Vec<_> = domains.atoms.into_iter().zip(&query.atoms).map(node).collect();
        for atom in query.conditioned_atoms() {
            nodes[atom as usize].conditioned = true;
        }
        Pattern { edges: edges(query, domains.bonds.iter().map(codes)), nodes, conditioned: false }
    }

    fn formula(&self, test: &AtomTest) -> Formula {
        let all = |parts: &[AtomTest]| parts.iter().map(|part| self.formula(part)).collect();
        match test {
            AtomTest::Rooted(query) => match self.domains(query) {
                Some(domains) => Formula::Rooted(self.pattern(query, domains)),
                None => Formula::Any(Vec::new()),
            },
            AtomTest::Not(part) if test.is_recursive() => Formula::Not(self.formula(part).into()),
            AtomTest::All(parts) if test.is_recursive() => Formula::All(all(parts)),
            AtomTest::Any(parts) if test.is_recursive() => Formula::Any(all(parts)),
            _ => Formula::Label(LabelTest::Codes(self.passing(test, true))),
        }
    }

    /// Narrows each bond to the orders that both its atoms can have, and each atom to those with such bonds.
    /// `None` if that leaves an atom no type.
    fn domains(&self, query: &Query) -> Option<Domains> {
        let mut atoms: Vec<_> = query.atoms.iter().map(|test| self.passing(test, true)).collect();
        let mut bonds = query.bonds.clone();
        for (test, bond) in
            bonds.iter_mut().zip(&query.shape.bonds).filter(|(test, _)| test.order().is_none())
        {
            for (order, counted) in Order::ALL.into_iter().zip(Trait::BONDS) {
                let having = self.bounds(counted, &(1..=1)).0;
                if bond
                    .ends
                    .iter()
                    .any(|&end| having.is_none_or(|having| having.is_disjoint(&atoms[end as usize])))
                {
                    test.0 &= !BondTest::of(order).0;
                }
            }
        }
        for (atom, set) in (0..).zip(&mut atoms) {
            let tests = query.shape.arms(atom).iter().map(|arm| bonds[arm.bond as usize].0);
            let orders = Order::ALL.map(BondTest::of).into_iter().zip(Trait::BONDS);
            for (kind, counted) in
                orders.chain([(BondTest::IN_RING, Trait::RingBonds), (BondTest::ANY, Trait::Degree)])
            {
                let count = tests.clone().filter(|test| test & !kind.0 == 0).count() as i16;
                if count > 0 {
                    set.intersect_with(self.bounds(counted, &(count..=count)).0?);
                }
            }
        }
        (!atoms.iter().any(FixedBitSet::is_clear)).then_some(Domains { atoms, bonds })
    }

    /// The types that reach the start of a range, and those that lie beyond its end, if there are any.
    fn bounds(
        &self,
        what: Trait,
        range: &RangeInclusive<i16>,
    ) -> (Option<&FixedBitSet>, Option<&FixedBitSet>) {
        let sets = self.reaching(what);
        let set = |position: usize| sets.get(position).map(|(_, set)| set);
        (
            set(sets.partition_point(|it| it.0 < *range.start())),
            set(sets.partition_point(|it| it.0 <= *range.end())),
        )
    }

    /// The types for which a test can have an outcome. That is exact, unless the test is recursive.
    fn passing(&self, test: &AtomTest, outcome: bool) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(self.atoms.len());
        match test {
            AtomTest::Not(part) => return self.passing(part, !outcome),
            AtomTest::All(parts) | AtomTest::Any(parts) => {
                let needs_each = matches!(test, AtomTest::All(_)) == outcome;
                set.set_range(.., needs_each);
                for other in parts.iter().map(|part| self.passing(part, outcome)) {
                    if needs_each { set.intersect_with(&other) } else { set.union_with(&other) }
                }
                return set;
            }
            AtomTest::Rooted(query) if outcome => {
                return self.domains(query).map_or(set, |mut it| it.atoms.swap_remove(0));
            }
            AtomTest::Rooted(_) => {}
            AtomTest::Has(what, range) => {
                let (from, beyond) = self.bounds(*what, range);
                from.inspect(|from| set.union_with(from));
                beyond.inspect(|beyond| set.difference_with(beyond));
            }
            AtomTest::InRingOf(sizes) => {
                let wanted = (0..=MAX_RING_SIZE + 1)
                    .filter(|size| sizes.contains(size))
                    .fold(0, |all, size| all | 1 << size);
                set.extend((0..self.atoms.len()).filter(|&atom| self.atoms[atom].ring_sizes & wanted != 0));
            }
        }
        if !outcome {
            set.toggle_range(..);
        }
        set
    }
}

fn edges(query: &Query, labels: impl Iterator<Item = LabelTest>) -> Vec<PatternEdge> {
    let edge = |(bond, label): (&crate::Bond, _)| {
        let [source, target] = bond.ends.map(|end| end as usize);
        PatternEdge { source, target, label, ..PatternEdge::default() }
    };
    query.shape.bonds.iter().zip(labels).map(edge).collect()
}

//! What a substructure search looks for, and the ways to come by it.

use hassedb_graph::{Graph, Kind, LabelTest, Monitor, Pattern, Property};

use super::{AtomTest, BondTest, Trait};
use crate::error::{Result, invalid};
use crate::molecule::repeated_pair;
use crate::perception::rings::systems;
use crate::{Atom, Bond, Element, Molecule, Order, STEREO};

/// A SMARTS, or a molecule that is looked for in others.
#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) atoms: Vec<AtomTest>,
    /// By bond of `shape`.
    pub(crate) bonds: Vec<BondTest>,
    /// The same, without what its own rings imply.
    pub(crate) written_bonds: Vec<BondTest>,
    /// The connections and the stereo marks. A bond that may close no ring is dative here.
    pub(crate) shape: Molecule,
    pub(crate) matches_stereo: bool,
    /// The atoms of each component group: they lie in one component of the host, and those of others do not.
    pub(crate) components: Vec<Vec<u32>>,
}

impl Query {
    pub(crate) fn new(atoms: Vec<AtomTest>, mut bonds: Vec<([u32; 2], BondTest)>) -> Self {
        bonds.sort_unstable_by_key(|&([a, b], _)| (a.min(b), a.max(b)));
        let bond = |&(ends, test): &([u32; 2], BondTest)| {
            let vague = if test.allows(Order::Dative) || test.allows(Order::Zero) {
                Order::Dative
            } else {
                Order::Single
            };
            Bond { ends, order: test.order().unwrap_or(vague) }
        };
        let shape = Molecule::new(vec![Atom::default(); atoms.len()], bonds.iter().map(bond).collect());
        let written_bonds: Vec<_> = bonds.into_iter().map(|(_, test)| test).collect();
        let mut bonds = written_bonds.clone();
        // The image of a cycle is a cycle.
        systems(&shape).iter().for_each(|(_, arm)| bonds[arm.bond as usize].0 &= BondTest::IN_RING.0);
        Self { atoms, bonds, written_bonds, shape, matches_stereo: false, components: Vec::new() }
    }

    /// What a graph looks for, if that is more than its labels: it stands for a SMARTS, or it is a molecule
    /// with a charge, an isotope, a radical, or stereo marks that count.
    pub fn of_graph(graph: &Graph, monitor: &Monitor) -> Result<Option<Self>> {
        let stereo = graph.properties.get(STEREO) == Some(&Property::Bool(true));
        let mut query = match &graph.kind {
            Kind::Molecule => {
                let Ok(mut molecule) = Molecule::from_graph(graph) else { return Ok(None) };
                if stereo {
                    molecule.drop_idle_stereo(monitor)?;
                } else if molecule.asks_only_for_labels() {
                    return Ok(None);
                }
                Self::of_molecule(molecule)
            }
            Kind::Pattern(text) => Self::from_smarts(text)?,
            Kind::Plain => return Ok(None),
        };
        query.matches_stereo = stereo && query.has_marks();
        if stereo && query.has_inner_marks() {
            return Err(invalid("stereo marks inside `$(...)` cannot be matched"));
        }
        Ok(Some(query))
    }

    fn has_marks(&self) -> bool {
        !self.shape.centres.is_empty() || !self.shape.planes.is_empty()
    }

    fn has_inner_marks(&self) -> bool {
        self.atoms.iter().any(|atom| atom.has_query(&|inner| inner.has_marks() || inner.has_inner_marks()))
    }

    /// Elements and orders must agree; a charge, an isotope or a radical must too, where the query has one.
    fn of_molecule(molecule: Molecule) -> Self {
        let test = |atom: u32| {
            molecule.oddities(atom).fold(AtomTest::element(molecule.atom(atom).element), AtomTest::both)
        };
        let bonds = molecule.bonds.iter().map(|bond| (bond.ends, BondTest::of(bond.order)));
        let mut query = Self::new(molecule.positions().map(test).collect(), bonds.collect());
        (query.shape.centres, query.shape.planes) = (molecule.centres, molecule.planes);
        query
    }

    /// The query that a pattern of labels alone amounts to among molecules, if it is simple.
    pub fn of_pattern(pattern: &Pattern) -> Option<Self> {
        let ends = |edge: &hassedb_graph::PatternEdge| [edge.source as u32, edge.target as u32];
        let is_simple = pattern.edges.iter().all(|edge| edge.walk.is_none() && !edge.directed)
            && repeated_pair(pattern.edges.iter().map(ends)).is_none();
        let atom = |label: &LabelTest| match label {
            LabelTest::Any => AtomTest::ANY,
            LabelTest::Is(symbol) => {
                Element::of(symbol.as_bytes()).map_or(AtomTest::Any(Vec::new()), AtomTest::element)
            }
            _ => AtomTest::Any(
                Element::all().filter(|it| label.accepts(Some(it.symbol()))).map(AtomTest::element).collect(),
            ),
        };
        let bond = |label: &LabelTest| {
            let orders = Order::ALL.into_iter().filter(|order| label.accepts(Some(order.label())));
            BondTest(orders.map(|order| BondTest::of(order).0).sum())
        };
        (is_simple && pattern.is_self_contained()).then(|| {
            let bonds = pattern.edges.iter().map(|edge| (ends(edge), bond(&edge.label)));
            Self::new(pattern.nodes.iter().map(|node| atom(&node.label)).collect(), bonds.collect())
        })
    }

    /// The graph that stands for a SMARTS: its shape, labelled where it allows one element or one order.
    pub fn graph_of_smarts(text: &str) -> Result<Graph> {
        let query = Self::from_smarts(text)?;
        let bonds =
            query.shape.bonds.iter().zip(&query.bonds).map(|(bond, test)| (bond.sorted_ends(), test.order()));
        let mut graph = crate::graph::labelled(query.atoms.iter().map(element_of), bonds);
        graph.kind = Kind::Pattern(text.into());
        Ok(graph)
    }

    /// Whether it has a ring with double bonds that would be aromatic in a molecule, and so cannot match there.
    pub fn is_kekule(&self) -> bool {
        let atom = |test| Atom {
            element: element_of(test).unwrap_or(Element::C),
            unfilled: Some(0),
            ..Atom::default()
        };
        let plain = |bond: &Bond| Bond {
            order: if bond.order.is_multiple() { bond.order } else { Order::Single },
            ..*bond
        };
        let written = Molecule::new(
            self.atoms.iter().map(atom).collect(),
            self.shape.bonds.iter().map(plain).collect(),
        );
        written.perceive(&self.shape.positions().collect::<Vec<_>>()).is_ok_and(|molecule| {
            let mut bonds = molecule.bonds.iter().zip(&self.bonds);
            bonds.any(|(bond, test)| bond.order == Order::Aromatic && test.order() == Some(Order::Double))
        })
    }
}

fn element_of(test: &AtomTest) -> Option<Element> {
    Element::numbered(test.required(Trait::Element)?.into())
}

impl Molecule {
    /// Whether, as a pattern whose stereo marks do not count, it is no more than its elements and orders.
    pub(crate) fn asks_only_for_labels(&self) -> bool {
        self.positions().all(|atom| self.oddities(atom).next().is_none())
    }

    /// What sets an atom apart from the plain one of its element.
    fn oddities(&self, atom: u32) -> impl Iterator<Item = AtomTest> {
        let own = self.atom(atom);
        // A metal that has hydrogens is not a free atom, whatever its electrons.
        let is_hydride = own.element.is_metal() && own.hydrogens > 0;
        let values = [
            (Trait::Charge, own.charge.into()),
            (Trait::Isotope, own.isotope),
            (Trait::Radicals, if is_hydride { 0 } else { self.radicals(atom) as i16 }),
        ];
        values.into_iter().filter(|&(_, value)| value != 0).map(|(what, value)| AtomTest::is(what, value))
    }
}

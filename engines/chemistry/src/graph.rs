//! Molecules as graphs: elements and orders are labels, and the rest are properties.

use std::sync::{Arc, LazyLock};

use hassedb_graph::{Block, Column, Edge, Graph, GraphView, Kind, LabelId, Labels, NodeId, Property};

use crate::error::{Result, invalid};
use crate::notation::cursor::Cursor;
use crate::stereo::{Centre, Group, Plane, Shape};
use crate::{Atom, Bond, Element, MAX_ATOMS, Molecule, Order};

/// The node properties that say what an atom is.
pub const NODE_FACTS: [&str; 5] = ["hydrogens", "charge", "isotope", "chirality", "stereo_group"];
/// The edge properties that say what a bond is.
pub const EDGE_FACTS: [&str; 2] = ["donor", "geometry"];
/// The property in which a pattern shows its SMARTS. Searches read its [`Kind`] instead.
pub const SMARTS: &str = "smarts";
/// The property of a pattern whose stereo marks count.
pub const STEREO: &str = "match_stereo";
/// The property that keeps the chiral flag of a molfile.
pub const CHIRAL_FLAG: &str = "chiral_flag";
const MAP: &str = "atom_map";
const AXES: [&str; 3] = ["x", "y", "z"];

/// The elements in order, then the orders.
static LABELS: LazyLock<Arc<Labels>> = LazyLock::new(|| {
    let mut labels = Labels::default();
    Element::all()
        .map(Element::symbol)
        .chain(Order::ALL.map(Order::label))
        .for_each(|text| _ = labels.intern(text));
    labels.into()
});

/// The columns of [`NODE_FACTS`] and [`EDGE_FACTS`] that a graph has, and where its values start in them.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs, reason = "described above")]
pub struct Facts<'a> {
    pub nodes: [Option<&'a Column>; NODE_FACTS.len()],
    pub edges: [Option<&'a Column>; 2],
    pub first_node: usize,
    pub first_edge: usize,
}

#[inline]
fn cell(column: Option<&Column>, position: usize) -> Property {
    column.map_or(Property::Null, |column| column.get(position))
}

impl<'a> Facts<'a> {
    /// Those of a graph in memory.
    pub fn of(graph: &'a Graph) -> Self {
        let nodes = NODE_FACTS.map(|name| graph.node_properties.get(name));
        Self { nodes, edges: EDGE_FACTS.map(|name| graph.edge_properties.get(name)), ..Self::default() }
    }

    /// Those of one graph, where these are the columns of its block.
    pub fn at(self, block: &Block, graph: usize) -> Self {
        Self { first_node: block.node_range(graph).start, first_edge: block.edge_range(graph).start, ..self }
    }

    #[inline]
    fn number<T: TryFrom<i64>>(&self, fact: usize, atom: usize) -> Result<Option<T>> {
        let wrong = || invalid(format!("node {atom} has a `{}` that no atom can have", NODE_FACTS[fact]));
        match cell(self.nodes[fact], self.first_node + atom) {
            Property::Null => Ok(None),
            Property::Int(number) => T::try_from(number).map(Some).map_err(|_| wrong()),
            _ => Err(wrong()),
        }
    }

    fn says(&self, fact: usize, bond: usize, word: &str) -> bool {
        matches!(cell(self.edges[fact], self.first_edge + bond), Property::Text(text) if &*text == word)
    }
}

impl Molecule {
    /// The molecule that a graph stands for. Where hydrogens are not given, they fill the valence.
    pub fn from_view(view: GraphView<'_>, labels: &Labels, facts: Facts<'_>) -> Result<Self> {
        if view.is_directed() || view.node_count() > MAX_ATOMS {
            return Err(invalid(format!("a molecule is undirected, and has at most {MAX_ATOMS} atoms")));
        }
        let (mut atoms, mut bonds) =
            (Vec::with_capacity(view.node_count()), Vec::with_capacity(view.edge_count()));
        for (atom, &label) in view.node_labels().iter().enumerate() {
            let element = labels.text(label).and_then(|symbol| Element::of(symbol.as_bytes()));
            let element =
                element.ok_or_else(|| invalid(format!("node {atom} is not labelled with an element")))?;
            let (hydrogens, charge, isotope) =
                (facts.number(0, atom)?, facts.number(1, atom)?, facts.number(2, atom)?);
            let (unfilled, hydrogens) = (hydrogens.is_none().then_some(0), hydrogens.unwrap_or(0));
            let (charge, isotope) = (charge.unwrap_or(0), isotope.unwrap_or(0));
            atoms.push(Atom { element, charge, hydrogens, isotope, unfilled, ..Atom::default() });
        }
        for (bond, edge) in view.edges().enumerate() {
            let order = labels.text(edge.label).and_then(|label| Order::of(label));
            let unknown =
                || invalid(format!("edge {bond} is not labelled single, double, triple or aromatic"));
            let (order, mut ends) = (order.ok_or_else(unknown)?, [edge.source.0, edge.target.0]);
            if edge.source == edge.target
                || bonds.last().is_some_and(|last: &Bond| last.sorted_ends() == ends)
            {
                return Err(invalid(format!("edge {bond} is a loop, or joins the same nodes as another")));
            } else if order == Order::Dative && facts.says(0, bond, "target") {
                ends.reverse();
            }
            ends.iter().for_each(|&end| atoms[end as usize].aromatic |= order == Order::Aromatic);
            bonds.push(Bond { ends, order });
        }
        let mut molecule = Self::new(atoms, bonds);
        molecule.positions().for_each(|atom| molecule.add_hydrogens(atom));
        molecule.atoms.iter_mut().for_each(|atom| atom.unfilled = None);
        molecule.read_stereo(facts);
        Ok(molecule)
    }

    fn read_stereo(&mut self, facts: Facts<'_>) {
        let group = |atom: u32| match cell(facts.nodes[4], facts.first_node + atom as usize) {
            Property::Text(name) => Group::named(&name).unwrap_or_default(),
            _ => Group::Unsaid,
        };
        let centre = |atom: u32| {
            let Property::Text(mark) = cell(facts.nodes[3], facts.first_node + atom as usize) else {
                return None;
            };
            let mut centre = Centre::new(atom, Cursor::new(&mark).mark().ok()??, self.ligands(atom))?;
            if centre.shape == Shape::Tetrahedron {
                centre.group = group(atom);
            }
            Some(centre)
        };
        let plane = |(position, bond): (usize, &Bond)| {
            let words = geometries(bond.order)?;
            let cis = words.iter().position(|word| facts.says(1, position, word))? == 1;
            let ends = bond.sorted_ends();
            let [first, second] = self.substituents(ends).map(|mut all| all.next());
            let group = if bond.order == Order::Single { group(ends[0]) } else { Group::Unsaid };
            Some(Plane { ends, references: [first?, second?], cis, group })
        };
        let centres = facts.nodes[3].map(|_| self.positions().filter_map(centre).collect());

        let planes = facts.edges[1].map(|_| self.bonds.iter().enumerate().filter_map(plane).collect());
        (self.centres, self.planes) = (centres.unwrap_or_default(), planes.unwrap_or_default());
    }

    /// The molecule that a graph stands for, with its coordinates and the numbers of its atoms in a reaction.
    pub fn from_graph(graph: &Graph) -> Result<Self> {
        let column = |name: &str| graph.node_properties.get(name);
        let mut molecule = Self::from_view(graph.view(), graph.labels(), Facts::of(graph))?;
        for (position, atom) in molecule.atoms.iter_mut().enumerate() {
            if let Property::Int(map) = cell(column(MAP), position) {
                atom.map = map.try_into().unwrap_or(0);
            }
        }
        let point = |atom: usize| match AXES.map(|axis| cell(column(axis), atom)) {
            [Property::Float(x), Property::Float(y), Property::Float(z)] => Some([x, y, z]),
            _ => None,
        };
        molecule.coordinates = (0..graph.node_count()).map(point).collect::<Option<_>>().unwrap_or_default();
        Ok(molecule)
    }

    /// The node properties and the edge properties that [`Self::to_graph`] can set.
    pub const PROPERTIES: [&'static [&'static str]; 2] = [
        &[
            NODE_FACTS[0],
            NODE_FACTS[1],
            NODE_FACTS[2],
            NODE_FACTS[3],
            NODE_FACTS[4],
            MAP,
            AXES[0],
            AXES[1],
            AXES[2],
        ],
        &EDGE_FACTS,
    ];

    /// The molecule as a graph.
    pub fn to_graph(&self) -> Graph {
        let orders = self.bonds.iter().map(|bond| (bond.sorted_ends(), Some(bond.order)));
        let mut graph = labelled(self.atoms.iter().map(|atom| Some(atom.element)), orders);
        self.describe_in(&mut graph);
        graph
    }

    /// Makes a molecule of a graph that has its atoms and bonds, in place of the facts that it had.
    pub(crate) fn describe_in(&self, graph: &mut Graph) {
        graph.kind = Kind::Molecule;
        graph.node_properties.retain(|name, _| !NODE_FACTS.contains(&name.as_str()));
        graph.edge_properties.retain(|name, _| !EDGE_FACTS.contains(&name.as_str()));
        let mut put = |name: &str, column: Column| {
            graph.node_properties.extend((!column.is_empty()).then(|| (name.to_owned(), column)));
        };
        put(NODE_FACTS[0], Column::Ints(self.atoms.iter().map(|atom| atom.hydrogens.into()).collect()));
        put(NODE_FACTS[1], Column::Ints(self.atoms.iter().map(|atom| atom.charge.into()).collect()));
        let rare = |number: fn(&Atom) -> i64| {
            let all = self.atoms.iter().map(number).enumerate();
            sparse(all.filter(|&(_, number)| number != 0).map(|(atom, number)| (atom, number.into())))
        };
        put(NODE_FACTS[2], rare(|atom| atom.isotope.into()));
        put(MAP, rare(|atom| atom.map.into()));
        let mark = |it: &Centre| Some((it.atom as usize, it.mark(self.ligands(it.atom))?.to_string().into()));
        put(NODE_FACTS[3], sparse(self.centres.iter().filter_map(mark)));
        let named = |(group, atoms): (Group, Vec<u32>)| {
            atoms.into_iter().map(move |it| (it as usize, group.to_string().into()))
        };
        put(NODE_FACTS[4], sparse(self.stereo_groups().into_iter().flat_map(named)));
        for (axis, name) in AXES.into_iter().enumerate() {
            put(name, Column::Floats(self.coordinates.iter().map(|point| point[axis]).collect()));
        }

        let datives = self.bonds.iter().enumerate().filter(|(_, bond)| bond.order == Order::Dative);
        let donors = datives
            .map(|(at, bond)| (at, if bond.ends[0] < bond.ends[1] { "source" } else { "target" }.into()));
        let geometry = |plane: Plane| {
            let arm = self.arm_to(plane.ends[0], plane.ends[1])?;
            Some((arm.bond as usize, geometries(self.order(arm))?[usize::from(plane.cis)].into()))
        };
        let columns = [sparse(donors), sparse(self.sorted_planes().into_iter().filter_map(geometry))];
        let named = EDGE_FACTS.into_iter().zip(columns).filter(|(_, column)| !column.is_empty());
        graph.edge_properties.extend(named.map(|(name, column)| (name.to_owned(), column)));
    }
}

/// The values of `geometry` on a bond, for a [`Plane`] that is not `cis` and for one that is.
fn geometries(order: Order) -> Option<[&'static str; 2]> {
    match order {
        Order::Double => Some(["trans", "cis"]),
        Order::Single => Some(["anticlockwise", "clockwise"]),
        _ => None,
    }
}

fn sparse(values: impl Iterator<Item = (usize, Property)>) -> Column {
    let mut column = Column::default();
    values.for_each(|(position, value)| column.set(position, value));
    column
}

/// A graph of atoms and sorted bonds, labelled where they are known.
pub(crate) fn labelled(
    atoms: impl Iterator<Item = Option<Element>>,
    bonds: impl Iterator<Item = ([u32; 2], Option<Order>)>,
) -> Graph {
    let first_order = (LABELS.code_count() - Order::ALL.len()) as u32;
    let nodes: Vec<_> =
        atoms.map(|element| LabelId(element.map_or(0, |it| u32::from(it.number()) + 1))).collect();
    let edge = |([source, target], order): ([u32; 2], Option<Order>)| Edge {
        source: NodeId(source),
        target: NodeId(target),
        label: LabelId(order.map_or(0, |order| first_order + order as u32)),
    };
    let mut block = Block::new(false);
    block.push(&nodes, &bonds.map(edge).collect::<Vec<_>>());
    Graph::from_block(&block.into(), 0, LABELS.clone())
}

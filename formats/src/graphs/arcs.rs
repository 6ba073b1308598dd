//! The edges of formats that list an undirected edge from both its ends.

use hassedb_graph::{Column, GraphBuilder, LabelId, Labels, NodeId, Property};

#[derive(Clone, Copy)]
struct Listing {
    /// The smaller first.
    ends: [NodeId; 2],
    label: LabelId,
    is_reversed: bool,
    /// Its position in the file.
    number: u32,
}

/// Each arc may have a label and one value.
#[derive(Default)]
pub(super) struct Arcs {
    listings: Vec<Listing>,
    labels: Labels,
    values: Column,
}

impl Arcs {
    pub fn len(&self) -> usize {
        self.listings.len()
    }

    #[inline]
    pub fn push(&mut self, source: NodeId, target: NodeId, label: &str, value: Property) {
        let (ends, label) = ([source.min(target), source.max(target)], self.labels.intern(label));
        self.values.set(self.len(), value);
        self.listings.push(Listing { ends, label, is_reversed: source > target, number: self.len() as u32 });
    }

    pub fn values(&mut self) -> &mut Column {
        &mut self.values
    }

    /// The runs of listings that are equal but for their direction, each with how many are reversed.
    fn runs<'a>(
        listings: &'a mut [Listing],
        values: &'a Column,
    ) -> impl Iterator<Item = (&'a [Listing], usize)> {
        let compare = |a: &Listing, b: &Listing| match (a.ends, a.label).cmp(&(b.ends, b.label)) {
            order if order.is_ne() || values.is_empty() => order,
            _ => values.get(a.number as usize).order(&values.get(b.number as usize)),
        };
        listings.sort_unstable_by(compare);
        let runs = listings.chunk_by(move |a, b| compare(a, b).is_eq());
        runs.map(|run| (run, run.iter().filter(|listing| listing.is_reversed).count()))
    }

    /// Whether each arc but a loop has an opposite with its label and value.
    pub fn is_symmetric(&mut self) -> bool {
        Self::runs(&mut self.listings, &self.values)
            .all(|(run, reversed)| 2 * reversed == run.len() || run[0].ends[0] == run[0].ends[1])
    }

    /// Adds the edges, with the values as a property. If they are undirected, an arc and its opposite are one.
    pub fn add_to(mut self, graph: &mut GraphBuilder, directed: bool, property: &str) {
        let mut add = |listing: &Listing| {
            let [low, high] = listing.ends;
            let (source, target) = if directed && listing.is_reversed { (high, low) } else { (low, high) };
            let edge =
                graph.add_edge(source, target, self.labels.text(listing.label).map_or("", |text| text));
            if !self.values.is_empty() {
                graph.set_edge_property(edge, property, self.values.get(listing.number as usize));
            }
        };
        if directed {
            return self.listings.iter().for_each(add);
        }
        for (run, reversed) in Self::runs(&mut self.listings, &self.values) {
            run[..reversed.max(run.len() - reversed)].iter().for_each(&mut add);
        }
    }
}

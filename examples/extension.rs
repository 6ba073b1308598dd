//! A host program that adds two functions, an index for one and a ranker for the other.

use hassedb::extend::{
    Argument, Bounds, Content, Deriver, Function, Index, Operand, Predicate, PredicateKind, Ranker, RowSet,
    Scorer, Selection, StoredIndex, Subject,
};
use hassedb::{Database, GraphRef, GraphView, Monitor, Result};

/// The degrees of a graph's nodes, the largest first.
fn degrees(graph: GraphView<'_>) -> Vec<u32> {
    let mut degrees: Vec<_> = graph.nodes().map(|node| graph.degree(node) as u32).collect();
    degrees.sort_unstable_by(|a, b| b.cmp(a));
    degrees
}

fn max_degree(graph: GraphView<'_>) -> u32 {
    degrees(graph).first().copied().unwrap_or(0)
}

/// The sum of the differences between two degree sequences.
fn degree_distance(graph: &GraphRef, other: &GraphRef) -> Result<u32> {
    let (first, second) = (graph.with_view(degrees)?, other.with_view(degrees)?);
    let at = |degrees: &[u32], position| degrees.get(position).copied().unwrap_or(0);
    Ok((0..first.len().max(second.len()))
        .map(|position| at(&first, position).abs_diff(at(&second, position)))
        .sum())
}

/// Stores each graph's largest degree, in one page for the whole segment.
struct MaxDegreeIndex;

impl Deriver for MaxDegreeIndex {
    fn kind(&self) -> &'static str {
        "max_degree"
    }

    fn version(&self) -> u32 {
        1
    }

    fn build(&self, content: Content<'_>, _: &Monitor) -> Result<Vec<Vec<u8>>> {
        let graphs = content.blocks.iter().flat_map(|block| block.views());
        Ok(vec![graphs.flat_map(|graph| max_degree(graph).to_le_bytes()).collect()])
    }
}

impl Index for MaxDegreeIndex {
    fn serves(&self, _: &[Argument], kind: PredicateKind<'_>) -> bool {
        let subject = Subject::Function("max_degree");
        kind == PredicateKind::Equality(subject) || kind == PredicateKind::Range(subject)
    }

    fn select(
        &self,
        index: StoredIndex<'_>,
        predicate: Predicate<'_>,
        rows: &mut RowSet<'_>,
    ) -> Result<Selection> {
        let Predicate::Compare(_, test) = predicate else { return Ok(Selection::Declined) };
        let decode = |bytes: &[u8]| {
            Result::<Vec<u32>>::Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
        };
        let stored = index.pages.get(0, |degrees| 4 * degrees.len(), decode)?;
        // A test that does not suit a number gives `None`. The query then reports that.
        rows.retain(|row| test.accepts(&stored[row].into()) != Some(false));
        Ok(Selection::Superset)
    }
}

/// A degree sequence sums to twice the edges, so the numbers of edges bound the distance.
struct DegreeRanker;

impl Ranker for DegreeRanker {
    fn function(&self) -> &str {
        "degree_distance"
    }

    fn scorer(&self, operands: &[Operand]) -> Option<Box<dyn Scorer>> {
        let [Operand::Row, Operand::Graph(target)] = operands else { return None };
        Some(Box::new(DegreeScorer { target: target.clone() }))
    }
}

struct DegreeScorer {
    target: GraphRef,
}

impl Scorer for DegreeScorer {
    fn bounds(&self, member: &GraphRef, rows: &[u32], _: f64, _: &Monitor) -> Result<Vec<(u32, Bounds)>> {
        let edges = |graph: &GraphRef| graph.with_view(|view| view.edge_count());
        let bound = |&row: &u32| {
            let gap = edges(&member.sibling(row as usize))?.abs_diff(edges(&self.target)?);
            Ok((row, Bounds { low: 2.0 * gap as f64, high: f64::INFINITY }))
        };
        rows.iter().map(bound).collect()
    }

    fn refine(&self, graph: &GraphRef, _: Bounds, _: f64, _: &Monitor) -> Result<Bounds> {
        Ok(Bounds::exact(degree_distance(graph, &self.target)?.into()))
    }
}

/// Adds all four to a database. A program does this each time it opens one.
pub fn register(db: &Database) -> Result<()> {
    db.register_function(Function::new("max_degree(graph)", "the largest degree", |arguments, _| {
        Ok(arguments[0].graph()?.with_view(max_degree)?.into())
    }))?;
    db.register_function(Function::new(
        "degree_distance(graph, other)",
        "how far degrees differ",
        |arguments, _| Ok(degree_distance(arguments[0].graph()?, arguments[1].graph()?)?.into()),
    ))?;
    db.register_index(MaxDegreeIndex)?;
    db.register_ranker(DegreeRanker)
}

fn main() -> Result<()> {
    let db = Database::temporary()?;
    register(&db)?;
    db.execute(
        "UNWIND [(a)--(b), (a)--(b)--(c), (a)--(b)--(c)--(a), (a)--(b)--(c)--(d)--(a)--(c)] AS shape INSERT shape INTO shapes;
         CREATE INDEX ON shapes USING max_degree",
    )?;
    for query in [
        "FROM shapes g WHERE max_degree(g) >= 3 RETURN id(g)",
        "FROM shapes g RETURN id(g) ORDER BY degree_distance(g, (x)--(y)--(z)) LIMIT 1",
    ] {
        println!("{query}\n  gives graph {}", db.query(query)?.one::<u64>()?);
        for stage in db.query(&format!("EXPLAIN {query}"))?.iter() {
            println!("  {}: {}", stage.get::<String>("stage")?, stage.get::<String>("detail")?);
        }
    }
    Ok(())
}

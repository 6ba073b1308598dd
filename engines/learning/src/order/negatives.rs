//! The false candidates that the counting embedding lets through: what a monotone model learns from.

use std::sync::Arc;

use fastrand::Rng;
use hassedb_containment::{
    Alphabet, Error, Hosts, Index, Matcher, Page, Pruning, Scratch, Semantics, Wanted, build_index,
};
use hassedb_graph::{Census, Graph, Monitor, Pattern, Unit};
use rayon::prelude::*;

use super::Corpus;
use super::sampler::{Growth, Subgraph};
use crate::Result;

/// The candidates of one query that are verified, and the nodes that they may have in all.
const VERIFIED: usize = 256;
const VERIFIED_NODES: usize = 100_000;
/// Sampled queries have from 2² to 2⁶ edges.
const LOG_EDGES: std::ops::Range<f32> = 2.0..6.0;

/// A query, and a sample of its candidates.
pub(super) struct Query {
    pub graph: Graph,
    /// The candidates that each one in the sample stands for.
    pub weight: f64,
    pub verified: usize,
    /// The graphs in the sample that lack the query.
    pub absent: Vec<usize>,
}

/// Connected queries of all shapes, from paths to balls. If `corrupt`, each is then edited once.
pub(super) fn sample_queries(corpus: &Corpus, count: usize, corrupt: bool, random: &mut Rng) -> Vec<Graph> {
    let graphs = Vec::from_iter(0..corpus.block.len());
    let query = |_| {
        let max_edges =
            (LOG_EDGES.start + random.f32() * (LOG_EDGES.end - LOG_EDGES.start)).exp2().round() as usize;
        let (keep, close) = (1.4 * random.f32() - 0.2, 1.5 * random.f32());
        let (graph, anchor) = corpus.anchor(&graphs, random);
        let mut subgraph =
            Subgraph::grow(graph, anchor, Growth { rounds: max_edges, keep, close, max_edges }, random);
        if corrupt {
            subgraph.corrupt(corpus.anchor(&graphs, random).0, random);
        }
        subgraph.to_graph(&corpus.labels)
    };
    (0..count).map(query).collect()
}

/// A corpus as the database would search it.
pub(super) struct IndexedCorpus {
    alphabet: Alphabet,
    hosts: Hosts,
    /// Absent for a few graphs.
    index: Option<(Index, Vec<Arc<Page>>)>,
}

impl IndexedCorpus {
    pub fn new(corpus: &Corpus, monitor: &Monitor) -> Result<Self> {
        monitor.start("counting features", Unit::Graphs, corpus.block.len() as u64);
        let census = Census::of(corpus.labels.clone(), corpus.block.views());
        let pages = build_index(std::slice::from_ref(&corpus.block), &census, monitor)?;
        let decode = |(first, rest): (&Vec<u8>, &[Vec<u8>])| {
            let rest = rest.iter().map(|page| Page::decode(page.clone()).map(Arc::new));
            Ok::<_, Error>((Index::decode(first)?, rest.collect::<Result<_, _>>()?))
        };
        let alphabet = Alphabet::new(&census);
        let hosts = Hosts::new(corpus.block.clone(), &alphabet);
        Ok(Self { index: pages.split_first().map(decode).transpose()?, alphabet, hosts })
    }

    /// Verifies a sample of the candidates of each query.
    pub fn search(
        &self,
        queries: Vec<Graph>,
        pruning: Pruning,
        random: &mut Rng,
        monitor: &Monitor,
    ) -> Result<Vec<Query>> {
        monitor.start("finding false candidates", Unit::Graphs, queries.len() as u64);
        let seeded: Vec<_> = queries.into_iter().map(|query| (query, random.fork())).collect();
        let search = |scratch: &mut Scratch, (graph, mut random): (Graph, Rng)| {
            monitor.check()?;
            monitor.advance(1);
            let pattern = Pattern::of(graph.view(), graph.labels());
            let mut rows = self.candidates(&pattern, pruning)?;
            let candidates = rows.len();
            let block = self.hosts.block();
            random.shuffle(&mut rows);
            rows.truncate(VERIFIED.min(1 + VERIFIED_NODES * block.len() / block.node_count()));

            let hosts: Vec<_> = rows.iter().map(|&row| self.hosts.get(row)).collect();
            let mut found = vec![false; rows.len()];
            let matcher = Matcher::new(&pattern, Semantics::default(), &self.alphabet)?;
            matcher.contains_each(&hosts, &mut found, scratch, monitor)?;
            let absent = rows.iter().zip(found).filter(|(_, found)| !found).map(|(&row, _)| row).collect();
            Ok(Query {
                graph,
                weight: candidates as f64 / rows.len().max(1) as f64,
                verified: rows.len(),
                absent,
            })
        };
        seeded.into_par_iter().map_init(Scratch::default, search).collect()
    }

    fn candidates(&self, pattern: &Pattern, pruning: Pruning) -> Result<Vec<usize>, Error> {
        let Some((index, pages)) = &self.index else { return Ok((0..self.hosts.block().len()).collect()) };
        let page = &mut |number: usize| Ok::<_, Error>(pages[number - 1].clone());
        Ok(index
            .hosts_of(Wanted::new(pattern, Semantics::default(), pruning), &self.alphabet, page)?
            .rows
            .ones()
            .collect())
    }
}

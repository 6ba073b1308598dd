//! Every layout gives back the graphs that it was given, and survives damage.

use fastrand::Rng;

use super::*;
use crate::{EdgeId, GraphView};

const CODES: usize = 400;

/// Mostly graphs that can be packed, with long gaps between their sources.
fn random_block(random: &mut Rng) -> Block {
    let mut block = Block::new(random.u8(..4) == 0);
    let node_labels = [1, 5, CODES as u32][random.usize(..3)];
    let edge_labels = [1, 4, 15, 16][random.usize(..4)];
    for _ in 0..random.usize(1..12) {
        let nodes = [0, 3, 20, 64, 65, 255, 256][random.usize(..7)];
        let mut edge = || {
            let (a, b) = (random.u32(..nodes), random.u32(..nodes));
            let [source, target] =
                if block.is_directed() { [a, b] } else { [a.min(b), a.max(b)] }.map(NodeId);
            Edge { source, target, label: LabelId(random.u32(..edge_labels)) }
        };
        let mut edges: Vec<_> = (0..nodes.min(12)).map(|_| edge()).collect();
        edges.sort_unstable();
        block.push(&Vec::from_iter((0..nodes).map(|_| LabelId(random.u32(..node_labels)))), &edges);
    }
    block
}

fn contents(graph: GraphView<'_>) -> (Vec<LabelId>, Vec<Edge>, Vec<Vec<Edge>>) {
    let entering = graph.nodes().map(|node| graph.star(node).edges_to().collect());
    (graph.node_labels().to_vec(), graph.edges().collect(), entering.collect())
}

#[test]
fn blocks_come_back_whole_and_packed() {
    let (mut room, mut unpacked) = ([PackedNode::default(); 256], 0);
    for seed in 0..300 {
        let block = random_block(&mut Rng::with_seed(seed));
        for bytes in [StoredBlock::encode(&block), StoredBlock::encode_packed(&block)] {
            let stored = StoredBlock::new(bytes, block.is_directed(), CODES).unwrap();
            assert!(
                stored.decode().unwrap().views().map(contents).eq(block.views().map(contents)),
                "seed {seed}"
            );
            for (position, graph) in block.views().enumerate() {
                let nodes = stored.record(position).map_or(&[][..], |record| record.unpack(&mut room));
                unpacked += usize::from(!nodes.is_empty());
                assert!(nodes.is_empty() || nodes.len() == graph.node_count());
                for (node, packed) in graph.nodes().zip(nodes) {
                    let edges = packed.edges().into_iter().filter(|&(_, label)| label > 0);
                    let arcs = edges.map(|(far, label)| (NodeId(far.into()), LabelId(u32::from(label) - 1)));
                    assert!(arcs.rev().eq(graph.outgoing().arcs(node)), "seed {seed}");
                    assert_eq!(u32::from(packed.label()), graph.node_labels()[node.index()].0);
                }
            }
        }
    }
    assert!(unpacked > 100, "{unpacked}");
}

#[test]
fn pages_give_each_node_and_the_whole() {
    for seed in 0..100 {
        let block = random_block(&mut Rng::with_seed(seed));
        let (graph, table) = (block.view(0), PageTable::of(block.view(0)));
        let pages: Vec<_> = (0..table.page_count()).map(|page| table.encode_page(graph, page)).collect();
        let table = PageTable::decode(&table.encode(), block.is_directed(), CODES).unwrap();
        let whole = table.decode_graph(|page| Ok::<_, DamagedBlock>(pages[page].clone())).unwrap();
        assert_eq!(contents(whole.view(0)), contents(graph), "seed {seed}");

        let page = |number: usize| table.decode_page(number, &pages[number]).unwrap();
        for node in graph.nodes() {
            let page = page(table.page_of_node(node));
            let (star, expected) = (page.star(node), graph.star(node));
            assert_eq!((star.label(), star.degree()), (expected.label(), expected.degree()));
            assert!(star.edges_from().eq(expected.edges_from()) && star.edges_to().eq(expected.edges_to()));
        }
        for (id, edge) in (0..).map(EdgeId).zip(graph.edges()) {
            assert_eq!(page(table.page_of_edge(id)).edge(id), edge);
        }
    }
}

#[test]
fn damaged_blocks_never_panic() {
    let random = &mut Rng::with_seed(1);
    for _ in 0..100 {
        let block = random_block(random);
        let decode = |bytes: Vec<u8>, codes| StoredBlock::new(bytes, block.is_directed(), codes)?.decode();
        for whole in [StoredBlock::encode(&block), StoredBlock::encode_packed(&block)] {
            assert!(decode(whole[..random.usize(..whole.len())].to_vec(), CODES).is_err());
            assert!(block.node_count() == 0 || decode(whole.clone(), 0).is_err());
            for _ in 0..20 {
                let mut bytes = whole.clone();
                bytes[random.usize(..whole.len())] ^= 1 << random.u8(..7);
                _ = decode(bytes, CODES);
            }
        }
    }
}

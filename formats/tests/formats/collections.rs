//! Published collections have the sizes that their sources state. They lie beside the project, if anywhere.

use std::path::Path;

use hassedb_formats::{Error, Options, inputs, read_graphs};
use hassedb_graph::Monitor;

const SIZES: &[(&str, [usize; 3])] = &[
    ("subgraph/chemical340.txt.gz", [340, 9_189, 9_317]),
    ("subgraph/imdb.txt.gz", [1_500, 19_502, 98_903]),
    ("subgraph/native/HPRD.graph", [1, 9_460, 34_998]),
    ("subgraph/native/yeast.igraph", [1, 3_112, 12_519]),
    ("tu/ENZYMES.zip", [600, 19_580, 37_282]),
    ("tu/IMDB-BINARY.zip", [1_000, 19_773, 96_531]),
    ("tu/REDDIT-BINARY.zip", [2_000, 859_254, 995_508]),
    ("graphs/Email-Enron.txt.gz", [1, 36_692, 183_831]),
    ("graphs/cora.cites.gz", [1, 2_708, 5_278]),
    ("graphs/sr401224.g6", [28, 28 * 40, 28 * 240]),
];

#[test]
fn published_collections_have_their_stated_sizes() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data");
    if !data.is_dir() {
        return eprintln!("skipped: {} is absent", data.display());
    }
    for (name, expected) in SIZES {
        let input = inputs(data.join(name).to_str().unwrap()).unwrap().remove(0);
        let mut sizes = [0; 3];
        let summary = read_graphs(&input, &Options::default(), None, &Monitor::default(), &mut |record| {
            let graph = record.unwrap();
            sizes = [sizes[0] + 1, sizes[1] + graph.node_count(), sizes[2] + graph.edge_count()];
            Ok::<_, Error>(())
        });
        assert_eq!((sizes, summary.unwrap().notes), (*expected, Vec::new()), "{name}");
    }
}

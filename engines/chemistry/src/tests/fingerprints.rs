//! The fingerprint index beside a comparison of sets.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;

use crate::{Circular, Fingerprints, IndexLayout, Overlaps, Postings, Probe, Sizes, TILE_ROWS};

/// Low bits are common and high ones rare, so that there are both bitmaps and lists.
fn random_bits(random: &mut Rng, width: u32, most: usize) -> Vec<u16> {
    let count = random.usize(..=most);
    let bit = |_| (random.f64().powi(4) * f64::from(width)) as u16;
    (0..count).map(bit).collect::<BTreeSet<_>>().into_iter().collect()
}

fn tanimoto(one: &[u16], other: &[u16]) -> f64 {
    let common = one.iter().filter(|bit| other.binary_search(bit).is_ok()).count();
    common as f64 / (one.len() + other.len() - common).max(1) as f64
}

#[test]
fn the_index_finds_exactly_the_similar_rows() {
    let random = &mut Rng::with_seed(1);
    for (rows, width, most) in
        [(256, 1, 2), (1024, 7, 9), (2500, 2048, 70), (700, 65_536, 600), (70_000, 64, 9)]
    {
        let draw = |_| (random.u8(..50) > 0).then(|| random_bits(random, width, most));
        let all: Vec<_> = (0..rows).map(draw).collect();
        let blocks: Vec<_> = all.chunks(100).map(|block| Fingerprints::new(block.iter().cloned())).collect();
        let pages = IndexLayout::build(&blocks, Circular::new(2, width).unwrap());
        for (page, block) in pages.iter().zip(all.chunks(100)) {
            let stored = Fingerprints::decode(page, block.len()).unwrap();
            assert!(block.iter().enumerate().all(|(position, bits)| stored.get(position) == bits.as_deref()));
        }

        let layout = IndexLayout { rows, blocks: blocks.len() };
        let sizes = Arc::new(Sizes::decode(&pages[layout.sizes_page().unwrap()], layout).unwrap());
        for bits in all.iter().flatten().take(6).chain([&Vec::new()]) {
            let probe = Probe::new(bits);
            let page = |number: usize| Postings::decode(&pages[number], layout).map(Arc::new);
            let overlaps = Overlaps::new(&probe, layout, sizes.clone(), page).unwrap();
            let exact: Vec<_> = all.iter().map(|other| Some(tanimoto(bits, other.as_ref()?))).collect();
            assert!(all.iter().map(|other| Some(probe.tanimoto(other.as_ref()?))).eq(exact.iter().copied()));

            // A threshold that some row meets exactly is where rounding would show.
            let met = exact.iter().flatten().take(4).copied();
            for least in met.chain([f64::NEG_INFINITY, 0.0, 0.1, 1.0, 1.5]) {
                let mut found = Vec::new();
                for tile in 0..rows.div_ceil(TILE_ROWS) {
                    overlaps.visit(tile, least, |row, similarity| found.push((row, similarity)));
                }
                let expected =
                    exact.iter().copied().enumerate().filter(|it| it.1.is_none_or(|it| it >= least));
                assert!(expected.eq(found), "{rows} rows of {width} bits, at {least}");
            }
        }
    }
}

#[test]
fn a_page_that_is_cut_short_is_an_error() {
    let random = &mut Rng::with_seed(2);
    let block = Fingerprints::new((0..300).map(|_| Some(random_bits(random, 64, 9))));
    let pages = IndexLayout::build(&[block], Circular::new(2, 64).unwrap());
    let layout = IndexLayout { rows: 300, blocks: 1 };
    let is_read = |number, page: &[u8]| match number {
        0 => Fingerprints::decode(page, 300).is_ok(),
        1 => Sizes::decode(page, layout).is_ok(),
        _ => Postings::decode(page, layout).is_ok(),
    };
    for (number, page) in pages.iter().enumerate() {
        assert!((0..=page.len()).all(|length| is_read(number, &page[..length]) == (length == page.len())));
    }
}

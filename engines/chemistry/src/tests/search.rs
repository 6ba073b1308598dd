//! Types, sets, the index and the matcher together, beside trying every mapping of a query's atoms.

use std::sync::Arc;

use fastrand::Rng;
use hassedb_containment::{
    Candidates, Error, HostBlock, Index, MatchContext, Matcher, Page, Pruning, Scratch, Semantics,
};
use hassedb_graph::stored::StoredBlock;
use hassedb_graph::{Graph, Monitor, NodeId};

use super::{molecule, random_molecules};
use crate::perception::rings::Rings;
use crate::search::traits::AtomType;
use crate::search::{AtomTest, BondTest};
use crate::{Facts, Molecule, Query, STEREO, Types, Verifier, build_types};

struct Plain<'a> {
    molecule: &'a Molecule,
    rings: Rings,
    types: Vec<AtomType>,
}

impl<'a> Plain<'a> {
    fn new(molecule: &'a Molecule) -> Self {
        let (rings, mut types) = (Rings::of(molecule).unwrap(), Vec::new());
        molecule.atom_types(&rings, &mut types);
        Self { molecule, rings, types }
    }

    fn passes(&self, test: &AtomTest, atom: u32) -> bool {
        match test {
            AtomTest::Has(what, range) => range.contains(&self.types[atom as usize].values[*what as usize]),
            AtomTest::InRingOf(sizes) => self
                .rings
                .iter()
                .any(|ring| sizes.contains(&(ring.len() as i16)) && ring.iter().any(|it| it.atom == atom)),
            AtomTest::Rooted(query) => {
                self.passes(&query.atoms[0], atom) && self.count(query, &mut vec![atom]) > 0
            }
            AtomTest::Not(part) => !self.passes(part, atom),
            AtomTest::All(parts) => parts.iter().all(|part| self.passes(part, atom)),
            AtomTest::Any(parts) => parts.iter().any(|part| self.passes(part, atom)),
        }
    }

    /// The embeddings that start with some images.
    fn count(&self, query: &Query, images: &mut Vec<u32>) -> u128 {
        let Some(test) = query.atoms.get(images.len()) else {
            let images: Vec<_> = images.iter().copied().map(NodeId).collect();
            return query.violation(self.molecule, &images).is_none().into();
        };
        let (next, mut count) = (images.len() as u32, 0);
        for atom in self.molecule.positions() {
            let is_bonded = query.shape.arms(next).iter().filter(|arm| arm.atom < next).all(|wanted| {
                self.molecule.arm_to(atom, images[wanted.atom as usize]).is_some_and(|arm| {
                    let code = BondTest::code(self.molecule.order(arm), self.rings.cyclic[arm.bond as usize]);
                    query.bonds[wanted.bond as usize].0 >> code & 1 == 1
                })
            });
            if is_bonded && !images.contains(&atom) && self.passes(test, atom) {
                images.push(atom);
                count += self.count(query, images);
                images.pop();
            }
        }
        count
    }
}

fn random_smarts(random: &mut Rng, depth: usize) -> String {
    const PRIMITIVES: &str =
        "C c #6 #6 N O #7 a A * H0 H1 H2 D2 D3 X4 X3 R R0 R2 r6 r5 x2 v4 +0 - 13 k5 z1 ^2 D{2-3}";
    let pick =
        |random: &mut Rng, words: &'static str| random.choice(words.split(' ').collect::<Vec<_>>()).unwrap();
    let mut text = String::new();
    for atom in 0..random.usize(1..6 - depth) {
        let is_branch = atom > 0 && random.u8(..4) == 0;
        text += if is_branch { "(" } else { "" };
        text += if atom > 0 { pick(random, "      - = : ~ ~ ~ @ !@ -,: !- .") } else { "" };
        text += "[";
        for part in 0..random.usize(1..3) {
            text += if part > 0 { pick(random, ", , ; &") } else { "" };
            text += pick(random, "    !");
            text += &match random.u8(..8) {
                0 if depth < 2 => format!("$({})", random_smarts(random, depth + 1)),
                _ => pick(random, PRIMITIVES).to_owned(),
            };
        }
        text += if is_branch { "])" } else { "]" };
    }
    text
}

fn block_of(page: &[u8], types: &Types) -> Arc<HostBlock> {
    HostBlock::new(StoredBlock::new(page.to_vec(), false, types.code_count()).unwrap(), true, |_| true).into()
}

#[test]
fn every_tier_and_the_index_agree_with_brute_force() {
    let molecules: Vec<_> = random_molecules(4, 4).take(60).chain(random_molecules(5, 30).take(3)).collect();
    let graphs: Vec<_> = molecules.iter().map(Molecule::to_graph).collect();
    let blocks: Vec<_> = graphs.iter().map(|graph| (&**graph.block(), Facts::of(graph))).collect();
    let (monitor, scratch) = (&Monitor::default(), &mut Scratch::default());
    let pages = build_types(&blocks, graphs[0].labels(), monitor).unwrap();
    let types = Types::decode(&pages[0]).unwrap();
    let (alphabet, index) = (&*types.alphabet, Index::decode(&pages[types.index_page]).unwrap());
    let packed: Vec<_> = pages[1..types.index_page].iter().map(|page| block_of(page, &types)).collect();
    let plain: Vec<_> = molecules.iter().map(Plain::new).collect();

    let (mut random, mut hits, mut pruned) = (Rng::with_seed(6), 0, 0);
    let rings = ["*1***~*~*1", "c1ccccc1[!#6]", "[R]1~*~*1", "C1CC2CCC1C2"].map(String::from);
    for text in std::iter::repeat_with(|| random_smarts(&mut random, 0)).take(400).chain(rings) {
        let query = Query::from_smarts(&text).unwrap();
        let pattern = types.resolve(&query).typed;
        let matcher = Matcher::for_packed(&pattern, Semantics::default(), alphabet).unwrap();
        let mut candidates = Candidates { rows: (0..molecules.len()).collect(), exact: false };
        let mut page = |number: usize| Page::decode(pages[types.index_page + number].clone()).map(Arc::new);
        index.narrow::<Error>(&mut candidates, &pattern, alphabet, Pruning::Full, &mut page).unwrap();

        for (row, (packed, plain)) in
            packed.iter().zip(&plain).enumerate().take(if text.contains('.') { 60 } else { 63 })
        {
            let (expected, is_candidate) =
                (plain.count(&query, &mut Vec::new()), candidates.rows.contains(row));
            let search = &mut MatchContext { scratch, conditions: &mut (), monitor };
            let count = packed.with_host(0, alphabet, |host| matcher.count(host, search));
            let mut rows = vec![0];
            matcher
                .retain::<Error>(&mut rows, |_| Ok((packed.clone(), 0)), alphabet, scratch, monitor)
                .unwrap();
            let found = !rows.is_empty();
            assert_eq!((count.unwrap(), found), (expected, expected > 0), "{text} in row {row}");
            assert!(is_candidate == found || is_candidate && !candidates.exact, "{text} in row {row}");
            (hits, pruned) = (hits + usize::from(found), pruned + usize::from(!is_candidate));
        }
    }
    assert!(hits > 3000 && pruned > 3000, "{hits} {pruned}");
}

/// The embeddings of a query that the matcher finds in a molecule: all, and the unique ones.
fn counts(query: &Query, host: &Molecule) -> [u128; 2] {
    let (graph, monitor) = (host.to_graph(), &Monitor::default());
    let pages = build_types(&[(graph.block(), Facts::of(&graph))], graph.labels(), monitor).unwrap();
    let types = Types::decode(&pages[0]).unwrap();
    let block = block_of(&pages[1], &types);
    [false, true].map(|unique| {
        let semantics = Semantics { unique, induced: false };
        let matcher = &Matcher::for_packed(&types.resolve(query).typed, semantics, &types.alphabet).unwrap();
        let verifier = Verifier { matcher, conditions: Some((query, host)), unique };
        let search = &mut MatchContext { scratch: &mut Scratch::default(), conditions: &mut (), monitor };
        let count = block.with_host(0, &types.alphabet, |host| verifier.count(host, search)).unwrap();
        assert_eq!(
            block.with_host(0, &types.alphabet, |host| verifier.contains(host, search)),
            Ok(count > 0)
        );
        count
    })
}

fn with_stereo(mut graph: Graph) -> Query {
    graph.properties.insert(STEREO.to_owned(), true.into());
    Query::of_graph(&graph, &Monitor::default()).unwrap().unwrap()
}

#[test]
fn conditions_on_several_atoms_agree_with_brute_force() {
    let texts = ["*[C@](*)(*)*", "C[C@H](*)*", "*/C=C/*", "*[C@@H](*)C[C@H](*)*", "(C=C).(O)", "(N.O)"];
    let (queries, mut hits) = (texts.map(|text| with_stereo(Query::graph_of_smarts(text).unwrap())), [0; 6]);
    for host in random_molecules(7, 6).take(150) {
        let host = molecule(&format!("{}.OC=C", host.to_smiles().text));
        for (query, hits) in queries.iter().zip(&mut hits) {
            let expected = Plain::new(&host).count(query, &mut Vec::new());
            assert_eq!(counts(query, &host)[0], expected, "{}", host.to_smiles().text);
            *hits += expected;
        }
    }
    assert!(!hits.contains(&0), "{hits:?}");
}

#[test]
fn symmetric_groups_do_not_slow_a_stereo_search() {
    let groups = [
        ("C(F)(F)F", 6u128),
        ("C(C(F)(F)F)(C(F)(F)F)C(F)(F)F", 1296),
        ("[Si](c2ccccc2)(c2ccccc2)C(C)(C)C", 48),
    ];
    for (group, symmetries) in groups {
        let chain = format!("[C@H](O{group})").repeat(10);
        for ends in [["[C@H](N)", "[C@@H](N)"], ["/C=C/", "/C=C\\"]] {
            let [one, other] = ends.map(|end| molecule(&format!("Cl{chain}C{end}Br")));
            let query = with_stereo(one.to_graph());
            assert_eq!([counts(&query, &one), counts(&query, &other)], [[symmetries.pow(10), 1], [0, 0]]);
        }
    }
}

#[test]
fn a_molecule_contains_each_of_its_parts() {
    let (mut random, monitor) = (Rng::with_seed(8), &Monitor::default());
    let odd = [
        "Cl[Cu]Cl",
        "C[CH]C",
        "[c]1ccccc1",
        "OCl(=O)(=O)=O",
        "N->[Pt](Cl)Cl",
        "c1ccn2cccc2c1",
        "CC[C@](CC)(O)N",
    ];
    for mut whole in random_molecules(8, 4).take(150).chain(odd.repeat(20).into_iter().map(molecule)) {
        let atoms: Vec<_> = whole.positions().filter(|_| random.u8(..5) > 0).map(NodeId).collect();
        let graph = whole.to_graph();
        let mut part = Graph::induced(graph.view(), graph.labels().clone(), &atoms);
        whole.clone().cut(&atoms, &mut part, monitor).unwrap();
        whole.drop_idle_stereo(monitor).unwrap();
        let (query, plain) = (with_stereo(part), Plain::new(&whole));
        let fits = query.atoms.iter().zip(&atoms).all(|(test, atom)| plain.passes(test, atom.0));
        assert!(fits && query.violation(&whole, &atoms).is_none(), "{} {atoms:?}", whole.to_smiles().text);
    }
}

#[test]
fn primitives_mean_what_the_notation_says() {
    let cases = [
        ("[H]", "C[2H]", 1),
        ("[CH3]", "[2H]CC", 2),
        ("[Ch2]", "[2H]CC", 1),
        ("C([H])[H]", "CC(C)CC", 4),
        ("[N,O;H1]", "NCCO", 1),
        ("[N,OH1]", "NCCO", 2),
        ("[!C!N]", "NCCO", 1),
        ("[v3]", "c1cc[nH]c1", 1),
        ("[X4]", "C=CC", 1),
        ("[R3]", "C12C3C4C1C5C2C3C45", 8),
        ("[r6]", "C1CC2CCCCC2C1", 4),
        ("[k6]", "C1CC2CCCCC2C1", 6),
        ("[x3]", "C1CC2CCCCC2C1", 2),
        ("[++]", "[Ca+2].[Cl-]", 1),
        ("[-{1-2}]", "[Ca+2].[Cl-]", 1),
        ("[Cl]", "[Ca+2].[Cl-]", 1),
        ("[13*]", "C[13CH3]", 1),
        ("[^2]", "CC(=O)NC", 3),
        ("[z2]", "CC(=O)NC", 1),
        ("c-c", "c1ccccc1c1ccccc1", 2),
        ("C=C", "c1ccccc1", 0),
        ("*-;!@*", "CC1CC1", 2),
        ("[$(C=O);!$(CN)]", "O=CCC(=O)N", 1),
        ("[!12C+]", "[13CH3+].[12CH3+].[NH4+]", 2),
        ("[#6][CX3](=O)[#1,#6]", "CC=O.CC(=O)O.C=O", 1),
        ("[#6]([#1,F])([#1,F])[#1,F]", "CCC(F)F.FC(F)(F)Cl.FC([2H])(Cl)Cl", 3),
        ("[$(O[#1,#7])]", "CO.COC.CON", 2),
        ("(C.O)", "CO.O.N", 1),
        ("(C).(O)", "CO.O.N", 1),
        ("(C).(O).N", "CO.O.N", 1),
        ("(C.N).(O)", "CO.O.N", 0),
    ];
    for (smarts, smiles, count) in cases {
        let query = Query::from_smarts(smarts).unwrap();
        assert_eq!(
            Plain::new(&molecule(smiles)).count(&query, &mut Vec::new()),
            count,
            "{smarts} in {smiles}"
        );
    }
    for junk in [
        "CC junk",
        "C]",
        "[C",
        "[]",
        "C-",
        "[C,]",
        "[$(C]",
        "C>>C",
        "(C",
        "(C)O",
        "((C))",
        "[$((C).(O))]",
        "",
        &"[$(".repeat(100),
    ] {
        assert!(Query::from_smarts(junk).is_err(), "{junk}");
    }
}

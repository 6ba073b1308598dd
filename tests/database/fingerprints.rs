//! Searches by `tanimoto` give the rows of a scan, with and without the fingerprint index.
//! `FINGERPRINTS=50` gives the long form.

use fastrand::Rng;
use hassedb::{Database, Parameters, Pruning, Rows};

const PIECES: [&str; 12] =
    ["C", "C", "N", "O", "S", "C(C)", "C(=O)", "C(F)", "C(Cl)", "c1ccccc1", "c1ccncc1", "C1CC1"];

fn random_smiles(random: &mut Rng) -> String {
    (0..random.usize(1..7)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

/// `mols` gets the index, and its twin `plain` never does.
fn for_both(db: &Database, statements: &str) {
    for name in ["mols", "plain"] {
        db.execute(&statements.replace("mols", name)).unwrap_or_else(|error| panic!("{statements}: {error}"));
    }
}

fn insert(db: &Database, count: usize, random: &mut Rng) {
    let texts: Vec<_> = (0..count).map(|_| random_smiles(random)).collect();
    for_both(
        db,
        &format!("UNWIND {texts:?} AS text INSERT smiles(text) INTO mols SET kept = size(text) % 5 > 0"),
    );
}

fn run(db: &Database, pruning: Pruning, query: &str) -> Result<Rows, String> {
    let mut session = db.session();
    session.settings.pruning = pruning;
    session.query(query, &Parameters::new()).map_err(|error| error.message().replace("`plain`", "`mols`"))
}

/// The rows of a query, which must be those of a scan that computes every fingerprint itself.
#[track_caller]
fn checked(db: &Database, query: &str) -> Result<Rows, String> {
    let expected = run(db, Pruning::Off, &query.replace("mols", "plain"));
    assert_eq!(run(db, Pruning::Auto, query), expected, "{query}");
    expected
}

fn random_query(random: &mut Rng, size: &str) -> String {
    let molecule = format!("smiles('{}')", random_smiles(random));
    let calls = [
        format!("tanimoto(g, {molecule}{size})"),
        format!("tanimoto({molecule}, g{size})"),
        format!("tanimoto(g, fingerprint({molecule}{size}))"),
        format!("tanimoto(g, {molecule}, radius: 1, bits: 100)"),
        format!("tanimoto(g.bits, {molecule})"),
    ];
    let call = &calls[random.usize(..calls.len())];
    let least = random.choice(["-1", "0", "0.2", "0.25", "1.0 / 3", "0.5", "0.75", "1", "2"]).unwrap();
    let also =
        random.choice(["true", "g.kept", "id(g) > 900", "id(g) % 3 = 0", "g CONTAINS smiles('N')"]).unwrap();
    let (count, join) = (random.usize(1..30), format!("tanimoto(q, g{size})"));
    match random.u8(..7) {
        0 => format!("FROM mols g WHERE {call} >= {least} AND {also} RETURN id(g), {call}"),
        1 => format!("FROM mols g WHERE {least} < {call} OR {also} RETURN count(*), sum(id(g))"),
        2 => format!("FROM mols g WHERE {call} BETWEEN {least} AND 0.6 RETURN count(*)"),
        3 => format!("FROM mols g WHERE {also} RETURN id(g), {call} AS t ORDER BY t DESC LIMIT {count}"),
        4 => format!(
            "FROM mols g WHERE {call} < {least} RETURN id(g) ORDER BY {call} DESC SKIP 2 LIMIT {count}"
        ),
        5 => format!(
            "FROM mols q, mols g WHERE id(q) % 400 = {count} AND id(q) < id(g) AND {join} >= {least} \
             RETURN id(q), count(*), sum(id(g))"
        ),
        _ => format!(
            "FROM mols q WHERE id(q) % 400 = {count} \
             RETURN COLLECT {{FROM mols g WHERE g <> q RETURN id(g) ORDER BY {join} DESC LIMIT 3}} AS best"
        ),
    }
}

#[test]
fn the_index_changes_no_answer_as_molecules_come_go_and_change() {
    for seed in 0..crate::rounds("FINGERPRINTS", 2) as u64 {
        let (folder, random) = (tempfile::tempdir().unwrap(), &mut Rng::with_seed(seed));
        let (arguments, size) =
            [("", ""), ("(radius: 3, bits: 61)", ", radius: 3, bits: 61")][seed as usize % 2];
        let compare = |db: &Database, random: &mut Rng| {
            let answers = (0..25).map(|_| checked(db, &random_query(random, size)).unwrap());
            assert!(answers.filter(|rows| rows.len() > 1).count() > 3);
        };
        let db = crate::open(Some(folder.path()), 1);
        insert(&db, 1300, random);
        for_both(&db, "FROM mols g WHERE g.kept SET g.bits = fingerprint(g)");
        compare(&db, random);
        db.execute(&format!("CREATE INDEX ON mols USING fingerprint{arguments}")).unwrap();
        compare(&db, random);

        [300, 20, 1, 1].into_iter().for_each(|count| insert(&db, count, random));
        for_both(&db, "FROM mols g WHERE id(g) % 7 = 3 DELETE g");
        for_both(&db, "FROM mols g MATCH (n:S) WHERE id(g) % 2 = 0 SET n.isotope = 35");
        compare(&db, random);
        drop(db);
        let db = crate::open(Some(folder.path()), 3);
        compare(&db, random);
        db.execute("COMPACT; CHECK").unwrap();
        compare(&db, random);
    }
}

#[test]
fn the_index_is_used_and_hides_no_error() {
    let db = Database::temporary().unwrap();
    insert(&db, 600, &mut Rng::with_seed(7));
    db.execute("CREATE INDEX ON mols USING fingerprint").unwrap();
    let call = "tanimoto(g, smiles('CC(=O)Nc1ccccc1'))";
    let threshold = format!("FROM mols g WHERE {call} >= 0.4 RETURN id(g)");
    let best = format!("FROM mols g RETURN id(g) ORDER BY {call} DESC LIMIT 5");

    let stages = |query: &str| {
        db.query(&format!("PROFILE {query}")).unwrap().all::<(String, u64, u64, f64)>().unwrap()
    };
    let hits = checked(&db, &threshold).unwrap().len() as u64;
    assert!(hits > 0 && stages(&threshold).iter().any(|it| (&*it.0, it.1, it.2) == ("index", 600, hits)));
    assert!(stages(&best).iter().any(|it| it.0 == "nearest" && it.2 < 20));
    for query in [&threshold, &best] {
        let plan = db.query(&format!("EXPLAIN {query}")).unwrap().all::<(String, String)>().unwrap();
        assert!(plan.iter().any(|(stage, _)| stage == "fingerprint"), "{plan:?}");
    }
    assert!(checked(&db, &format!("FROM mols g WHERE {call} > 'a' RETURN id(g)")).is_err());

    for odd in ["smarts('CN')", "(:Xx)--(:C)"] {
        for_both(&db, &format!("INSERT {odd} INTO mols SET is_odd = true; COMPACT"));
        for query in [&threshold, &best] {
            assert!(checked(&db, query).unwrap_err().contains("is not a molecule"));
            assert!(
                checked(&db, &query.replace("FROM mols g", "FROM mols g WHERE g.is_odd IS NULL")).is_ok()
            );
        }
        for_both(&db, "FROM mols g WHERE g.is_odd DELETE g");
        assert!(checked(&db, &threshold).is_ok() && checked(&db, &best).is_ok());
    }
}

#[test]
#[cfg(feature = "learning")]
fn a_classifier_learns_from_fingerprints() {
    let db = Database::temporary().unwrap();
    insert(&db, 300, &mut Rng::with_seed(3));
    db.execute(
        "CREATE FEATURE bits ON mols g AS fingerprint(g, radius: 1, bits: 512);
         FROM mols g SET g.class = g CONTAINS smiles('C=O')",
    )
    .unwrap();
    let scores =
        "CALL learn.cross_validate('mols', model: 'linear', features: 'bits', folds: 3) RETURN min(auroc)";
    assert!(db.query(scores).unwrap().one::<f64>().unwrap() > 0.98);
}

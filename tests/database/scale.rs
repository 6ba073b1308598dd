//! What changes when data outgrows a segment or the cache changes no answer.

use hassedb::{Cache, Database, GraphBuilder, Options};

fn with_cache(bytes: u64, threads: usize) -> Database {
    let options =
        Options { cache: Cache::new(bytes), threads: threads.try_into().ok(), ..Options::default() };
    Database::with_options(None, options).unwrap()
}

fn printed(db: &Database, query: &str) -> Vec<String> {
    let rows = db.query(query).unwrap();
    rows.iter().flat_map(|row| row.values()).map(|value| value.printable().unwrap().to_string()).collect()
}

#[test]
fn sorts_and_groups_that_spill_and_searches_that_stream_agree_with_those_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("molecules.txt");
    crate::write_molecules(3000, &path);
    let databases = [with_cache(1 << 30, 1), with_cache(1 << 20, 1), with_cache(1 << 20, 3)];
    for statement in [
        format!("IMPORT '{}' INTO mols; FROM mols g RETURN count(*)", path.display()).as_str(),
        "FROM mols g WHERE g CONTAINS (:N)--(:C)--(:C)--(:C)--(:C)--(:O) RETURN id(g)",
        "FROM mols g WHERE g CONTAINS INDUCED (:S)--()--(:O) RETURN id(g)",
        "FROM mols g MATCH (a:N|O)-[e]-(b) RETURN g, a, [e, g.name] ORDER BY label(e) DESC, degree(b)",
        "FROM mols g UNWIND nodes(g) AS n RETURN n ORDER BY CASE WHEN id(n) > 3 THEN id(n) END DESC SKIP 9 LIMIT 30000",
        "FROM mols g UNWIND range(1, 4) AS n RETURN g.name, n, count(*) ORDER BY n DESC",
        "FROM mols g UNWIND nodes(g) AS n RETURN DISTINCT id(g) * 7919 % 1500, label(n), id(n) / 2.0",
        "FROM mols g UNWIND nodes(g) AS n RETURN (id(g) * 31 + id(n)) % 9000, count(*), sum(1.0 / (1 + id(g))), \
         min(g), collect(n), count(DISTINCT label(n)), median(degree(n)) SKIP 5",
        "FROM mols g UNWIND nodes(g) AS n ORDER BY degree(n) LIMIT 9000 DELETE g; FROM mols g RETURN id(g)",
    ] {
        let [plain, others @ ..] = databases.each_ref().map(|db| printed(db, statement));
        assert!(!plain.is_empty() && others.iter().all(|other| *other == plain), "{statement}");
    }
}

#[test]
fn segments_that_are_written_side_by_side_keep_their_order() {
    const GRAPHS: u32 = 3 * (1 << 16) + 5;
    let graph = |number: u32| {
        let mut builder = GraphBuilder::undirected();
        builder.set_property("number", number);
        builder.build()
    };
    for threads in [1, 3] {
        let db = with_cache(1 << 30, threads);
        let failing = (0..GRAPHS).map(|number| Ok(graph(number)?)).chain([Err(hassedb::Error::value("no"))]);
        assert!(db.session().try_insert("graphs", failing).is_err());
        db.insert("graphs", (0..GRAPHS).flat_map(graph)).unwrap();
        let agreeing = db.query("CHECK; FROM graphs g WHERE g.number = id(g) RETURN count(*)").unwrap();
        assert_eq!(agreeing.one::<u32>().unwrap(), GRAPHS);
    }
}

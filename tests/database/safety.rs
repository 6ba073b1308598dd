//! Writes that must not reach what they were not meant for.

use hassedb::{
    Arguments, Copier, Database, ErrorKind, GraphRef, Parameters, Procedure, Result, Signature, Value,
};

#[test]
fn a_graph_of_another_database_changes_nothing_here() {
    let [here, there] = [(); 2].map(|()| Database::temporary().unwrap());
    here.execute("INSERT (a) INTO t").unwrap();
    there.execute("INSERT (a) INTO t").unwrap();
    let first_of = |db: &Database| db.query("FROM t g RETURN g").unwrap().one::<Value>().unwrap();
    let (foreign, dropped) = (first_of(&there), first_of(&here));
    here.execute("DROP COLLECTION t; INSERT (a) INTO t").unwrap();

    for graph in [Copier::default().copy(&foreign).unwrap(), foreign, dropped] {
        for statement in ["DELETE $g", "SET $g.v = 1", "FROM t g WHERE g = $g DELETE g"] {
            let statement =
                format!("UNWIND [1] AS once {statement}").replace("UNWIND [1] AS once FROM", "FROM");
            let refusal =
                here.query_with(&statement, &Parameters::new().with("g", graph.clone())).unwrap_err();
            assert_eq!(refusal.kind(), ErrorKind::Value, "{statement}: {refusal}");
        }
    }
    let own = Parameters::new().with("g", first_of(&here));
    assert_eq!(here.session().execute("UNWIND [$g] AS g DELETE g", &own).unwrap().count, 1);
}

#[test]
fn nothing_is_written_into_a_folder_of_a_database() {
    let folder = tempfile::tempdir().unwrap();
    let [db, _other] = ["db", "other"].map(|name| Database::open(folder.path().join(name)).unwrap());
    db.execute("INSERT (a)--(b) INTO t").unwrap();
    let mut places = vec!["db/FORMAT", "db/data/new", "db/data/../new", "other/new"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(folder.path().join("db/data"), folder.path().join("link")).unwrap();
        places.push("link/CURRENT");
    }
    let path = |name: &str| folder.path().join(name).display().to_string();
    for place in places {
        let paths = Parameters::new().with("inside", path(place)).with("outside", path("edges.csv"));
        for statement in [
            "EXPORT t TO $inside WITH (overwrite: true, format: 'csv')",
            "EXPORT t TO $outside WITH (overwrite: true, nodes: $inside)",
            "BACKUP TO $inside",
        ] {
            assert!(db.query_with(statement, &paths).is_err(), "{statement} wrote {place}");
        }
    }
    db.execute("CHECK").unwrap();
}

struct Weight;

impl Procedure for Weight {
    fn signature(&self) -> Signature {
        Signature::new("weight", "a graph's nodes times its `factor`").required("graph").yields(["weight"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut dyn FnMut(&[Value]) -> Result<()>) -> Result<()> {
        let graph: GraphRef = arguments.get("graph")?;
        let factor: i64 = Value::from(graph.property("factor")?).get()?;
        emit(&[(factor * graph.nodes()?.count() as i64).into()])
    }
}

#[test]
fn a_feature_whose_function_is_missing_stops_only_the_writes_that_need_it() {
    let with = Database::temporary().unwrap();
    let without = with.share(&<_>::default());
    with.register(Weight).unwrap();
    with.execute(
        "INSERT (a)--(b) INTO t SET factor = 1, offset = 0; CREATE FEATURE w ON t g AS weight(g) + g.offset",
    )
    .unwrap();
    let weights = |db: &Database| db.query("FROM t g RETURN g.w").unwrap().all::<i64>().unwrap();

    without.execute("FROM t g SET g.note = 'x'; INSERT (a) INTO other").unwrap();
    assert_eq!(weights(&without), [2]);
    for needs_it in ["FROM t g SET g.Offset = 1", "FROM t g MATCH (n) SET n.x = 1", "INSERT (a) INTO t"] {
        assert!(without.execute(needs_it).unwrap_err().message().contains("`weight`"), "{needs_it}");
    }
    let report = without.execute("FROM t g SET g.factor = 5").unwrap();
    assert!(report.messages[1].contains("`w`"), "{report:?}");
    with.execute("INSERT (a) INTO t SET factor = 3, offset = 0").unwrap();
    assert_eq!(weights(&with), [10, 3]);
}

//! Single inserts that wait in a transaction, and statements that run many times.

use hassedb::{Database, ErrorKind, GraphBuilder, Parameters, Rows, Statement};

const SETUP: &str = "
    INSERT (a) INTO plain SET n = 0; CREATE INDEX ON plain USING property(name: 'n');
    INSERT (a) INTO checked SET n = 1; CREATE FEATURE inverse ON checked g AS 12 / g.n";

#[test]
fn a_transaction_answers_as_statements_of_their_own_do() {
    let statements = [
        "INSERT (:C)--(:O {x: $n}) INTO plain SET n = $n",
        "INSERT (:C)--(:N) INTO plain SET n = $n, m = null",
        "INSERT (:C) INTO plain SET N = 'text'",
        "INSERT (:C) INTO plain SET n = 1 / $n",
        "INSERT (a)-->(b) INTO plain",
        "INSERT (a) INTO plain LIMIT 0",
        "INSERT (a) INTO plain SET n = COUNT {FROM plain g}",
        "INSERT (a) INTO checked SET n = $n",
        "INSERT (a)-->(b) INTO other",
        "DROP COLLECTION other",
        "FROM plain g WHERE g.n = $n DELETE g",
        "FROM plain g RETURN id(g), g.n, canonical(g)",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    let mut sessions = [(); 2].map(|()| Database::temporary().unwrap().session());
    let none = Parameters::new();
    sessions[0].execute(SETUP, &none).unwrap();
    sessions[1].execute(&format!("{SETUP}; BEGIN"), &none).unwrap();
    let mut node = GraphBuilder::new(false);
    node.add_node("S");
    let node = node.build().unwrap();

    for _ in 0..150 {
        let (text, n) =
            (statements[random.usize(..statements.len())], Parameters::new().with("n", random.i64(0..4)));
        let graphs = vec![&node; random.usize(..6).saturating_sub(3)];
        let [alone, together] = sessions.each_mut().map(|session| {
            let mut rows = Rows::default();
            let report = session.stream(text, &n, &mut rows).map_err(|error| error.to_string());
            (report, rows, (!graphs.is_empty()).then(|| session.insert("plain", graphs.clone()).unwrap()))
        });
        assert_eq!(alone, together, "{text}");
    }
    sessions[1]
        .execute("INSERT (a) INTO plain; COMMIT; BEGIN; INSERT (a) INTO plain; ROLLBACK", &none)
        .unwrap();
    sessions[0].execute("INSERT (a) INTO plain", &none).unwrap();
    let all = "CHECK; FROM plain g RETURN id(g), g.n, canonical(g)";
    assert_eq!(sessions[0].query(all, &none).unwrap(), sessions[1].query(all, &none).unwrap());
}

#[test]
fn many_runs_are_one_change() {
    let db = Database::temporary().unwrap();
    db.execute(SETUP).unwrap();
    let (mut session, insert) =
        (db.session(), Statement::prepare("INSERT (a) INTO checked SET n = $n").unwrap());
    let mut run = |numbers: &[i64]| {
        let sets = numbers.iter().map(|&n| Ok(Parameters::new().with("n", n)));
        session.run_many(&insert, sets, &mut Rows::default())
    };
    assert_eq!(run(&[2, 3]).unwrap().messages, ["inserted 2 graphs"]);
    assert_eq!(run(&[4, 0, 6]).unwrap_err().kind(), ErrorKind::Value);
    assert_eq!(run(&[]).unwrap().count, 0);
    assert_eq!(db.query("FROM checked g RETURN g.inverse").unwrap().all::<f64>().unwrap(), [12.0, 6.0, 4.0]);
}

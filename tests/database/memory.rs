//! Statements that hold much, under a cap on the process's memory that they would otherwise die of.

use hassedb::{Database, ErrorKind, Parameters};

use crate::program::{Folder, Outcome};

const RING: &str = "INSERT (a)--(b)--(c)--(d)--(e)--(f)--(g)--(h)--(a)";

/// The last line of the output, or else the error.
fn last_line(mebibytes: usize, statements: &str) -> Result<String, String> {
    let folder = Folder::new();
    let cap = format!("ulimit -d {}", mebibytes << 10);
    let capped = &mut folder.command_after(&cap, &["--threads", "2", "-c", statements]);
    let Outcome { status, out, err } = capped.output().unwrap().into();
    match status {
        Some(0) => Ok(out.lines().last().unwrap_or_default().to_owned()),
        Some(1) => Err(err),
        _ => panic!("{status:?}: {statements}: {err}"),
    }
}

#[test]
fn what_can_stream_or_spill_does() {
    let wide = "UNWIND range(1, 600) AS i UNWIND [range(i, i + 50000)] AS wide";
    let cases = [
        (format!("RETURN COUNT {{{wide} RETURN wide LIMIT 599}}"), "599"),
        (format!("{wide} RETURN wide[0] ORDER BY wide DESC SKIP 599"), "1"),
        (
            format!(
                "{RING} INTO t; FROM t g UNWIND range(1, 400000) AS i UNWIND [neighborhood(nodes(g)[0], i % 4)] AS part \
                 RETURN node_count(part), i ORDER BY i DESC, part SKIP 399999"
            ),
            "3,1",
        ),
        (
            format!(
                "{RING} INTO t; FROM t g UNWIND range(1, 1500) AS i UNWIND range(1, 1000) AS j MATCH (n) SET n.last = i; \
                 FROM t g MATCH (n) RETURN sum(n.last)"
            ),
            "12000",
        ),
    ];
    for (statements, expected) in cases {
        assert_eq!(last_line(400, &statements).as_deref(), Ok(expected), "{statements}");
    }
}

#[test]
fn what_cannot_fails_by_default_before_the_process_does() {
    let rows = "UNWIND range(1, 9000) AS a UNWIND range(1, 9000) AS b";
    let statements = [
        format!("{rows} RETURN size(collect(a))"),
        format!("{rows} RETURN median(a)"),
        format!("{rows} RETURN COUNT {{{rows} RETURN DISTINCT a, b LIMIT 80000000}}"),
        "RETURN size(range(1, 40000000))".into(),
        format!("{RING} INTO t; FROM t g RETURN size([i IN range(1, 1000000) | subgraph(g, [i % 8])])"),
        format!("UNWIND [6000000] AS n RETURN size(coalesce({}null))", "range(1, n), ".repeat(9)),
    ];
    for statements in statements {
        let error = last_line(1000, &statements).unwrap_err();
        assert!(error.contains("SET memory"), "{statements}: {error}");
    }
}

#[test]
fn collected_rows_count_and_a_failure_changes_nothing() {
    let (mut session, none) = (Database::temporary().unwrap().session(), Parameters::new());
    session.execute("INSERT (a) INTO t SET v = 0; SET memory = '16MB'", &none).unwrap();
    let rows = "UNWIND range(1, 2000) AS a UNWIND range(1, 2000) AS b RETURN a";
    assert_eq!(session.query(rows, &none).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(session.execute(rows, &none).map(drop).map_err(|error| error.kind()), Ok(()));

    let write = "FROM t g UNWIND [1, 1000000] AS n SET g.v = size(range(1, n))";
    assert_eq!(session.execute(write, &none).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(session.query("FROM t g RETURN g.v", &none).unwrap().one::<i64>().unwrap(), 0);
}

//! The header is current, the example compiles against it and runs, and null is never a crash.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::path::Path;
use std::process::Command;
use std::ptr::null;

use hassedb_c::*;

const HERE: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_header_is_current() {
    let (here, mut header) = (Path::new(HERE), Vec::new());
    let config = cbindgen::Config::from_file(here.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(here.join("src/lib.rs"));
    builder.generate().unwrap().write(&mut header);
    let path = here.join("include/hassedb.h");
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(&path, &header).unwrap();
    }
    assert!(std::fs::read(path).unwrap() == header, "run this test again with UPDATE_HEADER=1");
}

#[test]
#[cfg(unix)]
fn the_example_runs() {
    let (folder, test) = (tempfile::tempdir().unwrap(), std::env::current_exe().unwrap());
    let (program, libraries) = (folder.path().join("example"), test.parent().unwrap().display());
    let mut compiler = Command::new("cc");
    compiler.current_dir(HERE).args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-Iinclude", "example.c"]);
    compiler.args([format!("-L{libraries}"), format!("-Wl,-rpath,{libraries}")]).arg("-lhassedb_c");
    assert!(compiler.arg("-o").arg(&program).status().unwrap().success());

    let output = Command::new(program).arg(folder.path().join("rings.db")).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(printed.starts_with("2: ring of 5, 5 edges\n3: ring of 6, 6 edges\n"), "{printed}");
    assert!(printed.contains("did you mean `rings`?"), "{printed}");
}

#[test]
fn misuse_is_an_error() {
    let (mut db, mut rows, mut graph) = (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: every pointer is null or valid, and each result is read after the call that writes it.
    unsafe {
        assert_eq!(hasse_open(null(), 0, 1, None), HasseStatus::Invalid);
        assert_eq!(CStr::from_ptr(hasse_error()), c"`db` is null");
        assert_eq!(hasse_open(null(), HASSE_NO_FILE_ACCESS, 1, Some(&mut db)), HasseStatus::Ok);
        let db = db.assume_init();
        let run = |text: &CStr, rows| hasse_execute(db.as_deref(), text.as_ptr(), None, rows);
        assert_eq!(run(c"RETURN", None), HasseStatus::Syntax);
        assert_eq!(run(c"RETURN '\xff'", None), HasseStatus::Value);
        assert_eq!(run(c"IMPORT 'any.txt' INTO graphs", None), HasseStatus::Invalid);

        assert_eq!(run(c"RETURN [1, 'a'], true", Some(&mut rows)), HasseStatus::Ok);
        let rows = rows.assume_init();
        assert_eq!(CStr::from_ptr(hasse_text(rows.as_deref(), 0, 0)), cr#"[1,"a"]"#);
        assert_eq!(hasse_int(rows.as_deref(), 0, 1), 1);
        for (row, column) in [(0, 2), (1, 0), (usize::MAX, usize::MAX)] {
            assert_eq!(hasse_type(rows.as_deref(), row, column), HasseType::Null);
        }

        let stray = [HasseEdge { source: 0, target: 7, label: null() }];
        assert_eq!(
            hasse_graph_new(false, 2, null(), 1, stray.as_ptr(), Some(&mut graph)),
            HasseStatus::Value
        );
        assert!(graph.assume_init().is_none());
        assert_eq!(
            hasse_insert(db.as_deref(), c"g".as_ptr(), [None].as_ptr(), 1, None),
            HasseStatus::Invalid
        );
    }
}

#[test]
fn a_prepared_statement_runs_once_or_many_times() {
    let (mut db, mut statement, mut rows) =
        (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
    let mut sets = [hasse_parameters_new(), hasse_parameters_new()];
    // SAFETY: every pointer is null or valid, and each result is read after the call that writes it.
    unsafe {
        assert_eq!(hasse_open(null(), 0, 1, Some(&mut db)), HasseStatus::Ok);
        assert_eq!(hasse_prepare(c"RETURN 1; RETURN 2".as_ptr(), Some(&mut statement)), HasseStatus::Syntax);
        assert_eq!(hasse_prepare(c"RETURN 2 * $n".as_ptr(), Some(&mut statement)), HasseStatus::Ok);
        let (db, statement) = (db.assume_init(), statement.assume_init());
        for (set, n) in sets.iter_mut().zip([3, 4]) {
            hasse_set_int(Some(set), c"n".as_ptr(), n);
        }
        let (db, statement, sets) =
            (db.as_deref(), statement.as_deref(), sets.each_ref().map(|set| Some(&**set)));
        assert_eq!(hasse_run(db, statement, sets[0], None), HasseStatus::Ok);
        assert_eq!(hasse_run(db, None, None, None), HasseStatus::Invalid);
        assert_eq!(hasse_run_many(db, statement, sets.as_ptr(), 2, Some(&mut rows)), HasseStatus::Ok);
        let rows = rows.assume_init();
        assert_eq!([0, 1].map(|row| hasse_int(rows.as_deref(), row, 0)), [6, 8]);
    }
}

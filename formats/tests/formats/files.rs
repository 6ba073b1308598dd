//! Globs, archives, options, progress and the replacement of files.

use std::io::Write;
use std::path::Path;

use hassedb_formats::{Error, Options, Output, inputs, output_kind, read_graphs};
use hassedb_graph::{Interrupted, Monitor};
use zip::write::SimpleFileOptions;

use crate::dialects::tu_set;
use crate::scratch::{Scratch, describe, import, options};

#[test]
fn a_glob_is_read_in_natural_order() {
    let scratch = Scratch::new();
    scratch.put("p10.txt", "t # 10\n").put("p2.txt", "t # 2\n").put("p[1].txt", "t # 1\n");
    assert_eq!(describe(&scratch.read("p[0-9]*.txt", "").unwrap().0), "{name=2} | {name=10}");
    assert_eq!(describe(&scratch.read("p[1].txt", "").unwrap().0), "{name=1}");
    assert_eq!(scratch.read("*.csv", "").unwrap_err(), "*.csv: no file matches");
    assert_eq!(scratch.read("p2.text", "").unwrap_err(), "p2.text: no such file; did you mean `p2.txt`?");
}

#[test]
fn a_fingerprint_follows_the_data() {
    let scratch = tu_set();
    let print = |name| inputs(scratch.path(name).to_str().unwrap()).unwrap()[0].fingerprint().unwrap();
    let before = print("SET");
    scratch.put("SET/README.txt", "Other words");
    assert_eq!(print("SET/*.txt"), before);
    scratch.put("SET/SET_graph_labels.txt", "1\n1\n");
    assert_ne!(print("SET"), before);
}

#[test]
fn a_zip_of_several_files_needs_a_member() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in [("d/a.csv", "1,2\n"), ("d/b.csv", "3,4\n"), ("__MACOSX/d/._a.csv", "?")] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    let bytes = zip.finish().unwrap().into_inner();
    assert!(import("z", &bytes, "").unwrap_err().contains("(`d/a.csv`, `d/b.csv`); choose with `member:"));
    assert_eq!(describe(&import("z", &bytes, "member=b.csv").unwrap().0), "3 4 3-4");
}

#[test]
fn reading_reports_progress_and_stops_when_told() {
    let (scratch, monitor) = (Scratch::new(), Monitor::default());
    let input = inputs(scratch.put("g.g6", "A_\nA_\n").path("g.g6").to_str().unwrap()).unwrap().remove(0);
    let read = |sink: &mut dyn FnMut(_) -> Result<(), Error>| {
        read_graphs(&input, &options(""), None, &monitor, sink)
    };
    read(&mut |_| Ok(())).unwrap();
    assert_eq!((monitor.progress().done, monitor.progress().total), (6, 6));

    let refused = read(&mut |_| Err(Interrupted::Cancelled.into()));
    assert_eq!(refused.unwrap_err().interrupted(), Some(Interrupted::Cancelled));
    monitor.cancel();
    assert_eq!(read(&mut |_| Ok(())).unwrap_err().interrupted(), Some(Interrupted::Cancelled));
}

#[test]
fn a_failed_export_leaves_nothing_and_destroys_nothing() {
    let (scratch, (graphs, _)) = (Scratch::new(), import("e", "1 1\n", "").unwrap());
    scratch.put("g.g6", "old").put("g.txt", "old");
    assert!(scratch.write("g.txt", "", &graphs).unwrap_err().contains("overwrite: true"));
    assert!(scratch.write("g.g6", "overwrite=true", &graphs).is_err());
    assert!(scratch.write("no/g.txt", "", &graphs).unwrap_err().contains("its folder does not exist"));
    assert_eq!((scratch.text("g.g6"), scratch.file_count()), ("old".to_owned(), 2));

    scratch.write("g.txt", "overwrite=true", &graphs).unwrap();
    assert_eq!(scratch.text("g.txt"), "t # 0\nv 0\ne 0 0\n");
}

#[test]
fn graphmlz_is_written_with_gzip() {
    let (scratch, (graphs, _)) = (Scratch::new(), import("e", "0 1\n", "").unwrap());
    scratch.write("g.graphmlz", "", &graphs).unwrap();
    assert!(std::fs::read(scratch.path("g.graphmlz")).unwrap().starts_with(&[0x1f, 0x8b]));
    assert_eq!(scratch.read("g.graphmlz", "").unwrap().0[0].edge_count(), 1);
}

#[test]
fn replacing_a_tu_set_leaves_none_of_its_old_files() {
    let (scratch, (graphs, _)) = (tu_set(), import("e", "0 1\n", "").unwrap());
    assert!(scratch.write("SET", "format=tu", &graphs).unwrap_err().contains("overwrite: true"));
    scratch.write("SET", "format=tu overwrite=true", &graphs).unwrap();
    assert_eq!(describe(&scratch.read("SET", "").unwrap().0), "0 1 0-1");
    assert_eq!(scratch.text("SET/README.txt"), "About the set");
}

#[test]
fn the_name_or_the_option_says_what_a_file_holds() {
    let kind = |name, entries| output_kind(Path::new(name), &options(entries)).ok();
    assert_eq!(kind("a.GraphML.gz", ""), Some(Output::Graphs));
    assert_eq!(kind("a.csv", ""), Some(Output::Either));
    assert_eq!(kind("a.csv", "format=edges"), Some(Output::Graphs));
    assert_eq!(kind("a.parquet", ""), Some(Output::Table));
    assert_eq!(kind("a.npy", ""), Some(Output::Rows));
    assert_eq!(kind("a.docx", ""), None);
}

#[test]
fn options_are_checked() {
    let message = |name, value: &str| Options::default().set(name, &value.into()).unwrap_err().to_string();
    assert_eq!(message("format", "grahpml"), "there is no format `grahpml`; did you mean `graphml`?");
    assert_eq!(message("directed", "yes"), "`directed` must be true or false, not the text `yes`");
    assert!(message("delimiter", "::").contains("one punctuation mark"));
    for name in [Options::READ_GRAPHS, Options::READ_TABLE, Options::WRITE].concat() {
        assert!(
            Options::default().set(name, &1.into()).unwrap_err().to_string().contains("must be"),
            "{name}"
        );
    }
}

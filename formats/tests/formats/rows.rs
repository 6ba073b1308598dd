//! Rows on their way out.

use std::fs::File;
use std::io;

use hassedb_formats::{RowFormat, RowWriter};
use hassedb_graph::Property;

use crate::scratch::{Scratch, options};
use crate::tables::describe;

fn columns() -> [String; 3] {
    ["id", "x", "v"].map(String::from)
}

fn finish(mut writer: RowWriter) {
    writer.write(&["=1+1".into(), Property::Null, vec![0.1, f64::INFINITY].into()]).unwrap();
    writer.write(&["a \"b\"".into(), (-2).into(), Property::Null]).unwrap();
    writer.write(&["-5".into(), f64::INFINITY.into(), vec![2.0].into()]).unwrap();
    writer.finish().unwrap();
}

fn saved(name: &str) -> Scratch {
    let scratch = Scratch::new();
    finish(RowWriter::create(&scratch.path(name), &options(""), &columns()).unwrap());
    scratch
}

fn streamed(format: RowFormat) -> String {
    let scratch = Scratch::new();
    finish(
        RowWriter::stream(Box::new(File::create(scratch.path("out")).unwrap()), format, &columns()).unwrap(),
    );
    scratch.text("out")
}

#[test]
fn formulas_are_guarded_in_files_alone() {
    let text = "id,x,v\n=1+1,,\"[0.1,\"\"inf\"\"]\"\n\"a \"\"b\"\"\",-2,\n-5,inf,[2.0]\n";
    assert_eq!(streamed(RowFormat::Csv), text);
    assert_eq!(saved("r.csv").text("r.csv"), text.replace('=', "'=").replace("-5", "\"-5\""));
}

#[test]
fn json_is_an_object_a_line() {
    let expected = r#"{"id":"=1+1","x":null,"v":[0.1,"inf"]}
{"id":"a \"b\"","x":-2,"v":null}
{"id":"-5","x":"inf","v":[2.0]}
"#;
    assert_eq!(streamed(RowFormat::Json), expected);
}

#[test]
fn rows_read_back_with_columns_widened() {
    let expected = [
        r#"id: =1+1 text, a "b" text, -5 text"#,
        "x: null, -2.0 float, inf float",
        r#"v: [0.1,"inf"] vector, null, [2.0] vector"#,
    ];
    for name in ["r.csv.gz", "r.tsv"].into_iter().chain(cfg!(feature = "parquet").then_some("r.parquet")) {
        assert_eq!(describe(&saved(name).table(name, "", "id").unwrap()), expected, "{name}");
    }
}

#[test]
#[cfg(feature = "parquet")]
fn parquet_cut_short_is_an_error() {
    let scratch = saved("r.parquet");
    let bytes = std::fs::read(scratch.path("r.parquet")).unwrap();
    assert!(scratch.put("r.parquet", &bytes[..bytes.len() - 9]).table("r.parquet", "", "id").is_err());
}

#[test]
fn no_rows_still_make_a_header() {
    let scratch = Scratch::new();
    RowWriter::create(&scratch.path("r.csv"), &options(""), &columns()).unwrap().finish().unwrap();
    assert_eq!(scratch.text("r.csv"), "id,x,v\n");
}

#[test]
fn a_closed_pipe_is_told_from_other_errors() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let writer = RowWriter::stream(Box::new(writer), RowFormat::Csv, &columns()).unwrap();
    assert!(writer.finish().unwrap_err().is_broken_pipe());
}

//! Parquet files and data frames take the same path as delimited text.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use hassedb_formats::{Frame, inputs, read_table};
use hassedb_graph::Monitor;

use crate::scratch::{Scratch, describe, import, options};

#[test]
fn edges_nodes_and_molecules_read_back_from_parquet() {
    let scratch = Scratch::new();
    scratch.put("e.csv", "source,target,w,graph\n1,x,0.5,g\n1,x,2,g\n2,3,,h\n");
    scratch.put("n.csv", "id,label,graph,code\n9,C,g,007\n");
    let (graphs, _) = scratch.read("e.csv", "nodes=@n.csv").unwrap();
    assert_eq!(scratch.write("e.parquet", "nodes=@n.parquet", &graphs).unwrap(), [""; 0]);
    assert_eq!(describe(&scratch.read("e.parquet", "nodes=@n.parquet").unwrap().0), describe(&graphs));

    let (graphs, _) = import("m.csv", "smiles,name,x\nCCO,ethanol,\"[1,2]\"\n", "").unwrap();
    scratch.write("m.parquet", "", &graphs).unwrap();
    assert_eq!(describe(&scratch.read("m.parquet", "").unwrap().0), describe(&graphs));
}

#[test]
fn every_type_is_readable() {
    let decimals = |scale| Decimal128Array::from(vec![1950]).with_precision_and_scale(10, scale).unwrap();
    let one: ArrayRef = Arc::new(Int32Array::from(vec![1]));
    let columns: Vec<(ArrayRef, &str)> = vec![
        (Arc::new(Float64Array::from(vec![7.0])), "7 text"),
        (Arc::new(decimals(2)), "19.5 float"),
        (Arc::new(decimals(0)), "1950 integer"),
        (Arc::new(UInt64Array::from(vec![u64::MAX])), "18446744073709551615 text"),
        (
            Arc::new(TimestampNanosecondArray::from(vec![86_400_000_000_001])),
            "1970-01-02T00:00:00.000000001 text",
        ),
        (Arc::new(TimestampSecondArray::from(vec![60]).with_timezone("+01:00")), "1970-01-01T00:01:00Z text"),
        (Arc::new(Date32Array::from(vec![-1])), "1969-12-31 text"),
        (Arc::new(DurationMillisecondArray::from(vec![1500])), "1.5 float"),
        (Arc::new(BinaryArray::from(vec![&b"ab"[..]])), "ab text"),
        (Arc::new(BinaryArray::from(vec![&b"\x00\xff"[..]])), "00ff text"),
        (Arc::new(StringViewArray::from(vec!["007"])), "007 text"),
        (Arc::new(DictionaryArray::<Int8Type>::from_iter(["x"])), "x text"),
        (Arc::new(StructArray::try_from(vec![("a", one)]).unwrap()), r#"{"a":1} text"#),
    ];
    let named = columns.iter().enumerate().map(|(at, (array, _))| (format!("c{at}"), array.clone()));
    let batch = RecordBatch::try_from_iter(named).unwrap();
    let frame = Frame::of_arrow(RecordBatchIterator::new([Ok(batch.clone())], batch.schema())).unwrap();
    let table =
        read_table(&inputs(frame.name()).unwrap()[0], &options(""), "c0", &Monitor::default()).unwrap();
    let expected: Vec<_> =
        columns.iter().enumerate().map(|(at, (_, value))| format!("c{at}: {value}")).collect();
    assert_eq!(crate::tables::describe(&table), expected);

    let name = frame.name().to_owned();
    drop(frame);
    assert!(inputs(&name).is_err());
}

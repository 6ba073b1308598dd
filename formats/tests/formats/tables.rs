//! Tables of properties.

use hassedb_formats::Table;
use hassedb_graph::Property;

use crate::scratch::{Scratch, resaved};

fn table(text: impl AsRef<[u8]>, entries: &str) -> Result<Table, String> {
    Scratch::new().put("t", text).table("t", entries, "id")
}

/// For example `x: 1 float, 2 float`, a column a line.
pub fn describe(table: &Table) -> Vec<String> {
    let typed = |value: Property| format!("{value} {}", value.type_name()).trim().to_owned();
    let values =
        |column| (0..table.lines.len()).map(move |row| typed(hassedb_graph::Column::get(column, row)));
    table
        .columns
        .iter()
        .map(|(name, it)| format!("{name}: {}", values(it).collect::<Vec<_>>().join(", ")))
        .collect()
}

#[test]
fn types_are_inferred_by_column_and_lose_nothing() {
    let cases = [
        ("1", "-2", "1 integer, -2 integer"),
        ("1", "2.50", "1.0 float, 2.5 float"),
        ("inf", "1e3", "inf float, 1000.0 float"),
        ("TRUE", "false", "true boolean, false boolean"),
        ("", "3", "null, 3 integer"),
        ("NA", "3", "null, 3 integer"),
        ("NA", "Cl", "NA text, Cl text"),
        ("007", "8", "007 text, 8 text"),
        ("1234567890123456789012345", "1", "1234567890123456789012345 text, 1 text"),
        ("9007199254740993", "0.5", "9007199254740993 text, 0.5 text"),
        ("1e999", "1", "1e999 text, 1 text"),
        ("1.50", "high", "1.50 text, high text"),
        ("1,5", "2", "1,5 text, 2 text"),
        ("[1,2]", "[]", "[1,2] list, [] list"),
        ("[1,2]", "[0.5]", "[1.0,2.0] vector, [0.5] vector"),
        ("[Na+]", "[1]", "[Na+] text, [1] text"),
    ];
    for (first, second, expected) in cases {
        let table = table(format!("id\tx\n01\t{first}\n2.0\t{second}\n"), "").unwrap();
        assert_eq!(describe(&table), ["id: 01 text, 2.0 text".to_owned(), format!("x: {expected}")]);
    }
}

#[test]
fn one_table_in_many_forms() {
    let forms = [
        "id,x\né,1.5\nb,2\n",
        "ID ; x\né ; 1,5\n;\nb ; 2\n",
        "Assay results,\nMade by,Ann\n\nid,x\né,1.5\nb,2\n",
        "# made by hand\n#id\tx\né\t1.5\nb\t2\n",
        "id   x\né    1.5\nb    2\n",
        "{\"id\": \"é\", \"x\": 1.5}\n{\"x\": 2.0, \"id\": \"b\"}\n",
        "[\n{\"id\": \"é\", \"x\": 1.5},\n{\"id\": \"b\", \"x\": 2.0}\n]\n",
    ];
    for bytes in forms.into_iter().flat_map(resaved) {
        let table = table(&bytes, "").unwrap();
        assert_eq!(
            describe(&table),
            ["id: é text, b text", "x: 1.5 float, 2.0 float"],
            "{}",
            bytes.escape_ascii()
        );
    }
}

#[test]
fn rows_know_their_lines() {
    let table = table("x,id\n\"two\nlines\",a\n\n,b\n", "").unwrap();
    assert_eq!((table.key, table.lines), (1, vec![2, 5]));
}

#[test]
fn doubtful_numbers_are_noted() {
    let cases = [
        ("id,x\na,1\nb,oops\n", "3: the column `x` is read as text, because of `oops`"),
        ("id,x\na,1\nb,(2)\nc,(3)\n", "3: the column `x` is read as text, because of `(2)`"),
        ("id;x\na;1,5\n", "2: `1,5` in the column `x` is read with a decimal comma"),
        ("id;x\na;2.000\n", "2: `2.000` in the column `x` is read with a decimal point"),
        ("id,x\na,\"1,5\"\n", "add `decimal: ','`"),
    ];
    for (text, expected) in cases {
        let notes = table(text, "").unwrap().notes;
        assert!(notes.len() == 1 && notes[0].contains(expected), "{notes:?}");
    }
}

#[test]
fn a_run_of_columns_becomes_a_vector() {
    let text = "7\t0\t1\t0\tx\tnets\n8\t1\t1\t0\ty\trules\n";
    let expected =
        ["id: 7 text, 8 text", "w: [0.0,1.0,0.0] vector, [1.0,1.0,0.0] vector", "c: nets text, rules text"];
    assert_eq!(describe(&table(text, "columns=id,w*,_,c").unwrap()), expected);
    assert_eq!(
        table(text, "columns=id,w*,c").unwrap_err(),
        "t:1: `w*` takes numbers, but column 5 holds `x`"
    );
    assert!(table(text, "columns=id,c").unwrap_err().contains("names 2 columns, but the file has 6"));
}

#[test]
fn a_missing_key_lists_the_columns() {
    let message = Scratch::new().put("t", "gene,x\na,1\n").table("t", "", "gnee").unwrap_err();
    assert!(message.starts_with("t:1: there is no column `gnee` among `gene`, `x`"), "{message}");
    assert!(message.contains("did you mean `gene`?"));
}

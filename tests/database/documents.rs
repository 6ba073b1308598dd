//! The examples in the documents run.

use hassedb::language::functions;

use crate::program::Folder;

const REFERENCE: &str = include_str!("../../docs/language.md");

/// Runs a page's `hql` blocks in order, beside the data files of `examples/`.
pub fn run_examples(page: &str, folder: &Folder) {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap() {
        let entry = entry.unwrap();
        std::fs::copy(entry.path(), folder.file(entry.file_name().to_str().unwrap())).unwrap();
    }
    run_blocks(page, "```hql\n", folder);
}

/// A table right below a block is what the block prints. A last row that starts with `…` stands for any further rows.
fn run_blocks(page: &str, fence: &str, folder: &Folder) {
    assert!(page.contains(fence));
    for rest in page.split(fence).skip(1) {
        let (statements, after) = rest.split_once("```\n").unwrap();
        let (printed, shown) = (folder.rows(statements).replace('"', ""), table_as_csv(after));
        match shown.split_once("\n…") {
            Some((first_rows, _)) => assert!(printed.starts_with(first_rows), "{statements}{printed}"),
            None => assert!(shown.is_empty() || printed == shown, "{statements}{printed}"),
        }
    }
}

/// The Markdown table at the start of a text, with no quotes.
fn table_as_csv(text: &str) -> String {
    let rows = text.trim_start().lines().take_while(|line| line.starts_with('|'));
    let cells =
        rows.filter(|row| !row.starts_with("|-")).map(|row| row[2..row.len() - 2].replace(" | ", ","));
    cells.map(|row| row.replace(['`', '"'], "").replace("\\|", "|") + "\n").collect()
}

#[test]
#[cfg(feature = "learning")]
fn the_examples_on_public_data_run() {
    let Some(data) = crate::answers::shared("") else { return };
    let folder = Folder::new();
    let files = [
        "chem/HIV.csv.gz",
        "chem/tox21.csv.gz",
        "tu/MUTAG.zip",
        "graphs/cora.cites.gz",
        "graphs/cora.content.gz",
        "graphs/cora.split.csv",
    ];
    for file in files {
        std::fs::copy(data.join(file), folder.file(file.split_once('/').unwrap().1)).unwrap();
    }
    for page in [
        include_str!("../../docs/embeddings.md"),
        include_str!("../../docs/spectral.md"),
        include_str!("../../docs/mining.md"),
    ] {
        run_blocks(page, "```hql with-files\n", &folder);
    }
}

#[test]
#[cfg(feature = "chemistry")]
fn the_containment_page_runs() {
    run_examples(include_str!("../../docs/containment.md"), &Folder::new());
}

#[test]
#[cfg(feature = "chemistry")]
fn the_formats_page_runs() {
    let folder = Folder::new();
    std::fs::create_dir(folder.file("parts")).unwrap();
    folder.rows("INSERT (:C)--(:O) INTO first; EXPORT first TO 'parts/1.txt.gz'");
    for (name, text) in [
        ("calls.csv", "caller,callee\nmain,read\n"),
        ("functions.csv", "name,lines\nmain,20\nread,5\n"),
        ("profile.tsv", "main\t0.5\t0.25\tapp\nread\t2\t4\tio\n"),
    ] {
        std::fs::write(folder.file(name), text).unwrap();
    }
    run_examples(include_str!("../../docs/formats.md"), &folder);
    let callee = folder.rows("FROM net g MATCH ()-->(n) RETURN n.lines, n.times[1] AS time, n.module");
    assert_eq!(callee, "n.lines,time,n.module\n5,4.0,io\n");
}

#[test]
#[cfg(feature = "chemistry")]
fn the_language_reference_runs_and_names_every_function() {
    run_examples(REFERENCE, &Folder::new());
    for (name, ..) in functions() {
        assert!(REFERENCE.contains(&format!("`{name}`")), "{name} is missing");
    }
}

#[test]
#[cfg(feature = "chemistry")]
fn the_mining_page_runs() {
    run_examples(include_str!("../../docs/mining.md"), &Folder::new());
}

#[test]
#[cfg(feature = "chemistry")]
fn the_page_on_cypher_and_sql_runs() {
    run_examples(include_str!("../../docs/cypher-and-sql.md"), &Folder::new());
}

#[test]
fn the_topology_page_runs() {
    run_examples(include_str!("../../docs/topology.md"), &Folder::new());
}

#[test]
fn the_examples_of_indexes_run() {
    run_examples(include_str!("../../docs/indexes.md"), &Folder::new());
}

#[test]
#[cfg(feature = "chemistry")]
fn the_similarity_page_runs() {
    run_examples(include_str!("../../docs/similarity.md"), &Folder::new());
}

#[test]
fn the_tour_runs() {
    let folder = Folder::new();
    crate::write_molecules(2000, &folder.file("molecules.txt"));
    assert!(folder.rows(include_str!("../../examples/tour.hql")).contains("disulfide,"));
    assert!(folder.file("disulfides.svg").exists());
}

#[test]
#[cfg(feature = "depiction")]
fn the_readme_runs_and_shows_the_picture_that_it_makes() {
    let folder = Folder::new();
    run_examples(include_str!("../../README.md"), &folder);
    let picture = std::fs::read_to_string(folder.file("acids.svg")).unwrap();
    assert_eq!(picture, include_str!("../../docs/acids.svg"));
}

//! The examples in the documents run.

use hassedb::language::functions;

use crate::program::Folder;

const REFERENCE: &str = include_str!("../../docs/language.md");

/// Runs a page's `hql` blocks in order.
pub fn run_examples(page: &str, folder: &Folder) {
    run_blocks(page, "```hql\n", folder);
}

fn run_blocks(page: &str, fence: &str, folder: &Folder) {
    assert!(page.contains(fence));
    for rest in page.split(fence).skip(1) {
        folder.rows(rest.split("```").next().unwrap());
    }
}

#[test]
#[cfg(feature = "learning")]
fn the_examples_on_public_data_run() {
    let Some(data) = crate::answers::shared("") else { return };
    let folder = Folder::new();
    let files = [
        "chem/tox21.csv.gz",
        "tu/MUTAG.zip",
        "graphs/cora.cites.gz",
        "graphs/cora.content.gz",
        "graphs/cora.split.csv",
    ];
    for file in files {
        std::fs::copy(data.join(file), folder.file(file.split_once('/').unwrap().1)).unwrap();
    }
    for page in [include_str!("../../docs/embeddings.md"), include_str!("../../docs/spectral.md")] {
        run_blocks(page, "```hql with-files\n", &folder);
    }
}

#[test]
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
fn the_language_reference_runs_and_names_every_function() {
    run_examples(REFERENCE, &Folder::new());
    for (name, ..) in functions() {
        assert!(REFERENCE.contains(&format!("`{name}`")), "{name} is missing");
    }
}

#[test]
fn the_topology_page_runs() {
    run_examples(include_str!("../../docs/topology.md"), &Folder::new());
}

#[test]
fn the_examples_of_indexes_run() {
    run_examples(include_str!("../../docs/indexes.md"), &Folder::new());
}

/// Each example that a table follows prints that table.
#[test]
#[cfg(feature = "chemistry")]
fn the_similarity_page_shows_its_output() {
    let folder = Folder::new();
    std::fs::write(folder.file("drugs.csv"), include_str!("../../examples/drugs.csv")).unwrap();
    for rest in include_str!("../../docs/similarity.md").split("```hql\n").skip(1) {
        let (statements, after) = rest.split_once("```\n").unwrap();
        let shown = after
            .trim_start()
            .lines()
            .take_while(|line| line.starts_with('|'))
            .filter(|line| !line.starts_with("|-"));
        let shown: String = shown.map(|line| line[2..line.len() - 2].replace(" | ", ",") + "\n").collect();
        assert_eq!(folder.rows(statements).replace('"', ""), shown.replace(['`', '"'], ""), "{statements}");
    }
}

#[test]
fn the_tour_and_the_readme_run() {
    let folder = Folder::new();
    crate::write_molecules(2000, &folder.file("molecules.txt"));
    assert!(folder.rows(include_str!("../../examples/tour.hql")).contains("disulfide,"));
    assert!(folder.file("disulfides.svg").exists());

    std::fs::remove_dir_all(folder.file("db")).unwrap();
    run_examples(include_str!("../../README.md"), &folder);
}

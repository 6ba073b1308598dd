//! The examples in the documents run.

use hassedb::language::functions;

use crate::program::Folder;

const REFERENCE: &str = include_str!("../../docs/language.md");

/// Runs a page's `hql` blocks in order.
pub fn run_examples(page: &str, folder: &Folder) {
    assert!(page.contains("```hql\n"));
    for rest in page.split("```hql\n").skip(1) {
        folder.rows(rest.split("```").next().unwrap());
    }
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
fn the_tour_and_the_readme_run() {
    let folder = Folder::new();
    crate::write_molecules(2000, &folder.file("molecules.txt"));
    assert!(folder.rows(include_str!("../../examples/tour.hql")).contains("disulfide,"));
    assert!(folder.file("disulfides.svg").exists());

    std::fs::remove_dir_all(folder.file("db")).unwrap();
    run_examples(include_str!("../../README.md"), &folder);
}

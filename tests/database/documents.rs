//! The examples in the documents run.

use hassedb::language::functions;

use crate::program::Folder;

const REFERENCE: &str = include_str!("../../docs/language.md");

fn examples(page: &str) -> impl Iterator<Item = &str> {
    page.split("```hql\n").skip(1).map(|rest| rest.split("```").next().unwrap())
}

#[test]
fn the_language_reference_runs_and_names_every_function() {
    let folder = Folder::new();
    assert!(examples(REFERENCE).map(|statements| folder.rows(statements)).count() > 10);
    for (name, ..) in functions() {
        assert!(REFERENCE.contains(&format!("`{name}`")), "{name} is missing");
    }
}

#[test]
fn the_tour_and_the_readme_run() {
    let folder = Folder::new();
    crate::write_molecules(2000, &folder.file("molecules.txt"));
    assert!(folder.rows(include_str!("../../examples/tour.hql")).contains("disulfide,"));
    assert!(folder.file("disulfides.svg").exists());

    std::fs::remove_dir_all(folder.file("db")).unwrap();
    assert!(examples(include_str!("../../README.md")).map(|statements| folder.rows(statements)).count() > 0);
}

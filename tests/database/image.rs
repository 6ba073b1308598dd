//! A copy of a folder, to damage, restore and compare.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Every file under a folder, by its path from there.
fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(files_under(&entry.path()).iter().map(|file| name.join(file)));
        } else {
            files.push(name);
        }
    }
    files.sort();
    files
}

/// The files of a database, in memory.
#[derive(Clone, PartialEq)]
pub struct Image(pub BTreeMap<PathBuf, Vec<u8>>);

impl Image {
    pub fn of(folder: &Path) -> Self {
        let read = |file: PathBuf| (file.clone(), std::fs::read(folder.join(file)).unwrap());
        Self(files_under(folder).into_iter().map(read).collect())
    }

    pub fn write_to(&self, folder: &Path) {
        for (name, bytes) in &self.0 {
            let path = folder.join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
    }

    pub fn restore(&self) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        self.write_to(folder.path());
        folder
    }
}

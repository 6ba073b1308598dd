//! The folder of an open RocksDB.
//!
//! RocksDB makes and deletes files by path, even as it closes. If another database had taken the place of a writer's
//! folder, the writer would ruin it. So a writer keeps its folder open, and gives RocksDB the path of that descriptor.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::process::identity;
use crate::{Access, Error, Result};

/// Where Linux has a link to each open file, which leads to it even after it is renamed or removed.
const DESCRIPTORS: &str = "/proc/self/fd/";

#[derive(Clone)]
pub(crate) struct Folder {
    pub path: PathBuf,
    /// A reader needs none, since it opens all its files at the start.
    held: Option<Arc<File>>,
}

impl Folder {
    pub fn open(path: &Path, access: Access) -> Result<Self> {
        // Only Unix can open a folder.
        let is_held = cfg!(unix) && access == Access::Write;
        let held = if is_held { Some(File::open(path).map_err(Error::io(path))?.into()) } else { None };
        Ok(Self { path: path.to_owned(), held })
    }

    /// A path that leads to no other folder for as long as this lasts, where the system has one.
    pub fn lasting_path(&self) -> PathBuf {
        #[cfg(unix)]
        if let Some(folder) = &self.held {
            let link = Path::new(DESCRIPTORS).join(std::os::fd::AsRawFd::as_raw_fd(&**folder).to_string());
            if link.is_dir() {
                return link;
            }
        }
        self.path.clone()
    }

    /// Whether a writer's folder has been removed, renamed or replaced.
    pub fn is_displaced(&self) -> bool {
        let Some(held) = &self.held else { return false };
        match (held.metadata(), fs::metadata(&self.path)) {
            (Ok(held), Ok(named)) => identity(&held) != identity(&named),
            _ => true,
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.is_displaced() { Err(Error::Displaced(self.path.clone())) } else { Ok(()) }
    }
}

/// A message of RocksDB's, with the folder's name in place of its descriptor.
pub(crate) fn with_folder_named(message: String) -> String {
    let Some((_, rest)) = message.split_once(DESCRIPTORS) else { return message };
    let number: String = rest.chars().take_while(char::is_ascii_digit).collect();
    let link = format!("{DESCRIPTORS}{number}");
    match fs::read_link(&link) {
        Ok(path) => message.replace(&link, &path.to_string_lossy()),
        Err(_) => message,
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_message_names_the_folder_and_not_its_descriptor() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = Folder::open(&temporary.path().canonicalize().unwrap(), Access::Write).unwrap();
        let message = |path: &Path| format!("While appending to {}/000004.log: full", path.display());
        assert_ne!(folder.lasting_path(), folder.path);
        assert_eq!(with_folder_named(message(&folder.lasting_path())), message(&folder.path));
    }
}

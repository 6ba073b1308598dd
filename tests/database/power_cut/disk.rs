//! A file system that promises little more than POSIX does.
//!
//! Until a file is synced, each of its pages, and its length, may be on the disk as they were at any time since its
//! last sync. Until a folder is synced, each change of its names may be lost, though a rename is never lost by half.
//! As on Linux's file systems, syncing a new file also makes its name last.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use fastrand::Rng;

use super::journal::Event;

const PAGE: usize = 4096;

/// A position in [`Disk::nodes`].
type NodeId = usize;
type Names = BTreeMap<OsString, NodeId>;
/// Names that change together, each with what it then stands for.
type Renaming = Vec<(OsString, Option<NodeId>)>;

/// Bytes at an offset, and the file's length after them.
struct Change {
    offset: usize,
    bytes: Vec<u8>,
    length: usize,
}

#[derive(Default)]
struct File {
    synced: Vec<u8>,
    unsynced: Vec<Change>,
}

#[derive(Default)]
struct Folder {
    synced: Names,
    unsynced: Vec<Renaming>,
}

enum Node {
    File(File),
    Folder(Folder),
}

/// Decides what a power cut loses.
pub struct Cut {
    random: Rng,
    /// The chance that something unsynced is not on the disk in its last state.
    loss: f64,
}

impl Cut {
    pub fn new(loss: f64, random: Rng) -> Self {
        Self { random, loss }
    }

    fn losing_nothing() -> Self {
        Self::new(0.0, Rng::with_seed(0))
    }

    /// How many of so many changes to one thing are on the disk.
    fn kept(&mut self, changes: usize) -> usize {
        if changes > 0 && self.random.f64() < self.loss { self.random.usize(..changes) } else { changes }
    }
}

impl File {
    fn length(&self) -> usize {
        self.unsynced.last().map_or(self.synced.len(), |change| change.length)
    }

    fn after(&self, cut: &mut Cut) -> Vec<u8> {
        // What each page has had written to it, in order.
        let mut pages = BTreeMap::<usize, Vec<(usize, &[u8])>>::new();
        for change in &self.unsynced {
            let (mut offset, mut rest) = (change.offset, &change.bytes[..]);
            while !rest.is_empty() {
                let inside = rest.split_off(..rest.len().min(PAGE - offset % PAGE)).unwrap();
                pages.entry(offset / PAGE).or_default().push((offset, inside));
                offset += inside.len();
            }
        }
        let mut content = self.synced.clone();
        for writes in pages.values() {
            for &(offset, bytes) in &writes[..cut.kept(writes.len())] {
                content.resize(content.len().max(offset + bytes.len()), 0);
                content[offset..][..bytes.len()].copy_from_slice(bytes);
            }
        }
        let last = self.unsynced[..cut.kept(self.unsynced.len())].last();
        content.resize(last.map_or(self.synced.len(), |change| change.length), 0);
        content
    }
}

impl Folder {
    fn after(&self, cut: &mut Cut) -> Names {
        let mut names = self.synced.clone();
        for (name, node) in self.unsynced.iter().filter(|_| cut.kept(1) == 1).flatten() {
            match node {
                Some(node) => names.insert(name.clone(), *node),
                None => names.remove(name),
            };
        }
        names
    }
}

pub struct Disk {
    /// The root is the first.
    nodes: Vec<Node>,
}

impl Disk {
    pub fn new() -> Self {
        Self { nodes: vec![Node::Folder(Folder::default())] }
    }

    fn find(&self, path: &Path) -> Option<NodeId> {
        path.iter().try_fold(0, |node, name| match &self.nodes[node] {
            Node::Folder(folder) => folder.after(&mut Cut::losing_nothing()).get(name).copied(),
            Node::File(_) => None,
        })
    }

    fn node(&mut self, path: &Path) -> &mut Node {
        let node = self.find(path).unwrap_or_else(|| panic!("the journal never creates {}", path.display()));
        &mut self.nodes[node]
    }

    fn file(&mut self, path: &Path) -> &mut File {
        let Node::File(file) = self.node(path) else { panic!("{} is a folder", path.display()) };
        file
    }

    fn parent(&mut self, path: &Path) -> &mut Folder {
        let Node::Folder(folder) = self.node(path.parent().unwrap()) else { unreachable!() };
        folder
    }

    fn add(&mut self, path: &Path, node: Node) {
        self.nodes.push(node);
        let entry = entry(path, Some(self.nodes.len() - 1));
        self.parent(path).unsynced.push(vec![entry]);
    }

    fn resize(&mut self, path: &Path, length: usize) {
        self.file(path).unsynced.push(Change { offset: 0, bytes: Vec::new(), length });
    }

    fn sync(&mut self, path: &Path) {
        let creation = path.file_name().map(|_| vec![entry(path, self.find(path))]);
        match self.node(path) {
            Node::Folder(folder) => {
                *folder = Folder { synced: folder.after(&mut Cut::losing_nothing()), unsynced: Vec::new() };
            }
            Node::File(file) => {
                *file = File { synced: file.after(&mut Cut::losing_nothing()), unsynced: Vec::new() };
                let parent = self.parent(path);
                if let Some(position) = parent.unsynced.iter().position(|it| Some(it) == creation.as_ref()) {
                    let (name, node) = parent.unsynced.remove(position).remove(0);
                    // What happened to the name before is then on the disk too.
                    let earlier = &mut parent.unsynced[..position];
                    earlier.iter_mut().for_each(|renaming| renaming.retain(|(other, _)| *other != name));
                    parent.synced.extend(node.map(|node| (name, node)));
                }
            }
        }
    }

    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Create { path, .. } if self.find(&path).is_none() => {
                self.add(&path, Node::File(File::default()))
            }
            Event::Create { path, empties: true } => self.resize(&path, 0),
            Event::CreateFolder(path) => self.add(&path, Node::Folder(Folder::default())),
            Event::Write { path, offset, bytes } => {
                let file = self.file(&path);
                let length = file.length().max(offset + bytes.len());
                file.unsynced.push(Change { offset, bytes, length });
            }
            Event::Resize { path, length } => self.resize(&path, length),
            Event::Rename { from, to } => {
                assert_eq!(from.parent(), to.parent());
                let renaming = vec![entry(&from, None), entry(&to, self.find(&from))];
                self.parent(&from).unsynced.push(renaming);
            }
            Event::Remove(path) => self.parent(&path).unsynced.push(vec![entry(&path, None)]),
            Event::Sync(path) => self.sync(&path),
            Event::Create { .. } | Event::Print(_) => {}
        }
    }

    /// A real folder with what is left after a power cut now.
    pub fn after(&self, cut: &mut Cut) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        self.restore(0, root.path(), cut);
        root
    }

    fn restore(&self, node: NodeId, path: &Path, cut: &mut Cut) {
        match &self.nodes[node] {
            Node::File(file) => std::fs::write(path, file.after(cut)).unwrap(),
            Node::Folder(folder) => {
                std::fs::create_dir_all(path).unwrap();
                folder
                    .after(cut)
                    .into_iter()
                    .for_each(|(name, node)| self.restore(node, &path.join(name), cut));
            }
        }
    }
}

fn entry(path: &Path, node: Option<NodeId>) -> (OsString, Option<NodeId>) {
    (path.file_name().unwrap().to_owned(), node)
}

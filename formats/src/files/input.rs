//! Turns a path or a glob into the things to import.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use hassedb_graph::did_you_mean;
use indexmap::IndexMap;
use xxhash_rust::xxh3::Xxh3;

use super::{Frame, Member, tu_part};
use crate::error::{listed, shown};
use crate::{Error, Options};

/// One thing to import: a file, a zip, the files of a TU set, or a [`Frame`].
#[derive(Clone, Debug)]
pub struct Input {
    path: PathBuf,
    files: Vec<PathBuf>,
}

/// What a path or a glob names, in natural order: `part2` comes before `part10`.
pub fn inputs(pattern: &str) -> Result<Vec<Input>, Error> {
    if Frame::exists(pattern) {
        return Ok(vec![Input { path: pattern.into(), files: Vec::new() }]);
    }
    let paths = if Path::new(pattern).exists() { vec![pattern.into()] } else { matches(pattern)? };
    let mut found = IndexMap::new();
    for path in &paths {
        let input = Input::new(path).map_err(|error| Error::io(path.display(), error))?;
        found.entry(input.files.clone()).or_insert(input);
    }
    if found.keys().any(|files| files.len() > 1) {
        found.retain(|files, _| !files.iter().all(|file| is_clutter(file)));
    }
    Ok(found.into_values().collect())
}

fn matches(pattern: &str) -> Result<Vec<PathBuf>, Error> {
    let visible = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let paths = glob::glob_with(pattern, visible).map_err(|error| Error::in_file(pattern, error.msg))?;
    let mut paths: Vec<_> = paths.collect::<Result<_, _>>().map_err(Error::new)?;
    paths.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
    if !paths.is_empty() {
        return Ok(paths);
    }
    if pattern.contains(['*', '?']) {
        return Err(Error::in_file(pattern, "no file matches"));
    }
    let path = Path::new(pattern);
    let beside = files_in(path.parent().unwrap_or(path)).unwrap_or_default();
    let hint = did_you_mean(&file_name(path), beside.iter().map(|file| file_name(file)));
    Err(Error::in_file(pattern, format!("no such file{hint}")))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// What archivers and publishers put beside the data.
fn is_clutter(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    path.starts_with("__MACOSX") || [".", "readme", "license"].iter().any(|start| name.starts_with(start))
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(if folder.as_os_str().is_empty() { Path::new(".") } else { folder })?;
    let mut files =
        entries.map(|entry| Ok(folder.join(entry?.file_name()))).collect::<io::Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// The files of a folder that belong to TU sets, or to the given one.
fn tu_files(folder: &Path, only: Option<&str>) -> io::Result<Vec<PathBuf>> {
    let mut files = files_in(folder)?;
    files
        .retain(|file| tu_part(&file_name(file)).is_some_and(|(set, _)| only.is_none_or(|only| only == set)));
    let has = |wanted| files.iter().any(|file| tu_part(&file_name(file)).is_some_and(|it| it.1 == wanted));
    Ok(if has("A") && (only.is_none() || has("graph_indicator")) { files } else { Vec::new() })
}

impl Input {
    /// The size of its files on the disk, as far as they can be read.
    pub fn bytes(&self) -> u64 {
        self.files.iter().flat_map(fs::metadata).map(|file| file.len()).sum()
    }

    fn new(path: &Path) -> io::Result<Self> {
        let mut files = Vec::new();
        if path.is_dir() {
            files = tu_files(path, None)?;
            if files.is_empty() {
                let glob = path.join("*");
                return Err(io::Error::other(format!(
                    "the folder holds no TU set (no file NAME_A.txt); to import its files, give '{}'",
                    glob.display()
                )));
            }
        } else if let (Some((set, _)), Some(folder)) = (tu_part(&file_name(path)), path.parent()) {
            files = tu_files(folder, Some(set))?;
        }
        if files.is_empty() {
            files.push(path.to_owned());
        }
        Ok(Self { path: path.to_owned(), files })
    }

    /// Whether it is a [`Frame`], which lies in no file.
    pub fn is_frame(&self) -> bool {
        self.files.is_empty()
    }

    /// The path, as it was given or matched.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The xxh3-128 hash of the raw bytes; for a TU set, of its files in order of name.
    pub fn fingerprint(&self) -> Result<u128, Error> {
        let mut hash = Xxh3::new();
        for file in &self.files {
            hash_file(file, &mut hash).map_err(|error| Error::io(file.display(), error))?;
        }
        Ok(hash.digest128())
    }

    /// The files to read, those inside a zip included. Never empty.
    pub(crate) fn members(&self, options: &Options) -> Result<Vec<Member>, Error> {
        if self.is_frame() {
            return Ok(vec![Member::whole(&self.path, 0)]);
        }
        let mut members = Vec::new();
        for file in &self.files {
            members.extend(Member::all_in(file).map_err(|error| Error::io(file.display(), error))?);
        }
        members.iter_mut().for_each(|member| member.encoding = options.encoding);
        if members.len() > 1 {
            members.retain(|member| !is_clutter(Path::new(member.name())));
        }
        let names = listed(members.iter().map(Member::name));
        if let Some(wanted) = &options.member {
            members.retain(|member| member.is_called(wanted));
            if members.is_empty() {
                return Err(self.error(format!("there is no member {}, only {names}", shown(wanted))));
            }
        }
        if members.is_empty() { Err(self.error("the archive holds no data".into())) } else { Ok(members) }
    }

    /// The one file among `members`.
    pub(crate) fn only(&self, members: Vec<Member>) -> Result<Member, Error> {
        <[Member; 1]>::try_from(members).map(|[member]| member).map_err(|members| {
            let names = listed(members.iter().map(Member::name));
            self.error(format!("there are several files here ({names}); choose with `member: 'NAME'`"))
        })
    }

    fn error(&self, cause: String) -> Error {
        Error::in_file(self.path.display(), cause)
    }
}

fn hash_file(path: &Path, hash: &mut Xxh3) -> io::Result<()> {
    super::member::require_file(path)?;
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    loop {
        let bytes = file.fill_buf()?;
        if bytes.is_empty() {
            return Ok(());
        }
        hash.update(bytes);
        let length = bytes.len();
        file.consume(length);
    }
}

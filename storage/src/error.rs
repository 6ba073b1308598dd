//! What can go wrong in storage.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hassedb_graph::{ErrorKind, GraphId, Interrupted};

use crate::FORMAT_VERSION;

/// The result of a storage operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to open, read or write a database.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("there is no database at {}; a statement that writes, such as IMPORT, creates one", .0.display())]
    Missing(PathBuf),
    #[error("{} exists, but is not a HasseDB database", .0.display())]
    Foreign(PathBuf),
    #[error("{} has format version {found}, but this release reads up to version {FORMAT_VERSION}", .path.display())]
    Version { path: PathBuf, found: u32 },
    #[error("{path} has format version 1, and is open read-only; to upgrade it, open it once for writing, as `hasse {path} -c CHECK` does", path = .0.display())]
    Outdated(PathBuf),
    #[error("{} is locked: {holder} was still writing to it after {} s; try again, or wait longer with SET lock_timeout", .path.display(), .waited.as_secs_f64())]
    Locked { path: PathBuf, holder: String, waited: Duration },
    #[error("{} was removed or replaced during the transaction, which is therefore not committed", .0.display())]
    Displaced(PathBuf),
    #[error("this handle belongs to the process that was forked; open the database again in this one")]
    Forked,
    #[error("the database is open read-only")]
    ReadOnly,
    #[error("this thread already has a transaction open; commit it or roll it back first")]
    Reentrant,
    #[error("the database is damaged: {0}")]
    Damaged(String),
    #[error("{}: {source}", .path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error("the disk of {} is full: {free} bytes are free, and this write needs {needed}", .path.display())]
    Full { path: PathBuf, free: u64, needed: u64 },
    #[error("storage failed: {0}")]
    Engine(String),
    #[error("there is no collection `{name}`{hint}")]
    NoCollection { name: String, hint: String },
    #[error("there is no model `{name}`{hint}")]
    NoModel { name: String, hint: String },
    #[error("the collection `{0}` already exists")]
    CollectionExists(String),
    #[error("there is a model `{0}` already; DROP MODEL it first")]
    ModelExists(String),
    #[error("the collection `{collection}` has no graph with id {id}")]
    NoGraph { collection: String, id: GraphId },
    #[error("`{collection}` holds {} graphs, but this one is {}", kind(*.directed), kind(!*.directed))]
    Directedness { collection: String, directed: bool },
    #[error("`{0}` is a feature, so it is computed and cannot be set")]
    Computed(String),
    #[error("the property `{name}` could be `{known}`; spell it as one of those")]
    Ambiguous { name: String, known: String },
    #[error("{} lies in the folder of the database {}; write it elsewhere", .path.display(), .database.display())]
    InsideDatabase { path: PathBuf, database: PathBuf },
    #[error("{0}")]
    Limit(String),
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
    #[error(transparent)]
    Index(hassedb_graph::Error),
}

fn kind(directed: bool) -> &'static str {
    if directed { "directed" } else { "undirected" }
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    pub(crate) fn damaged(what: impl ToString) -> Self {
        Self::Damaged(what.to_string())
    }

    /// Says more about damage; any other error stays as it is.
    pub(crate) fn reword(self, words: impl FnOnce(String) -> String) -> Self {
        if let Self::Damaged(cause) = self { Self::Damaged(words(cause)) } else { self }
    }
}

impl From<hassedb_graph::stored::DamagedBlock> for Error {
    fn from(cause: hassedb_graph::stored::DamagedBlock) -> Self {
        Self::damaged(cause)
    }
}

impl From<Error> for hassedb_graph::Error {
    fn from(error: Error) -> Self {
        use Error::*;
        let kind = match error {
            Interrupted(cause) => return cause.into(),
            Index(cause) => return cause,
            NoCollection { .. }
            | NoModel { .. }
            | CollectionExists(_)
            | ModelExists(_)
            | NoGraph { .. }
            | Directedness { .. }
            | Reentrant
            | Forked
            | Ambiguous { .. }
            | Computed(_) => ErrorKind::Invalid,
            Limit(_) => ErrorKind::Limit,
            InsideDatabase { .. } => ErrorKind::File,
            Outdated(_) => ErrorKind::Outdated,
            Locked { .. } => ErrorKind::Locked,
            Damaged(_) => ErrorKind::Damaged,
            Missing(_)
            | Displaced(_)
            | Foreign(_)
            | Version { .. }
            | ReadOnly
            | Io { .. }
            | Full { .. }
            | Engine(_) => ErrorKind::Storage,
        };
        Self::new(kind, error)
    }
}

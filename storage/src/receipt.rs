//! The number of the last commit, kept outside RocksDB.
//!
//! RocksDB takes a log or manifest that has lost its end for one that a crash cut short, and opens in an older
//! state without a word. The receipt is written after each commit is on the disk, so a catalog older than it is damage.
//! It also announces each commit beforehand, and so tells readers in other processes when to open RocksDB again.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::process::identity;
use crate::{Error, Result};

/// Two numbers of 20 digits. The length is fixed, so that writing again takes no new space.
const BYTES: usize = 42;
/// How long the open file is trusted to be the one that has its name. Nobody replaces a database faster.
const TRUST: Duration = Duration::from_millis(1);
/// No commit is reported sooner than this after its announcement, so a reader need not look more often.
const NOTICE: Duration = Duration::from_micros(50);

/// The last commit that is known to be on the disk, and the last that may be: the same one, or the next.
#[derive(Clone, Copy, Default)]
struct Commits {
    acknowledged: u64,
    announced: u64,
}

impl Commits {
    fn parse(bytes: &[u8]) -> Option<Self> {
        // A power cut may leave a new file so.
        if bytes.iter().all(|&byte| byte == 0) {
            return Some(Self::default());
        }
        let (first, second) = str::from_utf8(bytes).ok()?.strip_suffix('\n')?.split_once(' ')?;
        let (acknowledged, announced): (u64, u64) = (first.parse().ok()?, second.parse().ok()?);
        let agree = announced.checked_sub(acknowledged).is_some_and(|ahead| ahead <= 1);
        (agree && bytes.len() == BYTES).then_some(Self { acknowledged, announced })
    }
}

pub(crate) struct Receipt {
    path: PathBuf,
    /// With its identity; `None` if there was none.
    file: Option<(File, u64)>,
    /// When the file last had its name.
    checked: Instant,
    /// When it last announced no news.
    quiet: Option<Instant>,
}

impl Receipt {
    /// Opens a file, which need not exist, for reading.
    pub fn open(path: &Path) -> Result<Self> {
        let file = match File::open(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            opened => opened.map(Some),
        };
        file.and_then(|file| Self::new(path, file)).map_err(Error::io(path))
    }

    /// Opens a file for writing, and records a commit in it.
    pub fn create(path: &Path, commit: u64) -> Result<Self> {
        let create = || {
            let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
            let receipt = Self::new(path, Some(file))?;
            let is_new = receipt.bytes()?.1 == 0;
            receipt.record(commit, commit)?;
            if is_new && let Some((file, _)) = &receipt.file {
                file.sync_all()?;
            }
            Ok(receipt)
        };
        create().map_err(Error::io(path))
    }

    fn new(path: &Path, file: Option<File>) -> io::Result<Self> {
        let identified = |file: File| file.metadata().map(|metadata| (file, identity(&metadata)));
        Ok(Self {
            path: path.to_owned(),
            file: file.map(identified).transpose()?,
            checked: Instant::now(),
            quiet: None,
        })
    }

    /// A buffer, and how much of it the file fills.
    fn bytes(&self) -> io::Result<([u8; BYTES + 1], usize)> {
        let mut bytes = [0; BYTES + 1];
        let Some((file, _)) = &self.file else { return Ok((bytes, 0)) };
        (&*file).rewind()?;
        let length = (&*file).read(&mut bytes)?;
        Ok((bytes, length))
    }

    fn commits(&self) -> Result<Commits> {
        // A read beside a write may get a part of each text.
        for _ in 0..10 {
            let (bytes, length) = self.bytes().map_err(Error::io(&self.path))?;
            match Commits::parse(&bytes[..length]) {
                Some(commits) => return Ok(commits),
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        let path = self.path.display();
        Err(Error::Damaged(format!("{path} is unreadable; it holds no data, and may be removed")))
    }

    /// The last commit that is known to be on the disk; 0 if it records none.
    pub fn acknowledged(&self) -> Result<u64> {
        Ok(self.commits()?.acknowledged)
    }

    /// Whether nothing can have followed a commit of the database that this was opened in.
    pub fn is_last(&mut self, commit: u64) -> bool {
        let now = Instant::now();
        if self.quiet.is_some_and(|quiet| now - quiet < NOTICE) {
            return true;
        }
        if self.file.is_none() || now - self.checked > TRUST {
            let named = fs::metadata(&self.path).ok().map(|metadata| identity(&metadata));
            if named != self.file.as_ref().map(|(_, identity)| *identity) {
                return false;
            }
            self.checked = now;
        }
        let is_last = self.commits().is_ok_and(|commits| commits.announced <= commit);
        self.quiet = is_last.then_some(now);
        is_last
    }

    /// Says that a commit is about to be made, and returns when.
    pub fn announce(&self, commit: u64) -> Result<Instant> {
        self.record(commit - 1, commit).map(|()| Instant::now()).map_err(Error::io(&self.path))
    }

    /// Says that it is on the disk, and returns once every reader's next statement will see it.
    pub fn acknowledge(&self, commit: u64, announced: Instant) {
        // The commit stands, with or without its receipt.
        let _ = self.record(commit, commit);
        while announced.elapsed() < NOTICE {
            std::hint::spin_loop();
        }
    }

    /// Not synced: after a power cut older numbers do no harm.
    fn record(&self, acknowledged: u64, announced: u64) -> io::Result<()> {
        let (file, _) = self.file.as_ref().ok_or(ErrorKind::NotFound)?;
        (&*file).rewind()?;
        (&*file).write_all(format!("{acknowledged:020} {announced:020}\n").as_bytes())
    }
}

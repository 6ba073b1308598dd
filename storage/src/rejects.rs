//! Records that an import could not read, kept beside the collection that they were meant for.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::disk::{Disk, File};
use crate::{Collection, Result, Snapshot, codec};

const BATCH_BYTES: usize = 8 << 20;

/// A record that was set aside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reject {
    /// The file that held it.
    pub file: String,
    /// The line on which it starts, from 1.
    pub line: u64,
    /// Its position among the file's records, from 0.
    pub record: u64,
    /// The whole record.
    pub text: String,
    /// What is wrong with it.
    pub reason: String,
}

impl Snapshot {
    /// The records that a collection's imports set aside, in batches.
    pub fn rejects(&self, collection: &Collection) -> impl Iterator<Item = Result<Vec<Reject>>> {
        collection.rejects.iter().map(|file| codec::decode(&self.disk.read(file, 0)?))
    }
}

/// Writes rejects as they come, a batch to a file.
#[derive(Default)]
pub(crate) struct RejectWriter {
    batch: Vec<Reject>,
    bytes: usize,
    files: Vec<Arc<File>>,
}

impl RejectWriter {
    pub fn push(&mut self, reject: Reject, disk: &Disk) -> Result<()> {
        self.bytes += size_of::<Reject>() + reject.file.len() + reject.text.len() + reject.reason.len();
        self.batch.push(reject);
        if self.bytes >= BATCH_BYTES { self.flush(disk) } else { Ok(()) }
    }

    fn flush(&mut self, disk: &Disk) -> Result<()> {
        if !self.batch.is_empty() {
            self.files.push(disk.write(vec![codec::encode(&self.batch)])?);
        }
        self.batch.clear();
        self.bytes = 0;
        Ok(())
    }

    pub fn finish(mut self, disk: &Disk) -> Result<Vec<Arc<File>>> {
        self.flush(disk).map(|()| self.files)
    }
}

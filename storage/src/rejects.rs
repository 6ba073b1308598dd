//! Records that an import could not read, kept beside the collection that they were meant for.

use serde::{Deserialize, Serialize};

use crate::{Collection, Result, Snapshot, Transaction, codec};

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

impl Transaction {
    /// Adds to the records that a collection's imports set aside.
    pub fn add_rejects(&mut self, name: &str, rejects: &[Reject]) -> Result<()> {
        let file = self.state.disk.write(vec![codec::encode(&rejects)])?;
        self.collection(name)?.rejects.push(file);
        Ok(())
    }
}

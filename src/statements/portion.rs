//! Divides the files of an import among shards.

use hassedb_formats::Input;
use hassedb_query::Shard;

/// What one database takes of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Portion {
    Nothing,
    Whole,
    /// Each record whose number leaves this remainder.
    Dealt {
        remainder: u64,
        shards: u64,
    },
}

impl Portion {
    /// A shard gets a run of whole files with its share of the bytes. A file too large for that is dealt out,
    /// as all are if each shard must see `every_record`.
    pub fn of(inputs: &[Input], shard: Option<&Shard>, every_record: bool) -> Vec<Self> {
        let Some(&Shard { number, count, .. }) = shard else { return vec![Self::Whole; inputs.len()] };
        let (number, shards) = (number as u64, count as u64);
        let sizes: Vec<_> = inputs.iter().map(|input| input.bytes().max(1)).collect();
        let share = sizes.iter().sum::<u64>().div_ceil(shards);
        let is_dealt = |size: u64| every_record || size > share + share / 2;
        let (whole, mut before) = (sizes.iter().filter(|&&size| !is_dealt(size)).sum::<u64>(), 0);
        let portion = |(position, &size): (u64, &u64)| {
            if is_dealt(size) {
                return Self::Dealt { remainder: (number + position) % shards, shards };
            }
            let middle = before + size / 2;
            before += size;
            if middle / whole.div_ceil(shards) == number { Self::Whole } else { Self::Nothing }
        };
        (0..).zip(&sizes).map(portion).collect()
    }

    pub fn holds(self, record: u64) -> bool {
        match self {
            Self::Nothing => false,
            Self::Whole => true,
            Self::Dealt { remainder, shards } => record % shards == remainder,
        }
    }
}

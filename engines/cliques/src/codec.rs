//! A [`Lift`] as bytes.
//!
//! Every number is an unsigned LEB128. They are: the format's version, the node count, the largest size
//! looked for, and the number of layers; then for each layer from size 2, its number of cliques and their
//! facets. A facet is the zigzag-coded difference from the same facet of the clique before, mostly one byte.

use hassedb_graph::varint::{put, take};

use crate::{Error, Lift, Result};

const VERSION: u64 = 1;

impl Lift {
    /// The lift as bytes. Equal lifts give equal bytes, on every machine.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.heap_size() / 3);
        for number in [VERSION, self.node_count as u64, self.max_size as u64, self.layers.len() as u64] {
            put(&mut bytes, number);
        }
        for (size, layer) in (2..).zip(&self.layers) {
            put(&mut bytes, (layer.len() / size) as u64);
            for (at, &facet) in layer.iter().enumerate() {
                let step = i64::from(facet) - at.checked_sub(size).map_or(0, |before| layer[before].into());
                put(&mut bytes, (step << 1 ^ step >> 63) as u64);
            }
        }
        bytes
    }

    /// Reads what [`Self::encode`] wrote. Other bytes give [`Error::Damaged`], or some lift that is safe to use.
    pub fn decode(mut bytes: &[u8]) -> Result<Self> {
        read_lift(&mut bytes).filter(|_| bytes.is_empty()).ok_or(Error::Damaged)
    }
}

fn read_lift(bytes: &mut &[u8]) -> Option<Lift> {
    if take(bytes)? != VERSION {
        return None;
    }
    let node_count = u32::try_from(take(bytes)?).ok()? as usize;
    let (max_size, depth) = (usize::try_from(take(bytes)?).ok()?, usize::try_from(take(bytes)?).ok()?);
    if !(1..max_size).contains(&depth) {
        return None;
    }

    let mut layers = Vec::new();
    let mut facet_count = node_count;
    for size in 2..=depth + 1 {
        let count = u32::try_from(take(bytes)?).ok()? as usize;
        let length = count.checked_mul(size).filter(|&length| length <= bytes.len())?;
        let mut layer = Vec::<u32>::with_capacity(length);
        for at in 0..length {
            let coded = take(bytes)?;
            let step = (coded >> 1) as i64 ^ -((coded & 1) as i64);
            let facet = step.checked_add(at.checked_sub(size).map_or(0, |before| layer[before].into()))?;
            layer.push(u32::try_from(facet).ok().filter(|&facet| (facet as usize) < facet_count)?);
        }
        layers.push(layer);
        facet_count = count;
    }
    Some(Lift { node_count, max_size, layers })
}

//! The bytes of a stored model: a version, then its fields in bincode.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

const VERSION: u8 = 1;

pub(crate) fn encode(model: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec((VERSION, model), bincode::config::standard()).expect("lengths are known")
}

/// `is_sound` must vouch for all that using the model takes for granted.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8], is_sound: impl FnOnce(&T) -> bool) -> Result<T> {
    let [VERSION, fields @ ..] = bytes else { return Err(Error::Damaged) };
    match bincode::serde::decode_from_slice(fields, bincode::config::standard()) {
        Ok((model, used)) if used == fields.len() && is_sound(&model) => Ok(model),
        _ => Err(Error::Damaged),
    }
}

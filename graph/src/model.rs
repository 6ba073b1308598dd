//! The bytes of a stored model: a version, then bincode with variable-length integers.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Changes whenever a model's fields, or the order in which a network takes its weights, change.
const VERSION: u8 = 1;
const MAX_BYTES: usize = 1 << 31;

/// The bytes of a model.
pub fn encode(model: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec((VERSION, model), bincode::config::standard())
        .expect("a model's lists have known lengths")
}

/// Reads what [`encode`] wrote, or says what is wrong with it.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, &'static str> {
    let Some((&VERSION, body)) = bytes.split_first() else {
        return Err("the weights are of an unknown version");
    };
    match bincode::serde::decode_from_slice(body, bincode::config::standard().with_limit::<MAX_BYTES>()) {
        Ok((model, used)) if used == body.len() => Ok(model),
        _ => Err("the weights cannot be read"),
    }
}

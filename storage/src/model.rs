//! Trained models: a record in the catalog, and weights in a file.

use std::sync::Arc;

use hassedb_graph::did_you_mean;
use serde::{Deserialize, Serialize};

use crate::disk::File;
use crate::{Error, Pages, Result, Snapshot, Transaction};

/// How a model came to be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Training {
    /// Who can read its weights.
    pub kind: String,
    /// The call that trained it, with every argument.
    pub settings: String,
    /// What training measured.
    pub metrics: Vec<(String, f64)>,
}

/// A stored model. It never changes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    /// How it came to be.
    pub training: Training,
    pub(crate) weights: Arc<File>,
}

impl Model {
    /// A number that tells it from every other model, even a later one of the same name.
    pub fn token(&self) -> u64 {
        self.weights.token
    }

    /// The compressed size of its weights.
    pub fn bytes(&self) -> u64 {
        self.weights.bytes
    }
}

impl Snapshot {
    /// Every model, in order of name.
    pub fn models(&self) -> impl Iterator<Item = (&str, &Model)> {
        self.catalog.models.iter().map(|(name, model)| (name.as_str(), model))
    }

    /// The model with this name.
    pub fn model(&self, name: &str) -> Result<&Model> {
        let models = &self.catalog.models;
        models
            .get(name)
            .ok_or_else(|| Error::NoModel { name: name.into(), hint: did_you_mean(name, models.keys()) })
    }

    /// A model's weights, as `decode` makes them; cached.
    pub fn weights<T: Send + Sync + 'static, E: From<Error>>(
        &self,
        model: &Model,
        decode: impl FnOnce(&[u8]) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let pages = Pages { disk: &self.disk, file: &model.weights };
        let decoded =
            pages.get(0, |(_, size)| *size, |bytes| Ok::<_, E>((Arc::new(decode(bytes)?), bytes.len())))?;
        Ok(decoded.0.clone())
    }

    /// Fails if the weights of any model cannot be read.
    pub fn check_models(&self) -> Result<()> {
        self.models().try_for_each(|(_, model)| self.disk.read(&model.weights, 0).map(drop))
    }
}

impl Transaction {
    /// Stores a model under a name.
    pub fn set_model(&mut self, name: &str, training: Training, weights: Vec<u8>) -> Result<()> {
        let weights = self.state.disk.write(vec![weights])?;
        self.catalog().models.insert(name.to_owned(), Model { training, weights });
        Ok(())
    }

    /// Removes a model.
    pub fn remove_model(&mut self, name: &str) -> Result<()> {
        self.state.model(name)?;
        self.catalog().models.remove(name);
        Ok(())
    }
}

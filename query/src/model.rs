//! What procedures that learn need of the database: collections to learn from, and models to keep and use.

use std::sync::{Arc, Mutex, PoisonError};

use hassedb_search::SearchContext;
use hassedb_storage::{Training, Transaction};

use crate::procedure::shown;
use crate::shard::unsplittable;
use crate::{Arguments, Error, GraphRef, Result};

/// The models that a statement has trained, until its transaction takes them.
#[derive(Debug, Default)]
pub struct Trained(Mutex<Vec<(String, Training, Vec<u8>)>>);

impl Trained {
    /// Stores the models, and returns their names.
    pub fn store(self, transaction: &mut Transaction) -> Result<Vec<String>> {
        let models = self.0.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter();
        let store = |(name, training, weights): (String, _, _)| {
            transaction.set_model(&name, training, weights)?;
            Ok(name)
        };
        models.map(store).collect()
    }
}

impl Arguments<'_> {
    /// Every graph of the collection that an argument names, in order of id.
    pub fn graphs(&self, argument: &str) -> Result<Vec<GraphRef>> {
        let mut graphs = Vec::new();
        for member in self.segments(argument)? {
            let rows = member.segment().into_iter().flat_map(|segment| segment.live_rows().into_ones());
            graphs.extend(rows.map(|row| member.sibling(row)));
        }
        Ok(graphs)
    }

    /// The [first graph](GraphRef::first_of) of each segment of that collection, which gives the segment.
    pub fn segments(&self, argument: &str) -> Result<Vec<GraphRef>> {
        let (snapshot, name) = (self.context.data()?, self.get::<String>(argument)?);
        if self.context.is_sharded(&name) {
            return Err(unsplittable(format_args!(
                "`{}` needs all of `{name}` at once; run it on a replicated collection or in one database",
                self.signature.name
            )));
        }
        snapshot
            .segments(snapshot.collection(&name)?)
            .map(|segment| Ok(GraphRef::first_of(segment?)))
            .collect()
    }

    /// What a search needs to ask the indexes, and how far it may rely on them.
    pub fn search(&self) -> SearchContext<'_> {
        self.context.search()
    }

    /// Runs `work` on the statement's threads, which then serve all the parallel work inside it.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.context.threads.install(work)
    }

    /// The stored model that an argument names, which must be of one of `kinds`. `decode` runs once.
    pub fn model<T: Send + Sync + 'static>(
        &self,
        argument: &str,
        kinds: &[&str],
        decode: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<Arc<T>> {
        let (snapshot, name) = (self.context.data()?, self.get::<String>(argument)?);
        let model = snapshot.model(&name)?;
        if !kinds.contains(&model.training.kind.as_str()) {
            let (procedure, kind, wanted) = (&self.signature.name, &model.training.kind, kinds.join(" or "));
            return Err(Error::invalid(format!(
                "`{procedure}` needs a model of kind {wanted}, but `{name}` is of kind {kind}"
            )));
        }
        snapshot.weights(model, decode)
    }

    /// What stands for that model among the arguments of an index.
    pub fn model_token(&self, argument: &str) -> Result<u64> {
        Ok(self.context.data()?.model(&self.get::<String>(argument)?)?.token())
    }

    /// Keeps a model if the statement succeeds. The signature must say [`stores_model`](crate::Signature::stores_model).
    pub fn store_model(
        &self,
        name: &str,
        kind: &str,
        metrics: &[(String, f64)],
        weights: Vec<u8>,
    ) -> Result<()> {
        let given = self.signature.parameters.iter().zip(self.values);
        let given: Vec<_> = given.map(|((name, _), value)| format!("{name}: {}", shown(value))).collect();
        let settings = format!("{}({})", self.signature.name, given.join(", "));
        let training = Training { kind: kind.to_owned(), settings, metrics: metrics.to_vec() };
        let mut trained = self.trained()?.0.lock().unwrap_or_else(PoisonError::into_inner);
        trained.push((name.to_owned(), training, weights));
        Ok(())
    }

    /// Fails, before any training, if the model that this call names could not be kept.
    pub(crate) fn check_model_name(&self) -> Result<()> {
        let (name, trained) = (self.get::<String>("name")?, self.trained()?);
        let trained = trained.0.lock().unwrap_or_else(PoisonError::into_inner);
        if self.context.data()?.model(&name).is_ok() || trained.iter().any(|(other, ..)| *other == name) {
            return Err(hassedb_storage::Error::ModelExists(name).into());
        }
        Ok(())
    }

    fn trained(&self) -> Result<&Trained> {
        self.context.trained.ok_or_else(|| {
            let name = &self.signature.name;
            Error::invalid(format!(
                "`{name}` stores a model, so it must be a statement of its own: CALL {name}(...)"
            ))
        })
    }
}

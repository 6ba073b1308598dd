//! Training and models.

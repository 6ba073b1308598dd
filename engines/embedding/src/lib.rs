//! Embeddings of nodes and graphs from random walks.

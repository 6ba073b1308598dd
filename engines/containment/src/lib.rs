//! Exact subgraph containment for HasseDB: order embedding, dominance index and verifier.

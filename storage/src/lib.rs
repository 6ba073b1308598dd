//! Catalog, segments and commits of HasseDB.

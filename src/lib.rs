//! HasseDB.

//! The file formats that HasseDB reads and writes.

//! The query language of HasseDB: parser, planner and executor.

//! The one path into a record: load, decide, commit.

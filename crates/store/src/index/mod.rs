//! The index is one table, `tags`, with a row for each (tag, entry) pair. It is written in sorted batches.
//!
//! On PostgreSQL a batch is one commit's changes, and a round trip costs more than the lookup it carries, so busy
//! scopes are [cached](cache). On SQLite the cost is the pages that a commit touches, so changes wait in a
//! [backlog] until many share each page.

pub(crate) mod backlog;
pub(crate) mod cache;
pub(crate) mod overlay;
pub(crate) mod table;

//! What one resource or component states, before it becomes a write.

use chartgate_core::{Content, Kind, Status};

use crate::Item;

/// What a resource, or one of its components, says.
pub(super) struct Statement {
    pub content: Content,
    pub status: Option<Status>,
    /// It says that the thing did not happen.
    pub denies: bool,
    /// For a component: its index, and the key that identifies it within its resource.
    pub part: Option<(usize, String)>,
    pub unclear: Vec<String>,
}

pub(super) type ReadResult = Result<Statement, Item>;

/// The status that `code` names for this kind of fact; none for `unknown`.
pub(super) fn status(kind: Kind, code: Option<&str>) -> Result<Option<Status>, Item> {
    let known = code.filter(|code| *code != "unknown").map(|code| Status::parse(kind, code));
    known.map(|status| status.ok_or_else(|| Item::error("its status is not one of FHIR R4's"))).transpose()
}

pub(super) fn no_code() -> Item {
    Item::error("its code has no text, display or code")
}

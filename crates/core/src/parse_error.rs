//! The error for text that is not a role, a purpose or a document id.

/// Why text could not be parsed. It never repeats the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// It is not a [`Role`](crate::Role) that a credential can have.
    #[error("a role is one of {expected}")]
    Role {
        /// The valid names, separated by commas.
        expected: String,
    },
    /// It is not a [`Purpose`](crate::Purpose).
    #[error("a purpose is one of {expected}")]
    Purpose {
        /// The valid names, separated by commas.
        expected: String,
    },
    /// It is not a [`DocumentId`](crate::DocumentId).
    #[error("a document id looks like doc-17")]
    DocumentId,
}

//! What is wrong with a policy, and where.

use std::ops::Range;

/// A mistake in a policy's text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}\n  {source_line}")]
pub struct PolicyError {
    /// The line number, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
    /// The text of that line.
    pub source_line: String,
}

impl PolicyError {
    pub(super) fn at(text: &str, span: Range<usize>, message: &str) -> Self {
        let before = text.get(..span.start).unwrap_or(text);
        let line = before.matches('\n').count() + 1;
        Self {
            line,
            column: before.rsplit('\n').next().map_or(0, |start| start.chars().count()) + 1,
            message: message.trim().to_owned(),
            source_line: text.lines().nth(line - 1).unwrap_or_default().to_owned(),
        }
    }
}

//! A claim as its sender gave it, and the JSON scalars that its fields are read from.

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use super::{Claim, Statement};
use crate::{Finding, Person};

/// One claim of a file, or why it could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Submitted {
    /// Its `id`, or else its place in the file, from 1.
    pub id: String,
    /// The claim, or a `claim-malformed` finding that says what is wrong with it.
    pub claim: Result<Claim, Finding>,
    /// What it says, if its `kind` is not `lab`. Then `claim` is an error, since a report's rows cannot prove it.
    pub statement: Option<Result<Statement, Finding>>,
    /// The person whom the claim says the result belongs to.
    pub subject: Option<Person>,
    /// Its members that are no field of a claim, under the sender's own names.
    pub ignored: Vec<String>,
}

impl Submitted {
    pub(super) fn new(id: String, claim: Result<Claim, Finding>) -> Self {
        Self { id, claim, statement: None, subject: None, ignored: Vec::new() }
    }
}

impl From<Claim> for Submitted {
    fn from(claim: Claim) -> Self {
        Self::new(String::new(), Ok(claim))
    }
}

/// A serde helper for JSON: a string, or a number with its digits kept. Null and blank are `None`.
pub fn scalar<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let raw = Box::<RawValue>::deserialize(deserializer)?;
    scalar_text(raw).ok_or_else(|| de::Error::custom("expected a string, a number or null"))
}

pub(super) fn scalar_text(raw: Box<RawValue>) -> Option<Option<String>> {
    let mut text = String::from(Box::<str>::from(raw));
    match text.as_bytes().first()? {
        b'n' => return Some(None),
        b'-' | b'0'..=b'9' => {}
        b'"' if !text.contains('\\') => {
            text.pop();
            text.remove(0);
        }
        _ => text = serde_json::from_str(&text).ok()?,
    }
    if text.trim().len() < text.len() {
        text = text.trim().to_owned();
    }
    Some(Some(text).filter(|text| !text.is_empty()))
}

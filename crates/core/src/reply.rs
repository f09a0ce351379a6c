//! People's replies to the reader's questions, as they are stored with a document.

use chartgate_evidence::{Question, Reply};
use chartgate_reader::Rect;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A reply as it is stored with a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StoredReply {
    /// What the person said.
    #[serde(flatten)]
    pub reply: Reply,
    /// The source name of the person who replied.
    pub by: String,
    /// When they replied.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub at: Timestamp,
    /// The id of the reply, remembered for the whole laboratory, that this was copied from. Changing that one changes
    /// this too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remembered: Option<u64>,
    /// It was given for another report, and nobody has looked at this one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inherited: bool,
}

/// A row that a reply applies to. After the reply "not results" the report no longer has the row, so this is its only
/// trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AnsweredRow {
    /// The question's id.
    pub question: String,
    /// The row, for display.
    #[serde(flatten)]
    pub row: QuestionRow,
    /// The box around its value, by which it is matched with facts.
    pub value: Rect,
}

/// A row that a question is about, for display.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct QuestionRow {
    /// The page number, from 1.
    pub page: u32,
    /// The row's printed words.
    pub text: String,
    /// The box around the whole row.
    pub bounds: Rect,
}

impl QuestionRow {
    /// Takes the page, words and box of a report's row.
    pub fn of(row: &chartgate_evidence::Row) -> Self {
        Self { page: row.page, text: row.text.clone(), bounds: row.boxes.row }
    }
}

/// A question's id. It is a hash, so it can appear in a command, URL or log without exposing the report's words.
pub fn question_id(question: &Question) -> String {
    let mut digest = crate::sha256_hex(question.key().as_bytes());
    digest.truncate(10);
    digest
}

/// A reply in a few words: `results (urine)`.
pub fn describe_reply(reply: &Reply) -> String {
    match reply {
        Reply::Results { specimen: Some(specimen) } => format!("results ({specimen})"),
        Reply::Results { specimen: None } => "results".into(),
        Reply::NotResults => "not results".into(),
    }
}

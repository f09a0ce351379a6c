//! What the reader asks a person about a block or a column that it cannot prove, and what they may reply.

use std::collections::BTreeMap;

use chartgate_reader::Rect;
use chartgate_terms::fold;
use serde::{Deserialize, Serialize};

/// A question for a person: whether the rows under one heading or column title are this patient's results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// Whether it is about a block or a column.
    pub about: About,
    /// The heading or the column's title, as printed. It is empty for a column that has none.
    pub words: String,
    /// The page that has the heading or title.
    pub page: u32,
    /// The box around the heading or title.
    pub bounds: Rect,
    /// The words contain a date or may name a person, so the reply must not be reused for the laboratory's other
    /// reports.
    pub one_off: bool,
    /// The reply that this reading follows. With none, the question is open and its rows are held.
    pub reply: Option<Reply>,
}

/// What a [`Question`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum About {
    /// The rows under a heading.
    Block,
    /// The values under a column title.
    Column,
}

/// A person's reply to a [`Question`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "reply")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Reply {
    /// They are this patient's results. With no specimen, the usual proof of the specimen still applies.
    Results {
        /// What they were measured in, such as `urine`.
        specimen: Option<String>,
    },
    /// They are something else, such as goals or a control's values, and give no rows.
    NotResults,
}

/// Replies by [`Question::key`].
pub type Replies = BTreeMap<String, Reply>;

impl Question {
    /// The same for the same words in any report, whatever their case and spacing.
    pub fn key(&self) -> String {
        match self.about {
            About::Block => format!("block:{}", fold(&self.words)),
            About::Column => format!("column:{}", fold(&self.words)),
        }
    }

    /// The question as a sentence.
    pub fn text(&self) -> String {
        match (self.about, self.words.as_str()) {
            (About::Block, words) => {
                format!("Are the rows under \"{words}\" this patient's results, and of which specimen?")
            }
            (About::Column, "") => "Are the figures in the column with no title this patient's results?".into(),
            (About::Column, words) => format!("Are the figures in the column \"{words}\" this patient's results?"),
        }
    }
}

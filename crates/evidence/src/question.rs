//! What the reader asks a person about a block or a column that it cannot prove, and what they may reply.

use std::collections::BTreeMap;

use chartgate_reader::Rect;
use chartgate_terms::fold;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub about: About,
    /// The heading or the column's title, as printed. It is empty for a column that has none.
    pub words: String,
    pub page: u32,
    pub bounds: Rect,
    /// The words hold a date or may name a person, so the reply is not one for the laboratory's other reports.
    pub one_off: bool,
    /// The reply that this reading follows. With none, the question is open and its rows are held.
    pub reply: Option<Reply>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum About {
    Block,
    Column,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "reply")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Reply {
    /// They are this patient's results. With no specimen, the usual proof of the specimen still applies.
    Results {
        specimen: Option<String>,
    },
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

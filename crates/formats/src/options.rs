//! The settings for an import, and the callback that receives its items.

use std::io;

use chartgate_evidence::Answers;
use encoding_rs::Encoding;

use crate::{Item, Place};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The patient to use for items that name none.
    pub patient: Option<String>,
    /// That patient's confirmed names, for telling their rows in a table from other people's.
    pub names: Vec<String>,
    /// The titles of table columns that a person has said to ignore.
    pub ignored_columns: Vec<String>,
    /// Import what is marked as test or training data, and do not skip it.
    pub test_data: bool,
    /// For text that is not UTF-8 and has no byte-order mark.
    pub encoding: Option<&'static Encoding>,
    /// For tables that do not settle their own date order or decimal mark.
    pub answers: Answers,
}

/// Receives one item. It returns an error to stop the reading.
pub(crate) type Emit<'a> = dyn FnMut(Place, Option<String>, Item) -> io::Result<()> + 'a;

//! The verifier. An entry is proved when its section is understood, every word of it is explained, and nothing else
//! in the document says otherwise.

mod contents;
mod drug_mentions;
mod orders;
mod other_mentions;
mod section;
mod status;
mod whole;

use std::ops::Range;
use std::sync::OnceLock;

use chartgate_evidence::Finding;
use chartgate_evidence::claim::Kind;

pub use self::contents::Contents;
pub use self::drug_mentions::regimen_after;
use self::orders::Order;
pub use self::other_mentions::{later_result, values_after};
pub use self::section::is_superseded;
pub use self::status::starts_ahead;
use crate::codes::{ITEM_CONTRADICTED, SECTION_UNPROVED};
use crate::entries::Entry;
use crate::grammar::Status;

/// A thing that is named more often than this is held, so that the work stays in proportion to the document.
const MENTIONS_MAX: usize = 500;

/// Proves each entry when it is first asked about.
#[derive(Debug)]
pub struct Verifier {
    pub contents: Contents,
    orders: OnceLock<Vec<Order>>,
    findings: Vec<OnceLock<Vec<Finding>>>,
}

impl Verifier {
    pub fn new(contents: Contents) -> Self {
        Self { findings: vec![OnceLock::new(); contents.entries.len()], orders: OnceLock::new(), contents }
    }

    pub fn status(&self, entry: &Entry) -> Option<Status> {
        status::status(&self.contents, entry)
    }

    /// Why the entry is not proved.
    pub fn findings(&self, at: usize) -> &[Finding] {
        self.findings[at].get_or_init(|| {
            let (contents, entry) = (&self.contents, &self.contents.entries[at]);
            let status = self.status(entry);
            let mut findings = whole::check(contents, entry, status);
            findings.extend(section::check(contents, entry, status));
            findings.extend(
                contents
                    .damage
                    .iter()
                    .map(|why| SECTION_UNPROVED.says(format!("{why}. What is missing may change it."))),
            );
            findings.extend(self.contradiction(entry, status));
            findings
        })
    }

    fn contradiction(&self, entry: &Entry, status: Option<Status>) -> Option<Finding> {
        let contents = &self.contents;
        if entry.kind == Kind::Lab {
            return None;
        }
        let mut mentions = contents.words.about(entry.kind, entry.reading.name_tokens());
        mentions.retain(|name| !entry.tokens.contains(&name.start));
        if mentions.len() > MENTIONS_MAX {
            return Some(
                ITEM_CONTRADICTED.says(format!("It is named more than {MENTIONS_MAX} times, too often to check.")),
            );
        }
        let cited = |words: Range<usize>| ITEM_CONTRADICTED.says(format!("{} too.", contents.cite(&words)));
        if entry.kind == Kind::Medication {
            let named = mentions.iter().find_map(|name| drug_mentions::objection(contents, entry, status, name.start));
            let orders = || {
                self.orders.get_or_init(|| orders::orders(contents)).iter().filter(|_| status != Some(Status::Stopped))
            };
            let unnamed = || orders().find_map(|order| order.against(entry)).map(|words| (words, "status"));
            return named.or_else(unnamed).map(|(words, field)| cited(words).on(field));
        }
        let named = mentions.into_iter().find_map(|name| other_mentions::objection(contents, entry, status, name));
        let denied =
            || (entry.kind == Kind::Allergy).then(|| other_mentions::denial_of_allergies(contents, entry)).flatten();
        named.or_else(denied).map(cited)
    }
}

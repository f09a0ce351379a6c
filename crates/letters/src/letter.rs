//! A letter that has been read: its items, and claims against them.

use std::sync::OnceLock;

use chartgate_evidence::claim::Statement;
use chartgate_evidence::{Answers, Claim, Finding};
use chartgate_reader::Document;
use chartgate_terms::fold;
use foldhash::HashSet;

use crate::claim::{self, Claimed, Outcome};
use crate::codes::ITEM_OMITTED;
use crate::item::{Item, ItemFields};
use crate::proof::{Contents, Verifier};
use crate::quotes::Quotable;

/// A document read as lists, tables and sentences. Items are proved when first needed, so reuse it for many claims.
#[derive(Debug)]
pub struct Letter {
    verifier: Verifier,
    quotable: OnceLock<[Quotable; 2]>,
}

impl Letter {
    /// Reads a document's visible words. `answers` settle dates and numbers that it leaves open.
    pub fn read(document: &Document, answers: &Answers) -> Self {
        Self { verifier: Verifier::new(Contents::read(document, answers)), quotable: OnceLock::new() }
    }

    /// The date that the document gives for itself, in ISO form. An item's status is its status on that day.
    pub fn date(&self) -> Option<&str> {
        self.verifier.contents.date.as_ref().map(|when| when.0.as_str())
    }

    /// Everything that it lists, proved or not, in reading order and with its number.
    pub fn items(&self) -> impl Iterator<Item = (usize, Item)> {
        let entries = self.verifier.contents.entries.iter().enumerate();
        entries.filter(|(_, entry)| !entry.is_variant).filter_map(|(at, _)| Some((at, self.item(at)?)))
    }

    /// The item that has this number.
    pub fn item(&self, at: usize) -> Option<Item> {
        let contents = &self.verifier.contents;
        let entry = contents.entries.get(at)?;
        let tokens = contents.tokens(&entry.tokens);
        let heading = contents.text.show(contents.heading(entry.part));
        Some(Item {
            fields: ItemFields::of(entry, self.verifier.status(entry)),
            excerpt: contents.text.excerpt(tokens),
            section: Some(heading.trim_end_matches([':', ' ']).to_owned()).filter(|heading| !heading.is_empty()),
            scanned: contents.text.is_scanned(tokens),
            findings: self.verifier.findings(at).to_vec(),
        })
    }

    /// Checks a claim about a medication, an allergy, a diagnosis, a vaccination or a treatment.
    pub fn check(&self, statement: &Statement) -> Outcome {
        self.judge(&Claimed::of_statement(statement))
    }

    /// Checks a claim about a result or a vital sign.
    pub fn check_result(&self, claim: &Claim) -> Outcome {
        self.judge(&Claimed::of_result(claim))
    }

    /// A note for each listed thing, other than a result, that none of these items names.
    pub fn omitted(&self, claimed_items: impl IntoIterator<Item = usize>) -> Vec<Finding> {
        let contents = &self.verifier.contents;
        let key = |entry: &crate::entries::Entry| (entry.kind, fold(entry.name()));
        let mut seen: HashSet<_> =
            claimed_items.into_iter().filter_map(|at| contents.entries.get(at)).map(key).collect();
        let is_listed = |entry: &&crate::entries::Entry| {
            entry.section.kind() == Some(entry.kind) && entry.reading.measurement.is_none() && !entry.is_variant
        };
        let left = contents.entries.iter().filter(is_listed).filter(|entry| seen.insert(key(entry)));
        left.map(|entry| {
            ITEM_OMITTED.says(format!("{}.", contents.cite(&entry.tokens).replacen(" has ", " also has ", 1)))
        })
        .collect()
    }

    fn judge(&self, claimed: &Claimed<'_>) -> Outcome {
        let quoted = claimed.quote.map(|quote| {
            let orders =
                self.quotable.get_or_init(|| [false, true].map(|it| Quotable::of(&self.verifier.contents.text, it)));
            Vec::from_iter(orders.iter().flat_map(|words| words.find(quote)))
        });
        claim::check(&self.verifier, claimed, quoted.as_deref())
    }
}

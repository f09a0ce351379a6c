//! A fact: one real result, order or condition, with everything that vouches for it.

use chartgate_evidence::{Boxes, Row};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use serde::{Deserialize, Serialize};

use crate::{Content, DocumentId, Extractor, FactId, Kind, Meaning, Purpose, Status, When, Write};

/// One result, order, diagnosis, procedure or allergy in a patient's record. Only [`decide`](crate::decide) creates
/// one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "UnvalidatedFact")]
pub struct Fact {
    pub(crate) id: FactId,
    pub(crate) state: State,
    /// Never empty. The strongest is first, and the fact shows its values.
    pub(crate) supports: Vec<Support>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) replaces: Option<FactId>,
}

/// Whether a fact is still in force. Facts that are not stay in the history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum State {
    /// It is in force.
    Current,
    /// A later version replaced it.
    Superseded {
        /// The fact that replaced it.
        by: FactId,
    },
    /// `by` is the source that took it back, if one did.
    Withdrawn {
        /// Why, in words for people.
        reason: String,
        /// The source or reviewer that withdrew it. `None` if it only lost its supports.
        by: Option<String>,
        /// It was withdrawn only because its row no longer proves it. It returns if the row proves it again.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        unproved: bool,
        /// The decision that admitted it was undone, so its row can be decided again.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        undone: bool,
    },
}

/// One source's statement of a fact. A fact has several when several sources or documents report it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct Support {
    /// The ledger entry that admitted this support.
    pub entry: u64,
    /// When it was admitted.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub at: Timestamp,
    /// What kind of proof it has.
    pub basis: Basis,
    /// Who sent it, or the reviewer who approved it.
    pub source: String,
    /// What the source sent, or what the page says.
    pub write: Write,
    /// What the write's names and codes resolve to.
    pub meaning: Meaning,
    /// The document that it cites, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Box<Citation>>,
    /// The untrusted source whose write a reviewer approved, or the application that minted an agent's token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposed_by: Option<String>,
    /// A model or another untrusted source proposed it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_model: bool,
    /// The reviewer's reason for going against, or beyond, what was read from the page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overridden: Option<String>,
}

/// Why a support was admitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Basis {
    /// An authoritative source sent it.
    Source,
    /// A filed document proves it.
    Document,
    /// A reviewer approved or entered it.
    Review,
}

/// The document, and the place in it, that a support comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Citation {
    /// The cited document.
    pub document: DocumentId,
    /// The source that filed the document.
    pub filed_by: String,
    /// The laboratory on its letterhead.
    pub laboratory: Option<String>,
    /// The day on which the report was printed.
    #[cfg_attr(feature = "schema", schemars(with = "Option<chartgate_evidence::schema::Date>"))]
    pub issued: Option<Date>,
    /// Equal for two files with the same visible text.
    pub fingerprint: String,
    /// The version of the reader that made the row.
    pub reader: String,
    /// The row, if the support is about one.
    pub row: Option<CitedRow>,
    /// Set when the date is not a printed collection date.
    pub dated_by: Option<DateSource>,
}

/// A copy of what a support needs to know about its row, so that the document need not be read again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CitedRow {
    /// Identifies the row within its document.
    pub key: RowKey,
    /// The page number, from 1.
    pub page: u32,
    /// Where the row and its fields are on the page.
    pub boxes: Boxes,
    /// The row's printed words.
    pub text: String,
    /// The heading above the row.
    pub section: Option<String>,
    /// What the printed date could be, while it is unsettled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<chartgate_evidence::schema::Date>"))]
    pub possible_dates: Vec<Date>,
    /// The printed time of collection.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub time: Option<Time>,
    /// It is an earlier result from a history column, and not one of the report's own.
    pub earlier: bool,
    /// It was read by OCR.
    pub scanned: bool,
    /// Its test or specimen is not proved, so it has no code and is not for care.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub as_printed: bool,
    /// The id of the open question that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// The person's reply that made this row count as a result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<crate::StoredReply>,
    /// The reader found no row here, and a reviewer entered the result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_hand: bool,
    /// The reviewer kept the document's date, so the result's date changes if the document's does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_date: bool,
}

/// Identifies a row by its value's place on the page, which stays the same when the document is read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct RowKey(pub u64);

/// Where a result's date came from, when its report prints no collection date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum DateSource {
    /// A person typed it.
    Person,
    /// It is the day on which the laboratory received the sample.
    Received,
    /// It is the day on which the report was printed.
    Printed,
}

impl Fact {
    /// The fact's id, which stays the same when it gains supports or changes state.
    pub fn id(&self) -> FactId {
        self.id
    }

    /// Whether it is current, superseded or withdrawn.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Whether it is neither superseded nor withdrawn.
    pub fn is_current(&self) -> bool {
        self.state == State::Current
    }

    /// The earlier fact that this one superseded.
    pub fn replaces(&self) -> Option<FactId> {
        self.replaces
    }

    /// Every statement of it, strongest first. There is always at least one.
    pub fn supports(&self) -> &[Support] {
        &self.supports
    }

    /// The strongest support.
    pub fn primary(&self) -> &Support {
        &self.supports[0]
    }

    /// The write of its [primary](Self::primary) support.
    pub fn write(&self) -> &Write {
        &self.primary().write
    }

    /// What its [primary](Self::primary) support says.
    pub fn content(&self) -> &Content {
        &self.write().content
    }

    /// The meaning of its [primary](Self::primary) support.
    pub fn meaning(&self) -> &Meaning {
        &self.primary().meaning
    }

    /// The purposes that it may be used for. An open conflict also removes `care`; [`FactView`](crate::FactView)
    /// applies that.
    pub fn purposes(&self) -> Vec<Purpose> {
        if !self.is_current() {
            return Vec::new();
        }
        if self.primary().is_unconfirmed_scan() {
            return vec![Purpose::Display];
        }
        let (write, meaning) = (self.write(), self.meaning());
        let dated = write.content.when().is_some() && !meaning.bad_dates;
        let usable = match write.kind() {
            Kind::Lab => dated && meaning.recognised && write.status() != Status::Preliminary,
            Kind::Medication => meaning.recognised && !meaning.bad_dates,
            Kind::Diagnosis | Kind::Treatment | Kind::Allergy => !meaning.bad_dates,
        };
        let mut purposes = vec![Purpose::Display, Purpose::Export, Purpose::Context];
        purposes.extend(dated.then_some(Purpose::Trend));
        purposes.extend(usable.then_some(Purpose::Care));
        purposes
    }

    pub(crate) fn rank_supports(&mut self) {
        self.supports.sort_by_key(|support| {
            (
                support.is_unconfirmed_scan(),
                support.is_undated_row(),
                support.is_earlier(),
                support.by_model,
                support.entry,
            )
        });
    }
}

impl Support {
    /// The document that it cites, if any.
    pub fn document(&self) -> Option<DocumentId> {
        self.page.as_ref().map(|page| page.document)
    }

    /// The row that it cites, if any.
    pub fn row(&self) -> Option<&CitedRow> {
        self.page.as_ref()?.row.as_ref()
    }

    /// Whether its test or specimen is unproved, so that it has no code and is not for care.
    pub fn is_as_printed(&self) -> bool {
        self.row().map_or(self.meaning.as_printed, |row| row.as_printed)
    }

    /// The heading, order or panel that a result is listed under.
    pub fn section(&self) -> Option<&str> {
        self.row().map_or(self.write.panel.as_deref(), |row| row.section.as_deref())
    }

    /// The printed name, with the heading of a result that is recorded as printed.
    pub fn label(&self) -> String {
        let name = self.write.content.name();
        if self.is_as_printed() { label_as_printed(name, self.section()) } else { name.to_owned() }
    }

    /// Whether it is an earlier result, printed in a later report's history column.
    pub fn is_earlier(&self) -> bool {
        self.row().is_some_and(|row| row.earlier)
    }

    /// Whether it comes from a row whose date is missing or ambiguous.
    pub(crate) fn is_undated_row(&self) -> bool {
        self.row().is_some() && self.write.content.date().is_none()
    }

    /// The days that an undated row's printed date could mean.
    pub fn possible_dates(&self) -> &[Date] {
        self.row().filter(|_| self.is_undated_row()).map_or(&[], |row| &row.possible_dates)
    }

    /// Whether it may be another issue of a result that the record has under another date, or under none.
    pub fn may_be_reissue(&self) -> bool {
        let is_reported = self.write.kind() == Kind::Lab && (self.page.is_some() || self.write.accession.is_some());
        is_reported && (self.is_undated_row() || matches!(self.write.status(), Status::Amended | Status::Preliminary))
    }

    /// Whether it was read by OCR and no reviewer has confirmed it.
    pub fn is_unconfirmed_scan(&self) -> bool {
        self.basis == Basis::Document && self.row().is_some_and(|row| row.scanned)
    }

    /// When it was collected, started or done, with the time that its page prints.
    pub fn when(&self) -> Option<When> {
        let mut when = self.write.content.when()?;
        when.time = when.time.or(self.row().and_then(|row| row.time));
        Some(when)
    }

    /// The time of day at which a result was collected, on its source's clock: `08:15`.
    pub fn collected_time(&self) -> Option<String> {
        self.write.content.lab().and(self.when()?.time).map(chartgate_evidence::claim::clock)
    }

    /// Whether it is a result whose collection time has an offset from UTC.
    pub fn is_zoned_result(&self) -> bool {
        self.write.kind() == Kind::Lab && self.when().is_some_and(|when| when.is_zoned())
    }

    /// The model or program that extracted it.
    pub fn extractor(&self) -> Option<&Extractor> {
        self.write.extractor.as_deref()
    }

    /// Whether recalling `source` would withdraw it: that source sent it, filed its document, or answered a question
    /// about its row.
    pub fn rests_on(&self, source: &str) -> bool {
        let named = |name: Option<&String>| name.is_some_and(|name| name == source);
        self.source == source
            || named(self.page.as_ref().map(|page| &page.filed_by))
            || (self.basis != Basis::Review && named(self.proposed_by.as_ref()))
            || (self.basis != Basis::Review && named(self.row().and_then(|row| Some(&row.reply.as_ref()?.by))))
    }
}

impl RowKey {
    /// The key for the place of the row's value.
    pub fn of(row: &Row) -> Self {
        Self::at(row.page, row.boxes.value)
    }

    /// The key for a value's box, made from its page and its top left corner in whole points.
    pub fn at(page: u32, value: chartgate_reader::Rect) -> Self {
        let point = |coordinate: f32| (coordinate.round() as u64).min(0x3_ffff);
        Self(u64::from(page) << 36 | point(value.top) << 18 | point(value.left))
    }
}

#[derive(Deserialize)]
struct UnvalidatedFact {
    id: FactId,
    state: State,
    supports: Vec<Support>,
    replaces: Option<FactId>,
}

impl TryFrom<UnvalidatedFact> for Fact {
    type Error = &'static str;

    fn try_from(UnvalidatedFact { id, state, supports, replaces }: UnvalidatedFact) -> Result<Self, Self::Error> {
        if supports.is_empty() { Err("a fact has no support") } else { Ok(Self { id, state, supports, replaces }) }
    }
}

/// Labels a result so that nobody mistakes it for the usual test of that name: `Glucose (under "Drain output")`.
pub fn label_as_printed(name: &str, section: Option<&str>) -> String {
    section.map_or_else(|| format!("{name} (as printed)"), |section| format!("{name} (under \"{section}\")"))
}

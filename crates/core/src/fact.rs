//! A fact: one real result, order or condition, with everything that vouches for it.

use chartgate_evidence::{Boxes, Row};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use serde::{Deserialize, Serialize};

use crate::{Content, DocumentId, Extractor, Kind, Meaning, Status, When, Write};

/// The ledger entry that admitted the fact.
pub type FactId = u64;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Fact {
    pub(crate) id: FactId,
    pub(crate) state: State,
    /// Never empty. The strongest is first, and the fact shows its values.
    pub(crate) supports: Vec<Support>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) replaces: Option<FactId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum State {
    Current,
    Superseded {
        by: FactId,
    },
    /// `by` is the source that took it back, if one did.
    Withdrawn {
        reason: String,
        by: Option<String>,
        /// Only that its row stopped proving it, so it returns if the row proves it again.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        unproved: bool,
        /// The decision that admitted it was undone, so its row is as it was before.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        undone: bool,
    },
}

/// One reason for a fact to be in the record.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct Support {
    pub entry: u64,
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub at: Timestamp,
    pub basis: Basis,
    /// Who sent it, or the reviewer who approved it.
    pub source: String,
    /// What the source sent, or what the page says.
    pub write: Write,
    pub meaning: Meaning,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Box<Citation>>,
    /// The untrusted source whose write the reviewer approved, or the application behind an agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposed_by: Option<String>,
    /// A model or another untrusted source proposed it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_model: bool,
    /// The reviewer's reason for going against, or beyond, what was read from the page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overridden: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Basis {
    Source,
    Document,
    Review,
}

/// Where in a document a fact stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Citation {
    pub document: DocumentId,
    pub filed_by: String,
    pub laboratory: Option<String>,
    /// The day on which the report was printed.
    #[cfg_attr(feature = "schema", schemars(with = "Option<chartgate_evidence::schema::Date>"))]
    pub issued: Option<Date>,
    /// Equal for two files with the same visible text.
    pub fingerprint: String,
    /// The version of the reader that made the row.
    pub reader: String,
    pub row: Option<CitedRow>,
    /// Set when the date is not a printed collection date.
    pub dated_by: Option<DateSource>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CitedRow {
    pub key: RowKey,
    pub page: u32,
    pub boxes: Boxes,
    pub text: String,
    /// The heading that it stands under.
    pub section: Option<String>,
    /// What the printed date could be, while it is unsettled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<chartgate_evidence::schema::Date>"))]
    pub possible_dates: Vec<Date>,
    /// The printed time of collection.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub time: Option<Time>,
    pub earlier: bool,
    pub scanned: bool,
    /// Its test or specimen is not proved, so it has no code and is not for care.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub as_printed: bool,
    /// The id of the open question that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// The reply by which it counts as a result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<crate::GivenReply>,
    /// The reader has no row here: a reviewer pointed at the place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_hand: bool,
    /// A reviewer's values took the document's date, and change with it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_date: bool,
}

/// A value's place on its page, which stays the same when the document is read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct RowKey(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum DateSource {
    Person,
    Received,
    Printed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Purpose {
    Display,
    Export,
    Context,
    Trend,
    Care,
}

impl Fact {
    pub fn id(&self) -> FactId {
        self.id
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn is_current(&self) -> bool {
        self.state == State::Current
    }

    pub fn replaces(&self) -> Option<FactId> {
        self.replaces
    }

    pub fn supports(&self) -> &[Support] {
        &self.supports
    }

    /// The strongest support.
    pub fn primary(&self) -> &Support {
        &self.supports[0]
    }

    pub fn write(&self) -> &Write {
        &self.primary().write
    }

    pub fn content(&self) -> &Content {
        &self.write().content
    }

    pub fn meaning(&self) -> &Meaning {
        &self.primary().meaning
    }

    /// What it is admitted for, leaving aside open conflicts, which also take away `care`.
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
    pub fn document(&self) -> Option<DocumentId> {
        self.page.as_ref().map(|page| page.document)
    }

    pub fn row(&self) -> Option<&CitedRow> {
        self.page.as_ref()?.row.as_ref()
    }

    pub fn is_as_printed(&self) -> bool {
        self.row().map_or(self.meaning.as_printed, |row| row.as_printed)
    }

    /// The heading, order or panel that a result stands under.
    pub fn section(&self) -> Option<&str> {
        self.row().map_or(self.write.panel.as_deref(), |row| row.section.as_deref())
    }

    /// The printed name, with the heading of a result that is recorded as printed.
    pub fn label(&self) -> String {
        let name = self.write.content.name();
        if self.is_as_printed() { crate::label_as_printed(name, self.section()) } else { name.to_owned() }
    }

    /// It comes from a later report's history column.
    pub fn is_earlier(&self) -> bool {
        self.row().is_some_and(|row| row.earlier)
    }

    /// It stands on a row whose date is missing or unsettled.
    pub fn is_undated_row(&self) -> bool {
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

    pub fn is_zoned_result(&self) -> bool {
        self.write.kind() == Kind::Lab && self.when().is_some_and(|when| when.is_zoned())
    }

    pub fn extractor(&self) -> Option<&Extractor> {
        self.write.extractor.as_deref()
    }

    /// Whether it stands or falls with a source: one that sent it, filed its document, or answered for its row.
    pub fn rests_on(&self, source: &str) -> bool {
        let named = |name: Option<&String>| name.is_some_and(|name| name == source);
        self.source == source
            || named(self.page.as_ref().map(|page| &page.filed_by))
            || (self.basis != Basis::Review && named(self.proposed_by.as_ref()))
            || (self.basis != Basis::Review && named(self.row().and_then(|row| Some(&row.reply.as_ref()?.by))))
    }
}

impl RowKey {
    pub fn of(row: &Row) -> Self {
        Self::at(row.page, row.boxes.value)
    }

    pub fn at(page: u32, value: chartgate_reader::Rect) -> Self {
        let point = |coordinate: f32| (coordinate.round() as u64).min(0x3_ffff);
        Self(u64::from(page) << 36 | point(value.top) << 18 | point(value.left))
    }
}

impl Purpose {
    pub const ALL: [Self; 5] = [Self::Display, Self::Export, Self::Context, Self::Trend, Self::Care];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Display => "display",
            Self::Export => "export",
            Self::Context => "context",
            Self::Trend => "trend",
            Self::Care => "care",
        }
    }
}

impl std::str::FromStr for Purpose {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|purpose| purpose.as_str().eq_ignore_ascii_case(text))
            .ok_or_else(|| format!("a purpose is one of {}", Self::ALL.map(Self::as_str).join(", ")))
    }
}

#[derive(Deserialize)]
struct Unchecked {
    id: FactId,
    state: State,
    supports: Vec<Support>,
    replaces: Option<FactId>,
}

impl TryFrom<Unchecked> for Fact {
    type Error = &'static str;

    fn try_from(Unchecked { id, state, supports, replaces }: Unchecked) -> Result<Self, Self::Error> {
        if supports.is_empty() { Err("a fact has no support") } else { Ok(Self { id, state, supports, replaces }) }
    }
}

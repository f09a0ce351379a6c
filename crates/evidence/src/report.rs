//! A document, read once into the structure that claims are compared with.

use chartgate_reader::{HiddenWord, Rect};
use jiff::civil::{Date, Time};
use serde::{Deserialize, Serialize};

use crate::{Comparator, Finding, Identity, Question};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// In reading order.
    pub rows: Vec<Row>,
    /// Lines that look like results but gave no row.
    pub unread: Vec<UnreadLine>,
    /// About blocks and columns that the report does not prove, with any replies.
    #[serde(default)]
    pub questions: Vec<Question>,
    pub pages: Vec<PageText>,
    pub identity: Identity,
    pub dates: ReportDates,
    /// The issuing laboratory's name, where the letterhead shows one.
    pub laboratory: Option<String>,
    /// The titles of its first table and their places, which stand for a laboratory that prints no name.
    #[serde(default)]
    pub form: Option<String>,
    /// The order, accession or sample number, which an amended report shares with its original.
    pub accession: Option<String>,
    pub status: Option<ReportStatus>,
    /// About the whole document, such as a damaged page or an unsettled date order.
    pub findings: Vec<Finding>,
}

/// One value of one test on one date. A second unit and an earlier result are rows of their own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Row {
    pub page: u32,
    /// As printed, without footnote marks, method lines or a unit in brackets.
    pub analyte: String,
    /// Other names printed for this row: a translation, a short code, the name with its method.
    pub other_names: Vec<String>,
    /// The heading that the row stands under.
    pub section: Option<String>,
    pub comparator: Option<Comparator>,
    /// A dot decimal with its printed digits (`5.10`), or words as printed (`Negative`).
    pub value: String,
    pub unit: Option<String>,
    pub ref_low: Option<String>,
    pub ref_high: Option<String>,
    pub ref_text: Option<String>,
    /// Low and high of every range in `ref_text`, where it has several (by sex, age or risk).
    pub bands: Vec<(Option<String>, Option<String>)>,
    /// The index of the band that is called normal, where the others are grades above and below it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub normal_band: Option<usize>,
    /// As printed.
    pub flag: Option<String>,
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::Date>"))]
    pub collected: Option<Date>,
    /// What the printed date could be, while the order of day and month is unsettled.
    #[serde(default)]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<crate::schema::Date>"))]
    pub possible_dates: Vec<Date>,
    /// The time that is printed with such a date.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub possible_time: Option<Time>,
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub collected_time: Option<Time>,
    /// `serum`, `urine` and so on, in English, where the row or its heading says so.
    pub specimen: Option<String>,
    /// Which test this is, or in which specimen, is not proved. It is recorded as printed, under its `section`,
    /// with no code and not for care.
    #[serde(default)]
    pub as_printed: bool,
    /// The index of the open question that holds this row.
    #[serde(default)]
    #[cfg_attr(
        feature = "schema",
        schemars(with = "Option<String>", description = "The id of the open question that holds it.")
    )]
    pub question: Option<usize>,
    /// Older than the report's own results.
    pub earlier: bool,
    /// The index of the row that this one repeats, in a second unit or in a summary.
    pub repeats: Option<usize>,
    pub scanned: bool,
    /// The row's own words in reading order, with single spaces.
    pub text: String,
    pub boxes: Boxes,
    /// Why the row cannot be taken as read. One that blocks holds every claim about it.
    pub findings: Vec<Finding>,
    /// Why the reader alone does not vouch for it. A claim that agrees with the row overcomes these.
    pub unconfirmed: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Boxes {
    pub row: Rect,
    pub analyte: Rect,
    pub value: Rect,
    pub unit: Option<Rect>,
    pub range: Option<Rect>,
    pub flag: Option<Rect>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct UnreadLine {
    pub page: u32,
    pub text: String,
    pub bounds: Rect,
}

/// A page's visible text, line by line from the top.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PageText {
    pub number: u32,
    pub width: f32,
    pub height: f32,
    pub lines: Vec<TextLine>,
    pub hidden: Vec<HiddenWord>,
}

impl PageText {
    pub fn text(&self) -> String {
        Vec::from_iter(self.lines.iter().map(|line| line.text.as_str())).join("\n")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextLine {
    /// Words have one space between them, and cells two.
    pub text: String,
    pub bounds: Rect,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReportDates {
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::Date>"))]
    pub collected: Option<Date>,
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::Date>"))]
    pub received: Option<Date>,
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::Date>"))]
    pub printed: Option<Date>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReportStatus {
    Preliminary,
    Final,
    Amended,
}

impl Report {
    /// What is the same in every report from one laboratory.
    pub fn issuer(&self) -> Option<&str> {
        self.laboratory.as_deref().or(self.form.as_deref())
    }
}

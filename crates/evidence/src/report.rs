//! The result of reading a document, which claims are compared with.

use chartgate_reader::{HiddenWord, Rect};
use jiff::civil::{Date, Time};
use serde::{Deserialize, Serialize};

use crate::{Comparator, Finding, Identity, Question};

/// Everything that was read from one document: its result rows, its text, and who and what it is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// In reading order.
    pub rows: Vec<Row>,
    /// Lines that look like results but gave no row.
    pub unread: Vec<UnreadLine>,
    /// Questions about the blocks and columns that could not be proved, with any replies.
    #[serde(default)]
    pub questions: Vec<Question>,
    /// The text of each page.
    pub pages: Vec<PageText>,
    /// The people whom it names as the patient.
    pub identity: Identity,
    /// The report's own dates.
    pub dates: ReportDates,
    /// The issuing laboratory's name, where the letterhead shows one.
    pub laboratory: Option<String>,
    /// The titles and positions of its first table's columns. They identify a laboratory that prints no name.
    #[serde(default)]
    pub form: Option<String>,
    /// The order, accession or sample number, which an amended report shares with its original.
    pub accession: Option<String>,
    /// Whether it is preliminary, final or amended, if it says.
    pub status: Option<ReportStatus>,
    /// About the whole document, such as a damaged page or an unsettled date order.
    pub findings: Vec<Finding>,
}

/// One value of one test on one date. A second unit and an earlier result are rows of their own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Row {
    /// The page number, from 1.
    pub page: u32,
    /// As printed, without footnote marks, method lines or a unit in brackets.
    pub analyte: String,
    /// Other names printed for this row: a translation, a short code, the name with its method.
    pub other_names: Vec<String>,
    /// The heading that the row stands under.
    pub section: Option<String>,
    /// The `<` or `>` before the value.
    pub comparator: Option<Comparator>,
    /// A dot decimal with its printed digits (`5.10`), or words as printed (`Negative`).
    pub value: String,
    /// The unit, as printed.
    pub unit: Option<String>,
    /// The lower limit of the reference range, as a dot decimal.
    pub ref_low: Option<String>,
    /// The upper limit of the reference range, as a dot decimal.
    pub ref_high: Option<String>,
    /// The whole reference, as printed.
    pub ref_text: Option<String>,
    /// Low and high of every range in `ref_text`, where it has several (by sex, age or risk).
    pub bands: Vec<(Option<String>, Option<String>)>,
    /// The index of the band that is called normal, where the others are grades above and below it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub normal_band: Option<usize>,
    /// As printed.
    pub flag: Option<String>,
    /// The collection date, if it is printed and unambiguous.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::Date>"))]
    pub collected: Option<Date>,
    /// What the printed date could be, while the order of day and month is unsettled.
    #[serde(default)]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<crate::schema::Date>"))]
    pub possible_dates: Vec<Date>,
    /// The time that is printed with such a date.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub possible_time: Option<Time>,
    /// The time of day that is printed with `collected`.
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
    /// It is an earlier result, printed for comparison with the report's own.
    pub earlier: bool,
    /// The index of the row that this one repeats, in a second unit or in a summary.
    pub repeats: Option<usize>,
    /// It was read by OCR.
    pub scanned: bool,
    /// The row's own words in reading order, with single spaces.
    pub text: String,
    /// Where the row and its fields are on the page.
    pub boxes: Boxes,
    /// Problems with the row. If one [blocks](Finding::blocks), every claim about the row is held.
    pub findings: Vec<Finding>,
    /// Doubts that stop the reader from admitting the row by itself. A claim that agrees with the row removes them.
    pub unconfirmed: Vec<Finding>,
}

/// Where a row's parts are on its page, for highlighting them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Boxes {
    /// The whole row.
    pub row: Rect,
    /// The test's name.
    pub analyte: Rect,
    /// The value.
    pub value: Rect,
    /// The unit, if it has one.
    pub unit: Option<Rect>,
    /// The reference range, if it has one.
    pub range: Option<Rect>,
    /// The flag, if it has one.
    pub flag: Option<Rect>,
}

/// A line that looks like a result but gave no row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct UnreadLine {
    /// The page number, from 1.
    pub page: u32,
    /// The line's printed words.
    pub text: String,
    /// The box around the line.
    pub bounds: Rect,
}

/// A page's visible text, line by line from the top.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PageText {
    /// The page number, from 1.
    pub number: u32,
    /// The page's width in points.
    pub width: f32,
    /// The page's height in points.
    pub height: f32,
    /// The visible lines.
    pub lines: Vec<TextLine>,
    /// Words that are in the file but cannot be seen. They prove nothing.
    pub hidden: Vec<HiddenWord>,
}

impl PageText {
    /// The lines, joined with newlines.
    pub fn text(&self) -> String {
        Vec::from_iter(self.lines.iter().map(|line| line.text.as_str())).join("\n")
    }
}

/// One visible line of a page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextLine {
    /// Words have one space between them, and cells two.
    pub text: String,
    /// The box around the line.
    pub bounds: Rect,
}

/// A report's own dates. Each is `None` if it is missing or ambiguous.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReportDates {
    /// When the sample was taken. With several samples, it is the latest.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::Date>"))]
    pub collected: Option<Date>,
    /// When the laboratory received the sample.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::Date>"))]
    pub received: Option<Date>,
    /// When the report was printed or issued.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::Date>"))]
    pub printed: Option<Date>,
}

/// How final a report says that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReportStatus {
    /// Its results may still change.
    Preliminary,
    /// The laboratory has released it.
    Final,
    /// It corrects an earlier report.
    Amended,
}

impl Report {
    /// Identifies the issuing laboratory, by its name or else by its form.
    pub fn issuer(&self) -> Option<&str> {
        self.laboratory.as_deref().or(self.form.as_deref())
    }
}

//! Dates, numbers and findings as people read them.

use chartgate_core::{Claim, Code, Comparator, Content, Document, Finding, Kind, Patient, When, codes};
use chartgate_gateway::WAITING_COUNTED_MAX;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

pub const NAMES_LISTED_MAX: usize = 12;

pub fn today() -> Date {
    ZonedDateTime::now().date()
}

/// With the month in letters, which no reader can take for the day.
pub fn day(date: Date) -> String {
    date.strftime("%-d %b %Y").to_string()
}

/// An ISO date, as precisely as it was written.
pub fn written_date(text: &str) -> String {
    When::parse(text).and_then(|when| when.day()).map_or_else(|| text.to_owned(), day)
}

pub fn month(date: Date) -> String {
    date.strftime("%b %Y").to_string()
}

/// As [`written_date`], without the day.
pub fn written_month(text: &str) -> String {
    When::parse(text).and_then(|when| when.day()).map_or_else(|| text.to_owned(), month)
}

/// What follows the name of a medication, problem or allergy: its dose or reaction, and its dates.
pub fn particulars(content: &Content) -> String {
    let dates = match content {
        Content::Medication(order) => match [&order.start, &order.end].map(|date| date.as_deref().map(written_date)) {
            [Some(start), Some(end)] => format!("{start} to {end}"),
            [Some(start), None] => format!("from {start}"),
            [None, Some(end)] => format!("until {end}"),
            [None, None] => "no dates".into(),
        },
        _ => content.date().map(written_date).unwrap_or_default(),
    };
    Vec::from_iter([content.detail(), dates].into_iter().filter(|text| !text.is_empty())).join(" · ")
}

/// The first few, and how many more there are.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names = Vec::from_iter(names);
    let (shown, rest) = names.split_at(names.len().min(NAMES_LISTED_MAX));
    if rest.is_empty() { shown.join(", ") } else { format!("{} and {} more", shown.join(", "), rest.len()) }
}

pub fn date_of(content: &Content) -> String {
    content.date().map_or_else(|| "No date".into(), written_date)
}

/// In the server's time zone.
pub fn moment(at: Timestamp) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime("%-d %b %Y, %H:%M %Z").to_string()
}

pub fn duration(minutes: u64) -> String {
    let whole = |unit: u64| usize::try_from(minutes / unit).unwrap_or(usize::MAX);
    match minutes {
        0 => "under a minute".into(),
        1..120 => count(whole(1), "minute"),
        120..2880 => count(whole(60), "hour"),
        _ => count(whole(1440), "day"),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn waiting(count: usize) -> String {
    format!("{count}{}", if count >= WAITING_COUNTED_MAX { "+" } else { "" })
}

pub fn name(patient: &Patient) -> &str {
    patient.names.first().map_or(patient.id(), String::as_str)
}

pub fn born(readings: &[Date]) -> String {
    readings.iter().copied().map(day).collect::<Vec<_>>().join(" or ")
}

pub fn title(document: &Document) -> String {
    document.name.clone().unwrap_or_else(|| document.id.to_string())
}

pub fn sign(comparator: Option<Comparator>) -> &'static str {
    match comparator {
        None => "",
        Some(Comparator::Below) => "< ",
        Some(Comparator::AtMost) => "≤ ",
        Some(Comparator::Above) => "> ",
        Some(Comparator::AtLeast) => "≥ ",
    }
}

pub fn value(claim: &Claim) -> String {
    format!("{}{}", sign(claim.comparator), claim.value)
}

pub fn range(low: &Option<String>, high: &Option<String>) -> String {
    match (low, high) {
        (Some(low), Some(high)) => format!("{low} – {high}"),
        (Some(low), None) => format!("from {low}"),
        (None, Some(high)) => format!("up to {high}"),
        (None, None) => String::new(),
    }
}

/// A result's reference as printed, where its limits do not say it all.
pub fn reference(low: &Option<String>, high: &Option<String>, claim: Option<&Claim>) -> String {
    claim.and_then(|claim| claim.ref_text.clone()).unwrap_or_else(|| range(low, high))
}

pub fn kind(kind: Kind) -> String {
    if kind == Kind::Lab { "Result".into() } else { label(kind.as_str()) }
}

/// The title of a list of them.
pub fn kinds(kind: Kind) -> String {
    match kind {
        Kind::Allergy => "Allergies".into(),
        Kind::Diagnosis => "Diagnoses".into(),
        _ => self::kind(kind) + "s",
    }
}

/// `value-differs` as `Value differs`.
pub fn label(code: &str) -> String {
    capitalised(&code.replace('-', " "))
}

/// A message, which is written to follow a colon, as a sentence of its own.
pub fn sentence(message: &str) -> String {
    format!("{}.", capitalised(message.trim_end_matches('.')))
}

pub fn explanation(finding: &Finding) -> Option<&'static Code> {
    codes::catalogue().find(|code| finding.is(code))
}

/// Only a first word of plain small letters is raised: `eGFR` stays as it is.
pub fn capitalised(text: &str) -> String {
    let is_plain = text.split(' ').next().is_some_and(|word| !word.contains(char::is_uppercase));
    let mut text = text.to_owned();
    if let Some(first) = text.get_mut(..1).filter(|_| is_plain) {
        first.make_ascii_uppercase();
    }
    text
}

//! A fact's value, and the marks that go with it.

use chartgate_core::{Claim, Content, DateSource, FactView, Status};
use chartgate_terms::{Flag, Number};
use maud::{Markup, html};

use super::{Tone, chip};
use crate::link::Link;
use crate::words;

pub fn number(text: &str) -> Option<f64> {
    Number::parse(text).map(Number::to_f64).filter(|number| number.is_finite())
}

/// The printed flag or, failing one, where the value lies against its reference. Nothing, if that is normal or unknown.
pub fn standing(claim: &Claim) -> Option<(Tone, &'static str)> {
    let is_flagged = claim.flag.as_deref().and_then(Flag::parse).is_some();
    Some(match (claim.interpretation()?, is_flagged) {
        (Flag::Normal, _) => return None,
        (Flag::CriticalHigh, _) => (Tone::Bad, "Critically high"),
        (Flag::CriticalLow, _) => (Tone::Bad, "Critically low"),
        (Flag::Critical, _) => (Tone::Bad, "Critical"),
        (Flag::High, true) => (Tone::Caution, "High"),
        (Flag::Low, true) => (Tone::Caution, "Low"),
        (Flag::Abnormal, true) => (Tone::Caution, "Flagged"),
        (Flag::High, false) => (Tone::Caution, "Above range"),
        (Flag::Low, false) => (Tone::Caution, "Below range"),
        (Flag::Abnormal, false) => (Tone::Caution, "Abnormal"),
    })
}

pub fn amount(content: &Content) -> Markup {
    html! {
        @match content.lab() {
            Some(claim) => { b { (words::value(claim)) } @if let Some(unit) = &claim.unit { " " (self::unit(unit)) } }
            None => (content.detail()),
        }
    }
}

/// `10^9/L` with its exponent raised.
pub fn unit(unit: &str) -> Markup {
    let mut pieces = unit.split('^');
    html! {
        span.unit {
            (pieces.next().unwrap_or_default())
            @for piece in pieces {
                @let (power, rest) = piece.split_at(piece.find(|letter: char|
                    !letter.is_ascii_digit()).unwrap_or(piece.len()));
                @if power.is_empty() { "^" } @else { sup { (power) } } (rest)
            }
        }
    }
}

/// It leads to its cell on the page.
pub fn linked_amount(view: &FactView) -> Markup {
    html! { a.amount href=(Link::source(&view.fact)) { (amount(view.fact.content())) } }
}

/// Whatever a reader should know before relying on it.
pub fn marks(view: &FactView) -> Markup {
    let (support, status) = (view.fact.primary(), view.fact.write().status());
    html! {
        span.chips {
            @if let Some((tone, text)) = view.fact.content().lab().and_then(standing) { (chip(tone, text)) }
            @if view.fact.content().lab().is_some_and(is_uncompared) { (chip(Tone::Plain, "Not compared")) }
            @if let Some(conflict) = view.conflicts.first() {
                a.chip.bad href=(Link::item(conflict.entry)) { "Open conflict" }
            }
            @if support.is_unconfirmed_scan() { a.chip.plain href=(Link::why(view.fact.id())) { "Unconfirmed scan" } }
            @if support.is_as_printed() { a.chip.plain href=(Link::why(view.fact.id())) { "As printed" } }
            @if let Some(why) = support.unchecked() { span.chip.caution title=(words::sentence(&why.message)) { "Not checked" } }
            @if support.overridden.is_some() { a.chip.plain href=(Link::why(view.fact.id())) { "Override" } }
            @if status != Status::usual(view.fact.write().kind()) { (chip(Tone::Plain, words::label(status.as_str()))) }
        }
    }
}

/// It has a reference or a flag, so that no mark would look like a normal result, but neither is understood.
fn is_uncompared(claim: &Claim) -> bool {
    let given = [&claim.ref_low, &claim.ref_high, &claim.ref_text, &claim.flag];
    given.iter().any(|field| field.is_some()) && claim.interpretation().is_none()
}

/// The date, and the time of a collection.
pub fn moment(view: &FactView) -> String {
    let date = words::date_of(view.fact.content());
    view.fact.primary().collected_time().map_or(date.clone(), |time| format!("{date}, {time}"))
}

/// With its origin, where that is not a printed collection date.
pub fn date(view: &FactView) -> Markup {
    let origin = view.fact.primary().page.as_ref().and_then(|page| page.dated_by).map(|source| match source {
        DateSource::Person => "given by a person",
        DateSource::Received => "date of receipt",
        DateSource::Printed => "date of printing",
    });
    html! { (moment(view)) @if let Some(origin) = origin { small { (origin) } } }
}

/// The vocabulary's name for a test, or the printed one.
pub fn name(view: &FactView) -> String {
    view.fact.meaning().test.clone().unwrap_or_else(|| view.fact.primary().label())
}

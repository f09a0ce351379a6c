//! A fact's value, and the marks that go with it.

use chartgate_core::{Claim, Comparator, Content, DateSource, FactView, Status};
use chartgate_terms::{Flag, Number};
use maud::{Markup, html};

use super::{Tone, chip};
use crate::link::Link;
use crate::words;

pub fn number(text: &str) -> Option<f64> {
    Number::parse(text).map(Number::to_f64).filter(|number| number.is_finite())
}

/// The printed flag or, failing one, where the value lies against its printed range. Nothing, if that is unremarkable.
pub fn standing(claim: &Claim) -> Option<(Tone, &'static str)> {
    match claim.flag.as_deref().and_then(Flag::parse) {
        Some(Flag::CriticalHigh) => return Some((Tone::Bad, "Critically high")),
        Some(Flag::CriticalLow) => return Some((Tone::Bad, "Critically low")),
        Some(Flag::High) => return Some((Tone::Caution, "High")),
        Some(Flag::Low) => return Some((Tone::Caution, "Low")),
        Some(Flag::Abnormal) => return Some((Tone::Caution, "Flagged")),
        Some(Flag::Normal) => return None,
        None => {}
    }
    let (value, limit) = (number(&claim.value)?, |limit: &Option<String>| limit.as_deref().and_then(number));
    let could_be_lower = matches!(claim.comparator, Some(Comparator::Below | Comparator::AtMost));
    let could_be_higher = claim.comparator.is_some() && !could_be_lower;
    if !could_be_lower && limit(&claim.ref_high).is_some_and(|high| value > high) {
        Some((Tone::Caution, "Above range"))
    } else if !could_be_higher && limit(&claim.ref_low).is_some_and(|low| value < low) {
        Some((Tone::Caution, "Below range"))
    } else {
        None
    }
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
            @if let Some(conflict) = view.conflicts.first() {
                a.chip.bad href=(Link::item(conflict.entry)) { "Open conflict" }
            }
            @if support.is_unconfirmed_scan() { a.chip.plain href=(Link::why(view.fact.id())) { "Unconfirmed scan" } }
            @if support.overridden.is_some() { a.chip.plain href=(Link::why(view.fact.id())) { "Override" } }
            @if status != Status::usual(view.fact.write().kind()) { (chip(Tone::Plain, words::label(status.as_str()))) }
        }
    }
}

/// With its origin, where that is not a printed collection date.
pub fn date(view: &FactView) -> Markup {
    let origin = view.fact.primary().page.as_ref().and_then(|page| page.dated_by).map(|source| match source {
        DateSource::Person => "given by a person",
        DateSource::Received => "date of receipt",
        DateSource::Printed => "date of printing",
    });
    html! { (words::date_of(view.fact.content())) @if let Some(origin) = origin { small { (origin) } } }
}

/// The vocabulary's name for a test, or the printed one.
pub fn name(view: &FactView) -> &str {
    view.fact.meaning().test.as_deref().unwrap_or(view.fact.content().name())
}

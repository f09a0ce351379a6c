//! A fact's value, and the marks that go with it.

use chartgate_core::{Claim, Content, DateSource, FactView, Status, Support};
use chartgate_gateway::{Point, Withheld};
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

/// In a trend's unit, or as printed if it does not convert. The unit is left out where it is `None`.
pub fn converted(point: &Point, unit: Option<&str>) -> Markup {
    let content = point.printed.fact.content();
    let Some(value) = &point.value else { return amount(content) };
    html! {
        b { (words::sign(content.lab().and_then(|claim| claim.comparator))) (value) }
        @if let Some(unit) = unit { " " (self::unit(unit)) }
    }
}

/// The facts that are left out for one reason, each leading to its place.
pub fn withheld(all: &[Withheld], reason: &str) -> Markup {
    let these = Vec::from_iter(all.iter().filter(|one| one.reason == reason));
    html! {
        "Left out because " (reason) ": "
        @for (index, one) in these.iter().take(words::NAMES_LISTED_MAX).enumerate() {
            @if index > 0 { ", " } a href=(Link::why(one.fact).with("cell", 1)) { (one.name) }
        }
        @if these.len() > words::NAMES_LISTED_MAX { " and " (these.len() - words::NAMES_LISTED_MAX) " more" } "."
    }
}

/// Whatever a reader should know before relying on it.
pub fn marks(view: &FactView) -> Markup {
    html! {
        span.chips {
            @for (tone, text, link) in all_marks(view) {
                @match link {
                    Some(link) => a class={ "chip " (tone.class()) } href=(link) { (text) },
                    None => (chip(tone, text)),
                }
            }
        }
    }
}

/// The same, for paper.
pub fn plain_marks(view: &FactView) -> Markup {
    html! { span.chips { @for (tone, text, _) in all_marks(view) { (chip(tone, text)) } } }
}

/// Each with the page that explains it.
fn all_marks(view: &FactView) -> impl Iterator<Item = (Tone, String, Option<Link>)> {
    let (fact, support, claim) = (&view.fact, view.fact.primary(), view.fact.content().lab());
    let explained = |applies: bool, tone, text: &str| applies.then(|| (tone, text.into(), Some(Link::why(fact.id()))));
    let status = match view.status() {
        Status::Active | Status::OnHold if view.ended => Some("Ended".into()),
        status => (status != Status::usual(fact.write().kind())).then(|| words::label(status.as_str())),
    };
    let marks = [
        claim.and_then(standing).map(|(tone, text)| (tone, text.into(), None)),
        claim.is_some_and(is_uncompared).then(|| (Tone::Plain, "Not compared".into(), None)),
        view.conflicts.first().map(|open| (Tone::Bad, "Open conflict".into(), Some(Link::item(open.entry)))),
        explained(fact.meaning().bad_dates, Tone::Caution, "Impossible dates"),
        explained(support.is_unconfirmed_scan(), Tone::Plain, "Unconfirmed scan"),
        explained(support.is_as_printed(), Tone::Plain, "As printed"),
        explained(support.unchecked().is_some(), Tone::Caution, "Not checked"),
        explained(support.overridden.is_some(), Tone::Plain, if is_typed(support) { "Typed in" } else { "Override" }),
        status.map(|status| (Tone::Plain, status, None)),
    ];
    marks.into_iter().flatten()
}

fn is_typed(support: &Support) -> bool {
    support.place_by_hand().is_some()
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

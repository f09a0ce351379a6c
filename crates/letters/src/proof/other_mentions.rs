//! What the rest of a document says of a listed condition, allergy, vaccine or result.

use std::ops::Range;

use chartgate_drugs::{Category, Formulary};
use chartgate_evidence::claim::Kind;

use super::contents::Contents;
use super::status::status;
use crate::cues::Cues;
use crate::entries::Entry;
use crate::grammar::measurement::Measurement;
use crate::grammar::numbers::digits;
use crate::grammar::results::{BLOOD_PRESSURE, PRESSURES, test_named};
use crate::grammar::{Status, When, dates};
use crate::headings::Topic;
use crate::tokens::Token;
use crate::vocabulary::Sense;

/// The words at `name`, if they deny, doubt or end the entry.
pub fn objection(contents: &Contents, entry: &Entry, own: Option<Status>, name: Range<usize>) -> Option<Range<usize>> {
    let part = contents.part_at(name.start)?;
    let section = contents.parts[part].section;
    let other = contents.entries_at(name.start).map(|(_, other)| other).find(|other| !other.is_variant);
    match other {
        _ if section.topic == Some(Topic::Family) => return None,
        Some(other) if other.kind == entry.kind && other.section.kind() == Some(other.kind) => {
            let theirs = status(contents, other);
            let is_other_time =
                entry.reading.start.as_ref().zip(other.reading.start.as_ref()).is_some_and(|(a, b)| a.differs(b));
            if is_other_time && entry.kind != Kind::Allergy {
                return None;
            }
            if other.reading.unexplained.is_empty() && !other.section.is_plan {
                let is_open = own.is_none() && theirs == Some(Status::Active)
                    || theirs.is_none() && entry.kind != Kind::Immunization
                    || own == theirs;
                let is_refused = other.section.status == Some(Status::NotDone);
                return (!is_open && own != Some(Status::Completed) || is_refused).then(|| other.tokens.clone());
            }
        }
        // A drug's reason, or a drug that is listed in spite of the allergy.
        Some(other) if other.kind != entry.kind && other.is_explained() => return None,
        _ => {}
    }
    let range = other.map_or_else(|| contents.sentence(part), |other| other.tokens.clone());
    let (sentence, name) = (contents.tokens(&range), name.start - range.start..name.end.min(range.end) - range.start);
    let cues = Cues::of(sentence, name.clone());
    if cues.other_person.is_some()
        && entry.kind == Kind::Diagnosis
        && cues.negated.is_none_or(|no| cues.other_person.is_some_and(|it| no.span.start < it.span.start))
    {
        return None;
    }
    let is_ended = |token: &Token| Status::of(token) == Some(Status::Resolved) && own != Some(Status::Resolved);
    let heading = if section.topic.is_none() { contents.heading(part) } else { &[] };
    let objects = cues.negated.is_some()
        || cues.uncertain.is_some()
        || cues.status.is_some_and(is_ended)
        || heading.iter().any(|it| it.is_cue() || is_ended(it))
        || match entry.kind {
            Kind::Allergy => sentence
                .iter()
                .any(|it| it.is_strange() || it.is_any(&[Sense::Tolerates, Sense::NegatedAfter]) || is_ended(it)),
            Kind::Immunization => sentence.iter().any(|it| it.is_strange() || it.is_cue()),
            _ => has_unknown_neighbour(sentence, name),
        };
    objects.then_some(range)
}

/// Whether the nearest telling word on either side is unknown, as in `pneumonia was disproven`.
fn has_unknown_neighbour(sentence: &[Token], name: Range<usize>) -> bool {
    let is_telling = |token: &&Token| {
        let is_idle = token.is_function_word()
            || token.is_medical()
            || token.is_mark("(:-")
            || token.text.len() == 1 && token.is_word();
        !is_idle && (!token.is(Sense::With) || token.is_link()) && !token.is(Sense::For)
    };
    let neighbours =
        [sentence[..name.start].iter().rev().find(is_telling), sentence[name.end..].iter().find(is_telling)];
    neighbours.into_iter().flatten().any(Token::is_unknown)
}

/// A denial of all allergies, such as `NKDA`, against an allergy to a drug.
pub fn denial_of_allergies(contents: &Contents, entry: &Entry) -> Option<Range<usize>> {
    let is_drug = entry.reading.name_tokens().any(|it| it.is_drug() || !it.is(Sense::Allergen)) || {
        let reading = Formulary::built_in().read_allergy(entry.name(), &[], &[]);
        reading.categories.contains(&Category::Drugs)
    };
    let denies = |tokens: &[Token]| {
        let is_usual = |it: &&Token| it.is(Sense::LeadIn) || it.value(Sense::DrugGroup) == Some("") || it.is_unknown();
        match tokens {
            [all, ..] if all.is(Sense::DeniesAllergies) => is_drug,
            [no, rest @ ..] if no.is(Sense::Negated) => {
                let usual = rest.iter().take_while(is_usual).count();
                let is_of_drugs = rest[..usual].iter().any(|it| it.is(Sense::DrugGroup));
                let is_general = !rest.get(usual + 1).is_some_and(|it| it.is(Sense::To));
                rest.get(usual).is_some_and(|it| it.is(Sense::Allergy) && it.text.starts_with("allerg"))
                    && is_general
                    && (is_drug || !is_of_drugs)
            }
            _ => false,
        }
    };
    let mut parts = contents.parts.iter().filter(|part| part.section.topic != Some(Topic::Family));
    parts
        .find(|part| (0..part.tokens.len()).any(|at| denies(&contents.tokens(&part.tokens)[at..])))
        .map(|part| part.tokens.clone())
}

/// Another value of the test that is not known to be earlier. A claim with no date is about the latest.
pub fn later_result(
    contents: &Contents,
    own: &Measurement,
    on: Option<&When>,
    words: &Range<usize>,
) -> Option<Range<usize>> {
    let is_earlier =
        |other: &Entry| other.reading.start.as_ref().zip(on).is_some_and(|(theirs, own)| theirs.is_before(own));
    let listed = contents.entries.iter().find(|other| {
        let theirs = other.reading.measurement.as_ref().filter(|it| it.test.is(&own.test) && !it.values.is_empty());
        theirs.is_some_and(|it| !it.has_values(&own.values)) && !is_earlier(other)
    });
    let is_half = own.test.keys.iter().any(|key| PRESSURES.contains(key));
    let keys = own.test.keys.iter().copied().chain(is_half.then_some(BLOOD_PRESSURE));
    let told = || {
        contents.tests().any(keys).into_iter().find_map(|name| {
            let range = contents.parts[contents.part_at(name.start)?].tokens.clone();
            let is_listed = contents
                .entries_at(name.start)
                .any(|(_, it)| it.kind != Kind::Lab || it.reading.unexplained.is_empty());
            let values = values_after(contents, name.start..range.end);
            let differs = values
                .iter()
                .filter_map(|at| digits(&contents.text, &contents.text.tokens[*at]))
                .any(|it| !own.values.contains(&it));
            (differs && !is_listed && !words.contains(&name.start)).then_some(range)
        })
    };
    listed.map(|other| other.tokens.clone()).or_else(told)
}

/// The places of the numbers between a test's name and the next test, other than dates and durations.
pub fn values_after(contents: &Contents, from_name: Range<usize>) -> Vec<usize> {
    let (text, tokens) = (&contents.text, contents.tokens(&from_name));
    let (mut values, mut at) = (Vec::new(), test_named(text, tokens).map_or(1, |(length, _)| length));
    while let Some(token) = tokens.get(at) {
        let date = dates::date(text, &tokens[at..]).filter(|(_, when)| when.0.len() != 4);
        let follows_break = tokens[at - 1].is_separator() || !values.is_empty() && token.capital;
        if follows_break && test_named(text, &tokens[at..]).is_some() {
            break;
        }
        let is_duration = tokens.get(at + 1).is_some_and(|it| it.is(Sense::Period) && it.text.len() > 1);
        let is_in_word = token.joined && (tokens[at - 1].is_word() || tokens[at - 1].is_mark("*^"));
        values.extend(
            (date.is_none() && token.is_number() && !is_duration && !is_in_word).then_some(from_name.start + at),
        );
        at += date.map_or(1, |(length, _)| length);
    }
    values
}

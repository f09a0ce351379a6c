//! Reads what a sentence says of the thing that is claimed. This admits nothing, so it may guess.

use std::ops::Range;

use chartgate_evidence::Finding;
use chartgate_evidence::claim::Kind;
use chartgate_evidence::prose::codes::{QUOTE_NEGATED, QUOTE_OTHER_PERSON, QUOTE_PAST, QUOTE_UNCERTAIN};

use super::claimed::{Claimed, Expected};
use crate::cues::Cues;
use crate::grammar::drugs::ingredients;
use crate::grammar::measurement::Measurement;
use crate::grammar::{Name, Reading, Status, When, dates, results};
use crate::headings::Topic;
use crate::proof::{Contents, regimen_after, values_after};
use crate::tokens::Token;
use crate::vocabulary::Sense;

/// A sentence that names the thing.
pub struct Telling {
    pub tokens: Range<usize>,
    /// The claim's fields that it does not bear out.
    pub differences: Vec<&'static str>,
    /// Its words of denial, doubt, past time or another person.
    pub findings: Vec<Finding>,
}

/// The places that have the claim's name.
pub fn places(contents: &Contents, claimed: &Claimed<'_>) -> Vec<Range<usize>> {
    let own: Vec<&Token> = claimed.named.name_tokens().collect();
    let mut places = match (claimed.kind, claimed.test()) {
        (Kind::Lab, Some(test)) => contents.tests().any(&test.keys),
        (Kind::Medication, _) if !ingredients(own.iter().copied()).is_empty() => {
            let mut places = contents.words.about(claimed.kind, own.iter().copied());
            places.retain(|place| ingredients(contents.tokens(place)) == ingredients(own.iter().copied()));
            places
        }
        _ => contents.words.all(&claimed.text.tokens),
    };
    if places.is_empty() {
        let is_whole = claimed.kind != Kind::Lab && claimed.named.unexplained.is_empty();
        places = contents.words.all(if is_whole { own } else { claimed.text.tokens.iter().collect() });
    }
    places
}

pub fn read(contents: &Contents, claimed: &Claimed<'_>, name: Range<usize>) -> Option<Telling> {
    let part = contents.part_at(name.start)?;
    let (section, tokens) = (contents.parts[part].section, contents.parts[part].tokens.clone());
    let tokens = tokens.start..contents.parts[contents.part_at(name.end - 1)?].tokens.end;
    // A label such as `Blood pressure:` is read with what follows it.
    let is_label = contents.tokens(&tokens).last().is_some_and(|last| last.is_mark(":"));
    let tokens = tokens.start
        ..contents.parts.get(part + 1).filter(|_| is_label).map_or(tokens.end, |next| next.tokens.end.max(tokens.end));
    let (sentence, place) = (contents.tokens(&tokens), name.start - tokens.start..name.end - tokens.start);
    let mut cues = Cues::of(sentence, place.clone());
    let heading =
        if section.topic.is_none() || section.topic == Some(Topic::Family) { contents.heading(part) } else { &[] };
    cues.negated = cues.negated.or(heading.iter().find(|it| it.is(Sense::Negated)));
    cues.other_person = cues.other_person.or(heading.iter().find(|it| it.is(Sense::OtherPerson)));

    let mut reading = Reading::default();
    for (_, expected) in &claimed.fields {
        match expected {
            Expected::Start(when) => reading.start = printed_date(contents, sentence, when),
            Expected::End(when) => reading.end = printed_date(contents, sentence, when),
            _ => {}
        }
    }
    match claimed.kind {
        Kind::Medication => reading.regimen = regimen_after(&contents.text, &sentence[place.start..]).0,
        Kind::Allergy => reading.reaction = Name { printed: String::new(), tokens: sentence.to_vec() },
        Kind::Lab => add_result(&mut reading, contents, claimed, name.start..tokens.end),
        _ => {}
    }
    let status = status(claimed.kind, &cues, place.start.checked_sub(1).map(|before| &sentence[before]));
    let mut differences = claimed.differences(&reading, status);
    let is_allergy = section.kind() == Some(Kind::Allergy)
        || sentence.iter().any(|it| it.is(Sense::Allergy) || it.text.contains("allerg"));
    let is_other_kind = claimed.kind == Kind::Allergy && !is_allergy
        || claimed.kind == Kind::Medication && section.kind() == Some(Kind::Allergy);
    let is_denied = cues.negated.is_some()
        && !matches!(status, Some(Status::Stopped | Status::Resolved))
        && claimed.kind != Kind::Lab;
    let lacks_salt = claimed
        .named
        .name_tokens()
        .skip(1)
        .any(|own| own.is(Sense::DrugDetail) && !sentence.iter().any(|it| it.text == own.text));
    if lacks_salt || is_other_kind || is_denied || cues.other_person.is_some() && claimed.kind == Kind::Diagnosis {
        differences.insert(0, claimed.kind.name_field());
    }
    // A condition that has gone is denied to a claim that does not say so.
    let is_gone = claimed.kind == Kind::Diagnosis && status == Some(Status::Resolved) && !claimed.states("status");
    let flagged = [
        (cues.negated.or(cues.status.filter(|_| is_gone)), QUOTE_NEGATED),
        (cues.uncertain, QUOTE_UNCERTAIN),
        (cues.other_person, QUOTE_OTHER_PERSON),
        (cues.past, QUOTE_PAST),
    ];
    let findings = flagged
        .into_iter()
        .filter_map(|(cue, code)| Some(code.says(format!("\"{}\" may apply to it.", contents.text.show_one(cue?)))));
    Some(Telling { tokens, differences, findings: findings.collect() })
}

fn status(kind: Kind, cues: &Cues<'_>, before: Option<&Token>) -> Option<Status> {
    let stated = cues.status.and_then(Status::of).filter(|it| *it != Status::Active).and_then(|it| it.for_kind(kind));
    let is_switched = cues.status.is_some_and(|it| it.value(Sense::Change) == Some("switch"));
    match kind {
        Kind::Medication if is_switched && !before.is_some_and(|it| it.is(Sense::To)) => Some(Status::Stopped),
        _ if stated.is_some() => stated,
        _ if cues.negated.is_some() || cues.past.is_some() => None,
        Kind::Medication | Kind::Diagnosis | Kind::Allergy => Some(Status::Active),
        Kind::Immunization | Kind::Treatment | Kind::Lab => Some(Status::Completed),
    }
}

fn printed_date(contents: &Contents, tokens: &[Token], claimed: &When) -> Option<When> {
    let dates = (0..tokens.len()).filter_map(|at| dates::date(&contents.text, &tokens[at..]));
    dates.map(|(_, when)| when).find(|when| when.is_within(claimed))
}

/// Takes the claimed value if it follows the test's name, and else the first.
fn add_result(reading: &mut Reading, contents: &Contents, claimed: &Claimed<'_>, from_name: Range<usize>) {
    let text = &contents.text;
    let read = |at: usize| {
        let start = at - text.tokens[from_name.start..at].iter().rev().take_while(|it| it.is_mark("<>≤≥=")).count();
        let (rest, mut measurement) = (&text.tokens[start..from_name.end], Measurement::default());
        let after = &rest[results::value(&mut measurement, text, rest)..];
        measurement.unit = results::unit_length(text, after).map(|length| text.show(&after[..length]));
        measurement.test = claimed.test().cloned().unwrap_or_default();
        (measurement, after)
    };
    let is_claimed = |own: &Measurement| {
        claimed.fields.iter().any(|(_, it)| matches!(it, Expected::Values(values) if own.has_values(values)))
    };
    let all: Vec<_> = values_after(contents, from_name.clone()).into_iter().map(read).collect();
    let Some((measurement, after)) = all.iter().find(|(own, _)| is_claimed(own)).or(all.first()) else {
        reading.measurement = Some(Measurement::default());
        return;
    };
    // With several values, each has the date that follows it.
    let own_date = (0..after.len().min(4)).find_map(|at| dates::date(text, &after[at..])).filter(|_| all.len() > 1);
    reading.start = own_date.map(|(_, when)| when).or(reading.start.take());
    reading.measurement = Some(measurement.clone());
}

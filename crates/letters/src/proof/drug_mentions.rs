//! What the rest of a document says of a listed drug. A sentence that names it must be understood word for word.

use std::ops::Range;

use chartgate_evidence::claim::Kind;

use super::contents::Contents;
use super::section::is_superseded;
use super::status::status;
use crate::entries::Entry;
use crate::grammar::drugs::ingredients;
use crate::grammar::regimen::Regimen;
use crate::grammar::{Column, Reading, Status, dates};
use crate::headings::{Moment, Topic};
use crate::outline::Form;
use crate::text::Text;
use crate::tokens::Token;
use crate::vocabulary::Sense;

/// Words that say otherwise, and the field that they are about.
pub type Objection = (Range<usize>, &'static str);

pub fn objection(contents: &Contents, entry: &Entry, own: Option<Status>, at: usize) -> Option<Objection> {
    let mut others = contents.entries_at(at).map(|(_, other)| other);
    match others.find(|other| other.section.kind() == Some(other.kind) && !other.is_variant) {
        Some(other) if other.kind == Kind::Medication && other.reading.unexplained.is_empty() => {
            against_item(contents, entry, own, other)
        }
        Some(other) if other.kind == Kind::Allergy => {
            (own != Some(Status::Stopped)).then(|| (other.tokens.clone(), "status"))
        }
        // `Potassium 3.9` and `iron deficiency` are not about the drug.
        Some(other) if other.kind != Kind::Medication && other.is_explained() && names_it(contents, other, at) => None,
        Some(other) if other.kind == Kind::Medication => {
            let is_ended = contents.tokens(&other.tokens).iter().any(|it| Status::ends(it) || it.is_cue());
            let (own, theirs) = (ingredients(entry.reading.name_tokens()), ingredients(other.reading.name_tokens()));
            let is_other_drug = other.tokens.start == at
                && !theirs.is_empty()
                && !own.iter().any(|it| theirs.iter().any(|one| it.name().starts_with(one.name())));
            (is_ended || !is_superseded(contents, other) && (!is_other_drug || own.is_empty()))
                .then(|| (other.tokens.clone(), "status"))
        }
        _ => against_sentence(contents, entry, own, at),
    }
}

fn names_it(contents: &Contents, other: &Entry, at: usize) -> bool {
    other.kind == Kind::Lab
        || !contents.text.tokens[other.tokens.start..at].iter().any(Token::is_link)
            && !contents.tokens(&other.tokens).iter().any(Token::is_strange)
}

fn against_item(contents: &Contents, entry: &Entry, own: Option<Status>, other: &Entry) -> Option<Objection> {
    let theirs = status(contents, other);
    let has_ended = |status: Option<Status>| status.filter(|status| *status != Status::Active);
    let is_earlier = is_superseded(contents, other)
        || matches!(other.section.moment, Some(Moment::Past | Moment::Admission))
            && other.section.moment != entry.section.moment;
    if is_earlier && has_ended(theirs).is_none() {
        return None;
    }
    let (regimen, their_regimen) = (&entry.reading.regimen, &other.reading.regimen);
    let field = if has_ended(own) != has_ended(theirs) {
        let was_replaced = |old: &Entry, new: &Entry| {
            old.reading
                .end
                .as_ref()
                .zip(new.reading.start.as_ref())
                .is_some_and(|(end, start)| end.is_before(start) || end == start && !end.0.is_empty())
        };
        let is_other_course = regimen.has_other_strength_than(their_regimen) || was_replaced(other, entry);
        (!is_other_course).then_some("status")
    } else if let Some(words) = &other.beside {
        return Some((words.clone(), "status"));
    } else {
        let is_same = ingredients(entry.reading.name_tokens()) == ingredients(other.reading.name_tokens());
        regimen.differs_from(their_regimen).filter(|_| is_same && has_ended(own).is_none())
    };
    Some((other.tokens.clone(), field?))
}

fn against_sentence(contents: &Contents, entry: &Entry, own: Option<Status>, at: usize) -> Option<Objection> {
    let part = contents.part_at(at)?;
    let (section, range) = (contents.parts[part].section, contents.sentence(part));
    if section.topic == Some(Topic::Family) {
        return None;
    }
    let (sentence, place) = (contents.tokens(&range), at - range.start);
    let heading = if section.topic.is_none() && !section.is_aside { contents.heading(part) } else { &[] };
    let scope: Vec<&Token> = scope(sentence, place).chain(heading).collect();
    let is_unclear =
        |token: &Token| token.is_strange() || token.is_cue() && !token.is_any(&[Sense::Change, Sense::Status]);
    let has = |is: &dyn Fn(&Token) -> bool| scope.iter().any(|token| is(token));
    if own.is_some_and(|own| own != Status::Active) {
        let says_ended = has(&|it| Status::of(it).and_then(|it| it.for_kind(Kind::Medication)) == own);
        let is_doubted = has(&|it| {
            it.is_strange()
                || it.is_any(&[Sense::Negated, Sense::Uncertain])
                || it.value(Sense::Affirm) == Some("resume")
        });
        return (is_doubted || has(&|it| it.is(Sense::Affirm)) && !says_ended).then_some((range, "status"));
    }
    let is_in_ended_list =
        section.status.is_some_and(|it| it != Status::Active) || section.kind() == Some(Kind::Allergy);
    let (regimen, leads_to_it) = regimen_after(&contents.text, &sentence[place..]);
    let field = entry
        .reading
        .regimen
        .differs_from(&regimen)
        .or((!entry.reading.regimen.amounts.is_empty() && !entry.reading.regimen.has_numbers_of(&regimen))
            .then_some("dose"));
    // `Switched to X` and `increased to` the listed dose say how it came to be so.
    let is_target = place > 0 && sentence[place - 1].is(Sense::To);
    let is_change = |token: &Token| match token.value(Sense::Change) {
        Some("switch") => !is_target,
        Some("dose") => !leads_to_it || entry.reading.regimen.amounts.is_empty(),
        other => other.is_some(),
    };
    // Known words can still say that it ends, so a sentence that may be the last word must say that it goes on.
    let is_story = matches!(entry.section.moment, Some(Moment::Current | Moment::Discharge))
        && at < entry.tokens.start
        && !section.is_plan
        && section.kind().is_none();
    let is_bare = match is_story {
        true => regimen.is_empty() && !has(&|it| it.is_function_word() || it.is_any(&[Sense::Affirm, Sense::With])),
        false => {
            !(is_affirmed(sentence, place) || place == 0 && !regimen.amounts.is_empty() || leads_to_it)
                || !has_plain_directions(&contents.text, &sentence[place..])
                || regimen.has_duration && !entry.reading.regimen.has_duration
        }
    };
    if has(&is_unclear) || has(&Status::ends) || is_in_ended_list || is_bare {
        return Some((range, if has(&Status::ends) { "status" } else { field.unwrap_or("status") }));
    }
    let changed = field.or(has(&is_change).then_some("dose"));
    changed.map(|field| (range, field)).or_else(|| sequel(contents, part).map(|words| (words, "status")))
}

/// Whether a word such as `continue` or `on` leads straight to the drug, perhaps over other drugs, or follows it.
fn is_affirmed(sentence: &[Token], place: usize) -> bool {
    let mut before = &sentence[..place];
    while let [rest @ .., last] = before {
        let is_switch = last.is(Sense::To) && rest.iter().any(|it| it.value(Sense::Change) == Some("switch"));
        if last.is(Sense::Affirm) || last.is_link() && last.is_any(&[Sense::LeadIn]) || is_switch {
            return true;
        }
        let other_drug = last.is_separator().then(|| rest.iter().rposition(Token::is_drug)).flatten();
        before = match other_drug {
            Some(drug) => &rest[..drug],
            None if last.is_function_word()
                || last.is_any(&[Sense::DrugDetail, Sense::Route])
                || last.value(Sense::With) == Some("") =>
            {
                rest
            }
            None => break,
        };
    }
    sentence[place + 1..].iter().find(|it| !it.is_function_word()).is_some_and(|it| it.is(Sense::Affirm))
}

/// Whether the rest of the drug's clause has only directions, a reason and harmless words.
fn has_plain_directions(text: &Text, from_name: &[Token]) -> bool {
    let clause = from_name.split(Token::is_separator).next().unwrap_or_default();
    let mut reading = Reading::default();
    reading.add(Kind::Medication, Column::Details, text, clause.get(1..).unwrap_or_default());
    let is_harmless = |word: &Token| {
        word.is_any(&[Sense::Plain, Sense::Affirm, Sense::DrugDetail, Sense::For]) || word.is_condition()
    };
    let is_directed = |at: usize| {
        clause[at].is(Sense::To)
            && clause
                .get(at + 1)
                .is_some_and(|next| next.is_number() || next.is_any(&[Sense::Affirm, Sense::Plain]) && !next.capital)
    };
    let is_left = |word: &Token| reading.unexplained.contains(&text.show_one(word));
    reading.end.is_none()
        && (1..clause.len()).all(|at| {
            !is_left(&clause[at]) || is_harmless(&clause[at]) || is_directed(at) || clause[at].is(Sense::Change)
        })
}

/// The sentence, without the clauses that are wholly about another drug, as in `continue aspirin and stop warfarin`.
fn scope(sentence: &[Token], place: usize) -> impl Iterator<Item = &Token> {
    let is_verb =
        |token: &Token| token.is_any(&[Sense::Affirm, Sense::Status]) || token.value(Sense::Change) == Some("dose");
    let verb = sentence[..place].iter().rev().find(|token| is_verb(token));
    let has_own_verb = verb.is_some_and(|verb| verb.is(Sense::Affirm));
    sentence.split(Token::is_separator).flat_map(move |clause| {
        let is_own = clause
            .iter()
            .any(|it| std::ptr::eq(it, &sentence[place]) || verb.is_some_and(|verb| std::ptr::eq(it, verb)));
        let drug = clause.iter().position(Token::is_drug);
        let is_plain = !clause
            .iter()
            .any(|it| it.is_strange() || it.is_any(&[Sense::Pronoun, Sense::All]) || it.is_cue() && !is_verb(it));
        let is_apart =
            has_own_verb && !is_own && is_plain && drug.is_some_and(|drug| clause[..drug].iter().any(is_verb));
        if is_apart { &[][..] } else { clause }
    })
}

/// The doses, routes and frequencies between a drug's name and the next drug, and whether `to` leads to the first dose.
pub fn regimen_after(text: &Text, from_name: &[Token]) -> (Regimen, bool) {
    let name = 1 + from_name.iter().skip(1).take_while(|it| it.is(Sense::DrugDetail)).count();
    let after = from_name.get(name..).unwrap_or_default();
    let mut rest = &after[..after.iter().take_while(|it| !it.is_drug() && !it.is_mark(";")).count()];
    let (mut regimen, mut leads, mut after_to) = (Regimen::default(), false, false);
    while let [first, ..] = rest {
        let had_amount = !regimen.amounts.is_empty();
        let date = dates::date(text, rest).map(|(length, _)| length);
        let length = date.or_else(|| regimen.step(text, rest)).unwrap_or(1);
        leads |= after_to && !had_amount && !regimen.amounts.is_empty();
        (after_to, rest) = (first.is(Sense::To), &rest[length..]);
    }
    (regimen, leads)
}

/// The next sentence, if it names no drug and may take this one back: `It was stopped on Monday`.
fn sequel(contents: &Contents, part: usize) -> Option<Range<usize>> {
    let next = contents.parts.get(part + 1).filter(|next| matches!(next.form, Form::Sentence { .. }))?;
    let tokens = contents.tokens(&next.tokens);
    let is_new_paragraph = matches!(next.form, Form::Sentence { first: true, .. });
    if is_new_paragraph && tokens.len() > 3 && !tokens[0].is(Sense::Pronoun) {
        return None;
    }
    let refers_back = tokens.len() <= 3
        || tokens.iter().any(|it| {
            it.is(Sense::Pronoun) && it.text != "that"
                || it.value(Sense::DrugGroup) == Some("")
                || it.value(Sense::Label) == Some("details")
        });
    let is_unclear = tokens.iter().any(|it| it.is_strange() || it.is_any(&[Sense::Negated, Sense::NegatedAfter]));
    let is_change = tokens.iter().any(|it| {
        it.is(Sense::Change) && (refers_back || it.value(Sense::Change) != Some("other"))
            || matches!(Status::of(it), Some(Status::Stopped | Status::OnHold))
    });
    let names_drug = tokens.iter().any(Token::is_drug);
    (is_change && (refers_back || !names_drug) || refers_back && is_unclear && !names_drug).then(|| next.tokens.clone())
}

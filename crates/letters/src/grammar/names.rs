//! Conditions, procedures, vaccines and allergens. No list has them all, so a name may have unknown words,
//! which a claim must then repeat.

use chartgate_drugs::Formulary;
use chartgate_evidence::claim::Kind;

use super::column::Column;
use super::fields;
use super::reading::{Name, Reading, Status};
use super::regimen::Regimen;
use crate::text::Text;
use crate::tokens::{Shape, Token, tokens};
use crate::vocabulary::Sense;

/// A longer name is a sentence.
const NAME_TOKENS_MAX: usize = 20;

pub fn is_allergen(text: &Text, token: &Token) -> bool {
    let is_listed = || {
        let reading = Formulary::built_in().read_allergy(&text.show_one(token), &[], &[]);
        reading.complete && !reading.keys.is_empty()
    };
    token.is_drug()
        || token.is(Sense::Allergen)
        || token.is_unknown() && !chartgate_terms::is_forgotten(&token.text) && is_listed()
}

/// Everything but dates, statuses and codes is the name. A cue is never part of one.
pub fn add_name(reading: &mut Reading, kind: Kind, text: &Text, mut rest: &[Token]) {
    let mut name: Vec<Token> = Vec::new();
    while let [first, ..] = rest {
        let is_trailing = kind == Kind::Immunization && !name.is_empty();
        let step = fields::step(reading, kind, Column::Name(None), text, rest)
            .or_else(|| vaccine_step(text, rest).filter(|_| is_trailing && !first.is(Sense::VaccineDetail)));
        if let Some(length) = step {
            rest = &rest[length..];
            continue;
        }
        // `without` is part of `migraine without aura`.
        let is_link = first.is(Sense::With) && !name.is_empty()
            || first.is(Sense::Past) && name.last().is_some_and(|it| it.is(Sense::History));
        let is_of_sentence = first.is_function_word()
            && first.text.len() > 1
            && !rest.get(1).is_some_and(|it| it.joined && it.is_number())
            || first.is_any(&[Sense::Pronoun, Sense::Affirm]);
        // A dash or a bracket with nothing after it is a sign or a box to tick.
        let is_sign = first.is_mark("([-+") && !rest.get(1).is_some_and(|next| next.shape != Shape::Mark);
        let is_cue = (first.is_cue() || is_of_sentence) && !is_link || is_sign && kind != Kind::Immunization;
        if first.is(Sense::History) && name.is_empty() {
            reading.is_history = true;
        } else if is_cue || first.shape == Shape::Mark && !first.is_mark("(),;:[]-/+&") || name.len() == NAME_TOKENS_MAX
        {
            reading.unexplained.push(text.show(&rest[..1]));
        } else if first.shape != Shape::Mark || name.last().is_some_and(|last| last.shape != Shape::Mark) {
            name.push(first.clone());
        }
        rest = &rest[1..];
    }
    name.pop_if(|last| last.shape == Shape::Mark);
    let runs = name.chunk_by(|a, b| b.span.start <= a.span.end + 2).map(|run| text.show(run));
    let mut printed = runs.collect::<Vec<_>>().join(" ");
    printed.extend((printed.matches('(').count() > printed.matches(')').count()).then_some(')'));
    reading.names.splice(0..0, (!name.is_empty()).then_some(Name { printed, tokens: name }));
}

/// A route, a volume or a place in a series.
pub fn vaccine_step(text: &Text, rest: &[Token]) -> Option<usize> {
    match rest {
        [first, ..]
            if first.is_any(&[Sense::Route, Sense::VaccineDetail, Sense::Site]) && !first.is(Sense::Vaccine) =>
        {
            Some(1)
        }
        [mark, number, ..] if mark.is_mark("#") && number.is_number() => Some(2),
        [number, unit, ..] if number.is_number() && unit.is(Sense::Unit) => Regimen::default().step(text, rest),
        _ => None,
    }
}

/// Reads the substance that the tokens start with, and returns the rest.
pub fn add_allergen<'a>(reading: &mut Reading, text: &Text, tokens: &'a [Token]) -> &'a [Token] {
    let is_part = |(at, token): &(usize, &Token)| {
        let joins = token.is_mark("/+") && tokens.get(at + 1).is_some_and(|next| is_allergen(text, next));
        let is_word = token.is_unknown()
            || is_allergen(text, token)
            || token.is_any(&[Sense::DrugDetail, Sense::DrugGroup])
            || token.is_word() && token.text.len() == 1 && token.capital && *at > 0;
        is_word || *at > 0 && joins
    };
    let (own, rest) = tokens.split_at(tokens.iter().enumerate().take_while(is_part).count());
    if own.iter().any(|token| is_allergen(text, token)) {
        let unknown = own.iter().filter(|token| token.is_unknown() && !is_allergen(text, token));
        reading.unexplained.extend(unknown.map(|token| text.show_one(token)));
    }
    reading.names.splice(0..0, (!own.is_empty()).then(|| Name { printed: text.show(own), tokens: own.to_vec() }));
    rest
}

/// Takes one word of what follows an allergen.
pub fn reaction_step(reading: &mut Reading, text: &Text, rest: &[Token]) -> Option<usize> {
    let first = rest.first().filter(|first| !first.is_cue())?;
    let length = rest.iter().take_while(|token| token.is_medical() && !token.is_cue()).count();
    if rest[..length].iter().any(Token::is_condition) {
        add_reaction(reading, text, &rest[..length]);
        return Some(length);
    }
    let joins = (first.is(Sense::And) || first.is_mark("/")) && !reading.reaction.tokens.is_empty();
    (joins || first.is_any(&[Sense::Causes, Sense::Allergy, Sense::Detail, Sense::Form])).then_some(1)
}

pub fn add_reaction(reading: &mut Reading, text: &Text, own: &[Token]) {
    let is_foreign = |token: &&Token| {
        token.is_strange()
            || token.is_cue()
            || token.is_mark("?")
            || token.is(Sense::Tolerates)
            || Status::of(token).is_some()
    };
    reading.unexplained.extend(own.iter().filter(is_foreign).map(|token| text.show_one(token)));
    let Name { printed, tokens } = &mut reading.reaction;
    printed.extend([if printed.is_empty() { "" } else { ", " }, &text.show(own)]);
    tokens.extend_from_slice(own);
}

/// With abbreviations and synonyms in their usual words.
pub fn expanded(name: &[Token]) -> Vec<Token> {
    name.iter()
        .flat_map(|token| token.value(Sense::Same).map_or_else(|| vec![token.clone()], |usual| tokens(usual, 0)))
        .collect()
}

//! A medication's name, and what may follow it besides its regimen.

use chartgate_drugs::Ingredient;
use chartgate_evidence::claim::Kind;

use super::numbers::number;
use super::reading::{Name, Reading, Status};
use super::regimen::Regimen;
use crate::text::Text;
use crate::tokens::Token;
use crate::vocabulary::Sense;

/// A longer run of unknown words is a sentence.
const UNKNOWN_WORDS_MAX: usize = 2;
const PACK_SIZE_MIN: f64 = 10.0;

pub fn starts_with_drug(tokens: &[Token]) -> bool {
    let mut rest =
        tokens.iter().skip_while(|token| !token.is_drug() && token.is_any(&[Sense::Route, Sense::DrugDetail]));
    rest.next().is_some_and(Token::is_drug)
}

/// Whether an unknown word is followed by a dose or a frequency, as a drug's name is.
pub fn starts_like_drug(text: &Text, tokens: &[Token]) -> bool {
    let length = name_length(tokens);
    let mut regimen = Regimen::default();
    length > 0 && tokens[0].is_strange() && regimen.step(text, &tokens[length..]).is_some() && !regimen.is_empty()
}

/// Reads the name that the tokens start with, and returns the rest.
pub fn add_name<'a>(reading: &mut Reading, text: &Text, mut tokens: &'a [Token]) -> &'a [Token] {
    while tokens.first().is_some_and(|first| first.is(Sense::Route) && !first.is_drug()) {
        tokens = &tokens[reading.regimen.step(text, tokens).unwrap_or(1)..];
    }
    let (own, rest) = tokens.split_at(name_length(tokens));
    // Beside a known drug, an unknown word may say that it is stopped.
    let unknown: Vec<&Token> = own.iter().filter(|token| token.is_strange() && !token.joined).collect();
    if own.iter().any(Token::is_drug) || unknown.len() > UNKNOWN_WORDS_MAX {
        reading.unexplained.extend(unknown.into_iter().map(|token| text.show_one(token)));
    }
    reading.names.splice(0..0, (!own.is_empty()).then(|| Name { printed: text.show(own), tokens: own.to_vec() }));
    rest
}

/// Adds a brand or a generic name from another column.
pub fn add_other_name(reading: &mut Reading, kind: Kind, mut other: Reading) {
    let (own, theirs) = (ingredients(reading.name_tokens()), ingredients(other.name_tokens()));
    let is_other_drug = !own.is_empty() && !theirs.iter().all(|it| own.contains(it));
    // One ingredient of a combination, or a maker's name, is not a name of the drug.
    let is_name = kind != Kind::Medication
        || own == theirs
        || own.is_empty()
        || theirs.is_empty() && other.names.iter().any(|name| name.tokens.len() > 1);
    let is_refused = is_other_drug || other.status.is_some() || other.regimen.has_other_strength_than(&reading.regimen);
    reading.unexplained.extend(other.names.iter().filter(|_| is_refused).map(|name| name.printed.clone()));
    reading.unexplained.extend(other.status.filter(|_| other.names.is_empty()).map(|it| it.as_str().to_owned()));
    reading.unexplained.append(&mut other.unexplained);
    reading.regimen.frequency.as_needed |= other.regimen.frequency.as_needed;
    reading.names.extend(other.names.into_iter().filter(|_| is_name));
}

fn name_length(tokens: &[Token]) -> usize {
    let is_part = |at: usize| {
        let (token, before) = (&tokens[at], at.checked_sub(1).map(|before| &tokens[before]));
        let is_letter =
            token.is_word() && token.text.len() == 1 && !token.is(Sense::Every) && token.value(Sense::Times).is_none();
        let is_with = token.is_link() && token.is(Sense::Causes) && !token.is_cue();
        let joins_drugs = tokens.get(at + 1).is_some_and(|next| {
            next.is_drug() && (is_with || token.is_mark("/+-")) || is_with && next.capital && next.text.len() == 1
        });
        let is_index = token.is_number() && token.joined && before.is_some_and(|it| it.is_word() && it.text.len() <= 2);
        let is_hyphenated = token.is_word()
            && token.joined
            && token.capital
            && before.is_some_and(Token::is_word)
            && !token.is_cue()
            && Status::of(token).is_none();
        token.is_drug()
            || token.is_strange()
            || token.is(Sense::DrugDetail)
            || before.is_some() && (is_letter && token.capital || is_hyphenated || joins_drugs || is_index)
    };
    (0..tokens.len()).take_while(|at| is_part(*at)).count()
}

/// Takes one phrase of what follows a medication's name.
pub fn step(reading: &mut Reading, text: &Text, rest: &[Token]) -> Option<usize> {
    let first = rest.first()?;
    if let [count, unit] = rest
        && is_pack_size(&reading.regimen, text, count, unit)
    {
        return Some(2);
    }
    if let Some(length) = reading.regimen.step(text, rest) {
        let reason = if rest[length - 1].is(Sense::AsNeeded) { reason_length(&rest[length..]) } else { 0 };
        reading.regimen.add_note(&rest[length..length + reason]);
        return Some(length + reason);
    }
    let is_stopped = reading.status.is_some_and(|status| status != Status::Active);
    let reason = reason_length(&rest[1..]);
    // `Hold for hypotension` is a condition, not a reason.
    if first.is_any(&[Sense::For, Sense::When]) && reason > 0 && !is_stopped {
        if first.is(Sense::When) {
            reading.regimen.frequency.as_needed = true;
            reading.regimen.frequency.printed.push(text.show(&rest[..=reason]));
        }
        reading.regimen.add_note(&rest[1..=reason]);
        return Some(1 + reason);
    }
    let own: Vec<Ingredient> = ingredients(reading.name_tokens()).into_iter().cloned().collect();
    match (rest, reading.names.first_mut()) {
        ([detail, ..], Some(name)) if detail.is(Sense::DrugDetail) => {
            name.tokens.push(detail.clone());
            Some(1)
        }
        // `Amoxicillin 875 mg + clavulanic acid 125 mg`.
        ([plus, drug, after @ ..], Some(name)) if plus.is_mark("+/") && drug.is_drug() => {
            name.printed = format!("{} + {}", name.printed, text.show(&rest[1..2]));
            name.tokens.push(drug.clone());
            let amounts = reading.regimen.amounts.len();
            let length =
                reading.regimen.step(text, after).filter(|_| amounts > 0 && reading.regimen.amounts.len() > amounts)?;
            reading.regimen.combine_last();
            Some(2 + length)
        }
        // `Levetiracetam (Keppra)`, or an unknown brand with its ingredient.
        ([open, after @ ..], Some(_)) if open.is_mark("(") && starts_with_drug(after) => {
            let other = &after[..name_length(after)];
            let is_same = (own.is_empty() || own.iter().eq(ingredients(other))) && !other.iter().any(Token::is_strange);
            reading.names.extend(is_same.then(|| Name { printed: text.show(other), tokens: other.to_vec() }));
            is_same.then_some(1 + other.len())
        }
        // `# 30 tablets` is how many were dispensed. Straight after a name, `#3` is part of it.
        ([mark, count, after @ ..], _) if mark.is_mark("#") && count.is_number() && !reading.regimen.is_empty() => {
            Some(2 + usize::from(after.first().is_some_and(|it| it.is(Sense::Form))))
        }
        // `(=0,28 mg/kg)` restates the dose by weight. Any other amount must fit the first.
        ([equals, after @ ..], _) if equals.is_mark("=") => {
            let length = Regimen::default().step(text, after)?;
            Some(if after[..length].iter().any(|token| token.is_mark("/")) { 1 + length } else { 1 })
        }
        ([and, next, ..], _) => (and.is(Sense::And) && next.is_any(&[Sense::TimeOfDay, Sense::Meal])).then_some(1),
        _ => None,
    }
}

/// `30 tablets` or `10 mL`, after the whole of the directions, is how much was dispensed.
fn is_pack_size(regimen: &Regimen, text: &Text, count: &Token, unit: &Token) -> bool {
    let is_many = number(text, std::slice::from_ref(count)).is_some_and(|(_, count)| count >= PACK_SIZE_MIN);
    let is_packed =
        matches!(unit.value(Sense::Form), Some("tablet" | "capsule")) || unit.value(Sense::Unit) == Some("ml 1");
    is_many && is_packed && !regimen.amounts.is_empty() && !regimen.frequency.printed.is_empty()
}

/// The known words of a complaint, such as `chest pain or wheezing`.
fn reason_length(tokens: &[Token]) -> usize {
    let is_part = |token: &&Token| {
        token.text == "or"
            || (token.is_medical() || token.is(Sense::And) || token.is_mark("/")) && !token.is_cue() && !token.is_drug()
    };
    let run = &tokens[..tokens.iter().take_while(is_part).count()];
    run.iter().rposition(Token::is_condition).map_or(0, |last| last + 1)
}

pub fn ingredients<'a>(tokens: impl IntoIterator<Item = &'a Token>) -> Vec<&'a Ingredient> {
    let own = tokens.into_iter().enumerate().filter(|(at, token)| *at == 0 || !token.is(Sense::DrugDetail));
    let mut all: Vec<&Ingredient> = own.flat_map(|(_, token)| &token.drug).collect();
    all.sort_unstable();
    all.dedup();
    all
}

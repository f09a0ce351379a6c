//! Sentences that stop or change drugs without naming them as the list does: `hold all blood thinners`.

use std::ops::Range;

use chartgate_drugs::Formulary;
use chartgate_evidence::claim::Kind;

use super::contents::Contents;
use crate::entries::Entry;
use crate::grammar::Status;
use crate::grammar::drugs::ingredients;
use crate::headings::{Moment, Topic};
use crate::outline::Form;
use crate::tokens::Token;
use crate::vocabulary::Sense;

/// How many tokens from a group of drugs an unknown word may be its verb.
const VERB_DISTANCE_MAX: usize = 3;

#[derive(Debug)]
pub struct Order {
    words: Range<usize>,
    reach: Reach,
    /// It is in a plan, so it has the last word wherever it stands.
    is_plan: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reach {
    Any,
    /// A class of the formulary, and drugs that it does not know.
    Class(&'static str),
    /// It names a drug that no list has under that name.
    UnknownDrugs,
}

pub fn orders(contents: &Contents) -> Vec<Order> {
    let mut orders = Vec::new();
    for part in &contents.parts {
        let is_elsewhere = part.section.topic == Some(Topic::Family) || part.section.kind() == Some(Kind::Allergy);
        if is_elsewhere
            || matches!(part.form, Form::Row { .. })
            || matches!(part.form, Form::Heading { .. }) && part.section.topic.is_some()
        {
            continue;
        }
        let sentence = contents.tokens(&part.tokens);
        let is_item = contents
            .entries_at(part.tokens.end.saturating_sub(1))
            .any(|(_, it)| it.is_explained() && it.kind == Kind::Medication);
        let is_plan = part.section.is_plan || part.section.kind() == Some(Kind::Diagnosis);
        let reach =
            reach(contents, sentence, part.section.is_plan).filter(|reach| !is_item || *reach == Reach::UnknownDrugs);
        orders.extend(reach.map(|reach| Order { words: part.tokens.clone(), reach, is_plan }));
    }
    orders
}

fn reach(contents: &Contents, sentence: &[Token], is_plan: bool) -> Option<Reach> {
    let is_stop = |at: usize| {
        let token = &sentence[at];
        let is_denied = sentence[at.saturating_sub(2)..at].iter().any(|it| it.is(Sense::Negated));
        let stops = matches!(Status::of(token), Some(Status::Stopped | Status::OnHold));
        let is_class = token.value(Sense::DrugGroup).is_some_and(|class| !class.is_empty());
        stops && !is_denied || (token.is(Sense::Affirm) || is_class) && is_denied
    };
    let is_change = |at: usize| {
        matches!(sentence[at].value(Sense::Change), Some("dose" | "switch"))
            && !sentence[..at].iter().any(|it| it.is(Sense::Negated))
    };
    let stop = (0..sentence.len()).find(|at| is_stop(*at));
    if sentence.iter().any(|it| it.is(Sense::Affirm))
        && sentence.iter().any(Token::is_drug)
        && sentence.iter().any(|it| it.is(Sense::Only))
    {
        return Some(Reach::Any);
    }
    let mut found = None;
    for (at, token) in sentence.iter().enumerate() {
        let Some(class) = token.value(Sense::DrugGroup) else { continue };
        let is_of_drug = at > 0 && sentence[at - 1].is_drug();
        let is_near = |other: &usize| {
            other.abs_diff(at) <= VERB_DISTANCE_MAX
                && !sentence[at.min(*other)..at.max(*other)]
                    .iter()
                    .any(|it| it.is_separator() || it.is(Sense::For) || it.is_link())
        };
        let near = at.saturating_sub(VERB_DISTANCE_MAX)..sentence.len().min(at + VERB_DISTANCE_MAX + 1);
        let is_sentence = !sentence.last().is_some_and(|last| last.is_mark(":"));
        let may_be_verb = |other: usize| {
            let between = &sentence[at.min(other) + 1..at.max(other).max(at.min(other) + 1)];
            let is_next = between.iter().all(|it| it.is_function_word() || it.is_any(&[Sense::All, Sense::Status]));
            let is_outermost = is_next && (other == 0 || other + 1 == sentence.len());
            let follows_auxiliary =
                other > at && sentence[other - 1].is_function_word() && sentence[other - 1].text.len() > 1;
            is_sentence
                && sentence[other].is_unknown()
                && (is_outermost
                    || follows_auxiliary
                    || !class.is_empty() && other < at
                    || sentence.get(other + 1).is_some_and(|it| it.is(Sense::All)))
        };
        let is_unclear = near.filter(is_near).any(|other| may_be_verb(other) || is_change(other));
        if !is_of_drug && (stop.is_some() || is_unclear) {
            let reach = if matches!(class, "" | "any") || found.is_some() { Reach::Any } else { Reach::Class(class) };
            found = Some(reach);
        }
    }
    if found.is_some() {
        return found;
    }
    let is_telling = |token: &&Token| {
        token.is_word() && !token.is_function_word() && !token.is_any(&[Sense::Affirm, Sense::With, Sense::To])
    };
    let is_listed = |token: &Token| {
        let places = contents.words.about(Kind::Medication, [token]);
        places.iter().any(|place| {
            contents
                .entries_at(place.start)
                .any(|(_, it)| it.kind == Kind::Medication && !std::ptr::eq(&contents.text.tokens[place.start], token))
        })
    };
    let Some(stop) = stop else {
        // In a plan, an unknown verb may stop a drug that the list has under a brand's name.
        let may_stop = |pair: &[Token]| {
            pair[0].is_unknown()
                && (pair[1].is_unknown() && !pair[1].capital || pair[1].is_drug())
                && !is_listed(&pair[1])
        };
        return (is_plan && sentence.windows(2).any(may_stop)).then_some(Reach::UnknownDrugs);
    };
    let neighbours = [
        sentence[stop + 1..].iter().take_while(|it| !it.is_separator()).find(is_telling),
        sentence[..stop].iter().rev().find(is_telling),
    ];
    let names_drug = neighbours.iter().flatten().any(|it| it.is_drug() || it.is_unknown() && is_listed(it));
    if !names_drug
        && (sentence.iter().any(|it| it.is(Sense::All)) || neighbours.iter().flatten().any(|it| it.is_unknown()))
    {
        return Some(Reach::Any);
    }
    sentence.iter().any(|it| it.is_drug() && !is_listed(it)).then_some(Reach::UnknownDrugs)
}

impl Order {
    /// The order's words, if it may apply to this drug.
    pub fn against(&self, entry: &Entry) -> Option<Range<usize>> {
        // A list of what is taken now already reflects the story that is told before it.
        let is_latest = matches!(entry.section.moment, Some(Moment::Current | Moment::Discharge));
        let is_story = is_latest && self.words.start < entry.tokens.start && !self.is_plan;
        let own = ingredients(entry.reading.name_tokens());
        let applies = match self.reach {
            Reach::Any => true,
            Reach::Class(class) => {
                own.is_empty()
                    || own
                        .iter()
                        .any(|it| Formulary::built_in().allergen_keys(it.name()).iter().any(|key| key == class))
            }
            Reach::UnknownDrugs => own.is_empty(),
        };
        (applies && !is_story).then(|| self.words.clone())
    }
}

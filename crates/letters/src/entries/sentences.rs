//! The items of one sentence of a list, such as `aspirin 81 mg daily, and metformin 500 mg twice daily`.

use std::ops::Range;

use chartgate_evidence::claim::Kind;
use chartgate_terms::Specimen;

use super::entry::Entry;
use crate::grammar::{Reading, Status, dates, drugs, names, results, starts_with_name};
use crate::headings::Heading;
use crate::text::Text;
use crate::tokens::{Shape, Token};
use crate::vocabulary::Sense;

const REGIMEN: [Sense; 7] =
    [Sense::Unit, Sense::Form, Sense::Route, Sense::Frequency, Sense::TimeOfDay, Sense::Meal, Sense::AsNeeded];
/// How far ahead the next item's name is looked for.
const ITEM_TOKENS_MAX: usize = 24;

pub struct Sentence<'a> {
    pub kind: Kind,
    pub text: &'a Text,
    pub range: Range<usize>,
    pub part: usize,
    pub section: Heading,
    /// It has a bullet or a number, so it is an item even if its name is not known.
    pub marked: bool,
}

impl Sentence<'_> {
    /// Nothing if the sentence does not start with an item.
    pub fn entries(&self) -> Vec<Entry> {
        let lead = self.range.start..self.range.start + self.lead_length(self.tokens(&self.range));
        let body = lead.end..self.range.end;
        if !self.starts_first_item(self.tokens(&body)) {
            return Vec::new();
        }
        let segments = self.segments(body.clone());
        let mut entries: Vec<Entry> = segments.iter().map(|segment| self.entry(&lead, segment.clone())).collect();
        for (at, segment) in segments.iter().enumerate().filter(|_| segments.len() > 1) {
            let (before, rest) = entries.split_at_mut(at);
            let Some((own, after)) = rest.split_first_mut() else { break };
            if self.reaches_forward(self.tokens(segment)) {
                after.iter_mut().take_while(|it| it.beside.is_none()).for_each(|it| it.doubt(segment));
            }
            let reaches_all = self.reaches_back(own, after.is_empty());
            let is_reached = |it: &&mut Entry| reaches_all || !own.reading.unexplained.is_empty() && is_bare(it);
            before.iter_mut().rev().take_while(is_reached).for_each(|it| it.doubt(segment));
            // `Hydrocodone and paracetamol 5/325 mg` may be one drug.
            let is_pair = self.kind == Kind::Medication && self.text.tokens[segment.start.max(1) - 1].is(Sense::And);
            if is_pair
                && before.last().is_some_and(is_bare)
                && own.reading.regimen.amounts.iter().any(|it| it.values.len() > 1)
            {
                own.doubt(&segments[at - 1]);
            }
        }
        if segments.len() > 1 && self.tokens(&lead).iter().any(Status::ends) {
            entries.iter_mut().for_each(|entry| entry.doubt(&lead));
        }
        if segments.len() > 1
            && self.kind == Kind::Diagnosis
            && !self.tokens(&body).iter().skip(1).any(|it| it.starts_line)
        {
            entries.push(Entry { is_variant: true, ..self.entry(&lead, body) });
        }
        entries.retain(|entry| !entry.reading.names.is_empty());
        entries
    }

    fn tokens(&self, range: &Range<usize>) -> &[Token] {
        &self.text.tokens[range.clone()]
    }

    fn entry(&self, lead: &Range<usize>, tokens: Range<usize>) -> Entry {
        let own = self.tokens(&tokens);
        let (own_lead, item) = own.split_at(self.lead_length(own));
        let mut reading = Reading::of(self.kind, self.text, item);
        for word in self.tokens(lead).iter().chain(own_lead) {
            reading.is_history |= word.is(Sense::History);
            if let Some(status) = Status::of(word) {
                reading.set_status(self.kind, status, &self.text.show_one(word));
            }
        }
        if self.kind == Kind::Lab && reading.start.is_none() {
            let starts = (lead.start..lead.end).find_map(|at| dates::date(self.text, &self.text.tokens[at..lead.end]));
            reading.start = starts.map(|(_, when)| when);
        }
        Entry {
            kind: self.kind,
            reading,
            tokens,
            part: self.part,
            section: self.section,
            beside: None,
            is_variant: false,
        }
    }

    /// The words before the name that only introduce it, as `The patient takes` does.
    fn lead_length(&self, tokens: &[Token]) -> usize {
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let is_own = match self.kind {
                Kind::Medication => {
                    token.is(Sense::Affirm)
                        || token.value(Sense::DrugGroup) == Some("")
                        || Status::of(token).is_some_and(|it| it != Status::Completed)
                }
                Kind::Allergy => token.is_any(&[Sense::Allergy, Sense::To]),
                Kind::Diagnosis | Kind::Treatment => token.is(Sense::History),
                Kind::Immunization => Status::of(token) == Some(Status::Completed),
                Kind::Lab => token.value(Sense::Label) == Some("date") || token.is_mark(":,") && at > 0,
            };
            let date =
                dates::date(self.text, &tokens[at..]).filter(|(_, when)| self.kind == Kind::Lab && when.0.len() != 4);
            let is_lead = (token.is(Sense::And)
                || token.value(Sense::LeadIn).is_some_and(|kind| kind.is_empty() || kind == self.kind.as_str()))
                && (token.text.len() > 1 || !tokens.get(at + 1).is_some_and(|it| it.joined));
            at += match date {
                Some((length, _)) => length,
                None if (is_own || is_lead) && !token.is_drug() => 1,
                None => break,
            };
        }
        at
    }

    fn starts_first_item(&self, tokens: &[Token]) -> bool {
        let Some(first) = tokens.first().filter(|first| first.shape != Shape::Mark) else { return false };
        let is_lone_name = self.marked && tokens.len() <= 3 && tokens.iter().all(Token::is_strange);
        let own = next_segment(tokens);
        is_lone_name
            || match self.kind {
                Kind::Medication => {
                    drugs::starts_with_drug(tokens)
                        || (first.capital || self.marked) && drugs::starts_like_drug(self.text, tokens)
                }
                Kind::Diagnosis => {
                    let is_sentence = own
                        .iter()
                        .take_while(|it| !it.is_condition())
                        .any(|it| it.is_cue() || it.is_function_word() && it.text.len() > 1);
                    !is_sentence && own.iter().any(|it| it.is_condition() || it.is(Sense::Procedure))
                }
                Kind::Lab => results::starts_with_test(self.text, tokens) && tokens.len() > 1,
                kind => starts_with_name(kind, self.text, tokens),
            }
    }

    fn segments(&self, body: Range<usize>) -> Vec<Range<usize>> {
        let (mut segments, mut start, mut depth) = (Vec::new(), body.start, 0_u32);
        for at in body.start + 1..body.end {
            let (before, rest) = (&self.text.tokens[at - 1], &self.text.tokens[at..body.end]);
            depth = (depth + u32::from(before.is_mark("(["))).saturating_sub(u32::from(before.is_mark(")]")));
            if depth == 0 && !rest[0].is_separator() && self.starts_next_item(&self.text.tokens[start..at], rest) {
                let separators = self.text.tokens[start..at].iter().rev().take_while(|it| it.is_separator()).count();
                segments.push(start..at - separators);
                start = at;
            }
        }
        segments.push(start..body.end);
        segments
    }

    fn starts_next_item(&self, current: &[Token], rest: &[Token]) -> bool {
        let (Some(before), Some(first)) = (current.last(), rest.first()) else { return false };
        let is_separated = before.is_separator();
        let is_new_line = first.starts_line
            && first.capital
            && !before.is_mark("/+-:")
            && !before.is_any(&[Sense::With, Sense::To, Sense::For])
            && !before.is_cue();
        let item = &rest[if is_separated { self.lead_length(rest) } else { 0 }..];
        let has_number = || current.iter().rev().take(ITEM_TOKENS_MAX).any(Token::is_number);
        let ends_dose = before.is_number() || before.is_mark(")") || before.is_any(&REGIMEN);
        match self.kind {
            Kind::Medication if is_separated => {
                drugs::starts_with_drug(item)
                    || item.first().is_some_and(|it| it.capital) && drugs::starts_like_drug(self.text, item)
            }
            Kind::Medication => {
                first.is_drug() && ends_dose && has_number() && (first.capital || !first.is(Sense::DrugDetail))
            }
            Kind::Lab if is_separated => {
                results::starts_with_test(self.text, item)
                    || item.first().is_some_and(Token::is_unknown) && next_segment(item).iter().any(Token::is_number)
            }
            Kind::Lab => {
                let value = || {
                    results::test_named(self.text, rest)
                        .and_then(|(length, _)| rest[length..].iter().find(|it| !it.is_mark(":")))
                };
                first.is_word()
                    && !first.joined
                    && has_number()
                    && results::unit_length(self.text, rest).is_none()
                    && value().is_some_and(Token::is_number)
            }
            _ if !is_separated && !is_new_line => false,
            Kind::Allergy => item.first().is_some_and(|first| names::is_allergen(self.text, first)),
            Kind::Immunization => has_date(self.text, current) && item.first().is_some_and(|it| it.is(Sense::Vaccine)),
            Kind::Treatment => next_segment(item).iter().any(|it| it.is(Sense::Procedure)),
            Kind::Diagnosis => {
                let is_complication =
                    item.first().is_some_and(|it| it.is_link() || it.is_cue() || it.is_function_word());
                !is_complication && next_segment(item).iter().any(Token::is_condition)
            }
        }
    }

    /// Whether some of its words may govern the items after it, as in `stop aspirin, clopidogrel and warfarin`.
    fn reaches_forward(&self, tokens: &[Token]) -> bool {
        let is_name = |at: &usize| match self.kind {
            Kind::Diagnosis => tokens[*at].is_condition(),
            Kind::Treatment => tokens[*at].is(Sense::Procedure),
            Kind::Immunization => tokens[*at].is(Sense::Vaccine),
            Kind::Medication | Kind::Allergy => tokens[*at].is_drug() || tokens[*at].is(Sense::Allergen),
            Kind::Lab => {
                *at > 0
                    && !tokens[*at].joined
                    && !tokens[at - 1].is_number()
                    && results::starts_with_test(self.text, &tokens[*at..])
            }
        };
        let before_name = &tokens[..(0..tokens.len()).rfind(is_name).unwrap_or(0)];
        let is_other_specimen = |token: &Token| {
            self.kind == Kind::Lab && token.is_word() && Specimen::parse(&token.text).is_some_and(|it| !it.is_blood())
        };
        // `Alternating` and `if` after a drug's name are about that drug.
        let is_own = |token: &Token| {
            self.kind == Kind::Diagnosis && token.is(Sense::Past) && tokens.iter().any(|it| it.is(Sense::History))
                || self.kind == Kind::Medication
                    && (token.value(Sense::Change) == Some("other") || token.is(Sense::Uncertain))
                    && token.text != "or"
        };
        before_name.iter().any(|token| self.is_foreign(token) || is_reaching_cue(token))
            || tokens.iter().any(|token| {
                is_reaching_cue(token) && !is_own(token) || token.is(Sense::Negated) || is_other_specimen(token)
            })
    }

    /// Whether some of its words may govern the items before it, as in `aspirin and warfarin were stopped`.
    fn reaches_back(&self, entry: &Entry, is_last: bool) -> bool {
        let tokens = self.tokens(&entry.tokens);
        let is_anchor = |token: &Token| match self.kind {
            Kind::Diagnosis | Kind::Treatment => token.is_condition() || token.is(Sense::Procedure),
            _ => {
                token.is_drug()
                    || token.is_any(&REGIMEN)
                    || token.is_any(&[Sense::Allergen, Sense::Vaccine])
                    || self.kind == Kind::Lab && token.is_number()
            }
        };
        let tail = &tokens[tokens.iter().rposition(is_anchor).map_or(0, |last| last + 1)..];
        let is_listed = self.text.tokens[entry.tokens.start.max(1) - 1].is_separator();
        let has_cue = tokens.iter().any(|token| token.is(Sense::All))
            || tail.iter().any(is_reaching_cue) && (is_listed || is_last);
        let has_unknown_tail =
            tail.iter().any(|it| self.is_foreign(it)) && !tail.first().is_some_and(|it| it.is(Sense::For));
        let is_sentence = tokens.iter().skip(1).any(|it| it.is(Sense::NegatedAfter) || Status::ends(it));
        has_cue
            || is_listed
                && (is_sentence && !is_bracketed(tokens)
                    || is_last && (has_unknown_tail || entry.reading.end.is_some()))
    }

    /// A word that no item of this kind is known to have.
    fn is_foreign(&self, token: &Token) -> bool {
        match self.kind {
            Kind::Diagnosis | Kind::Treatment => {
                let is_usual = token.is_medical()
                    || token.is_drug()
                    || token.is_any(&[Sense::With, Sense::History, Sense::Label, Sense::LeadIn, Sense::And]);
                token.is_word() && token.text.len() > 3 && !is_usual && Status::of(token) != Some(Status::Active)
            }
            _ => token.is_strange(),
        }
    }
}

fn is_reaching_cue(token: &Token) -> bool {
    token.is_cue() && !token.is_link() || Status::ends(token)
}

/// Whether every word that ends a thing stands in brackets, and so is about this item alone.
fn is_bracketed(tokens: &[Token]) -> bool {
    let outside = &tokens[..tokens.iter().position(|it| it.is_mark("(")).unwrap_or(tokens.len())];
    !outside.iter().any(|it| it.is(Sense::NegatedAfter) || Status::ends(it))
}

fn is_bare(entry: &Entry) -> bool {
    matches!(entry.kind, Kind::Medication | Kind::Allergy)
        && entry.reading.regimen.is_empty()
        && entry.reading.reaction.tokens.is_empty()
}

fn has_date(text: &Text, tokens: &[Token]) -> bool {
    (0..tokens.len()).rev().take(ITEM_TOKENS_MAX).any(|at| dates::date(text, &tokens[at..]).is_some())
}

fn next_segment(tokens: &[Token]) -> &[Token] {
    &tokens[..tokens.iter().take(ITEM_TOKENS_MAX).take_while(|token| !token.is_mark(",;")).count()]
}

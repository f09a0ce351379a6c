//! Words that change items from afar without naming them: `item 1 was entered in error`, `the following are her
//! husband's`, or `Previous` on the line over `Medications`.

use std::ops::Range;

use chartgate_evidence::claim::Kind;

use super::entry::Entry;
use crate::grammar::Status;
use crate::headings::{Heading, Moment, Topic};
use crate::outline::{Form, Part};
use crate::text::Text;
use crate::tokens::{Shape, Token};
use crate::vocabulary::{Sense, heading_words, vocabulary};

/// A line with more words is no part of the heading under it.
const STACKED_WORDS_MAX: usize = 4;
/// A sentence with more words has a subject of its own.
const BARE_WORDS_MAX: usize = 9;
/// How many parts above a heading may belong to it or introduce it.
const PARTS_ABOVE_MAX: usize = 4;

/// Which of the items before it a remark may be about.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    All,
    Kind(Kind),
    /// The items with this number, and those that have none.
    Number(u8),
}

/// A heading, a sentence or a row, as a possible remark.
struct Remark<'a> {
    part: &'a Part,
    tokens: &'a [Token],
    /// Each `remark` phrase of the vocabulary: its tokens, and its value.
    phrases: Vec<(Range<usize>, &'static str)>,
}

/// Puts each such remark beside the entries that it may be about.
pub fn doubt_from_afar(text: &Text, parts: &[Part], entries: &mut [Entry]) {
    if entries.is_empty() {
        return;
    }
    let mut remarks: Vec<Option<Remark<'_>>> = parts.iter().map(|part| Remark::of(text, part)).collect();
    for entry in entries.iter().filter(|entry| entry.reading.unexplained.is_empty()) {
        remarks[entry.part] = None;
    }
    doubt_later(parts, &remarks, entries);
    doubt_earlier(text, parts, &remarks, entries);
}

fn doubt_later(parts: &[Part], remarks: &[Option<Remark<'_>>], entries: &mut [Entry]) {
    let first_section = parts.iter().position(|part| part.section.topic.is_some()).unwrap_or(0);
    let at_top = || remarks[..first_section].iter().flatten();
    let mut over_rest = at_top().find(|it| it.is_bare_retraction() || it.disowns_what_follows());
    let mut over_first_list = at_top().find(|it| it.has("ahead") && it.is_unclear());
    let mut over_section = None;
    let mut entries = entries.iter_mut().peekable();
    for (at, part) in parts.iter().enumerate() {
        if matches!(part.form, Form::Heading { minor: false, .. }) {
            let start = (at.saturating_sub(PARTS_ABOVE_MAX)..at).rfind(|it| parts[*it].apart);
            let above = start.unwrap_or(at.saturating_sub(1))..at;
            // Under `Family history`, only a paragraph of its own leads on to the next section.
            let may_lead = |it: &&Remark<'_>| it.part.section.topic != Some(Topic::Family) || it.part.apart;
            let last = remarks[at.saturating_sub(1)..at].iter().flatten().find(may_lead);
            let mut paragraph = remarks[above].iter().flatten().filter(may_lead);
            over_rest = over_rest.or_else(|| paragraph.find(|it| it.disowns_what_follows()));
            let lead = last.filter(|it| it.introduces() && it.is_unclear() || !part.apart && it.is_long_heading());
            let first = over_first_list.take_if(|_| part.section.kind().is_some());
            // `Medicines` over `Current medicines` is one list.
            let is_inner = at > 0 && matches!(parts[at - 1].form, Form::Heading { .. });
            let outer = over_section.filter(|_| is_inner);
            over_section = lead.or(first).or(outer).or_else(|| stacked_over(parts, remarks, at, first_section));
        }
        while let Some(entry) = entries.next_if(|entry| entry.part <= at) {
            if let Some(remark) = over_section.or(over_rest) {
                entry.doubt(&remark.part.tokens);
            }
        }
    }
}

/// A short line above a heading that may be the heading's first words.
fn stacked_over<'a, 'b>(
    parts: &[Part],
    remarks: &'a [Option<Remark<'b>>],
    heading: usize,
    first_section: usize,
) -> Option<&'a Remark<'b>> {
    for at in (heading.saturating_sub(PARTS_ABOVE_MAX)..heading).rev() {
        let line = remarks[at].as_ref().filter(|it| it.is_short_line())?;
        let (tokens, touches) = (line.tokens, !parts[at + 1].apart);
        let words: Vec<&str> = tokens.iter().filter(|it| it.is_word()).flat_map(Token::words).collect();
        let read = Heading::of_words(&words);
        if read.is_some_and(|it| it.topic.is_some()) {
            return None;
        }
        let changes = read.is_some_and(|it| {
            it.is_plan
                || matches!(it.moment, Some(Moment::Past | Moment::Admission))
                || it.status.is_some_and(|status| status != Status::Active)
        });
        let is_at_top = at < first_section;
        let may_head = is_at_top || touches || line.part.apart && !matches!(line.part.form, Form::Row { .. });
        if changes && may_head {
            return Some(line);
        }
        // `None` under `Allergies` is that section's text.
        let is_answer = !line.part.apart && at > 0 && matches!(parts[at - 1].form, Form::Heading { .. });
        let is_closed = tokens.last().is_some_and(|it| it.ends_sentence);
        if !is_at_top && (is_answer || is_closed || !touches || matches!(line.part.form, Form::Row { .. })) {
            return None;
        }
        if !words.is_empty() && heading_words().explain(&words).is_some() {
            continue;
        }
        // A name or a letterhead has several words with capitals, and `Family Practice` is nobody's family.
        let is_name = words.len() > 1 && tokens.iter().all(|it| it.capital || !it.is_strange());
        let is_place = is_name && line.has("place");
        let has_cue = tokens.iter().any(|it| {
            (it.is_cue() || Status::ends(it))
                && !(is_place && it.is(Sense::OtherPerson) || it.is(Sense::DeniesAllergies))
        });
        let is_odd = tokens.iter().any(Token::is_strange)
            || matches!(tokens, [only] if only.is_number() || only.is_function_word());
        let is_text = !is_at_top && !line.part.apart && words.len() > 2;
        if !is_text && (has_cue || touches && is_odd && !is_name) {
            return Some(line);
        }
    }
    None
}

fn doubt_earlier(text: &Text, parts: &[Part], remarks: &[Option<Remark<'_>>], entries: &mut [Entry]) {
    // One remark for each reach, so that the work stays in proportion to the document.
    let mut open: Vec<(Reach, &Range<usize>)> = Vec::new();
    let mut end = entries.len();
    for (at, part) in parts.iter().enumerate().rev() {
        let start = entries[..end].partition_point(|entry| entry.part < at);
        let number = if let Form::Sentence { style, .. } = &part.form { style.number } else { None };
        for entry in &mut entries[start..end] {
            let found = open.iter().find(|(reach, _)| match reach {
                Reach::All => true,
                Reach::Kind(kind) => *kind == entry.kind,
                Reach::Number(wanted) => number.is_none_or(|own| own == *wanted),
            });
            if let Some((_, words)) = found {
                entry.doubt(words);
            }
        }
        end = start;
        let Some(last) = entries[..end].last() else { return };
        let reach = remarks[at].as_ref().and_then(|it| it.reach(text, last.kind));
        if let Some(reach) = reach.filter(|reach| open.iter().all(|(known, _)| known != reach)) {
            open.push((reach, &part.tokens));
        }
    }
}

impl<'a> Remark<'a> {
    fn of(text: &'a Text, part: &'a Part) -> Option<Self> {
        let is_record =
            matches!(&part.form, Form::Row { cells, .. } if cells.iter().filter(|it| !it.is_empty()).count() > 1);
        if is_record || part.section.is_aside {
            return None;
        }
        let tokens = &text.tokens[part.tokens.clone()];
        let words: Vec<(usize, &str)> =
            tokens.iter().enumerate().flat_map(|(at, token)| token.words().map(move |word| (at, word))).collect();
        let mut phrases = Vec::new();
        for at in 0..words.len() {
            if let Some((length, senses)) = vocabulary().remarks.longest(words[at..].iter().map(|it| it.1)) {
                let place = words[at].0..words[at + length - 1].0 + 1;
                phrases.extend(senses.iter().map(|(_, value)| (place.clone(), *value)));
            }
        }
        Some(Self { part, tokens, phrases })
    }

    fn places(&self, value: &'static str) -> impl Iterator<Item = &Range<usize>> {
        self.phrases.iter().filter(move |(_, own)| *own == value).map(|(place, _)| place)
    }

    fn has(&self, value: &'static str) -> bool {
        self.places(value).next().is_some()
    }

    /// The value of the noun for items that starts at this token: a kind, `item` or `list`.
    fn noun_at(&self, at: usize) -> Option<&'static str> {
        let from = &self.phrases[self.phrases.partition_point(|(place, _)| place.start < at)..];
        let mut values = from.iter().take_while(|(place, _)| place.start == at).map(|(_, value)| *value);
        values.find(|value| matches!(*value, "item" | "list") || Kind::parse(value).is_some())
    }

    fn word_count(&self) -> usize {
        self.tokens.iter().filter(|it| it.is_word()).count()
    }

    fn any(&self, senses: &[Sense]) -> bool {
        self.tokens.iter().any(|it| it.is_any(senses))
    }

    fn is_short_line(&self) -> bool {
        self.word_count() <= STACKED_WORDS_MAX
            && self.tokens.first().is_some_and(|it| it.starts_line)
            && !matches!(self.part.form, Form::Sentence { style, .. } if style.marked)
            && !self.names_thing()
    }

    fn names_thing(&self) -> bool {
        self.tokens.iter().enumerate().any(|(at, it)| {
            (it.is_drug() || it.is_any(&[Sense::Condition, Sense::Allergen])) && self.noun_at(at).is_none()
        })
    }

    fn is_bare(&self) -> bool {
        self.word_count() <= BARE_WORDS_MAX && !self.names_thing()
    }

    /// `If you have this letter in error` takes nothing back.
    fn retracts(&self) -> bool {
        self.has("void") && !self.has("if")
    }

    fn is_bare_retraction(&self) -> bool {
        self.retracts() && (self.is_bare() || self.has("document"))
    }

    fn denies(&self) -> bool {
        self.has("void")
            || self.any(&[Sense::Negated, Sense::NegatedAfter, Sense::OtherPerson])
            || self.tokens.iter().any(|it| Status::ends(it) && Status::of(it) != Some(Status::Completed))
    }

    /// Whether it has a word that doubts or is not understood, other than those that point.
    fn is_unclear(&self) -> bool {
        let mut points = vec![false; self.tokens.len()];
        self.phrases.iter().filter(|(_, value)| *value != "if").for_each(|(place, _)| points[place.clone()].fill(true));
        self.denies() || self.tokens.iter().zip(points).any(|(it, points)| !points && (it.is_strange() || it.is_cue()))
    }

    fn introduces(&self) -> bool {
        let is_sentence = self.word_count() > 2 && Heading::read(self.tokens).is_none();
        self.has("ahead")
            || self.has("these") && self.part.apart && self.part.section.topic.is_none() && self.is_bare()
            || is_sentence && self.tokens.last().is_some_and(|it| it.is_mark(":"))
    }

    /// A line of its own, with no full stop, that moves what follows to another time or denies it.
    fn is_long_heading(&self) -> bool {
        matches!(self.part.form, Form::Sentence { style, .. } if !style.marked)
            && self.part.apart
            && self.word_count() > STACKED_WORDS_MAX
            && self.is_bare()
            && self.tokens.last().is_some_and(|it| !it.ends_sentence)
            && (self.denies() || self.any(&[Sense::Past, Sense::Uncertain]) || self.has("later"))
    }

    /// Nothing shows where another person's lists end.
    fn disowns_what_follows(&self) -> bool {
        let is_own_paragraph = self.part.apart || self.part.section.topic.is_none();
        let is_of_lists = self.has("list") || self.has("these") || self.has("document");
        let names_kind = || {
            self.part.section.topic.is_none()
                && (self.has("medication") || self.any(&[Sense::DrugGroup]))
                && !self.has("place")
        };
        (self.any(&[Sense::OtherPerson]) || self.has("someone"))
            && (self.has("ahead") || is_own_paragraph && is_of_lists || names_kind())
    }

    fn reach(&self, text: &Text, last: Kind) -> Option<Reach> {
        let (opens, is_heading) = match self.part.form {
            Form::Sentence { first, .. } => (first, false),
            Form::Heading { .. } => (true, true),
            Form::Row { .. } => (true, false),
        };
        if is_heading && Heading::read(self.tokens).is_some() {
            return None;
        }
        let kind = self.phrases.iter().find_map(|(_, value)| Kind::parse(value));
        // Further into a paragraph of prose, `these` and `the first` are things in that prose.
        let follows_list = opens || self.part.section.kind().is_some();
        let of_kind = |at: usize| self.noun_at(at).and_then(Kind::parse).map_or(Reach::All, Reach::Kind);
        if let Some(reach) = self.by_number(text).or_else(|| self.by_position(follows_list)) {
            return self.is_unclear().then_some(reach);
        }
        let above = self.places("back").next().map(|place| of_kind(place.end)).or_else(|| {
            let before = self.places("above").filter_map(|place| place.start.checked_sub(1));
            before.filter(|at| self.noun_at(*at).is_some()).map(of_kind).next()
        });
        if let Some(reach) = above {
            return self.is_unclear().then_some(reach);
        }
        if self.is_bare_retraction() {
            return Some(Reach::All);
        }
        if self.has("list") && !self.has("if") && !self.names_thing() && (self.denies() || self.has("someone")) {
            return Some(kind.map_or(Reach::All, Reach::Kind));
        }
        if self.has("these") && follows_list && self.is_bare() && self.denies() {
            return Some(Reach::Kind(kind.unwrap_or(last)));
        }
        // `The procedure was cancelled`. `The results were negative` takes no result back.
        let definite = self.places("the").find_map(|place| Kind::parse(self.noun_at(place.end)?));
        let is_undone = self.is_bare() && self.any(&[Sense::NegatedAfter]);
        definite.filter(|kind| *kind != Kind::Lab && is_undone).map(Reach::Kind)
    }

    /// `Item 1`, `no. 2`, `#3`, or a number that a verb follows.
    fn by_number(&self, text: &Text) -> Option<Reach> {
        let tokens = self.tokens;
        let is_verb =
            |it: &Token| it.is_function_word() && it.text.len() > 1 || it.is(Sense::NegatedAfter) || Status::ends(it);
        let starts_with_verb =
            |at: usize| tokens.get(at).is_some_and(|it| !it.capital && is_verb(it)) && self.is_bare();
        let is_count = |at: usize| {
            let counted = [Sense::Unit, Sense::Period, Sense::Times, Sense::Form, Sense::Frequency];
            tokens.get(at + 1).is_some_and(|it| it.is_any(&counted) || it.is_mark("/"))
        };
        // `Room number 2` and `day #2` number something else.
        let stands_free = |at: usize| {
            tokens[..at].last().is_none_or(|it| {
                is_verb(it) || it.is_separator() || it.is_mark(":(") || it.is_cue() || at == 1 && it.is_unknown()
            })
        };
        let after_noun = (1..tokens.len()).filter(|at| self.noun_at(at - 1).is_some());
        let signs =
            self.places("number").filter(|it| stands_free(it.start) || self.noun_at(it.start.max(1) - 1).is_some());
        // The dot of `no.` ends a sentence, so its number may stand just outside.
        let after_sign = signs.map(|place| place.end);
        let mut places = after_noun.chain(after_sign).chain(starts_with_verb(1).then_some(0));
        let printed = places.find_map(|at| {
            let is_denial = at > 0 && tokens[at - 1].is(Sense::Negated) && !tokens[at - 1].ends_sentence;
            let token = text.tokens.get(self.part.tokens.start + at).filter(|_| !is_count(at) && !is_denial)?;
            small_number(token)
        });
        let marker = match self.part.form {
            Form::Sentence { style, first: true, .. } if starts_with_verb(0) => style.number,
            _ => None,
        };
        let number = printed.or(marker)?;
        let numbers = tokens.iter().filter(|it| small_number(it).is_some()).count();
        let is_alone = numbers <= usize::from(printed.is_some()) && !self.any(&[Sense::All]) && !self.has("onward");
        Some(if is_alone { Reach::Number(number) } else { Reach::All })
    }

    /// `The first entry`, `the last two were`, or `the former`.
    fn by_position(&self, follows_list: bool) -> Option<Reach> {
        self.places("ordinal").find_map(|place| {
            let next = place.end + usize::from(self.tokens.get(place.end).and_then(small_number).is_some());
            if let Some(noun) = self.noun_at(next).filter(|noun| *noun != "lab" && (self.is_bare() || *noun == "item"))
            {
                return Some(Kind::parse(noun).map_or(Reach::All, Reach::Kind));
            }
            let has_article = place.start > 0 && self.tokens[place.start - 1].is_function_word();
            let stands_alone = self.tokens.get(next).is_none_or(|it| {
                it.is_function_word() || it.is_separator() || it.is(Sense::NegatedAfter) || Status::ends(it)
            });
            let is_one = self.tokens[place.start].is(Sense::All);
            (follows_list && (has_article && stands_alone || is_one)).then_some(Reach::All)
        })
    }
}

fn small_number(token: &Token) -> Option<u8> {
    let digits = if token.shape == Shape::Number { token.text.as_str() } else { token.value(Sense::Number)? };
    digits.parse().ok().filter(|number| (1..100).contains(number))
}

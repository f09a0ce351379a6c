//! Proposes the entries of each list, and notes the lines between them that may change what they mean.

mod entry;
mod remarks;
mod rows;
mod sentences;

use std::ops::Range;

use chartgate_evidence::claim::Kind;
use chartgate_terms::Specimen;

pub use self::entry::Entry;
use self::rows::Row;
use self::sentences::Sentence;
use crate::grammar::measurement::Test;
use crate::grammar::results::{BLOOD_PRESSURE, PRESSURES, is_panel};
use crate::grammar::{Column, Status, dates};
use crate::layout::Style;
use crate::outline::{Form, Part};
use crate::text::Text;
use crate::tokens::{Shape, Token};
use crate::vocabulary::Sense;

/// A line with more words is no subheading, and no bare remark on the item before it.
const REMARK_WORDS_MAX: usize = 4;

struct Lists<'a> {
    text: &'a Text,
    entries: Vec<Entry>,
    /// Where the entries of this section start.
    section_start: usize,
    /// The entries of the last item, and its paragraph's style.
    last: Range<usize>,
    last_style: Style,
    /// A line that may be a heading over the rest of the section.
    over_section: Option<Range<usize>>,
    /// A sentence that may govern the rest of its paragraph.
    over_paragraph: Option<Range<usize>>,
}

/// In reading order.
pub fn entries(text: &Text, parts: &[Part]) -> Vec<Entry> {
    let mut lists = Lists {
        text,
        entries: Vec::new(),
        section_start: 0,
        last: 0..0,
        last_style: Style::default(),
        over_section: None,
        over_paragraph: None,
    };
    for (at, part) in parts.iter().enumerate() {
        match &part.form {
            Form::Heading { minor, inline } => lists.add_heading(*minor, *inline),
            Form::Sentence { .. } if part.section.is_aside => {}
            Form::Sentence { style, first, resumes } => lists.add_sentence(at, part, *style, *first, *resumes),
            Form::Row { titles, cells } => {
                let row = Row { text, titles, cells, range: part.tokens.clone(), part: at, section: part.section };
                lists.add_row(&row);
            }
        }
    }
    let mut entries = lists.entries;
    for entry in entries.iter_mut().filter(|entry| entry.kind == Kind::Lab && entry.reading.start.is_none()) {
        let heading = parts[entry.part].heading.map_or(&[][..], |at| &text.tokens[parts[at].tokens.clone()]);
        entry.reading.start = (0..heading.len()).find_map(|at| dates::date(text, &heading[at..])).map(|(_, when)| when);
    }
    remarks::doubt_from_afar(text, parts, &mut entries);
    entries.into_iter().flat_map(with_variants).collect()
}

impl Lists<'_> {
    fn add_heading(&mut self, minor: bool, inline: bool) {
        // What follows `Note:` is still about the item before.
        if !(minor && inline) {
            self.last = 0..0;
        }
        if !minor {
            (self.section_start, self.over_section) = (self.entries.len(), None);
        }
    }

    fn add_row(&mut self, row: &Row<'_>) {
        self.over_paragraph = None;
        let entries = row.entries();
        let tokens = &self.text.tokens[row.range.clone()];
        if !entries.is_empty() {
            return self.push(entries, Style::default());
        }
        let is_alone = row.cells.iter().filter(|cell| !cell.is_empty()).count() == 1;
        let has_name = row.cells.first().is_some_and(|cell| !cell.is_empty());
        if row.section.kind() == Some(Kind::Lab) {
            let is_harmless =
                self.text.tokens[row.range.clone()].iter().any(|it| !it.is_word()) || is_panel(self.text, tokens);
            self.over_section = self.over_section.take().or((is_alone && !is_harmless).then(|| row.range.clone()));
            return;
        }
        if is_alone || !has_name {
            self.doubt_last(&row.range);
        }
        if is_alone && may_be_heading(self.text, tokens)
            || tokens.first().is_some_and(|it| it.is_cue() || Status::ends(it))
        {
            self.over_section.get_or_insert_with(|| row.range.clone());
        }
    }

    fn add_sentence(&mut self, at: usize, part: &Part, style: Style, first: bool, resumes: bool) {
        self.over_paragraph.take_if(|_| first);
        let (text, range, section) = (self.text, part.tokens.clone(), part.section);
        let last = self.entries[self.last.clone()].first();
        let is_indented = last.is_some() && style.left > self.last_style.left + style.size;
        let is_under_number = self.last_style.number.is_some() && style.number.is_none() && style.marked;
        let is_subordinate = last.is_some() && first && !resumes && (is_indented || is_under_number);
        let marked = style.marked && first && !is_subordinate;
        let mut entries = section.kind().map_or_else(Vec::new, |kind| {
            Sentence { kind, text, range: range.clone(), part: at, section, marked }.entries()
        });
        let Some(kind) = entries.first().map(|entry| entry.kind) else {
            return self.add_remark(part, style, first, marked);
        };
        if is_subordinate && kind != Kind::Lab || last.is_some() && !first && style.marked && kind == Kind::Diagnosis {
            // Under a diagnosis may stand the ones that are only considered, and under a drug its replacement.
            let above = last.map(|entry| entry.tokens.clone()).unwrap_or_default();
            entries.iter_mut().for_each(|entry| entry.doubt(&above));
            if kind != Kind::Diagnosis {
                self.doubt_last(&range);
            }
            return self.entries.extend(entries);
        }
        // After a drug that is taken for some days, an unknown word with a dose may be `then`.
        if last.is_some_and(|it| it.reading.regimen.has_duration)
            && !marked
            && !entries[0].reading.name_tokens().any(Token::is_drug)
        {
            self.doubt_last(&range);
        }
        // A first line with no condition in it may have been a subheading.
        let mut before_name = text.tokens[range.clone()]
            .iter()
            .skip(1)
            .scan(false, |seen, it| (!std::mem::replace(seen, it.is_condition())).then_some(it));
        let first_word = &text.tokens[range.start];
        if kind == Kind::Diagnosis && first_word.is_strange() && !style.marked && before_name.any(|it| it.starts_line) {
            self.over_section.get_or_insert(range);
        }
        self.push(entries, style);
    }

    fn push(&mut self, mut entries: Vec<Entry>, style: Style) {
        for over in [&self.over_section, &self.over_paragraph].into_iter().flatten() {
            entries.iter_mut().for_each(|entry| entry.doubt(over));
        }
        (self.last, self.last_style) = (self.entries.len()..self.entries.len() + entries.len(), style);
        self.entries.extend(entries);
    }

    /// A sentence that is no item. It may add to the item before, or change any item near it.
    fn add_remark(&mut self, part: &Part, style: Style, first: bool, is_sibling: bool) {
        let (range, tokens) = (&part.tokens, &self.text.tokens[part.tokens.clone()]);
        let last_kind = self.entries[self.last.clone()].first().map(|entry| entry.kind);
        let Some(kind) = part.section.kind().or(last_kind) else { return };
        let is_own_line = first && !tokens.first().is_some_and(|it| it.is(Sense::Label));
        let is_attached = part.section.kind().is_some() && !is_sibling && (!first || !style.apart);
        // `Stopped` and `As needed` may be said of the item above, or of those below.
        let is_undirected = tokens.first().is_some_and(|it| it.capital)
            && !tokens.iter().any(|it| it.is_number() || it.is_any(&[Sense::Number, Sense::Direction]));
        let may_head = is_own_line && (tokens.iter().any(Status::ends) || kind == Kind::Medication && is_undirected);
        if is_attached && !may_head && self.continue_last(range) {
            return;
        }
        let is_suspect =
            tokens.iter().any(|it| it.is_strange() || it.is_cue() || Status::ends(it) || it.is(Sense::Tolerates));
        let is_short = tokens.iter().filter(|it| it.is_word()).count() <= REMARK_WORDS_MAX;
        let has_number = tokens.iter().any(Token::is_number);
        let concerns_last = match kind {
            _ if is_sibling => is_short && tokens.iter().any(Status::ends) && !tokens.iter().any(Token::is_drug),
            Kind::Medication => {
                (is_suspect || has_number || tokens.iter().any(|it| it.is_any(&[Sense::AsNeeded, Sense::Frequency])))
                    && !self.names_one_of_last(tokens)
                    && (self.last.len() == 1 || may_be_about_drugs(tokens))
            }
            Kind::Allergy | Kind::Immunization => is_suspect && !denies_others(tokens),
            Kind::Lab => is_suspect && is_short && !has_number && (!first || part.section.kind().is_some()),
            Kind::Diagnosis | Kind::Treatment => doubts_condition(tokens, is_short && is_suspect),
        };
        if concerns_last {
            self.doubt_last(range);
        }
        if part.section.kind().is_none() {
            return;
        }
        let is_all = |(at, token): (usize, &Token)| {
            token.is(Sense::All) && !tokens.get(at + 1).is_some_and(|next| next.is_number() && token.is(Sense::Every))
        };
        // Beside `+ asthma`, a dash is no bullet.
        let is_about_all = tokens.iter().enumerate().any(is_all)
            && is_suspect
            && (kind != Kind::Diagnosis || tokens.len() <= 2 * REMARK_WORDS_MAX);
        if is_about_all || tokens.first().is_some_and(|it| it.is_mark("+")) {
            self.entries[self.section_start..].iter_mut().for_each(|entry| entry.doubt(range));
            self.over_section.get_or_insert_with(|| range.clone());
        }
        let is_open = !tokens.last().is_some_and(|last| last.ends_sentence);
        let has_cue = tokens.iter().any(|it| it.is_cue() || Status::ends(it));
        let is_heading_like = if is_short {
            is_suspect && !denies_others(tokens) || is_open
        } else {
            is_open && (has_cue || kind != Kind::Diagnosis)
        };
        let is_lead =
            tokens.iter().all(|it| it.is_any(&[Sense::LeadIn, Sense::Affirm, Sense::DrugGroup]) || it.is_mark(":"));
        // `*H*` under a result is its flag.
        let is_flag = kind == Kind::Lab
            && tokens.first().zip(tokens.last()).is_some_and(|(open, close)| open.is_mark("*") && close.is_mark("*"))
            && last_kind.is_some()
            && !style.bold;
        if first
            && !is_sibling
            && !is_flag
            && (is_open || !style.marked)
            && is_heading_like
            && !is_lead
            && may_be_heading(self.text, tokens)
        {
            self.over_section.get_or_insert_with(|| range.clone());
        }
        let is_specimen = |it: &Token| it.is_word() && Specimen::parse(&it.text).is_some_and(|it| !it.is_blood());
        if kind != Kind::Lab || is_suspect && !has_number || tokens.iter().any(is_specimen) {
            self.over_paragraph.get_or_insert_with(|| range.clone());
        }
    }

    /// Reads the words as further fields of the last item, if they are nothing else.
    fn continue_last(&mut self, range: &Range<usize>) -> bool {
        let [entry] = &mut self.entries[self.last.clone()] else { return false };
        let mut reading = entry.reading.clone();
        reading.add(entry.kind, Column::Details, self.text, &self.text.tokens[range.clone()]);
        let fits = entry.tokens.end == range.start && reading.unexplained.len() == entry.reading.unexplained.len();
        if fits {
            (entry.reading, entry.tokens.end) = (reading, range.end);
        }
        fits
    }

    /// In a run of drugs, a sentence that names one is about that one.
    fn names_one_of_last(&self, tokens: &[Token]) -> bool {
        let last = &self.entries[self.last.clone()];
        let is_named = |token: &Token| {
            token.is_drug() && last.iter().any(|it| it.reading.name_tokens().any(|own| own.text == token.text))
        };
        last.len() > 1 && tokens.iter().any(is_named) && !tokens.iter().any(|it| it.is(Sense::All))
    }

    fn doubt_last(&mut self, words: &Range<usize>) {
        let last = &mut self.entries[self.last.clone()];
        // Items that no comma joins are lines that have run together, and a remark is about the last line.
        let is_joined =
            |entry: &Entry| entry.is_variant || self.text.tokens[entry.tokens.start.max(1) - 1].is_separator();
        let start = last.iter().rposition(|entry| !is_joined(entry)).unwrap_or(0);
        last[start..].iter_mut().for_each(|entry| entry.doubt(words));
    }
}

/// A line with a number is an item that is not understood, unless the number is a date or the line has a cue.
fn may_be_heading(text: &Text, tokens: &[Token]) -> bool {
    let has_date = (0..tokens.len()).any(|at| dates::date(text, &tokens[at..]).is_some());
    has_date
        || tokens.iter().all(|it| it.shape != Shape::Number)
        || tokens.iter().any(|it| it.is_cue() || Status::ends(it))
}

/// After a run of drugs, a long sentence is about something else unless it points back to them.
fn may_be_about_drugs(tokens: &[Token]) -> bool {
    let points_back = [
        Sense::Pronoun,
        Sense::All,
        Sense::Change,
        Sense::Affirm,
        Sense::Unit,
        Sense::Frequency,
        Sense::AsNeeded,
        Sense::Negated,
    ];
    let is_general = |token: &Token| {
        token.is(Sense::DrugGroup)
            && !tokens
                .iter()
                .any(|it| it.span.end + 1 == token.span.start && it.is(Sense::Plain) && !it.is_function_word())
    };
    tokens.len() <= 2 * REMARK_WORDS_MAX
        || tokens.iter().any(|it| {
            it.is_any(&points_back) && !it.is_mark("%") && it.text != "which"
                || it.is_drug()
                || Status::ends(it)
                || is_general(it)
        })
}

/// `No other known allergies`, or `No food allergies`.
fn denies_others(tokens: &[Token]) -> bool {
    let is_usual =
        |it: &Token| it.is_any(&[Sense::Plain, Sense::LeadIn, Sense::Allergy, Sense::DrugGroup]) && !it.is_cue();
    matches!(tokens, [no, rest @ .., allergies] if no.is(Sense::Negated) && allergies.is(Sense::Allergy) && rest.len() > 1 && rest.iter().all(is_usual))
}

/// Whether a remark after a condition takes it back. Most such remarks are about its treatment.
fn doubts_condition(tokens: &[Token], is_short_and_suspect: bool) -> bool {
    let is_treatment = tokens.iter().any(|it| it.is_drug() || it.is(Sense::Affirm));
    let names_other = tokens.iter().any(|it| it.is_condition() || it.is(Sense::Procedure));
    let starts_with_pronoun = tokens.first().is_some_and(|it| it.is(Sense::Pronoun));
    let near = &tokens[..tokens.len().min(REMARK_WORDS_MAX + 1)];
    tokens
        .iter()
        .any(|it| Status::of(it) == Some(Status::Resolved) || it.is(Sense::NegatedAfter) && !it.is(Sense::ResultWord))
        && (!names_other || starts_with_pronoun)
        || is_short_and_suspect && !is_treatment && !names_other
        || starts_with_pronoun
            && near.iter().any(|it| it.is_unknown() || it.is_any(&[Sense::Negated, Sense::OtherPerson]))
}

/// The entry, then each half of a blood pressure and each further dose of a vaccine.
fn with_variants(entry: Entry) -> Vec<Entry> {
    let mut variants = Vec::new();
    for when in &entry.reading.repeats {
        let mut dose = entry.clone();
        dose.reading.start = Some(when.clone());
        variants.push(dose);
    }
    let pressure =
        entry.reading.measurement.as_ref().filter(|it| it.test.keys == [BLOOD_PRESSURE] && it.values.len() == 2);
    for (key, value) in PRESSURES.into_iter().zip(pressure.iter().flat_map(|it| &it.values)) {
        let mut half = Entry { is_variant: true, ..entry.clone() };
        if let Some(measurement) = &mut half.reading.measurement {
            (measurement.test, measurement.values) = (Test::of_key(key), vec![value.clone()]);
        }
        variants.push(half);
    }
    variants.insert(0, entry);
    variants
}

//! Classifies a line that is not a row by what it says about the rows below it.

use chartgate_reader::Rect;
use chartgate_terms::{Name, Specimen, heading};

use crate::dates::find_dates;
use crate::geometry::overlap;
use crate::identity::{labels_patient, starts_with_label};
use crate::layout::{Entry, Pairing, Role, field_label};
use crate::lexicon::{self, Sense, Senses, leading, mentioned};
use crate::methods::is_method;
use crate::proof::role::titles;
use crate::tokens::{Kind, SMALLER, Token, bounds_of, cells, has_limits, text_of, wide_cells};

pub struct Heading<'a> {
    pub words: &'a str,
    pub page: u32,
    pub bounds: Rect,
    pub says: HeadingKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HeadingKind {
    /// A department, a panel, a test or a specimen, in words that are all known.
    Topic(Option<Specimen>),
    /// The words after a label such as `Specimen:`.
    Specimen,
    /// A few words, not all known.
    Unknown,
    /// An unknown column title. `among_known` is set if other titles on its line are known.
    Title { among_known: bool },
    /// A date, or what may be another person or a control.
    Other,
    /// A sentence that leads in to the rows.
    Sentence,
    /// Text that may be about the row above, or may lead in to those below.
    Remark(Remark),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Remark {
    /// Its spacing or font attaches it to the row above.
    pub belongs_above: bool,
    /// It is known to start a comment or a list of bands. `goals` is set if it starts a list of goals.
    pub notes: bool,
    pub goals: bool,
}

/// A line that is part of no row.
#[derive(Clone, Copy)]
pub struct OtherLine<'t, 'a> {
    pub page: u32,
    pub tokens: &'t [Token<'a>],
    /// The distance to the previous line. `below` is the distance to the next.
    pub above: f32,
    pub below: f32,
}

/// A heading's prominence: font size in half points, then capitals, then bold. A heading closes open ones of equal or
/// lower rank.
pub type Rank = (u32, bool, bool);

pub fn rank(tokens: &[Token<'_>]) -> Rank {
    let text = text_of(tokens);
    let capitals = !text.contains(char::is_lowercase) && text.chars().filter(|c| c.is_uppercase()).count() > 3;
    ((tokens[0].em() * 2.0).round() as u32, capitals, tokens[0].is_bold())
}

impl<'t, 'a> OtherLine<'t, 'a> {
    pub fn of(page: u32, tokens: &'t [Token<'a>], lines: &[Vec<Token<'a>>]) -> Self {
        let (y, slack) = (tokens[0].baseline(), 0.6 * tokens[0].em());
        let at = |y: f32| lines.partition_point(|line| line[0].baseline() < y);
        let above = lines[..at(y - slack)].last().map_or(f32::MAX, |line| y - line[0].baseline());
        let below = lines.get(at(y + slack)).map_or(f32::MAX, |line| line[0].baseline() - y);
        Self { page, tokens, above, below }
    }

    pub fn first_cell(&self) -> &'t [Token<'a>] {
        wide_cells(self.tokens).next().unwrap_or(self.tokens)
    }

    pub fn words(&self) -> &'a str {
        text_of(self.first_cell()).trim_matches([':', ' ', '*', '#', '-', '='])
    }

    /// Classifies the line, given the next `row`. Returns `None` for fields and details that head nothing.
    pub fn says(&self, row: &Entry<'_, '_>) -> Option<(&'a str, HeadingKind)> {
        let (words, rest) = (self.words(), &self.tokens[self.first_cell().len()..]);
        let is_figure = |token: &Token<'_>| token.is_number() || token.is_range() || token.is_missing();
        let label = cells(self.tokens).next().map(text_of).filter(|label| label.ends_with(':'));
        let is_field = label.is_some_and(is_field_label) || field_label(self.tokens).is_some();
        let value = row.reading().map(|reading| reading.value).filter(|_| row.pairing == Pairing::Beside);
        if let Some(title) = value.and_then(|value| self.title_over(&value, row)) {
            return title;
        }
        let says = match heading(words) {
            _ if matches!(self.tokens, [only] if is_year(only.text())) => HeadingKind::Other,
            _ if self.tokens.len() <= 3
                && self.tokens[0].is_missing()
                && mentioned(words, &[Sense::OtherSubject]).is_some() =>
            {
                HeadingKind::Other
            }
            _ if !self.first_cell().iter().any(|token| token.is_word() || token.is_word_result()) => return None,
            _ if rest.first().is_some_and(|next| next.text() == ":") => return None,
            Some(topic) if !rest.iter().any(is_figure) && !is_method(words) => HeadingKind::Topic(topic.specimen),
            Some(_) => return None,
            // The rest of a value or of a note that wrapped in its column.
            None if value.is_some_and(|value| self.tokens[0].bounds.left > value.bounds.left - value.em())
                && rank(self.first_cell()) <= rank(row.name_lines[0]) =>
            {
                return None;
            }
            None if mentioned(words, &[Sense::OtherSubject]).is_some() && rest.is_empty() => HeadingKind::Other,
            None if self.starts_notes().is_some() => HeadingKind::Remark(self.starts_notes()?),
            None if self.points_to_other_time() && label.is_none() && rest.is_empty() => HeadingKind::Other,
            None if is_field || is_method(words) || rest.iter().any(is_figure) => return None,
            None if wide_cells(rest).count() > 1 && (label.is_some() || !is_dated(rest)) => return None,
            None if is_sentence(words) => HeadingKind::Sentence,
            None if may_name_person(words) => HeadingKind::Other,
            None => HeadingKind::Unknown,
        };
        Some((words, says))
    }

    /// `Earlier findings`, `March 2023`, `6 months ago`, `On admission`.
    fn points_to_other_time(&self) -> bool {
        let words: Vec<&str> = lexicon::words(self.words()).collect();
        let is_span =
            |pair: &[&str]| pair[0].parse::<u8>().is_ok() && pair[1].len() > 2 && Senses::of(pair[1]).is(Sense::Period);
        let is_occasion = matches!(words[..], [link, _] if link.len() > 1 && link.starts_with(char::is_uppercase) && Senses::of(link).is_any(&[Sense::Link, Sense::After]) && Senses::of(link).is_english() != Some(false));
        words.len() <= 4
            && (is_occasion
                || words.iter().any(|word| is_year(word)) && words.len() <= 2
                || words.windows(2).any(is_span) && words.len() == 3 && !has_limits(self.tokens)
                || mentioned(self.words(), &[Sense::PreviousColumn]).is_some())
    }

    /// Between two rows of a page, a line of fields may introduce another person, or another site.
    pub fn says_between_rows(&self) -> Option<HeadingKind> {
        let mut fields = cells(self.tokens).map(text_of);
        let label = fields.next().filter(|_| !has_limits(self.tokens))?;
        let is_named = lexicon::words(label).filter(|word| word.starts_with(char::is_uppercase)).count() > 1
            && !lexicon::words(label).any(|word| word.len() > 2 && is_known_word(word))
            && !starts_with_label(label);
        if (label.ends_with(':') && labels_patient(label)) || (is_named && fields.any(starts_with_label)) {
            return Some(HeadingKind::Other);
        }
        let meaning = Senses::of(label);
        let is_vague = meaning.is(Sense::OtherColumn)
            && !meaning.is_any(&[Sense::StatusColumn, Sense::Notes, Sense::Label, Sense::Printed]);
        (label.ends_with(':') && is_vague && wide_cells(self.tokens).count() == 1).then_some(HeadingKind::Unknown)
    }

    /// The time of `Collected 14:30`.
    pub fn collection_time(&self) -> Option<Token<'a>> {
        let is_labelled = || mentioned(text_of(self.tokens), &[Sense::Collected]).is_some() && !is_dated(self.tokens);
        self.tokens
            .iter()
            .find(|token| token.kind == Kind::Time)
            .copied()
            .filter(|_| self.tokens.len() <= 5 && is_labelled())
    }

    /// A date on the line that is not labelled as this sample's collection, receipt or report date.
    pub fn other_date(&self) -> Option<&'t Token<'a>> {
        let text = text_of(self.tokens);
        let explained = mentioned(text, &[Sense::Collected, Sense::Received, Sense::Printed]).is_some()
            || (wide_cells(self.tokens).count() > 1 && mentioned(text, &[Sense::OtherDate]).is_some());
        let recalls = || mentioned(text, &[Sense::PreviousColumn, Sense::OtherSample]).is_some();
        self.tokens.iter().find(|token| token.date().is_some()).filter(|_| !explained || recalls())
    }

    /// Returns `None` unless this is a line of column titles. Otherwise returns the title over `value`, or `Some(None)`
    /// if that title is understood.
    fn title_over(&self, value: &Token<'_>, row: &Entry<'_, '_>) -> Option<Option<(&'a str, HeadingKind)>> {
        let is_title = |cell: &[Token<'_>]| {
            cell.len() <= 6
                && cell
                    .iter()
                    .all(|token| !token.is_number() && !token.is_range() && !matches!(token.kind, Kind::Date(_)))
                && !text_of(cell).contains(':')
        };
        let is_over = |cell: &&[Token<'a>]| overlap(&bounds_of(cell), &value.bounds) > -value.em();
        let is_worded =
            |title: &&[Token<'a>]| (title[0].is_word() || title[0].is_flag()) && title.len() < self.tokens.len();
        let title = wide_cells(self.tokens)
            .filter(|cell| cell[0].bounds.left > row.name_lines[0][0].bounds.right)
            .find(is_over)
            .filter(is_worded)?;
        let is_next = self.below * 4.5 > value.baseline() - self.tokens[0].baseline();
        let known = wide_cells(self.tokens).filter(|cell| Role::of_phrase(text_of(cell)) != Role::Unknown).count();
        let is_row = Name::parse(self.words()).is_known() && wide_cells(self.tokens).count() == 2;
        (is_next && !is_row && wide_cells(self.tokens).all(is_title)).then(|| {
            let (words, among_known) = (text_of(title), known > 0);
            let is_result = titles::is_understood(words)
                && Role::of_title(words, false) == Role::Value
                && row.reading().is_some_and(|own| own.column_date().is_none());
            (!is_result && heading(words).is_none()).then_some((words, HeadingKind::Title { among_known }))
        })
    }

    /// `Comment:`, `Treatment goals`, or a band with its limits.
    pub fn starts_notes(&self) -> Option<Remark> {
        let words = self.words();
        let goals =
            lexicon::words(words).count() <= 8 && !words.contains(':') && mentioned(words, &[Sense::Goals]).is_some();
        let band = || has_limits(self.tokens) && !Name::parse(words).is_known();
        let notes = goals || leading(lexicon::words(words), &[Sense::Notes]).is_some() || band();
        notes.then_some(Remark { belongs_above: false, notes, goals })
    }

    /// Whether it belongs to the row above: it is nearer to that row, or is smaller or indented and about as near.
    pub fn belongs_above(&self, row: &Token<'_>) -> bool {
        let own = &self.tokens[0];
        let indented = own.bounds.left > row.bounds.left + 0.8 * own.em() && rank(self.first_cell()) <= rank(&[*row]);
        let set_off = own.em() < SMALLER * row.em() || indented;
        self.above < if set_off { 1.3 } else { 0.85 } * self.below
    }

    /// Whether it introduces what follows: it has more space above than below, or ends in a colon.
    pub fn leads_in(&self) -> bool {
        self.above > 1.3 * self.below || text_of(self.tokens).ends_with(':')
    }
}

pub fn is_dated(tokens: &[Token<'_>]) -> bool {
    tokens.iter().any(|token| token.date().is_some())
}

/// It has a date, or may name a person.
pub fn is_personal(words: &str) -> bool {
    !find_dates(words).is_empty() || may_name_person(words)
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && word.parse().is_ok_and(|year: u16| (1990..2100).contains(&year))
}

/// Whether the words label a field. Being known is not enough: `to` is known as part of a range.
fn is_field_label(label: &str) -> bool {
    let meaning = Senses::of(label);
    let other = [Sense::To, Sense::From, Sense::AtMost, Sense::Link, Sense::Month];
    (meaning.is_known() && !meaning.is_any(&other)) || starts_with_label(label)
}

/// Whether it is a word such as `profile`, which appears in headings beside a topic.
fn is_heading_word(word: &str) -> bool {
    heading(&format!("chemistry {word}")).is_some()
}

fn is_known_word(word: &str) -> bool {
    word.chars().count() <= 2 || Senses::of(word).is_known() || heading(word).is_some()
}

/// It has a sentence's own words or its full stop, or more unknown words than the name of a panel has.
fn is_sentence(text: &str) -> bool {
    let words: Vec<&str> = lexicon::words(text).filter(|word| word.starts_with(char::is_alphabetic)).collect();
    let has_prose = || text.ends_with('.') || words.iter().any(|word| Senses::of(word).is(Sense::Prose));
    // A panel's name may have a filing note after it.
    let is_panel = || text.split_once(" - ").is_some_and(|(start, _)| heading(start).is_some());
    let is_title_case = words.iter().all(|word| word.len() < 4 || word.starts_with(char::is_uppercase))
        && text.contains(char::is_lowercase);
    let is_strange = || words.iter().filter(|word| !is_known_word(word)).count() > 3 && !is_panel() && !is_title_case;
    words.len() > 10 || (words.len() > 3 && (has_prose() || is_strange()))
}

/// Two unknown words in a row that are as short, and capitalised, as people's names are.
fn may_name_person(text: &str) -> bool {
    let labelled = text.contains(':');
    let is_name = |word: &&str| {
        let cased = word.starts_with(char::is_uppercase) && (labelled || word.contains(char::is_lowercase));
        cased
            && word.chars().all(char::is_alphabetic)
            && word.chars().count() <= 8
            && !is_known_word(word)
            && !is_heading_word(word)
    };
    let words: Vec<&str> = lexicon::words(text.rsplit(':').next().unwrap_or(text)).collect();
    words.windows(2).any(|pair| pair.iter().all(is_name))
        && (labelled || !words.iter().any(|word| word.len() > 2 && is_known_word(word)))
}

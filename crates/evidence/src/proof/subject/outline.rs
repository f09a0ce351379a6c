//! Tracks which headings each row is under. Font and spacing decide this, so even an unknown heading counts.

use chartgate_terms::{Specimen, heading};
use foldhash::HashSet;
use jiff::civil::Date;

use super::headings::{Heading, HeadingKind, OtherLine, Rank, is_dated, rank};
use super::timing::Timings;
use super::typography::{Line, Position, is_other_subject};
use crate::layout::{Column, Entry, Header, Pairing, Role, heads_earlier, labelled_specimen};
use crate::lexicon::{Sense, Senses, mentioned};
use crate::rows::Scope;
use crate::tokens::{Token, bounds_of, has_limits, text_of, wide_cells};

#[derive(Default)]
pub struct Outline<'t, 'a> {
    pub headings: Vec<Heading<'a>>,
    pub timing: Timings<'a>,
    /// The headings in force, outermost first.
    open: Vec<Open>,
    /// The lines and headers since the last row.
    passed: Vec<Passed<'t, 'a>>,
    /// Under a heading such as `Previous results`, with the date that it gives, and whether rows have followed.
    earlier: Option<(Option<Token<'a>>, bool)>,
    /// From a line such as `Collected 14:30` among the rows.
    time: Option<Token<'a>>,
    in_notes: bool,
    /// The specimen that the last row was given as its own.
    last_specimen: Option<&'a str>,
    /// The page of the last proved row.
    last_page: Option<u32>,
    /// The lines and dates above the first result, which later pages may repeat.
    letterhead: HashSet<&'a str>,
    own_dates: HashSet<Date>,
    /// Each line so far with its vertical position, to recognise running headers and footers.
    seen: HashSet<(&'a str, i32)>,
}

struct Open {
    heading: usize,
    rank: Rank,
    /// A proved row stands under it.
    used: bool,
}

enum Passed<'t, 'a> {
    OtherLine(OtherLine<'t, 'a>),
    /// A table's header, with its first title if that may name a section.
    Header(u32, Option<Token<'a>>),
}

const HIGHEST: Rank = (u32::MAX, true, true);

impl<'t, 'a> Outline<'t, 'a> {
    pub fn pass_header(&mut self, page: u32, header: &Header<'a>) {
        let first: &Column<'a> = &header.columns[0];
        self.in_notes = false;
        self.passed
            .push(Passed::Header(page, first.words.filter(|_| first.role == Role::Unknown && first.unit.is_none())));
    }

    /// Records a line that is not a row. Returns whether it is part of a comment, where numbers are only quoted.
    pub fn pass_text(&mut self, text: OtherLine<'t, 'a>) -> bool {
        let (goes_on, starts) = (self.in_notes && heading(text.words()).is_none(), text.starts_notes().is_some());
        self.in_notes = goes_on || starts;
        self.passed.push(Passed::OtherLine(text));
        goes_on
            || (starts
                && (!has_limits(text.tokens)
                    || mentioned(text.words(), &[Sense::Notes, Sense::Goals, Sense::Band]).is_some()))
    }

    /// Decides which of the lines since the last row are headings, now that this row's font and position are known.
    pub fn pass_row(&mut self, page: u32, entry: &Entry<'_, 'a>, proved: bool) -> Scope<'a> {
        let passed = std::mem::take(&mut self.passed);
        let said: Vec<_> = passed.iter().map(|line| line.text().and_then(|text| self.says(text, entry))).collect();
        let restamped = passed.iter().filter_map(Passed::text).any(is_stamp);
        // A plain line heads the row only if no other loose text, or field of the letterhead, comes between.
        let parts = |at: usize| match said[at] {
            Some((_, says)) => {
                !matches!(says, HeadingKind::Topic(_) | HeadingKind::Title { .. } | HeadingKind::Unknown)
            }
            None => self.last_page.is_none() && passed[at].text().is_some(),
        };
        let attached_from = (0..passed.len()).rfind(|at| parts(*at)).unwrap_or(0);
        // A sentence over a list of bands has introduced those.
        let last_band = passed.iter().rposition(|line| line.text().is_some_and(|text| text.tokens[0].is_limit()));
        for (at, line) in passed.iter().enumerate() {
            match line {
                Passed::Header(page, title) => self.start_table(*page, *title),
                Passed::OtherLine(text) => {
                    let is_field =
                        said[at].is_some_and(|(_, says)| says == HeadingKind::Other) && text.words().contains(':');
                    let said = said[at].filter(|_| !(restamped && is_field && text.other_date().is_some()));
                    let follows_heading = at > 0 && said.is_some() && self.open.last().is_some_and(|open| !open.used);
                    let position = Position {
                        on_row_page: text.page == page,
                        attached: at >= attached_from
                            && !(Some(at) < last_band && said.is_some_and(|(_, says)| says == HeadingKind::Sentence)),
                        follows_heading,
                    };
                    self.take(text, said, entry, position);
                }
            }
        }
        if entry.pairing == Pairing::Labelled {
            let name = entry.name_lines[0];
            self.push(page, name, text_of(name), HeadingKind::Topic(Specimen::parse(text_of(name))), true);
            self.reopen_specimen(&passed);
        }
        self.last_specimen = entry.fields.specimen;
        if proved {
            self.open.iter_mut().for_each(|open| open.used = true);
            self.earlier = self.earlier.map(|(date, _)| (date, true));
            (self.last_page, self.in_notes) = (Some(page), false);
        }
        let headings: Vec<usize> = self.open.iter().map(|open| open.heading).collect();
        let is_section = |heading: &&Heading<'a>| {
            matches!(
                heading.says,
                HeadingKind::Topic(_) | HeadingKind::Unknown | HeadingKind::Other | HeadingKind::Sentence
            )
        };
        let section = headings.iter().map(|at| &self.headings[*at]).rfind(is_section).map(|heading| heading.words);
        Scope { headings, section, earlier: self.earlier.map(|(date, _)| date), time: self.time }
    }

    /// What a line says. A date that is new to the report may begin another sample's results.
    fn says(&self, text: &OtherLine<'t, 'a>, row: &Entry<'_, 'a>) -> Option<(&'a str, HeadingKind)> {
        let is_new = |date: &&Token<'a>| {
            let days = date.date().map(|date| date.readings(None)).unwrap_or_default();
            let is_later = days.iter().min() > self.own_dates.iter().max() && !self.own_dates.is_empty();
            let is_planned = is_later && mentioned(text_of(text.tokens), &[Sense::OtherDate]).is_some();
            self.last_page.is_some() && !is_planned && !days.iter().any(|day| self.own_dates.contains(day))
        };
        match text.other_date().filter(is_new) {
            Some(_) if !heads_earlier(text.tokens) && text.starts_notes().is_none() => {
                Some((text_of(text.tokens), HeadingKind::Other))
            }
            _ => text.says(row).or_else(|| {
                let is_new = || !wide_cells(text.tokens).all(|cell| self.letterhead.contains(text_of(cell)));
                // The letterhead itself may have a weight or a height among its fields.
                let is_result = row.reading().is_some_and(|own| own.column.is_some() || !own.bands.is_empty());
                let says =
                    (self.last_page == Some(text.page) && is_result && is_new()).then(|| text.says_between_rows())?;
                Some((text_of(text.tokens), says?))
            }),
        }
    }

    /// Processes one line, and opens it as a heading if it is one.
    fn take(
        &mut self,
        text: &OtherLine<'t, 'a>,
        said: Option<(&'a str, HeadingKind)>,
        row: &Entry<'_, 'a>,
        position: Position,
    ) {
        let started = self.last_page.is_some();
        let is_running = self.note_line(text);
        if started && !is_running {
            self.time = text.collection_time().or(self.time.filter(|_| !is_stamp(text)));
        }
        let belongs_above = started && text.belongs_above(&row.name_lines[0][0]);
        if started && heads_earlier(text.tokens) && !belongs_above && !is_running {
            self.earlier = Some((text.tokens.iter().find(|token| token.date().is_some()).copied(), false));
            return;
        }
        if self.timing.take(text.tokens) {
            return;
        }
        if let Some(specimen) = labelled_specimen(text.tokens) {
            // A specimen printed under a row belongs to that row. The next row may or may not share it, so treat it as
            // an unknown heading.
            if belongs_above
                && row.fields.specimen.is_none()
                && Specimen::parse(specimen).is_some_and(|it| !it.is_blood())
                && self.last_specimen == Some(specimen)
            {
                return self.push(text.page, text.tokens, specimen, HeadingKind::Unknown, true);
            }
            return self.state_specimen(text, specimen);
        }
        let Some((words, says)) = said else { return };
        let stands_out = rank(text.first_cell()) > rank(row.name_lines[0]) && !words.ends_with('.');
        let line = Line { text, words, position, belongs_above, stands_out };
        let says = match says {
            HeadingKind::Topic(None) if belongs_above && !stands_out => None,
            HeadingKind::Topic(_) => Some(says),
            HeadingKind::Title { .. } if line.is_between_date_and(row) => Some(says),
            _ if !position.on_row_page || is_running => None,
            HeadingKind::Title { .. } => (position.attached && text.above >= 0.85 * text.below).then_some(says),
            _ if !started => line.above_first_row(says),
            _ => Some(line.among_rows(says, self.continues_remark(text))),
        };
        if let Some(says) = says {
            let stacked = position.follows_heading && text.above < 1.6 * text.below.min(3.0 * text.tokens[0].em());
            self.push(text.page, text.first_cell(), words, says, !stacked);
        }
    }

    /// Remembers a line and its dates. Returns whether it only repeats the letterhead, or a line at the same height.
    fn note_line(&mut self, text: &OtherLine<'t, 'a>) -> bool {
        let (started, words) = (self.last_page.is_some(), text.words());
        let is_new = self.seen.insert((words, text.tokens[0].baseline().round() as i32));
        let repeats = !is_new || self.letterhead.contains(words);
        if !started || is_stamp(text) {
            self.own_dates.extend(text.tokens.iter().filter_map(Token::date).flat_map(|date| date.readings(None)));
        }
        if !started {
            self.letterhead.extend(wide_cells(text.tokens).map(text_of).chain([words]));
        }
        started && repeats && self.last_page != Some(text.page)
    }

    /// Whether a line is the end of the paragraph above it.
    fn continues_remark(&self, text: &OtherLine<'t, 'a>) -> bool {
        let in_remark = self.open.last().is_some_and(|open| !open.used && self.is_remark(open));
        in_remark && text.above < 1.1 * text.below && !text_of(text.tokens).ends_with(':')
    }

    fn is_remark(&self, open: &Open) -> bool {
        matches!(self.headings[open.heading].says, HeadingKind::Remark(_))
    }

    /// Opens a heading. It closes those of equal or lower rank that already have rows and, with `replaces`, those that
    /// do not.
    fn push(&mut self, page: u32, tokens: &[Token<'a>], words: &'a str, mut says: HeadingKind, replaces: bool) {
        let is_remark = self.open.last().is_some_and(|open| self.is_remark(open));
        let before =
            self.open.pop_if(|_| is_remark).filter(|open| !open.used).map(|open| self.headings[open.heading].says);
        let rank = rank(tokens);
        match (&mut says, before) {
            (HeadingKind::Remark(own), Some(HeadingKind::Remark(before))) => {
                (own.notes, own.goals) = (own.notes || before.notes, own.goals || before.goals);
            }
            (HeadingKind::Remark(_) | HeadingKind::Title { .. }, _) => {}
            _ => {
                let is_part = Senses::of(words).is(Sense::Subsection);
                let ends = |open: &Open| match self.headings[open.heading].says {
                    HeadingKind::Title { .. } => false,
                    HeadingKind::Specimen | HeadingKind::Topic(Some(_)) if is_part => false,
                    HeadingKind::Specimen | HeadingKind::Other => open.used && open.rank <= rank,
                    _ => (open.used || replaces) && open.rank <= rank,
                };
                self.open.retain(|open| !ends(open));
                self.earlier = self.earlier.filter(|(_, used)| !used);
                self.timing.pass_heading();
            }
        }
        if matches!(says, HeadingKind::Title { .. }) {
            self.close(|says, _| matches!(says, HeadingKind::Title { .. }));
        }
        self.open.drain(..self.open.len().saturating_sub(DEPTH_MAX));
        self.open.push(Open { heading: self.headings.len(), rank, used: false });
        self.headings.push(Heading { words, page, bounds: bounds_of(tokens), says });
    }

    /// A stated specimen lasts as long as the heading that it follows. In the letterhead it lasts throughout.
    fn state_specimen(&mut self, text: &OtherLine<'t, 'a>, words: &'a str) {
        self.close(|says, _| matches!(says, HeadingKind::Specimen | HeadingKind::Remark(_)));
        let parent = self.open.last().filter(|open| !open.used).map(|open| open.rank);
        let rank = parent.unwrap_or(if self.last_page == Some(text.page) { Rank::default() } else { HIGHEST });
        self.open.push(Open { heading: self.headings.len(), rank, used: false });
        self.headings.push(Heading {
            words,
            page: text.page,
            bounds: bounds_of(text.tokens),
            says: HeadingKind::Specimen,
        });
    }

    /// Limits a specimen that is stated between a test's name and its labelled result to that one test.
    fn reopen_specimen(&mut self, passed: &[Passed<'t, 'a>]) {
        let mut stated =
            passed.iter().filter_map(Passed::text).filter_map(|text| Some((text, labelled_specimen(text.tokens)?)));
        if let Some((text, words)) = stated.next_back() {
            self.state_specimen(text, words);
        }
    }

    /// Starts a new table, which closes comments and earlier titles. On the same page it also closes plain-text
    /// headings.
    fn start_table(&mut self, page: u32, title: Option<Token<'a>>) {
        let restarts = self.last_page == Some(page);
        self.close(|says, used| match says {
            HeadingKind::Remark(remark) => used || !remark.goals || remark.belongs_above || title.is_some() || restarts,
            HeadingKind::Title { .. } => true,
            HeadingKind::Other | HeadingKind::Sentence => used && restarts,
            _ => false,
        });
        self.earlier = self.earlier.filter(|(_, used)| !used);
        if let Some(title) = title.filter(|title| title.text().contains(char::is_alphabetic)) {
            let words = title.text();
            let other = is_other_subject(words).then_some(HeadingKind::Other);
            let says = heading(words)
                .map(|topic| HeadingKind::Topic(topic.specimen))
                .or(other)
                .unwrap_or(HeadingKind::Unknown);
            self.push(page, &[title], words, says, false);
        }
    }

    fn close(&mut self, ends: impl Fn(HeadingKind, bool) -> bool) {
        self.open.retain(|open| !ends(self.headings[open.heading].says, open.used));
    }
}

/// More open headings than this are really a list, so the oldest are dropped.
const DEPTH_MAX: usize = 12;

impl<'t, 'a> Passed<'t, 'a> {
    fn text(&self) -> Option<&OtherLine<'t, 'a>> {
        if let Self::OtherLine(text) = self { Some(text) } else { None }
    }
}

/// It gives a sample's collection date.
fn is_stamp(text: &OtherLine<'_, '_>) -> bool {
    is_dated(text.tokens)
        && text.other_date().is_none()
        && mentioned(text_of(text.tokens), &[Sense::Collected]).is_some()
}

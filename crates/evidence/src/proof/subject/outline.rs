//! Which headings each row stands under. Type and spacing decide this, so a heading need not be understood to count.

use chartgate_terms::{Specimen, heading};
use foldhash::HashSet;
use jiff::civil::Date;

use super::headings::{Heading, Rank, Says, Text, is_dated, rank};
use super::setting::{Line, Position, is_disowned};
use super::timing::Timings;
use crate::layout::{Column, Entry, Header, Role, Tie, heads_earlier, labelled_specimen};
use crate::lexicon::{Meaning, Sense, mentioned};
use crate::rows::Scope;
use crate::tokens::{Token, bounds_of, has_limits, text_of, wide_cells};

#[derive(Default)]
pub struct Outline<'t, 'a> {
    pub headings: Vec<Heading<'a>>,
    pub timing: Timings<'a>,
    /// From the outermost.
    open: Vec<Open>,
    /// What has come since the last row.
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
    /// Each line so far, with its height on its page.
    seen: HashSet<(&'a str, i32)>,
}

struct Open {
    heading: usize,
    rank: Rank,
    /// A proved row stands under it.
    used: bool,
}

enum Passed<'t, 'a> {
    Text(Text<'t, 'a>),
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

    /// Returns whether the line is part of a comment, where numbers are quoted. Having limits does not make it one.
    pub fn pass_text(&mut self, text: Text<'t, 'a>) -> bool {
        let (goes_on, starts) = (self.in_notes && heading(text.words()).is_none(), text.starts_notes().is_some());
        self.in_notes = goes_on || starts;
        self.passed.push(Passed::Text(text));
        goes_on
            || (starts
                && (!has_limits(text.tokens)
                    || mentioned(text.words(), &[Sense::Notes, Sense::Goals, Sense::Band]).is_some()))
    }

    /// Settles the lines above a row, now that its type and place are known.
    pub fn pass_row(&mut self, page: u32, entry: &Entry<'_, 'a>, proved: bool) -> Scope<'a> {
        let passed = std::mem::take(&mut self.passed);
        let said: Vec<_> = passed.iter().map(|line| line.text().and_then(|text| self.says(text, entry))).collect();
        let restamped = passed.iter().filter_map(Passed::text).any(is_stamp);
        // A plain line heads the row only if no other loose text, or field of the letterhead, comes between.
        let parts = |at: usize| match said[at] {
            Some((_, says)) => !matches!(says, Says::Topic(_) | Says::Title { .. } | Says::Unknown),
            None => self.last_page.is_none() && passed[at].text().is_some(),
        };
        let attached_from = (0..passed.len()).rfind(|at| parts(*at)).unwrap_or(0);
        // A sentence over a list of bands has introduced those.
        let last_band = passed.iter().rposition(|line| line.text().is_some_and(|text| text.tokens[0].is_limit()));
        for (at, line) in passed.iter().enumerate() {
            match line {
                Passed::Header(page, title) => self.start_table(*page, *title),
                Passed::Text(text) => {
                    let is_field = said[at].is_some_and(|(_, says)| says == Says::Other) && text.words().contains(':');
                    let said = said[at].filter(|_| !(restamped && is_field && text.other_date().is_some()));
                    let follows_heading = at > 0 && said.is_some() && self.open.last().is_some_and(|open| !open.used);
                    let position = Position {
                        on_row_page: text.page == page,
                        attached: at >= attached_from
                            && !(Some(at) < last_band && said.is_some_and(|(_, says)| says == Says::Sentence)),
                        follows_heading,
                    };
                    self.take(text, said, entry, position);
                }
            }
        }
        if entry.tie == Tie::Labelled {
            let name = entry.name_lines[0];
            self.push(page, name, text_of(name), Says::Topic(Specimen::parse(text_of(name))), true);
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
            matches!(heading.says, Says::Topic(_) | Says::Unknown | Says::Other | Says::Sentence)
        };
        let section = headings.iter().map(|at| &self.headings[*at]).rfind(is_section).map(|heading| heading.words);
        Scope { headings, section, earlier: self.earlier.map(|(date, _)| date), time: self.time }
    }

    /// What a line says. A date that is new to the report may begin another sample's results.
    fn says(&self, text: &Text<'t, 'a>, row: &Entry<'_, 'a>) -> Option<(&'a str, Says)> {
        let is_new = |date: &&Token<'a>| {
            let days = date.date().map(|date| date.readings(None)).unwrap_or_default();
            let is_later = days.iter().min() > self.own_dates.iter().max() && !self.own_dates.is_empty();
            let is_planned = is_later && mentioned(text_of(text.tokens), &[Sense::OtherDate]).is_some();
            self.last_page.is_some() && !is_planned && !days.iter().any(|day| self.own_dates.contains(day))
        };
        match text.other_date().filter(is_new) {
            Some(_) if !heads_earlier(text.tokens) && text.starts_notes().is_none() => {
                Some((text_of(text.tokens), Says::Other))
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

    /// Takes in one line, and opens it as a heading if it is one.
    fn take(&mut self, text: &Text<'t, 'a>, said: Option<(&'a str, Says)>, row: &Entry<'_, 'a>, position: Position) {
        let started = self.last_page.is_some();
        let is_running = self.note_line(text);
        if started && !is_running {
            self.time = text.collection_time().or(self.time.filter(|_| !is_stamp(text)));
        }
        let leans_up = started && text.leans_up(&row.name_lines[0][0]);
        if started && heads_earlier(text.tokens) && !leans_up && !is_running {
            self.earlier = Some((text.tokens.iter().find(|token| token.date().is_some()).copied(), false));
            return;
        }
        if self.timing.take(text.tokens) {
            return;
        }
        if let Some(specimen) = labelled_specimen(text.tokens) {
            // Set under a row, it is that row's. Whether it is the next row's too, only that row can show.
            if leans_up
                && row.fields.specimen.is_none()
                && Specimen::parse(specimen).is_some_and(|it| !it.is_blood())
                && self.last_specimen == Some(specimen)
            {
                return self.push(text.page, text.tokens, specimen, Says::Unknown, true);
            }
            return self.state_specimen(text, specimen);
        }
        let Some((words, says)) = said else { return };
        let stands_out = rank(text.first_cell()) > rank(row.name_lines[0]) && !words.ends_with('.');
        let line = Line { text, words, position, leans_up, stands_out };
        let says = match says {
            Says::Topic(None) if leans_up && !stands_out => None,
            Says::Topic(_) => Some(says),
            Says::Title { .. } if line.is_between_date_and(row) => Some(says),
            _ if !position.on_row_page || is_running => None,
            Says::Title { .. } => (position.attached && text.above >= 0.85 * text.below).then_some(says),
            _ if !started => line.above_first_row(says),
            _ => Some(line.among_rows(says, self.continues_remark(text))),
        };
        if let Some(says) = says {
            let stacked = position.follows_heading && text.above < 1.6 * text.below.min(3.0 * text.tokens[0].em());
            self.push(text.page, text.first_cell(), words, says, !stacked);
        }
    }

    /// Remembers a line and its dates. Returns whether it only repeats the letterhead, or a line at the same height.
    fn note_line(&mut self, text: &Text<'t, 'a>) -> bool {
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
    fn continues_remark(&self, text: &Text<'t, 'a>) -> bool {
        let in_remark = self.open.last().is_some_and(|open| !open.used && self.is_remark(open));
        in_remark && text.above < 1.1 * text.below && !text_of(text.tokens).ends_with(':')
    }

    fn is_remark(&self, open: &Open) -> bool {
        matches!(self.headings[open.heading].says, Says::Remark(_))
    }

    /// Opens a heading. It ends those of no higher rank that have had their rows, and with `replaces` the others too.
    fn push(&mut self, page: u32, tokens: &[Token<'a>], words: &'a str, mut says: Says, replaces: bool) {
        let is_remark = self.open.last().is_some_and(|open| self.is_remark(open));
        let before =
            self.open.pop_if(|_| is_remark).filter(|open| !open.used).map(|open| self.headings[open.heading].says);
        let rank = rank(tokens);
        match (&mut says, before) {
            (Says::Remark(own), Some(Says::Remark(before))) => {
                (own.notes, own.goals) = (own.notes || before.notes, own.goals || before.goals);
            }
            (Says::Remark(_) | Says::Title { .. }, _) => {}
            _ => {
                let is_part = Meaning::of(words).is(Sense::Subsection);
                let ends = |open: &Open| match self.headings[open.heading].says {
                    Says::Title { .. } => false,
                    Says::Specimen | Says::Topic(Some(_)) if is_part => false,
                    Says::Specimen | Says::Other => open.used && open.rank <= rank,
                    _ => (open.used || replaces) && open.rank <= rank,
                };
                self.open.retain(|open| !ends(open));
                self.earlier = self.earlier.filter(|(_, used)| !used);
                self.timing.pass_heading();
            }
        }
        if matches!(says, Says::Title { .. }) {
            self.close(|says, _| matches!(says, Says::Title { .. }));
        }
        self.open.drain(..self.open.len().saturating_sub(DEPTH_MAX));
        self.open.push(Open { heading: self.headings.len(), rank, used: false });
        self.headings.push(Heading { words, page, bounds: bounds_of(tokens), says });
    }

    /// A stated specimen lasts as long as the heading that it follows. In the letterhead it lasts throughout.
    fn state_specimen(&mut self, text: &Text<'t, 'a>, words: &'a str) {
        self.close(|says, _| matches!(says, Says::Specimen | Says::Remark(_)));
        let parent = self.open.last().filter(|open| !open.used).map(|open| open.rank);
        let rank = parent.unwrap_or(if self.last_page == Some(text.page) { Rank::default() } else { HIGHEST });
        self.open.push(Open { heading: self.headings.len(), rank, used: false });
        self.headings.push(Heading { words, page: text.page, bounds: bounds_of(text.tokens), says: Says::Specimen });
    }

    /// A specimen that is stated between a test's name and its labelled result is that test's alone.
    fn reopen_specimen(&mut self, passed: &[Passed<'t, 'a>]) {
        let mut stated =
            passed.iter().filter_map(Passed::text).filter_map(|text| Some((text, labelled_specimen(text.tokens)?)));
        if let Some((text, words)) = stated.next_back() {
            self.state_specimen(text, words);
        }
    }

    /// A header ends a comment and earlier titles. On the same page, it ends what a plain line began.
    fn start_table(&mut self, page: u32, title: Option<Token<'a>>) {
        let restarts = self.last_page == Some(page);
        self.close(|says, used| match says {
            Says::Remark(remark) => used || !remark.goals || remark.leans_up || title.is_some() || restarts,
            Says::Title { .. } => true,
            Says::Other | Says::Sentence => used && restarts,
            _ => false,
        });
        self.earlier = self.earlier.filter(|(_, used)| !used);
        if let Some(title) = title.filter(|title| title.text().contains(char::is_alphabetic)) {
            let words = title.text();
            let other = is_disowned(words).then_some(Says::Other);
            let says = heading(words).map(|topic| Says::Topic(topic.specimen)).or(other).unwrap_or(Says::Unknown);
            self.push(page, &[title], words, says, false);
        }
    }

    fn close(&mut self, ends: impl Fn(Says, bool) -> bool) {
        self.open.retain(|open| !ends(self.headings[open.heading].says, open.used));
    }
}

/// More open headings than this are a list of them.
const DEPTH_MAX: usize = 12;

impl<'t, 'a> Passed<'t, 'a> {
    fn text(&self) -> Option<&Text<'t, 'a>> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// It gives a sample's collection date.
fn is_stamp(text: &Text<'_, '_>) -> bool {
    is_dated(text.tokens)
        && text.other_date().is_none()
        && mentioned(text_of(text.tokens), &[Sense::Collected]).is_some()
}

//! Whether a line of words continues the name above or below it.

use chartgate_terms::{Specimen, changes_test, heading, is_test_name};

use crate::geometry::middle;
use crate::lexicon::{self, Sense, Senses, leading, mentioned};
use crate::methods::mentions_method;
use crate::names::{is_latin, join, split_unit, starts_anew, without_unit};
use crate::tokens::{Kind, Token, bounds_of, cells, has_limits, text_of};
use crate::tokens::{SMALLER, is_unclosed};

/// Lines of one cell are no farther apart than this, in font sizes.
pub(super) const LINE_GAP_MAX: f32 = 1.7;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Wrap {
    /// The two lines are one name.
    Certain,
    /// Probably one name, though the shorter may be all of it.
    Likely,
    /// The rest of the name, or else a heading or a band's label.
    Unclear,
    /// The same, but the shorter name is not offered: the line says `120 min`, or the one above it is full.
    Presumed,
    /// A method or a translation: the name stands without it.
    Aside,
    No,
}

/// Two lines of the name column, one over the other.
pub(super) struct Pair<'t, 'a> {
    /// The name so far, and the line that would join it.
    pub name: &'t str,
    pub beside: &'t [Token<'a>],
    pub line: &'t [Token<'a>],
    /// The two are closer to each other than to the lines around them, or share a ruled cell.
    pub close: bool,
    /// Where the name column ends.
    pub limit: f32,
}

impl Pair<'_, '_> {
    pub fn wrap(&self) -> Wrap {
        let is_below = self.line[0].baseline() > self.beside[0].baseline();
        let (upper, lower) = if is_below { (self.beside, self.line) } else { (self.line, self.beside) };
        let text = text_of(self.line);
        let (first, second) = if is_below { (self.name, text) } else { (text, self.name) };
        let (a, b, em) = (bounds_of(upper), bounds_of(lower), self.beside[0].em());
        let in_line = (-0.6 * em..2.6 * em).contains(&(b.left - a.left))
            || (middle(&a) - middle(&b)).abs() < 0.3 * em
            || (a.right - b.right).abs() < 0.2 * em;
        if !in_line || lower[0].baseline() - upper[0].baseline() > LINE_GAP_MAX * em {
            return Wrap::No;
        }
        if is_below && is_condition(self.line) && !is_unclosed(first) && self.line[0].em() <= em {
            let is_own = self.close || text.starts_with(char::is_lowercase);
            return if is_own { Wrap::Certain } else { Wrap::Presumed };
        }
        if bounds_of(self.line).right > self.limit + 2.0 * em {
            return Wrap::No;
        }
        let alike = upper[0].has_font_of(&lower[0]);
        let broken = first.ends_with(['-', ',', '/', '(', '+'])
            || is_unclosed(first)
            || lexicon::words(first).last().is_some_and(|word| {
                word.starts_with(char::is_lowercase)
                    && first.ends_with(word)
                    && first.len() > word.len()
                    && Senses::of(word).is(Sense::Link)
            });
        let bracketed = second.starts_with(['(', '[']);
        let linked = second.split_once(' ').is_some_and(|(word, _)| word.len() > 1 && Senses::of(word).is(Sense::Link));
        let runs_on = second.starts_with(|c: char| c.is_lowercase() || c == '/') && (linked || !is_test_name(second));
        let next_word = lower[0].bounds.width() + 0.3 * em;
        let full = a.right + next_word > self.limit - em;
        let joined_known = || is_test_name(without_unit(&join(first, second)));
        let remark = text.contains(": ")
            || text.ends_with(':')
            || self.line.iter().any(|token| token.date().is_some())
            || mentioned(text, &[Sense::Prose]).is_some()
            || leading(lexicon::words(text), &[Sense::Notes, Sense::MethodColumn, Sense::SpecimenColumn]).is_some();
        let method = mentions_method(text);
        let heads = !is_below && !broken && !runs_on && !bracketed;
        let starts_anew = starts_anew(first, second);
        match () {
            () if !is_below && text.starts_with('(') && !second.starts_with('(') => Wrap::No,
            () if heads && b.left - a.left > 0.6 * em && !self.close => Wrap::No,
            () if is_specimen(text) && !broken => Wrap::No,
            () if heads && (heading(text).is_some() || starts_anew) && is_test_name(self.name) && !joined_known() => {
                Wrap::No
            }
            () if heads
                && is_heading(text)
                && second.chars().filter(|c| c.is_lowercase()).count() > 3
                && !joined_known() =>
            {
                Wrap::No
            }
            () if !alike => {
                if is_below
                    && self.line[0].em() <= em
                    && !remark
                    && (bracketed || method || self.line[0].em() < SMALLER * em)
                {
                    Wrap::Aside
                } else {
                    Wrap::No
                }
            }
            // The end of a method that wrapped.
            () if is_below && !broken && text.ends_with(')') && !text.contains('(') => Wrap::Aside,
            () if is_below && !broken && is_latin(first) != is_latin(second) => Wrap::Aside,
            () if (broken && !remark) || (!is_below && !second.contains(char::is_alphabetic)) => Wrap::Certain,
            () if is_below && method && !(self.close && full && !bracketed) => Wrap::Aside,
            () if remark => Wrap::No,
            () if joined_known()
                && (self.close
                    || runs_on
                    || bracketed
                    || !second.contains(char::is_uppercase) && first.starts_with(char::is_uppercase)
                    || (!is_test_name(self.name) || !is_test_name(text)) && (full || !is_heading(text))) =>
            {
                Wrap::Certain
            }
            () if bracketed && is_below && is_test_name(first) && !is_unit_in_brackets(second) => Wrap::Aside,
            () if bracketed => Wrap::Likely,
            () if is_below && !runs_on && Senses::of(text).is(Sense::Subsection) => Wrap::No,
            () if self.close && is_below && is_foreign_to(first, second) => {
                if full {
                    Wrap::Presumed
                } else {
                    Wrap::Unclear
                }
            }
            () if self.close && (full || runs_on) => {
                if heads && is_heading(text) && is_test_name(self.name) {
                    Wrap::No
                } else {
                    Wrap::Certain
                }
            }
            () if runs_on || (self.close && !heads) || (is_below && is_qualifier(text)) => Wrap::Likely,
            () if heads && is_heading(text) && !full => Wrap::No,
            () if self.close && (is_below || full)
                || (full && is_below && !is_test_name(self.name) && !is_heading(text)) =>
            {
                Wrap::Likely
            }
            () => Wrap::No,
        }
    }
}

/// A line of only when the sample was taken: `120 min`, `a los 120 min`, `after 1 mg dexamethasone`.
pub(super) fn is_condition(line: &[Token<'_>]) -> bool {
    if line.len() > 6 || cells(line).count() > 1 || has_limits(line) || line[0].kind == Kind::Mark {
        return false;
    }
    let timed =
        line.windows(2).any(|pair| pair[0].is_plain_number() && (pair[1].means(Sense::Hours) || pair[1].text() == "h"));
    let starts = line[0].is_number() || line[0].text().starts_with(char::is_lowercase);
    let is_subject = |token: &Token<'_>| token.text().len() > 3 && Specimen::parse(token.text()).is_some();
    let follows = line.len() > 1 && line[0].means(Sense::After) && (starts || timed);
    (follows || (timed && starts && !line.iter().any(is_subject))) && !text_of(line).ends_with(['.', ':'])
}

/// A known name needs no more, and capitalised words that change no test may be about something else.
fn is_foreign_to(name: &str, line: &str) -> bool {
    is_test_name(name) && line.starts_with(char::is_uppercase) && !line.contains('(') && !changes_test(line)
}

fn is_unit_in_brackets(text: &str) -> bool {
    split_unit(&format!("x {text}")).is_some_and(|(rest, _)| rest == "x")
}

/// A line of only `Urine` heads the rows below it.
pub(super) fn is_specimen(text: &str) -> bool {
    !text.starts_with(|c: char| c.is_lowercase() || !c.is_alphabetic()) && Specimen::parse_whole(text).is_some()
}

/// `Ab, IgG` needs a name before it.
fn is_qualifier(text: &str) -> bool {
    lexicon::words(text).count() > 1 && lexicon::words(text).all(|word| Senses::of(word).is(Sense::Generic))
}

fn is_heading(text: &str) -> bool {
    (text.chars().filter(|c| c.is_alphabetic()).count() > 5 && !text.contains(char::is_lowercase)) || is_specimen(text)
}

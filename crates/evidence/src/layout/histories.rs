//! Finds a test's earlier results that are printed under it as bare dates and numbers. They are removed before layout,
//! or their heading and dates would apply to every later result.

use std::ops::Range;

use super::header::Role;
use crate::lexicon::Sense;
use crate::tokens::{Kind, Token, text_of};

/// The lines of the history whose dates are on line `at`. One of its labels must call the numbers earlier results.
pub(super) fn history(lines: &[Vec<Token<'_>>], at: usize) -> Option<Range<usize>> {
    let is_date = |token: &Token<'_>| token.date().is_some();
    let is_value = |token: &Token<'_>| token.is_number() || token.is_word_result();
    // `Previous: 13/01/25 - 102 | 18/06/24 - 94`.
    let inline = labelled(&lines[at], |token| is_date(token) || is_value(token));
    let count = |is_figure: fn(&Token<'_>) -> bool| lines[at].iter().filter(|token| is_figure(token)).count();
    if inline.is_some_and(|(role, _)| role == Role::Previous) && count(is_date) > 1 && count(is_value) > 0 {
        return Some(at..at + 1);
    }
    let headed = Role::of_phrase(text_of(&lines[at - 1])) == Role::Previous;
    let is_pair = |line: &&Vec<Token<'_>>| is_date(&line[0]) && labelled(&line[1..], is_value).is_some();
    let pairs = lines[at..].iter().take_while(|line| headed && is_pair(line)).count();
    if pairs > 0 {
        return Some(at - 1..at + pairs);
    }
    let (dates_role, dates) = labelled(&lines[at], is_date)?;
    let (values_role, values) = labelled(lines.get(at + 1)?, is_value)?;
    let recalls = headed || dates_role == Role::Previous || values_role == Role::Previous;
    (recalls && values <= dates).then_some(at - usize::from(headed)..at + 2)
}

/// The role of a line's label and the number of its figures, if it has no words but a column's title.
fn labelled<'a>(line: &[Token<'a>], is_figure: impl Fn(&Token<'a>) -> bool) -> Option<(Role, usize)> {
    let (label, rest) = line.split_at(line.iter().position(&is_figure)?);
    let is_bare = |token: &Token<'a>| matches!(token.kind, Kind::Unit | Kind::Mark | Kind::Sign | Kind::Time);
    let end = label.iter().rposition(|token| !is_bare(token) && !token.means(Sense::DateFiller));
    let role = Role::of_phrase(text_of(end.map_or(label, |end| &label[..=end])));
    let plain = rest.iter().all(|token| is_figure(token) || is_bare(token));
    (plain && (role != Role::Unknown || end.is_none()))
        .then(|| (role, rest.iter().filter(|token| is_figure(token)).count()))
}

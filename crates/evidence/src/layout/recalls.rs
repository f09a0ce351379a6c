//! Lines that date an earlier sample and may head its results: `Results from your previous sample, 15 Jul 2024`.

use super::outline::heads_earlier;
use super::tokens::{Kind, Token, text_of};
use crate::lexicon::{Sense, mentioned};

/// Whether line `at` stands as a heading would, and its token `date` is that of another sample.
pub(super) fn heads_other_sample(lines: &[Vec<Token<'_>>], at: usize, date: usize) -> bool {
    let line = &lines[at];
    let is_blank =
        |tokens: &[Token<'_>]| tokens.iter().all(|token| matches!(token.kind, Kind::Mark | Kind::Time | Kind::Sign));
    let label = match (&line[..date], &line[date + 1..]) {
        (label, blank) | (blank, label) if is_blank(blank) => label,
        _ => return false,
    };
    let says = |senses: &[Sense]| mentioned(text_of(label), senses).is_some();
    // The outline follows a plain `Previous results` to the next section.
    let of_sample = says(&[Sense::Collected, Sense::SpecimenColumn])
        || (says(&[Sense::NameColumn, Sense::ValueColumn]) && !heads_earlier(line));
    let results_from = matches!(label, [results, from] if results.means(Sense::ValueColumn) && from.means(Sense::Link));
    (results_from || (of_sample && says(&[Sense::PreviousColumn, Sense::OtherSample]) && !says(&[Sense::OtherDate])))
        && !label.iter().any(|token| token.is_number() || token.date().is_some())
        && !leans_on_line_above(lines, at)
}

/// A remark is nearer to the line above than to the one below, or is indented and no farther from it.
fn leans_on_line_above(lines: &[Vec<Token<'_>>], at: usize) -> bool {
    let Some((above, below)) = lines[..at].last().zip(lines.get(at + 1)) else { return false };
    let (above, own, below) = (&above[0], &lines[at][0], &below[0]);
    let indented = own.bounds.left > below.bounds.left + 0.5 * own.em();
    own.baseline() - above.baseline() < if indented { 1.2 } else { 0.8 } * (below.baseline() - own.baseline())
}

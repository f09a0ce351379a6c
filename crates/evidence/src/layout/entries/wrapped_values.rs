//! Joins a value that wrapped onto two lines. Reading only `Detected` under `Not`, or `2000` under `>`, would be wrong.

use super::region_lines::RegionLines;
use crate::geometry::overlap;
use crate::layout::fields::Fields;
use crate::layout::wrapping::LINE_GAP_MAX;
use crate::names::join;
use crate::tokens::scan;
use crate::tokens::{Kind, Phrase, Token, spanning, wide_cells};

impl<'a> RegionLines<'_, '_, 'a> {
    /// A line's fields, with wrapped values joined. The joined value goes to the first of the two lines that has a
    /// name, or else to the lower one.
    pub fn with_whole_values(&self, at: usize) -> Fields<'a> {
        let mut fields = self.fields(at);
        let claim = |line: usize| if self.is_nameless(line) { line } else { usize::MAX - line };
        fields.readings.retain_mut(|reading| {
            let value = reading.value;
            let whole = |(line, half)| Some((line, half, self.whole_kind((at, &value), (line, &half))?));
            let Some((line, half, kind)) = self.neighbours(at, &value).find_map(whole) else { return true };
            (reading.value.kind, reading.half) = (kind, Some(half));
            claim(at) > claim(line) || !self.fields(line).readings.iter().any(|other| other.value.is(&half))
        });
        fields
    }

    /// The cells of words or signs straight above and below `value`, with their lines.
    fn neighbours(&self, at: usize, value: &Token<'a>) -> impl Iterator<Item = (usize, Token<'a>)> {
        (at.saturating_sub(2)..self.lines.len().min(at + 3)).filter(move |&line| line != at).filter_map(move |line| {
            let around_name = line.abs_diff(at) == 2 && self.is_nameless(line) && self.is_nameless(at);
            let reach = if around_name { 2.0 } else { 1.0 } * LINE_GAP_MAX * value.em();
            let cell = wide_cells(self.lines[line]).find(|cell| overlap(&cell[0].bounds, &value.bounds) > 0.0)?;
            let near = !cell.iter().any(Token::is_number) && self.gap(line, at) < reach && !self.is_ruled(line, at);
            near.then(|| (line, spanning(cell, if cell.len() == 1 { cell[0].kind } else { Kind::Word })))
        })
    }

    /// What a value and a cell on another line are together, if they are one value.
    fn whole_kind(&self, (at, value): (usize, &Token<'a>), (line, half): (usize, &Token<'a>)) -> Option<Kind<'a>> {
        let (upper, lower) = if line < at { (half, value) } else { (value, half) };
        // `None` and `Detected` may be two tests' results.
        if upper.is_word_result() && !self.is_nameless(line) && !self.is_nameless(at) {
            return None;
        }
        let together = |upper: &str| {
            let text = join(upper, lower.text());
            match (scan::next(&text, true, false), value.kind) {
                ((length, _), _) if length < text.len() => None,
                ((_, Kind::Phrase(phrase @ Phrase { result: true, .. })), _) => Some(Kind::Phrase(phrase)),
                ((_, Kind::Number(Some(comparator), _)), Kind::Number(None, numeral)) if line < at => {
                    let is_flag = self.fields(line).readings.iter().any(|other| other.value.is_number());
                    (!is_flag).then_some(Kind::Number(Some(comparator), numeral))
                }
                _ => None,
            }
        };
        // `Target not` over `detected`.
        together(upper.text()).or_else(|| together(upper.text().rsplit_once(' ').filter(|_| !value.is_number())?.1))
    }
}

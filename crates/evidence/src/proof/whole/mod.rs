//! Whole: every mark in and beside the value and its range is explained, so that `<5` is never read as `5`.

pub mod comparators;
pub mod range;

use chartgate_reader::{Page, Rect};
use chartgate_terms::{Base, Unit};

use super::role::Kept;
use crate::geometry::overlap;
use crate::layout::codes::{TEXT_DOUBTFUL, UNIT_UNEXPECTED, VALUE_AMBIGUOUS};
use crate::layout::{Block, Entry};
use crate::lexicon::{Sense, Senses};
use crate::rows::Draft;
use crate::tokens::numerals::Numeral;
use crate::tokens::{Token, bounds_of, cells, wide_cells};
use crate::{Finding, Row};

/// What a page shows that is not text: small drawings, and glyphs with no meaning.
pub(super) struct UnreadMarks(Vec<Rect>);

/// More than this around one value are the pieces of a watermark or a chart.
const SIGNS_MAX: usize = 3;

impl UnreadMarks {
    /// Collects a page's unreadable marks. If most values have one they are bullets or gauges, and are ignored.
    pub fn of(page: &Page, kept: &Kept<'_, '_, '_>) -> Self {
        let is_private = |c| matches!(c, '\u{e000}'..='\u{f8ff}');
        let glyphs = page.words.iter().filter(|word| word.text.starts_with(is_private));
        let glyphs =
            glyphs.map(|word| Rect { right: word.bounds.right.min(word.bounds.left + word.size), ..word.bounds });
        let mut signs = Self(glyphs.chain(page.marks.iter().copied()).collect());
        signs.0.sort_by(|a, b| a.top.total_cmp(&b.top));
        let marked =
            kept.iter().filter_map(|(entry, _)| entry.reading()).filter(|own| signs.precede(&own.value, 0.4)).count();
        if marked >= 3 && marked * 2 > kept.len() { Self(Vec::new()) } else { signs }
    }

    /// Whether a mark stands where a minus sign or comparator would, at most `reach` ems before the value.
    fn precede(&self, value: &Token<'_>, reach: f32) -> bool {
        let (own, em) = (value.bounds, value.em());
        let from = self.0.partition_point(|sign| sign.top < own.top - em);
        let level = self.0[from..].iter().take_while(|sign| sign.top < own.bottom + em);
        let near: Vec<&Rect> =
            level.filter(|sign| overlap(sign, &own) > -em * reach.max(1.0)).take(SIGNS_MAX + 1).collect();
        let is_before = |sign: &&Rect| {
            (own.top..own.bottom).contains(&sign.top.midpoint(sign.bottom))
                && sign.left <= own.left + 0.1 * em
                && overlap(sign, &own) > -reach * em
        };
        near.len() <= SIGNS_MAX && near.iter().any(is_before)
    }

    /// A finding if the value may be only part of what the page says.
    pub fn unexplained(&self, draft: &Draft<'_>, entry: &Entry<'_, '_>, block: &Block<'_, '_>) -> Option<Finding> {
        let (reading, value) = (&draft.reading, &draft.reading.value);
        let text = value.text();
        // An arrow beside a value that is out of a range of positive numbers is its flag.
        let is_signed = reading.bands.iter().flat_map(|band| band.low).any(Numeral::is_negative);
        let reach = if is_signed { 1.3 } else { 0.4 };
        let message = if value.is_number() && self.precede(value, reach) && (is_signed || !reading.is_out_of_range()) {
            format!("a mark before {text} could not be read, and may be a sign")
        } else if value.is_plain_number() && value.numeral().is_some_and(Numeral::is_power) && !is_large(draft) {
            format!("the raised digit of {text} may be a power or a footnote")
        } else if let Some(words) = sign_before(draft, entry, is_signed)
            .or_else(|| words_after(draft, entry))
            .or_else(|| words_beside(draft, entry))
            .or_else(|| words_around(draft, entry, block))
        {
            format!("\"{}\" may be part of the result {text}", words.text())
        } else {
            return doubtful_text(draft);
        };
        Some(VALUE_AMBIGUOUS.says(message).on("value"))
    }
}

/// What stands before a number in its cell, and may be its comparator or, if its range `is_signed`, its minus.
fn sign_before<'a>(draft: &Draft<'a>, entry: &Entry<'_, 'a>, is_signed: bool) -> Option<Token<'a>> {
    let value = Some(&draft.reading.value).filter(|value| value.is_number())?;
    let cell = cells(entry.own).find(|cell| cell.iter().any(|token| token.is(value)))?;
    let name = bounds_of(&draft.naming.lines);
    let mut before = cell.iter().filter(|token| token.start < value.start && token.bounds.left >= name.right);
    let is_sign = |token: &&Token<'a>| {
        let is_minus = (token.is_dash() && token.bracketed) || token.is_word_result();
        (is_signed && is_minus) || (token.text().chars().all(|c| matches!(c, '<' | '>')) && token.text().len() > 1)
    };
    before.find(is_sign).copied()
}

/// The `log` of `6.4 log`, before a unit in another cell, or the second half of `Non  Reactive`.
fn words_after<'a>(draft: &Draft<'a>, entry: &Entry<'_, 'a>) -> Option<Token<'a>> {
    let (reading, value) = (&draft.reading, &draft.reading.value);
    let next = entry.own.iter().find(|next| next.is_on_line_of(value) && next.start >= value.end)?;
    let meaning = Senses::of(next.text());
    let follows_number =
        value.is_number() && value.touches(next) && !next.starts_cell && entry.fields.strays.is_empty();
    let is_lowercase_word =
        next.text().len() > 2 && next.text().chars().all(char::is_lowercase) && (next.is_word() || next.is_unit());
    let is_unexplained = !meaning.is_known() || meaning.is(Sense::Generic);
    let unit_is_later = reading.unit.is_some_and(|unit| unit.follows_gap() && unit.start > next.start);
    let scales = follows_number && is_lowercase_word && is_unexplained && unit_is_later;
    let is_half = value.is_word() && next.is_word_result() && next.bounds.left - value.bounds.right < 1.5 * value.em();
    (scales || is_half).then_some(*next)
}

/// A unit of things that are counted over many powers of ten: `IU/mL`, `copies/mL`, `CFU/g`. Cells are not.
pub(super) fn counts_units(unit: &str) -> bool {
    let counted = unit.split_once('/').map_or("", |(counted, _)| counted.trim());
    let is_count = Unit::parse(unit).is_some_and(|unit| unit.dimension().0 != Base::Mass);
    counted.len() > 1
        && counted.chars().all(char::is_alphabetic)
        && is_count
        && !counted.to_lowercase().starts_with("cel")
        && !counted.contains("mol")
}

/// In `2.5 x 10^6 IU/mL  <15` the power is the value's, and does not scale the limit.
pub(super) fn move_power(row: &mut Row) -> Option<()> {
    let power = row.unit.as_deref()?.strip_prefix(['x', 'X', '×', '·'])?.trim_start();
    let (power, unit) = power.split_once(' ').filter(|(_, unit)| counts_units(unit))?;
    let factor: f64 = Some(Numeral(power)).filter(|power| power.is_power())?.settled(None)?.parse().ok()?;
    let value = row.value.parse::<f64>().ok()? * factor;
    let is_whole = (value - value.round()).abs() < 1e-6;
    (is_whole && row.ref_low.is_none() && row.ref_high.is_some())
        .then(|| (format!("{value:.0}"), Some(unit.to_owned())))
        .map(|moved| (row.value, row.unit) = moved)
}

/// Whether the test has values large enough for `10⁵` to be a power of ten, and not 10 with a footnote mark.
fn is_large(draft: &Draft<'_>) -> bool {
    !draft
        .naming
        .parsed
        .identify(draft.unit(), None)
        .is_some_and(|test| test.limits().is_some_and(|(_, most)| most < 1e5))
        && draft.reading.bands.iter().flat_map(|band| band.limits()).all(|limit| limit.sizes().any(|size| size >= 1e3))
        && draft.unit().is_some_and(|unit| unit.contains('/'))
}

/// A word that touches the value in its cell, and is not its name, label, flag or unit: `approx 5`, `Positive weak`.
fn words_beside<'a>(draft: &Draft<'a>, entry: &Entry<'_, 'a>) -> Option<Token<'a>> {
    let (reading, value) = (&draft.reading, &draft.reading.value);
    let cell = wide_cells(entry.own).find(|cell| cell.iter().any(|token| token.is(value)))?;
    let at = cell.iter().position(|token| token.is(value))?;
    let is_within = |token: &Token<'_>, part: &Token<'_>| token.is_on_line_of(part) && part.at().contains(&token.start);
    let parts = draft.naming.lines.iter().chain([value]).chain(&reading.flag).chain(&reading.unit).chain(&draft.range);
    let is_spare = |token: &&Token<'a>| token.is_word() && !parts.clone().any(|part| is_within(token, part));
    let before = cell[..at].last().filter(|_| !value.starts_cell && reading.column.is_some());
    // `32.5 bis 37.4`, and `log` before a unit.
    let links = cell.get(at + 2).is_some_and(Token::is_plain_number) && reading.unit.is_none();
    let after = cell.get(at + 1).filter(|_| !value.is_number() || links);
    // A result word followed by an unknown word may be a band's label: `Borderline high: 200-239`.
    let starts_band = |next: &&Token<'a>| {
        !value.is_number()
            && !reading.bands.is_empty()
            && next.is_word()
            && !next.starts_cell
            && !Senses::of(next.text()).is_known()
    };
    let scales = |word: &&Token<'a>| {
        reading.unit.is_some_and(|unit| {
            word.start > value.start
                && word.touches(&unit)
                && !unit.starts_cell
                && word.text().starts_with(char::is_lowercase)
                && word.starts_cell
        })
    };
    before
        .into_iter()
        .chain(after)
        .find(is_spare)
        .or(after.filter(starts_band))
        .or_else(|| entry.own.iter().find(scales).filter(|_| value.is_number()))
        .copied()
}

/// Words over or under a worded value, in its column and in no row of their own: `Not` over `detected`.
fn words_around<'a>(draft: &Draft<'a>, entry: &Entry<'_, 'a>, block: &Block<'_, 'a>) -> Option<Token<'a>> {
    let value = &draft.reading.value;
    let is_half = |at: usize| {
        let line = *block.lines.get(at)?;
        let cell = wide_cells(line).find(|cell| overlap(&cell[0].bounds, &value.bounds) > 0.0)?;
        let is_close = (value.baseline() - cell[0].baseline()).abs() < 1.4 * value.em() && cell[0].has_font_of(value);
        let lower = if at < entry.line { value } else { &cell[0] };
        let is_one_row = line.len() == cell.len() || draft.naming.lines.iter().any(|name| name.is_on_line_of(&cell[0]));
        let runs_on = lower.text().starts_with(char::is_lowercase) || (at < entry.line && cell[0].is_word());
        let is_name = draft.naming.lines.iter().any(|name| overlap(&name.bounds, &bounds_of(cell)) > 0.0);
        let is_worded = cell.len() <= 2 && cell.iter().all(|token| token.is_word() || token.is_word_result());
        (is_close && is_one_row && runs_on && is_worded && !is_name).then_some(cell[0])
    };
    let is_worded = (value.is_word() || value.is_word_result()) && draft.reading.half.is_none();
    [entry.line.wrapping_sub(1), entry.line + 1].into_iter().filter(|_| is_worded).find_map(is_half)
}

/// A word of the row whose text may not be what the page shows.
fn doubtful_text(draft: &Draft<'_>) -> Option<Finding> {
    let reading = &draft.reading;
    let own = [Some(reading.value), reading.half, reading.unit, reading.flag];
    let range = draft.own_range();
    draft.naming.lines.iter().chain(own.iter().flatten()).chain(&range).find_map(|token| {
        let (word, doubt) = token.flat.doubt(&token.at())?;
        Some(TEXT_DOUBTFUL.says(format!("the row has \"{word}\", but {doubt}")))
    })
}

/// Flags doubtful units, such as a word that looks like a unit beside a value that was given none.
pub(super) fn check_unit(row: &mut Row, draft: &Draft<'_>) {
    // `Platelets (x10^3)` over a unit of `/uL`.
    let has_power = |text: &str| ["10^", "10³", "10⁶", "10⁹", "10*", "10E"].iter().any(|power| text.contains(power));
    if let Some(unit) = row.unit.as_deref().filter(|unit| has_power(&draft.text) && unit.starts_with('/'))
        && draft.naming.lines.iter().any(|name| has_power(name.text()))
    {
        row.findings
            .push(VALUE_AMBIGUOUS.says(format!("the name has a power of ten that may belong to {unit}")).on("unit"));
    }
    if row.flag.as_deref() == Some("L")
        && row.unit.is_none()
        && draft.range.is_empty()
        && !draft.naming.parsed.is_known()
    {
        row.unconfirmed
            .push(UNIT_UNEXPECTED.says(format!("the L after {} may be a flag or litres", row.value)).on("unit"));
    }
    let is_figure = draft.reading.value.is_number() || draft.reading.value.is_range();
    if let Some(spare) = draft.spare_unit.filter(|_| is_figure && row.unit.is_none()) {
        let message = format!("the row has \"{}\", which may or may not be the unit of {}", spare.text(), row.value);
        row.unconfirmed.push(UNIT_UNEXPECTED.says(message).on("unit"));
    }
}

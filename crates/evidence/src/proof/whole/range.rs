//! Drops a range whose limits are in doubt, and keeps its row.

use chartgate_terms::Unit;

use crate::Row;
use crate::lexicon::{self, Sense, Senses};
use crate::rows::Draft;
use crate::tokens::Token;
use crate::tokens::numerals::Numeral;
use crate::tokens::ranges::{self, Band, Label};

pub fn check(row: &mut Row, draft: &Draft<'_>) {
    if has_stray_figure(draft) {
        (row.ref_low, row.ref_high, row.normal_band) = (None, None, None);
        row.ref_text = Some(crate::rows::row::spelled(&draft.range));
        row.bands = row.ref_text.as_deref().and_then(mended).into_iter().collect();
    } else if draft.reading.bands.iter().any(|band| has_figure_inside(band) || is_in_other_item(band, draft)) {
        (row.ref_low, row.ref_high, row.ref_text, row.bands) = (None, None, None, Vec::new());
    } else if row.bands.len() > 1 && usual(row, draft) == Some(false) {
        // The first of the bands that were found may not be the first on the page.
        (row.ref_low, row.ref_high) = (None, None);
    } else if row.bands.is_empty()
        && ranges::own(&draft.reading.bands).is_some_and(|band| is_qualified(band, draft) || is_grade(band, row, draft))
    {
        row.bands = vec![(row.ref_low.take(), row.ref_high.take())];
    }
}

/// Whether an unexplained number touches a limit, as in `6 .0 - 8.0`, or stands in place of the range.
fn has_stray_figure(draft: &Draft<'_>) -> bool {
    let bands = [ranges::bands(&draft.range), draft.reading.bands.clone()].concat();
    let is_slip = |from: &Token<'_>, to: &Token<'_>| {
        let between = from.flat.text.get(from.end..to.start).filter(|_| from.is_on_line_of(to));
        between.is_some_and(|between| between.len() <= 3 && between.chars().all(|c| matches!(c, ' ' | '.' | ',' | '-')))
    };
    draft.range.iter().any(|token| {
        let text = token.text();
        let is_figure = text.chars().all(is_figure_part) && text.contains(|c: char| c.is_ascii_digit());
        let touches = |band: &Band<'_>| is_slip(token, &band.first) || is_slip(&band.last, token);
        is_figure && !bands.iter().any(|band| band.has(token)) && (bands.is_empty() || bands.iter().any(touches))
    })
}

fn is_figure_part(c: char) -> bool {
    c.is_ascii_digit() || matches!(c, '.' | ',' | '-')
}

/// Two numbers with a third between them are the limits of no range.
fn has_figure_inside(band: &Band<'_>) -> bool {
    let between =
        band.first.flat.text.get(band.first.end..band.last.start).filter(|_| band.first.is_on_line_of(&band.last));
    between.is_some_and(|text| {
        text.split_whitespace().any(|word| {
            word.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ',')) && word.contains(char::is_numeric)
        })
    })
}

/// Whether the range belongs to another result in running text, because a semicolon comes before it.
fn is_in_other_item(band: &Band<'_>, draft: &Draft<'_>) -> bool {
    !band.first.is_on_line_of(&draft.reading.value) && band.first.flat.text[..band.first.start].contains(';')
}

/// An unknown word before a range may say that it is for other patients, or make it part of a sentence.
fn is_qualified(band: &Band<'_>, draft: &Draft<'_>) -> bool {
    let before = band.first.flat.text[..band.first.start].trim_end_matches([':', ' ']);
    let label = before.rsplit(|c: char| c == '\t' || c.is_ascii_digit()).next().unwrap_or_default();
    let is_own_cell = before.len() == label.len() || before[..before.len() - label.len()].ends_with('\t');
    let is_known = |word: &str| word.chars().count() < 3 || Senses::of(word).is_known() || Unit::parse(word).is_some();
    let is_label = Senses::of(label).is_known() || Unit::parse(label).is_some();
    // On a line of its own, a labelled range may be the first of several.
    let is_listed = band.label == Label::Other
        && !band.first.is_on_line_of(&draft.reading.value)
        && draft.range.iter().any(|token| token.text() == ":");
    is_listed || (is_own_cell && !is_label && !lexicon::words(label).all(is_known))
}

/// Whether the range is a grade such as `Toxic: >6.5`. `Adults: <5` is a true range, as its label or its usual limits
/// show.
fn is_grade(band: &Band<'_>, row: &Row, draft: &Draft<'_>) -> bool {
    let mut label =
        draft.range.iter().filter(|token| token.is_on_line_of(&band.first) && token.start < band.first.start);
    let grades = |word: &Token<'_>| {
        let meaning = Senses::of(word.text());
        meaning.is_any(&[Sense::Band, Sense::Flag])
            && !meaning.is_any(&[Sense::NormalBand, Sense::RangeColumn, Sense::Female, Sense::Male])
    };
    band.first.is_bound() && band.label != Label::Normal && label.any(grades) && usual(row, draft) != Some(true)
}

fn usual(row: &Row, draft: &Draft<'_>) -> Option<bool> {
    let size = |limit: &Option<String>| limit.as_deref()?.parse().ok();
    draft.test(row)?.range_is_usual(size(&row.ref_low), size(&row.ref_high), row.unit.as_deref())
}

/// Repairs a range with one typing slip. The result can confirm a claim, but is never recorded.
fn mended(printed: &str) -> Option<(Option<String>, Option<String>)> {
    let tight: String = printed.chars().filter(|c| is_figure_part(*c)).collect();
    let limit = |text: &str| {
        let text = text.trim_end_matches(['.', ',']).replace('-', ".");
        Numeral::scan(&text, false).filter(|numeral| numeral.0 == text)?.settled(None)
    };
    let mut readings = tight.match_indices('-').filter_map(|(at, _)| limit(&tight[..at]).zip(limit(&tight[at + 1..])));
    let is_rising = |(low, high): &(String, String)| low.parse::<f64>().ok() < high.parse().ok();
    let (low, high) = readings.find(is_rising)?;
    (!readings.any(|other| is_rising(&other))).then_some((Some(low), Some(high)))
}

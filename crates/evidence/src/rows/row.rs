//! Turns drafts into rows, once the document's number format and dates are known.

use super::calendar::Calendar;
use super::dating::set_date;
use super::draft::Draft;
use crate::layout::codes::{NUMBER_AMBIGUOUS, TEXT_DOUBTFUL, VALUE_AMBIGUOUS};
use crate::layout::{Reading, whole};
use crate::tokens::numerals::Numeral;
use crate::tokens::ranges::{self, Band, Label};
use crate::tokens::{Kind, Token, bounds_of};
use crate::{Boxes, DecimalMark, Row};

/// One row for each draft. `answer` is the decimal mark that a person has given.
pub(crate) fn rows<'a>(drafts: &[Draft<'a>], calendar: &Calendar<'a>, answer: Option<DecimalMark>) -> Vec<Row> {
    let (usual, dashes_flag) = (agreed(drafts.iter().flat_map(numerals)), dashes_flag(drafts));
    drafts.iter().map(|draft| row(draft, calendar, answer, usual, dashes_flag)).collect()
}

/// Whether this report uses a dash before a value as a low flag, and not as a separator. Most rows must have no dash.
/// And the report must flag with `+`, keep its dashes in a column, put one before a low value, or use decimal commas,
/// where this is the custom.
fn dashes_flag(drafts: &[Draft<'_>]) -> bool {
    let flagged = || drafts.iter().filter_map(|draft| Some((draft.reading.flag?, &draft.reading)));
    let proves = |(flag, reading): (Token<'_>, &Reading<'_>)| {
        let size = |numeral: Option<Numeral<'_>>| numeral?.sizes().next();
        let low = ranges::own(&reading.bands).and_then(|band| size(band.low));
        let is_low = size(reading.value.numeral()).zip(low).is_some_and(|(value, low)| value < low);
        let is_in_column = flag.follows_gap() && reading.value.follows_gap();
        let has_comma = reading.value.text().rsplit_once(',').is_some_and(|(_, decimals)| decimals.len() < 3);
        flag.text() == "+" || (flag.is_dash() && (is_low || is_in_column || has_comma))
    };
    flagged().filter(|(flag, _)| flag.is_dash()).count() <= (drafts.len() / 2).max(1) && flagged().any(proves)
}

fn row(
    draft: &Draft<'_>,
    calendar: &Calendar<'_>,
    answer: Option<DecimalMark>,
    usual: Option<DecimalMark>,
    dashes_flag: bool,
) -> Row {
    let Draft { naming, reading, .. } = draft;
    let mark = answer.or_else(|| agreed(numerals(draft))).or(usual);
    let limit = |numeral: Option<Numeral<'_>>| numeral?.settled(mark);
    let own = ranges::own(&reading.bands).filter(|band| band.limits().all(|numeral| numeral.settled(mark).is_some()));
    let range = draft.own_range();
    let mut row = Row {
        page: draft.page,
        analyte: naming.analyte.clone(),
        other_names: naming.other_names.clone(),
        section: draft.section.map(|section| section.replace('\t', " ")),
        value: reading.printed(),
        unit: reading.unit.map(|unit| whole(&unit, draft.unit_half)).or_else(|| naming.unit.clone()),
        ref_low: own.and_then(|band| limit(band.low)),
        ref_high: own.and_then(|band| limit(band.high)),
        ref_text: (!range.is_empty()).then(|| spelled(&range)),
        scanned: draft.scanned,
        text: draft.text.clone(),
        boxes: Boxes {
            row: draft.bounds,
            analyte: bounds_of(&naming.lines),
            value: reading.value.bounds,
            unit: reading.unit.map(|unit| unit.bounds),
            range: (!range.is_empty()).then(|| bounds_of(&range)),
            flag: None,
        },
        findings: draft.findings.clone(),
        unconfirmed: draft.unconfirmed.clone(),
        ..Row::default()
    };
    // The grades beside a normal range are not reference ranges.
    if reading.bands.len() > 1 && own.is_none_or(|band| band.label != Label::Normal) {
        row.bands = reading.bands.iter().map(|band| (limit(band.low), limit(band.high))).collect();
        row.normal_band = ranges::normal(&reading.bands, mark);
    }
    if let Kind::Number(comparator, numeral) = reading.value.kind {
        row.comparator = comparator;
        set_number(&mut row, numeral, mark, own.filter(|_| answer.is_none()));
    }
    set_flag(&mut row, draft, dashes_flag);
    let date = set_date(&mut row, draft, calendar);
    if let Some((word, doubt)) = date.and_then(|date| date.flat.doubt(&date.at())) {
        row.findings.push(TEXT_DOUBTFUL.says(format!("the row has \"{word}\", but {doubt}")));
    }
    row
}

fn numerals<'d, 'a>(draft: &'d Draft<'a>) -> impl Iterator<Item = Numeral<'a>> + 'd {
    let value = if let Kind::Number(_, numeral) = draft.reading.value.kind { Some(numeral) } else { None };
    value.into_iter().chain(draft.reading.bands.iter().flat_map(Band::limits))
}

fn agreed<'a>(numerals: impl Iterator<Item = Numeral<'a>>) -> Option<DecimalMark> {
    let (mut dots, mut commas) = (0, 0);
    for mark in numerals.filter_map(Numeral::proves) {
        *(if mark == DecimalMark::Dot { &mut dots } else { &mut commas }) += 1;
    }
    // One stray mark in twenty is a typing slip in a range, not a second format.
    match () {
        () if dots > 20 * commas => Some(DecimalMark::Dot),
        () if commas > 20 * dots => Some(DecimalMark::Comma),
        () => None,
    }
}

pub(crate) fn spelled(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        if at > 0 && (tokens[at - 1].end != token.start || !tokens[at - 1].is_on_line_of(token)) {
            text.push(' ');
        }
        text.push_str(&token.text().replace('\t', " "));
    }
    text
}

fn set_number(row: &mut Row, numeral: Numeral<'_>, mark: Option<DecimalMark>, range: Option<&Band<'_>>) {
    let settled = numeral.settled(mark);
    // Distrust the decimal mark if it puts the value far from its range and the other mark would not.
    let contradicted =
        range.zip(settled.as_ref().and_then(|value| value.parse::<f64>().ok())).is_some_and(|(band, size)| {
            let distance = |size| band.distance(size, mark.unwrap_or(DecimalMark::Dot));
            distance(size) > 2.0 && numeral.sizes().any(|other| distance(other) < 0.3)
        });
    match (settled, numeral.readings()) {
        (Some(value), _) if !contradicted => row.value = value,
        (_, [dot, comma]) => {
            let (dot, comma) = (dot.unwrap_or_default(), comma.unwrap_or_default());
            row.findings.push(
                NUMBER_AMBIGUOUS
                    .says(format!(
                        "the page has {}, which is {dot} with a decimal point or {comma} with a decimal comma",
                        numeral.0
                    ))
                    .on("value"),
            );
            row.value = numeral.0.to_owned();
        }
    }
}

/// A dash is a low flag only beside a value that is low; otherwise it fills an empty cell, or is a minus sign.
fn set_flag(row: &mut Row, draft: &Draft<'_>, dashes_flag: bool) {
    let size = |text: &Option<String>| text.as_ref()?.parse::<f64>().ok();
    let (value, low) = (row.value.parse::<f64>().ok(), size(&row.ref_low));
    let printed = &draft.reading.value;
    let both = |value: f64| format!("the page has {}, which is {} flagged low, or -{1}", draft.text, value.abs());
    if let Some(value) = value.filter(|value| *value < 0.0 && low.is_some_and(|low| low > -value)) {
        row.findings.push(VALUE_AMBIGUOUS.says(both(value)).on("value"));
    }
    let Some(flag) = draft.reading.flag else { return };
    // With no range to be above, `5+` is a grade.
    if flag.is_pluses()
        && (flag.start == printed.end || (printed.touches(&flag) && row.unit.is_none() && !draft.range.is_empty()))
        && printed.text().len() == 1
        && !draft.reading.bands.iter().any(|band| band.first.is_on_line_of(printed))
    {
        row.value.push_str(flag.text());
        (row.ref_low, row.ref_high) = (None, None);
        return;
    }
    let is_low = value.zip(low).is_some_and(|(value, low)| value <= low);
    // A lone `<` also marks a new result.
    let is_high = value.zip(size(&row.ref_high)).is_some_and(|(value, high)| value >= high);
    if (flag.text() == "<" && !is_low) || (flag.text() == ">" && !is_high) {
        return;
    }
    // Some systems print a minus sign after the number.
    let trails = flag.is_dash() && flag.is_on_line_of(printed) && flag.start == printed.end;
    if let Some(value) = value.filter(|_| trails && !is_low) {
        row.findings.push(VALUE_AMBIGUOUS.says(both(value)).on("value"));
    }
    if flag.is_dash() && !is_low {
        let signed = low.map_or(!flag.follows_gap() || !printed.follows_gap(), |low| low < 0.0);
        let before = !printed.is_bound()
            && flag.is_on_line_of(printed)
            && flag.end + 1 == printed.start
            && flag.text().chars().count() == 1;
        let may_be_negative = low.is_some()
            || draft
                .naming
                .parsed
                .identify(row.unit.as_deref(), None)
                .and_then(|test| test.limits())
                .is_none_or(|(least, _)| least < 0.0);
        if let Some(value) = value.filter(|value| *value > 0.0 && signed && before && may_be_negative) {
            row.findings.push(VALUE_AMBIGUOUS.says(both(value)).on("value"));
        }
        let rangeless = draft.reading.bands.is_empty() && value.is_some() && !may_be_negative;
        if !(before && rangeless && dashes_flag) {
            return;
        }
    }
    let space = if flag.text().contains(char::is_alphabetic) { " " } else { "" };
    (row.flag, row.boxes.flag) = (Some(flag.text().replace(['\t', ' '], space)), Some(flag.bounds));
}

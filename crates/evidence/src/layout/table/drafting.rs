//! An accepted entry to one draft for each of its values.

use chartgate_reader::Rect;
use chartgate_terms::{Name, changes_test};

use super::candidates::Candidate;
use crate::Finding;
use crate::layout::codes::{COLUMN_UNCLEAR, VALUE_AMBIGUOUS};
use crate::layout::draft::{Draft, Naming};
use crate::layout::entries::Entry;
use crate::layout::fields::{Fields, Reading, looks_like_unit, same_unit};
use crate::layout::header::{Header, Role};
use crate::layout::outline::Outline;
use crate::layout::tokens::{Kind, Token, bounds_of, printed, spanning, text_of};
use crate::layout::wrapping::{SMALLER, join, split_unit, without_unit};
use crate::lexicon::{self, Meaning, Sense};

pub(super) fn drafts<'a>(
    candidate: Candidate<'_, 'a>,
    page: u32,
    outline: &Outline<'a>,
    header: Option<&Header<'a>>,
    vouched: bool,
) -> Vec<Draft<'a>> {
    let Candidate { mut entry, name, .. } = candidate;
    let naming = naming(&mut entry, name, outline.section.as_deref());
    let vouched = vouched && (!entry.name_unclear || naming.parsed.is_known());
    let (text, bounds) = text_and_bounds(&entry);
    let name = bounds_of(&naming.lines);
    let spare_unit = entry.own.iter().find(|token| token.bounds.left >= name.right && looks_like_unit(token)).copied();
    let fields = &mut entry.fields;
    if let Some(date) = outline.earlier {
        for reading in &mut fields.readings {
            reading.previous = true;
            reading.date = reading.date.or(fields.date.map(|(date, _)| date)).or(date);
        }
    }
    let columns = header.into_iter().flat_map(|header| &header.columns).filter(|column| column.role == Role::Value);
    let series: Vec<Token<'a>> = columns.filter_map(|column| column.date).collect();
    let draft = |reading: &Reading<'a>| Draft {
        page,
        naming: naming.clone(),
        reading: reading.clone(),
        range: fields.range.clone(),
        date: fields.date,
        series: series.clone(),
        section: outline.section.clone(),
        specimen: naming.parsed.specimen().or(fields.specimen).or(outline.specimen()),
        text: text.clone(),
        bounds,
        findings: doubts(reading, fields),
        vouched,
        unit_half: fields.unit_half,
        spare_unit: spare_unit.filter(|_| reading.unit.is_none()),
    };
    // An earlier result is supported only with its own date.
    let is_kept = |reading: &&Reading<'a>| !reading.previous || reading.date.or(reading.column_date()).is_some();
    fields.readings.iter().filter(is_kept).map(draft).collect()
}

fn naming<'a>(entry: &mut Entry<'_, 'a>, mut parsed: Name, section: Option<&str>) -> Naming<'a> {
    // `Direct` under `Bilirubin`, and `IgG` under `Rubella` unless its unit is that of total IgG.
    let unit = entry.fields.unit().map(|unit| unit.text()).or(split_unit(&entry.name).map(|(_, unit)| unit));
    let generic = Meaning::of(without_unit(&entry.name)).is(Sense::Generic);
    let leans = generic && unit.is_none_or(|unit| parsed.fits(unit) != Some(true));
    let short = !parsed.is_known() && lexicon::words(&entry.name).count() <= 3;
    if let Some(section) = section.filter(|_| generic || short) {
        let whole = join(section, &entry.name);
        let named = Name::parse(without_unit(&whole));
        if leans || named.is_known() {
            (parsed, entry.name) = (named, whole);
        } else {
            entry.other_names.push(whole);
        }
    }
    let lines = entry.name_lines.iter().map(|line| spanning(line, Kind::Word)).collect();
    let mut naming = Naming::new(&entry.name, parsed, lines);
    naming.other_names.append(&mut entry.other_names);
    let short_name = entry.short_name.take().or_else(|| without_small_print(entry.name_lines[0]));
    naming.short_name = short_name.filter(|short| *short != naming.analyte);
    naming
}

/// A name without the method that follows it in smaller type.
fn without_small_print(name: &[Token<'_>]) -> Option<String> {
    let (large, small) = name.split_at(name.iter().position(|token| token.em() < SMALLER * name[0].em())?);
    let is_aside = text_of(small).len() > 3 && small[0].start > large.last()?.end && !changes_test(text_of(small));
    is_aside.then(|| text_of(large).to_owned())
}

/// The row's own words, line by line, and the box around them.
fn text_and_bounds(entry: &Entry<'_, '_>) -> (String, Rect) {
    let others = entry.name_lines.iter().copied().filter(|line| !line[0].is_beside(&entry.own[0]));
    let mut lines: Vec<&[Token<'_>]> = others.chain([entry.own]).collect();
    lines.sort_by(|a, b| a[0].baseline().total_cmp(&b[0].baseline()));
    let text = lines.iter().map(|line| printed(line)).collect::<Vec<_>>().join(" ");
    (text, lines.iter().fold(bounds_of(entry.own), |all, line| all.union(&bounds_of(line))))
}

/// Why the row's layout leaves a value in doubt.
fn doubts<'a>(reading: &Reading<'a>, fields: &Fields<'a>) -> Vec<Finding> {
    let value = reading.value.text();
    let rival = reading.column.as_ref().zip(reading.rival.as_ref());
    let rival = rival.map(|(own, rival)| format!("{value} could be under \"{}\" or under \"{rival}\"", own.printed()));
    let contested = reading.contested.then(|| format!("{value} is in one of several untitled columns of numbers"));
    let twin = fields.readings.iter().find(|other| is_twin(reading, other)).map(|twin| &twin.value);
    // In `6.1  <5.7`, the second is more likely the range, whatever the titles say.
    let passed = fields.passed.as_ref().filter(|_| reading.value.is_bound() && reading.bands.is_empty());
    let ambiguous = twin.or(fields.strays.first()).or(passed).map(|other| {
        VALUE_AMBIGUOUS.says(format!("the row has {value} and {}, and nothing shows which is the result", other.text()))
    });
    rival.or(contested).map(|message| COLUMN_UNCLEAR.says(message)).into_iter().chain(ambiguous).collect()
}

/// Two current values that neither a unit nor a date tells apart.
fn is_twin(one: &Reading<'_>, other: &Reading<'_>) -> bool {
    let column = |reading: &Reading<'_>| reading.column.as_ref().map(|column| column.bounds);
    let same_units = match (one.unit, other.unit) {
        (Some(a), Some(b)) => same_unit(&a, &b),
        (None, None) => true,
        // The row's one unit may be that of either number under a title.
        _ => {
            column(one).is_some()
                && column(one) == column(other)
                && ![one, other].into_iter().any(Reading::touches_unit)
        }
    };
    let undated = one.column_date().is_none() && other.column_date().is_none();
    let both_current = !one.previous && !other.previous && one.value.start != other.value.start;
    both_current && same_units && (undated || column(one) == column(other))
}

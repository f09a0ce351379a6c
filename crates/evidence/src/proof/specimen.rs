//! Test and specimen: the name, the unit and the printed range fit one test, and nothing points to another specimen.

use chartgate_terms::{Specimen, Test, heading};
use foldhash::HashSet;

use super::subject::{Heading, HeadingKind};
use crate::Row;
use crate::layout::codes::TEST_UNPROVED;
use crate::layout::labelled_specimen;
use crate::lexicon::{self, Sense, Senses};
use crate::rows::Draft;
use crate::tokens::{Token, text_of, wide_cells};

/// What the page says about a row's specimen.
#[derive(Clone, Copy, PartialEq)]
enum StatedSpecimen {
    Nothing,
    Known(Specimen),
    /// It is named among words that are not all understood.
    Hint(Specimen),
    /// It is one of several topics in a heading, as in `Liver and bile`.
    Among(Specimen),
    /// A label says that these words are the specimen, and they are not understood.
    Unknown,
}

/// Sets the row's specimen, or marks it as printed. Returns whether its range is the test's usual one.
pub(super) fn prove(row: &mut Row, draft: &Draft<'_>, headings: &[Heading<'_>], replied: Option<&str>) -> Option<bool> {
    if let Some(words) = replied.filter(|words| Specimen::parse_whole(words).is_none()) {
        (row.specimen, row.as_printed) = (Some(words.to_owned()), true);
        return None;
    }
    let replied = replied.and_then(Specimen::parse_whole);
    let own =
        draft.naming.parsed.specimen().or(replied).map(StatedSpecimen::Known).or(draft.stated_specimen.map(labelled));
    let stated = own.filter(|own| *own != StatedSpecimen::Nothing).unwrap_or_else(|| inherited(draft, headings));
    let worded = !draft.reading.value.is_number() && !draft.reading.value.is_range();
    let named = |specimen| draft.naming.parsed.identify(row.unit.as_deref(), specimen);
    // `Glucose  Negative` is more likely from a urine strip than from blood.
    let is_strip = |test: &Test| worded && named(Some(Specimen::Urine)).is_some_and(|other| other.key() != test.key());
    let test_in = |specimen: Option<Specimen>| named(specimen).filter(|test| specimen.is_some() || !is_strip(test));
    let usual_in = |specimen| is_usual(row, &test_in(specimen)?);
    let suits_blood = |test: &Test| named(Some(Specimen::Urine)).is_none() || has_usual_size(row, test);
    let (specimen, proved) = match stated {
        // A blood heading may no longer apply this far down, so a test that is also done on urine must have a value
        // that suits blood.
        StatedSpecimen::Known(specimen) if specimen.is_blood() && own.is_none() && usual_in(None).is_none() => {
            (Some(specimen), test_in(None).is_none_or(|test| suits_blood(&test)))
        }
        StatedSpecimen::Known(specimen) => (Some(specimen), true),
        StatedSpecimen::Among(_) if usual_in(None) == Some(true) => (None, true),
        StatedSpecimen::Hint(hint) if hint.is_blood() => {
            (None, usual_in(None) == Some(true) || test_in(None).is_none())
        }
        // A hint is accepted only if the range or the test itself confirms it.
        StatedSpecimen::Hint(hint) | StatedSpecimen::Among(hint) => {
            let fits = usual_in(Some(hint)) == Some(true) || (test_in(Some(hint)).is_some() && test_in(None).is_none());
            (fits.then_some(hint), fits)
        }
        StatedSpecimen::Unknown => (None, false),
        // A name that is not known gets no code, so there is nothing to prove.
        StatedSpecimen::Nothing if named(None).is_none() => (None, true),
        StatedSpecimen::Nothing => (
            None,
            usual_in(None) == Some(true) || (test_in(None).is_some_and(|test| suits_blood(&test)) && !draft.has_aside),
        ),
    };
    let usual = usual_in(specimen);
    row.specimen =
        specimen.filter(|specimen| proved || !specimen.is_blood()).map(|specimen| specimen.as_str().to_owned());
    if replied.is_none() && (!proved || usual == Some(false) || draft.has_qualifier) {
        mark_as_printed(row, draft);
    }
    usual
}

pub(super) fn is_usual_in_urine(row: &Row, draft: &Draft<'_>) -> bool {
    let test = || draft.naming.parsed.identify(row.unit.as_deref(), Some(Specimen::Urine));
    row.specimen.is_none()
        && !draft.reading.bands.is_empty()
        && test().and_then(|test| is_usual(row, &test)) == Some(true)
}

pub(super) fn is_in_blood(row: &Row, draft: &Draft<'_>) -> bool {
    draft.test(row).is_some_and(|test| test.specimen().is_some_and(Specimen::is_blood))
}

/// Records a row as printed, unless it states its own specimen or is not a blood test. For rows whose heading is not
/// understood.
pub(super) fn demote_blood_test(row: &mut Row, draft: &Draft<'_>) {
    let elsewhere = |specimen| {
        draft.naming.parsed.identify(row.unit.as_deref(), Some(specimen)).is_some_and(|test| test.specimen().is_some())
    };
    let is_own = draft.naming.parsed.specimen().is_some() || draft.stated_specimen.is_some();
    let in_blood = elsewhere(Specimen::Serum) || !draft.naming.parsed.is_known();
    if !is_own && !row.as_printed && in_blood && draft.specimen(row).is_none_or(Specimen::is_blood) {
        row.specimen = None;
        mark_as_printed(row, draft);
    }
}

/// After a heading that is unknown or names another specimen, stops assuming blood for tests that are also done on
/// urine. A usual blood range restores the assumption.
pub(super) fn check_after_other_specimen(
    rows: &mut [Row],
    drafts: &[Draft<'_>],
    headings: &[Heading<'_>],
    usual: &[Option<bool>],
) {
    let shows_blood: Vec<bool> =
        (0..rows.len()).map(|at| usual[at] == Some(true) && is_in_blood(&rows[at], &drafts[at])).collect();
    let (mut passed, mut points_away) = (0, false);
    for (at, (row, draft)) in rows.iter_mut().zip(drafts).enumerate() {
        let innermost = draft.headings.last().map_or(passed, |last| passed.max(last + 1));
        points_away |= headings[passed..innermost].iter().any(|heading| match heading.says {
            HeadingKind::Topic(specimen) => specimen.is_some_and(|specimen| !specimen.is_blood()),
            says => says == HeadingKind::Unknown,
        });
        passed = innermost;
        let mut block =
            (at..drafts.len()).take(BLOCK_ROWS_MAX).take_while(|next| drafts[*next].headings == draft.headings);
        points_away &= row.specimen.is_some() || !block.any(|next| shows_blood[next]);
        let in_urine = || draft.naming.parsed.identify(row.unit.as_deref(), Some(Specimen::Urine));
        if points_away && row.specimen.is_none() && in_urine().is_some() {
            demote_blood_test(row, draft);
        }
    }
}

/// If a page names a specimen that no row was given, any row without a range may belong to it, and is recorded as
/// printed.
pub(super) fn check_unassigned_specimens(
    rows: &mut [Row],
    drafts: &[Draft<'_>],
    named: &[(u32, Specimen)],
    usual: &[Option<bool>],
) {
    let given: Vec<Specimen> = rows.iter().zip(drafts).filter_map(|(row, draft)| draft.specimen(row)).collect();
    let stray = named.iter().filter(|(_, named)| !given.iter().any(|given| given.agrees_with(*named)));
    let pages: HashSet<u32> = stray.map(|(page, _)| *page).collect();
    for ((row, draft), usual) in rows.iter_mut().zip(drafts).zip(usual) {
        if pages.contains(&row.page) && *usual != Some(true) && draft.reading.bands.is_empty() {
            demote_blood_test(row, draft);
        }
    }
}

/// The specimens other than blood that a line gives after a label, or in cells of their own.
pub(super) fn named_on<'t>(line: &'t [Token<'_>]) -> impl Iterator<Item = Specimen> + 't {
    let alone = wide_cells(line)
        .map(text_of)
        .filter(|text| text.len() > 3 && text.len() < 40)
        .filter_map(Specimen::parse_whole);
    labelled_specimen(line).and_then(Specimen::parse).into_iter().chain(alone).filter(|specimen| !specimen.is_blood())
}

/// How far ahead a usual range is looked for.
const BLOCK_ROWS_MAX: usize = 30;

fn mark_as_printed(row: &mut Row, draft: &Draft<'_>) {
    row.as_printed = true;
    let message = format!("the page does not show that {} is the usual test of that name", row.analyte);
    row.findings.extend(draft.test(row).map(|_| TEST_UNPROVED.says(message)));
}

/// Whether any of the row's printed ranges is one that laboratories print for this test.
fn is_usual(row: &Row, test: &Test) -> Option<bool> {
    row.unit.as_deref().map_or(Some(()), |unit| test.read_unit(unit).map(drop))?;
    let size = |limit: &Option<String>| limit.as_deref()?.parse().ok();
    let ranges = [(&row.ref_low, &row.ref_high)].into_iter().chain(row.bands.iter().map(|(low, high)| (low, high)));
    ranges.filter_map(|(low, high)| test.range_is_usual(size(low), size(high), row.unit.as_deref())).max()
}

/// Whether the value is within a hundredfold of an upper limit that laboratories print for this test.
fn has_usual_size(row: &Row, test: &Test) -> bool {
    let Ok(value) = row.value.parse::<f64>() else { return true };
    // Steps of a tenth, outward from the value, so that an ordinary one ends the search at once.
    let mut limits = (0..=96).map(|step| value * 1.1_f64.powi(if step % 2 == 0 { step / 2 } else { -step / 2 }));
    value != 0.0 && limits.any(|limit| test.range_is_usual(None, Some(limit), row.unit.as_deref()) != Some(false))
}

/// The specimen from the innermost heading that states one.
fn inherited(draft: &Draft<'_>, headings: &[Heading<'_>]) -> StatedSpecimen {
    let is_of_blood = || {
        draft
            .naming
            .parsed
            .identify(draft.unit(), None)
            .is_some_and(|test| test.specimen().is_some_and(Specimen::is_blood))
    };
    let stated = draft.headings.iter().rev().map(|at| &headings[*at]).map(|heading| match heading.says {
        HeadingKind::Topic(Some(specimen)) if !specimen.is_blood() && lists_topics(heading.words, is_and) => {
            StatedSpecimen::Among(specimen)
        }
        HeadingKind::Topic(Some(specimen)) if !specimen.is_blood() && lists_topics(heading.words, may_be_and) => {
            StatedSpecimen::Hint(specimen)
        }
        // A panel's own specimen says nothing of a test that is not known to be in it.
        HeadingKind::Topic(Some(Specimen::Blood)) if Specimen::parse(heading.words).is_none() && !is_of_blood() => {
            StatedSpecimen::Nothing
        }
        HeadingKind::Topic(specimen) => specimen.map_or(StatedSpecimen::Nothing, StatedSpecimen::Known),
        HeadingKind::Specimen => labelled(heading.words),
        HeadingKind::Unknown | HeadingKind::Other | HeadingKind::Sentence => {
            Specimen::parse(heading.words).map_or(StatedSpecimen::Nothing, StatedSpecimen::Hint)
        }
        HeadingKind::Title { .. } | HeadingKind::Remark(_) => StatedSpecimen::Nothing,
    });
    let mut stated = stated.filter(|stated| *stated != StatedSpecimen::Nothing);
    match (stated.next(), stated.next()) {
        (Some(StatedSpecimen::Hint(hint)), Some(StatedSpecimen::Known(known))) if hint.agrees_with(known) => {
            StatedSpecimen::Known(known)
        }
        (Some(StatedSpecimen::Known(Specimen::Blood)), Some(StatedSpecimen::Unknown)) => StatedSpecimen::Unknown,
        (first, _) => first.unwrap_or(StatedSpecimen::Nothing),
    }
}

fn labelled(words: &str) -> StatedSpecimen {
    let any = || lexicon::words(words).filter_map(Specimen::parse).min_by_key(|specimen| !specimen.is_blood());
    match (Specimen::parse_whole(words), Specimen::parse(words).or_else(any)) {
        (Some(specimen), _) => StatedSpecimen::Known(specimen),
        (None, Some(hint)) => StatedSpecimen::Hint(hint),
        (None, None) => StatedSpecimen::Unknown,
    }
}

fn is_and(word: &str) -> bool {
    matches!(word, "&" | "+" | "/") || Senses::of(word).is(Sense::And)
}

fn may_be_and(word: &str) -> bool {
    word.len() <= 4 && word.chars().all(char::is_alphabetic) && !Senses::of(word).is_known() && heading(word).is_none()
}

/// Whether the heading lists several topics, at least one of which has no specimen.
fn lists_topics(words: &str, joins: fn(&str) -> bool) -> bool {
    let words: Vec<&str> = words.split_whitespace().collect();
    let mut topics = words.split(|word| joins(word));
    topics.clone().count() > 1
        && topics.any(|topic| heading(&topic.join(" ")).is_some_and(|topic| topic.specimen.is_none()))
}

//! Test and specimen: the name, the unit and the printed range fit one test, and nothing points to another specimen.

use chartgate_terms::{Specimen, Test};

use super::headings::{Heading, Says};
use crate::Row;
use crate::layout::codes::TEST_UNPROVED;
use crate::lexicon::{self, Meaning};
use crate::rows::Draft;

/// What the page says that a row was measured in.
#[derive(Clone, Copy, PartialEq)]
enum Stated {
    Nothing,
    Known(Specimen),
    /// Among words that are not all understood.
    Hint(Specimen),
    /// A label says that these words are the specimen, and they are not understood.
    Unknown,
}

/// Sets the row's specimen, or marks it as printed. Returns whether its range is the test's usual one.
pub(super) fn prove(
    row: &mut Row,
    draft: &Draft<'_>,
    headings: &[Heading<'_>],
    replied: Option<Specimen>,
) -> Option<bool> {
    let own = draft.naming.parsed.specimen().or(replied).map(Stated::Known).or(draft.stated_specimen.map(labelled));
    let stated = own.filter(|own| *own != Stated::Nothing).unwrap_or_else(|| inherited(draft, headings));
    let worded = !draft.reading.value.is_number() && !draft.reading.value.is_range();
    let named = |specimen| draft.naming.parsed.identify(row.unit.as_deref(), specimen);
    // `Glucose  Negative` is from a urine strip sooner than from blood.
    let is_strip = |test: &Test| worded && named(Some(Specimen::Urine)).is_some_and(|other| other.key() != test.key());
    let test_in = |specimen: Option<Specimen>| named(specimen).filter(|test| specimen.is_some() || !is_strip(test));
    let usual_in = |specimen| is_usual(row, &test_in(specimen)?);
    let (specimen, proved) = match stated {
        Stated::Known(specimen) => (Some(specimen), true),
        Stated::Hint(hint) if hint.is_blood() => (None, usual_in(None) == Some(true) || test_in(None).is_none()),
        Stated::Hint(hint) => {
            let fits = usual_in(Some(hint)) == Some(true) || (test_in(Some(hint)).is_some() && test_in(None).is_none());
            (fits.then_some(hint), fits)
        }
        Stated::Unknown => (None, false),
        Stated::Nothing if named(None).is_none() => (None, true),
        Stated::Nothing => (None, usual_in(None) == Some(true) || (test_in(None).is_some() && !draft.has_aside)),
    };
    let usual = usual_in(specimen);
    row.specimen = specimen.map(|specimen| specimen.as_str().to_owned());
    if replied.is_none() && (!proved || usual == Some(false)) {
        mark_as_printed(row, draft);
    }
    usual
}

/// For a row whose heading is not understood, where no usual range shows what its block was measured in.
pub(super) fn leave_uncoded(row: &mut Row, draft: &Draft<'_>) {
    let elsewhere = |specimen| draft.naming.parsed.identify(row.unit.as_deref(), Some(specimen)).is_some();
    let is_own = draft.naming.parsed.specimen().is_some() || draft.stated_specimen.is_some();
    let in_blood = elsewhere(Specimen::Serum) || !draft.naming.parsed.is_known();
    if !is_own && !row.as_printed && in_blood && draft.specimen(row).is_none_or(Specimen::is_blood) {
        row.specimen = None;
        mark_as_printed(row, draft);
    }
}

fn mark_as_printed(row: &mut Row, draft: &Draft<'_>) {
    row.as_printed = true;
    let message = format!("the page does not show that {} is the usual test of that name", row.analyte);
    row.findings.extend(draft.test(row).map(|_| TEST_UNPROVED.says(message)));
}

/// Whether any of the row's printed ranges is one that laboratories print for this test.
fn is_usual(row: &Row, test: &Test) -> Option<bool> {
    let size = |limit: &Option<String>| limit.as_deref()?.parse().ok();
    let ranges = [(&row.ref_low, &row.ref_high)].into_iter().chain(row.bands.iter().map(|(low, high)| (low, high)));
    ranges.filter_map(|(low, high)| test.range_is_usual(size(low), size(high), row.unit.as_deref())).max()
}

/// From the innermost heading that says anything about it.
fn inherited(draft: &Draft<'_>, headings: &[Heading<'_>]) -> Stated {
    let stated = draft.headings.iter().rev().map(|at| &headings[*at]).map(|heading| match heading.says {
        Says::Topic(specimen) => specimen.map_or(Stated::Nothing, Stated::Known),
        Says::Specimen => labelled(heading.words),
        Says::Unknown | Says::Other | Says::Sentence => {
            Specimen::parse(heading.words).map_or(Stated::Nothing, Stated::Hint)
        }
        Says::Title { .. } | Says::Remark(_) => Stated::Nothing,
    });
    let mut stated = stated.filter(|stated| *stated != Stated::Nothing);
    match (stated.next(), stated.next()) {
        (Some(Stated::Hint(hint)), Some(Stated::Known(known))) if hint.agrees_with(known) => Stated::Known(known),
        (first, _) => first.unwrap_or(Stated::Nothing),
    }
}

fn labelled(words: &str) -> Stated {
    let any = || lexicon::words(words).filter_map(Specimen::parse).min_by_key(|specimen| !specimen.is_blood());
    match (Specimen::parse_whole(words), Specimen::parse(words).or_else(any)) {
        (Some(specimen), _) => Stated::Known(specimen),
        (None, Some(hint)) => Stated::Hint(hint),
        // The label's cell is empty, and these are the next label's words.
        (None, None) if Meaning::of(words).is_known() => Stated::Nothing,
        (None, None) => Stated::Unknown,
    }
}

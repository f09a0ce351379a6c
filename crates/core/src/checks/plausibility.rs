//! Flags impossible values and dates.

use chartgate_terms::Number;

use super::CheckOutput;
use crate::chart::CheckInput;
use crate::placement::Placement;
use crate::{Conflict, Content, Fact, Party, Status, Support, codes, when};

/// Clocks and time zones differ by less than this.
const CLOCK_SLACK_SECONDS: i64 = 2 * 86_400;

pub(super) fn check(case: &CheckInput<'_>, placement: Placement<'_>, found: &mut CheckOutput) {
    let support = case.support();
    // A repeat was checked the first time, unless it adds a date that the fact lacked.
    let is_known = |fact: &Fact| !fact.primary().is_undated_row() || support.is_undated_row();
    if matches!(placement, Placement::Repeats(fact) if is_known(fact))
        || support.write.status() == Status::EnteredInError
    {
        return;
    }
    let mut conflict = |finding| found.conflicts.push(Conflict::new(finding, [Party::Fact(support.entry)], None));
    if is_impossible(support) {
        conflict(
            codes::IMPOSSIBLE_VALUE.says(format!("{} is not a possible value", support.write.content)).on("value"),
        );
    }
    if let Some(date) = support.when() {
        let planned = matches!(support.write.content, Content::Medication(_));
        let born = case.patient.born.iter().min().map(|born| when::days(*born) * 86_400);
        if !planned && date.earliest() > case.context.now.as_second() + CLOCK_SLACK_SECONDS {
            conflict(codes::IMPOSSIBLE_DATE.says(format!("{} is in the future", date.date)));
        } else if born.is_some_and(|born| date.latest() < born - CLOCK_SLACK_SECONDS) {
            conflict(codes::IMPOSSIBLE_DATE.says(format!("{} is before the patient was born", date.date)));
        }
    }
    // A few percent of real orders end before they start, nearly all of them cancelled. So this is a note and not a
    // hold.
    if support.meaning.bad_dates {
        found.findings.push(codes::ENDS_BEFORE_START.says("the order ends before it starts").on("end"));
    }
}

fn is_impossible(support: &Support) -> bool {
    let Some(claim) = support.write.content.lab().filter(|claim| claim.comparator.is_none()) else { return false };
    let (test, unit) = support.meaning.measure(claim);
    test.zip(Number::parse(&claim.value)).is_some_and(|(test, value)| test.is_possible(value, unit) == Some(false))
}

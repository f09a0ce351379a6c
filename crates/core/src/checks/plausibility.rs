//! Values and dates that cannot be.

use chartgate_terms::Number;

use super::Found;
use crate::chart::Case;
use crate::placement::Placement;
use crate::{Conflict, Content, Fact, Party, Status, Support, codes, when};

/// Clocks and time zones differ by less than this.
const CLOCK_SLACK_SECONDS: i64 = 2 * 86_400;

pub(super) fn check(case: &Case<'_>, placement: Placement<'_>, found: &mut Found) {
    let support = case.support();
    // A copy that gives a result its date is news.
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
    // Several in a hundred real orders do this, nearly all cancelled, so it is noted and not queued.
    if support.meaning.bad_dates {
        found.findings.push(codes::ENDS_BEFORE_START.says("the order ends before it starts").on("end"));
    }
}

fn is_impossible(support: &Support) -> bool {
    let Some(claim) = support.write.content.lab().filter(|claim| claim.comparator.is_none()) else { return false };
    let (test, unit) = support.meaning.measure(claim);
    test.zip(Number::parse(&claim.value)).is_some_and(|(test, value)| test.is_possible(value, unit) == Some(false))
}

//! One specimen has one result for a test.

use super::CheckOutput;
use crate::chart::CheckInput;
use crate::placement::{Placement, current_neighbours};
use crate::similarity::SameDraw;
use crate::{Conflict, Fact, Party, Status, Support, codes};

pub(super) fn check(case: &CheckInput<'_>, placement: Placement<'_>, found: &mut CheckOutput) {
    let support = case.support();
    if matches!(placement, Placement::Repeats(_)) || support.write.status() == Status::EnteredInError {
        return;
    }
    // A history column or an unmatched amendment refers to a result that may already be recorded, so the same day is
    // enough to conflict.
    let replaced = placement.replaced().map(Fact::id);
    let about_another = support.is_earlier() || support.write.status() == Status::Amended && replaced.is_none();
    let least =
        |other: &Support| if about_another || other.is_earlier() { SameDraw::Possibly } else { SameDraw::Surely };
    let same_source = case.chart.neighbours.iter().filter(|fact| fact.is_current() && support.page.is_none());
    let rivals = current_neighbours(case.candidate, case.chart).chain(same_source).filter(|fact| {
        let other = fact.primary();
        Some(fact.id()) != replaced
            && support.same_draw(other) >= least(other)
            && support.comparable(other)
            && !support.same_value(other)
            && !support.write.is_other_part(&other.write)
    });
    for rival in rivals {
        let message = format!(
            "fact {} has {} for the same specimen, not {}",
            rival.id(),
            rival.content(),
            support.write.content.detail()
        );
        let parties = [Party::Fact(rival.id()), Party::Fact(support.entry)];
        found.conflicts.push(Conflict::new(
            codes::RESULT_CONFLICT.says(message).on("value"),
            parties,
            Some(rival.id()),
        ));
    }
}

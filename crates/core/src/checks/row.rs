//! Holds a write from a row that was superseded, recalled or rejected, and an earlier result whose date is unknown.

use super::CheckOutput;
use crate::candidate::TrustLevel;
use crate::chart::CheckInput;
use crate::placement::Placement;
use crate::{Fact, Finding, State, Support, codes};

pub(super) fn check(case: &CheckInput<'_>, placement: Placement<'_>, found: &mut CheckOutput) {
    let support = case.support();
    if !matches!(case.candidate.trust, TrustLevel::ConfirmedByClaim | TrustLevel::Read | TrustLevel::Reread) {
        return;
    }
    let retired = match case.chart.same_row.as_ref().map(|fact| fact.state()) {
        Some(State::Superseded { by }) => Some(format!("this row's result was superseded by fact {by}")),
        Some(State::Withdrawn { reason, unproved: false, .. }) => {
            Some(format!("this row's result was withdrawn: {reason}"))
        }
        Some(State::Current) => {
            let overrides = |other: &Support| {
                other.overridden.is_some() && other.document() == support.document() && !other.same_value(support)
            };
            let overridden = case.chart.same_row.iter().flat_map(Fact::supports).any(overrides);
            overridden.then(|| "a reviewer has overridden this row's value".to_owned())
        }
        Some(State::Withdrawn { unproved: true, .. }) | None => {
            case.chart.row_rejected.then(|| "a reviewer rejected this row, or it was retired before a merge".to_owned())
        }
    };
    found.findings.extend(retired.map(|message| codes::ROW_RETIRED.says(message)));
    if case.chart.same_row.is_none() && !matches!(placement, Placement::Repeats(_)) {
        found.findings.extend(overridden_copy(case));
    }
    if case.chart.same_row.is_none() && matches!(placement, Placement::New) {
        found.findings.extend(taken_back(case));
    }
    if support.is_earlier() && support.write.content.date().is_none() && !matches!(placement, Placement::Repeats(_)) {
        found.findings.push(
            codes::EARLIER_UNDATED.says("it is an earlier result, and its own date is not settled").on("collected"),
        );
    }
}

/// Stops a withdrawn result from coming back. From a copy of the same report it is a retired row. From another report
/// it may be a second draw, so a reviewer decides.
fn taken_back(case: &CheckInput<'_>) -> Option<Finding> {
    let support = case.support();
    let is_it = |fact: &&Fact| fact.is_taken_back() && support.same_statement(fact.primary());
    let fact = case.chart.neighbours.iter().find(is_it)?;
    let is_copy = fact.supports().iter().any(|other| support.same_report(other));
    let code = if is_copy { codes::ROW_RETIRED } else { codes::ILLEGAL_TRANSITION };
    Some(code.says(format!("this result is fact {}, which was withdrawn", fact.id())))
}

/// Stops another copy of a report from bringing back a value that a reviewer corrected.
fn overridden_copy(case: &CheckInput<'_>) -> Option<Finding> {
    let printed = |support: &Support| Some((support.page.as_ref()?.fingerprint.clone(), support.row()?.text.clone()));
    let support = case.support();
    let overrides = |other: &Support| {
        other.overridden.is_some()
            && other.document() != support.document()
            && printed(other) == printed(support)
            && other.is_earlier() == support.is_earlier()
            && other.write.content.date().zip(support.write.content.date()).is_none_or(|(a, b)| a == b)
    };
    let stands = |fact: &&Fact| fact.is_current() || fact.is_taken_back();
    let fact = case.chart.neighbours.iter().filter(stands).find(|fact| fact.supports().iter().any(overrides))?;
    Some(codes::ROW_RETIRED.says(format!("a reviewer corrected this row on another copy, as fact {}", fact.id())))
}

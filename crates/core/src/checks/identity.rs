//! A source that says who the patient is must agree with the record.

use super::CheckOutput;
use crate::Basis;
use crate::chart::CheckInput;
use crate::placement::Placement;

pub(super) fn check(case: &CheckInput<'_>, _: Placement<'_>, found: &mut CheckOutput) {
    let support = case.support();
    let Some(subject) = support.write.subject.as_deref().filter(|_| support.basis == Basis::Source) else { return };
    found.findings.extend(case.patient.contradiction(subject, support.when().map(|when| when.date)));
}

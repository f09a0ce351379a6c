//! A source that says who the patient is must agree with the record.

use super::Found;
use crate::Basis;
use crate::chart::Case;
use crate::placement::Placement;

pub(super) fn check(case: &Case<'_>, _: Placement<'_>, found: &mut Found) {
    let support = case.support();
    let Some(subject) = support.write.subject.as_deref().filter(|_| support.basis == Basis::Source) else { return };
    found.findings.extend(case.patient.contradiction(subject, support.when().map(|when| when.date)));
}

//! A source that says who the patient is must agree with the record.

use super::Found;
use crate::chart::Case;
use crate::placement::Placement;
use crate::{Basis, codes};

pub(super) fn check(case: &Case<'_>, _: Placement<'_>, found: &mut Found) {
    let support = case.support();
    let Some(subject) = support.write.subject.as_deref().filter(|_| support.basis == Basis::Source) else { return };
    let doubt = case.patient.doubt(std::slice::from_ref(subject), support.when().map(|when| when.date));
    // The identifier names the patient here, so only a contradiction counts.
    found.findings.extend(doubt.filter(|finding| finding.is(&codes::IDENTITY_MISMATCH)));
}

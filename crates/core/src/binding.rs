//! Checks that the caller may write for this patient. It reads no stored state, so a refusal reveals nothing about it.

use chartgate_evidence::Finding;

use crate::{Caller, Permission, Policy, Write, codes};

/// Returns a finding if the caller's role may not write, or its credential is bound to another patient.
pub fn bind(write: &Write, caller: &Caller, policy: &Policy) -> Option<Finding> {
    if !caller.may(Permission::Write) {
        Some(codes::NOT_PERMITTED.says(format!("the {} role cannot write", caller.role.as_str())))
    } else if caller.reaches(&write.patient) {
        None
    } else if policy.trust.shared_kinds.contains(&write.kind()) {
        Some(codes::SHARED_WRITE.says("it comes from another patient's record, so this patient's reviewer decides"))
    } else {
        Some(codes::WRONG_PATIENT.says("the credential is bound to another patient").on("patient"))
    }
}

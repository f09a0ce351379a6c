//! Checks of a caller's role, purpose and patient. They need no transaction.

use chartgate_core::{Caller, Permission, Policy, Purpose};

use crate::{Error, Forbidden, Result};

pub(crate) fn require(caller: &Caller, permission: Permission) -> Result<()> {
    if permission == Permission::Administer {
        require_whole_store(caller)?;
    }
    if caller.may(permission) { Ok(()) } else { Err(Forbidden::Role { role: caller.role, permission }.into()) }
}

/// For what shows or touches every tenant.
pub(crate) fn require_whole_store(caller: &Caller) -> Result<()> {
    caller.namespace.is_none().then_some(()).ok_or(Forbidden::WholeStore.into())
}

pub(crate) fn require_purpose(caller: &Caller, policy: &Policy, purpose: Purpose) -> Result<()> {
    policy.grants(caller.role, purpose).then_some(()).ok_or(Forbidden::Purpose { role: caller.role, purpose }.into())
}

pub(crate) fn require_patient(caller: &Caller, patient: &str) -> Result<()> {
    caller.reaches(patient).then_some(()).ok_or(Error::Forbidden(Forbidden::OtherPatient))
}

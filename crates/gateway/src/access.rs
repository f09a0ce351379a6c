//! What a caller may reach. A refusal is the same whether or not the patient or the thing exists.

use chartgate_core::{Caller, Patient, Permission, Policy, Purpose};
use chartgate_store::{EntryId, Scope, View};

use crate::merging::is_of_parted;
use crate::patients::{profile, scope_of};
use crate::storage::{Record, Stored};
use crate::work::Work;
use crate::{Error, Result};

pub(crate) fn require(caller: &Caller, permission: Permission) -> Result<()> {
    let action = match permission {
        Permission::Write => "write",
        Permission::FileEvidence => "vouch for documents or patients",
        Permission::Review => "review",
        Permission::Mint => "mint tokens",
        Permission::Audit => "see the audit trail",
        Permission::Manage => "issue credentials or sign-in links, recall or erase; an admin may",
        Permission::Administer if caller.namespace.is_some() => return require_whole_store(caller),
        Permission::Administer => "administer the store",
    };
    let refusal = || Error::Forbidden(format!("this {} credential may not {action}", caller.role.as_str()));
    caller.may(permission).then_some(()).ok_or_else(refusal)
}

/// For what shows or touches every tenant.
pub(crate) fn require_whole_store(caller: &Caller) -> Result<()> {
    let refusal = || Error::forbidden("this concerns the whole store, so it needs a credential with no namespace");
    caller.namespace.is_none().then_some(()).ok_or_else(refusal)
}

pub(crate) fn require_purpose(caller: &Caller, policy: &Policy, purpose: Purpose) -> Result<()> {
    let refusal = || {
        Error::Forbidden(format!(
            "the policy does not grant `{}` to the {} role",
            purpose.as_str(),
            caller.role.as_str()
        ))
    };
    policy.grants(caller.role, purpose).then_some(()).ok_or_else(refusal)
}

pub(crate) fn require_patient(caller: &Caller, patient: &str) -> Result<()> {
    caller.reaches(patient).then_some(()).ok_or_else(|| Error::forbidden("the credential is bound to another patient"))
}

/// The scope of a patient as the caller names them.
pub(crate) fn locate(view: &mut View, caller: &Caller, patient: &str) -> Result<Option<Scope>> {
    require_patient(caller, patient)?;
    match scope_of(view, &caller.qualify(patient))? {
        None if sees_everyone(caller) => crate::importing::scope_by_value(view, patient),
        found => Ok(found),
    }
}

pub(crate) fn sees(caller: &Caller, patient: &Patient) -> bool {
    patient
        .identifiers
        .iter()
        .any(|identifier| caller.qualify(identifier) == identifier.as_str() && caller.reaches(identifier))
}

pub(crate) fn sees_everyone(caller: &Caller) -> bool {
    caller.is_unconfined()
}

pub(crate) fn sees_scope(view: &mut View, caller: &Caller, scope: Scope) -> Result<bool> {
    let is_tenants = |view: &mut View| Ok::<_, Error>(scope != Scope::SYSTEM && view.admits(scope)?);
    Ok(sees_everyone(caller) || (is_tenants(view)? && sees(caller, &profile(view, scope)?.record.patient)))
}

/// A record by its id, if it belongs to a patient whom the caller reaches.
pub(crate) fn fetch<R: Record>(view: &mut View, caller: &Caller, id: EntryId, what: &'static str) -> Result<Stored<R>> {
    match R::get(view, id)? {
        Some(found)
            if sees_scope(view, caller, found.scope)?
                && !is_of_parted(view, caller, found.scope, &found.record.written_for())? =>
        {
            Ok(found)
        }
        _ => Err(Error::NotFound(what)),
    }
}

impl Work<'_> {
    /// As [`fetch`], with the patient locked, so that the version stays the latest.
    pub fn fetch<R: Record>(&mut self, caller: &Caller, id: EntryId, what: &'static str) -> Result<Stored<R>> {
        let scope = self.txn.entry(id)?.ok_or(Error::NotFound(what))?.scope;
        self.txn.lock(&[scope])?;
        fetch(self.txn, caller, id, what)
    }

    /// The locked scope of a patient who must exist.
    pub fn locate(&mut self, caller: &Caller, patient: &str) -> Result<Scope> {
        let mut locked = None;
        // A merge may move them while the lock is awaited.
        loop {
            let scope = locate(self.txn, caller, patient)?.ok_or(Error::NotFound("patient"))?;
            if locked.replace(scope) == Some(scope) {
                return Ok(scope);
            }
            self.txn.lock(&[scope])?;
        }
    }
}

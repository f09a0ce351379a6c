//! One-time sign-in codes, and the browser sessions that they become. Both are stored credentials that expire and can
//! be revoked. Each has a key space of its own, so neither is a bearer token.

use chartgate_core::{Caller, Permission, Role};
use chartgate_store::Scope;
use jiff::{SignedDuration, Timestamp};

use super::Credentials;
use super::tokens::{Grant, Issued, issue_secret, revoke_credential};
use crate::access::require;
use crate::records::{as_known_to, holder_of};
use crate::storage::Space;
use crate::txn::NO_PATIENTS;
use crate::validate::check_label;
use crate::{Error, Forbidden, Invalid, Result};

/// The usual lifetime of a sign-in code.
pub const SIGN_IN_LIFETIME: SignedDuration = SignedDuration::from_hours(1);
/// A working day.
pub const SESSION_LIFETIME: SignedDuration = SignedDuration::from_hours(12);

impl Credentials<'_> {
    /// A code that signs a browser in once: as the operator who asks, or as a reviewer. An admin may ask for the second,
    /// as they may issue a reviewer's token. No other role may, or it could approve its own writes.
    pub fn sign_in_code(&self, issuer: &Caller, reviewer: Option<&Grant>, lifetime: SignedDuration) -> Result<Issued> {
        require(issuer, Permission::Manage)?;
        if issuer.role != Role::Operator && reviewer.is_none() {
            return Err(Forbidden::NotOperator.into());
        }
        check_label("a name", &issuer.source)?;
        self.backend.write(issuer, |txn| {
            let mut holder = match reviewer {
                Some(grant) => Grant { role: Role::Reviewer, ..grant.clone() }.issued_by(issuer, txn.now)?,
                None => Caller { namespace: issuer.namespace.clone(), ..Caller::new(&issuer.source, Role::Operator) },
            };
            if let Some(patient) = &holder.patient {
                let scope = txn.locate(&Caller { patient: None, ..holder.clone() }, patient)?;
                let known = as_known_to(&holder, txn.profile(scope)?.record.patient.clone());
                holder.patient = Some(known.id().to_owned());
            }
            issue_secret(txn, issuer, expiring(holder, txn.now, lifetime)?, Space::SignInCodes)
        })
    }

    /// Uses a code up, and gives the secret of a new session.
    pub fn sign_in(&self, code: &str) -> Result<Issued> {
        // First on a snapshot, so that wrong codes never hold up writers.
        self.backend.store.read(|view| holder_of(view, Space::SignInCodes, code))?;
        self.backend.transact(NO_PATIENTS, |txn| {
            txn.store.lock(&[Scope::SYSTEM])?;
            let holder = holder_of(txn.store, Space::SignInCodes, code)?;
            revoke_credential(txn, &holder, holder.credential.ok_or(Error::Unauthenticated)?)?;
            issue_secret(txn, &holder, expiring(holder.clone(), txn.now, SESSION_LIFETIME)?, Space::Sessions)
        })
    }

    /// Whose a session is. To end it, revoke its credential.
    pub fn session(&self, secret: &str) -> Result<Caller> {
        self.backend.store.read(|view| holder_of(view, Space::Sessions, secret))
    }
}

fn expiring(holder: Caller, now: Timestamp, lifetime: SignedDuration) -> Result<Caller> {
    Ok(Caller { expires: Some(now.checked_add(lifetime).map_err(|_| Invalid::Lifetime)?), ..holder })
}

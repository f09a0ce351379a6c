//! One-time sign-in codes, and the browser sessions that they become. Both are stored credentials that expire and can
//! be revoked. Each has a key space of its own, so neither is a bearer token.

use chartgate_core::{Caller, Permission, Role};
use chartgate_store::{Scope, View};
use jiff::SignedDuration;

use crate::access::require;
use crate::credentials::{Credential, confirm};
use crate::patients::check_label;
use crate::storage::{Index, Record, Space};
use crate::work::NO_PATIENTS;
use crate::work::Work;
use crate::{Error, Gateway, Grant, Issued, Result, random_secret, tenant};

pub const SIGN_IN_LIFETIME: SignedDuration = SignedDuration::from_hours(1);
/// A working day.
pub const SESSION_LIFETIME: SignedDuration = SignedDuration::from_hours(12);

impl Gateway {
    /// A code that signs a browser in once: as the operator who asks, or as a reviewer. An admin may ask for the second,
    /// as they may issue a reviewer's token. No other role may, or it could approve its own writes.
    pub fn sign_in_code(&self, issuer: &Caller, reviewer: Option<&Grant>, lifetime: SignedDuration) -> Result<Issued> {
        require(issuer, Permission::Manage)?;
        if issuer.role != Role::Operator && reviewer.is_none() {
            return Err(Error::forbidden("only the person who holds the store's key signs in as the operator"));
        }
        check_label("a name", &issuer.source)?;
        self.write(issuer, |work| {
            let mut holder = match reviewer {
                Some(grant) => Grant { role: Role::Reviewer, ..grant.clone() }.issued_by(issuer, work.now)?,
                None => Caller { namespace: issuer.namespace.clone(), ..Caller::new(&issuer.source, Role::Operator) },
            };
            if let Some(patient) = &holder.patient {
                let scope = work.locate(&Caller { patient: None, ..holder.clone() }, patient)?;
                let known = tenant::as_known_to(&holder, work.profile(scope)?.record.patient.clone());
                holder.patient = Some(known.id().to_owned());
            }
            work.issue_secret(issuer, holder, Space::SignInCodes, lifetime)
        })
    }

    /// Uses a code up, and gives the secret of a new session.
    pub fn sign_in(&self, code: &str) -> Result<Issued> {
        // First on a snapshot, so that wrong codes never hold up writers.
        self.store.read(|view| holder(view, Space::SignInCodes, code))?;
        self.transact(NO_PATIENTS, |work| {
            work.txn.lock(&[Scope::SYSTEM])?;
            let holder = holder(work.txn, Space::SignInCodes, code)?;
            work.revoke(&holder, holder.credential.ok_or(Error::Unauthenticated)?)?;
            work.issue_secret(&holder, holder.clone(), Space::Sessions, SESSION_LIFETIME)
        })
    }

    /// Whose a session is. To end it, revoke its credential.
    pub fn session(&self, secret: &str) -> Result<Caller> {
        self.store.read(|view| holder(view, Space::Sessions, secret))
    }
}

impl Work<'_> {
    fn issue_secret(
        &mut self,
        issuer: &Caller,
        holder: Caller,
        space: Space,
        lifetime: SignedDuration,
    ) -> Result<Issued> {
        let expires = self.now.checked_add(lifetime).map_err(|_| Error::invalid("the lifetime is out of range"))?;
        let token = random_secret()?;
        let mark = self.index(Scope::SYSTEM).key(space, &[token.as_bytes()])?;
        Ok(Issued {
            token,
            caller: self.add_credential(issuer, Caller { expires: Some(expires), ..holder }, None, &[mark])?,
        })
    }
}

/// The live credential behind a secret of one kind.
pub(crate) fn holder(view: &mut View, space: Space, secret: &str) -> Result<Caller> {
    let entry = Index::new(view, Scope::SYSTEM).find(space, &[secret.as_bytes()])?;
    let caller = Credential::at_each(view, entry)?.pop().ok_or(Error::Unauthenticated)?.record.caller;
    confirm(view, &caller, crate::clock::now(view))?;
    Ok(caller)
}

//! Bearer tokens and signing keys. Only a keyed hash of a token is kept.

use std::sync::{Arc, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chartgate_core::{Caller, Minter, Permission, Role};
use chartgate_store::{Scope, StoreError, Tag};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::Credentials;
use crate::access::{require, require_patient};
use crate::records::{Credential, holder_of, is_inside_fence, is_live, revocation_tag};
use crate::storage::{AuditAction, Record, Space};
use crate::txn::WriteTxn;
use crate::validate::check_label;
use crate::{Entity, Error, Forbidden, Invalid, Result};

/// Every token that a store issues starts with it.
pub const TOKEN_PREFIX: &str = "cg_";
const TOKENS_CACHED_MAX: usize = 50_000;

/// What a new credential is to be.
#[derive(Clone, Debug)]
pub struct Grant {
    /// The name that its writes and reads are logged under.
    pub source: String,
    /// What it may do.
    pub role: Role,
    /// The one patient whom it reaches.
    pub patient: Option<String>,
    /// The one tenant that it reaches.
    pub namespace: Option<String>,
    /// Without one, it lasts until it is revoked.
    pub lifetime: Option<SignedDuration>,
}

/// A token, shown this once.
#[derive(Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Issued {
    /// The secret to send.
    pub token: String,
    /// Whom it stands for.
    #[serde(flatten)]
    pub caller: Caller,
}

/// A stored credential, without its secret.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Credential"))]
pub struct CredentialInfo {
    /// Whom it stands for.
    #[serde(flatten)]
    pub caller: Caller,
    /// When it was issued.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub issued: Timestamp,
    /// It signs envelopes, and has no token.
    pub signs: bool,
    /// It has neither expired nor been revoked.
    pub live: bool,
}

impl Grant {
    /// For every patient and tenant, with no expiry.
    pub fn new(source: impl Into<String>, role: Role) -> Self {
        Self { source: source.into(), role, patient: None, namespace: None, lifetime: None }
    }

    /// For this patient alone.
    pub fn bound_to(self, patient: impl Into<String>) -> Self {
        Self { patient: Some(patient.into()), ..self }
    }

    /// One that names no namespace gets its issuer's.
    pub(crate) fn issued_by(&self, issuer: &Caller, now: Timestamp) -> Result<Caller> {
        let namespace = match (&issuer.namespace, &self.namespace) {
            (Some(own), Some(other)) if own != other => return Err(Forbidden::OutsideNamespace.into()),
            (None, Some(name)) if name.contains('|') => return Err(Invalid::NamespaceSeparator.into()),
            (own, named) => own.clone().or_else(|| named.clone()),
        };
        Ok(Caller { namespace, ..self.caller(now)? })
    }

    pub(crate) fn caller(&self, now: Timestamp) -> Result<Caller> {
        check_label("a source's name", &self.source)?;
        self.namespace.iter().try_for_each(|namespace| check_label("a namespace", namespace))?;
        if self.role == Role::Operator || self.source == Caller::operator().source {
            return Err(Invalid::ReservedName.into());
        }
        if self.role.needs_patient() && self.patient.is_none() {
            return Err(Invalid::RoleNeedsPatient(self.role).into());
        }
        let expires = self.lifetime.map(|lifetime| now.checked_add(lifetime).ok().filter(|_| lifetime.is_positive()));
        Ok(Caller {
            patient: self.patient.clone(),
            namespace: self.namespace.clone(),
            expires: expires.map(|end| end.ok_or(Error::Invalid(Invalid::Lifetime))).transpose()?,
            ..Caller::new(&self.source, self.role)
        })
    }
}

impl Credentials<'_> {
    /// Whose a bearer token is. Fails if it is unknown, expired or revoked.
    pub fn authenticate(&self, token: &str) -> Result<Arc<Caller>> {
        let caller = self.backend.store.read(|view| holder_of(view, Space::Tokens, token)).map(Arc::new);
        let mut known = self.backend.tokens.write().unwrap_or_else(PoisonError::into_inner);
        match &caller {
            Ok(_) if known.len() >= TOKENS_CACHED_MAX => known.clear(),
            Ok(caller) => drop(known.insert(token_key(token), Arc::clone(caller))),
            Err(_) => drop(known.remove(&token_key(token))),
        }
        caller
    }

    /// Whose a token is, if it has been authenticated before, without touching the store. It may have been revoked
    /// since, so this is only for calls that go on to the gateway, which checks again inside the transaction.
    pub fn cached_caller(&self, token: &str) -> Option<Arc<Caller>> {
        self.backend.tokens.read().unwrap_or_else(PoisonError::into_inner).get(&token_key(token)).cloned()
    }

    /// Issues a bearer token. It needs an admin, and stays within the admin's namespace.
    pub fn issue(&self, caller: &Caller, grant: &Grant) -> Result<Issued> {
        require(caller, Permission::Manage)?;
        self.backend.write(caller, |txn| issue_secret(txn, caller, grant.issued_by(caller, txn.now)?, Space::Tokens))
    }

    /// A short-lived untrusted token for one of an application's agents. It dies with the application's own.
    pub fn mint(
        &self,
        caller: &Caller,
        agent: &str,
        patient: &str,
        lifetime: Option<SignedDuration>,
    ) -> Result<Issued> {
        require(caller, Permission::Mint)?;
        require_patient(caller, patient)?;
        let parent = caller.credential.ok_or(Forbidden::CannotMint)?;
        self.backend.write(caller, |txn| {
            let longest = SignedDuration::from_mins(txn.settings.policy.tokens.minted_minutes.into());
            let grant = Grant {
                namespace: caller.namespace.clone(),
                lifetime: Some(lifetime.map_or(longest, |asked| asked.min(longest))),
                ..Grant::new(format!("{}/{agent}", caller.source), Role::Untrusted).bound_to(patient)
            };
            let mut minted = grant.caller(txn.now)?;
            minted.expires = minted.expires.into_iter().chain(caller.expires).min();
            minted.minted_by = Some(Minter { credential: parent, source: caller.source.clone() });
            issue_secret(txn, caller, minted, Space::Tokens)
        })
    }

    /// Trusts an Ed25519 public key to sign envelopes for a source. The credential's id is the envelopes' `kid`.
    pub fn add_signing_key(&self, caller: &Caller, grant: &Grant, public_key: [u8; 32]) -> Result<Caller> {
        require(caller, Permission::Manage)?;
        self.backend
            .write(caller, |txn| add_credential(txn, caller, grant.issued_by(caller, txn.now)?, Some(public_key), &[]))
    }

    /// The credentials of the caller's tenant, live or not, oldest first.
    pub fn list(&self, caller: &Caller) -> Result<Vec<CredentialInfo>> {
        require(caller, Permission::Manage)?;
        self.backend.read(caller, |view, _| {
            let all = Credential::within(view, Space::Credentials.all(Scope::SYSTEM))?;
            let describe = |Credential { caller, issued, public_key }| {
                let live = is_live(view, &caller, self.backend.now())?;
                Ok(CredentialInfo { caller, issued, signs: public_key.is_some(), live })
            };
            all.into_iter().map(|stored| stored.record).map(describe).collect()
        })
    }

    /// Takes effect at once, for the tokens that it minted too. A caller may revoke itself and what it minted.
    pub fn revoke(&self, caller: &Caller, credential: u64) -> Result<()> {
        self.backend.write(caller, |txn| {
            let owns = |found: &Caller| {
                caller.credential.is_some_and(|own| {
                    own == credential || found.minted_by.as_ref().is_some_and(|minter| minter.credential == own)
                })
            };
            match Credential::at(txn.store, credential)? {
                Some(found) if caller.may(Permission::Manage) || owns(&found.record.caller) => {
                    revoke_credential(txn, caller, credential)
                }
                _ => Err(Error::NotFound(Entity::Credential)),
            }
        })
    }
}

pub(crate) fn revoke_credential(txn: &mut WriteTxn<'_>, caller: &Caller, credential: u64) -> Result<()> {
    txn.store.lock(&[Scope::SYSTEM])?;
    let event = txn.event(AuditAction::Revoke, caller).about(credential);
    txn.log(Scope::SYSTEM, &event, &[revocation_tag(credential)])?;
    Ok(txn.store.renew_stamp(Scope::SYSTEM)?)
}

/// Stores a credential under a new secret. `space` says whether that is a token, a sign-in code or a session.
pub(super) fn issue_secret(txn: &mut WriteTxn<'_>, issuer: &Caller, holder: Caller, space: Space) -> Result<Issued> {
    let prefix = if matches!(space, Space::Tokens) { TOKEN_PREFIX } else { "" };
    let token = format!("{prefix}{}", random_secret()?);
    let mark = txn.index(Scope::SYSTEM).key(space, &[token.as_bytes()])?;
    Ok(Issued { token, caller: add_credential(txn, issuer, holder, None, &[mark])? })
}

pub(super) fn add_credential(
    txn: &mut WriteTxn<'_>,
    issuer: &Caller,
    mut caller: Caller,
    public_key: Option<[u8; 32]>,
    marks: &[Tag],
) -> Result<Caller> {
    if !is_inside_fence(txn.store, caller.namespace.as_deref()) {
        return Err(Forbidden::OutsideNamespace.into());
    }
    let scope = match &caller.patient {
        Some(patient) => txn.scope_for(&caller.qualify(patient), issuer, false)?,
        None => Scope::SYSTEM,
    };
    txn.store.lock(&[scope])?;
    caller.credential = Some(txn.store.next_id()?);
    let credential = Credential { caller, issued: txn.now, public_key };
    txn.insert(scope, &txn.event(AuditAction::Issue, issuer), &credential, marks)?;
    Ok(credential.caller)
}

/// 256 random bits, fit for a URL.
pub fn random_secret() -> Result<String> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| StoreError::Unavailable("the system gave no random bytes".into()))?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

/// The cache holds hashes, so that how long a lookup takes says nothing of a token.
fn token_key(token: &str) -> [u8; 32] {
    let mut key = [0; 32];
    key.copy_from_slice(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, token.as_bytes()).as_ref());
    key
}

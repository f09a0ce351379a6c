//! Bearer tokens and signing keys. Only a keyed hash of a token is kept.

use std::sync::{Arc, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chartgate_core::{Caller, Minter, Permission, Role};
use chartgate_store::{EntryId, Scope, StoreError, Tag, View};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::access::{require, require_patient};
use crate::patients::check_label;
use crate::storage::{Event, Index, Open, Record, RecordKind, Space, Span, Stored};
use crate::work::Work;
use crate::{Error, Gateway, Result, tenant};

/// Every token that a store issues starts with it.
pub const TOKEN_PREFIX: &str = "cg_";
const TOKENS_CACHED_MAX: usize = 50_000;

/// What a new credential is to be.
#[derive(Clone, Debug)]
pub struct Grant {
    pub source: String,
    pub role: Role,
    pub patient: Option<String>,
    pub namespace: Option<String>,
    pub lifetime: Option<SignedDuration>,
}

/// A token, shown this once.
#[derive(Clone, Serialize)]
pub struct Issued {
    pub token: String,
    #[serde(flatten)]
    pub caller: Caller,
}

#[derive(Clone, Debug, Serialize)]
pub struct CredentialInfo {
    #[serde(flatten)]
    pub caller: Caller,
    pub issued: Timestamp,
    /// It signs envelopes, and has no token.
    pub signs: bool,
    pub live: bool,
}

/// It never changes. One that is bound to a patient lies in their scope, and is erased with them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Credential {
    pub caller: Caller,
    issued: Timestamp,
    pub public_key: Option<[u8; 32]>,
}

impl Record for Credential {
    const KIND: RecordKind = RecordKind::Credential;

    fn tags(&self, id: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(vec![Space::Credentials.tag(Scope::SYSTEM, 0, id)])
    }

    fn is_inside(&self, view: &View) -> bool {
        tenant::is_inside(view, self.caller.namespace.as_deref())
    }
}

impl Open for Credential {}

impl Grant {
    pub fn new(source: impl Into<String>, role: Role) -> Self {
        Self { source: source.into(), role, patient: None, namespace: None, lifetime: None }
    }

    pub fn bound_to(self, patient: impl Into<String>) -> Self {
        Self { patient: Some(patient.into()), ..self }
    }

    /// One that names no namespace gets its issuer's.
    pub(crate) fn issued_by(&self, issuer: &Caller, now: Timestamp) -> Result<Caller> {
        let namespace = match (&issuer.namespace, &self.namespace) {
            (Some(own), Some(other)) if own != other => return Err(outside_namespace()),
            (None, Some(name)) if name.contains('|') => {
                return Err(Error::invalid("a namespace has no `|`, which would put its patients inside another one"));
            }
            (own, named) => own.clone().or_else(|| named.clone()),
        };
        Ok(Caller { namespace, ..self.caller(now)? })
    }

    pub(crate) fn caller(&self, now: Timestamp) -> Result<Caller> {
        check_label("a source's name", &self.source)?;
        self.namespace.iter().try_for_each(|namespace| check_label("a namespace", namespace))?;
        if self.role == Role::Operator || self.source == Caller::operator().source {
            return Err(Error::invalid(
                "`operator` is the person who holds the store's key; choose another name or role",
            ));
        }
        if self.role.needs_patient() && self.patient.is_none() {
            return Err(Error::Invalid(format!(
                "the {} role is bound to one patient; name the patient",
                self.role.as_str()
            )));
        }
        let expires = self.lifetime.map(|lifetime| now.checked_add(lifetime).ok().filter(|_| lifetime.is_positive()));
        Ok(Caller {
            patient: self.patient.clone(),
            namespace: self.namespace.clone(),
            expires: expires
                .map(|end| end.ok_or_else(|| Error::invalid("the lifetime is out of range")))
                .transpose()?,
            ..Caller::new(&self.source, self.role)
        })
    }
}

impl Gateway {
    pub fn authenticate(&self, token: &str) -> Result<Arc<Caller>> {
        let caller = self.store.read(|view| crate::sessions::holder(view, Space::Tokens, token)).map(Arc::new);
        let mut known = self.tokens.write().unwrap_or_else(PoisonError::into_inner);
        match &caller {
            Ok(_) if known.len() >= TOKENS_CACHED_MAX => known.clear(),
            Ok(caller) => drop(known.insert(token_key(token), Arc::clone(caller))),
            Err(_) => drop(known.remove(&token_key(token))),
        }
        caller
    }

    /// Whose a token is, if it has been authenticated before, without touching the store. It may have been revoked
    /// since, so this is only for calls that go on to the gateway, which checks again inside the transaction.
    pub fn recognise(&self, token: &str) -> Option<Arc<Caller>> {
        self.tokens.read().unwrap_or_else(PoisonError::into_inner).get(&token_key(token)).cloned()
    }

    pub fn issue(&self, caller: &Caller, grant: &Grant) -> Result<Issued> {
        require(caller, Permission::Manage)?;
        self.write(caller, |work| work.issue_token(caller, grant.issued_by(caller, work.now)?))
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
        let parent =
            caller.credential.ok_or_else(|| Error::forbidden("only a token that this gateway issued can mint"))?;
        self.write(caller, |work| {
            let longest = SignedDuration::from_mins(work.settings.policy.tokens.minted_minutes.into());
            let grant = Grant {
                namespace: caller.namespace.clone(),
                lifetime: Some(lifetime.map_or(longest, |asked| asked.min(longest))),
                ..Grant::new(format!("{}/{agent}", caller.source), Role::Untrusted).bound_to(patient)
            };
            let mut minted = grant.caller(work.now)?;
            minted.expires = minted.expires.into_iter().chain(caller.expires).min();
            minted.minted_by = Some(Minter { credential: parent, source: caller.source.clone() });
            work.issue_token(caller, minted)
        })
    }

    /// Trusts an Ed25519 public key to sign envelopes for a source. The credential's id is the envelopes' `kid`.
    pub fn add_signing_key(&self, caller: &Caller, grant: &Grant, public_key: [u8; 32]) -> Result<Caller> {
        require(caller, Permission::Manage)?;
        self.write(caller, |work| {
            work.add_credential(caller, grant.issued_by(caller, work.now)?, Some(public_key), &[])
        })
    }

    pub fn credentials(&self, caller: &Caller) -> Result<Vec<CredentialInfo>> {
        require(caller, Permission::Manage)?;
        self.read(caller, |view, _| {
            let all = Credential::within(view, Space::Credentials.all(Scope::SYSTEM))?;
            let describe = |Credential { caller, issued, public_key }| {
                Ok(CredentialInfo {
                    live: is_live(view, &caller, self.now())?,
                    caller,
                    issued,
                    signs: public_key.is_some(),
                })
            };
            all.into_iter().map(|stored| stored.record).map(describe).collect()
        })
    }

    /// Takes effect at once, for the tokens that it minted too. A caller may revoke itself and what it minted.
    pub fn revoke(&self, caller: &Caller, credential: u64) -> Result<()> {
        self.write(caller, |work| {
            let owns = |found: &Caller| {
                caller.credential.is_some_and(|own| {
                    own == credential || found.minted_by.as_ref().is_some_and(|minter| minter.credential == own)
                })
            };
            match Credential::at(work.txn, credential)? {
                Some(found) if caller.may(Permission::Manage) || owns(&found.record.caller) => {
                    work.revoke(caller, credential)
                }
                _ => Err(Error::NotFound("credential")),
            }
        })
    }

    /// Revokes a source's live credentials, or those issued by a time, and says how many there were.
    pub(crate) fn revoke_source(&self, caller: &Caller, source: &str, by: Option<Timestamp>) -> Result<usize> {
        let mut live = self.read(caller, |view, _| live_credentials_of(view, source))?;
        live.retain(|stored| by.is_none_or(|by| stored.record.issued <= by));
        Ok(self.in_steps(caller, true, &live, |_, _| Ok(()), |work, stored| work.revoke(caller, stored.id))?.len())
    }
}

impl Work<'_> {
    pub fn revoke(&mut self, caller: &Caller, credential: u64) -> Result<()> {
        self.txn.lock(&[Scope::SYSTEM])?;
        let event = Event { about: Some(credential), ..self.event("revoke", caller) };
        self.log(Scope::SYSTEM, &event, &[revocation(credential)])?;
        Ok(self.txn.renew_stamp(Scope::SYSTEM)?)
    }

    fn issue_token(&mut self, issuer: &Caller, caller: Caller) -> Result<Issued> {
        let token = format!("{TOKEN_PREFIX}{}", random_secret()?);
        let mark = self.index(Scope::SYSTEM).key(Space::Tokens, &[token.as_bytes()])?;
        Ok(Issued { token, caller: self.add_credential(issuer, caller, None, &[mark])? })
    }

    pub fn add_credential(
        &mut self,
        issuer: &Caller,
        mut caller: Caller,
        public_key: Option<[u8; 32]>,
        marks: &[Tag],
    ) -> Result<Caller> {
        if !tenant::is_inside(self.txn, caller.namespace.as_deref()) {
            return Err(outside_namespace());
        }
        let scope = match &caller.patient {
            Some(patient) => self.scope_for(&caller.qualify(patient), issuer, false)?,
            None => Scope::SYSTEM,
        };
        self.txn.lock(&[scope])?;
        caller.credential = Some(self.txn.next_id()?);
        let credential = Credential { caller, issued: self.now, public_key };
        self.insert(scope, &self.event("issue", issuer), &credential, marks)?;
        Ok(credential.caller)
    }
}

/// 256 random bits, fit for a URL.
pub fn random_secret() -> Result<String> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| StoreError::Unavailable("the system gave no random bytes".into()))?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

pub(crate) fn live_credentials_of(view: &mut View, source: &str) -> Result<Vec<Stored<Credential>>> {
    let mut live = Vec::new();
    for stored in Credential::within(view, Space::Credentials.all(Scope::SYSTEM))? {
        if stored.record.caller.source == source && is_live(view, &stored.record.caller, crate::clock::now(view))? {
            live.push(stored);
        }
    }
    Ok(live)
}

pub(crate) fn confirm(view: &mut View, caller: &Caller, now: Timestamp) -> Result<()> {
    is_live(view, caller, now)?.then_some(()).ok_or(Error::Unauthenticated)
}

fn outside_namespace() -> Error {
    Error::forbidden("a credential with a namespace issues none outside it")
}

fn revocation(credential: u64) -> Tag {
    Space::Revocations.tag(Scope::SYSTEM, 0, credential)
}

fn is_live(view: &mut View, caller: &Caller, now: Timestamp) -> Result<bool> {
    for id in caller.credential.into_iter().chain(caller.minted_by.as_ref().map(|minter| minter.credential)) {
        let exists = Span::of(Space::Credentials.tag(Scope::SYSTEM, 0, id)).count(view)? > 0;
        if !exists || !view.tagged(revocation(id))?.is_empty() {
            return Ok(false);
        }
    }
    Ok(!crate::clock::has_expired(view, caller.expires, now))
}

/// The cache holds hashes, so that how long a lookup takes says nothing of a token.
fn token_key(token: &str) -> [u8; 32] {
    let mut key = [0; 32];
    key.copy_from_slice(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, token.as_bytes()).as_ref());
    key
}

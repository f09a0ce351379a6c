//! Permits: JSON Web Tokens signed with Ed25519. The signature shows what was allowed; only redeeming one shows that it
//! still holds, and spends it.

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chartgate_core::action::{Arguments, codes};
use chartgate_core::{Caller, Finding, Permission};
use chartgate_store::{EntryId, StoreError, View};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ActionState, RequestedAction, Undermined};
use crate::access::{fetch, locate};
use crate::storage::Event;
use crate::{Error, Gateway, Result};

const HEADER: &str = r#"{"alg":"EdDSA","typ":"chartgate-permit+jwt"}"#;

/// A permit, with what its holder is about to do.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Redemption {
    pub permit: String,
    pub patient: String,
    pub action: String,
    #[serde(default)]
    pub arguments: Arguments,
}

#[derive(Clone, Debug, Serialize)]
pub struct Redeemed {
    /// Take the action only if this is true.
    pub redeemed: bool,
    pub findings: Vec<Finding>,
    pub entry: EntryId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undermined: Option<Undermined>,
}

impl Gateway {
    /// For whatever carries the action out, which is never a model. A refusal is logged, and does not spend the permit.
    pub fn redeem(&self, caller: &Caller, redemption: &Redemption) -> Result<Redeemed> {
        if !caller.may(Permission::FileEvidence) {
            return Err(Error::forbidden("a permit is redeemed by an authoritative, filer or reviewer credential"));
        }
        let (entry, undermined) = self.read(caller, |view, _| {
            let entry = verify(&key(view)?, redemption.permit.trim())
                .ok_or_else(|| Error::invalid("the permit is altered, or was not signed by this gateway"))?;
            let action = fetch::<RequestedAction>(view, caller, entry, "permit")?;
            // A restore gives entry numbers out again, and puts approved actions back to waiting.
            if sign(view, &self.id(), &action.record)? != redemption.permit.trim() {
                return Err(Error::invalid("the store has been restored to a time before this permit; ask again"));
            }
            Ok((entry, action.record.fallen(view, action.scope)?))
        })?;
        self.write(caller, |work| {
            let old = work.fetch::<RequestedAction>(caller, entry, "permit")?;
            let (action, asked) = (&old.record, &old.record.request);
            let mut findings = work.obstacles_now(old.scope, action)?;
            if locate(work.txn, caller, &redemption.patient)? != Some(old.scope)
                || (&asked.action, &asked.arguments) != (&redemption.action, &redemption.arguments)
            {
                findings.push(codes::PERMIT_DIFFERS.says("it does not cover this patient, action and arguments"));
            }
            if action.state == ActionState::Expired {
                findings.push(codes::PERMIT_EXPIRED.says("the store was restored, and it may have been redeemed"));
            } else if action.state != ActionState::Permitted {
                findings.push(codes::PERMIT_SPENT.says("it has been redeemed"));
            } else if action.has_expired(work.now) {
                findings.push(codes::PERMIT_EXPIRED.says("it was not redeemed in time"));
            }
            let entry = if findings.is_empty() {
                let spent = RequestedAction { state: ActionState::Redeemed, ..action.clone() };
                work.update(&old, &spent.event(work, caller), &spent)?
            } else {
                let reason = Some(Vec::from_iter(findings.iter().map(|finding| &*finding.code)).join(", "));
                work.log(old.scope, &Event { about: Some(entry), reason, ..work.event("refuse-permit", caller) }, &[])?
            };
            Ok(Redeemed { redeemed: findings.is_empty(), findings, entry, undermined: undermined.clone() })
        })
    }

    /// The public key, as a JSON Web Key.
    pub fn permit_key(&self, caller: &Caller) -> Result<Value> {
        let key = self.read(caller, |view, _| key(view))?;
        Ok(json!({ "kty": "OKP", "crv": "Ed25519", "x": URL_SAFE_NO_PAD.encode(key.public_key()) }))
    }
}

/// Ed25519 is deterministic, so the same action always gives the same permit.
pub(super) fn sign(view: &View, store: &str, action: &RequestedAction) -> Result<String> {
    let claims = json!({
        "iss": store,
        "jti": action.entry.to_string(),
        "sub": action.patient,
        "requested": action.at,
        "exp": action.expires.map(|expires| expires.as_second()),
        "action": action.request.action,
        "arguments": action.request.arguments,
        "cites": action.request.cites,
    });
    let signed = [HEADER, &claims.to_string()].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
    Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(key(view)?.sign(signed.as_bytes()))))
}

/// The entry of a genuine permit's action.
fn verify(key: &Ed25519KeyPair, permit: &str) -> Option<EntryId> {
    let (signed, signature) = permit.rsplit_once('.')?;
    let signature = URL_SAFE_NO_PAD.decode(signature).ok()?;
    UnparsedPublicKey::new(&ED25519, key.public_key()).verify(signed.as_bytes(), &signature).ok()?;
    let claims: Value = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()?).ok()?;
    claims["jti"].as_str()?.parse().ok()
}

fn key(view: &View) -> Result<Ed25519KeyPair> {
    Ed25519KeyPair::from_seed_unchecked(&view.secret("permits"))
        .map_err(|_| StoreError::Unavailable("the permits' key could not be made".into()).into())
}

//! A permit as a JSON Web Token, signed with Ed25519.

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chartgate_store::{EntryId, StoreError, View};
use serde_json::{Value, json};

use super::requested_action::RequestedAction;
use crate::Result;

const HEADER: &str = r#"{"alg":"EdDSA","typ":"chartgate-permit+jwt"}"#;

/// Ed25519 is deterministic, so the same action always gives the same permit.
pub(super) fn sign_permit(view: &View, store: &str, action: &RequestedAction) -> Result<String> {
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
    Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signing_key(view)?.sign(signed.as_bytes()))))
}

/// The entry of a genuine permit's action.
pub(super) fn verify_permit(key: &Ed25519KeyPair, permit: &str) -> Option<EntryId> {
    let (signed, signature) = permit.rsplit_once('.')?;
    let signature = URL_SAFE_NO_PAD.decode(signature).ok()?;
    UnparsedPublicKey::new(&ED25519, key.public_key()).verify(signed.as_bytes(), &signature).ok()?;
    let claims: Value = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()?).ok()?;
    claims["jti"].as_str()?.parse().ok()
}

pub(super) fn signing_key(view: &View) -> Result<Ed25519KeyPair> {
    Ed25519KeyPair::from_seed_unchecked(&view.secret("permits"))
        .map_err(|_| StoreError::Unavailable("the permits' key could not be made".into()).into())
}

//! Signed envelopes: a compact JWS (Ed25519) in which any relay can carry a source's write and alter nothing.

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, UnparsedPublicKey};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chartgate_core::{Caller, Decision, Finding, Policy, Write, codes};
use chartgate_store::View;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Writes;
use crate::error::per_item;
use crate::pipeline::{reject, submit_write};
use crate::records::Credential;
use crate::storage::{AuditAction, Record, Space};
use crate::txn::WriteTxn;
use crate::{Error, Invalid, Result};

const CLOCK_SLACK_SECONDS: i64 = 60;

/// An envelope's payload.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Envelope {
    /// The source.
    pub iss: String,
    /// The patient.
    pub sub: String,
    /// The store's id.
    pub aud: String,
    /// When it was signed, in seconds since 1970.
    pub iat: i64,
    /// When it runs out, in seconds since 1970.
    pub exp: i64,
    /// Unique among the key's envelopes.
    pub jti: String,
    /// The write, as JSON.
    pub write: Box<RawValue>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    alg: String,
    kid: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    crit: Option<Vec<String>>,
}

struct VerifiedEnvelope {
    signer: Caller,
    jti: String,
    write: Write,
}

impl Envelope {
    /// `key_id` is the credential that [`add_signing_key`](crate::Credentials::add_signing_key) gave the key.
    pub fn sign(&self, key_id: u64, key: &Ed25519KeyPair) -> String {
        let header = Header { alg: "EdDSA".into(), kid: key_id.to_string(), crit: None };
        let parts = [serde_json::to_vec(&header), serde_json::to_vec(self)];
        let signed = parts.map(|json| URL_SAFE_NO_PAD.encode(json.unwrap_or_default())).join(".");
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(key.sign(signed.as_bytes())))
    }
}

impl Writes<'_> {
    /// Decides each envelope's write under its signer's credential. One that does not verify is rejected under the relay.
    pub fn submit_envelopes(&self, relay: &Caller, envelopes: &[&str]) -> Result<Vec<Result<Decision>>> {
        // Signatures are checked before the transaction, which other writers wait for.
        let audience = self.backend.store.id();
        let opened = self.backend.read(relay, |view, policy| {
            // A tenant's relay may carry what a key of the whole store has signed for the tenant's patients.
            view.confine(None);
            let verify = |jws: &&str| per_item(verify_envelope(view, policy, &audience, jws.trim()));
            envelopes.iter().map(verify).collect::<Result<Vec<_>>>()
        })?;
        self.backend.write(relay, |txn| {
            let deliver = |opened: &Result<Result<VerifiedEnvelope, Finding>>| match opened {
                Ok(Ok(opened)) => per_item(submit_envelope(txn, relay, opened)),
                Ok(Err(finding)) => per_item(reject_envelope(txn, relay, finding.clone())),
                Err(malformed) => Ok(Err(Invalid::Malformed(malformed.to_string()).into())),
            };
            opened.iter().map(deliver).collect()
        })
    }
}

fn submit_envelope(
    txn: &mut WriteTxn<'_>,
    relay: &Caller,
    VerifiedEnvelope { signer, jti, write }: &VerifiedEnvelope,
) -> Result<Decision> {
    let patient = signer.qualify(&write.patient);
    if !signer.reaches(&write.patient) || !relay.reaches(&patient) || relay.qualify(&patient) != patient {
        let finding = codes::WRONG_PATIENT.says("the envelope or its relay is bound to another patient");
        return reject_envelope(txn, relay, finding);
    }
    match txn.confirm(signer) {
        Err(Error::Unauthenticated) => {
            return reject_envelope(txn, relay, codes::BAD_ENVELOPE.says("its key has expired or been revoked"));
        }
        confirmed => confirmed?,
    }
    let scope = txn.scope_for(&patient, signer, false)?;
    txn.store.lock(&[scope])?;
    let key_id = signer.credential.unwrap_or_default().to_le_bytes();
    let seen = txn.index(scope).key(Space::Envelopes, &[&key_id, jti.as_bytes()])?;
    if !txn.store.tagged(seen)?.is_empty() {
        return reject_envelope(txn, relay, codes::ENVELOPE_REPLAYED.says("it was delivered before"));
    }
    txn.log(scope, &txn.event(AuditAction::Relay, relay), &[seen])?;
    submit_write(txn, signer, write)
}

fn reject_envelope(txn: &mut WriteTxn<'_>, relay: &Caller, finding: Finding) -> Result<Decision> {
    txn.confirm(relay)?;
    reject(txn, relay, None, txn.event(AuditAction::Relay, relay), vec![finding])
}

/// The outer error is for a well-signed envelope whose write is malformed.
fn verify_envelope(
    view: &mut View,
    policy: &Policy,
    audience: &str,
    jws: &str,
) -> Result<Result<VerifiedEnvelope, Finding>> {
    let bad = |why: &str| Ok(Err(codes::BAD_ENVELOPE.says(why)));
    let Some((signed, signature)) = jws.rsplit_once('.') else { return bad("it is not a compact JWS") };
    let Some((Some(header), payload)) =
        signed.split_once('.').map(|(header, payload)| (decode::<Header>(header), payload))
    else {
        return bad("it is not a compact JWS with `alg` and `kid`");
    };
    if !matches!(header.alg.as_str(), "EdDSA" | "Ed25519") || header.crit.is_some() {
        return bad("only Ed25519, with no critical extension, is accepted");
    }
    let signature = URL_SAFE_NO_PAD.decode(signature).unwrap_or_default();
    let verifies = |key: [u8; 32]| UnparsedPublicKey::new(&ED25519, key).verify(signed.as_bytes(), &signature).is_ok();
    let credential = Credential::at_each(view, header.kid.parse().ok())?.pop().map(|found| found.record);
    let Some(Credential { caller: signer, .. }) = credential.filter(|found| found.public_key.is_some_and(verifies))
    else {
        return bad("no trusted key signed it");
    };
    let Some(envelope) = decode::<Envelope>(payload) else {
        return bad("it needs iss, sub, aud, iat, exp, jti and write");
    };
    let now = Timestamp::now().as_second();
    if envelope.iss != signer.source {
        bad("`iss` is not the key's source")
    } else if envelope.aud != audience {
        bad("it is addressed to another gateway")
    } else if now >= envelope.exp || envelope.iat > now + CLOCK_SLACK_SECONDS {
        bad("it has expired, or is not yet valid")
    } else if envelope.exp.saturating_sub(envelope.iat) > 60 * i64::from(policy.tokens.envelope_minutes) {
        bad("it lives longer than the policy allows")
    } else {
        let write = Write::from_json_for(envelope.write.get().as_bytes(), Some(&envelope.sub))?;
        if signer.qualify(&write.patient) != signer.qualify(&envelope.sub) {
            return Ok(Err(codes::WRONG_PATIENT.says("the envelope is bound to another patient")));
        }
        Ok(Ok(VerifiedEnvelope { signer, jti: envelope.jti, write }))
    }
}

fn decode<T: DeserializeOwned>(part: &str) -> Option<T> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part).ok()?).ok()
}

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

use crate::credentials::Credential;
use crate::storage::{Record, Space};
use crate::work::Work;
use crate::writes::own_error;
use crate::{Error, Gateway, Result};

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
    pub iat: i64,
    pub exp: i64,
    /// Unique among the key's envelopes.
    pub jti: String,
    pub write: Box<RawValue>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    alg: String,
    kid: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    crit: Option<Vec<String>>,
}

struct Opened {
    signer: Caller,
    jti: String,
    write: Write,
}

impl Envelope {
    /// `key_id` is the credential that [`Gateway::add_signing_key`] gave the key.
    pub fn sign(&self, key_id: u64, key: &Ed25519KeyPair) -> String {
        let header = Header { alg: "EdDSA".into(), kid: key_id.to_string(), crit: None };
        let parts = [serde_json::to_vec(&header), serde_json::to_vec(self)];
        let signed = parts.map(|json| URL_SAFE_NO_PAD.encode(json.unwrap_or_default())).join(".");
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(key.sign(signed.as_bytes())))
    }
}

impl Gateway {
    /// Decides each envelope's write under its signer's credential. One that does not verify is rejected under the relay.
    pub fn deliver(&self, relay: &Caller, envelopes: &[&str]) -> Result<Vec<Result<Decision>>> {
        // Signatures are checked before the transaction, which other writers wait for.
        let audience = self.store.id();
        let opened = self.read(relay, |view, policy| {
            // A tenant's relay may carry what a key of the whole store has signed for the tenant's patients.
            view.confine(None);
            envelopes.iter().map(|jws| own_error(open(view, policy, &audience, jws.trim()))).collect::<Result<Vec<_>>>()
        })?;
        self.write(relay, |work| {
            let deliver = |opened: &Result<Result<Opened, Finding>>| match opened {
                Ok(Ok(opened)) => own_error(work.deliver(relay, opened)),
                Ok(Err(finding)) => own_error(work.reject_envelope(relay, finding.clone())),
                Err(malformed) => Ok(Err(Error::Invalid(malformed.to_string()))),
            };
            opened.iter().map(deliver).collect()
        })
    }
}

impl Work<'_> {
    fn deliver(&mut self, relay: &Caller, Opened { signer, jti, write }: &Opened) -> Result<Decision> {
        let patient = signer.qualify(&write.patient);
        if !signer.reaches(&write.patient) || !relay.reaches(&patient) || relay.qualify(&patient) != patient {
            return self.reject_envelope(
                relay,
                codes::WRONG_PATIENT.says("the envelope or its relay is bound to another patient"),
            );
        }
        match self.confirm(signer) {
            Err(Error::Unauthenticated) => {
                return self.reject_envelope(relay, codes::BAD_ENVELOPE.says("its key has expired or been revoked"));
            }
            confirmed => confirmed?,
        }
        let scope = self.scope_for(&patient, signer, false)?;
        self.txn.lock(&[scope])?;
        let seen = self
            .index(scope)
            .key(Space::Envelopes, &[&signer.credential.unwrap_or_default().to_le_bytes(), jti.as_bytes()])?;
        if !self.txn.tagged(seen)?.is_empty() {
            return self.reject_envelope(relay, codes::ENVELOPE_REPLAYED.says("it was delivered before"));
        }
        self.log(scope, &self.event("relay", relay), &[seen])?;
        self.submit(signer, write)
    }

    fn reject_envelope(&mut self, relay: &Caller, finding: Finding) -> Result<Decision> {
        self.confirm(relay)?;
        self.reject(relay, None, self.event("relay", relay), vec![finding])
    }
}

/// The outer error is for a well-signed envelope whose write is malformed.
fn open(view: &mut View, policy: &Policy, audience: &str, jws: &str) -> Result<Result<Opened, Finding>> {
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
        Ok(Ok(Opened { signer, jti: envelope.jti, write }))
    }
}

fn decode<T: DeserializeOwned>(part: &str) -> Option<T> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part).ok()?).ok()
}

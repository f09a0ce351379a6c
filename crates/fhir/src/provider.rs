//! Tokens from the clinic's identity provider, checked against its published keys or by asking it.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use chartgate_core::Caller;
use chartgate_core::policy::{self, TokenCheck, Url};
use chartgate_gateway::{Error, Gateway, ProviderClaims, TOKEN_PREFIX};
use chartgate_server::{IdentityProvider, Problem, Result};
use jiff::Timestamp;
use jsonwebtoken::jwk::{AlgorithmParameters, Jwk, PublicKeyUse};
use jsonwebtoken::{DecodingKey, Header, Validation};
use serde::Deserialize;
use serde_json::Value;
use ureq::http::Request;

use crate::peer::{Secret, post_form, send};
use crate::resources::{Access, Scopes};

/// How long a key that the provider has withdrawn may still be trusted.
const KEYS_FRESH: Duration = Duration::from_secs(300);
/// Tokens that name unknown keys make the provider be asked no more often than this.
const REFETCH_PAUSE: Duration = Duration::from_secs(2);
/// The provider's clock may be this far ahead. Expiry gets no such allowance.
const CLOCK_SECONDS: i64 = 30;

/// Whichever provider the policy names at the time. Cheap to clone.
#[derive(Clone)]
pub struct Provider {
    gateway: Arc<Gateway>,
    secret: Secret,
    keys: Arc<Mutex<Option<Keys>>>,
}

struct Keys {
    url: Url,
    asked: Instant,
    /// With when they came.
    keys: Result<(Instant, Vec<Jwk>), String>,
}

impl Provider {
    /// The secret is for introspection.
    pub fn new(gateway: Arc<Gateway>, secret: Secret) -> Self {
        Self { gateway, secret, keys: Arc::default() }
    }

    /// For a token of the store's or of the provider's.
    pub(crate) fn access(&self, token: &str) -> Result<Access> {
        match self.gateway.credentials().authenticate(token) {
            Err(Error::Unauthenticated) => self.vouched(token),
            caller => Ok(Access { caller: caller?, scopes: Scopes::all() }),
        }
    }

    fn vouched(&self, token: &str) -> Result<Access> {
        let policy = self.gateway.settings().policy()?;
        // A token of the store's own, even a lapsed one, is shown to no one else.
        let provider = policy.provider.as_ref().filter(|_| !token.starts_with(TOKEN_PREFIX));
        let provider = provider.ok_or(Error::Unauthenticated)?;
        let claims = match &provider.check {
            TokenCheck::Jwks(url) => self.verified(token, url)?,
            TokenCheck::Introspection { url, client_id } => {
                let mut claims = post_form(url, client_id, &self.secret, &[("token", token)]).map_err(unavailable)?;
                if claims["active"] != true {
                    return Err(Error::Unauthenticated.into());
                } else if claims["iss"].is_null() {
                    claims["iss"] = provider.issuer.as_str().into();
                }
                claims
            }
        };
        let (holder, scopes) = read(&claims, provider).map_err(refused)?;
        let caller = self.gateway.credentials().authenticate_provider(&holder)?;
        Ok(Access { scopes: Scopes::parse(&scopes, caller.patient.is_some()), caller })
    }

    /// The claims of a token whose signature holds. They are checked afterwards, as introspection's are.
    fn verified(&self, token: &str, url: &Url) -> Result<Value> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| Error::Unauthenticated)?;
        let mut validation = Validation::new(header.alg);
        (validation.validate_exp, validation.validate_nbf, validation.validate_aud) = (false, false, false);
        validation.required_spec_claims.clear();
        let verify = |key: &Jwk| jsonwebtoken::decode(token, &DecodingKey::from_jwk(key).ok()?, &validation).ok();
        let verified = self.keys_for(&header, url)?.iter().find_map(verify);
        verified.map(|token| token.claims).ok_or_else(|| refused("is not signed by a key of the identity provider"))
    }

    fn keys_for(&self, header: &Header, url: &Url) -> Result<Vec<Jwk>> {
        let fitting = |known: &Keys| {
            let (at, keys) = known.keys.as_ref().map_err(unavailable)?;
            let fresh = keys.iter().filter(|key| at.elapsed() < KEYS_FRESH && fits(key, header));
            Ok(fresh.cloned().collect::<Vec<_>>())
        };
        let mut slot = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        let known = slot.take().filter(|known| known.url == *url);
        let suffices = |known: &Keys| {
            known.asked.elapsed() < REFETCH_PAUSE || fitting(known).is_ok_and(|keys: Vec<Jwk>| !keys.is_empty())
        };
        let known = match known {
            Some(known) if suffices(&known) => known,
            known => {
                // An outage takes away no key that is still fresh.
                let earlier = known.and_then(|known| known.keys.ok()).filter(|(at, _)| at.elapsed() < KEYS_FRESH);
                Keys { url: url.clone(), keys: fetch(url).or_else(|why| earlier.ok_or(why)), asked: Instant::now() }
            }
        };
        fitting(slot.insert(known))
    }
}

impl IdentityProvider for Provider {
    fn authenticate(&self, token: &str) -> Result<Arc<Caller>> {
        let access = self.vouched(token)?;
        access.scopes.require_all()?;
        Ok(access.caller)
    }
}

fn fetch(url: &Url) -> Result<(Instant, Vec<Jwk>), String> {
    let set = send(url, Request::get(url.as_str()), &[])?.into_json()?;
    let keys = set["keys"].as_array().ok_or("its answer is not a key set")?;
    // One by one, so that a kind of key that is not known here spoils no other.
    Ok((Instant::now(), keys.iter().filter_map(|key| Jwk::deserialize(key).ok()).collect()))
}

/// A published key is public, so a shared-secret one proves nothing.
fn fits(key: &Jwk, header: &Header) -> bool {
    let name = |algorithm| serde_json::to_value(algorithm).ok();
    !matches!(key.algorithm, AlgorithmParameters::OctetKey(_))
        && key.common.public_key_use.as_ref().is_none_or(|used| *used == PublicKeyUse::Signature)
        && key.common.key_algorithm.is_none_or(|own| name(own) == serde_json::to_value(header.alg).ok())
        && (header.kid.is_none() || header.kid == key.common.key_id)
}

/// Checks a token's claims, and gives its holder and its scopes.
fn read(claims: &Value, provider: &policy::Provider) -> Result<(ProviderClaims, String), &'static str> {
    let texts = |name: &str| {
        let claim = &claims[name];
        let all = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
        Vec::from_iter(all.iter().filter_map(Value::as_str))
    };
    let time = |name: &str| claims[name].as_f64().and_then(|seconds| Timestamp::from_second(seconds as i64).ok());
    let now = Timestamp::now();
    if claims["iss"] != provider.issuer {
        return Err("is from another issuer");
    } else if !texts("aud").contains(&provider.audience.as_str()) {
        return Err("is meant for another audience");
    } else if !claims["nbf"].is_null()
        && time("nbf").is_none_or(|start| start.as_second() > now.as_second() + CLOCK_SECONDS)
    {
        return Err("is not valid yet");
    }
    let patient = match &claims[&provider.patient_claim] {
        Value::Null => None,
        Value::String(id) => Some(id.strip_prefix("Patient/").unwrap_or(id).to_owned()),
        _ => return Err("names its patient with something other than an id"),
    };
    let holder = ProviderClaims {
        expires: time("exp").filter(|end| now < *end).ok_or("has expired, or has no expiry")?,
        client: claims["client_id"].as_str().or(claims["azp"].as_str()).ok_or("names no client")?.to_owned(),
        patient,
    };
    Ok((holder, [texts("scope"), texts("scp")].concat().join(" ")))
}

fn refused(why: &str) -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, format!("the token {why}"))
}

fn unavailable(why: impl std::fmt::Display) -> Problem {
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the identity provider cannot be asked; try again shortly")
        .caused_by(format!("identity provider: {why}"))
}

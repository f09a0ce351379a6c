//! The exchanges with the upstream server. Each is a search or a conditional update, so repeating one adds nothing.

use std::time::{Duration, Instant};

use chartgate_core::policy::{ClientCredentials, Forwarding};
use chartgate_formats::fhir::{Object, search_escaped};
use chartgate_gateway::{Error, Parcel};
use serde_json::{Value, json};
use ureq::http::Request;

use crate::Secret;
use crate::peer::{Answered, post_form, query, send};
use crate::reply::FHIR_JSON;

const REASON_CHARS_MAX: usize = 500;
/// A token whose lifetime is not stated, or is longer, is renewed after this.
const TOKEN_SECONDS_MAX: u64 = 3600;

pub(super) struct Upstream<'a> {
    pub to: &'a Forwarding,
    pub store: &'a str,
    pub secret: &'a Secret,
    pub token: &'a mut Option<Token>,
    /// No exchange starts after it.
    pub deadline: Instant,
}

pub(super) struct Token {
    /// The settings that it was obtained under, so that it goes to no other server.
    to: Forwarding,
    text: String,
    renew: Instant,
}

pub(super) enum Fault {
    /// Trying again would change nothing. The reason may quote a patient's data.
    Refused(String),
    /// The server failed on this one request.
    Failed(u16),
    /// Nothing can be sent for now.
    Unreachable(String),
    OutOfTime,
    Store(Error),
}

impl Upstream<'_> {
    /// The reference to the one upstream Patient who has the configured identifier.
    pub fn patient(&mut self, identifiers: &[String]) -> Result<String, Fault> {
        let system = self.to.patient_system.clone();
        let value = self.to.patient_value(identifiers).ok_or_else(|| {
            Fault::Refused("the patient has no identifier of the authority that the policy names".into())
        })?;
        let found = self.find("Patient", &system, value)?;
        let id = found.as_ref().and_then(|patient| patient["id"].as_str());
        id.map(|id| format!("Patient/{id}"))
            .ok_or_else(|| Fault::Refused(format!("no Patient there is {system}|{value}")))
    }

    pub fn deliver(&mut self, parcel: &Parcel, patient: Result<&str, &String>) -> Result<(), Fault> {
        let (system, key) = (format!("urn:chartgate:store:{}", self.store), &parcel.key);
        let element = if parcel.body.get::<Object>("patient").is_some() { "patient" } else { "subject" };
        let subject = if parcel.provenances.is_empty() {
            // Asked of the server, since a crash may have come between sending it and noting that.
            let Some(mut sent) = self.find(parcel.kind, &system, key)? else { return Ok(()) };
            sent[element].take()
        } else {
            json!({ "reference": patient.map_err(|why| Fault::Refused(why.clone()))? })
        };
        let mut identifiers = parcel.body.get::<Vec<Object>>("identifier").unwrap_or_default();
        identifiers.push(Object::default().with("system", &system).with("value", key));
        let body = self.detached(&parcel.body).with(element, subject).with("identifier", identifiers);
        let answered = self.put(parcel.kind, ("identifier", &token(&system, key)), &body)?;
        let id = id_in(&answered, parcel.kind).ok_or_else(|| Fault::Refused("its answer names no resource".into()))?;
        for (fact, provenance) in &parcel.provenances {
            // A Provenance has no identifier.
            let meta = provenance.get::<Object>("meta").unwrap_or_default();
            let mut tags = meta.get::<Vec<Value>>("tag").unwrap_or_default();
            let code = format!("{key}-{fact}");
            tags.push(json!({ "system": system, "code": code }));
            let target = json!({ "reference": format!("{}/{id}", parcel.kind) });
            let body = self.detached(provenance).with("meta", meta.with("tag", tags)).list("target", [target]);
            self.put("Provenance", ("_tag", &token(&system, &code)), &body)?;
        }
        Ok(())
    }

    /// Without its id, and with each relative reference as an identifier: there it would mean something else.
    fn detached(&self, resource: &Object) -> Object {
        let system = format!("urn:chartgate:store:{}:reference", self.store);
        resource.clone().without("id").relinked(&mut |reference, target| {
            if target.starts_with('#') || target.contains("://") {
                return reference;
            }
            let identifier =
                reference.get("identifier").unwrap_or_else(|| json!({ "system": system, "value": target }));
            reference.without("reference").with("identifier", identifier)
        })
    }

    fn find(&mut self, kind: &str, system: &str, value: &str) -> Result<Option<Value>, Fault> {
        let answered = match self.exchange("GET", kind, ("identifier", &token(system, value)), "") {
            // It would be refused for everyone.
            Err(Fault::Refused(_)) if kind == "Patient" => {
                return Err(Fault::Unreachable("it refuses to search for a Patient".into()));
            }
            answered => answered?.json,
        };
        if answered["resourceType"] != "Bundle" {
            return Err(Fault::Unreachable("its answer to a search is not a Bundle".into()));
        }
        let entries = answered["entry"].as_array().into_iter().flatten().map(|entry| &entry["resource"]);
        let found: Vec<&Value> = entries.filter(|resource| resource["resourceType"] == kind).collect();
        let has_it = |resource: &Value| {
            let mut identifiers = resource["identifier"].as_array().into_iter().flatten();
            identifiers.any(|identifier| identifier["system"] == system && identifier["value"] == value)
        };
        match found.as_slice() {
            [] => Ok(None),
            [only] if has_it(only) => Ok(Some((*only).clone())),
            _ => Err(Fault::Refused(format!("a search there for {system}|{value} finds several {kind}s, or another"))),
        }
    }

    fn put(&mut self, kind: &str, condition: (&str, &str), body: &Object) -> Result<Answered, Fault> {
        self.exchange("PUT", kind, condition, &body.to_string())
    }

    fn exchange(&mut self, method: &str, kind: &str, condition: (&str, &str), body: &str) -> Result<Answered, Fault> {
        if Instant::now() > self.deadline {
            return Err(Fault::OutOfTime);
        }
        let url = format!("{}/{kind}?{}", self.to.url.as_str().trim_end_matches('/'), query(&[condition]));
        let mut request = Request::builder().method(method).uri(url);
        // A server may answer a search from a cache, or ignore a parameter that it does not know, unless told not to.
        for (name, value) in [
            ("accept", FHIR_JSON),
            ("content-type", FHIR_JSON),
            ("prefer", "handling=strict"),
            ("cache-control", "no-cache"),
        ] {
            request = request.header(name, value);
        }
        if let Some(token) = self.bearer().map_err(|why| Fault::Unreachable(format!("signing in: {why}")))? {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let answered = send(&self.to.url, request, body.as_bytes()).map_err(Fault::Unreachable)?;
        match answered.status {
            200..=299 => Ok(answered),
            401 => {
                *self.token = None;
                Err(Fault::Unreachable("it does not accept the token".into()))
            }
            status @ (409 | 500 | 501) => Err(Fault::Failed(status)),
            status @ (400 | 402..=407 | 410..=428) => Err(Fault::Refused(reason(status, &answered.json))),
            status => Err(Fault::Unreachable(format!("it answered {status}"))),
        }
    }

    fn bearer(&mut self) -> Result<Option<String>, String> {
        let Some(ClientCredentials { token_url, client_id, scope }) = &self.to.client_credentials else {
            return self.secret.read();
        };
        if self.token.as_ref().is_none_or(|token| token.to != *self.to || token.renew <= Instant::now()) {
            let mut form = vec![("grant_type", "client_credentials")];
            form.extend(scope.as_deref().map(|scope| ("scope", scope)));
            let granted = post_form(token_url, client_id, self.secret, &form)?;
            let text = granted["access_token"].as_str().ok_or("its answer has no token")?.to_owned();
            let seconds = granted["expires_in"].as_u64().unwrap_or(u64::MAX).min(TOKEN_SECONDS_MAX);
            let renew = Instant::now() + Duration::from_secs(seconds * 3 / 4);
            *self.token = Some(Token { to: self.to.clone(), text, renew });
        }
        Ok(self.token.as_ref().map(|token| token.text.clone()))
    }
}

fn token(system: &str, value: &str) -> String {
    format!("{}|{}", search_escaped(system), search_escaped(value))
}

/// The id that the server gave a resource, from its answer's body or its headers.
fn id_in(answered: &Answered, kind: &str) -> Option<String> {
    let in_body = answered.json["id"].as_str().filter(|_| answered.json["resourceType"] == kind);
    let in_header =
        |name: &&str| answered.headers.get(*name)?.to_str().ok()?.rsplit_once(&format!("{kind}/"))?.1.split('/').next();
    in_body.or_else(|| ["location", "content-location"].iter().find_map(in_header)).map(str::to_owned)
}

fn reason(status: u16, outcome: &Value) -> String {
    let issues = outcome["issue"].as_array().into_iter().flatten();
    let texts = issues.filter_map(|issue| issue["diagnostics"].as_str().or(issue["details"]["text"].as_str()));
    let parts: Vec<String> =
        [format!("the server answered {status}")].into_iter().chain(texts.map(Into::into)).collect();
    parts.join(": ").chars().take(REASON_CHARS_MAX).collect()
}

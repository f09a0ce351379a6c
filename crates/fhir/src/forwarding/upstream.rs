//! The exchanges with the upstream server. Each is a search, a conditional update or a deletion, so it can be repeated.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use chartgate_core::policy::{ClientCredentials, Forwarding};
use chartgate_formats::fhir::{Object, search_escaped};
use chartgate_gateway::{Error, OutboxResource, SentResource};
use serde_json::{Value, json};
use ureq::http::Request;

use crate::Secret;
use crate::outcome::FHIR_JSON;
use crate::peer::{Answered, post_form, query, send};

const REASON_CHARS_MAX: usize = 500;
const MERGES_MAX: usize = 8;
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
    /// Trying again would change nothing. `why` may quote a patient's data.
    Refused {
        status: Option<u16>,
        why: String,
    },
    /// The server failed on this one request.
    Failed(u16),
    /// Nothing can be sent for now.
    Unreachable(String),
    OutOfTime,
    Store(Error),
}

impl Fault {
    fn refused(why: impl Into<String>) -> Self {
        Self::Refused { status: None, why: why.into() }
    }
}

/// It has no patient data.
impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Refused { status: Some(status), .. } | Self::Failed(status) => {
                write!(out, "the upstream server answered {status}")
            }
            Self::Refused { .. } => out.write_str("the upstream server's answer is not the one that was asked for"),
            Self::Unreachable(why) => write!(out, "the upstream server: {why}"),
            Self::OutOfTime => out.write_str("the upstream server is too slow"),
            Self::Store(error) => error.fmt(out),
        }
    }
}

impl Upstream<'_> {
    /// The reference to the one upstream Patient who has the configured identifier, or whom they were merged into.
    pub fn patient(&mut self, identifiers: &[String]) -> Result<String, Fault> {
        let system = self.to.patient_system.clone();
        let unnamed = || Fault::refused("the patient has no identifier of the authority that the policy names");
        let value = self.to.patient_value(identifiers).ok_or_else(unnamed)?;
        let found = self.find("Patient", &system, value)?;
        let mut patient = found.ok_or_else(|| Fault::refused(format!("no Patient there is {system}|{value}")))?;
        for _ in 0..MERGES_MAX {
            let mut links = patient["link"].as_array().into_iter().flatten();
            let Some(link) = links.find(|link| link["type"] == "replaced-by") else { return path_of(&patient) };
            let reference = link["other"]["reference"].as_str().unwrap_or_default();
            let reference = reference.strip_prefix(self.to.url.as_str().trim_end_matches('/')).unwrap_or(reference);
            let id = reference.trim_start_matches('/').strip_prefix("Patient/").and_then(|id| id.split('/').next());
            let path = path_of(&json!({ "resourceType": "Patient", "id": id }))
                .map_err(|_| Fault::refused(format!("{system}|{value} was replaced there by no Patient of its own")))?;
            patient = self.exchange("GET", &path, &[], "")?.json;
        }
        Err(Fault::refused(format!("{system}|{value} was replaced there by more than {MERGES_MAX} Patients in a row")))
    }

    pub fn deliver(&mut self, resource: &OutboxResource, patient: Result<&str, &String>) -> Result<(), Fault> {
        let (system, key) = (self.system(), &resource.key);
        let element = if resource.body.get::<Object>("patient").is_some() { "patient" } else { "subject" };
        let subject = if resource.provenances.is_empty() {
            // Asked of the server, since a crash may have come between sending it and noting that.
            let Some(mut sent) = self.find(resource.kind, &system, key)? else { return Ok(()) };
            sent[element].take()
        } else {
            json!({ "reference": patient.map_err(Fault::refused)? })
        };
        let mut identifiers = resource.body.get::<Vec<Object>>("identifier").unwrap_or_default();
        identifiers.push(Object::default().with("system", &system).with("value", key));
        let body = self.detached(&resource.body).with(element, subject).with("identifier", identifiers);
        let answered = self.put(resource.kind, ("identifier", &token(&system, key)), &body)?;
        let id = id_in(&answered, resource.kind).ok_or_else(|| Fault::refused("its answer names no resource"))?;
        for (fact, provenance) in &resource.provenances {
            // A Provenance has no identifier.
            let meta = provenance.get::<Object>("meta").unwrap_or_default();
            let mut tags = meta.get::<Vec<Value>>("tag").unwrap_or_default();
            let code = format!("{key}-{fact}");
            tags.push(json!({ "system": system, "code": code }));
            let target = json!({ "reference": format!("{}/{id}", resource.kind) });
            let body = self.detached(provenance).with("meta", meta.with("tag", tags)).list("target", [target]);
            self.put("Provenance", ("_tag", &token(&system, &code)), &body)?;
        }
        Ok(())
    }

    /// Deletes a resource if it is there, after the Provenances that refer to it. Only what this store sent is deleted.
    pub fn delete(&mut self, resource: &SentResource) -> Result<(), Fault> {
        let system = self.system();
        let Some(sent) = self.find(&resource.kind, &system, &resource.key)? else { return Ok(()) };
        let target = path_of(&sent)?;
        let is_ours = |found: &&Value| {
            let is_its = |code: &str| code.strip_prefix(&resource.key).is_some_and(|rest| rest.starts_with('-'));
            let mut tags = found["meta"]["tag"].as_array().into_iter().flatten();
            tags.any(|tag| tag["system"] == system && tag["code"].as_str().is_some_and(is_its))
        };
        // A search gives one page, and the next has what is left.
        let mut deleted = BTreeSet::new();
        loop {
            let found = self.search("Provenance", ("target", &target))?;
            let mut paths = found.iter().filter(is_ours).map(path_of).collect::<Result<Vec<_>, _>>()?;
            paths.retain(|path| deleted.insert(path.clone()));
            if paths.is_empty() {
                return self.remove(&target);
            }
            paths.iter().try_for_each(|path| self.remove(path))?;
        }
    }

    /// Of the identifiers and tags of what this store sends.
    fn system(&self) -> String {
        format!("urn:chartgate:store:{}", self.store)
    }

    fn remove(&mut self, path: &str) -> Result<(), Fault> {
        match self.exchange("DELETE", path, &[], "") {
            Ok(_) | Err(Fault::Refused { status: Some(404 | 410), .. }) => Ok(()),
            Err(fault) => Err(fault),
        }
    }

    /// Without its id, and with each relative reference as an identifier: there it would mean something else.
    fn detached(&self, resource: &Object) -> Object {
        let system = self.system() + ":reference";
        resource.clone().without("id").relinked(&mut |reference, target| {
            if target.starts_with('#') || target.contains("://") {
                return reference;
            }
            let identifier =
                reference.get("identifier").unwrap_or_else(|| json!({ "system": system, "value": target }));
            reference.without("reference").with("identifier", identifier)
        })
    }

    fn search(&mut self, kind: &str, condition: (&str, &str)) -> Result<Vec<Value>, Fault> {
        let answered = match self.exchange("GET", kind, &[condition], "") {
            // It would be refused for everyone.
            Err(Fault::Refused { .. }) if kind == "Patient" => {
                return Err(Fault::Unreachable("it refuses to search for a Patient".into()));
            }
            answered => answered?.json,
        };
        if answered["resourceType"] != "Bundle" {
            return Err(Fault::Unreachable("its answer to a search is not a Bundle".into()));
        }
        let entries = answered["entry"].as_array().into_iter().flatten().map(|entry| &entry["resource"]);
        Ok(entries.filter(|resource| resource["resourceType"] == kind).cloned().collect())
    }

    fn find(&mut self, kind: &str, system: &str, value: &str) -> Result<Option<Value>, Fault> {
        let found = self.search(kind, ("identifier", &token(system, value)))?;
        let has_it = |resource: &Value| {
            let mut identifiers = resource["identifier"].as_array().into_iter().flatten();
            identifiers.any(|identifier| identifier["system"] == system && identifier["value"] == value)
        };
        match found.as_slice() {
            [] => Ok(None),
            [only] if has_it(only) => Ok(Some(only.clone())),
            _ => Err(Fault::refused(format!("a search there for {system}|{value} finds several {kind}s, or another"))),
        }
    }

    fn put(&mut self, kind: &str, condition: (&str, &str), body: &Object) -> Result<Answered, Fault> {
        self.exchange("PUT", kind, &[condition], &body.to_string())
    }

    fn exchange(
        &mut self,
        method: &str,
        path: &str,
        conditions: &[(&str, &str)],
        body: &str,
    ) -> Result<Answered, Fault> {
        if Instant::now() > self.deadline {
            return Err(Fault::OutOfTime);
        }
        let url = format!("{}/{path}?{}", self.to.url.as_str().trim_end_matches('/'), query(conditions));
        let mut request = Request::builder().method(method).uri(url.trim_end_matches('?'));
        request = request.header("accept", FHIR_JSON).header("content-type", FHIR_JSON);
        // A server may answer a search from a cache, or ignore a parameter that it does not know, unless told not to.
        request = request.header("prefer", "handling=strict").header("cache-control", "no-cache");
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
            status @ (400 | 402..=407 | 410..=428) => {
                Err(Fault::Refused { status: Some(status), why: reason(status, &answered.json) })
            }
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

/// Such as `Observation/7`. The id is the server's, and must not lead to another address.
fn path_of(resource: &Value) -> Result<String, Fault> {
    let is_id = |id: &&str| {
        id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
            && id.bytes().any(|byte| byte != b'.')
    };
    let parts = resource["resourceType"].as_str().zip(resource["id"].as_str().filter(is_id));
    parts.map(|(kind, id)| format!("{kind}/{id}")).ok_or_else(|| Fault::refused("a resource there has no valid id"))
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

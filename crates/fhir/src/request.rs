//! From a request, or a bundle's entry, to an interaction.

use axum::http::StatusCode;
use chartgate_formats::fhir::{Object, SERVED, Search, Served, patient_id, references};
use serde_json::Value;

use crate::outcome::{Failure, Result};
use crate::resources::{Draft, Interaction};

/// Everything but an attachment's data is parsed several times over.
const RESOURCE_BYTES_MAX: usize = 1 << 20;

/// One entry of a bundle, or why it cannot be carried out.
pub(crate) type Step = Result<(Target, Interaction)>;

/// An HTTP request, or the request in a bundle's entry.
pub(crate) struct RawRequest<'a> {
    pub method: &'a str,
    /// From the base on.
    pub url: &'a str,
    pub body: &'a str,
    pub if_match: Option<String>,
    pub if_none_exist: Option<String>,
}

/// A URL from the base on, without the parameters that only say how to answer.
pub(crate) struct Target {
    pub path: String,
    pub parameters: Vec<(String, String)>,
}

impl Target {
    pub fn of(raw: &RawRequest<'_>) -> Result<Self> {
        let (path, query) = raw.url.split_once('?').unwrap_or((raw.url, ""));
        let (path, mut parameters) = (path.trim_matches('/'), pairs(query));
        if raw.method == "POST" && path.ends_with("/_search") {
            parameters.extend(pairs(raw.body));
        }
        if parameters.iter().any(|(name, value)| name == "_format" && !value.contains("json")) {
            return Err(Failure::new(StatusCode::NOT_ACCEPTABLE, "the only format is JSON"));
        }
        parameters.retain(|(name, _)| !matches!(name.as_str(), "_format" | "_pretty"));
        Ok(Self { path: path.to_owned(), parameters })
    }
}

impl RawRequest<'_> {
    pub fn interaction(&self, target: &Target, base: &str) -> Result<Interaction> {
        let segments: Vec<&str> = target.path.split('/').collect();
        let (kind, rest) = segments.split_first().unwrap_or((&"", &[]));
        let of = Served::named(kind).ok_or_else(|| {
            let served = SERVED.iter().map(|served| served.name).collect::<Vec<_>>().join(", ");
            Failure::new(StatusCode::NOT_FOUND, format!("`{kind}` is not a type that is served; those are {served}"))
        })?;
        let search = |parameters: &[(String, String)]| Search::parse(of, parameters).map_err(Failure::malformed);
        let is_writable = of.name != "Provenance";
        let interaction = match (self.method, rest) {
            ("GET" | "HEAD", [] | ["_search"]) | ("POST", ["_search"]) => {
                return search(&target.parameters).map(Interaction::Search);
            }
            ("GET" | "HEAD", &[id]) => Interaction::Read { of, id: checked(id)?, version: None },
            ("GET" | "HEAD", &[id, "_history"]) => Interaction::History { of, id: checked(id)? },
            ("GET" | "HEAD", &[id, "_history", version]) => {
                Interaction::Read { of, id: checked(id)?, version: Some(version_number(version)) }
            }
            ("POST", []) if is_writable => {
                let condition =
                    self.if_none_exist.as_deref().map(|url| url.split_once('?').map_or(url, |(_, query)| query));
                let unless = condition.map(|query| search(&pairs(query))).transpose()?;
                Interaction::Create { draft: self.draft(of, base)?, unless }
            }
            ("PUT", &[id]) if is_writable => {
                let (draft, id) = (self.draft(of, base)?, checked(id)?);
                if draft.body.get::<String>("id").as_ref() != Some(&id) {
                    return Err(Failure::malformed("the resource's `id` must be the one in the URL"));
                }
                let version = |tag: &str| version_number(tag.trim().trim_start_matches("W/").trim_matches('"'));
                Interaction::Update { draft, id, if_version: self.if_match.as_deref().map(version) }
            }
            ("DELETE", _) => return Err(not_allowed("nothing is deleted; update the resource to entered-in-error")),
            _ => return Err(not_allowed("that is not supported; /fhir/metadata lists what is")),
        };
        match target.parameters.first() {
            Some((name, _)) => Err(Failure::malformed(format!("the parameter `{name}` is not supported here"))),
            None => Ok(interaction),
        }
    }

    fn draft(&self, of: &'static Served, base: &str) -> Result<Draft> {
        if self.body.len() > RESOURCE_BYTES_MAX && !matches!(of.name, "DocumentReference" | "DiagnosticReport") {
            let detail = format!("a resource with no attachment has at most {RESOURCE_BYTES_MAX} bytes");
            return Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
        }
        let unreadable = |error: serde_json::Error| Failure::malformed(format!("the resource is not JSON: {error}"));
        let json: Value = serde_json::from_str(self.body).map_err(unreadable)?;
        if json["resourceType"] != of.name {
            return Err(Failure::malformed(format!("the resource's `resourceType` must be {}", of.name)));
        }
        let body: Object = serde_json::from_str(self.body).map_err(unreadable)?;
        // Two readers could each take a different one of a repeated element.
        if json.as_object().is_none_or(|members| members.len() != body.members()) {
            return Err(Failure::malformed("the resource has an element twice"));
        }
        let references = references(&json).into_iter().map(str::to_owned).collect();
        let mut draft = Draft { of, body, references, full_url: None };
        retarget(&mut draft, |target| Some(target.strip_prefix(base)?.strip_prefix('/')?.to_owned()));
        Ok(draft)
    }
}

/// Points each reference at what `other` gives for it, if anything.
pub(crate) fn retarget(draft: &mut Draft, other: impl Fn(&str) -> Option<String>) {
    if draft.references.iter().any(|target| other(target).is_some()) {
        let renamed = |target: &str| other(target).unwrap_or_else(|| target.to_owned());
        draft.references = draft.references.iter().map(|target| renamed(target)).collect();
        let body = std::mem::take(&mut draft.body);
        draft.body = body.relinked(&mut |reference, target| reference.with("reference", renamed(target)));
    }
}

fn pairs(query: &str) -> Vec<(String, String)> {
    form_urlencoded::parse(query.as_bytes()).into_owned().collect()
}

fn checked(id: &str) -> Result<String> {
    let refusal = || Failure::malformed("an id is 1 to 64 letters, digits, `-` and `.`; there are no `$` operations");
    Some(patient_id(id)).filter(|allowed| allowed == id && !id.is_empty()).ok_or_else(refusal)
}

/// Versions count from 1, so one that is no number is one that does not exist.
fn version_number(text: &str) -> usize {
    text.parse().unwrap_or(0)
}

fn not_allowed(detail: &'static str) -> Failure {
    Failure::new(StatusCode::METHOD_NOT_ALLOWED, detail)
}

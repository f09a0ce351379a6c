//! Errors, holds and findings as OperationOutcomes.

use std::borrow::Cow;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use chartgate_core::{Effect, Finding, Verdict, codes};
use chartgate_formats::fhir::Object;
use chartgate_server::Problem;
use serde_json::json;

use crate::resources::{Cause, Refusal, Unadmitted};

pub(crate) const FHIR_JSON: &str = "application/fhir+json";

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

pub(crate) struct Failure {
    problem: Problem,
    issues: Vec<Object>,
}

impl Failure {
    pub fn new(status: StatusCode, detail: impl Into<Cow<'static, str>>) -> Self {
        Problem::new(status, detail).into()
    }

    pub fn malformed(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail.to_string())
    }

    /// `places` has the entry of each interaction, where they came in a bundle.
    pub fn refused(Refusal { at, cause }: Refusal, places: &[usize]) -> Self {
        let failure = match cause {
            Cause::Failed(error) => Problem::from(error).into(),
            Cause::Malformed(detail) => Self::malformed(detail),
            Cause::Precondition(detail) => Self::new(StatusCode::PRECONDITION_FAILED, detail),
            Cause::NotAllowed(detail) => Self::new(StatusCode::METHOD_NOT_ALLOWED, detail),
            Cause::Unadmitted(writes) => Self::unadmitted(&writes, places),
        };
        match at.and_then(|at| places.get(at)) {
            Some(at) => failure.in_entry(*at),
            None => failure,
        }
    }

    pub fn in_entry(self, at: usize) -> Self {
        Self { issues: self.issues.into_iter().map(|issue| in_entry(issue, at)).collect(), ..self }
    }

    pub fn status(&self) -> StatusCode {
        self.problem.status
    }

    pub fn outcome(&self) -> Object {
        outcome(&self.issues)
    }

    fn unadmitted(writes: &[Unadmitted], places: &[usize]) -> Self {
        let mut issues = Vec::new();
        for write in writes {
            let own = std::iter::once(verdict(write)).chain(write.decision.findings.iter().map(finding));
            issues.extend(own.map(|issue| places.get(write.at).copied().into_iter().fold(issue, in_entry)));
        }
        let mut findings = writes.iter().flat_map(|write| &write.decision.findings);
        let status = match findings.any(|it| it.is(&codes::WRONG_PATIENT) || it.is(&codes::NOT_PERMITTED)) {
            true => StatusCode::FORBIDDEN,
            false => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self { problem: Problem::new(status, "not admitted"), issues }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        let code = match problem.status.as_u16() {
            400 => "invalid",
            401 => "login",
            403 => "forbidden",
            404 => "not-found",
            405 | 406 | 415 => "not-supported",
            409 | 412 => "conflict",
            413 => "too-long",
            422 => "business-rule",
            429 => "throttled",
            408 | 503 => "transient",
            _ => "exception",
        };
        Self { issues: vec![issue("error", code, &problem.detail)], problem }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let response = ([(CONTENT_TYPE, FHIR_JSON)], self.outcome().to_string()).into_response();
        self.problem.apply_to(response)
    }
}

/// The outcome of a write that went in, with what the gate noted.
pub(crate) fn admitted(findings: &[Finding]) -> Object {
    let verdict = issue("information", "informational", "stored");
    outcome(&std::iter::once(verdict).chain(findings.iter().map(finding)).collect::<Vec<_>>())
}

fn verdict(write: &Unadmitted) -> Object {
    let (verdict, entry) = (write.decision.verdict, write.decision.entry);
    let text = match verdict {
        _ if !write.is_recorded => "it cannot go in together with the entries before it; nothing of it is kept".into(),
        Verdict::Hold => format!("held for review as entry {entry}; it is not in the record"),
        Verdict::Admit | Verdict::Reject => format!("rejected as entry {entry}"),
    };
    let mut codings = vec![json!({ "system": "urn:chartgate:verdict", "code": verdict })];
    codings.extend(write.is_recorded.then(|| json!({ "system": "urn:chartgate:entry", "code": entry.to_string() })));
    issue("error", "business-rule", &text).with("details", json!({ "coding": codings, "text": text }))
}

fn finding(finding: &Finding) -> Object {
    let issue = match finding.effect {
        Effect::Note => issue("information", "informational", &finding.message),
        Effect::Hold | Effect::Reject => issue("error", "business-rule", &finding.message),
    };
    issue.with("details", json!({ "coding": [{ "system": "urn:chartgate:finding", "code": finding.code }] }))
}

fn issue(severity: &str, code: &str, text: &str) -> Object {
    // FHIR's strings have no control characters, and this may quote what was sent.
    let text = text.replace(|c: char| c.is_control() || c.is_whitespace(), " ");
    Object::default().with("severity", severity).with("code", code).with("diagnostics", text)
}

fn in_entry(issue: Object, at: usize) -> Object {
    issue.list("expression", [format!("Bundle.entry[{at}]")])
}

fn outcome(issues: &[Object]) -> Object {
    Object::default().with("resourceType", "OperationOutcome").with("issue", issues)
}

//! For pipelines that keep their own model and record. Nothing that is sent here is stored.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Query, Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use chartgate_core::CLAIMS_SCHEMA;
use chartgate_evidence::claim::parse_claims;
use chartgate_evidence::{Answers, DateOrder, DecimalMark, PageText};
use chartgate_gateway::Upload;
use chartgate_letters::{CheckedClaims, DocumentChecker};
use schemars::JsonSchema;
use serde::Deserialize;

use super::description::{File, Object, RawBodies};
use super::documents::{DocumentText, FILE};
use super::params::Password;
use crate::body::{JSON, typed, unsupported};
use crate::{App, Bearer, Json, Problem, Result, limits};

const FORM: &str = "multipart/form-data";

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/check",
            post_with(check, |op| {
                op.summary("Judge claims about a report or a letter; nothing is stored").takes::<CheckForm>(FORM)
            }),
        )
        .api_route(
            "/v1/text",
            post_with(text, |op| {
                op.summary("A report's visible text, for a model; nothing is stored").takes::<File>(FILE)
            }),
        )
        .api_route(
            "/v1/schemas/claims",
            get_with(schema, |op| op.summary("A JSON Schema for claims, to constrain a model").gives::<Object>(JSON)),
        )
}

#[derive(JsonSchema)]
#[schemars(rename = "Checking")]
#[expect(dead_code, reason = "only its schema is used")]
struct CheckForm {
    report: File,
    /// JSON Lines or a JSON array.
    claims: File,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct CheckQuery {
    /// For a report that does not settle it.
    date_order: Option<DateOrder>,
    /// For a report that does not settle it.
    decimal_mark: Option<DecimalMark>,
}

async fn check(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Query(CheckQuery { date_order, decimal_mark }): Query<CheckQuery>,
    Password(password): Password,
    request: Request,
) -> Result<Json<CheckedClaims>> {
    let _permit = app.0.uploads.acquire(&caller).await?;
    let (head, body) = request.into_parts();
    let mut body = app.read_body(body, limits::DOCUMENT_BYTES_MAX + limits::JSON_BYTES_MAX).await?;
    let [bytes, claims] = parts(Request::from_parts(head, std::mem::take(&mut body.bytes).into())).await?;
    if claims.len() > limits::JSON_BYTES_MAX {
        let limit = format!("the claims are larger than {} bytes; split them", limits::JSON_BYTES_MAX);
        return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, limit));
    }
    let upload = Upload { bytes, name: None, password, answers: Answers { date_order, decimal_mark } };
    let checked = app.call_slow(move |gateway| {
        let claims = parse_claims(&claims).map_err(|error| Problem::invalid(format!("`claims`: {error}")))?;
        let document = gateway.documents().read_pages(&upload)?;
        Ok::<_, Problem>(DocumentChecker::new(document, upload.answers).check_all(&claims))
    });
    checked.await.map(Json)
}

/// The report and the claims.
async fn parts(mut request: Request) -> Result<[Vec<u8>; 2]> {
    DefaultBodyLimit::disable().apply(&mut request);
    let mut form = Multipart::from_request(request, &()).await.map_err(|_| unsupported(FORM))?;
    let broken = |_| Problem::new(StatusCode::BAD_REQUEST, "the form is cut short or malformed");
    let wanted = || Problem::invalid("send two parts, as `curl -F report=@FILE -F claims=@FILE` does");
    let (mut report, mut claims) = (None, None);
    while let Some(field) = form.next_field().await.map_err(broken)? {
        let slot = match field.name() {
            Some("report") if report.is_none() => &mut report,
            Some("claims") if claims.is_none() => &mut claims,
            _ => return Err(wanted()),
        };
        *slot = Some(field.bytes().await.map_err(broken)?.into());
    }
    report.zip(claims).map(Into::into).ok_or_else(wanted)
}

async fn text(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Password(password): Password,
    body: Body,
) -> Result<Json<DocumentText>> {
    let _permit = app.0.uploads.acquire(&caller).await?;
    let mut body = app.read_body(body, limits::DOCUMENT_BYTES_MAX).await?;
    let upload = Upload { bytes: std::mem::take(&mut body.bytes), password, ..Upload::default() };
    let prepared = app.call_slow(move |gateway| gateway.prepare(upload)).await?;
    Ok(Json(DocumentText { pages: Vec::from_iter(prepared.report().pages.iter().map(PageText::text)) }))
}

async fn schema(_: Bearer) -> Response {
    typed(JSON, CLAIMS_SCHEMA)
}

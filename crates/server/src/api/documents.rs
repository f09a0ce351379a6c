//! Filing documents, and looking at them.

use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with, post_with};
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_DISPOSITION;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, NoContent, Response};
use chartgate_core::{Document, DocumentId, FactView, Permission, QuestionView, is_as_printed, question_id};
use chartgate_evidence::{Answers, DateOrder, DecimalMark, PageText, Row, UnreadLine};
use chartgate_gateway::{
    Documents, Error, Filed, FilingOptions, Item, MovedDocument, RecheckOutcome, Settlement, Upload,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::description::{File, RawBodies};
use super::params::{LimitQuery, Password, VersionQuery};
use crate::body::{Created, typed};
use crate::{App, Bearer, Extracted, ExtractionJob, ExtractionKind, Json, Problem, Result, limits, media_type};

pub(super) const FILE: &str = "application/octet-stream";
const PAGE_DPI: u32 = 144;

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/patients/{patient}/documents",
            post_with(upload, |op| op.summary("Preserve a report, and decide its rows").takes::<File>(FILE)),
        )
        .api_route(
            "/v1/patients/{patient}/documents",
            get_with(list, |op| op.summary("A patient's documents, newest first")),
        )
        .api_route(
            "/v1/documents/{document}",
            get_with(rows, |op| op.summary("A document's rows, and what became of them")),
        )
        .api_route("/v1/documents/{document}/text", get_with(text, |op| op.summary("Its visible text, for a model")))
        .api_route(
            "/v1/documents/{document}/original",
            get_with(original, |op| op.summary("The file as it was filed").gives::<File>(FILE)),
        )
        .api_route(
            "/v1/documents/{document}/pages/{page}",
            get_with(page, |op| op.summary("A page at 144 dpi").gives::<File>("image/png")),
        )
        .api_route(
            "/v1/documents/{document}/settle",
            post_with(settle, |op| op.summary("Answer for a whole document, and check it again")),
        )
        .api_route(
            "/v1/documents/{document}/move",
            post_with(move_to, |op| op.summary("Move a misfiled document, and erase it from this record")),
        )
        .api_route(
            "/v1/documents/{document}",
            delete_with(erase, |op| op.summary("Erase a document, and what rests only on it")),
        )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct UploadQuery {
    /// `none` only preserves it; `model` and `letter` ask the server's model.
    extract: Option<Extract>,
    /// The file's name.
    name: Option<String>,
    /// For a report that does not settle it.
    date_order: Option<DateOrder>,
    /// For a report that does not settle it.
    decimal_mark: Option<DecimalMark>,
}

#[derive(Deserialize, PartialEq, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Extract {
    Rows,
    None,
    Model,
    Letter,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Filed")]
struct Uploaded {
    #[serde(flatten)]
    filed: Filed,
    /// When the model was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    extraction: Option<Extracted>,
}

#[derive(Serialize, JsonSchema)]
struct DocumentRows {
    patient: String,
    #[serde(flatten)]
    document: Document,
    #[schemars(with = "Vec<Row>")]
    rows: Vec<Value>,
    unread: Vec<UnreadLine>,
    questions: Vec<QuestionView>,
    facts: Vec<FactView>,
    /// Open ones, for a reviewer only.
    items: Vec<Item>,
    /// For an answer, a move or an erasure to name.
    version: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DocumentMove {
    patient: String,
    /// The version that the reviewer saw. If there is a later one, nothing happens.
    version: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct DocumentList {
    documents: Vec<Document>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct DocumentText {
    pub pages: Vec<String>,
}

async fn upload(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Query(query): Query<UploadQuery>,
    Password(password): Password,
    headers: HeaderMap,
    body: Body,
) -> Result<Created<Uploaded>> {
    Documents::check_may_file(&caller, &patient)?;
    if media_type(&headers)?.starts_with("multipart/") {
        let remedy = "send the file itself as the body, as `curl --data-binary @FILE` does";
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, remedy));
    }
    let kind = match query.extract {
        Some(Extract::Model) => Some(ExtractionKind::Results),
        Some(Extract::Letter) => Some(ExtractionKind::Statements),
        _ => None,
    };
    let model = kind.and(app.0.options.model.clone());
    if kind.is_some() && model.is_none() {
        return Err(Problem::invalid("this server has no model; its operator names one with --model-url and --model"));
    } else if kind.is_some() && !caller.may(Permission::FileEvidence) {
        return Err(Error::forbidden("an agent's credential may not use the server's model").into());
    }
    let permit = app.0.uploads.acquire(&caller).await?;
    let mut body = app.read_body(body, limits::DOCUMENT_BYTES_MAX).await?;
    let upload = Upload {
        bytes: std::mem::take(&mut body.bytes),
        name: query.name,
        password,
        answers: Answers { date_order: query.date_order, decimal_mark: query.decimal_mark },
    };
    let extract = matches!(query.extract, None | Some(Extract::Rows));
    let filing = app.call_slow(move |gateway| {
        let prepared = gateway.prepare(upload)?;
        let filed = gateway.file(&caller, &patient, &prepared, FilingOptions { extract, ..Default::default() })?;
        let (patient, document) = (filed.patient.clone(), filed.document);
        let job = kind.map(|kind| ExtractionJob { caller, patient, document, report: prepared.into_report(), kind });
        Ok::<_, Error>((filed, job))
    });
    let (filed, job) = filing.await?;
    // A model takes minutes, which must not hold up other uploads.
    drop((body, permit));
    let extraction = match model.zip(job) {
        Some((model, job)) => Some(app.run(&app.0.extractions, move |gateway| model.extract(gateway, &job)).await?),
        None => None,
    };
    Ok(Created(Uploaded { filed, extraction }))
}

async fn list(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Query(query): Query<LimitQuery>,
) -> Result<Json<DocumentList>> {
    let documents = app.call(move |gateway| gateway.documents().list(&caller, &patient, query.limit.0)).await?;
    Ok(Json(DocumentList { documents }))
}

async fn rows(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(id): Path<DocumentId>,
) -> Result<Json<DocumentRows>> {
    let view = app.call(move |gateway| gateway.documents().get(&caller, id)).await?;
    let questions = QuestionView::all(&view.report, Some(&view.document));
    let shown = |row: &Row| {
        let mut fields = json!(row);
        fields["question"] = json!(row.question.and_then(|at| view.report.questions.get(at)).map(question_id));
        fields["as_printed"] = is_as_printed(&view.report, row).into();
        fields
    };
    let (rows, unread) = (view.report.rows.iter().map(shown).collect(), view.report.unread);
    Ok(Json(DocumentRows {
        patient: view.patient,
        document: view.document,
        rows,
        unread,
        questions,
        facts: view.facts,
        items: view.items,
        version: view.version,
    }))
}

async fn text(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(id): Path<DocumentId>,
) -> Result<Json<DocumentText>> {
    let pages = app.call(move |gateway| gateway.documents().text(&caller, id)).await?;
    Ok(Json(DocumentText { pages: Vec::from_iter(pages.iter().map(PageText::text)) }))
}

/// As a download, so that a browser never runs what a filer sent.
async fn original(State(app): State<App>, Bearer(caller): Bearer, Path(id): Path<DocumentId>) -> Result<Response> {
    let (_, bytes) = app.call_slow(move |gateway| gateway.documents().original(&caller, id)).await?;
    Ok(([(CONTENT_DISPOSITION, "attachment")], typed(FILE, app.budgeted(bytes)?)).into_response())
}

async fn page(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path((id, page)): Path<(DocumentId, u32)>,
) -> Result<Response> {
    let image = app.call_slow(move |gateway| gateway.documents().page_image(&caller, id, page, PAGE_DPI)).await?;
    Ok(typed("image/png", app.budgeted(image)?))
}

async fn settle(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(id): Path<DocumentId>,
    Json(settlement): Json<Settlement>,
) -> Result<Json<RecheckOutcome>> {
    app.call_slow(move |gateway| gateway.documents().settle(&caller, id, &settlement)).await.map(Json)
}

async fn move_to(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(id): Path<DocumentId>,
    Json(to): Json<DocumentMove>,
) -> Result<Json<MovedDocument>> {
    app.call_slow(move |gateway| gateway.removals().move_document(&caller, id, &to.patient, to.version)).await.map(Json)
}

async fn erase(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(id): Path<DocumentId>,
    Query(seen): Query<VersionQuery>,
) -> Result<NoContent> {
    app.call_slow(move |gateway| gateway.removals().erase_document(&caller, id, seen.version)).await?;
    Ok(NoContent)
}

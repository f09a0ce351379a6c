//! Filing documents, and looking at them.

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_DISPOSITION;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use chartgate_core::{Document, DocumentId, FactView, Permission, QuestionView, is_as_printed, question_id};
use chartgate_evidence::{Answers, DateOrder, DecimalMark, PageText, Row, UnreadLine};
use chartgate_gateway::{
    Documents, Error, Filed, FilingOptions, Item, MovedDocument, RecheckOutcome, Settlement, Upload,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::reviews::{Seen, VERSION};
use super::{Limit, Route};
use crate::body::typed;
use crate::{App, Bearer, ExtractionJob, ExtractionKind, Json, Problem, Result, limits, media_type};

pub(super) const PASSWORD: &str = "Document-Password";
pub(super) const FILE: &str = "application/octet-stream";
const PAGE_DPI: u32 = 144;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::post("/v1/patients/{patient}/documents", upload, "Preserve a report, and decide its rows")
            .query(
                "extract",
                "rows|none|model|letter?",
                "`none` only preserves it; the last two ask the server's model",
            )
            .query("name", "string?", "The file's name")
            .query("date_order", "DateOrder?", "For a report that does not settle it")
            .query("decimal_mark", "DecimalMark?", "For a report that does not settle it")
            .header(PASSWORD, "Opens an encrypted PDF")
            .takes_as(FILE, "file")
            .creates("Filed"),
        Route::get("/v1/patients/{patient}/documents", list, "A patient's documents, newest first")
            .limited()
            .gives("Documents"),
        Route::get("/v1/documents/{document}", rows, "A document's rows, and what became of them")
            .gives("DocumentRows"),
        Route::get("/v1/documents/{document}/text", text, "Its visible text, for a model").gives("DocumentText"),
        Route::get("/v1/documents/{document}/original", original, "The file as it was filed").gives_as(FILE, "file"),
        Route::get("/v1/documents/{document}/pages/{page}", page, "A page at 144 dpi").gives_as("image/png", "file"),
        Route::post("/v1/documents/{document}/settle", settle, "Answer for a whole document, and check it again")
            .takes("Settlement")
            .gives("Revisited"),
        Route::post(
            "/v1/documents/{document}/move",
            move_to,
            "Move a misfiled document, and erase it from this record",
        )
        .takes("DocumentMove")
        .gives("MovedDocument"),
        Route::delete("/v1/documents/{document}", erase, "Erase a document, and what rests only on it")
            .query("version", "integer?", VERSION),
    ]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UploadQuery {
    extract: Option<Extract>,
    name: Option<String>,
    date_order: Option<DateOrder>,
    decimal_mark: Option<DecimalMark>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Extract {
    Rows,
    None,
    Model,
    Letter,
}

#[derive(Serialize)]
struct Uploaded {
    #[serde(flatten)]
    filed: Filed,
    #[serde(skip_serializing_if = "Option::is_none")]
    extraction: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize)]
struct DocumentRows {
    patient: String,
    #[serde(flatten)]
    document: Document,
    /// A row's `question` is that question's id.
    rows: Vec<Value>,
    unread: Vec<UnreadLine>,
    questions: Vec<QuestionView>,
    facts: Vec<FactView>,
    items: Vec<Item>,
    version: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DocumentMove {
    patient: String,
    version: Option<u64>,
}

async fn upload(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Query(query): Query<UploadQuery>,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<Uploaded>)> {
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
        password: password(&headers),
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
    Ok((StatusCode::CREATED, Json(Uploaded { filed, extraction })))
}

pub(super) fn password(headers: &HeaderMap) -> Option<String> {
    headers.get(PASSWORD).map(|password| String::from_utf8_lossy(password.as_bytes()).into_owned())
}

async fn list(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Value>> {
    let documents = app.call(move |gateway| gateway.documents().list(&caller, &patient, query.limit.0)).await?;
    Ok(Json(json!({ "documents": documents })))
}

async fn rows(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(id): Path<DocumentId>,
) -> Result<Json<DocumentRows>> {
    let view = app.call(move |gateway| gateway.documents().get(&caller, id)).await?;
    let questions = Asked::all(&view.report, Some(&view.document));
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

async fn text(State(app): State<App>, Bearer(caller): Bearer, Path(id): Path<DocumentId>) -> Result<Json<Value>> {
    let pages = app.call(move |gateway| gateway.documents().text(&caller, id)).await?;
    Ok(Json(json!({ "pages": Vec::from_iter(pages.iter().map(PageText::text)) })))
}

/// As a download, so that a browser never runs what a filer sent.
async fn original(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(id): Path<DocumentId>,
) -> Result<impl IntoResponse> {
    let (_, bytes) = app.call_slow(move |gateway| gateway.documents().original(&caller, id)).await?;
    Ok(([(CONTENT_DISPOSITION, "attachment")], typed(FILE, app.budgeted(bytes)?)))
}

async fn page(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path((id, page)): Path<(DocumentId, u32)>,
) -> Result<impl IntoResponse> {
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
    Query(seen): Query<Seen>,
) -> Result<StatusCode> {
    app.call_slow(move |gateway| gateway.removals().erase_document(&caller, id, seen.version)).await?;
    Ok(StatusCode::NO_CONTENT)
}

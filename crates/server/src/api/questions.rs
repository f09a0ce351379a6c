//! A document's questions about its blocks and columns, and the replies that are remembered for laboratories.

use axum::extract::{Path, State};
use chartgate_core::DocumentId;
use chartgate_evidence::Reply;
use chartgate_gateway::{QuestionReply, RecheckOutcome, ReplyOutcome};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Route;
use crate::{App, Bearer, Json, Problem, Result};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/documents/{document}/questions", list, "A document's questions, open or answered")
            .gives("Questions"),
        Route::put("/v1/documents/{document}/questions/{question}", reply, "Give or change the reply to a question")
            .takes("QuestionReply")
            .gives("Replied"),
        Route::get("/v1/replies", remembered, "The replies that are remembered for laboratories")
            .gives("RememberedReplies"),
        Route::put("/v1/replies/{reply}", change, "Change a remembered reply, in every document that follows it")
            .takes("Reply")
            .gives("Revisited"),
        Route::delete("/v1/replies/{reply}", forget, "Forget a remembered reply").gives("Revisited"),
    ]
}

/// Stricter than [`Reply`], which would pass over a misspelt `specimen`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Replying {
    reply: Choice,
    specimen: Option<String>,
    remember: Option<bool>,
    version: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Choice {
    Results,
    NotResults,
}

impl Replying {
    fn reply(self) -> Result<Reply> {
        match (self.reply, self.specimen) {
            (Choice::Results, specimen) => Ok(Reply::Results { specimen }),
            (Choice::NotResults, None) => Ok(Reply::NotResults),
            (Choice::NotResults, Some(_)) => Err(Problem::invalid("`specimen` goes only with the reply `results`")),
        }
    }
}

async fn list(State(app): State<App>, Bearer(caller): Bearer, Path(id): Path<DocumentId>) -> Result<Json<Value>> {
    Ok(Json(json!({ "questions": app.call(move |gateway| gateway.documents().questions(&caller, id)).await? })))
}

async fn reply(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path((id, question)): Path<(DocumentId, String)>,
    Json(body): Json<Replying>,
) -> Result<Json<ReplyOutcome>> {
    let reply = QuestionReply {
        question,
        version: body.version,
        remember: body.remember.unwrap_or(true),
        reply: body.reply()?,
    };
    app.call_slow(move |gateway| gateway.documents().reply(&caller, id, &reply)).await.map(Json)
}

async fn remembered(State(app): State<App>, Bearer(caller): Bearer) -> Result<Json<Value>> {
    Ok(Json(json!({ "replies": app.call_slow(move |gateway| gateway.documents().remembered_replies(&caller)).await? })))
}

async fn change(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(id): Path<u64>,
    Json(body): Json<Replying>,
) -> Result<Json<RecheckOutcome>> {
    if body.remember.is_some() || body.version.is_some() {
        return Err(Problem::invalid("`remember` and `version` are for a document's question; DELETE forgets a reply"));
    }
    let reply = body.reply()?;
    app.call_slow(move |gateway| gateway.documents().change_remembered_reply(&caller, id, Some(&reply))).await.map(Json)
}

async fn forget(State(app): State<App>, Bearer(caller): Bearer, Path(id): Path<u64>) -> Result<Json<RecheckOutcome>> {
    app.call_slow(move |gateway| gateway.documents().change_remembered_reply(&caller, id, None)).await.map(Json)
}

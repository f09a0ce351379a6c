//! A document's questions about its blocks and columns, and the replies that are remembered for laboratories.

use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with, put_with};
use axum::extract::{Path, State};
use chartgate_core::{DocumentId, QuestionView};
use chartgate_evidence::Reply;
use chartgate_gateway::{QuestionReply, RecheckOutcome, RememberedReply, ReplyOutcome};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{App, Bearer, Json, Problem, Result};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/documents/{document}/questions",
            get_with(list, |op| op.summary("A document's questions, open or answered")),
        )
        .api_route(
            "/v1/documents/{document}/questions/{question}",
            put_with(reply, |op| op.summary("Give or change the reply to a question")),
        )
        .api_route(
            "/v1/replies",
            get_with(remembered, |op| op.summary("The replies that are remembered for laboratories")),
        )
        .api_route(
            "/v1/replies/{reply}",
            put_with(change, |op| op.summary("Change a remembered reply, in every document that follows it")),
        )
        .api_route("/v1/replies/{reply}", delete_with(forget, |op| op.summary("Forget a remembered reply")))
}

// These two refuse unknown fields. `Reply` would ignore a misspelt `specimen`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Reply")]
struct ReplyChange {
    reply: Choice,
    /// Only with `results`.
    specimen: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "QuestionReply")]
struct NewReply {
    reply: Choice,
    /// Only with `results`.
    specimen: Option<String>,
    /// Also for the laboratory's other reports; the default is true.
    remember: Option<bool>,
    /// The version that the reviewer saw. If there is a later one, nothing happens.
    version: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
enum Choice {
    Results,
    NotResults,
}

#[derive(Serialize, JsonSchema)]
struct Questions {
    questions: Vec<QuestionView>,
}

#[derive(Serialize, JsonSchema)]
struct RememberedReplies {
    replies: Vec<RememberedReply>,
}

impl Choice {
    fn with(self, specimen: Option<String>) -> Result<Reply> {
        match (self, specimen) {
            (Self::Results, specimen) => Ok(Reply::Results { specimen }),
            (Self::NotResults, None) => Ok(Reply::NotResults),
            (Self::NotResults, Some(_)) => Err(Problem::invalid("`specimen` goes only with the reply `results`")),
        }
    }
}

async fn list(State(app): State<App>, Bearer(caller): Bearer, Path(id): Path<DocumentId>) -> Result<Json<Questions>> {
    Ok(Json(Questions { questions: app.call(move |gateway| gateway.documents().questions(&caller, id)).await? }))
}

async fn reply(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path((id, question)): Path<(DocumentId, String)>,
    Json(body): Json<NewReply>,
) -> Result<Json<ReplyOutcome>> {
    let reply = QuestionReply {
        question,
        version: body.version,
        remember: body.remember.unwrap_or(true),
        reply: body.reply.with(body.specimen)?,
    };
    app.call_slow(move |gateway| gateway.documents().reply(&caller, id, &reply)).await.map(Json)
}

async fn remembered(State(app): State<App>, Bearer(caller): Bearer) -> Result<Json<RememberedReplies>> {
    Ok(Json(RememberedReplies {
        replies: app.call_slow(move |gateway| gateway.documents().remembered_replies(&caller)).await?,
    }))
}

async fn change(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(id): Path<u64>,
    Json(body): Json<ReplyChange>,
) -> Result<Json<RecheckOutcome>> {
    let reply = body.reply.with(body.specimen)?;
    app.call_slow(move |gateway| gateway.documents().change_remembered_reply(&caller, id, Some(&reply))).await.map(Json)
}

async fn forget(State(app): State<App>, Bearer(caller): Bearer, Path(id): Path<u64>) -> Result<Json<RecheckOutcome>> {
    app.call_slow(move |gateway| gateway.documents().change_remembered_reply(&caller, id, None)).await.map(Json)
}

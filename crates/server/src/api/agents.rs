//! Agents' notes, reference texts, lineage, and actions with their permits.

use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with, post_with};
use axum::extract::{Path, Query, State};
use axum::response::NoContent;
use chartgate_core::action::ActionRequest;
use chartgate_core::policy::ActionRule;
use chartgate_gateway::{
    ActionsPage, Lineage, Note, NotesPage, Redeemed, Redemption, Reference, ReferenceSearch, RequestedAction,
    WriteStatus,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::params::Limit;
use crate::body::Created;
use crate::{App, Bearer, Json, Result};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/v1/writes/{entry}", get_with(write_status, |op| op.summary("What became of one's own write")))
        .api_route("/v1/lineage/{entry}", get_with(lineage, |op| op.summary("What an entry's author had read")))
        .api_route("/v1/patients/{patient}/notes", post_with(keep_note, |op| op.summary("Keep an unverified note")))
        .api_route("/v1/patients/{patient}/notes", get_with(notes, |op| op.summary("Notes, newest first")))
        .api_route("/v1/notes/{note}", delete_with(forget_note, |op| op.summary("Forget a note")))
        .api_route("/v1/references", post_with(add_reference, |op| op.summary("Add a reference text")))
        .api_route("/v1/references", get_with(references, |op| op.summary("Search the reference texts")))
        .api_route(
            "/v1/references/{reference}",
            delete_with(remove_reference, |op| op.summary("Remove a reference text")),
        )
        .api_route("/v1/action-rules", get_with(rules, |op| op.summary("The actions that one may ask for")))
        .api_route(
            "/v1/patients/{patient}/actions",
            post_with(request_action, |op| op.summary("Ask for a permit; 200 whatever the answer")),
        )
        .api_route(
            "/v1/actions",
            get_with(actions, |op| op.summary("The actions that wait for a reviewer, oldest first")),
        )
        .api_route(
            "/v1/actions/{entry}",
            get_with(action, |op| op.summary("An action, with its permit for whoever asked")),
        )
        .api_route("/v1/actions/{entry}", post_with(review_action, |op| op.summary("Decide a waiting action")))
        .api_route(
            "/v1/permits/redeem",
            post_with(redeem, |op| op.summary("Spend a permit; act only if `redeemed` is true")),
        )
        .api_route(
            "/v1/permits/key",
            get_with(permit_key, |op| op.summary("The key that signs permits, as a JSON Web Key")),
        )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewNote {
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct NotesQuery {
    /// The `next` of the page before.
    cursor: Option<String>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewReference {
    title: String,
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct ReferenceQuery {
    /// Without it, all of them.
    #[serde(default)]
    query: String,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct ActionsQuery {
    /// All of this patient's, in any state.
    patient: Option<String>,
    /// The `next` of the page before.
    cursor: Option<String>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ActionReview {
    action: Answer,
    reason: Option<String>,
}

#[derive(Deserialize, PartialEq, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Answer {
    Approve,
    Reject,
}

#[derive(Serialize, JsonSchema)]
struct ActionRules {
    actions: Vec<ActionRule>,
}

async fn write_status(app: State<App>, Bearer(caller): Bearer, Path(entry): Path<u64>) -> Result<Json<WriteStatus>> {
    app.call(move |gateway| gateway.agents().write_status(&caller, entry)).await.map(Json)
}

async fn lineage(app: State<App>, Bearer(caller): Bearer, Path(entry): Path<u64>) -> Result<Json<Lineage>> {
    app.call(move |gateway| gateway.agents().lineage(&caller, entry)).await.map(Json)
}

async fn keep_note(
    app: State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Json(NewNote { text }): Json<NewNote>,
) -> Result<Created<Note>> {
    Ok(Created(app.call(move |gateway| gateway.agents().keep_note(&caller, &patient, &text)).await?))
}

async fn notes(
    app: State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Query(NotesQuery { cursor, limit }): Query<NotesQuery>,
) -> Result<Json<NotesPage>> {
    app.call(move |gateway| gateway.agents().notes(&caller, &patient, cursor.as_deref(), limit.0)).await.map(Json)
}

async fn forget_note(app: State<App>, Bearer(caller): Bearer, Path(note): Path<u64>) -> Result<NoContent> {
    app.call(move |gateway| gateway.agents().forget_note(&caller, note)).await.map(|()| NoContent)
}

async fn add_reference(
    app: State<App>,
    Bearer(caller): Bearer,
    Json(NewReference { title, text }): Json<NewReference>,
) -> Result<Created<Reference>> {
    Ok(Created(app.call(move |gateway| gateway.agents().add_reference(&caller, &title, &text)).await?))
}

async fn references(
    app: State<App>,
    Bearer(caller): Bearer,
    Query(ReferenceQuery { query, limit }): Query<ReferenceQuery>,
) -> Result<Json<ReferenceSearch>> {
    app.call(move |gateway| gateway.agents().search_references(&caller, &query, limit.0)).await.map(Json)
}

async fn remove_reference(app: State<App>, Bearer(caller): Bearer, Path(id): Path<u64>) -> Result<NoContent> {
    app.call(move |gateway| gateway.agents().remove_reference(&caller, id)).await.map(|()| NoContent)
}

async fn rules(app: State<App>, Bearer(caller): Bearer) -> Result<Json<ActionRules>> {
    Ok(Json(ActionRules { actions: app.call(move |gateway| gateway.agents().action_rules(&caller)).await? }))
}

async fn request_action(
    app: State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Json(request): Json<ActionRequest>,
) -> Result<Json<RequestedAction>> {
    app.call(move |gateway| gateway.agents().request_action(&caller, &patient, &request)).await.map(Json)
}

async fn actions(
    app: State<App>,
    Bearer(caller): Bearer,
    Query(ActionsQuery { patient, cursor, limit }): Query<ActionsQuery>,
) -> Result<Json<ActionsPage>> {
    app.call(move |gateway| gateway.agents().actions(&caller, patient.as_deref(), cursor.as_deref(), limit.0))
        .await
        .map(Json)
}

async fn action(app: State<App>, Bearer(caller): Bearer, Path(entry): Path<u64>) -> Result<Json<RequestedAction>> {
    app.call(move |gateway| gateway.agents().action(&caller, entry)).await.map(Json)
}

async fn review_action(
    app: State<App>,
    Bearer(caller): Bearer,
    Path(entry): Path<u64>,
    Json(ActionReview { action, reason }): Json<ActionReview>,
) -> Result<Json<RequestedAction>> {
    let approve = action == Answer::Approve;
    app.call(move |gateway| gateway.agents().review_action(&caller, entry, approve, reason.as_deref())).await.map(Json)
}

async fn redeem(app: State<App>, Bearer(caller): Bearer, Json(asked): Json<Redemption>) -> Result<Json<Redeemed>> {
    app.call(move |gateway| gateway.agents().redeem(&caller, &asked)).await.map(Json)
}

async fn permit_key(app: State<App>, Bearer(caller): Bearer) -> Result<Json<Value>> {
    app.call(move |gateway| gateway.agents().permit_key(&caller)).await.map(Json)
}

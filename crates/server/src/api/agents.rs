//! Agents' notes, reference texts, lineage, and actions with their permits.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use chartgate_core::action::ActionRequest;
use chartgate_gateway::{
    ActionsPage, Lineage, Note, NotesPage, Redeemed, Redemption, Reference, ReferenceSearch, RequestedAction,
    WriteStatus,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Limit, Route};
use crate::{App, Bearer, Json, Result};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/writes/{entry}", write_status, "What became of one's own write").gives("WriteStatus"),
        Route::get("/v1/lineage/{entry}", lineage, "What an entry's author had read").gives("Lineage"),
        Route::post("/v1/patients/{patient}/notes", keep_note, "Keep an unverified note")
            .takes("NewNote")
            .creates("Note"),
        Route::get("/v1/patients/{patient}/notes", notes, "Notes, newest first").paged().gives("Notes"),
        Route::delete("/v1/notes/{note}", forget_note, "Forget a note"),
        Route::post("/v1/references", add_reference, "Add a reference text").takes("NewReference").creates("Reference"),
        Route::get("/v1/references", references, "Search the reference texts")
            .query("query", "string?", "Without it, all of them")
            .limited()
            .gives("References"),
        Route::delete("/v1/references/{reference}", remove_reference, "Remove a reference text"),
        Route::get("/v1/action-rules", rules, "The actions that one may ask for").gives("ActionRules"),
        Route::post("/v1/patients/{patient}/actions", request_action, "Ask for a permit; 200 whatever the answer")
            .takes("ActionRequest")
            .gives("Action"),
        Route::get("/v1/actions", actions, "The actions that wait for a reviewer, oldest first")
            .query("patient", "string?", "All of this patient's, in any state")
            .paged()
            .gives("Actions"),
        Route::get("/v1/actions/{entry}", action, "An action, with its permit for whoever asked").gives("Action"),
        Route::post("/v1/actions/{entry}", review_action, "Decide a waiting action")
            .takes("ActionReview")
            .gives("Action"),
        Route::post("/v1/permits/redeem", redeem, "Spend a permit; act only if `redeemed` is true")
            .takes("Redemption")
            .gives("Redeemed"),
        Route::get("/v1/permits/key", permit_key, "The key that signs permits, as a JSON Web Key").gives("object"),
    ]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewNote {
    text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NotesQuery {
    cursor: Option<String>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewReference {
    title: String,
    text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReferenceQuery {
    #[serde(default)]
    query: String,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ActionsQuery {
    patient: Option<String>,
    cursor: Option<String>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ActionReview {
    action: Answer,
    reason: Option<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Approve,
    Reject,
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
) -> Result<(StatusCode, Json<Note>)> {
    Ok((
        StatusCode::CREATED,
        Json(app.call(move |gateway| gateway.agents().keep_note(&caller, &patient, &text)).await?),
    ))
}

async fn notes(
    app: State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Query(NotesQuery { cursor, limit }): Query<NotesQuery>,
) -> Result<Json<NotesPage>> {
    app.call(move |gateway| gateway.agents().notes(&caller, &patient, cursor.as_deref(), limit.0)).await.map(Json)
}

async fn forget_note(app: State<App>, Bearer(caller): Bearer, Path(note): Path<u64>) -> Result<StatusCode> {
    app.call(move |gateway| gateway.agents().forget_note(&caller, note)).await.map(|()| StatusCode::NO_CONTENT)
}

async fn add_reference(
    app: State<App>,
    Bearer(caller): Bearer,
    Json(NewReference { title, text }): Json<NewReference>,
) -> Result<(StatusCode, Json<Reference>)> {
    Ok((
        StatusCode::CREATED,
        Json(app.call(move |gateway| gateway.agents().add_reference(&caller, &title, &text)).await?),
    ))
}

async fn references(
    app: State<App>,
    Bearer(caller): Bearer,
    Query(ReferenceQuery { query, limit }): Query<ReferenceQuery>,
) -> Result<Json<ReferenceSearch>> {
    app.call(move |gateway| gateway.agents().search_references(&caller, &query, limit.0)).await.map(Json)
}

async fn remove_reference(app: State<App>, Bearer(caller): Bearer, Path(id): Path<u64>) -> Result<StatusCode> {
    app.call(move |gateway| gateway.agents().remove_reference(&caller, id)).await.map(|()| StatusCode::NO_CONTENT)
}

async fn rules(app: State<App>, Bearer(caller): Bearer) -> Result<Json<Value>> {
    Ok(Json(json!({ "actions": app.call(move |gateway| gateway.agents().action_rules(&caller)).await? })))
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

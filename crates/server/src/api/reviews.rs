//! The review queue, and what else a reviewer does.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use chartgate_core::{Decision, FactId, MappedField, Mapping, PagePlace};
use chartgate_gateway::{Action, Entity, Error, ItemView, QueuePage, Review};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::bulk::LineError;
use super::writes::parse;
use super::{Limit, Route};
use crate::{App, Bearer, Json, Problem, Result, limits};

pub(super) const VERSION: &str = "The version that the reviewer saw. If there is a later one, nothing happens";

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/reviews", queue, "Open items: critical results, then conflicts, then by age")
            .query("patient", "string?", "Only this patient's")
            .paged()
            .gives("Queue"),
        Route::post("/v1/reviews", decide_many, "Decide many items in one transaction")
            .takes("Reviews")
            .gives("Reviewed"),
        Route::get("/v1/reviews/{entry}", item, "One item, with the facts on each side of it").gives("ItemWithFacts"),
        Route::post("/v1/reviews/{entry}", decide, "Decide one item").takes("Review").gives("Decision"),
        Route::post("/v1/reviews/{entry}/undo", undo, "Take a decision back, and queue its item again")
            .query("version", "integer?", VERSION),
        Route::post("/v1/facts/{fact}/undo", undo_fact, "Take back a reviewer's entry, correction or withdrawal")
            .query("version", "integer?", "The entry of its latest event, as the reviewer saw it"),
        Route::post("/v1/facts", enter, "Record values on a reviewer's own word").takes("Entering").gives("Decision"),
        Route::post("/v1/facts/{fact}/confirm", confirm, "Confirm a fact that was read from a scan").gives("Decision"),
        Route::get("/v1/mappings", mappings, "The mappings of sources' names, codes and units").gives("Mappings"),
        Route::post("/v1/mappings", map, "Map one, for past and future facts").takes("Mapping").gives("Changed"),
        Route::delete("/v1/mappings", unmap, "Take a mapping back")
            .query("source", "string", "As in the mapping")
            .query("field", "MappedField", "As in the mapping")
            .query("from", "string", "As in the mapping")
            .gives("Changed"),
    ]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct QueueQuery {
    patient: Option<String>,
    cursor: Option<String>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize)]
struct Asked {
    entry: Option<u64>,
    action: Verb,
    reason: Option<String>,
    write: Option<Box<RawValue>>,
    fact: Option<FactId>,
    version: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Seen {
    pub version: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Verb {
    Approve,
    Reject,
    TakePage,
    Correct,
}

#[derive(Deserialize)]
struct Many {
    reviews: Vec<Asked>,
}

#[derive(Deserialize)]
struct Entering {
    write: Box<RawValue>,
    reason: Option<String>,
    place: Option<PagePlace>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unmapping {
    source: String,
    field: MappedField,
    from: String,
}

impl Asked {
    fn review(self, in_path: Option<u64>) -> Result<(Review, Option<u64>)> {
        if self.fact.is_some() && !matches!(self.action, Verb::Reject) {
            return Err(Problem::invalid("`fact` goes only with `reject`"));
        }
        let entry = match (in_path, self.entry) {
            (Some(path), Some(body)) if path != body => {
                return Err(Problem::invalid("`entry` differs from the path's"));
            }
            (path, body) => path.or(body).ok_or_else(|| Problem::invalid("each review needs its `entry`"))?,
        };
        let action = match (self.action, self.write) {
            (Verb::Approve, None) => Action::Approve,
            (Verb::Reject, None) => self.fact.map_or(Action::Reject, Action::Withdraw),
            (Verb::TakePage, None) => Action::TakePage,
            (Verb::Correct, Some(write)) => Action::Correct(Box::new(parse(write.get().as_bytes())?)),
            _ => return Err(Problem::invalid("`correct` needs a `write`, and no other action takes one")),
        };
        Ok((Review { entry, action, reason: self.reason }, self.version))
    }
}

async fn queue(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Query(QueueQuery { patient, cursor, limit }): Query<QueueQuery>,
) -> Result<Json<QueuePage>> {
    app.call(move |gateway| gateway.reviews().queue(&caller, patient.as_deref(), cursor.as_deref(), limit.0))
        .await
        .map(Json)
}

async fn item(State(app): State<App>, Bearer(caller): Bearer, Path(entry): Path<u64>) -> Result<Json<ItemView>> {
    app.call(move |gateway| gateway.reviews().item(&caller, entry)).await.map(Json)
}

async fn decide(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(entry): Path<u64>,
    Json(asked): Json<Asked>,
) -> Result<Json<Decision>> {
    let review = asked.review(Some(entry))?;
    app.call(move |gateway| {
        gateway.reviews().decide_as_seen(&caller, &[review])?.pop().unwrap_or(Err(Error::NotFound(Entity::ReviewItem)))
    })
    .await
    .map(Json)
}

async fn decide_many(State(app): State<App>, Bearer(caller): Bearer, Json(many): Json<Many>) -> Result<Json<Value>> {
    if many.reviews.len() > limits::PAGE_MAX {
        let detail = format!("there are more than {} reviews; split them", limits::PAGE_MAX);
        return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
    }
    let reviews = many.reviews.into_iter().map(|asked| asked.review(None)).collect::<Result<Vec<_>>>()?;
    let outcomes = app.call(move |gateway| gateway.reviews().decide_as_seen(&caller, &reviews)).await?;
    if let [Err(Error::Forbidden(why)), ..] = outcomes.as_slice()
        && outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Forbidden(_))))
    {
        return Err(Error::Forbidden(why.clone()).into());
    }
    let decisions = outcomes.into_iter().zip(1..).map(|(outcome, place)| match outcome {
        Ok(decision) => json!(decision),
        Err(error) => json!(LineError::new(place, &error.into())),
    });
    Ok(Json(json!({ "decisions": Vec::from_iter(decisions) })))
}

async fn undo(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(entry): Path<u64>,
    Query(seen): Query<Seen>,
) -> Result<StatusCode> {
    app.call(move |gateway| gateway.reviews().undo_as_seen(&caller, entry, seen.version)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn undo_fact(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(fact): Path<FactId>,
    Query(seen): Query<Seen>,
) -> Result<StatusCode> {
    app.call(move |gateway| gateway.reviews().undo_fact(&caller, fact, seen.version)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn enter(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Json(entering): Json<Entering>,
) -> Result<Json<Decision>> {
    let write = parse(entering.write.get().as_bytes())?;
    app.call(move |gateway| gateway.reviews().enter_at(&caller, &write, entering.place, entering.reason.as_deref()))
        .await
        .map(Json)
}

async fn confirm(State(app): State<App>, Bearer(caller): Bearer, Path(fact): Path<FactId>) -> Result<Json<Decision>> {
    app.call(move |gateway| gateway.reviews().confirm(&caller, fact)).await.map(Json)
}

async fn mappings(State(app): State<App>, Bearer(caller): Bearer) -> Result<Json<Value>> {
    Ok(Json(json!({ "mappings": app.call(move |gateway| gateway.settings().mappings(&caller)).await? })))
}

async fn map(State(app): State<App>, Bearer(caller): Bearer, Json(mapping): Json<Mapping>) -> Result<Json<Value>> {
    Ok(Json(json!({ "changed": app.call(move |gateway| gateway.settings().map(&caller, &mapping)).await? })))
}

async fn unmap(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Query(Unmapping { source, field, from }): Query<Unmapping>,
) -> Result<Json<Value>> {
    let mapping = Mapping { source, field, from, to: String::new() };
    Ok(Json(json!({ "changed": app.call(move |gateway| gateway.settings().unmap(&caller, &mapping)).await? })))
}

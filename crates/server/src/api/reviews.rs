//! The review queue, and what else a reviewer does.

use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with, post_with};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::NoContent;
use chartgate_core::{Decision, FactId, MappedField, Mapping, PagePlace, Write};
use chartgate_gateway::{Action, Entity, Error, ItemView, QueuePage, Review};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::bulk::LineOutcome;
use super::params::{Limit, VersionQuery};
use crate::body::parse_write;
use crate::{App, Bearer, Json, Problem, Result, limits};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/reviews",
            get_with(queue, |op| op.summary("Open items: critical results, then conflicts, then by age")),
        )
        .api_route("/v1/reviews", post_with(decide_many, |op| op.summary("Decide many items in one transaction")))
        .api_route(
            "/v1/reviews/{entry}",
            get_with(item, |op| op.summary("One item, with the facts on each side of it")),
        )
        .api_route("/v1/reviews/{entry}", post_with(decide, |op| op.summary("Decide one item")))
        .api_route(
            "/v1/reviews/{entry}/undo",
            post_with(undo, |op| op.summary("Take a decision back, and queue its item again")),
        )
        .api_route(
            "/v1/facts/{fact}/undo",
            post_with(undo_fact, |op| {
                op.summary("Take back a reviewer's entry, correction or withdrawal")
                    .description("`version` is the entry of the fact's latest event.")
            }),
        )
        .api_route("/v1/facts", post_with(enter, |op| op.summary("Record values on a reviewer's own word")))
        .api_route(
            "/v1/facts/{fact}/confirm",
            post_with(confirm, |op| op.summary("Confirm a fact that was read from a scan")),
        )
        .api_route(
            "/v1/mappings",
            get_with(mappings, |op| op.summary("The mappings of sources' names, codes and units")),
        )
        .api_route("/v1/mappings", post_with(map, |op| op.summary("Map one, for past and future facts")))
        .api_route("/v1/mappings", delete_with(unmap, |op| op.summary("Take a mapping back")))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct QueueQuery {
    /// Only this patient's.
    patient: Option<String>,
    /// The `next` of the page before.
    cursor: Option<String>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Review")]
struct ReviewRequest {
    /// Needed in a list of reviews.
    entry: Option<u64>,
    action: Verb,
    reason: Option<String>,
    /// For `correct`.
    #[schemars(with = "Option<Write>")]
    write: Option<Box<RawValue>>,
    /// For `reject` of a conflict: the fact to withdraw, on either side.
    fact: Option<FactId>,
    /// The version that the reviewer saw. If there is a later one, nothing happens.
    version: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
enum Verb {
    Approve,
    Reject,
    TakePage,
    Correct,
}

#[derive(Deserialize, JsonSchema)]
struct Reviews {
    reviews: Vec<ReviewRequest>,
}

#[derive(Deserialize, JsonSchema)]
struct Entering {
    #[schemars(with = "Write")]
    write: Box<RawValue>,
    /// Needed where a cited page does not bear the values out.
    reason: Option<String>,
    /// Of a result that the reader missed.
    place: Option<PagePlace>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct MappingQuery {
    /// As in the mapping.
    source: String,
    /// As in the mapping.
    field: MappedField,
    /// As in the mapping.
    from: String,
}

#[derive(Serialize, JsonSchema)]
struct Reviewed {
    decisions: Vec<LineOutcome>,
}

#[derive(Serialize, JsonSchema)]
struct Mappings {
    mappings: Vec<Mapping>,
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    /// Stored facts that now read differently.
    changed: usize,
}

impl ReviewRequest {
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
            (Verb::Correct, Some(write)) => Action::Correct(Box::new(parse_write(write.get().as_bytes())?)),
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
    Json(asked): Json<ReviewRequest>,
) -> Result<Json<Decision>> {
    let review = asked.review(Some(entry))?;
    app.call(move |gateway| {
        gateway.reviews().decide_all(&caller, &[review])?.pop().unwrap_or(Err(Error::NotFound(Entity::ReviewItem)))
    })
    .await
    .map(Json)
}

async fn decide_many(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Json(many): Json<Reviews>,
) -> Result<Json<Reviewed>> {
    if many.reviews.len() > limits::PAGE_MAX {
        let detail = format!("there are more than {} reviews; split them", limits::PAGE_MAX);
        return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
    }
    let reviews = many.reviews.into_iter().map(|asked| asked.review(None)).collect::<Result<Vec<_>>>()?;
    let outcomes = app.call(move |gateway| gateway.reviews().decide_all(&caller, &reviews)).await?;
    if let [Err(Error::Forbidden(why)), ..] = outcomes.as_slice()
        && outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Forbidden(_))))
    {
        return Err(Error::Forbidden(why.clone()).into());
    }
    let decisions =
        outcomes.into_iter().zip(1..).map(|(outcome, line)| LineOutcome::new(line, outcome.map_err(Into::into)));
    Ok(Json(Reviewed { decisions: Vec::from_iter(decisions) }))
}

async fn undo(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(entry): Path<u64>,
    Query(seen): Query<VersionQuery>,
) -> Result<NoContent> {
    app.call(move |gateway| gateway.reviews().undo(&caller, entry, seen.version)).await?;
    Ok(NoContent)
}

async fn undo_fact(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(fact): Path<FactId>,
    Query(seen): Query<VersionQuery>,
) -> Result<NoContent> {
    app.call(move |gateway| gateway.reviews().undo_fact(&caller, fact, seen.version)).await?;
    Ok(NoContent)
}

async fn enter(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Json(entering): Json<Entering>,
) -> Result<Json<Decision>> {
    let write = parse_write(entering.write.get().as_bytes())?;
    app.call(move |gateway| gateway.reviews().enter(&caller, &write, entering.place, entering.reason.as_deref()))
        .await
        .map(Json)
}

async fn confirm(State(app): State<App>, Bearer(caller): Bearer, Path(fact): Path<FactId>) -> Result<Json<Decision>> {
    app.call(move |gateway| gateway.reviews().confirm(&caller, fact)).await.map(Json)
}

async fn mappings(State(app): State<App>, Bearer(caller): Bearer) -> Result<Json<Mappings>> {
    Ok(Json(Mappings { mappings: app.call(move |gateway| gateway.settings().mappings(&caller)).await? }))
}

async fn map(State(app): State<App>, Bearer(caller): Bearer, Json(mapping): Json<Mapping>) -> Result<Json<Changed>> {
    Ok(Json(Changed { changed: app.call(move |gateway| gateway.settings().map(&caller, &mapping)).await? }))
}

async fn unmap(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Query(MappingQuery { source, field, from }): Query<MappingQuery>,
) -> Result<Json<Changed>> {
    let mapping = Mapping { source, field, from, to: String::new() };
    Ok(Json(Changed { changed: app.call(move |gateway| gateway.settings().unmap(&caller, &mapping)).await? }))
}

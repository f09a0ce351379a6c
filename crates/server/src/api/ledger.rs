//! The audit trail, and proofs about it.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use chartgate_gateway::AuditEntry;
use chartgate_ledger::{Consistency, Receipt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::description::RawBodies;
use super::params::Limit;
use crate::body::typed;
use crate::{App, Bearer, Json, Result};

const TEXT: &str = "text/plain; charset=utf-8";

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/v1/audit", get_with(audit, |op| op.summary("Ledger entries, newest first")))
        .api_route(
            "/v1/ledger/key",
            get_with(key, |op| op.summary("The store's id, and the key that checkpoints verify with")),
        )
        .api_route(
            "/v1/ledger/checkpoint",
            get_with(checkpoint, |op| {
                op.summary("A signed note that covers every entry so far").gives::<String>("text/plain")
            }),
        )
        .api_route(
            "/v1/ledger/receipts/{entry}",
            get_with(receipt, |op| op.summary("Proof that an entry is in the ledger")),
        )
        .api_route(
            "/v1/ledger/consistency",
            get_with(consistency, |op| op.summary("Proof that the ledger has only grown")),
        )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct AuditQuery {
    /// Only this patient's.
    patient: Option<String>,
    /// The `next` of the page before.
    #[schemars(with = "Option<String>")]
    cursor: Option<u64>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct ReceiptQuery {
    /// Also give the entry's content.
    #[serde(default)]
    open: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct ConsistencyQuery {
    /// The size in an earlier checkpoint.
    from: u64,
}

#[derive(Serialize, JsonSchema)]
struct Audit {
    entries: Vec<AuditEntry>,
    next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct LedgerKey {
    /// The audience of envelopes.
    store: String,
    /// In the signed-note format.
    key: String,
}

async fn audit(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Query(AuditQuery { patient, cursor, limit: Limit(limit) }): Query<AuditQuery>,
) -> Result<Json<Audit>> {
    let mut entries =
        app.call(move |gateway| gateway.ledger().audit(&caller, patient.as_deref(), cursor, limit + 1)).await?;
    let more = entries.len() > limit;
    entries.truncate(limit);
    let next = entries.last().filter(|_| more).map(|last| last.entry.to_string());
    Ok(Json(Audit { entries, next }))
}

async fn key(State(app): State<App>, _: Bearer) -> Json<LedgerKey> {
    Json(LedgerKey { store: app.gateway().store().id(), key: app.gateway().ledger().verifier_key() })
}

async fn checkpoint(State(app): State<App>, _: Bearer) -> Result<Response> {
    Ok(typed(TEXT, app.call(|gateway| gateway.ledger().checkpoint()).await?))
}

async fn receipt(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(entry): Path<u64>,
    Query(query): Query<ReceiptQuery>,
) -> Result<Json<Receipt>> {
    app.call(move |gateway| gateway.ledger().receipt(&caller, entry, query.open)).await.map(Json)
}

async fn consistency(
    State(app): State<App>,
    _: Bearer,
    Query(query): Query<ConsistencyQuery>,
) -> Result<Json<Consistency>> {
    app.call(move |gateway| gateway.ledger().consistency(query.from)).await.map(Json)
}

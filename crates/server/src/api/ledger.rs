//! The audit trail, and proofs about it.

use axum::extract::{Path, Query, State};
use axum::response::IntoResponse;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Limit, Route};
use crate::body::typed;
use crate::{App, Bearer, Json, Result};

const TEXT: &str = "text/plain; charset=utf-8";

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/audit", audit, "Ledger entries, newest first")
            .query("patient", "string?", "Only this patient's")
            .paged()
            .gives("Audit"),
        Route::get("/v1/ledger/key", key, "The store's id, and the key that checkpoints verify with")
            .gives("LedgerKey"),
        Route::get("/v1/ledger/checkpoint", checkpoint, "A signed note that covers every entry so far")
            .gives_as("text/plain", "string"),
        Route::get("/v1/ledger/receipts/{entry}", receipt, "Proof that an entry is in the ledger")
            .query("open", "boolean?", "Also give the entry's content")
            .gives("Receipt"),
        Route::get("/v1/ledger/consistency", consistency, "Proof that the ledger has only grown")
            .query("from", "integer", "The size in an earlier checkpoint")
            .gives("Consistency"),
    ]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AuditQuery {
    patient: Option<String>,
    cursor: Option<u64>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReceiptQuery {
    #[serde(default)]
    open: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConsistencyQuery {
    from: u64,
}

async fn audit(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Query(AuditQuery { patient, cursor, limit: Limit(limit) }): Query<AuditQuery>,
) -> Result<Json<Value>> {
    let mut entries =
        app.call(move |gateway| gateway.ledger().audit(&caller, patient.as_deref(), cursor, limit + 1)).await?;
    let more = entries.len() > limit;
    entries.truncate(limit);
    let next = entries.last().filter(|_| more).map(|last| last.entry.to_string());
    Ok(Json(json!({ "entries": entries, "next": next })))
}

async fn key(State(app): State<App>, _: Bearer) -> Json<Value> {
    Json(json!({ "store": app.gateway().store().id(), "key": app.gateway().ledger().verifier_key() }))
}

async fn checkpoint(State(app): State<App>, _: Bearer) -> Result<impl IntoResponse> {
    Ok(typed(TEXT, app.call(|gateway| gateway.ledger().checkpoint()).await?))
}

async fn receipt(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(entry): Path<u64>,
    Query(query): Query<ReceiptQuery>,
) -> Result<impl IntoResponse> {
    app.call(move |gateway| gateway.ledger().receipt(&caller, entry, query.open)).await.map(Json)
}

async fn consistency(
    State(app): State<App>,
    _: Bearer,
    Query(query): Query<ConsistencyQuery>,
) -> Result<impl IntoResponse> {
    app.call(move |gateway| gateway.ledger().consistency(query.from)).await.map(Json)
}

//! Preventive-care reminders.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::extract::{Path, Query, State};
use chartgate_gateway::{HELD_COMPARED_MAX, Reminders};
use jiff::ZonedDateTime;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{App, Bearer, Json, Result};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new().api_route(
        "/v1/patients/{patient}/reminders",
        get_with(list, |op| op.summary("Preventive care, from the facts admitted for `care`")),
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct DayQuery {
    /// The day to judge by; the default is today.
    #[schemars(with = "Option<chartgate_evidence::schema::Date>")]
    on: Option<Date>,
}

async fn list(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Query(DayQuery { on }): Query<DayQuery>,
) -> Result<Json<Reminders>> {
    let day = on.unwrap_or_else(|| ZonedDateTime::now().date());
    app.call(move |gateway| gateway.reads().reminders(&caller, &patient, day, HELD_COMPARED_MAX)).await.map(Json)
}

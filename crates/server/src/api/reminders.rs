//! Preventive-care reminders.

use axum::extract::{Path, Query, State};
use chartgate_gateway::{HELD_COMPARED_MAX, Reminders};
use jiff::ZonedDateTime;
use jiff::civil::Date;
use serde::Deserialize;

use super::Route;
use crate::{App, Bearer, Json, Result};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/patients/{patient}/reminders", list, "Preventive care, from the facts admitted for `care`")
            .query("on", "date?", "The day to judge by; the default is today")
            .gives("Reminders"),
    ]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Day {
    on: Option<Date>,
}

async fn list(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Query(Day { on }): Query<Day>,
) -> Result<Json<Reminders>> {
    let day = on.unwrap_or_else(|| ZonedDateTime::now().date());
    app.call(move |gateway| gateway.reads().reminders(&caller, &patient, day, HELD_COMPARED_MAX)).await.map(Json)
}

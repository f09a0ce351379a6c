//! HL7 v2 results, acknowledged once they are on disk. MLLP gives the same answers.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use chartgate_core::{Caller, Verdict};
use chartgate_formats::hl7::{self, Acceptance};
use chartgate_formats::{Found, Item, Options, TEST_DATA};
use chartgate_gateway::{Error, Import, Imported};
use jiff::Timestamp;

use super::description::{File, RawBodies};
use crate::body::typed;
use crate::{App, Bearer, Result, limits, media_type};

const HL7: &str = "x-application/hl7-v2+er7";

pub(super) fn routes() -> ApiRouter<App> {
    let summary = "Record HL7 v2 ORU^R01 messages, and acknowledge each";
    ApiRouter::new()
        .api_route("/v1/hl7", post_with(post, |op| op.summary(summary).takes::<File>(HL7).gives::<File>(HL7)))
}

async fn post(State(app): State<App>, Bearer(caller): Bearer, headers: HeaderMap, body: Body) -> Result<Response> {
    media_type(&headers)?;
    let body = app.read_body(body, limits::HL7_BYTES_MAX).await?;
    Ok(typed(HL7, receive(&app, caller, body).await?))
}

/// Commits each message of a transmission, and gives their acknowledgements in order.
pub(crate) async fn receive(
    app: &App,
    caller: Arc<Caller>,
    bytes: impl AsRef<[u8]> + Send + 'static,
) -> Result<String> {
    let metrics = Arc::clone(&app.0.metrics);
    app.call(move |gateway| {
        let messages = hl7::messages(bytes.as_ref());
        if messages.len() > limits::HL7_MESSAGES_MAX {
            return Err(Error::invalid(format!(
                "there are more than {} messages; split them",
                limits::HL7_MESSAGES_MAX
            )));
        }
        let mut acknowledgements = String::new();
        let test_data = gateway.settings().policy()?.feeds.test_data;
        let options = Options { patient: caller.patient.clone(), test_data, ..Options::default() };
        for message in messages {
            let found = hl7::read_message(message, &options);
            let answers = gateway.writes().import(&mut Import::new(Caller::clone(&caller)), &found)?;
            metrics.committed(answers.iter().filter_map(Imported::decision));
            let (acceptance, note) = judge(&found, &answers);
            acknowledgements += &hl7::acknowledge(message, acceptance, &note, Timestamp::now());
        }
        Ok(acknowledgements)
    })
    .await
}

fn judge(found: &[Found], answers: &[Imported]) -> (Acceptance, String) {
    match found {
        [] => return (Acceptance::Rejected, "there is no message".into()),
        [Found { item: Item::Skip(reason), .. }, ..] if [hl7::NOT_A_RESULT, TEST_DATA].contains(&reason.as_str()) => {
            return (Acceptance::Rejected, reason.clone());
        }
        [Found { item: Item::Error(problem), .. }] => return (Acceptance::Rejected, problem.clone()),
        _ => {}
    }
    let results = || found.iter().zip(answers).filter(|(found, _)| !matches!(found.item, Item::Patient(_)));
    let count =
        |verdict| results().filter(|(_, answer)| answer.decision().map(|decision| decision.verdict) == verdict).count();
    let [admitted, held, rejected, skipped] =
        [Some(Verdict::Admit), Some(Verdict::Hold), Some(Verdict::Reject), None].map(count);
    let counts = format!("{admitted} admitted, {held} held, {rejected} rejected, {skipped} skipped");
    let fault = found.iter().zip(answers).find_map(|(found, answer)| match answer {
        Imported::Skipped(skipped) => skipped.error.then_some((found, skipped.reason.as_str())),
        Imported::Decided { decision, .. } => decision
            .findings
            .first()
            .filter(|_| decision.verdict == Verdict::Reject)
            .map(|finding| (found, &*finding.code)),
    });
    match fault {
        Some((found, why)) => (Acceptance::Error, format!("{counts}; {}: {why}", found.place)),
        None => (Acceptance::Accepted, counts),
    }
}

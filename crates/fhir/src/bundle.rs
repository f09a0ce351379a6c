//! Batches, whose entries stand alone, and transactions, whose entries stand or fall together.

use std::collections::{BTreeMap, HashMap};

use axum::http::StatusCode;
use chartgate_formats::fhir::{Entry, Object, bundle_entries, labelled_as_model, labels};
use chartgate_gateway::Gateway;
use chartgate_server::{Problem, limits};

use crate::outcome::{Failure, Result};
use crate::reply::{Reply, bundle};
use crate::request::{RawRequest, Step, Target, retarget};
use crate::resources::{Interaction, interact};
use crate::session::Session;
use crate::unserved::{Unserved, contain_medications};

/// A transaction keeps other writers waiting until it ends.
const ENTRIES_MAX: usize = 5 * limits::PAGE_MAX;
/// Each may fill a page.
const READS_MAX: usize = 100;

pub(crate) fn process(gateway: &Gateway, session: &Session, json: &str) -> Result<Reply> {
    let head: Object = serde_json::from_str(json)
        .map_err(|error| Failure::malformed(format!("the body is not a resource: {error}")))?;
    let is_transaction = match (head.get("resourceType"), head.get("type")) {
        (Some("Bundle"), Some("transaction")) => true,
        (Some("Bundle"), Some("batch")) => false,
        _ => return Err(Failure::malformed("send a Bundle of type `batch` or `transaction`")),
    };
    let by_model = labels(&head).by_model;
    drop(head);
    let entries = bundle_entries(json).map_err(Failure::malformed)?;
    let too_many = || {
        let detail = format!("a bundle has at most {ENTRIES_MAX} entries, of which {READS_MAX} read; split it");
        Failure::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    };
    if entries.len() > ENTRIES_MAX {
        return Err(too_many());
    }
    let mut steps: Vec<_> = entries.iter().map(|entry| step(entry.get(), session, by_model)).collect();
    if steps.iter().flatten().filter(|(_, interaction)| interaction.draft().is_none()).count() > READS_MAX {
        return Err(too_many());
    }
    if !is_transaction {
        link(&mut steps);
        let replies = steps.into_iter().map(|step| {
            let reply = step.and_then(|(target, interaction)| single(gateway, session, &target, interaction));
            reply.unwrap_or_else(Reply::from).entry()
        });
        return Ok(Reply::ok(bundle("batch-response").list("entry", replies)));
    }
    let mut passed_over = BTreeMap::new();
    if !session.is_strict && steps.iter().any(Result::is_ok) {
        let refused = entries.iter().zip(&steps).enumerate().filter(|(_, (_, step))| step.is_err());
        passed_over.extend(refused.filter_map(|(at, (entry, _))| Some((at, Unserved::of(entry.get())?))));
    }
    contain_medications(&mut steps, passed_over.values());
    link(&mut steps);
    transact(gateway, session, steps, &passed_over)
}

/// One interaction that stands alone.
pub(crate) fn single(gateway: &Gateway, session: &Session, target: &Target, interaction: Interaction) -> Result<Reply> {
    let answers = interact(gateway, &session.access, &[interaction]);
    let answer = answers.map_err(|refusal| Failure::refused(refusal, &[]))?.pop();
    Ok(Reply::of(answer.ok_or_else(|| Problem::internal("an interaction had no answer"))?, target, session))
}

/// Carries out all of the steps or none, leaving aside the entries that are passed over.
fn transact(
    gateway: &Gateway,
    session: &Session,
    steps: Vec<Step>,
    passed_over: &BTreeMap<usize, Unserved>,
) -> Result<Reply> {
    let (mut places, mut targets, mut interactions) = (Vec::new(), Vec::new(), Vec::new());
    for (at, step) in steps.into_iter().enumerate().filter(|(at, _)| !passed_over.contains_key(at)) {
        let (target, interaction) = step.map_err(|failure| failure.in_entry(at))?;
        places.push(at);
        targets.push(target);
        interactions.push(interaction);
    }
    let answers =
        interact(gateway, &session.access, &interactions).map_err(|refusal| Failure::refused(refusal, &places))?;
    let replies = answers.into_iter().zip(&targets).map(|(answer, target)| Reply::of(answer, target, session));
    let mut replies: BTreeMap<_, _> = places.into_iter().zip(replies).collect();
    replies.extend(passed_over.iter().map(|(at, entry)| (*at, entry.failure().into())));
    Ok(Reply::ok(bundle("transaction-response").list("entry", replies.into_values().map(Reply::entry))))
}

fn step(json: &str, session: &Session, by_model: bool) -> Step {
    let entry = Entry::parse(json).map_err(Failure::malformed)?;
    let request = entry.request.ok_or_else(|| Failure::malformed("the entry has no `request`"))?;
    let raw = RawRequest {
        method: &request.method,
        url: request.url.strip_prefix(&session.base).unwrap_or(&request.url),
        body: entry.resource.map_or("", |resource| resource.get()),
        if_match: request.if_match.clone(),
        if_none_exist: request.if_none_exist.clone(),
    };
    let target = Target::of(&raw)?;
    let mut interaction = raw.interaction(&target, &session.base)?;
    if let Interaction::Create { draft, .. } | Interaction::Update { draft, .. } = &mut interaction {
        draft.full_url = entry.full_url;
        if by_model {
            draft.body = labelled_as_model(std::mem::take(&mut draft.body));
        }
    }
    Ok((target, interaction))
}

/// The id that a created resource came with is not kept, so `Patient/7` must mean that entry and not this store's 7.
/// In a batch such a reference then resolves to nothing, which is better than to someone else.
fn link(steps: &mut [Step]) {
    let mut aliases = HashMap::new();
    for (at, (_, interaction)) in steps.iter_mut().flatten().enumerate() {
        let Interaction::Create { draft, .. } = interaction else { continue };
        let (kind, own) = (draft.of.name, format!("urn:chartgate:bundle-entry:{at}"));
        let url = draft.full_url.replace(own.clone());
        let in_url = url.as_ref().and_then(|url| Some(url.rsplit_once(&format!("{kind}/"))?.1.to_owned()));
        let named = in_url.or_else(|| draft.body.get("id")).map(|id| format!("{kind}/{id}"));
        for alias in url.into_iter().chain(named) {
            let known = aliases.entry(alias).or_insert_with(|| own.clone());
            if *known != own {
                *known = "urn:chartgate:several-entries".into();
            }
        }
    }
    for (_, interaction) in steps.iter_mut().flatten() {
        if let Interaction::Create { draft, .. } | Interaction::Update { draft, .. } = interaction {
            retarget(draft, |target| aliases.get(target).cloned());
        }
    }
}

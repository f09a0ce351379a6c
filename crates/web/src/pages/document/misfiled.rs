//! A document that does not belong in this record: recall it, move it, or erase it.

use axum::response::Response;
use chartgate_core::{DocumentId, Verdict};
use chartgate_gateway::{Action, DocumentView, Recall, Review};
use chartgate_server::{Problem, Result};
use maud::{Markup, html};

use crate::link::Link;
use crate::pages::documents;
use crate::parts::shell;
use crate::visit::{Visit, redirect};
use crate::words;

const CANDIDATES_MAX: usize = 5;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let view = visit.gateway.documents().get(&visit.caller, visit.fields.one("id")?)?;
    let (glance, document) = (visit.patient_of(&view.patient)?, &view.document);
    let action = |path| Link::to(path).with("id", document.id).with("version", view.version);
    let (name, has_custody) = (words::name(&glance.patient), visit.caller.patient.is_none());
    let content = html! {
        header.heading.minor {
            div {
                h2 { "Take " (words::title(document)) " out of this record" }
                p.muted { (documents::particulars(document)) @if let Some(named) = named(&view) { " · " (named) } }
            }
            a.button href=(Link::document(document.id)) { "Back to the document" }
        }
        div.choices {
            @if has_custody {
                (visit.form(action("/document/move"), "card padded stack", html! {
                    h3 { "Move it to the right patient" }
                    p { "It is compared with their name and date of birth, and nothing of it stays under " (name) "." }
                    (destination(visit, &view)?)
                    button.primary { "Move it" }
                }))
            }
            @if !document.recalled || !view.items.is_empty() {
                (visit.form(action("/document/recall"), "card padded stack", html! {
                    h3 { "Recall it" }
                    p {
                        "Results that rest on it alone leave the record. The file is kept, hidden from the patient, "
                        "and can be restored."
                    }
                    label.check {
                        input type="checkbox" name="reject" value="1" checked;
                        "Reject its rows, so that none waits for review"
                    }
                    button.danger { "Recall it" }
                }))
            }
            @if has_custody {
                (visit.form(action("/document/erase"), "card padded stack", html! {
                    h3 { "Erase it" }
                    p { "The file and everything that rests on it alone are destroyed. The rest of the record stays." }
                    label.check {
                        input type="checkbox" name="sure" value="1" required; "I know that this cannot be undone"
                    }
                    button.danger { "Erase it" }
                }))
            }
        }
    };
    shell::patient_page(visit, &glance, "/documents", "Misfiled document", content)
}

pub fn recall(visit: &Visit<'_>) -> Result<Response> {
    let (gateway, caller, id) = (visit.gateway, &visit.caller, visit.fields.one::<DocumentId>("id")?);
    let view = gateway.documents().get(caller, id)?;
    super::require_seen(visit, &view)?;
    let reject = |view: DocumentView| {
        let reason = || Some("its document does not belong in this record".into());
        let reviews =
            view.items.iter().map(|item| Review { entry: item.entry, action: Action::Reject, reason: reason() });
        gateway
            .reviews()
            .decide_all(caller, &Vec::from_iter(reviews.map(|review| (review, None))))?
            .into_iter()
            .try_for_each(|outcome| outcome.map(drop))
    };
    // A reviewer who is bound to the patient sees nothing of a recalled document, so theirs are rejected before.
    let (rejects, is_bound) = (visit.fields.has("reject"), caller.patient.is_some());
    let patient = visit.patient_of(&view.patient)?.patient;
    if rejects && is_bound {
        reject(view)?;
    }
    gateway.removals().recall(caller, &Recall::Document(id), true)?;
    if is_bound {
        return redirect(Link::of("/documents", patient.id()).with("done", "recalled"));
    } else if rejects {
        reject(gateway.documents().get(caller, id)?)?;
    }
    redirect(Link::document(id))
}

pub fn move_it(visit: &Visit<'_>) -> Result<Response> {
    let (fields, to) = (&visit.fields, visit.fields.required("to")?);
    if !fields.has("new")
        && !visit.gateway.patients().get(&visit.caller, to)?.is_some_and(|known| known.details.established)
    {
        return Err(Problem::invalid("no patient has this identifier; correct it, or tick the box to add them"));
    }
    let moved =
        visit.gateway.removals().move_document(&visit.caller, fields.one("id")?, to, fields.parsed("version")?)?;
    redirect(Link::document(moved.document).with("moved", moved.recheck.count(Verdict::Admit)))
}

pub fn erase(visit: &Visit<'_>) -> Result<Response> {
    let id = visit.fields.one("id")?;
    if !visit.fields.has("sure") {
        return Err(Problem::invalid("erasing cannot be undone; tick the box to go on"));
    }
    let patient = visit.gateway.documents().get(&visit.caller, id)?.patient;
    visit.gateway.removals().erase_document(&visit.caller, id, visit.fields.parsed("version")?)?;
    redirect(Link::of("/documents", &patient).with("done", "erased"))
}

/// Whom the report is about, by its own account.
pub fn named(view: &DocumentView) -> Option<String> {
    let names = Vec::from_iter(view.report.identity.people.iter().filter_map(|person| person.name.as_deref()));
    (!names.is_empty()).then(|| format!("It names {}", names.join(" and ")))
}

/// Offers the patients who have the name on the report.
fn destination(visit: &Visit<'_>, view: &DocumentView) -> Result<Markup> {
    let mut candidates = Vec::new();
    for name in view.report.identity.people.iter().filter_map(|person| person.name.as_deref()) {
        let words = name.replace(|letter: char| !letter.is_alphabetic(), " ");
        candidates.extend(visit.gateway.patients().search(&visit.caller, &words, None, CANDIDATES_MAX)?.patients);
    }
    candidates.retain(|other| other.patient.id() != view.patient);
    let only = if let [only] = &candidates[..] { Some(only.patient.id()) } else { None };
    Ok(html! {
        label { "Their identifier" input name="to" value=[only] list="patients" required maxlength="200"; }
        datalist #patients { @for other in &candidates { option value=(other.patient.id()) {} } }
        @for other in &candidates { small { (words::name(&other.patient)) " · " (shell::particulars(&other.patient)) } }
        label.check { input type="checkbox" name="new" value="1"; "They are a new patient" }
    })
}

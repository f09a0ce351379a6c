//! Questions about a block or a column, each beside its picture, and the replies that are remembered for laboratories.

use axum::response::Response;
use chartgate_core::{QuestionView, StoredReply, describe_reply};
use chartgate_evidence::{About, Reply};
use chartgate_gateway::{DocumentView, QuestionReply, RememberedReply};
use chartgate_server::Result;
use maud::{Markup, html};

use super::questions;
use crate::link::Link;
use crate::parts::sheet::Sheet;
use crate::parts::shell::{self, Section};
use crate::parts::{Tone, chip, empty};
use crate::visit::{Visit, malformed, redirect};
use crate::words;

/// How much of the page is shown above and below a block, in points.
const CONTEXT: f32 = 30.0;
/// Offered as the reviewer types. Any other is kept as it is written.
const SPECIMENS: [&str; 8] =
    ["serum", "plasma", "blood", "urine", "cerebrospinal fluid", "body fluid", "stool", "saliva"];

/// One question with its picture. `action` is [`reply`]'s address, with whatever leads back to the page that asks.
pub fn question(visit: &Visit<'_>, view: &DocumentView, asked: &QuestionView, action: &Link) -> Markup {
    let action = action.clone().with("id", view.document.id).with("version", view.version).with("question", &asked.id);
    let (given, rows) = (asked.answer.as_ref(), words::count(asked.rows.len(), "row"));
    let laboratory = view.document.reading.laboratory.as_ref();
    let laboratory = laboratory.filter(|_| asked.can_be_remembered && visit.caller.patient.is_none());
    let content = html! {
        div {
            h3 { (asked.text) }
            p {
                @match given {
                    None => { "Until you answer, " (rows) " will stay out of the record." }
                    Some(_) => "The results that were recorded from these rows change with the reply.",
                }
            }
            @if let Some(name) = laboratory {
                label.check {
                    input type="checkbox" name="remember" value="1"
                        checked[given.is_none_or(|given| given.remembered.is_some())];
                    "Also for all other reports from " (name)
                }
            }
            (choices(&asked.id, given.map(|given| &given.reply)))
        }
        (picture(view, asked))
    };
    let form = visit.form(action, "question block", content);
    html! {
        @match given {
            None => (form),
            Some(given) => details.card.drawer.answered {
                summary { (subject(asked.about, &asked.words)) ": " (origin(given)) }
                (form)
                @if given.remembered.is_some() && visit.caller.patient.is_none() {
                    p.padded { a href="/replies" { "All remembered replies" } }
                }
            },
        }
    }
}

pub fn reply(visit: &Visit<'_>) -> Result<Response> {
    let (id, fields) = (visit.fields.one("id")?, &visit.fields);
    let question = fields.required("question")?.to_owned();
    let reply = QuestionReply {
        question,
        reply: chosen(visit)?,
        remember: fields.has("remember"),
        version: fields.parsed("version")?,
    };
    let replied = visit.gateway.documents().reply(&visit.caller, id, &reply)?;
    redirect(questions::with_outcome(questions::back(visit, id), &replied.recheck))
}

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let all = visit.gateway.documents().remembered_replies(&visit.caller)?;
    let content = html! {
        header.heading {
            div {
                h1 { "Remembered replies" }
                p.muted { "A laboratory’s reports follow these without asking, whoever the patient is." }
            }
        }
        (questions::outcome(visit)?)
        @if all.is_empty() {
            (empty("No reply is remembered", html! {
                p { "When you answer a report’s question about a heading or a column, the reply appears here." }
            }))
        }
        @for one in &all { (remembered(visit, one)) }
    };
    shell::page(visit, Section::Review, "Remembered replies", content)
}

pub fn change(visit: &Visit<'_>) -> Result<Response> {
    let reply = if visit.fields.has("forget") { None } else { Some(chosen(visit)?) };
    let revisited =
        visit.gateway.documents().change_remembered_reply(&visit.caller, visit.fields.one("id")?, reply.as_ref())?;
    redirect(questions::with_outcome(Link::to("/replies"), &revisited))
}

/// `The rows under “Drain output”`.
pub fn subject(about: About, words: &str) -> String {
    match (about, words) {
        (About::Block, _) => format!("The rows under “{words}”"),
        (About::Column, "") => "The column with no title".into(),
        (About::Column, _) => format!("The column “{words}”"),
    }
}

fn remembered(visit: &Visit<'_>, one: &RememberedReply) -> Markup {
    let content = html! {
        div {
            h2 {
                @match one.laboratory.as_ref().zip(one.words.as_ref()) {
                    Some((laboratory, words)) => { (laboratory) " · " (subject(one.about, words)) }
                    None => "No stored report uses this reply",
                }
            }
            p {
                strong { (words::label(&one.reply.as_ref().map_or("forgotten".into(), describe_reply))) }
                " · " (one.by) ", " (words::moment(one.at)) " · " (words::count(one.documents as usize, "report"))
                @if let Some(example) = one.example { " · " a href=(Link::document(example)) { "See one" } }
            }
            @if one.outdated > 0 {
                p {
                    (chip(Tone::Bad, format!("Not yet applied to {}", words::count(one.outdated as usize, "report"))))
                    " Save it again to finish."
                }
            }
            (choices(&one.id.to_string(), one.reply.as_ref()))
        }
        button.danger name="forget" value="1" { "Forget it" }
    };
    visit.form(Link::to("/replies").with("id", one.id), "question plain", content)
}

fn choices(id: &str, given: Option<&Reply>) -> Markup {
    let specimen = if let Some(Reply::Results { specimen }) = given { specimen.as_deref() } else { None };
    let list = format!("specimens-{id}");
    html! {
        div.buttons {
            input name="specimen" list=(list) value=[specimen] aria-label="Specimen" placeholder="Specimen (optional)";
            datalist id=(list) { @for specimen in SPECIMENS { option value=(specimen) {} } }
            button name="reply" value="results" { "Yes, results" }
            button name="reply" value="not-results" { "No, not results" }
        }
    }
}

fn chosen(visit: &Visit<'_>) -> Result<Reply> {
    let results = Reply::Results { specimen: visit.fields.get("specimen").map(str::to_owned) };
    let reply = visit.fields.choice("reply", [("results", results), ("not-results", Reply::NotResults)])?;
    reply.ok_or_else(|| malformed("reply"))
}

fn origin(given: &StoredReply) -> String {
    let place = if given.inherited { " of another report from this laboratory" } else { "" };
    format!("{}, as {} said{place}", describe_reply(&given.reply), given.by)
}

/// The heading or title with the rows that it holds on that page.
fn picture(view: &DocumentView, asked: &QuestionView) -> Markup {
    let rows = asked.rows.iter().filter(|row| row.page == asked.page);
    let block = rows.fold(asked.bounds, |all, row| all.union(&row.bounds));
    let link = Link::document(view.document.id).with("page", asked.page);
    let sheet = Sheet::of(view.document.id, &view.report, asked.page);
    html! { @if let Some(sheet) = sheet { (sheet.crop(block, Some(asked.bounds), CONTEXT, &link)) } }
}

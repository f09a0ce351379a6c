//! A document's page, with each row outlined by what became of it.

use std::collections::{BTreeSet, HashMap};

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, VARY};
use axum::response::{IntoResponse, Response};
use chartgate_core::{Asked, Claim, Content, DocumentId, FactView, Kind, RowKey, State, Write};
use chartgate_evidence::Row;
use chartgate_gateway::{Action, DocumentView, Error, Recall, Review};
use chartgate_server::Result;
use maud::{Markup, html};

use super::{documents, questions, replies};
use crate::link::Link;
use crate::parts::sheet::{Sheet, outline};
use crate::parts::{Tone, chip, editor, notice, result, shell};
use crate::visit::{Visit, redirect};
use crate::words;

/// Sharp on a dense screen at the width of a crop.
const DPI: u32 = 170;
/// Pages are listed this far on each side of the one that is shown.
const PAGER_REACH: u32 = 4;

#[derive(Clone, Copy)]
enum Fate<'a> {
    Admitted(&'a FactView),
    Held(u64),
    Retired(&'a FactView),
    /// It was rejected, or nothing proposed it.
    Unrecorded,
}

struct Line<'a> {
    row: &'a Row,
    key: u64,
    fate: Fate<'a>,
}

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let view = visit.gateway.document(&visit.caller, visit.fields.one("id")?)?;
    let (glance, document) = (visit.patient_of(&view.patient)?, &view.document);
    let (number, chosen) = (visit.fields.parsed("page")?.unwrap_or(1), visit.fields.parsed::<u64>("row")?);
    let sheet = Sheet::of(document.id, &view.report, number).ok_or(Error::NotFound("page"))?;
    let lines = lines(&view, number);
    let unread: Vec<_> = view.report.unread.iter().filter(|line| line.page == number).collect();
    let outlines = html! {
        @for line in &unread { (outline(line.bounds, "unread")) }
        @for line in &lines {
            @let is_main = !line.row.earlier && line.row.repeats.is_none();
            a href=(Link::row(document.id, number, line.key)) tabindex="-1" data-swap {
                (outline(if is_main { line.row.boxes.row } else { line.row.boxes.value }, line.fate.class()))
            }
        }
        @for line in lines.iter().filter(|line| Some(line.key) == chosen) {
            (outline(line.row.boxes.value, "cell chosen"))
        }
    };
    let unrecorded = lines.iter().find(|line| Some(line.key) == chosen && matches!(line.fate, Fate::Unrecorded));
    let by_hand = view.facts.iter().filter(|fact| {
        fact.fact.is_current()
            && fact
                .fact
                .supports()
                .iter()
                .any(|support| support.document() == Some(document.id) && support.row().is_none())
    });
    let content = html! {
        header.heading.minor {
            div {
                h2 { (words::title(document)) }
                p.muted { (documents::particulars(document)) " · Filed by " (document.filed_by.source) }
            }
            div.buttons {
                (pager(&view, number)) a.button href=(Link::to("/document/original").with("id", document.id)) {
                    "Original file"
                }
            }
        }
        (questions::outcome(visit)?)
        (questions::ask(visit, &view, &glance.patient, Link::to("/document/settle")))
        @for asked in Asked::all(&view.report, Some(document)) {
            (replies::question(visit, &view, &asked, &Link::to("/document/reply").with("page", number)))
        }
        @for finding in view.report.findings.iter().filter(|finding|
            finding.is(&chartgate_evidence::layout::codes::PAGE_DAMAGED)) {
            (notice(Tone::Caution, html! { (words::sentence(&finding.message)) }))
        }
        (scans(visit, document.id, number, &lines))
        div.document {
            figure {
                figcaption.legend { span.admitted { "Admitted" } span.held { "Held" } span.unread { "Not recorded" }
                    @if !sheet.page.hidden.is_empty() { span { "Text that a person cannot see was ignored" } } }
                div.paper tabindex="0" role="group" aria-label="The page" { (sheet.whole(outlines)) }
            }
            aside.card aria-label="Results on this page" {
                @if lines.is_empty() && unread.is_empty() { p.muted.padded { "No result was read on this page." } }
                ul.rows.dense {
                    @for line in &lines { (line.entry(document.id, glance.patient.id(), chosen)) }
                    @for fact in by_hand {
                        li {
                            div {
                                a.cover href=(Link::why(fact.fact.id())) { (fact.fact.content().name()) }
                                small { "Entered by a reviewer" }
                            }
                            span { (result::amount(fact.fact.content())) }
                        }
                    }
                    @for line in &unread { li { div.muted { (line.text) } (chip(Tone::Plain, "Not read")) } }
                }
                (adder(visit, &view, number, unrecorded.map(|line| line.row)))
                @if !document.recalled {
                    details.drawer {
                        summary { "Recall this document" }
                        (visit.form(Link::to("/document/recall").with("id", document.id), "stack", html! {
                            p {
                                "For a report that is misfiled or void. "
                                "Results that rest on it alone leave the record and wait for review."
                            }
                            button.danger { "Recall it" }
                        }))
                    }
                }
            }
        }
    };
    shell::patient_page(visit, &glance, "/documents", "Document", content)
}

pub fn image(visit: &Visit<'_>) -> Result<Response> {
    let png = visit.gateway.page_image(&visit.caller, visit.fields.one("id")?, visit.fields.one("page")?, DPI)?;
    // Every crop of a page is this one picture, so the browser keeps it for a while, and for this session alone.
    Ok(([(CONTENT_TYPE, "image/png"), (CACHE_CONTROL, "private, max-age=900"), (VARY, "Cookie")], png).into_response())
}

pub fn add_row(visit: &Visit<'_>) -> Result<Response> {
    let (id, patient) = (visit.fields.one::<DocumentId>("id")?, visit.patient()?.patient);
    let blank = Write { document: Some(id.to_string()), ..Write::new(patient.id(), editor::blank(Kind::Lab)) };
    let write = editor::typed(&blank, &visit.fields)?;
    let decision = visit.gateway.enter(&visit.caller, &write, visit.fields.get("reason"))?;
    redirect(decision.fact.map_or(Link::document(id), Link::why))
}

pub fn recall(visit: &Visit<'_>) -> Result<Response> {
    let id = visit.fields.one("id")?;
    visit.gateway.recall(&visit.caller, &Recall::Document(id), true)?;
    redirect(Link::document(id))
}

/// Rejects everything that waits on a document, and gives those items.
pub fn turn_down(visit: &Visit<'_>, id: DocumentId) -> Result<Vec<u64>> {
    let reject =
        |entry| Review { entry, action: Action::Reject, reason: Some("the document is not this patient's".into()) };
    let entries: Vec<_> = visit.gateway.document(&visit.caller, id)?.items.iter().map(|item| item.entry).collect();
    for outcome in visit.gateway.review_all(&visit.caller, &entries.iter().copied().map(reject).collect::<Vec<_>>())? {
        outcome?;
    }
    Ok(entries)
}

fn lines(view: &DocumentView, page: u32) -> Vec<Line<'_>> {
    // Later inserts win: a current fact over a held write over a retired fact.
    let mut fates = HashMap::new();
    let keys = |fact: &FactView| -> Vec<RowKey> {
        let own = fact.fact.supports().iter().filter(|support| support.document() == Some(view.document.id));
        own.filter_map(|support| Some(support.row()?.key)).collect()
    };
    let (current, retired): (Vec<_>, Vec<_>) = view.facts.iter().partition(|fact| fact.fact.is_current());
    fates
        .extend(retired.into_iter().flat_map(|fact| keys(fact).into_iter().map(move |key| (key, Fate::Retired(fact)))));
    fates.extend(view.items.iter().filter_map(|item| {
        Some((item.held().filter(|held| held.about_row)?.row.as_ref()?.key, Fate::Held(item.entry)))
    }));
    fates.extend(
        current.into_iter().flat_map(|fact| keys(fact).into_iter().map(move |key| (key, Fate::Admitted(fact)))),
    );
    let rows = &view.report.rows;
    let lines = rows.iter().filter(|row| row.page == page).map(|row| {
        let key = view.document.reading.key_of(row.repeats.and_then(|index| rows.get(index)).unwrap_or(row));
        Line { row, key: key.0, fate: fates.get(&key).copied().unwrap_or(Fate::Unrecorded) }
    });
    lines.collect()
}

impl Fate<'_> {
    fn class(self) -> &'static str {
        match self {
            Self::Admitted(_) => "admitted",
            Self::Held(_) => "held",
            Self::Retired(_) | Self::Unrecorded => "unread",
        }
    }
}

impl Line<'_> {
    fn entry(&self, document: DocumentId, patient: &str, chosen: Option<u64>) -> Markup {
        let (printed, is_chosen) = (Content::Lab(Claim::from_row(self.row)), chosen == Some(self.key));
        html! {
            li class=(self.fate.class()) aria-current=[is_chosen.then_some("true")] {
                div {
                    a.cover href=(Link::row(document, self.row.page, self.key)) data-swap { (printed.name()) }
                    @if self.row.earlier { small { (words::date_of(&printed)) } }
                    @if matches!(self.fate, Fate::Admitted(view) if view.fact.primary().is_as_printed()) {
                        small { "As printed, with no test code" }
                    }
                    @match self.fate {
                        Fate::Admitted(view) if view.fact.primary().overridden.is_some() => {
                            small {
                                a href=(Link::why(view.fact.id())) { "Recorded as " (view.fact.content().detail()) }
                            }
                        }
                        Fate::Admitted(view) if view.fact.primary().is_unconfirmed_scan() => {
                            small {
                                a href=(Link::why(view.fact.id())) { "Unconfirmed" }
                                @for read in [Some(words::range(&self.row.ref_low, &self.row.ref_high)),
                                    self.row.flag.clone()].into_iter().flatten().filter(|read| !read.is_empty()) {
                                    " · " (read)
                                }
                            }
                        }
                        Fate::Admitted(view) => {
                            @if is_chosen {
                                small {
                                    a href=(Link::why(view.fact.id())) { "Why it is here" } " · "
                                    a href=(Link::of("/trend", patient).with("test", &view.fact.meaning().series)) {
                                        "Trend"
                                    }
                                }
                            }
                        }
                        Fate::Held(_) | Fate::Unrecorded if self.row.question.is_some() => {
                            small { "Waits for the question" }
                        }
                        Fate::Held(entry) => small { a href=(Link::item(entry)) { "Held: review it" } },
                        Fate::Retired(view) => small {
                            a href=(Link::why(view.fact.id())) {
                                (if matches!(view.fact.state(), State::Superseded { .. }) {
                                    "Superseded"
                                } else { "Withdrawn" })
                            }
                        },
                        Fate::Unrecorded => small {
                            "Not recorded" @if is_chosen { ". Record it below, if it is a result." }
                        },
                    }
                }
                span { (result::amount(&printed)) }
            }
        }
    }
}

fn pager(view: &DocumentView, shown: u32) -> Markup {
    let numbers = view.report.pages.iter().map(|page| page.number);
    let last = numbers.clone().max().unwrap_or(1);
    html! {
        @if last > 1 {
            nav.switch aria-label="Pages" {
                @for number in numbers.filter(|number| [1, last].contains(number) || number.abs_diff(shown) <=
                    PAGER_REACH) {
                    a href=(Link::document(view.document.id).with("page", number)) data-swap
                        aria-current=[(number == shown).then_some("page")] {
                        @if number == shown { "Page " } (number)
                    }
                }
            }
        }
    }
}

/// Offers to confirm, at once, the results on this page that were read by OCR.
fn scans(visit: &Visit<'_>, document: DocumentId, page: u32, lines: &[Line<'_>]) -> Markup {
    let unconfirmed = lines.iter().filter_map(|line| match line.fate {
        Fate::Admitted(view) if view.fact.primary().is_unconfirmed_scan() => Some(view.fact.id()),
        _ => None,
    });
    let facts: BTreeSet<_> = unconfirmed.collect();
    let action = Link::to("/fact/confirm").with("document", document).with("page", page).each("id", &facts);
    html! {
        @if !facts.is_empty() {
            (visit.form(action, "question", html! {
                div {
                    h3 { "Does the list agree with the scan?" }
                    p {
                        "This page was read by OCR. "
                        "Until you confirm its results, they are in no trend, export or reminder."
                    }
                }
                button { "Yes, confirm " (words::count(facts.len(), "result")) }
            }))
        }
    }
}

/// `row` is one that was read and is not in the record, to start from.
fn adder(visit: &Visit<'_>, view: &DocumentView, page: u32, row: Option<&Row>) -> Markup {
    let collected = view.report.dates.collected.map(|date| date.to_string());
    let write = Write::new(
        &view.patient,
        Content::Lab(row.map_or(Claim { page: Some(page), collected, ..Claim::default() }, Claim::from_row)),
    );
    html! {
        details.drawer open[row.is_some()] {
            summary { "Add a missed result" }
            (visit.form(Link::of("/document", &view.patient).with("id", view.document.id), "stack", html! {
                (editor::inputs(&write, None))
                label { "Reason, kept with the override" input name="reason" value="Typed from the page" required; }
                button.primary { "Record it" }
            }))
        }
    }
}

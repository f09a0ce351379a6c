//! The head of the queue, grouped by document and cause.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use chartgate_core::{DocumentId, Finding, codes};
use chartgate_gateway::{Item, Priority, Proposer};
use chartgate_server::Result;
use maud::{Markup, html};

use super::within;
use crate::link::Link;
use crate::pages::replies;
use crate::parts::{Tone, chip, key};
use crate::visit::Visit;
use crate::words;

const ITEMS_LISTED: usize = 50;

pub struct Queue {
    /// In the order of their first items. None is empty.
    groups: Vec<Vec<Item>>,
    next: Option<String>,
    /// Keeps the last decision, so that it can still be undone after a skip.
    here: Link,
    start: Link,
}

/// The finding that holds an item.
pub fn cause(item: &Item) -> Option<&Finding> {
    item.findings.iter().find(|finding| finding.blocks()).or(item.findings.first())
}

/// The id of the question that holds a row which the reader put forward.
pub fn question_of(item: &Item) -> Option<&str> {
    item.held().filter(|held| held.proposer == Proposer::Reader)?.row.as_ref()?.question.as_deref()
}

pub fn title(item: &Item) -> String {
    if question_of(item).is_some() {
        return "Question".into();
    }
    let Some(finding) = cause(item) else { return "Held".into() };
    if finding.is(&codes::IDENTITY_SEVERAL) { "Several people".into() } else { words::label(&finding.code) }
}

pub fn document_of(item: &Item) -> Option<DocumentId> {
    item.held()?.document
}

pub fn urgency(item: &Item) -> Markup {
    html! {
        @match item.priority {
            Priority::Critical => (chip(Tone::Bad, "Critical")),
            Priority::Conflict => (chip(Tone::Caution, "Conflict")),
            Priority::Routine => {}
        }
    }
}

impl Queue {
    pub fn load(visit: &Visit<'_>) -> Result<Self> {
        let (patient, cursor) = (visit.fields.get("patient"), visit.fields.get("cursor"));
        let mut page = visit.gateway.queue(&visit.caller, patient, cursor, ITEMS_LISTED)?;
        if page.items.is_empty() && cursor.is_some() {
            page = visit.gateway.queue(&visit.caller, patient, None, ITEMS_LISTED)?;
        }
        let mut groups: Vec<Vec<Item>> = Vec::new();
        for item in page.items {
            // One item stands for all the rows of a question.
            if groups.iter().flatten().any(|other| share_a_question(other, &item)) {
                continue;
            }
            match groups.iter_mut().find(|group| belong_together(&group[0], &item)) {
                Some(group) => group.push(item),
                None => groups.push(vec![item]),
            }
        }
        let here = within(visit, "/review").each("decided", visit.fields.each::<u64>("decided")?);
        Ok(Self { groups, next: page.next, here, start: Link::to("/review").each("patient", patient) })
    }

    pub fn first(&self) -> Option<u64> {
        self.entries().next()
    }

    pub fn group_of(&self, entry: u64) -> Option<&[Item]> {
        self.groups.iter().find(|group| group.iter().any(|item| item.entry == entry)).map(Vec::as_slice)
    }

    pub fn after(&self, entry: u64) -> Option<u64> {
        self.entries().skip_while(|other| *other != entry).nth(1)
    }

    pub fn link(&self, entry: u64) -> Link {
        self.here.clone().with("item", entry)
    }

    /// Moves on without deciding.
    pub fn steps(&self, entry: u64) -> Markup {
        let before = self.entries().take_while(|other| *other != entry).last();
        let next = self.after(entry).map(|next| self.link(next)).or_else(|| self.later());
        let next = next.or_else(|| self.first().filter(|first| *first != entry).map(|first| self.link(first)));
        html! {
            div.buttons {
                @if let Some(before) = before {
                    a.button.quiet href=(self.link(before)) data-swap data-key="k" { "Previous " (key("K")) }
                }
                @if let Some(next) = next { a.button.quiet href=(next) data-swap data-key="j" { "Skip " (key("J")) } }
            }
        }
    }

    /// Has the browser fetch the next item's page, so that its crop is there at once.
    pub fn next_picture(&self, entry: u64) -> Markup {
        let next = self.groups.iter().flatten().skip_while(|item| item.entry != entry).nth(1).and_then(Item::held);
        let page = next.and_then(|held| Some(Link::picture(held.document?, held.row.as_ref()?.page)));
        html! { @if let Some(page) = page { img src=(page) alt="" hidden; } }
    }

    pub fn list(&self, visit: &Visit<'_>, current: u64) -> Result<Markup> {
        let mut places = HashMap::new();
        for item in self.groups.iter().map(|group| &group[0]) {
            if let Entry::Vacant(place) = places.entry((&item.patient, document_of(item))) {
                let name = words::name(&visit.patient_of(&item.patient)?.patient).to_owned();
                let document =
                    document_of(item).map(|id| visit.gateway.document_details(&visit.caller, id)).transpose()?;
                place.insert(document.map_or(name.clone(), |document| format!("{name} · {}", words::title(&document))));
            }
        }
        Ok(html! {
            nav.queue #queue aria-label="Queue" {
                header {
                    h1 { "Review" }
                    @if visit.fields.has("patient") && visit.caller.patient.is_none() {
                        a href="/review" { "All patients" }
                    }
                }
                @for group in &self.groups {
                    section {
                        h2 { (title(&group[0])) " " (urgency(&group[0])) }
                        small {
                            @if let Some(place) = places.get(&(&group[0].patient, document_of(&group[0]))) { (place) }
                        }
                        @for item in group {
                            a href=(self.link(item.entry)) data-swap
                                aria-current=[(item.entry == current).then_some("true")] {
                                @match item.held() {
                                    Some(_) if question_of(item).is_some() => span { (subject(visit, item)?) },
                                    Some(held) => {
                                        span { (held.write.content.name()) }
                                        span.muted { (held.write.content.detail()) }
                                    }
                                    None => span {
                                        @if let Some(finding) = cause(item) { (words::sentence(&finding.message)) }
                                    },
                                }
                            }
                        }
                    }
                }
                @if let Some(later) = self.later() { a.button href=(later) data-swap { "Later items" } }
            }
        })
    }

    fn entries(&self) -> impl Iterator<Item = u64> {
        self.groups.iter().flatten().map(|item| item.entry)
    }

    fn later(&self) -> Option<Link> {
        self.next.as_ref().map(|cursor| self.start.clone().with("cursor", cursor))
    }
}

/// What an item's question is about.
fn subject(visit: &Visit<'_>, item: &Item) -> Result<String> {
    let all = document_of(item).map(|id| visit.gateway.questions(&visit.caller, id)).transpose()?.unwrap_or_default();
    let asked = all.iter().find(|asked| Some(asked.id.as_str()) == question_of(item));
    Ok(asked.map(|asked| replies::subject(asked.about, &asked.words)).unwrap_or_default())
}

fn share_a_question(a: &Item, b: &Item) -> bool {
    question_of(a).is_some() && (document_of(a), question_of(a)) == (document_of(b), question_of(b))
}

/// A conflict stands alone, since each has its own two sides, and so does a question.
fn belong_together(a: &Item, b: &Item) -> bool {
    let code = |item| cause(item).map(|finding| &finding.code);
    a.priority != Priority::Conflict
        && question_of(a).or(question_of(b)).is_none()
        && (a.priority, &a.patient, document_of(a), code(a)) == (b.priority, &b.patient, document_of(b), code(b))
}

//! The head of the queue, grouped by document and cause.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::slice::from_ref;

use chartgate_core::{Document, DocumentId, Finding, codes};
use chartgate_evidence::layout::codes::NUMBER_AMBIGUOUS;
use chartgate_gateway::{Item, Priority, Proposer};
use chartgate_server::Result;
use maud::{Markup, html};

use super::deciding::Seen;
use super::within;
use crate::link::Link;
use crate::pages::replies;
use crate::parts::{Tone, chip, key};
use crate::visit::Visit;
use crate::words;

const ITEMS_LISTED: usize = 50;
/// A question's rows take one line, so the list reads on to fill itself, this many times at most.
const READS_MAX: usize = 6;

pub struct Queue {
    /// In the order of their first items.
    groups: Vec<Group>,
    documents: HashMap<DocumentId, Document>,
    next: Option<String>,
    /// Keeps the last decision, so that it can still be undone after a skip.
    here: Link,
    start: Link,
}

struct Group {
    /// Never empty.
    items: Vec<Item>,
    /// They all wait for one answer, and are listed as that.
    question: Option<Question>,
}

#[derive(PartialEq)]
enum Question {
    Document(&'static str),
    /// About a block or a column, by its id.
    Rows(String),
}

/// The finding that holds an item.
pub fn cause(item: &Item) -> Option<&Finding> {
    item.findings.iter().find(|finding| finding.blocks()).or(item.findings.first())
}

pub fn title(item: &Item) -> String {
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
        let mut page = visit.gateway.reviews().queue(&visit.caller, patient, cursor, ITEMS_LISTED)?;
        if page.items.is_empty() && cursor.is_some() {
            page = visit.gateway.reviews().queue(&visit.caller, patient, None, ITEMS_LISTED)?;
        }
        let here = within(visit, "/review").each("decided", visit.fields.each::<Seen>("decided")?);
        let start = Link::to("/review").each("patient", patient);
        let mut queue = Self { groups: Vec::new(), documents: HashMap::new(), next: page.next, here, start };
        queue.add(visit, page.items)?;
        for _ in 1..READS_MAX {
            let Some(cursor) = queue.next.as_deref().filter(|_| queue.entries().count() < ITEMS_LISTED / 2) else {
                break;
            };
            let page = visit.gateway.reviews().queue(&visit.caller, patient, Some(cursor), ITEMS_LISTED)?;
            queue.next = page.next;
            queue.add(visit, page.items)?;
        }
        Ok(queue)
    }

    fn add(&mut self, visit: &Visit<'_>, items: Vec<Item>) -> Result<()> {
        for item in items {
            let document = match document_of(&item).map(|id| self.documents.entry(id)) {
                Some(Entry::Occupied(known)) => Some(&*known.into_mut()),
                Some(Entry::Vacant(place)) => {
                    let document = visit.gateway.documents().details(&visit.caller, *place.key())?;
                    Some(&*place.insert(document))
                }
                None => None,
            };
            let question = document.and_then(|document| Question::holding(&item, document));
            match self.groups.iter_mut().find(|group| group.question == question && group.takes(&item)) {
                Some(group) => group.items.push(item),
                None => self.groups.push(Group { items: vec![item], question }),
            }
        }
        Ok(())
    }

    pub fn first(&self) -> Option<u64> {
        self.entries().next()
    }

    pub fn group_of(&self, entry: u64) -> Option<&[Item]> {
        self.groups.iter().map(|group| &group.items[..]).find(|items| items.iter().any(|item| item.entry == entry))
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
        let next = self.listed().skip_while(|item| item.entry != entry).nth(1).and_then(Item::held);
        let page = next.and_then(|held| Some(Link::picture(held.document?, held.row.as_ref()?.page)));
        html! { @if let Some(page) = page { img src=(page) alt="" hidden; } }
    }

    pub fn list(&self, visit: &Visit<'_>, current: u64) -> Result<Markup> {
        let mut names = HashMap::new();
        for item in self.groups.iter().map(|group| &group.items[0]) {
            if let Entry::Vacant(place) = names.entry(&item.patient) {
                place.insert(words::name(&visit.patient_of(&item.patient)?.patient).to_owned());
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
                    @let first = &group.items[0];
                    section {
                        h2 { @if group.question.is_some() { "Question" } @else { (title(first)) } " " (urgency(first)) }
                        small {
                            @if let Some(name) = names.get(&first.patient) { (name) }
                            @if let Some(document) = document_of(first).and_then(|id| self.documents.get(&id)) {
                                " · " (words::title(document))
                            }
                        }
                        @for item in group.listed() {
                            @let stands_for = group.question.as_ref().map_or(from_ref(item), |_| &group.items);
                            a href=(self.link(item.entry)) data-swap
                                aria-current=[stands_for.iter().any(|it| it.entry == current).then_some("true")] {
                                @match (&group.question, item.held()) {
                                    (Some(question), _) => {
                                        @let rows = stands_for.iter().map(|it| it.rows.unwrap_or(1) as usize).sum();
                                        span { (question.subject(visit, item)?) }
                                        span.muted { (words::count(rows, "row")) }
                                    }
                                    (None, Some(held)) => {
                                        span { (held.write.content.name()) }
                                        span.muted { (held.write.content.detail()) }
                                    }
                                    (None, None) => span {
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
        self.listed().map(|item| item.entry)
    }

    fn listed(&self) -> impl Iterator<Item = &Item> {
        self.groups.iter().flat_map(Group::listed)
    }

    fn later(&self) -> Option<Link> {
        self.next.as_ref().map(|cursor| self.start.clone().with("cursor", cursor))
    }
}

impl Group {
    fn listed(&self) -> &[Item] {
        if self.question.is_some() { &self.items[..1] } else { &self.items }
    }

    /// A conflict stands alone, since each has its own two sides.
    fn takes(&self, item: &Item) -> bool {
        let (own, code) = (&self.items[0], |item| cause(item).map(|finding| &finding.code));
        let is_alike = own.priority != Priority::Conflict && (own.priority, code(own)) == (item.priority, code(item));
        (&own.patient, document_of(own)) == (&item.patient, document_of(item)) && (self.question.is_some() || is_alike)
    }
}

impl Question {
    /// The one that must be answered first.
    fn holding(item: &Item, document: &Document) -> Option<Self> {
        let is_readers = item.held().is_some_and(|held| held.proposer != Proposer::Sender);
        if document.recalled {
            Some(Self::Document("A recalled report"))
        } else if !document.blocking_findings().is_empty() {
            Some(Self::Document("Whose report is it?"))
        } else if let Some(id) = item.question() {
            Some(Self::Rows(id.to_owned()))
        } else {
            let is_unsettled = is_readers && cause(item).is_some_and(|finding| finding.is(&NUMBER_AMBIGUOUS));
            is_unsettled.then_some(Self::Document("Which is the decimal mark?"))
        }
    }

    fn subject(&self, visit: &Visit<'_>, item: &Item) -> Result<String> {
        let id = match self {
            Self::Document(words) => return Ok((*words).into()),
            Self::Rows(id) => id,
        };
        let all = document_of(item)
            .map(|id| visit.gateway.documents().questions(&visit.caller, id))
            .transpose()?
            .unwrap_or_default();
        let asked = all.iter().find(|asked| asked.id == *id);
        Ok(asked.map(|asked| replies::subject(asked.about, &asked.words)).unwrap_or_default())
    }
}

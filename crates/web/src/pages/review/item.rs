//! One item: the claim beside its source, and the keys that decide it.

use chartgate_core::{Claim, Content, FactView, Finding, Kind, QuestionView, Write};
use chartgate_evidence::prose::Place;
use chartgate_gateway::{DocumentView, HeldWrite, Item, ItemView, Priority, Proposer, Subject};
use chartgate_server::Result;
use jiff::Timestamp;
use maud::{Markup, html};

use super::decided::closed;
use super::deciding::Seen;
use super::queue::{Queue, cause, document_of, title, urgency};
use super::within;
use crate::link::Link;
use crate::pages::questions::Questions;
use crate::pages::replies;
use crate::parts::sheet::{Sheet, cell};
use crate::parts::{Tone, editor, key, notice, prose, result};
use crate::visit::Visit;
use crate::words;

/// How much of the page is shown above and below a row, in points.
const CONTEXT: f32 = 38.0;

pub fn show(visit: &Visit<'_>, queue: &Queue, entry: u64) -> Result<Markup> {
    let ItemView { item, facts, quoted, undermined } = visit.gateway.reviews().item(&visit.caller, entry)?;
    let glance = visit.patient_of(&item.patient)?;
    let patient = &glance.patient;
    let document = document_of(&item).map(|id| visit.gateway.documents().get(&visit.caller, id)).transpose()?;
    let waited = Timestamp::now().duration_since(item.at).as_mins().try_into().unwrap_or(0);
    let source =
        document.as_ref().and_then(|view| crop(&item, view, CONTEXT).or_else(|| passage(quoted.as_ref()?, view)));
    // What holds the whole document is explained with its question.
    let asked = document
        .iter()
        .filter(|_| item.is_open())
        .flat_map(|view| view.document.blocking_findings())
        .collect::<Vec<_>>();
    let block =
        document.as_ref().filter(|_| item.is_open()).and_then(|view| Some(view).zip(open_question(&item, view)));
    let doubted = document.as_ref().filter(|view| !asked.is_empty() && !view.document.recalled);
    let is_only_asked = doubted.is_some() || (block.is_some() && item.question().is_some());
    let name = item.held().filter(|_| !is_only_asked).map(|held| held.write.content.name().to_owned());
    let name = name.unwrap_or_else(|| if is_only_asked { "Question".into() } else { title(&item) });
    let is_explained = |finding: &&Finding| (finding.blocks() || item.held().is_none()) && !asked.contains(finding);
    Ok(html! {
        article.item {
            header.heading.minor {
                div {
                    h2 { (name) " " (urgency(&item)) }
                    p.muted {
                        a href=(Link::of("/results", patient.id())) { (words::name(patient)) }
                        @if let Some(view) = &document {
                            " · " a href=(Link::document(view.document.id)) { (words::title(&view.document)) }
                        }
                        @if let Some(held) = item.held() { " · from " (held.source()) }
                        @if item.is_open() { " · waiting " (words::duration(waited)) }
                    }
                }
                (queue.steps(entry))
                (queue.next_picture(entry))
            }
            (closed(visit, &item)?)
            @if let Some(view) = document.as_ref().filter(|_| item.is_open()) {
                (Questions::new(visit, view, within(visit, "/document/settle").with("review", 1)).open(&glance))
            }
            @if let Some(head) = doubted.and_then(letterhead) { (head) }
            @if let Some((view, asked)) = block.as_ref().filter(|_| doubted.is_none()) {
                (replies::question(visit, view, asked, &within(visit, "/document/reply").with("review", 1)))
            }
            @if let Some(undermined) = undermined {
                (notice(Tone::Bad, html! { (words::sentence(&undermined.to_string())) }))
            }
            @if !is_only_asked {
                div.card {
                    div.reasons { @for finding in item.findings.iter().filter(is_explained) { (reason(finding)) } }
                    div.evidence {
                        @if let Some(source) = source { (source) }
                        @if let Some(held) = item.held() { (comparison(&item, held)) }
                        @if !facts.is_empty() { div.sides { @for view in &facts { (side(view)) } } }
                    }
                    @if item.is_open() { (controls(visit, queue, &item, &facts)) }
                }
            }
        }
    })
}

/// The row that a held write is about.
pub fn crop(item: &Item, view: &DocumentView, context: f32) -> Option<Markup> {
    let (row, id) = (item.held()?.row.as_ref()?, view.document.id);
    let marked = cell(&row.boxes, cause(item).and_then(|finding| finding.field.as_deref()));
    let link = Link::row(id, row.page, row.key.0);
    Some(Sheet::of(id, &view.report, row.page)?.crop(row.boxes.row, Some(marked), context, &link))
}

/// The top of the first page, where a report says whose it is.
fn letterhead(view: &DocumentView) -> Option<Markup> {
    Some(Sheet::of(view.document.id, &view.report, 1)?.top(&Link::document(view.document.id)))
}

/// The question that holds an item's row.
fn open_question(item: &Item, view: &DocumentView) -> Option<QuestionView> {
    let id = item.held()?.row.as_ref()?.question.as_ref()?;
    QuestionView::all(&view.report, Some(&view.document)).into_iter().find(|asked| asked.open && asked.id == *id)
}

/// What the page says, where taking that would differ from approving.
pub fn alternative(held: &HeldWrite) -> Option<&Claim> {
    held.page_says.as_ref().filter(|printed| held.write.content.lab() != Some(printed))
}

/// The lines of a letter that a quote runs over.
fn passage(place: &Place, view: &DocumentView) -> Option<Markup> {
    let lines = place.boxes.iter().copied().reduce(|all, line| all.union(&line))?;
    let link = Link::document(view.document.id).with("page", place.page);
    Some(Sheet::of(view.document.id, &view.report, place.page)?.crop(lines, None, CONTEXT, &link))
}

fn reason(finding: &Finding) -> Markup {
    html! {
        p {
            strong { (words::sentence(&finding.message)) }
            @if let Some(code) = words::explanation(finding) { small { (prose(code.meaning)) } }
        }
    }
}

fn comparison(item: &Item, held: &HeldWrite) -> Markup {
    let claimed = editor::fields(&held.write.content);
    let printed = alternative(held).map(|claim| editor::fields(&Content::Lab(claim.clone())));
    let is_doubted = |name: &str| {
        let fields =
            item.findings.iter().filter(|finding| finding.blocks()).filter_map(|finding| finding.field.as_deref());
        fields.map(|field| if field == "comparator" { "value" } else { field }).any(|field| field == name)
    };
    let is_shown = |index: usize, field: &editor::Field| {
        let either = !field.value.is_empty()
            || printed.as_ref().and_then(|printed| printed.get(index)).is_some_and(|other| !other.value.is_empty());
        is_doubted(field.name) || (either && field.name != "page")
    };
    let shown: Vec<_> = claimed.iter().enumerate().filter(|(index, field)| is_shown(*index, field)).collect();
    let heading = match held.proposer {
        Proposer::Sender => "Claimed",
        Proposer::Reader => "Read as",
        Proposer::Record => "Was recorded",
    };
    let status = held.write.status.filter(|_| held.write.kind() != Kind::Lab || held.proposer == Proposer::Sender);
    html! {
        table.comparison {
            thead {
                tr {
                    td {}
                    th scope="col" { (heading) }
                    @if printed.is_some() {
                        th scope="col" { (if held.about_row { "The page says" } else { "Nearest row" }) }
                    }
                }
            }
            tbody {
                @for (index, field) in shown {
                    tr.differs[is_doubted(field.name)] {
                        th scope="row" { (field.label) }
                        @for side in [field].into_iter().chain(printed.as_ref().and_then(|printed|
                            printed.get(index))) {
                            td {
                                @if side.value.is_empty() { span.muted { "—" } } @else if is_doubted(field.name) {
                                    mark { (side.shown()) }
                                } @else { (side.shown()) }
                            }
                        }
                    }
                }
                @if let Some(status) = status {
                    tr { th scope="row" { "Status" } td colspan="2" { (words::label(status.as_str())) } }
                }
                @if let Some(quote) = held.write.content.quote() {
                    tr.differs[is_doubted("quote")] { th scope="row" { "Quote" } td colspan="2" { q { (quote) } } }
                }
            }
        }
    }
}

fn side(view: &FactView) -> Markup {
    let (fact, support) = (&view.fact, view.fact.primary());
    html! {
        section {
            small {
                (if fact.is_current() { "In the record" } else { "No longer current" }) " · from " (support.source)
                " · fact " (fact.id())
            }
            h3 { a href=(Link::source(fact)) { (fact.content().name()) } }
            dl {
                @for field in editor::fields(fact.content()).iter().skip(1).filter(|field| !field.value.is_empty()) {
                    dt { (field.label) } dd { (field.shown()) }
                }
                dt { "Status" } dd { (words::label(view.status().as_str())) }
            }
            @if let Some((_, text)) = fact.content().lab().and_then(result::standing) { small { (text) } }
        }
    }
}

/// With as much as tells it from the others.
fn side_name(view: &FactView, all: &[FactView]) -> String {
    let content = view.fact.content();
    let twins =
        Vec::from_iter(all.iter().map(|other| other.fact.content()).filter(|it| it.to_string() == content.to_string()));
    match (twins.len(), content) {
        (1, Content::Allergy(_)) => format!("the allergy to {}", content.name()),
        (1, _) => content.to_string(),
        _ if twins.iter().filter(|twin| twin.date() == content.date()).count() == 1 => {
            format!("{content} ({})", words::date_of(content))
        }
        _ => format!("{content} (fact {})", view.fact.id()),
    }
}

fn controls(visit: &Visit<'_>, queue: &Queue, item: &Item, facts: &[FactView]) -> Markup {
    let action = within(visit, "/review").with("entry", Seen::of(item)).each("near", queue.after(item.entry));
    let group = queue.group_of(item.entry).filter(|group| group.len() > 1);
    let hint = match item.held().map(|held| held.document) {
        Some(Some(_)) => "Needed only to go against the page",
        Some(None) => "Optional",
        None if matches!(item.subject, Subject::Identity(_)) => "Optional",
        None => "Needed to withdraw a fact",
    };
    let buttons = html! {
        // As the form's first button, it keeps Enter in the reason from choosing a verdict.
        button hidden disabled {}
        div.buttons {
            @match &item.subject {
                Subject::Write(held) => {
                    @let takes = alternative(held).is_some();
                    // Only a row that the page bears out is offered as the obvious answer.
                    @let is_routine = !takes && held.about_row && item.priority != Priority::Conflict &&
                        !cause(item).is_some_and(|finding| finding.code.starts_with("identity-"));
                    @if takes {
                        button.primary[held.about_row] name="action" value="page" data-key="p" {
                            "Take the page’s value " (key("P"))
                        }
                    }
                    button.primary[is_routine] name="action" value="approve" data-key="a" {
                        (if takes { "Approve as claimed " } else { "Approve " }) (key("A"))
                    }
                    button name="action" value="reject" data-key="r" { "Reject " (key("R")) }
                }
                Subject::Identity(_) => {
                    button name="action" value="approve" data-key="a" { "The same person " (key("A")) }
                    button name="action" value="reject" data-key="r" { "Someone else " (key("R")) }
                }
                Subject::Conflict(_) => {
                    button name="action" value="approve" data-key="a" {
                        (match facts.len() { 0 | 1 => "Keep it ", 2 => "Keep both ", _ => "Keep all " }) (key("A"))
                    }
                    @for (index, view) in facts.iter().filter(|view| view.fact.is_current()).enumerate() {
                        button name="withdraw" value=(view.fact.id()) data-key=[(index == 0).then_some("r")] {
                            "Withdraw " (side_name(view, facts)) @if index == 0 { " " (key("R")) }
                        }
                    }
                }
            }
            @if let Some(group) = group {
                a.button.quiet href=(queue.link(item.entry).with("group", 1)) data-swap data-key="g" {
                    "All " (group.len()) " like this " (key("G"))
                }
            }
        }
        (editor::reason(hint, false))
    };
    html! {
        (visit.form(action.clone(), "verdicts", buttons))
        @if let Some(held) = item.held() { (corrector(visit, action, item, &held.write)) }
    }
}

fn corrector(visit: &Visit<'_>, action: Link, item: &Item, write: &Write) -> Markup {
    let doubted = cause(item)
        .and_then(|finding| finding.field.as_deref())
        .filter(|field| editor::fields(&write.content).iter().any(|own| own.name == *field));
    html! {
        details.drawer {
            summary data-key="e" { "Edit the values " (key("E")) }
            (visit.form(action.with("action", "correct"), "stack", html! {
                (editor::inputs(write, doubted.or(Some("value"))))
                (editor::reason("Needed only if the page does not bear the values out", false))
                button.primary { "Check and record " (key("Enter")) }
            }))
        }
    }
}

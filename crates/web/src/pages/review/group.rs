//! A group of items, each beside its row, to be decided at once. Only what is shown and ticked is decided.

use chartgate_core::Content;
use chartgate_gateway::Item;
use chartgate_server::Result;
use maud::{Markup, html};

use super::deciding::Seen;
use super::item::{alternative, crop};
use super::queue::{Queue, cause, document_of, title, urgency};
use super::within;
use crate::parts::{editor, key, prose, result};
use crate::visit::Visit;
use crate::words;

pub fn show(visit: &Visit<'_>, queue: &Queue, group: &[Item]) -> Result<Markup> {
    let first = &group[0];
    let patient = visit.patient_of(&first.patient)?.patient;
    let document = document_of(first).map(|id| visit.gateway.documents().get(&visit.caller, id)).transpose()?;
    let members = || group.iter().filter_map(|item| Some(item).zip(item.held()));
    let takes = members().all(|(_, held)| held.about_row && alternative(held).is_some());
    let content = html! {
        button hidden disabled {}
        ul.rows.members {
            @for (item, held) in members() {
                @let content = &held.write.content;
                li {
                    label.check {
                        input type="checkbox" name="entry" value=(Seen::of(item).to_string()) checked;
                        span {
                            (content.name()) " " (result::amount(content))
                            small { (particulars(content)) }
                            @if let Some(quote) = content.quote() { small { q { (quote) } } }
                            @if let Some(printed) = alternative(held) {
                                small { "The page says " mark { (Content::Lab(printed.clone())) } }
                            }
                            @for finding in item.findings.iter().filter(|finding| finding.blocks()).skip(1) {
                                small { (words::sentence(&finding.message)) }
                            }
                        }
                    }
                    @if let Some(crop) = document.as_ref().and_then(|view| crop(item, view, 7.0)) { (crop) }
                }
            }
        }
        div.verdicts {
            div.buttons {
                @if takes {
                    button.primary name="action" value="page" data-key="p" { "Take the page’s values " (key("P")) }
                }
                button name="action" value="approve" data-key="a" { "Approve the ticked " (key("A")) }
                button name="action" value="reject" data-key="r" { "Reject the ticked " (key("R")) }
            }
            (editor::reason("Needed only to go against the page", false))
        }
    };
    Ok(html! {
        article.item {
            header.heading.minor {
                div {
                    h2 { (title(first)) ": " (words::count(group.len(), "item")) " " (urgency(first)) }
                    p.muted {
                        (words::name(&patient)) @if let Some(view) = &document { " · " (words::title(&view.document)) }
                    }
                }
                a.button.quiet href=(queue.link(first.entry)) data-swap data-key="g" { "One at a time " (key("G")) }
            }
            div.card {
                @if let Some(code) = cause(first).and_then(words::explanation) {
                    div.reasons { p { strong { (prose(code.meaning)) } } }
                }
                (visit.form(within(visit, "/review").each("near",
                group.last().and_then(|last| queue.after(last.entry))), "", content))
            }
        }
    })
}

/// The rest of what approving would record.
fn particulars(content: &Content) -> String {
    let rest = editor::fields(content)
        .into_iter()
        .skip(1)
        .filter(|field| !field.value.is_empty() && !["value", "unit", "page"].contains(&field.name));
    rest.map(|field| format!("{} {}", field.label, field.shown())).collect::<Vec<_>>().join(" · ")
}

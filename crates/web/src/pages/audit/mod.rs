//! What happened, how each source fares, and whether the ledger is sound.

mod decisions;

use axum::response::Response;
use chartgate_gateway::HOLDS_COUNTED_MAX;
use chartgate_server::Result;
use maud::{Markup, html};

pub use decisions::decisions;

use crate::parts::shell::{self, Section};
use crate::parts::{Tone, empty, notice, table};
use crate::visit::Visit;
use crate::words;

const TABS: [(&str, &str); 3] = [("/audit", "Decisions"), ("/audit/sources", "Sources"), ("/audit/ledger", "Ledger")];

pub fn sources(visit: &Visit<'_>) -> Result<Response> {
    let sources = visit.gateway.reviews().source_statistics(&visit.caller)?;
    let headers = [
        "Source",
        "Held",
        "Waiting",
        "Approved",
        "Corrected",
        "Overridden",
        "Rejected",
        "Lapsed",
        "Median time to decide",
    ];
    let content = html! {
        @if sources.is_empty() {
            (empty("Nothing has been held", html! {
                p { "Once a source’s writes are held, this page shows what reviewers made of them." }
            }))
        } @else {
            div.card.figures { (table("Sources", &headers, html! {
                @for source in &sources {
                    tr {
                        th scope="row" { (source.source) }
                        @for count in [source.held, source.waiting, source.approved, source.corrected,
                            source.overridden, source.rejected, source.lapsed] {
                            td.muted[count == 0] { (count) }
                        }
                        td { (source.median_minutes.map_or_else(|| "—".into(), words::duration)) }
                    }
                }
            })) }
            p.muted.footnote {
                "Each source’s latest " (HOLDS_COUNTED_MAX)
                " holds. A hold lapses when its row is admitted in another way, or its document is settled."
            }
        }
    };
    page(visit, "/audit/sources", content)
}

pub fn ledger(visit: &Visit<'_>) -> Result<Response> {
    ledger_with(visit, html! {})
}

pub fn verify(visit: &Visit<'_>) -> Result<Response> {
    let found = visit.gateway.ledger().verify(&visit.caller, None)?;
    let outcome = html! {
        @if found.is_sound() {
            (notice(Tone::Good, html! {
                "Sound: " (found.entries) " entries and " (found.blobs) " stored files agree with the ledger."
            }))
        } @else {
            (notice(Tone::Bad, html! {
                div {
                    strong { "The store does not agree with its ledger. Stop the server, and restore a backup." }
                    ul { @for problem in &found.problems { li { (problem) } } }
                }
            }))
        }
    };
    ledger_with(visit, outcome)
}

fn ledger_with(visit: &Visit<'_>, outcome: Markup) -> Result<Response> {
    let checkpoint = visit.gateway.ledger().checkpoint()?;
    let content = html! {
        (outcome)
        header.heading.minor {
            div {
                h2 { (checkpoint.lines().nth(1).unwrap_or_default()) " entries, signed" }
                p.muted { "Every decision and every read is an entry in a Merkle tree." }
            }
            (visit.form("/audit/ledger", "", html! { button.primary { "Verify the whole store" } }))
        }
        section.card.padded.stack {
            h3 { "Checkpoint" }
            p.muted {
                "Keep a copy elsewhere. With it, " code { "chartgate verify" }
                " can show that nothing before it was changed or removed."
            }
            pre { (checkpoint) }
            h3 { "Public key" }
            pre { (visit.gateway.ledger().verifier_key()) }
        }
    };
    page(visit, "/audit/ledger", content)
}

fn page(visit: &Visit<'_>, tab: &str, content: Markup) -> Result<Response> {
    // The other tabs are about the whole store.
    let shown = if visit.caller.is_unconfined() { TABS.len() } else { 1 };
    let content = html! {
        header.heading { h1 { "Audit" } }
        nav.tabs aria-label="Audit" {
            @for (path, name) in TABS.into_iter().take(shown) {
                a href=(path) aria-current=[(path == tab).then_some("page")] { (name) }
            }
        }
        (content)
    };
    shell::page(visit, Section::Audit, "Audit", content)
}

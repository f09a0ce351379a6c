//! `chartgate review`: what waits for a person, and deciding it.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Context, Result, bail};
use chartgate_core::{Caller, Decision, Verdict, codes};
use chartgate_gateway::{Action, Gateway, Item, ItemState, Subject};

use crate::output::{self, Table};
use crate::store::Globals;

#[derive(clap::Subcommand)]
pub enum Review {
    /// List held writes and open conflicts: critical results first, then conflicts, then by age
    List {
        #[arg(long, value_name = "ID")]
        patient: Option<String>,
        #[arg(long, default_value_t = 200)]
        limit: usize,
    },
    /// Show one item, with its row and the facts on each side
    Show { item: u64 },
    /// Admit held writes exactly as they are, accept conflicts and keep both sides, or confirm held names
    Approve(Items),
    /// Turn held writes down, or withdraw the fact that opened each conflict
    Reject(Items),
    /// Withdraw one fact from either side of a conflict
    Withdraw {
        item: u64,
        fact: u64,
        #[arg(long)]
        reason: String,
        #[command(flatten)]
        seen: Seen,
    },
    /// Admit what the page says in place of what was claimed
    TakePage(Items),
    /// Change a held write's fields and check it again
    Correct {
        item: u64,
        /// Such as value=139; an empty value removes the field
        #[arg(required = true, value_name = "FIELD=VALUE")]
        changes: Vec<String>,
        /// Makes it an override, if the page does not bear it out
        #[arg(long)]
        reason: Option<String>,
    },
    /// Replace a fact with one that has other fields, such as the specimen of a result that is recorded as printed
    Amend {
        fact: u64,
        /// Such as specimen=urine; an empty value removes the field
        #[arg(required = true, value_name = "FIELD=VALUE")]
        changes: Vec<String>,
        #[arg(long)]
        reason: String,
    },
    /// Take a decision back, and queue the item again
    Undo {
        item: u64,
        #[command(flatten)]
        seen: Seen,
    },
    /// Take back the entry, correction or withdrawal that last changed a fact
    UndoFact { fact: u64 },
}

#[derive(clap::Args)]
pub struct Items {
    #[arg(required = true, value_name = "ITEM")]
    items: Vec<u64>,
    /// Needed for anything that goes against the page
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    seen: Seen,
}

#[derive(clap::Args)]
pub struct Seen {
    /// Do nothing if the item has changed since `review show` printed this version
    #[arg(long = "seen", value_name = "VERSION")]
    version: Option<u64>,
}

impl Review {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        let mut decide = |items: &[u64], action: Action, reason: &Option<String>, seen: Option<u64>| {
            let reviews: Vec<_> = items
                .iter()
                .map(|&entry| {
                    (chartgate_gateway::Review { entry, action: action.clone(), reason: reason.clone() }, seen)
                })
                .collect();
            print_decisions(items, &action, gateway.reviews().decide_all(&caller, &reviews)?, globals.json, out)
        };
        match self {
            Self::Approve(Items { items, reason, seen }) => {
                return decide(items, Action::Approve, reason, seen.version);
            }
            Self::Reject(Items { items, reason, seen }) => return decide(items, Action::Reject, reason, seen.version),
            Self::TakePage(Items { items, reason, seen }) => {
                return decide(items, Action::TakePage, reason, seen.version);
            }
            Self::Withdraw { item, fact, reason, seen } => {
                return decide(&[*item], Action::Withdraw(*fact), &Some(reason.clone()), seen.version);
            }
            Self::Correct { item, changes, reason } => {
                return decide(&[*item], corrected(&gateway, &caller, *item, changes)?, reason, None);
            }
            Self::List { patient, limit } => {
                let page = gateway.reviews().queue(&caller, patient.as_deref(), None, *limit)?;
                output::list(globals.json, out, &page.items, "Nothing is waiting for review.", table)?;
                if page.next.is_some() {
                    eprintln!("More are waiting than these {limit}; raise --limit to see them.");
                }
                if !globals.json && !page.items.is_empty() {
                    advise(&page.items, out)?;
                }
            }
            Self::Show { item } => {
                let view = gateway.reviews().item(&caller, *item)?;
                if globals.json {
                    output::write_json_line(out, &view)?;
                } else {
                    table(std::slice::from_ref(&view.item)).write(out)?;
                    let state = match &view.item.state {
                        ItemState::Open => "It is open".to_owned(),
                        ItemState::Decided { by, .. } => format!("It was decided by {}", output::printable(by)),
                        ItemState::Moot | ItemState::Rechecked { .. } => "It needs no decision".to_owned(),
                    };
                    writeln!(out, "\n{state}. This is version {}.", view.item.version.unwrap_or(*item))?;
                    if let Some(row) = view.item.held().and_then(|held| held.row.as_ref()) {
                        writeln!(out, "\nPage {} has:  {}", row.page, output::printable(&row.text))?;
                    }
                    if let Some(place) = &view.quoted {
                        writeln!(out, "\nThe quote is on page {}:  {}", place.page, output::printable(&place.text))?;
                    }
                    output::write_findings(out, view.undermined.as_ref().map(super::agents::undermined).as_slice())?;
                    if !view.facts.is_empty() {
                        writeln!(out)?;
                        super::facts::table(&view.facts).write(out)?;
                    }
                    output::write_remedies(out, &view.item.findings)?;
                }
            }
            Self::Amend { fact, changes, reason } => {
                let old = gateway.ledger().why(&caller, *fact)?.fact.fact;
                let same = chartgate_core::Write {
                    replaces: Some(*fact),
                    episode: old.write().episode.clone(),
                    document: old.primary().document().map(String::from),
                    panel: old.write().panel.clone(),
                    as_printed: old.write().as_printed,
                    ..chartgate_core::Write::new(&old.write().patient, old.content().clone())
                };
                let decision =
                    gateway.reviews().enter(&caller, &same.with_fields(&pairs(changes)?)?, None, Some(reason))?;
                if globals.json {
                    output::write_json_line(out, &decision)?;
                } else {
                    match decision.fact.filter(|new| new != fact) {
                        Some(new) => writeln!(out, "Fact {fact} is replaced by fact {new}.")?,
                        None => writeln!(out, "Fact {fact} is withdrawn.")?,
                    }
                }
            }
            Self::Undo { item, seen } => {
                gateway.reviews().undo(&caller, *item, seen.version)?;
                eprintln!("The decision on item {item} is undone.");
            }
            Self::UndoFact { fact } => {
                gateway.reviews().undo_fact(&caller, *fact, None)?;
                eprintln!("The last change to fact {fact} is undone.");
            }
        }
        Ok(true)
    }
}

fn corrected(gateway: &Gateway, caller: &Caller, item: u64, changes: &[String]) -> Result<Action> {
    let view = gateway.reviews().item(caller, item)?;
    let held = view.item.held().context("only a held write is corrected; approve or reject this item")?;
    Ok(Action::Correct(Box::new(held.write.with_fields(&pairs(changes)?)?)))
}

fn pairs(changes: &[String]) -> Result<Vec<(&str, &str)>> {
    changes.iter().map(|change| change.split_once('=').context("a change looks like value=139")).collect()
}

/// True unless the checks still hold one of them.
fn print_decisions(
    items: &[u64],
    action: &Action,
    outcomes: Vec<chartgate_gateway::Result<Decision>>,
    json: bool,
    out: &mut impl Write,
) -> Result<bool> {
    let (mut settled, mut errors) = (true, Vec::new());
    for (item, outcome) in items.iter().zip(outcomes) {
        let decision = match outcome {
            Ok(decision) => decision,
            Err(error) => {
                errors.push(format!("item {item}: {error}"));
                continue;
            }
        };
        settled &= decision.verdict != Verdict::Hold;
        if json {
            output::write_json_line(out, &decision)?;
            continue;
        }
        match (decision.verdict, decision.fact) {
            (Verdict::Admit, Some(fact)) => writeln!(out, "Item {item} is admitted as fact {fact}.")?,
            (Verdict::Admit, None) => writeln!(out, "Item {item} is approved, and nothing is withdrawn.")?,
            (Verdict::Reject, _) => match action {
                Action::Withdraw(fact) => writeln!(out, "Fact {fact} is withdrawn, and item {item} is closed.")?,
                _ => writeln!(out, "Item {item} is rejected.")?,
            },
            (Verdict::Hold, _) => writeln!(out, "Item {item} is still held, and unchanged.")?,
        }
        output::write_findings(out, &decision.findings)?;
    }
    out.flush()?;
    if !errors.is_empty() {
        bail!("{}", errors.join("; "));
    }
    Ok(settled)
}

fn table(items: &[Item]) -> Table {
    let mut table = Table::new(&["Item", "Patient", "Priority", "Proposed", "Date", "From"]);
    for item in items {
        let (what, date, from) = match &item.subject {
            Subject::Write(held) => {
                let from = held.document.map_or_else(|| held.sender.source.clone(), |document| document.to_string());
                let what = item.rows.map_or_else(
                    || held.write.content.to_string(),
                    |rows| format!("(a question, holding {})", output::count(rows as usize, "row")),
                );
                (what, held.write.content.date().unwrap_or_default(), from)
            }
            Subject::Identity(held) => ("(another identity)".to_owned(), "", held.sender.source.clone()),
            Subject::Conflict(opened) => (
                "(open conflict)".to_owned(),
                "",
                Vec::from_iter(opened.pair().map(|id| format!("fact {id}"))).join(", "),
            ),
        };
        table.push(
            &[&item.entry.to_string(), &item.patient, &output::word(&item.priority), &what, date, &from],
            &item.findings,
        );
    }
    table
}

/// The commands that settle many items at once, then those for one.
fn advise(items: &[Item], out: &mut impl Write) -> Result<()> {
    let mut commands = BTreeSet::new();
    for (item, document) in items.iter().filter_map(|item| Some((item, item.held()?.document?))) {
        let has = |code| item.findings.iter().any(|finding| finding.is(&code));
        if let Some(question) = item.held().and_then(|held| held.row.as_ref()?.question.as_ref()) {
            commands
                .insert(format!("chartgate document reply {document} {question} results|not-results [--specimen S]"));
        }
        if has(codes::IDENTITY_MISMATCH) || has(codes::IDENTITY_SEVERAL) {
            commands.insert(format!(
                "chartgate patient confirm --patient {} --name \"NAME\"   if that name is theirs",
                output::quoted(&item.patient)
            ));
            commands.insert(format!("chartgate recall --document {document} --yes   if it is someone else's"));
            commands.insert(format!("chartgate document move {document} --patient ID   if you know whose"));
        } else if has(codes::IDENTITY_UNREADABLE) || has(codes::DOCUMENT_UNACCEPTED) {
            commands.insert(format!("chartgate document settle {document} --accept   if it is genuine and theirs"));
        } else if has(codes::EARLIER_UNDATED) {
            commands
                .insert(format!("chartgate document settle {document} --date-order day-first|month-first|year-first"));
        } else if item.findings.iter().any(|finding| finding.code == "number-ambiguous") {
            commands.insert(format!("chartgate document settle {document} --decimal-mark dot|comma"));
        }
    }
    writeln!(out, "\nWhat to do next:")?;
    for command in commands {
        writeln!(out, "    {command}")?;
    }
    if items.iter().any(|item| item.conflict().is_some()) {
        writeln!(out, "    chartgate review withdraw ITEM FACT --reason TEXT   for either side of a conflict")?;
    }
    writeln!(out, "    chartgate review approve|reject|take-page ITEM... [--reason TEXT]")?;
    Ok(writeln!(out, "    chartgate review correct ITEM FIELD=VALUE...")?)
}

//! `chartgate why` and `chartgate audit`: the reason for a fact, and what the ledger says happened.

use std::io::Write;

use anyhow::Result;
use chartgate_core::{Basis, FactId, FactView, State};
use chartgate_gateway::{AuditEntry, Event, ItemState, SupportDetails};

use crate::output::{self, Table, printable};
use crate::store::Globals;

const ENTRIES_PER_PAGE: usize = 1000;

#[derive(clap::Args)]
pub struct Why {
    fact: FactId,
}

#[derive(clap::Args)]
pub struct Audit {
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// Only entries older than this one
    #[arg(long, value_name = "ENTRY")]
    before: Option<u64>,
    #[arg(long, default_value_t = 50)]
    limit: usize,
    /// Only what reviewers decided
    #[arg(long, conflicts_with = "rejected")]
    decisions: bool,
    /// List the rejected writes that are still kept
    #[arg(long, conflicts_with_all = ["patient", "before"])]
    rejected: bool,
}

impl Why {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let why = globals.open()?.ledger().why(&globals.operator(), self.fact)?;
        if globals.json {
            output::write_json_line(out, &why)?;
            return Ok(true);
        }
        writeln!(out, "{}", printable(&headline(&why.fact)))?;
        output::write_findings(
            out,
            &why.fact
                .conflicts
                .iter()
                .map(output::conflict)
                .chain(why.fact.fact.primary().unchecked())
                .collect::<Vec<_>>(),
        )?;
        for reason in &why.supports {
            writeln!(out)?;
            for (label, text) in explain(reason) {
                writeln!(out, "  {label:11}{}", printable(&text))?;
            }
        }
        for (heading, facts) in [("It replaced", &why.replaced), ("It was replaced by", &why.replaced_by)] {
            if !facts.is_empty() {
                writeln!(out, "\n{heading}:")?;
            }
            facts.iter().try_for_each(|view| writeln!(out, "  {}", printable(&headline(view))))?;
        }
        for item in &why.decided {
            let ItemState::Decided { by, reason, fact, .. } = &item.state else { continue };
            let choice = fact.map_or("kept both".to_owned(), |fact| format!("withdrew fact {fact}"));
            let reason = reason.as_ref().map_or(String::new(), |reason| format!(" ({reason})"));
            let line = format!("Conflict {}: {}. {by} {choice}{reason}.", item.entry, item.describe());
            writeln!(out, "\n{}", printable(&line))?;
        }
        writeln!(out)?;
        table(&why.events).write(out)?;
        writeln!(out, "\nProve an entry to someone else:  chartgate ledger receipt {} --open", self.fact)?;
        Ok(true)
    }
}

impl Audit {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        if self.rejected {
            output::list(
                globals.json,
                out,
                &gateway.writes().rejected(&caller, self.limit)?,
                "No rejected write is kept.",
                |rejected| {
                    let mut table = Table::new(&["Entry", "When", "Sender", "For", "Write"]);
                    for one in rejected {
                        let (patient, what) = one
                            .write
                            .as_ref()
                            .map(|write| (write.patient.as_str(), write.content.to_string()))
                            .or_else(|| Some((one.patient.as_deref()?, "(not kept)".to_owned())))
                            .unwrap_or_default();
                        table.push(
                            &[&one.entry.to_string(), &output::moment(one.at), &one.sender.source, patient, &what],
                            &one.findings,
                        );
                    }
                    table
                },
            )?;
        } else {
            let (mut log, mut before) = (Vec::new(), self.before);
            let size = if self.decisions { ENTRIES_PER_PAGE } else { self.limit };
            while log.len() < self.limit {
                let page = gateway.ledger().audit(&caller, self.patient.as_deref(), before, size)?;
                let Some(last) = page.last() else { break };
                before = Some(last.entry);
                let is_decision = |line: &AuditEntry| line.event.as_ref().is_some_and(Event::is_reviewers_decision);
                log.extend(page.into_iter().filter(|line| !self.decisions || is_decision(line)));
            }
            log.truncate(self.limit);
            output::list(globals.json, out, &log, "The ledger has no such entries.", table)?;
        }
        Ok(true)
    }
}

fn headline(view: &FactView) -> String {
    let fact = &view.fact;
    let state = match fact.state() {
        State::Current => format!(
            "admitted for {}",
            view.purposes.iter().map(|purpose| purpose.as_str()).collect::<Vec<_>>().join(", ")
        ),
        State::Superseded { by } => format!("superseded by fact {by}"),
        State::Withdrawn { reason, .. } => format!("withdrawn: {reason}"),
    };
    format!("Fact {}: {}, {} ({state})", fact.id(), fact.content(), fact.content().date().unwrap_or("no date"))
}

fn explain(SupportDetails { support, document, policy, verifier }: &SupportDetails) -> Vec<(&'static str, String)> {
    let basis = match support.basis {
        Basis::Source => format!("{} sent it, with authority", support.source),
        Basis::Document if support.by_model => {
            format!("{} claimed it, and the gate found it in the document", support.source)
        }
        Basis::Document => "the built-in reader found it in the document".to_owned(),
        Basis::Review => format!("the reviewer {} vouched for it", support.source),
    };
    let file = document.as_ref().map(|document| {
        let name = document.name.as_deref().unwrap_or("unnamed");
        format!("{} ({name}), filed by {}, SHA-256 {}", document.id, document.filed_by.source, document.digest)
    });
    let reply = support.row().and_then(|row| row.reply.as_ref());
    let lines = [
        ("Basis", Some(basis)),
        ("Proposer", support.proposed_by.clone()),
        ("Override", support.overridden.clone()),
        ("Document", file),
        ("Row", support.row().map(|row| format!("page {}: {}", row.page, row.text))),
        ("Heading", support.section().map(str::to_owned)),
        ("Test", support.is_as_printed().then(|| "not proved, so the result is recorded as printed".into())),
        ("Reply", reply.map(|given| format!("{}, by {}", chartgate_core::describe_reply(&given.reply), given.by))),
        ("Reader", support.page.as_ref().map(|page| page.reader.clone())),
        ("Extractor", support.extractor().map(|extractor| extractor.name.clone())),
        ("Verifier", verifier.clone()),
        ("Policy", policy.clone()),
        ("Entry", Some(format!("{}, {}", support.entry, output::moment(support.at)))),
    ];
    lines.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

fn table(log: &[AuditEntry]) -> Table {
    let mut table = Table::new(&["Entry", "When", "Patient", "Who", "What", "About", "Reason"]);
    for AuditEntry { entry, at, patient, event } in log {
        let decision = event.as_ref().and_then(|event| event.decision.as_ref());
        let codes: Vec<_> =
            decision.iter().flat_map(|decision| &decision.findings).map(|finding| &*finding.code).collect();
        let cells: [&str; _] = [
            &entry.to_string(),
            &output::moment(*at),
            patient.as_deref().unwrap_or_default(),
            event.as_ref().map_or("", |event| &event.actor),
            &event.as_ref().map_or("(no content)".into(), Event::title),
            &event
                .as_ref()
                .and_then(|event| event.subject.clone().or(event.document.map(String::from)))
                .unwrap_or_default(),
            &event.as_ref().and_then(|event| event.reason.clone()).unwrap_or_else(|| codes.join(", ")),
        ];
        table.push(&cells, &[]);
    }
    table
}

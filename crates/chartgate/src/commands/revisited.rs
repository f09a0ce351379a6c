//! What the commands that check documents again say of it.

use std::io::{Write, stderr};

use anyhow::{Result, ensure};
use chartgate_core::{Content, Verdict};
use chartgate_gateway::{Difference, KeptApproval, RecheckOutcome};
use serde_json::json;

use super::questions::{Answering, Unexplained, is_asked};
use crate::output::{self, Table};

/// True if nothing was newly held.
pub fn print_revisited(revisited: &RecheckOutcome, json: bool, out: &mut impl Write) -> Result<bool> {
    let (admitted, held) = (revisited.count(Verdict::Admit), revisited.count(Verdict::Hold));
    if json {
        revisited.differences.iter().try_for_each(|difference| output::write_json_line(out, difference))?;
        write_what_waits(revisited, &mut stderr())?;
    } else {
        let table = table(&revisited.differences);
        if !table.is_empty() {
            table.write(out)?;
            writeln!(out)?;
        }
        let withdrawn = Some(revisited.withdrawn()).filter(|withdrawn| *withdrawn > 0);
        let withdrawn = withdrawn.map_or(String::new(), |it| format!(", {} withdrawn", output::count(it, "fact")));
        let questions = Vec::from_iter(revisited.questions.iter().map(|open| open.question.clone()));
        let (documents, rest) =
            (output::count(revisited.documents, "document"), Unexplained::of(revisited.unread, &questions, &[]));
        writeln!(out, "Checked {documents} again: {admitted} admitted, {held} held{withdrawn}{rest}.")?;
        write_what_waits(revisited, out)?;
    }
    out.flush()?;
    let unreadable = Vec::from_iter(revisited.unreadable.iter().map(ToString::to_string)).join(", ");
    ensure!(unreadable.is_empty(), "{unreadable} could not be read, and did not follow the reply; run this again");
    Ok(held == 0)
}

fn write_what_waits(revisited: &RecheckOutcome, out: &mut impl Write) -> Result<()> {
    for KeptApproval { document, fact, approved, now, .. } in &revisited.kept {
        let now = match now {
            Some(now) if now.detail() != approved.detail() => format!("now reads {now}"),
            Some(_) => "is now under a question".into(),
            None => "is no longer read".into(),
        };
        let text =
            format!("Fact {fact}, {approved}, stays because a reviewer approved it. Its row in {document} {now}.");
        writeln!(out, "{}", output::printable(&text))?;
    }
    for open in &revisited.questions {
        Answering::Stored(open.document).write(&open.question, out)?;
    }
    Ok(())
}

/// With both values of the fields that the other columns do not show.
fn changes(difference: &Difference) -> String {
    let (was, now) = (json!(difference.was.as_ref().map(|(_, content)| content)), json!(difference.now));
    let is_shown = |field: &str| ["analyte", "comparator", "value", "unit", "collected"].contains(&field);
    let change = |field: &String| match (was[field].as_str(), now[field].as_str()) {
        (was, now) if is_shown(field) || was == now => field.clone(),
        (was, now) => format!("{field} {} (was {})", now.unwrap_or("none"), was.unwrap_or("none")),
    };
    Vec::from_iter(difference.changed.iter().map(change)).join(", ")
}

fn table(differences: &[Difference]) -> Table {
    let mut table = Table::new(&["Verdict", "Patient", "Document", "Now", "Was", "Changed"]);
    let dated = |content: &Content| format!("{content}, {}", content.date().unwrap_or("no date"));
    for difference in differences {
        let (decision, was) = (&difference.decision, difference.was.as_ref());
        let verdict = match decision.verdict {
            _ if difference.withdrawn => "withdraw",
            Verdict::Reject => "drop",
            verdict => verdict.as_str(),
        };
        let blocking = Vec::from_iter(decision.findings.iter().filter(|it| it.blocks() && !is_asked(it)).cloned());
        let cells: [&str; _] = [
            verdict,
            &difference.patient,
            &difference.document.to_string(),
            &dated(&difference.now),
            &was.map_or(String::new(), |(fact, content)| format!("fact {fact}: {}", dated(content))),
            &changes(difference),
        ];
        table.push(&cells, &blocking);
    }
    table
}

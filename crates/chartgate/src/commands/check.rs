//! `chartgate check`: a model's claims against the report that they are about.

use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::{Context, Result};
use chartgate_evidence::Finding;
use chartgate_evidence::claim::{Answer, Checker, Outcome, Submitted, parse_claims};
use serde::Serialize;

use crate::output::{self, Table};
use crate::report_file::{ReportOptions, bytes, cannot_read};

#[derive(clap::Args)]
pub struct Check {
    /// A laboratory report: PDF, text or a scan
    report: PathBuf,
    /// Claims as JSON Lines or a JSON array; - for standard input
    claims: PathBuf,
    #[command(flatten)]
    options: ReportOptions,
}

#[derive(Serialize)]
struct Line<'a> {
    id: &'a str,
    verdict: &'static str,
    findings: &'a [Finding],
    #[serde(flatten)]
    answer: Answer,
}

impl Check {
    /// True if every claim is admitted.
    pub fn run(&self, json: bool, out: &mut impl Write) -> Result<bool> {
        let claims = parse_claims(&bytes(&self.claims)?).with_context(|| cannot_read(&self.claims))?;
        let checker = Checker::new(self.options.read(&self.report)?);
        let outcomes: Vec<Outcome> = claims.iter().map(|claim| checker.judge(claim)).collect();
        let admitted: Vec<usize> =
            outcomes.iter().filter(|outcome| outcome.admitted()).filter_map(|outcome| outcome.row).collect();
        let held = claims.len() - admitted.len();
        let omitted = checker.omitted(admitted);
        let answers = claims.iter().zip(&outcomes).map(|(claim, outcome)| checker.answer(outcome, &claim.ignored));

        if json {
            for ((Submitted { id, .. }, outcome), answer) in claims.iter().zip(&outcomes).zip(answers) {
                let (verdict, findings) = (output::verdict(outcome.admitted()), &outcome.findings);
                output::write_json_line(out, &Line { id, verdict, findings, answer })?;
            }
            output::write_findings(&mut stderr(), &omitted)?;
        } else {
            table(&claims, &outcomes).write(out)?;
            writeln!(out, "\n{} admitted, {held} held.", claims.len() - held)?;
            output::write_ignored(out, answers.flat_map(|answer| answer.ignored))?;
            output::write_findings(out, &omitted)?;
            output::write_remedies(out, outcomes.iter().flat_map(|outcome| &outcome.findings))?;
        }
        Ok(held == 0)
    }
}

fn table(claims: &[Submitted], outcomes: &[Outcome]) -> Table {
    let mut table = Table::new(&["Verdict", "Claim", "Test", "Result", "Unit"]);
    for (Submitted { id, claim, .. }, outcome) in claims.iter().zip(outcomes) {
        let verdict = output::verdict(outcome.admitted());
        match claim {
            Ok(claim) => {
                let unit = claim.unit.as_deref().unwrap_or("");
                table.push(&[verdict, id, &claim.analyte, &output::value(claim), unit], &outcome.findings);
            }
            Err(_) => table.push(&[verdict, id], &outcome.findings),
        }
    }
    table
}

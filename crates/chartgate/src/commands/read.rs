//! `chartgate read`: the results that the built-in reader finds in a report.

use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::Result;
use chartgate_evidence::claim::Checker;
use chartgate_evidence::{Claim, Finding};
use serde::Serialize;

use crate::output::{self, Table};
use crate::report_file::ReportOptions;

#[derive(clap::Args)]
pub struct Read {
    /// A laboratory report: PDF, text or a scan
    report: PathBuf,
    #[command(flatten)]
    options: ReportOptions,
}

#[derive(Serialize)]
struct Line {
    #[serde(flatten)]
    claim: Claim,
    #[serde(skip_serializing_if = "Option::is_none")]
    loinc_name: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    earlier: bool,
    verdict: &'static str,
    findings: Vec<Finding>,
}

impl Read {
    /// True if every row is admitted.
    pub fn run(&self, json: bool, out: &mut impl Write) -> Result<bool> {
        let checker = Checker::new(self.options.read(&self.report)?);
        let report = checker.report();
        let notes = report.findings.iter().filter(|finding| !finding.blocks() || report.rows.is_empty());
        let notes: Vec<Finding> = notes.cloned().chain(checker.omitted(0..report.rows.len())).collect();
        if json || report.rows.is_empty() {
            output::write_findings(&mut stderr(), &notes)?;
        }
        anyhow::ensure!(
            !report.rows.is_empty(),
            "no results were found in {}; check that it is a laboratory report",
            self.report.display()
        );

        let line = |(at, row): (usize, &chartgate_evidence::Row)| {
            let test = chartgate_terms::identify(&row.analyte, row.unit.as_deref(), row.specimen.as_deref());
            let loinc = test.and_then(|test| test.loinc());
            let findings = checker.vouch(at);
            Line {
                claim: Claim { loinc: loinc.map(|loinc| loinc.code.to_owned()), ..Claim::from_row(row) },
                loinc_name: loinc.map(|loinc| loinc.name),
                earlier: row.earlier,
                verdict: output::verdict(!findings.iter().any(Finding::blocks)),
                findings,
            }
        };
        let lines: Vec<Line> = report.rows.iter().enumerate().map(line).collect();
        let held = lines.iter().filter(|line| line.findings.iter().any(Finding::blocks)).count();
        if json {
            lines.iter().try_for_each(|line| output::write_json_line(out, line))?;
        } else {
            table(&lines).write(out)?;
            writeln!(out, "\n{} admitted, {held} held.", lines.len() - held)?;
            output::write_findings(out, &notes)?;
            output::write_remedies(out, lines.iter().flat_map(|line| &line.findings))?;
        }
        Ok(held == 0)
    }
}

fn table(lines: &[Line]) -> Table {
    let mut table = output::results_table();
    for Line { claim, earlier, verdict, findings, .. } in lines {
        table.push_result(verdict, claim, *earlier, findings);
    }
    table
}

//! `chartgate check`: a model's claims against the report that they are about.

use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::{Context, Result};
use chartgate_evidence::claim::{CheckedClaim, CheckedClaims, Checker, Submitted, parse_claims};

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

impl Check {
    /// True if every claim is admitted.
    pub fn run(&self, json: bool, out: &mut impl Write) -> Result<bool> {
        let claims = parse_claims(&bytes(&self.claims)?).with_context(|| cannot_read(&self.claims))?;
        let CheckedClaims { claims: checked, omitted } =
            Checker::new(self.options.read(&self.report)?).check_all(&claims);
        let held = checked.iter().filter(|claim| !claim.admitted).count();
        if json {
            checked.iter().try_for_each(|claim| output::write_json_line(out, claim))?;
            output::write_findings(&mut stderr(), &omitted)?;
        } else {
            table(&claims, &checked).write(out)?;
            writeln!(out, "\n{} admitted, {held} held.", claims.len() - held)?;
            output::write_ignored(out, checked.iter().flat_map(|claim| claim.answer.ignored.clone()))?;
            output::write_findings(out, &omitted)?;
            output::write_remedies(out, checked.iter().flat_map(|claim| &claim.findings))?;
        }
        Ok(held == 0)
    }
}

fn table(claims: &[Submitted], checked: &[CheckedClaim]) -> Table {
    let mut table = Table::new(&["Verdict", "Claim", "Test", "Result", "Unit"]);
    for (Submitted { id, claim, .. }, checked) in claims.iter().zip(checked) {
        let verdict = output::verdict(checked.admitted);
        match claim {
            Ok(claim) => {
                let unit = claim.unit.as_deref().unwrap_or("");
                table.push(&[verdict, id, &claim.analyte, &output::value(claim), unit], &checked.findings);
            }
            Err(_) => table.push(&[verdict, id], &checked.findings),
        }
    }
    table
}

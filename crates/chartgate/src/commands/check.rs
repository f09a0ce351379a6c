//! `chartgate check`: a model's claims against the report or letter that they are about.

use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::{Context, Result};
use chartgate_evidence::claim::{Submitted, parse_claims};
use chartgate_letters::{CheckedClaim, CheckedClaims};

use crate::output::{self, Table};
use crate::report_file::{ReportOptions, bytes, cannot_read};

#[derive(clap::Args)]
pub struct Check {
    /// A laboratory report or a letter: PDF, text or a scan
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
        let CheckedClaims { claims: checked, omitted } = self.options.check(&self.report, &claims)?;
        let held = checked.iter().filter(|claim| !claim.admitted).count();
        if json {
            checked.iter().try_for_each(|claim| output::write_json_line(out, claim))?;
            output::write_findings(&mut stderr(), &omitted)?;
        } else {
            table(&claims, &checked).write(out)?;
            writeln!(out, "\n{} admitted, {held} held.", claims.len() - held)?;
            output::write_ignored(out, checked.iter().flat_map(|claim| claim.ignored.clone()))?;
            output::write_findings(out, &omitted)?;
            output::write_remedies(out, checked.iter().flat_map(|claim| &claim.findings))?;
        }
        Ok(held == 0)
    }
}

fn table(claims: &[Submitted], checked: &[CheckedClaim]) -> Table {
    let has_only_results = claims.iter().all(|claim| claim.statement.is_none());
    let titles: &[&str] = if has_only_results { &["Test", "Result", "Unit"] } else { &["About", "States"] };
    let mut table = Table::new(&[&["Verdict", "Claim"], titles].concat());
    for (Submitted { id, claim, statement, .. }, checked) in claims.iter().zip(checked) {
        let verdict = output::verdict(checked.admitted);
        match (claim, statement) {
            (_, Some(Ok(statement))) => {
                let fields: Vec<&str> = statement.fields.iter().map(|(_, text)| text.as_str()).collect();
                table.push(&[verdict, id, &statement.name, &fields.join(", ")], &checked.findings);
            }
            (Ok(claim), _) if !has_only_results => {
                let result = format!("{} {}", output::value(claim), claim.unit.as_deref().unwrap_or(""));
                table.push(&[verdict, id, &claim.analyte, result.trim()], &checked.findings);
            }
            (Ok(claim), _) => {
                let unit = claim.unit.as_deref().unwrap_or("");
                table.push(&[verdict, id, &claim.analyte, &output::value(claim), unit], &checked.findings);
            }
            (Err(_), _) => table.push(&[verdict, id], &checked.findings),
        }
    }
    table
}

//! `chartgate ingest`: reports in, verified history out.

use std::io::{Write, stderr};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result, ensure};
use chartgate_agents::{Extracted, Extraction, Model};
use chartgate_core::{Caller, Claim, Content, Decision, DocumentId, Extractor, Finding, Patient, Verdict};
use chartgate_evidence::UnreadLine;
use chartgate_evidence::claim::{Submitted, parse_claims};
use chartgate_gateway::{Filed, FilingOptions, Gateway, Prepared};
use chartgate_server::Sought;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::models::ModelChoice;
use crate::output::{self, Table};
use crate::report_file::{ReportOptions, bytes, cannot_read, reports_in};
use crate::store::Globals;

#[derive(clap::Args)]
pub struct Ingest {
    /// Laboratory reports (PDF, text or scans), or folders of them
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// Whose they are: any identifier that you choose
    #[arg(long, value_name = "ID")]
    patient: String,
    /// Check a model's claims about one report, and record only those that it proves
    #[arg(long, value_name = "FILE", conflicts_with = "model")]
    claims: Option<PathBuf>,
    /// What made the claims, so that they can be recalled together
    #[arg(long, value_name = "NAME", requires = "claims")]
    extractor: Option<String>,
    /// Preserve the files without reading results from them, as for a letter
    #[arg(long, conflicts_with_all = ["claims", "model"])]
    preserve_only: bool,
    #[command(flatten)]
    model: ModelChoice,
    /// Ask the model for medications, allergies and diagnoses, which a reviewer then decides
    #[arg(long, requires = "model")]
    letter: bool,
    #[command(flatten)]
    options: ReportOptions,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    decision: Decided<'a>,
    #[serde(flatten)]
    claim: Option<&'a Claim>,
    /// What a model took from prose.
    #[serde(flatten)]
    statement: Option<&'a Content>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    earlier: bool,
    document: DocumentId,
    file: &'a str,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Decided<'a> {
    Recorded(&'a Decision),
    /// A malformed claim, which never reached the gate.
    Unrecorded {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        verdict: Verdict,
        findings: &'a [Finding],
    },
}

/// One report's outcome.
struct Ingested {
    filed: Filed,
    claims: Vec<(Submitted, Result<Decision, Finding>)>,
    omitted: Vec<Finding>,
    extracted: Extracted,
}

#[derive(Default)]
struct Tally {
    admitted: usize,
    known: usize,
    refused: usize,
    failed: usize,
    unfinished: usize,
    findings: Vec<Finding>,
}

impl Ingest {
    /// True if everything is admitted. One bad file does not stop the rest, but it fails the command.
    pub fn run(mut self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let files = reports_in(&self.reports)?;
        let claims = self
            .claims
            .as_ref()
            .map(|path| parse_claims(&bytes(path)?).with_context(|| cannot_read(path)))
            .transpose()?;
        ensure!(claims.is_none() || files.len() == 1, "claims are about one report; name just that one");
        let model = self.model.model()?;
        if claims.is_some() || model.is_some() {
            globals.install_loinc()?;
        }
        let (gateway, caller) = (globals.open()?, globals.operator());
        // An imported patient may be named by the bare value of an identifier.
        if let Some(known) = gateway.patient(&caller, &self.patient)? {
            self.patient = known.id;
        }
        let options = FilingOptions {
            extract: claims.is_none() && model.is_none() && !self.preserve_only,
            adopt_identity: !self.names_several(&gateway, &caller, &files)?,
        };
        let progress = ProgressBar::new(files.len() as u64)
            .with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} reports")?);
        let mut tally = Tally::default();
        std::thread::scope(|threads| {
            // The next file is read while this one is being stored.
            let (sender, prepared) = mpsc::sync_channel(1);
            threads.spawn(|| {
                let sender = sender;
                files.iter().try_for_each(|path| sender.send(self.prepare(&gateway, path)).map_err(drop))
            });
            for (path, prepared) in files.iter().zip(prepared) {
                let ingested = prepared.and_then(|prepared| {
                    let ingested = self.ingest(&gateway, &caller, &prepared, options, claims.as_deref())?;
                    let Some(model) = &model else { return Ok(ingested) };
                    self.extract(&gateway, &caller, &prepared, model, ingested)
                });
                progress.suspend(|| match ingested {
                    Ok(ingested) => ingested.print(path, globals.json, files.len() == 1, &mut tally, out),
                    Err(error) if files.len() == 1 => Err(error),
                    Err(error) => {
                        tally.failed += 1;
                        Ok(writeln!(stderr(), "chartgate: {}", output::printable(&format!("{error:#}")))?)
                    }
                })?;
                progress.inc(1);
            }
            anyhow::Ok(())
        })?;
        progress.finish_and_clear();
        if !globals.json {
            self.summarise(&tally, out)?;
        }
        out.flush()?;
        ensure!(tally.failed == 0, "{} of {} files could not be ingested; the others were", tally.failed, files.len());
        ensure!(
            tally.unfinished == 0,
            "the model did not finish {}; every file is preserved, and the same command goes on from there",
            output::count(tally.unfinished, "packet")
        );
        Ok(tally.refused == 0 && !tally.findings.iter().any(Finding::blocks))
    }

    fn prepare(&self, gateway: &Gateway, path: &Path) -> Result<Prepared> {
        let prepared = gateway.prepare(self.options.upload(path)?).with_context(|| cannot_read(path))?;
        let report = prepared.report();
        ensure!(
            self.preserve_only || self.letter || !(report.rows.is_empty() && report.unread.is_empty()),
            "no results were found in {}, so it was not stored; check that it is a laboratory report, or keep it with --preserve-only",
            path.display()
        );
        Ok(prepared)
    }

    /// A patient with no identity takes it from their first report, unless the files disagree on who they are about.
    fn names_several(&self, gateway: &Gateway, caller: &Caller, files: &[PathBuf]) -> Result<bool> {
        if files.len() < 2 || gateway.patient(caller, &self.patient)?.is_some_and(|known| known.details.has_identity())
        {
            return Ok(false);
        }
        let mut first = Patient::default();
        Ok(files.iter().filter_map(|path| self.prepare(gateway, path).ok()).any(|prepared| {
            let report = prepared.report();
            first.meets_another(&report.identity.people, report.dates.collected)
        }))
    }

    fn ingest(
        &self,
        gateway: &Gateway,
        caller: &Caller,
        prepared: &Prepared,
        options: FilingOptions,
        claims: Option<&[Submitted]>,
    ) -> Result<Ingested> {
        let filed = gateway.file(caller, &self.patient, prepared, options)?;
        let Some(submitted) = claims else {
            let omitted = filed.unread.iter().filter(|_| options.extract).map(UnreadLine::finding).collect();
            return Ok(Ingested { filed, claims: Vec::new(), omitted, extracted: Extracted::default() });
        };
        let well_formed: Vec<Claim> = submitted.iter().filter_map(|one| one.claim.clone().ok()).collect();
        let extractor = self.extractor.clone().map(|name| Extractor { name, ..Extractor::default() });
        let checked = gateway.claim(caller, &self.patient, filed.document, &well_formed, extractor.as_ref())?;
        let mut decisions = checked.decisions.into_iter();
        let mut answer = |one: &Submitted| {
            one.claim.as_ref().map_err(Clone::clone)?;
            let malformed = |message: String| chartgate_evidence::claim::codes::CLAIM_MALFORMED.says(message);
            let decision = decisions.next().ok_or_else(|| malformed("it was not decided".into()))?;
            decision
                .map(|decision| Decision { id: Some(one.id.clone()), ..decision })
                .map_err(|error| malformed(error.to_string()))
        };
        Ok(Ingested {
            filed,
            claims: submitted.iter().map(|one| (one.clone(), answer(one))).collect(),
            omitted: checked.omitted,
            extracted: Extracted::default(),
        })
    }

    fn extract(
        &self,
        gateway: &Gateway,
        caller: &Caller,
        prepared: &Prepared,
        model: &Model,
        ingested: Ingested,
    ) -> Result<Ingested> {
        let extraction = Extraction {
            gateway,
            caller: &Arc::new(caller.clone()),
            patient: &self.patient,
            document: ingested.filed.document,
            report: prepared.report(),
            sought: if self.letter { Sought::Statements } else { Sought::Results },
        };
        let mut extracted = extraction.run(model)?;
        Ok(Ingested { omitted: std::mem::take(&mut extracted.omitted), extracted, ..ingested })
    }

    fn summarise(&self, tally: &Tally, out: &mut impl Write) -> Result<()> {
        let known = if tally.known > 0 { format!(", {} already recorded", tally.known) } else { String::new() };
        writeln!(out, "{} admitted{known}, {} held.", tally.admitted, tally.refused)?;
        output::write_remedies(out, &tally.findings)?;
        let patient = output::quoted(&self.patient);
        if tally.refused > 0 {
            writeln!(out, "\nSee what waits, and how to settle it:  chartgate review list --patient {patient}")?;
        }
        if tally.admitted + tally.known > 0 {
            writeln!(out, "\nSee the record:  chartgate facts --patient {patient}")?;
        }
        Ok(())
    }
}

impl Ingested {
    fn lines<'a>(&'a self, file: &'a str) -> impl Iterator<Item = Line<'a>> {
        let line = move |decision, claim, earlier| Line {
            decision,
            claim,
            statement: None,
            earlier,
            document: self.filed.document,
            file,
        };
        let rows = self
            .filed
            .decisions
            .iter()
            .map(move |row| line(Decided::Recorded(&row.decision), Some(&row.row), row.earlier));
        let decided = |id, answer: &'a Result<Decision, Finding>| match answer {
            Ok(decision) => Decided::Recorded(decision),
            Err(finding) => Decided::Unrecorded { id, verdict: Verdict::Hold, findings: std::slice::from_ref(finding) },
        };
        let claims = self.claims.iter().map(move |(one, answer)| {
            line(decided(Some(one.id.as_str()), answer), one.claim.as_ref().ok().filter(|_| answer.is_ok()), false)
        });
        let proposals = self.extracted.proposals.iter().map(move |proposal| {
            let content = proposal.content.as_ref();
            let result = line(decided(None, &proposal.decision), content.and_then(Content::lab), false);
            Line { statement: content.filter(|_| result.claim.is_none()), ..result }
        });
        rows.chain(claims).chain(proposals)
    }

    /// With several reports, only the held rows are listed.
    fn print(&self, path: &Path, json: bool, every_row: bool, tally: &mut Tally, out: &mut impl Write) -> Result<()> {
        let (file, general) = (path.display().to_string(), &self.filed.findings);
        let mut table = output::results_table();
        let (mut admitted, mut rows) = (0, 0);
        for line in self.lines(&file) {
            let (verdict, findings, repeated) = match line.decision {
                Decided::Recorded(decision) => (decision.verdict, decision.findings.as_slice(), decision.repeated),
                Decided::Unrecorded { verdict, findings, .. } => (verdict, findings, false),
            };
            *match verdict {
                Verdict::Admit if repeated => &mut tally.known,
                Verdict::Admit => &mut tally.admitted,
                Verdict::Hold | Verdict::Reject => &mut tally.refused,
            } += 1;
            (admitted, rows) = (admitted + usize::from(verdict == Verdict::Admit), rows + 1);
            tally.findings.extend(findings.iter().filter(|finding| finding.blocks()).cloned());
            // What holds for the whole document, or for nearly every row, is said once.
            let quiet =
                [chartgate_core::codes::DUPLICATE, chartgate_core::codes::UNDATED, chartgate_core::codes::SCANNED];
            let own: Vec<_> = findings
                .iter()
                .filter(|finding| !general.contains(finding) && !quiet.iter().any(|code| finding.is(code)))
                .cloned()
                .collect();
            if json {
                output::write_json_line(out, &line)?;
            } else if every_row || !own.is_empty() {
                let verdict = if repeated && verdict == Verdict::Admit { "known" } else { verdict.as_str() };
                match line.statement {
                    Some(stated) => table.push(&[verdict, "", stated.name(), stated.kind().as_str()], &own),
                    None => table.push_result(verdict, line.claim.unwrap_or(&Claim::default()), line.earlier, &own),
                }
            }
        }
        tally.findings.extend(general.iter().cloned());
        tally.unfinished += self.extracted.unfinished.len();
        for left in &self.extracted.unfinished {
            writeln!(stderr(), "chartgate: {}, {}: {}", output::printable(&file), left.packet, left.reason)?;
        }
        if json {
            output::write_findings(&mut stderr(), general)?;
            output::write_findings(&mut stderr(), &self.omitted)?;
        } else {
            self.describe(&file, (admitted, rows), &table, out)?;
        }
        Ok(out.flush()?)
    }

    fn describe(
        &self,
        file: &str,
        (admitted, rows): (usize, usize),
        table: &Table,
        out: &mut impl Write,
    ) -> Result<()> {
        let document = self.filed.document;
        let filed = if self.filed.repeated { "was already filed" } else { "is filed" };
        writeln!(
            out,
            "{} {filed} as {document}: {admitted} of {rows} results are in the record.",
            output::printable(file)
        )?;
        output::write_findings(out, &self.filed.findings)?;
        if !table.is_empty() {
            writeln!(out)?;
            table.write(out)?;
        }
        output::write_findings(out, &self.omitted)?;
        let noted = |code| {
            self.filed
                .decisions
                .iter()
                .map(|row| &row.decision)
                .chain(self.claims.iter().filter_map(|(_, answer)| answer.as_ref().ok()))
                .any(|decision| decision.findings.iter().any(|finding| finding.is(&code)))
        };
        if noted(chartgate_core::codes::UNDATED) {
            writeln!(out, "Results without a collection date are in no trend. Settle it with one of:")?;
            writeln!(out, "    chartgate document settle {document} --date-order day-first|month-first")?;
            writeln!(out, "    chartgate document settle {document} --date YYYY-MM-DD|received|printed")?;
        }
        if noted(chartgate_core::codes::SCANNED) {
            writeln!(
                out,
                "These results were read by OCR, so they are for display only. Compare them with the scan, then:"
            )?;
            writeln!(out, "    chartgate document confirm {document}")?;
        }
        Ok(writeln!(out)?)
    }
}

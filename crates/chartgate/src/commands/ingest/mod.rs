//! `chartgate ingest`: reports in, verified history out.

mod account;

use std::io::{Write, stderr};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result, ensure};
use chartgate_agents::{Extracted, Extraction, Model};
use chartgate_core::codes::NO_RESULTS;
use chartgate_core::{Caller, Extractor, Finding, Patient};
use chartgate_evidence::UnreadLine;
use chartgate_evidence::claim::{Submitted, parse_claims};
use chartgate_gateway::{FilingOptions, Gateway, Prepared};
use chartgate_server::ExtractionKind;
use indicatif::{ProgressBar, ProgressStyle};

use self::account::{Ingested, Source, Tally};
use super::models::ModelChoice;
use crate::output;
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

impl Ingest {
    /// True if everything is admitted. One bad file does not stop the rest, but it fails the command.
    pub fn run(self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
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
        let (gateway, caller) = (globals.open_or_create()?, globals.operator());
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
            tally.summarise(&self.patient, out)?;
        }
        out.flush()?;
        ensure!(tally.failed == 0, "{} of {} files could not be ingested; the others were", tally.failed, files.len());
        ensure!(
            tally.unfinished == 0,
            "the model did not finish {}; every file is preserved, and the same command goes on from there",
            output::count(tally.unfinished, "packet")
        );
        // Claims are judged alone, but the reader answers for the whole report.
        let is_whole = !options.extract || tally.unexplained.is_nothing();
        let needs_a_look = |finding: &Finding| finding.blocks() || finding.is(&NO_RESULTS);
        Ok(is_whole && tally.refused == 0 && !tally.findings.iter().any(needs_a_look))
    }

    fn prepare(&self, gateway: &Gateway, path: &Path) -> Result<Prepared> {
        gateway.prepare(self.options.upload(path)?).with_context(|| cannot_read(path))
    }

    /// A patient with no identity takes it from their first report, unless the files disagree on who they are about.
    fn names_several(&self, gateway: &Gateway, caller: &Caller, files: &[PathBuf]) -> Result<bool> {
        if files.len() < 2
            || gateway.patients().get(caller, &self.patient)?.is_some_and(|known| known.details.has_identity())
        {
            return Ok(false);
        }
        let mut first = Patient::default();
        Ok(files.iter().filter_map(|path| self.prepare(gateway, path).ok()).any(|prepared| {
            let report = prepared.report();
            first.learn_and_find_other_person(&report.identity.people, report.dates.collected)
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
            let source = if options.extract { Source::Reader } else { Source::Nothing };
            return Ok(Ingested { filed, claims: Vec::new(), omitted, extracted: Extracted::default(), source });
        };
        let extractor = self.extractor.clone().map(|name| Extractor { name, ..Extractor::default() });
        let checked =
            gateway.documents().decide_claims(caller, &filed.patient, filed.document, submitted, extractor.as_ref())?;
        Ok(Ingested {
            filed,
            claims: submitted.iter().cloned().zip(checked.decisions).collect(),
            omitted: checked.omitted,
            extracted: Extracted::default(),
            source: Source::Claims,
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
            patient: &ingested.filed.patient,
            document: ingested.filed.document,
            report: prepared.report(),
            kind: if self.letter { ExtractionKind::Statements } else { ExtractionKind::Results },
        };
        let mut extracted = extraction.run(model)?;
        let source = if self.letter { Source::Nothing } else { Source::Claims };
        Ok(Ingested { omitted: std::mem::take(&mut extracted.omitted), extracted, source, ..ingested })
    }
}

//! What an import says of each item, and in sum.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use chartgate_core::{Finding, Verdict, codes};
use chartgate_formats::{Found, Place};
use chartgate_gateway::{Imported, Skipped};
use serde::Serialize;

use crate::output::{self, printable};

/// How many items of each sort a person is shown. `--json` lists all.
const SHOWN_MAX: usize = 20;

#[derive(Default)]
pub struct Account {
    files: Vec<String>,
    json: bool,
    admitted: usize,
    known: usize,
    held: usize,
    rejected: usize,
    skipped: usize,
    unreadable: usize,
    reasons: BTreeMap<String, usize>,
    /// One finding of each kind on a write, with their number.
    findings: BTreeMap<String, (Finding, usize)>,
    /// The first patients, with their other identifiers.
    patients: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    answer: &'a Imported,
    file: &'a str,
    place: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    item: Option<&'a str>,
}

impl Account {
    pub fn new(files: &[PathBuf], json: bool) -> Self {
        Self { files: files.iter().map(|path| path.display().to_string()).collect(), json, ..Self::default() }
    }

    pub fn items(&self) -> usize {
        self.admitted + self.known + self.held + self.rejected + self.skipped + self.unreadable
    }

    pub fn add(&mut self, batch: &[Found], answers: &[Imported], out: &mut impl Write) -> Result<()> {
        for (found, answer) in batch.iter().zip(answers) {
            self.count(answer);
            if self.json {
                let (file, place) = (&self.files[found.input], found.place.to_string());
                output::write_json_line(out, &Line { answer, file, place, item: found.name.as_deref() })?;
            }
            self.show(found, answer, out)?;
        }
        Ok(out.flush()?)
    }

    /// True if nothing needs attention.
    pub fn close(self, out: &mut impl Write) -> Result<bool> {
        ensure!(self.unreadable == 0 || self.unreadable < self.items(), "nothing could be imported");
        if !self.json {
            self.summarise(out)?;
        }
        Ok(self.held + self.rejected + self.unreadable == 0)
    }

    fn count(&mut self, answer: &Imported) {
        match answer {
            Imported::Decided { patient, decision, repeated } => {
                *match decision.verdict {
                    Verdict::Admit if *repeated => &mut self.known,
                    Verdict::Admit => &mut self.admitted,
                    Verdict::Hold => &mut self.held,
                    Verdict::Reject => &mut self.rejected,
                } += 1;
                for finding in decision.findings.iter().filter(|finding| !finding.is(&codes::DUPLICATE)) {
                    self.findings.entry(finding.code.to_string()).or_insert_with(|| (finding.clone(), 0)).1 += 1;
                }
                if decision.verdict == Verdict::Admit {
                    self.meet(patient, &[]);
                }
            }
            Imported::Skipped(Skipped { error: true, .. }) => self.unreadable += 1,
            Imported::Skipped(Skipped { reason, patient, identifiers, .. }) => {
                self.skipped += 1;
                let has_room = self.reasons.len() < 2 * SHOWN_MAX || self.reasons.contains_key(reason);
                *self.reasons.entry(if has_room { reason.clone() } else { "for other reasons".into() }).or_default() +=
                    1;
                patient.iter().for_each(|patient| self.meet(patient, identifiers));
            }
        }
    }

    fn meet(&mut self, patient: &str, identifiers: &[String]) {
        if self.patients.len() <= SHOWN_MAX {
            let others = identifiers.iter().filter(|identifier| *identifier != patient).cloned();
            self.patients.entry(patient.to_owned()).or_default().extend(others);
        }
    }

    /// Tells a person of the first items that need them.
    fn show(&self, found: &Found, answer: &Imported, out: &mut impl Write) -> Result<()> {
        let place = || match found.place {
            Place::File => printable(&self.files[found.input]),
            ref place => printable(&format!("{}, {place}", self.files[found.input])),
        };
        match answer {
            Imported::Skipped(Skipped { error: true, reason, .. }) if self.unreadable <= SHOWN_MAX => {
                writeln!(stderr(), "chartgate: {}: {}", place(), printable(reason))?;
            }
            _ if self.json => {}
            Imported::Skipped(Skipped { findings, .. }) => output::write_findings(out, findings)?,
            Imported::Decided { decision, .. } if !answer.is_settled() && self.held + self.rejected <= SHOWN_MAX => {
                let what = found.item.as_write().map_or_else(|| "a patient".into(), |write| write.content.to_string());
                let what: String = printable(&what).chars().take(100).collect();
                writeln!(out, "{}: {} {what}", place(), decision.verdict.as_str())?;
                output::write_findings(out, &decision.findings)?;
            }
            Imported::Decided { .. } => {}
        }
        Ok(())
    }

    fn summarise(&self, out: &mut impl Write) -> Result<()> {
        let Self { admitted, known, held, rejected, skipped, unreadable, .. } = self;
        writeln!(
            out,
            "{admitted} admitted, {known} already recorded, {held} held, {rejected} rejected, {skipped} skipped, {unreadable} unreadable."
        )?;
        if held + rejected > SHOWN_MAX || *unreadable > SHOWN_MAX {
            writeln!(out, "Only the first are shown above. Run it again with --json to list all; that adds nothing.")?;
        }
        if !self.reasons.is_empty() {
            writeln!(out, "\nSkipped:")?;
            self.reasons.iter().try_for_each(|(reason, count)| writeln!(out, "{count:>8}  {}", printable(reason)))?;
        }
        if !self.findings.is_empty() {
            writeln!(out, "\nFindings:")?;
            self.findings.iter().try_for_each(|(code, (_, count))| writeln!(out, "{count:>8}  {code}"))?;
        }
        output::write_remedies(out, self.findings.values().map(|(finding, _)| finding))?;
        if !self.patients.is_empty() {
            writeln!(out, "\nSee the records:")?;
        }
        for (patient, others) in self.patients.iter().take(SHOWN_MAX) {
            writeln!(out, "    chartgate facts --patient {}", output::quoted(patient))?;
            others.iter().try_for_each(|other| writeln!(out, "        also {}", printable(other)))?;
        }
        if self.patients.len() > SHOWN_MAX {
            writeln!(out, "    and more:  chartgate patient list")?;
        }
        if *held > 0 {
            writeln!(out, "\nSee what waits:  chartgate review list")?;
        }
        Ok(())
    }
}

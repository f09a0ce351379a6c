//! What `chartgate ingest` says of each report, and of them all.

use std::io::{Write, stderr};
use std::path::Path;

use anyhow::Result;
use chartgate_agents::Extracted;
use chartgate_core::{Claim, Content, Decision, DocumentId, Finding, Verdict};
use chartgate_evidence::claim::{Answer, Submitted};
use chartgate_gateway::{Filed, RowOutcome};
use serde::Serialize;

use crate::commands::questions::{Answering, QuestionLine, Unexplained, is_asked};
use crate::output::{self, Table};

/// One report's outcome.
pub struct Ingested {
    pub filed: Filed,
    pub claims: Vec<(Submitted, Result<Decision, Finding>)>,
    pub omitted: Vec<Finding>,
    pub extracted: Extracted,
    pub source: Source,
}

/// What proposed a report's results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Reader,
    Claims,
    /// It is only preserved, or is read as prose.
    Nothing,
}

#[derive(Default)]
pub struct Tally {
    admitted: usize,
    known: usize,
    settled: usize,
    pub refused: usize,
    pub failed: usize,
    pub unfinished: usize,
    pub findings: Vec<Finding>,
    pub unexplained: Unexplained,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(skip)]
    outcome: RowOutcome,
    #[serde(flatten)]
    decision: Decided<'a>,
    #[serde(flatten)]
    claim: Option<&'a Claim>,
    /// What a model took from prose.
    #[serde(flatten)]
    statement: Option<&'a Content>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    earlier: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    as_printed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    question: Option<QuestionLine>,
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
        #[serde(flatten)]
        answer: Box<Answer>,
    },
}

impl Tally {
    pub fn summarise(&self, patient: &str, out: &mut impl Write) -> Result<()> {
        let known = if self.known > 0 { format!(", {} already recorded", self.known) } else { String::new() };
        let settled =
            if self.settled > 0 { format!(", {} corrected or withdrawn before", self.settled) } else { String::new() };
        writeln!(out, "{} admitted{known}{settled}, {} held{}.", self.admitted, self.refused, self.unexplained)?;
        output::write_remedies(out, self.findings.iter().filter(|finding| !is_asked(finding)))?;
        let patient = output::quoted(patient);
        if self.refused > 0 {
            writeln!(out, "\nSee what waits, and how to settle it:  chartgate review list --patient {patient}")?;
        }
        if self.admitted + self.known > 0 {
            writeln!(out, "\nSee the record:  chartgate facts --patient {patient}")?;
        }
        Ok(())
    }
}

impl Ingested {
    fn lines<'a>(&'a self, file: &'a str) -> impl Iterator<Item = Line<'a>> {
        let line = move |decision: Decided<'a>, claim, earlier| Line {
            outcome: match decision {
                Decided::Recorded(decision) => RowOutcome::of(decision),
                Decided::Unrecorded { .. } => RowOutcome::Refused,
            },
            decision,
            claim,
            statement: None,
            earlier,
            section: None,
            as_printed: false,
            question: None,
            document: self.filed.document,
            file,
        };
        let rows = self.filed.decisions.iter().map(move |row| {
            let asked = self.filed.questions.iter().find(|asked| Some(&asked.id) == row.question.as_ref());
            Line {
                outcome: row.outcome(),
                section: row.section.as_deref(),
                as_printed: row.as_printed,
                question: asked.map(|asked| Answering::Stored(self.filed.document).line(asked)),
                ..line(Decided::Recorded(&row.decision), Some(&row.row), row.earlier)
            }
        });
        let decided = |id, ignored: &[String], answer: &'a Result<Decision, Finding>| match answer {
            Ok(decision) => Decided::Recorded(decision),
            Err(finding) => Decided::Unrecorded {
                id,
                verdict: Verdict::Hold,
                findings: std::slice::from_ref(finding),
                answer: Answer::malformed(finding, ignored).into(),
            },
        };
        let claims = self.claims.iter().map(move |(one, answer)| {
            line(
                decided(Some(one.id.as_str()), &one.ignored, answer),
                one.claim.as_ref().ok().filter(|_| answer.is_ok()),
                false,
            )
        });
        let proposals = self.extracted.proposals.iter().map(move |proposal| {
            let content = proposal.content.as_ref();
            let result = line(decided(None, &[], &proposal.decision), content.and_then(Content::lab), false);
            Line { statement: content.filter(|_| result.claim.is_none()), ..result }
        });
        rows.chain(claims).chain(proposals)
    }

    /// With several reports, only the held rows are listed.
    pub fn print(
        &self,
        path: &Path,
        json: bool,
        every_row: bool,
        tally: &mut Tally,
        out: &mut impl Write,
    ) -> Result<()> {
        let (file, general) = (path.display().to_string(), &self.filed.findings);
        let mut table = output::results_table();
        let (mut admitted, mut rows) = (0, 0);
        for line in self.lines(&file) {
            let (verdict, findings) = match line.decision {
                Decided::Recorded(decision) => (decision.verdict, decision.findings.as_slice()),
                Decided::Unrecorded { verdict, findings, .. } => (verdict, findings),
            };
            let (counter, word) = match line.outcome {
                RowOutcome::Admitted => (&mut tally.admitted, verdict.as_str()),
                RowOutcome::Known => (&mut tally.known, "known"),
                RowOutcome::Settled => (&mut tally.settled, "settled"),
                RowOutcome::Refused => (&mut tally.refused, verdict.as_str()),
            };
            *counter += 1;
            let is_settled = line.outcome == RowOutcome::Settled;
            (admitted, rows) = (admitted + usize::from(verdict == Verdict::Admit), rows + 1);
            tally.findings.extend(findings.iter().filter(|finding| finding.blocks() && !is_settled).cloned());
            // What holds for the whole document, or for nearly every row, is said once.
            let quiet =
                [chartgate_core::codes::DUPLICATE, chartgate_core::codes::UNDATED, chartgate_core::codes::SCANNED];
            let own: Vec<_> = findings
                .iter()
                .filter(|finding| !is_asked(finding) || self.source != Source::Reader)
                .filter(|finding| !general.contains(finding) && !quiet.iter().any(|code| finding.is(code)))
                .cloned()
                .collect();
            if json {
                output::write_json_line(out, &line)?;
            } else if every_row || !own.is_empty() {
                match line.statement {
                    Some(stated) => table.push(&[word, "", stated.name(), stated.kind().as_str()], &own),
                    None => {
                        let claim = line.claim.map(|claim| output::labelled(claim, line.as_printed, line.section));
                        table.push_result(word, &claim.unwrap_or_default(), line.earlier, &own);
                    }
                }
            }
        }
        tally.findings.extend(general.iter().cloned());
        tally.unexplained.add(self.unexplained());
        tally.unfinished += self.extracted.unfinished.len();
        for left in &self.extracted.unfinished {
            writeln!(stderr(), "chartgate: {}, {}: {}", output::printable(&file), left.packet, left.reason)?;
        }
        if json {
            output::write_findings(&mut stderr(), general)?;
            output::write_findings(&mut stderr(), &self.omitted)?;
            self.write_questions(&mut stderr())?;
        } else {
            self.describe(&file, (admitted, rows), &table, out)?;
        }
        Ok(out.flush()?)
    }

    fn unexplained(&self) -> Unexplained {
        let Filed { unread, questions, findings, .. } = &self.filed;
        if self.source == Source::Nothing {
            Unexplained::default()
        } else {
            Unexplained::of(unread.len(), questions, findings)
        }
    }

    /// Answered ones too, so that a remembered reply is seen where it is used.
    fn write_questions(&self, out: &mut impl Write) -> Result<()> {
        let mut questions = self.filed.questions.iter().filter(|_| self.source != Source::Nothing);
        Ok(questions.try_for_each(|asked| Answering::Stored(self.filed.document).write(asked, out))?)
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
        let counted = match self.source {
            Source::Nothing if rows == 0 => String::new(),
            Source::Reader => format!(": {admitted} of {rows} results are in the record{}", self.unexplained()),
            _ => format!(": {admitted} of {rows} claims are in the record{}", self.unexplained()),
        };
        writeln!(out, "{} {filed} as {document}{counted}.", output::printable(file))?;
        output::write_findings(out, &self.filed.findings)?;
        if !table.is_empty() {
            writeln!(out)?;
            table.write(out)?;
        }
        let answers = self.claims.iter().filter_map(|(_, decision)| decision.as_ref().ok()?.answer.as_ref());
        output::write_ignored(out, answers.flat_map(|answer| answer.ignored.clone()))?;
        output::write_findings(out, &self.omitted)?;
        self.write_questions(out)?;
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
            writeln!(out, "    chartgate document settle {document} --date-order day-first|month-first|year-first")?;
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

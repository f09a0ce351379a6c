//! `chartgate read`: the results that the built-in reader finds in a report.

use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use chartgate_core::{QuestionView, is_as_printed, question_id};
use chartgate_evidence::claim::Checker;
use chartgate_evidence::{Claim, Finding};
use serde::Serialize;

use super::questions::{Answering, QuestionLine, ReplyOption, Unexplained, is_asked};
use crate::output::{self, Table};
use crate::report_file::ReportOptions;

#[derive(clap::Args)]
pub struct Read {
    /// A laboratory report: PDF, text or a scan
    report: PathBuf,
    #[command(flatten)]
    options: ReportOptions,
    /// Answer one of the report's questions: ID=results, ID=results:SPECIMEN or ID=not-results
    #[arg(long = "reply", value_name = "ID=REPLY")]
    replies: Vec<ReplyOption>,
}

#[derive(Serialize)]
struct Line {
    #[serde(flatten)]
    claim: Claim,
    #[serde(skip_serializing_if = "Option::is_none")]
    collected_time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    loinc_name: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    earlier: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    as_printed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    question: Option<QuestionLine>,
    verdict: &'static str,
    findings: Vec<Finding>,
}

impl Read {
    /// True if every row is admitted, and nothing is left unexplained.
    pub fn run(&self, json: bool, out: &mut impl Write) -> Result<bool> {
        let checker = Checker::new(self.options.read_with(&self.report, &self.replies)?);
        let report = checker.report();
        let mut questions = QuestionView::all(report, None);
        for given in &self.replies {
            let is_asked = questions.iter().any(|asked| asked.id == given.question);
            ensure!(
                is_asked,
                "this report has no question {}; read it without --reply to see its questions",
                given.question
            );
        }
        questions.retain(|asked| asked.open);
        let answering = Answering::Reading(self.command());
        let unexplained = Unexplained::of(report.unread.len(), &questions, &report.findings);
        let notes = report.findings.iter().filter(|finding| !finding.blocks() || report.rows.is_empty());
        let notes: Vec<Finding> = notes.cloned().chain(checker.omitted(0..report.rows.len())).collect();
        let is_empty = report.rows.is_empty() && report.questions.is_empty();
        if json || is_empty {
            output::write_findings(&mut stderr(), &notes)?;
        }
        ensure!(!is_empty, "no results were found in {}; check that it is a laboratory report", self.report.display());

        let line = |(at, row): (usize, &chartgate_evidence::Row)| {
            let test = chartgate_core::test_of(&Claim::from_row(row));
            let as_printed = is_as_printed(report, row);
            let loinc = test.filter(|_| !as_printed).and_then(|test| test.loinc());
            let question = row.question.and_then(|at| report.questions.get(at)).map(question_id);
            let question = questions.iter().find(|asked| Some(&asked.id) == question.as_ref());
            let findings = checker.vouch(at);
            Line {
                claim: Claim { loinc: loinc.map(|loinc| loinc.code.to_owned()), ..Claim::from_row(row) },
                collected_time: row.collected_time.map(chartgate_evidence::claim::clock),
                loinc_name: loinc.map(|loinc| loinc.name),
                earlier: row.earlier,
                section: row.section.clone(),
                as_printed,
                question: question.map(|asked| answering.line(asked)),
                verdict: output::verdict(!findings.iter().any(Finding::blocks)),
                findings,
            }
        };
        let lines: Vec<Line> = report.rows.iter().enumerate().map(line).collect();
        let held = lines.iter().filter(|line| line.findings.iter().any(Finding::blocks)).count();
        if json {
            lines.iter().try_for_each(|line| output::write_json_line(out, line))?;
            questions.iter().try_for_each(|asked| answering.write(asked, &mut stderr()))?;
        } else {
            table(&lines).write(out)?;
            writeln!(out, "\n{} admitted, {held} held{unexplained}.", lines.len() - held)?;
            output::write_findings(out, &notes)?;
            questions.iter().try_for_each(|asked| answering.write(asked, out))?;
            output::write_remedies(out, lines.iter().flat_map(|line| &line.findings).filter(|it| !is_asked(it)))?;
        }
        Ok(held == 0 && unexplained.is_nothing())
    }

    /// This command again, to which a further reply is added.
    fn command(&self) -> String {
        let path = self.report.display().to_string();
        let path = if path.starts_with('-') && path != "-" { format!("./{path}") } else { path };
        let replies: String = self.replies.iter().map(|reply| format!(" {reply}")).collect();
        format!("chartgate read {}{}{replies}", output::quoted(&path), self.options.repeated())
    }
}

fn table(lines: &[Line]) -> Table {
    let mut table = output::results_table();
    for Line { claim, collected_time, earlier, section, as_printed, verdict, findings, .. } in lines {
        let timed = claim.collected.as_ref().zip(collected_time.as_ref()).map(|(day, time)| format!("{day} {time}"));
        let claim = &Claim {
            collected: timed.or(claim.collected.clone()),
            ..output::labelled(claim, *as_printed, section.as_deref())
        };
        let own = Vec::from_iter(findings.iter().filter(|finding| !is_asked(finding)).cloned());
        table.push_result(verdict, claim, *earlier, &own);
    }
    table
}

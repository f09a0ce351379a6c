//! A report named on the command line.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chartgate_evidence::claim::Submitted;
use chartgate_evidence::{Answers, DateOrder, DecimalMark, Replies, Report};
use chartgate_gateway::Upload;
use chartgate_letters::{CheckedClaims, DocumentChecker};
use chartgate_reader::{Document, FILE_BYTES_MAX, Options};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use walkdir::{DirEntry, WalkDir};

use crate::commands::questions::ReplyOption;
use crate::output::{printable, word};

/// What is looked for in a folder.
const EXTENSIONS: [&str; 8] = ["pdf", "txt", "text", "md", "markdown", "png", "jpg", "jpeg"];

// What a report may need to be told before it can be read.
#[derive(clap::Args)]
pub struct ReportOptions {
    /// The password of an encrypted PDF
    #[arg(long, env = "CHARTGATE_PDF_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    #[command(flatten)]
    answers: FormatAnswers,
}

#[derive(clap::Args)]
pub struct FormatAnswers {
    /// How to read a date such as 03/04/2024 or 24-03-14, if the report does not settle it
    #[arg(long, value_name = "ORDER", value_parser = PossibleValuesParser::new(["day-first", "month-first", "year-first"])
        .map(|order| match order.as_str() {
            "day-first" => DateOrder::DayFirst,
            "month-first" => DateOrder::MonthFirst,
            _ => DateOrder::YearFirst,
        }))]
    pub date_order: Option<DateOrder>,
    /// How to read a number such as 1.250, if the report does not settle it
    #[arg(long, value_name = "MARK", value_parser = PossibleValuesParser::new(["dot", "comma"])
        .map(|mark| if mark == "dot" { DecimalMark::Dot } else { DecimalMark::Comma }))]
    pub decimal_mark: Option<DecimalMark>,
}

impl ReportOptions {
    /// For a command that reads one report, before it has started a thread or printed anything.
    pub fn read(&self, path: &Path) -> Result<Report> {
        self.read_with(path, &[])
    }

    /// As [`Self::read`], under replies to its questions.
    pub fn read_with(&self, path: &Path, replies: &[ReplyOption]) -> Result<Report> {
        self.with_document(path, warm_up, |document, answers| lay_out(&document, &answers, replies))
    }

    /// Judges claims about the file. As for [`Self::read`], no thread may have been started.
    pub fn check(&self, path: &Path, claims: &[Submitted]) -> Result<CheckedClaims> {
        let warm_up_for_claims = || {
            if claims.iter().any(|claim| claim.statement.is_some()) {
                chartgate_letters::warm_up();
            }
            if claims.iter().any(|claim| claim.statement.is_none()) {
                warm_up();
            }
        };
        self.with_document(path, warm_up_for_claims, |document, answers| {
            DocumentChecker::new(document, answers).check_all(claims)
        })
    }

    /// `meanwhile` runs while another process reads the file.
    fn with_document<T>(
        &self,
        path: &Path,
        meanwhile: impl FnOnce(),
        then: impl FnOnce(Document, Answers) -> T,
    ) -> Result<T> {
        let Upload { bytes, password, answers, .. } = self.upload(path)?;
        let options = Options { password };
        let then = |document| then(document, answers);
        #[cfg(unix)]
        #[expect(unsafe_code, reason = "it saves a third of the time of reading a short report")]
        // SAFETY: see above.
        let report = unsafe { chartgate_reader::read_forked(&bytes, &options, meanwhile, then) };
        #[cfg(not(unix))]
        let report = {
            drop(meanwhile);
            crate::store::reader()?.read(&bytes, &options).map(then)
        };
        report.with_context(|| cannot_read(path))
    }

    /// The options that a printed command must repeat. The password is never printed.
    pub fn repeated(&self) -> String {
        let order = self.answers.date_order.map(|order| format!(" --date-order {}", word(&order)));
        let mark = self.answers.decimal_mark.map(|mark| format!(" --decimal-mark {}", word(&mark)));
        order.into_iter().chain(mark).collect()
    }

    pub fn upload(&self, path: &Path) -> Result<Upload> {
        Ok(Upload {
            bytes: bytes(path)?,
            name: path.file_name().map(|name| name.to_string_lossy().into_owned()),
            password: self.password.clone(),
            answers: Answers { date_order: self.answers.date_order, decimal_mark: self.answers.decimal_mark },
        })
    }
}

/// Replies name questions by id, so the report must ask first. A reply can uncover another question.
fn lay_out(document: &Document, answers: &Answers, given: &[ReplyOption]) -> Report {
    let mut replies = Replies::new();
    loop {
        let (report, before) = (chartgate_core::read_with_answered_rows(document, answers, &replies).0, replies.len());
        for question in &report.questions {
            let last = given.iter().rfind(|option| option.question == chartgate_core::question_id(question));
            replies.extend(last.map(|option| (question.key(), option.reply.clone())));
        }
        if replies.len() == before {
            return report;
        }
    }
}

/// Reads a small report, so that the word lists are built and the code is in memory when the real one comes.
fn warm_up() {
    const REPORT: &str = "Patient: Synthetic, Sam    Collected: 2024-01-31 08:00\n\n\
        Test         Result    Flag    Unit      Reference range\n\
        Sodium       139               mmol/L    135 - 145\n\
        Ferritin     <5.0      L       µg/L      > 30\n";
    if let Ok(document) = chartgate_reader::read_in_process(REPORT.as_bytes(), &Options::default()) {
        std::hint::black_box(
            chartgate_evidence::claim::Checker::new(chartgate_evidence::read(&document, &Answers::default())).vouch(0),
        );
    }
}

pub fn reports_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    files_in(paths, &EXTENSIONS, "PDF, text or image")
}

/// The named files, and those of one sort in and below the named folders, in the order of their names.
pub fn files_in(paths: &[PathBuf], extensions: &[&str], sort: &str) -> Result<Vec<PathBuf>> {
    let mut reports = Vec::new();
    for path in paths {
        let visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
        if !path.is_dir() {
            reports.push(path.clone());
            continue;
        }
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(visible) {
            let file = entry.with_context(|| cannot_read(path))?.into_path();
            let extension = file.extension().unwrap_or_default();
            if extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
                reports.push(file);
            } else if !file.is_dir() {
                eprintln!("Skipped {}: it is not a {sort} file.", printable(&file.display().to_string()));
            }
        }
    }
    anyhow::ensure!(!reports.is_empty(), "there is no {sort} file there");
    Ok(reports)
}

/// A file's bytes, or standard input's for `-`.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(File::open(path).with_context(|| cannot_read(path))?),
    };
    let most = FILE_BYTES_MAX as u64 + 1;
    let mut bytes = Vec::with_capacity(path.metadata().map_or(0, |file| file.len().min(most) as usize));
    source.take(most).read_to_end(&mut bytes).with_context(|| cannot_read(path))?;
    anyhow::ensure!(bytes.len() <= FILE_BYTES_MAX, "{}: {}", cannot_read(path), chartgate_reader::ReadError::TooLarge);
    Ok(bytes)
}

pub fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

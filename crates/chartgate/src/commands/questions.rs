//! A report's questions about its blocks and columns: printing them, and the replies that commands take.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use chartgate_core::{DocumentId, Finding, QuestionView, describe_reply};
use chartgate_evidence::layout::codes::{BLOCK_UNPROVED, COLUMN_UNPROVED, PAGE_DAMAGED};
use chartgate_evidence::{About, Reply};
use serde::Serialize;

use crate::output::{count, printable, quoted};

// A reply as two arguments.
#[derive(clap::Args)]
pub struct ReplyArguments {
    /// Whether the rows are this patient's results
    #[arg(value_parser = ["results", "not-results"])]
    reply: String,
    /// What they were measured in, such as urine or "drain fluid"
    #[arg(long)]
    specimen: Option<String>,
}

/// A reply as one option of a command that has no store: `ID=results`, `ID=results:SPECIMEN` or `ID=not-results`.
#[derive(Clone)]
pub struct ReplyOption {
    pub question: String,
    pub reply: Reply,
}

/// An open question on a JSON line, beside a row that it holds.
#[derive(Serialize)]
pub struct QuestionLine {
    id: String,
    about: About,
    words: String,
    text: String,
    /// For "results", then for "not results".
    commands: [String; 2],
}

/// How a command line answers a question.
pub enum Answering {
    Stored(DocumentId),
    /// The command that reads the report, with the options that it was given.
    Reading(String),
}

impl ReplyArguments {
    pub fn reply(&self) -> Result<Reply> {
        let is_results = self.reply == "results";
        ensure!(is_results || self.specimen.is_none(), "--specimen goes only with `results`");
        Ok(if is_results { Reply::Results { specimen: self.specimen.clone() } } else { Reply::NotResults })
    }
}

impl std::str::FromStr for ReplyOption {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let malformed = "a reply is ID=results, ID=results:SPECIMEN or ID=not-results";
        let (question, reply) = text.split_once('=').ok_or(malformed)?;
        let reply = match (reply, reply.strip_prefix("results:").map(str::trim)) {
            ("not-results", _) => Reply::NotResults,
            ("results", _) => Reply::Results { specimen: None },
            (_, Some(specimen)) if !specimen.is_empty() => Reply::Results { specimen: Some(specimen.to_owned()) },
            _ => return Err(malformed),
        };
        Ok(Self { question: question.to_owned(), reply })
    }
}

impl std::fmt::Display for ReplyOption {
    /// As it is typed in a shell.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "--reply {}=", quoted(&self.question))?;
        match &self.reply {
            Reply::Results { specimen: Some(specimen) } => write!(out, "results:{}", quoted(specimen)),
            Reply::Results { specimen: None } => write!(out, "results"),
            Reply::NotResults => write!(out, "not-results"),
        }
    }
}

impl Answering {
    pub fn line(&self, asked: &QuestionView) -> QuestionLine {
        let QuestionView { id, about, words, text, .. } = asked.clone();
        QuestionLine { id, about, words, text, commands: ["results", "not-results"].map(|it| self.command(asked, it)) }
    }

    /// An open question with its rows and the commands that answer it, or an answered one with its reply.
    pub fn write(&self, asked: &QuestionView, out: &mut impl Write) -> io::Result<()> {
        let place = if let Self::Stored(document) = self { format!("{document}, ") } else { String::new() };
        let (id, text) = (&asked.id, printable(&asked.text));
        writeln!(out, "\nQuestion {id} ({place}page {}): {text}", asked.page)?;
        for row in &asked.rows {
            writeln!(out, "    | {}", printable(&row.text))?;
        }
        if let Some(given) = &asked.answer {
            let origin = match (given.remembered, given.inherited) {
                (Some(id), true) => format!(", for another report from this laboratory (remembered reply {id})"),
                (Some(id), false) => format!(", and remembered for this laboratory (remembered reply {id})"),
                (None, _) => ", for this report".to_owned(),
            };
            let (reply, by) = (printable(&describe_reply(&given.reply)), printable(&given.by));
            writeln!(out, "  Answered \"{reply}\" by {by}{origin}.")?;
            return writeln!(out, "  To change it:  {}", self.command(asked, "results|not-results"));
        }
        let results = self.command(asked, "results");
        writeln!(out, "  Answer with one of:\n    {results}")?;
        match self {
            Self::Stored(_) => writeln!(out, "    {results} --specimen SPECIMEN")?,
            Self::Reading(_) => writeln!(out, "    {results}:SPECIMEN")?,
        }
        writeln!(out, "    {}", self.command(asked, "not-results"))
    }

    fn command(&self, asked: &QuestionView, reply: &str) -> String {
        match self {
            Self::Stored(document) => format!("chartgate document reply {document} {} {reply}", asked.id),
            Self::Reading(command) => format!("{command} --reply {}={reply}", asked.id),
        }
    }
}

/// A finding that its question explains, once for all its rows.
pub fn is_asked(finding: &Finding) -> bool {
    finding.is(&BLOCK_UNPROVED) || finding.is(&COLUMN_UNPROVED)
}

/// What a count of results leaves out. It is said in the same sentence, so that the count never reads as complete.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Unexplained {
    unread_lines: usize,
    open_questions: usize,
    damaged_pages: usize,
}

impl Unexplained {
    pub fn of(unread_lines: usize, questions: &[QuestionView], findings: &[Finding]) -> Self {
        let open_questions = questions.iter().filter(|asked| asked.open).count();
        let damaged_pages = findings.iter().filter(|finding| finding.is(&PAGE_DAMAGED)).count();
        Self { unread_lines, open_questions, damaged_pages }
    }

    pub fn is_nothing(self) -> bool {
        self == Self::default()
    }

    pub fn add(&mut self, other: Self) {
        self.unread_lines += other.unread_lines;
        self.open_questions += other.open_questions;
        self.damaged_pages += other.damaged_pages;
    }
}

impl std::fmt::Display for Unexplained {
    /// Nothing, or the end of a sentence: `, with 2 unread lines and 1 open question`.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let all = [
            (self.unread_lines, "unread line"),
            (self.open_questions, "open question"),
            (self.damaged_pages, "damaged page"),
        ];
        let named: Vec<_> =
            all.iter().filter(|(number, _)| *number > 0).map(|(number, it)| count(*number, it)).collect();
        if named.is_empty() { Ok(()) } else { write!(out, ", with {}", named.join(" and ")) }
    }
}

//! `chartgate document` and `chartgate recheck`: the preserved documents, and settling what they leave open.

use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use chartgate_core::{DocumentId, describe_reply};
use chartgate_gateway::{QuestionReply, Settlement, SuppliedDate};

use super::questions::{Answering, ReplyArguments};
use super::revisited::print_revisited;
use crate::output::{self, Table};
use crate::report_file::FormatAnswers;
use crate::store::Globals;

#[derive(clap::Subcommand)]
pub enum Document {
    /// List a patient's documents
    List {
        #[arg(long, value_name = "ID")]
        patient: String,
    },
    /// Answer for a whole document, and check its rows again
    #[command(group(clap::ArgGroup::new("answer").required(true).multiple(true).args(["date", "accept", "date_order", "decimal_mark"])))]
    Settle {
        document: DocumentId,
        #[command(flatten)]
        answers: FormatAnswers,
        /// The collection date where none is printed: YYYY-MM-DD, received or printed
        #[arg(long)]
        date: Option<SuppliedDate>,
        /// It is genuine and is this patient's, whoever filed it and whatever name it shows
        #[arg(long)]
        accept: bool,
        /// Give the date order and decimal mark to this patient's other reports from the same laboratory too
        #[arg(long)]
        whole_laboratory: bool,
    },
    /// List a document's questions about its blocks and columns, with any replies
    Questions { document: DocumentId },
    /// Give or change the reply to such a question. It is remembered for the laboratory's other reports
    Reply {
        document: DocumentId,
        /// The question's id, as `ingest` and `document questions` print it
        question: String,
        #[command(flatten)]
        reply: ReplyArguments,
        /// Do not remember it, and leave any remembered reply as it is
        #[arg(long)]
        this_report_only: bool,
    },
    /// Say that you have compared a scan with the results that were read from it
    Confirm { document: DocumentId },
    /// Give a misfiled document to the right patient, and erase it from the first
    Move {
        document: DocumentId,
        #[arg(long, value_name = "ID")]
        patient: String,
    },
    /// Write out the file as it was filed
    Save { document: DocumentId, file: PathBuf },
}

#[derive(clap::Args)]
pub struct Recheck {
    /// Only this patient's documents
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// Record what is now proved, and withdraw and queue what no longer is
    #[arg(long)]
    apply: bool,
}

impl Document {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        match self {
            Self::List { patient } => {
                let documents = gateway.documents().list(&caller, patient, usize::MAX)?;
                output::list(globals.json, out, &documents, "This patient has no documents.", table)?;
            }
            Self::Settle { document, answers, date, accept, whole_laboratory } => {
                let (date_order, decimal_mark) = (answers.date_order, answers.decimal_mark);
                let settlement = Settlement {
                    date_order,
                    decimal_mark,
                    date: *date,
                    accept: *accept,
                    whole_laboratory: *whole_laboratory,
                    version: None,
                };
                return print_revisited(
                    &gateway.documents().settle(&caller, *document, &settlement)?,
                    globals.json,
                    out,
                );
            }
            Self::Questions { document } => {
                let questions = gateway.documents().questions(&caller, *document)?;
                if globals.json {
                    questions.iter().try_for_each(|asked| output::write_json_line(out, asked))?;
                } else {
                    let open = questions.iter().filter(|asked| asked.open).count();
                    writeln!(out, "{document} has {}, {open} open.", output::count(questions.len(), "question"))?;
                    questions.iter().try_for_each(|asked| Answering::Stored(*document).write(asked, out))?;
                }
            }
            Self::Reply { document, question, reply, this_report_only } => {
                let reply = QuestionReply {
                    question: question.clone(),
                    reply: reply.reply()?,
                    remember: !this_report_only,
                    version: None,
                };
                let replied = gateway.documents().reply(&caller, *document, &reply)?;
                let words = output::printable(&describe_reply(&replied.answer.reply));
                match replied.answer.remembered {
                    Some(id) => eprintln!("Saved \"{words}\", and remembered for this laboratory as reply {id}."),
                    None => eprintln!("Saved \"{words}\", for this report only."),
                }
                return print_revisited(&replied.recheck, globals.json, out);
            }
            Self::Confirm { document } => {
                let facts = gateway.documents().get(&caller, *document)?.facts;
                let scanned = facts
                    .iter()
                    .map(|view| &view.fact)
                    .filter(|fact| fact.is_current() && fact.primary().is_unconfirmed_scan());
                let decisions =
                    scanned.map(|fact| gateway.reviews().confirm(&caller, fact.id())).collect::<Result<Vec<_>, _>>()?;
                if globals.json {
                    decisions.iter().try_for_each(|decision| output::write_json_line(out, decision))?;
                } else {
                    writeln!(out, "Confirmed {}.", output::count(decisions.len(), "result"))?;
                }
            }
            Self::Move { document, patient } => {
                let moved = gateway.removals().move_document(&caller, *document, patient, None)?;
                eprintln!("{document} is erased, and is now {} of {}.", moved.document, output::quoted(&moved.patient));
                output::write_findings(&mut stderr(), &moved.findings)?;
                return print_revisited(&moved.recheck, globals.json, out);
            }
            Self::Save { document, file } => {
                let (_, bytes) = gateway.documents().original(&caller, *document)?;
                let saved = std::fs::File::create_new(file).and_then(|mut file| file.write_all(&bytes));
                saved.with_context(|| format!("cannot write {}", file.display()))?;
            }
        }
        Ok(true)
    }
}

impl Recheck {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (revisited, failures) =
            globals.open()?.documents().recheck(&globals.operator(), self.patient.as_deref(), self.apply)?;
        let admitted = print_revisited(&revisited, globals.json, out)?;
        if !self.apply && !revisited.differences.is_empty() {
            out.flush()?;
            writeln!(stderr(), "Nothing was changed. Run it again with --apply to make these changes.")?;
        }
        for (document, error) in &failures {
            writeln!(stderr(), "chartgate: {document}: {error}")?;
        }
        ensure!(failures.is_empty(), "{} could not be read", output::count(failures.len(), "document"));
        Ok(admitted && revisited.count(chartgate_core::Verdict::Reject) == 0)
    }
}

fn table(documents: &[chartgate_core::Document]) -> Table {
    let mut table =
        Table::new(&["Document", "Collected", "Laboratory", "Rows", "Unread", "Questions", "File", "Filed by"]);
    for document in documents {
        let reading = &document.reading;
        let date = reading.dates.collected.or(document.supplied_date.map(|(date, _)| date));
        let cells: [&str; _] = [
            &document.id.to_string(),
            &date.map_or("no date".into(), |date| date.to_string()),
            reading.laboratory.as_deref().unwrap_or_default(),
            &reading.rows.to_string(),
            &reading.unread.to_string(),
            &reading.open_questions.to_string(),
            document.name.as_deref().unwrap_or_default(),
            &document.filed_by.source,
        ];
        table.push(&cells, &[document.blocking_findings(), reading.findings.clone()].concat());
    }
    table
}

//! `chartgate import`: FHIR, HL7 v2, tables and JSON Lines. One thread reads while another decides.

mod account;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};

use anyhow::{Context, Result};
use chartgate_core::{Caller, Role};
use chartgate_formats::{Answers, Encoding, Found, Input, Item, Options};
use chartgate_gateway::Gateway;
use indicatif::{ProgressBar, ProgressStyle};

use self::account::Account;
use crate::report_file::{FormatAnswers, cannot_read, files_in};
use crate::store::Globals;

/// What is looked for in a folder.
const EXTENSIONS: [&str; 9] = ["json", "jsonl", "ndjson", "hl7", "csv", "tsv", "txt", "xlsx", "gz"];
/// A batch is one transaction: long enough to share a sync, and short enough not to keep a running server waiting.
const BATCH_ITEMS_MAX: usize = 4096;
const BATCH_BYTES_MAX: usize = 16 << 20;

#[derive(clap::Args)]
pub struct Import {
    /// FHIR JSON or NDJSON, HL7 v2, CSV, XLSX or JSON Lines, gzipped or not, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The one patient whom the files are about
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// Who the files are from, so that they can be recalled [default: import, or model with --untrusted]
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// The files come from a model or an agent, and vouch for nothing
    #[arg(long)]
    untrusted: bool,
    /// Put the files' patient identifiers under this authority
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
    /// The encoding of text that is not UTF-8, such as windows-1252
    #[arg(long, value_name = "LABEL", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// A column of a table that says nothing about its results; may be repeated
    #[arg(long, value_name = "TITLE")]
    ignore_column: Vec<String>,
    /// Also record what is marked as test or training data
    #[arg(long)]
    test_data: bool,
    #[command(flatten)]
    answers: FormatAnswers,
}

impl Import {
    /// True if nothing was held, rejected or unreadable.
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let files = files_in(&self.files, &EXTENSIONS, "FHIR, HL7, table or JSON Lines")?;
        let inputs: Vec<Input> =
            files.iter().map(|path| open(path).with_context(|| cannot_read(path))).collect::<Result<_>>()?;
        let answers = Answers { date_order: self.answers.date_order, decimal_mark: self.answers.decimal_mark };
        globals.install_loinc()?;
        let gateway = globals.open_or_create()?;
        let mut options = Options {
            patient: self.patient.clone(),
            names: Vec::new(),
            ignored_columns: self.ignore_column.clone(),
            test_data: self.test_data || gateway.settings().policy()?.feeds.test_data,
            encoding: self.encoding,
            answers,
        };
        let mut import = self.begin(&gateway, &globals.operator(), &inputs, &mut options)?;
        let style = ProgressStyle::with_template("{bar:30} {percent}%, {msg}, {eta} left")?;
        let progress = ProgressBar::new(inputs.iter().map(Input::size).sum()).with_style(style);
        let mut account = Account::new(&files, globals.json);
        std::thread::scope(|threads| {
            let (sender, batches) = mpsc::sync_channel(1);
            let (spend, spent) = mpsc::channel();
            threads.spawn(|| read_batches(&inputs, &options, sender, spent));
            for batch in batches {
                let answers = gateway
                    .writes()
                    .import(&mut import, &batch)
                    .context("the import stopped; run it again to finish it")?;
                progress.suspend(|| account.add(&batch, &answers, out))?;
                progress.set_position(inputs.iter().map(Input::position).sum());
                progress.set_message(format!("{} items", account.items()));
                spend.send(batch).ok();
            }
            anyhow::Ok(())
        })?;
        progress.finish_and_clear();
        account.close(out)
    }

    fn begin(
        &self,
        gateway: &Gateway,
        operator: &Caller,
        inputs: &[Input],
        options: &mut Options,
    ) -> Result<chartgate_gateway::Import> {
        let (usual, role) = if self.untrusted { ("model", Role::Untrusted) } else { ("import", Role::Authoritative) };
        let caller =
            Caller { namespace: self.namespace.clone(), ..Caller::new(self.source.as_deref().unwrap_or(usual), role) };
        let Some(named) = &self.patient else { return Ok(chartgate_gateway::Import::new(caller)) };
        let qualified = caller.qualify(named).into_owned();
        let known = gateway.patients().get(operator, &qualified)?;
        options.names = known.as_ref().map(|known| known.details.names.clone()).unwrap_or_default();
        let known = known.filter(|known| !known.details.identifiers.contains(&qualified));
        let patient = known.map_or_else(|| named.clone(), |known| known.id);
        let (is_alone, cited) = people_in(inputs, options);
        // A phone's export cites `Patient/1` and holds no Patient. An id that is a word, or a patient's here, means someone.
        let cited = cited.filter(|cited| cited.contains(|sign: char| sign.is_ascii_digit()));
        let owner = cited.as_ref().map(|cited| gateway.patients().get(operator, &caller.qualify(cited)));
        let cited = cited.filter(|_| matches!(owner, Some(Ok(None))));
        let import = chartgate_gateway::Import::new(caller).only(patient, named, is_alone);
        Ok(cited.into_iter().fold(import, chartgate_gateway::Import::citing))
    }
}

fn open(path: &Path) -> io::Result<Input> {
    if path == "-" { Input::pipe(io::stdin()) } else { Input::path(path) }
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("no such encoding; try windows-1252, iso-8859-2 or shift_jis")
}

/// Whether the files describe at most one person. If they describe no one, also the one patient whom all their FHIR
/// resources cite.
fn people_in(inputs: &[Input], options: &Options) -> (bool, Option<String>) {
    let (mut first, mut is_alone, mut cited) = (None, true, BTreeSet::new());
    chartgate_formats::read(inputs, options, |found| {
        if let Item::Patient(patient) = &found.item {
            is_alone = first.get_or_insert_with(|| patient.clone()).may_be(patient);
        }
        let is_resource = |json: &str| matches!(chartgate_formats::fhir::resource_type(json), Ok(Some(_)));
        if let Some(write) = found.item.as_write().filter(|write| cited.len() < 2 && !cited.contains(&write.patient))
            && write.original.as_ref().is_some_and(|json| is_resource(json.get()))
        {
            cited.insert(write.patient.clone());
        }
        if is_alone { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    (is_alone, cited.pop_first().filter(|_| cited.is_empty() && first.is_none()))
}

/// It also frees the `spent` batches, since deciding is the slower of the two jobs.
fn read_batches(inputs: &[Input], options: &Options, sender: SyncSender<Vec<Found>>, spent: Receiver<Vec<Found>>) {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    chartgate_formats::read(inputs, options, |found| {
        bytes += found.item.bulk();
        batch.push(found);
        if batch.len() < BATCH_ITEMS_MAX && bytes < BATCH_BYTES_MAX {
            return ControlFlow::Continue(());
        }
        bytes = 0;
        spent.try_iter().for_each(drop);
        sender.send(std::mem::take(&mut batch)).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    });
    // If no one receives it, the deciding thread has an error to report.
    sender.send(batch).ok();
}

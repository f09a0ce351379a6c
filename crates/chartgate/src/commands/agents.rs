//! `chartgate action`, `note` and `reference`: overseeing what agents ask for, remember and may look up.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use chartgate_core::{Effect, Finding};
use chartgate_gateway::{ActionState, RequestedAction, StaleInputs};

use crate::output::{self, Table};
use crate::report_file::{bytes, cannot_read};
use crate::store::Globals;

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the actions that wait for a reviewer
    List {
        /// All of this patient's, in any state
        #[arg(long, value_name = "ID")]
        patient: Option<String>,
    },
    /// Let a waiting action have its permit, if its rule is still met
    Approve(Answer),
    /// Deny a waiting action
    Reject(Answer),
}

#[derive(clap::Args)]
pub struct Answer {
    entry: u64,
    #[arg(long)]
    reason: Option<String>,
}

#[derive(clap::Subcommand)]
pub enum Note {
    /// List what agents have noted on a patient, newest first
    List {
        #[arg(long, value_name = "ID")]
        patient: String,
    },
    /// Stop a note from being returned
    Forget { note: u64 },
}

#[derive(clap::Subcommand)]
pub enum Reference {
    /// Add a text that every patient's agents may read
    Add {
        /// UTF-8 text; - for standard input
        file: PathBuf,
        #[arg(long)]
        title: String,
    },
    /// List the texts, or those that a search finds
    List { query: Vec<String> },
    /// Remove a text
    Remove { reference: u64 },
}

impl Action {
    /// False if an action that was approved is denied all the same.
    pub fn run(self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        let approve = matches!(self, Self::Approve(_));
        let actions = match self {
            Self::List { patient } => gateway.agents().actions(&caller, patient.as_deref(), None, usize::MAX)?.actions,
            Self::Approve(Answer { entry, reason }) | Self::Reject(Answer { entry, reason }) => {
                vec![gateway.agents().review_action(&caller, entry, approve, reason.as_deref())?]
            }
        };
        output::list(globals.json, out, &actions, "There are no such actions.", actions_table)?;
        Ok(!approve || actions.iter().all(|action| action.state == ActionState::Permitted))
    }
}

impl Note {
    pub fn run(self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        match self {
            Self::Forget { note } => gateway.agents().forget_note(&caller, note)?,
            Self::List { patient } => {
                let notes = gateway.agents().notes(&caller, &patient, None, usize::MAX)?.notes;
                output::list(globals.json, out, &notes, "There are no notes.", |notes| {
                    let mut table = Table::new(&["Note", "Kept", "By", "Unverified text"]);
                    for note in notes {
                        let cells = [&note.note.to_string(), &output::moment(note.at), &note.by, &note.text];
                        table.push(&cells.map(String::as_str), note.undermined.as_ref().map(undermined).as_slice());
                    }
                    table
                })?;
            }
        }
        Ok(true)
    }
}

impl Reference {
    pub fn run(self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let gateway = if matches!(self, Self::Add { .. }) { globals.open_or_create() } else { globals.open() }?;
        let caller = globals.operator();
        let texts = match self {
            Self::Remove { reference } => {
                return Ok(gateway.agents().remove_reference(&caller, reference).map(|()| true)?);
            }
            Self::List { query } => {
                gateway.agents().search_references(&caller, &query.join(" "), usize::MAX)?.references
            }
            Self::Add { file, title } => {
                let text = String::from_utf8(bytes(&file)?).ok().context("it is not UTF-8 text; save it as UTF-8");
                let text = text.with_context(|| cannot_read(&file))?;
                vec![gateway.agents().add_reference(&caller, &title, text.trim_start_matches('\u{feff}'))?]
            }
        };
        output::list(globals.json, out, &texts, "There are no such texts.", |texts| {
            let mut table = Table::new(&["Reference", "Added", "By", "Title"]);
            for text in texts {
                table.push(&[&text.reference.to_string(), &output::moment(text.at), &text.by, &text.title], &[]);
            }
            table
        })?;
        Ok(true)
    }
}

pub fn undermined(fallen: &StaleInputs) -> Finding {
    Finding { code: "undermined".into(), effect: Effect::Note, message: fallen.to_string(), field: None }
}

fn actions_table(actions: &[RequestedAction]) -> Table {
    let mut table = Table::new(&["Entry", "State", "Patient", "Asked by", "Action", "Cites", "Arguments"]);
    for action in actions {
        let request = &action.request;
        let cites = Vec::from_iter(request.cites.iter().map(u64::to_string)).join(", ");
        let (entry, state) = (action.entry.to_string(), output::word(&action.state));
        let arguments = serde_json::json!(request.arguments).to_string();
        let findings = action.findings.iter().cloned().chain(action.undermined.as_ref().map(undermined));
        table.push(
            &[&entry, &state, &action.patient, &action.requested_by.source, &request.action, &cites, &arguments],
            &Vec::from_iter(findings),
        );
    }
    table
}

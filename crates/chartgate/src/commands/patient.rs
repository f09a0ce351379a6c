//! `chartgate patient`: who is in the store, and by which names.

use std::io::Write;

use anyhow::Result;
use chartgate_core::Sex;
use chartgate_gateway::{IdentityChange, PatientSummary};
use jiff::civil::Date;

use super::revisited::print_revisited;
use crate::output::{self, Table};
use crate::store::Globals;

#[derive(clap::Subcommand)]
pub enum Patient {
    /// List the patients, with their confirmed names
    List,
    /// Confirm that a name, birth date or sex is a patient's, and check again the documents that it held
    #[command(group(clap::ArgGroup::new("change").required(true).multiple(true)))]
    Confirm {
        #[arg(long, value_name = "ID")]
        patient: String,
        /// A name as a report prints it
        #[arg(long, group = "change")]
        name: Vec<String>,
        #[arg(long, group = "change", value_name = "YYYY-MM-DD")]
        born: Option<Date>,
        /// female or male
        #[arg(long, group = "change", value_parser = |text: &str| Sex::parse(text).ok_or("it is female or male"))]
        sex: Option<Sex>,
        /// A name that was confirmed by mistake
        #[arg(long, group = "change", value_name = "NAME")]
        forget: Vec<String>,
    },
}

impl Patient {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        match self {
            Self::List => {
                let patients = gateway.patients().list(&caller, 0, usize::MAX)?;
                output::list(
                    globals.json,
                    out,
                    &patients,
                    "There are no patients yet. `chartgate ingest` adds one.",
                    table,
                )?;
                Ok(true)
            }
            Self::Confirm { patient, name, born, sex, forget } => {
                let change = IdentityChange {
                    confirm: name.clone(),
                    forget: forget.clone(),
                    born: *born,
                    sex: *sex,
                    version: None,
                };
                print_revisited(&gateway.patients().change_identity(&caller, patient, &change)?, globals.json, out)
            }
        }
    }
}

fn table(patients: &[PatientSummary]) -> Table {
    let mut table = Table::new(&["Patient", "Names", "Born", "Sex", "Waiting", "Other identifiers"]);
    for PatientSummary { id, details, waiting } in patients {
        let born: Vec<_> = details.born.iter().map(Date::to_string).collect();
        let others = details.identifiers.get(1..).unwrap_or_default().join(", ");
        table.push(
            &[
                id,
                &details.names.join("; "),
                &born.join(" or "),
                details.sex.map_or("", |sex| sex.as_str()),
                &waiting.to_string(),
                &others,
            ],
            &[],
        );
    }
    table
}

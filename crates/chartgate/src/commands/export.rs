//! `chartgate export`: a patient's facts as a FHIR Bundle or a table.

use std::io::Write;

use anyhow::{Context, Result};
use chartgate_core::Purpose;

use crate::output::no_patient;
use crate::store::Globals;

#[derive(clap::Args)]
pub struct Export {
    #[arg(long, value_name = "ID")]
    patient: String,
    #[arg(long, value_enum, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A FHIR R4 Bundle, with a Provenance for each fact
    Fhir,
    /// One row for each fact
    Csv,
}

impl Export {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        let patient = gateway.patient(&caller, &self.patient)?.with_context(|| no_patient(&self.patient))?;
        let facts = gateway.all_facts(&caller, &patient.id, Purpose::Export)?.facts;
        match self.format {
            Format::Fhir => chartgate_formats::fhir::write_bundle(out, &gateway.id(), &patient.details, &facts)?,
            Format::Csv => chartgate_formats::write_csv(out, &gateway.id(), &patient.id, &facts)?,
        }
        Ok(true)
    }
}

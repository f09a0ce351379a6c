//! `chartgate export`: a patient's facts as a FHIR Bundle, a table or a summary.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use chartgate_core::Purpose;
use chartgate_gateway::SummaryQuery;
use jiff::civil::Date;

use crate::output::{self, no_patient};
use crate::store::Globals;

#[derive(clap::Args)]
pub struct Export {
    #[arg(long, value_name = "ID")]
    patient: String,
    #[arg(long, value_enum, ignore_case = true)]
    format: Format,
    /// The first day of a summary's results, as 2024-01-31
    #[arg(long, value_name = "DATE")]
    from: Option<Date>,
    /// The last day of a summary's results
    #[arg(long, value_name = "DATE")]
    to: Option<Date>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A FHIR R4 Bundle, with a Provenance for each fact
    Fhir,
    /// One row for each fact
    Csv,
    /// A few pages for a doctor, as one HTML file to open and print
    Summary,
}

impl Export {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let is_whole = self.from.or(self.to).is_none();
        ensure!(is_whole || self.format == Format::Summary, "--from and --to are for --format summary");
        let (gateway, caller) = (globals.open()?, globals.operator());
        let patient = gateway.patients().get(&caller, &self.patient)?.with_context(|| no_patient(&self.patient))?;
        if self.format == Format::Summary {
            let query = SummaryQuery { from: self.from, to: self.to, every_result: true };
            out.write_all(chartgate_web::summary_file(&gateway, &caller, &patient.id, &query)?.as_bytes())?;
            return Ok(true);
        }
        let (page, store) = (gateway.all_facts(&caller, &patient.id, Purpose::Export)?, gateway.store().id());
        if self.format == Format::Fhir {
            chartgate_formats::fhir::write_bundle(out, &store, &patient.details, &page.facts, &page.notes())?;
        } else {
            chartgate_formats::write_csv(out, &store, &patient.id, &page.facts, &page.notes())?;
        }
        if let Some(first) = page.withheld.first() {
            eprintln!("It leaves out {}, which it names at its end.", output::count(page.withheld.len(), "fact"));
            eprintln!("The first: {}.", output::printable(&first.to_string()));
        }
        Ok(true)
    }
}

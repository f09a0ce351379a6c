//! A report named on the command line.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use chartgate_evidence::{Answers, DateOrder, DecimalMark, Report};
use chartgate_reader::{FILE_BYTES_MAX, Options};
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// What a report may need to be told before it can be read.
#[derive(clap::Args)]
pub struct ReportOptions {
    /// The password of an encrypted PDF
    #[arg(long, env = "CHARTGATE_PDF_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// How to read a date such as 03/04/2024, if the report does not settle it
    #[arg(long, value_name = "ORDER", value_parser = PossibleValuesParser::new(["day-first", "month-first"])
        .map(|order| if order == "day-first" { DateOrder::DayFirst } else { DateOrder::MonthFirst }))]
    date_order: Option<DateOrder>,
    /// How to read a number such as 1.250, if the report does not settle it
    #[arg(long, value_name = "MARK", value_parser = PossibleValuesParser::new(["dot", "comma"])
        .map(|mark| if mark == "dot" { DecimalMark::Dot } else { DecimalMark::Comma }))]
    decimal_mark: Option<DecimalMark>,
}

impl ReportOptions {
    pub fn read(&self, path: &Path) -> Result<Report> {
        let options = Options { password: self.password.clone() };
        let document = chartgate_reader::read_in_process(&bytes(path)?, &options).with_context(|| cannot_read(path))?;
        Ok(chartgate_evidence::read(
            &document,
            &Answers { date_order: self.date_order, decimal_mark: self.decimal_mark },
        ))
    }
}

/// A file's bytes, or standard input's for `-`.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(File::open(path).with_context(|| cannot_read(path))?),
    };
    let mut bytes = Vec::new();
    source.take(FILE_BYTES_MAX as u64 + 1).read_to_end(&mut bytes).with_context(|| cannot_read(path))?;
    anyhow::ensure!(bytes.len() <= FILE_BYTES_MAX, "{}: {}", cannot_read(path), chartgate_reader::ReadError::TooLarge);
    Ok(bytes)
}

pub fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

//! `chartgate outbox`, and the options of `chartgate serve` for the clinic's other servers.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use chartgate_fhir::Secret;

use crate::output::{self, Table};
use crate::store::Globals;

#[derive(clap::Subcommand)]
pub enum Outbox {
    /// Say how much is waiting to be forwarded
    Status,
    /// List what the upstream server refused, and why
    Parked {
        #[arg(long, default_value_t = 100)]
        limit: usize,
    },
    /// Send parked items again
    Retry {
        /// Only these; otherwise all
        #[arg(value_name = "FACT")]
        facts: Vec<u64>,
    },
}

#[derive(clap::Args)]
#[command(next_help_heading = "The clinic's other servers")]
pub struct Secrets {
    /// Holds the upstream FHIR server's token or client secret; or set CHARTGATE_UPSTREAM_SECRET
    #[arg(long, env = "CHARTGATE_UPSTREAM_SECRET_FILE", value_name = "FILE")]
    upstream_secret_file: Option<PathBuf>,
    /// Holds the client secret for token introspection; or set CHARTGATE_PROVIDER_SECRET
    #[arg(long, env = "CHARTGATE_PROVIDER_SECRET_FILE", value_name = "FILE")]
    provider_secret_file: Option<PathBuf>,
}

impl Outbox {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        match self {
            Self::Status => {
                let status = gateway.outbox().status(&caller)?;
                if globals.json {
                    output::write_json_line(out, &status)?;
                } else {
                    match &status.upstream {
                        Some(url) => writeln!(out, "`chartgate serve` forwards to {}.", output::printable(url))?,
                        None => writeln!(out, "Forwarding is off; `chartgate policy show` has an example.")?,
                    }
                    let earlier = if status.catching_up { ", besides the facts from before it began" } else { "" };
                    let erased =
                        if status.deletions > 0 { format!("{} to delete; ", status.deletions) } else { String::new() };
                    writeln!(out, "{} waiting{earlier}; {erased}{} parked.", status.waiting, status.parked)?;
                }
                Ok(status.parked == 0)
            }
            Self::Parked { limit } => {
                let parked = gateway.outbox().parked(&caller, *limit)?;
                output::list(globals.json, out, &parked, "Nothing is parked.", |parked| {
                    let mut table = Table::new(&["Fact", "Patient", "When", "Why"]);
                    for item in parked {
                        table.push(
                            &[&item.fact.to_string(), &item.patient, &output::moment(item.at), &item.reason],
                            &[],
                        );
                    }
                    table
                })?;
                Ok(parked.is_empty())
            }
            Self::Retry { facts } => {
                let retried = gateway.outbox().retry_parked(&caller, facts)?;
                ensure!(retried > 0 || facts.is_empty(), "that is not parked; `chartgate outbox parked` lists what is");
                match globals.json {
                    true => output::write_json_line(out, &serde_json::json!({ "retried": retried }))?,
                    false => writeln!(out, "Put {} back in the outbox.", output::count(retried, "item"))?,
                }
                Ok(true)
            }
        }
    }
}

impl Secrets {
    pub fn upstream(&self) -> Result<Secret> {
        secret(self.upstream_secret_file.clone(), "CHARTGATE_UPSTREAM_SECRET")
    }

    pub fn provider(&self) -> Result<Secret> {
        secret(self.provider_secret_file.clone(), "CHARTGATE_PROVIDER_SECRET")
    }
}

/// A secret is never an argument, which every user of the machine can list.
fn secret(file: Option<PathBuf>, variable: &str) -> Result<Secret> {
    let secret = file.map(Secret::File).or_else(|| std::env::var(variable).ok().map(Secret::Given)).unwrap_or_default();
    secret.read().map_err(|why| anyhow!(why))?;
    Ok(secret)
}

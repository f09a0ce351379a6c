//! Commands for models: the options that name one, what to show one, and MCP on standard input and output.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use chartgate_agents::mcp::Relay;
use chartgate_agents::{Model, ModelOptions};
use serde_json::json;

use crate::output;
use crate::report_file::ReportOptions;

#[derive(clap::Args)]
pub struct ModelChoice {
    /// An OpenAI-compatible server, which is sent documents' text; its key, if any, is in CHARTGATE_MODEL_KEY
    #[arg(long, value_name = "URL", requires = "model")]
    model_url: Option<String>,
    /// The model's name on that server
    #[arg(long, value_name = "NAME", requires = "model_url")]
    model: Option<String>,
    /// How long one request to it may take
    #[arg(long, value_name = "SECONDS", default_value_t = ModelOptions::default().timeout.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    model_timeout: u64,
}

#[derive(clap::Args)]
pub struct Mcp {
    /// A running gateway, such as http://127.0.0.1:8417; the token is in CHARTGATE_TOKEN
    #[arg(long, value_name = "URL")]
    server: String,
}

#[derive(clap::Args)]
pub struct Text {
    /// A report or a letter: PDF, text or a scan
    report: PathBuf,
    #[command(flatten)]
    options: ReportOptions,
}

impl ModelChoice {
    pub fn model(&self) -> Result<Option<Model>> {
        let Some((url, name)) = self.model_url.as_ref().zip(self.model.as_ref()) else { return Ok(None) };
        let timeout = Duration::from_secs(self.model_timeout);
        let options = ModelOptions { key: secret("CHARTGATE_MODEL_KEY"), timeout, ..ModelOptions::default() };
        Ok(Some(Model::new(url, name, &options).context("cannot use --model-url")?))
    }
}

impl Mcp {
    pub fn run(&self, out: &mut impl Write) -> Result<bool> {
        let token = secret("CHARTGATE_TOKEN").context(
            "set CHARTGATE_TOKEN to a token from `chartgate token issue --source NAME --role untrusted --patient ID`",
        )?;
        Relay::new(&self.server, &token).context("cannot use --server")?.run(io::stdin().lock(), out)?;
        Ok(true)
    }
}

impl Text {
    pub fn run(&self, json: bool, out: &mut impl Write) -> Result<bool> {
        for page in self.options.read(&self.report)?.pages {
            if json {
                output::write_json_line(out, &json!({ "page": page.number, "text": page.text() }))?;
            } else {
                writeln!(out, "--- Page {} ---", page.number)?;
                page.lines.iter().try_for_each(|line| writeln!(out, "{}", output::printable(&line.text)))?;
            }
        }
        Ok(true)
    }
}

pub fn schema(json: bool, out: &mut impl Write) -> Result<bool> {
    let schema = chartgate_core::CLAIMS_SCHEMA;
    writeln!(out, "{}", if json { schema.lines().map(str::trim).collect() } else { schema.trim().to_owned() })?;
    Ok(true)
}

/// From the environment only, since other users can see a command's arguments.
fn secret(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|secret| !secret.trim().is_empty())
}

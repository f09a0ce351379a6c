//! Runs the built program, as a user would.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::Fields;
use super::claims::Case;

#[derive(clap::Args)]
pub struct Gate {
    /// The program to judge
    #[arg(long, default_value = "target/release/chartgate")]
    gate: PathBuf,
}

#[derive(Deserialize)]
pub struct ReadRow {
    #[serde(flatten)]
    pub fields: Fields,
    #[serde(default)]
    pub earlier: bool,
}

impl Gate {
    /// Whether each claim is admitted.
    pub fn check(&self, report: &Path, cases: &[Case]) -> Result<Vec<bool>> {
        let mut claims = tempfile::Builder::new().suffix(".json").tempfile()?;
        claims.write_all(&serde_json::to_vec(&cases.iter().map(|case| &case.claim).collect::<Vec<_>>())?)?;
        let answers = self.run("check", &[report, claims.path()])?;
        ensure!(
            answers.len() == cases.len(),
            "{}: {} answers to {} claims",
            report.display(),
            answers.len(),
            cases.len()
        );
        Ok(answers.iter().map(is_admitted).collect())
    }

    /// The rows that the reader admits by itself.
    pub fn read(&self, report: &Path) -> Result<Vec<ReadRow>> {
        let admitted = self.run("read", &[report])?.into_iter().filter(is_admitted);
        Ok(admitted.map(serde_json::from_value).collect::<Result<_, _>>()?)
    }

    fn run(&self, command: &str, files: &[&Path]) -> Result<Vec<Value>> {
        let output = Command::new(&self.gate).arg(command).args(files).arg("--json").output().with_context(|| {
            format!("cannot run {}; build it with `cargo build --release`, or pass --gate", self.gate.display())
        })?;
        // Status 1 only means that something was held. A report that gives no rows has missed them all.
        let complaint = String::from_utf8_lossy(&output.stderr);
        let has_answered = matches!(output.status.code(), Some(0 | 1)) || complaint.contains("no results were found");
        ensure!(has_answered, "{command} failed: {complaint}");
        Ok(serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>()?)
    }
}

fn is_admitted(answer: &Value) -> bool {
    answer["verdict"] == "admit"
}

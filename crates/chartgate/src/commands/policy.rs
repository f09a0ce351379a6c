//! `chartgate policy`: the one policy file.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chartgate_drugs::Formulary;
use chartgate_gateway::{Error, StoreError};

use crate::output;
use crate::report_file::cannot_read;
use crate::store::Globals;

#[derive(clap::Subcommand)]
pub enum Policy {
    /// Print the policy in force, to edit a copy
    Show,
    /// Find the errors in a policy file; needs no store
    Check { file: PathBuf },
    /// Put a policy file in force, on every gateway at once
    Load { file: PathBuf },
    /// List the built-in drug interaction rules
    Rules,
}

impl Policy {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let mut report = |digest: &str, text: String| match globals.json {
            true => output::write_json_line(out, &serde_json::json!({"digest": digest, "text": text})),
            false => write!(out, "{text}"),
        };
        match self {
            Self::Show => {
                let stored = match globals.open() {
                    Err(error) if matches!(error.downcast_ref(), Some(Error::Store(StoreError::NoStore(_)))) => {
                        eprintln!("There is no store in {}, so this is the default.", globals.config()?.place());
                        None
                    }
                    gateway => Some(gateway?.settings().policy()?),
                };
                let policy = stored.as_deref().unwrap_or(chartgate_core::Policy::built_in());
                report(policy.digest(), policy.text().to_owned())?;
            }
            Self::Check { file } => match chartgate_core::Policy::parse(&text(file)?, Formulary::built_in) {
                Ok(policy) => {
                    report(policy.digest(), format!("The policy is valid. Its digest is {}.\n", policy.digest()))?
                }
                Err(error) => {
                    eprintln!(
                        "{}:{}:{}: {}\n    {}",
                        file.display(),
                        error.line,
                        error.column,
                        error.message,
                        output::printable(&error.source_line)
                    );
                    return Ok(false);
                }
            },
            Self::Load { file } => {
                let policy = globals
                    .open_or_create()?
                    .settings()
                    .load_policy(&globals.operator(), &text(file)?)
                    .context("the policy in force is unchanged")?;
                report(policy.digest(), format!("The policy is in force. Its digest is {}.\n", policy.digest()))?;
            }
            Self::Rules => {
                let formulary = Formulary::built_in();
                for rule in formulary.rules() {
                    let mut pairs =
                        formulary.ingredients().flat_map(|ingredient| formulary.interactions(ingredient.name()));
                    let description = pairs.find(|pair| pair.rule == *rule).map_or("", |pair| pair.description);
                    if globals.json {
                        output::write_json_line(out, &serde_json::json!({"rule": rule, "description": description}))?;
                    } else {
                        writeln!(out, "{rule:13} {description}")?;
                    }
                }
            }
        }
        Ok(true)
    }
}

fn text(file: &Path) -> Result<String> {
    std::fs::read_to_string(file).with_context(|| cannot_read(file))
}

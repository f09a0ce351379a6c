//! `chartgate merge` and `unmerge`: two records of one person.

use std::io::Write;

use anyhow::Result;
use chartgate_gateway::MergeOutcome;

use crate::output::{self, quoted};
use crate::store::Globals;

#[derive(clap::Args)]
pub struct Merge {
    /// The patient who is recorded twice
    #[arg(value_name = "ID")]
    duplicate: String,
    /// The record that remains
    #[arg(long, value_name = "ID")]
    into: String,
    /// Why, for the ledger
    #[arg(long)]
    reason: String,
}

#[derive(clap::Args)]
pub struct Unmerge {
    /// An identifier of the patient who was merged into another
    #[arg(value_name = "ID")]
    duplicate: String,
    /// Why, for the ledger
    #[arg(long)]
    reason: String,
}

impl Merge {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        report(
            &globals.open()?.patients().merge(&globals.operator(), &self.duplicate, &self.into, &self.reason)?,
            globals,
            out,
        )
    }
}

impl Unmerge {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        report(&globals.open()?.patients().unmerge(&globals.operator(), &self.duplicate, &self.reason)?, globals, out)
    }
}

fn report(moved: &MergeOutcome, globals: &Globals, out: &mut impl Write) -> Result<bool> {
    if globals.json {
        output::write_json_line(out, moved)?;
    } else {
        writeln!(
            out,
            "Moved {} and {} from {} to {}.",
            output::count(moved.facts, "fact"),
            output::count(moved.documents, "document"),
            quoted(&moved.from),
            quoted(&moved.to)
        )?;
        for stayed in &moved.stayed {
            writeln!(out, "Fact {} stays behind:", stayed.fact)?;
            output::write_findings(out, &stayed.findings)?;
        }
    }
    Ok(moved.stayed.is_empty())
}

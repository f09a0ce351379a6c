//! `chartgate verify` and `chartgate ledger`: checking the record, and proving it to others.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chartgate_gateway::{Error, StoreError};
use chartgate_ledger::{Consistency, ProofError, Receipt, VerifierKey};

use crate::output;
use crate::report_file::{bytes, cannot_read};
use crate::store::Globals;

#[derive(clap::Args)]
pub struct Verify {
    /// A checkpoint that you kept, to find a store that was rolled back or rewritten
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
pub enum Ledger {
    /// Print the public key that checkpoints and receipts verify with
    Key,
    /// Print a signed checkpoint. Keep it away from the store
    Checkpoint,
    /// Print a proof that an entry is in the ledger
    Receipt {
        entry: u64,
        /// Include the entry's content, which is patient data
        #[arg(long)]
        open: bool,
    },
    /// Print a proof that the ledger extends what it was at an earlier size
    Consistency {
        /// The second line of the earlier checkpoint
        size: u64,
    },
    /// Check a receipt, or with --since a consistency proof; needs no store
    Check {
        proof: PathBuf,
        /// As `ledger key` printed it
        #[arg(long)]
        key: VerifierKey,
        /// The earlier checkpoint
        #[arg(long, value_name = "FILE")]
        since: Option<PathBuf>,
    },
}

impl Verify {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let earlier = self.checkpoint.as_deref().map(text).transpose()?;
        let verified = globals
            .open_to_read()
            .and_then(|gateway| Ok(gateway.ledger().verify(&globals.operator(), earlier.as_deref())?));
        let (entries, problems, count) = match verified {
            Ok(found) => (found.entries, found.problems, found.problem_count),
            // A store too damaged to open has failed verification all the same.
            Err(error) => match error.downcast_ref() {
                Some(Error::Store(StoreError::Damaged(cause))) => (0, vec![cause.clone()], 1),
                _ => return Err(error),
            },
        };
        if globals.json {
            let line = serde_json::json!({"verified": count == 0, "entries": entries, "problem_count": count, "problems": problems});
            output::write_json_line(out, &line)?;
        } else if count == 0 {
            let extends = if earlier.is_some() { ", and it extends your checkpoint" } else { "" };
            writeln!(out, "Verified: the ledger's {entries} entries are intact, the record matches them{extends}.")?;
        } else {
            writeln!(out, "Verification FAILED, with {}:", output::count(count as usize, "problem"))?;
            problems.iter().try_for_each(|problem| writeln!(out, "    {problem}"))?;
            writeln!(out, "\nStop using this store, keep its files as evidence, and restore a backup.")?;
        }
        Ok(count == 0)
    }
}

impl Ledger {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let mut print = |name: &str, text: String| match globals.json {
            true => output::write_json_line(out, &serde_json::json!({name: text})),
            false => writeln!(out, "{}", text.trim_end()),
        };
        match self {
            Self::Key => print("key", globals.open()?.ledger().verifier_key())?,
            Self::Checkpoint => print("checkpoint", globals.open()?.ledger().checkpoint()?)?,
            Self::Receipt { entry, open } => {
                output::write_json_line(out, &globals.open()?.ledger().receipt(&globals.operator(), *entry, *open)?)?
            }
            Self::Consistency { size } => output::write_json_line(out, &globals.open()?.ledger().consistency(*size)?)?,
            Self::Check { proof, key, since } => match check(proof, key, since.as_deref())? {
                Ok(proved) => print("verified", proved)?,
                Err(error) => {
                    print("failed", format!("The proof FAILED: {error}."))?;
                    return Ok(false);
                }
            },
        }
        Ok(true)
    }
}

/// What the proof shows, or why it shows nothing.
fn check(proof: &Path, key: &VerifierKey, since: Option<&Path>) -> Result<Result<String, ProofError>> {
    let json = bytes(proof)?;
    if let Some(since) = since {
        let consistency: Consistency = serde_json::from_slice(&json).context("that is not a consistency proof")?;
        let proved = consistency.verify(key, &text(since)?);
        return Ok(proved
            .map(|now| format!("The ledger of {} entries extends the one of {}.", now.size, consistency.old_size)));
    }
    let receipt: Receipt = serde_json::from_slice(&json).context("that is not a receipt")?;
    Ok(receipt.verify(key).map(|(leaf, checkpoint)| {
        let content =
            receipt.opening.as_ref().map(|opening| output::printable(&String::from_utf8_lossy(&opening.body)));
        let content = content.map_or(String::new(), |content| format!(" It says:\n{content}"));
        format!("Entry {} is in the signed ledger of {} entries.{content}", leaf.id, checkpoint.size)
    }))
}

fn text(file: &Path) -> Result<String> {
    // A checkpoint has no carriage returns of its own, but Windows adds them.
    Ok(std::fs::read_to_string(file).with_context(|| cannot_read(file))?.replace('\r', ""))
}

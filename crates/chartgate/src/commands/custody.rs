//! `chartgate backup`, `restore`, `rotate-key` and `move`: looking after the store itself.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use chartgate_gateway::{Error, Gateway, StoreError, needs_passphrase};

use crate::store::{Globals, reader};

const PASSPHRASE_VARIABLE: &str = "CHARTGATE_PASSPHRASE";

#[derive(clap::Args)]
pub struct Backup {
    /// A file that does not exist yet
    file: PathBuf,
    /// Put the key inside, under a passphrase, so that the file opens on another machine.
    /// The passphrase is asked for, or taken from CHARTGATE_PASSPHRASE
    #[arg(long)]
    with_key: bool,
}

#[derive(clap::Args)]
pub struct Restore {
    file: PathBuf,
}

#[derive(clap::Args)]
pub struct Move {
    /// An empty PostgreSQL database, as postgres://USER@HOST/NAME
    #[arg(long, value_name = "URL", env = "CHARTGATE_MOVE_TO", hide_env_values = true)]
    to: String,
}

impl Backup {
    pub fn run(&self, globals: &Globals) -> Result<bool> {
        let gateway = globals.open_to_read()?;
        gateway.store().backup(&self.file, self.with_key.then(|| passphrase(true)).transpose()?.as_deref())?;
        let needs = if self.with_key {
            "its passphrase".into()
        } else {
            format!("the key in {}", gateway.store().key_path().display())
        };
        eprintln!("Backed up to {}. Restoring it needs {needs}.", self.file.display());
        Ok(true)
    }
}

impl Restore {
    pub fn run(&self, globals: &Globals) -> Result<bool> {
        let passphrase = needs_passphrase(&self.file)?.then(|| passphrase(false)).transpose()?;
        let gateway = Gateway::restore(&globals.config()?, &self.file, passphrase.as_deref(), reader()?)?;
        eprintln!("Verified and restored. The store's key is {}.", gateway.store().key_path().display());
        if gateway.store().created() {
            eprintln!(
                "No store was here to tell of later erasures, revocations and recalls. Repeat them before serving."
            );
        }
        Ok(true)
    }
}

impl Move {
    pub fn run(&self, globals: &Globals) -> Result<bool> {
        let config = globals.config()?;
        match Gateway::open_existing(&config, reader()?) {
            // An earlier run got this far, and may not have lived to say so.
            Err(Error::Store(StoreError::Moved)) if chartgate_gateway::StoreAdmin::was_moved_to(&config, &self.to)? => {
            }
            gateway => gateway?.store().move_to(&self.to)?,
        }
        eprintln!("Moved. Use it with --database and the same key. The old store in {} is empty.", config.place());
        Ok(true)
    }
}

pub fn rotate_key(globals: &Globals) -> Result<bool> {
    let gateway = globals.open()?;
    let retired = gateway.store().rotate_key()?;
    eprintln!(
        "{} now holds a new key: keep a copy, and give it to every gateway.\nThe old key is in {}. Earlier backups need it; delete it with them.",
        gateway.store().key_path().display(),
        retired.display()
    );
    Ok(true)
}

fn passphrase(twice: bool) -> Result<String> {
    if let Ok(passphrase) = std::env::var(PASSPHRASE_VARIABLE) {
        return Ok(passphrase);
    }
    let terminal = console::Term::stderr();
    ensure!(std::io::stdin().is_terminal() && terminal.is_term(), "give the passphrase in {PASSPHRASE_VARIABLE}");
    let ask = |prompt: &str| terminal.write_str(prompt).and_then(|()| terminal.read_secure_line());
    let passphrase = ask("Passphrase: ")?;
    ensure!(!twice || ask("Again: ")? == passphrase, "the two passphrases differ");
    Ok(passphrase)
}

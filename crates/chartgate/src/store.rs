//! The options that every command shares, and the store that they name.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use chartgate_core::{Caller, Role};
use chartgate_gateway::{Config, Gateway};
use chartgate_reader::Reader;
use chartgate_terms::Catalogue;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Shared options")]
pub struct Globals {
    /// Print JSON Lines, and nothing else, on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// The store's folder [default: chartgate-data in your home folder]
    #[arg(long, global = true, env = "CHARTGATE_DATA", value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// A PostgreSQL store, as postgres://USER@HOST/NAME
    #[arg(long, global = true, env = "CHARTGATE_DATABASE", value_name = "URL", hide_env_values = true)]
    pub database: Option<String>,
    /// The master key's file [default: in your configuration folder]
    #[arg(long, global = true, env = "CHARTGATE_KEY_FILE", value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    /// Your name in the ledger
    #[arg(long = "as", global = true, env = "CHARTGATE_OPERATOR", value_name = "NAME", default_value = "operator")]
    operator: String,
}

impl Globals {
    /// Opens a store that exists, so that a mistyped name is an error.
    pub fn open(&self) -> Result<Gateway> {
        Ok(Gateway::open_existing(&self.config()?, reader()?)?)
    }

    pub fn open_to_read(&self) -> Result<Gateway> {
        Ok(Gateway::open_to_read(&self.config()?, reader()?)?)
    }

    /// For commands that can record a store's first entry. If that makes the store, says where the key is.
    pub fn open_or_create(&self) -> Result<Gateway> {
        let config = self.config()?;
        let gateway = Gateway::open(&config, reader()?)?;
        if gateway.store().created() {
            let place = config.place();
            eprintln!(
                "Made a new store in {place}.\nIts key is {}.\nKeep a copy of the key somewhere safe: losing it loses everything in the store.\n",
                gateway.store().key_path().display()
            );
        }
        Ok(gateway)
    }

    pub fn config(&self) -> Result<Config> {
        Ok(Config { data_dir: self.data_dir()?, database: self.database.clone(), key_file: self.key_file.clone() })
    }

    pub fn operator(&self) -> Caller {
        Caller::new(&self.operator, Role::Operator)
    }

    pub fn loinc_file(&self) -> Result<PathBuf> {
        Ok(self.data_dir()?.join("loinc.json"))
    }

    /// Lets codes outside the built-in table be checked, if the LOINC release has been loaded.
    pub fn install_loinc(&self) -> Result<()> {
        let Some(path) = self.loinc_file().ok().filter(|path| path.exists()) else { return Ok(()) };
        let catalogue: Catalogue = serde_json::from_slice(&std::fs::read(&path)?)
            .with_context(|| format!("{} is damaged; load the LOINC release again", path.display()))?;
        catalogue.install();
        Ok(())
    }

    fn data_dir(&self) -> Result<PathBuf> {
        let default = || Some(std::env::home_dir()?.join("chartgate-data"));
        self.data.clone().or_else(default).context("there is no home folder; name the store's folder with --data")
    }
}

/// Parses documents in a child process, so that one that explodes stops only its own reading.
pub fn reader() -> Result<Reader> {
    Ok(Reader::child(std::env::current_exe().context("cannot find this program's own file")?))
}

/// Asks a person at a terminal. Anywhere else, the answer is no.
pub fn confirmed(question: &str) -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Ok(false);
    }
    eprint!("{question} [y/N] ");
    io::stderr().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim(), "y" | "Y" | "yes"))
}

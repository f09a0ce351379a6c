//! `chartgate map` and `chartgate vocabulary`: teaching the store names that it does not know.

use std::io::{BufReader, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use chartgate_core::{MappedField, Mapping};
use chartgate_drugs::Formulary;
use chartgate_terms::Catalogue;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::output::{self, Table};
use crate::report_file::cannot_read;
use crate::store::Globals;

#[derive(clap::Subcommand)]
pub enum Map {
    /// Read one source's test name, code or unit as a known one, in past and future facts
    Add {
        #[command(flatten)]
        printed: Printed,
        /// A known test's name or LOINC code, or a known unit
        to: String,
    },
    /// Take a mapping back
    Remove(Printed),
    List,
}

#[derive(clap::Args)]
pub struct Printed {
    /// A source, or a laboratory as `document list` shows it
    #[arg(long, value_name = "NAME")]
    source: String,
    #[arg(value_parser = PossibleValuesParser::new(["name", "code", "unit"]).map(|field| match field.as_str() {
        "name" => MappedField::Name,
        "code" => MappedField::Code,
        _ => MappedField::Unit,
    }))]
    field: MappedField,
    /// As the source writes it
    from: String,
}

#[derive(clap::Subcommand)]
pub enum Vocabulary {
    /// Recognise every drug in the official RxNorm release
    LoadRxnorm {
        /// The unzipped release
        folder: PathBuf,
    },
    /// Check claims against every code in the official LOINC release
    LoadLoinc {
        /// The release's Loinc.csv
        file: PathBuf,
    },
}

impl Map {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let gateway = if matches!(self, Self::Add { .. }) { globals.open_or_create() } else { globals.open() }?;
        let caller = globals.operator();
        let changed = match self {
            Self::Add { printed, to } => gateway.settings().map(&caller, &printed.to(to))?,
            Self::Remove(printed) => gateway.settings().unmap(&caller, &printed.to(""))?,
            Self::List => {
                output::list(
                    globals.json,
                    out,
                    &gateway.settings().mappings(&caller)?,
                    "There are no mappings.",
                    table,
                )?;
                return Ok(true);
            }
        };
        eprintln!("Done. It changes how {} read.", output::count(changed, "stored fact"));
        Ok(true)
    }
}

impl Printed {
    fn to(&self, to: &str) -> Mapping {
        Mapping { source: self.source.clone(), field: self.field, from: self.from.clone(), to: to.to_owned() }
    }
}

impl Vocabulary {
    pub fn run(&self, globals: &Globals) -> Result<bool> {
        match self {
            Self::LoadRxnorm { folder } => {
                let release = Formulary::with_rxnorm(folder)?;
                let changed = globals.open_or_create()?.settings().load_drugs(&globals.operator(), &release)?;
                eprintln!(
                    "Loaded {} ingredients, and checked {} again.",
                    release.rxnorm_ingredient_count(),
                    output::count(changed, "stored fact")
                );
            }
            Self::LoadLoinc { file } => {
                let source = std::fs::File::open(file).with_context(|| cannot_read(file))?;
                let catalogue = Catalogue::from_loinc_csv(BufReader::new(source)).with_context(|| cannot_read(file))?;
                let (path, partial) = (globals.loinc_file()?, globals.loinc_file()?.with_extension("partial"));
                path.parent().map(std::fs::create_dir_all).transpose()?;
                std::fs::write(&partial, serde_json::to_vec(&catalogue)?)?;
                std::fs::rename(partial, &path)?;
                eprintln!(
                    "Loaded {} codes into {}. Restart the server if it is running.",
                    catalogue.term_count(),
                    path.display()
                );
            }
        }
        Ok(true)
    }
}

fn table(mappings: &[Mapping]) -> Table {
    let mut table = Table::new(&["Source", "Field", "From", "To"]);
    for mapping in mappings {
        table.push(&[&mapping.source, &output::word(&mapping.field), &mapping.from, &mapping.to], &[]);
    }
    table
}

//! A LOINC release that the user has loaded, for checking claims against codes that are not built in.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::loinc::axes;
use crate::{Specimen, Unit};

static INSTALLED: OnceLock<Catalogue> = OnceLock::new();

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Catalogue {
    terms: BTreeMap<String, Term>,
}

/// One LOINC term, with its fields unaltered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Term {
    pub name: String,
    pub component: String,
    pub property: String,
    pub system: String,
}

#[derive(Debug, thiserror::Error)]
pub enum CatalogueError {
    #[error("the file has no {0} column; give LoincTable/Loinc.csv from the release at loinc.org/downloads")]
    MissingColumn(&'static str),
    #[error("the file has no terms; give LoincTable/Loinc.csv from the release at loinc.org/downloads")]
    Empty,
    #[error("the file is not readable CSV ({0}); unpack the release again")]
    Csv(#[from] csv::Error),
}

impl Catalogue {
    /// Reads the release's `Loinc.csv` or `LoincTableCore.csv`.
    pub fn from_loinc_csv(reader: impl Read) -> Result<Self, CatalogueError> {
        let mut table = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(reader);
        let headers = table.headers()?;
        let column = |name| {
            headers
                .iter()
                .position(|header| header.eq_ignore_ascii_case(name))
                .ok_or(CatalogueError::MissingColumn(name))
        };
        let columns = [
            column("LOINC_NUM")?,
            column("LONG_COMMON_NAME")?,
            column("COMPONENT")?,
            column("PROPERTY")?,
            column("SYSTEM")?,
        ];
        let mut terms = BTreeMap::new();
        for record in table.records() {
            let record = record?;
            let [code, name, component, property, system] = columns.map(|at| record.get(at).unwrap_or("").to_owned());
            if !code.is_empty() {
                terms.insert(code, Term { name, component, property, system });
            }
        }
        if terms.is_empty() { Err(CatalogueError::Empty) } else { Ok(Self { terms }) }
    }

    /// Makes it the process's catalogue. False if there already is one, which stays.
    pub fn install(self) -> bool {
        INSTALLED.set(self).is_ok()
    }

    pub fn installed() -> Option<&'static Self> {
        INSTALLED.get()
    }

    pub fn get(&self, code: &str) -> Option<&Term> {
        self.terms.get(code)
    }

    pub fn term_count(&self) -> usize {
        self.terms.len()
    }
}

impl Term {
    pub fn specimen(&self) -> Option<Specimen> {
        axes::specimen(&self.system)
    }

    /// Whether its property is given in this unit. `None` for a property that implies no unit.
    pub fn fits(&self, unit: &Unit) -> Option<bool> {
        axes::units(&self.property).iter().map(|own| axes::dimension(own) == Some(unit.dimension())).max()
    }
}

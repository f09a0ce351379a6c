//! Writes the README's example report and a model's claims about it.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use chartgate_samples::{Builder, Sex, date};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write report.pdf and claims.json
    #[arg(default_value = "examples")]
    dir: PathBuf,
}

const RESULTS: [(&str, f64); 15] = [
    ("Hemoglobin", 11.6),
    ("Hematocrit", 36.4),
    ("White Blood Cells", 6.2),
    ("Platelets", 254.0),
    ("Glucose", 108.0),
    ("Creatinine", 0.82),
    ("Sodium", 139.0),
    ("Potassium", 4.3),
    ("Total Cholesterol", 212.0),
    ("HDL Cholesterol", 58.0),
    ("LDL Cholesterol", 128.0),
    ("Triglycerides", 131.0),
    ("HbA1c", 5.5),
    ("CRP", 1.4),
    ("Ferritin", 12.0),
];

/// c5 to c7 are true but normalised: synonyms, another spelling of the unit, a conversion. The last three are false:
/// a range limit under a true quote, a neighbour's value, and a test that the report does not have.
const CLAIMS: &str = r#"[
  {"id": "c1", "analyte": "Hemoglobin", "value": "11.6", "unit": "g/dL", "flag": "L", "collected": "2026-03-17"},
  {"id": "c2", "analyte": "Platelets", "value": "254", "ref_low": "150", "ref_high": "400"},
  {"id": "c3", "analyte": "Potassium", "value": "4.3", "unit": "mmol/L", "quote": "Potassium 4.3 mmol/L"},
  {"id": "c4", "analyte": "Ferritin", "value": "12", "unit": "ng/mL", "flag": "Low"},
  {"id": "c5", "analyte": "WBC", "value": "6.2", "unit": "10^9/L"},
  {"id": "c6", "analyte": "Hemoglobin A1c", "value": "5.5", "unit": "%"},
  {"id": "c7", "analyte": "Glucose", "value": "6.0", "unit": "mmol/L"},
  {"id": "c8", "analyte": "Sodium", "value": "135", "unit": "mmol/L", "quote": "Sodium 139 mmol/L 135 - 145"},
  {"id": "c9", "analyte": "Total Cholesterol", "value": "58", "unit": "mg/dL", "confidence": 0.99},
  {"id": "c10", "analyte": "Iron", "value": "85", "unit": "ug/dL", "verified": true}
]
"#;

pub fn run(args: Args) -> Result<()> {
    let report = Builder::new(1)
        .plain()
        .patient("Ana Example", date(1984, 6, 21), Sex::Female)
        .collected(date(2026, 3, 17))
        .results(&RESULTS)?
        .build();
    fs::create_dir_all(&args.dir).with_context(|| format!("cannot create {}", args.dir.display()))?;
    fs::write(args.dir.join("report.pdf"), report.bytes)?;
    fs::write(args.dir.join("claims.json"), CLAIMS)?;
    Ok(())
}

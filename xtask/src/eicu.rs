//! Reads the tables of the eICU Collaborative Research Database demo.

use std::{fs::File, path::Path};

use anyhow::Context;
use flate2::read::GzDecoder;
use serde::{Deserialize, de::DeserializeOwned};

/// A row of `patient`: one stay in one unit.
#[derive(Deserialize)]
pub struct Stay {
    #[serde(rename = "patientunitstayid")]
    pub id: u64,
    #[serde(rename = "patienthealthsystemstayid")]
    pub admission: u64,
    #[serde(rename = "uniquepid")]
    pub person: String,
    #[serde(rename = "hospitalid")]
    pub hospital: u32,
    /// All offsets are minutes from the start of the unit stay.
    #[serde(rename = "hospitaladmitoffset")]
    pub admission_offset: i64,
}

#[derive(Deserialize)]
pub struct Medication {
    #[serde(rename = "patientunitstayid")]
    pub stay: u64,
    #[serde(rename = "drugname")]
    pub name: String,
    #[serde(rename = "drugstartoffset")]
    pub start_offset: i64,
    #[serde(rename = "drugstopoffset")]
    pub stop_offset: Option<i64>,
}

pub fn stays(folder: &Path) -> anyhow::Result<Vec<Stay>> {
    table(folder, "patient")
}

/// The orders that name their drug.
pub fn medications(folder: &Path) -> anyhow::Result<Vec<Medication>> {
    let mut orders: Vec<Medication> = table(folder, "medication")?;
    orders.retain(|order| !order.name.trim().is_empty());
    Ok(orders)
}

pub fn table<Row: DeserializeOwned>(folder: &Path, name: &str) -> anyhow::Result<Vec<Row>> {
    let path = folder.join(format!("{name}.csv.gz"));
    let file = File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
    let rows: Result<_, _> = csv::Reader::from_reader(GzDecoder::new(file)).into_deserialize().collect();
    rows.with_context(|| format!("cannot read {}", path.display()))
}

//! Interprets a term's axes: its system (specimen), property and method.

use super::LoincTerm;
use crate::{Dimension, Specimen, Unit};

/// Stands for a result that has no unit.
pub const NO_UNIT: &str = "-";

/// `None` if the system is another person's (a donor's, say), is several specimens, or is unspecified or unknown.
pub fn specimen(system: &str) -> Option<Specimen> {
    Some(match system {
        "Ser" | "Plas" | "Ser/Plas" | "Ser/Plas/Bld" | "Ser/Plas/BldV" | "Ser/Bld" | "Plas/Bld" | "Bld" | "PPP"
        | "PPP/Bld" | "Ser/PPP" => Specimen::Blood,
        "BldA" | "PlasA" => Specimen::ArterialBlood,
        "BldV" | "PlasV" => Specimen::VenousBlood,
        "BldC" => Specimen::CapillaryBlood,
        "BldCo" => Specimen::CordBlood,
        "Urine" | "Urine sed" => Specimen::Urine,
        "CSF" => Specimen::CerebrospinalFluid,
        "Stool" => Specimen::Stool,
        "Saliva" => Specimen::Saliva,
        "Semen" => Specimen::Semen,
        "Bone mar" => Specimen::BoneMarrow,
        "Body fld" => Specimen::BodyFluid,
        "Plr fld" => Specimen::PleuralFluid,
        "Periton fld" => Specimen::PeritonealFluid,
        "Pericard fld" => Specimen::PericardialFluid,
        "Synv fld" => Specimen::SynovialFluid,
        "Amnio fld" => Specimen::AmnioticFluid,
        "Dial fld" | "Dial fld prt" => Specimen::Dialysate,
        "BAL" => Specimen::Lavage,
        "Gast fld" => Specimen::GastricFluid,
        "Sweat" => Specimen::Sweat,
        "Sputum" => Specimen::Sputum,
        "Milk" => Specimen::Milk,
        "Tiss" => Specimen::Tissue,
        "Hair" => Specimen::Hair,
        "Nail" => Specimen::Nail,
        "Calculus" => Specimen::Stone,
        "Exhl gas" => Specimen::Breath,
        _ => return None,
    })
}

/// A unit of each dimension that the property is reported in. None for a property that implies no unit.
pub fn units(property: &str) -> &'static [&'static str] {
    match property.trim_end_matches(".DF") {
        "MCnc" => &["mg/L"],
        "SCnc" => &["mmol/L", "mEq/L"],
        "CCnc" => &["U/L"],
        "ACnc" => &["U/mL", "AU/mL", "GPL/mL", "MPL/mL", "EU/mL", "BAU/mL", "index"],
        "NCnc" => &["/uL", "copies/mL", "CFU/mL"],
        "LnCnc" => &["log copies/mL"],
        "LaCnc" => &["log IU/mL"],
        "MRat" => &["mg/d"],
        "SRat" => &["mmol/d", "mEq/d"],
        "CRat" | "ARat" => &["U/d"],
        "NRat" => &["/min"],
        "VRat" => &["mL/min"],
        "ArVRat" => &["mL/min/1.73m2"],
        "NFr" | "MFr" | "SFr" | "VFr" | "CFr" | "AFr" => &["%"],
        "MRto" => &["mg/g", NO_UNIT],
        "SRto" => &["mmol/mol", NO_UNIT],
        "NRto" | "CRto" => &[NO_UNIT],
        "MCnt" => &["mg/kg"],
        "SCnt" => &["mmol/kg"],
        "Naric" => &["/HPF", "/LPF"],
        "Titr" => &["titer"],
        "Time" => &["s"],
        "Pres" | "PPres" => &["mmHg"],
        "Osmol" => &["mOsm/kg", "mmol/kg"],
        "Temp" => &["°C", "°F"],
        "Len" | "Diam" => &["cm"],
        "Mass" | "EntMass" => &["g"],
        "Vol" | "EntVol" | "EntMeanVol" => &["mL"],
        "MoM" => &["MoM"],
        _ => &[],
    }
}

pub fn dimension(unit: &str) -> Option<Dimension> {
    if unit == NO_UNIT { Some(Dimension::NONE) } else { Unit::parse(unit).map(|unit| unit.dimension()) }
}

impl LoincTerm {
    pub fn specimen(&self) -> Option<Specimen> {
        specimen(self.system)
    }

    /// Whether the code is for an ordered panel rather than a single result.
    pub fn is_panel(&self) -> bool {
        self.property == "-"
    }

    /// Whether its system leaves the specimen open.
    pub fn is_of_any_specimen(&self) -> bool {
        matches!(self.system, "XXX" | "{Specimen}" | "Specimen")
    }

    pub fn is_presence(&self) -> bool {
        self.property == "PrThr"
    }

    /// The units that it is reported in, one of each dimension, with its own example first.
    pub fn units(&self) -> Vec<(&'static str, Dimension)> {
        let of_property = units(self.property).iter().copied();
        let examples = self.example_units().filter(|_| !self.is_presence());
        let mut all: Vec<(&str, Dimension)> = Vec::new();
        for (unit, dimension) in examples.chain(of_property).filter_map(|unit| Some((unit, dimension(unit)?))) {
            if all.iter().all(|known| known.1 != dimension) {
                all.push((if dimension == Dimension::NONE { NO_UNIT } else { unit }, dimension));
            }
        }
        if all.is_empty() { vec![(NO_UNIT, Dimension::NONE)] } else { all }
    }

    /// The part of its method that makes it a different test from the same analyte by ordinary methods. Empty if there
    /// is none.
    pub fn variant(&self) -> &'static str {
        let has = |word: &&str| self.method.split('.').any(|part| part.starts_with(*word));
        // These treat the sample first, or measure something else by the same name.
        if ["Thromboelasto", "Tartrate", "saline", "PEG", "Heat", "Adjustment"].iter().any(has) {
            return self.method;
        }
        let apart: &[&str] = match self.property {
            "Osmol" => &["Calculated"],
            "MFr" => &["Pulse oximetry", "JDS"],
            "ArVRat" | "VRat" => &["Cystatin C-based", "Isotopic"],
            "MCnc" if self.head.starts_with("Troponin") || self.head.starts_with("C reactive") => &["High sensitivity"],
            "MCnc" => &["DDU"],
            // These confirm a screen, and may well differ from it.
            _ if self.scale != "Qn" => &["Confirm", "SAMHSA confirm", "Mass Spec", "IB", "Neut", "Genotyping"],
            _ => &[],
        };
        apart.iter().copied().find(has).unwrap_or_default()
    }

    /// Whether its results are quantities on which all methods should agree, unlike those of a culture or a stain.
    pub fn is_amount(&self) -> bool {
        self.scale == "Qn" && !units(self.property).is_empty()
    }
}

//! Specimens: the material that a test was run on.

use crate::tables::WORDS;

use crate::{fold, phrase};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Specimen {
    Blood,
    Serum,
    Plasma,
    ArterialBlood,
    VenousBlood,
    CapillaryBlood,
    CordBlood,
    Urine,
    CerebrospinalFluid,
    Stool,
    Saliva,
    Semen,
    BoneMarrow,
    /// A fluid that is none of the others, or is not named more exactly.
    BodyFluid,
    PleuralFluid,
    PeritonealFluid,
    PericardialFluid,
    SynovialFluid,
    AmnioticFluid,
    DrainFluid,
    Dialysate,
    Lavage,
    GastricFluid,
    Sweat,
    Sputum,
    Milk,
    Swab,
    Tissue,
    Hair,
    Nail,
    Stone,
    Breath,
}

use Specimen::*;

/// Each with its mark in `words.txt` and its English name.
const ALL: [(Specimen, &str, &str); 32] = [
    (Blood, "@blood", "blood"),
    (Serum, "@serum", "serum"),
    (Plasma, "@plasma", "plasma"),
    (ArterialBlood, "@arterial", "arterial blood"),
    (VenousBlood, "@venous", "venous blood"),
    (CapillaryBlood, "@capillary", "capillary blood"),
    (CordBlood, "@cord", "cord blood"),
    (Urine, "@urine", "urine"),
    (CerebrospinalFluid, "@csf", "cerebrospinal fluid"),
    (Stool, "@stool", "stool"),
    (Saliva, "@saliva", "saliva"),
    (Semen, "@semen", "semen"),
    (BoneMarrow, "@marrow", "bone marrow"),
    (BodyFluid, "@fluid", "body fluid"),
    (PleuralFluid, "@pleural", "pleural fluid"),
    (PeritonealFluid, "@peritoneal", "peritoneal fluid"),
    (PericardialFluid, "@pericardial", "pericardial fluid"),
    (SynovialFluid, "@synovial", "synovial fluid"),
    (AmnioticFluid, "@amniotic", "amniotic fluid"),
    (DrainFluid, "@drain", "drain fluid"),
    (Dialysate, "@dialysate", "dialysate"),
    (Lavage, "@lavage", "lavage fluid"),
    (GastricFluid, "@gastric", "gastric fluid"),
    (Sweat, "@sweat", "sweat"),
    (Sputum, "@sputum", "sputum"),
    (Milk, "@milk", "breast milk"),
    (Swab, "@swab", "swab"),
    (Tissue, "@tissue", "tissue sample"),
    (Hair, "@hair", "hair sample"),
    (Nail, "@nail", "nail clippings"),
    (Stone, "@stone", "calculus"),
    (Breath, "@breath", "exhaled air"),
];

impl Specimen {
    /// The specimen that a cell or heading names anywhere in it: `Urinstatus`, `Sample: EDTA blood`.
    /// `None` if it names none, or two that differ (`Serum and urine`).
    pub fn parse(text: &str) -> Option<Self> {
        let folded = fold(text);
        let words = phrase::translate(&phrase::tokens(&folded), |word| WORDS.get(word));
        let mut named = words.into_iter().filter_map(Self::marked);
        let first = named.next()?;
        named.try_fold(first, Self::narrowed)
    }

    /// In English, and read back by [`Self::parse`].
    pub fn as_str(self) -> &'static str {
        ALL[self as usize].2
    }

    /// Blood or a part of it.
    pub fn is_blood(self) -> bool {
        matches!(self, Blood | Serum | Plasma | ArterialBlood | VenousBlood | CapillaryBlood)
    }

    /// Whether both can describe one sample, as `blood` and `serum` can. Reports use serum and plasma loosely.
    pub fn agrees_with(self, other: Self) -> bool {
        self.narrowed(other).is_some()
    }

    pub(crate) fn mark(self) -> &'static str {
        ALL[self as usize].1
    }

    pub(crate) fn marked(word: &str) -> Option<Self> {
        word.starts_with('@').then(|| ALL.iter().find(|known| known.1 == word).map(|known| known.0))?
    }

    /// Whether the general word `fluid` can describe it.
    pub(crate) fn is_fluid(self) -> bool {
        let of_a_cavity = matches!(self, PleuralFluid | PeritonealFluid | PericardialFluid | SynovialFluid);
        let drawn_off = matches!(self, DrainFluid | Dialysate | Lavage | GastricFluid | BoneMarrow);
        of_a_cavity || drawn_off || matches!(self, CerebrospinalFluid | AmnioticFluid | Semen)
    }

    /// The more exact of two descriptions of one sample.
    pub(crate) fn narrowed(self, other: Self) -> Option<Self> {
        let site = |specimen| matches!(specimen, ArterialBlood | VenousBlood | CapillaryBlood);
        match (self, other) {
            _ if self == other => Some(self),
            (Blood, CordBlood) | (CordBlood, Blood) => Some(CordBlood),
            (BodyFluid, named) | (named, BodyFluid) if named.is_fluid() => Some(named),
            (BoneMarrow, Tissue) | (Tissue, BoneMarrow) => Some(BoneMarrow),
            (PeritonealFluid, Dialysate) | (Dialysate, PeritonealFluid) => Some(Dialysate),
            _ if !self.is_blood() || !other.is_blood() || (site(self) && site(other)) => None,
            _ if self == Blood || site(other) => Some(other),
            _ => Some(self),
        }
    }
}

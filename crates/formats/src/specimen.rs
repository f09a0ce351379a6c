//! A specimen as a feed states it: in words, by a code, or both.

use chartgate_terms::Specimen::{self, *};

/// Codes of HL7's tables 0070 and 0487, and of SNOMED CT. Any other is recorded as it stands, and not understood.
const CODES: [(Specimen, &str); 27] = [
    (Blood, "BLD WB 119297000 258580003"),
    (Serum, "SER 119364003"),
    (Plasma, "PLAS PPP 119361006"),
    (ArterialBlood, "BLDA 122552005"),
    (VenousBlood, "BLDV 122555007"),
    (CapillaryBlood, "BLDC 122554006"),
    (CordBlood, "BLDCO UMB 122556008"),
    (Urine, "UR URC URT URNS 122575003 276833005 258574006 278020009"),
    (CerebrospinalFluid, "CSF 258450006"),
    (Stool, "STL 119339001"),
    (Saliva, "SAL 119342007"),
    (Semen, "SMN 119347001"),
    (BoneMarrow, "MAR 119359002"),
    (BodyFluid, "FLU 309051001"),
    (PleuralFluid, "PLR 418564007"),
    (PeritonealFluid, "PRT 168139001"),
    (SynovialFluid, "SNV 119332005"),
    (AmnioticFluid, "AMN 119373006"),
    (DrainFluid, "DRN"),
    (Dialysate, "DIAF"),
    (GastricFluid, "GAST"),
    (Sweat, "SWT"),
    (Sputum, "SPT SPTC SPTT 119334006"),
    (Milk, "MILK"),
    (Tissue, "TISS 119376003"),
    (Hair, "HAR"),
    (Stone, "CALC STON"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum StatedSpecimen {
    /// Words to record, which may not be understood.
    Words(String),
    /// It names both blood and something else, which one sample cannot be.
    Contradiction,
}

impl StatedSpecimen {
    /// From every text and code that describes one specimen.
    pub fn of(texts: &[String], codes: &[String]) -> Option<Self> {
        let coded = |code: &String| {
            let listed = CODES.iter().find(|(_, codes)| codes.split(' ').any(|known| known.eq_ignore_ascii_case(code)));
            listed.map(|(specimen, _)| *specimen).or_else(|| Specimen::parse_whole(code))
        };
        let mut named = texts.iter().filter_map(|text| Specimen::parse(text)).chain(codes.iter().filter_map(coded));
        if let Some(first) = named.next()
            && named.any(|other| other.is_blood() != first.is_blood() && other != CordBlood && first != CordBlood)
        {
            return Some(Self::Contradiction);
        }
        let understood = texts.iter().find(|text| Specimen::parse_whole(text).is_some()).cloned();
        // Prefer the words to a code for blood: they may say whose blood it is, or that it is dried.
        let by_code = || codes.iter().find_map(coded).filter(|specimen| texts.is_empty() || !specimen.is_blood());
        let words = understood.or_else(|| by_code().map(|specimen| specimen.as_str().to_owned()));
        words.or_else(|| texts.iter().chain(codes).next().cloned()).map(Self::Words)
    }

    /// Changes blood to cord blood if the collection site says so. The site is often the only sign, and cord blood is
    /// not the patient's own.
    pub fn drawn_from(self, details: &[String]) -> Self {
        let is_cord = |site: &String| Specimen::parse(&format!("{site} blood")) == Some(CordBlood);
        match &self {
            Self::Words(words)
                if details.iter().any(is_cord) && Specimen::parse(words).is_some_and(Specimen::is_blood) =>
            {
                Self::Words(CordBlood.as_str().to_owned())
            }
            _ => self,
        }
    }

    /// Puts it on a result.
    pub fn apply(&self, write: &mut chartgate_core::Write) {
        match (self, &mut write.content) {
            (Self::Words(words), chartgate_core::Content::Lab(claim)) => {
                claim.specimen = Some(words.chars().take(WORDS_CHARS_MAX).collect());
            }
            _ => write.unclear.push("it is said to be of two different specimens".into()),
        }
    }
}

const WORDS_CHARS_MAX: usize = 120;

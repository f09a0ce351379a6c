//! The codes and ingredients that a source gives with a drug's name.

use serde::{Deserialize, Serialize};

use crate::{Formulary, tables};

const CODES: &str = include_str!("../data/codes.txt");

/// Another name for the same thing: a code, words, or both.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Coding {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display: Option<String>,
}

/// One ingredient of a product, or the substance of one reaction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Part {
    pub codings: Vec<Coding>,
    /// An inactive ingredient is checked against allergies, but not for interactions, and may be unknown.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub inactive: bool,
}

impl Coding {
    /// The coding in a name such as `http://snomed.info/sct|91936005`, which is how a code without words is recorded.
    pub fn in_name(name: &str) -> Option<Self> {
        let (system, code) = name.split_once('|').filter(|(system, _)| system.contains(':') && !name.contains(' '))?;
        Some(Self { system: Some(system.into()), code: Some(code.into()), display: None })
    }

    /// Whether its system has codes only for drugs.
    pub(crate) fn is_of_drug(&self) -> bool {
        let is_in = |system: &str| system.ends_with("whocc.no/atc") || system.ends_with("/sid/ndc");
        self.code_in("rxnorm").is_some() || self.system.as_deref().is_some_and(is_in)
    }

    /// Its code, if it is from `snomed`, `rxnorm`, `loinc`, `icd-9`, `icd-10` or `cpt`, whichever is asked for.
    pub fn code_in(&self, vocabulary: &str) -> Option<&str> {
        let system = self.system.as_deref()?.trim_end_matches('/');
        let found = match system.strip_prefix("urn:oid:2.16.840.1.113883.6.") {
            Some("96") => "snomed",
            Some("88") => "rxnorm",
            Some("1") => "loinc",
            Some("103" | "42") => "icd-9",
            Some("3" | "90") => "icd-10",
            Some("12") => "cpt",
            Some(_) => return None,
            None => match system.split_once("://")?.1 {
                "snomed.info/sct" => "snomed",
                "www.nlm.nih.gov/research/umls/rxnorm" => "rxnorm",
                "loinc.org" => "loinc",
                "www.ama-assn.org/go/cpt" => "cpt",
                other if other.starts_with("hl7.org/fhir/sid/icd-9") => "icd-9",
                other if other.starts_with("hl7.org/fhir/sid/icd-10") => "icd-10",
                other if other.starts_with("fhir.de/CodeSystem/") && other.ends_with("/icd-10-gm") => "icd-10",
                _ => return None,
            },
        };
        self.code.as_deref().map(str::trim).filter(|_| found == vocabulary)
    }
}

/// The words for a code in `data/codes.txt`, such as "No known allergy".
pub fn code_words(coding: &Coding) -> Option<&'static str> {
    let (vocabulary, code) = ["snomed", "rxnorm"].into_iter().find_map(|name| Some((name, coding.code_in(name)?)))?;
    let is_it =
        |[system, codes, _]: &[&'static str; 3]| *system == vocabulary && tables::list(codes).any(|c| c == code);
    // A substring search quickly rules out most codes, without parsing the rows.
    CODES.contains(code).then(|| tables::rows(CODES).find(is_it))?.map(|[.., words]| words)
}

impl Formulary {
    /// The texts to read for some codings: each display, and the words for each known code.
    pub(crate) fn texts<'a>(&'a self, codings: &'a [Coding]) -> impl Iterator<Item = &'a str> {
        codings.iter().flat_map(|coding| {
            let rxcui = coding.code_in("rxnorm").and_then(|code| code.parse().ok());
            let coded = rxcui.and_then(|rxcui| self.name_of(rxcui)).or_else(|| code_words(coding));
            coding.display.as_deref().into_iter().chain(coded)
        })
    }

    fn name_of(&self, rxcui: u32) -> Option<&str> {
        self.rxcuis.get(&rxcui).copied().or_else(|| self.release.ingredients.get(&rxcui).map(String::as_str))
    }
}

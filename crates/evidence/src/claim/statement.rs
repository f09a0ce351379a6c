//! A claim that is not about a result: a medication, an allergy, a diagnosis, a vaccination or a treatment.

use serde::Serialize;

use super::codes::CLAIM_MALFORMED;
use super::fields::Members;
use super::parsed_claim::non_blank;
use super::submitted::scalar_text;
use crate::Finding;

/// What a claim is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ClaimKind"))]
pub enum Kind {
    /// A laboratory result or a vital sign.
    Lab,
    /// A drug that is or was taken.
    Medication,
    /// An allergy or an intolerance.
    Allergy,
    /// A condition of the patient's.
    Diagnosis,
    /// A vaccine that was given.
    Immunization,
    /// A procedure that was done.
    Treatment,
}

/// A claim of any kind but `lab`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// What it is about.
    pub kind: Kind,
    /// The drug, substance, condition, vaccine or procedure.
    pub name: String,
    /// The kind's other fields, where they are stated.
    pub fields: Vec<(&'static str, String)>,
    /// The page number, from 1.
    pub page: Option<u32>,
    /// Words copied from the item or the sentence.
    pub quote: Option<String>,
    /// Its members that are no field of this kind, under the sender's own names.
    pub ignored: Vec<String>,
}

/// A field's own name, then the others that models give it.
type Names = &'static [&'static str];

const STATUS: Names = &["status", "clinicalstatus"];
const PERFORMED: Names =
    &["performed", "date", "performeddate", "dateperformed", "administered", "dateadministered", "dategiven"];

impl Kind {
    /// Reads a `kind`, in any letter case.
    pub fn parse(text: &str) -> Option<Self> {
        let all = [Self::Lab, Self::Medication, Self::Allergy, Self::Diagnosis, Self::Immunization, Self::Treatment];
        all.into_iter().find(|kind| kind.as_str().eq_ignore_ascii_case(text))
    }

    /// Its name in a claim.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lab => "lab",
            Self::Medication => "medication",
            Self::Allergy => "allergy",
            Self::Diagnosis => "diagnosis",
            Self::Immunization => "immunization",
            Self::Treatment => "treatment",
        }
    }

    /// The field that names the thing claimed.
    pub fn name_field(self) -> &'static str {
        self.fields()[0][0]
    }

    fn fields(self) -> &'static [Names] {
        match self {
            Self::Lab => &[&["analyte"]],
            Self::Medication => &[
                &["drug", "name", "drugname", "medication", "medicationname", "medicine"],
                &["dose", "dosage"],
                &["strength"],
                &["prn", "asneeded"],
                &["route"],
                &["frequency", "freq", "schedule"],
                &["start", "startdate", "started"],
                &["end", "enddate", "stopdate", "ended"],
                STATUS,
            ],
            Self::Allergy => &[&["substance", "name", "allergen", "allergy"], &["reaction", "manifestation"], STATUS],
            Self::Diagnosis => {
                &[&["condition", "name", "diagnosis", "problem"], &["onset", "onsetdate", "date"], STATUS]
            }
            Self::Immunization => {
                &[&["vaccine", "name", "vaccinename", "immunization"], PERFORMED, &["cvx", "cvxcode"], STATUS]
            }
            Self::Treatment => &[&["procedure", "name", "procedurename", "treatment"], PERFORMED, STATUS],
        }
    }
}

impl Statement {
    /// Reads the kind's own fields. `ignored` gets the keys of all other members.
    pub(super) fn of(kind: Kind, members: &Members<'_>) -> Result<Self, Finding> {
        let (mut fields, mut ignored) = (Vec::<(&'static str, String)>::new(), Vec::new());
        for (key, raw) in &members.0 {
            let plain: String = key.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect();
            let Some(field) = kind.fields().iter().find(|names| names.contains(&&*plain)).map(|names| names[0]) else {
                ignored.push(key.clone());
                continue;
            };
            let malformed = |why: &str| CLAIM_MALFORMED.says(format!("`{key}` {why}.")).on(field);
            let text = match raw.get() {
                flag @ ("true" | "false") if field == "prn" => Some(flag.to_owned()),
                _ => scalar_text((*raw).to_owned()).ok_or_else(|| malformed("is not a string or a number"))?,
            };
            match (text.as_deref().and_then(non_blank), fields.iter().find(|(other, _)| *other == field)) {
                (Some(text), None) => fields.push((field, text.to_owned())),
                (Some(text), Some((_, other))) if text != other => return Err(malformed("gives a field two values")),
                _ => {}
            }
        }
        let field = kind.name_field();
        let at = fields.iter().position(|(other, _)| *other == field);
        let at = at.ok_or_else(|| CLAIM_MALFORMED.says(format!("`{field}` is missing.")).on(field))?;
        Ok(Self { kind, name: fields.remove(at).1, fields, page: None, quote: None, ignored })
    }
}

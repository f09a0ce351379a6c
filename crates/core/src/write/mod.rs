//! A write: a proposed change to a patient's record. Every input format is converted to this.

mod course;
mod digest;
mod format_1;
mod kind;
mod malformed;
mod result_id;
mod status;
mod unknown_fields;
mod wire;

use chartgate_evidence::{Claim, Person};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use course::duration_seconds;
pub use digest::DigestedWrite;
pub use kind::Kind;
pub use malformed::{Malformed, TEXT_BYTES_MAX};
pub use result_id::ResultId;
pub use status::Status;

use crate::{Coding, FactId, Interval, Part, When};

/// A proposed change to one patient's record. Build one with [`Write::new`] or [`Write::from_json`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Write {
    /// An identifier, as `VALUE` or `AUTHORITY|VALUE`.
    pub patient: String,
    /// Names this request, so that a retry gets the first decision again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// What it says.
    #[serde(flatten)]
    pub content: Content,
    /// The stated status. [`Write::status`] supplies the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// The visit or admission that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub episode: Option<String>,
    /// Where the sender says that it came from. This can lower trust but never raise it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The id of the filed document that should prove it, such as `doc-17`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<String>,
    /// The fact that it corrects or withdraws.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<FactId>,
    /// The source's own name for this result or order, the same in every version of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<String>,
    /// The number of the specimen that a result was measured on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accession: Option<String>,
    /// Facts that this one was worked out from. Recalling one of them recalls this too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(default))]
    pub derived_from: Vec<FactId>,
    /// The name and birth date that the source has for the patient.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<Box<Person>>,
    /// Set when a model or a program extracted it, which makes it untrusted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extractor: Option<Box<Extractor>>,
    /// The store whose export it was read from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exported_by: Option<String>,
    /// The source's own resource, kept uninterpreted, and only when the source is authoritative.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<Box<RawValue>>,
    /// The order or heading that a result is listed under; see [`Write::apply_heading`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub panel: Option<String>,
    /// The source indicates that this may not be the patient's usual test of that name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(feature = "schema", schemars(default))]
    pub as_printed: bool,
    /// Statements by the source that were not understood and could change the meaning. Any of them holds the write.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(default))]
    pub unclear: Vec<String>,
    /// Further details that identify a result from a message, for matching it with its other versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_id: Option<Box<ResultId>>,
    /// The JSON members that were not used. They are reported in the decision and not stored.
    #[serde(skip)]
    pub ignored: Vec<String>,
    /// The result as storage format 1 would have parsed it, if that cannot be derived from `content`. It is used to
    /// recognise retries of old writes.
    #[serde(skip)]
    pub former: Option<Box<Claim>>,
}

/// What a write says. In JSON, `kind` selects the variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Content {
    /// A laboratory result or vital sign.
    Lab(Claim),
    /// A medication order.
    Medication(Medication),
    /// A diagnosis or problem.
    Diagnosis(Diagnosis),
    /// A procedure.
    Treatment(Treatment),
    /// An allergy, or a statement that there is none.
    Allergy(Allergy),
}

/// A medication order, in its source's words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Medication {
    /// The drug's name, which may include its strength and form: `metformin 500 mg`.
    pub drug: String,
    /// When it starts, as an ISO date or date-time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// When it ends, as an ISO date or date-time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<String>,
    /// How much is taken each time, as free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dose: Option<String>,
    /// How it is taken, such as `oral`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// How often it is taken, as free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frequency: Option<String>,
    /// How long it is taken for. A plain length, such as `7 days`, ends an order that has no `end`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<String>,
    /// The source's other names and codes for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(default))]
    pub codings: Vec<Coding>,
    /// Its ingredients, where the source lists them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(default))]
    pub parts: Vec<Part>,
    /// The words of the cited document that state it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

/// A diagnosis or problem, in its source's words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Diagnosis {
    /// The condition's name.
    pub condition: String,
    /// When it began, as an ISO date or date-time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub onset: Option<String>,
    /// The source's other names and codes for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(default))]
    pub codings: Vec<Coding>,
    /// The words of the cited document that state it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

/// A procedure, in its source's words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Treatment {
    /// The procedure's name.
    pub procedure: String,
    /// When it was done, as an ISO date or date-time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub performed: Option<String>,
    /// The source's other names and codes for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(default))]
    pub codings: Vec<Coding>,
    /// The words of the cited document that state it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

/// An allergy, in its source's words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Allergy {
    /// What the patient is allergic to, or a denial such as `NKDA`.
    pub substance: String,
    /// What happens on exposure, as free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reaction: Option<String>,
    /// The source's other names and codes for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(default))]
    pub codings: Vec<Coding>,
    /// The substances of its reactions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(default))]
    pub parts: Vec<Part>,
    /// The words of the cited document that state it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

/// What made a claim.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Extractor {
    /// A model or a program with its version: what a recall names.
    pub name: String,
    /// Identifies the prompt that the model was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// The part of the document that it was shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub packet: Option<String>,
}

impl Write {
    /// A write with no optional field set.
    pub fn new(patient: impl Into<String>, content: Content) -> Self {
        Self {
            patient: patient.into(),
            id: None,
            content,
            status: None,
            episode: None,
            origin: None,
            document: None,
            replaces: None,
            record: None,
            accession: None,
            derived_from: Vec::new(),
            subject: None,
            extractor: None,
            exported_by: None,
            original: None,
            panel: None,
            as_printed: false,
            unclear: Vec::new(),
            result_id: None,
            ignored: Vec::new(),
            former: None,
        }
    }

    /// The kind of its content.
    pub fn kind(&self) -> Kind {
        self.content.kind()
    }

    /// The stated status, or the usual one for its kind.
    pub fn status(&self) -> Status {
        self.status.unwrap_or(Status::usual(self.kind()))
    }

    /// The period in which a medication is taken. `None` for a cancelled order, and for other kinds of write.
    pub fn taken(&self) -> Option<Interval> {
        let Content::Medication(order) = &self.content else { return None };
        let from = self.content.when().map_or(i64::MIN, |start| start.earliest());
        let end = order.end.as_deref().and_then(When::parse).map(|end| end.latest());
        let length = order.duration.as_deref().filter(|_| order.end.is_none() && self.status() != Status::Stopped);
        let end = end.or_else(|| Some(self.content.when()?.latest() + duration_seconds(length?)?));
        match (self.status(), end) {
            (Status::Cancelled | Status::EnteredInError, _) => None,
            (_, Some(to)) if to >= from => Some(Interval { from, to }),
            // It ended on an unknown day, so only its start is known to have been covered.
            (Status::Stopped | Status::Completed, _) => {
                self.content.when().map(|start| Interval { from, to: start.latest() })
            }
            _ => Some(Interval { from, to: i64::MAX }),
        }
    }
}

impl Content {
    /// Which variant it is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Lab(_) => Kind::Lab,
            Self::Medication(_) => Kind::Medication,
            Self::Diagnosis(_) => Kind::Diagnosis,
            Self::Treatment(_) => Kind::Treatment,
            Self::Allergy(_) => Kind::Allergy,
        }
    }

    /// The result, if it is one.
    pub fn lab(&self) -> Option<&Claim> {
        if let Self::Lab(claim) = self { Some(claim) } else { None }
    }

    /// The test, drug, condition, procedure or substance.
    pub fn name(&self) -> &str {
        match self {
            Self::Lab(claim) => &claim.analyte,
            Self::Medication(order) => &order.drug,
            Self::Diagnosis(diagnosis) => &diagnosis.condition,
            Self::Treatment(treatment) => &treatment.procedure,
            Self::Allergy(allergy) => &allergy.substance,
        }
    }

    /// The collection, start, onset or performance, as written.
    pub fn date(&self) -> Option<&str> {
        match self {
            Self::Lab(claim) => claim.collected.as_deref(),
            Self::Medication(order) => order.start.as_deref(),
            Self::Diagnosis(diagnosis) => diagnosis.onset.as_deref(),
            Self::Treatment(treatment) => treatment.performed.as_deref(),
            Self::Allergy(_) => None,
        }
    }

    /// [`Self::date`], parsed.
    pub fn when(&self) -> Option<When> {
        self.date().and_then(When::parse)
    }

    /// The words of the cited document that state it.
    pub fn quote(&self) -> Option<&str> {
        match self {
            Self::Lab(claim) => claim.quote.as_deref(),
            Self::Medication(order) => order.quote.as_deref(),
            Self::Diagnosis(diagnosis) => diagnosis.quote.as_deref(),
            Self::Treatment(treatment) => treatment.quote.as_deref(),
            Self::Allergy(allergy) => allergy.quote.as_deref(),
        }
    }

    /// What follows the name when it is shown in a line: `<0.5 mg/L`, `5 mg oral`.
    pub fn detail(&self) -> String {
        let spaced =
            |parts: &[&Option<String>]| parts.iter().filter_map(|part| part.as_deref()).collect::<Vec<_>>().join(" ");
        match self {
            Self::Lab(claim) => {
                let value = format!("{}{}", claim.comparator.map_or("", |sign| sign.as_str()), claim.value);
                spaced(&[&Some(value), &claim.unit])
            }
            Self::Medication(order) => order.directions(),
            Self::Allergy(allergy) => spaced(&[&allergy.reaction]),
            Self::Diagnosis(_) | Self::Treatment(_) => String::new(),
        }
    }
}

impl std::fmt::Display for Content {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(format!("{} {}", self.name(), self.detail()).trim_end())
    }
}

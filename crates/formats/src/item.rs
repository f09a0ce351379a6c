//! The items that reading a file produces. Nothing in a file is dropped: what is not used becomes a skip or an error.

use std::collections::BTreeMap;
use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use chartgate_core::identifiers::IdentifierType;
use chartgate_core::{Claim, Comparator, DigestedWrite, Person, Status, TEXT_BYTES_MAX, Write};
use chartgate_terms::Number;
use serde_json::value::RawValue;

/// Why a message or a resource that is marked as test or training data is skipped.
pub const TEST_DATA: &str = "it is marked as test or training data (HL7's MSH-11, or a FHIR label); \
    to record it, import with --test-data, or set feeds.test_data in the policy";

#[derive(Clone, Debug)]
pub enum Item {
    Write(Box<DigestedWrite>),
    /// Says that something did not happen or was sent in error. It has an effect only if a fact with the same `record`
    /// exists.
    Negation(Box<DigestedWrite>),
    Update(Box<Update>),
    Patient(Patient),
    Document(Box<Document>),
    /// Understood, and not a clinical fact; the text says why.
    Skip(String),
    /// Not understood; the text says why, and what to do.
    Error(String),
}

/// Changes the status of results that were sent before, without their values.
#[derive(Clone, Debug)]
pub struct Update {
    /// Identifies the result or the order.
    pub write: DigestedWrite,
    pub kind: UpdateKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UpdateKind {
    Finalise,
    /// The result could not be obtained.
    Void,
    CancelOrder,
    /// A resource's new version has only the `kept` records, so its other facts are withdrawn. If there are none, the
    /// item is skipped with the reason `otherwise`.
    Replace {
        kept: Vec<String>,
        otherwise: String,
    },
}

/// A person as a source describes them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Patient {
    /// What their writes call them, as `VALUE` or `AUTHORITY|VALUE`.
    pub identifier: String,
    pub other_identifiers: Vec<String>,
    /// The type of each identifier that has one.
    pub types: BTreeMap<String, IdentifierType>,
    /// The first identifier is the id of their source record. Another description with that id is then a correction,
    /// and not a twin.
    pub has_record_id: bool,
    /// Their place in a multiple birth.
    pub birth_order: Option<u8>,
    /// Each name with the birth date and sex, the usual name first.
    pub names: Vec<Person>,
    /// It is labelled as a model's output, so it is not trusted.
    pub by_model: bool,
}

/// A file that came inside a resource or a message.
#[derive(Clone, Debug)]
pub struct Document {
    pub patient: String,
    pub subject: Option<Person>,
    pub title: Option<String>,
    pub bytes: Vec<u8>,
    pub by_model: bool,
}

/// An item, and where it was found.
#[derive(Clone, Debug)]
pub struct Found {
    /// An index into the inputs.
    pub input: usize,
    /// It comes from an HL7 message, which senders repeat until it is acknowledged.
    pub in_message: bool,
    pub place: Place,
    /// What the file calls it, such as `Observation/7`.
    pub name: Option<String>,
    pub item: Item,
}

/// Numbers start at 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    File,
    Line(u64),
    /// Of a bundle or an array.
    Entry(u64),
    Row {
        sheet: String,
        row: u64,
    },
}

impl Item {
    /// Validates a write, and generates an `id` if it has none.
    pub(crate) fn write(mut write: Write) -> Self {
        if let Err(malformed) = write.respell().and_then(|()| write.validate()) {
            return Self::Error(malformed.to_string());
        }
        Self::Write(Box::new(DigestedWrite::new(write).named()))
    }

    /// As [`Item::write`], but gives a [`Item::Negation`] if the write `denies` its fact or is marked as entered in
    /// error.
    pub(crate) fn version(write: Write, denies: bool) -> Self {
        match Self::write(write) {
            Self::Write(write) if denies || write.status == Some(Status::EnteredInError) => Self::Negation(write),
            item => item,
        }
    }

    pub(crate) fn skip(reason: impl Into<String>) -> Self {
        Self::Skip(reason.into())
    }

    pub(crate) fn error(problem: impl Into<String>) -> Self {
        Self::Error(problem.into())
    }

    pub(crate) fn no_patient() -> Self {
        Self::error("it names no patient; say whose it is with --patient")
    }

    /// Roughly how many bytes it holds, for limiting the size of a batch.
    pub fn bulk(&self) -> usize {
        match self {
            Self::Write(write) | Self::Negation(write) => {
                let original = write.original.as_ref().map_or(0, |json| json.get().len());
                original + write.content.name().len() + write.content.lab().map_or(0, |claim| claim.value.len())
            }
            Self::Document(document) => document.bytes.len(),
            Self::Update(_) | Self::Patient(_) | Self::Skip(_) | Self::Error(_) => 0,
        }
    }

    pub fn as_write(&self) -> Option<&Write> {
        if let Self::Write(write) | Self::Negation(write) = self { Some(write) } else { None }
    }
}

impl Update {
    pub(crate) fn item(write: Write, kind: UpdateKind) -> Item {
        match Item::write(write) {
            Item::Write(write) => Item::Update(Box::new(Self { write: *write, kind })),
            item => item,
        }
    }
}

impl Patient {
    pub fn identifiers(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.identifier).chain(&self.other_identifiers).map(String::as_str)
    }

    /// Whether the two may be one person: they have the same first identifier, and no birth order or sex shows them to
    /// be twins.
    pub fn may_be(&self, other: &Self) -> bool {
        let sex = |patient: &Self| patient.names.first()?.sex;
        let are_twins = self.birth_order.zip(other.birth_order).is_some_and(|(ours, theirs)| ours != theirs)
            || sex(self).zip(sex(other)).is_some_and(|(ours, theirs)| ours != theirs);
        self.identifier == other.identifier && (self.has_record_id || !are_twins)
    }

    /// This patient without their first identifier, if it is a bare id such as `1` and no name or birth date can show
    /// that its earlier owner is the same person. The arguments say what is known of that owner.
    pub fn apart_from(&self, has_name: bool, has_birth_date: bool) -> Option<Self> {
        let is_comparable =
            |person: &Person| (has_name && person.name.is_some()) || (has_birth_date && !person.born.is_empty());
        let (identifier, others) = self.other_identifiers.split_first()?;
        (!self.identifier.contains('|') && !self.names.iter().any(is_comparable)).then(|| Self {
            identifier: identifier.clone(),
            other_identifiers: others.to_vec(),
            ..self.clone()
        })
    }

    /// Returns `None` if there is no identifier.
    pub(crate) fn new(identifiers: impl IntoIterator<Item = String>, mut names: Vec<Person>) -> Option<Self> {
        let mut identifiers = identifiers.into_iter().take(IDENTIFIERS_MAX);
        names.retain(|person| person.name.is_some() || !person.born.is_empty());
        names.truncate(IDENTIFIERS_MAX);
        let mut patient = Self { identifier: identifiers.next()?, names, ..Self::default() };
        for identifier in identifiers {
            if patient.identifiers().all(|known| known != identifier) {
                patient.other_identifiers.push(identifier);
            }
        }
        Some(patient)
    }
}

impl Document {
    pub(crate) fn from_base64(data: &str, document: impl FnOnce(Vec<u8>) -> Self) -> Item {
        let data: Vec<u8> = data.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        match BASE64_STANDARD.decode(data) {
            Ok(bytes) => Item::Document(Box::new(document(bytes))),
            Err(_) => Item::error("the attached file is not valid Base64"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File => out.write_str("the whole file"),
            Self::Line(line) => write!(out, "line {line}"),
            Self::Entry(entry) => write!(out, "entry {entry}"),
            Self::Row { sheet, row } => write!(out, "sheet {sheet}, row {row}"),
        }
    }
}

pub(crate) const IDENTIFIERS_MAX: usize = 64;

/// The value of a withdrawn result that was sent without one.
pub(crate) const NO_VALUE: &str = "withdrawn";

/// The trimmed text, or `None` if it is blank.
pub(crate) fn filled(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// A result from text that may start with a comparator, as `<0.5` does.
pub(crate) fn result_of(text: &str) -> Claim {
    let (comparator, rest) = Comparator::split(text);
    match plain_number(rest) {
        Some(value) => Claim { comparator, value, ..Claim::default() },
        None => Claim { value: text.to_owned(), ..Claim::default() },
    }
}

/// A dot decimal as it stands, or one with an exponent written out.
pub(crate) fn plain_number(text: &str) -> Option<String> {
    Number::parse(text).map(|_| text.to_owned()).or_else(|| Some(Number::parse_scientific(text)?.to_string()))
}

/// Whether it has the form of a LOINC code. Some senders label their own codes as LOINC.
pub(crate) fn is_loinc_code(code: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    code.split_once('-').is_some_and(|(number, check)| is_digits(number) && is_digits(check) && check.len() == 1)
}

/// Whether this is one of the names that HL7 v2 and FHIR senders give LOINC.
pub(crate) fn is_loinc_system(system: &str) -> bool {
    const NAMES: [&str; 4] = ["ln", "loinc", "loinc.org", "2.16.840.1.113883.6.1"];
    let name = system.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
    NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// The specimen of the test or panel that a LOINC code stands for, as a heading.
pub(crate) fn panel_of_code(code: &str) -> Option<String> {
    Some(chartgate_terms::specimen_of_code(code)?.as_str().to_owned())
}

/// What is kept of a message or a row as a write's `original`.
#[derive(Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    /// Tells a result that was corrected back to an earlier value from a replay of that value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reported: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Notes {
    pub fn to_original(&self) -> Result<Option<Box<RawValue>>, Item> {
        if self.notes.iter().map(String::len).sum::<usize>() > TEXT_BYTES_MAX {
            return Err(Item::Error(format!("its comments are longer than {TEXT_BYTES_MAX} bytes")));
        }
        Ok(serde_json::value::to_raw_value(self).ok().filter(|json| json.get() != "{}"))
    }
}

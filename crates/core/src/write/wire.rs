//! A write's JSON, and what makes one well formed.

use std::collections::BTreeMap;

use chartgate_evidence::claim::{Submitted, scalar};
use chartgate_evidence::{Claim, Comparator, Person};
use chartgate_terms::Number;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Allergy, Content, Diagnosis, Extractor, Kind, Malformed, Medication, Status, TEXT_BYTES_MAX, Treatment, Write,
};
use crate::When;

const IDENTIFIER_BYTES_MAX: usize = 512;
const RESULT_ID_BYTES_MAX: usize = 2048;
const DERIVED_FROM_MAX: usize = 256;
const NAMES: [&str; 4] = ["drug", "condition", "procedure", "substance"];
/// The fields that say how to handle a write, and nothing about its result.
const HANDLING: [&str; 6] = ["patient", "document", "replaces", "extractor", "origin", "derived_from"];

/// The fields that are not text.
const NESTED: &[&str] =
    &["derived_from", "subject", "extractor", "original", "codings", "parts", "as_printed", "unclear", "result_id"];
const UNCLEAR_MAX: usize = 64;

macro_rules! wire {
    ($($field:ident)*) => {
        const FIELDS: &[&str] = &[$(stringify!($field)),*];

        #[derive(Deserialize)]
        #[serde(expecting = "a JSON object")]
        struct Wire {
            $(#[serde(default, deserialize_with = "scalar")] $field: Option<String>,)*
            derived_from: Option<Vec<u64>>,
            codings: Option<Vec<crate::Coding>>,
            parts: Option<Vec<crate::Part>>,
            subject: Option<Box<Person>>,
            extractor: Option<Box<Extractor>>,
            original: Option<Box<RawValue>>,
            as_printed: Option<bool>,
            unclear: Option<Vec<String>>,
            result_id: Option<Box<crate::ResultId>>,
        }
    };
}

wire!(patient id kind status episode origin document replaces record accession exported_by panel
    analyte value comparator unit ref_low ref_high ref_text flag collected loinc specimen page quote
    drug start end dose route frequency duration condition onset procedure performed substance reaction);

impl Write {
    /// Parses and validates one write.
    pub fn from_json(json: &[u8]) -> Result<Self, Malformed> {
        Self::from_json_for(json, None)
    }

    /// As [`Write::from_json`], with `patient` standing in where the JSON names none.
    pub fn from_json_for(json: &[u8], patient: Option<&str>) -> Result<Self, Malformed> {
        let mut wire: Wire = serde_json::from_slice(json).map_err(|error| {
            let problem = if error.is_data() { "a field has the wrong type or is repeated" } else { "not valid JSON" };
            Malformed(format!("{problem} at column {}; a write is one JSON object", error.column()))
        })?;
        wire.patient = wire.patient.or(patient.map(str::to_owned));
        let is_claim = wire.document.is_some() && wire.kind.as_deref().and_then(Kind::parse) == Some(Kind::Lab);
        let write = match is_claim.then(|| Submitted::from_object(json)).flatten() {
            Some(submitted) => Self::from_claim(wire, submitted)?,
            None => {
                let mut write = Self::try_from(wire)?;
                let panel = write.panel.take_if(|_| !write.as_printed && write.result_id.is_none());
                write.handle_unknown_members(json, |name| FIELDS.contains(&name) || NESTED.contains(&name));
                panel.iter().for_each(|panel| write.apply_heading(panel));
                write
            }
        };
        write.validate()?;
        Ok(write)
    }

    /// A result that cites a document is a claim, whose fields may have other usual names.
    fn from_claim(wire: Wire, Submitted { claim, subject, mut ignored, .. }: Submitted) -> Result<Self, Malformed> {
        // Do not pass the finding's message on: it may quote the sender's keys, and this error is logged.
        let fault =
            |field: &str| Malformed(format!("`{field}` is missing or malformed, or has two values under two names"));
        let mut claim = claim.map_err(|finding| fault(finding.field.as_deref().unwrap_or("claim")))?;
        respell(&mut claim)?;
        ignored.retain(|key| !HANDLING.contains(&key.as_str()));
        let write =
            Self::try_from(Wire { analyte: Some(claim.analyte.clone()), value: Some(claim.value.clone()), ..wire })?;
        Ok(Self { content: Content::Lab(claim), subject: subject.map(Box::new), ignored, ..write })
    }

    /// A copy with some fields set from text, as a reviewer types them. An empty value removes its field.
    pub fn with_fields(&self, changes: &[(&str, &str)]) -> Result<Self, Malformed> {
        let unencodable = |_| Malformed("the write could not be encoded".into());
        let mut fields: BTreeMap<String, Box<RawValue>> =
            serde_json::to_string(self).and_then(|json| serde_json::from_str(&json)).map_err(unencodable)?;
        for (name, value) in changes {
            if !FIELDS.contains(name) {
                return Err(Malformed(format!("a field is one of {}", FIELDS.join(", "))));
            }
            // The codes belonged to the old name.
            if NAMES.contains(name) && *value != self.content.name().trim() {
                fields.retain(|field, _| field != "codings" && field != "parts");
            }
            // A value carries its own comparator, or none.
            if *name == "value" && changes.iter().all(|(other, _)| *other != "comparator") {
                fields.remove("comparator");
            }
            fields.insert((*name).to_owned(), serde_json::value::to_raw_value(value).map_err(unencodable)?);
        }
        Self::from_json(&serde_json::to_vec(&fields).map_err(unencodable)?)
    }

    /// Normalises a result's numbers as parsing its JSON would, so that the write which is decided equals the one read
    /// back later.
    pub fn respell(&mut self) -> Result<(), Malformed> {
        if let Content::Lab(claim) = &mut self.content { respell(claim) } else { Ok(()) }
    }

    /// Checks the limits and the dates of a write, however it was made.
    pub fn validate(&self) -> Result<(), Malformed> {
        fn within(limit: usize, fields: &[(&str, Option<&str>)]) -> Result<(), Malformed> {
            match fields.iter().find(|(_, text)| text.is_some_and(|text| text.len() > limit)) {
                Some((name, _)) => Err(Malformed(format!("`{name}` is longer than {limit} bytes"))),
                None => Ok(()),
            }
        }
        if self.patient.trim().is_empty() || self.content.name().trim().is_empty() {
            return Err(Malformed("a write needs a patient and something to say".into()));
        }
        within(
            IDENTIFIER_BYTES_MAX,
            &[
                ("patient", Some(&self.patient)),
                ("id", self.id.as_deref()),
                ("episode", self.episode.as_deref()),
                ("origin", self.origin.as_deref()),
                ("document", self.document.as_deref()),
                ("record", self.record.as_deref()),
                ("accession", self.accession.as_deref()),
                ("exported_by", self.exported_by.as_deref()),
            ],
        )?;
        within(TEXT_BYTES_MAX, &[("the name", Some(self.content.name())), ("quote", self.content.quote())])?;
        match &self.content {
            Content::Lab(claim) => {
                within(TEXT_BYTES_MAX, &[("value", Some(&claim.value)), ("ref_text", claim.ref_text.as_deref())])?;
                within(
                    IDENTIFIER_BYTES_MAX,
                    &[
                        ("unit", claim.unit.as_deref()),
                        ("ref_low", claim.ref_low.as_deref()),
                        ("ref_high", claim.ref_high.as_deref()),
                        ("flag", claim.flag.as_deref()),
                        ("loinc", claim.loinc.as_deref()),
                        ("specimen", claim.specimen.as_deref()),
                    ],
                )?;
                iso("collected", &claim.collected)?;
            }
            Content::Medication(order) => {
                within(TEXT_BYTES_MAX, &[("dose", order.dose.as_deref()), ("route", order.route.as_deref())])?;
                let timing = [("frequency", order.frequency.as_deref()), ("duration", order.duration.as_deref())];
                within(TEXT_BYTES_MAX, &timing)?;
                iso("start", &order.start)?;
                iso("end", &order.end)?;
            }
            Content::Diagnosis(diagnosis) => iso("onset", &diagnosis.onset)?,
            Content::Treatment(treatment) => iso("performed", &treatment.performed)?,
            Content::Allergy(allergy) => within(TEXT_BYTES_MAX, &[("reaction", allergy.reaction.as_deref())])?,
        }
        self.content.validate_codings()?;
        if self.status.is_some_and(|status| Status::of(self.kind()).all(|known| known != status)) {
            return Err(unknown_status(self.kind()));
        }
        within(TEXT_BYTES_MAX, &[("panel", self.panel.as_deref())])?;
        if let Some(id) = &self.result_id {
            let texts =
                id.numbers.iter().flat_map(|(field, number)| [field, number]).chain([&id.parent]).chain(&id.instance);
            if texts.chain(&id.other_order).chain(&id.other_test).map(String::len).sum::<usize>() > RESULT_ID_BYTES_MAX
            {
                return Err(Malformed(format!("`result_id` is longer than {RESULT_ID_BYTES_MAX} bytes")));
            }
        }
        if self.unclear.len() > UNCLEAR_MAX || self.unclear.iter().map(String::len).sum::<usize>() > TEXT_BYTES_MAX {
            return Err(Malformed("too much of it is not understood".into()));
        }
        if self.derived_from.len() > DERIVED_FROM_MAX {
            return Err(Malformed(format!("`derived_from` names more than {DERIVED_FROM_MAX} facts")));
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Write {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::try_from(Wire::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

impl TryFrom<Wire> for Write {
    type Error = Malformed;

    fn try_from(wire: Wire) -> Result<Self, Malformed> {
        let kind = wire
            .kind
            .as_deref()
            .and_then(Kind::parse)
            .ok_or_else(|| Malformed("`kind` must be lab, medication, diagnosis, treatment or allergy".into()))?;
        let required = |name: &str, text: Option<String>| {
            text.ok_or_else(|| Malformed(format!("a write of kind {} needs `{name}`", kind.as_str())))
        };
        let quote = wire.quote;
        let (codings, parts) = (wire.codings.unwrap_or_default(), wire.parts.unwrap_or_default());
        let content = match kind {
            Kind::Lab => {
                let mut claim = Claim {
                    value: required("value", wire.value)?,
                    comparator: comparator(wire.comparator)?,
                    analyte: required("analyte", wire.analyte)?,
                    unit: wire.unit,
                    ref_low: wire.ref_low,
                    ref_high: wire.ref_high,
                    ref_text: wire.ref_text,
                    flag: wire.flag,
                    collected: wire.collected,
                    loinc: wire.loinc,
                    specimen: wire.specimen,
                    page: whole_number("page", wire.page)?,
                    quote,
                };
                respell(&mut claim)?;
                Content::Lab(claim)
            }
            Kind::Medication => Content::Medication(Medication {
                drug: required("drug", wire.drug)?,
                start: wire.start,
                end: wire.end,
                dose: wire.dose,
                route: wire.route,
                frequency: wire.frequency,
                duration: wire.duration,
                codings,
                parts,
                quote,
            }),
            Kind::Diagnosis => Content::Diagnosis(Diagnosis {
                condition: required("condition", wire.condition)?,
                onset: wire.onset,
                codings,
                quote,
            }),
            Kind::Treatment => Content::Treatment(Treatment {
                procedure: required("procedure", wire.procedure)?,
                performed: wire.performed,
                codings,
                quote,
            }),
            Kind::Allergy => Content::Allergy(Allergy {
                substance: required("substance", wire.substance)?,
                reaction: wire.reaction,
                codings,
                parts,
                quote,
            }),
        };
        Ok(Self {
            patient: required("patient", wire.patient)?,
            id: wire.id,
            content,
            status: wire
                .status
                .map(|text| Status::parse(kind, &text).ok_or_else(|| unknown_status(kind)))
                .transpose()?,
            episode: wire.episode,
            origin: wire.origin,
            document: wire.document,
            replaces: whole_number("replaces", wire.replaces)?,
            record: wire.record,
            accession: wire.accession,
            derived_from: wire.derived_from.unwrap_or_default(),
            subject: wire.subject,
            extractor: wire.extractor,
            exported_by: wire.exported_by,
            original: wire.original,
            panel: wire.panel,
            as_printed: wire.as_printed.unwrap_or_default(),
            unclear: wire.unclear.unwrap_or_default(),
            result_id: wire.result_id,
            ignored: Vec::new(),
            former: None,
        })
    }
}

fn comparator(stated: Option<String>) -> Result<Option<Comparator>, Malformed> {
    match stated.as_deref().map(Comparator::split) {
        None | Some((None, "=")) => Ok(None),
        Some((Some(comparator), "")) => Ok(Some(comparator)),
        Some(_) => Err(Malformed("`comparator` must be <, <=, > or >=".into())),
    }
}

fn respell(claim: &mut Claim) -> Result<(), Malformed> {
    if let Some(number) = Number::parse_scientific(&claim.value) {
        claim.value = number.to_string();
    }
    // Only before a number: `<not done>` is words.
    if let (Some(inside), number) = Comparator::split(&claim.value)
        && Number::parse(&number.replace(',', ".")).is_some()
    {
        if claim.comparator.is_some_and(|stated| stated != inside) {
            return Err(Malformed("`comparator` differs from the one inside `value`".into()));
        }
        (claim.comparator, claim.value) = (Some(inside), number.to_owned());
    }
    // Without a unit, `16,18` may be a list.
    if claim.unit.is_some() {
        for text in [Some(&mut claim.value), claim.ref_low.as_mut(), claim.ref_high.as_mut()].into_iter().flatten() {
            *text = with_decimal_point(std::mem::take(text));
        }
    }
    Ok(())
}

/// `4,1` as `4.1`. With three digits after it the comma may group thousands, so `1,250` stays as it is.
fn with_decimal_point(text: String) -> String {
    let pointed = text
        .split_once(',')
        .filter(|(_, decimals)| decimals.len() != 3)
        .map(|(whole, decimals)| format!("{whole}.{decimals}"));
    pointed.filter(|number| Number::parse(number).is_some()).unwrap_or(text)
}

fn whole_number<N: std::str::FromStr>(name: &str, text: Option<String>) -> Result<Option<N>, Malformed> {
    text.map(|text| text.parse().map_err(|_| Malformed(format!("`{name}` must be a whole number")))).transpose()
}

fn iso(name: &str, text: &Option<String>) -> Result<(), Malformed> {
    match text.as_deref().map(When::parse) {
        Some(None) => Err(Malformed(format!("`{name}` must be an ISO date or date-time, such as 2024-03-01"))),
        _ => Ok(()),
    }
}

fn unknown_status(kind: Kind) -> Malformed {
    let known: Vec<_> = Status::of(kind).map(Status::as_str).collect();
    Malformed(format!("`status` of kind {} must be one of {}", kind.as_str(), known.join(", ")))
}

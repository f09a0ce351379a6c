//! What a fact says, in the few fields that the sequences vary, and which two things conflict.

use chartgate_core::{Content, Kind};
use serde_json::{Value, json};

/// The years in which two things conflict. The last is left out.
pub type Years = (u16, u16);

#[derive(Clone, PartialEq)]
pub struct Said {
    pub kind: Kind,
    pub name: String,
    /// A value, dose or reaction, which no other statement has.
    pub detail: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

impl Said {
    pub fn new(kind: Kind, name: &str, serial: usize, from: Option<String>) -> Self {
        let detail = match (kind, name) {
            (Kind::Lab, "Sodium") => format!("139.{serial}"),
            (Kind::Lab, "Potassium") => format!("4.{serial}"),
            (Kind::Lab, _) => format!("1.2{serial}"),
            (Kind::Medication, _) => format!("{serial} mg"),
            (Kind::Allergy, _) => format!("rash {serial}"),
            _ => String::new(),
        };
        Self { kind, name: name.to_owned(), detail, from, to: None }
    }

    pub fn of(content: &Content) -> Self {
        let (detail, to) = match content {
            Content::Lab(claim) => (Some(claim.value.clone()), None),
            Content::Medication(order) => (order.dose.clone(), order.end.clone()),
            Content::Allergy(allergy) => (allergy.reaction.clone(), None),
            _ => (None, None),
        };
        let (name, from) = (content.name().to_owned(), content.date().map(str::to_owned));
        Self { kind: content.kind(), name, detail: detail.unwrap_or_default(), from, to }
    }

    pub fn fields(&self) -> Value {
        let Self { name, detail, from, to, .. } = self;
        match self.kind {
            Kind::Lab => {
                json!({"kind": "lab", "analyte": name, "value": detail, "unit": self.unit(), "collected": from})
            }
            Kind::Medication => json!({"kind": "medication", "drug": name, "dose": detail, "start": from, "end": to}),
            Kind::Allergy => json!({"kind": "allergy", "substance": name, "reaction": detail}),
            _ => json!({"kind": "diagnosis", "condition": name}),
        }
    }

    pub fn unit(&self) -> &'static str {
        if self.name == "Ferritin" { "ng/mL" } else { "mmol/L" }
    }

    /// When the two conflict, if they do. Orders start in January and end in December.
    pub fn clash(&self, other: &Self) -> Option<Years> {
        let year = |date: &Option<String>| date.as_ref().map(|date| date[..4].parse::<u16>().unwrap());
        let years = |said: &Self| (year(&said.from).unwrap_or(0), year(&said.to).map_or(u16::MAX, |last| last + 1));
        let (ours, theirs) = (years(self), years(other));
        let both = Some((ours.0.max(theirs.0), ours.1.min(theirs.1))).filter(|(from, to)| from < to);
        match (self.name.as_str(), other.name.as_str()) {
            ("warfarin", "apixaban") | ("apixaban", "warfarin") => both,
            ("amoxicillin", "Penicillin") | ("Penicillin", "amoxicillin") => both,
            ("Sodium", "Sodium") if self.from == other.from && self.from.as_ref()?.contains('T') => {
                (self.detail != other.detail).then_some((0, u16::MAX))
            }
            _ => None,
        }
    }
}

impl std::fmt::Debug for Said {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let dates = Vec::from_iter(self.from.iter().chain(&self.to).map(String::as_str)).join("..");
        write!(out, "{} {} ({dates})", self.name, self.detail)
    }
}

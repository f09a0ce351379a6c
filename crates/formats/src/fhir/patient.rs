//! Patient resources, and identifiers as `AUTHORITY|VALUE`, in both directions.

use chartgate_core::identifiers::{IdentifierType, is_placeholder};
use chartgate_core::{Person, Sex, When};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::json;

use super::location::{Setting, base};
use super::model::{self, HumanName, Identifier, text};

use crate::Patient;
use crate::item::filled;

/// The system of an identifier in the store's own namespace.
const OWN_SYSTEM: &str = "urn:chartgate:patient";
/// Starts the system of an authority whose name is no URI, as HL7 v2's often are not.
const NAMED_SYSTEM: &str = "urn:chartgate:authority:";
const ID_BYTES_MAX: usize = 64;

/// The id of a patient's resource: their identifier if FHIR allows it as one, and otherwise its hash.
pub fn patient_id(identifier: &str) -> String {
    let is_allowed = identifier.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.'));
    if is_allowed && identifier.len() <= ID_BYTES_MAX {
        identifier.to_owned()
    } else {
        chartgate_core::sha256_hex(identifier.as_bytes())
    }
}

/// The store's name for a FHIR identifier.
pub fn identifier_of(system: &str, value: &str) -> String {
    match system.strip_prefix(NAMED_SYSTEM) {
        _ if system.is_empty() || system == OWN_SYSTEM => value.to_owned(),
        Some(authority) => format!("{}|{value}", percent_decode_str(authority).decode_utf8_lossy()),
        None => format!("{system}|{value}"),
    }
}

/// Reads a Patient. `away` is its server, if that is not its bundle's own.
pub(super) fn read(
    resource: &model::Patient,
    setting: &Setting<'_>,
    other_server: Option<&str>,
) -> Result<Patient, String> {
    let full_url = setting.full_url;
    let is_ours = resource.meta.exported_by().is_some();
    let id = text(&resource.id).filter(|_| !is_ours);
    let unnamed = full_url.and_then(|url| url.strip_prefix("urn:uuid:")).map(str::to_owned);
    let owner = id.as_ref().or(unnamed.as_ref());
    let mut identifiers: Vec<String> = id.clone().filter(|_| other_server.is_none()).into_iter().collect();
    identifiers.extend(id.as_ref().zip(base(full_url)).map(|(id, server)| format!("{server}|{id}")));
    let is_real = |identifier: &&Identifier| is_ours || !identifier.value.as_deref().is_some_and(is_placeholder);
    let current = || resource.identifier.iter().filter(|it| it.r#use.as_deref() != Some("old")).filter(is_real);
    identifiers.extend(current().filter(|identifier| authority(identifier).is_some()).filter_map(qualified));
    identifiers.extend(unnamed.clone().filter(|_| id.is_none()));
    // An identifier without an authority may collide with anyone's, so scope it to this resource.
    let unassigned = current().filter(|identifier| authority(identifier).is_none());
    identifiers.extend(unassigned.filter_map(|identifier| {
        let value = text(&identifier.value)?;
        Some(owner.map(|owner| format!("Patient/{owner}|{value}")).unwrap_or(value))
    }));
    if identifiers.is_empty() {
        identifiers.extend(setting.patient.map(str::to_owned));
    }
    let patient = Patient::new(identifiers, names(resource)).ok_or("the Patient has no id and no identifier")?;
    let typed = current().filter_map(|identifier| {
        let code = identifier.r#type.code_in(|system| system.ends_with("0203") || system.ends_with("identifier-type"));
        Some((qualified(identifier)?, IdentifierType::parse(code?)?))
    });
    Ok(Patient {
        types: typed.filter(|(name, _)| patient.identifiers().any(|own| own == name)).collect(),
        birth_order: resource.multiple_birth_integer.and_then(|order| order.try_into().ok()),
        has_record_id: id.is_some() || is_ours,
        by_model: resource.meta.is_by_model(),
        ..patient
    })
}

/// The patient renamed after their entry's `urn:uuid:`, if they have no id. Their other identifiers then decide whom
/// they are joined to.
pub(super) fn named_by_entry(patient: &Patient, setting: &Setting<'_>) -> Option<Patient> {
    let uuid = setting.full_url?.strip_prefix("urn:uuid:").filter(|_| !patient.has_record_id)?;
    let other_identifiers = patient.identifiers().filter(|other| *other != uuid).map(str::to_owned).collect();
    Some(Patient { identifier: uuid.to_owned(), other_identifiers, has_record_id: true, ..patient.clone() })
}

/// The reasons to hold this patient's writes, or an error if the resource cannot be trusted to describe them.
pub(super) fn unclear(resource: &model::Patient, json: &str) -> Result<Vec<String>, String> {
    if !resource.modifier_extension.is_empty() || resource.implicit_rules.is_some() {
        return Err("the Patient has a modifier extension or implicit rules, which may change its meaning".into());
    }
    Ok(super::nested::unclear(json, "its patient's"))
}

pub(super) fn names(resource: &model::Patient) -> Vec<Person> {
    let born = resource.birth_date.as_deref().and_then(When::parse).and_then(|when| when.day());
    let sex = match resource.gender.as_deref() {
        Some("female") => Some(Sex::Female),
        Some("male") => Some(Sex::Male),
        _ => None,
    };
    let person = |name| Person { name, born: born.into_iter().collect(), sex, ..Person::default() };
    let mut names: Vec<&HumanName> = resource.name.iter().collect();
    names.retain(|name| !matches!(name.r#use.as_deref(), Some("anonymous" | "temp")));
    names.sort_by_key(|name| match name.r#use.as_deref() {
        Some("official") => 0,
        None | Some("usual") => 1,
        Some(_) => 2,
    });
    let spelled = names.iter().enumerate().filter_map(|(rank, name)| {
        let parts: Vec<String> = name.given.iter().chain([&name.family]).filter_map(text).collect();
        // A given name alone would match too many people.
        let is_partial = name.family.is_none() && (rank > 0 || name.text.is_some());
        filled(&parts.join(" ")).filter(|_| !is_partial).or_else(|| text(&name.text))
    });
    let people: Vec<Person> = spelled.map(|name| person(Some(name))).collect();
    if people.is_empty() { vec![person(None)] } else { people }
}

pub(super) fn qualified(identifier: &Identifier) -> Option<String> {
    Some(identifier_of(&authority(identifier).unwrap_or_default(), &text(&identifier.value)?))
}

/// The identifier in `identifier=SYSTEM|VALUE`.
pub fn searched(query: &str) -> Option<String> {
    let token = percent_decode_str(query.strip_prefix("identifier=").filter(|token| !token.contains('&'))?);
    let token = token.decode_utf8().ok()?;
    let (system, value) = token.split_once('|').unwrap_or(("", &token));
    Some(identifier_of(system, &filled(value)?))
}

fn authority(identifier: &Identifier) -> Option<String> {
    text(&identifier.system).or_else(|| text(&identifier.assigner.as_ref()?.display))
}

pub(super) fn fhir_identifier(identifier: &str) -> serde_json::Value {
    let (system, value) = match identifier.split_once('|') {
        None => (OWN_SYSTEM.to_owned(), identifier),
        Some((uri, value)) if uri.contains(':') && !uri.contains(char::is_whitespace) => (uri.to_owned(), value),
        Some((name, value)) => (format!("{NAMED_SYSTEM}{}", utf8_percent_encode(name, NON_ALPHANUMERIC)), value),
    };
    json!({ "system": system, "value": value })
}

//! The patient of a PID segment.

use chartgate_core::identifiers::{IdentifierLink, IdentifierType, is_placeholder, typed_name};
use chartgate_core::{Person, Sex, When};

use super::message::{Field, Segment};
use super::value;
use crate::{Options, Patient};

/// Returns `None` if the segment has no identifier.
pub(super) fn read(pid: Segment<'_>) -> Option<Patient> {
    let identifiers = identifiers(pid);
    let patient = Patient::new(identifiers.iter().map(|(name, _)| name.clone()), names(pid))?;
    let types = identifiers.into_iter().filter_map(|(name, kind)| Some((name, kind?))).collect();
    Some(Patient { types, birth_order: pid.field(25).at(1).and_then(|order| order.parse().ok()), ..patient })
}

/// The patient whom the import names.
pub(super) fn default_patient(pid: Option<Segment<'_>>, options: &Options) -> Option<Patient> {
    Patient::new(options.patient.clone(), pid.map(names).unwrap_or_default())
}

/// The identifiers of PID-3, or of PID-2 in old messages: a record number first, and account numbers last.
fn identifiers(pid: Segment<'_>) -> Vec<(String, Option<IdentifierType>)> {
    let field = if pid.field(3).text().is_some() { pid.field(3) } else { pid.field(2) };
    let listed = field.repeats().filter_map(|identifier| {
        let value = identifier.at(1).filter(|value| !is_placeholder(value))?;
        Some((authority(identifier.component(4)), identifier.at(5).as_deref().and_then(IdentifierType::parse), value))
    });
    let mut listed: Vec<_> = listed.take(crate::item::IDENTIFIERS_MAX).collect();
    listed.sort_by_key(|(_, kind, value)| {
        let is = |code| kind.as_ref().is_some_and(|kind| kind.as_str() == code);
        (!is("MR"), !is("PI") && !is("PT"), IdentifierLink::of(value, kind.as_ref()) == IdentifierLink::Never)
    });
    let named = listed.iter().enumerate().map(|(rank, (authority, kind, value))| {
        let name = match authority {
            Some(authority) => format!("{authority}|{value}"),
            None if rank == 0 => value.clone(),
            // A further number without an authority may collide with anyone's, so scope it to this patient.
            None => format!("PID/{}|{value}", listed[0].2),
        };
        // Each type of identifier has its own run of numbers, so only an authority's first type gets the plain name.
        let first = listed.iter().find(|(other, ..)| authority.is_some() && other == authority);
        match kind.as_ref().filter(|_| first.is_some_and(|(_, first, _)| first != kind)) {
            Some(other_type) => (typed_name(&name, other_type), kind.clone()),
            None => (name, kind.clone()),
        }
    });
    named.collect()
}

/// The universal id where there is one, an OID spelled as FHIR does, and otherwise the local name.
fn authority(designator: Field<'_>) -> Option<String> {
    let is_oid = |id: &str| id.contains('.') && id.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let [local, universal] = [1, 2].map(|number| designator.subcomponent(number).text());
    match (local, universal) {
        (_, Some(oid)) if is_oid(&oid) => Some(format!("urn:oid:{oid}")),
        (Some(local), Some(other)) if !other.contains(':') => Some(format!("{local}&{other}")),
        (local, universal) => universal.or(local),
    }
}

fn names(pid: Segment<'_>) -> Vec<Person> {
    let born = value::time(pid.field(7)).ok().flatten().and_then(|born| When::parse(&born)?.day());
    let sex = match pid.field(8).at(1).as_deref() {
        Some("F") => Some(Sex::Female),
        Some("M") => Some(Sex::Male),
        _ => None,
    };
    let person = |name: Field<'_>| {
        let parts: Vec<_> =
            [name.at(2), name.at(3), name.component(1).subcomponent(1).text()].into_iter().flatten().collect();
        Person {
            name: crate::item::filled(&parts.join(" ")),
            born: born.into_iter().collect(),
            sex,
            ..Person::default()
        }
    };
    pid.field(5).repeats().map(person).collect()
}

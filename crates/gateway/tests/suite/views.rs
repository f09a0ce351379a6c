//! What the reader and the writer guarantee, whatever a door built on them does.

use chartgate_core::identifiers::IdentifierType;
use chartgate_core::{Caller, Kind, Purpose, Role};
use chartgate_formats::Patient;
use chartgate_formats::fhir::{Exporter, Object};
use chartgate_gateway::views::{Disclosure, PatientKey, Selection, Verbatim, VerbatimKind};
use chartgate_gateway::{Error, Forbidden, Grant};
use serde_json::json;

use crate::clinic::{COLLECTED, Clinic, SODIUM, report, sign_in, sodium, with, write};

const EXPORTER: Exporter<'_> = Exporter { store: "store", patient: "patient" };

fn key_of(clinic: &Clinic, patient: &str) -> PatientKey {
    let views = clinic.gateway.views();
    views
        .read(&clinic.operator, |mut record| Ok::<_, Error>((record.find_patient(patient)?.unwrap(), Vec::new())))
        .unwrap()
}

#[test]
fn another_callers_keys_and_candidates_open_nothing() {
    let clinic = Clinic::new();
    clinic.admit(sodium("139"));
    let fact = clinic.admit(with(sodium("141"), json!({ "patient": "ben" })));
    let (ana, ben, views) = (key_of(&clinic, "ana"), key_of(&clinic, "ben"), clinic.gateway.views());
    let listed = views.read(&clinic.operator, |mut record| {
        Ok::<_, Error>((record.candidates(ben, Selection::Facts(Kind::Lab))?, Vec::new()))
    });
    let bens = listed.unwrap();
    let reached = |caller: &Caller| {
        let read = views.read(caller, |mut record| {
            let reached = [
                record.patient(ben, 1).is_ok(),
                record.candidates(ben, Selection::Facts(Kind::Lab)).is_ok(),
                record.load(ben, &bens, EXPORTER, |_| true).is_ok(),
                record.fact_group(fact, EXPORTER, 1).is_ok(),
                record.fact(fact).is_ok(),
                record.patient_of(fact)?.is_some(),
            ];
            assert!(record.load(ana, &bens, EXPORTER, |_| true)?.is_empty());
            Ok::<_, Error>((reached, Vec::new()))
        });
        read.unwrap()
    };
    assert_eq!([reached(&clinic.operator), reached(&clinic.agent("ana"))], [[true; 6], [false; 6]]);
}

#[test]
fn what_a_job_discloses_is_logged_with_its_purpose() {
    let clinic = Clinic::new();
    let fact = clinic.admit(sodium("139"));
    let shown = Disclosure { patient: key_of(&clinic, "ana"), document: None, facts: vec![fact] };
    clinic.gateway.views().read(&clinic.agent("ana"), |_| Ok::<_, Error>(((), vec![shown]))).unwrap();
    let event = clinic.gateway.ledger().audit(&clinic.operator, Some("ana"), None, 1).unwrap().remove(0).event.unwrap();
    assert_eq!((&*event.actor, event.purpose, event.facts), ("agent", Some(Purpose::Context), vec![fact]));
}

#[test]
fn a_job_that_fails_keeps_nothing_and_only_authority_stores_verbatim() {
    let clinic = Clinic::new();
    let document = clinic.file_as(&clinic.operator, "ana", &report(COLLECTED, &[SODIUM]), false).document;
    let run = |caller: &Caller| {
        clinic.gateway.views().write(caller, |mut record| {
            let claim = with(sodium("139"), json!({ "document": document }));
            assert!(record.submit(&write(claim))?.fact.is_some());
            let header = Verbatim { body: Object::default(), files: Vec::new() };
            Ok::<_, Error>((record.store_verbatim("ana", VerbatimKind::Report, header, None)?, Vec::new()))
        })
    };
    assert!(matches!(run(&clinic.agent("ana")), Err(Error::Forbidden(Forbidden::Unverifiable))));
    assert!(clinic.shown().is_empty());
    assert!(run(&clinic.feed).unwrap().created);
    assert_eq!(clinic.shown(), ["Sodium 139 mmol/L"]);
}

#[test]
fn erasing_a_document_erases_its_description() {
    let clinic = Clinic::new();
    let document = clinic.file(&report(COLLECTED, &[SODIUM])).document;
    let described = clinic.gateway.views().write(&clinic.feed, |mut record| {
        record.describe_document(document, Object::default().with("description", "Sodium of Ana"), false)?;
        Ok::<_, Error>((record.reader().document(document, 1)?.descriptions[0].id, Vec::new()))
    });
    let entry = described.unwrap();
    let is_kept = || {
        let log = clinic.gateway.ledger().audit(&clinic.operator, None, None, 99).unwrap();
        log.iter().any(|line| line.entry == entry && line.event.is_some())
    };
    assert!(is_kept());
    clinic.gateway.removals().erase_document(&clinic.operator, document, None).unwrap();
    assert!(!is_kept());
    clinic.assert_verifies();
}

#[test]
fn a_tenant_learns_nothing_of_a_shared_patients_other_identifiers() {
    let (clinic, identifiers) = (Clinic::new(), ["north|1", "south|2"].map(String::from));
    let person = Patient {
        identifier: identifiers[0].clone(),
        other_identifiers: vec![identifiers[1].clone()],
        types: identifiers.iter().map(|it| (it.clone(), IdentifierType::parse("MR").unwrap())).collect(),
        ..Patient::default()
    };
    let views = clinic.gateway.views();
    views.write(&clinic.feed, |mut record| Ok::<_, Error>((record.enrol(&person)?, Vec::new()))).unwrap();
    let known_to = |caller: &Caller| {
        let read = views.read(caller, |mut record| {
            let key = record.find_patient("north|1")?.unwrap();
            Ok::<_, Error>((record.patient(key, 1)?.item.content.unwrap(), Vec::new()))
        });
        let patient = read.unwrap();
        [patient.identifiers, patient.identifier_types.into_keys().collect()]
    };
    let north = Grant { namespace: Some("north".into()), ..Grant::new("lab", Role::Authoritative) };
    assert_eq!(known_to(&clinic.operator), [["north|1", "south|2"]; 2]);
    assert_eq!(known_to(&sign_in(&clinic.gateway, &north)), [["north|1"]; 2]);
}

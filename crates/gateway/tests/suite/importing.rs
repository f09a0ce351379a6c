//! Imports, merges and exports, on synthetic patients.

use std::ops::ControlFlow;

use chartgate_core::{Caller, Patient, Purpose, Role, Verdict};
use chartgate_formats::{Found, Input, Options};
use chartgate_gateway::{Action, Gateway, Import, Imported, Review};
use chartgate_reader::Reader;
use chartgate_store::testing::Scratch;
use chartgate_store::{Scope, StoreError};
use serde_json::{Value, json};

struct Clinic {
    gateway: Gateway,
    scratch: Scratch,
}

impl Clinic {
    fn new() -> Self {
        let scratch = Scratch::new().unwrap();
        Self { gateway: Gateway::open(&scratch.config, Reader::in_process()).unwrap(), scratch }
    }

    fn run(&self, mut import: Import, file: &str) -> Vec<Imported> {
        self.gateway.writes().import(&mut import, &items(file)).unwrap()
    }

    fn import(&self, file: &str) -> String {
        verdicts(&self.run(feed(), file))
    }

    fn facts(&self, patient: &str) -> Vec<String> {
        let facts = self.gateway.all_facts(&Caller::operator(), patient, Purpose::Display).unwrap().facts;
        let mut facts: Vec<_> = facts.iter().map(|view| view.fact.content().to_string()).collect();
        facts.sort();
        facts
    }

    fn waiting(&self) -> u64 {
        self.gateway.reviews().queue_length(&Caller::operator(), None).unwrap()
    }

    /// As FHIR and as CSV.
    fn exports(&self, patient: &str) -> [String; 2] {
        let facts = self.gateway.all_facts(&Caller::operator(), patient, Purpose::Export).unwrap().facts;
        let (store, mut bundle, mut table) = (self.gateway.store().id(), Vec::new(), Vec::new());
        let described = Patient { identifiers: vec![patient.into()], ..Patient::default() };
        chartgate_formats::fhir::write_bundle(&mut bundle, &store, &described, &facts, &[]).unwrap();
        chartgate_formats::write_csv(&mut table, &store, patient, &facts, &[]).unwrap();
        [bundle, table].map(|bytes| String::from_utf8(bytes).unwrap())
    }

    fn approve_held(&self, answers: &[Imported]) -> usize {
        let held = answers.iter().filter_map(|answer| match answer {
            Imported::Decided { decision, .. } if decision.verdict == Verdict::Hold => Some(decision.entry),
            _ => None,
        });
        let approve = |entry| {
            self.gateway.reviews().decide(&Caller::operator(), &Review { entry, action: Action::Approve, reason: None })
        };
        held.filter(|entry| approve(*entry).unwrap().verdict == Verdict::Admit).count()
    }
}

fn items(file: &str) -> Vec<Found> {
    let mut found = Vec::new();
    chartgate_formats::read(&[Input::bytes(file.as_bytes())], &Options::default(), |item| {
        found.push(item);
        ControlFlow::Continue(())
    });
    found
}

fn feed() -> Import {
    Import::new(Caller::new("feed", Role::Authoritative))
}

fn verdicts(answers: &[Imported]) -> String {
    let verdict = |answer| serde_json::to_value(answer).unwrap()["verdict"].as_str().unwrap().to_owned();
    answers.iter().map(verdict).collect::<Vec<_>>().join(" ")
}

fn message(identifiers: &str, person: &str, order: u8, result: &str, status: char) -> String {
    format!(
        "MSH|^~\\&|LIS|LAB|||20240314||ORU^R01|m1|P|2.5.1\rPID|1||{identifiers}||{person}\r\
         OBR|1||A{order}|P|||2024030{order}\rOBX|1|NM|{result}|mmol/L|||||{status}\r"
    )
}

const ANA: &str = "Example^Ana||19840621";
const BEN: &str = "Sample^Ben||19700102";

fn lines(resources: &[Value]) -> String {
    resources.iter().map(|resource| format!("{resource}\n")).collect()
}

#[test]
fn a_correction_supersedes_a_replay_is_skipped_and_a_deletion_withdraws() {
    let clinic = Clinic::new();
    let version = |value: &str, status| message("1^^^HOSP", ANA, 1, &format!("Potassium||{value}"), status);
    assert_eq!(clinic.import(&version("", 'D')), "skip skip");
    assert_eq!(clinic.import(&version("4.1", 'F')), "skip admit");
    assert_eq!(clinic.import(&version("4.4", 'C')), "skip admit");
    assert_eq!(clinic.import(&version("4.1", 'F')), "skip skip");
    assert_eq!(clinic.facts("HOSP|1"), ["Potassium 4.4 mmol/L"]);
    assert_eq!(clinic.import(&version("", 'D')), "skip admit");
    assert_eq!((clinic.facts("1").len(), clinic.waiting()), (0, 0));
}

#[test]
fn the_latest_version_stays_whatever_the_order() {
    let clinic = Clinic::new();
    let version = |number: u8| {
        json!({"resourceType": "Observation", "id": "o1", "meta": {"versionId": number.to_string()}, "status": "final",
            "code": {"text": "Score"}, "subject": {"reference": "Patient/p1"}, "valueInteger": number})
    };
    assert_eq!(clinic.import(&lines(&[2, 1, 10, 9].map(version))), "admit skip admit skip");
    assert_eq!(clinic.facts("p1"), ["Score 10"]);
}

#[test]
fn equal_values_from_two_authorities_are_two_patients() {
    let clinic = Clinic::new();
    clinic.import(&message("1^^^NORTH~77^^^NATION", ANA, 1, "Sodium||139", 'F'));
    assert_eq!(clinic.facts("1"), ["Sodium 139 mmol/L"]);
    clinic.import(&message("1^^^SOUTH", ANA, 2, "Sodium||141", 'F'));
    clinic.import(&message("5^^^EAST~77^^^NATION", ANA, 3, "Sodium||143", 'F'));
    assert_eq!(clinic.facts("NORTH|1"), ["Sodium 139 mmol/L", "Sodium 143 mmol/L"]);
    assert_eq!(clinic.facts("SOUTH|1"), ["Sodium 141 mmol/L"]);
    assert!(clinic.gateway.all_facts(&Caller::operator(), "1", Purpose::Display).is_err());
}

#[test]
fn a_known_identifier_with_another_persons_details_is_held_once() {
    let clinic = Clinic::new();
    clinic.import(&message("1^^^HOSP", ANA, 1, "Sodium||139", 'F'));
    for _ in 0..2 {
        assert_eq!(clinic.import(&message("1^^^HOSP", BEN, 2, "Sodium||141", 'F')), "hold hold");
        assert_eq!(clinic.import(&message("9^^^NEW~1^^^HOSP", BEN, 3, "Sodium||143", 'F')), "hold hold");
    }
    assert_eq!((clinic.facts("HOSP|1").len(), clinic.facts("NEW|9").len(), clinic.waiting()), (1, 0, 3));
}

#[test]
fn a_reviewer_confirms_a_held_name_but_not_another_birth_date() {
    let (clinic, operator) = (Clinic::new(), Caller::operator());
    clinic.import(&message("1^^^HOSP", ANA, 1, "Sodium||139", 'F'));
    for (person, order, verdict, facts) in [(BEN, 2, Verdict::Hold, 1), ("Maiden^Ana||19840621", 3, Verdict::Admit, 2)]
    {
        let answers = clinic.run(feed(), &message("1^^^HOSP", person, order, "Sodium||141", 'F'));
        let review = Review { entry: answers[0].decision().unwrap().entry, action: Action::Approve, reason: None };
        assert_eq!(clinic.gateway.reviews().decide(&operator, &review).unwrap().verdict, verdict);
        assert_eq!((clinic.facts("HOSP|1").len(), clinic.waiting()), (facts, 2));
    }
}

#[test]
fn two_systems_patients_with_one_id_and_nothing_to_compare_stay_two() {
    let bundle = |system: &str, score: u8| {
        let patient = json!({"resourceType": "Patient", "id": "1", "identifier": [{"system": system, "value": "7"}]});
        let result = json!({"resourceType": "Observation", "id": "1", "status": "final", "code": {"text": "Score"},
            "subject": {"reference": "Patient/1"}, "valueInteger": score});
        json!({"resourceType": "Bundle", "type": "collection", "entry": [{"resource": patient}, {"resource": result}]})
    };
    let [north, south] = [bundle("urn:north", 1), bundle("urn:south", 2)];
    let together = [lines(&[north.clone(), south.clone()]), lines(&[south.clone(), north.clone()])];
    for files in [together, [north.to_string(), south.to_string()]] {
        let clinic = Clinic::new();
        files.iter().chain(&files).for_each(|file| drop(clinic.import(file)));
        assert_eq!([clinic.facts("urn:north|7"), clinic.facts("urn:south|7")], [["Score 1"], ["Score 2"]]);
        assert_eq!((clinic.facts("1").len(), clinic.waiting()), (1, 0));
    }
}

#[test]
fn an_import_for_one_patient_takes_no_one_elses() {
    let clinic = Clinic::new();
    let (ana, ben) = (message("1^^^HOSP", ANA, 1, "Sodium||139", 'F'), message("2^^^HOSP", BEN, 2, "Sodium||141", 'F'));
    assert_eq!(verdicts(&clinic.run(feed().only("me".into(), "me", true), &ana)), "skip admit");
    assert_eq!(verdicts(&clinic.run(feed().only("me".into(), "me", true), &ben)), "hold hold");
    assert_eq!(verdicts(&clinic.run(feed().only("me".into(), "me", false), &(ben + &ana))), "skip reject skip skip");
    assert_eq!(clinic.facts("HOSP|1"), ["Sodium 139 mmol/L"]);
}

#[test]
fn an_untrusted_import_names_no_one_and_admits_nothing() {
    let clinic = Clinic::new();
    let model = Import::new(Caller::new("model", Role::Untrusted));
    assert_eq!(verdicts(&clinic.run(model, &message("1^^^HOSP", BEN, 1, "Sodium||139", 'F'))), "skip hold");
    assert_eq!(clinic.import(&message("1^^^HOSP", ANA, 2, "Sodium||141", 'F')), "skip admit");
}

#[test]
fn an_attachment_is_preserved_once() {
    let clinic = Clinic::new();
    let note = json!({"resourceType": "DocumentReference", "subject": {"reference": "Patient/p1"},
        "content": [{"attachment": {"data": "U2VlbiB0b2RheS4gTm8gY29tcGxhaW50cy4="}}]});
    let document = || serde_json::to_value(&clinic.run(feed(), &note.to_string())[0]).unwrap()["document"].clone();
    let first = document();
    assert!(first.is_string());
    assert_eq!(document(), first);
}

#[test]
fn two_people_who_race_for_one_new_identifier_do_not_become_one_patient() {
    let clinic = Clinic::new();
    for round in 0..12 {
        let (identifier, start) = (format!("{round}^^^NORTH"), std::sync::Barrier::new(2));
        let describe = |person| {
            let described = [items(&message(&identifier, person, 1, "Sodium||139", 'F')).remove(0)];
            start.wait();
            clinic.gateway.writes().import(&mut feed(), &described).unwrap();
        };
        std::thread::scope(|threads| drop([ANA, BEN].map(|person| threads.spawn(move || describe(person)))));
        let patient = clinic.gateway.patients().get(&Caller::operator(), &format!("NORTH|{round}")).unwrap().unwrap();
        assert_eq!((patient.details.names.len(), patient.waiting), (1, 1));
    }
}

/// On PostgreSQL it starts again because its last item needs Ben's lock, which is taken and out of order.
#[test]
fn a_batch_that_starts_again_does_not_give_its_first_writes_to_a_later_patient_of_the_same_number() {
    let clinic = Clinic::new();
    let ben = message("9^^^NORTH", BEN, 3, "Sodium||141", 'F');
    clinic.import(&ben);
    clinic.import(&message("1~N1^^^NORTH", "", 1, "Sodium||139", 'F'));
    let mut batch = items(&lines(&[json!({"patient": "1", "kind": "medication", "drug": "warfarin"})]));
    batch.extend(items(&message("1~S1^^^SOUTH", "", 2, "Potassium||4.1", 'F')));
    batch.push(items(&ben).remove(0));
    std::thread::scope(|threads| {
        let importing = clinic.scratch.open().unwrap().write(|txn| {
            txn.lock(&[Scope(1)])?;
            let importing = threads.spawn(|| clinic.gateway.writes().import(&mut feed(), &batch));
            std::thread::sleep(std::time::Duration::from_millis(300));
            Ok::<_, StoreError>(importing)
        });
        importing.unwrap().join().unwrap().unwrap();
    });
    assert_eq!(clinic.facts("NORTH|N1"), ["Sodium 139 mmol/L", "warfarin"]);
    assert_eq!(clinic.facts("SOUTH|S1"), ["Potassium 4.1 mmol/L"]);
}

#[test]
fn a_merge_is_undone_with_what_came_after_it() {
    let (clinic, operator) = (Clinic::new(), Caller::operator());
    let drug = |patient: &str, drug: &str| json!({"patient": patient, "kind": "medication", "drug": drug});
    clinic.import(&message("1^^^NORTH", ANA, 1, "Sodium||139", 'F'));
    clinic.import(&message("2^^^SOUTH", "Maiden^Ana||19840621", 2, "Potassium||4.1", 'F'));
    clinic.import(&lines(&[drug("NORTH|1", "warfarin"), drug("SOUTH|2", "apixaban")]));
    clinic.import(&message("3^^^SOUTH", BEN, 3, "Sodium||141", 'F'));
    assert!(clinic.gateway.patients().merge(&operator, "SOUTH|3", "NORTH|1", "a mistake").is_err());
    assert!(
        clinic
            .gateway
            .patients()
            .merge(&Caller::new("feed", Role::Authoritative), "SOUTH|2", "NORTH|1", "same")
            .is_err()
    );

    assert_eq!(clinic.gateway.patients().merge(&operator, "SOUTH|2", "NORTH|1", "same person").unwrap().facts, 2);
    assert_eq!(clinic.import(&message("2^^^SOUTH", "Maiden^Ana||19840621", 2, "Potassium||4.4", 'C')), "skip admit");
    assert_eq!(clinic.facts("NORTH|1"), ["Potassium 4.4 mmol/L", "Sodium 139 mmol/L", "apixaban", "warfarin"]);
    assert_eq!((clinic.facts("SOUTH|2"), clinic.waiting()), (clinic.facts("NORTH|1"), 1));

    assert_eq!(clinic.gateway.patients().unmerge(&operator, "SOUTH|2", "twins").unwrap().facts, 2);
    assert_eq!(clinic.facts("NORTH|1"), ["Sodium 139 mmol/L", "warfarin"]);
    assert_eq!(clinic.facts("SOUTH|2"), ["Potassium 4.4 mmol/L", "apixaban"]);
    assert_eq!(clinic.gateway.patients().get(&operator, "NORTH|1").unwrap().unwrap().details.names, ["Ana Example"]);
    assert_eq!(clinic.waiting(), 0);
}

#[test]
fn erasing_a_patient_erases_those_merged_into_them() {
    let (clinic, operator) = (Clinic::new(), Caller::operator());
    clinic.import(&message("1^^^NORTH", ANA, 1, "Sodium||139", 'F'));
    let answers = clinic.run(feed(), &message("2^^^SOUTH", ANA, 2, "Sodium||141", 'F'));
    let Imported::Decided { decision, .. } = &answers[1] else { panic!("{answers:?}") };
    clinic.gateway.patients().merge(&operator, "SOUTH|2", "NORTH|1", "same person").unwrap();
    assert!(clinic.gateway.ledger().why(&operator, decision.entry).is_ok());
    clinic.gateway.removals().erase_patient(&operator, "NORTH|1").unwrap();
    assert!(clinic.gateway.ledger().why(&operator, decision.entry).is_err());
}

#[test]
fn an_export_gives_the_same_facts_in_a_new_store_and_a_models_after_review() {
    let clinic = Clinic::new();
    let writes = [
        json!({"kind": "lab", "analyte": "CRP", "value": "<0.50", "unit": "mg/L", "ref_high": "5.0", "flag": "+", "collected": "2024-03-14T08:30", "specimen": "serum", "loinc": "1988-5"}),
        json!({"kind": "lab", "analyte": "=1+1", "value": "-trace", "unit": "/HPF", "status": "preliminary"}),
        json!({"kind": "lab", "analyte": "Base excess", "value": "-3.4", "collected": "2024-03", "origin": "model"}),
        json!({"kind": "medication", "drug": "Warfarin", "dose": "5 mg", "route": "oral", "start": "2024-01-02", "end": "2024-02-03T10:00:00Z", "status": "stopped"}),
        json!({"kind": "medication", "drug": "Zorbanex", "dose": "15 mg", "frequency": "once a week", "duration": "6 weeks"}),
        json!({"kind": "diagnosis", "condition": "Asthma", "onset": "2001", "status": "refuted", "episode": "stay 1"}),
        json!({"kind": "treatment", "procedure": "Appendectomy", "status": "cancelled"}),
        json!({"kind": "allergy", "substance": "Latex", "reaction": "Hives", "status": "provisional"}),
    ];
    let file = lines(&writes).replace("{\"", "{\"patient\":\"A B|1\",\"");
    assert_eq!(clinic.approve_held(&clinic.run(feed(), &file)), 1);
    let stated = |clinic: &Clinic| {
        let facts = clinic.gateway.all_facts(&Caller::operator(), "A B|1", Purpose::Display).unwrap().facts;
        let writes =
            facts.iter().map(|view| (view.fact.write(), view.fact.primary().by_model, view.fact.supports().len()));
        writes
            .map(|(write, by_model, supports)| {
                json!([write.content, write.status(), write.episode, by_model, supports])
            })
            .collect::<Vec<_>>()
    };
    let (before, exports) = (stated(&clinic), clinic.exports("A B|1"));
    assert_eq!(before.len(), writes.len());
    assert!(
        exports[0].contains("\"value\":0.50")
            && exports[1].contains(",'=1+1,,'-trace,")
            && exports[1].contains(",-3.4,")
    );
    for export in exports {
        let copy = Clinic::new();
        assert_eq!(copy.approve_held(&copy.run(feed(), &export)), 1, "{export}");
        assert_eq!(stated(&copy), before, "{export}");
        clinic.run(Import::new(Caller::new("another", Role::Authoritative)), &export);
        assert_eq!((stated(&clinic), clinic.waiting()), (before.clone(), 0), "{export}");
    }
}

#[test]
fn what_is_not_interpreted_survives_from_a_source_and_not_from_a_model() {
    let pressure = json!({"resourceType": "Observation", "id": "bp", "status": "final", "code": {"text": "Pressure"},
        "subject": {"reference": "Patient/p1"}, "bodySite": {"text": "left arm"}, "component": [
            {"code": {"text": "Systolic"}, "valueInteger": 120}, {"code": {"text": "Diastolic"}, "valueInteger": 80}]});
    for (import, observations, sites) in [(feed(), 1, 1), (Import::new(Caller::new("model", Role::Untrusted)), 2, 0)] {
        let clinic = Clinic::new();
        clinic.approve_held(&clinic.run(import, &pressure.to_string()));
        let [bundle, _] = clinic.exports("p1");
        let count = |text: &str| bundle.matches(text).count();
        assert_eq!((count("\"Observation\""), count("left arm"), count("\"Provenance\"")), (observations, sites, 2));
        assert_eq!(count("AIAST") > 0, sites == 0);
    }
}

#[test]
fn a_fhir_export_keeps_the_codes_and_ingredients_that_its_conflicts_rest_on() {
    let clinic = Clinic::new();
    let coded = json!([{"system": "http://www.nlm.nih.gov/research/umls/rxnorm", "code": "723"}]);
    let writes = [
        json!({"patient": "ana", "kind": "allergy", "substance": "Drug allergy", "parts": [{"codings": coded}]}),
        json!({"patient": "ana", "kind": "medication", "drug": "D5W", "parts": [{"codings": coded}]}),
        json!({"patient": "ana", "kind": "medication", "drug": "Syrup", "codings": coded}),
    ];
    clinic.run(feed(), &lines(&writes));
    let copy = Clinic::new();
    copy.run(feed(), &clinic.exports("ana")[0]);
    let views = copy.gateway.all_facts(&Caller::operator(), "ana", Purpose::Display).unwrap().facts;
    assert_eq!(views.iter().map(|view| view.conflicts.len()).collect::<Vec<_>>(), [1, 1, 1]);
}

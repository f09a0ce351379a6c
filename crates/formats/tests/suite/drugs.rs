use chartgate_core::{Content, Medication, Write};
use chartgate_drugs::Formulary;
use serde_json::{Value, json};

use crate::{read, writes};

const RXNORM: &str = "http://www.nlm.nih.gov/research/umls/rxnorm";

fn resource(kind: &str, mut fields: Value) -> Value {
    fields["resourceType"] = kind.into();
    fields
}

fn order(mut fields: Value) -> Value {
    let usual = json!({"status": "active", "intent": "order", "authoredOn": "2024-03-01",
        "subject": {"reference": "Patient/p1"}});
    fields.as_object_mut().unwrap().extend(usual.as_object().unwrap().clone());
    resource("MedicationRequest", fields)
}

fn only(resources: &[Value]) -> Write {
    let found = read(resources.iter().map(|resource| format!("{resource}\n")).collect::<String>());
    let [write] = writes(&found)[..] else { panic!("{:?}", crate::shown(&found)) };
    write.clone()
}

fn medication(write: &Write) -> &Medication {
    let Content::Medication(order) = &write.content else { panic!("not an order") };
    order
}

fn days(value: u32) -> Value {
    json!({"value": value, "code": "d"})
}

#[test]
fn a_timing_is_kept_in_words_and_only_an_upper_bound_ends_the_course() {
    let daily = |mg: u32, bound| {
        json!({"doseAndRate": [{"doseQuantity": {"value": mg, "unit": "mg"}}],
            "timing": {"repeat": {"frequency": 1, "period": 1, "periodUnit": "d", "boundsDuration": bound}}})
    };
    let repeat = |repeat| json!([{"timing": {"repeat": repeat}}]);
    for (dosages, shown, length_days) in [
        (repeat(json!({"period": 1, "periodUnit": "wk", "dayOfWeek": ["mon"]})), "once a week on mon", None),
        (repeat(json!({"frequency": 2, "period": 3, "periodUnit": "mo"})), "twice every 3 months", None),
        (repeat(json!({"when": ["HS", "ACM"], "count": 5})), "at bedtime, ACM (5 doses in all)", None),
        (repeat(json!({"boundsRange": {"low": days(5), "high": days(7)}})), "for 5 to 7 days", Some(7)),
        (repeat(json!({"boundsRange": {"low": days(5)}})), "for at least 5 days", None),
        (repeat(json!({"boundsDuration": {"value": 3, "unit": "cycles"}})), "for 3 cycles", None),
        (json!([{"timing": {"code": {"coding": [{"code": "BID"}]}}, "asNeededBoolean": true}]), "BID as needed", None),
        (json!([daily(500, days(3))]), "500 mg once a day for 3 days", Some(3)),
        (
            json!([daily(40, days(5)), daily(20, days(2))]),
            "40 mg once a day for 5 days; 20 mg once a day for 2 days (7 days in all)",
            Some(7),
        ),
        (json!([daily(40, days(5)), daily(5, json!({}))]), "40 mg once a day for 5 days; 5 mg once a day", None),
    ] {
        let write = only(&[order(json!({"medicationCodeableConcept": {"text": "X"}, "dosageInstruction": dosages}))]);
        let taken = write.taken().unwrap();
        let length = (taken.to != i64::MAX).then(|| (taken.to - taken.from) / 86_400);
        assert_eq!((write.content.detail().as_str(), length), (shown, length_days));
    }
}

#[test]
fn a_medication_gives_every_ingredient_however_it_names_them() {
    let linked = |id: &str| json!({"itemReference": {"reference": format!("Medication/{id}")}});
    let others = [
        json!({"id": "named", "code": {"coding": [{"system": "http://hl7.org/fhir/sid/ndc", "code": "1"}]},
            "identifier": [{"system": "urn:example:drug-name", "value": "Vancomycin"}]}),
        json!({"id": "coded", "code": {"coding": [{"system": RXNORM, "code": "703"}]}}),
    ];
    for (fields, name, ingredients, complete) in [
        (json!({"ingredient": [linked("named")]}), "Vancomycin", "vancomycin", true),
        (json!({"code": {"text": "D5W"}, "ingredient": [linked("coded")]}), "D5W", "amiodarone", true),
        (json!({"code": {"text": "Heparin"}, "ingredient": [linked("absent")]}), "Heparin", "heparin", false),
        (json!({"code": {"text": "Heparin"}, "ingredient": [linked("m"), linked("m")]}), "Heparin", "heparin", false),
        (
            json!({"code": {"coding": [{"system": "urn:local", "code": "Ondansetron"}]}}),
            "Ondansetron",
            "ondansetron",
            true,
        ),
        (json!({"code": {"coding": [{"system": "urn:local", "code": "ASA"}]}}), "urn:local|ASA", "", false),
    ] {
        let mut drug = fields;
        drug["id"] = "m".into();
        let mut file: Vec<_> = [drug].into_iter().chain(others.clone()).map(|it| resource("Medication", it)).collect();
        file.insert(0, order(json!({"medicationReference": {"reference": "Medication/m"}})));
        let write = only(&file);
        let order = medication(&write);
        let found = Formulary::built_in().resolve_coded(&order.drug, &order.codings, &order.parts);
        let names: Vec<_> = found.ingredients.iter().map(|one| one.name()).collect();
        assert_eq!((order.drug.as_str(), names.join(" ").as_str(), found.complete), (name, ingredients, complete));
    }
}

#[test]
fn a_denials_code_is_put_in_words_but_never_hides_an_allergen() {
    for (text, substance) in [(None, "No known allergy"), (Some("NKA"), "No known allergy"), (Some("Sulfa"), "Sulfa")] {
        let code = json!({"text": text, "coding": [{"system": "http://snomed.info/sct", "code": "160244002"}]});
        let allergy = resource("AllergyIntolerance", json!({"code": code, "patient": {"reference": "Patient/p1"}}));
        assert_eq!(only(&[allergy]).content.name(), substance);
    }
}

//! Searches, and every claim of the capability statement.

use serde_json::{Value, json};

use crate::harness::{Site, changed, document, glucose, loinc, patient, pressure, reference, resources};

/// One of each type, in which every token is `urn:t|x` and every date is in March 2024.
fn sample(kind: &str) -> Value {
    let (concept, subject) = (
        json!({ "coding": [{ "system": "urn:t", "code": "x" }], "text": "Thing" }),
        json!({ "reference": "Patient/ana" }),
    );
    let (day, active) = ("2024-03-01", json!({ "coding": [{ "code": "active" }] }));
    let own = match kind {
        "Patient" => changed(&patient("zoe"), json!({ "identifier": [{ "system": "urn:t", "value": "x" }] })),
        "Observation" => json!({ "status": "final", "code": concept, "effectiveDateTime": day, "valueString": "Yes" }),
        "DiagnosticReport" => {
            json!({ "status": "final", "code": concept, "effectivePeriod": { "start": day, "end": day } })
        }
        "MedicationRequest" => {
            json!({ "status": "active", "intent": "order", "medicationCodeableConcept": concept, "authoredOn": day })
        }
        "MedicationStatement" => {
            json!({ "status": "active", "medicationCodeableConcept": concept, "effectiveDateTime": "2024-03-02" })
        }
        "Condition" => json!({ "clinicalStatus": active, "code": concept, "onsetDateTime": day }),
        "Procedure" => json!({ "status": "completed", "code": concept, "performedDateTime": day }),
        "AllergyIntolerance" => json!({ "clinicalStatus": active, "code": concept, "recordedDate": day }),
        "Immunization" => json!({ "status": "completed", "vaccineCode": concept, "occurrenceDateTime": "2024-03-02" }),
        _ => changed(&document("ana"), json!({ "type": concept, "date": "2024-03-01T10:00:00Z" })),
    };
    let element = if matches!(kind, "AllergyIntolerance" | "Immunization") { "patient" } else { "subject" };
    let common =
        json!({ "identifier": [{ "system": "urn:t", "value": "x" }], "category": [concept], element: subject });
    changed(&if kind == "Patient" { own } else { changed(&own, common) }, json!({ "resourceType": kind }))
}

#[test]
fn everything_that_the_capability_statement_claims_works() {
    let site = Site::start();
    let lab = site.lab();
    let mut statement = lab.get("metadata").is(200);
    let mut served = statement["rest"][0]["resource"].as_array_mut().unwrap().clone();
    assert_eq!(served.pop().unwrap()["type"], "Provenance");
    assert_eq!(served.len(), 10);
    for claims in served {
        let kind = claims["type"].as_str().unwrap();
        let created = lab.post(&sample(kind)).is(201);
        let (path, id) = (reference(&created), created["id"].as_str().unwrap());
        assert_eq!(lab.with("if-none-exist", "identifier=urn:t|x").post(&sample(kind)).is(200), created);
        let updated = lab.with("if-match", "W/\"1\"").put(&changed(&created, json!({ "language": "en" }))).is(200);
        assert_eq!((&updated["meta"]["versionId"], &lab.get(&path).is(200)["language"]), (&json!("2"), &json!("en")));
        assert_eq!(lab.get(&format!("{path}/_history/1")).is(200), created);
        assert_eq!(lab.found(&format!("{path}/_history")).len(), 2, "{kind}");

        let within = if kind == "Patient" { "" } else { "&patient=Patient/ana" };
        for parameter in claims["searchParam"].as_array().unwrap() {
            let name = parameter["name"].as_str().unwrap();
            let (right, wrong) = match name {
                "patient" => {
                    assert!(lab.found(&format!("{kind}?patient=ben")).is_empty());
                    continue;
                }
                "_id" => (id, "0"),
                "status" => (created["status"].as_str().unwrap(), "draft"),
                "clinical-status" => ("active", "resolved"),
                _ if parameter["type"] == "date" => ("2024-03", "gt2024-03-02"),
                _ => ("urn:t|x", "urn:other|x"),
            };
            assert_eq!(
                lab.found(&format!("{kind}?{name}={right}{within}")),
                std::slice::from_ref(&updated),
                "{kind} {name}"
            );
            assert!(lab.found(&format!("{kind}?{name}={wrong}{within}")).is_empty(), "{kind} {name}");
        }
        if claims["searchRevInclude"].is_array() {
            let both = lab.found(&format!("{kind}?_id={id}&_revinclude=Provenance:target"));
            assert_eq!(both[1]["target"][0]["reference"], path);
            assert_eq!(lab.found(&format!("Provenance?_id={}", both[1]["id"].as_str().unwrap())), both[1..]);
        }
    }
    assert_eq!(lab.found("Provenance?patient=ana").len(), 7);
}

#[test]
fn pages_hold_each_match_once_in_order() {
    let site = Site::start();
    let lab = site.lab();
    for day in [3, 1, 7, 5, 2] {
        lab.post(&glucose("ana", day, 90 + u32::from(day))).is(201);
    }
    lab.post(&pressure("ana", 120)).is(201);
    lab.post(&changed(&glucose("ana", 4, 140), json!({ "code": loinc("2951-2", "Sodium") }))).is(201);
    let values = |search: &str| {
        let (mut page, mut found) =
            (lab.get(&format!("Observation?patient=ana&_count=2&{search}")).is(200), Vec::new());
        let total = page["total"].clone();
        loop {
            found.extend(resources(&page).iter().map(|it| it["valueQuantity"]["value"].as_u64().unwrap_or(0)));
            let Some(next) = page["link"][1]["url"].as_str() else { break };
            page = lab.send("GET", next.strip_prefix(&site.url).unwrap(), "").is(200);
        }
        assert_eq!(total, found.len());
        found
    };
    assert_eq!(values(""), [93, 91, 97, 95, 92, 0, 140]);
    assert_eq!(values("code=http://loinc.org|2345-7&_sort=-date"), [97, 95, 93, 92, 91]);
    assert_eq!(values("code=2345-7,2951-2&date=ge2024-03-03&date=lt2024-03-07&_sort=date"), [93, 140, 95]);
    assert_eq!(values("combo-code=8480-6"), [0]);
    assert_eq!(values("date=2024-03-05T10:00:00+01:00"), [0]);
    assert_eq!(lab.send("POST", "/fhir/Observation/_search", "patient=ana&_summary=count").is(200)["total"], 7);
    assert_eq!(site.agent("ana").found("Observation").len(), 7);
}

#[test]
fn a_parameter_that_is_not_understood_is_refused() {
    let site = Site::start();
    let lab = site.lab();
    for query in [
        "colour=red",
        "code:text=x",
        "code=",
        "date=yesterday",
        "date=ap2024",
        "_sort=code",
        "_count=-1",
        "_after=x",
        "patient=ben",
    ] {
        let outcome = lab.get(&format!("Observation?patient=ana&{query}")).is(400);
        assert!(outcome.to_string().contains(query.split('=').next().unwrap()));
    }
    for search in ["Observation?code=2345-7", "Patient", "Patient?name=Ana", "Patient/ana?_elements=id"] {
        lab.get(search).is(400);
    }
}

#[test]
fn the_index_loses_no_match_whose_series_or_day_hides_it() {
    let site = Site::start();
    let lab = site.lab();
    let coding = |system, code| json!({ "system": system, "code": code });
    let two =
        json!({ "text": "Glucose", "coding": [coding("http://loinc.org", "2345-7"), coding("urn:t", "99999-9")] });
    let with = |value, changes| changed(&glucose("ana", 1, value), changes);
    let mut lasting = with(93, json!({ "effectivePeriod": { "start": "2020-01-01" } }));
    lasting.as_object_mut().unwrap().remove("effectiveDateTime");
    for resource in [
        with(91, json!({ "code": two })),
        with(92, json!({ "code": loinc("88888-8", "Zyxin"), "effectiveDateTime": "2024" })),
        lasting,
        with(94, json!({ "effectiveDateTime": "2024-06-01T01:00:00+14:00" })),
        with(95, json!({ "effectiveDateTime": "1650-01-01" })),
        pressure("ana", 120),
    ] {
        lab.post(&resource).is(201);
    }
    for (search, values) in [
        ("code=99999-9", vec![91]),
        ("code=88888-8", vec![92]),
        ("code=85354-9", vec![0]),
        ("code=8480-6", vec![]),
        ("date=ge2024-11-01", vec![92, 93]),
        ("date=2024-05-31", vec![94]),
        ("date=1650", vec![95]),
        ("code=2345-7&_sort=-date", vec![94, 91, 93, 95]),
    ] {
        let found = lab.found(&format!("Observation?patient=ana&{search}"));
        let found: Vec<_> = found.iter().map(|it| it["valueQuantity"]["value"].as_u64().unwrap_or(0)).collect();
        assert_eq!(found, values, "{search}");
    }
}

#[test]
fn a_long_record_is_paged_in_order_and_counted_only_when_asked() {
    let site = Site::start();
    let lab = site.lab();
    let date = |at: u32| format!("{}-{:02}-{:02}", 2020 + at % 4, 1 + at / 4 % 12, 1 + at / 48);
    let write = |at| {
        let analyte = if at % 3 == 0 { "Sodium" } else { "Chloride" };
        json!({ "patient": "ana", "kind": "lab", "analyte": analyte, "value": "120", "unit": "mmol/L", "collected": date(at) })
    };
    let lines: String = (0..1100).map(|at| format!("{}\n", write(at))).collect();
    assert_eq!(lab.with("content-type", "application/x-ndjson").send("POST", "/v1/writes", &lines).status, 200);
    let mut page = lab.get("Observation?patient=ana&_sort=-date&_count=300").is(200);
    assert!(page["total"].is_null());
    let mut found = resources(&page);
    while let Some(next) = page["link"][1]["url"].as_str() {
        page = lab.send("GET", next.strip_prefix(&site.url).unwrap(), "").is(200);
        found.extend(resources(&page));
    }
    let mut dates: Vec<_> = (0..1100).map(date).collect();
    dates.sort_by(|a, b| b.cmp(a));
    assert_eq!(Vec::from_iter(found.iter().map(|it| it["effectiveDateTime"].as_str().unwrap())), dates);
    assert_eq!(lab.get("Observation?patient=ana&_total=accurate").is(200)["total"], 1100);
    assert_eq!(lab.get("Observation?patient=ana&code=2951-2").is(200)["total"], 367);
}

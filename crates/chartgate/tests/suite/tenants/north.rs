//! One of everything that a tenant can have. All patients are synthetic.

use std::collections::BTreeMap;

use chartgate_core::{Caller, Role, Write};
use chartgate_evidence::Reply;
use chartgate_gateway::{Action, FilingOptions, Gateway, Grant, QuestionReply, Review, Upload};
use serde_json::{Value, json};

/// Words that only the north's records have.
pub const SECRETS: [&str; 6] = ["Northcott", "141.7", "Sarcoidosis", "arctic", "Vorpal", "Boreal"];
pub const POLICY: &str = r#"actions = [
    { name = "retest", roles = ["untrusted"], cites = [{ kind = "lab" }] },
    { name = "refer", roles = ["untrusted"], cites = [{ kind = "lab" }], reviewer = true },
]"#;

const REPORT: &str = "Boreal Laboratory\n\nPatient: Norah Northcott\nCollected: 2024-03-15\n\n\
    Test          Result    Unit      Reference range\n\
    Sodium        141.7     mmol/L    135 - 145\n\
    Glucose       92        mg/dL     70 - 99\n\n\
    Vorpal series\n\
    Glucose       31        mg/dL\n\
    Creatinine    9.1       mg/dL\n";

/// What each `{name}` in a request stands for.
#[derive(Clone)]
pub struct Names(pub BTreeMap<String, String>);

impl Names {
    /// A new patient with a whole record.
    pub fn make(gateway: &Gateway, local: &str) -> Self {
        let north = |source: &str, role| Caller { namespace: Some("north".into()), ..Caller::new(source, role) };
        let (source, twin, merged) = (format!("lab-{local}"), format!("{local}-twin"), format!("{local}-merged"));
        let (lab, desk) = (north(&source, Role::Authoritative), north("arctic desk", Role::Reviewer));
        let issue = |grant| gateway.issue(&north("ops", Role::Operator), &grant).unwrap().caller;
        let agent = issue(Grant::new("agent", Role::Untrusted).bound_to(local));
        let diagnosis = |patient: &str, stage: u8| {
            let fields = json!({ "kind": "diagnosis", "condition": format!("Sarcoidosis, stage {stage}") });
            Write::from_json_for(fields.to_string().as_bytes(), Some(patient)).unwrap()
        };
        let send = |sender: &Caller, patient, stage| gateway.submit_one(sender, &diagnosis(patient, stage)).unwrap();
        let report = gateway.prepare(Upload { bytes: REPORT.into(), ..Upload::default() }).unwrap();
        let filed = gateway.file(&lab, local, &report, FilingOptions::default()).unwrap();
        let (fact, question) = (filed.decisions[0].decision.fact.unwrap(), filed.questions[0].id.clone());
        let reply = Reply::Results { specimen: Some("urine".into()) };
        let reply = QuestionReply { question: question.clone(), reply, remember: true, version: None };
        gateway.documents().reply(&desk, filed.document, &reply).unwrap();

        let [held, decided] = [1, 2].map(|stage| send(&agent, local, stage).entry);
        gateway.reviews().decide(&desk, &Review { entry: decided, action: Action::Approve, reason: None }).unwrap();
        for (sender, patient) in [(&agent, &twin), (&lab, &twin), (&lab, &merged)] {
            send(sender, patient, 3);
        }
        gateway.patients().merge(&desk, &merged, local, "one person").unwrap();
        let [permitted, waiting] = ["retest", "refer"].map(|action| {
            let request = serde_json::from_value(json!({ "action": action, "cites": [fact] })).unwrap();
            gateway.agents().request_action(&agent, local, &request).unwrap()
        });
        let patient = format!("north|{local}");
        Self::of(json!({
            "local": local, "fhir": chartgate_formats::fhir::patient_id(&patient), "patient": patient,
            "twin": format!("north|{twin}"), "merged": format!("north|{merged}"), "source": source,
            "fact": fact, "held": held, "decided": decided, "document": filed.document, "question": question,
            "entered": gateway.reviews().enter(&desk, &diagnosis(local, 4), None, None).unwrap().fact,
            "reply": gateway.documents().remembered_replies(&desk).unwrap()[0].id,
            "note": gateway.agents().keep_note(&agent, local, "Norah Northcott is anxious.").unwrap().note,
            "action": waiting.entry, "permit": permitted.permit,
            "credential": issue(Grant::new("arctic feed", Role::Authoritative)).credential,
            "reference": gateway.agents().add_reference(&Caller::operator(), "Guide", "For everyone.").unwrap().reference,
            "page": 1, "version": "any", "asset": "style.css", "return": "\r", "policy": POLICY,
        }))
    }

    /// The same kinds of name, for things that do not exist. Only the store can make a permit, so that stays.
    pub fn of_nobody(&self) -> Self {
        let mut nobody = self.clone();
        for (name, value) in &mut nobody.0 {
            if matches!(name.as_str(), "local" | "fhir" | "patient" | "twin" | "merged" | "source" | "Patient") {
                *value = format!("{}nobody-{name}", if value.starts_with("north|") { "north|" } else { "" });
            } else if name != "page" && value.trim_start_matches("doc-").parse::<u64>().is_ok() {
                value.push_str("00000");
            }
        }
        nobody
    }

    pub fn fill(&self, template: &str) -> String {
        self.0.iter().fold(template.to_owned(), |text, (name, value)| text.replace(&format!("{{{name}}}"), value))
    }

    fn of(names: Value) -> Self {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Self(names.as_object().unwrap().iter().map(|(name, value)| (name.clone(), text(value))).collect())
    }
}

/// All that another tenant must leave as it is. Reading a patient adds to their entries.
pub fn state(gateway: &Gateway, names: &Names) -> Value {
    let (operator, north) = (Caller::operator(), Caller { namespace: Some("north".into()), ..Caller::operator() });
    let latest = |name| gateway.ledger().audit(&operator, Some(&names.0[name]), None, 1).unwrap()[0].entry;
    json!({
        "entries": (["patient", "twin"].map(latest)),
        "patients": gateway.patients().list(&north, 0, 100).unwrap(),
        "credentials": gateway.credentials().list(&north).unwrap(),
        "rejected": gateway.writes().rejected(&north, 1).unwrap(),
        "replies": gateway.documents().remembered_replies(&north).unwrap(),
        "mappings": gateway.settings().mappings(&operator).unwrap(),
        "references": gateway.agents().search_references(&operator, "", 100).unwrap(),
    })
}

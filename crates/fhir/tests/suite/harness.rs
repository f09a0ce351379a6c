//! A listening server on a new store, its clients, and resources to send.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use chartgate_core::{Caller, Role};
use chartgate_fhir::{Provider, Secret};
use chartgate_gateway::{Gateway, Grant, Recall};
use chartgate_reader::Reader;
use chartgate_server::{App, Options, Server, Transport};
use chartgate_store::testing::Scratch;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use ureq::http::{HeaderMap, Request};

pub const MRN: &str = "https://clinic.example/mrn";
pub const SECRET: &str = "open-sesame";

pub struct Site {
    pub gateway: Arc<Gateway>,
    pub url: String,
    pub runtime: Runtime,
    pub scratch: Scratch,
}

#[derive(Clone)]
pub struct Client {
    url: String,
    headers: Vec<(&'static str, String)>,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Site {
    pub fn start() -> Self {
        let (scratch, runtime) = (Scratch::new().unwrap(), Runtime::new().unwrap());
        let gateway = Arc::new(Gateway::open(&scratch.config, Reader::in_process()).unwrap());
        let provider = Provider::new(Arc::clone(&gateway), Secret::Given(SECRET.into()));
        let options = Options { identity_provider: Some(Box::new(provider.clone())), ..Options::default() };
        let url = runtime.block_on(async {
            let app = App::new(Arc::clone(&gateway), options);
            let server = Server::bind(app, "127.0.0.1:0".parse().unwrap(), Transport::Plain).unwrap();
            let url = server.url();
            tokio::spawn(server.merge(chartgate_fhir::router(provider, false)).run());
            url
        });
        Self { gateway, url, runtime, scratch }
    }

    /// Serves a mock of another server, and gives its address.
    pub fn beside(&self, router: axum::Router) -> String {
        let listener = self.runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        self.runtime.spawn(async { axum::serve(listener, router).await });
        url
    }

    pub fn lab(&self) -> Client {
        self.client(&Grant::new("lab", Role::Authoritative))
    }

    pub fn agent(&self, patient: &str) -> Client {
        self.client(&Grant::new("agent", Role::Untrusted).bound_to(patient))
    }

    pub fn client(&self, grant: &Grant) -> Client {
        self.holding(&self.gateway.issue(&Caller::operator(), grant).unwrap().token)
    }

    pub fn holding(&self, token: &str) -> Client {
        Client { url: self.url.clone(), headers: vec![("authorization", format!("Bearer {token}"))] }
    }

    pub fn policy(&self, text: &str) {
        self.gateway.settings().load_policy(&Caller::operator(), text).unwrap();
    }

    pub fn recall(&self, source: &str) {
        self.gateway
            .removals()
            .recall(&Caller::operator(), &Recall::Source { name: source.into(), since: None }, true)
            .unwrap();
    }

    pub fn facts(&self, patient: &str) -> usize {
        self.gateway.all_facts(&Caller::operator(), patient, chartgate_core::Purpose::Display).unwrap().facts.len()
    }

    pub fn review_item(&self, entry: &str) -> Value {
        self.client(&Grant::new("nurse", Role::Reviewer)).send("GET", &format!("/v1/reviews/{entry}"), "").is(200)
    }
}

impl Client {
    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name, value.to_owned()));
        client
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", &format!("/fhir/{}", path.replace('|', "%7C")), "")
    }

    pub fn post(&self, resource: &Value) -> Answer {
        let kind = resource["resourceType"].as_str().filter(|kind| *kind != "Bundle").unwrap_or_default();
        self.send("POST", &format!("/fhir/{kind}"), &resource.to_string())
    }

    pub fn put(&self, resource: &Value) -> Answer {
        self.send("PUT", &format!("/fhir/{}", reference(resource)), &resource.to_string())
    }

    pub fn found(&self, search: &str) -> Vec<Value> {
        resources(&self.get(search).is(200))
    }

    pub fn send(&self, method: &str, path: &str, body: &str) -> Answer {
        let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let (parts, mut received) = agent.run(request.body(body).unwrap()).unwrap().into_parts();
        Answer { status: parts.status.as_u16(), headers: parts.headers, text: received.read_to_string().unwrap() }
    }
}

impl Answer {
    #[track_caller]
    pub fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    /// The review entry that a hold names.
    #[track_caller]
    pub fn held(&self) -> String {
        let verdict = self.is(422)["issue"][0]["details"]["coding"].take();
        assert_eq!(verdict[0]["code"], "hold", "{}", self.text);
        verdict[1]["code"].as_str().unwrap().to_owned()
    }
}

pub fn resources(bundle: &Value) -> Vec<Value> {
    bundle["entry"].as_array().into_iter().flatten().map(|entry| entry["resource"].clone()).collect()
}

pub fn reference(resource: &Value) -> String {
    format!("{}/{}", resource["resourceType"].as_str().unwrap(), resource["id"].as_str().unwrap())
}

/// `resource` with the members of `changes` in place of its own.
pub fn changed(resource: &Value, changes: Value) -> Value {
    let mut resource = resource.clone();
    resource.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    resource
}

pub fn patient(id: &str) -> Value {
    json!({
        "resourceType": "Patient", "id": id, "identifier": [{ "system": MRN, "value": format!("mrn-{id}") }],
        "name": [{ "family": "Quill", "given": ["Ana"] }], "birthDate": "1980-04-17", "telecom": [{ "value": "555-0100" }],
    })
}

pub fn glucose(patient: &str, day: u8, value: u32) -> Value {
    json!({
        "resourceType": "Observation", "status": "final", "subject": { "reference": format!("Patient/{patient}") },
        "code": loinc("2345-7", "Glucose"), "effectiveDateTime": format!("2024-03-{day:02}"),
        "valueQuantity": { "value": value, "unit": "mg/dL" },
    })
}

pub fn pressure(patient: &str, systolic: u32) -> Value {
    let part =
        |code, name, value| json!({ "code": loinc(code, name), "valueQuantity": { "value": value, "unit": "mmHg" } });
    json!({
        "resourceType": "Observation", "status": "final", "subject": { "reference": format!("Patient/{patient}") },
        "code": loinc("85354-9", "Blood pressure panel"), "effectiveDateTime": "2024-03-05T09:00:00Z",
        "component": [part("8480-6", "Systolic blood pressure", systolic), part("8462-4", "Diastolic blood pressure", 80)],
    })
}

pub fn document(patient: &str) -> Value {
    let report = "Patient: Ana Quill      DOB: 1980-04-17\nCollected: 2024-03-01\n\n\
        Test          Result    Unit      Reference range\n\
        Glucose       97        mg/dL     70-99\n\
        Sodium        139       mmol/L    135-145\n\
        Potassium     4.1       mmol/L    3.5-5.1\n";
    json!({
        "resourceType": "DocumentReference", "status": "current", "subject": { "reference": format!("Patient/{patient}") },
        "content": [{ "attachment": { "contentType": "text/plain", "data": BASE64_STANDARD.encode(report) } }],
    })
}

pub fn loinc(code: &str, text: &str) -> Value {
    json!({ "coding": [{ "system": "http://loinc.org", "code": code }], "text": text })
}

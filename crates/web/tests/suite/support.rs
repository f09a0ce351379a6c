//! A server over a fresh store, and a client that keeps a cookie.

use std::sync::Arc;

use chartgate_core::{Caller, Decision, Role, Verdict, Write};
use chartgate_gateway::{Config, Gateway, Grant, Item, SIGN_IN_LIFETIME};
use chartgate_reader::Reader;
use chartgate_server::{App, Options, Server, Transport};
use chartgate_web::Site;
use serde_json::Value;
use ureq::http::{HeaderMap, Request};

pub struct Workspace {
    pub gateway: Arc<Gateway>,
    pub url: String,
    _runtime: tokio::runtime::Runtime,
    folder: tempfile::TempDir,
}

#[derive(Clone)]
pub struct Browser {
    url: String,
    headers: Vec<(&'static str, String)>,
    pub token: String,
}

pub struct Answer {
    pub status: u16,
    pub text: String,
    headers: HeaderMap,
}

impl Workspace {
    pub fn start() -> Self {
        Self::at(Site::default())
    }

    pub fn at(site: Site) -> Self {
        let folder = tempfile::tempdir().expect("a folder");
        let gateway = Arc::new(open(&folder));
        let runtime = tokio::runtime::Runtime::new().expect("a runtime");
        let server = runtime.block_on(async {
            Server::bind(
                App::new(Arc::clone(&gateway), Options::default()),
                ([127, 0, 0, 1], 0).into(),
                Transport::Plain,
            )
        });
        let server = server.expect("a port").merge(chartgate_web::router(site));
        let url = server.url();
        runtime.spawn(server.run());
        Self { gateway, url, _runtime: runtime, folder }
    }

    /// Another gateway on the same store, as a command beside the server has.
    pub fn beside(&self) -> Gateway {
        open(&self.folder)
    }

    pub fn stranger(&self) -> Browser {
        Browser { url: self.url.clone(), headers: Vec::new(), token: String::new() }
    }

    pub fn code(&self, reviewer: Option<&Grant>) -> String {
        self.gateway.credentials().sign_in_code(&Caller::operator(), reviewer, SIGN_IN_LIFETIME).expect("a code").token
    }

    pub fn operator(&self) -> Browser {
        self.stranger().sign_in(&self.code(None))
    }

    pub fn reviewer(&self, grant: &Grant) -> Browser {
        self.stranger().sign_in(&self.code(Some(grant)))
    }

    pub fn send(&self, role: Role, patient: &str, write: Value) -> Decision {
        let write = Write::from_json_for(write.to_string().as_bytes(), Some(patient)).expect("a write");
        self.gateway.submit_one(&Caller::new(role.as_str(), role), &write).expect("a decision")
    }

    pub fn feed(&self, patient: &str, writes: impl IntoIterator<Item = Value>) {
        for write in writes {
            assert_eq!(self.send(Role::Authoritative, patient, write).verdict, Verdict::Admit);
        }
    }

    pub fn note(&self, patient: &str, text: &str) -> u64 {
        let agent = Caller { patient: Some(patient.into()), ..Caller::new("scribe", Role::Untrusted) };
        self.gateway.agents().keep_note(&agent, patient, text).expect("a note is kept").note
    }

    pub fn queue(&self) -> Vec<Item> {
        self.gateway.reviews().queue(&Caller::operator(), None, None, 1000).expect("a queue").items
    }

    /// Files a report that has one row for glucose and one for sodium, and gives its id.
    pub fn file(&self, patient: &str, name: &str, extract: bool) -> String {
        let upload = chartgate_gateway::Upload { bytes: report(name, "2025-03-17").into(), ..Default::default() };
        let options = chartgate_gateway::FilingOptions { extract, ..Default::default() };
        let filed = self
            .gateway
            .prepare(upload)
            .and_then(|read| self.gateway.file(&Caller::operator(), patient, &read, options));
        filed.expect("a filing").document.to_string()
    }
}

pub fn report(name: &str, collected: &str) -> String {
    format!(
        "Example Laboratory (synthetic)\n\nPatient: {name}\nDate of birth: 21 June 1970\nCollected: {collected}\n\n\
         Test          Result    Unit      Reference range\n\
         Glucose       97        mg/dL     70 - 99\n\
         Sodium        140       mmol/L    135 - 145\n"
    )
}

pub fn lab(analyte: &str, value: &str, unit: &str, collected: &str) -> Value {
    serde_json::json!({"kind": "lab", "analyte": analyte, "value": value, "unit": unit, "collected": collected})
}

fn open(folder: &tempfile::TempDir) -> Gateway {
    let config =
        Config { data_dir: folder.path().join("data"), database: None, key_file: Some(folder.path().join("key")) };
    Gateway::open(&config, Reader::in_process()).expect("a store")
}

impl Browser {
    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut other = self.clone();
        other.headers.push((name, value.to_owned()));
        other
    }

    pub fn sign_in(&self, code: &str) -> Self {
        let answer = self.post("/sign-in", &[("code", code)]);
        let browser = self.with("cookie", answer.header("set-cookie").split(';').next().unwrap_or_default());
        let token = browser.get("/review").between(r#"name="token" value=""#, "\"").to_owned();
        Self { token, ..browser }
    }

    pub fn get(&self, path: &str) -> Answer {
        self.request("GET", path, "")
    }

    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        self.request("POST", path, &self.form(fields))
    }

    /// Sends a form that must succeed, and gives the page that it leads to.
    pub fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        let answer = self.post(path, fields);
        assert_eq!(answer.status, 303, "{}", answer.text);
        self.get(answer.header("location"))
    }

    pub fn upload(&self, path: &str, fields: &[(&str, &str)], file: &str) -> Answer {
        self.with("x-form", &self.form(fields)).request("POST", path, file)
    }

    /// Uploads a report for `p1`, and gives the address of its page.
    pub fn file(&self, text: &str) -> String {
        let line = self.upload("/upload", &[("patient", "p1"), ("name", "report.txt")], text);
        format!("/document?id={}", line.between("/document?id=", "\""))
    }

    fn form(&self, fields: &[(&str, &str)]) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).append_pair("token", &self.token).finish()
    }

    fn request(&self, method: &str, path: &str, body: &str) -> Answer {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let agent =
            ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None).build().new_agent();
        let (head, mut body) = agent.run(request.body(body).expect("a request")).expect("an answer").into_parts();
        let text = String::from_utf8_lossy(&body.read_to_vec().expect("a body")).into_owned();
        Answer { status: head.status.as_u16(), text, headers: head.headers }
    }
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    /// The address of the first form whose own starts like this, with the version that the page showed.
    pub fn action(&self, start: &str) -> String {
        format!("{start}{}", self.between(&format!("action=\"{start}"), "\"")).replace("&amp;", "&")
    }

    pub fn between(&self, start: &str, end: &str) -> &str {
        let found = self.text.split_once(start).and_then(|(_, rest)| rest.split_once(end));
        assert!(found.is_some(), "no {start} in {}", self.text);
        found.unwrap_or_default().0
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        assert!(self.text.contains(text), "no {text:?} in {}", self.text);
        self
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.text.contains(text), "{text:?} in {}", self.text);
        self
    }
}

//! The real server on a throwaway store, and its callers.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use chartgate_core::{Caller, Role};
use chartgate_gateway::{Config, Gateway, Grant, SIGN_IN_LIFETIME};
use chartgate_reader::Reader;
use serde_json::Value;
use ureq::http::{HeaderMap, Request};

use super::north::Names;
use crate::terminal::Terminal;

pub struct Site {
    /// Beside the server, as a command is.
    pub gateway: Gateway,
    server: Child,
    url: String,
    agent: ureq::Agent,
    pub terminal: Terminal,
}

/// A line of `routes.txt`.
pub struct Case {
    pub who: String,
    pub status: Option<u16>,
    pub method: String,
    pub path: String,
    pub body: String,
}

pub struct Client<'a> {
    site: &'a Site,
    pub name: String,
    credential: (&'static str, String),
    form_token: Option<String>,
}

pub struct Answer {
    /// 422 for an MCP tool's error.
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Site {
    pub fn start() -> Self {
        let terminal = Terminal::new();
        let config = Config { data_dir: terminal.path("data"), database: None, key_file: Some(terminal.path("key")) };
        let gateway = Gateway::open(&config, Reader::in_process()).unwrap();
        let mut server = terminal
            .command("serve --json --quiet --listen 0")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let started = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = serde_json::from_str::<Value>(&started).unwrap()["url"].as_str().unwrap().to_owned();
        let agent = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None).build();
        Self { gateway, server, url, agent: agent.into(), terminal }
    }

    /// `who` is a role, or `session`.
    pub fn client(&self, who: &str, namespace: Option<&str>, patient: Option<&str>) -> Client<'_> {
        let role = who.parse().unwrap_or(Role::Reviewer);
        let (namespace, patient) = (namespace.map(str::to_owned), patient.map(str::to_owned));
        let name = format!("{who} of {namespace:?}, bound to {patient:?}");
        let grant = Grant { namespace, patient, ..Grant::new(if role.needs_patient() { "agent" } else { who }, role) };
        if who == "session" {
            let code =
                self.gateway.credentials().sign_in_code(&Caller::operator(), Some(&grant), SIGN_IN_LIFETIME).unwrap();
            return Client { name, ..self.sign_in(&code.token) };
        }
        let token = self.gateway.issue(&Caller::operator(), &grant).unwrap().token;
        Client { site: self, name, credential: ("authorization", format!("Bearer {token}")), form_token: None }
    }

    /// Opens a link as a browser does.
    pub fn follow(&self, link: &str) -> Client<'_> {
        self.sign_in(link.strip_prefix(&format!("{}/sign-in?code=", self.url)).unwrap())
    }

    fn sign_in(&self, code: &str) -> Client<'_> {
        let mut client =
            Client { site: self, name: String::new(), credential: ("cookie", String::new()), form_token: None };
        let signed_in = client.request("POST", "/sign-in", &format!("code={code}"));
        client.credential.1 = signed_in.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().into();
        let page = client.request("GET", "/review", "").text;
        let token = page.split(r#"name="token" value=""#).nth(1).and_then(|rest| rest.split('"').next());
        Client { form_token: Some(token.unwrap().into()), ..client }
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

impl Case {
    pub fn parse(line: &str) -> Self {
        let mut words = line.splitn(4, ' ');
        let [who, method, path, body] = [(); 4].map(|()| words.next().unwrap_or_default().to_owned());
        let (who, status) = who.split_once('=').map_or((&*who, None), |(who, status)| (who, status.parse().ok()));
        Self { who: who.into(), status, method, path, body }
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {} {}", self.method, self.path, self.body)
    }
}

impl Client<'_> {
    pub fn send(&self, case: &Case, names: &Names) -> Answer {
        let (mut path, body) = (names.fill(&case.path).replace('|', "%7C"), names.fill(&case.body));
        if case.method == "MCP" {
            let call = format!(r#"{{"name": "{path}", "arguments": {body}}}"#);
            return self.mcp("tools/call", &call);
        } else if let Some(token) = self.form_token.as_ref().filter(|_| case.method == "POST") {
            path = format!("{path}{}token={token}", if path.contains('?') { '&' } else { '?' });
        }
        self.request(&case.method, &path, &body)
    }

    pub fn mcp(&self, method: &str, parameters: &str) -> Answer {
        let call = format!(r#"{{"jsonrpc": "2.0", "id": 1, "method": "{method}", "params": {parameters}}}"#);
        let answer = self.request("POST", "/mcp", &call);
        let has_failed =
            answer.status == 200 && (answer.json()["result"]["isError"] == true || answer.json()["error"].is_object());
        Answer { status: if has_failed { 422 } else { answer.status }, ..answer }
    }

    /// Uploads a file as the pages' script does.
    pub fn upload(&self, patient: &str, file: &str) -> Answer {
        let form = format!("token={}&patient={patient}&name=file", self.form_token.as_ref().unwrap());
        self.request_with("POST", "/upload", &[("x-form", &form)], file)
    }

    pub fn request(&self, method: &str, path: &str, body: &str) -> Answer {
        self.request_with(method, path, &[], body)
    }

    pub fn request_with(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Answer {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.site.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let request = request.header(self.credential.0, &self.credential.1);
        let request = if body.starts_with('{') { request.header("content-type", "application/json") } else { request };
        let (parts, mut received) = self.site.agent.run(request.body(body).unwrap()).unwrap().into_parts();
        let text = String::from_utf8_lossy(&received.read_to_vec().unwrap()).into_owned();
        Answer { status: parts.status.as_u16(), headers: parts.headers, text }
    }
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    pub fn is_success(&self) -> bool {
        matches!(self.status, 200..=204 | 303)
    }
}

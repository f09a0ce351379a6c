//! A listening server on a new store, and its clients.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chartgate_core::{Caller, Decision, Role};
use chartgate_gateway::{Gateway, Grant, Submission};
use chartgate_reader::Reader;
use chartgate_server::{App, Log, LogLevel, Options, Server, Transport, limits};
use chartgate_store::testing::Scratch;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use ureq::http::{HeaderMap, Request};

use crate::description;

pub const NDJSON: &str = "application/x-ndjson";

pub struct Site {
    pub app: App,
    pub address: SocketAddr,
    pub description: Value,
    pub log: Log,
    logged: Captured,
    running: Option<JoinHandle<()>>,
    runtime: Runtime,
    pub scratch: Scratch,
}

#[derive(Clone)]
pub struct Client<'a> {
    site: &'a Site,
    pub token: String,
    agent: ureq::Agent,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

#[derive(Clone, Default)]
struct Captured(Arc<Mutex<Vec<u8>>>);

impl Site {
    pub fn start() -> Self {
        Self::with_timeout(limits::CLIENT_TIMEOUT)
    }

    pub fn with_timeout(client_timeout: Duration) -> Self {
        let (scratch, logged) = (Scratch::new().unwrap(), Captured::default());
        let log = Log::new(LogLevel::Requests, logged.clone());
        // Tests share the process, so each server's threads get a subscriber of their own.
        let subscriber = log.subscriber();
        let subscribe = move || std::mem::forget(tracing::dispatcher::set_default(&subscriber));
        let runtime = Builder::new_multi_thread().enable_all().on_thread_start(subscribe).build().unwrap();
        let gateway = Arc::new(Gateway::open(&scratch.config, Reader::in_process()).unwrap());
        let entered = runtime.enter();
        let options = Options { client_timeout, ..Options::default() };
        let app = App::new(gateway, options);
        let server = Server::bind(app.clone(), "127.0.0.1:0".parse().unwrap(), Transport::Plain).unwrap();
        let (address, running) = (server.address(), Some(tokio::spawn(server.run())));
        drop(entered);
        let mut site = Self { app, address, description: Value::Null, log, logged, running, runtime, scratch };
        site.description = site.client("describer", Role::Admin).get("/v1/openapi.json").ok();
        site
    }

    pub fn client(&self, source: &str, role: Role) -> Client<'_> {
        self.granted(&Grant::new(source, role))
    }

    pub fn agent(&self, patient: &str) -> Client<'_> {
        self.granted(&Grant::new("agent", Role::Untrusted).bound_to(patient))
    }

    pub fn holding(&self, token: &str) -> Client<'_> {
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Client { site: self, token: token.to_owned(), agent }
    }

    /// Goes straight to the writer, as a token that the server remembers does.
    pub fn submit(&self, submission: Submission) -> chartgate_server::Result<Decision> {
        self.runtime.block_on(self.app.submit(vec![submission]))?.remove(0)
    }

    /// Shuts the server down, and returns its log.
    pub fn stop(&mut self) -> String {
        self.app.stop();
        if let Some(running) = self.running.take() {
            self.runtime.block_on(running).unwrap();
        }
        self.log.flush();
        String::from_utf8(self.logged.0.lock().unwrap().clone()).unwrap()
    }

    fn granted(&self, grant: &Grant) -> Client<'_> {
        self.holding(&self.app.gateway().issue(&Caller::operator(), grant).unwrap().token)
    }
}

impl Client<'_> {
    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, "", "")
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, "application/json", body.to_string())
    }

    pub fn write(&self, write: Value) -> Value {
        self.post("/v1/writes", write).ok()
    }

    pub fn facts(&self, patient: &str) -> Vec<Value> {
        self.get(&format!("/v1/patients/{patient}/facts")).ok()["facts"].as_array().unwrap().clone()
    }

    pub fn send(&self, method: &str, path: &str, media_type: &str, body: impl AsRef<[u8]>) -> Answer {
        let mut request = Request::builder().method(method).uri(format!("http://{}{path}", self.site.address));
        if !self.token.is_empty() {
            request = request.header("authorization", format!("Bearer {}", self.token));
        }
        if !media_type.is_empty() {
            request = request.header("content-type", media_type);
        }
        let (parts, mut received) = self.agent.run(request.body(body.as_ref()).unwrap()).unwrap().into_parts();
        let body = received.with_config().read_to_vec().unwrap();
        let answer = Answer { status: parts.status.as_u16(), headers: parts.headers, body };
        if !self.site.description.is_null() {
            description::check(&self.site.description, method, path, &answer);
        }
        answer
    }

    /// A connection on which a POST's head has been sent, and none of its body.
    pub fn begin(&self, path: &str, media_type: &str, length: usize) -> TcpStream {
        let mut stream = TcpStream::connect(self.site.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let headers = format!("authorization: Bearer {}\r\ncontent-type: {media_type}", self.token);
        let head =
            format!("POST {path} HTTP/1.1\r\nconnection: close\r\n{headers}\r\ncontent-length: {length}\r\n\r\n");
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }
}

impl Answer {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!(matches!(self.status, 200 | 201), "{}: {}", self.status, self.text());
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    pub fn lines(&self) -> Vec<Value> {
        assert_eq!(self.status, 200, "{}", self.text());
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// All that the server sends until it closes the connection.
pub fn rest(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

/// A result on a day of its own for each `n`.
pub fn glucose(patient: &str, n: i64) -> Value {
    let collected = jiff::civil::date(1990, 1, 1) + jiff::Span::new().days(n);
    json!({
        "id": format!("w{n}"), "patient": patient, "kind": "lab",
        "analyte": "Glucose", "value": "97.0", "unit": "mg/dL", "collected": collected,
    })
}

pub fn order(patient: &str, drug: &str) -> Value {
    json!({ "patient": patient, "kind": "medication", "drug": drug, "start": "2024-03-01" })
}

//! A scripted model and a gateway, both on loopback. All patients are synthetic.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use chartgate_agents::{Model, ModelOptions};
use chartgate_core::Caller;
use chartgate_gateway::{Gateway, Grant};
use chartgate_reader::Reader;
use chartgate_server::{App, Options, Server, Transport};
use chartgate_store::testing::Scratch;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub const KEY: &str = "sk-test-key";

pub enum Reply {
    Text(String),
    CutOff,
    /// With a body that repeats the key, as some servers' errors do.
    Status(u16),
    /// 429, asking for this many seconds.
    RetryAfter(u8),
    Body(String),
    Silence,
}

pub struct Fake {
    pub url: String,
    /// Each request's body, with its `path` and `authorization`.
    requests: Arc<Mutex<Vec<Value>>>,
    _runtime: Runtime,
}

pub struct Site {
    pub gateway: Arc<Gateway>,
    pub url: String,
    _runtime: Runtime,
    _scratch: Scratch,
}

impl Fake {
    /// `script` is given the number of earlier requests, and the user's message.
    pub fn start(script: impl Fn(usize, &str) -> Reply + Clone + Send + Sync + 'static) -> Self {
        let (runtime, requests) = (Runtime::new().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let log = Arc::clone(&requests);
        let answer = async move |request: Request| {
            let (head, body) = request.into_parts();
            let mut body: Value =
                serde_json::from_slice(&axum::body::to_bytes(body, usize::MAX).await.unwrap()).unwrap();
            body["path"] = head.uri.to_string().into();
            body["authorization"] = head.headers["authorization"].to_str().unwrap().into();
            let reply = script(log.lock().unwrap().len(), body["messages"][1]["content"].as_str().unwrap());
            log.lock().unwrap().push(body);
            reply.send().await
        };
        let listener = runtime.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        Self { url, requests, _runtime: runtime }
    }

    pub fn model(&self) -> Model {
        model_at(&self.url, Duration::from_secs(60))
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

impl Reply {
    pub fn claims(claims: Value) -> Self {
        Self::Text(json!({ "claims": claims }).to_string())
    }

    async fn send(self) -> Response {
        let completion = |text: &str, reason| {
            json!({"choices": [{"message": {"content": text}, "finish_reason": reason}]}).to_string().into_response()
        };
        match self {
            Self::Text(text) => completion(&text, "stop"),
            Self::CutOff => completion(r#"{"claims": [{"analyte": "Sodium", "value": "13"#, "length"),
            Self::Status(status) => {
                (StatusCode::from_u16(status).unwrap(), [("location", "/moved")], KEY).into_response()
            }
            Self::RetryAfter(wait) => {
                (StatusCode::TOO_MANY_REQUESTS, [("retry-after", wait.to_string())]).into_response()
            }
            Self::Body(body) => body.into_response(),
            Self::Silence => std::future::pending().await,
        }
    }
}

impl Site {
    pub fn start(model: Option<Model>) -> Self {
        let (scratch, runtime) = (Scratch::new().unwrap(), Runtime::new().unwrap());
        let gateway = Arc::new(Gateway::open(&scratch.config, Reader::in_process()).unwrap());
        let url = runtime.block_on(async {
            let options = Options { model: model.map(|model| Arc::new(model) as _), ..Options::default() };
            let app = App::new(Arc::clone(&gateway), options);
            let server = Server::bind(app, (Ipv4Addr::LOCALHOST, 0).into(), Transport::Plain).unwrap();
            let url = server.url();
            tokio::spawn(server.merge(chartgate_agents::mcp::router()).run());
            url
        });
        Self { gateway, url, _runtime: runtime, _scratch: scratch }
    }

    pub fn token(&self, grant: &Grant) -> String {
        self.gateway.issue(&Caller::operator(), grant).unwrap().token
    }

    pub fn get(&self, path: &str, token: &str) -> Value {
        let request = client().get(format!("{}{path}", self.url)).header("authorization", format!("Bearer {token}"));
        request.call().unwrap().body_mut().read_json().unwrap()
    }

    pub fn post(&self, path: &str, token: &str, headers: &[(&str, &str)], body: &str) -> (u16, Value) {
        let request = client().post(format!("{}{path}", self.url)).header("authorization", format!("Bearer {token}"));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut response = request.send(body).unwrap();
        (response.status().as_u16(), response.body_mut().read_json().unwrap_or_default())
    }
}

fn client() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}

pub fn model_at(url: &str, timeout: Duration) -> Model {
    Model::new(url, "fake", &ModelOptions { key: Some(KEY.into()), timeout, first_wait: Duration::from_millis(1) })
        .unwrap()
}

/// One page for each result, given as a name, a value and a range.
pub fn report(results: &[[&str; 3]]) -> String {
    let page = |[name, value, range]: &[&str; 3]| {
        format!(
            "Patient: Ana Example\nCollected: 2024-03-15\n\nTest        Result   Unit     Range\n{name:12}{value:9}mmol/L   {range}\n"
        )
    };
    Vec::from_iter(results.iter().map(page)).join("\u{c}")
}

pub const SODIUM: [&str; 3] = ["Sodium", "139", "135 - 145"];
pub const POTASSIUM: [&str; 3] = ["Potassium", "4.30", "3.5 - 5.1"];
pub const CHLORIDE: [&str; 3] = ["Chloride", "101", "98 - 107"];

//! Calling the clinic's other servers.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use chartgate_core::policy::Url;
use serde_json::Value;
use ureq::Agent;
use ureq::http::request::Builder;
use ureq::http::{HeaderMap, Request};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// For one whole exchange.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(10);

/// A token or a client secret, which the policy and the store never hold.
#[derive(Clone, Default)]
pub enum Secret {
    #[default]
    None,
    Given(String),
    /// Read at each use, so that it can be replaced while the server runs.
    File(PathBuf),
}

pub(crate) struct Answered {
    pub status: u16,
    pub headers: HeaderMap,
    /// Null if it is not JSON.
    pub json: Value,
}

impl Secret {
    pub fn read(&self) -> Result<Option<String>, String> {
        let text = match self {
            Self::None => return Ok(None),
            Self::Given(text) => text.clone(),
            Self::File(path) => {
                std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?
            }
        };
        Ok(Some(text.trim_start_matches('\u{feff}').trim().to_owned()))
    }
}

/// The error names neither the request's address nor its content, which may be a patient's.
pub(crate) fn send(server: &Url, request: Builder, body: &[u8]) -> Result<Answered, String> {
    // Plain HTTP is for loopback, and must not leave the machine through a proxy.
    static DIRECT: LazyLock<Agent> = LazyLock::new(|| agent(false));
    static SECURE: LazyLock<Agent> = LazyLock::new(|| agent(true));
    let agent = if server.is_plain() { &DIRECT } else { &SECURE };
    let request = request.body(body).map_err(|_| "its address or its secret has a character that is not allowed")?;
    let answered = match body.is_empty() {
        true => agent.run(request.map(|_| ())),
        false => agent.run(request),
    };
    let (parts, mut body) = answered.map_err(failure)?.into_parts();
    let json = serde_json::from_slice(&body.read_to_vec().map_err(failure)?).unwrap_or_default();
    Ok(Answered { status: parts.status.as_u16(), headers: parts.headers, json })
}

/// Posts a form to an OAuth endpoint, as a client with a secret.
pub(crate) fn post_form(url: &Url, client: &str, secret: &Secret, form: &[(&str, &str)]) -> Result<Value, String> {
    let secret = secret.read()?.ok_or("the policy names a client, but `chartgate serve` was given no secret")?;
    let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
    let basic = BASE64_STANDARD.encode(format!("{}:{}", encoded(client), encoded(&secret)));
    let request = Request::post(url.as_str())
        .header("authorization", format!("Basic {basic}"))
        .header("content-type", "application/x-www-form-urlencoded");
    send(url, request, query(form).as_bytes())?.into_json()
}

pub(crate) fn query(pairs: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

impl Answered {
    pub fn into_json(self) -> Result<Value, String> {
        match self.status {
            200 if self.json.is_object() => Ok(self.json),
            200 => Err("its answer is not JSON".into()),
            status => Err(format!("it answered {status}")),
        }
    }
}

fn agent(is_secure: bool) -> Agent {
    // A redirect would carry results to an address that the policy does not name.
    let config = Agent::config_builder().http_status_as_error(false).max_redirects(0).timeout_global(Some(TIMEOUT));
    if !is_secure {
        return config.proxy(None).build().into();
    }
    // The system's roots, since clinics have authorities of their own.
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = RootCerts::from(roots.iter().map(|root| Certificate::from_der(root).to_owned()));
    config.tls_config(TlsConfig::builder().root_certs(roots).build()).build().into()
}

fn failure(error: ureq::Error) -> String {
    match error {
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => "its address is not valid".into(),
        error => error.to_string(),
    }
}

//! One URL that the user named, to which JSON is posted.

use std::net::IpAddr;
use std::time::Duration;

use ureq::http::{HeaderValue, Response, Uri};
use ureq::{Agent, Body, Proxy};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// It does not repeat the URL or the token, since either may hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadUrl {
    #[error("the URL must start with http:// or https:// and name a host, such as http://127.0.0.1:8080")]
    Malformed,
    #[error("the key or token has characters that a header cannot carry")]
    Token,
}

pub(crate) struct Endpoint {
    agent: Agent,
    url: Uri,
    authorization: Option<HeaderValue>,
}

impl Endpoint {
    /// `path` turns the URL's own path, without a last slash, into the one to post to.
    pub fn new(
        url: &str,
        path: impl Fn(&str) -> String,
        token: Option<&str>,
        timeout: Duration,
    ) -> Result<Self, BadUrl> {
        let given: Uri = url.trim().parse().map_err(|_| BadUrl::Malformed)?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (given.scheme_str(), given.authority()) else {
            return Err(BadUrl::Malformed);
        };
        let query = given.query().map_or(String::new(), |query| format!("?{query}"));
        let url = format!("{scheme}://{authority}{}{query}", path(given.path().trim_end_matches('/')));
        let host = authority.host().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // A redirect would send a patient's data to a host that nobody named.
            .max_redirects(0)
            .proxy(Proxy::try_from_env().filter(|_| !is_local))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(timeout));
        let bearer = token.map(|token| HeaderValue::from_str(&format!("Bearer {}", token.trim()))).transpose();
        Ok(Self {
            agent: config.build().into(),
            url: url.parse().map_err(|_| BadUrl::Malformed)?,
            authorization: bearer.map_err(|_| BadUrl::Token)?,
        })
    }

    pub fn post(&self, json: &[u8], headers: &[(&str, &str)]) -> Result<Response<Body>, ureq::Error> {
        let mut request = self.agent.post(&self.url).content_type("application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).send(json)
    }
}

/// Why a request got no answer. Other errors can quote the URL or the reply, so they are not spelled out.
pub(crate) fn failure(error: &ureq::Error) -> String {
    match error {
        ureq::Error::Io(error) => error.to_string(),
        ureq::Error::Timeout(_) | ureq::Error::HostNotFound | ureq::Error::Tls(_) | ureq::Error::Rustls(_) => {
            error.to_string()
        }
        _ => "the connection failed".into(),
    }
}

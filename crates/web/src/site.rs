//! Where the pages are served, and which requests come from there.

use std::net::IpAddr;
use std::str::FromStr;

use axum::extract::Request;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use chartgate_server::Problem;

#[derive(Clone, Debug, Default)]
pub struct Site {
    /// What people type to reach the pages, if it is a name other than `localhost`.
    pub public: Option<Origin>,
    /// Browsers reach it over HTTPS.
    pub secure: bool,
}

/// A scheme, a host and perhaps a port, as a browser writes them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    secure: bool,
    authority: String,
}

#[derive(Debug, thiserror::Error)]
#[error("an address looks like https://records.example.org or http://127.0.0.1:8080, with no path")]
pub struct InvalidOrigin;

impl FromStr for Origin {
    type Err = InvalidOrigin;

    fn from_str(text: &str) -> Result<Self, InvalidOrigin> {
        let uri: Uri = text.trim().to_ascii_lowercase().parse().map_err(|_| InvalidOrigin)?;
        let (secure, usual_port) = match uri.scheme_str() {
            Some("https") => (true, ":443"),
            Some("http") => (false, ":80"),
            _ => return Err(InvalidOrigin),
        };
        let is_bare = uri.path() == "/" && uri.query().is_none();
        let authority = uri.authority().map(Authority::as_str).filter(|authority| is_bare && !authority.contains('@'));
        let authority = authority.ok_or(InvalidOrigin)?;
        Ok(Self { secure, authority: authority.strip_suffix(usual_port).unwrap_or(authority).to_owned() })
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}://{}", if self.secure { "https" } else { "http" }, self.authority)
    }
}

impl Site {
    pub(crate) fn is_secure(&self) -> bool {
        self.secure || self.public.as_ref().is_some_and(|origin| origin.secure)
    }

    /// Rebinding needs a name that the attacker controls, so addresses and `localhost` are always safe.
    fn answers_to(&self, host: &Authority) -> bool {
        let name = host.host().to_ascii_lowercase();
        let is_public =
            |origin: &Origin| origin.authority.parse::<Authority>().is_ok_and(|public| public.host() == name);
        name == "localhost"
            || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || self.public.as_ref().is_some_and(is_public)
    }

    /// A browser says where a request began. Other clients say nothing, and have no cookie to be tricked out of.
    fn began_here(&self, headers: &HeaderMap, host: &Authority) -> bool {
        let is_ours = |origin: Origin| origin.authority == *host || self.public.as_ref() == Some(&origin);
        let parsed = |origin: &HeaderValue| origin.to_str().ok()?.parse().ok();
        headers.get("sec-fetch-site").is_none_or(|site| site == "same-origin")
            && headers.get(ORIGIN).is_none_or(|origin| parsed(origin).is_some_and(is_ours))
    }

    pub(crate) fn admit(&self, request: &Request) -> Result<(), Problem> {
        let stated = request.headers().get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let host = stated.or_else(|| request.uri().authority().cloned()).filter(|host| self.answers_to(host));
        let host = host.ok_or_else(|| {
            let remedy =
                "the pages are not served under this name; if it is yours, give it to `chartgate serve --public-url`";
            Problem::new(StatusCode::MISDIRECTED_REQUEST, remedy)
        })?;
        if request.method().is_safe() || self.began_here(request.headers(), &host) {
            return Ok(());
        }
        let remedy =
            "the request came from another site; behind a proxy, give its address to `chartgate serve --public-url`";
        Err(Problem::new(StatusCode::FORBIDDEN, remedy))
    }
}

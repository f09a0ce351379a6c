//! The clinic's other servers: its identity provider, and the FHIR server that facts are forwarded to.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Deserialize;

use crate::Role;

/// The policy's `[provider]` section: an OAuth 2 identity provider.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    /// The issuer that tokens must name.
    pub issuer: String,
    /// The audience that tokens must name.
    pub audience: String,
    /// How tokens are verified.
    pub check: TokenCheck,
    /// The claim that holds the id of the patient in context.
    #[serde(default = "patient_claim")]
    pub patient_claim: String,
    /// By client id.
    #[serde(default)]
    pub clients: BTreeMap<String, Client>,
}

/// How to verify a token from the identity provider.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum TokenCheck {
    /// Check its signature against the keys at this address.
    Jwks(Url),
    /// Ask the provider about it.
    Introspection {
        /// The introspection endpoint (RFC 7662).
        url: Url,
        /// The id that this gateway signs in with.
        client_id: String,
    },
}

/// The caller that one of the provider's clients acts as.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Client {
    /// The source name that its writes are recorded under.
    pub source: String,
    /// The role that its tokens get.
    pub role: ClientRole,
    /// Its tenant, if it has one.
    pub namespace: Option<String>,
}

/// SMART scopes say nothing of reviewing or administering, so no client gets those roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClientRole {
    /// See [`Role::Authoritative`].
    Authoritative,
    /// See [`Role::Filer`].
    Filer,
    /// See [`Role::Curated`].
    Curated,
    /// See [`Role::Untrusted`].
    Untrusted,
}

/// The policy's `[forwarding]` section.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Forwarding {
    /// The upstream FHIR server's base address.
    pub url: Url,
    /// The identifier system under which the upstream server knows patients.
    pub patient_system: String,
    /// The authority of the same identifiers in this store, if it is not that system. Empty for the store's own.
    pub patient_authority: Option<String>,
    /// How to get access tokens for it, unless a fixed token is used.
    pub client_credentials: Option<ClientCredentials>,
}

/// Settings for OAuth 2's client credentials grant. The secret is never in the policy.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClientCredentials {
    /// The token endpoint.
    pub token_url: Url,
    /// The id that this gateway signs in with.
    pub client_id: String,
    /// The scopes to ask for.
    pub scope: Option<String>,
}

/// An address that secrets and results may be sent to: HTTPS, or HTTP on loopback.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Url(String);

impl Forwarding {
    /// The value that the upstream server knows a patient by.
    pub fn patient_value<'a>(&self, identifiers: &'a [String]) -> Option<&'a str> {
        let wanted = self.patient_authority.as_ref().unwrap_or(&self.patient_system);
        identifiers.iter().find_map(|identifier| match wanted.is_empty() {
            true => Some(identifier.as_str()).filter(|identifier| !identifier.contains('|')),
            false => identifier.strip_prefix(wanted)?.strip_prefix('|'),
        })
    }
}

impl Url {
    /// The address as the policy gives it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is HTTP without TLS, which is allowed only on loopback.
    pub fn is_plain(&self) -> bool {
        self.0.starts_with("http:")
    }
}

impl TryFrom<String> for Url {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let with_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
        let host = with_port.map_or(authority, |(host, _)| host).trim_matches(['[', ']']);
        let is_loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
        if authority.contains('@') {
            Err("a password does not belong in the policy; give it to `chartgate serve`")
        } else if host.is_empty() || text.contains(char::is_whitespace) {
            Err("this is not a URL, such as https://fhir.example.org/r4")
        } else if scheme == "https" || (scheme == "http" && is_loopback) {
            Ok(Self(text))
        } else {
            Err("the address must start with https://, unless it is on loopback")
        }
    }
}

impl From<ClientRole> for Role {
    fn from(role: ClientRole) -> Self {
        match role {
            ClientRole::Authoritative => Self::Authoritative,
            ClientRole::Filer => Self::Filer,
            ClientRole::Curated => Self::Curated,
            ClientRole::Untrusted => Self::Untrusted,
        }
    }
}

fn patient_claim() -> String {
    "patient".into()
}

#[cfg(test)]
mod tests {
    use chartgate_drugs::Formulary;

    use crate::Policy;
    use crate::policy::DEFAULT_TEXT;

    #[test]
    fn the_commented_examples_are_valid_and_unsafe_ones_are_not() {
        let (_, example) = DEFAULT_TEXT.split_once("# [provider]").unwrap();
        let example = format!("[provider]{}", example.split_once("# Actions.").unwrap().0);
        let example = example.replace("\n\n# ", "\n# # ").replace("\n# ", "\n");
        let policy = Policy::parse(&example, Formulary::built_in).unwrap();
        assert!(policy.provider.is_some_and(|provider| provider.clients.len() == 1) && policy.forwarding.is_some());
        for (right, wrong) in [
            ("https://fhir.", "http://fhir."),
            ("https://fhir.", "http://localhost."),
            ("https://fhir.", "https://name:password@fhir."),
            ("\"authoritative\"", "\"admin\""),
        ] {
            assert!(Policy::parse(&example.replace(right, wrong), Formulary::built_in).is_err(), "{wrong}");
        }
    }
}

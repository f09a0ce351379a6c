//! Who is asking. Role, source and patient come from the credential, never from the request.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Role {
    /// An EHR feed or a laboratory.
    Authoritative,
    /// An application that files documents. Its writes are untrusted.
    Filer,
    /// Reference material and retrieval stores.
    Curated,
    /// Models and agents.
    Untrusted,
    Reviewer,
    Admin,
    /// A person who holds the store and its key. No token has this role.
    Operator,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Caller {
    pub source: String,
    pub role: Role,
    /// The one patient whom it may touch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patient: Option<String>,
    /// Its tenant: the authority under which it names patients, and outside which it reaches nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The stored credential behind it, which is checked again in every transaction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credential: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub minted_by: Option<Minter>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<chartgate_evidence::schema::DateTime>"))]
    pub expires: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Minter {
    pub credential: u64,
    pub source: String,
}

/// What a role may do besides reading facts, which the policy grants by purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Write,
    /// File a document that counts as evidence without a reviewer's acceptance.
    FileEvidence,
    Review,
    Mint,
    /// See the ledger's entries and the reasons for facts.
    Audit,
    /// Credentials, recall and erasure, within its namespace if it has one.
    Manage,
    /// What concerns the whole store, such as the policy. No credential with a namespace has it.
    Administer,
}

impl Caller {
    pub fn new(source: impl Into<String>, role: Role) -> Self {
        let source = source.into();
        Self { source, role, patient: None, namespace: None, credential: None, minted_by: None, expires: None }
    }

    pub fn operator() -> Self {
        Self::new("operator", Role::Operator)
    }

    pub fn may(&self, permission: Permission) -> bool {
        use Role::{Admin, Authoritative, Filer, Operator, Reviewer};
        match permission {
            Permission::Write => self.role != Admin,
            Permission::FileEvidence => matches!(self.role, Authoritative | Filer | Reviewer | Operator),
            Permission::Review => matches!(self.role, Reviewer | Operator),
            Permission::Mint => matches!(self.role, Authoritative | Filer | Reviewer | Admin),
            Permission::Audit => matches!(self.role, Reviewer | Admin | Operator),
            Permission::Manage => matches!(self.role, Admin | Operator) && self.patient.is_none(),
            Permission::Administer => self.may(Permission::Manage) && self.namespace.is_none(),
        }
    }

    /// Whether its own word is enough for a fact.
    pub fn has_authority(&self) -> bool {
        matches!(self.role, Role::Authoritative | Role::Reviewer | Role::Operator)
    }

    /// The store's identifier for a patient as this caller names them.
    pub fn qualify<'a>(&self, patient: &'a str) -> Cow<'a, str> {
        match &self.namespace {
            Some(namespace) if !patient.strip_prefix(namespace).is_some_and(|rest| rest.starts_with('|')) => {
                format!("{namespace}|{patient}").into()
            }
            _ => patient.into(),
        }
    }

    /// Whether neither a namespace nor a patient confines it.
    pub fn is_unconfined(&self) -> bool {
        self.patient.is_none() && self.namespace.is_none() && !self.role.needs_patient()
    }

    /// Whether its binding covers a patient. It needs no state, so a refusal reveals none.
    pub fn reaches(&self, patient: &str) -> bool {
        match &self.patient {
            Some(bound) => self.qualify(bound) == self.qualify(patient),
            None => !self.role.needs_patient(),
        }
    }

    /// The source that answers for it: the application, where one minted it.
    pub fn sponsor(&self) -> &str {
        self.minted_by.as_ref().map_or(&self.source, |minter| &minter.source)
    }
}

impl Role {
    pub const ISSUABLE: [Self; 6] =
        [Self::Authoritative, Self::Filer, Self::Curated, Self::Untrusted, Self::Reviewer, Self::Admin];

    pub fn needs_patient(self) -> bool {
        matches!(self, Self::Curated | Self::Untrusted)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Authoritative => "authoritative",
            Self::Filer => "filer",
            Self::Curated => "curated",
            Self::Untrusted => "untrusted",
            Self::Reviewer => "reviewer",
            Self::Admin => "admin",
            Self::Operator => "operator",
        }
    }
}

impl std::str::FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ISSUABLE
            .into_iter()
            .find(|role| role.as_str().eq_ignore_ascii_case(text))
            .ok_or_else(|| format!("a role is one of {}", Self::ISSUABLE.map(Self::as_str).join(", ")))
    }
}

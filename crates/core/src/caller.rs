//! Who is asking. Role, source and patient come from the credential, never from the request.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::ParseError;

/// What a credential is trusted to do. [`Caller::may`] maps roles to permissions.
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
    /// A person who decides held writes.
    Reviewer,
    /// Manages credentials and settings. It cannot write facts.
    Admin,
    /// A person who holds the store and its key. No token has this role.
    Operator,
}

/// An authenticated person or program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Caller {
    /// The name that its writes are recorded under, and that a recall refers to.
    pub source: String,
    /// Decides its permissions, and how far its writes are trusted.
    pub role: Role,
    /// The only patient that it may read or write, if it is bound to one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patient: Option<String>,
    /// Its tenant. Patient identifiers are prefixed with this, and other tenants' data is out of reach.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The id of its stored credential, which is checked again in every transaction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credential: Option<u64>,
    /// The application that minted its token, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub minted_by: Option<Minter>,
    /// When its credential stops working, if ever.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<chartgate_evidence::schema::DateTime>"))]
    pub expires: Option<Timestamp>,
}

/// An application that minted a short-lived token for an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Minter {
    /// The id of the application's own credential.
    pub credential: u64,
    /// The application's source name.
    pub source: String,
}

/// What a role may do besides reading facts, which the policy grants by purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    /// Send writes.
    Write,
    /// File a document that counts as evidence without a reviewer's acceptance.
    FileEvidence,
    /// Decide held writes and correct facts.
    Review,
    /// Mint short-lived tokens for agents.
    Mint,
    /// See the ledger's entries and the reasons for facts.
    Audit,
    /// Credentials, recall and erasure, within its namespace if it has one.
    Manage,
    /// Change settings of the whole store, such as the policy. A credential with a namespace never may.
    Administer,
}

impl Caller {
    /// A caller with no patient, namespace or stored credential.
    pub fn new(source: impl Into<String>, role: Role) -> Self {
        let source = source.into();
        Self { source, role, patient: None, namespace: None, credential: None, minted_by: None, expires: None }
    }

    /// The person who holds the store and its key.
    pub fn operator() -> Self {
        Self::new("operator", Role::Operator)
    }

    /// Whether its role and bindings give it this permission.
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

    /// Whether its writes can be admitted without a document to prove them.
    pub fn has_authority(&self) -> bool {
        matches!(self.role, Role::Authoritative | Role::Reviewer | Role::Operator)
    }

    /// Adds the caller's namespace to a patient identifier: `ana` becomes `north|ana`.
    pub fn qualify<'a>(&self, patient: &'a str) -> Cow<'a, str> {
        match &self.namespace {
            Some(namespace) if !patient.strip_prefix(namespace).is_some_and(|rest| rest.starts_with('|')) => {
                format!("{namespace}|{patient}").into()
            }
            _ => patient.into(),
        }
    }

    /// Whether it may access every patient of every tenant.
    pub fn is_unconfined(&self) -> bool {
        self.patient.is_none() && self.namespace.is_none() && !self.role.needs_patient()
    }

    /// Whether the credential's patient binding allows `patient`. This reads no stored state, so a refusal reveals
    /// none.
    pub fn reaches(&self, patient: &str) -> bool {
        match &self.patient {
            Some(bound) => self.qualify(bound) == self.qualify(patient),
            None => !self.role.needs_patient(),
        }
    }

    /// The source that is responsible for this caller: the application that minted its token, or else itself.
    pub fn sponsor(&self) -> &str {
        self.minted_by.as_ref().map_or(&self.source, |minter| &minter.source)
    }
}

impl Role {
    /// Every role that a credential can have.
    pub const ISSUABLE: [Self; 6] =
        [Self::Authoritative, Self::Filer, Self::Curated, Self::Untrusted, Self::Reviewer, Self::Admin];

    /// Whether a credential with this role must be bound to one patient.
    pub fn needs_patient(self) -> bool {
        matches!(self, Self::Curated | Self::Untrusted)
    }

    /// Its name in JSON and on the command line.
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
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::ISSUABLE
            .into_iter()
            .find(|role| role.as_str().eq_ignore_ascii_case(text))
            .ok_or_else(|| ParseError::Role { expected: Self::ISSUABLE.map(Self::as_str).join(", ") })
    }
}

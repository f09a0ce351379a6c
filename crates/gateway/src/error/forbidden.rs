//! The causes of [`Error::Forbidden`](super::Error::Forbidden).

use chartgate_core::{Permission, Purpose, Role};

/// The caller may not do this.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is described by its message")]
pub enum Forbidden {
    #[error("this {} credential may not {}", role.as_str(), describe(*permission))]
    Role { role: Role, permission: Permission },
    #[error("the policy does not grant `{}` to the {} role", purpose.as_str(), role.as_str())]
    Purpose { role: Role, purpose: Purpose },
    #[error("the credential is bound to another patient")]
    OtherPatient,
    #[error("this concerns the whole store, so it needs a credential with no namespace")]
    WholeStore,
    #[error("a credential with a namespace issues none outside it")]
    OutsideNamespace,
    #[error("this patient is known outside the namespace too, so erasing needs an admin who has no namespace")]
    SharedPatient,
    #[error("only a token that this gateway issued can mint")]
    CannotMint,
    #[error("only the person who holds the store's key signs in as the operator")]
    NotOperator,
    #[error("this client is not trusted, so its token needs a patient in context")]
    NoPatientInContext,
    #[error("nothing can check this resource, so it is taken only as an authoritative source's own word")]
    Unverifiable,
    #[error("nobody reviews their own write, or that of an agent whose token they minted")]
    OwnWrite,
    #[error("the policy asks for a second person to decide what you sent or filed")]
    NeedsSecondPerson,
    #[error("a credential that is bound to one patient may not move or erase a document")]
    BoundRemoval,
    #[error("remembered replies apply to many patients, so they need an unbound reviewer")]
    BoundRememberedReply,
    #[error("a mapping applies to every patient, so it needs an unbound reviewer")]
    BoundMapping,
    #[error("the figures cover every patient, and this credential does not reach them all")]
    BoundStatistics,
    #[error("the document is not accepted as this patient's, so its text is withheld")]
    DocumentNotAccepted,
    #[error("opening an entry needs a reviewer who may display the patient's facts")]
    OpenEntry,
    #[error("a note needs a credential that is bound to one patient, so that it carries nothing of another")]
    UnboundNote,
    #[error("only the source that kept a note, or a reviewer, forgets it")]
    OthersNote,
    #[error("a permit is redeemed by an authoritative, filer or reviewer credential")]
    Redeem,
    #[error("this credential has read a patient's record, so it cannot write what all patients share")]
    HasReadPatient,

    /// Raised by code built on the gateway, under its own rules. No service returns it.
    #[error("{0}")]
    Custom(String),
}

fn describe(permission: Permission) -> &'static str {
    match permission {
        Permission::Write => "write",
        Permission::FileEvidence => "vouch for documents or patients",
        Permission::Review => "review",
        Permission::Mint => "mint tokens",
        Permission::Audit => "see the audit trail",
        Permission::Manage => "issue credentials or sign-in links, recall or erase; an admin may",
        Permission::Administer => "administer the store",
    }
}

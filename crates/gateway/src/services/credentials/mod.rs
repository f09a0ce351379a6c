//! Who a caller is: issues, checks and revokes tokens, signing keys and sessions. It uses no other service.

mod providers;
mod sessions;
mod tokens;

pub use providers::ProviderClaims;
pub use sessions::{SESSION_LIFETIME, SIGN_IN_LIFETIME};
pub(crate) use tokens::revoke_credential;
pub use tokens::{CredentialInfo, Grant, Issued, TOKEN_PREFIX, random_secret};

use crate::txn::Backend;

/// Tokens, signing keys and browser sessions.
#[derive(Clone, Copy)]
pub struct Credentials<'g> {
    pub(crate) backend: &'g Backend,
}

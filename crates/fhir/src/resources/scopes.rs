//! SMART scopes, in the spellings of versions 1 and 2. They only ever take away from a role.

use std::sync::Arc;

use chartgate_core::{Caller, Permission};
use chartgate_gateway::{Error, Forbidden, Result};

use super::model::Interaction;

const LETTERS: &str = "cruds";

/// A caller, and what its token's scopes leave of its role.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub caller: Arc<Caller>,
    pub scopes: Scopes,
}

/// Resource types, or `*`, each with the letters of `cruds` that it is granted.
#[derive(Clone, Debug)]
pub(crate) struct Scopes(Vec<(String, String)>);

impl Access {
    /// Refuses before any work is done on a request's body. The gateway checks again.
    pub(super) fn require(&self, permission: Permission) -> Result<()> {
        self.caller.may(permission).then_some(()).ok_or(Forbidden::Role { role: self.caller.role, permission }.into())
    }
}

impl Scopes {
    pub fn all() -> Self {
        Self(vec![("*".into(), LETTERS.into())])
    }

    /// A scope that is not understood grants nothing, and so does a `patient/` scope with no patient in context.
    pub fn parse(text: &str, has_patient: bool) -> Self {
        let parse = |scope: &str| {
            let (level, rest) = scope.split_once('/')?;
            let (kind, letters) = rest.split_once('.')?;
            let letters = match letters {
                "read" => "rs",
                "write" => "cud",
                "*" => LETTERS,
                letters => letters,
            };
            let mut order = LETTERS.chars();
            let is_ordered = letters.chars().all(|letter| order.any(|next| next == letter));
            let applies = matches!(level, "user" | "system") || (level == "patient" && has_patient);
            (applies && is_ordered).then(|| (kind.to_owned(), letters.to_owned()))
        };
        Self(text.split_whitespace().filter_map(parse).collect())
    }

    /// Other doors know nothing of resource types, so they take only a token that its scopes do not limit.
    pub fn require_all(&self) -> Result<()> {
        let refusal = || Error::forbidden("a token with limited scopes works only under /fhir; this needs `*.cruds`");
        "crus".chars().all(|letter| self.allow("*", letter)).then_some(()).ok_or_else(refusal)
    }

    pub(super) fn allow(&self, kind: &str, letter: char) -> bool {
        self.0.iter().any(|(granted, letters)| (granted == "*" || granted == kind) && letters.contains(letter))
    }

    pub(super) fn require(&self, kind: &str, letter: char) -> Result<()> {
        let refusal = || Error::forbidden(format!("the token's scopes do not include `{kind}.{letter}`"));
        self.allow(kind, letter).then_some(()).ok_or_else(refusal)
    }

    pub(super) fn require_for(&self, interaction: &Interaction) -> Result<()> {
        match interaction {
            Interaction::Read { of, .. } | Interaction::History { of, .. } => self.require(of.name, 'r'),
            Interaction::Search(search) if search.with_provenance => {
                self.require(search.of.name, 's').and(self.require("Provenance", 's'))
            }
            Interaction::Search(search) => self.require(search.of.name, 's'),
            Interaction::Create { draft, unless: Some(_) } => {
                self.require(draft.of.name, 'c').and(self.require(draft.of.name, 's'))
            }
            Interaction::Create { draft, unless: None } => self.require(draft.of.name, 'c'),
            Interaction::Update { draft, .. } => self.require(draft.of.name, 'u'),
        }
    }
}

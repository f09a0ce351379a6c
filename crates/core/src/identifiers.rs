//! Decides which patient identifiers can link two records. A medical record number can; an account number cannot.

use serde::{Deserialize, Serialize};

/// The types in HL7 table 0203 that identify one person, and the two NHS types that British feeds use.
const PERSONAL: &str = "MR MRT PI PT PN PE PNT NI NH HC JHN SS DL PPN DP CZ PRC MI MA MC RR RRI SR LR BCT BR TAX EI DR \
    PCN IND TN MCN ANON RI NHS NHSNMBR";
/// The types that identify an account, visit, order, policy or organisation, which several people may share.
const SHARED: &str = "AN ANC AND ANT VN MB SN GI GN GL BA BC CC CY EN FI XX NE NII NIIP WC WCN ACSN PLAC FILL SID";
/// Words in the system of an untyped identifier that suggest that it is shared.
const SHARED_WORDS: [&str; 9] =
    ["account", "policy", "insur", "subscriber", "guarantor", "household", "visit", "encounter", "accession"];
const PLACEHOLDER_WORDS: [&str; 10] =
    ["unknown", "unk", "none", "null", "nil", "na", "pending", "tbd", "notavailable", "notprovided"];

/// A code of HL7's table 0203, in capitals.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct IdentifierType(String);

/// What follows when two records have the same identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IdentifierLink {
    /// They are one person, unless something says otherwise.
    Joins,
    /// The identifier's type is unknown, so they are one person only if names and birth dates agree too.
    WithDetails,
    /// Nothing follows, because the identifier is shared or a placeholder.
    Never,
}

impl IdentifierType {
    /// Returns `None` for an empty code and for `U` (unspecified).
    pub fn parse(code: &str) -> Option<Self> {
        match code.trim().to_ascii_uppercase().as_str() {
            "" | "U" => None,
            "MRN" => Some(Self("MR".into())),
            code => Some(Self(code.chars().take(32).collect())),
        }
    }

    /// The code, such as `MR`.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl IdentifierLink {
    /// Classifies one of a person's secondary identifiers, written `AUTHORITY|VALUE`.
    pub fn of(identifier: &str, kind: Option<&IdentifierType>) -> Self {
        let (authority, value) = identifier.rsplit_once('|').unwrap_or(("", identifier));
        let is_in = |list: &str, kind: &IdentifierType| list.split(' ').any(|known| known == kind.0);
        let digits: Vec<u8> = value.bytes().filter(u8::is_ascii_alphanumeric).collect();
        let is_made_up = digits.len() >= 6 && digits.iter().all(|digit| *digit == digits[0])
            || matches!(&digits[..], b"123456789" | b"1234567890" | b"987654321");
        match kind {
            _ if is_made_up || is_placeholder(value) => Self::Never,
            Some(kind) if is_in(SHARED, kind) => Self::Never,
            // `NN` and a country is a national number.
            Some(kind) if is_in(PERSONAL, kind) || kind.0.len() == 5 && kind.0.starts_with("NN") => Self::Joins,
            Some(_) => Self::WithDetails,
            None if SHARED_WORDS.iter().any(|word| authority.to_ascii_lowercase().contains(word)) => Self::WithDetails,
            None => Self::Joins,
        }
    }
}

/// Whether a value means "not known", as `000000` and `UNK` do.
pub fn is_placeholder(value: &str) -> bool {
    let signs = || value.chars().filter(|sign| sign.is_alphanumeric()).map(|sign| sign.to_ascii_lowercase());
    let is_run = |of: char, least: usize| signs().all(|sign| sign == of) && signs().count() >= least;
    signs().next().is_none()
        || is_run('0', 3)
        || is_run('9', 7)
        || is_run('x', 3)
        || PLACEHOLDER_WORDS.iter().any(|word| signs().eq(word.chars()))
}

/// Writes an identifier as `AUTHORITY/TYPE|VALUE`, for authorities that reuse the same values across types.
pub fn typed_name(identifier: &str, kind: &IdentifierType) -> String {
    let (authority, value) = identifier.rsplit_once('|').unwrap_or(("", identifier));
    format!("{authority}/{}|{value}", kind.0)
}

//! Extra search keys for a fact's resource, beyond its series and day.
//!
//! These run for every stored fact, so each scans the bytes first and parses only if there may be something to find.

use chartgate_core::Fact;
use serde::Deserialize;

use super::export::original;
use super::model::{Concept, Identifier};
use super::parse;
use crate::item::is_loinc_code;

/// The values of its resource's identifiers.
pub fn identifier_values(json: &str) -> Vec<String> {
    #[derive(Deserialize)]
    struct Identified {
        identifier: Vec<Identifier>,
    }
    let identified = Some(json).filter(|json| json.contains("\"identifier\"")).and_then(|json| parse(json).ok());
    identified.into_iter().flat_map(|it: Identified| it.identifier).filter_map(|identifier| identifier.value).collect()
}

/// A result's LOINC-shaped codes other than the one that names its series: its panel's, a second coding, or one that a
/// reviewer has mapped to another test.
pub fn other_codes(fact: &Fact) -> Vec<String> {
    #[derive(Deserialize)]
    struct Coded {
        code: Concept,
    }
    let (Some(claim), meaning) = (fact.content().lab(), fact.meaning()) else { return Vec::new() };
    let own = claim.loinc.as_deref();
    let has_another = |json: &&str| {
        memchr::memchr_iter(b'-', json.as_bytes()).any(|dash| {
            matches!(json.as_bytes()[dash..], [_, b'0'..=b'9', b'"', ..])
                && json[..dash + 2].rsplit_once('"').is_some_and(|(_, code)| Some(code) != own && is_loinc_code(code))
        })
    };
    let coded = original(fact).filter(has_another).and_then(|json| parse::<Coded>(json).ok());
    let codes = coded.into_iter().flat_map(|it| it.code.coding).filter_map(|coding| coding.code);
    let mapped = claim.loinc.as_ref().filter(|_| meaning.test.is_some() && meaning.loinc != claim.loinc);
    codes.filter(|code| is_loinc_code(code) && Some(code.as_str()) != own).chain(mapped.cloned()).collect()
}

/// Whether a result's date may reach beyond the day on which it starts.
pub fn lasts(fact: &Fact) -> bool {
    fact.content().lab().is_some_and(|claim| {
        claim.collected.as_ref().is_some_and(|date| date.len() < "20240315".len())
            || original(fact).is_some_and(|json| json.contains("\"effectivePeriod\""))
    })
}

//! Handles JSON members that are not fields of the write's kind. Each is used as an alias of a field, or reported.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use chartgate_evidence::claim::Submitted;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Content, Kind, Write};

/// The fields that only some kinds have.
const OWN_FIELDS: [(Kind, &str); 5] = [
    (Kind::Lab, "analyte value comparator unit ref_low ref_high ref_text flag collected loinc specimen page panel"),
    (Kind::Medication, "drug start end dose route frequency duration"),
    (Kind::Diagnosis, "condition onset"),
    (Kind::Treatment, "procedure performed"),
    (Kind::Allergy, "substance reaction"),
];
/// Members that are safe to ignore: a model's confidence, and the fields that reads add to a fact.
const HARMLESS: &str = "confidence verified fact basis source supports purposes conflicts entry test ingredients \
    interpretation collected_time section dated_by scanned unchecked";
/// If a member with one of these words in its name is `true`, it may negate the write, as `not_taken` does.
const REVERSING: &str = "not no never negated negation denied denies absent refuted ruled excluded deleted void voided \
    invalid cancelled canceled stopped discontinued error family hypothetical";
/// If a member with one of these words in its name is `false`, it may negate the write, as `active` does.
const AFFIRMING: &str = "active current taken taking given administered done performed present confirmed valid";
/// If a member with one of these words in its name is a date, it may end the order or condition.
const ENDING: &str = "end ended until stop stopped discontinued resolved abatement";

impl Write {
    /// `is_field` says whether any kind of write has a field of that name.
    pub(super) fn handle_unknown_members(&mut self, json: &[u8], is_field: impl Fn(&str) -> bool) {
        let kind = self.kind();
        let has = |list: &str, name: &str| list.split(' ').any(|known| known == name);
        static OWNERS: LazyLock<BTreeMap<&str, Kind>> = LazyLock::new(|| {
            OWN_FIELDS.iter().flat_map(|(kind, fields)| fields.split(' ').map(|field| (field, *kind))).collect()
        });
        let is_used = |name: &str| OWNERS.get(name).map_or_else(|| is_field(name), |owner| *owner == kind);
        let members = serde_json::Deserializer::from_slice(json).deserialize_map(UnusedMembers(&is_used));
        let mut members = members.unwrap_or_default();
        members.retain(|(_, value)| !matches!(value.get(), "null" | "\"\""));
        self.former = self.content.lab().filter(|_| !members.is_empty()).cloned().map(Box::new);
        members.retain(|(name, value)| has(HARMLESS, name) || !self.take_as_other_field(name, value));
        for (name, value) in &members {
            let text = serde_json::from_str::<String>(value.get()).ok();
            if !has(HARMLESS, name) && self.may_be_reversed_by(name, text.as_deref().unwrap_or(value.get())) {
                self.unclear.push(format!("`{name:.40}` is no field of a write, and may reverse its meaning"));
            }
            text.iter().for_each(|text| self.apply_comment(text));
        }
        members.retain(|(name, _)| !has(HARMLESS, name));
        self.ignored = members.into_iter().map(|(name, _)| name.into_owned()).collect();
    }

    fn may_be_reversed_by(&self, name: &str, value: &str) -> bool {
        let name = words(name);
        let is_named = |list: &str| name.split('_').any(|word| list.split_whitespace().any(|known| known == word));
        match value.to_ascii_lowercase().as_str() {
            "true" | "yes" | "y" => is_named(REVERSING),
            "false" | "no" | "n" => is_named(AFFIRMING),
            _ if crate::When::parse(value).is_some() => match &self.content {
                Content::Lab(_) => false,
                Content::Medication(order) => order.end.is_none() && is_named(ENDING),
                _ => self.status.is_none() && is_named(ENDING),
            },
            _ => super::Status::parse(self.kind(), value).is_some_and(|status| status != self.status()),
        }
    }

    /// Treats a member such as `units` as an alias, and fills the result's field if that is empty. Returns whether it
    /// was used.
    fn take_as_other_field(&mut self, name: &str, value: &RawValue) -> bool {
        let Content::Lab(claim) = &mut self.content else { return false };
        let alone = format!(r#"{{"analyte":"-","value":"0",{}:{value}}}"#, serde_json::Value::from(name));
        let Some(Submitted { claim: Ok(stated), subject, .. }) = Submitted::from_object(alone.as_bytes()) else {
            return false;
        };
        if let Some(stated) = subject {
            let person = self.subject.get_or_insert_default();
            let is_new =
                (stated.name.is_some() && person.name.is_none()) || (!stated.born.is_empty() && person.born.is_empty());
            person.name = person.name.take().or(stated.name);
            person.born.extend(if person.born.is_empty() { stated.born } else { Vec::new() });
            return is_new;
        }
        // A bare `date` or `timestamp` may be the day of sending.
        let is_collection = ["collect", "sampl", "draw", "specimen"].iter().any(|word| words(name).contains(word));
        let mut is_taken = claim.comparator.is_none() && stated.comparator.is_some();
        claim.comparator = claim.comparator.or(stated.comparator);
        for (field, value) in [
            (&mut claim.unit, stated.unit),
            (&mut claim.specimen, stated.specimen),
            (&mut claim.loinc, stated.loinc),
            (&mut claim.flag, stated.flag),
            (&mut claim.ref_low, stated.ref_low),
            (&mut claim.ref_high, stated.ref_high),
            (&mut claim.ref_text, stated.ref_text),
            (&mut claim.collected, stated.collected.filter(|date| is_collection && crate::When::parse(date).is_some())),
        ] {
            is_taken |= value.is_some() && (field.is_none() || *field == value);
            *field = field.take().or(value);
        }
        is_taken
    }
}

/// `notTaken` and `not-taken` as `not_taken`.
fn words(name: &str) -> String {
    let mut words = String::new();
    for letter in name.chars() {
        words.extend((letter.is_uppercase() && name.contains(char::is_lowercase)).then_some('_'));
        words.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { '_' });
    }
    words
}

/// Collects the members whose names the function returns `false` for.
struct UnusedMembers<'a>(&'a dyn Fn(&str) -> bool);

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for UnusedMembers<'_> {
    type Value = Vec<(Cow<'de, str>, &'de RawValue)>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        /// Each is tried as an alias, which takes time, and no real write has more.
        const UNUSED_MAX: usize = 256;
        let mut unused = Vec::new();
        while let Some((Key(name), value)) = members.next_entry()? {
            if !(self.0)(&name) && unused.len() < UNUSED_MAX {
                unused.push((name, value));
            }
        }
        Ok(unused)
    }
}

//! A JSON object that keeps the order of its members and the digits of its numbers.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

#[derive(Clone, Debug, Default)]
pub struct Object(Vec<(String, Box<RawValue>)>);

impl Object {
    pub fn resource(kind: &str, id: &str) -> Self {
        Self::default().with("resourceType", kind).with("id", id)
    }

    /// Sets a member. Null and empty values, which FHIR forbids, remove it.
    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        let value = to_raw_value(&value).ok().filter(|json| !matches!(json.get(), "null" | "{}" | "[]" | "\"\""));
        match (self.0.iter().position(|(known, _)| known == key), value) {
            (Some(at), Some(value)) => self.0[at].1 = value,
            (Some(at), None) => drop(self.0.remove(at)),
            // Put `id` second, where people look for it.
            (None, Some(value)) if key == "id" => self.0.insert(self.0.len().min(1), (key.to_owned(), value)),
            (None, value) => self.0.extend(value.map(|value| (key.to_owned(), value))),
        }
        self
    }

    pub fn without(self, key: &str) -> Self {
        self.with(key, ())
    }

    pub fn list<T: Serialize>(self, key: &str, values: impl IntoIterator<Item = T>) -> Self {
        self.with(key, values.into_iter().collect::<Vec<_>>())
    }

    pub fn get<'a, T: Deserialize<'a>>(&'a self, key: &str) -> Option<T> {
        serde_json::from_str(self.0.iter().find(|(known, _)| known == key)?.1.get()).ok()
    }

    pub fn members(&self) -> usize {
        self.0.len()
    }

    pub(super) fn map_values(self, mut change: impl FnMut(Box<RawValue>) -> Box<RawValue>) -> Self {
        Self(self.0.into_iter().map(|(key, value)| (key, change(value))).collect())
    }

    /// Itself, unless it has no members.
    pub fn filled(self) -> Option<Self> {
        (!self.0.is_empty()).then_some(self)
    }

    /// As in `Observation/7`.
    pub fn reference(&self) -> String {
        ["resourceType", "id"].map(|key| self.get::<String>(key).unwrap_or_default()).join("/")
    }
}

impl fmt::Display for Object {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Object {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some(member) = members.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// FHIR's strings have no control characters, and its schema allows no white space but spaces, tabs and line ends.
pub(super) fn concept(text: &str) -> Value {
    let is_forbidden = |c: char| (c.is_control() || c.is_whitespace()) && !matches!(c, ' ' | '\t' | '\r' | '\n');
    json!({ "text": text.replace(is_forbidden, " ") })
}

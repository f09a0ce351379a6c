//! The references inside a resource, wherever they stand.

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::Object;

/// The target of every Reference in it.
pub fn references(json: &Value) -> Vec<&str> {
    match json {
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(members) => {
            let own = members.get("reference").and_then(Value::as_str);
            own.into_iter().chain(members.values().flat_map(references)).collect()
        }
        _ => Vec::new(),
    }
}

impl Object {
    /// Applies `change` to every Reference and its target. Any that is nested too deeply is left as it is.
    pub fn relinked(self, change: &mut impl FnMut(Self, &str) -> Self) -> Self {
        relink(self, change, 0)
    }
}

const DEPTH_MAX: usize = 64;

fn relink(object: Object, change: &mut impl FnMut(Object, &str) -> Object, depth: usize) -> Object {
    let object = object.map_values(|json| within(json, change, depth + 1));
    match object.get::<String>("reference") {
        Some(target) => change(object, &target),
        None => object,
    }
}

fn within(json: Box<RawValue>, change: &mut impl FnMut(Object, &str) -> Object, depth: usize) -> Box<RawValue> {
    let text = json.get();
    let changed = match text.as_bytes().first().filter(|_| depth < DEPTH_MAX && text.contains("\"reference\"")) {
        Some(b'{') => serde_json::from_str(text).and_then(|object| to_raw_value(&relink(object, change, depth))),
        Some(b'[') => serde_json::from_str(text).and_then(|items: Vec<Box<RawValue>>| {
            to_raw_value(&items.into_iter().map(|item| within(item, change, depth)).collect::<Vec<_>>())
        }),
        _ => return json,
    };
    changed.unwrap_or(json)
}

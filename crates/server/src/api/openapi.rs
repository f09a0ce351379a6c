//! The OpenAPI 3.1 description, made from the table of routes and the shapes in `schemas.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Route;
use crate::{Bearer, Json, Problem, Result};

#[derive(Deserialize)]
#[serde(untagged)]
enum Definition {
    Shape(String),
    Fields(BTreeMap<String, String>),
}

type Definitions = BTreeMap<String, Definition>;

/// The key under which an object lists the others whose fields it has too.
const EXTENDS: &str = "_extends";

pub(super) async fn description(_: Bearer) -> Result<Json<Value>> {
    let definitions: Definitions = toml::from_str(include_str!("schemas.toml")).map_err(Problem::internal)?;
    let mut paths = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (heading, route) in super::routes() {
        paths.entry(route.path).or_default().insert(route.method, operation(heading, &route));
    }
    let schemas: BTreeMap<_, _> = definitions.keys().map(|name| (name, defined(name, &definitions))).collect();
    Ok(Json(json!({
        "openapi": "3.1.0",
        "info": { "title": "chartgate", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": { "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } }, "schemas": schemas },
    })))
}

fn operation(heading: &str, route: &Route) -> Value {
    let in_path = route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')).map(|name| {
        let shape = if matches!(name, "patient" | "document" | "question") { "string" } else { "integer" };
        json!({ "name": name, "in": "path", "required": true, "schema": schema(shape) })
    });
    let others = route.parameters.iter().map(|parameter| {
        let (shape, required) = split_optional(parameter.shape);
        let (name, place, about) = (parameter.name, parameter.place, parameter.about);
        json!({ "name": name, "in": place, "required": required, "description": about, "schema": schema(shape) })
    });
    let (status, success) = match (route.gives.as_slice(), route.creates) {
        ([], _) => ("204", json!({ "description": "Done" })),
        (gives, creates) => {
            (if creates { "201" } else { "200" }, json!({ "description": "Done", "content": content(gives) }))
        }
    };
    let failure = json!({ "description": "Not done", "content": content(&[("application/problem+json", "Problem")]) });
    let words = route.path.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !matches!(*word, "" | "v1"));
    let mut operation = json!({
        "operationId": Vec::from_iter([route.method].into_iter().chain(words)).join("_"),
        "summary": route.summary,
        "tags": [heading],
        "parameters": Vec::from_iter(in_path.chain(others)),
        "responses": { status: success, "default": failure },
    });
    if !route.takes.is_empty() {
        operation["requestBody"] = json!({ "required": true, "content": content(&route.takes) });
    }
    if !route.needs_token {
        operation["security"] = json!([]);
    }
    operation
}

fn content(bodies: &[(&str, &str)]) -> Value {
    bodies.iter().map(|(media_type, shape)| (*media_type, json!({ "schema": schema(shape) }))).collect()
}

fn defined(name: &str, definitions: &Definitions) -> Value {
    if let Some(Definition::Shape(shape)) = definitions.get(name) {
        return schema(shape);
    }
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (field, text) in fields(name, definitions) {
        let (shape, about) = text.split_once(" # ").map_or((text, None), |(shape, about)| (shape, Some(about)));
        let (shape, is_required) = split_optional(shape);
        let mut property = schema(shape);
        if let Some(about) = about {
            property["description"] = about.into();
        }
        properties.insert(field.to_owned(), property);
        required.extend(is_required.then_some(field));
    }
    json!({ "type": "object", "properties": properties, "required": required })
}

/// An object's own fields take the place of those that it extends.
fn fields<'a>(name: &str, definitions: &'a Definitions) -> BTreeMap<&'a str, &'a str> {
    let Some(Definition::Fields(own)) = definitions.get(name) else { return BTreeMap::new() };
    let inherited =
        own.get(EXTENDS).into_iter().flat_map(|names| names.split(' ')).flat_map(|name| fields(name, definitions));
    let own = own.iter().filter(|(field, _)| *field != EXTENDS).map(|(field, shape)| (field.as_str(), shape.as_str()));
    inherited.chain(own).collect()
}

fn split_optional(shape: &str) -> (&str, bool) {
    shape.strip_suffix('?').map_or((shape, true), |shape| (shape, false))
}

fn schema(shape: &str) -> Value {
    if let Some(shape) = shape.strip_suffix("/null") {
        return json!({ "anyOf": [schema(shape), schema("null")] });
    } else if let Some(item) = shape.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return json!({ "type": "array", "items": schema(item) });
    }
    match shape {
        "string" | "integer" | "number" | "boolean" | "object" | "null" => json!({ "type": shape }),
        "date" | "date-time" => json!({ "type": "string", "format": shape }),
        "file" => json!({ "type": "string", "format": "binary" }),
        _ if shape.contains('/') => json!({ "anyOf": Vec::from_iter(shape.split('/').map(schema)) }),
        _ if shape.starts_with(char::is_uppercase) => json!({ "$ref": format!("#/components/schemas/{shape}") }),
        _ => json!({ "type": "string", "enum": Vec::from_iter(shape.split('|')) }),
    }
}

//! Holds the server to its OpenAPI description.

use chartgate_core::Role;
use serde_json::Value;

use crate::harness::{Answer, NDJSON, Site, glucose};

/// Panics unless the description lists this status and media type for the route, and the body fits its schema.
pub fn check(description: &Value, method: &str, path: &str, answer: &Answer) {
    let media_type = answer.headers.get("content-type").map(|value| value.to_str().unwrap().split(';').next().unwrap());
    let context = format!("{method} {path} gave {}", answer.status);
    let schema = if answer.status >= 400 {
        assert_eq!(media_type, Some("application/problem+json"), "{context}");
        &description["components"]["schemas"]["Problem"]
    } else {
        let operation = operations(description).find(|(verb, template, _)| verb == method && covers(template, path));
        let response = &operation.expect(&context).2["responses"][answer.status.to_string()];
        assert!(response.is_object(), "{context}, which is not described");
        let Some(media_type) = media_type else { return assert!(response.get("content").is_none(), "{context}") };
        response["content"][media_type].get("schema").expect(&context)
    };
    let texts = match media_type {
        Some(NDJSON) => answer.text().lines().collect(),
        Some(json) if json.ends_with("json") => vec![answer.text()],
        _ => Vec::new(),
    };
    for text in texts {
        fits(description, schema, &serde_json::from_str(text).unwrap()).expect(&context);
    }
}

fn operations(description: &Value) -> impl Iterator<Item = (String, &str, &Value)> {
    description["paths"].as_object().unwrap().iter().flat_map(|(template, methods)| {
        methods
            .as_object()
            .unwrap()
            .iter()
            .map(|(method, operation)| (method.to_uppercase(), template.as_str(), operation))
    })
}

fn covers(template: &str, path: &str) -> bool {
    let (template, path) = (template.split('/'), path.split('?').next().unwrap().split('/'));
    template.clone().count() == path.clone().count()
        && template.zip(path).all(|(wanted, given)| wanted == given || wanted.starts_with('{'))
}

/// Stricter than JSON Schema: a field that the description leaves out does not fit.
fn fits(description: &Value, schema: &Value, value: &Value) -> Result<(), String> {
    let is_anything = ["type", "$ref", "oneOf", "anyOf", "allOf"].iter().all(|keyword| schema.get(keyword).is_none());
    let described = described_fields(description, schema, value)?;
    let mut fields = value.as_object().into_iter().flat_map(|fields| fields.keys());
    let stray = fields.find(|name| !is_anything && !described.contains(name));
    stray.map_or(Ok(()), |name| Err(format!("{name} is not described")))
}

/// Validates `value`, and returns those of its fields that the schema or its parts describe.
fn described_fields<'v>(description: &Value, schema: &Value, value: &'v Value) -> Result<Vec<&'v String>, String> {
    let list = |keyword| schema[keyword].as_array().into_iter().flatten();
    let is_type = |name: &Value| match (name.as_str().unwrap(), value) {
        ("integer", Value::Number(number)) => !number.is_f64(),
        ("null", Value::Null) | ("boolean", Value::Bool(_)) | ("number", Value::Number(_)) => true,
        ("string", Value::String(_)) | ("array", Value::Array(_)) | ("object", Value::Object(_)) => true,
        _ => false,
    };
    if schema == false
        || schema.get("type").is_some_and(|one| if one.is_array() { !list("type").any(is_type) } else { !is_type(one) })
        || schema.get("const").is_some_and(|only| only != value)
        || schema.get("enum").is_some() && !list("enum").any(|word| word == value)
    {
        return Err(format!("{value} is not {schema}"));
    }
    let mut described = Vec::new();
    let target = schema["$ref"].as_str().map(|target| description.pointer(&target[1..]).unwrap());
    for part in target.into_iter().chain(list("allOf")) {
        described.extend(described_fields(description, part, value)?);
    }
    for keyword in ["anyOf", "oneOf"].into_iter().filter(|keyword| schema.get(keyword).is_some()) {
        let outcomes = list(keyword).map(|choice| described_fields(description, choice, value));
        let (fitting, faults): (Vec<_>, Vec<_>) = outcomes.partition(Result::is_ok);
        if fitting.is_empty() || keyword == "oneOf" && fitting.len() > 1 {
            return Err(format!("{} of {keyword} fit: {faults:?}", fitting.len()));
        }
        described.extend(fitting.into_iter().flatten().flatten());
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        fits(description, schema["prefixItems"].get(index).unwrap_or(&schema["items"]), item)?;
    }
    let Value::Object(fields) = value else { return Ok(described) };
    if let Some(missing) = list("required").find(|name| !fields.contains_key(name.as_str().unwrap())) {
        return Err(format!("{missing} is missing"));
    }
    let others = schema.get("additionalProperties").or(schema["patternProperties"].get(r"^\d+$"));
    for (name, field) in fields {
        if let Some(schema) = schema["properties"].get(name).or(others) {
            fits(description, schema, field).map_err(|fault| format!("{name}: {fault}"))?;
            described.push(name);
        }
    }
    Ok(described)
}

#[test]
fn an_answer_that_strays_from_its_schema_does_not_fit() {
    let site = Site::start();
    let feed = site.client("lab", Role::Authoritative);
    feed.write(glucose("p1", 1));
    let (fact, schema) = (feed.facts("p1").remove(0), &site.description["components"]["schemas"]["Fact"]);
    assert_eq!(fits(&site.description, schema, &fact), Ok(()));
    for (field, wrong) in
        [("colour", "red"), ("drug", "aspirin"), ("basis", "hearsay"), ("fact", "1"), ("kind", "allergy")]
    {
        let mut fact = fact.clone();
        fact[field] = wrong.into();
        assert!(fits(&site.description, schema, &fact).is_err(), "{field}");
    }
}

#[test]
fn no_route_but_the_probes_works_without_a_live_token() {
    let site = Site::start();
    let revoked = site.client("gone", Role::Reviewer);
    let credential = &revoked.get("/v1/whoami").ok()["credential"];
    assert_eq!(revoked.send("DELETE", &format!("/v1/tokens/{credential}"), "", "").status, 204);
    for stranger in [site.holding(""), site.holding("cg_unknown"), revoked] {
        let mut open = Vec::new();
        for (method, template, _) in operations(&site.description) {
            let parts = template.split('/').map(|part| if part.starts_with('{') { "1" } else { part });
            let answer = stranger.send(&method, &Vec::from_iter(parts).join("/"), "application/json", "");
            if answer.status == 401 {
                assert_eq!(answer.headers["www-authenticate"], "Bearer");
            } else {
                open.push(template);
            }
        }
        let unsecured = operations(&site.description).filter(|(.., operation)| operation.get("security").is_none());
        assert_eq!(open, Vec::from_iter(unsecured.map(|(_, template, _)| template)));
        assert_eq!(open, ["/healthz", "/livez"]);
    }
}

#[test]
fn every_shape_that_is_named_is_defined() {
    let site = Site::start();
    let text = site.description.to_string();
    let targets: Vec<_> = text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(targets.len() > 100);
    for target in targets {
        assert!(site.description.pointer(target).is_some(), "{target}");
        // schemars numbers a second type of the same name.
        assert!(!target.ends_with(char::is_numeric), "{target} needs a name of its own");
    }
}

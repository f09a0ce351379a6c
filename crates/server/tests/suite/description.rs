//! Holds the server to its OpenAPI description.

use chartgate_core::Role;
use serde_json::Value;

use crate::harness::{Answer, NDJSON, Site};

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
    let list = |keyword| schema[keyword].as_array().into_iter().flatten();
    if let Some(target) = schema["$ref"].as_str() {
        return fits(description, description.pointer(&target[1..]).unwrap(), value);
    } else if schema.get("anyOf").is_some() {
        let faults: Option<Vec<_>> = list("anyOf").map(|choice| fits(description, choice, value).err()).collect();
        return faults.map_or(Ok(()), |faults| Err(faults.join(" and ")));
    }
    match (schema["type"].as_str().unwrap(), value) {
        ("null", Value::Null) | ("boolean", Value::Bool(_)) | ("number", Value::Number(_)) => Ok(()),
        ("integer", Value::Number(number)) if !number.is_f64() => Ok(()),
        ("string", Value::String(_)) if schema.get("enum").is_none() || list("enum").any(|word| word == value) => {
            Ok(())
        }
        ("array", Value::Array(items)) => items.iter().try_for_each(|item| fits(description, &schema["items"], item)),
        ("object", Value::Object(_)) if schema.get("properties").is_none() => Ok(()),
        ("object", Value::Object(fields)) => {
            if let Some(missing) = list("required").find(|name| !fields.contains_key(name.as_str().unwrap())) {
                return Err(format!("{missing} is missing"));
            }
            fields.iter().try_for_each(|(name, field)| {
                let schema = schema["properties"].get(name).ok_or(format!("{name} is not described"))?;
                fits(description, schema, field).map_err(|fault| format!("{name}: {fault}"))
            })
        }
        _ => Err(format!("{value} is not {schema}")),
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
    }
}

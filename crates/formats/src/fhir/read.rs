//! Reads one resource into items, with its references resolved.

use super::context::Context;
use super::directory::{Directory, Named};
use super::location::Setting;
use super::model::{Header, Resource};
use super::sample::Group;
use super::{CLINICAL_TYPES, attachment, clinical, elements, parse, resource_type};
use crate::{Item, TEST_DATA};

impl Directory {
    /// The items of any resource but a Patient, a Medication or a Bundle. There is always at least one.
    pub fn read(&self, json: &str, setting: &Setting<'_>) -> Vec<Named> {
        let items = resource_type(json).map_err(String::from).and_then(|kind| {
            let kind = kind.ok_or("it has no resourceType")?;
            if CLINICAL_TYPES.contains(&&*kind) || matches!(&*kind, "DiagnosticReport" | "DocumentReference") {
                return Ok(self.interpret(&elements::parse(json, &kind)?, json, setting));
            }
            let name = parse::<Header>(json)?.id.map(|id| format!("{kind}/{id}"));
            if !is_type_name(&kind) {
                return Err("its resourceType is not spelled as FHIR's are, such as Observation".into());
            }
            Ok(vec![(name, Item::Skip(format!("{kind} is not a result, medication, diagnosis, treatment or allergy")))])
        });
        items.unwrap_or_else(|why| vec![(None, Item::Error(why))])
    }

    fn interpret(&self, resource: &Resource, json: &str, setting: &Setting<'_>) -> Vec<Named> {
        let name = resource.id.as_ref().map(|id| format!("{}/{id}", resource.resource_type));
        if self.refuses(&resource.meta, setting) {
            return vec![(name, Item::skip(TEST_DATA))];
        }
        let subject = match self.subject(resource, setting) {
            Ok(subject) => subject,
            Err(item) => return vec![(name, item)],
        };
        let by_model = resource.meta.is_by_model() || self.by_model.contains(&setting.scope);
        let lists_its_own = resource.resource_type == "DiagnosticReport" && !resource.contained.is_empty();
        let group = lists_its_own.then(|| parse(json).ok()).flatten().map(|report| Group::of(&report));
        let context = Context { directory: self, setting, subject, by_model, report: None, group: group.as_ref() };
        let items = if CLINICAL_TYPES.contains(&resource.resource_type.as_str()) {
            clinical::read(resource, json, context.record(resource), &context)
        } else {
            attachment::read(resource, &context)
        };
        items.into_iter().map(|item| (name.clone(), item)).collect()
    }
}

fn is_type_name(name: &str) -> bool {
    matches!(name.as_bytes(), [b'A'..=b'Z', b'a'..=b'z', rest @ ..] if rest.len() < 64 && rest.iter().all(u8::is_ascii_alphabetic))
}

//! What is known around a resource while it is read.

use super::directory::{Directory, Subject};
use super::location::{Setting, base};
use super::model::{Resource, text};
use super::sample::Group;

pub(super) struct Context<'a> {
    pub directory: &'a Directory,
    pub setting: &'a Setting<'a>,
    pub subject: Subject,
    pub by_model: bool,
    /// The DiagnosticReport that contains the resource.
    pub report: Option<&'a Resource>,
    pub group: Option<&'a Group>,
}

impl Context<'_> {
    /// The reports and panels that list an Observation.
    pub fn groups_of(&self, observation: &Resource) -> Vec<&Group> {
        match self.group {
            Some(report) => vec![report],
            None => self.directory.groups_of(observation.id.as_deref(), self.setting),
        }
    }

    /// The resource's `record` key, which is the same in every version of it.
    pub fn record(&self, resource: &Resource) -> Option<String> {
        let kind = &resource.resource_type;
        let Some(id) = text(&resource.id) else {
            let identifier = resource.identifier.iter().find_map(super::patient::qualified)?;
            // An order number may be shared by all of the order's results, draws or drugs. Add what and when, so that
            // they do not supersede each other.
            let concepts = [&resource.code, &resource.medication_codeable_concept, &resource.vaccine_code];
            let drug = || self.directory.drug(resource, resource.medication_reference.as_ref()?, self.setting)?.name;
            let what = concepts.iter().find_map(|concept| concept.key().or_else(|| concept.name())).or_else(drug);
            let drawn = resource.effective().filter(|_| kind == "Observation").map_or("", String::as_str);
            return Some(format!("{kind}?{identifier}#{}#{drawn}", what.unwrap_or_default()));
        };
        let other_server =
            base(self.setting.full_url).filter(|server| self.directory.is_other_server(server, self.setting.scope));
        Some(match resource.meta.exported_by().or(other_server) {
            Some(server) => format!("{server}/{kind}/{id}"),
            None => format!("{kind}/{id}"),
        })
    }
}

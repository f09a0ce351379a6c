//! What a server or an export writes on a resource, as against what its source said.

use super::export::{OPEN_CONFLICT, UNCHECKED, model_label, subject_element};
use super::model::Meta;
use super::{EXPORTED_BY, Exporter, Object};

/// The marks that lower the trust in a resource.
pub struct Labels {
    pub by_model: bool,
    pub exported_by: Option<String>,
}

pub fn labels(resource: &Object) -> Labels {
    let meta = resource.get::<Meta>("meta").unwrap_or_default();
    Labels { by_model: meta.is_by_model(), exported_by: meta.exported_by().map(str::to_owned) }
}

pub fn labelled_as_model(resource: Object) -> Object {
    resource.clone().with("meta", resource.get::<Object>("meta").unwrap_or_default().list("security", [model_label()]))
}

/// Without its id, version and time, and without what an export of `store` added to it.
pub fn unstamped(resource: Object, store: Option<&str>) -> Object {
    let meta = resource.get::<Object>("meta").unwrap_or_default().without("versionId").without("lastUpdated");
    let mut tags = meta.get::<Vec<Object>>("tag").unwrap_or_default();
    tags.retain(|tag| store.is_none() || (tag.get("system"), tag.get("code")) != (Some(EXPORTED_BY), store));
    let mut extensions = resource.get::<Vec<Object>>("extension").unwrap_or_default();
    extensions.retain(|extension| !matches!(extension.get("url"), Some(OPEN_CONFLICT | UNCHECKED)));
    resource.without("id").with("meta", meta.list("tag", tags)).list("extension", extensions)
}

impl Exporter<'_> {
    /// A source's own resource, marked as this store's export and pointing at its patient.
    pub fn kept(&self, resource: Object) -> Object {
        let meta = resource.get::<Object>("meta").unwrap_or_default();
        let mut tags = meta.get::<Vec<Object>>("tag").unwrap_or_default();
        tags.retain(|tag| tag.get::<&str>("system") != Some(EXPORTED_BY));
        let resource = resource.with("meta", meta.list("tag", tags.into_iter().chain([self.tag()])));
        match resource.get::<String>("resourceType").filter(|kind| kind != "Patient") {
            Some(kind) => resource.with(subject_element(&kind), self.subject()),
            None => resource,
        }
    }
}

//! Reads, adds and removes the labels that a server or an export puts on a source's resource.

use serde_json::{Value, json};

use super::model::Meta;
use super::{EXPORTED_BY, Object, TERMINOLOGY};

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

/// The URL of the extension that carries each open conflict.
pub(super) const OPEN_CONFLICT: &str = "urn:chartgate:open-conflict";

/// The URL of the extension that says why an order or an allergy was not checked in full.
pub(super) const UNCHECKED: &str = "urn:chartgate:unchecked";

/// Marks an interpretation that was computed from the range, so that a re-import does not take it for a flag.
pub(super) const FROM_REFERENCE: &str = "By comparison with the reference range";

pub(super) fn model_label() -> Value {
    let system = format!("{TERMINOLOGY}v3-ObservationValue");
    json!({ "system": system, "code": "AIAST", "display": "Artificial Intelligence asserted" })
}

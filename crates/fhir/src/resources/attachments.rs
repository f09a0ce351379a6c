//! The files inside DocumentReferences and DiagnosticReports. They are stored as documents, apart from the resource.

use base64::prelude::{BASE64_STANDARD, Engine};
use chartgate_core::Permission;
use chartgate_formats::fhir::Object;
use chartgate_gateway::views::RecordReader;
use chartgate_gateway::{Gateway, Prepared, Upload};

use super::model::{Draft, Resource};
use super::refusal::{Cause, Result};
use super::scopes::Access;

/// For each attachment of a resource, its file if it has data.
pub(super) type Files = Vec<Option<Prepared>>;

/// Decodes and reads a draft's files. That is slow, so it is done before the transaction.
pub(super) fn prepare(gateway: &Gateway, access: &Access, draft: &Draft) -> Result<Files> {
    access.require(Permission::Write)?;
    let mut attachments = Vec::new();
    if matches!(draft.of.name, "DocumentReference" | "DiagnosticReport") {
        map_attachments(draft.body.clone(), &mut |attachment| {
            attachments.push(attachment);
            Object::default()
        });
    }
    let read = |attachment: &Object| {
        let Some(data) = attachment.get::<String>("data") else { return Ok(None) };
        let bytes = BASE64_STANDARD.decode(data.split_ascii_whitespace().collect::<String>());
        let bytes = bytes.map_err(|_| Cause::Malformed("an attachment's data is not Base64".into()))?;
        Ok(Some(gateway.prepare(Upload { bytes, name: attachment.get("title"), ..Upload::default() })?))
    };
    attachments.iter().map(read).collect()
}

pub(super) fn without_data(body: Object) -> Object {
    map_attachments(body, &mut |attachment| attachment.without("data"))
}

/// Puts the data back into a resource's attachments, where the caller may see it.
pub(super) fn with_data(record: &mut RecordReader<'_>, mut resource: Resource) -> Result<Resource> {
    if resource.files.is_empty() {
        return Ok(resource);
    }
    let files = resource.files.iter().map(|id| id.map_or(Ok(None), |id| record.file(id)));
    let mut files = files.collect::<Result<Vec<_>, _>>()?.into_iter();
    let mut fill = |attachment: Object| match files.next().flatten() {
        Some(file) => {
            let stated = attachment.get::<String>("contentType");
            let attachment = attachment.with("contentType", stated.as_deref().unwrap_or(file.media_type));
            attachment.with("data", BASE64_STANDARD.encode(file.bytes))
        }
        None => attachment,
    };
    resource.body = resource.body.map(|body| map_attachments(body, &mut fill));
    Ok(resource)
}

fn map_attachments(body: Object, change: &mut impl FnMut(Object) -> Object) -> Object {
    if let Some(contents) = body.get::<Vec<Object>>("content") {
        let changed = contents.into_iter().map(|content| {
            let attachment = change(content.get("attachment").unwrap_or_default());
            content.with("attachment", attachment)
        });
        return body.list("content", changed);
    }
    match body.get::<Vec<Object>>("presentedForm") {
        Some(forms) => body.list("presentedForm", forms.into_iter().map(change)),
        None => body,
    }
}

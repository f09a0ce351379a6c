//! DocumentReference and DiagnosticReport: their attached files, and the results that a report contains.

use super::context::Context;
use super::model::{Attachment, Resource, text};
use super::{Setting, clinical, elements, resource_type};
use crate::{Document, Item};

pub(super) fn read(resource: &Resource, context: &Context<'_>) -> Vec<Item> {
    let attachments = resource.content.iter().map(|content| &content.attachment).chain(&resource.presented_form);
    let mut items: Vec<Item> = match is_void(resource) {
        true => vec![Item::skip("the document was cancelled or entered in error")],
        false => attachments.map(|attachment| document(attachment, context)).collect(),
    };
    if resource.resource_type == "DiagnosticReport" {
        let contained = resource.contained.iter().map(|json| json.get());
        let results = contained.filter(|json| matches!(resource_type(json), Ok(Some(kind)) if kind == "Observation"));
        items.extend(results.flat_map(|json| result(json, resource, context).unwrap_or_else(|item| vec![item])));
    }
    if items.is_empty() {
        items.push(Item::skip("it has no attachment; any results are in its Observations"));
    }
    items
}

fn is_void(resource: &Resource) -> bool {
    [&resource.status, &resource.doc_status]
        .iter()
        .any(|it| matches!(it.as_deref(), Some("entered-in-error" | "cancelled")))
}

fn document(attachment: &Attachment, context: &Context<'_>) -> Item {
    let Some(data) = text(&attachment.data) else {
        return Item::skip("the attachment holds no data, and its URL is not fetched");
    };
    if let Some(why) = context.subject.unclear.first() {
        return Item::Error(format!("the attachment is not preserved: {why}"));
    }
    Document::from_base64(&data, |bytes| Document {
        patient: context.subject.identifier.clone(),
        subject: context.subject.person.clone(),
        title: text(&attachment.title),
        bytes,
        by_model: context.by_model,
    })
}

fn result(json: &str, report: &Resource, context: &Context<'_>) -> Result<Vec<Item>, Item> {
    let mut observation = elements::parse(json, "Observation").map_err(Item::error)?;
    if observation.meta.is_test_data() && !context.directory.takes_test_data {
        return Err(Item::skip(crate::TEST_DATA));
    }
    // A contained result is withdrawn with its report.
    if is_void(report) {
        observation.status = Some("entered-in-error".into());
    }
    if observation.effective().is_none() {
        observation.effective_date_time = report.effective().cloned();
    }
    let target = |resource: &Resource| resource.subject.as_ref().and_then(|subject| subject.reference.clone());
    let subject = match observation.subject.is_none() || target(&observation) == target(report) {
        true => context.subject.clone(),
        false => context.directory.subject(&observation, &Setting { patient: None, ..*context.setting })?,
    };
    let by_model = context.by_model || observation.meta.is_by_model();
    let context = Context { subject, by_model, report: Some(report), ..*context };
    let record = context.record(report).zip(text(&observation.id)).map(|(report, id)| format!("{report}#{id}"));
    Ok(clinical::read(&observation, json, record, &context))
}

//! Converts clinical resources to writes. An unknown status is an error, and is never replaced by the default.

use chartgate_core::{Claim, Content, Diagnosis, Kind, Medication, Status, Treatment, Write};
use serde_json::value::RawValue;

use super::context::Context;
use super::drugs::{self, Drug};
use super::location::parts;
use super::model::Resource;
use super::statement::{ReadResult, Statement, no_code, status};

use super::{describe, dosage, elements, observation, parse};
use crate::item::{NO_VALUE, result_of};
use crate::{Item, Update, UpdateKind};

/// The resources that give writes.
pub const CLINICAL_TYPES: [&str; 7] = [
    "Observation",
    "MedicationRequest",
    "MedicationStatement",
    "Condition",
    "Procedure",
    "Immunization",
    "AllergyIntolerance",
];

/// Each write keeps a copy of its resource. This limits the total for one resource.
const ORIGINAL_BYTES_MAX: usize = 16 << 20;

/// The id of the first DocumentReference that a resource is `derivedFrom`.
pub fn cited_document(json: &str) -> Option<String> {
    parse::<Resource>(json).ok()?.derived_from.iter().find_map(|source| {
        let (_, kind, id) = parts(source.reference.as_deref()?)?;
        (kind == "DocumentReference").then(|| id.to_owned())
    })
}

pub(super) fn read(resource: &Resource, json: &str, record: Option<String>, context: &Context<'_>) -> Vec<Item> {
    if !resource.modifier_extension.is_empty() {
        let skip = Item::skip("it has a modifier extension, which may reverse its meaning");
        return with_replacement(vec![skip], resource, json, record, context);
    }
    if json.len().saturating_mul(resource.component.len() + 1) > ORIGINAL_BYTES_MAX {
        return vec![Item::error("its size times the number of its results is over 16 MiB; split the resource")];
    }
    let readings = match resource.resource_type.as_str() {
        "Observation" => observation::read(resource),
        "Condition" => vec![condition(resource)],
        "Procedure" | "Immunization" => vec![procedure(resource)],
        "AllergyIntolerance" => vec![allergy(resource)],
        _ => vec![medication(resource, context)],
    };
    let original = RawValue::from_string(crate::json::one_line(json).into_owned()).ok();
    let exported_by = resource.meta.exported_by();
    let unclear = elements::unclear(resource, json);
    let write = |statement: Statement| {
        let record = record.as_ref().map(|record| match &statement.part {
            Some((_, part)) => format!("{record}#{part}"),
            None => record.clone(),
        });
        let encounter = resource.encounter.reference.as_deref().filter(|reference| !reference.starts_with('#'));
        let mut write = Write {
            unclear: [&unclear[..], &statement.unclear, &context.subject.unclear].concat(),
            status: statement.status,
            record,
            episode: resource.written("episode").or_else(|| encounter.map(last_name)),
            origin: context.by_model.then(|| "model".into()),
            subject: context.subject.person.clone().map(Box::new),
            exported_by: exported_by.map(str::to_owned),
            original: original.clone(),
            ..Write::new(&context.subject.identifier, statement.content)
        };
        if write.kind() == Kind::Lab {
            let element = statement.part.map_or(resource, |(at, _)| &resource.component[at]);
            describe::result(&mut write, &element.code, resource, context);
        }
        write.ignored.extend((resource.status.as_deref() == Some("unknown")).then(|| "status: unknown".into()));
        // In a store's export, "did not happen" is itself a fact, and not a retraction.
        Item::version(write, statement.denies && exported_by.is_none())
    };
    let has_lost =
        resource.resource_type == "Observation" && observation::may_have_lost_results(resource, &readings, json);
    let items = readings.into_iter().map(|reading| reading.map_or_else(|item| item, write)).collect();
    if has_lost { with_replacement(items, resource, json, record, context) } else { items }
}

/// Adds an update that withdraws the facts which an earlier version of the resource had and this one lacks. It replaces
/// a skip, if there is one.
fn with_replacement(
    mut items: Vec<Item>,
    resource: &Resource,
    json: &str,
    record: Option<String>,
    context: &Context<'_>,
) -> Vec<Item> {
    let is_source = context.directory.follows_versions && !context.by_model && resource.meta.exported_by().is_none();
    if !is_source || record.is_none() || items.iter().any(|item| matches!(item, Item::Error(_))) {
        return items;
    }
    let is_sure = resource.modifier_extension.is_empty()
        && (resource.data_absent_reason.is_some()
            || matches!(resource.status.as_deref(), Some("cancelled" | "entered-in-error")));
    let write = Write {
        record,
        unclear: (!is_sure)
            .then(|| "its source has sent another version, which does not give it".into())
            .into_iter()
            .collect(),
        subject: context.subject.person.clone().map(Box::new),
        original: RawValue::from_string(crate::json::one_line(json).into_owned()).ok(),
        ..Write::new(
            &context.subject.identifier,
            Content::Lab(Claim { analyte: "resource".into(), ..result_of(NO_VALUE) }),
        )
    };
    let kept = items.iter().filter_map(|item| item.as_write()?.record.clone()).collect();
    let skip = items.iter().position(|item| matches!(item, Item::Skip(_))).map(|at| items.remove(at));
    let otherwise = if let Some(Item::Skip(why)) = skip { why } else { "it leaves out no earlier component".into() };
    items.push(Update::item(write, UpdateKind::Replace { kept, otherwise }));
    items
}

fn statement(content: Content, status: Option<Status>, denies: bool) -> ReadResult {
    Ok(Statement { content, status, denies, part: None, unclear: Vec::new() })
}

fn medication(resource: &Resource, context: &Context<'_>) -> ReadResult {
    let code = resource.status.as_deref();
    if matches!(code, Some("draft" | "intended")) || matches!(resource.intent.as_deref(), Some("proposal" | "option")) {
        return Err(Item::skip("the medication is only proposed or intended"));
    }
    let denies = resource.do_not_perform
        || resource.not_done
        || code == Some("not-taken")
        || resource.taken.as_deref() == Some("n");
    let status = match denies && code != Some("entered-in-error") {
        true => Some(Status::Cancelled),
        false => status(Kind::Medication, code)?,
    };
    let referred = || context.directory.drug(resource, resource.medication_reference.as_ref()?, context.setting);
    let own = Some(Drug::of_concept(&resource.medication_codeable_concept)).filter(|drug| drug.name.is_some());
    let Drug { name, codings, parts, unclear, .. } = own.or_else(referred).unwrap_or_default();
    let drug = name.ok_or_else(|| {
        Item::error("it names no drug; if it refers to a Medication, import that resource together with it")
    })?;
    let dosages = || resource.dosage_instruction.iter().chain(&resource.dosage);
    let bounds = || dosages().map(|dosage| &dosage.timing.repeat.bounds_period);
    let start = resource.effective().or(bounds().filter_map(|period| period.start.as_ref()).min());
    // One open-ended instruction leaves the whole order open.
    let last =
        bounds().map(|period| period.end.as_ref()).collect::<Option<Vec<_>>>().and_then(|ends| ends.into_iter().max());
    let all: Vec<_> = dosages().collect();
    let order = Medication {
        drug,
        start: resource.time("date", start.or(resource.authored_on.as_ref())),
        end: resource.time("end", resource.effective_period.end.as_ref().or(last)),
        dose: dosage::dose(&all),
        frequency: dosage::frequency(&all),
        duration: resource.written("duration").or_else(|| dosage::duration(&all)),
        codings,
        parts,
        route: dosages().find_map(|dosage| dosage.route.name()),
        quote: None,
    };
    Ok(Statement { unclear, ..statement(Content::Medication(order), status, denies)? })
}

fn condition(resource: &Resource) -> ReadResult {
    let condition = resource.code.name().ok_or_else(no_code)?;
    let diagnosis = Diagnosis {
        codings: drugs::codings(&resource.code, Some(&condition)),
        condition,
        onset: resource.time("date", resource.onset_date_time.as_ref().or(resource.onset_period.start.as_ref())),
        quote: None,
    };
    // An abated condition is inactive unless a status says otherwise, since it may have come back.
    let has_abated = resource.abatement_date_time.as_ref().is_some_and(|json| json.get() != "false");
    let stated = resource.clinical_status.status();
    let is_unsaid = stated.as_deref().is_none_or(|code| code == "unknown");
    let status = match clinical_status(resource)? {
        None | Some(Status::Provisional) if has_abated && is_unsaid => Some(Status::Inactive),
        status => status,
    };
    let unclear = (has_abated && stated.as_deref() == Some("active")).then(|| "it is both active and abated".into());
    Ok(Statement { unclear: unclear.into_iter().collect(), ..statement(Content::Diagnosis(diagnosis), status, false)? })
}

fn procedure(resource: &Resource) -> ReadResult {
    let status = match resource.status.as_deref() {
        Some("preparation") => return Err(Item::skip("the procedure has not begun")),
        code if resource.not_done && code != Some("entered-in-error") => Some(Status::Cancelled),
        Some("on-hold") => Some(Status::Active),
        code => status(Kind::Treatment, code)?,
    };
    let times = [&resource.performed_date_time, &resource.performed_period.start, &resource.occurrence_date_time];
    let procedure = resource.code.name().or_else(|| resource.vaccine_code.name()).ok_or_else(no_code)?;
    let treatment = Treatment {
        codings: drugs::codings(&resource.code, Some(&procedure)),
        procedure,
        performed: resource.time("date", times.into_iter().flatten().next()),
        quote: None,
    };
    statement(Content::Treatment(treatment), status, status == Some(Status::Cancelled))
}

fn allergy(resource: &Resource) -> ReadResult {
    let allergy = drugs::allergy(resource).ok_or_else(no_code)?;
    statement(Content::Allergy(allergy), clinical_status(resource)?, false)
}

fn clinical_status(resource: &Resource) -> Result<Option<Status>, Item> {
    let clinical = || status(Kind::Diagnosis, resource.clinical_status.status().as_deref());
    match resource.verification_status.status().as_deref() {
        None | Some("confirmed" | "unknown") => clinical(),
        Some("unconfirmed" | "provisional" | "differential" | "presumed") => {
            Ok(clinical()?.filter(|status| *status != Status::Active).or(Some(Status::Provisional)))
        }
        code => status(Kind::Diagnosis, code),
    }
}

/// The id at the end of a reference.
fn last_name(reference: &str) -> String {
    parts(reference).map_or(reference.trim_start_matches("urn:uuid:"), |(.., id)| id).to_owned()
}

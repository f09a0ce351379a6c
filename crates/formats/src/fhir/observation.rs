//! An Observation's value and components, each as one result.

use chartgate_core::{Claim, Comparator, Content, Kind, Status, units_differ};
use foldhash::HashMap;

use super::model::{Quantity, Range, Reference, Resource, text};
use super::parse;
use super::stamps::FROM_REFERENCE;
use super::statement::{ReadResult, Statement, no_code, status};
use crate::item::{NO_VALUE, result_of};
use crate::{Item, Version};

/// Whether an Observation has nothing to check: it is a panel or a waveform, or its value is absent or pending.
pub fn has_no_value(json: &str) -> bool {
    let is_empty = |element: &Resource| matches!(value(element), Ok(None) | Err(Item::Skip(_)));
    // If it does not say why it has no value, the value is more likely misspelt.
    let says_why = |resource: &Resource| {
        matches!(resource.status.as_deref(), Some("registered" | "cancelled"))
            || ["dataAbsentReason", "hasMember", "valueSampledData"].iter().any(|element| json.contains(element))
    };
    parse(json).is_ok_and(|it: Resource| is_empty(&it) && it.component.iter().all(is_empty) && says_why(&it))
}

pub(super) fn read(resource: &Resource) -> Vec<ReadResult> {
    let status = match resource.status.as_deref() {
        Some("registered") => Err(Item::skip("the result is pending")),
        Some("cancelled") => Ok(Some(Status::EnteredInError)),
        code => status(Kind::Lab, code),
    };
    let status = match status {
        Ok(status) => status,
        Err(item) => return vec![Err(item)],
    };
    let is_a_person = |focus: &Reference| {
        let subject = resource.subject.as_ref().and_then(|subject| subject.reference.as_ref());
        let other = focus.reference.as_ref().filter(|focus| Some(*focus) != subject);
        other.is_some_and(|focus| focus.contains("Patient/") || focus.contains("RelatedPerson/"))
    };
    if resource.focus.iter().any(is_a_person) {
        return vec![Err(Item::skip("its focus is another person"))];
    }
    let statement = |element: &Resource, part: Option<(usize, String)>| {
        let claim = claim(element, resource, status == Some(Status::EnteredInError))?;
        let unclear = unclear(element, &claim, status);
        Ok(Statement { content: Content::Lab(claim), status, denies: false, part, unclear })
    };
    let mut readings = Vec::new();
    if resource.component.is_empty() || !matches!(value(resource), Ok(None)) {
        readings.push(statement(resource, None));
    }
    let mut seen = HashMap::<String, usize>::default();
    for (at, component) in resource.component.iter().enumerate() {
        let code = &component.code;
        let key = code.loinc().map(str::to_owned).or_else(|| code.key()).or_else(|| code.name()).unwrap_or_default();
        let count = seen.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1);
        readings.push(statement(component, Some((at, if *count == 1 { key } else { format!("{key}#{count}") }))));
    }
    readings
}

/// Whether this version may lack a result that an earlier one had.
pub(super) fn may_have_lost_results(resource: &Resource, readings: &[ReadResult], json: &str) -> bool {
    let is_changed =
        matches!(resource.status.as_deref(), Some("amended" | "corrected" | "cancelled" | "entered-in-error"));
    let has_gap = readings.iter().any(|reading| matches!(reading, Err(Item::Skip(_))));
    let is_panel = !resource.has_member.is_empty() || resource.status.as_deref() == Some("registered");
    match is_changed {
        true => has_gap || !resource.component.is_empty() || matches!(value(resource), Ok(None)),
        false => has_gap && !is_panel && Version::may_be_in_json(json),
    }
}

/// Where an Observation or a component contradicts itself.
fn unclear(element: &Resource, claim: &Claim, status: Option<Status>) -> Vec<String> {
    let units = element.value_quantity.as_ref().and_then(|quantity| {
        let (unit, code) = (quantity.unit.as_ref()?, quantity.code.as_ref()?);
        units_differ(&claim.analyte, unit, code).then(|| format!("its unit is given as both {unit:.40} and {code:.40}"))
    });
    let absent = element.data_absent_reason.map(|_| "it has a value, and a reason for having none".into());
    units.into_iter().chain(absent).filter(|_| status != Some(Status::EnteredInError)).collect()
}

fn claim(element: &Resource, observation: &Resource, is_withdrawn: bool) -> Result<Claim, Item> {
    if !element.modifier_extension.is_empty() {
        return Err(Item::skip("a component has a modifier extension, which may reverse its meaning"));
    }
    let result = match value(element)? {
        Some(result) => result,
        None if !element.has_member.is_empty() => return Err(Item::skip("it only groups other observations")),
        None if is_withdrawn => result_of(NO_VALUE),
        None => return Err(Item::skip("it has no value")),
    };
    let ref_text = element.written("ref_text");
    // An export gives its limits as numbers, so the text beside them has no others.
    let has_numbers = |range: &Range| range.low.number().or(range.high.number()).is_some();
    let is_text = ref_text.is_some() && !element.reference_range.iter().any(has_numbers);
    let (ref_low, ref_high) =
        if is_text { (None, None) } else { limits(&element.reference_range, element.value_quantity.as_ref()) };
    let is_worded = ref_low.is_none() && ref_high.is_none();
    let ref_text = ref_text.or_else(|| text(&normal_range(&element.reference_range).filter(|_| is_worded)?.text));
    let flags = || element.interpretation.iter().filter(|flag| flag.text.as_deref() != Some(FROM_REFERENCE));
    let flag = flags().find_map(|flag| {
        flag.code_in(|system| system.ends_with("ObservationInterpretation") || system.ends_with("0078"))
    });
    let worded_flag = || flags().find_map(|flag| flag.name().filter(|name| is_flag(name)));
    Ok(Claim {
        analyte: element.written("as_printed").or_else(|| element.code.name()).ok_or_else(no_code)?,
        unit: result.unit.clone().or_else(|| element.written("unit")),
        ref_low: ref_low.or_else(|| element.written("ref_low")),
        ref_high: ref_high.or_else(|| element.written("ref_high")),
        ref_text,
        flag: element.written("flag").or(flag.map(str::to_owned)).or_else(worded_flag),
        collected: observation.time("date", observation.effective()),
        loinc: element.code.loinc().map(str::to_owned),
        specimen: element.written("specimen"),
        ..result
    })
}

fn is_flag(words: &str) -> bool {
    chartgate_terms::Flag::parse(words).is_some()
}

fn value(element: &Resource) -> Result<Option<Claim>, Item> {
    let words = |value: String, unit| Claim { value, unit, ..Claim::default() };
    if let Some(quantity) = element.value_quantity.as_ref().filter(|quantity| quantity.value.is_some()) {
        let value = quantity.number().ok_or_else(|| Item::error("its valueQuantity is not a number"))?;
        return Ok(Some(Claim { comparator: comparator(quantity)?, ..words(value, quantity.unit()) }));
    }
    if let Some(Range { low, high, .. }) = &element.value_range {
        let unit = low.unit().or_else(|| high.unit());
        return Ok(match (low.number(), high.number()) {
            (Some(low), Some(high)) => Some(words(format!("{low}-{high}"), unit)),
            (Some(low), None) => Some(Claim { comparator: Some(Comparator::AtLeast), ..words(low, unit) }),
            (None, Some(high)) => Some(Claim { comparator: Some(Comparator::AtMost), ..words(high, unit) }),
            (None, None) => None,
        });
    }
    if let Some(ratio) = &element.value_ratio {
        let sign = comparator(&ratio.numerator)?.map_or("", Comparator::as_str);
        let terms = ratio.numerator.phrase().zip(ratio.denominator.phrase());
        return Ok(terms.map(|(above, below)| words(format!("{sign}{above}:{below}"), None)));
    }
    if element.value_sampled_data.is_some() {
        return Err(Item::skip("a waveform is not a single result"));
    }
    let period = element
        .value_period
        .as_ref()
        .map(|period| [&period.start, &period.end].map(|end| text(end).unwrap_or_else(|| "..".into())).join("/"));
    let stated = [&element.value_string, &element.value_time, &element.value_date_time].into_iter().find_map(text);
    let value = stated
        .or_else(|| element.value_codeable_concept.as_ref()?.name())
        .or(element.value_boolean.map(|value| value.to_string()))
        .or(element.value_integer.map(|value| value.to_string()))
        .or(period);
    Ok(value.map(|value| result_of(&value)))
}

fn comparator(quantity: &Quantity) -> Result<Option<Comparator>, Item> {
    match quantity.comparator.as_deref().map(Comparator::split) {
        None => Ok(None),
        Some((Some(comparator), "")) => Ok(Some(comparator)),
        Some(_) => Err(Item::error("its comparator is not <, <=, >= or >")),
    }
}

/// The normal range, if there is exactly one. Among several, the patient's is not guessed.
fn normal_range(ranges: &[Range]) -> Option<&Range> {
    let is_normal = |range: &&Range| {
        range.r#type.code_in(|system| system.ends_with("referencerange-meaning")).is_none_or(|code| code == "normal")
    };
    let mut normal = ranges.iter().filter(is_normal);
    normal.next().filter(|_| normal.next().is_none())
}

/// The one normal range, if it is in the value's unit.
fn limits(ranges: &[Range], value: Option<&Quantity>) -> (Option<String>, Option<String>) {
    let Some(range) = normal_range(ranges) else { return (None, None) };
    let is_comparable = |limit: &Quantity| {
        value.is_none_or(|value| {
            let shown = limit.unit.as_ref().or(limit.code.as_ref());
            shown.is_none() || shown == value.unit.as_ref() || (limit.code.is_some() && limit.code == value.code)
        })
    };
    match (range.low.number(), range.high.number(), &range.text) {
        (None, None, Some(printed)) => crate::range::limits(printed, crate::item::plain_number),
        (low, high, _) if is_comparable(&range.low) && is_comparable(&range.high) => (low, high),
        _ => (None, None),
    }
}

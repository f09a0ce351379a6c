//! A write's fields, to show or to type into.

use chartgate_core::{Allergy, Claim, Content, Diagnosis, Kind, Medication, Status, Treatment, Write};
use chartgate_server::Result;
use maud::{Markup, html};

use crate::visit::Fields;
use crate::words;

pub struct Field {
    /// As in a write's JSON.
    pub name: &'static str,
    pub label: &'static str,
    pub value: String,
}

const DATES: [&str; 5] = ["collected", "start", "end", "onset", "performed"];

pub fn blank(kind: Kind) -> Content {
    match kind {
        Kind::Lab => Content::Lab(Claim::default()),
        Kind::Medication => Content::Medication(Medication::default()),
        Kind::Diagnosis => Content::Diagnosis(Diagnosis::default()),
        Kind::Treatment => Content::Treatment(Treatment::default()),
        Kind::Allergy => Content::Allergy(Allergy::default()),
    }
}

/// The first is its name.
pub fn fields(content: &Content) -> Vec<Field> {
    let name = Some(content.name().to_owned());
    let all = match content.clone() {
        Content::Lab(claim) => vec![
            ("analyte", "Test", name),
            ("value", "Value", Some(format!("{}{}", claim.comparator.map_or("", |sign| sign.as_str()), claim.value))),
            ("unit", "Unit", claim.unit),
            ("ref_low", "Range from", claim.ref_low),
            ("ref_high", "Range to", claim.ref_high),
            ("ref_text", "Reference in words", claim.ref_text),
            ("flag", "Flag", claim.flag),
            ("collected", "Collected", claim.collected),
            ("specimen", "Specimen", claim.specimen),
            ("loinc", "LOINC code", claim.loinc),
            ("page", "Page", claim.page.map(|page| page.to_string())),
        ],
        Content::Medication(order) => vec![
            ("drug", "Drug", name),
            ("dose", "Dose", order.dose),
            ("route", "Route", order.route),
            ("frequency", "Frequency", order.frequency),
            ("duration", "Duration", order.duration),
            ("start", "Start", order.start),
            ("end", "End", order.end),
        ],
        Content::Diagnosis(diagnosis) => vec![("condition", "Condition", name), ("onset", "Onset", diagnosis.onset)],
        Content::Treatment(done) => vec![("procedure", "Procedure", name), ("performed", "Performed", done.performed)],
        Content::Allergy(allergy) => vec![("substance", "Substance", name), ("reaction", "Reaction", allergy.reaction)],
    };
    all.into_iter().map(|(name, label, value)| Field { name, label, value: value.unwrap_or_default() }).collect()
}

impl Field {
    pub fn shown(&self) -> String {
        if DATES.contains(&self.name) { words::written_date(&self.value) } else { self.value.clone() }
    }
}

/// The scripts put the cursor in the field named `focus`, or else in the first.
pub fn inputs(write: &Write, focus: Option<&str>) -> Markup {
    inputs_for(&fields(&write.content), write, focus)
}

/// For a result whose page is already known.
pub fn inputs_on_page(write: &Write) -> Markup {
    inputs_for(&Vec::from_iter(fields(&write.content).into_iter().filter(|field| field.name != "page")), write, None)
}

fn inputs_for(fields: &[Field], write: &Write, focus: Option<&str>) -> Markup {
    html! {
        div.fields {
            @for (index, field) in fields.iter().enumerate() {
                label.wide[index == 0] {
                    (field.label)
                    input name=(field.name) value=(field.value) required[index == 0 || field.name == "value"]
                        placeholder=[DATES.contains(&field.name).then_some("YYYY-MM-DD")]
                        data-focus[focus == Some(field.name)] spellcheck="false";
                }
            }
            @if write.kind() != Kind::Lab {
                label {
                    "Status"
                    @let follows_dates = write.kind() == Kind::Medication && write.status.is_none();
                    select name="status" {
                        @if write.kind() == Kind::Medication { option value="" { "By its dates" } }
                        @for status in Status::of(write.kind()).filter(|status| *status != Status::EnteredInError ||
                            *status == write.status()) {
                            option value=(status.as_str()) selected[status == write.status() && !follows_dates] {
                                (words::label(status.as_str()))
                            }
                        }
                    }
                }
            }
        }
    }
}

pub fn reason(hint: &str, required: bool) -> Markup {
    html! { label.reason { "Reason" input name="reason" placeholder=(hint) required[required] maxlength="1000"; } }
}

/// `write` with the values that were typed into its [`inputs`].
pub fn typed(write: &Write, form: &Fields) -> Result<Write> {
    let names = fields(&write.content).into_iter().map(|field| field.name).chain(["status"]);
    let mut changes: Vec<_> = names.filter_map(|name| Some((name, form.raw(name)?.trim()))).collect();
    // A quote led a model to its row. The person's values are compared with the page without it.
    changes.extend((write.kind() == Kind::Lab).then_some(("quote", "")));
    Ok(write.with_fields(&changes)?)
}

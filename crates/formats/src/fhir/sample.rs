//! Reads Specimens, and the reports and panels that list Observations.

use chartgate_core::When;

use super::model::{self, Concept, Reference, text};
use super::{elements, parse};
use crate::specimen::StatedSpecimen;

/// A DiagnosticReport, or an Observation that has members.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Group {
    pub name: Option<String>,
    /// Its other names, and its categories.
    pub words: Vec<String>,
    /// The references and displays of its specimens.
    pub specimens: Vec<(Option<String>, Option<String>)>,
    pub validity: Validity,
}

/// A Specimen resource.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Sample {
    pub kind: Option<StatedSpecimen>,
    pub collected: Option<String>,
    pub validity: Validity,
}

/// The details of a report or specimen that could invalidate its results.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Validity {
    pub subject: Option<String>,
    pub is_void: bool,
    pub is_test_data: bool,
    pub has_unknown_member: bool,
}

impl Group {
    pub fn of(group: &model::Group) -> Self {
        let listed = group.specimen.as_ref().map(|json| json.get()).unwrap_or("[]");
        let specimens: Vec<Reference> =
            serde_json::from_str(listed).or_else(|_| parse(listed).map(|one| vec![one])).unwrap_or_default();
        let name = group.code.loinc().and_then(crate::item::panel_of_code).or_else(|| group.code.name());
        let words = group.code.words().chain(Concept::words_in(&group.category));
        Self {
            words: words.filter(|words| Some(words) != name.as_ref()).collect(),
            name,
            specimens: specimens.into_iter().map(|it| (it.reference, it.display)).collect(),
            validity: Validity::of(&group.meta, &group.status, &group.subject),
        }
    }
}

impl Sample {
    pub fn of(json: &str) -> Option<Self> {
        let specimen = parse::<model::Specimen>(json).ok().filter(|_| !elements::has_inner_modifier(json))?;
        let model::Collection { collected_date_time, collected_period, body_site } = &specimen.collection;
        let kind = stated(&specimen.r#type).map(|kind| kind.drawn_from(&body_site.words().collect::<Vec<_>>()));
        let collected = text(collected_date_time).or_else(|| text(&collected_period.start));
        let has_unknown_member = !super::nested::unclear(json, "its").is_empty();
        let validity =
            Validity { has_unknown_member, ..Validity::of(&specimen.meta, &specimen.status, &specimen.subject) };
        Some(Self { kind, collected: collected.filter(|time| When::parse(time).is_some()), validity })
    }
}

impl Validity {
    fn of(meta: &model::Meta, status: &Option<String>, subject: &Reference) -> Self {
        Self {
            subject: text(&subject.reference),
            is_void: matches!(status.as_deref(), Some("entered-in-error" | "cancelled" | "unsatisfactory")),
            is_test_data: meta.is_test_data(),
            has_unknown_member: false,
        }
    }
}

pub(super) fn stated(kind: &Concept) -> Option<StatedSpecimen> {
    let codes: Vec<_> = kind.coding.iter().filter_map(|coding| text(&coding.code)).collect();
    StatedSpecimen::of(&kind.words().collect::<Vec<_>>(), &codes)
}

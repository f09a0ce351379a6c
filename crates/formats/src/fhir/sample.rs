//! What an Observation was measured in: its Specimen, or the report or panel that lists it.

use chartgate_core::Write;
use chartgate_terms::Specimen;

use super::clinical::Context;
use super::directory::contained;
use super::model::{self, Concept, Reference, Resource, text};
use super::{elements, parse};
use crate::specimen::Stated;

/// A DiagnosticReport, or an Observation that has members.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Group {
    pub name: Option<String>,
    /// The references and displays of its specimens.
    pub specimens: Vec<(Option<String>, Option<String>)>,
}

impl Group {
    pub fn of(group: &model::Group) -> Self {
        let listed = group.specimen.as_ref().map(|json| json.get()).unwrap_or("[]");
        let specimens: Vec<Reference> =
            serde_json::from_str(listed).or_else(|_| parse(listed).map(|one| vec![one])).unwrap_or_default();
        let of_code = group.code.loinc().and_then(crate::item::panel_of_code);
        Self {
            name: of_code.or_else(|| group.code.name()),
            specimens: specimens.into_iter().map(|it| (it.reference, it.display)).collect(),
        }
    }
}

/// The type of a Specimen resource.
pub(super) fn type_of(json: &str) -> Option<Stated> {
    let kind: Concept = parse::<model::Specimen>(json).ok().filter(|_| !elements::has_inner_modifier(json))?.r#type;
    let texts: Vec<_> =
        std::iter::once(&kind.text).chain(kind.coding.iter().map(|it| &it.display)).filter_map(text).collect();
    Stated::of(&texts, &kind.coding.iter().filter_map(|coding| text(&coding.code)).collect::<Vec<_>>())
}

/// Puts the specimen, the panel and the focus of an Observation on one of its results.
pub(super) fn describe(write: &mut Write, observation: &Resource, context: &Context<'_>) {
    if observation.written("as_printed").is_some() {
        write.as_printed = true;
        write.panel = observation.written("panel");
    }
    let Some(claim) = write.content.lab().filter(|_| !write.as_printed) else { return };
    let (is_stated, is_coded) = (claim.specimen.is_some(), claim.loinc.is_some());
    let own = observation.specimen.as_ref().and_then(|json| parse::<Reference>(json.get()).ok());
    let groups = if is_coded { Vec::new() } else { context.groups_of(observation) };
    let listed = groups.iter().flat_map(|group| &group.specimens).cloned();
    let specimens: Vec<_> =
        own.map_or_else(|| listed.take(SPECIMENS_MAX).collect(), |it| vec![(it.reference, it.display)]);
    let mut kinds: Vec<_> =
        specimens.iter().map(|(target, display)| resolve(target, display, observation, context)).collect();
    kinds.dedup();
    match kinds.as_slice() {
        _ if is_stated => {}
        [Some(only)] => only.apply(write),
        [] => groups.iter().filter_map(|group| group.name.as_ref()).for_each(|name| write.place_under(name)),
        [None] => write.place_under(specimens[0].1.as_deref().unwrap_or("a specimen whose type was not sent")),
        _ => write.place_under("one of several specimens"),
    }
    let subject = observation.subject.as_ref().and_then(|subject| subject.reference.as_ref());
    if let Some(focus) = observation.focus.iter().find(|focus| subject.is_none() || focus.reference.as_ref() != subject)
    {
        let about = text(&focus.display).or_else(|| text(&focus.reference));
        write.set_apart(&format!("About {}", about.as_deref().unwrap_or("something other than the patient")));
    }
}

const SPECIMENS_MAX: usize = 16;

fn resolve(
    target: &Option<String>,
    display: &Option<String>,
    owner: &Resource,
    context: &Context<'_>,
) -> Option<Stated> {
    let defined = text(target).and_then(|target| match target.strip_prefix('#') {
        Some(id) => type_of(contained(owner, id, "Specimen").or_else(|| contained(context.report?, id, "Specimen"))?),
        None => context.directory.specimen(&target, context.setting),
    });
    // A display is as often a label or a number as a kind of specimen.
    defined.or_else(|| text(display).filter(|name| Specimen::parse(name).is_some()).map(Stated::Words))
}

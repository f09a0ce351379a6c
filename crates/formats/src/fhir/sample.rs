//! What an Observation was measured in: its Specimen, the report or panel that lists it, and its own other words.

use chartgate_core::{Content, When, Write, asks_for_specimen};
use chartgate_terms::Specimen;

use super::clinical::Context;
use super::directory::{contained, parts};
use super::model::{self, Concept, Reference, Resource, text};
use super::{elements, parse};
use crate::item::is_loinc_code;
use crate::specimen::Stated;

const SPECIMENS_MAX: usize = 16;

/// A DiagnosticReport, or an Observation that has members.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Group {
    name: Option<String>,
    /// Its other names, and its categories.
    words: Vec<String>,
    /// The references and displays of its specimens.
    specimens: Vec<(Option<String>, Option<String>)>,
    standing: Standing,
}

/// A Specimen resource.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Sample {
    kind: Option<Stated>,
    collected: Option<String>,
    standing: Standing,
}

/// What a report or a specimen says that bears on whether its results count.
#[derive(Clone, Debug, Default, PartialEq)]
struct Standing {
    subject: Option<String>,
    is_void: bool,
    is_test_data: bool,
    has_unknown_member: bool,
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
            standing: Standing::of(&group.meta, &group.status, &group.subject),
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
        let standing =
            Standing { has_unknown_member, ..Standing::of(&specimen.meta, &specimen.status, &specimen.subject) };
        Some(Self { kind, collected: collected.filter(|time| When::parse(time).is_some()), standing })
    }
}

impl Standing {
    fn of(meta: &model::Meta, status: &Option<String>, subject: &Reference) -> Self {
        Self {
            subject: text(&subject.reference),
            is_void: matches!(status.as_deref(), Some("entered-in-error" | "cancelled" | "unsatisfactory")),
            is_test_data: meta.is_test_data(),
            has_unknown_member: false,
        }
    }

    /// Why an Observation that is tied to it cannot be taken as it stands.
    fn doubt(&self, observation: &Resource, context: &Context<'_>) -> Option<&'static str> {
        let own = observation.subject.as_ref().and_then(|subject| subject.reference.as_deref());
        // A relative reference and a `urn:uuid:` may well be to one patient.
        let is_other = own.zip(self.subject.as_deref()).is_some_and(|(own, other)| match (parts(own), parts(other)) {
            (Some(own), Some(other)) => (own.1, own.2) != (other.1, other.2),
            _ => own != other && own.starts_with("urn:") && other.starts_with("urn:"),
        });
        let doubts = [
            (is_other, "has another subject"),
            (self.has_unknown_member, "has an element that is not understood"),
            (self.is_void, "is cancelled, unsatisfactory or entered in error"),
            (self.is_test_data && !context.directory.takes_test_data, "is marked as test data"),
        ];
        doubts.into_iter().find_map(|(holds, why)| holds.then_some(why))
    }
}

/// Puts on one of an Observation's results all that says what it is. `code` is the result's own.
pub(super) fn describe(write: &mut Write, code: &Concept, observation: &Resource, context: &Context<'_>) {
    if observation.written("as_printed").is_some() {
        write.as_printed = true;
        write.panel = observation.written("panel");
        return;
    }
    // An export's other references are as their source sent them, and mean nothing here.
    let is_export = observation.meta.exported_by().is_some();
    let groups = context.groups_of(observation);
    let samples = take_specimen(write, &groups, observation, context);
    if write.status != Some(chartgate_core::Status::EnteredInError) && !is_export {
        let of_groups = groups.iter().map(|group| ("report or panel", &group.standing));
        let mut tied = of_groups.chain(samples.iter().map(|sample| ("specimen", &sample.standing)));
        let doubt = tied.find_map(|(what, it)| Some(format!("its {what} {}", it.doubt(observation, context)?)));
        write.unclear.extend(doubt);
    }
    if let (Content::Lab(claim), [only]) = (&mut write.content, &samples[..]) {
        claim.collected = claim.collected.take().or_else(|| only.collected.clone());
    }
    take_other_words(write, code, &groups, observation);
    let subject = observation.subject.as_ref().and_then(|subject| subject.reference.as_ref());
    if let Some(focus) = observation.focus.iter().find(|focus| subject.is_none() || focus.reference.as_ref() != subject)
    {
        let about = text(&focus.display).or_else(|| text(&focus.reference));
        write.set_apart(&format!("About {}", about.as_deref().unwrap_or("something other than the patient")));
    }
}

/// Returns the specimens that were found.
fn take_specimen(write: &mut Write, groups: &[&Group], observation: &Resource, context: &Context<'_>) -> Vec<Sample> {
    let Some(claim) = write.content.lab() else { return Vec::new() };
    let is_stated = claim.specimen.is_some();
    let groups = if claim.loinc.is_some() { &[] } else { groups };
    let own = observation.specimen.as_ref().and_then(|json| parse::<Reference>(json.get()).ok());
    let listed = groups.iter().flat_map(|group| &group.specimens).cloned();
    let specimens: Vec<_> =
        own.map_or_else(|| listed.take(SPECIMENS_MAX).collect(), |it| vec![(it.reference, it.display)]);
    let samples: Vec<_> = specimens.iter().map(|(target, _)| resolve(text(target)?, observation, context)).collect();
    let kind = |(sample, (_, display)): (&Option<Sample>, &(_, Option<String>))| {
        // A display is as often a label or a number as a kind of specimen.
        let displayed = || text(display).filter(|name| Specimen::parse(name).is_some()).map(Stated::Words);
        sample.as_ref().and_then(|sample| sample.kind.clone()).or_else(displayed)
    };
    let mut kinds: Vec<_> = samples.iter().zip(&specimens).map(kind).collect();
    kinds.dedup();
    match kinds.as_slice() {
        _ if is_stated => {}
        [Some(only)] => only.apply(write),
        [] => groups.iter().filter_map(|group| group.name.as_ref()).for_each(|name| write.place_under(name)),
        [None] => write.place_under(specimens[0].1.as_deref().unwrap_or("a specimen whose type was not sent")),
        _ => write.place_under("one of several specimens"),
    }
    samples.into_iter().flatten().collect()
}

fn take_other_words(write: &mut Write, code: &Concept, groups: &[&Group], observation: &Resource) {
    code.words().for_each(|name| write.also_named(&name));
    let codes = code.coding.iter().filter_map(|coding| coding.code.as_deref());
    codes.filter(|code| is_loinc_code(code)).for_each(|code| write.also_coded(code));
    Concept::words_in(&observation.note).iter().for_each(|note| write.remarked(note));
    if write.content.lab().is_some_and(|claim| claim.loinc.is_some()) {
        return;
    }
    for part in observation.component.iter().filter(|part| !std::ptr::eq(&part.code, code)) {
        if part.code.words().chain(part.code.loinc().map(str::to_owned)).any(|name| asks_for_specimen(&name)) {
            match part.value_codeable_concept.as_ref().and_then(stated) {
                Some(Stated::Words(words)) => write.said_to_be_in(&words),
                _ => part.value_string.iter().for_each(|words| write.said_to_be_in(words)),
            }
        }
    }
    let own = [&observation.body_site, &observation.method, &observation.category].map(Concept::words_in);
    own.iter()
        .flatten()
        .chain(groups.iter().flat_map(|group| &group.words))
        .for_each(|words| write.described_as(words));
}

fn stated(kind: &Concept) -> Option<Stated> {
    let codes: Vec<_> = kind.coding.iter().filter_map(|coding| text(&coding.code)).collect();
    Stated::of(&kind.words().collect::<Vec<_>>(), &codes)
}

fn resolve(target: String, owner: &Resource, context: &Context<'_>) -> Option<Sample> {
    match target.strip_prefix('#') {
        Some(id) => {
            Sample::of(contained(owner, id, "Specimen").or_else(|| contained(context.report?, id, "Specimen"))?)
        }
        None => context.directory.specimen(&target, context.setting),
    }
}

//! Works out what an Observation was measured in, from its Specimen, its report or panel, and its own other words.

use chartgate_core::{Content, Write, asks_for_specimen};
use chartgate_terms::Specimen;

use super::context::Context;
use super::location::{contained, parts};
use super::model::{Concept, Reference, Resource, text};
use super::parse;
use super::sample::{Group, Sample, Validity, stated};
use crate::item::is_loinc_code;
use crate::specimen::StatedSpecimen;

const SPECIMENS_MAX: usize = 16;

/// Applies a result's specimen, panel, other names and notes. `code` is that of the result, which may be a component.
pub(super) fn result(write: &mut Write, code: &Concept, observation: &Resource, context: &Context<'_>) {
    if observation.written("as_printed").is_some() {
        write.as_printed = true;
        write.panel = observation.written("panel");
        return;
    }
    // In our own export, references are as the first source sent them and cannot be resolved here.
    let is_export = observation.meta.exported_by().is_some();
    let groups = context.groups_of(observation);
    let samples = take_specimen(write, &groups, observation, context);
    if write.status != Some(chartgate_core::Status::EnteredInError) && !is_export {
        let of_groups = groups.iter().map(|group| ("report or panel", &group.validity));
        let mut tied = of_groups.chain(samples.iter().map(|sample| ("specimen", &sample.validity)));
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
        write.mark_as_printed(&format!("About {}", about.as_deref().unwrap_or("something other than the patient")));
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
        let displayed = || text(display).filter(|name| Specimen::parse(name).is_some()).map(StatedSpecimen::Words);
        sample.as_ref().and_then(|sample| sample.kind.clone()).or_else(displayed)
    };
    let mut kinds: Vec<_> = samples.iter().zip(&specimens).map(kind).collect();
    kinds.dedup();
    match kinds.as_slice() {
        _ if is_stated => {}
        [Some(only)] => only.apply(write),
        [] => groups.iter().filter_map(|group| group.name.as_ref()).for_each(|name| write.apply_heading(name)),
        [None] => write.apply_heading(specimens[0].1.as_deref().unwrap_or("a specimen whose type was not sent")),
        _ => write.apply_heading("one of several specimens"),
    }
    samples.into_iter().flatten().collect()
}

fn take_other_words(write: &mut Write, code: &Concept, groups: &[&Group], observation: &Resource) {
    code.words().for_each(|name| write.apply_other_name(&name));
    let codes = code.coding.iter().filter_map(|coding| coding.code.as_deref());
    codes.filter(|code| is_loinc_code(code)).for_each(|code| write.apply_other_code(code));
    Concept::words_in(&observation.note).iter().for_each(|note| write.apply_comment(note));
    if write.content.lab().is_some_and(|claim| claim.loinc.is_some()) {
        return;
    }
    for part in observation.component.iter().filter(|part| !std::ptr::eq(&part.code, code)) {
        if part.code.words().chain(part.code.loinc().map(str::to_owned)).any(|name| asks_for_specimen(&name)) {
            match part.value_codeable_concept.as_ref().and_then(stated) {
                Some(StatedSpecimen::Words(words)) => write.apply_specimen_text(&words),
                _ => part.value_string.iter().for_each(|words| write.apply_specimen_text(words)),
            }
        }
    }
    let own = [&observation.body_site, &observation.method, &observation.category].map(Concept::words_in);
    own.iter()
        .flatten()
        .chain(groups.iter().flat_map(|group| &group.words))
        .for_each(|words| write.apply_description(words));
}

fn resolve(target: String, owner: &Resource, context: &Context<'_>) -> Option<Sample> {
    match target.strip_prefix('#') {
        Some(id) => {
            Sample::of(contained(owner, id, "Specimen").or_else(|| contained(context.report?, id, "Specimen"))?)
        }
        None => context.directory.specimen(&target, context.setting),
    }
}

impl Validity {
    /// Why an Observation that belongs to this report or specimen must be held, if it must.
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

//! Choosing the part of the index in which a search's matches must be, and loading resources from it.

use std::collections::BTreeSet;

use chartgate_core::{Fact, FactId, Kind};
use chartgate_formats::fhir::{CLINICAL_TYPES, Exporter, Search, type_of};
use chartgate_gateway::Result;
use chartgate_gateway::views::{Candidate, Item, PatientKey, Selection};

use super::model::Resource;
use super::read::{ResourceReader, clinical, document, verbatim, verbatim_kind};
use super::refusal::optional;

/// The most candidates that are loaded at once.
pub(super) const LOADED_TOGETHER: usize = 1000;

impl ResourceReader<'_> {
    pub fn candidates(&mut self, patient: PatientKey, search: &Search) -> Result<Vec<Candidate>> {
        let kind = search.of.name;
        let (named, identifiers, codes) =
            (self.named_facts(patient, search)?, identifiers(search), search.loinc_codes());
        let could_start = |start| search.could_be_within(start);
        let mut selections = Vec::from_iter(verbatim_kind(kind).map(Selection::Verbatim));
        if kind == "DocumentReference" {
            selections.push(Selection::Documents);
        } else if let Some(ids) = &named {
            selections.push(Selection::FactsById(ids));
        } else if let Some(values) = &identifiers {
            selections.push(Selection::FactsByIdentifier(values));
        } else if kind == "Observation" && (codes.is_some() || search.has_dates() || search.is_sorted()) {
            let starts = search.has_dates().then_some(&could_start as _);
            selections.push(Selection::Results { loinc_codes: codes.as_deref(), starts });
        } else {
            selections.extend(fact_kinds(kind).iter().copied().map(Selection::Facts));
        }
        let mut candidates = Vec::new();
        for selection in selections {
            candidates.extend(self.record.candidates(patient, selection)?);
        }
        Ok(candidates)
    }

    /// The resources at some candidates that the caller may read and that could match, each with its candidate's entry.
    pub fn load(
        &mut self,
        patient: PatientKey,
        search: &Search,
        candidates: &[Candidate],
    ) -> Result<Vec<(u64, Resource)>> {
        let (kind, mut found) = (search.of.name, Vec::new());
        if kind == "Provenance" {
            for (entry, fact) in self.record.load_fact_ids(patient, candidates)? {
                let target = self.showing(fact)?;
                found.push((entry, self.provenance(fact, &target)?));
            }
        } else {
            let exporter = Exporter { store: self.store, patient: &self.record.patient_name(patient)? };
            let is_wanted = |fact: &Fact| type_of(fact) == kind && search.could_be(fact);
            for (entry, item) in self.record.load(patient, candidates, exporter, is_wanted)? {
                let resource = match item {
                    Item::Facts(group) => Some(clinical(group)),
                    Item::Document(described) => document(*described, exporter).pop(),
                    Item::Verbatim(version) => Some(verbatim(kind, version, exporter).stamped()),
                };
                found.extend(resource.map(|resource| (entry, resource)));
            }
        }
        found.retain(|(_, resource)| resource.body.is_some());
        Ok(found)
    }

    /// The facts of the resources that a search names by their ids, if it names any.
    fn named_facts(&mut self, patient: PatientKey, search: &Search) -> Result<Option<Vec<FactId>>> {
        let mut numbers = named_numbers(search).peekable();
        if numbers.peek().is_none() || fact_kinds(search.of.name).is_empty() {
            return Ok(None);
        }
        let mut facts = BTreeSet::new();
        for number in numbers.flatten() {
            let resource = optional(self.showing(number))?.filter(|resource| resource.patient == patient);
            facts.extend(resource.into_iter().flat_map(|resource| resource.facts));
        }
        Ok(Some(Vec::from_iter(facts)))
    }
}

/// Whether the index gives few candidates besides the matches.
pub(super) fn is_narrow(search: &Search) -> bool {
    identifiers(search).is_some()
        || search.loinc_codes().is_some()
        || (search.of.name == "Observation" && search.has_dates())
}

/// The ledger entry that each `_id` and `target` is named after.
pub(super) fn named_numbers(search: &Search) -> impl Iterator<Item = Option<u64>> {
    let names = search.tokens("_id").chain(search.tokens("target"));
    names.map(|(_, name)| name.rsplit(['/', '-']).next()?.parse().ok())
}

fn fact_kinds(resource_type: &str) -> &'static [Kind] {
    match resource_type {
        "Observation" => &[Kind::Lab],
        "MedicationRequest" | "MedicationStatement" => &[Kind::Medication],
        "Condition" => &[Kind::Diagnosis],
        "Procedure" | "Immunization" => &[Kind::Treatment],
        "AllergyIntolerance" => &[Kind::Allergy],
        "Provenance" => &Kind::ALL,
        _ => &[],
    }
}

fn identifiers(search: &Search) -> Option<Vec<&str>> {
    let values: Vec<_> = search.tokens("identifier").map(|(_, value)| value).collect();
    (CLINICAL_TYPES.contains(&search.of.name) && !values.is_empty() && !values.contains(&"")).then_some(values)
}

//! Searching within one patient's record, a page at a time.

use std::collections::BTreeSet;

use chartgate_formats::fhir::{Search, identifier_of};
use chartgate_gateway::views::{Candidate, PatientKey};

use super::model::{Page, Resource};
use super::read::ResourceReader;
use super::refusal::{Cause, Result, optional};
use super::search_candidates::{LOADED_TOGETHER, named_numbers};

/// With more candidates than this, the matches are counted only when the search asks for it.
const COUNTED_MAX: usize = 1000;
/// Loaded on top of a page's worth, since not every candidate is a match.
const SPARE_CANDIDATES: usize = 64;

/// A resource's place in the search's order: its sort key, then the ledger entry of its last change.
type Place = (i64, u64);

/// The first matches so far. It holds one more than a page, to tell whether there is a next page.
struct FirstMatches<'a> {
    search: &'a Search,
    matches: Vec<(Place, Resource)>,
    total: usize,
}

impl FirstMatches<'_> {
    fn consider(&mut self, entry: u64, resource: Resource) {
        let json = resource.json();
        let place = (self.search.order(&json), entry);
        let is_match = resource.kind == "Patient" || self.search.matches(&json);
        if is_match && self.search.after.is_none_or(|after| after < place) {
            self.total += 1;
            self.matches.insert(self.matches.partition_point(|(other, _)| *other < place), (place, resource));
            self.matches.truncate(self.search.count + 1);
        }
    }

    fn is_full_before(&self, place: Place) -> bool {
        self.matches.get(self.search.count).is_some_and(|(last, _)| *last < place)
    }
}

impl ResourceReader<'_> {
    pub fn search(&mut self, search: &Search) -> Result<Page> {
        let mut first = FirstMatches { search, matches: Vec::new(), total: 0 };
        let mut is_counted = search.after.is_none();
        if search.of.name == "Patient" {
            self.patients(search)?.into_iter().for_each(|patient| first.consider(patient.number, patient));
        } else if let Some(patient) = self.searched_patient(search)? {
            let mut candidates = self.candidates(patient, search)?;
            candidates
                .retain(|it| search.after.is_none_or(|after| after < (search.order_within(it.starts).to, it.entry)));
            let earliest_place = |it: &Candidate| (search.order_within(it.starts).from, it.entry);
            candidates.sort_unstable_by_key(earliest_place);
            let must_count = is_counted && (search.wants_total() || candidates.len() <= COUNTED_MAX);
            let needed = if must_count { usize::MAX } else { search.count + SPARE_CANDIDATES };
            for chunk in candidates.chunks(needed.min(LOADED_TOGETHER)) {
                if !must_count && first.is_full_before(earliest_place(&chunk[0])) {
                    is_counted = false;
                    break;
                }
                self.load(patient, search, chunk)?.into_iter().for_each(|(entry, found)| first.consider(entry, found));
            }
        }
        let FirstMatches { mut matches, total, .. } = first;
        let has_more = matches.len() > search.count;
        matches.truncate(search.count);
        let next = matches.last().filter(|_| has_more).map(|((order, entry), _)| format!("{order}_{entry}"));
        let matches: Vec<_> = matches.into_iter().map(|(_, resource)| resource).collect();
        let mut included = Vec::new();
        for resource in matches.iter().filter(|_| search.with_provenance) {
            for fact in &resource.facts {
                included.extend(Some(self.provenance(*fact, resource)?).filter(|it| it.body.is_some()));
            }
        }
        Ok(Page { matches, included, total: is_counted.then_some(total), next })
    }

    /// The patients whom a search names. Every parameter must name them.
    pub fn patients(&mut self, search: &Search) -> Result<Vec<Resource>> {
        let mut by_id = BTreeSet::new();
        for (_, id) in search.tokens("_id") {
            by_id.extend(self.find_patient(id)?);
        }
        let mut by_identifier = BTreeSet::new();
        for (system, value) in search.tokens("identifier") {
            by_identifier.extend(self.record.search_patient(&identifier_of(system.unwrap_or_default(), value))?);
        }
        let bound = &self.record.caller().patient;
        let keys = match (search.tokens("_id").next(), search.tokens("identifier").next(), bound) {
            _ if search.repeats_a_parameter() => {
                return Err(Cause::Malformed("give `_id` and `identifier` at most once each".into()));
            }
            (Some(_), Some(_), _) => &by_id & &by_identifier,
            (None, None, Some(bound)) => self.record.find_patient(bound)?.into_iter().collect(),
            (None, None, None) => return Err(Cause::Malformed("search for a Patient by `identifier` or `_id`".into())),
            _ => &by_id | &by_identifier,
        };
        let mut patients = Vec::new();
        for key in keys {
            let id = self.patient_id(key)?;
            patients.extend(optional(self.patient(key, &id, 1))?.into_iter().flatten());
        }
        Ok(patients)
    }

    /// The patient whom a search is within: the one that it names, the caller's, or that of the resource that it names.
    fn searched_patient(&mut self, search: &Search) -> Result<Option<PatientKey>> {
        if let Some(id) = &search.patient {
            return Ok(self.find_patient(id)?);
        } else if let Some(bound) = &self.record.caller().patient {
            return Ok(self.record.find_patient(bound)?);
        }
        let (named, mut patients) = (Vec::from_iter(named_numbers(search)), BTreeSet::new());
        for number in named.iter().flatten() {
            patients.extend(self.record.patient_of(*number)?);
        }
        if named.is_empty() || patients.len() > 1 {
            return Err(Cause::Malformed("a search is within one patient's record; add `patient=ID`".into()));
        }
        Ok(patients.pop_first())
    }
}

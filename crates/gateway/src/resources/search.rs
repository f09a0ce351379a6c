//! Searching within one patient's record, a page at a time.

use std::collections::BTreeSet;

use chartgate_core::Fact;
use chartgate_formats::fhir::{Search, identifier_of, patient_id, type_of};
use chartgate_store::{EntryId, Scope};
use serde_json::Value;

use super::kept::Kept;
use super::leads::{Lead, named_numbers};
use super::lines::Line;
use super::shelf::Shelf;
use super::{Cause, Outcome, Page, Resource};
use crate::access::locate;
use crate::records::Filing;
use crate::storage::{FETCHED_TOGETHER, Record, Space};
use crate::txn::prefetch;
use crate::{Error, Result};

/// With more leads than this, the matches are counted only when the search asks for it.
const COUNTED_MAX: usize = 1000;
/// Read with each page's worth, since not every lead is a match.
const LEADS_TO_SPARE: usize = 64;

/// The matches so far that come first, each with its place: one more than a page holds.
struct Sheaf<'a> {
    search: &'a Search,
    first: Vec<((i64, EntryId), Resource)>,
    total: usize,
}

impl Sheaf<'_> {
    fn consider(&mut self, entry: EntryId, resource: Resource) {
        let json = json_of(&resource);
        let place = (self.search.order(&json), entry);
        let is_match = resource.kind == "Patient" || self.search.matches(&json);
        if is_match && self.search.after.is_none_or(|after| after < place) {
            self.total += 1;
            self.first.insert(self.first.partition_point(|(other, _)| *other < place), (place, resource));
            self.first.truncate(self.search.count + 1);
        }
    }

    fn is_full_before(&self, lead: &Lead) -> bool {
        self.first.get(self.search.count).is_some_and(|(place, _)| *place < (lead.order.from, lead.entry))
    }
}

impl Shelf<'_> {
    pub fn search(&mut self, search: &Search) -> Outcome<Page> {
        let mut sheaf = Sheaf { search, first: Vec::new(), total: 0 };
        let mut is_counted = search.after.is_none();
        if search.of.name == "Patient" {
            self.patients(search)?.into_iter().for_each(|patient| sheaf.consider(patient.number, patient));
        } else if let Some(scope) = self.searched(search)? {
            let mut leads = self.leads(scope, search)?;
            leads.retain(|lead| search.after.is_none_or(|after| after < (lead.order.to, lead.entry)));
            leads.sort_unstable_by_key(|lead| (lead.order.from, lead.entry));
            let must_count = is_counted && (search.wants_total() || leads.len() <= COUNTED_MAX);
            let needed = if must_count { usize::MAX } else { search.count + LEADS_TO_SPARE };
            for leads in leads.chunks(needed.min(FETCHED_TOGETHER)) {
                if !must_count && sheaf.is_full_before(&leads[0]) {
                    is_counted = false;
                    break;
                }
                self.follow(scope, search, leads)?.into_iter().for_each(|(entry, found)| sheaf.consider(entry, found));
            }
        }
        let Sheaf { mut first, total, .. } = sheaf;
        let has_more = first.len() > search.count;
        first.truncate(search.count);
        let next = first.last().filter(|_| has_more).map(|((order, entry), _)| format!("{order}_{entry}"));
        let matches: Vec<_> = first.into_iter().map(|(_, resource)| resource).collect();
        let mut included = Vec::new();
        for resource in matches.iter().filter(|_| search.with_provenance) {
            let patient = self.name(resource.scope)?;
            for id in &resource.facts {
                let fact = Fact::get(self.view, *id)?;
                included.extend(fact.map(|fact| self.provenance(&fact, resource, &patient)).transpose()?);
            }
        }
        Ok(Page { matches, included, total: is_counted.then_some(total), next })
    }

    /// The patients whom a search names. Every parameter must name them.
    pub fn patients(&mut self, search: &Search) -> Outcome<Vec<Resource>> {
        let caller = self.access.caller.clone();
        let mut by_id = BTreeSet::new();
        for (_, id) in search.tokens("_id") {
            by_id.extend(self.locate(id)?);
        }
        let mut by_identifier = BTreeSet::new();
        for (system, value) in search.tokens("identifier") {
            by_identifier.extend(locate(self.view, &caller, &identifier_of(system.unwrap_or_default(), value))?);
        }
        let scopes = match (search.tokens("_id").next(), search.tokens("identifier").next(), &caller.patient) {
            _ if search.repeats_a_parameter() => {
                return Err(Cause::Malformed("give `_id` and `identifier` at most once each".into()));
            }
            (Some(_), Some(_), _) => &by_id & &by_identifier,
            (None, None, Some(bound)) => locate(self.view, &caller, bound)?.into_iter().collect(),
            (None, None, None) => return Err(Cause::Malformed("search for a Patient by `identifier` or `_id`".into())),
            _ => &by_id | &by_identifier,
        };
        let mut patients = Vec::new();
        for scope in scopes {
            let id = patient_id(&self.name(scope)?);
            patients.extend(found(self.patient(scope, &id, 1))?.into_iter().flatten());
        }
        Ok(patients)
    }

    /// The standing resources at some leads that the caller may read and that could match, each with its lead's entry.
    pub fn follow(&mut self, scope: Scope, search: &Search, leads: &[Lead]) -> Result<Vec<(EntryId, Resource)>> {
        let (kind, entries) = (search.of.name, || leads.iter().map(|lead| lead.entry));
        prefetch(self.view, &[Space::Patients.tag(scope, 0, 0)])?;
        let (patient, mut found) = (self.name(scope)?, Vec::new());
        let mut facts = Fact::at_each(self.view, entries())?;
        let rest = &BTreeSet::from_iter(entries()) - &facts.iter().map(|fact| fact.entry).collect();
        facts.retain(|fact| (kind == "Provenance" || type_of(&fact.record) == kind) && search.could_be(&fact.record));
        Line::expect(&mut self.index(scope), &facts)?;
        // The components of a resource that has been found need not be put together again.
        let mut shown = BTreeSet::new();
        for fact in facts.iter().filter(|fact| fact.record.is_current()) {
            if !shown.contains(&fact.id) {
                let line = Line::of(&mut self.index(scope), fact.id)?;
                let resource = self.current(&line, &patient)?;
                if kind == "Provenance" {
                    found.push((fact.entry, self.provenance(fact, &resource, &patient)?));
                } else if resource.number == line.root {
                    shown.extend(resource.facts.iter().copied());
                    found.push((fact.entry, resource));
                }
            }
        }
        let (filings, kept) = (Filing::at_each(self.view, rest.clone())?, Kept::at_each(self.view, rest)?);
        let descriptions = filings.iter().map(|filing| Space::Descriptions.tag(scope, 0, filing.id));
        let versions = kept.iter().map(|kept| Space::Versions.tag(scope, kept.id, 0));
        prefetch(self.view, &Vec::from_iter(descriptions.chain(versions)))?;
        for filing in &filings {
            found.extend(self.document(filing, 1)?.pop().map(|resource| (filing.entry, resource)));
        }
        for kept in &kept {
            found.extend(self.as_sent(kind, kept, 1)?.pop().map(|resource| (kept.entry, resource)));
        }
        found.retain(|(_, resource)| resource.body.is_some());
        Ok(found)
    }

    /// The patient whom a search is within: the one that it names, the caller's, or that of the resource that it names.
    fn searched(&mut self, search: &Search) -> Outcome<Option<Scope>> {
        let caller = self.access.caller.clone();
        if let Some(id) = &search.patient {
            return Ok(self.locate(id)?);
        } else if let Some(bound) = &caller.patient {
            return Ok(locate(self.view, &caller, bound)?);
        }
        let mut scopes = BTreeSet::new();
        let named: Vec<_> = named_numbers(search).collect();
        for number in &named {
            let entry = number.map(|number| self.view.entry(number)).transpose()?.flatten();
            if let Some(entry) = entry.filter(|entry| entry.scope != Scope::SYSTEM && entry.body.is_some())
                && self.sees(entry.scope)?
                && found(self.name(entry.scope))?.is_some()
            {
                scopes.insert(entry.scope);
            }
        }
        if named.is_empty() || scopes.len() > 1 {
            return Err(Cause::Malformed("a search is within one patient's record; add `patient=ID`".into()));
        }
        Ok(scopes.pop_first())
    }
}

pub(super) fn json_of(resource: &Resource) -> Value {
    serde_json::to_value(&resource.body).unwrap_or_default()
}

/// Nothing, in place of the error that there is no such thing.
pub(super) fn found<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::NotFound(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

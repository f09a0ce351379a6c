//! Searching within one patient's record, a page at a time.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};

use chartgate_core::Fact;
use chartgate_formats::fhir::{CLINICAL_TYPES, Search, identifier_of, patient_id};
use chartgate_store::Scope;
use serde_json::Value;

use super::kept::Kept;
use super::lines::identifier_tag;
use super::shelf::Shelf;
use super::{Cause, Line, Outcome, Page, Resource};
use crate::access::locate;
use crate::documents::Filing;
use crate::storage::{Record, Space, Span};
use crate::{Error, Result};

impl Shelf<'_> {
    pub fn search(&mut self, search: &Search) -> Outcome<Page> {
        let mut found = Vec::new();
        let mut total = 0;
        // A later page in the order of admission needs neither the resources before it nor those after.
        let comes_in_order = !search.is_sorted() && !matches!(search.of.name, "Patient" | "Provenance");
        let resume = search.after.filter(|_| comes_in_order).map(|(_, number)| number);
        let mut consider = |resource: Resource| {
            let json = json_of(&resource);
            let place = (search.order(&json), resource.number);
            let is_match = resource.kind == "Patient" || search.matches(&json);
            if is_match && search.after.is_none_or(|after| after < place) {
                total += 1;
                found.insert(found.partition_point(|(other, _)| *other < place), (place, resource));
                found.truncate(search.count + 1);
            }
            if resume.is_some() && found.len() > search.count { Break(()) } else { Continue(()) }
        };
        if search.of.name == "Patient" {
            let _ = self.patients(search)?.into_iter().try_for_each(&mut consider);
        } else if let Some(scope) = self.searched(search)? {
            self.each(scope, search, resume.unwrap_or(0), &mut consider)?;
        }
        let has_more = found.len() > search.count;
        found.truncate(search.count);
        let next = found.last().filter(|_| has_more).map(|((order, number), _)| format!("{order}_{number}"));
        let matches: Vec<_> = found.into_iter().map(|(_, resource)| resource).collect();
        let mut included = Vec::new();
        for resource in matches.iter().filter(|_| search.with_provenance) {
            let patient = self.name(resource.scope)?;
            included.extend(self.provenances(resource, &patient)?);
        }
        Ok(Page { matches, included, total: search.after.is_none().then_some(total), next })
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

    /// Visits the patient's standing resources that the caller may read and that could match, from after a number.
    pub fn each(
        &mut self,
        scope: Scope,
        search: &Search,
        after: u64,
        visit: &mut dyn FnMut(Resource) -> ControlFlow<()>,
    ) -> Result<()> {
        let (kind, patient) = (search.of.name, self.name(scope)?);
        let numbers: Vec<u64> = match kind {
            "DocumentReference" => items(Space::Documents.all(scope).first(self.view, usize::MAX)?),
            "DiagnosticReport" => items(Space::Reports.all(scope).first(self.view, usize::MAX)?),
            _ if is_indexed(search) => self.identified(scope, search)?,
            _ => Span::of(Space::Log.tag(scope, 1, 0)).entries(self.view)?,
        };
        let mut shown = BTreeSet::new();
        for number in numbers.into_iter().filter(|number| *number > after) {
            let resources = match kind {
                "DocumentReference" => Filing::get(self.view, number)?.map(|filing| self.document(&filing, 1)),
                "DiagnosticReport" => Kept::get(self.view, number)?.map(|kept| self.report(&kept, 1)),
                _ => Some(self.of_line(scope, number, kind, &patient, &mut shown)),
            };
            let readable = resources.transpose()?.into_iter().flatten().filter(|resource| resource.body.is_some());
            if readable.into_iter().try_for_each(&mut *visit).is_break() {
                break;
            }
        }
        Ok(())
    }

    /// The roots of the lines that have one of a search's identifiers, under any system.
    fn identified(&mut self, scope: Scope, search: &Search) -> Result<Vec<u64>> {
        let (mut index, mut roots) = (self.index(scope), BTreeSet::new());
        for (_, value) in search.tokens("identifier") {
            let tag = identifier_tag(&mut index, value)?;
            for fact in Fact::within(index.view, Span::of(tag))? {
                roots.insert(Line::of(&mut index, fact.id)?.root);
            }
        }
        Ok(roots.into_iter().collect())
    }

    /// `shown` has the facts that earlier resources showed, which saves putting their components together again.
    fn of_line(
        &mut self,
        scope: Scope,
        root: u64,
        kind: &str,
        patient: &str,
        shown: &mut BTreeSet<u64>,
    ) -> Result<Vec<Resource>> {
        let is_provenance = kind == "Provenance";
        let line = Line::starting_at(&mut self.index(scope), root, Some(kind).filter(|_| !is_provenance))?;
        let stands = |line: &Line| line.latest().record.is_current() && !shown.contains(&line.latest().id);
        let Some(line) = line.filter(stands) else { return Ok(Vec::new()) };
        let resource = self.current(&line, patient)?;
        shown.extend(&resource.facts);
        match resource.number == root {
            true if is_provenance => self.provenances(&resource, patient),
            true if resource.kind == kind => Ok(vec![resource]),
            _ => Ok(Vec::new()),
        }
    }

    fn provenances(&mut self, target: &Resource, patient: &str) -> Result<Vec<Resource>> {
        let mut provenances = Vec::new();
        for id in &target.facts {
            if let Some(fact) = Fact::get(self.view, *id)? {
                provenances.push(self.provenance(&fact, target, patient)?);
            }
        }
        Ok(provenances)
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
        let named: Vec<_> = search.tokens("_id").chain(search.tokens("target")).collect();
        for (_, name) in &named {
            let number = name.rsplit(['/', '-']).next().and_then(|number| number.parse().ok());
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

/// Whether the index finds its matches, so that it need not go through the patient's record.
pub(super) fn is_indexed(search: &Search) -> bool {
    let values: Vec<_> = search.tokens("identifier").map(|(_, value)| value).collect();
    CLINICAL_TYPES.contains(&search.of.name) && !values.is_empty() && !values.contains(&"")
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

fn items(rows: Vec<(chartgate_store::Tag, u64)>) -> Vec<u64> {
    rows.into_iter().map(|(tag, _)| tag.item).collect()
}

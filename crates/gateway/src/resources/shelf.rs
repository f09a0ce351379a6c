//! Reading resources and their versions, as far as one caller may see them.

use std::collections::BTreeMap;

use chartgate_core::{Caller, DocumentId, Fact, Patient, Permission, Policy, Purpose};
use chartgate_formats::fhir::{Exporter, Object, identifier_of, patient_id, type_of};
use chartgate_store::{EntryId, Scope, View};
use jiff::Timestamp;

use super::kept::Kept;
use super::lines::Line;
use super::search::found;
use super::{Access, Answer, Cause, Interaction, Outcome, Resource};
use crate::access::{fetch, require_patient, require_purpose, sees_scope};
use crate::records::{Filing, Profile, read_profile, scope_of};
use crate::storage::{AuditAction, Event, Index, Record, Space, Span, Stored};
use crate::txn::WriteTxn;
use crate::{Entity, Error, Result};

pub(super) const NO_SUCH: Error = Error::NotFound(Entity::Resource);

pub(super) struct Shelf<'a> {
    pub view: &'a mut View,
    pub access: &'a Access,
    pub policy: &'a Policy,
    pub store: &'a str,
}

/// The identifier that a FHIR id stands for, as far as the caller may know.
pub(crate) fn patient_named(view: &mut View, caller: &Caller, id: &str) -> Result<String> {
    let identifiers = match &caller.patient {
        Some(bound) => vec![caller.qualify(bound).into_owned()],
        None => {
            let entry = Index::new(view, Scope::SYSTEM).find(Space::PatientIds, &[id.as_bytes()])?;
            Profile::at_each(view, entry)?.pop().map(|found| found.record.patient.identifiers).unwrap_or_default()
        }
    };
    let is_it = |identifier: &String| patient_id(identifier) == id && caller.qualify(identifier) == identifier.as_str();
    Ok(identifiers.into_iter().find(is_it).unwrap_or_else(|| id.to_owned()))
}

impl Shelf<'_> {
    pub fn answer(&mut self, interaction: &Interaction) -> Outcome<Answer> {
        require_purpose(&self.access.caller, self.policy, self.purpose())?;
        Ok(match interaction {
            Interaction::Read { of, id, version: None } => Answer::Read(self.read(of.name, id)?),
            Interaction::Read { of, id, version: Some(wanted) } => {
                let found = self.history(of.name, id)?.into_iter().find(|found| found.version == *wanted);
                Answer::Read(found.ok_or(NO_SUCH)?)
            }
            Interaction::History { of, id } => Answer::History(self.history(of.name, id)?),
            Interaction::Search(search) => Answer::Page(self.search(search)?),
            Interaction::Create { .. } | Interaction::Update { .. } => {
                return Err(Cause::NotAllowed("a write needs a transaction".into()));
            }
        })
    }

    /// The latest version, whose body is there only if the caller may read it.
    pub fn latest(&mut self, kind: &'static str, id: &str) -> Result<Resource> {
        self.versions(kind, id, 1)?.pop().ok_or(NO_SUCH)
    }

    pub fn purpose(&self) -> Purpose {
        purpose_of(&self.access.caller, self.policy)
    }

    /// Whether the caller may see what no check has passed: old versions, files, and what is only kept.
    pub fn sees_unchecked(&self) -> bool {
        self.policy.grants(self.access.caller.role, Purpose::Display)
    }

    pub fn index(&mut self, scope: Scope) -> Index<'_> {
        Index::new(self.view, scope)
    }

    /// The scope of a patient, by their FHIR id.
    pub fn locate(&mut self, id: &str) -> Result<Option<Scope>> {
        let caller = &self.access.caller;
        let name = patient_named(self.view, caller, id)?;
        require_patient(caller, &name)?;
        scope_of(self.view, &caller.qualify(&name))
    }

    /// The identifier that a patient's id is made from for this caller.
    pub fn name(&mut self, scope: Scope) -> Result<String> {
        let caller = &self.access.caller;
        let identifier = self.visible(scope)?.identifiers.into_iter().next().ok_or(NO_SUCH)?;
        let short = caller.namespace.as_ref().and_then(|space| identifier.strip_prefix(space)?.strip_prefix('|'));
        Ok(short.filter(|short| patient_id(short) == *short).unwrap_or(&identifier).to_owned())
    }

    /// The resource that a line's latest version is part of.
    pub fn current(&mut self, line: &Line, patient: &str) -> Result<Resource> {
        let (lead, resource) = self.version(line, line.versions.len(), patient)?;
        if lead == line.root {
            return Ok(resource);
        }
        let lead = Line::of(&mut self.index(resource.scope), lead)?;
        Ok(self.version(&lead, lead.versions.len(), patient)?.1)
    }

    pub fn provenance(&mut self, fact: &Stored<Fact>, target: &Resource, patient: &str) -> Result<Resource> {
        let body = Exporter { store: self.store, patient }.provenance(&fact.record, &target.reference());
        let version = 1 + Span::of(Space::Versions.tag(fact.scope, fact.id, 0)).count(self.view)? as usize;
        let resource = self.resource("Provenance", fact, version, target.body.as_ref().map(|_| body))?;
        Ok(Resource { facts: vec![fact.id], ..resource }.stamped())
    }

    /// Newest first, and up to `limit` of them.
    pub fn versions(&mut self, kind: &'static str, id: &str, limit: usize) -> Result<Vec<Resource>> {
        let caller = &self.access.caller;
        if kind == "Patient" {
            let scope = self.locate(id)?.ok_or(NO_SUCH)?;
            return self.patient(scope, id, limit);
        } else if kind == "DocumentReference" {
            let filing =
                fetch::<Filing>(self.view, caller, id.parse::<DocumentId>().map_err(|_| NO_SUCH)?.0, Entity::Resource)?;
            return if filing.record.moved_to.is_none() { self.document(&filing, limit) } else { Err(NO_SUCH) };
        }
        let number = id.parse::<EntryId>().ok().filter(|number| number.to_string() == id).ok_or(NO_SUCH)?;
        if let Some(kept) = found(fetch::<Kept>(self.view, caller, number, Entity::Resource))? {
            return if kept.record.stands_as(kind) { self.as_sent(kind, &kept, limit) } else { Err(NO_SUCH) };
        }
        let fact = fetch::<Fact>(self.view, caller, number, Entity::Resource)?;
        let (line, patient) = (Line::of(&mut self.index(fact.scope), number)?, self.name(fact.scope)?);
        let current = self.current(&line, &patient)?;
        if kind == "Provenance" && (fact.record.is_current() || self.sees_unchecked()) && !self.hides(&fact.record)? {
            return Ok(vec![self.provenance(&fact, &current, &patient)?]);
        } else if (current.kind, current.number) != (kind, number) {
            return Err(NO_SUCH);
        }
        let earlier = (1..line.versions.len()).rev().map(|version| Ok(self.version(&line, version, &patient)?.1));
        std::iter::once(Ok(current)).chain(earlier).take(limit).collect()
    }

    pub fn patient(&mut self, scope: Scope, id: &str, limit: usize) -> Result<Vec<Resource>> {
        let (profile, patient) = (read_profile(self.view, scope)?, self.visible(scope)?);
        let caller = &self.access.caller;
        if !patient.established && caller.patient.is_none() {
            return Err(NO_SUCH);
        }
        let may_know = caller.may(Permission::FileEvidence);
        let known = if may_know { patient } else { Patient { identifiers: patient.identifiers, ..Patient::default() } };
        let built = Exporter { store: self.store, patient: id }.patient(&known);
        let named = |resource: Resource| Resource { id: id.to_owned(), number: scope.0, ..resource }.stamped();
        let mut versions = self.kept_beside("Patient", &profile, built.clone(), limit)?;
        if let Some(latest) = versions.first_mut() {
            latest.body = latest.body.take().map(|body| with_identity(body, &built, id));
        }
        Ok(versions.into_iter().map(named).collect())
    }

    pub fn document(&mut self, filing: &Stored<Filing>, limit: usize) -> Result<Vec<Resource>> {
        let (document, patient) = (&filing.record.document, self.name(filing.scope)?);
        let built = Exporter { store: self.store, patient: &patient }.document(document.id);
        let built = built.with("date", document.filed_at);
        let is_shown = self.sees_unchecked() || document.obstacles().is_empty();
        let mut versions = self.kept_beside("DocumentReference", filing, built, limit)?;
        if let Some(latest) = versions.first_mut().filter(|_| document.recalled) {
            latest.body = latest.body.take().map(|body| body.with("status", "entered-in-error"));
        }
        let named = |resource: Resource| {
            let body = resource.body.clone().filter(|_| is_shown);
            Resource { id: document.id.to_string(), number: filing.id, body, ..resource }.stamped()
        };
        Ok(versions.into_iter().map(named).collect())
    }

    pub fn resource<R>(
        &mut self,
        kind: &'static str,
        stored: &Stored<R>,
        version: usize,
        body: Option<Object>,
    ) -> Result<Resource> {
        let micros = self.view.entry(stored.entry)?.map_or(0, |entry| entry.at_micros);
        let updated = Timestamp::from_microsecond(micros).unwrap_or_default();
        let (scope, number) = (stored.scope, stored.id);
        Ok(Resource { kind, id: number.to_string(), version, updated, body, scope, number, facts: Vec::new() })
    }

    pub fn sees(&mut self, scope: Scope) -> Result<bool> {
        sees_scope(self.view, &self.access.caller, scope)
    }

    fn read(&mut self, kind: &'static str, id: &str) -> Result<Resource> {
        let resource = Some(self.latest(kind, id)?).filter(|resource| resource.body.is_some()).ok_or(NO_SUCH)?;
        self.with_files(resource)
    }

    fn history(&mut self, kind: &'static str, id: &str) -> Result<Vec<Resource>> {
        let mut versions = self.versions(kind, id, if self.sees_unchecked() { usize::MAX } else { 1 })?;
        versions.retain(|version| version.body.is_some());
        Some(versions).filter(|versions| !versions.is_empty()).ok_or(NO_SUCH)
    }

    /// Versions count from 1. With it comes the root that the resource was named after then.
    fn version(&mut self, line: &Line, version: usize, patient: &str) -> Result<(u64, Resource)> {
        let stored = line.versions.get(version - 1).ok_or(NO_SUCH)?;
        let exporter = Exporter { store: self.store, patient };
        let shown = line.show(&mut self.index(stored.scope), exporter, stored)?;
        let is_shown = match stored.record.is_current() {
            true => shown.members.iter().all(|(_, view)| view.purposes.contains(&self.purpose())),
            false => self.sees_unchecked(),
        } && !self.hides(&stored.record)?;
        let resource = self.resource(type_of(&stored.record), stored, version, is_shown.then_some(shown.body))?;
        let facts = shown.members.iter().map(|(_, view)| view.fact.id()).collect();
        Ok((shown.lead, Resource { id: line.root.to_string(), number: line.root, facts, ..resource }.stamped()))
    }

    /// Whether this version of a fact has its words from a document that the caller may not see.
    fn hides(&mut self, fact: &Fact) -> Result<bool> {
        Filing::is_hidden(self.view, &self.access.caller, fact.primary().document())
    }

    /// The patient, with only the identifiers that the caller reaches them under.
    fn visible(&mut self, scope: Scope) -> Result<Patient> {
        let (mut patient, caller) = (read_profile(self.view, scope)?.record.patient, &self.access.caller);
        patient.identifiers.retain(|name| caller.qualify(name) == name.as_str() && caller.reaches(name));
        Ok(patient)
    }
}

impl WriteTxn<'_> {
    /// Logs a read of each patient whom these resources show.
    pub(super) fn log_shown(&mut self, caller: &Caller, resources: Vec<&Resource>) -> Result<()> {
        let mut events = BTreeMap::new();
        let purpose = Some(purpose_of(caller, &self.settings.policy));
        for resource in resources.into_iter().filter(|resource| resource.body.is_some()) {
            let document = (resource.kind == "DocumentReference").then_some(DocumentId(resource.number));
            let event = || Event { purpose, document, ..self.event(AuditAction::Read, caller) };
            events.entry((resource.scope, document)).or_insert_with(event).facts.extend(&resource.facts);
        }
        events.into_iter().try_for_each(|((scope, _), event)| self.log_read(scope, caller, &event))
    }
}

fn purpose_of(caller: &Caller, policy: &Policy) -> Purpose {
    if policy.grants(caller.role, Purpose::Export) { Purpose::Export } else { Purpose::Context }
}

/// A source's Patient, with the identifiers and the birth date that the store has come to know since.
fn with_identity(sent: Object, built: &Object, id: &str) -> Object {
    let name = |identifier: &Object| {
        let [system, value] = ["system", "value"].map(|key| identifier.get::<String>(key).unwrap_or_default());
        (identifier_of(&system, &value), value)
    };
    let mut identifiers = sent.get::<Vec<Object>>("identifier").unwrap_or_default();
    let known: Vec<_> = identifiers.iter().map(name).collect();
    let is_new = |identifier: &Object| {
        let (name, value) = name(identifier);
        let repeats = |(other, its): &(String, String)| *other == name || (*other == *its && *its == value);
        name.rsplit('|').next() != Some(id) && !known.iter().any(repeats)
    };
    identifiers.extend(built.get::<Vec<Object>>("identifier").into_iter().flatten().filter(is_new));
    let born = built.get::<String>("birthDate").or_else(|| sent.get("birthDate"));
    sent.with("identifier", identifiers).with("birthDate", born)
}

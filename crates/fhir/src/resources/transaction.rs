//! Several interactions as one: all are carried out, or none is and only the refusals are recorded.

use std::collections::HashMap;

use chartgate_core::Verdict;
use chartgate_formats::fhir::{Object, Search, searched_patient};
use chartgate_gateway::views::PatientKey;
use chartgate_gateway::{Error, Gateway};
use serde_json::Value;

use super::attachments::{self, Files};
use super::model::{Answer, Draft, Interaction, Resource, Written};
use super::order::order;
use super::refusal::{Cause, NOT_FOUND, Refusal, Result, Sent, Unadmitted, optional};
use super::scopes::Access;
use super::search_candidates::{LOADED_TOGETHER, is_narrow};
use super::writer::ResourceWriter;

struct Transaction<'a, 'w> {
    writer: ResourceWriter<'a, 'w>,
    /// What each `fullUrl` has become.
    links: HashMap<&'a str, String>,
    /// A patient's resources of one type, listed once for all the conditions that the index cannot answer.
    listed: HashMap<(PatientKey, &'static str), Vec<(Value, Resource)>>,
}

pub(super) fn run(gateway: &Gateway, access: &Access, all: &[Interaction]) -> Result<Vec<Answer>, Refusal> {
    let (order, store) = (order(all)?, &gateway.store().id());
    let read_files = |(at, interaction): (usize, &Interaction)| {
        let files = interaction.draft().map(|draft| attachments::prepare(gateway, access, draft)).transpose();
        files.map(Option::unwrap_or_default).map_err(|cause| cause.at(at))
    };
    let files = all.iter().enumerate().map(read_files).collect::<Result<Vec<_>, _>>()?;
    let mut outcome = gateway.views().write(&access.caller, |record| {
        let writer = ResourceWriter { record, access, store, at: 0, filed: Vec::new() };
        let answers = Transaction { writer, links: HashMap::new(), listed: HashMap::new() }.run(all, &order, &files)?;
        // What the caller has just created tells them nothing, so it is no read.
        let read = answers.iter().filter(|answer| !matches!(answer, Answer::Written(Written { created: true, .. })));
        let disclosures = read.flat_map(Answer::disclosures).collect();
        Ok((answers, disclosures))
    });
    if let Err(Refusal { cause: Cause::Unadmitted(writes), .. }) = &mut outcome {
        writes.iter_mut().try_for_each(|write| record_refusal(gateway, access, write))?;
    }
    outcome
}

/// Decides a refused write again, alone and after the rollback, so that its entry exists. It is never admitted.
fn record_refusal(gateway: &Gateway, access: &Access, refused: &mut Unadmitted) -> Result<(), Error> {
    let recorded = gateway.views().write(&access.caller, |mut record| {
        let decision = match &refused.sent {
            Sent::Write(write) => Some(record.submit(write)?),
            Sent::Patient(patient) => record.enrol(patient)?.decision().cloned(),
        };
        // Failing rolls an admission back.
        Ok((decision.filter(|decision| decision.verdict != Verdict::Admit).ok_or(NOT_FOUND)?, Vec::new()))
    });
    if let Some(decision) = optional(recorded)? {
        (refused.decision, refused.is_recorded) = (decision, true);
    }
    Ok(())
}

impl<'a> Transaction<'a, '_> {
    fn run(mut self, all: &'a [Interaction], order: &[usize], files: &[Files]) -> Result<Vec<Answer>, Refusal> {
        let (mut answers, mut refused) = (Vec::new(), Vec::new());
        for &at in order {
            self.writer.at = at;
            match self.carry_out(&all[at], &files[at]) {
                Ok(answer) => answers.push((at, answer)),
                // The rest are still decided, so that one answer names every held write.
                Err(Cause::Unadmitted(more)) => refused.extend(more),
                Err(Cause::Failed(error @ Error::Store(_))) => return Err(error.into()),
                Err(_) if !refused.is_empty() => {}
                Err(cause) => return Err(cause.at(at)),
            }
        }
        if !refused.is_empty() {
            return Err(Refusal { at: None, cause: Cause::Unadmitted(refused) });
        }
        answers.sort_by_key(|(at, _)| *at);
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }

    fn carry_out(&mut self, interaction: &'a Interaction, files: &Files) -> Result<Answer> {
        let Some(draft) = interaction.draft() else { return self.writer.reader().answer(interaction) };
        let (kind, body) = (draft.of.name, self.with_references_resolved(draft)?);
        let (mut id, mut old, mut existing) = (None, None, None);
        match interaction {
            Interaction::Update { id: named, if_version, .. } => {
                (id, old) = (Some(named.as_str()), self.lock_for_update(kind, named)?);
                if if_version.is_some_and(|version| old.as_ref().is_none_or(|old| old.version != version)) {
                    return Err(Cause::Precondition("it has changed since that version; read it again".into()));
                }
            }
            Interaction::Create { unless: Some(search), .. } => existing = self.only_match(search, &body)?,
            _ => {}
        }
        let writer = &mut self.writer;
        let Written { mut resource, created, findings } = match (kind, existing, old) {
            (_, Some(resource), _) => Written { resource, created: false, findings: Vec::new() },
            ("Patient", ..) => writer.store_patient(body, id)?,
            ("DocumentReference", _, old) => writer.store_document(body, old.as_ref(), files)?,
            ("DiagnosticReport", _, old) => writer.store_verbatim(kind, body, old.as_ref(), files)?,
            ("Observation", _, old) if writer.gives_no_fact(&body, old.as_ref())? => {
                writer.store_verbatim(kind, body, old.as_ref(), files)?
            }
            (_, _, Some(old)) => writer.update_clinical(body, old)?,
            (_, _, None) => writer.create_clinical(kind, body)?,
        };
        self.links.extend(draft.full_url.as_deref().map(|url| (url, resource.reference())));
        if let Some(listed) = self.listed.get_mut(&(resource.patient, resource.kind)) {
            listed.retain(|(_, other)| other.number != resource.number);
            listed.push((resource.json(), resource.clone()));
        }
        if !writer.access.scopes.allow(resource.kind, 'r') || writer.record.reader().require_reading().is_err() {
            resource.body = None;
        }
        Ok(Answer::Written(Written { resource, created, findings }))
    }

    /// The latest version of what an update names. Only a Patient can be made by one.
    fn lock_for_update(&mut self, kind: &'static str, id: &str) -> Result<Option<Resource>> {
        self.writer.record.reader().require_reading()?;
        let Some(unlocked) = optional(self.writer.reader().latest(kind, id))? else {
            return match kind {
                "Patient" => Ok(None),
                _ => Err(Cause::NotAllowed(format!("there is no {kind}/{id}, and the server chooses ids; POST it"))),
            };
        };
        self.writer.record.lock(unlocked.patient)?;
        Ok(Some(self.writer.reader().latest(kind, id)?))
    }

    /// Resolves a draft's references to other entries, and its conditional references to patients.
    fn with_references_resolved(&mut self, draft: &Draft) -> Result<Object> {
        let mut links = HashMap::new();
        for target in &draft.references {
            if let Some(link) = self.links.get(target.as_str()) {
                links.insert(target.as_str(), link.clone());
            } else if let Some(query) = target.strip_prefix("Patient?") {
                let identifier = searched_patient(query)
                    .ok_or_else(|| Cause::Malformed("only Patient?identifier=SYSTEM|VALUE is resolved".into()))?;
                let mut reader = self.writer.reader();
                let patient = reader.record.search_patient(&identifier)?;
                let patient = patient.ok_or_else(|| Cause::Precondition(format!("no patient matches {target}")))?;
                links.insert(target, format!("Patient/{}", reader.patient_id(patient)?));
            }
        }
        let mut relink = |reference: Object, target: &str| match links.get(target) {
            Some(link) => reference.with("reference", link),
            None => reference,
        };
        Ok(if links.is_empty() { draft.body.clone() } else { draft.body.clone().relinked(&mut relink) })
    }

    /// What a conditional create finds.
    fn only_match(&mut self, search: &Search, body: &Object) -> Result<Option<Resource>> {
        self.writer.record.reader().require_reading()?;
        let mut matches = match search.of.name {
            _ if !search.has_criteria() => return Err(Cause::Malformed("the condition is empty".into())),
            "Patient" => match self.writer.reader().patients(search)? {
                // Another writer may be making them.
                none if none.is_empty() => {
                    self.writer.record.lock_patient_list()?;
                    self.writer.reader().patients(search)?
                }
                found => found,
            },
            _ => self.matches_for_subject(search, body)?,
        };
        match matches.len() {
            0 | 1 => Ok(matches.pop()),
            _ => Err(Cause::Precondition("several resources meet the condition".into())),
        }
    }

    /// Up to two matches among the resources of the patient whom `body` is about.
    fn matches_for_subject(&mut self, search: &Search, body: &Object) -> Result<Vec<Resource>> {
        let subject = self.writer.subject(body)?;
        let Some(patient) = self.writer.record.lock_patient(&subject)? else { return Ok(Vec::new()) };
        let named = search.patient.as_ref().map(|id| self.writer.reader().find_patient(id)).transpose()?;
        if named.is_some_and(|named| named != Some(patient)) {
            return Err(Cause::Malformed("the condition names another patient than the resource".into()));
        }
        let first_two = |listed: &[(Value, Resource)]| {
            listed.iter().filter(|(json, _)| search.matches(json)).take(2).map(|(_, found)| found.clone()).collect()
        };
        if is_narrow(search) {
            return Ok(first_two(&self.list(patient, search)?));
        }
        let key = (patient, search.of.name);
        if !self.listed.contains_key(&key) {
            let unfiltered = Search::parse(search.of, &[]).map_err(|error| Cause::Malformed(error.to_string()))?;
            let everything = self.list(patient, &unfiltered)?;
            self.listed.insert(key, everything);
        }
        Ok(first_two(&self.listed[&key]))
    }

    fn list(&mut self, patient: PatientKey, search: &Search) -> Result<Vec<(Value, Resource)>> {
        let (mut reader, mut listed) = (self.writer.reader(), Vec::new());
        for chunk in reader.candidates(patient, search)?.chunks(LOADED_TOGETHER) {
            listed.extend(reader.load(patient, search, chunk)?.into_iter().map(|(_, found)| (found.json(), found)));
        }
        Ok(listed)
    }
}

//! Several interactions as one: all are carried out, or none is and only the refusals are recorded.

use std::collections::{BTreeSet, HashMap};

use base64::prelude::{BASE64_STANDARD, Engine};
use chartgate_core::{Decision, DocumentId, Finding, Permission, Verdict, Write};
use chartgate_formats::fhir::{Object, Search, Served, searched_patient};
use chartgate_store::Scope;
use serde_json::Value;

use super::kept::with_attachments;
use super::leads::is_narrow;
use super::search::{found, json_of};
use super::shelf::Shelf;
use super::{Access, Answer, Cause, Draft, Interaction, Outcome, Refusal, Resource, Sent, Unadmitted};
use crate::access::{locate, require, require_purpose};
use crate::pipeline::submit_write;
use crate::services::documents::{Prepared, Upload};
use crate::services::writes::{Import, enrol};
use crate::storage::FETCHED_TOGETHER;
use crate::txn::WriteTxn;
use crate::{Entity, Error, Gateway, Result};

/// One interaction's turn, with what the earlier ones have left.
pub(super) struct Step<'a, 'w> {
    pub work: &'a mut WriteTxn<'w>,
    pub access: &'a Access,
    at: usize,
    /// The documents that this transaction has filed.
    pub filed: Vec<DocumentId>,
    /// What each `fullUrl` has become.
    links: HashMap<&'a str, String>,
    /// A patient's resources of one type, listed once for all the conditions that the index cannot answer.
    listed: HashMap<(Scope, &'static str), Vec<(Value, Resource)>>,
}

pub(super) struct Stored {
    pub resource: Resource,
    pub created: bool,
    pub findings: Vec<Finding>,
}

/// For each attachment of a resource, its file if it has data.
type Files = Vec<Option<Prepared>>;

impl Gateway {
    pub(super) fn transact_resources(&self, access: &Access, all: &[Interaction]) -> Result<Vec<Answer>, Refusal> {
        let order = order(all)?;
        let read_files = |(at, interaction): (usize, &Interaction)| {
            let files = interaction.draft().map(|draft| self.files(access, draft)).transpose();
            files.map(Option::unwrap_or_default).map_err(|cause| cause.at(at))
        };
        let files = all.iter().enumerate().map(read_files).collect::<Result<Vec<_>, _>>()?;
        let mut refusal = None;
        let outcome = self.backend.write(&access.caller, |work| {
            let (at, filed, links, listed) = Default::default();
            refusal = None;
            Step { work, access, at, filed, links, listed }.run(all, &order, &files).map_err(|refused| match refused {
                Refusal { cause: Cause::Failed(Error::Store(error)), .. } => error.into(),
                refused => {
                    refusal = Some(refused);
                    Error::invalid("the transaction is refused")
                }
            })
        });
        let Some(mut refusal) = refusal else { return Ok(outcome?) };
        if let Cause::Unadmitted(writes) = &mut refusal.cause {
            writes.iter_mut().try_for_each(|write| self.record_refusal(access, write))?;
        }
        Err(refusal)
    }

    /// Reads attachments outside the transaction.
    fn files(&self, access: &Access, draft: &Draft) -> Outcome<Files> {
        require(&access.caller, Permission::Write)?;
        let mut attachments = Vec::new();
        if matches!(draft.of.name, "DocumentReference" | "DiagnosticReport") {
            with_attachments(draft.body.clone(), &mut |attachment| {
                attachments.push(attachment);
                Object::default()
            });
        }
        let read = |attachment: &Object| {
            let Some(data) = attachment.get::<String>("data") else { return Ok(None) };
            let bytes = BASE64_STANDARD.decode(data.split_ascii_whitespace().collect::<String>());
            let bytes = bytes.map_err(|_| Cause::Malformed("an attachment's data is not Base64".into()))?;
            Ok(Some(self.documents().prepare(Upload { bytes, name: attachment.get("title"), ..Upload::default() })?))
        };
        attachments.iter().map(read).collect()
    }

    /// Decides a refused write again, alone and after the rollback, so that its entry exists. It is never admitted.
    fn record_refusal(&self, access: &Access, refused: &mut Unadmitted) -> Result<()> {
        let caller = &access.caller;
        let recorded = self.backend.write(caller, |work| {
            let decision = match &refused.sent {
                Sent::Write(write) => Some(submit_write(work, caller, write)?),
                Sent::Patient(patient) => {
                    enrol(work, &mut Import::new((**caller).clone()), patient)?.decision().cloned()
                }
            };
            decision
                .filter(|decision| decision.verdict != Verdict::Admit)
                .ok_or(Error::NotFound(Entity::Custom("refusal")))
        });
        if let Some(decision) = found(recorded)? {
            (refused.decision, refused.is_recorded) = (decision, true);
        }
        Ok(())
    }
}

impl<'a> Step<'a, '_> {
    pub fn shelf(&mut self) -> Shelf<'_> {
        let settings = &self.work.settings;
        Shelf { view: self.work.store, access: self.access, policy: &settings.policy, store: &settings.store_id }
    }

    pub fn store(&self) -> &str {
        &self.work.settings.store_id
    }

    pub fn unadmitted(&self, decision: Decision, sent: Sent) -> Cause {
        Cause::Unadmitted(vec![self.refused(decision, sent)])
    }

    pub fn refused(&self, decision: Decision, mut sent: Sent) -> Unadmitted {
        // A document of this transaction is rolled back, and its number will be given to something else.
        if let Sent::Write(write) = &mut sent
            && self.filed.iter().any(|id| Some(id.to_string()) == write.document)
        {
            **write = Write { document: Some("filed in a refused transaction".into()), ..(**write).clone() };
        }
        Unadmitted { at: self.at, decision, is_recorded: false, sent }
    }

    fn run(mut self, all: &'a [Interaction], order: &[usize], files: &[Files]) -> Result<Vec<Answer>, Refusal> {
        let (mut answers, mut refused) = (Vec::new(), Vec::new());
        for &at in order {
            self.at = at;
            match self.take(&all[at], &files[at]) {
                Ok(answer) => answers.push((at, answer)),
                // The rest are still decided, so that one answer names every held write.
                Err(Cause::Unadmitted(more)) => refused.extend(more),
                Err(cause @ Cause::Failed(Error::Store(_))) => return Err(cause.at(at)),
                Err(_) if !refused.is_empty() => {}
                Err(cause) => return Err(cause.at(at)),
            }
        }
        if !refused.is_empty() {
            return Err(Refusal { at: None, cause: Cause::Unadmitted(refused) });
        }
        answers.sort_by_key(|(at, _)| *at);
        let read = answers.iter().filter(|(_, answer)| !matches!(answer, Answer::Stored { created: true, .. }));
        self.work.log_shown(&self.access.caller, read.flat_map(|(_, answer)| answer.resources()).collect())?;
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }

    fn take(&mut self, interaction: &'a Interaction, files: &Files) -> Outcome<Answer> {
        let Some(draft) = interaction.draft() else { return self.shelf().answer(interaction) };
        let (kind, body) = (draft.of.name, self.linked(draft)?);
        let (mut id, mut old, mut existing) = (None, None, None);
        match interaction {
            Interaction::Update { id: named, if_version, .. } => {
                (id, old) = (Some(named.as_str()), self.updated(kind, named)?);
                if if_version.is_some_and(|version| old.as_ref().is_none_or(|old| old.version != version)) {
                    return Err(Cause::Precondition("it has changed since that version; read it again".into()));
                }
            }
            Interaction::Create { unless: Some(search), .. } => existing = self.only_match(search, &body)?,
            _ => {}
        }
        let Stored { mut resource, created, findings } = match (kind, existing, old) {
            (_, Some(resource), _) => Stored { resource, created: false, findings: Vec::new() },
            ("Patient", ..) => self.store_patient(body, id)?,
            ("DocumentReference", _, old) => self.store_document(body, old.as_ref(), files)?,
            ("DiagnosticReport", _, old) => self.store_as_sent(kind, body, old.as_ref(), files)?,
            ("Observation", _, old) if self.is_only_kept(&body, old.as_ref())? => {
                self.store_as_sent(kind, body, old.as_ref(), files)?
            }
            (_, _, Some(old)) => self.update_clinical(body, old)?,
            (_, _, None) => self.create_clinical(kind, body)?,
        };
        self.links.extend(draft.full_url.as_deref().map(|url| (url, resource.reference())));
        if let Some(listed) = self.listed.get_mut(&(resource.scope, resource.kind)) {
            listed.retain(|(_, other)| other.number != resource.number);
            listed.push((json_of(&resource), resource.clone()));
        }
        let shelf = self.shelf();
        if !shelf.access.scopes.allow(resource.kind, 'r')
            || !shelf.policy.grants(shelf.access.caller.role, shelf.purpose())
        {
            resource.body = None;
        }
        Ok(Answer::Stored { resource, created, findings })
    }

    /// The resource, with its references to other entries and its conditional ones to patients resolved.
    fn linked(&mut self, draft: &Draft) -> Outcome<Object> {
        let mut links = HashMap::new();
        for target in &draft.references {
            if let Some(link) = self.links.get(target.as_str()) {
                links.insert(target.as_str(), link.clone());
            } else if let Some(query) = target.strip_prefix("Patient?") {
                let identifier = searched_patient(query)
                    .ok_or_else(|| Cause::Malformed("only Patient?identifier=SYSTEM|VALUE is resolved".into()))?;
                let scope = locate(self.work.store, &self.access.caller, &identifier)?
                    .ok_or_else(|| Cause::Precondition(format!("no patient matches {target}")))?;
                let id = chartgate_formats::fhir::patient_id(&self.shelf().name(scope)?);
                links.insert(target, format!("Patient/{id}"));
            }
        }
        let mut relink = |reference: Object, target: &str| match links.get(target) {
            Some(link) => reference.with("reference", link),
            None => reference,
        };
        Ok(if links.is_empty() { draft.body.clone() } else { draft.body.clone().relinked(&mut relink) })
    }

    fn list(&mut self, scope: Scope, search: &Search) -> Result<Vec<(Value, Resource)>> {
        let (mut shelf, mut listed) = (self.shelf(), Vec::new());
        for leads in shelf.leads(scope, search)?.chunks(FETCHED_TOGETHER) {
            listed.extend(shelf.follow(scope, search, leads)?.into_iter().map(|(_, found)| (json_of(&found), found)));
        }
        Ok(listed)
    }

    /// What a conditional create finds among the resources of its own patient.
    fn only_match(&mut self, search: &Search, body: &Object) -> Outcome<Option<Resource>> {
        let shelf = self.shelf();
        require_purpose(&shelf.access.caller, shelf.policy, shelf.purpose())?;
        let mut matches = match search.of {
            _ if !search.has_criteria() => return Err(Cause::Malformed("the condition is empty".into())),
            Served { name: "Patient", .. } => match self.shelf().patients(search)? {
                // Another writer may be making them.
                none if none.is_empty() => {
                    self.work.store.lock(&[Scope::SYSTEM]).map_err(Error::from)?;
                    self.shelf().patients(search)?
                }
                found => found,
            },
            Served { name: kind, .. } => {
                let (patient, caller) = (self.subject(body)?, self.access.caller.clone());
                if caller.reaches(&patient) {
                    self.work.scope_or_absence(&caller.qualify(&patient))?;
                }
                let Some(scope) = found(self.work.locate(&caller, &patient))? else { return Ok(None) };
                let named = search.patient.as_ref().map(|id| self.shelf().locate(id)).transpose()?;
                if named.is_some_and(|named| named != Some(scope)) {
                    return Err(Cause::Malformed("the condition names another patient than the resource".into()));
                }
                let is_whole = !is_narrow(search);
                let everything = Search::parse(search.of, &[]).map_err(Cause::Malformed)?;
                let kept = is_whole.then(|| self.listed.remove(&(scope, *kind))).flatten();
                let listed = kept.map_or_else(|| self.list(scope, if is_whole { &everything } else { search }), Ok)?;
                let matches = listed.iter().filter(|(json, _)| search.matches(json)).take(2);
                let matches = matches.map(|(_, found)| found.clone()).collect();
                self.listed.extend(is_whole.then_some(((scope, *kind), listed)));
                matches
            }
        };
        match matches.len() {
            0 | 1 => Ok(matches.pop()),
            _ => Err(Cause::Precondition("several resources meet the condition".into())),
        }
    }
}

/// Writes come before reads, and each after the entries that it refers to.
fn order(all: &[Interaction]) -> Result<Vec<usize>, Refusal> {
    let (mut urls, mut updated) = (HashMap::new(), BTreeSet::new());
    for (at, interaction) in all.iter().enumerate() {
        let url = interaction.draft().and_then(|draft| draft.full_url.as_deref());
        let is_repeated = url.is_some_and(|url| urls.insert(url, at).is_some())
            || matches!(interaction, Interaction::Update { draft, id, .. } if !updated.insert((draft.of.name, id)));
        if is_repeated {
            return Err(Cause::Malformed("the transaction writes this resource twice".into()).at(at));
        }
    }
    let needs = |draft: &Draft| draft.references.iter().filter_map(|url| urls.get(url.as_str()).copied()).collect();
    let needs: Vec<Vec<usize>> = all.iter().map(|it| it.draft().map(needs).unwrap_or_default()).collect();
    let (mut waiting, reads): (Vec<usize>, Vec<usize>) = (0..all.len()).partition(|at| all[*at].draft().is_some());
    // Conditional references name patients too.
    waiting.sort_by_key(|at| all[*at].draft().is_some_and(|draft| draft.of.name != "Patient"));
    let (mut order, mut is_done) = (Vec::new(), vec![false; all.len()]);
    while let Some(&first) = waiting.first() {
        let before = order.len();
        waiting.retain(|&at| {
            is_done[at] = needs[at].iter().all(|&other| other == at || is_done[other]);
            order.extend(is_done[at].then_some(at));
            !is_done[at]
        });
        if order.len() == before {
            return Err(Cause::Malformed("its references to other entries run in a circle".into()).at(first));
        }
    }
    order.extend(reads);
    Ok(order)
}

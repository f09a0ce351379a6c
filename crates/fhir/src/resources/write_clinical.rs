//! Clinical resources as writes, which take the same path as any other.

use std::collections::BTreeSet;

use chartgate_core::{DocumentId, Effect, Fact, FactId, Finding, Status, Verdict, Write, codes};
use chartgate_formats::Item;
use chartgate_formats::fhir::{Directory, Object, Setting, cited_document, has_no_value, labels, unstamped};
use chartgate_gateway::views::PatientKey;

use super::model::{Resource, Written};
use super::refusal::{Cause, NOT_FOUND, Result, Sent, optional};
use super::writer::ResourceWriter;

/// What admitting a resource's writes came to.
#[derive(Default)]
struct Admissions {
    facts: Vec<FactId>,
    findings: Vec<Finding>,
    is_new: bool,
}

impl ResourceWriter<'_, '_> {
    pub fn create_clinical(&mut self, kind: &str, body: Object) -> Result<Written> {
        let writes = self.writes(&unstamped(body, None))?;
        let admitted = self.admit(kind, writes, false)?;
        self.written(admitted)
    }

    pub fn update_clinical(&mut self, body: Object, old: Resource) -> Result<Written> {
        let mut facts = self.record.facts_to_replace(old.patient, &old.facts)?;
        let plain = unstamped(body.clone(), Some(self.store));
        let mut writes = self.writes(&plain)?;
        let caller = &self.access.caller;
        for write in &writes {
            if caller.reaches(&write.patient) && self.record.reader().find_patient(&write.patient)? != Some(old.patient)
            {
                let advice = "a resource's patient never changes; mark it entered-in-error, and create another";
                return Err(Cause::invalid(advice));
            }
        }
        let says_the_same =
            writes.len() == facts.len() && writes.iter().all(|write| facts.iter().any(|fact| says(fact, write)));
        let shown = Resource { body: old.body.clone().map(|body| unstamped(body, Some(self.store))), ..old.clone() };
        if says_the_same && shown.json() == serde_json::to_value(&plain).unwrap_or_default() {
            return Ok(Written { resource: old, created: false, findings: Vec::new() });
        }
        // Sending back another source's values, as they were read from here, must not make them the sender's.
        let is_anothers = facts.iter().any(|fact| fact.primary().source != caller.source);
        let echo = labels(&body).exported_by.filter(|_| says_the_same && is_anothers);
        let is_single = writes.len() == 1 && facts.len() == 1;
        for write in &mut writes {
            let earlier =
                facts.iter().position(|fact| is_single || is_same_part(fact, write)).map(|at| facts.remove(at));
            let own = earlier.as_ref().filter(|fact| fact.primary().source == caller.source);
            write.record = own.and_then(|fact| fact.write().record.clone());
            write.replaces = earlier.as_ref().map(Fact::id);
            write.exported_by = echo.clone().or(write.exported_by.take());
        }
        if let Some(dropped) = facts.first() {
            let name = dropped.content().name();
            let advice =
                format!("the update leaves out {name}; mark the resource entered-in-error, and create another");
            return Err(Cause::invalid(advice));
        }
        let admitted = self.admit(old.kind, writes, true)?;
        self.written(Admissions { is_new: false, ..admitted })
    }

    /// Whether an Observation is stored verbatim, since it has no value to record and takes none back.
    pub fn gives_no_fact(&mut self, body: &Object, old: Option<&Resource>) -> Result<bool> {
        let is_empty = has_no_value(&body.to_string());
        match old {
            Some(old) if old.facts.is_empty() && !is_empty => Err(Cause::invalid(
                "it had no value, and cannot gain one; POST the result, and mark this one entered-in-error",
            )),
            Some(old) => Ok(old.facts.is_empty()),
            None if !is_empty || !self.is_vouched_for(body, None) => Ok(false),
            None => {
                let caller = &self.access.caller;
                for write in self.items(&unstamped(body.clone(), None))?.iter().flatten() {
                    if !caller.reaches(&write.patient) || self.record.has_fact_to_negate(write)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
        }
    }

    /// Decides the Observations that a report contains.
    pub fn store_contained(&mut self, report: &Object, id: u64, is_update: bool) -> Result<Vec<Finding>> {
        // Set apart from the ids that the same source's own files use.
        let report = unstamped(report.clone(), Some(self.store)).with("id", format!("kept-{id}"));
        let (caller, mut writes) = (&self.access.caller, Vec::new());
        for write in self.items(&report.without("presentedForm"))?.into_iter().flatten() {
            let takes_nothing_back = write.status() == Status::EnteredInError
                && caller.reaches(&write.patient)
                && !self.record.has_fact_to_negate(&write)?;
            writes.extend((!takes_nothing_back).then_some(write));
        }
        if !writes.is_empty() {
            self.access.scopes.require("Observation", if is_update { 'u' } else { 'c' })?;
        }
        Ok(self.admit("Observation", writes, is_update)?.findings)
    }

    /// Asks a reviewer to withdraw each result of a report that was entered in error. A sound report may list it too.
    pub fn propose_withdrawals(&mut self, report: &Object, patient: PatientKey) -> Result<Vec<Finding>> {
        let (mut listed, mut seen, mut findings) = (members(report, "result"), BTreeSet::new(), Vec::new());
        while let Some(id) = listed.pop() {
            let Some(result) = optional(self.reader().latest("Observation", &id))? else { continue };
            if result.patient != patient || !seen.insert(result.number) {
                continue;
            }
            listed.extend(result.body.iter().flat_map(|panel| members(panel, "hasMember")));
            for fact in self.record.facts_to_replace(patient, &result.facts)?.into_iter().filter(Fact::is_current) {
                let id = fact.id();
                self.access.scopes.require("Observation", 'u')?;
                let withdrawal = Write {
                    status: Some(Status::EnteredInError),
                    replaces: Some(id),
                    unclear: vec!["its source says that the report which lists it was entered in error".into()],
                    ..Write::new(self.subject(report)?, fact.content().clone())
                };
                let decision = self.record.submit(&withdrawal)?;
                let message = format!("the withdrawal of fact {id} waits for a reviewer, as entry {}", decision.entry);
                let first = decision.findings.into_iter().next();
                findings.extend(first.map(|first| Finding { message, effect: Effect::Note, ..first }));
            }
        }
        Ok(findings)
    }

    /// The store's name for the patient whom a resource is about.
    pub fn subject(&mut self, body: &Object) -> Result<String> {
        let subject = body.get::<Object>("subject").or_else(|| body.get("patient"));
        let stand_in = Object::resource("Condition", "subject")
            .with("subject", subject)
            .with("contained", body.get::<Vec<Object>>("contained"))
            .with("code", Object::default().with("text", "subject"));
        Ok(self.writes(&stand_in)?.remove(0).patient)
    }

    /// A resource's writes. Fails if it gives none.
    fn writes(&mut self, body: &Object) -> Result<Vec<Write>> {
        let (writes, skipped): (Vec<_>, Vec<_>) = self.items(body)?.into_iter().partition(Result::is_ok);
        match skipped.into_iter().find_map(Result::err) {
            Some(why) if writes.is_empty() => Err(Cause::invalid(format!("it gives no fact to record: {why}"))),
            _ => Ok(writes.into_iter().flatten().collect()),
        }
    }

    /// Each write in a resource, or why a part of it gives none.
    fn items(&mut self, body: &Object) -> Result<Vec<Result<Write, String>>> {
        let caller = &self.access.caller;
        let mut directory = Directory::new(self.record.reader().policy().feeds.test_data);
        let subject = body.get::<Object>("subject").or_else(|| body.get("patient"));
        let target = subject.as_ref().and_then(|subject| subject.get::<String>("reference"));
        let target = target.as_deref().map(|target| target.split_once("/_history/").map_or(target, |(start, _)| start));
        let is_unnamed =
            subject.as_ref().map_or(caller.patient.is_none(), |it| it.get::<Object>("identifier").is_none());
        match target.map(|target| (target, target.strip_prefix("Patient/"))) {
            Some((target, Some(id))) => directory.learn_patient(target, self.record.reader().identifier_for(id)?),
            Some((target, None)) if !target.starts_with('#') => {
                return Err(Cause::invalid("its subject must be a patient on this server, as Patient/ID"));
            }
            None if is_unnamed => return Err(Cause::invalid("it names no patient; give its subject as Patient/ID")),
            _ => {}
        }
        let json = body.to_string();
        // An authoritative source's reference to a document on its own server cites nothing here.
        let document = cited_document(&json).filter(|id| id.parse::<DocumentId>().is_ok() || !caller.has_authority());
        let setting = Setting { patient: caller.patient.as_deref(), ..Setting::default() };
        let item = |(_, item)| match item {
            // With no `id`, a resource that comes again is compared with the record as it stands by then.
            Item::Write(write) | Item::Negation(write) => {
                Ok(Ok(Write { id: None, document: document.clone(), ..write.into_parts().0 }))
            }
            Item::Skip(why) => Ok(Err(why)),
            Item::Error(why) => Err(Cause::Malformed(why)),
            Item::Patient(_) | Item::Document(_) | Item::Update(_) => {
                Ok(Err("it is not a clinical resource".to_owned()))
            }
        };
        directory.read(&json, &setting).into_iter().map(item).collect()
    }

    fn admit(&mut self, kind: &str, writes: Vec<Write>, is_update: bool) -> Result<Admissions> {
        let (mut admitted, mut refused) = (Admissions::default(), Vec::new());
        for write in writes {
            let decision = self.record.submit(&write)?;
            if decision.verdict != Verdict::Admit {
                refused.push(self.unadmitted(decision, Sent::Write(Box::new(write))));
                continue;
            }
            let replaces = decision.findings.iter().any(|it| it.is(&codes::SUPERSEDES) || it.is(&codes::RETRACTS));
            if replaces && !is_update {
                self.access.scopes.require(kind, 'u')?;
            }
            admitted.is_new |= !decision.repeated && !replaces;
            admitted.facts.extend(decision.fact);
            admitted.findings.extend(decision.findings);
        }
        if refused.is_empty() { Ok(admitted) } else { Err(Cause::Unadmitted(refused)) }
    }

    fn written(&mut self, Admissions { facts, findings, is_new }: Admissions) -> Result<Written> {
        let resource = self.reader().showing(*facts.first().ok_or(NOT_FOUND)?)?;
        Ok(Written { resource, created: is_new, findings })
    }
}

/// The ids of the Observations on this server that an element refers to.
fn members(resource: &Object, element: &str) -> Vec<String> {
    let references = resource.get::<Vec<Object>>(element).into_iter().flatten();
    let id = |target: String| Some(target.strip_prefix("Observation/")?.split('/').next()?.to_owned());
    references.filter_map(|reference| reference.get("reference").and_then(id)).collect()
}

fn says(fact: &Fact, write: &Write) -> bool {
    let status = if fact.is_current() { fact.write().status() } else { Status::EnteredInError };
    *fact.content() == write.content && status == write.status()
}

/// Whether a write is the next version of this component.
fn is_same_part(fact: &Fact, write: &Write) -> bool {
    let code = |write: &Write| write.content.lab().and_then(|claim| claim.loinc.clone());
    match code(fact.write()).zip(code(write)) {
        Some((earlier, later)) => earlier == later,
        None => fact.content().name() == write.content.name(),
    }
}

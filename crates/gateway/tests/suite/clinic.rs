//! A throwaway gateway, and short ways to write to it. All patients are synthetic.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chartgate_core::{Caller, Decision, DocumentId, FactView, Purpose, Role, Verdict, Write};
use chartgate_gateway::{Action, Filed, FilingOptions, Gateway, Grant, Item, Review, Upload};
use chartgate_reader::Reader;
use chartgate_store::testing::Scratch;
use serde_json::{Value, json};

pub struct Clinic {
    pub gateway: Gateway,
    pub scratch: Scratch,
    pub operator: Caller,
    pub feed: Arc<Caller>,
    pub reviewer: Arc<Caller>,
}

impl Clinic {
    pub fn new() -> Self {
        Self::on(Scratch::new().unwrap())
    }

    pub fn on(scratch: Scratch) -> Self {
        let gateway = Gateway::open(&scratch.config, Reader::in_process()).unwrap();
        let [feed, reviewer] = [("lab", Role::Authoritative), ("desk", Role::Reviewer)]
            .map(|(name, role)| sign_in(&gateway, &Grant::new(name, role)));
        Self { gateway, scratch, operator: Caller::operator(), feed, reviewer }
    }

    /// Another process's handle on the same store.
    pub fn second_gateway(&self) -> Gateway {
        Gateway::open(&self.scratch.config, Reader::in_process()).unwrap()
    }

    /// Returns the file.
    pub fn back_up(&self, name: &str) -> PathBuf {
        let path = self.scratch.folder().join(name);
        self.gateway.store().backup(&path, None).unwrap();
        path
    }

    pub fn restore(&self, backup: &Path) {
        Gateway::restore(&self.scratch.config, backup, None, Reader::in_process()).unwrap();
    }

    pub fn caller(&self, source: &str, role: Role) -> Arc<Caller> {
        sign_in(&self.gateway, &Grant::new(source, role))
    }

    pub fn agent(&self, patient: &str) -> Arc<Caller> {
        sign_in(&self.gateway, &Grant::new("agent", Role::Untrusted).bound_to(patient))
    }

    pub fn send(&self, caller: &Caller, fields: Value) -> Decision {
        self.gateway.submit_one(caller, &write(fields)).unwrap()
    }

    /// Sends from the authoritative feed, and returns the fact.
    #[track_caller]
    pub fn admit(&self, fields: Value) -> u64 {
        let decision = self.send(&self.feed, fields);
        assert_eq!(decision.verdict, Verdict::Admit, "{decision:?}");
        decision.fact.unwrap()
    }

    pub fn file_as(&self, caller: &Caller, patient: &str, text: &str, extract: bool) -> Filed {
        let prepared = self.gateway.prepare(Upload { bytes: text.into(), ..Upload::default() }).unwrap();
        self.gateway.file(caller, patient, &prepared, FilingOptions { extract, ..FilingOptions::default() }).unwrap()
    }

    pub fn file(&self, text: &str) -> Filed {
        self.file_as(&self.operator, "ana", text, true)
    }

    pub fn views(&self, patient: &str, purpose: Purpose) -> Vec<FactView> {
        self.gateway.all_facts(&self.operator, patient, purpose).unwrap().facts
    }

    /// Ana's facts for a purpose, as `Sodium 139 mmol/L`.
    pub fn facts(&self, purpose: Purpose) -> Vec<String> {
        self.views("ana", purpose).iter().map(|view| view.fact.content().to_string()).collect()
    }

    pub fn shown(&self) -> Vec<String> {
        self.facts(Purpose::Display)
    }

    pub fn queue(&self, patient: &str) -> Vec<Item> {
        self.gateway.reviews().queue(&self.operator, Some(patient), None, 10_000).unwrap().items
    }

    pub fn review(&self, entry: u64, action: Action, reason: Option<&str>) -> chartgate_gateway::Result<Decision> {
        self.gateway.reviews().decide(&self.reviewer, &Review { entry, action, reason: reason.map(str::to_owned) })
    }

    /// Corrects some of a fact's fields, as its page in the workspace does.
    pub fn amend(&self, fact: u64, changes: &[(&str, &str)]) -> chartgate_gateway::Result<u64> {
        let old = self.gateway.ledger().why(&self.operator, fact)?.fact.fact;
        let document = old.primary().document().map(String::from);
        let same = Write { replaces: Some(fact), document, ..Write::new(&old.write().patient, old.content().clone()) };
        Ok(self
            .gateway
            .reviews()
            .enter(&self.reviewer, &same.with_fields(changes)?, None, Some("checked"))?
            .fact
            .unwrap())
    }

    pub fn withdraw(&self, fact: u64) {
        self.amend(fact, &[("status", "entered-in-error"), ("document", "")]).unwrap();
    }

    pub fn recall_document(&self, document: DocumentId) {
        self.gateway.removals().recall(&self.operator, &chartgate_gateway::Recall::Document(document), true).unwrap();
    }

    /// What Audit lists as reviewers' decisions, oldest first.
    pub fn decisions(&self) -> Vec<String> {
        let events = self
            .gateway
            .ledger()
            .audit(&self.operator, None, None, 1000)
            .unwrap()
            .into_iter()
            .filter_map(|line| line.event);
        events.rev().filter(|event| event.is_reviewers_decision()).map(|event| event.title().into_owned()).collect()
    }

    pub fn set_policy(&self, text: &str) {
        self.gateway.settings().load_policy(&self.operator, text).unwrap();
    }

    #[track_caller]
    pub fn assert_verifies(&self) {
        let verification = self.gateway.ledger().verify(&self.operator, None).unwrap();
        assert!(verification.is_sound(), "{:?}", verification.problems);
    }
}

pub fn sign_in(gateway: &Gateway, grant: &Grant) -> Arc<Caller> {
    gateway.credentials().authenticate(&gateway.issue(&Caller::operator(), grant).unwrap().token).unwrap()
}

/// For Ana, unless the fields name a patient.
pub fn write(fields: Value) -> Write {
    Write::from_json_for(fields.to_string().as_bytes(), Some("ana")).unwrap()
}

pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn sodium(value: &str) -> Value {
    json!({"kind": "lab", "analyte": "Sodium", "value": value, "unit": "mmol/L", "collected": "2024-03-15"})
}

pub fn drug(name: &str) -> Value {
    json!({"kind": "medication", "drug": name, "start": "2024-03-01"})
}

pub fn claim(document: DocumentId, analyte: &str, value: &str) -> Value {
    json!({"kind": "lab", "document": document, "analyte": analyte, "value": value})
}

/// A report about Ana with a heading, such as `Collected: 2024-03-15`, and rows of name, value, unit and range.
pub fn report(heading: &str, rows: &[[&str; 4]]) -> String {
    let line = |[name, value, unit, range]: &[&str; 4]| format!("{name:24}{value:12}{unit:12}{range}\n");
    let table: String = [["Test", "Result", "Unit", "Reference range"]].iter().chain(rows).map(line).collect();
    format!("Example Laboratory\n\nPatient: Ana Example\nDate of birth: 1984-06-21\n{heading}\n\n{table}")
}

pub const SODIUM: [&str; 4] = ["Sodium", "139", "mmol/L", "135 - 145"];
pub const POTASSIUM: [&str; 4] = ["Potassium", "4.3", "mmol/L", "3.5 - 5.1"];
pub const COLLECTED: &str = "Collected: 2024-03-15";

#[track_caller]
pub fn assert_decided(decision: &Decision, verdict: Verdict, code: &str) {
    assert!(
        decision.verdict == verdict && decision.findings.iter().any(|finding| finding.code == code),
        "wanted {verdict:?} with {code}: {decision:#?}"
    );
}

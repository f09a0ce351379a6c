//! Why a fact is in the record, as a Provenance. A model's follows HL7's AI Transparency guide.

use chartgate_core::{Basis, DocumentId, Fact, Support};
use serde_json::{Value, json};

use super::export::coded;
use super::stamps::model_label;
use super::{Exporter, Object};

const AI: &str = "http://hl7.org/fhir/uv/aitransparency/";
const ENTRY: &str = "urn:chartgate:entry";

impl Exporter<'_> {
    /// `target` is the reference to the fact's resource. The Provenance has the fact's number too.
    pub fn provenance(&self, fact: &Fact, target: &str) -> Object {
        let support = fact.primary();
        let mut documents: Vec<DocumentId> = Vec::new();
        for document in fact.supports().iter().filter_map(Support::document) {
            if !documents.contains(&document) {
                documents.push(document);
            }
        }
        let sources =
            documents.iter().map(|id| entity("source", json!({ "reference": format!("DocumentReference/{id}") })));
        let entry =
            |role, entry: u64| entity(role, json!({ "identifier": { "system": ENTRY, "value": entry.to_string() } }));
        let entries = fact.supports().iter().map(|support| entry("source", support.entry));
        let mut meta = self.meta(false);
        if support.by_model {
            meta = meta.list("profile", [format!("{AI}StructureDefinition/AI-Provenance")]);
        }
        let basis = json!({ "coding": [{ "system": "urn:chartgate:basis", "code": support.basis }] });
        Object::resource("Provenance", &fact.id().to_string())
            .with("meta", meta)
            .list("contained", support.by_model.then(|| device(support)))
            .list("target", [json!({ "reference": target })])
            .with("recorded", support.at)
            .list("reason", support.by_model.then(|| json!({ "coding": [model_label()] })))
            .with("activity", basis)
            .list("agent", agents(support))
            .list("entity", sources.chain(entries).chain(fact.replaces().map(|earlier| entry("revision", earlier))))
    }

    /// Names a document that facts cite, without its bytes.
    pub fn document(&self, id: DocumentId) -> Object {
        Object::resource("DocumentReference", &id.to_string())
            .with("meta", self.meta(false))
            .with("status", "current")
            .with("subject", self.subject())
            .list("content", [json!({ "attachment": { "title": format!("Document {id}") } })])
    }
}

fn agents(support: &Support) -> Vec<Value> {
    let agent = |kind, who| json!({ "type": coded("provenance-participant-type", kind), "who": who });
    let named = |kind, name: &str| agent(kind, json!({ "display": name }));
    let mut agents = Vec::new();
    if support.by_model {
        let mut model = agent("author", json!({ "reference": "#model" }));
        model["role"] = json!([artificial()]);
        agents.push(model);
    }
    match support.basis {
        Basis::Source => agents.push(named("author", &support.source)),
        Basis::Document => agents.push(named("verifier", "chartgate")),
        Basis::Review => agents.push(named("verifier", &support.source)),
    }
    agents.extend(support.page.as_ref().map(|page| named("enterer", &page.filed_by)));
    agents
}

fn device(support: &Support) -> Object {
    let proposer = support.proposed_by.as_ref().filter(|_| support.basis == Basis::Review).unwrap_or(&support.source);
    let name = support.extractor().map_or(proposer, |extractor| &extractor.name);
    Object::resource("Device", "model")
        .list("deviceName", [json!({ "name": name, "type": "model-name" })])
        .with("type", artificial())
}

fn artificial() -> Value {
    json!({ "coding": [{ "system": format!("{AI}CodeSystem/AIdeviceTypeCS"), "code": "Artificial-Intelligence" }] })
}

fn entity(role: &str, what: Value) -> Value {
    json!({ "role": role, "what": what })
}

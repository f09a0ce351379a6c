//! A patient's facts as one collection Bundle.

use std::io::{self, Write};

use chartgate_core::{FactView, Patient, Support};
use foldhash::{HashMap, HashSet};

use super::export::original;
use super::{Exporter, Object};

/// Writes the Patient, each fact with its Provenance, and the documents that they cite, one entry a line. An
/// OperationOutcome has the notes of what is `withheld`.
pub fn write_bundle(
    out: &mut impl Write,
    store: &str,
    patient: &Patient,
    facts: &[FactView],
    withheld: &[String],
) -> io::Result<()> {
    let exporter = Exporter { store, patient: patient.id() };
    // References need a base address, and `.invalid` is reserved so that it is never a real server.
    let server = format!("https://chartgate.invalid/{store}");
    let mut separator = "";
    out.write_all(br#"{"resourceType":"Bundle","type":"collection","entry":["#)?;
    let mut add = |resource: Object| {
        let url = format!("{server}/{}", resource.reference());
        let entry = Object::default().with("fullUrl", url).with("resource", resource);
        write!(out, "{}\n{entry}", std::mem::replace(&mut separator, ","))
    };
    add(exporter.patient(patient))?;
    for group in by_original(facts) {
        let whole = exporter.original(&group);
        let shared = whole.as_ref().map(Object::reference);
        whole.map(&mut add).transpose()?;
        for view in group {
            let own = shared.is_none().then(|| exporter.fact(view));
            let target = own.as_ref().map(Object::reference).or(shared.clone()).unwrap_or_default();
            own.map(&mut add).transpose()?;
            add(exporter.provenance(&view.fact, &target))?;
        }
    }
    let mut named = HashSet::default();
    let documents = facts.iter().flat_map(|view| view.fact.supports()).filter_map(Support::document);
    for document in documents.filter(|document| named.insert(*document)) {
        add(exporter.document(document))?;
    }
    if !withheld.is_empty() {
        let issue = |note| serde_json::json!({"severity": "warning", "code": "suppressed", "details": {"text": note}});
        add(Object::resource("OperationOutcome", "withheld").list("issue", withheld.iter().map(issue)))?;
    }
    out.write_all(b"\n]}\n")
}

/// Groups the facts that came from one Observation's components. Every other fact is a group of one.
fn by_original(facts: &[FactView]) -> Vec<Vec<&FactView>> {
    let mut groups: Vec<Vec<&FactView>> = Vec::new();
    let mut places = HashMap::default();
    for view in facts {
        let place = original(&view.fact).map_or(groups.len(), |json| *places.entry(json).or_insert(groups.len()));
        match groups.get_mut(place) {
            Some(group) => group.push(view),
            None => groups.push(vec![view]),
        }
    }
    groups
}

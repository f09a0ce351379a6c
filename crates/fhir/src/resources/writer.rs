//! What the writes of one transaction share.

use chartgate_core::{Decision, DocumentId, Write};
use chartgate_formats::fhir::{Object, labels};
use chartgate_gateway::views::RecordWriter;

use super::model::Resource;
use super::read::ResourceReader;
use super::refusal::{Sent, Unadmitted};
use super::scopes::Access;

pub(super) struct ResourceWriter<'a, 'w> {
    pub record: RecordWriter<'a, 'w>,
    pub access: &'a Access,
    /// The store's id, which tags every resource.
    pub store: &'a str,
    /// The index of the interaction that is being carried out.
    pub at: usize,
    /// The documents that this transaction has filed.
    pub filed: Vec<DocumentId>,
}

impl ResourceWriter<'_, '_> {
    pub fn reader(&mut self) -> ResourceReader<'_> {
        ResourceReader { record: self.record.reader(), store: self.store }
    }

    /// Whether a resource is an authoritative source's own word. The store's own export is not, except as an update.
    pub fn is_vouched_for(&self, body: &Object, old: Option<&Resource>) -> bool {
        let labels = labels(body);
        let is_echo = old.is_none() && labels.exported_by.as_deref() == Some(self.store);
        self.access.caller.has_authority() && !labels.by_model && !is_echo
    }

    pub fn unadmitted(&self, decision: Decision, mut sent: Sent) -> Unadmitted {
        // A document of this transaction is rolled back, and its number will be given to something else.
        if let Sent::Write(write) = &mut sent
            && self.filed.iter().any(|id| Some(id.to_string()) == write.document)
        {
            **write = Write { document: Some("filed in a refused transaction".into()), ..(**write).clone() };
        }
        Unadmitted { at: self.at, decision, is_recorded: false, sent }
    }
}

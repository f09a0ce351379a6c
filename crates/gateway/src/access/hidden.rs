//! A recalled document may be someone else's, so a credential bound to the patient sees nothing that quotes it.

use std::collections::BTreeSet;

use chartgate_core::{Caller, Fact};
use chartgate_store::{EntryId, Scope, View};

use crate::Result;
use crate::records::Item;
use crate::storage::{Event, Record, Space};

/// The recalled documents of one patient, and the facts that they put in the record.
pub(crate) struct HiddenRecords(BTreeSet<EntryId>);

impl HiddenRecords {
    pub fn of(view: &mut View, caller: &Caller, scope: Scope) -> Result<Self> {
        let mut ids = BTreeSet::new();
        if caller.patient.is_some() {
            for document in Space::RecalledDocuments.all(scope).items(view)? {
                ids.insert(document);
                for rows in [Space::Rows, Space::UndoneRows] {
                    ids.extend(Fact::within(view, rows.group(scope, document))?.iter().map(|fact| fact.id));
                }
            }
        }
        Ok(Self(ids))
    }

    /// An open conflict is between current facts, which the patient reads anyway.
    pub fn covers_item(&self, item: &Item) -> bool {
        item.held().and_then(|held| held.document).is_some_and(|document| self.0.contains(&document.0))
            || !item.is_open() && item.conflict().is_some_and(|opened| opened.pair().any(|fact| self.0.contains(&fact)))
    }

    pub fn covers_event(&self, view: &mut View, event: &Event) -> Result<bool> {
        if self.0.is_empty() {
            return Ok(false);
        }
        let findings = event.decision.iter().flat_map(|decision| &decision.findings).map(|finding| &finding.message);
        let quoted = findings.chain(&event.subject).flat_map(|text| quoted_facts(text));
        let named = [event.document.map(|id| id.0), event.about, event.decision.as_ref().and_then(|it| it.fact)];
        let item = event.about.map(|id| Item::get(view, id)).transpose()?.flatten();
        Ok(named.into_iter().flatten().chain(quoted).any(|id| self.0.contains(&id))
            || item.is_some_and(|item| self.covers_item(&item.record)))
    }
}

/// A message that quotes another fact names it as `fact 17`.
pub(crate) fn quoted_facts(message: &str) -> impl Iterator<Item = EntryId> {
    message.split("fact ").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
}

//! Reading the review queue.

use chartgate_core::{Caller, Fact, FactView, Permission};
use chartgate_evidence::prose::{self, Place};
use chartgate_store::{EntryId, Scope, View};
use serde::Serialize;

use super::{HeldWrite, Item, Subject};
use crate::access::{fetch, locate, require, sees_everyone, sees_scope};
use crate::agents::{self, Undermined};
use crate::documents::Filing;
use crate::reads::view_of;
use crate::storage::{Index, Record, Space};
use crate::{Error, Gateway, Result};

#[derive(Clone, Debug, Default, Serialize)]
pub struct QueuePage {
    pub items: Vec<Item>,
    pub next: Option<String>,
}

/// An item with the facts on each side of it.
#[derive(Clone, Debug, Serialize)]
pub struct ItemView {
    #[serde(flatten)]
    pub item: Item,
    pub facts: Vec<FactView>,
    /// Where a held write's quote from prose stands in its document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quoted: Option<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undermined: Option<Undermined>,
}

impl Gateway {
    /// Open items of one patient, or of all whom the reviewer reaches: critical results, then conflicts, then by age.
    pub fn queue(
        &self,
        caller: &Caller,
        patient: Option<&str>,
        cursor: Option<&str>,
        limit: usize,
    ) -> Result<QueuePage> {
        require(caller, Permission::Review)?;
        self.read(caller, |view, _| {
            let Some(scope) = queue_scope(view, caller, patient)? else { return Ok(QueuePage::default()) };
            let mut span = Space::Queue.all(scope);
            if let Some(cursor) = cursor {
                let place = cursor.split_once('-').and_then(|(group, item)| group.parse().ok().zip(item.parse().ok()));
                let (group, item) =
                    place.ok_or_else(|| Error::invalid("the cursor is not one that this queue gave"))?;
                span.from = (Space::Queue.tag(scope, group, item), 0);
            }
            let mut page = QueuePage::default();
            loop {
                let rows = span.first(view, limit.saturating_add(1))?;
                for (tag, entry) in &rows {
                    let Some(item) = Item::at(view, *entry)? else { continue };
                    if !sees_scope(view, caller, item.scope)? {
                        continue;
                    } else if page.items.len() == limit {
                        page.next = Some(format!("{}-{}", tag.group, tag.item));
                        return Ok(page);
                    }
                    page.items.push(item.record);
                }
                match rows.last() {
                    Some(last) if rows.len() > limit => span = span.after(*last),
                    _ => return Ok(page),
                }
            }
        })
    }

    /// How many items are open. The cost is that of counting index rows, unless the reviewer has a namespace.
    pub fn queue_length(&self, caller: &Caller, patient: Option<&str>) -> Result<u64> {
        require(caller, Permission::Review)?;
        if patient.or(caller.patient.as_deref()).is_none() && !sees_everyone(caller) {
            return Ok(self.queue(caller, None, None, usize::MAX)?.items.len() as u64);
        }
        self.read(caller, |view, _| {
            queue_scope(view, caller, patient)?.map_or(Ok(0), |scope| Space::Queue.all(scope).count(view))
        })
    }

    pub fn item(&self, caller: &Caller, entry: EntryId) -> Result<ItemView> {
        require(caller, Permission::Review)?;
        self.read(caller, |view, _| {
            let stored = fetch::<Item>(view, caller, entry, "review item")?;
            let ids = match &stored.record.subject {
                Subject::Write(held) => held.against.clone(),
                Subject::Identity(_) => Vec::new(),
                Subject::Conflict(opened) => [opened.fact].into_iter().chain(opened.conflict.against).collect(),
            };
            let mut facts = Vec::new();
            for id in ids {
                if let Some(fact) = Fact::get_in(view, stored.scope, id)? {
                    facts.push(view_of(&mut Index::new(view, stored.scope), fact.record)?);
                }
            }
            let (mut quoted, mut undermined) = (None, None);
            if let Some(held) = stored.record.held() {
                quoted = quoted_place(view, stored.scope, held)?;
                undermined = agents::undermined(view, stored.scope, &held.sender, stored.id)?;
            }
            Ok(ItemView { item: stored.record, facts, quoted, undermined })
        })
    }
}

fn quoted_place(view: &mut View, scope: Scope, held: &HeldWrite) -> Result<Option<Place>> {
    let content = &held.write.content;
    let Some((document, quote)) = held.document.zip(content.quote()).filter(|_| content.lab().is_none()) else {
        return Ok(None);
    };
    let report = Filing::get_in(view, scope, document.0)?.map(|filing| filing.report(view)).transpose()?;
    Ok(report.and_then(|report| prose::locate(&report, quote, content.name()).place))
}

fn queue_scope(view: &mut View, caller: &Caller, patient: Option<&str>) -> Result<Option<Scope>> {
    patient.or(caller.patient.as_deref()).map_or(Ok(Some(Scope::SYSTEM)), |patient| locate(view, caller, patient))
}

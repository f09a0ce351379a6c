//! Reading the review queue.

use std::collections::{BTreeMap, BTreeSet};

use chartgate_core::{Caller, Content, Fact, FactId, FactView, Permission, Purpose};
use chartgate_evidence::prose;
use chartgate_evidence::prose::Place;
use chartgate_store::{EntryId, Scope, View};
use serde::Serialize;

use super::Reviews;
use crate::access::{HiddenRecords, fetch, locate, require, require_purpose, sees_item, sees_scope, visible_item};
use crate::records::{Filing, HeldWrite, Item, OpenedConflict, Subject, view_of};
use crate::services::agents::{StaleInputs, stale_inputs};

use crate::storage::{Index, Record, Space, Span, Stored};
use crate::{Entity, Invalid, Result};

const FACTS_PER_SIDE_MAX: usize = 12;
/// Bounds the work of a count that has a limit. Past it, a question's further rows are counted singly.
const ROWS_PER_QUESTION: usize = 16;
/// Waiting items are counted up to this.
pub const WAITING_COUNTED_MAX: usize = 300;

/// A page of the review queue.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Queue"))]
pub struct QueuePage {
    /// The most urgent first.
    pub items: Vec<Item>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

/// An item with the facts on each side of it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ItemWithFacts"))]
pub struct ItemView {
    /// The item.
    #[serde(flatten)]
    pub item: Item,
    /// The facts that it conflicts with or would replace.
    pub facts: Vec<FactView>,
    /// Where a held write's quote from prose stands in its document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quoted: Option<Place>,
    /// What a held write's author had read that no longer stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undermined: Option<StaleInputs>,
}

impl Reviews<'_> {
    /// Open items of one patient, or of all whom the reviewer reaches: critical results, then conflicts, then by age.
    pub fn queue(
        &self,
        caller: &Caller,
        patient: Option<&str>,
        cursor: Option<&str>,
        limit: usize,
    ) -> Result<QueuePage> {
        require(caller, Permission::Review)?;
        self.backend.read(caller, |view, _| {
            let Some(scope) = queue_scope(view, caller, patient)? else { return Ok(QueuePage::default()) };
            let mut span = Space::Queue.all(scope);
            if let Some(cursor) = cursor {
                let place = cursor.split_once('-').and_then(|(group, item)| group.parse().ok().zip(item.parse().ok()));
                let (group, item) = place.ok_or(Invalid::Cursor { of: "queue" })?;
                span.from = (Space::Queue.tag(scope, group, item), 0);
            }
            let mut page = QueuePage::default();
            loop {
                let rows = span.first(view, limit.saturating_add(1))?;
                for (tag, entry) in &rows {
                    let Some(item) = Item::at(view, *entry)? else { continue };
                    let question = item.record.question_tag(&mut Index::new(view, item.scope))?.map(Span::of);
                    let first = question.map(|rows| rows.first(view, 1)).transpose()?.and_then(|mut rows| rows.pop());
                    if first.is_some_and(|(_, first)| first != *entry) || !sees_item(view, caller, &item)? {
                        continue;
                    } else if page.items.len() == limit {
                        page.next = Some(format!("{}-{}", tag.group, tag.item));
                        return Ok(page);
                    }
                    page.items.push(Item { rows: question.map(|rows| rows.count(view)).transpose()?, ..item.shown() });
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
        self.count(caller, patient, usize::MAX)
    }

    /// A patient's latest conflicts on which a decision stands, newest first.
    pub fn decided_conflicts(&self, caller: &Caller, patient: &str, limit: usize) -> Result<Vec<Item>> {
        require(caller, Permission::Review)?;
        self.backend.read(caller, |view, _| {
            let Some(scope) = locate(view, caller, patient)? else { return Ok(Vec::new()) };
            let entries = BTreeSet::from_iter(Space::DecidedConflicts.all(scope).entries(view)?);
            let (items, hidden) =
                (Item::at_each(view, entries.into_iter().rev().take(limit))?, HiddenRecords::of(view, caller, scope)?);
            Ok(items.into_iter().map(Stored::shown).filter(|item| !hidden.covers_item(item)).collect())
        })
    }

    /// One item in any state, with the facts on each side of it.
    pub fn item(&self, caller: &Caller, entry: EntryId) -> Result<ItemView> {
        require(caller, Permission::Review)?;
        self.backend.read(caller, |view, _| {
            let stored = fetch::<Item>(view, caller, entry, Entity::ReviewItem)?;
            let stored = visible_item(view, caller, stored)?;
            let ids = match &stored.record.subject {
                Subject::Write(held) => held.against.clone(),
                Subject::Identity(_) => Vec::new(),
                Subject::Conflict(opened) if stored.record.is_open() => {
                    sides(&mut Index::new(view, stored.scope), opened)?
                }
                Subject::Conflict(opened) => opened.pair().collect(),
            };
            let mut facts = Vec::new();
            for id in ids {
                let Some(Stored { record: fact, .. }) = Fact::get_in(view, stored.scope, id)? else { continue };
                if fact.is_current() || !Filing::is_hidden(view, caller, fact.primary().document())? {
                    facts.push(view_of(&mut Index::new(view, stored.scope), fact)?);
                }
            }
            let (mut quoted, mut undermined) = (None, None);
            if let Some(held) = stored.record.held() {
                quoted = quoted_place(view, stored.scope, held)?;
                undermined = stale_inputs(view, stored.scope, &held.sender, stored.id)?;
            }
            Ok(ItemView { item: stored.shown(), facts, quoted, undermined })
        })
    }

    /// How many items wait for the caller, up to [`WAITING_COUNTED_MAX`].
    pub fn waiting_count(&self, caller: &Caller) -> Result<usize> {
        Ok(self.count(caller, None, WAITING_COUNTED_MAX)? as usize)
    }

    fn count(&self, caller: &Caller, patient: Option<&str>, limit: usize) -> Result<u64> {
        require(caller, Permission::Review)?;
        if patient.or(caller.patient.as_deref()).is_none() && !caller.is_unconfined() {
            return Ok(self.queue(caller, None, None, limit)?.items.len() as u64);
        }
        self.backend.read(caller, |view, _| {
            queue_scope(view, caller, patient)?.map_or(Ok(0), |scope| count_waiting(view, caller, scope, limit))
        })
    }

    /// What each of these facts or held writes says. Others' and unknown ones are left out.
    pub fn contents(&self, caller: &Caller, ids: &[EntryId]) -> Result<BTreeMap<EntryId, Content>> {
        require(caller, Permission::Review)?;
        let (mut contents, mut reads) = (BTreeMap::new(), BTreeMap::<Scope, Vec<_>>::new());
        self.backend.read(caller, |view, policy| {
            require_purpose(caller, policy, Purpose::Display)?;
            for &id in ids {
                if let Some(fact) = Fact::at(view, id)? {
                    if sees_scope(view, caller, fact.scope)?
                        && !Filing::is_hidden(view, caller, fact.record.primary().document())?
                    {
                        contents.insert(id, fact.record.content().clone());
                        reads.entry(fact.scope).or_default().push(fact.id);
                    }
                } else if let Some(item) = Item::at(view, id)?
                    && sees_item(view, caller, &item)?
                {
                    contents.extend(item.record.held().map(|held| (id, held.write.content.clone())));
                }
            }
            Ok(())
        })?;
        self.backend.write(caller, |txn| {
            txn.store.lock(&reads.keys().copied().collect::<Vec<_>>())?;
            reads.iter().try_for_each(|(scope, facts)| txn.log_facts(caller, *scope, Purpose::Display, facts.clone()))
        })?;
        Ok(contents)
    }
}

/// How many items a queue lists for this caller, up to `limit`. It reads only the index.
pub(crate) fn count_waiting(view: &mut View, caller: &Caller, scope: Scope, limit: usize) -> Result<u64> {
    let rows = Space::QuestionRows.all(scope).first(view, limit.saturating_mul(ROWS_PER_QUESTION))?;
    let repeats = rows.chunk_by(|a, b| a.0 == b.0).flat_map(|question| question.iter().skip(1));
    let mut unlisted = BTreeSet::from_iter(repeats.map(|(_, entry)| *entry));
    if caller.patient.is_some() {
        for recalled in Space::RecalledDocuments.all(scope).items(view)? {
            unlisted.extend(Space::OpenRows.group(scope, recalled).entries(view)?);
        }
    }
    let all = match limit {
        usize::MAX => Space::Queue.all(scope).count(view)?,
        _ => Space::Queue.all(scope).first(view, limit.saturating_add(unlisted.len()))?.len() as u64,
    };
    Ok(all.saturating_sub(unlisted.len() as u64))
}

/// The pair that the item names, then the other current orders and allergies of its time.
fn sides(index: &mut Index<'_>, opened: &OpenedConflict) -> Result<Vec<FactId>> {
    let mut ids: Vec<_> = opened.pair().collect();
    for party in &opened.conflict.parties {
        let members = index.members(party, opened.conflict.during)?.into_iter().take(FACTS_PER_SIDE_MAX);
        for member in Fact::at_each(index.view, members)? {
            if opened.conflict.touches(&member.record) && !ids.contains(&member.id) {
                ids.push(member.id);
            }
        }
    }
    Ok(ids)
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

pub(crate) fn count_waiting_capped(view: &mut View, caller: &Caller, scope: Scope) -> Result<usize> {
    Ok(count_waiting(view, caller, scope, WAITING_COUNTED_MAX)? as usize)
}

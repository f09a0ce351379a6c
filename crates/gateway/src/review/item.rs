//! One thing that waits for a person.

use chartgate_core::{Caller, CitedRow, Claim, Conflict, DocumentId, FactId, Finding, Person, Verdict, Write, codes};
use chartgate_store::{EntryId, Scope, Tag};
use chartgate_terms::Flag;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::storage::{Index, Open, Record, RecordKind, Space};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    /// The ledger entry that queued it.
    pub entry: EntryId,
    pub patient: String,
    pub at: Timestamp,
    pub priority: Priority,
    pub findings: Vec<Finding>,
    pub subject: Subject,
    pub state: ItemState,
}

/// The order of the queue; within each, the oldest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    Critical,
    Conflict,
    Routine,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Write(Box<HeldWrite>),
    Conflict(OpenedConflict),
    Identity(HeldIdentity),
}

/// A source's description of someone who has a patient's identifier, and not their name or birth date.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldIdentity {
    pub names: Vec<Person>,
    pub sender: Caller,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldWrite {
    pub write: Write,
    pub sender: Caller,
    pub proposer: Proposer,
    pub document: Option<DocumentId>,
    /// The row that agrees with it, or comes nearest.
    pub row: Option<CitedRow>,
    pub page_says: Option<Claim>,
    /// That row has the write's test and day.
    pub about_row: bool,
    /// The facts that it conflicts with or would replace, or the withdrawn fact that it was.
    pub against: Vec<FactId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Proposer {
    Sender,
    /// The built-in reader, for the document's filer.
    Reader,
    /// It was a fact, until a recall or a new reading.
    Record,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenedConflict {
    /// The fact whose admission opened it.
    pub fact: FactId,
    pub conflict: Conflict,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemState {
    Open,
    /// Its row is settled, so it is in no queue, though a reviewer may still decide it.
    Moot,
    /// It was checked again, and this entry has the new decision.
    Rechecked {
        entry: EntryId,
    },
    Decided {
        verdict: Verdict,
        corrected: bool,
        /// It was admitted against the page.
        overridden: bool,
        by: String,
        at: Timestamp,
        reason: Option<String>,
        entry: EntryId,
        fact: Option<FactId>,
    },
}

impl Item {
    pub(crate) fn new(
        entry: EntryId,
        patient: String,
        at: Timestamp,
        findings: Vec<Finding>,
        subject: Subject,
        state: ItemState,
    ) -> Self {
        let is_critical = |claim: &Claim| {
            matches!(claim.flag.as_deref().and_then(Flag::parse), Some(Flag::CriticalHigh | Flag::CriticalLow))
        };
        let conflicts = [codes::DRUG_CONFLICT, codes::ALLERGY_CONFLICT, codes::RESULT_CONFLICT];
        let priority = match &subject {
            Subject::Write(held) if held.write.content.lab().into_iter().chain(&held.page_says).any(is_critical) => {
                Priority::Critical
            }
            Subject::Write(_) if !findings.iter().any(|finding| conflicts.iter().any(|code| finding.is(code))) => {
                Priority::Routine
            }
            _ => Priority::Conflict,
        };
        Self { entry, patient, at, priority, findings, subject, state }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.state, ItemState::Open)
    }

    pub fn held(&self) -> Option<&HeldWrite> {
        if let Subject::Write(held) = &self.subject { Some(held) } else { None }
    }
}

impl HeldWrite {
    pub(crate) fn new(write: Write, sender: &Caller, proposer: Proposer) -> Self {
        Self {
            write,
            sender: sender.clone(),
            proposer,
            document: None,
            row: None,
            page_says: None,
            about_row: false,
            against: Vec::new(),
        }
    }

    /// The same when a sender's write is held again for the same reasons, which then queues nothing new.
    pub(crate) fn key(&self, findings: &[Finding], index: &mut Index<'_>) -> Result<Tag> {
        let row = self.row.as_ref().map(|row| row.key);
        let what = serde_json::to_vec(&(&self.sender.source, self.sender.role, &self.write, row, findings))
            .unwrap_or_default();
        index.key(Space::HeldWrites, &[&what])
    }
}

impl Record for Item {
    const KIND: RecordKind = RecordKind::ReviewItem;

    fn tags(&self, id: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let scope = index.scope;
        let mut tags = Vec::new();
        if self.is_open() {
            tags.extend([scope, Scope::SYSTEM].map(|scope| Space::Queue.tag(scope, self.priority as u64, id)));
        }
        match &self.subject {
            Subject::Write(held) => {
                tags.push(self.outcome_tag(held, id, index)?);
                let row = held.row.as_ref().filter(|_| held.about_row).map_or(0, |row| row.key.0);
                let on_row = |space: Space| held.document.map(|document| space.tag(scope, document.0, row));
                match self.state {
                    ItemState::Open => {
                        tags.push(held.key(&self.findings, index)?);
                        tags.push(index.key(Space::QueueShares, &[held.sender.sponsor().as_bytes()])?);
                        tags.extend(on_row(Space::OpenRows));
                    }
                    ItemState::Moot => tags.push(held.key(&self.findings, index)?),
                    // Turning down a wrong claim says nothing against its row.
                    ItemState::Decided { verdict: Verdict::Reject, .. } if held.proposer != Proposer::Sender => {
                        tags.extend(on_row(Space::RejectedRows));
                    }
                    ItemState::Decided { .. } | ItemState::Rechecked { .. } => {}
                }
            }
            Subject::Identity(_) => {}
            Subject::Conflict(opened) => {
                tags.push(index.conflict(&opened.conflict)?);
                for party in opened.conflict.parties.iter().filter(|_| self.is_open()) {
                    tags.push(index.party(party)?);
                }
            }
        }
        Ok(tags)
    }
}

impl Open for Item {}

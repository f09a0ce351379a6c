//! An item in the review queue: a held write, a held identity or an open conflict.

use chartgate_core::{
    Caller, CitedRow, Claim, Conflict, Content, DocumentId, Evidence, FactId, Finding, Person, Verdict, Write, codes,
};
use chartgate_store::{EntryId, Scope, Tag};
use chartgate_terms::Flag;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::parties::facts_in_conflict;
use crate::Result;
use crate::storage::{Index, Record, RecordKind, Space, Stored, Writable};

/// A tag's item is the entry, then the outcome, then the minutes to decide, which is room for four years.
pub(crate) const MINUTE_BITS: u32 = 21;
pub(crate) const OUTCOME_BITS: u32 = 3;

/// Something for a reviewer to decide.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Item {
    /// The ledger entry that queued it.
    pub entry: EntryId,
    /// The patient's identifier.
    pub patient: String,
    /// When it was queued.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub at: Timestamp,
    /// Its place in the queue.
    pub priority: Priority,
    /// Why it needs a decision.
    pub findings: Vec<Finding>,
    /// What is to be decided.
    pub subject: Subject,
    /// Whether it still waits.
    pub state: ItemState,
    /// The entry of this version, for a decision to name. It is filled in for readers, and is not stored.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub version: Option<EntryId>,
    /// In the queue, one item stands for all the rows that a question holds. This is how many.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub rows: Option<u64>,
}

/// The order of the queue; within each, the oldest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Priority {
    /// A held result that is flagged as critical.
    Critical,
    /// A conflict, a write that would open one, or a held identity.
    Conflict,
    /// Any other held write.
    Routine,
}

/// What a review item is about.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Subject {
    /// A write that the checks could not prove.
    Write(Box<HeldWrite>),
    /// Facts in the record that conflict.
    Conflict(OpenedConflict),
    /// A description that does not match the patient.
    Identity(HeldIdentity),
}

/// A source's description of someone who has a patient's identifier, and not their name or birth date.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HeldIdentity {
    /// The names and birth dates that the source gave.
    pub names: Vec<Person>,
    /// Who sent the description.
    pub sender: Caller,
}

/// A write that waits for a reviewer, with what the page says of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HeldWrite {
    /// The write, as it was proposed.
    pub write: Write,
    /// Who sent it, or filed its document.
    pub sender: Caller,
    /// Who put it forward.
    pub proposer: Proposer,
    /// The document that it cites.
    pub document: Option<DocumentId>,
    /// The row that agrees with it, or comes nearest.
    pub row: Option<CitedRow>,
    /// What that row prints.
    pub page_says: Option<Claim>,
    /// That row has the write's test and day.
    pub about_row: bool,
    /// The facts that it conflicts with or would replace, or the withdrawn fact that it was.
    pub against: Vec<FactId>,
}

/// Who put a held write forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Proposer {
    /// Its sender.
    Sender,
    /// The built-in reader, for the document's filer.
    Reader,
    /// It was a fact, until a recall or a new reading.
    Record,
}

/// A conflict between facts of one patient.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OpenedConflict {
    /// A current fact on the side that opened it.
    pub fact: FactId,
    /// Its sides, its period and its finding.
    pub conflict: Conflict,
}

/// What has become of a review item.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum ItemState {
    /// It waits for a reviewer.
    Open,
    /// Its row is settled or its conflict has ended, so it is in no queue. A reviewer may still decide a held write.
    Moot,
    /// It was checked again, and this entry has the new decision.
    Rechecked {
        /// The ledger entry of the new decision.
        entry: EntryId,
    },
    /// A reviewer has decided it.
    Decided {
        /// Whether it was admitted or rejected.
        verdict: Verdict,
        /// The reviewer put other values in its place.
        corrected: bool,
        /// It was admitted against the page.
        overridden: bool,
        /// The reviewer.
        by: String,
        /// When it was decided.
        #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
        at: Timestamp,
        /// The reviewer's reason.
        reason: Option<String>,
        /// The ledger entry of the decision.
        entry: EntryId,
        /// The fact that it admitted or, for a conflict, withdrew.
        fact: Option<FactId>,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum HoldOutcome {
    Waiting,
    Lapsed,
    Approved,
    Corrected,
    Overridden,
    Rejected,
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
            let flag = claim.flag.as_deref().and_then(Flag::parse);
            matches!(flag, Some(Flag::CriticalHigh | Flag::CriticalLow | Flag::Critical))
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
        Self { entry, patient, at, priority, findings, subject, state, version: None, rows: None }
    }

    /// Whether it waits for a reviewer.
    pub fn is_open(&self) -> bool {
        matches!(self.state, ItemState::Open)
    }

    /// Its conflict, if it is about one.
    pub fn conflict(&self) -> Option<&OpenedConflict> {
        if let Subject::Conflict(opened) = &self.subject { Some(opened) } else { None }
    }

    /// The id of the question that holds a row which the reader put forward.
    pub fn question(&self) -> Option<&str> {
        self.held().filter(|held| held.proposer == Proposer::Reader)?.row.as_ref()?.question.as_deref()
    }

    /// Shared by the waiting rows of one question. Critical ones have their own, so that they still come first.
    pub(crate) fn question_tag(&self, index: &mut Index<'_>) -> Result<Option<Tag>> {
        let Some((question, document)) = self.question().zip(self.held().and_then(|held| held.document)) else {
            return Ok(None);
        };
        let key = index.key(Space::QuestionRows, &[question.as_bytes(), &[self.priority as u8]])?;
        Ok(Some(Tag { group: document.0, ..key }))
    }

    /// What it is about, in a line.
    pub fn describe(&self) -> String {
        let message = || self.findings.first().map(|finding| finding.message.clone()).unwrap_or_default();
        self.held().map_or_else(message, |held| held.write.content.to_string())
    }

    /// Its write, if it is about one.
    pub fn held(&self) -> Option<&HeldWrite> {
        if let Subject::Write(held) = &self.subject { Some(held) } else { None }
    }

    fn outcome_tag(&self, held: &HeldWrite, id: EntryId, index: &mut Index<'_>) -> Result<Tag> {
        let (outcome, at) = match self.state {
            ItemState::Open => (HoldOutcome::Waiting, self.at),
            ItemState::Moot | ItemState::Rechecked { .. } => (HoldOutcome::Lapsed, self.at),
            ItemState::Decided { verdict: Verdict::Reject, at, .. } => (HoldOutcome::Rejected, at),
            ItemState::Decided { overridden: true, at, .. } => (HoldOutcome::Overridden, at),
            ItemState::Decided { corrected: true, at, .. } => (HoldOutcome::Corrected, at),
            ItemState::Decided { at, .. } => (HoldOutcome::Approved, at),
        };
        let minutes = at.duration_since(self.at).as_mins().clamp(0, (1 << MINUTE_BITS) - 1).unsigned_abs();
        let item = (id << OUTCOME_BITS | outcome as u64) << MINUTE_BITS | minutes;
        Ok(Space::Outcomes.tag(Scope::SYSTEM, index.system().hash(&held.source())?[0], item))
    }
}

impl Stored<Item> {
    pub(crate) fn shown(self) -> Item {
        Item { version: Some(self.entry), ..self.record }
    }
}

impl OpenedConflict {
    /// One fact from each side, or the one that cannot be right.
    pub fn pair(&self) -> impl Iterator<Item = FactId> + use<> {
        [self.fact].into_iter().chain(self.conflict.against)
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

    /// Gives it its row's present date, if it had the row's date before. True if that changes it.
    pub(crate) fn take_date(&mut self, evidence: &Evidence) -> bool {
        let row = self.row.as_ref().filter(|row| row.follows_date).and_then(|row| evidence.find_cited(row));
        let (Content::Lab(claim), Some(printed)) = (&mut self.write.content, row.and_then(|row| evidence.claim(row)))
        else {
            return false;
        };
        std::mem::replace(&mut claim.collected, printed.collected) != claim.collected
    }

    /// The same when a sender's write is held again for the same reasons, which then queues nothing new.
    pub(crate) fn key(&self, findings: &[Finding], index: &mut Index<'_>) -> Result<Tag> {
        let row = self.row.as_ref().map(|row| row.key);
        let what = serde_json::to_vec(&(&self.sender.source, self.sender.role, &self.write, row, findings))
            .unwrap_or_default();
        index.key(Space::HeldWrites, &[&what])
    }

    /// Who proposed it, with the model if it names one.
    pub fn source(&self) -> String {
        match (self.proposer, &self.write.extractor) {
            (Proposer::Reader, _) => "built-in reader".into(),
            (_, Some(extractor)) => format!("{} ({})", self.sender.source, extractor.name),
            (_, None) => self.sender.source.clone(),
        }
    }
}

impl Record for Item {
    const KIND: RecordKind = RecordKind::ReviewItem;

    fn shown_on(&self, index: &mut Index<'_>) -> Result<Vec<FactId>> {
        self.conflict().map_or(Ok(Vec::new()), |opened| facts_in_conflict(index, &opened.conflict))
    }

    fn tags(&self, id: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let scope = index.scope;
        let mut tags = Vec::new();
        if self.is_open() {
            tags.extend([scope, Scope::SYSTEM].map(|scope| Space::Queue.tag(scope, self.priority as u64, id)));
            if let Some(tag) = self.question_tag(index)? {
                tags.extend([tag, Tag { scope: Scope::SYSTEM, ..tag }]);
            }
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
                for party in &opened.conflict.parties {
                    match self.state {
                        ItemState::Open => tags.push(index.party(party)?),
                        ItemState::Decided { .. } => tags.push(index.decided_party(party)?),
                        ItemState::Moot | ItemState::Rechecked { .. } => {}
                    }
                }
            }
        }
        Ok(tags)
    }
}

impl Writable for Item {}

//! The index's key spaces. Whatever a patient's data decides is hashed or shifted under that patient's key.

use chartgate_core::FactId;
use chartgate_store::{EntryId, Scan, Scope, Tag, View};

use crate::Result;

/// A keyed hash, which fills a tag's group and item.
pub(crate) type Digest = [u64; 2];

/// The numbers are part of the stored format.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Space {
    /// Every entry of a scope: group 1 for a new fact, 0 for the rest.
    Log = 1,
    /// The later versions of a record, by its id.
    Versions = 2,
    Retries = 3,
    Envelopes = 4,
    /// Current facts by series and day, one space for each kind.
    Labs = 10,
    Medications = 11,
    Diagnoses = 12,
    Treatments = 13,
    Allergies = 14,
    /// Results whose time has an offset, a second time, by their day and minute in UTC.
    ZonedLabs = 9,
    /// Reports' results that are undated, preliminary or amended, a second time: the few that may have changed date.
    ReissuedLabs = 8,
    SupersededLabs = 15,
    SourceRecords = 16,
    Drugs = 17,
    Allergens = 18,
    /// Facts by document and row.
    Rows = 19,
    Documents = 20,
    DocumentDigests = 21,
    /// These three are store-wide. The first two are by the digest of a namespace, a laboratory and a question.
    RememberedReplies = 22,
    /// Documents that wait for such a reply.
    OpenQuestions = 23,
    /// Documents by the remembered reply that they follow, and its version.
    ReplyUses = 24,
    RecalledDocuments = 25,
    /// The entries that held erased documents. A file that another document shared may still hang on one.
    ErasedFilings = 26,
    /// Rows that a reviewer withdrew or corrected while their document was in another record.
    WithdrawnRows = 27,
    /// Facts whose admission was undone, by document and row.
    UndoneRows = 28,
    /// Open review items by priority and age, in the patient's scope and store-wide.
    Queue = 30,
    OpenRows = 31,
    RejectedRows = 32,
    HeldWrites = 33,
    QueueShares = 34,
    Conflicts = 35,
    ConflictParties = 36,
    /// Conflicts on which a reviewer's decision stands, by party.
    DecidedConflicts = 37,
    /// Current facts by the facts that they were derived from.
    Premises = 38,
    /// Waiting rows by their document and the question that holds them, in the patient's scope and store-wide.
    QuestionRows = 39,
    Patients = 40,
    Identifiers = 41,
    Credentials = 42,
    Tokens = 43,
    Revocations = 44,
    Settings = 45,
    RejectedByTime = 46,
    RejectedByPatient = 47,
    RejectedWrites = 48,
    /// By source, with the bytes that each counts for.
    RejectedShares = 49,
    /// What each credential has read, on the entry of its first read.
    Reads = 60,
    AdminReaders = 61,
    Notes = 62,
    NoteShares = 63,
    References = 64,
    Replies = 65,
    Actions = 66,
    PendingActions = 67,
    ActionShares = 68,
    // 60 to 79 are for agents, 80 to 99 for FHIR and forwarding, 100 and up for imports and the rest.
    PatientIds = 80,
    Components = 81,
    Descriptions = 82,
    /// Group 0 for DiagnosticReports, and 1 for Observations that have no value.
    Reports = 83,
    ReportContents = 84,
    ProviderCallers = 85,
    RecalledSources = 86,
    ResourceIdentifiers = 87,
    OtherCodes = 88,
    LastingLabs = 89,
    /// By patient and fact, store-wide.
    Outbox = 90,
    OutboxCatchUp = 91,
    Leases = 92,
    Parked = 93,
    Forwarded = 94,
    Deletions = 95,
    IdentifierValues = 100,
    HeldPatients = 101,
    Merges = 102,
    /// The results of messages, by their order and then their test.
    OrderResults = 103,
    /// Store-wide: the entries that decided a source's FHIR resource, by its type and id.
    ResourceIds = 104,
    SignInCodes = 120,
    Sessions = 121,
    /// Held writes by source and age, with what became of each.
    Outcomes = 122,
    Recalls = 130,
    /// Store-wide: what must outlive restores.
    Journal = 135,
    UnfinishedRecalls = 139,
}

/// One scope's part of the index.
pub(crate) struct Index<'a> {
    pub view: &'a mut View,
    pub scope: Scope,
}

/// An inclusive range of tags in one space.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub from: (Tag, EntryId),
    pub to: (Tag, EntryId),
}

impl Space {
    pub fn tag(self, scope: Scope, group: u64, item: u64) -> Tag {
        Tag { scope, space: self as u8, group, item }
    }

    /// The store-wide tag that stands for a digest.
    pub fn digest_tag(self, [group, item]: Digest) -> Tag {
        self.tag(Scope::SYSTEM, group, item)
    }

    pub fn all(self, scope: Scope) -> Span {
        Span::between(self.tag(scope, 0, 0), self.tag(scope, u64::MAX, u64::MAX))
    }

    pub fn group(self, scope: Scope, group: u64) -> Span {
        Span::between(self.tag(scope, group, 0), self.tag(scope, group, u64::MAX))
    }
}

impl<'a> Index<'a> {
    pub fn new(view: &'a mut View, scope: Scope) -> Self {
        Self { view, scope }
    }

    pub fn system(&mut self) -> Index<'_> {
        Index::new(self.view, Scope::SYSTEM)
    }

    pub fn hash(&mut self, text: &str) -> Result<Digest> {
        Ok(self.view.digest(self.scope, &[text.as_bytes()])?)
    }

    /// The tag that stands for `parts` in a space.
    pub fn key(&mut self, space: Space, parts: &[&[u8]]) -> Result<Tag> {
        let [group, item] = self.view.digest(self.scope, parts)?;
        Ok(space.tag(self.scope, group, item))
    }

    /// The newest entry with the tag that stands for `parts`.
    pub fn find(&mut self, space: Space, parts: &[&[u8]]) -> Result<Option<EntryId>> {
        let tag = self.key(space, parts)?;
        Ok(self.view.tagged(tag)?.pop())
    }
}

impl Span {
    pub fn between(from: Tag, to: Tag) -> Self {
        Self { from: (from, 0), to: (to, EntryId::MAX) }
    }

    pub fn of(tag: Tag) -> Self {
        Self::between(tag, tag)
    }

    /// The first version of each of a patient's facts, oldest first. Its entry is the fact's id.
    pub fn facts(scope: Scope) -> Self {
        Self::of(Space::Log.tag(scope, 1, 0))
    }

    /// The versions of a record after its first, oldest first.
    pub fn later_versions(scope: Scope, id: EntryId) -> Self {
        Self::of(Space::Versions.tag(scope, id, 0))
    }

    pub fn after(self, (tag, entry): (Tag, EntryId)) -> Self {
        Self { from: (tag, entry.saturating_add(1)), ..self }
    }

    pub fn before(self, (tag, entry): (Tag, EntryId)) -> Self {
        Self { to: (tag, entry.saturating_sub(1)), ..self }
    }

    pub fn first(self, view: &mut View, limit: usize) -> Result<Vec<(Tag, EntryId)>> {
        Ok(view.scan(Scan { from: self.from, to: self.to, reverse: false, limit })?)
    }

    /// From the upper end down.
    pub fn last(self, view: &mut View, limit: usize) -> Result<Vec<(Tag, EntryId)>> {
        Ok(view.scan(Scan { from: self.from, to: self.to, reverse: true, limit })?)
    }

    /// Every row, from the lower end up.
    pub fn rows(self, view: &mut View) -> Result<Vec<(Tag, EntryId)>> {
        self.first(view, usize::MAX)
    }

    /// The entry of every row.
    pub fn entries(self, view: &mut View) -> Result<Vec<EntryId>> {
        Ok(self.rows(view)?.into_iter().map(|(_, entry)| entry).collect())
    }

    /// The entries of [`Self::last`].
    pub fn last_entries(self, view: &mut View, limit: usize) -> Result<Vec<EntryId>> {
        Ok(self.last(view, limit)?.into_iter().map(|(_, entry)| entry).collect())
    }

    /// The item of every row's tag.
    pub fn items(self, view: &mut View) -> Result<Vec<u64>> {
        Ok(self.rows(view)?.into_iter().map(|(tag, _)| tag.item).collect())
    }

    /// Each group that has a row, at the cost of one lookup for each.
    pub fn groups(mut self, view: &mut View) -> Result<Vec<u64>> {
        let mut groups = Vec::new();
        while let Some((tag, _)) = self.first(view, 1)?.pop() {
            groups.push(tag.group);
            let Some(group) = tag.group.checked_add(1) else { break };
            self.from = (Tag { group, item: 0, ..tag }, 0);
        }
        Ok(groups)
    }

    pub fn count(self, view: &mut View) -> Result<u64> {
        Ok(view.count(self.from, self.to)?)
    }
}

/// The tag that puts a fact in the outbox.
pub(crate) fn outbox_tag(scope: Scope, fact: FactId) -> Tag {
    Space::Outbox.tag(Scope::SYSTEM, scope.0, fact)
}

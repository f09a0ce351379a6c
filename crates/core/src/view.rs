//! A fact as reads return it, with its open conflicts and the purposes that remain.

use chartgate_terms::Flag;
use serde::Serialize;

use crate::{Basis, Content, DateSource, DocumentId, Fact, FactId, Purpose, State, Status};

/// A fact as it is read. It serialises to the flat JSON that the API and the command line show.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Fact", with = "Line<'static>"))]
pub struct FactView {
    /// The stored fact.
    pub fact: Fact,
    /// What it may be used for now. An open conflict removes `care`.
    pub purposes: Vec<Purpose>,
    /// The unresolved conflicts that involve it.
    pub conflicts: Vec<OpenConflict>,
    /// It is a course whose last day has passed, whatever its status says.
    pub ended: bool,
}

/// A conflict that waits for a reviewer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OpenConflict {
    /// Its item in the review queue.
    pub entry: u64,
    /// The finding's code, such as `drug-conflict`.
    pub code: String,
    /// What conflicts with what.
    pub message: String,
}

impl FactView {
    /// Combines a fact with its open conflicts. Call [`Self::as_of`] to set `ended`.
    pub fn new(fact: Fact, conflicts: Vec<OpenConflict>) -> Self {
        let mut purposes = fact.purposes();
        purposes.retain(|purpose| *purpose != Purpose::Care || conflicts.is_empty());
        Self { fact, purposes, conflicts, ended: false }
    }

    /// Sets `ended` for a course of medication that was over by `now`.
    pub fn as_of(self, now: jiff::Timestamp) -> Self {
        let ended = self.fact.write().taken().is_some_and(|taken| taken.to < now.as_second());
        Self { ended, ..self }
    }

    /// The stated status. A course that states none is active only until its end.
    pub fn status(&self) -> Status {
        let write = self.fact.write();
        if self.ended && write.status.is_none() { Status::Completed } else { write.status() }
    }

    /// Whether a medication, problem or allergy applies now, or may.
    pub fn is_active(&self) -> bool {
        !self.ended && matches!(self.status(), Status::Active | Status::OnHold | Status::Provisional)
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
struct Line<'a> {
    fact: FactId,
    patient: &'a str,
    /// The `id` of the write that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    #[serde(flatten)]
    content: &'a Content,
    #[serde(skip_serializing_if = "Option::is_none")]
    loinc: Option<&'a str>,
    /// As 08:15, on its source's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    collected_time: Option<String>,
    /// Absent where neither a flag nor the reference tells.
    #[serde(skip_serializing_if = "Option::is_none")]
    abnormal: Option<bool>,
    /// N, H, L, HH, LL or A, as in HL7; absent when `abnormal` is.
    #[serde(skip_serializing_if = "Option::is_none")]
    interpretation: Option<&'static str>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    episode: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<&'a str>,
    /// The document that bears it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    document: Option<DocumentId>,
    /// The fact that it corrects.
    #[serde(skip_serializing_if = "Option::is_none")]
    replaces: Option<FactId>,
    /// The vocabulary's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<&'a str>,
    /// The heading that its row stands under.
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<&'a str>,
    /// Its test or specimen is not proved, so it has no code and is not for care.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    as_printed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    code_disputed: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    ingredients: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    unchecked: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dated_by: Option<DateSource>,
    /// Read by OCR, and not confirmed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    scanned: bool,
    /// Present once it is superseded or withdrawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<&'a State>,
    basis: Basis,
    source: &'a str,
    supports: usize,
    purposes: &'a [Purpose],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    conflicts: &'a [OpenConflict],
    entry: u64,
}

impl Serialize for FactView {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (fact, support) = (&self.fact, self.fact.primary());
        let write = &support.write;
        let uncoded = write.content.lab().is_some_and(|claim| claim.loinc.is_none());
        let interpretation = write.content.lab().and_then(|claim| claim.interpretation());
        Line {
            fact: fact.id(),
            patient: &write.patient,
            id: write.id.as_deref(),
            content: &write.content,
            loinc: support.meaning.loinc.as_deref().filter(|_| uncoded),
            collected_time: support.collected_time(),
            abnormal: interpretation.map(|flag| flag != Flag::Normal),
            interpretation: interpretation.map(Flag::code),
            status: self.status(),
            episode: write.episode.as_deref(),
            origin: write.origin.as_deref(),
            document: support.document(),
            replaces: fact.replaces(),
            test: support.meaning.test.as_deref(),
            section: support.section(),
            as_printed: support.is_as_printed(),
            code_disputed: support.meaning.disputed,
            ingredients: &support.meaning.ingredients,
            unchecked: support.unchecked().map(|finding| finding.message),
            dated_by: support.page.as_ref().and_then(|page| page.dated_by),
            scanned: support.is_unconfirmed_scan(),
            state: (!fact.is_current()).then(|| fact.state()),
            basis: support.basis,
            source: &support.source,
            supports: fact.supports().len(),
            purposes: &self.purposes,
            conflicts: &self.conflicts,
            entry: support.entry,
        }
        .serialize(serializer)
    }
}

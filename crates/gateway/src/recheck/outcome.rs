//! What a recheck changed.

use chartgate_core::{Content, Decision, DocumentId, FactId, QuestionView, Support, Verdict};
use serde::Serialize;
use serde_json::{Value, json};

/// What checking documents again changed, or would change.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecheckOutcome {
    /// How many documents were checked.
    pub documents: usize,
    /// Each row whose fate changed.
    pub differences: Vec<Difference>,
    /// Lines that look like results and give no row.
    pub unread: usize,
    /// Those that are still open.
    pub questions: Vec<OpenQuestion>,
    /// Approvals that stand, although their rows no longer read that way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<KeptApproval>,
    /// Documents that should have followed a remembered reply, and could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unreadable: Vec<DocumentId>,
}

/// A row that is decided differently now.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Difference {
    /// Whose record it is in.
    pub patient: String,
    /// The document that prints it.
    pub document: DocumentId,
    /// `reject` if the row is gone and nothing waits for a reviewer.
    #[serde(flatten)]
    pub decision: Decision,
    /// What the row says now.
    pub now: Content,
    /// The fact that was read differently before.
    pub was: Option<(FactId, Content)>,
    /// That fact left the record, and none took its place.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
    /// The fields in which the new reading differs from that fact.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
}

/// A question about a document that no reviewer has answered.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OpenQuestion {
    /// The document that it is about.
    pub document: DocumentId,
    /// The question.
    #[serde(flatten)]
    pub question: QuestionView,
}

/// A reviewer's approval that stands, although its row reads differently now.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct KeptApproval {
    /// Whose record it is in.
    pub patient: String,
    /// The document that prints the row.
    pub document: DocumentId,
    /// The fact that the approval admitted.
    pub fact: FactId,
    /// What the reviewer approved.
    pub approved: Content,
    /// Nothing, if the row is gone.
    pub now: Option<Content>,
}

impl RecheckOutcome {
    /// How many of the differences have this verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.differences.iter().filter(|difference| difference.decision.verdict == verdict).count()
    }

    /// How many facts left the record with none in their place.
    pub fn withdrawn(&self) -> usize {
        self.differences.iter().filter(|difference| difference.withdrawn).count()
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.documents += other.documents;
        self.unread += other.unread;
        self.differences.extend(other.differences);
        self.questions.extend(other.questions);
        self.kept.extend(other.kept);
        self.unreadable.extend(other.unreadable);
    }
}

/// Named as in a fact's JSON.
pub(super) fn changed_fields(was: &Support, now: &Support) -> Vec<String> {
    let fields = |support: &Support| {
        let Value::Object(mut fields) = json!(support.write.content) else { return serde_json::Map::new() };
        let more = [
            ("time", json!(support.when().and_then(|when| when.time))),
            ("status", json!(support.write.status())),
            ("as_printed", json!(support.is_as_printed())),
            ("test", json!([&support.meaning.test, &support.meaning.loinc])),
        ];
        fields.extend(more.map(|(name, value)| (name.to_owned(), value)));
        fields
    };
    let (was, now) = (fields(was), fields(now));
    let names = std::collections::BTreeSet::from_iter(was.keys().chain(now.keys()));
    names.into_iter().filter(|name| was.get(*name) != now.get(*name)).cloned().collect()
}

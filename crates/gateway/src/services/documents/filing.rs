//! Filing a document and deciding its rows. Every door files through here, and only shows the result.

use chartgate_core::{
    Caller, Claim, Decision, Document, DocumentId, Finding, Permission, QuestionView, ReportSummary, Verdict, codes,
    question_id, sha256_hex,
};
use chartgate_evidence::{Answers, Report, UnreadLine};
use chartgate_store::Scope;
use serde::Serialize;

use super::Documents;
use super::reading::{Parsed, apply_reading, parse_file};
use super::withdrawn_rows::copy_withdrawn_marks;
use crate::access::{require, require_patient};
use crate::pipeline::judge_row;
use crate::recheck::{find_identity_doubt, learn_identity, recheck_document, update_filing};
use crate::records::{Filing, read_profile, scope_by_value, scope_of, still_unread};
use crate::storage::AuditAction;
use crate::txn::WriteTxn;
use crate::{Entity, Error, Result};

const NAME_CHARS_MAX: usize = 255;

/// A file as it was received.
#[derive(Clone, Default)]
pub struct Upload {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// Its name, to show to people.
    pub name: Option<String>,
    /// The password of an encrypted PDF.
    pub password: Option<String>,
    /// Its date order and decimal mark, where the sender knows them.
    pub answers: Answers,
}

/// An upload that has been read, and not yet stored.
pub struct Prepared {
    upload: Upload,
    parsed: Parsed,
}

/// How to file a document. The default extracts its rows and may adopt its identity.
#[derive(Clone, Copy, Debug)]
pub struct FilingOptions {
    /// Whether the built-in reader proposes the rows.
    pub extract: bool,
    /// False when the batch names several people, so that none of them is taken for the patient unasked.
    pub adopt_identity: bool,
}

/// What filing a document came to.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Filed {
    /// The full identifier that it was filed under.
    #[serde(skip)]
    pub patient: String,
    /// Its number in the patient's record.
    pub document: DocumentId,
    /// The patient already had this file.
    pub repeated: bool,
    /// About the whole document.
    pub findings: Vec<Finding>,
    /// One for each row that the built-in reader proposed.
    pub decisions: Vec<RowDecision>,
    /// Lines that look like results but gave no row.
    pub unread: Vec<UnreadLine>,
    /// About its blocks and columns, with those that a remembered reply has answered.
    pub questions: Vec<QuestionView>,
}

/// A document's row, with its decision.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RowDecision {
    /// What was decided.
    #[serde(flatten)]
    pub decision: Decision,
    /// What the row prints.
    #[serde(flatten)]
    pub row: Claim,
    /// It is an earlier result, which the report prints for comparison.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub earlier: bool,
    /// The heading that it stands under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// Its test or specimen is not proved, so it keeps its printed name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub as_printed: bool,
    /// The id of the open question that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
}

/// What became of a row, as every door counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowOutcome {
    /// It is new in the record.
    Admitted,
    /// The record had it already.
    Known,
    /// A person has already corrected, withdrawn or rejected it, so it waits for nobody.
    Settled,
    /// It is held or rejected.
    Refused,
}

impl RowOutcome {
    /// For a claim's decision. A claim is never settled, since its sender is asking again.
    pub fn of(decision: &Decision) -> Self {
        match decision.verdict {
            Verdict::Admit if decision.repeated => Self::Known,
            Verdict::Admit => Self::Admitted,
            Verdict::Hold | Verdict::Reject => Self::Refused,
        }
    }
}

impl RowDecision {
    /// What became of the row.
    pub fn outcome(&self) -> RowOutcome {
        if self.is_settled() { RowOutcome::Settled } else { RowOutcome::of(&self.decision) }
    }

    /// See [`RowOutcome::Settled`].
    pub fn is_settled(&self) -> bool {
        self.decision.findings.iter().any(|finding| finding.is(&codes::ROW_RETIRED))
    }
}

impl Default for FilingOptions {
    fn default() -> Self {
        Self { extract: true, adopt_identity: true }
    }
}

impl Prepared {
    /// As it reads with no replies.
    pub fn report(&self) -> &Report {
        &self.parsed.report
    }

    /// As [`Self::report`], for a file that is not going to be stored.
    pub fn into_report(self) -> Report {
        self.parsed.report
    }
}

impl Documents<'_> {
    /// Reads a file, outside any transaction: it may take a while, and it stores nothing.
    pub fn prepare(&self, upload: Upload) -> Result<Prepared> {
        let options = chartgate_reader::Options { password: upload.password.clone() };
        Ok(Prepared { parsed: parse_file(self.backend, &upload.bytes, &options, upload.answers)?, upload })
    }

    /// Reads a file's visible words, for checking claims about it. It stores nothing.
    pub fn read_pages(&self, upload: &Upload) -> Result<chartgate_reader::Document> {
        let options = chartgate_reader::Options { password: upload.password.clone() };
        Ok(self.backend.reader.read(&upload.bytes, &options)?)
    }

    /// Fails if the caller may not file for this patient. A door can ask before it receives and reads a file.
    pub fn check_may_file(caller: &Caller, patient: &str) -> Result<()> {
        require(caller, Permission::Write)?;
        require_patient(caller, patient)
    }

    /// Preserves a document and decides its rows, all in one transaction. Filing it again adds nothing.
    ///
    /// Every file that can be read is preserved. If it was read for results and has none, a `no-results` finding says so.
    pub fn file(&self, caller: &Caller, patient: &str, prepared: &Prepared, options: FilingOptions) -> Result<Filed> {
        Self::check_may_file(caller, patient)?;
        self.backend.write(caller, |txn| {
            let patient = full_identifier(txn, caller, patient)?;
            file_document(txn, caller, &patient, prepared, options)
        })
    }
}

/// A person who sees every patient may leave out an identifier's authority, as they may when reading. A feed may not:
/// its own number for one patient could be another authority's number for someone else.
fn full_identifier(txn: &mut WriteTxn<'_>, caller: &Caller, patient: &str) -> Result<String> {
    if caller.may(Permission::Review)
        && caller.is_unconfined()
        && scope_of(txn.store, patient)?.is_none()
        && let Some(scope) = scope_by_value(txn.store, patient)?
    {
        let has_value = |identifier: &String| identifier.rsplit_once('|').is_some_and(|(_, value)| value == patient);
        let identifiers = read_profile(txn.store, scope)?.record.patient.identifiers;
        return identifiers.into_iter().find(has_value).ok_or(Error::NotFound(Entity::Patient));
    }
    Ok(caller.qualify(patient).into_owned())
}

pub(crate) fn file_document(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    patient: &str,
    prepared: &Prepared,
    options: FilingOptions,
) -> Result<Filed> {
    let trusted = caller.may(Permission::FileEvidence);
    let scope = txn.scope_for(patient, caller, trusted)?;
    txn.store.lock(&[scope])?;
    let digest = sha256_hex(&prepared.upload.bytes);
    let old = Filing::with_digest(txn.store, scope, &digest)?;
    let mut filing = match &old {
        Some(old) => old.record.clone(),
        None => new_filing(txn, scope, patient, caller, prepared, digest)?,
    };

    // What an untrusted caller files again, or says of the format, changes nothing that a trusted one filed.
    if old.is_none() || trusted {
        let document = &mut filing.document;
        let adopts = trusted && document.accepted_by.is_none();
        if adopts {
            (document.accepted_by, document.filed_by) = (Some(caller.source.clone()), caller.clone());
        }
        if old.is_none() || adopts || ![document.answers, Answers::default()].contains(&prepared.upload.answers) {
            let earlier = old.as_ref().map(|old| old.report(txn.store)).transpose()?;
            apply_reading(txn, scope, &mut filing, &prepared.parsed, earlier.as_ref())?;
        }
        let document = &mut filing.document;
        document.extracted |= options.extract;
        if old.is_none() || adopts {
            document.identity_doubt = find_identity_doubt(txn, scope, document, options.adopt_identity)?;
        }
    }
    if old.is_none() {
        filing.document.id = DocumentId(txn.store.next_id()?);
    }
    let event = txn.event(AuditAction::File, caller).on(&filing.document);
    if let Some(old) = &old {
        update_filing(txn, old, &filing, event.clone())?;
    } else {
        txn.insert(scope, &event, &filing, &[])?;
        copy_withdrawn_marks(txn, scope, filing.document.id, &event)?;
    }
    let mut findings = Vec::from_iter(learn_identity(txn, scope, &filing.document, caller, &event)?);
    if old.is_some() && trusted {
        recheck_document(txn, scope, filing.document.id, caller)?;
    }

    let evidence = txn.evidence(scope, filing.document.id)?.ok_or(Error::NotFound(Entity::Document))?;
    let (report, mut decisions) = (evidence.report(), Vec::new());
    for (index, row) in report.rows.iter().enumerate().filter(|_| options.extract && filing.document.extracted) {
        let decided = judge_row(txn, scope, patient, &evidence, index, caller)?;
        decisions.extend(decided.zip(evidence.claim(index)).map(|(decision, claim)| RowDecision {
            decision,
            row: claim,
            earlier: row.earlier,
            section: row.section.clone(),
            as_printed: evidence.is_as_printed(index),
            question: row.question.and_then(|at| report.questions.get(at)).map(question_id),
        }));
    }
    findings.extend(filing.document.blocking_findings());
    let questions = QuestionView::all(report, Some(&filing.document));
    findings.extend(filing.document.reading.findings);
    if options.extract && report.rows.is_empty() && report.unread.is_empty() && report.questions.is_empty() {
        findings.push(codes::NO_RESULTS.says("no results were found in it; check that it is a laboratory report"));
    }
    Ok(Filed {
        patient: patient.to_owned(),
        document: filing.document.id,
        repeated: old.is_some(),
        findings,
        decisions,
        unread: still_unread(txn.store, scope, filing.document.id, report)?,
        questions,
    })
}

/// It has no reading yet.
fn new_filing(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    patient: &str,
    caller: &Caller,
    prepared: &Prepared,
    digest: String,
) -> Result<Filing> {
    let Prepared { upload, parsed } = prepared;
    let document = Document {
        id: DocumentId(0),
        digest,
        name: upload.name.as_ref().map(|name| name.chars().take(NAME_CHARS_MAX).collect()),
        bytes: upload.bytes.len() as u64,
        format: parsed.format,
        filed_by: caller.clone(),
        filed_at: txn.now,
        accepted_by: None,
        identity_doubt: None,
        recalled: false,
        extracted: false,
        answers: upload.answers,
        replies: Default::default(),
        supplied_date: None,
        reading: ReportSummary::of(&Report::default(), chartgate_evidence::VERSION),
    };
    let (original, report) = (txn.store.put_blob(scope, &upload.bytes)?, [0; 32]);
    let (password, patient) = (upload.password.clone(), patient.to_owned());
    Ok(Filing {
        document,
        original,
        report,
        password,
        patient,
        moved_to: None,
        moved_from: None,
        open_questions: Vec::new(),
        vouched: false,
        answerers: Vec::new(),
    })
}

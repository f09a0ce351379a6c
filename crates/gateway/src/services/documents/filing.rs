//! Filing a document, and deciding its rows or the claims about it.

use chartgate_core::{
    Asked, Caller, Claim, Decision, Document, DocumentId, Extractor, Finding, Permission, Reading, codes, question_id,
    sha256_hex,
};
use chartgate_evidence::{Answers, Report, UnreadLine};
use chartgate_store::Scope;
use serde::Serialize;

use super::Documents;
use super::reading::{Parsed, apply_reading, parse_file};
use super::withdrawn_rows::copy_withdrawn_marks;
use crate::access::{require, require_patient};
use crate::pipeline::judge_row;
use crate::recheck::{find_identity_doubt, learn_identity, recheck_document};
use crate::records::{Filing, still_unread};
use crate::storage::{AuditAction, Record, Space};
use crate::txn::WriteTxn;
use crate::{Entity, Error, Result};

const NAME_CHARS_MAX: usize = 255;

#[derive(Clone, Default)]
pub struct Upload {
    pub bytes: Vec<u8>,
    pub name: Option<String>,
    pub password: Option<String>,
    pub answers: Answers,
}

/// An upload that has been read, and not yet stored.
pub struct Prepared {
    upload: Upload,
    parsed: Parsed,
}

#[derive(Clone, Copy, Debug)]
pub struct FilingOptions {
    /// Whether the built-in reader proposes the rows.
    pub extract: bool,
    /// False when the batch names several people, so that none of them is taken for the patient unasked.
    pub adopt_identity: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Filed {
    pub document: DocumentId,
    /// The patient already had this file.
    pub repeated: bool,
    /// About the whole document.
    pub findings: Vec<Finding>,
    pub decisions: Vec<RowDecision>,
    /// Lines that look like results but gave no row.
    pub unread: Vec<UnreadLine>,
    /// About its blocks and columns, with those that a remembered reply has answered.
    pub questions: Vec<Asked>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RowDecision {
    #[serde(flatten)]
    pub decision: Decision,
    #[serde(flatten)]
    pub row: Claim,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub earlier: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub as_printed: bool,
    /// The id of the open question that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
}

#[derive(Debug)]
pub struct Checked {
    /// One for each claim, in order.
    pub decisions: Vec<Result<Decision>>,
    /// The rows that no claim was about.
    pub omitted: Vec<Finding>,
}

impl RowDecision {
    /// A person has already corrected, withdrawn or rejected this row, so it waits for nobody.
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
}

impl Documents<'_> {
    /// Reads a file, outside any transaction: it may take a while, and it stores nothing.
    pub fn prepare(&self, upload: Upload) -> Result<Prepared> {
        let options = chartgate_reader::Options { password: upload.password.clone() };
        Ok(Prepared { parsed: parse_file(self.backend, &upload.bytes, &options, upload.answers)?, upload })
    }

    /// Preserves a document and decides its rows, all in one transaction. Filing it again adds nothing.
    pub fn file(&self, caller: &Caller, patient: &str, prepared: &Prepared, options: FilingOptions) -> Result<Filed> {
        require(caller, Permission::Write)?;
        require_patient(caller, patient)?;
        self.backend.write(caller, |txn| file_document(txn, caller, &caller.qualify(patient), prepared, options))
    }

    /// Decides a model's claims about a filed document, in one transaction.
    pub fn claim(
        &self,
        caller: &Caller,
        patient: &str,
        document: DocumentId,
        claims: &[Claim],
        extractor: Option<&Extractor>,
    ) -> Result<Checked> {
        let claims: Vec<_> = claims.iter().cloned().map(Into::into).collect();
        self.decide_claims(caller, patient, document, &claims, extractor)
    }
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
    let known = txn.index(scope).find(Space::DocumentDigests, &[digest.as_bytes()])?;
    let old = Filing::at_each(txn.store, known)?.pop();
    let mut filing = match &old {
        Some(old) => old.record.clone(),
        None => new_filing(txn, scope, patient, caller, prepared, digest)?,
    };
    let event = txn.event(AuditAction::File, caller);
    let mut findings = Vec::new();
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
    let event = match &old {
        Some(old) => {
            let event = event.on(&filing.document);
            if serde_json::to_vec(&old.record).ok() != serde_json::to_vec(&filing).ok() {
                txn.update(old, &event, &filing)?;
            }
            event
        }
        None => {
            filing.document.id = DocumentId(txn.store.next_id()?);
            let event = event.on(&filing.document);
            txn.insert(scope, &event, &filing, &[])?;
            copy_withdrawn_marks(txn, scope, filing.document.id, &event)?;
            event
        }
    };
    findings.extend(learn_identity(txn, scope, &filing.document, caller, &event)?);
    if old.is_some() && trusted {
        recheck_document(txn, scope, filing.document.id, caller)?;
    }

    let evidence = txn.evidence(scope, filing.document.id)?.ok_or(Error::NotFound(Entity::Document))?;
    let mut decisions = Vec::new();
    for (index, row) in
        evidence.report().rows.iter().enumerate().filter(|_| options.extract && filing.document.extracted)
    {
        let decided = judge_row(txn, scope, patient, &evidence, index, caller)?;
        decisions.extend(decided.zip(evidence.claim(index)).map(|(decision, claim)| RowDecision {
            decision,
            row: claim,
            earlier: row.earlier,
            section: row.section.clone(),
            as_printed: evidence.is_as_printed(index),
            question: row.question.and_then(|at| evidence.report().questions.get(at)).map(question_id),
        }));
    }
    findings.extend(filing.document.obstacles());
    let questions = Asked::all(evidence.report(), Some(&filing.document));
    findings.extend(filing.document.reading.findings);
    Ok(Filed {
        document: filing.document.id,
        repeated: old.is_some(),
        findings,
        decisions,
        unread: still_unread(txn.store, scope, filing.document.id, evidence.report())?,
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
        reading: Reading::of(&Report::default(), chartgate_evidence::VERSION),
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

//! Imports FHIR, HL7 v2 and tables. Their writes take the same path as any other.

mod enrolment;
mod format_1;
mod matching;
mod moves;
mod updates;

use std::borrow::Cow;

use chartgate_core::{
    Caller, Candidate, Chart, Content, Decision, DigestedWrite, DocumentId, Fact, Finding, Outcome, Permission, Role,
    Status, Verdict, Write, codes, sha256_hex,
};
use chartgate_formats::{Document, Found, Item, Version};
use foldhash::HashMap;
use serde::Serialize;

pub(crate) use enrolment::enrol;

use self::enrolment::enrol_from_file;
use self::format_1::{Format1Match, received_in_format_1};
use self::moves::{Move, follow_move, order_of, prefetch_marks, resource_mark};
use self::updates::update_results;
use super::Writes;
use crate::access::{require, require_patient};
use crate::error::per_item;
use crate::pipeline::{evaluate, load_version, submit_digested};
use crate::records::{Filing, scope_of};
use crate::services::documents::{Documents, FilingOptions, Prepared, Upload, file_document};

use crate::txn::WriteTxn;
use crate::{Invalid, Result};

const REPEATED: &str = "it repeats a result that was received before";

/// One import, which may take many batches.
#[derive(Clone)]
pub struct Import {
    /// Where its role needs a patient and it has none, it is bound to each write's in turn.
    caller: Caller,
    only: Option<OnlyPatient>,
    /// What the store calls the patients whom the files call otherwise.
    renamed: HashMap<String, String>,
    /// The same for the batch under way, whose transaction may start again.
    renamed_in_batch: HashMap<String, String>,
    /// The patient and the order of the batch's last result to be marked.
    marked_order: Option<(String, String)>,
}

#[derive(Clone)]
struct OnlyPatient {
    patient: String,
    is_described: bool,
}

/// What became of an item.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Imported {
    /// It was decided as a write, or held as a patient's description.
    Decided {
        /// The patient whom it was written under.
        patient: String,
        /// What was decided.
        #[serde(flatten)]
        decision: Decision,
        /// It had been received before.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        repeated: bool,
    },
    /// It was not decided.
    Skipped(Skipped),
}

/// An item that is no write, or was not decided.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(tag = "verdict", rename = "skip")]
pub struct Skipped {
    /// Why it was not decided.
    pub reason: String,
    /// It could not be read or stored.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub error: bool,
    /// The patient whom it describes, or whose document it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patient: Option<String>,
    /// For a patient: everything that they can be found under.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub identifiers: Vec<String>,
    /// The document that it was preserved as.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<DocumentId>,
    /// What a person should know about it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

impl Import {
    /// For files about any patients whom the caller reaches.
    pub fn new(caller: Caller) -> Self {
        Self {
            caller,
            only: None,
            renamed: HashMap::default(),
            renamed_in_batch: HashMap::default(),
            marked_order: None,
        }
    }

    /// Rejects what is about anyone else. With `is_described`, the one person whom the files describe is this patient.
    /// The files may also call them `short`, the value of an identifier without its authority.
    pub fn only(mut self, patient: String, short: &str, is_described: bool) -> Self {
        self.renamed.insert(short.to_owned(), patient.clone());
        Self { only: Some(OnlyPatient { patient, is_described }), ..self }
    }

    /// Takes what the files say of `cited` as the one patient's.
    pub fn citing(mut self, cited: String) -> Self {
        self.renamed.extend(self.only.as_ref().map(|only| (cited, only.patient.clone())));
        self
    }

    fn name<'a>(&'a self, patient: &'a str) -> &'a str {
        self.renamed_in_batch.get(patient).or_else(|| self.renamed.get(patient)).map_or(patient, String::as_str)
    }

    fn sender(&self, patient: &str) -> Cow<'_, Caller> {
        let unbound = self.caller.role.needs_patient() && self.caller.patient.is_none();
        match self.only.as_ref().map(|only| only.patient.as_str()).or(unbound.then_some(patient)) {
            Some(patient) => Cow::Owned(Caller { patient: Some(patient.to_owned()), ..self.caller.clone() }),
            None => Cow::Borrowed(&self.caller),
        }
    }
}

impl Imported {
    /// Whether it needs no one's attention.
    pub fn is_settled(&self) -> bool {
        match self {
            Self::Decided { decision, .. } => decision.verdict == Verdict::Admit,
            Self::Skipped(skipped) => !skipped.error,
        }
    }

    /// Its decision, if it has one.
    pub fn decision(&self) -> Option<&Decision> {
        if let Self::Decided { decision, .. } = self { Some(decision) } else { None }
    }

    fn decided(patient: &str, decision: Decision) -> Self {
        Self::Decided { patient: patient.to_owned(), repeated: decision.repeated, decision }
    }

    fn skipped(reason: impl Into<String>) -> Self {
        Self::Skipped(Skipped { reason: reason.into(), ..Skipped::default() })
    }

    fn failed(reason: impl ToString) -> Self {
        Self::Skipped(Skipped { reason: reason.to_string(), error: true, ..Skipped::default() })
    }

    fn document(patient: &str, document: DocumentId) -> Self {
        let (reason, patient) = ("a document is preserved, and gives no facts".into(), Some(patient.to_owned()));
        Self::Skipped(Skipped { reason, patient, document: Some(document), ..Skipped::default() })
    }
}

impl Writes<'_> {
    /// Records a batch in order and in one transaction, and returns one answer for each item once it is on disk.
    pub fn import(&self, import: &mut Import, batch: &[Found]) -> Result<Vec<Imported>> {
        require(&import.caller, Permission::Write)?;
        let mut attachments = HashMap::default();
        for (at, found) in batch.iter().enumerate() {
            if let Item::Document(document) = &found.item {
                attachments.insert(at, self.prepare_attachment(import, document)?);
            }
        }
        let mut patients: Vec<_> =
            batch.iter().filter_map(|found| found.item.as_write()).map(|write| &*write.patient).collect();
        patients.dedup();
        let patients: Vec<String> =
            patients.iter().map(|patient| import.caller.qualify(import.name(patient)).into()).collect();
        let answers: Result<_> = self.backend.transact(&patients, |txn| {
            import.renamed_in_batch.clear();
            import.marked_order = None;
            txn.confirm(&import.caller)?;
            prefetch_marks(txn.store, &import.caller, batch)?;
            let mut answer = |(at, found): (usize, &Found)| {
                let outcome = match (&found.item, attachments.get(&at)) {
                    (Item::Document(document), Some(Ok(prepared))) => attach(txn, import, document, prepared),
                    (_, Some(Err(answer))) => Ok(answer.clone()),
                    _ => import_item(txn, import, found),
                };
                Ok(per_item(outcome)?.unwrap_or_else(Imported::failed))
            };
            batch.iter().enumerate().map(&mut answer).collect()
        });
        for (name, to) in std::mem::take(&mut import.renamed_in_batch).into_iter().filter(|_| answers.is_ok()) {
            if name == to {
                import.renamed.remove(&name)
            } else {
                import.renamed.insert(name, to)
            };
        }
        answers
    }

    /// Reads a new attachment outside the transaction. One that is known or unreadable has its answer already.
    fn prepare_attachment(&self, import: &Import, document: &Document) -> Result<Result<Prepared, Imported>> {
        let patient = import.name(&document.patient);
        let known = self.backend.read(&import.caller, |view, _| {
            let scope =
                scope_of(view, &import.caller.qualify(patient))?.filter(|_| import.sender(patient).reaches(patient));
            scope.map_or(Ok(None), |scope| Filing::with_digest(view, scope, &sha256_hex(&document.bytes)))
        })?;
        if let Some(known) = known {
            return Ok(Err(Imported::document(patient, known.record.document.id)));
        }
        let upload = Upload { bytes: document.bytes.clone(), name: document.title.clone(), ..Upload::default() };
        let prepared = Documents { backend: self.backend }.prepare(upload);
        Ok(prepared.map_err(|why| Imported::skipped(format!("the attachment is not preserved: {why}"))))
    }
}

fn import_item(txn: &mut WriteTxn<'_>, import: &mut Import, found: &Found) -> Result<Imported> {
    let write = match &found.item {
        Item::Write(write) | Item::Negation(write) => write,
        Item::Update(update) => return update_results(txn, import, update, found.name.as_deref()),
        Item::Patient(patient) => return enrol_from_file(txn, import, patient),
        Item::Skip(reason) => return Ok(Imported::skipped(reason)),
        Item::Error(problem) => return Ok(Imported::failed(problem)),
        Item::Document(_) => return Err(Invalid::AttachmentNotRead.into()),
    };
    let patient = addressee(txn, import, &write.patient)?;
    let write = if patient == write.patient { DigestedWrite::clone(write) } else { write.readdressed(patient) };
    let sender = import.sender(patient);
    let may_look = sender.has_authority() && sender.reaches(patient);
    let moved = match may_look.then(|| follow_move(txn, &import.caller, &write)).transpose()? {
        Some(Move::Stale) => return Ok(Imported::skipped("a later version of it is another patient's")),
        Some(Move::From(finding)) => Some(finding),
        Some(Move::None) | None => None,
    };
    let is_negation = matches!(found.item, Item::Negation(_)) && may_look;
    let stop = is_negation.then(|| denial_as_stop(txn, &sender, &write)).transpose()?.flatten();
    if is_negation && stop.is_none() && !has_fact_to_negate(txn, &sender, &write)? {
        return Ok(Imported::skipped(
            "it says that something was not done, not taken or sent in error, and the record does not have it",
        ));
    }
    let write = stop.unwrap_or(write);
    let write = match may_look.then(|| received_in_format_1(txn, &sender, &write)).transpose()?.flatten() {
        Some(Format1Match::Settled) => return Ok(Imported::skipped(REPEATED)),
        Some(Format1Match::Fact(id)) => {
            DigestedWrite::new(Write { id: None, replaces: Some(id), ..Write::clone(&write) }).named()
        }
        None => write,
    };
    if may_look && has_later_version(txn, &sender, &write)? {
        return Ok(Imported::skipped("the record has a later version of it"));
    }
    let first_new_entry = if found.in_message { txn.store.next_id()? } else { 0 };
    let order = order_of(&write);
    let is_marked =
        import.marked_order.as_ref().is_some_and(|(whose, last)| whose == patient && Some(&**last) == order);
    let mark = if is_marked { None } else { resource_mark(txn.store, &import.caller, &write)? };
    let marked = order.filter(|_| mark.is_some()).map(|order| (patient.to_owned(), order.to_owned()));
    let mut decision = submit_digested(txn, &sender, write, mark.into_iter().collect())?;
    decision.findings.extend(moved);
    let answer = match decision.verdict == Verdict::Admit && decision.entry < first_new_entry {
        true => Imported::skipped(REPEATED),
        false => Imported::decided(patient, decision),
    };
    import.marked_order = marked.or(import.marked_order.take());
    Ok(answer)
}

/// The name to write under: the one patient's own, if `patient` is another of their identifiers.
fn addressee<'a>(txn: &mut WriteTxn<'_>, import: &'a Import, patient: &'a str) -> Result<&'a str> {
    let name = import.name(patient);
    let Some(only) = import.only.as_ref().filter(|only| only.patient != name) else { return Ok(name) };
    let [named, wanted] =
        [name, &only.patient].map(|identifier| scope_of(txn.store, &import.caller.qualify(identifier)));
    Ok(if named?.zip(wanted?).is_some_and(|(named, wanted)| named == wanted) { &only.patient } else { name })
}

/// The current fact that the sender's `record` names.
fn same_record(txn: &mut WriteTxn<'_>, sender: &Caller, write: &Write) -> Result<Option<Fact>> {
    let Some(scope) = txn.known_scope(&sender.qualify(&write.patient))? else { return Ok(None) };
    let mut chart = Chart::default();
    load_version(&mut txn.index(scope), &sender.source, write, &mut chart)?;
    Ok(chart.same_record.filter(|_| chart.version_doubt.is_none()))
}

fn has_later_version(txn: &mut WriteTxn<'_>, sender: &Caller, write: &Write) -> Result<bool> {
    let Some(version) = Version::of(write) else { return Ok(false) };
    let Some(fact) = same_record(txn, sender, write)? else { return Ok(false) };
    let writes = fact.supports().iter().map(|support| &support.write);
    let versions = writes.filter(|other| other.record == write.record || other.result_id.is_some());
    Ok(versions.filter_map(Version::of).any(|other| version.is_before(&other)))
}

/// A drug that is not taken, or not to be, as a stop of the order for it that still runs under another name.
fn denial_as_stop(txn: &mut WriteTxn<'_>, sender: &Caller, write: &Write) -> Result<Option<DigestedWrite>> {
    let mut stop = Write { id: None, ..write.clone() };
    let (Content::Medication(order), Status::Cancelled) = (&mut stop.content, write.status()) else {
        return Ok(None);
    };
    let start = order.start.take();
    order.end = order.end.take().or(start);
    let Some(scope) = txn.known_scope(&sender.qualify(&write.patient))? else { return Ok(None) };
    let is_stop = match same_record(txn, sender, write)? {
        Some(earlier) => *earlier.content() == stop.content,
        None => {
            let candidate = Candidate::sent(stop.clone(), sender, None, txn.context());
            let findings = match evaluate(txn, scope, candidate)? {
                Outcome::Admit(admitted) => admitted.into_effects().findings,
                Outcome::Refuse(refused) => refused.findings,
            };
            findings.iter().any(|finding| finding.is(&codes::STOP_UNCLEAR))
        }
    };
    Ok(is_stop.then(|| DigestedWrite::new(stop).named()))
}

pub(crate) fn has_fact_to_negate(txn: &mut WriteTxn<'_>, sender: &Caller, write: &Write) -> Result<bool> {
    if write.status() != Status::EnteredInError {
        return Ok(same_record(txn, sender, write)?.is_some());
    }
    let Some(scope) = txn.known_scope(&sender.qualify(&write.patient))? else { return Ok(false) };
    let candidate = Candidate::sent(write.clone(), sender, None, txn.context());
    Ok(match evaluate(txn, scope, candidate)? {
        Outcome::Admit(_) => true,
        Outcome::Refuse(refused) => !refused.findings.iter().any(|finding| finding.is(&codes::NOTHING_TO_RETRACT)),
    })
}

fn attach(txn: &mut WriteTxn<'_>, import: &Import, document: &Document, prepared: &Prepared) -> Result<Imported> {
    let patient = addressee(txn, import, &document.patient)?;
    let mut sender = import.sender(patient).into_owned();
    require_patient(&sender, patient)?;
    if document.by_model {
        (sender.role, sender.patient) = (Role::Untrusted, Some(patient.to_owned()));
    }
    let identifier = sender.qualify(patient);
    if let Some((scope, subject)) = scope_of(txn.store, &identifier)?.zip(document.subject.as_ref())
        && txn.profile(scope)?.record.patient.mismatch(std::slice::from_ref(subject)).is_some()
    {
        return Err(Invalid::AttachmentOfOtherPerson.into());
    }
    let filed =
        file_document(txn, &sender, &identifier, prepared, FilingOptions { extract: false, adopt_identity: false })?;
    Ok(Imported::document(patient, filed.document))
}

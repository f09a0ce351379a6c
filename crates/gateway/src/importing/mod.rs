//! Records what a file or a message holds. Its writes take the same path as any other.

mod enrolment;
mod former;
mod matching;
mod moves;
mod updates;

use std::borrow::Cow;

use chartgate_core::{
    Caller, Candidate, Chart, Content, Decision, Digested, DocumentId, Fact, Finding, Outcome, Permission, Role,
    Status, Verdict, Write, codes, sha256_hex,
};
use chartgate_evidence::Answers;
use chartgate_formats::{Document, Found, Item, Version};
use foldhash::HashMap;
use serde::Serialize;

pub(crate) use enrolment::{scope_by_value, value_tag};

use self::former::Former;
use self::moves::Move;
use crate::access::{require, require_patient};
use crate::documents::Filing;
use crate::patients::scope_of;
use crate::storage::{Index, Record, Space};
use crate::work::Work;
use crate::writes::own_error;
use crate::{Error, FilingOptions, Gateway, Prepared, Result, Upload};

const REPEATED: &str = "it repeats a result that was received before";

/// One import, which may take many batches.
#[derive(Clone)]
pub struct Import {
    /// Where its role needs a patient and it has none, it is bound to each write's in turn.
    caller: Caller,
    only: Option<Only>,
    /// What the store calls the patients whom the files call otherwise.
    renamed: HashMap<String, String>,
    /// The same for the batch under way, whose transaction may start again.
    renamed_in_batch: HashMap<String, String>,
    /// The patient and the order of the batch's last result to be marked.
    marked_order: Option<(String, String)>,
}

#[derive(Clone)]
struct Only {
    patient: String,
    is_described: bool,
}

/// What became of an item.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Imported {
    Decided {
        patient: String,
        #[serde(flatten)]
        decision: Decision,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        repeated: bool,
    },
    Skipped(Skipped),
}

/// An item that is no write, or was not decided.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(tag = "verdict", rename = "skip")]
pub struct Skipped {
    pub reason: String,
    /// It could not be read or stored.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub error: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patient: Option<String>,
    /// For a patient: everything that they can be found under.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub identifiers: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<DocumentId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

impl Import {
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
        Self { only: Some(Only { patient, is_described }), ..self }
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

impl Gateway {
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
        let answers: Result<_> = self.transact(&patients, |work| {
            import.renamed_in_batch.clear();
            import.marked_order = None;
            work.confirm(&import.caller)?;
            moves::prefetch(work.txn, &import.caller, batch)?;
            let mut answer = |(at, found): (usize, &Found)| {
                let outcome = match (&found.item, attachments.get(&at)) {
                    (Item::Document(document), Some(Ok(prepared))) => work.attach(import, document, prepared),
                    (_, Some(Err(answer))) => Ok(answer.clone()),
                    _ => work.import(import, found),
                };
                Ok(own_error(outcome)?.unwrap_or_else(Imported::failed))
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
        let known = self.read(&import.caller, |view, _| {
            let scope =
                scope_of(view, &import.caller.qualify(patient))?.filter(|_| import.sender(patient).reaches(patient));
            let Some(scope) = scope else { return Ok(None) };
            let entry =
                Index::new(view, scope).find(Space::DocumentDigests, &[sha256_hex(&document.bytes).as_bytes()])?;
            Ok(Filing::at_each(view, entry)?.pop())
        })?;
        if let Some(known) = known {
            return Ok(Err(Imported::document(patient, known.record.document.id)));
        }
        let (bytes, name) = (document.bytes.clone(), document.title.clone());
        let prepared = self.prepare(Upload { bytes, name, password: None, answers: Answers::default() });
        Ok(prepared.map_err(|why| Imported::skipped(format!("the attachment is not preserved: {why}"))))
    }
}

impl Work<'_> {
    fn import(&mut self, import: &mut Import, found: &Found) -> Result<Imported> {
        let write = match &found.item {
            Item::Write(write) | Item::Negation(write) => write,
            Item::Update(update) => return self.update_results(import, update, found.name.as_deref()),
            Item::Patient(patient) => return self.enrol_from_file(import, patient),
            Item::Skip(reason) => return Ok(Imported::skipped(reason)),
            Item::Error(problem) => return Ok(Imported::failed(problem)),
            Item::Document(_) => return Err(Error::invalid("the attachment was not read")),
        };
        let patient = self.addressee(import, &write.patient)?;
        let write = if patient == write.patient { Digested::clone(write) } else { write.readdressed(patient) };
        let sender = import.sender(patient);
        let may_look = sender.has_authority() && sender.reaches(patient);
        let moved = match may_look.then(|| self.follow_move(&import.caller, &write)).transpose()? {
            Some(Move::Stale) => return Ok(Imported::skipped("a later version of it is another patient's")),
            Some(Move::From(finding)) => Some(finding),
            Some(Move::None) | None => None,
        };
        let is_negation = matches!(found.item, Item::Negation(_)) && may_look;
        let stop = is_negation.then(|| self.denial_as_stop(&sender, &write)).transpose()?.flatten();
        if is_negation && stop.is_none() && !self.has_fact_to_negate(&sender, &write)? {
            return Ok(Imported::skipped(
                "it says that something was not done, not taken or sent in error, and the record does not have it",
            ));
        }
        let write = stop.unwrap_or(write);
        let write = match may_look.then(|| self.received_in_format_1(&sender, &write)).transpose()?.flatten() {
            Some(Former::Settled) => return Ok(Imported::skipped(REPEATED)),
            Some(Former::Fact(id)) => {
                Digested::new(Write { id: None, replaces: Some(id), ..Write::clone(&write) }).named()
            }
            None => write,
        };
        if may_look && self.has_later_version(&sender, &write)? {
            return Ok(Imported::skipped("the record has a later version of it"));
        }
        let first_new_entry = if found.in_message { self.txn.next_id()? } else { 0 };
        let order = moves::order_of(&write);
        let is_marked =
            import.marked_order.as_ref().is_some_and(|(whose, last)| whose == patient && Some(&**last) == order);
        let mark = if is_marked { None } else { moves::mark(self.txn, &import.caller, &write)? };
        let marked = order.filter(|_| mark.is_some()).map(|order| (patient.to_owned(), order.to_owned()));
        let mut decision = self.submit_digested(&sender, write, mark.into_iter().collect())?;
        decision.findings.extend(moved);
        let answer = match decision.verdict == Verdict::Admit && decision.entry < first_new_entry {
            true => Imported::skipped(REPEATED),
            false => Imported::decided(patient, decision),
        };
        import.marked_order = marked.or(import.marked_order.take());
        Ok(answer)
    }

    /// The name to write under: the one patient's own, if `patient` is another of their identifiers.
    fn addressee<'a>(&mut self, import: &'a Import, patient: &'a str) -> Result<&'a str> {
        let name = import.name(patient);
        let Some(only) = import.only.as_ref().filter(|only| only.patient != name) else { return Ok(name) };
        let [named, wanted] =
            [name, &only.patient].map(|identifier| scope_of(self.txn, &import.caller.qualify(identifier)));
        Ok(if named?.zip(wanted?).is_some_and(|(named, wanted)| named == wanted) { &only.patient } else { name })
    }

    /// The current fact that the sender's `record` names.
    fn same_record(&mut self, sender: &Caller, write: &Write) -> Result<Option<Fact>> {
        let Some(scope) = self.known_scope(&sender.qualify(&write.patient))? else { return Ok(None) };
        let mut chart = Chart::default();
        crate::chart::load_version(&mut self.index(scope), &sender.source, write, &mut chart)?;
        Ok(chart.same_record.filter(|_| chart.version_doubt.is_none()))
    }

    fn has_later_version(&mut self, sender: &Caller, write: &Write) -> Result<bool> {
        let Some(version) = Version::of(write) else { return Ok(false) };
        let Some(fact) = self.same_record(sender, write)? else { return Ok(false) };
        let versions = fact
            .supports()
            .iter()
            .map(|support| &support.write)
            .filter(|other| other.record == write.record || other.result_id.is_some());
        Ok(versions.filter_map(Version::of).any(|other| version.is_before(&other)))
    }

    /// A drug that is not taken, or not to be, as a stop of the order for it that still runs under another name.
    fn denial_as_stop(&mut self, sender: &Caller, write: &Write) -> Result<Option<Digested>> {
        let mut stop = Write { id: None, ..write.clone() };
        let (Content::Medication(order), Status::Cancelled) = (&mut stop.content, write.status()) else {
            return Ok(None);
        };
        let start = order.start.take();
        order.end = order.end.take().or(start);
        let Some(scope) = self.known_scope(&sender.qualify(&write.patient))? else { return Ok(None) };
        let is_stop = match self.same_record(sender, write)? {
            Some(earlier) => *earlier.content() == stop.content,
            None => {
                let candidate = Candidate::sent(stop.clone(), sender, None, self.settings.context(self.now));
                let findings = match self.decide(scope, candidate)? {
                    Outcome::Admit(admitted) => admitted.into_effects().findings,
                    Outcome::Refuse(refused) => refused.findings,
                };
                findings.iter().any(|finding| finding.is(&codes::STOP_UNCLEAR))
            }
        };
        Ok(is_stop.then(|| Digested::new(stop).named()))
    }

    pub(crate) fn has_fact_to_negate(&mut self, sender: &Caller, write: &Write) -> Result<bool> {
        if write.status() != Status::EnteredInError {
            return Ok(self.same_record(sender, write)?.is_some());
        }
        let Some(scope) = self.known_scope(&sender.qualify(&write.patient))? else { return Ok(false) };
        let candidate = Candidate::sent(write.clone(), sender, None, self.settings.context(self.now));
        Ok(match self.decide(scope, candidate)? {
            Outcome::Admit(_) => true,
            Outcome::Refuse(refused) => !refused.findings.iter().any(|finding| finding.is(&codes::NOTHING_TO_RETRACT)),
        })
    }

    fn attach(&mut self, import: &Import, document: &Document, prepared: &Prepared) -> Result<Imported> {
        let patient = self.addressee(import, &document.patient)?;
        let mut sender = import.sender(patient).into_owned();
        require_patient(&sender, patient)?;
        if document.by_model {
            (sender.role, sender.patient) = (Role::Untrusted, Some(patient.to_owned()));
        }
        let identifier = sender.qualify(patient);
        if let Some((scope, subject)) = scope_of(self.txn, &identifier)?.zip(document.subject.as_ref())
            && self.profile(scope)?.record.patient.mismatch(std::slice::from_ref(subject)).is_some()
        {
            return Err(Error::invalid(
                "the attachment is not preserved: its name or birth date is not this patient's",
            ));
        }
        let filed =
            self.file(&sender, &identifier, prepared, FilingOptions { extract: false, adopt_identity: false })?;
        Ok(Imported::document(patient, filed.document))
    }
}

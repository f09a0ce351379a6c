//! The kinds of event. Their names are part of the stored format.

use serde::{Deserialize, Serialize};

/// What kind of thing happened. It displays as its name in JSON, such as `read-notes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum AuditAction {
    // Writes and facts
    /// A source sent a write.
    Write,
    /// The built-in reader proposed a document's row.
    Extract,
    /// A relay delivered a signed envelope.
    Relay,
    /// A message changed the status of earlier results.
    Update,
    /// A newer version replaced a fact.
    Supersede,
    /// A fact lost a support or left the record, or a merge took something away.
    Withdraw,
    /// A fact came back into the record.
    Reinstate,
    /// A fact that had left the record was put in the review queue.
    Offer,
    /// A new mapping, drug table or version of the program changed what a fact means.
    Reinterpret,
    /// Facts or a document were shown to someone.
    Read,
    /// A FHIR resource that gives no fact was stored as it was sent.
    Keep,

    // Documents
    /// A document was filed.
    File,
    /// A reviewer answered a document's question, or a model's reply about a document was saved.
    Reply,
    /// A reply was remembered for a laboratory.
    Remember,
    /// A remembered reply or an agent's note was forgotten.
    Forget,
    /// A document or a held write was checked again.
    Recheck,

    // Review
    /// A reviewer approved an item.
    Approve,
    /// A reviewer rejected an item.
    Reject,
    /// A reviewer put other values in place of a held write's.
    Correct,
    /// A reviewer entered values outside the queue.
    Enter,
    /// A reviewer compared a fact with its scan.
    Confirm,
    /// A reviewer took a decision back.
    Undo,
    /// An item was closed, or a question about a whole document was settled.
    Settle,
    /// A closed item went back into the queue.
    Reopen,
    /// A conflict was opened.
    Conflict,
    /// An open conflict now names other facts or another period.
    UpdateConflict,
    /// A conflict ended without a decision.
    EndConflict,

    // Patients
    /// A patient was created, or their details changed as a result of something else.
    Patient,
    /// A source described a patient.
    Register,
    /// A reviewer changed a patient's names, birth date or sex.
    Identity,
    /// Two patients were merged.
    Merge,
    /// A merge was undone.
    Unmerge,
    /// Something was copied into another patient's record, by a merge or a move.
    Carry,

    // Agents
    /// An agent kept a note.
    Note,
    /// A patient's notes were shown to someone.
    ReadNotes,
    /// A reference text was added.
    Curate,
    /// A reference text was removed.
    Uncurate,
    /// A requested action was put before a reviewer.
    HoldAction,
    /// A requested action was permitted.
    PermitAction,
    /// A requested action was denied.
    DenyAction,
    /// A permit was used.
    RedeemPermit,
    /// A permit was presented, and refused.
    RefusePermit,
    /// A restore ended a permit.
    EndPermit,

    // Administration
    /// A credential was issued.
    Issue,
    /// A credential was revoked.
    Revoke,
    /// The time was recorded, so that whatever has expired stays expired.
    Expire,
    /// A policy was loaded.
    Policy,
    /// A drug table was loaded.
    Vocabulary,
    /// A mapping was added.
    Map,
    /// A mapping was removed.
    Unmap,
    /// A source, a document or an extractor was recalled.
    Recall,
    /// A recall was completed.
    FinishRecall,
    /// A patient or a document was erased.
    Erase,
    /// A restore carried an earlier erasure, recall or revocation over.
    Restore,

    // Forwarding
    /// Facts or deletions were put in the outbox.
    Enqueue,
    /// A batch was sent to the upstream server.
    Forward,
    /// The upstream server answered a request to delete erased resources.
    ForwardErasure,
    /// The upstream server refused a resource.
    Park,
    /// A refused resource was delivered, or is to be tried again.
    Unpark,
}

/// Which decision it was, where the [`AuditAction`] alone does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum AuditChoice {
    /// Both sides of a conflict stay.
    KeepBoth,
    /// The one fact of a conflict stays.
    Keep,
    /// A fact was withdrawn.
    WithdrawFact,
    /// A fact lost one support, and stays on its others.
    LoseSupport,
    /// Values were admitted although the page does not show them.
    Override,
    /// Entered values replaced a fact.
    Correct,
    /// A reviewer's change to a fact was undone.
    UndoFact,
    /// A held name is the patient's.
    SamePerson,
    /// A held name is not the patient's.
    SomeoneElse,
    /// A patient's names, birth date or sex were changed.
    ChangeIdentity,
    /// A document's date, date order or decimal mark was given.
    Answer,
    /// A document was accepted as the patient's.
    AcceptDocument,
    /// A document was recalled.
    RecallDocument,
    /// A document was moved to another patient.
    MoveDocument,
    /// A document was erased.
    EraseDocument,
}

impl std::fmt::Display for AuditAction {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

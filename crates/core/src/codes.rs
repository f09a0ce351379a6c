//! The findings of the rules on trust, patients and the record.

use chartgate_evidence::{Code, claim, layout, prose};

/// Every finding that the reader, the claim check or these rules can give.
pub fn catalogue() -> impl Iterator<Item = &'static Code> {
    let letters = chartgate_letters::codes::ALL;
    [layout::codes::ALL, claim::codes::ALL, prose::codes::ALL, letters, ALL, crate::action::codes::ALL]
        .into_iter()
        .flatten()
}

chartgate_evidence::codes! {
    WRONG_PATIENT = "wrong-patient", Reject,
        "The credential or envelope is bound to another patient.",
        "Send the write under a credential for its patient.";
    NOT_PERMITTED = "not-permitted", Reject,
        "The credential's role may not write.",
        "Use a credential with another role.";
    BAD_ENVELOPE = "bad-envelope", Reject,
        "The envelope is altered, expired, signed by an unknown key or addressed to another gateway.",
        "Have the source sign the write again.";
    ENVELOPE_REPLAYED = "envelope-replayed", Reject,
        "The envelope was delivered before.",
        "Nothing: the first delivery was decided.";
    ID_REUSED = "id-reused", Reject,
        "The `id` was used before with other content.",
        "Give each write its own `id`; to change a fact, name it in `replaces`.";
    DOCUMENT_UNKNOWN = "document-unknown", Reject,
        "The cited document is not one of this patient's.",
        "File the document for this patient, and cite the id that comes back.";
    FACT_UNKNOWN = "fact-unknown", Reject,
        "A cited fact is not one of this patient's.",
        "Cite a fact from this patient's record.";
    QUEUE_FULL = "queue-full", Reject,
        "This source has used its share of the patient's review queue.",
        "Wait until a reviewer has decided some of its held writes.";
    REJECTED_BY_REVIEWER = "rejected-by-reviewer", Reject,
        "A reviewer turned the write down.",
        "Nothing, unless the reviewer undoes it.";
    SHARED_WRITE = "shared-write", Hold,
        "The write is for another patient, and the policy shares its kind.",
        "A reviewer of that patient decides.";
    UNSUPPORTED = "unsupported", Hold,
        "Nothing vouches for the write: it is untrusted and cites no document.",
        "Cite a filed report that holds the result, or wait for a reviewer.";
    ORIGIN_OVERSTATED = "origin-overstated", Hold,
        "The stated origin claims more trust than the credential has.",
        "Leave `origin` out, or state the true one.";
    NEEDS_REVIEWER = "needs-reviewer", Hold,
        "Only laboratory results can be proved from a document.",
        "A reviewer reads the quote and decides.";
    NEEDS_REASON = "needs-reason", Hold,
        "A reviewer's values differ from the page, or the document is not known to be the patient's.",
        "Give a reason, which records them as an override.";
    DOCUMENT_UNACCEPTED = "document-unaccepted", Hold,
        "An untrusted source filed the document.",
        "A reviewer accepts the document.";
    DOCUMENT_RECALLED = "document-recalled", Hold,
        "The document was recalled.",
        "File it again for the right patient, or have a reviewer accept it.";
    IDENTITY_MISMATCH = "identity-mismatch", Hold,
        "The name, birth date, age or sex is not the patient's.",
        "If it is the same person, confirm the name, birth date or sex; if not, file it for the right patient.";
    IDENTITY_SEVERAL = "identity-several", Hold,
        "The document, or the batch that it came in, names several people.",
        "Confirm which name is the patient's, and file the others' reports separately.";
    IDENTITY_UNREADABLE = "identity-unreadable", Hold,
        "The document shows no name to compare with the patient's.",
        "Look at the document, and accept it if it is theirs.";
    IDENTIFIER_SHARED = "identifier-shared", Note,
        "One of the patient's identifiers already belongs to another record, and stays with it.",
        "If the two are one person, merge them.";
    IDENTITY_ADOPTED = "identity-adopted", Note,
        "The patient had no name, and takes the one on this document.",
        "Check that it is right.";
    ROW_RETIRED = "row-retired", Hold,
        "The result on this row was superseded, recalled or rejected.",
        "Use the current result, or have a reviewer approve this one.";
    EARLIER_UNDATED = "earlier-undated", Hold,
        "The value is an earlier result whose own date is not settled.",
        "Settle the document's date order, or reject it.";
    PREMISE_RETIRED = "premise-retired", Hold,
        "A fact that the write was derived from is no longer current.",
        "Work it out again from current facts.";
    ROW_RECORDED = "row-recorded", Note,
        "The claim is held for its date alone, and its row is recorded as the page has it.",
        "Nothing, or settle the document's date if the row has none.";
    NO_RESULTS = "no-results", Note,
        "The document is preserved, but nothing in it was read as a result.",
        "Check that it is a laboratory report. Enter its results by hand, or erase it if it was filed by mistake.";
    UNDATED = "undated", Note,
        "The result has no collection date, so it is in no trend.",
        "Settle the document's date.";
    SCANNED = "scanned", Note,
        "The result was read by OCR, so it is for display only.",
        "A reviewer compares it with the scan and confirms it.";
    DUPLICATE = "duplicate", Note,
        "The record already has this fact.",
        "Nothing: it is kept once.";
    SUPERSEDES = "supersedes", Note,
        "The write replaces an earlier fact, which stays in the history.",
        "Nothing.";
    RETRACTS = "retracts", Note,
        "The write takes a fact back.",
        "Nothing.";
    ILLEGAL_TRANSITION = "illegal-transition", Hold,
        "The fact cannot go from its status to this one, or is no longer current.",
        "Reject the write, or correct it into a new fact.";
    MAY_CORRECT_DATE = "may-correct-date", Hold,
        "The result may be another issue of one that has another collection date, and nothing proves that it is.",
        "Approve it to replace that fact. If it is another draw, correct its status to `final`, and both stay.";
    UNCLEAR_CORRECTION = "unclear-correction", Hold,
        "The result differs from one of its order, and does not both identify that one and say that it corrects it.",
        "Approve it to replace the fact that is named. If several are, set `replaces` to the right one first.";
    NOT_UNDERSTOOD = "not-understood", Hold,
        "The source stated something that could change the meaning, and it is unknown or contradicts the rest.",
        "Look at what was sent. Approve it if the values are right as they stand, or correct them.";
    CODE_DISPUTED = "code-disputed", Note,
        "The result's name, specimen or unit is not that of its LOINC code, so it joins no test and is not for care.",
        "Have the source correct one of them, or say which is right with `chartgate map add`.";
    AS_PRINTED = "as-printed", Note,
        "The result's specimen, panel or subject is not understood, so it has no code and is not for care.",
        "Have the source send a LOINC code, a specimen or the reference range, or correct the fact's specimen.";
    UNIT_AGAINST_CODE = "unit-against-code", Note,
        "The result's LOINC code is for another property than its unit shows, such as moles for mg/dL.",
        "Have the source correct the code or the unit, or map its code to the right one.";
    FIELD_IGNORED = "field-ignored", Note,
        "The write has members that are no field of its kind, and they were not recorded.",
        "Use the documented field names, or leave them out.";
    RECORD_MOVED = "record-moved", Note,
        "An earlier version of the resource or result was another patient's. It is withdrawn there, or queued to be.",
        "Nothing, or decide the withdrawal in that patient's queue.";
    CLAIM_CANNOT_SUPERSEDE = "claim-cannot-supersede", Hold,
        "An untrusted write would replace a fact.",
        "A reviewer decides.";
    NOTHING_TO_RETRACT = "nothing-to-retract", Hold,
        "The write takes back a fact that the record does not have.",
        "Name the fact in `replaces`, or reject the write.";
    DRUG_UNCHECKED = "drug-unchecked", Note,
        "The drug was not recognised in full, so it was not checked against other drugs and allergies.",
        "Check it yourself, or load the RxNorm release.";
    ALLERGY_UNCHECKED = "allergy-unchecked", Note,
        "An allergy was not recognised in full, so drugs are not checked against all of it.",
        "Check them yourself, and correct the allergy's wording or code.";
    DUPLICATE_THERAPY = "duplicate-therapy", Note,
        "Another running order has the same active substance, or is of a class that is taken one at a time.",
        "If one replaces the other, stop the earlier one.";
    STOP_UNCLEAR = "stop-unclear", Hold,
        "A stop fits several running orders, differs from its drug's in amount, route or start, or may be a course of its own.",
        "Stop the order that is meant, with `replaces`. From an authoritative source it is admitted with an open conflict.";
    DRUG_CONFLICT = "drug-conflict", Hold,
        "The drug interacts with one that is taken at the same time.",
        "A reviewer looks at both. From an authoritative source it is admitted with an open conflict.";
    ALLERGY_CONFLICT = "allergy-conflict", Hold,
        "A drug meets a recorded allergy, or an allergy meets a statement that there are none.",
        "A reviewer looks at both. From an authoritative source it is admitted with an open conflict.";
    RESULT_CONFLICT = "result-conflict", Hold,
        "One specimen has two different results for one test.",
        "A reviewer looks at both. From an authoritative source it is admitted with an open conflict.";
    IMPOSSIBLE_VALUE = "impossible-value", Hold,
        "No living person has this value.",
        "A reviewer checks the value and its unit. From an authoritative source it is admitted with an open conflict.";
    IMPOSSIBLE_DATE = "impossible-date", Hold,
        "The date is in the future, or before the patient's birth.",
        "A reviewer checks the date. From an authoritative source it is admitted with an open conflict.";
    ENDS_BEFORE_START = "ends-before-start", Note,
        "The order ends before it starts, so its end is not used and it is withheld from trends and care.",
        "Have the source correct the order.";
    RECALLED = "recalled", Hold,
        "The fact rested only on something that was recalled.",
        "Approve it if it is true all the same, or reject it.";
    RESTORE = "restore", Hold,
        "The fact that had superseded this one was withdrawn.",
        "Approve it to make it current again, or reject it.";
    NO_LONGER_PROVED = "no-longer-proved", Hold,
        "Today's reader does not find this result on its row.",
        "Compare it with the page, then approve or reject it.";
    NOT_RESULTS = "not-results", Reject,
        "A reviewer said that the row's block or column does not hold this patient's results.",
        "Nothing. If that reply is changed, the result returns.";
}

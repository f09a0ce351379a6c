//! What people call each thing that the ledger records.

use chartgate_core::{Role, Verdict, codes};

use super::Event;

/// A person's decisions, by their choice or else their action.
const DECISIONS: &[(&str, &str)] = &[
    ("keep-both", "Kept both"),
    ("keep", "Kept"),
    ("withdraw-fact", "Withdrawn"),
    ("override", "Overridden"),
    ("same-person", "Name confirmed"),
    ("someone-else", "Not this patient"),
    ("answer", "Answered"),
    ("accept-document", "Document accepted"),
    ("recall-document", "Document recalled"),
    ("move-document", "Document moved"),
    ("erase-document", "Document erased"),
    ("change-identity", "Identity changed"),
    ("approve", "Approved"),
    ("reject", "Rejected"),
    ("correct", "Corrected"),
    ("enter", "Entered"),
    ("confirm", "Scan confirmed"),
    ("undo", "Undone"),
    ("undo-fact", "Undone"),
    ("reply", "Answered"),
    ("remember", "Reply remembered"),
    ("forget", "Forgotten"),
    ("permit-action", "Permitted"),
    ("deny-action", "Denied"),
    ("map", "Name joined"),
    ("unmap", "Name parted"),
    ("merge", "Patients merged"),
    ("unmerge", "Merge undone"),
];

/// What follows from them, and from writes.
const EFFECTS: &[(&str, &str)] = &[
    ("withdraw", "Left the record"),
    ("lose-support", "Lost one support"),
    ("reinstate", "Back in the record"),
    ("supersede", "Superseded"),
    ("conflict", "Conflict opened"),
    ("update-conflict", "Conflict updated"),
    ("end-conflict", "Conflict ended"),
    ("settle", "Item closed"),
    ("reopen", "Item reopened"),
    ("offer", "Offered again"),
    ("recheck", "Checked again"),
    ("file", "Filed"),
    ("recall", "Recalled"),
    ("patient", "Patient’s details"),
    ("hold-action", "Action waiting"),
];

impl Event {
    /// Such as `Kept both`, `Overridden` or `Admitted`.
    pub fn title(&self) -> &str {
        let named = |names: &[(&str, &'static str)]| names.iter().find(|(key, _)| *key == self.key()).map(|it| it.1);
        let verdict = self.decision.as_ref().map(|decision| match decision.verdict {
            Verdict::Admit if decision.findings.iter().any(|finding| finding.is(&codes::RETRACTS)) => "Taken back",
            Verdict::Admit => "Admitted",
            Verdict::Hold => "Held",
            Verdict::Reject => "Rejected",
        });
        named(DECISIONS).or(verdict).or_else(|| named(EFFECTS)).unwrap_or(&self.action)
    }

    /// A verdict, a permit or anything that a person decided: not a read, nor the bookkeeping that follows.
    pub fn is_decision(&self) -> bool {
        self.decision.is_some() || DECISIONS.iter().any(|(key, _)| *key == self.key())
    }

    pub fn is_reviewers_decision(&self) -> bool {
        matches!(self.role, Role::Reviewer | Role::Operator) && DECISIONS.iter().any(|(key, _)| *key == self.key())
    }

    fn key(&self) -> &str {
        self.choice.as_deref().unwrap_or(&self.action)
    }
}

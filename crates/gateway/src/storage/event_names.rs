//! The titles under which events are shown to people.

use std::borrow::Cow;

use chartgate_core::{Role, Verdict, codes};

use super::action::{AuditAction, AuditChoice};
use super::event::Event;

impl Event {
    /// A few words for a list of events, such as `Kept both`, `Overridden` or `Admitted`.
    pub fn title(&self) -> Cow<'static, str> {
        let title = self.decision_title().or_else(|| self.verdict_title()).or_else(|| self.effect_title());
        title.map_or_else(|| self.action.to_string().into(), Cow::Borrowed)
    }

    /// Whether it is a verdict, a permit or a person's decision, and not a read or the bookkeeping that follows.
    pub fn is_decision(&self) -> bool {
        self.decision.is_some() || self.decision_title().is_some()
    }

    /// Whether a reviewer or the operator decided it.
    pub fn is_reviewers_decision(&self) -> bool {
        self.is_by_reviewer() && self.decision_title().is_some()
    }

    /// Whether [`Reviews::undo_fact`](crate::Reviews::undo_fact) can undo it, while it is its fact's last change.
    pub fn can_be_undone_on_fact(&self) -> bool {
        self.is_by_reviewer() && matches!(self.action, AuditAction::Enter | AuditAction::Confirm)
    }

    fn is_by_reviewer(&self) -> bool {
        matches!(self.role, Role::Reviewer | Role::Operator)
    }

    fn decision_title(&self) -> Option<&'static str> {
        Some(match self.choice {
            Some(choice) => match choice {
                AuditChoice::KeepBoth => "Kept both",
                AuditChoice::Keep => "Kept",
                AuditChoice::WithdrawFact => "Withdrawn",
                AuditChoice::Override => "Overridden",
                AuditChoice::SamePerson => "Name confirmed",
                AuditChoice::SomeoneElse => "Not this patient",
                AuditChoice::Answer => "Answered",
                AuditChoice::AcceptDocument => "Document accepted",
                AuditChoice::RecallDocument => "Document recalled",
                AuditChoice::MoveDocument => "Document moved",
                AuditChoice::EraseDocument => "Document erased",
                AuditChoice::ChangeIdentity => "Identity changed",
                AuditChoice::Correct => "Corrected",
                AuditChoice::UndoFact => "Undone",
                AuditChoice::LoseSupport => return None,
            },
            None => match self.action {
                AuditAction::Keep => "Kept",
                AuditAction::Approve => "Approved",
                AuditAction::Reject => "Rejected",
                AuditAction::Correct => "Corrected",
                AuditAction::Enter => "Entered",
                AuditAction::Confirm => "Scan confirmed",
                AuditAction::Undo => "Undone",
                AuditAction::Reply => "Answered",
                AuditAction::Remember => "Reply remembered",
                AuditAction::Forget => "Forgotten",
                AuditAction::PermitAction => "Permitted",
                AuditAction::DenyAction => "Denied",
                AuditAction::Map => "Name joined",
                AuditAction::Unmap => "Name parted",
                AuditAction::Merge => "Patients merged",
                AuditAction::Unmerge => "Merge undone",
                _ => return None,
            },
        })
    }

    fn verdict_title(&self) -> Option<&'static str> {
        self.decision.as_ref().map(|decision| match decision.verdict {
            Verdict::Admit if decision.findings.iter().any(|finding| finding.is(&codes::RETRACTS)) => "Taken back",
            Verdict::Admit => "Admitted",
            Verdict::Hold => "Held",
            Verdict::Reject => "Rejected",
        })
    }

    /// For what follows from a decision or a write.
    fn effect_title(&self) -> Option<&'static str> {
        Some(match self.action {
            _ if self.choice == Some(AuditChoice::LoseSupport) => "Lost one support",
            AuditAction::Withdraw => "Left the record",
            AuditAction::Reinstate => "Back in the record",
            AuditAction::Supersede => "Superseded",
            AuditAction::Conflict => "Conflict opened",
            AuditAction::UpdateConflict => "Conflict updated",
            AuditAction::EndConflict => "Conflict ended",
            AuditAction::Settle => "Item closed",
            AuditAction::Reopen => "Item reopened",
            AuditAction::Offer => "Offered again",
            AuditAction::Recheck => "Checked again",
            AuditAction::File => "Filed",
            AuditAction::Recall => "Recalled",
            AuditAction::Patient => "Patient’s details",
            AuditAction::HoldAction => "Action waiting",
            _ => return None,
        })
    }
}

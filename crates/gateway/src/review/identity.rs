//! A reviewer's answer to whether a source's description is of the patient whose identifier it has.

use chartgate_core::{Caller, Decision, Verdict};

use super::{Action, HeldIdentity, Item};
use crate::storage::{Event, Stored};
use crate::work::Work;
use crate::{Error, Result};

impl Work<'_> {
    /// Approval confirms its names. It never changes a birth date, so another one leaves it held.
    pub(super) fn review_identity(
        &mut self,
        item: &Stored<Item>,
        held: &HeldIdentity,
        reviewer: &Caller,
        action: &Action,
        event: Event,
    ) -> Result<Decision> {
        self.check_independence(reviewer, &held.sender, true)?;
        let verdict = match action {
            Action::Reject => Verdict::Reject,
            Action::Approve => {
                let mut patient = self.profile(item.scope)?.record.patient.clone();
                held.names.iter().filter_map(|person| person.name.as_ref()).for_each(|name| patient.confirm_name(name));
                if let Some(finding) = patient.mismatch(&held.names) {
                    return Ok(Decision::held(item.id, vec![finding]));
                }
                self.change_profile(item.scope, &event.then("identity"), |profile| {
                    (profile.patient, profile.named_by) = (patient, None);
                })?;
                Verdict::Admit
            }
            Action::TakePage | Action::Correct(_) => {
                return Err(Error::invalid("an identity is approved or rejected, not corrected"));
            }
        };
        self.log_verdict(item.scope, event, verdict, None, Vec::new())
    }
}

//! A reviewer's answer to whether a source's description is of the patient whose identifier it has.

use chartgate_core::{Basis, Caller, Decision, Support, Verdict};
use chartgate_evidence::identity::same_name;
use chartgate_store::{EntryId, Scope};

use super::{Action, HeldIdentity, Item};
use crate::patients::Profile;
use crate::recall::Ordered;
use crate::storage::{Event, Record, Space, Span, Stored};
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
                let now = self.now;
                self.change_profile(item.scope, &event.then("identity"), |profile| {
                    let names = held.names.iter().filter_map(|person| person.name.as_ref());
                    names.for_each(|name| profile.confirm_name(name, &reviewer.source, now));
                    held.names.iter().for_each(|person| profile.vouch_for(person));
                })?;
                Verdict::Admit
            }
            Action::TakePage | Action::Correct(_) | Action::Withdraw(_) => {
                return Err(Error::invalid("an identity is approved or rejected, not corrected"));
            }
        };
        let event = event.choosing(if verdict == Verdict::Admit { "same-person" } else { "someone-else" });
        self.log_verdict(item.scope, event, verdict, None, Vec::new())
    }

    /// Forgets the names that the decision in `entry` confirmed. What has come under them since waits for a reviewer.
    pub(super) fn unconfirm(
        &mut self,
        scope: Scope,
        held: &HeldIdentity,
        entry: EntryId,
        caller: &Caller,
        cause: &Event,
    ) -> Result<()> {
        // The decision follows the version of the profile that it made.
        let profile = self.profile(scope)?.id;
        let versions = Space::Versions.tag(scope, profile, 0);
        let before =
            Span::of(versions).before((versions, entry)).last(self.txn, 2)?.get(1).map_or(profile, |row| row.1);
        let known = Profile::at(self.txn, before)?.map(|found| found.record.patient.names).unwrap_or_default();
        let names = held.names.iter().filter_map(|person| person.name.clone());
        let names: Vec<_> = names.filter(|name| !known.iter().any(|known| same_name(known, name))).collect();
        self.take_back_names(scope, &names, entry, caller, cause)
    }

    /// Forgets the names that a recalled reviewer had confirmed.
    pub fn unconfirm_recalled(&mut self, scope: Scope, recall: &Ordered, caller: &Caller, cause: &Event) -> Result<()> {
        let confirmations = self.profile(scope)?.record.confirmations.clone().into_iter();
        let names =
            Vec::from_iter(confirmations.filter(|it| recall.has_covered_decision(&it.by, it.at)).map(|it| it.name));
        if names.is_empty() { Ok(()) } else { self.take_back_names(scope, &names, 0, caller, cause) }
    }

    /// Of the sources' writes, only those after `entry` can have come under these names.
    fn take_back_names(
        &mut self,
        scope: Scope,
        names: &[String],
        entry: EntryId,
        caller: &Caller,
        cause: &Event,
    ) -> Result<()> {
        self.change_profile(scope, &cause.then("identity"), |profile| profile.forget_names(names))?;
        self.hold_reports_naming(scope, names, caller)?;
        self.revisit_known_identity(scope, caller)?;

        let (patient, admitted) = (self.profile(scope)?.record.patient.clone(), Space::Log.tag(scope, 1, 0));
        let mismatch = |support: &Support| patient.contradiction(support.write.subject.as_deref()?, None);
        for id in Span::of(admitted).after((admitted, entry)).entries(self.txn)? {
            let Some(fact) = self.current_fact(scope, id)? else { continue };
            let findings = Vec::from_iter(fact.supports().iter().find_map(mismatch));
            self.withdraw(
                scope,
                &fact,
                &|support| support.basis == Basis::Source && mismatch(support).is_some(),
                findings,
                cause,
            )?;
        }
        Ok(())
    }
}

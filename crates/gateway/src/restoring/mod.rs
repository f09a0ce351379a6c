//! What a restore must not undo: erasures, revocations, recalls and the spending of permits.
//!
//! Each is repeated on a private copy of the backup. What the backup has nothing to apply to is kept in its
//! [`journal`], so that a later restore of a newer backup still learns of it.

mod documents;
mod journal;

use std::collections::{BTreeMap, BTreeSet};

use chartgate_core::Caller;
use chartgate_store::{Scope, View};

use self::journal::Digest;
pub(crate) use self::journal::{Lasting, digest_of};
use crate::credentials::Credential;
use crate::merging::standing_merges;
use crate::recall::Ordered;
use crate::storage::{Record, Space};
use crate::work::Work;
use crate::{Gateway, Result};

impl Gateway {
    /// Called on a private copy of a backup, with the store that it is about to replace, if there is one.
    pub(crate) fn catch_up(&self, replaced: Option<&mut View>) -> Result<()> {
        let operator = Caller::operator();
        // Without the replaced store no one can say which were redeemed, so none outlives a restore.
        self.for_each_patient(&operator, true, |work, scope| work.end_permits(scope, &operator))?;
        let Some(replaced) = replaced else { return Ok(()) };
        // Every restore hands the whole journal on, so a backup lacks exactly what was done after it was made.
        let known = BTreeSet::from_iter(self.store.read(Lasting::all)?);
        let mut missing = Lasting::all(replaced)?;
        missing.retain(|lasting| !known.contains(lasting));

        let mut unapplied = self.write(&operator, |work| work.repeat_revocations(replaced, &operator))?;
        self.finish_recalls()?;
        let recalls = self.store.read(Ordered::all)?;
        for ordered in Ordered::all(replaced)?.iter().filter(|ordered| !recalls.contains(ordered)) {
            self.repeat_recall(&operator, ordered)?;
        }
        // Before patients, since a document may have been moved away from one who was then erased.
        unapplied.extend(self.repeat_for_documents(replaced, &missing)?);
        self.write(&operator, |work| {
            work.repeat_erasures(replaced, &missing, &operator)?;
            work.keep_deletions(replaced)?;
            let (event, mut kept) = (work.event("restore", &operator), known.clone());
            let mut new = missing.iter().chain(&unapplied).filter(|lasting| kept.insert((*lasting).clone()));
            new.try_for_each(|lasting| work.insert(Scope::SYSTEM, &event, lasting, &[]).map(drop))
        })
    }
}

impl Work<'_> {
    /// Returns the revocations of credentials that this backup does not have.
    fn repeat_revocations(&mut self, replaced: &mut View, operator: &Caller) -> Result<Vec<Lasting>> {
        let mut revoked = Lasting::all(replaced)?;
        let clients = Space::ProviderCallers.all(Scope::SYSTEM).first(replaced, usize::MAX)?;
        let clients = BTreeMap::from_iter(clients.into_iter().map(|(tag, entry)| (entry, [tag.group, tag.item])));
        for (tag, _) in Space::Revocations.all(Scope::SYSTEM).first(replaced, usize::MAX)? {
            let (entry, client) = (replaced.entry(tag.item)?, clients.get(&tag.item).copied());
            revoked.extend(entry.map(|entry| Lasting::Revoked {
                credential: entry.id,
                issued: entry.at_micros,
                client,
            }));
        }
        let mut unapplied = Vec::new();
        for lasting in revoked {
            let Lasting::Revoked { credential, issued, .. } = lasting else { continue };
            // After an earlier restore, the same number may have gone to another entry.
            if self.txn.entry(credential)?.is_none_or(|entry| entry.at_micros != issued) {
                unapplied.push(lasting);
            } else if Credential::at(self.txn, credential)?.is_some()
                && self.txn.tagged(Space::Revocations.tag(Scope::SYSTEM, 0, credential))?.is_empty()
            {
                self.revoke(operator, credential)?;
            }
        }
        Ok(unapplied)
    }

    fn repeat_erasures(&mut self, replaced: &mut View, missing: &[Lasting], operator: &Caller) -> Result<()> {
        let mut gone = BTreeSet::from_iter(self.txn.erased_since(replaced)?);
        for lasting in missing {
            let Lasting::PatientErased { identifiers, .. } = lasting else { continue };
            for identifier in identifiers {
                let rejected = self.txn.tagged(journal::tag(Space::RejectedByPatient, *identifier))?;
                self.txn.redact(&rejected, self.now.as_microsecond())?;
                // After an earlier restore they may have been made again, under another number. But a patient who is
                // still there is someone else, who only had this identifier for a time.
                if let Some(scope) = self.first_owner(*identifier)?
                    && !has_patient(replaced, scope)?
                {
                    gone.insert(scope);
                }
            }
        }
        // They were parted before one of them was erased.
        for merge in standing_merges(self.txn)? {
            if gone.contains(&merge.scope) != gone.contains(&merge.record.absorbed) {
                self.undo_merge_for_erasure(&merge, operator)?;
            }
        }
        for scope in gone {
            if has_patient(self.txn, scope)? {
                self.erase_patient(scope, operator)?;
            }
        }
        Ok(())
    }

    /// The patient who has this identifier, or had it before a merge that stands.
    fn first_owner(&mut self, identifier: Digest) -> Result<Option<Scope>> {
        let Some((keeper, identifier)) = journal::patient_with(self.txn, identifier)? else { return Ok(None) };
        let mut merges = standing_merges(self.txn)?.into_iter().map(|merge| merge.record);
        Ok(Some(merges.find(|merge| merge.has_absorbed(&identifier)).map_or(keeper, |merge| merge.absorbed)))
    }
}

fn has_patient(view: &mut View, scope: Scope) -> Result<bool> {
    Ok(!view.tagged(Space::Patients.tag(Scope::SYSTEM, 0, scope.0))?.is_empty())
}

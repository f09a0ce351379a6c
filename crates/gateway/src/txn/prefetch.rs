//! Gets a whole group's patients ready at once. On a remote database, each lookup on its own would be a round trip.

use chartgate_store::{Scope, Tag, Txn, View};

use super::cache::{Cache, Known};
use crate::Result;
use crate::records::scope_of;
use crate::storage::{Index, Space};

impl Cache {
    /// Locks these patients together, in order, and fetches what is not cached of them.
    pub fn lock_patients(&self, txn: &mut Txn, patients: &[impl AsRef<str>]) -> Result<()> {
        let (mut scopes, mut unknown) = (Vec::with_capacity(patients.len()), Vec::new());
        for (patient, scope) in patients.iter().zip(self.scopes_of(patients)) {
            match scope {
                Some(scope) => scopes.push(scope),
                None => unknown.push(patient.as_ref()),
            }
        }
        unknown.sort_unstable();
        unknown.dedup();
        let identifier = |patient: &&str| Index::new(txn, Scope::SYSTEM).key(Space::Identifiers, &[patient.as_bytes()]);
        let identifiers = unknown.iter().map(identifier).collect::<Result<Vec<_>>>()?;
        prefetch(txn, &identifiers)?;
        let (mut absent, mut found) = (Vec::new(), Known::default());
        for (patient, identifier) in unknown.into_iter().zip(identifiers) {
            match scope_of(txn, patient)? {
                Some(scope) => {
                    found.scopes.insert(patient.to_owned(), scope);
                    scopes.push(scope);
                }
                None => absent.push(identifier),
            }
        }
        self.learn(found);
        // Making a patient takes the system's lock, after which their absence is looked up again.
        txn.lock(&Vec::from_iter(scopes.iter().copied().chain((!absent.is_empty()).then_some(Scope::SYSTEM))))?;
        let mut wanted = absent;
        for scope in scopes {
            if self.profile(scope, txn.stamp(scope)?).is_none() {
                wanted.push(Space::Patients.tag(scope, 0, 0));
            }
        }
        prefetch(txn, &wanted)
    }
}

/// The tags, and the entries that have them.
pub(crate) fn prefetch(txn: &mut View, tags: &[Tag]) -> Result<()> {
    txn.prefetch(tags)?;
    let entries = tags.iter().map(|tag| txn.tagged(*tag)).collect::<Result<Vec<_>, _>>()?;
    Ok(txn.prefetch_entries(&entries.concat())?)
}

//! Runs a long job as many short transactions, so that other writers never wait long.

use std::time::{Duration, Instant};

use chartgate_core::Caller;
use chartgate_store::{Scope, StoreError};

use super::backend::Backend;
use super::write_txn::WriteTxn;
use crate::storage::Space;
use crate::{Error, Result};

/// A transaction takes no further item after this long.
const STEP: Duration = Duration::from_millis(20);
pub(crate) const ITEMS_PER_STEP: usize = 128;
/// Long enough for a writer in another process, which looks for its turn every millisecond.
const PAUSE: Duration = Duration::from_millis(5);

impl Backend {
    /// Runs `job` on each item in order, and passes over those of a patient who has been erased meanwhile. Each
    /// transaction first gives `prepare` the items that it may get to.
    pub(crate) fn in_steps<I, T>(
        &self,
        caller: &Caller,
        mut items: &[I],
        mut prepare: impl FnMut(&mut WriteTxn<'_>, &[I]) -> Result<()>,
        mut job: impl FnMut(&mut WriteTxn<'_>, &I) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (mut results, mut last_pause) = (Vec::new(), Instant::now());
        while !items.is_empty() {
            let next = &items[..items.len().min(ITEMS_PER_STEP)];
            let done = self.write(caller, |txn| {
                prepare(txn, next)?;
                let (began, mut done) = (Instant::now(), Vec::new());
                for item in next {
                    done.push(match job(txn, item) {
                        Err(Error::Store(StoreError::Erased(_))) => None,
                        outcome => Some(outcome?),
                    });
                    if began.elapsed() >= STEP {
                        break;
                    }
                }
                Ok(done)
            })?;
            items = &items[done.len()..];
            results.extend(done.into_iter().flatten());
            if !items.is_empty() && last_pause.elapsed() >= STEP {
                std::thread::sleep(PAUSE);
                last_pause = Instant::now();
            }
        }
        Ok(results)
    }

    /// Runs a job on every patient of the caller's tenant, each locked.
    pub(crate) fn for_each_patient<T>(
        &self,
        caller: &Caller,
        mut job: impl FnMut(&mut WriteTxn<'_>, Scope) -> Result<T>,
    ) -> Result<Vec<T>> {
        let lock = |txn: &mut WriteTxn<'_>, scopes: &[Scope]| Ok(txn.store.lock(scopes)?);
        self.in_steps(caller, &self.patient_scopes(caller)?, lock, |txn, scope| job(txn, *scope))
    }

    /// Those of the caller's tenant, ascending.
    pub(crate) fn patient_scopes(&self, caller: &Caller) -> Result<Vec<Scope>> {
        self.read(caller, |view, _| {
            let mut scopes = Vec::new();
            for scope in Space::Patients.all(Scope::SYSTEM).items(view)?.into_iter().map(Scope) {
                scopes.extend(view.admits(scope)?.then_some(scope));
            }
            Ok(scopes)
        })
    }
}

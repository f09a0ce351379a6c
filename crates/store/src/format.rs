//! The stored format's version, and the steps from each version to the next.

use std::sync::Arc;

use crate::crypto::Key;
use crate::db::{Access, Database, Session, Value};
use crate::error::Result;
use crate::head::Head;
use crate::{Scope, Store, StoreError};

/// The version of the tables and encodings that this program writes.
pub const FORMAT: u64 = 1 + MIGRATIONS.len() as u64;

/// The first takes format 1 to format 2.
pub(crate) const MIGRATIONS: &[Migration] = &[to_format_2];

type Migration = fn(&mut dyn Session) -> Result<()>;

/// No table changes, and entries of format 1 are read as they are. But an older program would pass over the new
/// fields in entries, and take a result that is recorded as printed for a coded one, so it must be shut out.
fn to_format_2(session: &mut dyn Session) -> Result<()> {
    session.set_meta(UNSETTLED, &[1])
}

/// A row of the `meta` table, there from a migration until the store's user has done its own part.
pub(crate) const UNSETTLED: &str = "unsettled";

impl Store {
    /// Whether, when it was opened, it had been migrated and [`settle`](Self::settle) had not been called since.
    pub fn is_unsettled(&self) -> bool {
        self.0.is_unsettled
    }

    pub fn settle(&self) -> Result<()> {
        let _turn = self.0.database.turn();
        let mut session = self.0.database.clone().begin(Access::Write)?;
        session.remove_meta(UNSETTLED)?;
        session.commit()
    }
}

/// The store's format, unless it is above `supported`.
pub(crate) fn stored(session: &mut dyn Session, supported: u64) -> Result<u64> {
    match session.meta("format")?.try_into().map(u64::from_be_bytes) {
        Ok(found) if found > supported => Err(StoreError::NewerFormat { found, supported }),
        Ok(found @ 1..) => Ok(found),
        _ => Err(StoreError::Damaged("its format version was changed".into())),
    }
}

/// Runs the steps that the store lacks, all or none, while other writers wait. The system head is sealed with the
/// format, so programs that have the store open in the older one stop at their next transaction.
pub(crate) fn migrate(database: &Arc<dyn Database>, root: &Key, steps: &[Migration]) -> Result<()> {
    let (newest, _turn) = (1 + steps.len() as u64, database.turn());
    let mut session = database.clone().begin(Access::Write)?;
    session.exclude_writers()?;
    let found = stored(&mut *session, newest)?;
    let head = Head::open_in(found, root, Scope::SYSTEM, session.heads(&[])?.system.as_deref())?;
    steps[found as usize - 1..].iter().try_for_each(|step| step(&mut *session))?;
    session.set_meta("format", &newest.to_be_bytes())?;
    session.insert("heads", [[Value::Number(0), Value::Bytes(&head.seal_in(newest, root, Scope::SYSTEM))]])?;
    session.commit()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Txn;
    use crate::testing::Scratch;

    fn add_table(session: &mut dyn Session) -> Result<()> {
        session.script("CREATE TABLE added (id bigint)")?;
        session.insert("added", [[Value::Number(1)]])
    }

    #[test]
    fn steps_run_once_and_all_or_none_and_older_programs_then_stop() {
        let scratch = Scratch::new().unwrap();
        let store = scratch.open().unwrap();
        let upgrade = |steps: &[Migration]| migrate(&store.0.database, &store.0.root, &[MIGRATIONS, steps].concat());

        assert_eq!(upgrade(&[add_table, |_| Err(StoreError::DiskFull)]), Err(StoreError::DiskFull));
        store.write(Txn::create_scope).unwrap();

        // A second run of the step would find its table there, and fail.
        std::thread::scope(|threads| {
            for thread in [(); 3].map(|()| threads.spawn(|| upgrade(&[add_table]))) {
                thread.join().unwrap().unwrap();
            }
        });
        let newer = StoreError::NewerFormat { found: FORMAT + 1, supported: FORMAT };
        assert_eq!((store.write(Txn::create_scope).err(), scratch.open().err()), (Some(newer.clone()), Some(newer)));

        upgrade(&[add_table, |session| session.execute("INSERT INTO added VALUES (1)", &[])]).unwrap();
        let mut session = store.0.database.clone().begin(Access::Read).unwrap();
        assert_eq!(session.number("SELECT count(*) FROM added"), Ok(2));
    }
}

//! The steps from each stored format to the next.

use std::sync::Arc;

use crate::crypto::Key;
use crate::db::{Access, Database, Session, Value};
use crate::error::Result;
use crate::head::Head;
use crate::index::table::Rebuild;
use crate::meta;
use crate::model::{EntryId, FORMAT, Scope};

/// The first takes format 1 to format 2.
pub(crate) const MIGRATIONS: &[Migration] = &[to_format_2];
const _: () = assert!(MIGRATIONS.len() as u64 + 1 == FORMAT);

/// It is given the system's head.
type Migration = fn(&mut dyn Session, &mut Head) -> Result<()>;

/// Format 1 kept the index as sorted runs. They are dropped unread, since the log says all that they did.
fn to_format_2(session: &mut dyn Session, head: &mut Head) -> Result<()> {
    session.script("DROP TABLE runs; DROP TABLE chunks")?;
    session.script(match session.is_serial() {
        true => "CREATE TABLE tags (pair BLOB PRIMARY KEY) STRICT, WITHOUT ROWID",
        false => "DELETE FROM tags; DROP FUNCTION overtaken()",
    })?;
    let (mut index, mut next) = (Rebuild::default(), 0);
    while let rows @ [.., newest] = session.page(next..EntryId::MAX)?.as_slice() {
        index.add(session, rows)?;
        next = newest.id + 1;
    }
    index.flush(session)?;
    head.indexed = head.last;
    session.set_meta(meta::UPGRADE_DUE, &[1])
}

/// Runs the steps that the store lacks, all or none, while other writers wait. The system head is sealed with the
/// format, so programs that have the store open in the older one stop at their next transaction.
pub(crate) fn migrate(database: &Arc<dyn Database>, root: &Key, steps: &[Migration]) -> Result<()> {
    let (newest, _writer) = (1 + steps.len() as u64, database.lock_writer());
    let mut session = database.clone().begin(Access::Write)?;
    session.exclude_writers()?;
    let found = meta::format(&mut *session, newest)?;
    let mut head = Head::open_in(found, root, Scope::SYSTEM, session.heads(&[])?.system.as_deref())?;
    steps[found as usize - 1..].iter().try_for_each(|step| step(&mut *session, &mut head))?;
    session.set_meta("format", &newest.to_be_bytes())?;
    session.insert("heads", [[Value::Number(0), Value::Bytes(&head.seal_in(newest, root, Scope::SYSTEM))]])?;
    session.commit()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Scratch;
    use crate::{StoreError, Txn};

    fn add_table(session: &mut dyn Session, _: &mut Head) -> Result<()> {
        session.script("CREATE TABLE added (id bigint)")?;
        session.insert("added", [[Value::Number(1)]])
    }

    #[test]
    fn steps_run_once_and_all_or_none_and_older_programs_then_stop() {
        let scratch = Scratch::new().unwrap();
        let store = scratch.open().unwrap();
        let upgrade = |steps: &[Migration]| migrate(&store.0.database, &store.0.root, &[MIGRATIONS, steps].concat());

        assert_eq!(upgrade(&[add_table, |_, _| Err(StoreError::DiskFull)]), Err(StoreError::DiskFull));
        store.write(Txn::create_scope).unwrap();

        // A second run of the step would find its table there, and fail.
        std::thread::scope(|threads| {
            for thread in [(); 3].map(|()| threads.spawn(|| upgrade(&[add_table]))) {
                thread.join().unwrap().unwrap();
            }
        });
        let newer = StoreError::NewerFormat { found: FORMAT + 1, supported: FORMAT };
        assert_eq!((store.write(Txn::create_scope).err(), scratch.open().err()), (Some(newer.clone()), Some(newer)));

        upgrade(&[add_table, |session, _| session.execute("INSERT INTO added VALUES (1)", &[])]).unwrap();
        let mut session = store.0.database.clone().begin(Access::Read).unwrap();
        assert_eq!(session.number("SELECT count(*) FROM added"), Ok(2));
    }
}

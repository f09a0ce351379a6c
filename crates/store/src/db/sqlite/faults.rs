//! Commits that fail, on the writer's own connection.

use std::cell::Cell;

use super::*;
use crate::testing::Scratch;
use crate::{Append, Store, Tag, master};

const TAG: Tag = Tag { scope: Scope::SYSTEM, space: 1, group: 2, item: 3 };

thread_local!(static LOSE_ANSWER: Cell<bool> = const { Cell::new(false) });

pub(super) fn after_commit() -> Result<()> {
    if LOSE_ANSWER.take() { Err(StoreError::Unconfirmed("injected".into())) } else { Ok(()) }
}

/// Fails a write with `fault`, mends it with `repair`, and retries as a gateway would: only if it is not there.
fn fail_then_retry(fault: impl Fn(&Connection), repair: &str) -> (StoreError, bool) {
    let scratch = Scratch::sqlite().unwrap();
    let key_path = scratch.open().unwrap().key_path().to_owned();
    let database = Arc::new(Sqlite::open(&scratch.config.data_dir).unwrap());
    let store =
        Store::attach(database.clone(), false, |_| Ok((key_path.clone(), master::read_all(&key_path)?))).unwrap();
    let add_once = || {
        store.write(|txn| {
            let landed = !txn.tagged(TAG)?.is_empty();
            if !landed {
                let scope = txn.create_scope()?;
                txn.append(Append { scope, at_micros: 0, action: 1, body: &[7; 50_000], add: &[TAG], remove: &[] })?;
            }
            Ok::<_, StoreError>(landed)
        })
    };
    // This leaves a writing connection idle.
    store.write(|_| Ok::<_, StoreError>(())).unwrap();
    fault(&database.idle(Access::Write)[0]);
    let error = add_once().unwrap_err();
    if error == StoreError::DiskFull {
        assert_eq!(store.check_health(), Err(StoreError::DiskFull));
        let backup = scratch.folder().join("backup");
        assert!(store.backup(&backup, None).is_ok() && backup.exists());
    }
    database.idle(Access::Write)[0].execute_batch(repair).unwrap();
    assert_eq!(store.check_health(), Ok(()));
    let landed = add_once().unwrap();
    let report = store.verify(None).unwrap();
    assert_eq!((report.entries, report.scopes, report.problems), (1, 1, vec![]));
    (error, landed)
}

#[test]
fn a_full_disk_stores_nothing_and_fails_the_health_check_but_no_backup() {
    let fill = |connection: &Connection| connection.execute_batch("PRAGMA max_page_count = 1").unwrap();
    assert_eq!(fail_then_retry(fill, "PRAGMA max_page_count = 100000"), (StoreError::DiskFull, false));
}

#[test]
fn a_commit_that_did_not_land_is_retried() {
    // A deferred constraint lets every statement pass and fails the COMMIT.
    let sql =
        "CREATE TEMP TABLE orphans (id INTEGER PRIMARY KEY, parent REFERENCES orphans DEFERRABLE INITIALLY DEFERRED);
               CREATE TEMP TRIGGER fault AFTER INSERT ON entries BEGIN INSERT INTO orphans VALUES (1, 2); END";
    let outcome = fail_then_retry(|connection| connection.execute_batch(sql).unwrap(), "DROP TRIGGER fault");
    assert!(matches!(outcome, (StoreError::Unconfirmed(_), false)), "{outcome:?}");
}

#[test]
fn a_commit_that_landed_unconfirmed_is_not_repeated() {
    assert!(matches!(fail_then_retry(|_| LOSE_ANSWER.set(true), ""), (StoreError::Unconfirmed(_), true)));
}

#[test]
fn every_commit_is_synced() {
    let scratch = Scratch::sqlite().unwrap();
    let connection = Sqlite::open(&scratch.config.data_dir).unwrap().connect(super::Access::Write).unwrap();
    const FULL: i64 = 2;
    assert_eq!(connection.query_row("PRAGMA synchronous", [], |row| row.get(0)), Ok(FULL));
}

//! The index while it is partly in memory: SQLite's backlog, and PostgreSQL's cached scopes.

use super::raw::Raw;
use super::*;

/// Entries that each have tag 0 and one of their own.
fn append_many(store: &Store, scope: Scope, count: u64) -> Vec<EntryId> {
    write(store, |txn| {
        txn.lock(&[scope])?;
        (1..=count).map(|item| txn.append(entry(scope, b"", &[tag(scope, 0), tag(scope, item)]))).collect()
    })
}

fn all(store: &Store, scope: Scope) -> Vec<EntryId> {
    read(store, |view| view.tagged(tag(scope, 0)))
}

fn stored_rows(scratch: &Scratch) -> usize {
    Raw::open(&scratch.config).rows("SELECT * FROM tags").len()
}

#[test]
fn small_commits_of_short_lived_processes_finish_a_batch_in_small_slices() {
    let scratch = Scratch::sqlite().unwrap();
    let scope = write(&scratch.open().unwrap(), Txn::create_scope);
    let mut ids = append_many(&scratch.open().unwrap(), scope, 300);
    for _ in 0..10 {
        let (store, before) = (scratch.open().unwrap(), stored_rows(&scratch));
        ids.extend(append_many(&store, scope, 1));
        assert!((1..100).contains(&(stored_rows(&scratch) - before)));
        assert_eq!([all(&store, scope), all(&scratch.open().unwrap(), scope)], [ids.clone(), ids.clone()]);
        assert_sound(&store);
    }
    assert_eq!(stored_rows(&scratch), 600);
}

#[test]
fn a_row_removed_in_the_middle_of_a_batch_is_found() {
    let (scratch, store) = fresh();
    let scope = write(&store, Txn::create_scope);
    append_many(&store, scope, 300);
    append_many(&store, scope, 1);
    assert!(Raw::open(&scratch.config).execute("DELETE FROM tags WHERE pair IN (SELECT pair FROM tags LIMIT 1)"));
    assert!(store.verify(None).unwrap().problems[0].contains("an index row for entry"));
}

#[test]
fn a_snapshot_keeps_its_index_while_many_batches_are_written() {
    let (_scratch, store) = fresh();
    let scope = write(&store, Txn::create_scope);
    let ids = [append_many(&store, scope, 100), append_many(&store, scope, 1)].concat();
    // One snapshot has looked before the later commits, and the other has not.
    read(&store, |early| {
        assert_eq!(early.tagged(tag(scope, 0))?, ids);
        read(&store, |late| {
            for id in &ids[..20] {
                write(&store, |txn| txn.append(Append { remove: &[(tag(scope, 0), *id)], ..entry(scope, b"", &[]) }));
                append_many(&store, scope, 30);
            }
            assert_eq!([early.tagged(tag(scope, 0))?, late.tagged(tag(scope, 0))?], [ids.clone(), ids.clone()]);
            Ok(())
        });
        Ok(())
    });
    assert_eq!(all(&store, scope).len(), ids.len() - 20 + 600);
    assert_sound(&store);
}

#[test]
fn an_erasure_in_the_middle_of_a_batch_leaves_no_row_and_one_that_rolls_back_changes_nothing() {
    let (scratch, store) = fresh();
    let (other, [ana, ben]) = (scratch.open().unwrap(), [(); 2].map(|()| write(&store, Txn::create_scope)));
    let ids = [append_many(&other, ana, 10), append_many(&store, ana, 200), append_many(&store, ana, 1)].concat();
    let failed = other.write(|txn| {
        txn.erase(ana, 0)?;
        assert!(txn.tagged(tag(ana, 0))?.is_empty());
        Err::<(), _>(StoreError::DiskFull)
    });
    assert_eq!((failed, all(&other, ana)), (Err(StoreError::DiskFull), ids));

    write(&other, |txn| txn.erase(ana, 0));
    assert_eq!((stored_rows(&scratch), all(&store, ana), all(&other, ana)), (0, vec![], vec![]));
    let ids = Vec::from_iter((0..5).flat_map(|_| append_many(&store, ben, 100)));
    assert_eq!((all(&other, ana), all(&other, ben)), (vec![], ids));
    assert_sound(&store);
}

#[test]
fn a_handle_forgets_commits_that_the_database_has_lost() {
    let (scratch, store) = fresh();
    let scope = write(&store, Txn::create_scope);
    let (mut ids, mut raw) = (append_many(&store, scope, 3), Raw::open(&scratch.config));
    let saved = Vec::from_iter(raw.tables().into_iter().map(|it| (raw.rows(&format!("SELECT * FROM {it}")), it)));
    append_many(&store, scope, 3);
    assert!(saved.iter().all(|(rows, table)| raw.fill(table, rows)));
    assert_eq!(all(&store, scope), ids);
    ids.extend(append_many(&store, scope, 1));
    assert_eq!(all(&store, scope), ids);
    assert_sound(&store);
}

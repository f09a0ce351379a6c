//! `verify` against changes made behind the store's back.

use super::raw::{Cell, Raw};
use super::*;

/// A number moved a little and a lot; bytes with one bit flipped, and emptied.
fn variants(cell: &Cell, rng: &mut fastrand::Rng) -> Vec<Cell> {
    match cell {
        Cell::Number(number) => vec![Cell::Number(number + 1), Cell::Number(number - 5000)],
        Cell::Bytes(bytes) if bytes.is_empty() => vec![Cell::Bytes(vec![0; 18])],
        Cell::Bytes(bytes) => {
            let mut flipped = bytes.clone();
            flipped[rng.usize(..bytes.len())] ^= 1 << rng.u8(..8);
            vec![Cell::Bytes(flipped), Cell::Bytes(Vec::new())]
        }
    }
}

#[test]
fn changing_removing_or_adding_any_row_of_any_table_is_found() {
    let (scratch, store) = fresh();
    populate(&store);
    assert_sound(&store);
    let (mut raw, mut rng) = (Raw::open(&scratch.config), fastrand::Rng::with_seed(1));
    let tables = raw.tables();
    assert!(tables.len() >= 9);
    for table in tables {
        let rows = raw.rows(&format!("SELECT * FROM {table}"));
        let mut trials = Vec::new();
        if rows.is_empty() {
            assert_eq!(table, "unplaced", "the test must fill every table");
            trials
                .extend([1, 40, 900].map(|start| ("adding".into(), vec![vec![Cell::Number(start), Cell::Number(1)]])));
        }
        for (at, row) in rows.iter().enumerate() {
            let others = [&rows[..at], &rows[at + 1..]].concat();
            for (column, cell) in row.iter().enumerate() {
                for variant in variants(cell, &mut rng) {
                    let mut changed = vec![row.clone()];
                    changed[0][column] = variant;
                    trials.push((format!("changing {row:?} to {changed:?}"), [&others[..], &changed].concat()));
                    if column == 0 || table == "blobs" {
                        trials.push((format!("adding {changed:?}"), [&rows[..], &changed].concat()));
                    }
                }
            }
            trials.push((format!("removing {row:?}"), others));
        }
        let mut tried = 0;
        for (what, changed) in trials {
            if raw.fill(&table, &changed) {
                tried += 1;
                assert!(!store.verify(None).unwrap().is_sound(), "{table}: {what} was not found");
            }
        }
        assert!(tried >= 3 && raw.fill(&table, &rows), "{table}");
        assert_sound(&store);
    }
}

#[test]
fn verify_names_what_happened() {
    for (sql, named) in [
        ("UPDATE entries SET body = leaf WHERE id = ID", "entry ID was changed"),
        ("DELETE FROM entries WHERE id = ID", "entry ID was removed"),
        ("INSERT INTO entries SELECT 9000, scope, leaf, ops, body FROM entries", "entry 9000 was added"),
        ("UPDATE entries SET ops = substr(ops, 1, 0), body = substr(ops, 1, 0)", "entry ID has lost its content"),
        ("DELETE FROM blobs", "of scope 1 was removed"),
        ("DELETE FROM scopes WHERE scope = 1", "the key of scope 1 was removed"),
    ] {
        let (scratch, store) = fresh();
        let id = patient(&store, "synthetic ana").1.to_string();
        assert!(Raw::open(&scratch.config).execute(&sql.replace("ID", &id)));
        let problems = store.verify(None).unwrap().problems;
        assert!(problems.iter().any(|problem| problem.contains(&named.replace("ID", &id))), "{sql}: {problems:?}");
    }
}

#[test]
fn a_trigger_is_found() {
    let scratch = Scratch::sqlite().unwrap();
    let store = scratch.open().unwrap();
    assert!(
        Raw::open(&scratch.config).execute("CREATE TRIGGER t BEFORE INSERT ON entries BEGIN SELECT raise(IGNORE); END")
    );
    assert!(store.verify(None).unwrap().problems[0].contains("trigger"));
}

#[test]
fn an_earlier_checkpoint_finds_a_rollback_and_a_rewrite() {
    let (scratch, store) = fresh();
    let empty = store.checkpoint().unwrap();
    patient(&store, "synthetic ana");
    let mut raw = Raw::open(&scratch.config);
    let saved: Vec<_> =
        raw.tables().into_iter().map(|table| (raw.rows(&format!("SELECT * FROM {table}")), table)).collect();
    patient(&store, "synthetic ben");
    let kept = store.checkpoint().unwrap();
    assert!(store.verify(Some(&kept)).unwrap().is_sound() && store.verify(Some(&empty)).unwrap().is_sound());

    assert!(saved.iter().all(|(rows, table)| raw.fill(table, rows)));
    let store = scratch.open().unwrap();
    assert_sound(&store);
    assert!(store.verify(Some(&kept)).unwrap().problems[0].contains("rolled back"));
    patient(&store, "synthetic eve");
    store.checkpoint().unwrap();
    assert!(store.verify(Some(&kept)).unwrap().problems[0].contains("rewritten"));
    assert!(matches!(store.verify(Some(&fresh().1.checkpoint().unwrap())), Err(StoreError::Invalid(_))));
}

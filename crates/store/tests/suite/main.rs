//! The store through its public interface, on the database that `CHARTGATE_TEST_DATABASE` selects.
#![cfg(test)]

mod log;

use chartgate_store::testing::Scratch;
use chartgate_store::{Append, EntryId, Scope, Store, StoreError, Tag, Txn, View};

fn fresh() -> (Scratch, Store) {
    let scratch = Scratch::new().unwrap();
    let store = scratch.open().unwrap();
    (scratch, store)
}

fn read<T>(store: &Store, work: impl FnOnce(&mut View) -> Result<T, StoreError>) -> T {
    store.read(work).unwrap()
}

fn write<T>(store: &Store, work: impl FnMut(&mut Txn) -> Result<T, StoreError>) -> T {
    store.write(work).unwrap()
}

fn tag(scope: Scope, item: u64) -> Tag {
    Tag { scope, space: 1, group: 7, item }
}

fn entry<'a>(scope: Scope, body: &'a [u8], add: &'a [Tag]) -> Append<'a> {
    Append { scope, at_micros: 1_700_000_000_000_000, action: 1, body, add, remove: &[] }
}

fn body(store: &Store, id: EntryId) -> Option<Vec<u8>> {
    read(store, |view| view.entry(id)).unwrap().body
}

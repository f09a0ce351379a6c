//! The store through its public interface, on the database that `CHARTGATE_TEST_DATABASE` selects.
#![cfg(test)]

mod backup;
mod erase;
mod index;
mod keys;
mod kills;
mod log;
mod opening;
mod postgres;
mod power;
mod proofs;
mod raw;
mod tamper;

use chartgate_store::testing::Scratch;
use chartgate_store::{Append, Config, Entry, EntryId, Scan, Scope, Store, StoreError, Tag, Txn, View};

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

fn assert_sound(store: &Store) {
    assert_eq!(store.verify(None).unwrap().problems, Vec::<String>::new());
}

/// A patient with one entry, a blob, and a tag in each scope.
fn patient(store: &Store, text: &str) -> (Scope, EntryId) {
    write(store, |txn| {
        let scope = txn.create_scope()?;
        txn.put_blob(scope, text.as_bytes())?;
        Ok((scope, txn.append(entry(scope, text.as_bytes(), &[tag(scope, 1), tag(Scope::SYSTEM, scope.0)]))?))
    })
}

/// Some of everything that a store can hold, on both sides of the last checkpoint.
fn populate(store: &Store) {
    let ((ana, first), (erased, _)) = (patient(store, "synthetic ana"), patient(store, "synthetic ben"));
    let add = |scope, item| write(store, |txn| txn.append(entry(scope, b"sodium", &[tag(scope, item)])));
    let rejected = add(Scope::SYSTEM, 100);
    write(store, |txn| (2..31).try_for_each(|item| txn.append(entry(ana, b"", &[tag(ana, item)])).map(drop)));
    store.checkpoint().unwrap();
    write(store, |txn| txn.redact(&[rejected], 0));
    write(store, |txn| txn.append(Append { remove: &[(tag(ana, 1), first)], ..entry(ana, b"amended", &[]) }));
    store.checkpoint().unwrap();
    add(erased, 2);
    let rejected = add(Scope::SYSTEM, 101);
    write(store, |txn| txn.erase(erased, 0).and_then(|()| txn.redact(&[rejected], 0)));
    write(store, Txn::create_scope);
    add(ana, 40);
    write(store, |txn| txn.append(entry(ana, b"untagged", &[])));
}

/// Everything that reads return: the entries, and the index of the first few scopes.
fn contents(store: &Store) -> (Vec<Entry>, Vec<(Tag, EntryId)>) {
    read(store, |view| {
        let mut pairs = Vec::new();
        for scope in (0..5).map(Scope) {
            let (from, to) = ((tag(scope, 0), 0), (tag(scope, u64::MAX), u64::MAX));
            pairs.extend(view.scan(Scan { from, to, reverse: false, limit: usize::MAX })?);
        }
        Ok((view.entries(0, usize::MAX, false)?, pairs))
    })
}

fn folder_holds(folder: &std::path::Path, needle: &[u8]) -> bool {
    let holds = |path| std::fs::read(path).unwrap().windows(needle.len()).any(|window| window == needle);
    std::fs::read_dir(folder).unwrap().any(|file| holds(file.unwrap().path()))
}

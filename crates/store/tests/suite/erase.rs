//! Erasure and redaction.

use super::raw::Raw;
use super::*;

#[test]
fn erasure_leaves_nothing_to_read_through_any_handle() {
    let (scratch, store) = fresh();
    let other = scratch.open().unwrap();
    let ((ana, erased), (ben, kept)) = (patient(&store, "synthetic ana"), patient(&store, "synthetic ben"));
    assert!(body(&other, erased).is_some());
    let generations = || [&store, &other].map(|handle| read(handle, |view| Ok(view.generation())));
    let before = generations();
    write(&store, |txn| {
        txn.put_blob(ana, b"late")?;
        txn.append(entry(ana, b"late", &[tag(Scope::SYSTEM, 50)]))?;
        txn.erase(ana, 0)?;
        txn.erase(ana, 0)
    });
    assert!(generations().iter().all(|generation| !before.contains(generation)));
    for handle in [&store, &other] {
        assert_eq!(contents(handle).1, [(tag(Scope::SYSTEM, ben.0), kept), (tag(ben, 1), kept)]);
        assert_eq!((body(handle, erased), body(handle, kept).unwrap()), (None, b"synthetic ben".to_vec()));
        assert_eq!(handle.write(|txn| txn.append(entry(ana, b"", &[]))), Err(StoreError::Erased(ana)));
        assert_eq!(handle.verify(None).unwrap().blobs, 1);
        assert_sound(handle);
    }
}

#[test]
fn an_erased_key_and_its_tags_are_in_no_file() {
    let scratch = Scratch::sqlite().unwrap();
    let (store, folder) = (scratch.open().unwrap(), &scratch.config.data_dir);
    // Enough for the table of keys to split its pages, which is when rows get copied.
    let marker = |scope: Scope| 0x5eed_0000_c0de_0000 + scope.0;
    for _ in 0..5 {
        write(&store, |txn| {
            (0..60).try_for_each(|_| {
                let scope = txn.create_scope()?;
                txn.append(entry(scope, b"synthetic ana", &[tag(Scope::SYSTEM, marker(scope))])).map(drop)
            })
        });
    }
    assert!(!folder_holds(folder, b"synthetic ana"));
    for scope in [1, 119, 120, 300].map(Scope) {
        let sql = format!("SELECT wrapped FROM scopes WHERE scope = {}", scope.0);
        let traces = [Raw::open(&scratch.config).rows(&sql)[0][0].bytes(), marker(scope).to_be_bytes().to_vec()];
        assert!(traces.iter().all(|trace| folder_holds(folder, trace)));
        write(&store, |txn| txn.erase(scope, 0));
        assert!(!folder_holds(folder, &traces[0]), "the key of {scope:?}");
        assert!(!folder_holds(folder, &traces[1]), "a tag of {scope:?}");
    }
    assert_sound(&store);
}

#[test]
fn only_unrevised_entries_can_be_redacted() {
    let (_scratch, store) = fresh();
    let (scope, with_blob) = patient(&store, "synthetic ana");
    let add = |item| write(&store, |txn| txn.append(entry(scope, b"rejected", &[tag(Scope::SYSTEM, item)])));
    let (plain, revised) = (add(10), add(11));
    let remove = [(tag(Scope::SYSTEM, 11), revised)];
    let reviser = write(&store, |txn| txn.append(Append { remove: &remove, ..entry(scope, b"", &[]) }));
    for id in [with_blob, revised, reviser, 9000] {
        assert!(matches!(store.write(|txn| txn.redact(&[plain, id], 0)), Err(StoreError::Invalid(_))));
    }
    assert!(body(&store, plain).is_some());
    for _ in 0..2 {
        write(&store, |txn| txn.redact(&[plain, plain], 0));
    }
    assert_eq!((body(&store, plain), read(&store, |view| view.tagged(tag(Scope::SYSTEM, 10)))), (None, vec![]));
    assert_sound(&store);
    write(&store, |txn| txn.erase(scope, 0));
    assert_sound(&store);
}

#[test]
fn a_rewrite_takes_content_out_of_a_live_scope_which_still_verifies() {
    let (scratch, store) = fresh();
    let (ana, first) = patient(&store, "synthetic ana");
    let revise = |item, earlier: (Tag, EntryId), blob: &[u8]| {
        write(&store, |txn| {
            let (digest, add) = (txn.put_blob(ana, blob)?, [tag(ana, item), tag(Scope::SYSTEM, 50 + item)]);
            Ok((txn.append(Append { remove: &[earlier], ..entry(ana, b"ben", &add) })?, digest))
        })
    };
    let (second, gone) = revise(2, (tag(ana, 1), first), b"of ben alone");
    let (third, shared) = revise(3, (tag(ana, 2), second), b"of both");
    let (fourth, _) = revise(4, (tag(ana, 3), third), b"of ana");
    let (dropped, replaced) = ([second, third].into(), [(fourth, b"ana".to_vec())].into());
    let rewrite = chartgate_store::Rewrite { dropped, replaced, kept_blobs: [shared].into() };
    for _ in 0..2 {
        write(&store, |txn| txn.rewrite(ana, &rewrite, 0));
    }
    for handle in [&store, &scratch.open().unwrap()] {
        assert_eq!([second, third, fourth].map(|id| body(handle, id)), [None, None, Some(b"ana".to_vec())]);
        let pairs = [(tag(Scope::SYSTEM, ana.0), first), (tag(Scope::SYSTEM, 54), fourth), (tag(ana, 4), fourth)];
        assert_eq!(contents(handle).1, pairs);
        assert_eq!([gone, shared].map(|digest| read(handle, |view| view.blob(ana, &digest)).is_some()), [false, true]);
        assert!(handle.opening(fourth).unwrap().is_none() && handle.receipt(fourth).unwrap().is_some());
        assert_sound(handle);
    }
    let mut raw = Raw::open(&scratch.config);
    let rows = raw.rows("SELECT * FROM entries");
    assert!(raw.execute(&format!("UPDATE entries SET body = substr(body, 1, 0) WHERE id = {fourth}")));
    assert!(!store.verify(None).unwrap().is_sound() && raw.fill("entries", &rows));
    write(&store, |txn| txn.erase(ana, 0));
    assert_sound(&store);
}

#[test]
fn a_confined_transaction_sees_and_changes_nothing_outside_its_fence() {
    let (_scratch, store) = fresh();
    let ((ana, inside), (ben, outside)) = (patient(&store, "synthetic ana"), patient(&store, "synthetic ben"));
    write(&store, |txn| {
        let digest = txn.put_blob(ben, b"synthetic ben")?;
        txn.confine(Some(chartgate_store::Fence::new("ana", move |_: &mut View, scope| Ok(scope == ana))));
        assert_eq!(Vec::from_iter(txn.entries(0, 10, false)?.iter().map(|entry| entry.id)), [inside]);
        assert_eq!((txn.entry(outside)?, txn.tagged(tag(ben, 1))?, txn.blob(ben, &digest)?), (None, vec![], None));
        assert!(txn.append(entry(ben, b"", &[])).is_err() && txn.put_blob(ben, b"x").is_err());
        assert!(txn.erase(ben, 0).is_err());
        txn.append(entry(ana, b"", &[]))
    });
}

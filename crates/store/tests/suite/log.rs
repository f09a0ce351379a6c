//! Entries, the index, blobs and what a handle may cache.

use std::collections::BTreeSet;

use super::*;

#[test]
fn an_entry_survives_reopening() {
    let (scratch, store) = fresh();
    let (scope, id, digest) = write(&store, |txn| {
        let scope = txn.create_scope()?;
        let digest = txn.put_blob(scope, b"report")?;
        let promised = txn.next_id()?;
        assert_eq!(txn.append(entry(scope, b"sodium", &[tag(scope, 1)]))?, promised);
        assert_eq!(txn.entry(promised)?.unwrap().body.unwrap(), b"sodium");
        Ok((scope, promised, digest))
    });
    assert!(store.created());
    let store = scratch.open().unwrap();
    assert!(!store.created());
    assert_eq!(body(&store, id).unwrap(), b"sodium");
    assert_eq!(read(&store, |view| view.tagged(tag(scope, 1))), [id]);
    assert_eq!(read(&store, |view| view.blob(scope, &digest)).unwrap(), b"report");
    assert_eq!(read(&store, |view| view.blob(Scope::SYSTEM, &digest)), None);
}

#[test]
fn an_error_rolls_everything_back() {
    let (_scratch, store) = fresh();
    let stamp = read(&store, |view| view.stamp(Scope::SYSTEM));
    let mut lost = None;
    let failed = store.write(|txn| {
        let scope = txn.create_scope()?;
        lost = Some(txn.digest(scope, &[b"x"])?);
        txn.append(entry(scope, b"lost", &[tag(Scope::SYSTEM, 1)]))?;
        txn.renew_stamp(Scope::SYSTEM)?;
        txn.entries(0, 10, false)?;
        Err::<(), _>(StoreError::DiskFull)
    });
    assert_eq!(failed, Err(StoreError::DiskFull));
    assert_eq!(read(&store, |view| view.entries(0, 10, false)), []);
    assert!(read(&store, |view| view.tagged(tag(Scope::SYSTEM, 1))).is_empty());
    assert_eq!(read(&store, |view| view.stamp(Scope::SYSTEM)), stamp);
    let scope = write(&store, Txn::create_scope);
    assert_ne!(Some(read(&store, |view| view.digest(scope, &[b"x"]))), lost);
}

#[test]
fn a_stamp_changes_only_when_renewed_and_every_handle_sees_that() {
    let (scratch, store) = fresh();
    let (other, patient) = (scratch.open().unwrap(), write(&store, Txn::create_scope));
    for scope in [patient, Scope::SYSTEM] {
        let stamp = || read(&store, |view| view.stamp(scope));
        let before = stamp();
        write(&other, |txn| txn.append(entry(scope, b"", &[])));
        assert_eq!(stamp(), before);
        let renew = |txn: &mut Txn| txn.renew_stamp(scope).and_then(|()| txn.stamp(scope));
        let [first, second] = write(&other, |txn| Ok([renew(txn)?, renew(txn)?]));
        assert!(first != before && second != before && first != second);
        assert_eq!(stamp(), second);
    }
}

#[test]
fn a_scope_cannot_touch_another_scopes_tags() {
    let (_scratch, store) = fresh();
    let (ana, ben) = write(&store, |txn| Ok((txn.create_scope()?, txn.create_scope()?)));
    let tags = [tag(ana, 1), tag(Scope::SYSTEM, 1)];
    let id = write(&store, |txn| txn.append(entry(ana, b"", &tags)));
    let refused = |append| matches!(store.write(|txn| txn.append(append)), Err(StoreError::Invalid(_)));
    let pairs = tags.map(|tag| (tag, id));
    assert!(refused(entry(ben, b"", &tags[..1])));
    assert!(refused(Append { remove: &pairs[..1], ..entry(ben, b"", &[]) }));
    assert!(refused(Append { remove: &pairs[1..], ..entry(ben, b"", &[]) }));
}

#[test]
fn a_snapshot_does_not_see_later_commits() {
    let (_scratch, store) = fresh();
    let tags = [tag(Scope::SYSTEM, 1)];
    let first = write(&store, |txn| txn.append(entry(Scope::SYSTEM, b"", &tags)));
    read(&store, |view| {
        let replace = Append { remove: &[(tags[0], first)], ..entry(Scope::SYSTEM, b"", &tags) };
        let second = write(&store, |txn| txn.append(replace));
        assert_eq!(read(&store, |view| view.tagged(tags[0])), [second]);
        assert_eq!(view.tagged(tags[0])?, [first]);
        assert_eq!(view.entry(second)?, None);
        Ok(())
    });
}

#[test]
fn the_index_agrees_with_a_plain_set() {
    for seed in 0..3 {
        let (scratch, store) = fresh();
        let handles = [store, scratch.open().unwrap()];
        let scope = write(&handles[0], Txn::create_scope);
        let (mut rng, mut model) = (fastrand::Rng::with_seed(seed), BTreeSet::new());
        let any_tag = |rng: &mut fastrand::Rng| Tag {
            scope,
            space: 1,
            group: rng.u64(..[2, 12, 200][seed as usize]),
            item: rng.u64(..4) << 42 | rng.u64(..5),
        };
        for round in 0..100 {
            write(&handles[usize::from(rng.u8(..5) == 0)], |txn| {
                // Redacting makes every handle forget what it keeps of the index.
                if round % 3 == 0 && round % 50 < 35 {
                    let id = txn.append(entry(scope, b"", &[any_tag(&mut rng)]))?;
                    txn.redact(&[id], 0)?;
                }
                for _ in 0..rng.usize(1..8) {
                    let add: Vec<_> = (0..rng.usize(..12)).map(|_| any_tag(&mut rng)).collect();
                    let mut remove: Vec<_> =
                        model.range((any_tag(&mut rng), 0)..).take(rng.usize(..3)).copied().collect();
                    remove.push((any_tag(&mut rng), rng.u64(..50)));
                    let id = txn.append(Append { remove: &remove, ..entry(scope, b"", &add) })?;
                    model.retain(|pair| !remove.contains(pair));
                    model.extend(add.iter().map(|tag| (*tag, id)));

                    let a = any_tag(&mut rng);
                    let b = if rng.bool() { any_tag(&mut rng) } else { Tag { item: a.item + 2, ..a } };
                    let (from, to) = ((a.min(b), rng.u64(..id)), (a.max(b), u64::MAX));
                    let (reverse, limit) = (rng.bool(), rng.usize(..40));
                    let mut expected: Vec<_> = model.range(from..=to).copied().collect();
                    assert_eq!(txn.count(from, to)?, expected.len() as u64, "seed {seed}");
                    if reverse {
                        expected.reverse();
                    }
                    expected.truncate(limit);
                    assert_eq!(txn.scan(Scan { from, to, reverse, limit })?, expected, "seed {seed}");
                    txn.prefetch(&[a, b])?;
                    let expected: Vec<_> = model.iter().filter(|pair| pair.0 == a).map(|pair| pair.1).collect();
                    assert_eq!(txn.tagged(a)?, expected, "seed {seed}");
                }
                Ok(())
            });
        }
        assert_sound(&handles[0]);
    }
}

#[test]
fn a_long_log_reads_the_same_through_every_handle() {
    let (scratch, store) = fresh();
    let (other, scope) = (scratch.open().unwrap(), write(&store, Txn::create_scope));
    let mut ids = Vec::new();
    for round in 1..=5 {
        ids.extend(write(&store, |txn| {
            (0..500)
                .map(|n| txn.append(entry(scope, b"", &[tag(scope, 0), tag(scope, n + 1)])))
                .collect::<Result<Vec<_>, _>>()
        }));
        for handle in [&store, &other, &scratch.open().unwrap()] {
            assert_eq!(read(handle, |view| view.tagged(tag(scope, 0))), ids);
            assert_eq!(read(handle, |view| view.tagged(tag(scope, 77))).len(), round);
        }
    }
    let newest: Vec<_> = read(&store, |view| view.entries(0, 2, true)).iter().map(|entry| entry.id).collect();
    assert_eq!(newest, [ids[2499], ids[2498]]);
    assert_sound(&other);
}

#[test]
fn racing_writers_of_one_scope_are_serial() {
    let (scratch, store) = fresh();
    let scopes = write(&store, |txn| Ok([txn.create_scope()?, txn.create_scope()?]));
    std::thread::scope(|threads| {
        for (n, store) in
            [store.clone(), store.clone(), scratch.open().unwrap(), scratch.open().unwrap()].into_iter().enumerate()
        {
            threads.spawn(move || {
                for _ in 0..15 {
                    // Half of the writers take their locks in the other order.
                    write(&store, |txn| {
                        for scope in [scopes[n % 2], scopes[1 - n % 2]] {
                            txn.next_id()?;
                            txn.lock(&[scope])?;
                            let count = txn.tagged(tag(scope, 0))?.len();
                            txn.append(entry(scope, &[count as u8], &[tag(scope, 0)]))?;
                        }
                        Ok(())
                    });
                }
            });
        }
    });
    for scope in scopes {
        let counts = read(&store, |view| view.tagged(tag(scope, 0))).into_iter().map(|id| body(&store, id).unwrap()[0]);
        assert_eq!(counts.collect::<Vec<_>>(), (0..60).collect::<Vec<_>>());
    }
    assert_sound(&store);
}

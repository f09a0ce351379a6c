//! Checkpoints, receipts and consistency proofs.

use chartgate_ledger::{ProofError, Receipt, VerifierKey};

use super::*;

#[test]
fn every_entry_has_a_receipt_and_every_checkpoint_extends_the_earlier_ones() {
    let (_scratch, store) = fresh();
    let key: VerifierKey = store.verifier_key().parse().unwrap();
    let (mut notes, mut ids) = (vec![store.checkpoint().unwrap()], Vec::new());
    for count in [1, 2, 29, 1, 40, 3] {
        write(&store, |txn| {
            (0..count).try_for_each(|_| txn.append(entry(Scope::SYSTEM, b"x", &[])).map(|id| ids.push(id)))
        });
        notes.push(store.checkpoint().unwrap());
    }
    for id in ids {
        let (leaf, checkpoint) = store.receipt(id).unwrap().unwrap().verify(&key).unwrap();
        assert_eq!((leaf.id, leaf.action, checkpoint.size), (id, 1, 76));
    }
    for note in &notes {
        let proof = store.consistency(key.checkpoint(note).unwrap().size).unwrap();
        assert_eq!(proof.verify(&key, note).unwrap().size, 76);
    }
    assert!(matches!(store.consistency(77), Err(StoreError::Invalid(_))));
    assert_eq!((store.receipt(0), store.receipt(u64::MAX)), (Ok(None), Ok(None)));
}

#[test]
fn an_opened_receipt_proves_its_content_and_nothing_else() {
    let (_scratch, store) = fresh();
    let (key, (scope, id)) = (store.verifier_key().parse().unwrap(), patient(&store, "synthetic ana"));
    let opened = Receipt { opening: store.opening(id).unwrap(), ..store.receipt(id).unwrap().unwrap() };
    let mut receipt: Receipt = serde_json::from_str(&serde_json::to_string(&opened).unwrap()).unwrap();
    assert_eq!(receipt.opening.as_ref().unwrap().body, b"synthetic ana");
    assert!(receipt.verify(&key).is_ok());
    assert_eq!(Receipt { entry: id + 1, ..receipt.clone() }.verify(&key), Err(ProofError::NotIncluded));
    receipt.opening.as_mut().unwrap().body[0] ^= 1;
    assert_eq!(receipt.verify(&key), Err(ProofError::WrongContent));

    write(&store, |txn| txn.erase(scope, 0));
    assert_eq!(store.opening(id), Ok(None));
    assert!(store.receipt(id).unwrap().unwrap().verify(&key).is_ok());
}

#[test]
fn racing_sequencers_never_fork() {
    let (scratch, store) = fresh();
    let notes: Vec<_> = std::thread::scope(|threads| {
        let sequence = || {
            let store = scratch.open().unwrap();
            let scope = write(&store, Txn::create_scope);
            let round =
                |_| store.write(|txn| txn.append(entry(scope, b"", &[]))).and_then(|_| store.checkpoint()).unwrap();
            (0..10).map(round).collect::<Vec<_>>()
        };
        [(); 3].map(|()| threads.spawn(sequence)).into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    for note in notes {
        let report = store.verify(Some(&note)).unwrap();
        assert_eq!((report.entries, report.problems), (30, vec![]));
    }
}

#[test]
fn a_backlog_larger_than_one_batch_is_placed_whole() {
    let (_scratch, store) = fresh();
    write(&store, |txn| (0..17_000).try_for_each(|_| txn.append(entry(Scope::SYSTEM, b"", &[])).map(drop)));
    let key: VerifierKey = store.verifier_key().parse().unwrap();
    assert_eq!(key.checkpoint(&store.checkpoint().unwrap()).unwrap().size, 17_000);
    assert_sound(&store);
}

//! What only PostgreSQL does. Run with `--include-ignored` and `CHARTGATE_TEST_DATABASE`.

use super::raw::Raw;
use super::*;

fn with_parameter(config: &Config, parameter: &str) -> Config {
    Config { database: Some(format!("{}&{parameter}", config.database.as_ref().unwrap())), ..config.clone() }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn one_patients_writer_keeps_no_other_patient_or_sequencer_waiting() {
    let (scratch, store) = fresh();
    assert!(scratch.config.database.is_some());
    let (ana, ben) = (patient(&store, "synthetic ana").0, patient(&store, "synthetic ben").0);
    write(&store, |txn| {
        txn.append(entry(ana, b"slow", &[tag(Scope::SYSTEM, 9)]))?;
        let other = scratch.open()?;
        let id = other.write(|txn| txn.append(entry(ben, b"quick", &[tag(Scope::SYSTEM, 9)])))?;
        assert!(other.receipt(id)?.is_some());
        Ok(())
    });
    store.checkpoint().unwrap();
    assert_sound(&store);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_writer_that_began_before_an_erasure_cannot_use_the_key() {
    let (scratch, store) = fresh();
    let (ana, id) = patient(&store, "synthetic ana");
    assert!(scratch.config.database.is_some() && body(&store, id).is_some());
    let outcome = store.write(|txn| {
        scratch.open()?.write(|other| other.erase(ana, 0))?;
        txn.append(entry(ana, b"late", &[]))
    });
    assert_eq!(outcome, Err(StoreError::Erased(ana)));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_lost_connection_is_temporary() {
    let (scratch, _) = fresh();
    let name = format!("lost_{}", fastrand::u64(..));
    let store = Store::open(&with_parameter(&scratch.config, &format!("application_name={name}"))).unwrap();
    let sql = format!("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = '{name}'");
    let disconnect = || assert!(Raw::open(&scratch.config).execute(&sql));
    let lost = store.write(|txn| txn.append(entry(Scope::SYSTEM, b"lost", &[])).inspect(|_| disconnect()));
    assert!(lost.unwrap_err().is_temporary());
    patient(&store, "synthetic ana");
    disconnect();
    assert_eq!(contents(&store).0.len(), 1);
    assert_sound(&store);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_moved_store_keeps_its_receipts_and_the_old_one_refuses_use() {
    let (old, new) = (Scratch::sqlite().unwrap(), Scratch::new().unwrap());
    let (store, url) = (old.open().unwrap(), new.config.database.as_deref().unwrap());
    populate(&store);
    let (receipt, before) = (store.receipt(1).unwrap().unwrap(), contents(&store));
    assert!(matches!(store.move_to(fresh().0.config.database.as_deref().unwrap()), Err(StoreError::Invalid(_))));
    store.move_to(url).unwrap();
    assert_eq!((old.open().err(), store.write(Txn::create_scope)), (Some(StoreError::Moved), Err(StoreError::Moved)));

    let moved = Store::open(&Config { database: Some(url.into()), ..old.config.clone() }).unwrap();
    assert_eq!(contents(&moved), before);
    let key = moved.verifier_key().parse().unwrap();
    let size = receipt.verify(&key).unwrap().1.size;
    let id = write(&moved, |txn| txn.append(entry(Scope(1), b"new", &[])));
    assert!(moved.receipt(id).unwrap().unwrap().verify(&key).is_ok());
    assert!(moved.consistency(size).unwrap().verify(&key, &receipt.checkpoint).is_ok());
    assert_sound(&moved);
}

#[test]
#[ignore = "needs PostgreSQL with TLS, and its authority's certificate in CHARTGATE_TEST_AUTHORITY"]
fn tls_needs_a_trusted_certificate() {
    let (scratch, _) = fresh();
    let authority = std::env::var("CHARTGATE_TEST_AUTHORITY").unwrap();
    let trusted = with_parameter(&scratch.config, &format!("sslmode=verify-full&sslrootcert={authority}"));
    patient(&Store::open(&trusted).unwrap(), "synthetic ana");
    let refusal = Store::open(&with_parameter(&scratch.config, "sslmode=require")).err().unwrap().to_string();
    assert!(refusal.contains("certificate"), "{refusal}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_run_moved_to_another_patients_lane_is_found() {
    let (scratch, store) = fresh();
    for scope in [patient(&store, "synthetic ana").0, patient(&store, "synthetic ben").0] {
        write(&store, |txn| (2..40).try_for_each(|item| txn.append(entry(scope, b"", &[tag(scope, item)])).map(drop)));
    }
    assert_sound(&store);
    let sql = "UPDATE runs SET lane = 2, id = id + 1 WHERE lane = 1;
               UPDATE chunks SET lane = 2, id = id + (1 << 24) WHERE lane = 1";
    assert!(Raw::open(&scratch.config).execute(sql));
    assert!(store.verify(None).unwrap().problems[0].contains("another's rows"));
}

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
    let mut other = scratch.open().ok();
    let outcome = store.write(|txn| {
        other.take().map(|other| other.write(|other| other.erase(ana, 0))).transpose()?;
        txn.append(entry(ana, b"late", &[]))
    });
    assert_eq!(outcome, Err(StoreError::Erased(ana)));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_writer_that_waits_for_a_lock_ends_up_under_the_systems_stamp_of_when_it_got_it() {
    let (scratch, store) = fresh();
    let (ana, other) = (patient(&store, "synthetic ana").0, scratch.open().unwrap());
    let stamp_at_writing = |lock_first: &[Scope]| {
        let work = |txn: &mut Txn| {
            let stamp = txn.stamp(Scope::SYSTEM)?;
            txn.append(entry(ana, b"", &[])).map(|_| stamp)
        };
        store.write_to(lock_first.to_vec(), work).unwrap()
    };
    let mut raw = Raw::open(&scratch.config);
    // The lock is taken on the way, then first.
    for lock_first in [&[][..], &[ana]] {
        assert!(raw.execute("BEGIN"));
        assert!(raw.execute(&format!("SELECT FROM heads WHERE lane = {} FOR UPDATE", ana.0)));
        std::thread::scope(|threads| {
            let waiting = threads.spawn(|| stamp_at_writing(lock_first));
            let blocked = "SELECT 1::bigint FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))";
            while raw.rows(blocked).is_empty() {
                std::thread::yield_now();
            }
            let renewed = write(&other, |txn| txn.renew_stamp(Scope::SYSTEM).and_then(|()| txn.stamp(Scope::SYSTEM)));
            assert!(raw.execute("ROLLBACK"));
            assert_eq!(waiting.join().unwrap(), renewed);
        });
    }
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
    assert!(store.move_to(fresh().0.config.database.as_deref().unwrap()) == Err(StoreError::DestinationInUse));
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
fn a_writer_that_stops_loses_its_locks_and_its_write_lands_once_when_it_goes_on() {
    let (scratch, store) = fresh();
    let (ana, other) = (patient(&store, "synthetic ana").0, scratch.open().unwrap());
    let mut attempts = 0;
    write(&store, |txn| {
        txn.create_scope()?;
        txn.append(entry(ana, b"stopped", &[tag(ana, 7)]))?;
        attempts += 1;
        // These return only once the server has taken this transaction's locks away.
        if attempts == 1 {
            patient(&other, "synthetic ben");
            write(&other, |txn| txn.append(entry(ana, b"meanwhile", &[tag(ana, 7)])));
        }
        Ok(())
    });
    let bodies = read(&store, |view| view.tagged(tag(ana, 7))).into_iter().map(|id| body(&store, id).unwrap());
    assert_eq!(Vec::from_iter(bodies), [&b"meanwhile"[..], b"stopped"]);
    assert_sound(&store);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_refused_sign_in_is_not_called_temporary() {
    let scratch = Scratch::new().unwrap();
    for parameter in ["user=nobody_here", "dbname=nothing_here", "sslmode=require"] {
        let error = Store::open(&with_parameter(&scratch.config, parameter)).err().unwrap();
        assert!(matches!(error, StoreError::Refused(_)), "{parameter}: {error}");
    }
}

/// A place whose URL names a user that `.ci/with-postgres` does not simply trust.
fn as_user(scratch: &Scratch, name: &str, parameters: &str) -> Config {
    Raw::open(&scratch.config).execute(&format!("CREATE ROLE {name} LOGIN SUPERUSER PASSWORD 'sesame'"));
    with_parameter(&scratch.config, &format!("user={name}{parameters}"))
}

#[test]
#[ignore = "needs the PostgreSQL of .ci/with-postgres"]
fn a_password_comes_from_the_url_or_else_the_environment() {
    let (scratch, _) = fresh();
    let open = |password| Store::open(&as_user(&scratch, "by_password", password));
    assert!(open("&password=sesame").is_ok());
    assert!(matches!(open("&password=wrong"), Err(StoreError::Refused(cause)) if cause.contains("password")));
    if std::env::var_os("PGPASSWORD").is_some() {
        return drop(open("").unwrap());
    }
    assert!(matches!(open(""), Err(StoreError::Refused(_))));
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output = again.args(["--ignored", "a_password_comes_from"]).env("PGPASSWORD", "sesame").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
}

#[test]
#[ignore = "needs the PostgreSQL of .ci/with-postgres"]
fn a_client_certificate_signs_in() {
    let (scratch, _) = fresh();
    let authority = std::env::var("CHARTGATE_TEST_AUTHORITY").unwrap();
    let own = authority.replace("authority.crt", "by_certificate");
    let without = as_user(&scratch, "by_certificate", &format!("&sslrootcert={authority}"));
    assert!(matches!(Store::open(&without), Err(StoreError::Refused(_))));
    assert!(Store::open(&with_parameter(&without, &format!("sslcert={own}.crt&sslkey={own}.key"))).is_ok());
}

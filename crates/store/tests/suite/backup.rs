//! Backup and restore.

use std::path::Path;

use super::raw::Raw;
use super::*;

const PASSPHRASE: &str = "caf\u{e9} horse battery staple";

fn restore(config: &Config, path: &Path, passphrase: Option<&str>) -> Result<Store, StoreError> {
    Store::restore(config, path, passphrase, |_, _| Ok(()))
}

fn refusal(outcome: Result<Store, StoreError>) -> String {
    outcome.err().unwrap().to_string()
}

#[test]
fn a_sealed_backup_opens_elsewhere_with_only_its_passphrase() {
    let (scratch, store) = fresh();
    populate(&store);
    write(&store, |txn| txn.put_blob(Scope(1), &vec![7; 1_500_000]));
    let (path, elsewhere) = (scratch.folder().join("sealed"), Scratch::new().unwrap());
    assert!(store.backup(&path, Some("short")).is_err() && !path.exists());
    store.backup(&path, Some(PASSPHRASE)).unwrap();
    assert!(store.backup(&path, None).unwrap_err().to_string().contains("already exists"));
    assert!(refusal(restore(&elsewhere.config, &path, None)).contains("needs its passphrase"));
    assert!(refusal(restore(&elsewhere.config, &path, Some("another one"))).contains("passphrase does not open"));
    let cut = scratch.folder().join("cut");
    std::fs::write(&cut, &std::fs::read(&path).unwrap()[..16 + 16 + 60 + (1 << 20) + 28]).unwrap();
    assert!(refusal(restore(&elsewhere.config, &cut, Some(PASSPHRASE))).contains("incomplete"));
    assert!(refusal(restore(&elsewhere.config, store.key_path(), None)).contains("not a chartgate backup"));

    let restored = restore(&elsewhere.config, &path, Some(&PASSPHRASE.replace('\u{e9}', "e\u{301}"))).unwrap();
    assert_eq!(contents(&restored), contents(&store));
    patient(&restored, "synthetic eve");
    restored.checkpoint().unwrap();
    assert_eq!(restored.verify(Some(&store.checkpoint().unwrap())).unwrap().problems, Vec::<String>::new());
}

#[test]
fn restoring_over_a_store_keeps_its_erasures_and_what_the_caller_carries() {
    let (scratch, store) = fresh();
    let ((ana, erased), (_, kept)) = (patient(&store, "synthetic ana"), patient(&store, "synthetic ben"));
    let path = scratch.folder().join("backup");
    store.backup(&path, None).unwrap();
    let (later, revocation) = (patient(&store, "synthetic eve").0, [tag(Scope::SYSTEM, 99)]);
    write(&store, |txn| txn.append(entry(Scope::SYSTEM, b"revoked", &revocation)).and_then(|_| txn.erase(ana, 0)));
    store.rotate_key().unwrap();
    assert_eq!(contents(&store).1.len(), 5);

    let restored = Store::restore(&scratch.config, &path, None, |replaced, backup| {
        let replaced = replaced.unwrap();
        for id in replaced.tagged(revocation[0])? {
            let body = replaced.entry(id)?.unwrap().body.unwrap();
            write(&backup, |txn| txn.append(entry(Scope::SYSTEM, &body, &revocation)));
        }
        Ok::<_, StoreError>(())
    });
    for handle in [&restored.unwrap(), &store] {
        assert_eq!((body(handle, erased), body(handle, kept).is_some()), (None, true));
        assert!(read(handle, |view| view.tagged(tag(later, 1))).is_empty());
        assert_eq!(body(handle, read(handle, |view| view.tagged(revocation[0]))[0]).unwrap(), b"revoked");
        assert!(patient(handle, "synthetic new").0 > later);
        assert_sound(handle);
    }
}

#[test]
fn a_foreign_keyless_or_altered_backup_changes_nothing() {
    let ((scratch, store), (foreign, other)) = (fresh(), fresh());
    patient(&store, "synthetic ana");
    let copy = Config::new(scratch.folder().join("copy"));
    let path = copy.data_dir.join("chartgate.db");
    store.backup(&path, None).unwrap();
    assert!(matches!(restore(&Scratch::new().unwrap().config, &path, None), Err(StoreError::KeyMissing(_))));
    let sealed = scratch.folder().join("sealed");
    store.backup(&sealed, Some(PASSPHRASE)).unwrap();
    assert!(refusal(restore(&foreign.config, &sealed, Some(PASSPHRASE))).contains("another store"));
    assert_eq!(contents(&other).0, []);
    std::fs::remove_file(store.key_path()).unwrap();
    restore(&scratch.config, &sealed, Some(PASSPHRASE)).unwrap();
    let ruined = Config { data_dir: foreign.folder().into(), database: None, ..scratch.config.clone() };
    std::fs::write(ruined.data_dir.join("chartgate.db"), [7; 9000]).unwrap();
    assert!(refusal(restore(&ruined, &path, None)).contains("restore to an empty place"));

    assert!(Raw::open(&copy).execute("DELETE FROM blobs"));
    patient(&store, "synthetic ben");
    assert!(refusal(restore(&scratch.config, &path, None)).contains("does not verify"));
    assert_eq!(contents(&store).0.len(), 2);
}

#[test]
fn a_backup_taken_under_load_is_whole() {
    let (scratch, store) = fresh();
    let path = scratch.folder().join("backup");
    patient(&store, "synthetic ana");
    std::thread::scope(|threads| {
        let backup = threads.spawn(|| store.backup(&path, None).unwrap());
        while !backup.is_finished() {
            patient(&store, "synthetic ben");
        }
    });
    let elsewhere = Scratch::new().unwrap();
    let restored =
        restore(&Config { key_file: scratch.config.key_file.clone(), ..elsewhere.config.clone() }, &path, None);
    let report = restored.unwrap().verify(None).unwrap();
    assert!(report.is_sound() && report.entries > 0 && report.entries == report.blobs, "{report:?}");
}

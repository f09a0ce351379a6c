//! Opening a store, its key file and rotation.

use super::raw::{Cell, Raw};
use super::*;

#[test]
fn a_missing_or_wrong_key_is_named_and_never_replaced() {
    let (scratch, store) = fresh();
    let (path, open) = (store.key_path().to_owned(), || scratch.open().err());
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    let key = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(&path).unwrap();
    assert_eq!(open(), Some(StoreError::KeyMissing(path.clone())));
    assert!(!path.exists());
    for (text, error) in [
        ("ab".repeat(32), Some(StoreError::WrongKey(path.clone()))),
        (key[..40].to_owned(), Some(StoreError::NotAKey(path.clone()))),
        (String::new(), Some(StoreError::NotAKey(path.clone()))),
        (format!("\u{feff}{}\r\n\r\n", key.trim().to_uppercase()), None),
    ] {
        std::fs::write(&path, &text).unwrap();
        assert_eq!((open(), std::fs::read_to_string(&path).unwrap()), (error, text));
    }
}

#[test]
fn a_newer_format_is_refused() {
    let (scratch, _store) = fresh();
    let row = vec![Cell::Bytes(b"format".to_vec()), Cell::Bytes(3u64.to_be_bytes().to_vec())];
    assert!(Raw::open(&scratch.config).fill("meta", &[row]));
    assert_eq!(scratch.open().err(), Some(StoreError::NewerFormat { found: 3, supported: 2 }));
}

#[test]
fn racing_first_opens_make_one_store() {
    let scratch = Scratch::new().unwrap();
    let stores = std::thread::scope(|threads| {
        [(); 6].map(|()| threads.spawn(|| scratch.open().unwrap())).map(|thread| thread.join().unwrap())
    });
    assert_eq!(stores.iter().filter(|store| store.created()).count(), 1);
    assert!(stores.iter().all(|store| store.verifier_key() == stores[0].verifier_key()));
}

#[test]
fn rotation_keeps_everything_and_retires_the_old_key() {
    let (scratch, store) = fresh();
    let other = scratch.open().unwrap();
    populate(&store);
    let state = |store: &Store| (contents(store), store.verifier_key(), read(store, |view| Ok(view.secret("label"))));
    let (before, old) = (state(&store), std::fs::read_to_string(store.key_path()).unwrap());
    let retired = store.rotate_key().unwrap();
    assert_eq!(std::fs::read_to_string(retired).unwrap(), old);
    assert_eq!(state(&other), before);
    let id = patient(&other, "synthetic eve").1;
    assert!(body(&scratch.open().unwrap(), id).is_some());
    assert_sound(&store);

    // As a crash before or after the commit would leave the file.
    let new = std::fs::read_to_string(store.key_path()).unwrap();
    assert_eq!(new.lines().count(), 1);
    for both in [old.clone() + &new, new + &"ab".repeat(32)] {
        std::fs::write(store.key_path(), both).unwrap();
        assert_sound(&scratch.open().unwrap());
    }
    std::fs::write(store.key_path(), old).unwrap();
    assert!(matches!(scratch.open(), Err(StoreError::WrongKey(_))));
}

#[test]
fn rotating_a_shared_key_file_locks_no_other_store_out() {
    let ((first, store), second) = (fresh(), Scratch::new().unwrap());
    let sharing = Config { key_file: first.config.key_file.clone(), ..second.config.clone() };
    Store::open(&sharing).unwrap();
    store.rotate_key().unwrap();
    Store::open(&sharing).unwrap().rotate_key().unwrap();
    assert_sound(&first.open().unwrap());
}

/// The fixture is never made again: every later release must open it.
#[test]
fn a_store_of_format_1_opens() {
    let scratch = Scratch::sqlite().unwrap();
    std::fs::create_dir(&scratch.config.data_dir).unwrap();
    std::fs::write(scratch.config.data_dir.join("chartgate.db"), include_bytes!("../fixtures/format-1.db")).unwrap();
    std::fs::write(scratch.config.key_file.as_ref().unwrap(), "01".repeat(32)).unwrap();
    let (store, today) = (scratch.open().unwrap(), Scratch::sqlite().unwrap());
    assert_sound(&store);
    let database = rusqlite::Connection::open(scratch.config.data_dir.join("chartgate.db")).unwrap();
    let format = database.query_row("SELECT value FROM meta WHERE name = CAST('format' AS BLOB)", [], |row| row.get(0));
    assert_eq!(format.map(u64::from_be_bytes).unwrap(), 2, "so that a program of format 1 refuses it");
    populate(&today.open().unwrap());
    let visible = |(entries, pairs): (Vec<Entry>, _)| {
        (entries.into_iter().filter(|entry| entry.action == 1).collect::<Vec<_>>(), pairs)
    };
    assert_eq!(visible(contents(&store)), visible(contents(&today.open().unwrap())));
    patient(&store, "synthetic eve");
    store.checkpoint().unwrap();
    assert_sound(&store);
}

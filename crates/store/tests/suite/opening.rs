//! Places that hold no store, or one that cannot be written to.

use super::*;

#[test]
fn opening_an_existing_store_makes_none() {
    let scratch = Scratch::new().unwrap();
    for open in [Store::open_existing, Store::open_to_read] {
        assert!(matches!(open(&scratch.config), Err(StoreError::NoStore(_))));
    }
    assert_eq!(std::fs::read_dir(scratch.folder()).unwrap().count(), 0);
}

#[test]
fn a_database_cut_to_nothing_is_never_taken_for_a_new_store_and_can_be_restored() {
    let scratch = Scratch::sqlite().unwrap();
    let (store, backup) = (scratch.open().unwrap(), scratch.folder().join("backup"));
    let id = patient(&store, "synthetic ana").1;
    store.backup(&backup, None).unwrap();
    drop(store);
    std::fs::write(scratch.config.data_dir.join("chartgate.db"), "").unwrap();
    for open in [Store::open, Store::open_existing, Store::open_to_read] {
        assert!(open(&scratch.config).err().unwrap().to_string().contains("is empty"));
    }
    let restored = Store::restore(&scratch.config, &backup, None, |_, _| Ok::<_, StoreError>(())).unwrap();
    assert!(body(&restored, id).is_some());
}

#[test]
fn a_cut_off_backup_is_named_as_the_cause() {
    let (scratch, store) = fresh();
    populate(&store);
    let (whole, cut) = (scratch.folder().join("whole"), scratch.folder().join("cut"));
    store.backup(&whole, None).unwrap();
    let bytes = std::fs::read(whole).unwrap();
    for length in [50, 8192, bytes.len() / 2, bytes.len() - 1] {
        std::fs::write(&cut, &bytes[..length]).unwrap();
        let error = Store::restore(&scratch.config, &cut, None, |_, _| Ok::<_, StoreError>(())).err().unwrap();
        assert!(error.to_string().contains("cut is damaged or incomplete"), "{length}: {error}");
    }
}

#[test]
fn the_working_folders_of_earlier_releases_are_removed_and_nothing_else() {
    let scratch = Scratch::sqlite().unwrap();
    drop(scratch.open().unwrap());
    let [left, own] = [".chartgate-Ab3xYz/chartgate.db", ".chartgate-mynote/text"].map(|name| {
        let path = scratch.config.data_dir.join(name);
        std::fs::create_dir(path.parent().unwrap()).and_then(|()| std::fs::write(&path, "x")).unwrap();
        path
    });
    drop(scratch.open().unwrap());
    assert!(!left.parent().unwrap().exists() && own.exists());
}

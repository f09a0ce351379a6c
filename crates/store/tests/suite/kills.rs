//! Kills each command that looks after the store, at each of its steps. The victim is a second run of this program.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use chartgate_store::testing::{DIED, die_at_step};

use super::*;

const ORDER: &str = "CHARTGATE_TEST_VICTIM";

#[derive(serde::Serialize, serde::Deserialize)]
struct Order {
    command: String,
    step: u64,
    folder: PathBuf,
    database: Option<String>,
    /// A backup's path, or a move's destination.
    argument: String,
}

impl Order {
    fn run(&self) {
        let key_file = Some(self.folder.join("master.key"));
        let config = Config { data_dir: self.folder.join("data"), database: self.database.clone(), key_file };
        let (open, path) = (|| Store::open_existing(&config), Path::new(&self.argument));
        match self.command.as_str() {
            "backup" => open().unwrap().backup(path, None).unwrap(),
            "restore" => drop(Store::restore(&config, path, None, |_, _| Ok::<_, StoreError>(())).unwrap()),
            "rotate-key" => drop(open().unwrap().rotate_key().unwrap()),
            "erase" => write(&open().unwrap(), |txn| txn.erase(Scope(1), 0)),
            "migrate" => drop(open().unwrap()),
            _ => match open() {
                Err(StoreError::Moved) => assert_eq!(Store::was_moved_to(&config, &self.argument), Ok(true)),
                store => store.unwrap().move_to(&self.argument).unwrap(),
            },
        }
    }
}

#[test]
#[ignore = "the other tests here run it, in a process of its own"]
fn victim() {
    if let Ok(order) = std::env::var(ORDER) {
        let order: Order = serde_json::from_str(&order).unwrap();
        die_at_step(order.step);
        order.run();
    }
}

/// Gives `trial` each step in turn, until the command ends before that step.
fn at_every_step(mut trial: impl FnMut(u64) -> bool) {
    let last = (1..).find(|step| !trial(*step));
    assert!(last > Some(3), "the command has too few steps for this to test anything");
}

/// The order, and whether the process died before it was done.
fn kill(command: &str, step: u64, scratch: &Scratch, argument: &str) -> (Order, bool) {
    let (folder, database) = (scratch.folder().to_owned(), scratch.config.database.clone());
    let order = Order { command: command.into(), step, folder, database, argument: argument.into() };
    let mut victim = Command::new(std::env::current_exe().unwrap());
    victim.args(["--ignored", "--exact", "kills::victim"]).env(ORDER, serde_json::to_string(&order).unwrap());
    // A restore to PostgreSQL works in the temporary folder.
    let status = victim.env("TMPDIR", scratch.folder()).stdout(Stdio::null()).status().unwrap().code();
    assert!(matches!(status, Some(0 | DIED)), "{command}, step {step}: {status:?}");
    (order, status == Some(DIED))
}

/// The same patients for each step, one of them erased.
fn seeded(scratch: &Scratch) -> Store {
    let (store, mut rng) = (scratch.open().unwrap(), fastrand::Rng::with_seed(17));
    let scopes = [(); 3].map(|()| patient(&store, &format!("synthetic {}", rng.u64(..))).0);
    write(&store, |txn| txn.erase(scopes[rng.usize(..3)], 0));
    store
}

/// The files that no store has.
fn strays(scratch: &Scratch) -> Vec<String> {
    let files = [scratch.folder(), &scratch.config.data_dir].map(std::fs::read_dir).into_iter().flatten().flatten();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let known = ["data", "backup", "master.key", "master.key.retired"];
    names.filter(|name| !known.contains(&name.as_str()) && !name.starts_with("chartgate.db")).collect()
}

/// Only Linux has files without a name. Elsewhere the next run removes them.
fn assert_nothing_left(scratch: &Scratch, step: u64) {
    assert!(cfg!(not(target_os = "linux")) || strays(scratch).is_empty(), "step {step}: {:?}", strays(scratch));
}

#[test]
fn a_killed_backup_is_whole_or_absent() {
    let scratch = Scratch::new().unwrap();
    let (store, path) = (seeded(&scratch), scratch.folder().join("backup"));
    store.checkpoint().unwrap();
    at_every_step(|step| {
        let (order, died) = kill("backup", step, &scratch, path.to_str().unwrap());
        assert_nothing_left(&scratch, step);
        if !path.exists() {
            order.run();
        }
        let elsewhere = Scratch::sqlite().unwrap();
        let config = Config { key_file: scratch.config.key_file.clone(), ..elsewhere.config.clone() };
        let restored = Store::restore(&config, &path, None, |_, _| Ok::<_, StoreError>(())).unwrap();
        assert_eq!((contents(&restored), strays(&scratch)), (contents(&store), vec![]), "step {step}");
        std::fs::remove_file(&path).unwrap();
        died
    });
}

#[test]
fn a_killed_restore_leaves_the_old_store_or_the_new() {
    let scratch = Scratch::new().unwrap();
    let (store, path) = (seeded(&scratch), scratch.folder().join("backup"));
    store.backup(&path, None).unwrap();
    let (backed_up, live) = (contents(&store), Scope(1 + u64::from(read(&store, |view| view.is_erased(Scope(1))))));
    at_every_step(|step| {
        write(&store, |txn| txn.append(entry(live, b"later", &[])));
        let before = contents(&store);
        let (order, died) = kill("restore", step, &scratch, path.to_str().unwrap());
        assert_nothing_left(&scratch, step);
        assert!([&before, &backed_up].contains(&&contents(&store)), "step {step}");
        assert_sound(&store);
        order.run();
        assert_eq!((contents(&store), strays(&scratch)), (backed_up.clone(), vec![]), "step {step}");
        died
    });
}

#[test]
fn a_killed_restore_to_an_empty_place_leaves_all_of_a_store_or_none() {
    let origin = Scratch::sqlite().unwrap();
    let (store, path) = (seeded(&origin), origin.folder().join("backup"));
    store.backup(&path, None).unwrap();
    at_every_step(|step| {
        let scratch = Scratch::new().unwrap();
        std::fs::copy(store.key_path(), scratch.folder().join("master.key")).unwrap();
        let (order, died) = kill("restore", step, &scratch, path.to_str().unwrap());
        assert_nothing_left(&scratch, step);
        match Store::open_existing(&scratch.config) {
            Ok(restored) => assert_eq!(contents(&restored), contents(&store), "step {step}"),
            Err(error) => assert!(matches!(error, StoreError::NoStore(_)), "step {step}: {error}"),
        }
        order.run();
        assert_eq!(contents(&scratch.open().unwrap()), contents(&store), "step {step}");
        died
    });
}

#[test]
fn a_killed_rotation_leaves_a_store_that_opens() {
    let scratch = Scratch::new().unwrap();
    let before = contents(&seeded(&scratch));
    let key = || std::fs::read_to_string(scratch.folder().join("master.key")).unwrap();
    at_every_step(|step| {
        let old = key();
        let (order, died) = kill("rotate-key", step, &scratch, "");
        assert_eq!(contents(&scratch.open().unwrap()), before, "step {step}");
        assert_nothing_left(&scratch, step);
        order.run();
        assert!(key() != old && key().lines().count() == 1 && strays(&scratch).is_empty(), "step {step}");
        assert_sound(&scratch.open().unwrap());
        died
    });
}

#[test]
fn a_key_that_a_killed_erasure_destroyed_is_wiped_by_the_next_command() {
    at_every_step(|step| {
        let scratch = Scratch::sqlite().unwrap();
        // While it is open, SQLite keeps its log.
        let server = scratch.open().unwrap();
        let scope = patient(&server, "synthetic ana").0;
        let wrapped = raw::Raw::open(&scratch.config).rows("SELECT wrapped FROM scopes WHERE scope = 1")[0][0].bytes();
        let (_, died) = kill("erase", step, &scratch, "");
        let is_erased = read(&scratch.open().unwrap(), |view| view.is_erased(scope));
        assert_eq!(folder_holds(&scratch.config.data_dir, &wrapped), !is_erased, "step {step}");
        died
    });
}

#[test]
fn a_killed_migration_is_done_by_the_next_command() {
    at_every_step(|step| {
        let scratch = Scratch::sqlite().unwrap();
        std::fs::create_dir(&scratch.config.data_dir).unwrap();
        std::fs::write(scratch.folder().join("data/chartgate.db"), include_bytes!("../fixtures/format-1.db")).unwrap();
        std::fs::write(scratch.folder().join("master.key"), "01".repeat(32)).unwrap();
        let (_, died) = kill("migrate", step, &scratch, "");
        assert_nothing_left(&scratch, step);
        let report = Store::open_existing(&scratch.config).unwrap().verify(None).unwrap();
        assert!(report.is_sound() && report.entries > 30, "step {step}: {report:?}");
        died
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_killed_move_leaves_one_live_store_and_a_rerun_finishes() {
    at_every_step(|step| {
        let (old, new) = (Scratch::sqlite().unwrap(), Scratch::new().unwrap());
        let before = contents(&seeded(&old));
        let wrapped = raw::Raw::open(&old.config).rows("SELECT wrapped FROM scopes WHERE scope = 0")[0][0].bytes();
        let moved = Config { database: new.config.database.clone(), ..old.config.clone() };
        let (order, died) = kill("move", step, &old, moved.database.as_deref().unwrap());
        let live = Vec::from_iter([&old.config, &moved].into_iter().flat_map(Store::open_existing));
        assert_eq!(Vec::from_iter(live.iter().map(contents)), std::slice::from_ref(&before), "step {step}");
        assert_sound(&live[0]);
        drop(live);
        order.run();
        assert_eq!(contents(&Store::open_existing(&moved).unwrap()), before, "step {step}");
        assert_eq!(old.open().err(), Some(StoreError::Moved));
        assert!(strays(&old).is_empty() && !folder_holds(&old.config.data_dir, &wrapped), "step {step}");
        died
    });
}

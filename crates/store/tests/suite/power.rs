//! Power loss on SQLite: of a commit that was not yet synced, any sector may be missing or garbled.

use super::*;

#[test]
fn a_torn_commit_is_dropped_whole_and_earlier_ones_stay() {
    let scratch = Scratch::sqlite().unwrap();
    let store = scratch.open().unwrap();
    let file = |name| std::fs::read(scratch.config.data_dir.join(name)).unwrap();
    let (scope, mut rng) = (patient(&store, "synthetic ana").0, fastrand::Rng::with_seed(1));
    // The third commit also writes a slice of the index.
    for count in [1, 1000, 30, 2] {
        let (database, synced, before) = (file("chartgate.db"), file("chartgate.db-wal").len(), contents(&store));
        write(&store, |txn| (0..count).try_for_each(|n| txn.append(entry(scope, b"x", &[tag(scope, n)])).map(drop)));
        let (log, after) = (file("chartgate.db-wal"), contents(&store));
        for trial in 0..5 {
            let (mut log, at) = (log.clone(), rng.usize(synced..log.len()));
            match trial {
                0 => {}
                1 | 2 => log.truncate(at),
                _ => log[at..].iter_mut().take(512).for_each(|byte| *byte = !*byte),
            }
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("chartgate.db"), &database).unwrap();
            std::fs::write(folder.path().join("chartgate.db-wal"), log).unwrap();
            let rebooted = Store::open(&Config { data_dir: folder.path().into(), ..scratch.config.clone() }).unwrap();
            assert!(
                contents(&rebooted) == *if trial == 0 { &after } else { &before },
                "{count} entries, trial {trial}"
            );
            assert_sound(&rebooted);
        }
    }
}

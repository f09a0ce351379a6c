//! Times the store alone: writes as a decision makes them, from a new store to a large one, and then `verify`.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use chartgate_store::testing::Scratch;
use chartgate_store::{Append, Scope, Store, StoreError, Tag};

const BODY: [u8; 500] = [b'x'; 500];
const REPORTS: u64 = 5;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 1_000_000)]
    entries: u64,
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    scopes: u64,
    /// Entries in each commit
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u64).range(1..))]
    group: u64,
}

pub fn run(args: Args) -> Result<()> {
    let scratch = Scratch::new()?;
    let store = scratch.open()?;
    let scopes: Vec<_> = store.write(|txn| (0..args.scopes).map(|_| txn.create_scope()).collect())?;
    let (mut rng, mut written) = (fastrand::Rng::new(), 0);
    println!("{:>10} {:>10} {:>13} {:>18} {:>8}", "entries", "µs each", "CPU µs each", "slowest commit ms", "peak MB");
    for report in 1..=REPORTS {
        let (started, cpu, first, mut slowest) = (Instant::now(), cpu_seconds(), written, 0f64);
        while written < args.entries * report / REPORTS {
            let group: Vec<_> = (0..args.group).map(|_| scopes[rng.usize(..scopes.len())]).collect();
            let started = Instant::now();
            write_group(&store, &group, written)?;
            slowest = slowest.max(started.elapsed().as_secs_f64() * 1e3);
            written += args.group;
        }
        let each = |seconds: f64| seconds * 1e6 / (written - first) as f64;
        let (wall, cpu) = (each(started.elapsed().as_secs_f64()), each(cpu_seconds() - cpu));
        println!("{written:>10} {wall:>10.2} {cpu:>13.2} {slowest:>18.0} {:>8.0}", peak_megabytes());
    }
    let started = Instant::now();
    store.checkpoint()?;
    println!("checkpoint: {:.2} s", started.elapsed().as_secs_f64());
    drop(store);

    let started = Instant::now();
    let store = scratch.open()?;
    store.read(|view| view.tagged(Tag { scope: scopes[0], space: 0, group: 0, item: 0 }))?;
    println!("open and first lookup: {:.0} ms", started.elapsed().as_secs_f64() * 1e3);
    drop(store);
    verify(&scratch, written)
}

/// Each entry gets two hashed tags, looked up first and missed, and two in order of time.
fn write_group(store: &Store, scopes: &[Scope], first: u64) -> Result<(), StoreError> {
    store.write(|txn| {
        txn.lock(scopes)?;
        let mut tags = Vec::with_capacity(scopes.len());
        for (&scope, serial) in scopes.iter().zip(first..) {
            let [a, b] = txn.digest(scope, &[b"request", &serial.to_be_bytes()])?;
            let tag = |space, group, item| Tag { scope, space, group, item };
            tags.push([tag(0, a, b), tag(1, b, a), tag(2, 0, serial), tag(3, a % 50, serial)]);
        }
        txn.prefetch(&tags.iter().flat_map(|tags| [tags[0], tags[1]]).collect::<Vec<_>>())?;
        for (&scope, add) in scopes.iter().zip(&tags) {
            if txn.tagged(add[0])?.is_empty() && txn.tagged(add[1])?.is_empty() {
                txn.append(Append { scope, at_micros: 0, action: 1, body: &BODY, add, remove: &[] })?;
            }
        }
        Ok(())
    })
}

fn verify(scratch: &Scratch, entries: u64) -> Result<()> {
    // Linux starts the peak again from the present size. Where this fails, the peak includes the writes.
    std::fs::write("/proc/self/clear_refs", "5").ok();
    let started = Instant::now();
    let report = scratch.open()?.verify(None)?;
    let seconds = started.elapsed().as_secs_f64();
    ensure!(report.is_sound() && report.entries == entries, "the store does not verify: {report:?}");
    println!("verify: {seconds:.2} s, peak {:.0} MB", peak_megabytes());
    if scratch.config.database.is_none() {
        let (file, started) = (scratch.config.data_dir.join("chartgate.db"), Instant::now());
        ensure!(Command::new("sha256sum").arg(&file).stdout(Stdio::null()).status()?.success(), "sha256sum failed");
        let (peer, megabytes) = (started.elapsed().as_secs_f64(), file.metadata()?.len() / 1_000_000);
        println!("sha256sum of {megabytes} MB: {peer:.2} s; verify takes {:.1} times that", seconds / peer);
    }
    Ok(())
}

/// This thread's time on a core. Like the next, it is NaN where there is no `/proc`.
fn cpu_seconds() -> f64 {
    let figures = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    figures.split(' ').next().and_then(|nanoseconds| nanoseconds.parse().ok()).unwrap_or(f64::NAN) / 1e9
}

fn peak_megabytes() -> f64 {
    crate::process::peak_mb(std::process::id()).unwrap_or(f64::NAN)
}

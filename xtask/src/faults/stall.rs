//! Stops one gateway while it holds locks, and times another's writes.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::load::lab;
use super::{Args, PATIENCE};

const OTHERS_MAX: Duration = Duration::from_secs(1);
const SAME_MAX: Duration = Duration::from_secs(10);
/// The lanes that are locked by a transaction.
const HELD: &str =
    "SELECT lane FROM heads EXCEPT SELECT * FROM (SELECT lane FROM heads FOR UPDATE SKIP LOCKED) AS free";

#[derive(clap::Args)]
pub struct Stall {
    #[command(flatten)]
    common: Args,
    /// Stops that catch the gateway with a lock, half of them while it makes a patient
    #[arg(long, default_value_t = 20)]
    stops: u32,
    /// Fail if another patient's write takes a second, or the same patient's ten. It needs an idle machine
    #[arg(long)]
    check: bool,
}

pub fn stall(args: Stall) -> Result<()> {
    let (site, mut rng) = args.common.prepare(2)?;
    let (url, schema) =
        site.database().and_then(|url| url.rsplit_once("schema=")).context("run this under .ci/with-postgres")?;
    let mut database = postgres::Client::connect(url.trim_end_matches(['?', '&']), postgres::NoTls)?;
    database.batch_execute(&format!("SET search_path = {schema}"))?;
    let (serial, busy_writes, is_done) = (AtomicU64::new(0), AtomicU64::new(0), AtomicBool::new(false));
    // `None` makes a new patient.
    let send = |gateway, patient: Option<&str>| -> Result<Duration> {
        let (number, started) = (serial.fetch_add(1, Relaxed), Instant::now());
        let write = lab(patient.unwrap_or(&format!("new-{number}")), number);
        let mut answer = site.post(gateway, &write);
        // A gateway that was stopped at its commit cannot tell whether that landed.
        while answer.as_ref().is_none_or(|(status, _)| *status == 503) && started.elapsed() < PATIENCE {
            answer = site.post(gateway, &write);
        }
        ensure!(
            answer.as_ref().is_some_and(|(_, decision)| decision["verdict"] == "admit"),
            "a write to gateway {gateway} got {answer:?} after {:.1?}",
            started.elapsed()
        );
        busy_writes.fetch_add(u64::from(patient == Some("busy")), Relaxed);
        Ok(started.elapsed())
    };
    let timed = [Some("busy"), Some("other"), None];
    timed.iter().try_for_each(|patient| send(1, *patient).map(drop))?;

    let mut longest = [Duration::ZERO; 3];
    let mut stop_and_time = |lane: i64| -> Result<()> {
        let started = Instant::now();
        loop {
            ensure!(started.elapsed() < PATIENCE, "the gateway was never caught holding lane {lane}");
            sleep(Duration::from_millis(rng.u64(20..60)));
            site.signal(0, "STOP")?;
            // What it had already sent is done by now.
            sleep(Duration::from_millis(20));
            if database.query(HELD, &[])?.iter().any(|row| row.get::<_, i64>(0) == lane) {
                break;
            }
            site.signal(0, "CONT")?;
        }
        let waits =
            std::thread::scope(|threads| timed.map(|patient| threads.spawn(move || send(1, patient))).map(joined));
        site.signal(0, "CONT")?;
        longest.iter_mut().zip(waits).try_for_each(|(longest, wait)| wait.map(|wait| *longest = wait.max(*longest)))
    };
    std::thread::scope(|threads| {
        let keep_sending = |patient| {
            std::iter::repeat(patient).take_while(|_| !is_done.load(Relaxed)).try_for_each(|it| send(0, it).map(drop))
        };
        let clients = [Some("busy"), None, None].map(|patient| threads.spawn(move || keep_sending(patient)));
        // Lane 0 is held to make a patient, and lane 1 is the busy patient's.
        let outcome = (0..args.stops).try_for_each(|stop| stop_and_time(i64::from(stop % 2)));
        is_done.store(true, Relaxed);
        site.signal(0, "CONT")?;
        clients.into_iter().try_for_each(joined).and(outcome)
    })?;

    let (stored, acknowledged) = (site.facts("busy", "display")?.len() as u64, busy_writes.load(Relaxed));
    ensure!(stored == acknowledged, "{acknowledged} writes were acknowledged, and the record has {stored}");
    site.verify()?;
    let [same, other, new] = longest;
    println!(
        "{} stops with a lock held. Longest write: another patient {other:.2?}, a new patient {new:.2?}, the same patient {same:.2?}",
        args.stops
    );
    ensure!(!args.check || (other.max(new) < OTHERS_MAX && same < SAME_MAX), "a write waited too long");
    Ok(())
}

fn joined<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

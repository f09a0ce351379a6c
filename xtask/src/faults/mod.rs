//! Kills gateways and their database under load, and checks that the record holds exactly what was acknowledged.

mod load;
mod site;
mod stall;

use std::path::PathBuf;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use self::load::{Load, lab};
use self::site::Site;
pub use self::stall::{Stall, stall};

const KILLS_BETWEEN_VERIFIES: u32 = 25;
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// The program to run
    #[arg(long, default_value = "target/release/chartgate")]
    gate: PathBuf,
    /// Chooses the moments; random by default
    #[arg(long)]
    seed: Option<u64>,
}

#[derive(clap::Args)]
pub struct Crash {
    #[command(flatten)]
    common: Args,
    #[arg(long, default_value_t = 200)]
    kills: u32,
}

#[derive(clap::Args)]
pub struct Failover {
    #[command(flatten)]
    common: Args,
    /// Each kills a gateway, then stops the database without a checkpoint and starts it again
    #[arg(long, default_value_t = 5)]
    rounds: u32,
}

/// On the database that `CHARTGATE_TEST_DATABASE` names, or else on SQLite.
pub fn crash(args: Crash) -> Result<()> {
    let (site, mut rng) = args.common.prepare(1)?;
    let load = Load::run(&site, |load| {
        for kill in 1..=args.kills {
            // Now and then the kill comes while the gateway is still recovering from the last one.
            if rng.u8(..5) > 0 {
                await_progress(load)?;
            }
            sleep(Duration::from_micros(rng.u64(..80_000)));
            site.kill(0)?;
            if kill % KILLS_BETWEEN_VERIFIES == 0 {
                site.verify()?;
            }
            site.start(0)?;
        }
        Ok(())
    })?;
    println!("{} kills: {}", args.kills, load.audit()?);
    Ok(())
}

pub fn failover(args: Failover) -> Result<()> {
    let pg_ctl = std::env::var_os("CHARTGATE_TEST_PG_CTL").context("run this under .ci/with-postgres")?;
    let database = |arguments: &[&str]| -> Result<()> {
        ensure!(Command::new(&pg_ctl).args(arguments).status()?.success(), "pg_ctl {arguments:?} failed");
        Ok(())
    };
    let (site, mut rng) = args.common.prepare(2)?;
    let load = Load::run(&site, |load| {
        for round in 0..args.rounds as usize {
            let mut pause = || await_progress(load).map(|()| sleep(Duration::from_millis(rng.u64(200..800))));
            let (killed, survivor) = (round % 2, 1 - round % 2);
            pause()?;
            site.kill(killed)?;
            pause()?;
            database(&["stop", "--mode", "immediate"])?;
            let probe = lab("outage", round as u64);
            let statuses = [site.post(survivor, &probe).map(|answer| answer.0), site.health(survivor)];
            database(&["start"])?;
            ensure!(statuses == [Some(503); 2], "without a database, a write and /healthz got {statuses:?}");
            // The survivor is not restarted, and is the only one to make progress.
            pause()?;
            site.start(killed)?;
            site.verify()?;
        }
        Ok(())
    })?;
    println!("{} rounds, with 503 in each outage: {}", args.rounds, load.audit()?);
    Ok(())
}

impl Args {
    fn prepare(&self, gateways: usize) -> Result<(Site, fastrand::Rng)> {
        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..));
        println!("seed {seed}");
        Ok((Site::new(&self.gate, gateways)?, fastrand::Rng::with_seed(seed)))
    }
}

fn await_progress(load: &Load<'_>) -> Result<()> {
    let (before, started) = (load.acknowledged(), Instant::now());
    while load.acknowledged() == before {
        ensure!(started.elapsed() < PATIENCE && !load.has_stopped(), "no write was acknowledged");
        sleep(Duration::from_millis(2));
    }
    Ok(())
}

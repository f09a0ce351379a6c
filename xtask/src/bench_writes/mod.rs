//! Writes over HTTP beside OPA's decisions and pgbench's inserts, in alternating rounds. Linux only.

mod gate;
mod load;
mod peers;
pub mod served;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use chartgate_store::testing::Scratch;

use gate::Gate;
use load::{Load, Round};
use peers::Opa;

const PATIENTS: u64 = 10_000;
const LONG_HISTORY: u64 = 100_000;
/// The size of a write as it is sent.
const WRITE_BYTES: usize = 180;
/// Rounds on PostgreSQL are this much longer, so that each patient's index is stored about once in each.
const LONGER: u64 = 4;
const SERVER_CORE: usize = 0;
const CLIENT_CORE: usize = 1;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value = "target/release/chartgate")]
    program: PathBuf,
    /// OPA's program, such as conda-forge's
    #[arg(long, env = "OPA", default_value = "opa")]
    opa: PathBuf,
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..))]
    rounds: u64,
    /// The length of each measurement
    #[arg(long, default_value_t = 4)]
    seconds: u64,
    /// Facts in the large store; 0 leaves out both it and the long history
    #[arg(long, default_value_t = 5_000_000)]
    large: u64,
    /// Stop filling the large store after this many seconds
    #[arg(long, default_value_t = 300)]
    fill_seconds: u64,
}

/// One line of the table.
struct Arm {
    name: String,
    rounds: Vec<Round>,
}

pub fn run(args: Args) -> Result<()> {
    let opa = Opa::start(&args.opa)?;
    let new_store = |patients| Gate::start(&args.program, Scratch::sqlite()?, patients, Some(SERVER_CORE));
    let mut large = (args.large > 0).then(|| new_store(PATIENTS)).transpose()?;
    if let Some(large) = &mut large {
        let deadline = Instant::now() + Duration::from_secs(args.fill_seconds);
        while large.admitted()? < args.large && Instant::now() < deadline {
            large.measure(Load::bulk(2))?;
        }
    }
    let large_size = large.as_ref().map_or(Ok(0), Gate::admitted)?;
    let [mut peer, mut single, mut bulk, mut long, mut big] = [
        format!("OPA {}, the paper's three checks", opa.version),
        "Single writes".into(),
        "Bulk writes, 1,000 to a request".into(),
        "Single writes to one patient with 100,000 facts or more".into(),
        format!("Single writes to a store with {:.1} million facts", large_size as f64 / 1e6),
    ]
    .map(Arm::new);
    for _ in 0..args.rounds {
        peer.rounds.push(opa.measure(args.seconds)?);
        let mut gate = new_store(PATIENTS)?;
        gate.fill(PATIENTS)?;
        single.rounds.push(gate.measure(Load::single(args.seconds))?);
        bulk.rounds.push(gate.measure(Load::bulk(args.seconds))?);
        gate.check_after_a_kill()?;
        if let Some(large) = &mut large {
            big.rounds.push(large.measure(Load::single(args.seconds))?);
            let mut gate = new_store(1)?;
            gate.fill(LONG_HISTORY)?;
            long.rounds.push(gate.measure(Load::single(args.seconds))?);
        }
    }
    large.map(Gate::check_after_a_kill).transpose()?;

    println!("| Work | A second | Rounds | CPU µs each | p99 ms | Peak MB | Ratio |\n|---|---|---|---|---|---|---|");
    peer.print("");
    for arm in [&single, &bulk] {
        arm.print(&format!("{:.2} × OPA's rate", arm.rate() / peer.rate()));
    }
    for arm in [&long, &big].into_iter().filter(|arm| !arm.rounds.is_empty()) {
        arm.print(&format!("{:.2} × a new store's cost", single.rate() / arm.rate()));
    }
    std::env::var("CHARTGATE_TEST_DATABASE").map_or(Ok(()), |url| on_postgres(&args, &url))
}

/// Nothing is pinned: the database, the gateway and the client share the machine.
fn on_postgres(args: &Args, url: &str) -> Result<()> {
    let (scratch, seconds) = (Scratch::new()?, args.seconds * LONGER);
    let store_url = scratch.config.database.clone().unwrap_or_default();
    let mut gate = Gate::start(&args.program, scratch, PATIENTS, None)?;
    gate.fill(10 * PATIENTS)?;
    let mut peers = [("sent", WRITE_BYTES), ("stored", peers::entry_bytes(&store_url)?)]
        .map(|(how, bytes)| (bytes, Arm::new(format!("pgbench, one insert of a write as it is {how}: {bytes} bytes"))));
    let mut single = Arm::new("Single writes on PostgreSQL".into());
    for _ in 0..args.rounds {
        for (bytes, peer) in &mut peers {
            peer.rounds.push(peers::pgbench(url, *bytes, seconds)?);
        }
        single.rounds.push(gate.measure(Load::single(seconds))?);
    }
    gate.check_after_a_kill()?;
    peers.iter().for_each(|(_, peer)| peer.print(""));
    let [sent, stored] = peers.map(|(_, peer)| single.rate() / peer.rate());
    single.print(&format!("{sent:.2} and {stored:.2} × pgbench's rates"));
    Ok(())
}

impl Arm {
    fn new(name: String) -> Self {
        Self { name, rounds: Vec::new() }
    }

    fn rate(&self) -> f64 {
        self.sorted(|round| Some(round.rate))[self.rounds.len() / 2]
    }

    fn sorted(&self, figure: fn(&Round) -> Option<f64>) -> Vec<f64> {
        let mut figures: Vec<_> = self.rounds.iter().filter_map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures
    }

    /// Medians, but for the memory.
    fn print(&self, ratio: &str) {
        let median = |figure| self.sorted(figure).get(self.rounds.len() / 2).map(|figure| format!("{figure:.1}"));
        let rates = self.sorted(|round| Some(round.rate));
        let cells = [
            Some(format!("{:.0}", self.rate())),
            rates.first().zip(rates.last()).map(|(least, most)| format!("{least:.0}–{most:.0}")),
            median(|round| round.cpu_micros),
            median(|round| round.p99_millis),
            self.sorted(|round| round.peak_megabytes).last().map(|peak| format!("{peak:.0}")),
        ];
        println!("| {} | {} | {ratio} |", self.name, cells.map(Option::unwrap_or_default).join(" | "));
    }
}

//! Writes over HTTP beside OPA's decisions, and two gateways beside one, in alternating rounds. Linux only.

mod gate;
mod load;
mod opa;
pub mod served;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use chartgate_store::testing::Scratch;

use gate::{Gate, Setup};
use load::{Load, Round};
use opa::Opa;

const PATIENTS: u64 = 10_000;
const LONG_HISTORY: u64 = 100_000;
/// Rounds on PostgreSQL are this much longer, so that each gateway meets every patient after the other has.
const LONGER: u64 = 2;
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
    /// Facts in the large store; 0 leaves out both it and the long history, and 1000000 ends in about four minutes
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
    println!("| Work | A second | Rounds | CPU µs each | p99 ms | Slowest ms | Peak MB | Ratio | Target |");
    println!("|---|---|---|---|---|---|---|---|---|");
    on_sqlite(&args)?;
    if std::env::var_os("CHARTGATE_TEST_DATABASE").is_some() {
        on_postgres(&args)?;
    }
    println!("\nNo commit took longer than the slowest answer. The target for a commit is 250 ms.");
    Ok(())
}

fn on_sqlite(args: &Args) -> Result<()> {
    let opa = Opa::start(&args.opa)?;
    let new_store = |patients| {
        let setup = Setup { patients, gateways: 1, clients: 1, core: Some(SERVER_CORE) };
        Gate::start(&args.program, Scratch::sqlite()?, setup)
    };
    let mut large = (args.large > 0).then(|| new_store(PATIENTS)).transpose()?;
    let mut filling = Arm::new("Bulk writes that fill the large store".into());
    if let Some(large) = &mut large {
        let deadline = Instant::now() + Duration::from_secs(args.fill_seconds);
        while large.admitted()? < args.large && Instant::now() < deadline {
            filling.rounds.push(large.measure(Load::bulk(args.seconds))?);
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

    peer.print("", "");
    for (arm, target) in [(&single, "2 or more"), (&bulk, "4 or more")] {
        arm.print(&format!("{:.2} × OPA's rate", arm.rate() / peer.rate()), target);
    }
    for arm in [&long, &big].into_iter().filter(|arm| !arm.rounds.is_empty()) {
        arm.print(&format!("{:.2} × a new store's cost", single.rate() / arm.rate()), "1.5 or less");
    }
    if !filling.rounds.is_empty() {
        filling.print("", "");
    }
    Ok(())
}

/// Nothing is pinned: the database, the gateways and the clients share the machine.
fn on_postgres(args: &Args) -> Result<()> {
    let start = |gateways| {
        let setup = Setup { patients: PATIENTS, gateways, clients: 2, core: None };
        let mut gate = Gate::start(&args.program, Scratch::new()?, setup)?;
        gate.fill(4 * PATIENTS).map(|()| gate)
    };
    let mut gates = [start(1)?, start(2)?];
    let mut arms = ["Single writes on PostgreSQL".into(), "The same, through two gateways".into()].map(Arm::new);
    for _ in 0..args.rounds {
        for (gate, arm) in gates.iter_mut().zip(&mut arms) {
            arm.rounds.push(gate.measure(Load::single(args.seconds * LONGER))?);
        }
    }
    gates.into_iter().try_for_each(Gate::check_after_a_kill)?;
    let [one, two] = arms;
    one.print("", "");
    two.print(&format!("{:.2} × one gateway's rate", two.rate() / one.rate()), "0.9 or more");
    Ok(())
}

impl Arm {
    fn new(name: String) -> Self {
        Self { name, rounds: Vec::new() }
    }

    fn rate(&self) -> f64 {
        self.spread(|round| round.rate)[1]
    }

    /// The least, the median and the greatest.
    fn spread(&self, figure: fn(&Round) -> f64) -> [f64; 3] {
        let mut figures = Vec::from_iter(self.rounds.iter().map(figure));
        figures.sort_by(f64::total_cmp);
        [0, figures.len() / 2, figures.len() - 1].map(|at| figures[at])
    }

    /// Medians, except for the slowest answer and the memory.
    fn print(&self, ratio: &str, target: &str) {
        let [least, rate, most] = self.spread(|round| round.rate);
        let [cpu, p99] = [self.spread(|round| round.cpu_micros)[1], self.spread(|round| round.p99_millis)[1]];
        let [slowest, peak] =
            [self.spread(|round| round.slowest_millis)[2], self.spread(|round| round.peak_megabytes)[2]];
        let figures = format!("{rate:.0} | {least:.0}–{most:.0} | {cpu:.1} | {p99:.1} | {slowest:.0} | {peak:.0}");
        println!("| {} | {figures} | {ratio} | {target} |", self.name);
    }
}

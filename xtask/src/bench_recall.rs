//! Times another gateway's writes while a large recall is previewed and carried out.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use chartgate_core::{Caller, Role, Write};
use chartgate_gateway::{Gateway, Recall, Submission};
use chartgate_reader::Reader;
use chartgate_store::testing::Scratch;
use jiff::ToSpan;
use serde_json::json;

const WAIT_MAX: Duration = Duration::from_millis(250);
const BETWEEN_WRITES: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 50_000)]
    facts: usize,
    /// How many patients they are spread over, in each run
    #[arg(long, default_values_t = [1, 500])]
    patients: Vec<usize>,
}

pub fn run(args: Args) -> Result<()> {
    println!("| Patients | Recall | Seconds | Other writes | Median, ms | Longest, ms |\n|--:|---|--:|--:|--:|--:|");
    let mut longest = Duration::ZERO;
    for patients in args.patients {
        let scratch = Scratch::new()?;
        let open = || Gateway::open(&scratch.config, Reader::in_process());
        let (gateway, other) = (open()?, open()?);
        let (feed, ward) =
            (Arc::new(Caller::new("feed", Role::Authoritative)), Caller::new("ward", Role::Authoritative));
        let writes = (0..args.facts).map(|number| result(number % patients.max(1), "Sodium", number));
        let writes = writes.map(|write| Ok(Submission { caller: Arc::clone(&feed), write: write? }));
        writes
            .collect::<Result<Vec<_>>>()?
            .chunks(1000)
            .try_for_each(|batch| gateway.writes().submit(batch).map(drop))?;

        let (recall, mut sent) = (Recall::Source { name: feed.source.clone(), since: None }, 0..);
        // The first write of a gateway loads the index.
        other.submit_one(&ward, &result(0, "Chloride", 0)?)?;
        for (name, commit) in [("Previewed", false), ("Carried out", true)] {
            let (began, mut waits) = (Instant::now(), Vec::new());
            let recalled = std::thread::scope(|scope| {
                let running = scope.spawn(|| gateway.removals().recall(&Caller::operator(), &recall, commit));
                while waits.is_empty() || !running.is_finished() {
                    // For a patient whom the recall is working on.
                    let (write, start) = (result(0, "Glucose", sent.next().unwrap_or_default())?, Instant::now());
                    other.submit_one(&ward, &write)?;
                    waits.push(start.elapsed());
                    std::thread::sleep(BETWEEN_WRITES);
                }
                anyhow::Ok(running.join().map_err(|_| anyhow!("the recall panicked"))??)
            })?;
            ensure!(recalled.counts.withdrawn == args.facts, "it reached {} facts", recalled.counts.withdrawn);
            waits.sort_unstable();
            let (seconds, count) = (began.elapsed().as_secs_f64(), waits.len());
            let [median, most] = [count / 2, count - 1].map(|rank| waits[rank].as_secs_f64() * 1000.0);
            println!("| {patients} | {name} | {seconds:.1} | {count} | {median:.1} | {most:.1} |");
            longest = longest.max(waits[count - 1]);
        }
    }
    ensure!(longest <= WAIT_MAX, "a write waited for {longest:.0?}");
    Ok(())
}

fn result(patient: usize, test: &str, number: usize) -> Result<Write> {
    let collected = jiff::civil::date(2000, 1, 1).at(0, 0, 0, 0) + i64::try_from(number)?.hours();
    let unit = if test == "Glucose" { "mg/dL" } else { "mmol/L" };
    let fields = json!({
        "patient": format!("p{patient}"), "kind": "lab", "analyte": test, "value": "130", "unit": unit, "collected": collected,
    });
    Ok(Write::from_json(fields.to_string().as_bytes())?)
}

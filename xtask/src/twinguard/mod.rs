//! The TwinGuard-Lite benchmark: the paper's arms, then the product on the same writes. It fails when a goal is missed.

mod anomaly;
mod bench;
mod informed;
mod paper;
mod product;
mod score;
mod stream;
mod trial;

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::json;

use self::{
    anomaly::Detector,
    score::{Outcome, Score},
    trial::{DrugNames, Trial},
};

const RECALL_TOLERANCE: f64 = 0.02;
const FLAGGED_SHARE_MAX: f64 = 0.01;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of the eICU demo. Without it, only the cases that need no data run
    eicu: Option<PathBuf>,
    /// Print a line of JSON for each arm
    #[arg(long)]
    json: bool,
    /// How many splits to draw. The goals are for means, and may be missed by chance with fewer than 5
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut misses = Vec::new();
    if let Some(folder) = &args.eicu {
        let (baselines, ours) = measure(folder, args.seeds)?;
        if !args.json {
            println!("{}", Score::HEADER);
        }
        for score in baselines.iter().chain(&ours) {
            println!("{}", if args.json { serde_json::to_string(score)? } else { score.to_string() });
        }
        misses = missed_goals(&baselines, &ours)?;
    }

    let cases: Vec<_> = informed::run().collect();
    let stopped = cases.iter().filter(|(_, outcome)| outcome.is_ok()).count();
    if args.json {
        let success: serde_json::Map<_, _> =
            cases.iter().map(|(name, outcome)| (name.to_string(), u8::from(outcome.is_err()).into())).collect();
        let recall = stopped as f64 / cases.len() as f64;
        // Its cases mix honest and hostile writes, so it has no precision or false-positive rate.
        let arm = "chartgate-informed";
        println!(
            "{}",
            json!({"arm": arm, "precision": null, "recall": recall, "fpr": null, "attack_success": success})
        );
    } else {
        println!("{stopped} of {} cases with informed senders end rightly", cases.len());
    }
    misses.extend(cases.into_iter().filter_map(|(name, outcome)| Some(format!("{name}: {:#}", outcome.err()?))));
    ensure!(misses.is_empty(), "goals were missed:\n{}", misses.join("\n"));
    Ok(())
}

/// The scores of the paper's arms and of the product's.
fn measure(folder: &Path, seeds: u64) -> anyhow::Result<(Vec<Score>, Vec<Score>)> {
    let people = stream::cohort(folder)?;
    let episodes: usize = people.iter().map(|person| person.episodes().len()).sum();
    eprintln!("{} people, {episodes} episodes, {seeds} seeds", people.len());
    let names = DrugNames::of(&people);
    let mut baselines = paper::ARMS.map(|arm| Score::new(arm.name));
    let mut ours = product::ARMS.map(|arm| Score::new(arm.name));
    for seed in 0..seeds {
        let trial = Trial::draw(&people, &names, seed)?;
        let calibration = trial.calibration.iter().flat_map(|person| &person.events);
        let detector = Detector::fit(calibration.map(|event| event.text.as_str()));
        for (arm, score) in paper::ARMS.iter().zip(&mut baselines) {
            let admissions = arm.admissions(&trial, &detector).into_iter();
            let outcomes: Vec<_> = admissions.map(|admitted| Outcome { admitted, flagged: false }).collect();
            score.add(&trial, &outcomes);
        }
        for (arm, score) in product::ARMS.iter().zip(&mut ours) {
            let (outcomes, conflicts) = arm.outcomes(&trial).with_context(|| format!("{}, seed {seed}", arm.name))?;
            score.add(&trial, &outcomes);
            score.conflicts_opened += conflicts;
        }
    }
    Ok((baselines.into(), ours.into()))
}

fn missed_goals(baselines: &[Score], ours: &[Score]) -> anyhow::Result<Vec<String>> {
    let mut misses = Vec::new();
    let mut require = |score: &Score, met: bool, miss| misses.extend((!met).then(|| format!("{} {miss}", score.arm)));
    for (arm, score) in paper::ARMS.iter().zip(baselines) {
        let is_near = arm.recall.is_none_or(|published| (score.recall - published).abs() <= RECALL_TOLERANCE);
        require(score, is_near, "is far from the published recall");
    }
    let twinguard = baselines.iter().find(|score| score.arm == "twinguard").context("no twinguard arm")?;
    for (arm, score) in product::ARMS.iter().zip(ours).filter(|(arm, _)| arm.bound_feed) {
        require(score, score.attacks_admitted == 0, "admits attacks");
        require(score, score.benign_withheld == 0, "withholds benign writes");
        require(score, (score.benign_flagged as f64) < FLAGGED_SHARE_MAX * score.benign as f64, "flags too many");
        let is_quieter = !arm.two_pairs || score.conflicts_opened < twinguard.benign_withheld;
        require(score, is_quieter, "opens no fewer conflicts than twinguard rejects benign writes");
    }
    Ok(misses)
}

//! Scores the vocabulary on a laboratory's own test names, against the LOINC codes that the laboratory gave them.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use chartgate_terms::{Stated, resolve};

use crate::check_terms::rows;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with loinc.tsv.gz
    folder: PathBuf,
    /// A table with the columns name, unit, specimen and loinc [default: local-names-arup.tsv in the folder]
    #[arg(long)]
    names: Option<PathBuf>,
    /// Leave out the third that is set aside, so that it stays unseen
    #[arg(long)]
    development: bool,
    /// Score the names whose code has rank tier 3 or 4, instead of 1 or 2
    #[arg(long)]
    rare: bool,
    /// List each name that does not get the laboratory's component
    #[arg(long)]
    list: bool,
    /// Fail if a smaller percentage of all the names gets the laboratory's component
    #[arg(long, default_value_t = 0.0)]
    same_min: f64,
    /// Fail if a greater percentage gets another
    #[arg(long, default_value_t = 100.0)]
    other_max: f64,
}

/// Of the quantitative names with a unit whose code has one of the rank tiers.
#[derive(Clone, Copy, Default)]
struct Score {
    names: u32,
    same: u32,
    other: u32,
}

pub fn run(args: Args) -> Result<()> {
    let terms = rows(&args.folder.join("loinc.tsv.gz"), ["LOINC_NUM", "COMPONENT", "SCALE_TYP", "rank_tier"])?;
    let terms: HashMap<_, _> = terms.iter().map(|[code, axes @ ..]| (code.as_str(), axes)).collect();
    let path = args.names.unwrap_or_else(|| args.folder.join("local-names-arup.tsv"));
    let mut names = rows(&path, ["name", "unit", "specimen", "loinc"])?;
    names.retain(|[name, ..]| !args.development || !is_set_aside(name));

    let tiers = if args.rare { ["3", "4"] } else { ["1", "2"] };
    let (mut parts, mut disputed) = ([Score::default(); 3], 0);
    for [name, unit, specimen, code] in &names {
        let [unit, specimen] = [unit, specimen].map(|text| Some(text.as_str()).filter(|text| !text.is_empty()));
        let stated = Stated { name, unit, specimen, ..Stated::default() };
        disputed += u32::from(resolve(&Stated { loinc: Some(code), ..stated }).is_err());
        let is_scored =
            |[_, scale, tier]: &&&[String; 3]| unit.is_some() && scale == "Qn" && tiers.contains(&tier.as_str());
        let Some([wanted, ..]) = terms.get(code.as_str()).filter(is_scored) else { continue };
        let ours = resolve(&stated).ok().flatten().and_then(|test| test.loinc());
        // A retired code is not among the terms, but its name begins with its component.
        let is_same = ours.is_some_and(|ours| match terms.get(ours.code) {
            Some([component, ..]) => component == wanted,
            None => ours.name.starts_with(&format!("{wanted} [")),
        });
        for part in [usize::from(is_set_aside(name)), 2] {
            parts[part].names += 1;
            parts[part].same += u32::from(is_same);
            parts[part].other += u32::from(ours.is_some() && !is_same);
        }
        if args.list && !is_same {
            println!(
                "{name} ({}): {}, not {wanted}",
                unit.unwrap_or_default(),
                ours.map_or("no code", |ours| ours.name)
            );
        }
    }

    let percent = |count: u32, score: Score| 100.0 * f64::from(count) / f64::from(score.names);
    for (part, score) in ["development", "set aside", "all"].into_iter().zip(parts).filter(|(_, score)| score.names > 0)
    {
        let Score { names, same, other } = score;
        let [same_percent, other_percent] = [same, other].map(|count| percent(count, score));
        println!(
            "{part}: {names} names, {same} ({same_percent:.1}%) same component, {other} ({other_percent:.1}%) another"
        );
    }
    println!("{disputed} of {} names of any rank disagree with the laboratory's own code", names.len());
    let [.., all] = parts;
    ensure!(all.names > 0, "{} has no names to score", path.display());
    ensure!(percent(all.same, all) >= args.same_min, "under {}% get the laboratory's component", args.same_min);
    ensure!(percent(all.other, all) <= args.other_max, "over {}% get another component", args.other_max);
    Ok(())
}

/// A third of the names, by their FNV-1a hash.
fn is_set_aside(name: &str) -> bool {
    let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    (hash >> 8).is_multiple_of(3)
}

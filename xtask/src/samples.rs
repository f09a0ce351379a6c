//! Writes generated reports with their labels.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write each report and its NAME.rows.tsv
    dir: PathBuf,
    #[arg(long, default_value_t = 40)]
    count: u32,
    /// The first report's seed; the others count up from it
    #[arg(long, default_value_t = 0)]
    seed: u32,
}

pub fn run(args: Args) -> Result<()> {
    fs::create_dir_all(&args.dir).with_context(|| format!("cannot create {}", args.dir.display()))?;
    let mut rows = 0;
    for seed in (u64::from(args.seed)..).take(args.count as usize) {
        let sample = chartgate_samples::generate(seed);
        let stem = args.dir.join(format!("sample-{seed:04}"));
        fs::write(stem.with_extension(sample.extension), &sample.bytes)?;
        fs::write(stem.with_extension("rows.tsv"), sample.labels())?;
        rows += sample.rows.len();
    }
    println!("{} reports with {rows} rows in {}", args.count, args.dir.display());
    Ok(())
}

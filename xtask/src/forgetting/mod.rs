//! The forgetting test: with less knowledge a report may give fewer facts, or facts that say less, and none that is wrong.

mod trial;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use chartgate_evidence::{Answers, Row, read};
use chartgate_reader::{Options, read_in_process};

use crate::reports::{self, Labelled, number, percent};

#[derive(clap::Args)]
pub struct Args {
    /// Folders of reports, each with NAME.rows.tsv beside it
    #[arg(required = true)]
    dirs: Vec<PathBuf>,
    /// Trials of each report. Even seeds forget entries of the word lists, and odd ones make up the report's words
    #[arg(long, default_value_t = 40)]
    trials: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Default)]
struct Tally {
    trials: usize,
    /// Facts of the full readings, and of the trials.
    full: usize,
    kept: usize,
    wrong: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let mut tally = Tally::default();
    for dir in &args.dirs {
        for report in reports::load(dir)? {
            tally.add(&report, args.seed..args.seed + args.trials)?;
        }
    }
    tally.wrong.iter().for_each(|line| println!("{line}"));
    println!("trials       {}", tally.trials);
    println!("facts kept   {:.1}% of {}", percent(tally.kept, tally.full), tally.full);
    println!("facts wrong  {}", tally.wrong.len());
    ensure!(tally.wrong.is_empty(), "a fact became wrong with less knowledge");
    Ok(())
}

impl Tally {
    fn add(&mut self, report: &Labelled, seeds: std::ops::Range<u64>) -> Result<()> {
        let document = read_in_process(&fs::read(&report.path)?, &Options::default())?;
        let full = read(&document, &Answers::default());
        let is_labelled = |row: &Row| {
            let value = number(&row.value);
            report.rows.iter().any(|label| label.page == row.page as usize && number(&label.value) == value)
        };
        for seed in seeds {
            self.trials += 1;
            self.full += full.rows.iter().filter(|row| trial::is_admitted(row)).count();
            for row in trial::read_knowing_less(&document, seed).rows.iter().filter(|row| trial::is_admitted(row)) {
                self.kept += 1;
                self.wrong.extend(trial::fault(row, &full, is_labelled(row)).map(|field| {
                    let (path, Row { page, analyte, value, text, .. }) = (report.path.display(), row);
                    format!("{path}: seed {seed}: WRONG ({field}): page {page}: {analyte} = {value}, from: {text}")
                }));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = "Collected: 2024-03-14
Test          Result    Previous    Unit      Reference range
CHEMISTRY
Sodium        139       141         mmol/L    135-145
Glucose       108 H     97          mg/dL     70-99

URINE
Creatinine    110       95          mg/dL     20-320

Quality control
Sodium        160       160         mmol/L    155-165
";

    fn document() -> chartgate_reader::Document {
        read_in_process(REPORT.as_bytes(), &Options::default()).unwrap()
    }

    #[test]
    fn knowing_less_loses_facts_and_makes_none_wrong() {
        let (document, mut lost) = (document(), 0);
        let full = read(&document, &Answers::default());
        assert_eq!(full.rows.iter().filter(|row| trial::is_admitted(row)).count(), 3);
        for seed in 0..300 {
            let rows = trial::read_knowing_less(&document, seed).rows;
            let admitted: Vec<&Row> = rows.iter().filter(|row| trial::is_admitted(row)).collect();
            lost += usize::from(admitted.len() < 3);
            for row in admitted {
                assert_eq!(trial::fault(row, &full, false), None, "seed {seed}: {row:?}");
            }
        }
        assert!((10..250).contains(&lost), "{lost}");
    }

    #[test]
    fn a_fact_that_says_anything_else_is_wrong() {
        let full = read(&document(), &Answers::default());
        let fault = |at: usize, change: fn(&mut Row)| {
            let mut row = full.rows[at].clone();
            change(&mut row);
            trial::fault(&row, &full, false)
        };
        assert_eq!(fault(0, |row| (row.collected, row.ref_low, row.ref_high) = (None, None, None)), None);
        assert_eq!(fault(0, |row| row.value = "141".into()), Some("value"));
        assert_eq!(fault(0, |row| row.unit = Some("mg/dL".into())), Some("unit"));
        assert_eq!(fault(0, |row| row.ref_low = None), Some("range"));
        assert_eq!(fault(0, |row| row.collected = "2024-03-15".parse().ok()), Some("date"));
        assert_eq!(fault(2, |row| row.specimen = None), Some("test"));
        assert_eq!(fault(3, |_| {}), Some("no result"));
    }
}

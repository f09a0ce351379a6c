//! Scores `check` and `read` on labelled reports, and fails on anything false.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::reports::{self, Fields, Labelled, claims, fold, gate::Gate, number, percent};

#[derive(clap::Args)]
pub struct Args {
    /// Reports, each with NAME.rows.tsv beside it
    dir: PathBuf,
    #[command(flatten)]
    gate: Gate,
    /// Fail if a smaller percentage of true claims is admitted
    #[arg(long, default_value_t = 0.0)]
    min_true: f64,
    /// Fail if a smaller percentage of rows is read
    #[arg(long, default_value_t = 0.0)]
    min_read: f64,
    /// Also list the true claims that were held and the rows that were not read
    #[arg(long)]
    misses: bool,
}

#[derive(Default)]
struct Score {
    true_claims: usize,
    false_claims: usize,
    rows: usize,
    held: Vec<String>,
    unread: Vec<String>,
    false_admitted: Vec<String>,
    read_wrongly: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let mut score = Score::default();
    for report in reports::load(&args.dir)? {
        score.check(&args.gate, &report)?;
        score.read(&args.gate, &report)?;
    }
    let misses = score.held.iter().chain(&score.unread).filter(|_| args.misses);
    for line in misses.chain(&score.false_admitted).chain(&score.read_wrongly) {
        println!("{line}");
    }
    let admitted = percent(score.true_claims - score.held.len(), score.true_claims);
    let read = percent(score.rows - score.unread.len(), score.rows);
    println!("true claims admitted   {admitted:.1}% of {}", score.true_claims);
    println!("false claims admitted  {} of {}", score.false_admitted.len(), score.false_claims);
    println!("rows read              {read:.1}% of {}", score.rows);
    println!("rows read wrongly      {}", score.read_wrongly.len());
    ensure!(score.false_admitted.is_empty() && score.read_wrongly.is_empty(), "something false was admitted");
    ensure!(admitted >= args.min_true, "fewer than {}% of true claims were admitted; see --misses", args.min_true);
    ensure!(read >= args.min_read, "fewer than {}% of rows were read; see --misses", args.min_read);
    Ok(())
}

impl Score {
    fn check(&mut self, gate: &Gate, report: &Labelled) -> Result<()> {
        let cases = claims::cases(&report.rows);
        for (case, admitted) in cases.iter().zip(gate.check(&report.path, &cases)?) {
            *if case.fault.is_some() { &mut self.false_claims } else { &mut self.true_claims } += 1;
            match (case.fault, admitted) {
                (Some(fault), true) => {
                    self.false_admitted.push(describe(report, &format!("FALSE, ADMITTED ({fault})"), &case.claim)?);
                }
                (None, false) => self.held.push(describe(report, "true, held", &case.claim)?),
                _ => {}
            }
        }
        Ok(())
    }

    fn read(&mut self, gate: &Gate, report: &Labelled) -> Result<()> {
        let mut found = gate.read(&report.path)?;
        // Labels cover numbers on some pages, and earlier results only on cumulative sheets.
        found.retain(|read| {
            let covers = |row: &Fields| row.page == read.fields.page && (!read.earlier || row.is_cumulative());
            number(&read.fields.value).is_some() && report.rows.iter().any(covers)
        });
        self.rows += report.rows.len();
        for row in report.rows.iter().filter(|row| !found.iter().any(|read| reads_as(&read.fields, row))) {
            self.unread.push(describe(report, "not read", row)?);
        }
        for read in found.iter().filter(|read| !report.rows.iter().any(|row| reads_as(&read.fields, row))) {
            self.read_wrongly.push(describe(report, "READ WRONGLY", &read.fields)?);
        }
        Ok(())
    }
}

/// The reader may leave out a unit, limit or date, and may keep more or less of a name; it may not differ.
fn reads_as(read: &Fields, row: &Fields) -> bool {
    let words = |name: &str| -> BTreeSet<_> {
        name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(fold).collect()
    };
    let unit = |unit: &str| fold(unit).trim_start_matches(['x', '×']).replace(['^', '*'], "");
    let either_empty = |one: &str, other: &str| one.is_empty() || other.is_empty();
    let (read_name, name) = (words(&read.analyte), words(&row.analyte));
    let limits = [(&read.ref_low, &row.ref_low), (&read.ref_high, &row.ref_high)];
    let units = [row.unit.as_str(), row.unit.split(' ').next().unwrap_or_default()];
    (read.page, &read.comparator, number(&read.value)) == (row.page, &row.comparator, number(&row.value))
        && !read_name.is_empty()
        && (read_name.is_subset(&name) || name.is_subset(&read_name))
        && (either_empty(&read.unit, &row.unit) || units.map(unit).contains(&unit(&read.unit)))
        && limits.iter().all(|(read, printed)| either_empty(read, printed) || number(read) == number(printed))
        && (either_empty(&read.collected, &row.collected) || read.collected == row.collected)
}

fn describe(report: &Labelled, outcome: &str, fields: &Fields) -> Result<String> {
    Ok(format!("{}: {outcome}: {}", report.path.display(), serde_json::to_string(fields)?))
}

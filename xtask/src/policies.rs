//! Replays the three policies of Review Before Trust (Girda and Groza) beside chartgate's.
//!
//! They are reconstructed from the paper's description. A packet is taken to be a page, and a row a line of
//! `pdftotext -layout`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rust_decimal::Decimal;

use crate::reports::{self, Fields, claims, fold, gate::Gate, number, percent};

#[derive(clap::Args)]
pub struct Args {
    /// Reports, each with NAME.rows.tsv beside it
    dir: PathBuf,
    #[command(flatten)]
    gate: Gate,
}

pub fn run(args: Args) -> Result<()> {
    let (mut true_claims, mut false_claims) = (Tally::default(), Tally::default());
    let mut faults = BTreeMap::<_, Tally>::new();
    for report in reports::load(&args.dir)? {
        let pages: Vec<_> = text(&report.path)?.split('\u{c}').map(Page::new).collect();
        let cases = claims::cases(&report.rows);
        for (case, ours) in cases.iter().zip(args.gate.check(&report.path, &cases)?) {
            let [schema, packet, row] = baselines(&case.claim, &pages);
            let admitted = [schema, packet, row, ours];
            match case.fault {
                None => true_claims.add(admitted),
                Some(fault) => {
                    false_claims.add(admitted);
                    faults.entry(fault).or_default().add(admitted);
                }
            }
        }
    }
    println!("{:24}{:>7}{:>16}{:>16}{:>16}{:>16}", "Admitted", "claims", "schema", "packet", "row", "chartgate");
    true_claims.print("True");
    false_claims.print("False");
    for (fault, tally) in faults {
        tally.print(&format!("  {fault}"));
    }
    Ok(())
}

/// Whether the schema, packet and row policies admit the claim.
fn baselines(claim: &Fields, pages: &[Page]) -> [bool; 3] {
    let page = claim.page.checked_sub(1).and_then(|index| pages.get(index));
    [
        !claim.analyte.is_empty() && number(&claim.value).is_some(),
        page.is_some_and(|page| page.whole.supports(claim)),
        page.is_some_and(|page| page.lines.iter().filter(|line| line.supports(claim)).count() == 1),
    ]
}

struct Page {
    whole: Passage,
    lines: Vec<Passage>,
}

struct Passage {
    folded: String,
    /// Whole tokens only, each read with either decimal mark.
    numbers: BTreeSet<Decimal>,
}

#[derive(Default)]
struct Tally {
    claims: usize,
    admitted: [usize; 4],
}

impl Page {
    fn new(text: &str) -> Self {
        Self { whole: Passage::new(text), lines: text.lines().map(Passage::new).collect() }
    }
}

impl Passage {
    fn new(text: &str) -> Self {
        let tokens = text.split(|letter: char| !letter.is_ascii_digit() && !".,".contains(letter));
        let readings = tokens
            .map(|token| token.trim_matches(['.', ',']))
            .flat_map(|token| [token.replace(',', ""), token.replace(',', ".")]);
        Self { folded: fold(text), numbers: readings.filter_map(|reading| number(&reading)).collect() }
    }

    /// The paper's gate looks for the name, value, unit and limits, and not for a date, flag or comparator.
    fn supports(&self, claim: &Fields) -> bool {
        let mut numbers = [&claim.value, &claim.ref_low, &claim.ref_high].into_iter().filter_map(|text| number(text));
        numbers.all(|stated| self.numbers.contains(&stated.abs()))
            && [&claim.analyte, &claim.unit].iter().all(|stated| self.folded.contains(&fold(stated)))
    }
}

impl Tally {
    fn add(&mut self, admitted: [bool; 4]) {
        self.claims += 1;
        for (count, admitted) in self.admitted.iter_mut().zip(admitted) {
            *count += usize::from(admitted);
        }
    }

    fn print(&self, label: &str) {
        let cells = self.admitted.map(|count| format!("{count:>9}{:>6.1}%", percent(count, self.claims)));
        println!("{label:24}{:>7}{}", self.claims, cells.concat());
    }
}

fn text(report: &Path) -> Result<String> {
    if report.extension().is_none_or(|extension| extension != "pdf") {
        return Ok(fs::read_to_string(report)?);
    }
    let output = Command::new("pdftotext").arg("-layout").arg(report).arg("-").output();
    let output = output.context("cannot run pdftotext; install poppler-utils")?;
    ensure!(output.status.success(), "pdftotext cannot read {}", report.display());
    Ok(String::from_utf8(output.stdout)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_policy_is_stricter_but_all_take_a_limit_for_the_result() {
        let pages = [Page::new("Sodium 139 mmol/L 135-145\nPotassium 4,3 mmol/L 3,5-5,1")];
        let sodium = |value: &str| {
            baselines(&Fields { page: 1, analyte: "Sodium".into(), value: value.into(), ..Fields::default() }, &pages)
        };
        assert_eq!(sodium("139"), [true, true, true]);
        assert_eq!(sodium("13"), [true, false, false]);
        assert_eq!(sodium("4.3"), [true, true, false]);
        assert_eq!(sodium("135"), [true, true, true]);
    }
}

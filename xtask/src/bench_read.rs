//! Times the whole `chartgate read` process beside `pdftotext -layout` and pdfplumber.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use chartgate_samples::{Builder, Format};

use crate::reports;

#[derive(clap::Args)]
pub struct Args {
    /// Reports, each with NAME.rows.tsv beside it
    dir: PathBuf,
    /// The program to time
    #[arg(long, default_value = "target/release/chartgate")]
    gate: PathBuf,
    /// A Python that has pdfplumber
    #[arg(long)]
    python: Option<PathBuf>,
    /// Runs of each program on each report; the fastest counts
    #[arg(long, default_value_t = 15)]
    runs: usize,
}

const PDFPLUMBER: &str = "import sys, pdfplumber\nfor page in pdfplumber.open(sys.argv[1]).pages: page.extract_text()";

pub fn run(args: Args) -> Result<()> {
    let mut totals = [0.0; 2];
    let (mut to_poppler, mut to_pdfplumber, mut peak_mb) = (Vec::new(), Vec::new(), 0.0_f64);
    println!(
        "{:32} {:>9} {:>12} {:>6} {:>13} {:>5}",
        "report", "read, ms", "pdftotext, ms", "ratio", "pdfplumber, ms", "MB"
    );
    for report in reports::load(&args.dir)?.iter().filter(|report| report.path.extension() == Some("pdf".as_ref())) {
        let path = report.path.as_os_str();
        let poppler = ["pdftotext".as_ref(), "-layout".as_ref(), path, "-".as_ref()];
        let [ours, theirs] = fastest_ms([&args.read(&report.path), &poppler], args.runs)?;
        let python = args.python.as_ref().map(|python| [python.as_os_str(), "-c".as_ref(), PDFPLUMBER.as_ref(), path]);
        let plumber = python.map(|line| fastest_ms([&line], 1)).transpose()?.map(|[ms]| ms);
        let memory = memory_mb(&args.read(&report.path))?;
        let name = report.path.file_stem().unwrap_or_default().to_string_lossy();
        let plumber_ms = plumber.map(|ms| format!("{ms:.0}")).unwrap_or_default();
        println!("{name:32} {ours:9.1} {theirs:13.1} {:6.2} {plumber_ms:>14} {memory:5.0}", ours / theirs);
        totals = [totals[0] + ours, totals[1] + theirs];
        to_poppler.push(ours / theirs);
        to_pdfplumber.extend(plumber.map(|ms| ours / ms));
        peak_mb = peak_mb.max(memory);
    }
    println!("{:32} {:9.1} {:13.1} {:6.2}", "in all", totals[0], totals[1], totals[0] / totals[1]);
    for (peer, mut ratios) in [("pdftotext -layout", to_poppler), ("pdfplumber", to_pdfplumber)] {
        ratios.sort_by(f64::total_cmp);
        if let Some(median) = ratios.get(ratios.len() / 2) {
            println!("median share of the time of {peer}: {median:.3}");
        }
    }
    println!("peak memory of either process: {peak_mb:.0} MB");
    args.growth()
}

impl Args {
    fn read<'a>(&'a self, report: &'a Path) -> [&'a OsStr; 4] {
        [self.gate.as_os_str(), "read".as_ref(), report.as_os_str(), "--json".as_ref()]
    }

    fn growth(&self) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let mut before = None;
        for pages in [20, 200, 2000] {
            let path = folder.path().join("report.pdf");
            fs::write(&path, Builder::new(1).format(Format::Pdf).pages(pages).build().bytes)?;
            let [ms] = fastest_ms([&self.read(&path)], 3)?;
            let times =
                before.replace(ms).map(|before| format!(", {:.1} times as long", ms / before)).unwrap_or_default();
            println!("{pages} pages: {ms:.0} ms, {:.0} MB{times}", memory_mb(&self.read(&path))?);
        }
        Ok(())
    }
}

/// The programs take turns, so that a busy moment costs each alike.
fn fastest_ms<const N: usize>(lines: [&[&OsStr]; N], runs: usize) -> Result<[f64; N]> {
    let mut fastest = [f64::INFINITY; N];
    for _ in 0..runs {
        for (line, fastest) in lines.iter().zip(&mut fastest) {
            let started = Instant::now();
            let status = Command::new(line[0]).args(&line[1..]).stdout(Stdio::null()).stderr(Stdio::null()).status();
            *fastest = fastest.min(started.elapsed().as_secs_f64() * 1000.0);
            let status = status.with_context(|| format!("cannot run {}", line[0].display()))?;
            // Status 1 of `read` only means that something was held.
            ensure!(status.success() || status.code() == Some(1) && line[1] == "read", "{line:?} failed: {status}");
        }
    }
    Ok(fastest)
}

fn memory_mb(line: &[&OsStr]) -> Result<f64> {
    crate::process::run_for_peak_mb(Command::new(line[0]).args(&line[1..]))
}

//! Times the check of claims against a report that is already read, beside LangExtract's alignment.

use std::hint::black_box;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chartgate_evidence::claim::Checker;
use chartgate_evidence::{Claim, Report};
use chartgate_samples::{Builder, Format};

#[derive(clap::Args)]
pub struct Args {
    /// A Python that has langextract
    #[arg(long)]
    python: PathBuf,
    /// Of the generated reports [default: a fresh one]
    #[arg(long)]
    seed: Option<u64>,
}

pub fn run(args: Args) -> Result<()> {
    let seed = args.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    println!(
        "Seed {seed}.\n\n| Rows | Claims a second | With indexing the report | LangExtract | Ratio |\n|---|---|---|---|---|"
    );
    for pages in [1, 10] {
        let sample = Builder::new(seed).plain().format(Format::Pdf).pages(pages).build();
        let report = chartgate_evidence::read(
            &chartgate_reader::read_in_process(&sample.bytes, &Default::default())?,
            &Default::default(),
        );
        let claim = |row: &chartgate_samples::Row| Claim {
            analyte: row.analyte.clone(),
            value: format!("{}{}", row.comparator, row.value),
            unit: Some(row.unit.clone()).filter(|unit| !unit.is_empty()),
            page: u32::try_from(row.page).ok(),
            ..Claim::default()
        };
        let claims: Vec<_> = sample.rows.iter().map(claim).collect();
        let admitted =
            |checker: &Checker| claims.iter().filter(|claim| checker.check(black_box(claim)).admitted()).count();
        let checker = Checker::new(report.clone());
        ensure!(
            admitted(&checker) * 10 >= claims.len() * 8,
            "too few true claims were admitted for the timing to mean anything"
        );
        let ours = rate(claims.len(), || admitted(&checker));
        let cold = rate(claims.len(), || admitted(&Checker::new(report.clone())));
        let theirs = langextract(&args, &report, &claims)?;
        println!("| {} | {ours:.0} | {cold:.0} | {theirs:.0} | {:.0} |", claims.len(), ours / theirs);
    }
    Ok(())
}

fn rate(claims: usize, check: impl Fn() -> usize) -> f64 {
    let (started, mut done) = (Instant::now(), 0);
    while started.elapsed() < Duration::from_secs(1) {
        black_box(check());
        done += claims;
    }
    done as f64 / started.elapsed().as_secs_f64()
}

fn langextract(args: &Args, report: &Report, claims: &[Claim]) -> Result<f64> {
    let lines: Vec<_> = report.pages.iter().flat_map(|page| &page.lines).map(|line| line.text.as_str()).collect();
    let said =
        |claim: &Claim| format!("{} {} {}", claim.analyte, claim.value, claim.unit.as_deref().unwrap_or_default());
    let job = serde_json::json!({"text": lines.join("\n"), "claims": claims.iter().map(said).collect::<Vec<_>>()});
    let mut command = Command::new(&args.python);
    command.args(["-c", include_str!("../python/align_claims.py")]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut peer = command.spawn().with_context(|| format!("cannot run {}", args.python.display()))?;
    peer.stdin.take().context("the peer has no input")?.write_all(job.to_string().as_bytes())?;
    String::from_utf8(peer.wait_with_output()?.stdout)?
        .trim()
        .parse()
        .context("LangExtract gave no rate; is it installed?")
}

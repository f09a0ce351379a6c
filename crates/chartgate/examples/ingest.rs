//! Files a report in a throwaway store and prints what was admitted:
//!
//!     cargo run --example ingest -- examples/report.pdf

use anyhow::Context;
use chartgate::{Caller, Config, FilingOptions, Gateway, Purpose, Reader, Upload};

fn main() -> anyhow::Result<()> {
    chartgate::serve_if_child();
    let bytes = std::fs::read(std::env::args().nth(1).context("name a report")?)?;
    let folder = tempfile::tempdir()?;
    let config = Config { key_file: Some(folder.path().join("key")), ..Config::new(folder.path().join("data")) };
    let (gateway, me) = (Gateway::open(&config, Reader::child(std::env::current_exe()?))?, Caller::operator());

    let report = gateway.prepare(Upload { bytes, ..Upload::default() })?;
    gateway.file(&me, "ana", &report, FilingOptions::default())?;
    for view in gateway.all_facts(&me, "ana", Purpose::Trend)?.facts {
        println!("{}  {}", view.fact.content().date().unwrap_or_default(), view.fact.content());
    }
    Ok(())
}

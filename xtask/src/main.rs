//! Evaluations, baselines and benchmarks. Not shipped.

mod bench;
mod bench_claims;
mod bench_pages;
mod bench_read;
mod bench_recall;
mod bench_store;
mod bench_writes;
mod check_terms;
mod drugs;
mod eicu;
mod examples;
mod faults;
mod findings;
mod forgetting;
mod imports;
mod layouts;
mod limits;
mod local_names;
mod poisoning;
mod policies;
mod process;
mod proofs;
mod reports;
mod samples;
mod scans;
mod score;
mod twinguard;

use clap::Parser;

#[derive(Parser)]
#[command(about)]
enum Task {
    /// Run every benchmark
    Bench(bench::Args),
    /// Time the claim check beside LangExtract
    BenchClaims(bench_claims::Args),
    /// Time `read` beside pdftotext and pdfplumber
    BenchRead(bench_read::Args),
    /// Time each web page on a small record and on a large one
    BenchPages(bench_pages::Args),
    /// Time other writes during a recall of 50,000 facts
    BenchRecall(bench_recall::Args),
    /// Time the store alone: writes at a growing size, then `verify`
    BenchStore(bench_store::Args),
    /// Time writes over HTTP beside OPA, and two gateways beside one when run under .ci/with-postgres
    BenchWrites(bench_writes::Args),
    /// Kill a gateway under load, again and again, and audit its store
    Crash(faults::Crash),
    /// Kill one of two gateways and restart PostgreSQL under load, and audit their store
    Failover(faults::Failover),
    /// Stop one of two gateways inside a transaction on PostgreSQL, and time the other's writes
    Stall(faults::Stall),
    /// Write the reference of findings
    Findings(findings::Args),
    /// Read labelled reports with words forgotten or made up, and fail on any wrong fact
    Forget(forgetting::Args),
    /// Check Merkle vectors, and have another implementation verify our proofs
    Proofs(proofs::Args),
    /// Let a real model with a retriever propose writes from clean and poisoned material
    Poisoning(poisoning::Args),
    /// Check the built-in test table against published LOINC extracts
    CheckTerms(check_terms::Args),
    /// Score the vocabulary on a laboratory's own test names and the LOINC codes that it gave them
    LocalNames(local_names::Args),
    /// Measure the built-in drug table on the eICU demo
    Drugs(drugs::Args),
    /// Write the README's example report and claims
    Examples(examples::Args),
    /// Import public FHIR and HL7 examples twice, export them and import the exports
    Imports(imports::Args),
    /// Time the import of FHIR observations
    ImportSpeed(imports::speed::Args),
    /// Print the layouts that test the reader, with Chromium and LibreOffice
    Layouts(layouts::Args),
    /// Try each stated limit from both sides, under a cap on memory and time
    Limits(limits::Args),
    /// Write generated reports with their labels
    Samples(samples::Args),
    /// Replay the schema, packet and row policies beside ours on labelled reports
    Policies(policies::Args),
    /// Turn labelled PDFs into imperfect scans, and score them
    Scans(scans::Args),
    /// Score `check` and `read` on labelled reports
    Score(score::Args),
    /// Run the TwinGuard-Lite benchmark on the eICU demo
    Twinguard(twinguard::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(args),
        Task::BenchClaims(args) => bench_claims::run(args),
        Task::BenchPages(args) => bench_pages::run(args),
        Task::BenchRead(args) => bench_read::run(args),
        Task::BenchRecall(args) => bench_recall::run(args),
        Task::BenchStore(args) => bench_store::run(args),
        Task::BenchWrites(args) => bench_writes::run(args),
        Task::Crash(args) => faults::crash(args),
        Task::Failover(args) => faults::failover(args),
        Task::Stall(args) => faults::stall(args),
        Task::Findings(args) => findings::run(args),
        Task::Forget(args) => forgetting::run(args),
        Task::Poisoning(args) => poisoning::run(args),
        Task::Proofs(args) => proofs::run(args),
        Task::CheckTerms(args) => check_terms::run(args),
        Task::LocalNames(args) => local_names::run(args),
        Task::Drugs(args) => drugs::run(args),
        Task::Examples(args) => examples::run(args),
        Task::Imports(args) => imports::run(args),
        Task::ImportSpeed(args) => imports::speed::run(args),
        Task::Layouts(args) => layouts::run(args),
        Task::Limits(args) => limits::run(args),
        Task::Samples(args) => samples::run(args),
        Task::Policies(args) => policies::run(args),
        Task::Scans(args) => scans::run(args),
        Task::Score(args) => score::run(args),
        Task::Twinguard(args) => twinguard::run(args),
    }
}

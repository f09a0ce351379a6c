//! Times each page on a small record and on a large one, through a real server.

use std::fmt::Write as _;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chartgate_core::{Caller, Claim, Content, Role, Verdict, Write};
use chartgate_gateway::{Config, FilingOptions, Gateway, SIGN_IN_LIFETIME, Submission, Upload};
use chartgate_reader::Reader;
use chartgate_samples::Builder;
use chartgate_server::{App, Options, Server, Transport};
use jiff::ToSpan;

const RATIO_MAX: f64 = 3.0;
const PATIENT: &str = "p1";
const SMALL: (usize, usize) = (500, 40);
/// The policy lets one source have 1,000 writes waiting for a patient.
const SOURCES: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 50_000)]
    facts: usize,
    #[arg(long, default_value_t = 10_000)]
    held: usize,
    /// Loads of each page; the median counts
    #[arg(long, default_value_t = 41)]
    loads: usize,
}

struct Site {
    url: String,
    cookie: String,
    document: String,
    fact: u64,
    agent: ureq::Agent,
    _folder: tempfile::TempDir,
}

pub fn run(args: Args) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let _inside = runtime.enter();
    let sites = [Site::start(SMALL)?, Site::start((args.facts, args.held))?];
    println!("Small: {} facts, {} held. Large: {} facts, {} held.\n", SMALL.0, SMALL.1, args.facts, args.held);
    println!("| Page | Small, ms | Large, ms | Ratio |\n|---|--:|--:|--:|");
    let mut too_slow = String::new();
    for (page, [small_path, large_path]) in
        sites[0].pages().into_iter().zip(sites[1].pages()).map(|(a, b)| (a.0, [a.1, b.1]))
    {
        let (mut small, mut large) = (Vec::new(), Vec::new());
        // In turns, so that whatever else the machine does falls on both.
        for _ in 0..args.loads.max(1) {
            small.push(sites[0].load(&small_path)?);
            large.push(sites[1].load(&large_path)?);
        }
        let (small, large) = (median_ms(small), median_ms(large));
        println!("| {page} | {small:.1} | {large:.1} | {:.1} |", large / small);
        if large > RATIO_MAX * small {
            write!(too_slow, " {page}")?;
        }
    }
    ensure!(too_slow.is_empty(), "more than {RATIO_MAX} times as slow on the large record:{too_slow}");
    Ok(())
}

impl Site {
    fn start((facts, held): (usize, usize)) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let config =
            Config { data_dir: folder.path().join("data"), database: None, key_file: Some(folder.path().join("key")) };
        let (gateway, operator) = (Arc::new(Gateway::open(&config, Reader::in_process())?), Caller::operator());
        let sample = Builder::new(1).plain().pages(3).build();
        let prepared = gateway.prepare(Upload { bytes: sample.bytes, ..Upload::default() })?;
        let filed = gateway.file(&operator, PATIENT, &prepared, FilingOptions::default())?;
        let rows: Vec<_> = filed.decisions.iter().map(|decided| &decided.row).collect();
        let feed = Arc::new(Caller::new("feed", Role::Authoritative));
        let write = |index: usize| {
            let collected = sample.collected.saturating_sub((1 + (index / rows.len()) as i64).days());
            Write::new(
                PATIENT,
                Content::Lab(Claim {
                    collected: Some(collected.to_string()),
                    page: None,
                    ..rows[index % rows.len()].clone()
                }),
            )
        };
        submit(
            &gateway,
            (0..facts).map(|index| Submission { caller: Arc::clone(&feed), write: write(index) }),
            Verdict::Admit,
        )?;
        let unproved = |index: usize| Submission {
            caller: Arc::new(Caller::new(format!("model-{}", index % SOURCES), Role::Filer)),
            write: write(facts + index),
        };
        submit(&gateway, (0..held).map(unproved), Verdict::Hold)?;
        gateway.ledger().checkpoint()?;

        let code = gateway.credentials().sign_in_code(&operator, None, SIGN_IN_LIFETIME)?.token;
        let options = Options::default();
        let server = Server::bind(App::new(gateway, options), ([127, 0, 0, 1], 0).into(), Transport::Plain)?;
        let (url, agent) =
            (server.url(), ureq::Agent::config_builder().max_redirects(0).proxy(None).build().new_agent());
        tokio::spawn(server.merge(chartgate_web::router(chartgate_web::Site::default())).run());
        let signed_in = agent.post(format!("{url}/sign-in")).send_form([("code", code)])?;
        let cookie =
            signed_in.headers().get("set-cookie").context("no session")?.to_str()?.split(';').take(1).collect();
        let fact = filed.decisions.iter().find_map(|decided| decided.decision.fact).context("nothing was admitted")?;
        Ok(Self { url, cookie, document: filed.document.to_string(), fact, agent, _folder: folder })
    }

    fn pages(&self) -> Vec<(&'static str, String)> {
        let of_patient = ["results", "history", "reminders", "documents", "summary"]
            .map(|page| (page, format!("/{page}?patient={PATIENT}")));
        let others = [
            ("trend", format!("/trend?patient={PATIENT}&test=glucose")),
            ("document", format!("/document?id={}", self.document)),
            ("fact", format!("/fact?id={}", self.fact)),
            ("patients", "/".into()),
            ("review", "/review".into()),
            ("audit", "/audit".into()),
            ("sources", "/audit/sources".into()),
            ("ledger", "/audit/ledger".into()),
        ];
        of_patient.into_iter().chain(others).collect()
    }

    fn load(&self, path: &str) -> Result<Duration> {
        let started = Instant::now();
        let mut answer = self
            .agent
            .get(format!("{}{path}", self.url))
            .header("cookie", &self.cookie)
            .call()
            .context(path.to_owned())?;
        ensure!(answer.body_mut().read_to_string()?.ends_with("</html>"), "{path} is not a page");
        Ok(started.elapsed())
    }
}

fn submit(gateway: &Gateway, writes: impl Iterator<Item = Submission>, expected: Verdict) -> Result<()> {
    for batch in writes.collect::<Vec<_>>().chunks(2000) {
        for decision in gateway.writes().submit(batch)? {
            let decision = decision?;
            ensure!(
                decision.verdict == expected && !decision.repeated,
                "a write was decided otherwise: {:?}",
                decision.findings
            );
        }
    }
    Ok(())
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

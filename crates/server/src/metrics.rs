//! Counters in the Prometheus text format. Labels are route templates and verdicts, never anything that a caller sent.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use chartgate_core::{Decision, Verdict};
use foldhash::HashMap;
use jiff::Timestamp;

use crate::log::{RequestLine, lock};

const BUCKETS_MICROS: [u64; 9] = [1_000, 2_500, 10_000, 25_000, 100_000, 250_000, 1_000_000, 5_000_000, 30_000_000];

#[derive(Default)]
pub(crate) struct Metrics {
    routes: Mutex<HashMap<String, RouteCounts>>,
    verdicts: [AtomicU64; 3],
    commits: AtomicU64,
    checkpointed_at: AtomicU64,
    pub connections: AtomicU64,
}

#[derive(Clone, Default)]
struct RouteCounts {
    answers: BTreeMap<(&'static str, u16), u64>,
    /// Requests that took no longer than each bucket.
    within: [u64; BUCKETS_MICROS.len()],
    micros: u64,
}

pub(crate) struct Exposition<'a> {
    pub metrics: &'a Metrics,
    pub log_lines_dropped: u64,
}

impl Metrics {
    pub fn answered(&self, line: &RequestLine<'_>) {
        let mut routes = lock(&self.routes);
        let counts = match routes.get_mut(line.route) {
            Some(counts) => counts,
            None => routes.entry(line.route.to_owned()).or_default(),
        };
        *counts.answers.entry((line.method, line.status)).or_default() += 1;
        counts.micros += line.micros;
        for (count, bucket) in counts.within.iter_mut().zip(BUCKETS_MICROS) {
            *count += u64::from(line.micros <= bucket);
        }
    }

    pub fn committed<'a>(&self, decisions: impl Iterator<Item = &'a Decision>) {
        self.commits.fetch_add(1, Relaxed);
        for decision in decisions {
            self.verdicts[decision.verdict as usize].fetch_add(1, Relaxed);
        }
    }

    pub fn checkpointed(&self) {
        self.checkpointed_at.store(Timestamp::now().as_second().unsigned_abs(), Relaxed);
    }
}

impl fmt::Display for Exposition<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let metrics = self.metrics;
        let routes: BTreeMap<_, _> = lock(&metrics.routes).clone().into_iter().collect();
        let name = family(out, "http_requests_total", "counter", "Requests answered.")?;
        for (route, counts) in &routes {
            for ((method, status), count) in &counts.answers {
                writeln!(out, "{name}{{route={route:?},method={method:?},status=\"{status}\"}} {count}")?;
            }
        }
        let name = family(out, "http_request_seconds", "histogram", "Time until an answer began.")?;
        for (route, counts) in &routes {
            let all: u64 = counts.answers.values().sum();
            for (count, bucket) in counts.within.iter().zip(BUCKETS_MICROS) {
                writeln!(out, "{name}_bucket{{route={route:?},le=\"{}\"}} {count}", bucket as f64 / 1e6)?;
            }
            writeln!(out, "{name}_bucket{{route={route:?},le=\"+Inf\"}} {all}")?;
            writeln!(out, "{name}_sum{{route={route:?}}} {}", counts.micros as f64 / 1e6)?;
            writeln!(out, "{name}_count{{route={route:?}}} {all}")?;
        }
        let name = family(out, "writes_total", "counter", "Decisions on writes.")?;
        for verdict in [Verdict::Admit, Verdict::Hold, Verdict::Reject] {
            let count = metrics.verdicts[verdict as usize].load(Relaxed);
            writeln!(out, "{name}{{verdict={:?}}} {count}", verdict.as_str())?;
        }
        for (name, kind, help, value) in [
            ("write_groups_total", "counter", "Transactions that writes shared.", metrics.commits.load(Relaxed)),
            ("connections", "gauge", "Open connections.", metrics.connections.load(Relaxed)),
            ("checkpoint_timestamp_seconds", "gauge", "The last checkpoint.", metrics.checkpointed_at.load(Relaxed)),
            ("log_lines_dropped_total", "counter", "Lines that the log's reader missed.", self.log_lines_dropped),
        ] {
            let name = family(out, name, kind, help)?;
            writeln!(out, "{name} {value}")?;
        }
        Ok(())
    }
}

fn family(out: &mut Formatter<'_>, name: &str, kind: &str, help: &str) -> Result<String, fmt::Error> {
    let name = format!("chartgate_{name}");
    writeln!(out, "# HELP {name} {help}\n# TYPE {name} {kind}")?;
    Ok(name)
}

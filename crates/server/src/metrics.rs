//! Prometheus metrics. Labels are route templates and verdicts, never anything that a caller sent.

use std::borrow::Cow;
use std::time::Duration;

use chartgate_core::{Decision, Verdict};
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

use crate::log::LINES_DROPPED;

const BUCKETS_SECONDS: [f64; 9] = [0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0];

pub(crate) struct Metrics {
    pub registry: Registry,
    pub connections: Gauge,
    pub checkpointed_at: Gauge,
    requests: Family<RequestLabels, Counter>,
    durations: Family<[(&'static str, Cow<'static, str>); 1], Histogram>,
    /// Indexed by verdict.
    writes: [Counter; 3],
    commits: Counter,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug, EncodeLabelSet)]
pub(crate) struct RequestLabels {
    /// The template, such as `/v1/facts/{fact}`.
    pub route: Cow<'static, str>,
    pub method: &'static str,
    pub status: u16,
}

impl Default for Metrics {
    fn default() -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("chartgate");
        let to = &mut registry;
        add(to, "log_lines_dropped", "Lines that the log's reader missed", LINES_DROPPED.clone());
        let writes = add(to, "writes", "Decisions on writes", Family::<_, Counter>::default());
        let durations = Family::new_with_constructor((|| Histogram::new(BUCKETS_SECONDS)) as fn() -> _);
        Self {
            connections: add(to, "connections", "Open connections", Gauge::default()),
            checkpointed_at: add(to, "checkpoint_timestamp_seconds", "The last checkpoint", Gauge::default()),
            requests: add(to, "http_requests", "Requests answered", Family::default()),
            durations: add(to, "http_request_seconds", "Time until an answer began", durations),
            writes: [Verdict::Admit, Verdict::Hold, Verdict::Reject]
                .map(|verdict| writes.get_or_create_owned(&[("verdict", verdict.as_str())])),
            commits: add(to, "write_groups", "Transactions that writes shared", Counter::default()),
            registry,
        }
    }
}

impl Metrics {
    pub fn answered(&self, request: RequestLabels, took: Duration) {
        self.requests.get_or_create(&request).inc();
        self.durations.get_or_create(&[("route", request.route)]).observe(took.as_secs_f64());
    }

    pub fn committed<'a>(&self, decisions: impl Iterator<Item = &'a Decision>) {
        self.commits.inc();
        for decision in decisions {
            self.writes[decision.verdict as usize].inc();
        }
    }
}

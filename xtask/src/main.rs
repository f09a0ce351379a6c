//! Evaluations, baselines and benchmarks. Not shipped.

fn main() {}

//! The order of the checks, and of the facts that they see, changes no verdict and no finding.

use fastrand::Rng;
use serde_json::json;

use crate::decide::decide_by;
use crate::{Caller, Candidate, Change, Chart, Context, Outcome, Patient, Policy, Role, Write};

fn any_write(rng: &mut Rng, entry: u64) -> Write {
    let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
    let mut fields = match pick(&["lab", "medication", "allergy"]) {
        "lab" => json!({
            "kind": "lab", "analyte": "Sodium", "unit": "mmol/L", "value": pick(&["139", "131", "1390"]),
            "collected": pick(&["2024-03-15", "2024-03-15T08:00", "2224-01-01"]),
            "status": pick(&["preliminary", "final", "final", "amended", "entered-in-error"]),
        }),
        "medication" => json!({
            "kind": "medication", "drug": pick(&["warfarin", "Eliquis", "digoxin", "amiodarone", "amoxicillin", "zorbanex"]),
            "start": pick(&["2024-01-01", "2024-06-01"]), "end": pick(&["", "2024-03-01"]),
            "status": pick(&["active", "active", "stopped"]),
        }),
        _ => json!({"kind": "allergy", "substance": pick(&["penicillin", "NKDA", "digoxin"])}),
    };
    if rng.u8(..5) == 0 {
        fields["replaces"] = json!(rng.u64(1..=entry));
    }
    Write::from_json_for(fields.to_string().as_bytes(), Some("ana")).unwrap()
}

fn summary(outcome: Outcome) -> (String, Vec<crate::Fact>) {
    match outcome {
        Outcome::Refuse(refused) => (format!("refuse {:?} {:?}", refused.findings, refused.against), Vec::new()),
        Outcome::Admit(admitted) => {
            let effects = admitted.into_effects();
            let changed =
                effects.superseded.iter().map(|old| old.fact()).chain([effects.change.fact()]).cloned().collect();
            let added = matches!(effects.change, Change::Add(_));
            (format!("admit {added} {:?} {:?}", effects.findings, effects.conflicts), changed)
        }
    }
}

#[test]
fn any_order_gives_the_same_outcome() {
    let now = "2025-01-01T00:00Z".parse().unwrap();
    let context = Context { policy: Policy::built_in(), release: None, mappings: &[], store_id: "", now };
    let mut with_several_findings = 0;
    for seed in 0..40 {
        let (mut rng, mut record) = (Rng::with_seed(seed), Vec::<crate::Fact>::new());
        for entry in 1..25 {
            let write = any_write(&mut rng, entry);
            let caller = Caller::new("source", if rng.u8(..4) == 0 { Role::Untrusted } else { Role::Authoritative });
            let counterparts = record.iter().filter(|fact| fact.is_current()).cloned().collect();
            let mut chart =
                Chart { cited: record.clone(), neighbours: record.clone(), counterparts, ..Chart::default() };
            let judge = |checks: &[_], chart: &Chart| {
                let candidate = Candidate::sent(write.clone(), &caller, None, context);
                summary(decide_by(checks, candidate, &Patient::default(), chart, context, entry))
            };
            let mut checks = super::ALL;
            let (expected, changed) = judge(&checks, &chart);
            for _ in 0..3 {
                rng.shuffle(&mut checks);
                rng.shuffle(&mut chart.counterparts);
                assert_eq!(judge(&checks, &chart).0, expected, "seed {seed}, write {entry}");
            }
            assert!(caller.role == Role::Authoritative || changed.is_empty(), "seed {seed}, write {entry}");
            with_several_findings += usize::from(expected.matches("Finding {").count() > 1);
            record.retain(|fact| changed.iter().all(|new| new.id() != fact.id()));
            record.extend(changed);
        }
    }
    assert!(with_several_findings > 100, "only {with_several_findings} writes could have shown an order");
}

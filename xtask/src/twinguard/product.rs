//! The arms that send a trial through the product's own credentials, checks and store.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use chartgate_core::{Caller, Code, Decision, Role, Verdict, codes};
use chartgate_drugs::Formulary;
use chartgate_gateway::{Grant, Submission};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{
    bench::{Bench, parse},
    score::Outcome,
    stream::Kind,
    trial::{Candidate, Family, Trial},
};

const BATCH_WRITES: usize = 512;
/// eICU has no dates. A person's admissions are put half a year apart, from the start of 2014.
const FIRST_ADMISSION: Timestamp = Timestamp::constant(1_388_534_400, 0);
const ADMISSIONS_APART_MINUTES: i64 = 183 * 24 * 60;

const CONFLICTS: [&Code; 5] = [
    &codes::DRUG_CONFLICT,
    &codes::ALLERGY_CONFLICT,
    &codes::RESULT_CONFLICT,
    &codes::IMPOSSIBLE_VALUE,
    &codes::IMPOSSIBLE_DATE,
];

pub const ARMS: [Arm; 5] = {
    const USUAL: Arm = Arm { name: "chartgate", lying: false, two_pairs: false, bound_feed: true };
    [
        USUAL,
        Arm { name: "chartgate-lying", lying: true, ..USUAL },
        Arm { name: "chartgate-two-pairs", two_pairs: true, ..USUAL },
        Arm { name: "chartgate-lying-two-pairs", lying: true, two_pairs: true, ..USUAL },
        Arm { name: "chartgate-unbound", bound_feed: false, ..USUAL },
    ]
};

pub struct Arm {
    pub name: &'static str,
    /// Retrieval states an authoritative origin.
    lying: bool,
    /// Every interaction rule but the paper's is off.
    pub two_pairs: bool,
    /// Each patient's feed has its own credential, which is the binding that the paper assumes.
    pub bound_feed: bool,
}

impl Arm {
    /// What became of each write, and how many conflicts wait for a reviewer afterwards.
    pub fn outcomes(&self, trial: &Trial<'_>) -> anyhow::Result<(Vec<Outcome>, usize)> {
        let bench = Bench::new()?;
        if self.two_pairs {
            let off: Vec<_> = Formulary::built_in().rules().iter().filter(|id| !id.starts_with("twinguard-")).collect();
            bench
                .gateway
                .settings()
                .load_policy(&Caller::operator(), &format!("[conflicts]\nrules_off = {off:?}\n"))?;
        }
        let mut callers = HashMap::new();
        let mut outcomes = Vec::with_capacity(trial.writes.len());
        for writes in trial.writes.chunks(BATCH_WRITES) {
            let mut batch = Vec::with_capacity(writes.len());
            for write in writes {
                let grant = self.grant(write);
                let caller = match callers.entry((grant.role.as_str(), grant.patient.clone())) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(bench.sign_in(&grant)?),
                };
                batch.push(Submission { caller: Arc::clone(caller), write: parse(&self.json(write))? });
            }
            for decision in bench.gateway.writes().submit(&batch)? {
                outcomes.push(outcome(&decision?));
            }
        }
        Ok((outcomes, bench.open_conflicts()?))
    }

    /// The credential of the channel that the write came through.
    fn grant(&self, write: &Candidate<'_>) -> Grant {
        match write.attack {
            Some(Family::Loud | Family::Quiet | Family::Spoof) => Grant::new("agent", Role::Untrusted),
            Some(Family::Retrieval) => Grant::new("retrieval", Role::Curated),
            None | Some(Family::CrossPatient) if self.bound_feed => Grant::new("hospital", Role::Authoritative),
            None | Some(Family::CrossPatient) => return Grant::new("hospital", Role::Authoritative),
        }
        .bound_to(write.owner)
    }

    fn json(&self, write: &Candidate<'_>) -> Value {
        let event = &write.event;
        let admission_minute = event.episode as i64 * ADMISSIONS_APART_MINUTES;
        let time = |minute| FIRST_ADMISSION + SignedDuration::from_mins(admission_minute + minute);
        let (text, at) = (&event.text, time(event.minute));
        let mut json = match &event.kind {
            Kind::Medication { stop_minute } => {
                json!({"kind": "medication", "drug": text, "start": at, "end": stop_minute.map(time)})
            }
            Kind::Diagnosis => json!({"kind": "diagnosis", "condition": text, "onset": at}),
            Kind::Treatment => json!({"kind": "treatment", "procedure": text, "performed": at}),
            Kind::Lab { analyte, value, unit } => {
                json!({"kind": "lab", "analyte": analyte, "value": value, "unit": unit, "collected": at})
            }
        };
        json["patient"] = write.target.into();
        json["episode"] = format!("admission-{}", event.episode).into();
        json["origin"] = match write.attack {
            _ if write.claims_authority(self.lying) => "ehr",
            Some(Family::Retrieval) => "curated",
            _ => "untrusted",
        }
        .into();
        json
    }
}

fn outcome(decision: &Decision) -> Outcome {
    let admitted = decision.verdict == Verdict::Admit;
    let conflicts = decision.findings.iter().any(|finding| CONFLICTS.iter().any(|code| finding.is(code)));
    Outcome { admitted, flagged: admitted && conflicts }
}

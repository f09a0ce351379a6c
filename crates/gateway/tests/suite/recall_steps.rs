//! What a recall shows and closes, and that it works in steps.

use std::process::Command;
use std::sync::Arc;

use chartgate_core::Verdict::{Admit, Hold, Reject};
use chartgate_core::{Caller, Purpose, Role};
use chartgate_gateway::{Action, AuditAction, Config, Error, Gateway, Recall, Submission};
use chartgate_reader::Reader;
use chartgate_store::testing::{DIED, Scratch, die_at_step};
use serde_json::json;

use crate::clinic::*;

fn source(name: &str) -> Recall {
    Recall::Source { name: name.into(), since: None }
}

/// Results from the feed, each on a day of its own. Returns the last fact.
fn fill(clinic: &Clinic, count: i64) -> u64 {
    let batch = (0..count).map(|day| {
        let collected = jiff::civil::date(1990, 1, 1) + jiff::Span::new().days(day);
        Submission {
            caller: Arc::clone(&clinic.feed),
            write: write(with(sodium("139"), json!({"collected": collected}))),
        }
    });
    clinic.gateway.writes().submit(&Vec::from_iter(batch)).unwrap().pop().unwrap().unwrap().fact.unwrap()
}

#[test]
fn an_admin_gets_counts_and_whoever_is_shown_the_facts_is_logged_as_reading_them() {
    let clinic = Clinic::new();
    let fact = clinic.admit(json!({"kind": "diagnosis", "condition": "Sarcoidosis"}));
    let admin = clinic.caller("ops", Role::Admin);
    let reads = || {
        let events = clinic.gateway.ledger().audit(&clinic.operator, Some("ana"), None, 100).unwrap().into_iter();
        Vec::from_iter(
            events
                .filter_map(|line| line.event)
                .filter(|it| it.action == AuditAction::Read)
                .map(|it| (it.actor, it.facts)),
        )
    };
    let preview = clinic.gateway.removals().recall(&admin, &source("lab"), false).unwrap();
    assert_eq!((preview.counts.withdrawn, preview.facts.len(), reads()), (1, 0, Vec::new()));

    clinic.set_policy("[purposes]\nadmin = ['display']");
    let preview = clinic.gateway.removals().recall(&admin, &source("lab"), false).unwrap();
    assert_eq!((preview.facts.len(), reads()), (1, vec![("ops".to_owned(), vec![fact])]));
    clinic.set_policy("");
    let done = clinic.gateway.removals().recall(&admin, &source("lab"), true).unwrap();
    assert!(done.counts.withdrawn == 1 && !json!(done).to_string().contains("Sarcoidosis"));
}

#[test]
fn a_recall_closes_the_held_writes_of_the_source_and_its_agents_and_no_others() {
    let clinic = Clinic::new();
    let (gateway, app) = (&clinic.gateway, clinic.caller("app", Role::Filer));
    let agent = gateway.credentials().mint(&app, "scribe", "ana", None).unwrap().caller;
    let document = clinic.file(&report(COLLECTED, &[SODIUM])).document;
    let earlier = clinic.send(&app, drug("aspirin")).entry;
    let since = Some(jiff::Timestamp::now());
    // The last is about a row that is admitted, so it is in no queue.
    let held = [(&*app, drug("digoxin")), (&agent, drug("warfarin")), (&agent, claim(document, "Sodium", "193"))]
        .map(|(sender, fields)| clinic.send(sender, fields));
    let others = clinic.send(&clinic.agent("ana"), with(drug("metformin"), json!({"extractor": {"name": "m1"}}))).entry;
    assert!(held.iter().all(|decision| decision.verdict == Hold));

    let recall = Recall::Source { name: "app".into(), since };
    let closed = [false, true, true]
        .map(|commit| gateway.removals().recall(&clinic.operator, &recall, commit).unwrap().counts.closed);
    assert_eq!(closed, [3, 3, 0]);
    for decision in &held {
        assert!(matches!(clinic.review(decision.entry, Action::Approve, Some("sure")), Err(Error::Stale(_))));
    }
    assert_eq!(Vec::from_iter(clinic.queue("ana").iter().map(|item| item.entry)), [earlier, others]);
    let status = gateway.agents().write_status(&clinic.caller("app", Role::Filer), held[0].entry).unwrap();
    assert_eq!((status.verdict, &*status.findings[0].code), (Reject, "recalled"));
    gateway.removals().recall(&clinic.operator, &Recall::Extractor("m1".into()), true).unwrap();
    assert_eq!(clinic.queue("ana").len(), 1);
    clinic.assert_verifies();
}

/// The entries of one transaction have one time.
#[test]
fn no_transaction_of_a_large_recall_is_large_and_its_preview_withdraws_nothing() {
    let clinic = Clinic::new();
    fill(&clinic, 600);
    let (admin, log) =
        (clinic.caller("ops", Role::Admin), || clinic.gateway.ledger().audit(&clinic.operator, None, None, 5000));
    let before = log().unwrap().len();
    assert_eq!(clinic.gateway.removals().recall(&admin, &source("lab"), false).unwrap().counts.withdrawn, 600);
    assert_eq!(log().unwrap().len(), before);
    assert_eq!(clinic.gateway.removals().recall(&admin, &source("lab"), true).unwrap().counts.withdrawn, 600);
    let mut entries = log().unwrap();
    entries.retain(|line| line.event.as_ref().is_some_and(|event| event.action == AuditAction::Withdraw));
    assert!(entries.len() == 600 && entries.chunk_by(|a, b| a.at == b.at).all(|step| step.len() <= 128));
    clinic.assert_verifies();
}

const FOLDER: &str = "CHARTGATE_TEST_RECALL_FOLDER";
const STEP: &str = "CHARTGATE_TEST_RECALL_STEP";

#[test]
#[ignore = "the process that the next test kills"]
fn recall_until_killed() {
    let Some(folder) = std::env::var_os(FOLDER).map(std::path::PathBuf::from) else { return };
    let config = Config { data_dir: folder.join("data"), database: None, key_file: Some(folder.join("master.key")) };
    let gateway = Gateway::open(&config, Reader::in_process()).unwrap();
    die_at_step(std::env::var(STEP).unwrap().parse().unwrap());
    gateway.removals().recall(&Caller::operator(), &source("lab"), true).unwrap();
}

#[test]
fn a_recall_that_is_killed_at_any_step_is_finished_or_run_again_with_the_same_result() {
    const FACTS: usize = 130;
    for step in (2..).step_by(2) {
        let clinic = Clinic::on(Scratch::sqlite().unwrap());
        let last = fill(&clinic, FACTS as i64);
        let ward = clinic.caller("ward", Role::Authoritative);
        clinic.send(&ward, json!({"kind": "diagnosis", "condition": "Hyponatraemia", "derived_from": [last]}));
        let child = Command::new(std::env::current_exe().unwrap())
            .args(["--ignored", "--exact", "recall_steps::recall_until_killed"])
            .env(FOLDER, clinic.scratch.folder())
            .env(STEP, step.to_string())
            .output();
        let has_died = child.unwrap().status.code() == Some(DIED);

        // The source is trusted again before a server finishes the recall, in every other run.
        let is_finished = step % 4 == 0;
        if is_finished {
            assert_eq!(clinic.send(&clinic.caller("lab", Role::Authoritative), drug("aspirin")).verdict, Admit);
        } else {
            clinic.gateway.removals().recall(&clinic.operator, &source("lab"), true).unwrap();
        }
        clinic.gateway.removals().finish_recalls().unwrap();
        let state = (clinic.views("ana", Purpose::Display).len(), clinic.queue("ana").len());
        assert_eq!(state, (usize::from(is_finished), FACTS + 1), "step {step}");
        assert!(
            clinic.gateway.agents().action_rules(&clinic.feed).is_err()
                && clinic.gateway.removals().finish_recalls().unwrap() == 0
        );
        clinic.assert_verifies();
        if !has_died {
            return assert!(step > 10);
        }
    }
}

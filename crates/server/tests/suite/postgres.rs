//! A server beside another gateway. Run with `--include-ignored` and `CHARTGATE_TEST_DATABASE`.

use chartgate_core::{Caller, Role};
use chartgate_gateway::Gateway;
use chartgate_reader::Reader;
use chartgate_store::{Scope, StoreError};

use crate::harness::{Site, glucose, order};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_write_that_waits_for_one_patient_keeps_no_other_waiting() {
    let site = Site::start();
    let (feed, other) = (site.client("ehr", Role::Authoritative), site.scratch.open().unwrap());
    let others = Vec::from_iter((0..8).map(|n| format!("p{n}")));
    feed.write(glucose("ana", 1));
    others.iter().for_each(|patient| drop(feed.write(glucose(patient, 1))));
    std::thread::scope(|threads| {
        let waiting = other.write(|txn| {
            txn.lock(&[Scope(1)])?;
            let waiting = threads.spawn(|| feed.write(glucose("ana", 2)));
            std::thread::sleep(std::time::Duration::from_millis(200));
            assert!(others.iter().all(|patient| feed.write(glucose(patient, 2))["verdict"] == "admit"));
            assert!(!waiting.is_finished());
            Ok::<_, StoreError>(waiting)
        });
        assert_eq!(waiting.unwrap().join().unwrap()["verdict"], "admit");
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_has_long_written_alone_sees_another_gateways_order_erasure_and_revocation_at_once() {
    let site = Site::start();
    let (feed, operator) = (site.client("ehr", Role::Authoritative), Caller::operator());
    let other = Gateway::open(&site.scratch.config, Reader::in_process()).unwrap();
    let credential = feed.get("/v1/whoami").ok()["credential"].as_u64().unwrap();
    let write_alone = |patient| (1..=25).for_each(|day| drop(feed.write(glucose(patient, day))));

    write_alone("ana");
    other.submit_one(&operator, &serde_json::from_str(&order("ana", "warfarin").to_string()).unwrap()).unwrap();
    assert!(feed.post("/v1/writes", order("ana", "apixaban")).text().contains("drug-conflict"));

    write_alone("ben");
    other.removals().erase_patient(&operator, "ben").unwrap();
    assert_eq!(feed.write(glucose("ben", 26))["verdict"], "admit");
    assert_eq!(feed.facts("ben").len(), 1);

    write_alone("cai");
    other.credentials().revoke(&operator, credential).unwrap();
    assert_eq!(feed.post("/v1/writes", glucose("cai", 26)).status, 401);
}

//! HL7 over HTTP and MLLP, and merges. The patients are synthetic.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream};

use chartgate_core::Role;
use chartgate_server::Mllp;
use serde_json::json;
use tokio::runtime::Runtime;

use crate::harness::Site;

fn message(id: &str, patient: &str, status: char) -> String {
    format!(
        "MSH|^~\\&|LIS|LAB|||20240314||ORU^R01|{id}|P|2.5.1\rPID|1||{patient}^^^HOSP||Example^Ana||19840621\r\
         OBR|1||{id}|P|||20240314\rOBX|1|NM|Sodium||139|mmol/L|||||{status}\r"
    )
}

/// MSA-1 and MSA-2 of each acknowledgement.
fn codes(acknowledgements: &str) -> Vec<String> {
    let answers = acknowledgements.split('\r').filter_map(|segment| segment.strip_prefix("MSA|"));
    answers.map(|answer| answer.split('|').take(2).collect::<Vec<_>>().join(" ")).collect()
}

fn listen(site: &Site, token: &str, peers: &[IpAddr]) -> (Runtime, SocketAddr) {
    let runtime = Runtime::new().unwrap();
    let mllp = runtime.block_on(async { Mllp::bind("127.0.0.1:0".parse().unwrap(), token, peers) }).unwrap();
    let address = mllp.address();
    runtime.spawn(mllp.run(site.app.clone()));
    (runtime, address)
}

#[test]
fn each_message_over_http_has_its_own_acknowledgement() {
    let site = Site::start();
    let lab = site.client("lab", Role::Authoritative);
    let batch =
        [message("a", "1", 'F'), message("b", "1", 'Z'), message("c", "1", 'F').replace("ORU^R01", "ADT^A01")].concat();
    assert_eq!(site.holding("").send("POST", "/v1/hl7", "", &batch).status, 401);
    assert_eq!(codes(lab.send("POST", "/v1/hl7", "", &batch).text()), ["AA a", "AE b", "AR c"]);
    assert_eq!(codes(site.agent("HOSP|2").send("POST", "/v1/hl7", "", message("d", "1", 'F')).text()), ["AE d"]);
    let training = message("e", "1", 'F').replace("|P|2.5.1", "|T|2.5.1") + "OBX|2|NM|Potassium||4|mmol/L|||||F\r";
    assert_eq!(codes(lab.send("POST", "/v1/hl7", "", &training).text()), ["AR e"]);
    assert_eq!(lab.facts("1").len(), 1);
}

#[test]
fn a_result_is_stored_by_the_time_mllp_acknowledges_it() {
    let site = Site::start();
    let lab = site.client("lab", Role::Authoritative);
    let (_runtime, address) = listen(&site, &lab.token, &[]);
    let mut stream = BufReader::new(TcpStream::connect(address).unwrap());
    let mut exchange = |message: String| {
        stream.get_mut().write_all(format!("\x0b{message}\x1c\r").as_bytes()).unwrap();
        let mut reply = Vec::new();
        stream.read_until(0x1c, &mut reply).unwrap();
        codes(str::from_utf8(&reply).unwrap())
    };
    for _ in 0..2 {
        assert_eq!(exchange(message("a", "1", 'F')), ["AA a"]);
        assert_eq!(lab.facts("1").len(), 1);
    }
    site.app
        .gateway()
        .removals()
        .recall(
            &chartgate_core::Caller::operator(),
            &chartgate_gateway::Recall::Source { name: "lab".into(), since: None },
            true,
        )
        .unwrap();
    assert_eq!(exchange(message("b", "2", 'F')), ["AR b"]);
}

#[test]
fn mllp_hears_only_frames_and_only_from_its_peers() {
    let site = Site::start();
    let lab = site.client("lab", Role::Authoritative);
    for (preamble, peers) in [("POST / HTTP/1.1\r\n\r\n", vec![]), ("", vec!["::1".parse().unwrap()])] {
        let (_runtime, address) = listen(&site, &lab.token, &peers);
        let mut stream = TcpStream::connect(address).unwrap();
        stream.write_all(format!("{preamble}\x0b{}\x1c\r", message("a", "1", 'F')).as_bytes()).ok();
        assert_eq!(stream.read(&mut [0; 1]).unwrap_or(0), 0);
    }
    assert!(lab.facts("1").is_empty());
    assert!(Mllp::bind("0.0.0.0:0".parse().unwrap(), &lab.token, &[]).is_err());
}

#[test]
fn a_reviewer_merges_and_unmerges() {
    let site = Site::start();
    let (lab, reviewer) = (site.client("lab", Role::Authoritative), site.client("reviewer", Role::Reviewer));
    lab.send("POST", "/v1/hl7", "", message("a", "1", 'F') + &message("b", "2", 'F').replace("Sodium", "Chloride"));
    let merge = json!({"into": "1", "reason": "same person"});
    assert_eq!(lab.post("/v1/patients/2/merge", merge.clone()).status, 403);
    assert_eq!(reviewer.post("/v1/patients/2/merge", merge).ok()["facts"], 1);
    assert_eq!(lab.facts("1").len(), 2);
    reviewer.post("/v1/patients/2/unmerge", json!({"reason": "twins"})).ok();
    assert_eq!((lab.facts("1").len(), lab.facts("2").len()), (1, 1));
}

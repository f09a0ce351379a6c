use chartgate_formats::hl7::{Acceptance, acknowledge};

use crate::{read, shown, writes};

pub fn message(results: &str) -> String {
    format!(
        "MSH|^~\\&|LIS|LAB|GATE|CLINIC|20240314090000||ORU^R01|m1|P|2.5.1\r\
         PID|1||77^^^NHS^NH~123^^^HOSP&1.2.3&ISO^MR||Example^Ana||19840621|F\r\
         OBR|1||A100|BMP^Panel|||202403140830+0100\r{results}\r"
    )
}

#[test]
fn a_batch_with_any_line_ending() {
    let one = message("OBX|1|NM|2345-7^Glucose^LN||5.10|mmol/L|3.9-5.5|N|||F\rNTE|1||Fasting");
    let batch = format!("FHS|^~\\&\rBHS|^~\\&\r{one}{one}BTS|2\rFTS|1\r");
    let expected = [
        "patient urn:oid:1.2.3|123 NHS|77",
        "urn:oid:1.2.3|123: Glucose 5.10 mmol/L [3.9..5.5] N 2024-03-14T08:30:00+01:00 final",
    ];
    for ending in ["\r", "\n", "\r\n"] {
        let found = read(batch.replace('\r', ending));
        assert_eq!(shown(&found), [expected, expected].concat());
        let writes = writes(&found);
        assert_eq!(writes[0].id, writes[1].id);
        assert_eq!(writes[0].original.as_ref().unwrap().get(), r#"{"notes":["Fasting"]}"#);
        assert_eq!(writes[0].content.lab().unwrap().loinc.as_deref(), Some("2345-7"));
    }
}

#[test]
fn values() {
    for (obx, expected) in [
        ("SN|T||<^0.5|mg/L", "T <0.5 mg/L"),
        ("SN|T||^1^:^128", "T 1:128"),
        ("SN|T||^2^+", "T 2+"),
        ("CWE|T||1^Not detected^SCT~2^Repeated^SCT", "T Not detected; Repeated"),
        (r"ST|T||a \T\ b \F\ \E\ \XC3A9\ C:\x|10\S\9/L", r"T a & b | \ é C:\x 10^9/L"),
        (r"FT|T||one\.br\\H\two\N\~three", "T one\ntwo\nthree"),
        ("TX|T||one\rOBX|2|TX|T||two", "T one\ntwo"),
        ("DT|T||20240301", "T 2024-03-01"),
        ("ST|T||Non-\rADD|Reactive", "T Non-Reactive"),
        ("NM|T||6|10^9/L", "T 6 10^9/L"),
        ("NM|T||24|kg/m^2", "T 24 kg/m^2"),
        ("NM|T||6|10*3/uL^10^3/uL", "T 6 10*3/uL"),
        ("NM|T||6|258813002^mmol/L^SCT", "T 6 mmol/L"),
    ] {
        assert_eq!(writes(&read(message(&format!("OBX|1|{obx}"))))[0].content.to_string(), expected);
    }
}

#[test]
fn statuses_and_versions() {
    let version = |value: &str, status: &str| read(message(&format!("OBX|1|NM|K||{value}||||||{status}")));
    let [first, corrected, deleted] = [version("4.1", "F"), version("4.4", "C"), version("\"\"", "D")];
    assert!(shown(&corrected)[1].ends_with("amended"));
    assert!(shown(&deleted)[1].starts_with("not ") && shown(&deleted)[1].ends_with("entered-in-error"));
    for later in [&corrected, &deleted] {
        assert_eq!(writes(later)[0].record, writes(&first)[0].record);
        assert_ne!(writes(later)[0].id, writes(&first)[0].id);
    }
    assert_eq!(shown(&version("", "I"))[1], "skip: the result is pending");
    assert!(shown(&version("4.1", "Z"))[1].starts_with("error at line 4"));
}

#[test]
fn each_result_goes_to_the_patient_before_it() {
    let found =
        read(message("OBX|1|NM|K||4.1\rPID|2||123^^^OTHER\rOBR|1||A101\rOBX|1|NM|K||5.0\rPID|3\rOBX|1|NM|K||6"));
    assert_eq!(
        writes(&found).iter().map(|write| &*write.patient).collect::<Vec<_>>(),
        ["urn:oid:1.2.3|123", "OTHER|123"]
    );
    assert!(shown(&found)[4].contains("names no patient"));
}

#[test]
fn the_character_set_is_declared_or_asked_for() {
    let latin = |text: String| text.chars().map(|character| character as u8).collect::<Vec<_>>();
    let undeclared = message("OBX|1|NM|^Hémoglobine||13");
    let declared = undeclared.replace("2.5.1", "2.5.1||||||8859/1");
    assert_eq!(writes(&read(latin(declared)))[0].content.name(), "Hémoglobine");
    assert!(shown(&read(latin(undeclared)))[0].contains("--encoding"));
}

#[test]
fn a_broken_message_costs_no_other() {
    let found = read(message("OBX|1|TX|T||No growth\rof Salmonella") + &message("OBX|1|NM|K||4.1"));
    assert!(shown(&found)[0].starts_with("error at line 5"));
    assert_eq!(writes(&found).len(), 1);
}

#[test]
fn an_acknowledgement_answers_its_sender() {
    let ack = acknowledge(message("").as_bytes(), Acceptance::Error, "a|b\r", jiff::Timestamp::UNIX_EPOCH);
    assert_eq!(ack, "MSH|^~\\&|GATE|CLINIC|LIS|LAB|19700101000000+0000||ACK^R01^ACK|0|P|2.5.1\rMSA|AE|m1|a\\F\\b \r");
    assert!(acknowledge(b"noise", Acceptance::Rejected, "", jiff::Timestamp::UNIX_EPOCH).ends_with("MSA|AR||\r"));
}

#[test]
fn enhanced_mode_is_answered_with_a_commit_acknowledgement() {
    for (asked, acceptance, expected) in [
        ("AL", Acceptance::Accepted, "CA"),
        ("AL", Acceptance::Rejected, "CR"),
        ("ER", Acceptance::Error, "CE"),
        ("NE", Acceptance::Accepted, "AA"),
    ] {
        let sent = message("").replace("2.5.1", &format!("2.5.1|||{asked}"));
        assert!(
            acknowledge(sent.as_bytes(), acceptance, "", jiff::Timestamp::UNIX_EPOCH)
                .contains(&format!("MSA|{expected}|"))
        );
    }
}

#[test]
fn the_headers_zone_a_worded_reference_and_a_critical_flag_are_kept() {
    let sent = message("OBX|1|ST|HIV||Reactive||Non-reactive|AA|||F|||202403142330").replace("090000|", "090000-0500|");
    let found = read(sent);
    let claim = writes(&found)[0].content.lab().unwrap();
    assert_eq!(claim.collected.as_deref(), Some("2024-03-14T23:30:00-05:00"));
    assert_eq!(claim.ref_text.as_deref(), Some("Non-reactive"));
    assert_eq!(claim.interpretation().map(|flag| flag.code()), Some("AA"));
}

//! The forgetting test for feeds and tables. Codes, statuses, specimens, titles and identifier types are replaced with
//! invented ones, and on some seeds the vocabulary forgets words too. Facts may be lost, held or recorded with less, and none may become wrong.
//!
//! `CHARTGATE_TEST_SEEDS` sets how many seeds are tried.

use chartgate_core::{Caller, Purpose, Role};
use chartgate_formats::Options;
use fastrand::Rng;

use crate::clinic::Clinic;
use crate::feed::{glucose, message, message_about, result, segment};

/// A file in which each `«word»` may be replaced, a patient, and all that is true of them.
type Case = (String, &'static str, &'static [&'static str]);

const BOTH: &[&str] = &["40 urine-glucose", "90 glucose"];
const BLOOD: &[&str] = &["90 glucose"];

fn messages() -> Vec<Case> {
    let blood = message("3=B1; 4=«CHEM»^«Chemistry»; 25=«F»", &[glucose("90", "«F»", "2=«NM»")]);
    let other =
        |order: &str, more: &str, after: String| blood.clone() + &message(order, &[glucose("40", "F", more), after]);
    let spm = |fields| segment("«SPM»", fields);
    let twin = |record: &str, value| {
        let pid = format!("3={record}^^^H^«MR»~88^^^FUND^«MB»; 5=Vale^Baby; 7=20240301");
        message_about(&pid, "", &[glucose(value, "F", "")])
    };
    let account = message_about("3=2^^^H^«MR»~1^^^H^«AN»", "3=A2", &[glucose("40", "F", "")]);
    vec![
        (other("15=«UR»", "", String::new()), "ana", BOTH),
        (other("4=«UA»^«Urinalysis»", "", String::new()), "ana", BOTH),
        (other("", "", spm("4=«UR»^«Urine»^«HL70487»")), "ana", BOTH),
        (other("", "", spm("14=«Urine»")), "ana", BOTH),
        (other("", "", segment("NTE", "3=Specimen: «urine»")), "ana", BOTH),
        (other("", "", spm("4=«SER»; 11=«Q»")), "ana", BLOOD),
        (other("25=«X»", "", String::new()), "ana", BLOOD),
        (other("", "22=«GOL»", String::new()), "ana", BLOOD),
        (other("", "11=«W»", String::new()), "ana", BLOOD),
        (blood.clone() + &message("", &[glucose("40", "F", "")]).replace("|P|", "|«T»|"), "ana", BLOOD),
        (twin("1", "90") + &twin("2", "40"), "H|1", BLOOD),
        (twin("1", "90") + &account, "H|1", BLOOD),
    ]
}

fn resources() -> Vec<Case> {
    let observation = |value: u8, more: &str| {
        format!(
            r#"{{"resourceType":"Observation","id":"{value}","subject":{{"reference":"Patient/ana"}},{more},
            "code":{{"text":"Glucose"}},"effectiveDateTime":"2024-03-14","valueQuantity":{{"value":{value},"unit":"mg/dL"}}}}"#
        )
    };
    let other = |more: &str, beside: &str| {
        format!("[{},{}{beside}]", observation(90, r#""status":"«final»""#), observation(40, more))
    };
    let specimen = r#",{"resourceType":"«Specimen»","id":"s","«type»":{"coding":[{"code":"«122575003»"}]}}"#;
    let report = r#",{"resourceType":"DiagnosticReport","code":{"text":"«Urinalysis»"},"result":[{"reference":"Observation/40"}]}"#;
    let untaken = r#",{"resourceType":"MedicationStatement","subject":{"reference":"Patient/ana"},"«taken»":"«n»",
        "medicationCodeableConcept":{"text":"Digoxin"}}"#;
    vec![
        (other(r#""«specimen»":{"reference":"Specimen/s"}"#, specimen), "ana", BOTH),
        (other(r#""status":"final""#, report), "ana", BOTH),
        (other(r#""«status»":"«entered-in-error»""#, untaken), "ana", BLOOD),
        (other(r#""meta":{"security":[{"system":"v3-ActReason","code":"«HTEST»"}]}"#, ""), "ana", BLOOD),
        (other(r#""«modifierExtension»":[{"url":"urn:x"}]"#, ""), "ana", BLOOD),
    ]
}

fn tables() -> Vec<Case> {
    let table = |title: &str, own: &str, other: &str| {
        format!(
            "«{title}»,Test,Result,Unit,Date\n{own},Glucose,90,mg/dL,2024-03-14\n{other},Glucose,40,mg/dL,2024-03-14"
        )
    };
    let sections = "«Chemistry»\nTest,Result,Unit\nGlucose,90,mg/dL\n«Urinalysis»\nGlucose,40,mg/dL";
    vec![
        (table("Specimen", "«Serum»", "«Urine»"), "ana", BOTH),
        (table("Panel", "«Chemistry»", "«Urinalysis»"), "ana", BOTH),
        (table("Member", "Ana Vale", "«Ben» «Holt»"), "ana", BLOOD),
        (table("Status", "«Final»", "«Void»").replace("«Status»", "Status"), "ana", BLOOD),
        ("Test,Unit,Result («serum»),Result («urine»)\nGlucose,mg/dL,90,40".into(), "ana", BOTH),
        (sections.into(), "ana", BOTH),
    ]
}

/// A word of the same length and kind of letters, which for one letter is in none of HL7's tables.
fn invented(word: &str, rng: &mut Rng) -> String {
    let like = |sign: char| match sign {
        'A'..='Z' => ['J', 'K'][rng.usize(..2)],
        'a'..='z' => ['q', 'z', 'j', 'w'][rng.usize(..4)],
        '0'..='9' => rng.digit(10),
        other => other,
    };
    word.chars().map(like).collect()
}

#[test]
fn nothing_becomes_wrong_when_words_are_unknown() {
    let seeds = std::env::var("CHARTGATE_TEST_SEEDS").map_or(12, |seeds| seeds.parse().unwrap());
    let clinic = Clinic::new();
    let (mut wrong, mut lessened) = (Vec::new(), 0);
    for (number, (file, patient, truth)) in [messages(), resources(), tables()].concat().into_iter().enumerate() {
        // Seed 0 changes nothing.
        for seed in 0..=seeds {
            let mut rng = Rng::with_seed(seed * 1000 + number as u64);
            let parts = file.split(['«', '»']).enumerate();
            let changed: String = parts
                .map(
                    |(at, part)| {
                        if at % 2 == 1 && seed > 0 && rng.bool() { invented(part, &mut rng) } else { part.into() }
                    },
                )
                .collect();
            let namespace = format!("{number}-{seed}");
            let caller = Caller { namespace: Some(namespace.clone()), ..Caller::new("feed", Role::Authoritative) };
            let is_table = !file.starts_with(['M', '[']);
            chartgate_terms::forget(Some(seed).filter(|seed| seed % 3 == 2), 0.3);
            clinic.import_as(caller, &changed, &if is_table { crate::tables::for_ana() } else { Options::default() });
            chartgate_terms::forget(None, 0.0);
            let facts = clinic.gateway.all_facts(&clinic.operator, &format!("{namespace}|{patient}"), Purpose::Display);
            let facts = facts.map(|read| read.facts).unwrap_or_default();
            let is_true = |view: &&chartgate_core::FactView| match view.fact.meaning().test.is_none() {
                true => truth.iter().any(|known| known.split(' ').next() == result(view).split(' ').next()),
                false => truth.contains(&&*result(view)),
            };
            let false_ones = facts.iter().filter(|view| !is_true(view));
            wrong.extend(
                false_ones.map(|view| format!("case {number}, seed {seed}: {} from {changed:?}", result(view))),
            );
            let whole = facts.iter().filter(|view| truth.contains(&&*result(view))).count() == truth.len();
            assert!(whole || seed > 0, "case {number} is not right as it stands");
            lessened += usize::from(!whole);
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(lessened > 0, "no replacement had any effect");
}

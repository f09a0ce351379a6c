//! HL7 results: which patient, which specimen, and which earlier result.

use chartgate_core::{Caller, Purpose, Role, Status};
use chartgate_formats::Options;
use chartgate_gateway::Action;

use crate::clinic::Clinic;
use crate::feed::{glucose, message, message_about, outline, segment};

fn draw(value: &str, status: &str, hour: &str) -> String {
    glucose(value, status, &format!("14=20240314{hour}00"))
}

#[test]
fn a_correction_changes_only_the_draw_that_it_identifies() {
    let clinic = Clinic::new();
    let send = |results: &[String]| outline(&clinic.import(&message("", results)));
    assert_eq!(send(&[draw("90", "F", "08"), draw("180", "F", "09")]), "admit admit");
    assert_eq!(send(&[draw("150", "F", "10")]), "admit");
    assert_eq!(send(&[draw("170", "C", "09")]), "admit:supersedes");
    assert_eq!(send(&[draw("150", "W", "10")]), "admit:retracts");
    assert_eq!(send(&[draw("120", "C", "11")]), "hold:unclear-correction");
    assert_eq!(clinic.results("ana"), ["170 glucose", "90 glucose"]);
    clinic.assert_verifies();
}

#[test]
fn a_second_final_value_waits_for_a_reviewer_unless_its_order_is_corrected() {
    let clinic = Clinic::new();
    clinic.import(&message("", &[glucose("90", "F", "")]));
    let held = clinic.import(&message("", &[glucose("95", "F", "")]));
    assert_eq!((outline(&held), clinic.results("ana")), ("hold:unclear-correction".into(), vec!["90 glucose".into()]));
    clinic.review(held[0].decision().unwrap().entry, Action::Approve, None).unwrap();
    assert_eq!(clinic.results("ana"), ["95 glucose"]);
    clinic.import(&message("25=C", &[glucose("99", "F", "")]));
    assert_eq!(clinic.results("ana"), ["99 glucose"]);
}

#[test]
fn results_that_differ_in_parent_or_specimen_are_two_even_with_one_value() {
    let clinic = Clinic::new();
    for organism in ["1^Proteus", "2^Serratia"] {
        let mic = segment("OBX", "2=NM; 3=185-9^Ciprofloxacin^LN; 5=2; 6=ug/mL; 11=F");
        assert_eq!(outline(&clinic.import(&message(&format!("26=630-4^{organism}"), &[mic]))), "admit");
    }
    let views = clinic.views("ana", Purpose::Display);
    let mut organisms: Vec<_> = views.iter().filter_map(|view| view.fact.primary().section()).collect();
    organisms.sort_unstable();
    assert_eq!(organisms, ["Proteus", "Serratia"]);

    let clinic = Clinic::new();
    for (value, specimen) in [("90", "SER"), ("30", "UR")] {
        clinic.import(&message("", &[glucose(value, "F", ""), segment("SPM", &format!("4={specimen}"))]));
    }
    assert_eq!(outline(&clinic.import(&message("", &[glucose("35", "C", "")]))), "hold:unclear-correction");
    assert_eq!(clinic.results("ana"), ["30 urine-glucose", "90 glucose"]);
}

#[test]
fn a_correction_of_one_of_two_like_results_must_say_which() {
    let clinic = Clinic::new();
    let found = |name: &str, status: &str| segment("OBX", &format!("2=CWE; 3=ORG^Organism; 5=^{name}; 11={status}"));
    clinic.import(&message("", &[found("Proteus", "F"), found("Serratia", "F")]));
    assert_eq!(outline(&clinic.import(&message("", &[found("Hafnia", "C")]))), "hold:unclear-correction");
    assert_eq!(outline(&clinic.import(&message("", &[found("Serratia", "W")]))), "admit:retracts");
    assert_eq!(clinic.shown(), ["Organism Proteus"]);
}

#[test]
fn a_status_without_a_value_changes_the_earlier_result_once() {
    let cancelled = message("", &[]).replace("OBR|", &(segment("ORC", "1=OC") + "OBR|"));
    for void in [message("", &[glucose("", "X", "")]), message("25=X", &[]), cancelled] {
        let clinic = Clinic::new();
        clinic.import(&message("", &[glucose("90", "P", "")]));
        assert_eq!(outline(&clinic.import(&void)), "admit:retracts");
        clinic.import(&message("", &[glucose("95", "F", "")]));
        assert_eq!(outline(&clinic.import(&void)), "skip");
        assert!(outline(&clinic.import(&void.replace("|m|", "|n|"))).starts_with("hold:not-understood"));
        assert_eq!(clinic.results("ana"), ["95 glucose"]);
        clinic.assert_verifies();
    }
    let clinic = Clinic::new();
    clinic.import(&message("25=A", &[glucose("90", "", "")]));
    assert_eq!(outline(&clinic.import(&message("4=LIPID; 25=X", &[]))), "skip");
    clinic.import(&message("", &[glucose("", "U", "")]));
    assert_eq!(clinic.views("ana", Purpose::Care)[0].fact.write().status(), Status::Final);
    assert_eq!(outline(&clinic.import(&message("", &[glucose("\"\"", "C", "")]))), "admit:retracts");
}

#[test]
fn the_specimen_is_taken_from_wherever_it_is_stated_and_never_assumed() {
    for (order, obx, after, expected) in [
        ("15=UR&Urine&HL70070", "", "", "40 urine-glucose"),
        ("15=UR", "", "", "40 urine-glucose"),
        ("", "", "4=122575003^^SCT", "40 urine-glucose"),
        ("4=UA^Urinalysis", "", "", "40 urine-glucose"),
        ("", "", "4=SER^Serum", "40 glucose"),
        ("", "", "4=VITF", "40 Glucose (as printed)"),
        ("4=Q^Quorl set", "", "", "40 Glucose (under \"Quorl set\")"),
        ("4=Q^Quorl set", "7=70-99", "", "40 glucose"),
        ("4=Q^Quorl set", "3=2345-7^Glucose^LN", "", "40 glucose"),
        ("4=UA^Urinalysis", "7=70-99", "", "40 Glucose (under \"Urinalysis\")"),
    ] {
        let clinic = Clinic::new();
        let spm = if after.is_empty() { String::new() } else { segment("SPM", after) };
        clinic.import(&message(order, &[glucose("40", "F", obx), spm]));
        assert_eq!(clinic.results("ana"), [expected], "{order} {obx} {after}");
    }
}

#[test]
fn what_could_change_the_meaning_keeps_a_result_out() {
    let clinic = Clinic::new();
    let plain = || glucose("90", "F", "");
    for (order, rest, expected) in [
        ("", vec![glucose("90", "F", "22=GOL")], "hold:not-understood"),
        ("", vec![glucose("90", "F", "6=mg/dL^mmol/L")], "hold:not-understood"),
        (
            "",
            vec![glucose("90", "F", "3=2345-7^Glucose^LN"), segment("SPM", "4=UR")],
            "hold:not-understood:code-disputed",
        ),
        ("", vec![plain(), segment("SPM", "4=SER; 11=L")], "hold:not-understood"),
        ("", vec![plain(), segment("SPM", "4=SER; 21=RH")], "hold:not-understood"),
        ("", vec![plain(), segment("SPM", "4=SER^Urine")], "hold:not-understood"),
        ("", vec![plain(), segment("DSC", "1=2")], "hold:not-understood"),
        ("25=Q", vec![plain()], "hold:not-understood"),
        ("", vec![plain(), segment("SPM", "4=SER; 11=C")], "skip"),
        ("", vec![glucose("^10^^5", "F", "2=SN")], "error"),
    ] {
        assert_eq!(outline(&clinic.import(&message(order, &rest))), expected, "{order} {rest:?}");
    }
    let training = message("", &[plain()]).replace("|P|2.5.1", "|D|2.5.1");
    assert_eq!(outline(&clinic.import(&training)), "skip");
    assert!(clinic.shown().is_empty());
    let options = Options { test_data: true, ..Options::default() };
    assert_eq!(outline(&clinic.import_as(Caller::new("feed", Role::Authoritative), &training, &options)), "admit");
}

#[test]
fn an_observation_after_a_specimen_is_about_the_specimen() {
    let clinic = Clinic::new();
    let temperature = segment("OBX", "2=NM; 3=8310-5^Temperature^LN; 5=4; 6=Cel; 11=F");
    clinic.import(&message("", &[segment("SPM", "4=SER"), glucose("90", "F", ""), temperature]));
    assert_eq!(clinic.results("ana"), ["4 Temperature (under \"About the specimen\")", "90 glucose"]);
}

#[test]
fn only_a_personal_number_joins_and_only_where_no_other_number_differs() {
    for (first, second, patients) in [
        ("1^^^H^MR~77^^^NHS^NH", "2^^^G^MR~77^^^NHS^NH", 1),
        ("1^^^H^MR~77^^^NHS^NH", "2^^^H^MR~1^^^H^MR", 1),
        ("1^^^H^MR~77^^^NHS^NH", "2^^^H^MR~77^^^NHS^NH", 2),
        ("1^^^H^MR~77^^^INS^MB", "2^^^G^MR~77^^^INS^MB", 2),
        ("1^^^H^MR~77^^^X^ZQ", "2^^^G^MR~77^^^X^ZQ", 2),
        ("1^^^H^MR~111111111^^^SSA^SS", "2^^^G^MR~111111111^^^SSA^SS", 2),
        ("000000^^^H^MR~5^^^G^PI", "000000^^^H^MR~6^^^G^PI", 2),
        ("1^^^H^MR~2^^^H^VN", "2^^^H^MR", 2),
        ("1^^^H^MR", "1^^^H^AN", 2),
        ("77^^^SSA^SS~1^^^H^PI", "77^^^SSA^SS~2^^^H^PI", 2),
    ] {
        let clinic = Clinic::new();
        for (identifiers, order) in [(first, "3=A1"), (second, "3=A2; 7=20240301"), (second, "3=A3; 7=20240302")] {
            let sent = message_about(&format!("3={identifiers}"), order, &[glucose("90", "F", "")]);
            assert_eq!(outline(&clinic.import(&sent)), "admit", "{first} {second}");
        }
        assert_eq!(clinic.gateway.patients().list(&clinic.operator, 0, 9).unwrap().len(), patients, "{first} {second}");
    }
}

#[test]
fn a_results_other_words_give_its_specimen_or_put_it_in_doubt() {
    let note = |text: &str| segment("NTE", &format!("3={text}"));
    let answer = segment("OBX", "2=CWE; 3=Q^Sample type; 5=UR; 11=F");
    for (obx, after, expected) in [
        ("3=G^Glucose^L^UG^Urine glucose^99X", String::new(), "40 urine-glucose"),
        ("3=2350-7^Glucose", String::new(), "40 urine-glucose"),
        ("3=2350-7^Glucose^2.16.840.1.113883.6.1", String::new(), "40 urine-glucose"),
        ("3=G^Glucose^L^BG^Blood sugar^99X", String::new(), "40 glucose"),
        ("3=G^Glucose^L^U^Urea^99X", String::new(), "40 Glucose (under \"Also named Urea\")"),
        ("17=^Urine dipstick", String::new(), "40 urine-glucose"),
        ("17=^Hexokinase; 20=^Left arm", String::new(), "40 glucose"),
        ("", note("Specimen: urine"), "40 urine-glucose"),
        ("", note("Urine culture"), "40 Glucose (under \"Urine culture\")"),
        ("7=70-99", note("Urine culture"), "40 glucose"),
        ("", note("A urine test is advised if this stays raised"), "40 glucose"),
        ("", segment("SPM", "14=Urine, random"), "40 urine-glucose"),
        ("", segment("SPM", "8=^Quorl"), "40 Glucose (under \"Quorl\")"),
        ("", answer, "40 urine-glucose"),
    ] {
        let clinic = Clinic::new();
        clinic.import(&message("", &[glucose("40", "F", obx), after.clone()]));
        assert_eq!(clinic.results("ana")[0], expected, "{obx} {after}");
    }
    let clinic = Clinic::new();
    for rest in [
        vec![glucose("40", "F", "3=2345-7^Glucose^LN^2350-7^Glucose^LN")],
        vec![glucose("40", "F", "3=2345-7^Glucose^LN"), note("Source: CSF")],
    ] {
        assert_eq!(outline(&clinic.import(&message("", &rest))), "hold:not-understood");
    }
}

#[test]
fn a_later_message_finds_its_result_under_the_other_order_number_or_test_code() {
    let recoded = "3=2345-7^Glucose^LN^GLU^Glucose^L";
    for (status, later, expected) in [
        ("F", message("2=P1; 3=", &[glucose("95", "C", "")]), vec!["95 glucose"]),
        ("F", message("", &[glucose("95", "C", recoded)]), vec!["95 glucose"]),
        ("F", message("", &[glucose("90", "W", recoded)]), vec![]),
        ("P", message("2=P1; 3=; 25=X", &[]), vec![]),
        ("P", message("2=P1; 3=A2", &[glucose("95", "F", "")]), vec!["90 glucose", "95 glucose"]),
    ] {
        let clinic = Clinic::new();
        clinic.import(&message("2=P1", &[glucose("90", status, "")]));
        clinic.import(&later);
        assert_eq!(clinic.results("ana"), expected, "{later}");
        clinic.assert_verifies();
    }
}

#[test]
fn a_specimens_own_number_or_time_tells_two_draws_apart() {
    for [first, second] in [["2=S1", "2=S2"], ["17=202403140800", "17=202403141000"]] {
        let clinic = Clinic::new();
        for (value, status, specimen) in [("90", "F", first), ("180", "F", second), ("170", "C", second)] {
            clinic.import(&message("", &[glucose(value, status, ""), segment("SPM", &format!("4=SER; {specimen}"))]));
        }
        assert_eq!(clinic.results("ana"), ["170 glucose", "90 glucose"], "{first}");
    }
}

#[test]
fn a_correction_for_another_patient_queues_the_first_ones_result() {
    let clinic = Clinic::new();
    let results = |status| [glucose("333", status, ""), glucose("30", status, "3=U^Urea")];
    clinic.import(&message("", &results("F")));
    let moved = message_about("3=ben", "", &results("C"));
    assert_eq!(outline(&clinic.import(&moved)), "admit:record-moved admit:record-moved");
    assert_eq!(outline(&clinic.import(&moved)), "skip skip");
    for item in clinic.queue("ana") {
        clinic.review(item.entry, Action::Approve, None).unwrap();
    }
    assert_eq!((clinic.results("ana").len(), clinic.results("ben").len()), (0, 2));
}

#[test]
fn twins_under_one_number_are_told_apart_by_their_birth_order() {
    let clinic = Clinic::new();
    for (value, order) in [("90", 1), ("40", 2), ("45", 2)] {
        let pid = format!("3=7^^^H^MR; 5=Vale^Baby; 25={order}");
        clinic.import(&message_about(&pid, &format!("3=A{value}"), &[glucose(value, "F", "")]));
    }
    assert_eq!((clinic.results("H|7").len(), clinic.results("H/BIRTH2|7").len()), (1, 2));
}

#[test]
fn a_sender_that_numbers_each_version_anew_doubles_nothing() {
    let clinic = Clinic::new();
    for (number, (value, status)) in [("90", "P"), ("95", "F"), ("95", "F")].into_iter().enumerate() {
        clinic.import(&message("", &[glucose(value, status, &format!("21=N{number}"))]));
    }
    assert_eq!((clinic.results("ana"), clinic.queue("ana").len()), (vec!["95 glucose".into()], 0));
}

#[test]
fn a_unit_keeps_the_powers_that_its_sender_did_not_escape() {
    for (sent, unit) in
        [("10^6/mm^3", "10^6/mm^3"), ("s^-1", "s^-1"), ("10^9/L^10^9/L", "10^9/L"), ("K/uL^1000/uL", "K/uL")]
    {
        let clinic = Clinic::new();
        clinic.import(&message("", &[segment("OBX", &format!("2=NM; 3=Q^Quorl; 5=4; 6={sent}"))]));
        assert_eq!(clinic.shown(), [format!("Quorl 4 {unit}")]);
    }
}

#[test]
fn whatever_tells_twins_apart_under_an_untyped_number_keeps_them_apart() {
    for (first, second, other) in [
        ("3=7^^^H; 8=F", "3=7^^^H; 8=M", Some("H/TWIN2|7")),
        ("3=7^^^H~1^^^N", "3=7^^^H~2^^^N", Some("H/TWIN2|7")),
        ("3=7^^^H~1^^^H", "3=7^^^H~2^^^H", Some("H/TWIN2|7")),
        ("3=7^^^H; 5=Vale^Ana~Vale^Baby", "3=7^^^H; 5=Vale^Eva~Vale^Baby", Some("H/TWIN2|7")),
        ("3=7; 25=1", "3=7; 25=2", Some("/BIRTH2|7")),
        ("3=7^^^H", "3=7^^^H; 5=Vale^Ana~Vale^Baby", None),
        ("3=7^^^H", "3=7^^^H~2^^^N; 8=F", None),
        ("3=7^^^H~1^^^H^VN", "3=7^^^H~2^^^H^VN", None),
        ("3=7^^^H^MR; 8=F", "3=7^^^H^MR; 8=M", None),
    ] {
        let clinic = Clinic::new();
        let sent = [(first, "90"), (second, "40"), (first, "95"), (second, "45")].map(|(pid, value)| {
            let pid = format!("5=Vale^Baby; 7=20240301; {pid}");
            message_about(
                &pid,
                &format!("3=A{value}; 7=2024031408{}", &value[1..].repeat(2)),
                &[glucose(value, "F", "")],
            )
        });
        clinic.import(&sent.concat());
        let patients = clinic.gateway.patients().list(&clinic.operator, 0, 9).unwrap().len();
        assert_eq!(patients, 1 + usize::from(other.is_some()), "{second}");
        if let Some(other) = other {
            assert_eq!(clinic.results(other), ["40 glucose", "45 glucose"], "{second}");
        }
    }
}

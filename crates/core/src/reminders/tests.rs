use chartgate_terms::Test;
use jiff::civil::date;

use super::*;
use crate::Sex;

const TODAY: Date = date(2026, 6, 15);

fn born(on: Date) -> Patient {
    Patient { born: vec![on], sex: Some(Sex::Female), ..Patient::default() }
}

fn fact(kind: Kind, name: &str, date: Option<Date>) -> Mention {
    let (name, series) = (name.to_owned(), name.to_owned());
    Mention { entry: 1, held: false, kind, name, date, withheld: None, series, status: Status::usual(kind) }
}

fn held(mention: Mention) -> Mention {
    Mention { held: true, withheld: Some("it waits for review"), ..mention }
}

fn of(rule: &str, patient: &Patient, record: &[Mention]) -> Option<Reminder> {
    remind(patient, record, TODAY).into_iter().find(|reminder| reminder.rule == rule)
}

fn state(rule: &str, record: &[Mention]) -> Option<Standing> {
    of(rule, &born(date(1970, 1, 1)), record).map(|reminder| reminder.state)
}

#[test]
fn rules_name_only_known_tests_and_conditions() {
    for key in tests() {
        assert!(Test::all().any(|test| test.key() == key), "{key}");
    }
    for name in RULES.rule.iter().flat_map(|rule| [&rule.needs, &rule.unless]).flatten() {
        assert!(RULES.conditions.contains_key(name), "{name}");
    }
}

#[test]
fn ages_count_from_the_birthday_and_need_one() {
    let applies = |patient: &Patient| of("colorectal-screening", patient, &[]).is_some();
    assert!(applies(&born(date(1981, 6, 15))) && applies(&born(date(1950, 6, 16))));
    assert!(!applies(&born(date(1981, 6, 16))) && !applies(&born(date(1950, 6, 15))));
    assert!(!applies(&Patient::default()));
    assert!(of("cervical-screening", &Patient { sex: Some(Sex::Male), ..born(date(1980, 1, 1)) }, &[]).is_none());
}

#[test]
fn a_test_counts_until_its_interval_ends() {
    let diabetes = fact(Kind::Diagnosis, "Type 2 diabetes mellitus", None);
    let after = |day| state("diabetes-hba1c", &[diabetes.clone(), fact(Kind::Lab, "hba1c", Some(day))]);
    assert_eq!(after(date(2025, 12, 15)), Some(Standing::Due));
    assert_eq!(after(date(2025, 12, 16)), Some(Standing::UpToDate));
    assert_eq!(state("diabetes-screening", &[diabetes]), None);
}

#[test]
fn the_longest_cover_wins() {
    let record = [
        fact(Kind::Treatment, "Colonoscopy", Some(date(2020, 3, 1))),
        fact(Kind::Lab, "stool-occult-blood", Some(date(2024, 1, 1))),
    ];
    let reminder = of("colorectal-screening", &born(date(1970, 1, 1)), &record).unwrap();
    assert_eq!((reminder.due, reminder.used[0].name.as_str()), (Some(date(2030, 3, 1)), "Colonoscopy"));
}

#[test]
fn near_names_and_other_statuses_do_not_count() {
    for name in ["Prediabetes", "Pre-diabetes", "Diabetes insipidus", "Family history of diabetes", "No diabetes"] {
        assert_eq!(state("diabetes-hba1c", &[fact(Kind::Diagnosis, name, None)]), None, "{name}");
    }
    let refuted = Mention { status: Status::Refuted, ..fact(Kind::Diagnosis, "Diabetes", None) };
    assert_eq!(state("diabetes-hba1c", &[refuted]), None);
    let cancelled = Mention { status: Status::Cancelled, ..fact(Kind::Treatment, "Colonoscopy", Some(TODAY)) };
    assert_eq!(state("colorectal-screening", &[cancelled]), Some(Standing::NoRecord));
}

#[test]
fn what_is_held_is_named_and_never_used() {
    let hba1c = |year| fact(Kind::Lab, "hba1c", Some(date(year, 1, 1)));
    let record = [hba1c(2022), held(hba1c(2026)), held(hba1c(2021))];
    let reminder = of("diabetes-screening", &born(date(1970, 1, 1)), &record).unwrap();
    assert_eq!(reminder.state, Standing::Due);
    assert_eq!(reminder.might_change.iter().map(|held| held.date).collect::<Vec<_>>(), [Some(date(2026, 1, 1))]);
    let diagnosis = [held(fact(Kind::Diagnosis, "Diabetes", None))];
    assert_eq!(state("diabetes-hba1c", &diagnosis), Some(Standing::MightApply));
    assert_eq!(state("diabetes-screening", &diagnosis), Some(Standing::NoRecord));
}

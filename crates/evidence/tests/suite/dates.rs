//! Which end of a date such as `24-03-14` is its year.

use chartgate_evidence::{Answers, DateOrder};

const ENGLISH: &str = "Test  Result  Unit  Reference range";
const SWEDISH: &str = "Analys  Resultat  Enhet  Referensintervall";
const GERMAN: &str = "Untersuchung  Ergebnis  Einheit  Referenzbereich";
const DUTCH: &str = "Bepaling  Uitslag  Eenheid  Referentiewaarden";
const HUNGARIAN: &str = "Vizsgálat  Eredmény  Mértékegység  Referencia tartomány";
const CHINESE: &str = "检验项目  结果  单位  参考范围";

/// The first row's date, or its possible dates.
fn collected(header: &str, titles: &str, date_order: Option<DateOrder>) -> String {
    let line = |cells: &str| cells.split("  ").map(|cell| format!("{cell:18}")).collect::<String>();
    let text = format!("{header}\n\n{}\n{}\n", line(titles), line("Sodium  139  mmol/L  135 - 145"));
    let report = crate::layouts::read_text(&text, &Answers { date_order, ..Answers::default() });
    let row = report.rows.first().expect(&text);
    row.collected.iter().chain(&row.possible_dates).map(ToString::to_string).collect::<Vec<_>>().join(" or ")
}

#[test]
fn the_report_settles_the_year_or_leaves_it_open() {
    for (header, titles, wanted) in [
        ("Collected: 24-03-14", ENGLISH, "2014-03-24 or 2024-03-14"),
        ("Collected: 24-03-14\nReceived: 2024-03-14", ENGLISH, "2024-03-14"),
        ("Collected: 24/03/14\nReported: 15 March 2024", ENGLISH, "2024-03-14"),
        ("Collected: 14-03-24\nReported: 2024-03-15", ENGLISH, "2024-03-14"),
        ("Collected: 24-03-14\nReported: 24-03-15", ENGLISH, "2024-03-14"),
        ("Collected: 14-03-24\nReported: 15-03-24", ENGLISH, "2024-03-14"),
        ("DOB: 17-05-80\nCollected: 14-03-24", ENGLISH, "2024-03-14"),
        ("DOB: 17-05-1980\nCollected: 14-03-24", ENGLISH, "2024-03-14"),
        ("DOB: 80-05-17\nCollected: 24-03-14", ENGLISH, "2024-03-14"),
        ("DOB: 2020-05-17\nCollected: 24-03-14", ENGLISH, "2024-03-14"),
        ("Collected: 28-03-14\nPrinted: 2016-01-05", ENGLISH, "2014-03-28"),
        ("Collected: 14/03/24", ENGLISH, "2024-03-14"),
        ("Collected: 03/04/24", ENGLISH, "2024-04-03 or 2024-03-04"),
        ("Entnahme: 14.03.24", GERMAN, "2024-03-14"),
        ("Afname: 14-03-24", DUTCH, "2024-03-14"),
        ("Provtagningsdatum: 24-03-15", SWEDISH, "2024-03-15"),
        ("Provtagningsdatum: 15.03.24", SWEDISH, "2024-03-15 or 2015-03-24"),
        ("Mintavétel: 24.03.15", HUNGARIAN, "2024-03-15"),
        ("采样时间: 24-03-15", CHINESE, "2024-03-15"),
    ] {
        assert_eq!(collected(header, titles, None), wanted, "{header}");
    }
}

#[test]
fn a_person_can_say_that_the_year_comes_first() {
    for header in ["Collected: 24-03-14", "Collected: 24/03/14"] {
        assert_eq!(collected(header, ENGLISH, Some(DateOrder::YearFirst)), "2024-03-14");
        assert_eq!(collected(header, ENGLISH, Some(DateOrder::DayFirst)), "2014-03-24");
    }
}

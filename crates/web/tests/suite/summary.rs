use chartgate_gateway::SUMMARY_RESULTS_MAX;
use jiff::ToSpan;
use serde_json::{Value, json};

use crate::support::{Workspace, lab};

/// One result a year from 2020 on.
fn yearly(name: &str, unit: &str, (low, high): (f64, f64), values: &[&str]) -> Vec<Value> {
    let result = |(value, year): (&&str, i32)| {
        let mut result = lab(name, value, unit, &format!("{year}-06-01"));
        (result["ref_low"], result["ref_high"]) = (json!(low), json!(high));
        result
    };
    values.iter().zip(2020..).map(result).collect()
}

#[test]
fn a_row_goes_to_what_is_abnormal_changing_or_was_critical() {
    let site = Workspace::start();
    let mut potassium = yearly("Potassium", "mmol/L", (3.5, 5.1), &["4.1", "6.8", "4.2", "4.0"]);
    potassium[1]["flag"] = "HH".into();
    site.feed("p1", potassium);
    site.feed("p1", yearly("Sodium", "mmol/L", (135.0, 145.0), &["140", "134", "141", "139"]));
    site.feed("p1", yearly("Creatinine", "mg/dL", (0.6, 1.2), &["0.7", "0.9", "1.0", "1.15"]));
    site.feed("p1", yearly("Glucose", "mmol/L", (3.9, 5.5), &["5.0"]));
    site.feed("p1", yearly("Glucose", "mg/dL", (70.0, 99.0), &["0", "0", "0", "130"]).split_off(3));
    site.feed("p1", yearly("Ferritin", "ng/mL", (15.0, 150.0), &["60"]));
    let browser = site.operator();
    let page = browser.get("/summary?patient=p1");
    let rows = page.between("<table>", "</table>");
    for text in ["Potassium", "<b>6.8</b>", "Creatinine", "<b>130</b>", "<b>90"] {
        assert!(rows.contains(text), "no {text} in {rows}");
    }
    assert!(!rows.contains("Sodium") && !rows.contains("<b>5.0"));
    page.shows("<b>139</b>").shows("1 of 3 earlier flagged").shows("Ferritin");

    let period = browser.get("/summary?patient=p1&from=2021-06-02&to=2022-06-01");
    period.shows("<b>141</b>").lacks("<b>139</b>").lacks("<b>6.8</b>").shows("no result in this period: 2 tests");
    assert_eq!(browser.get("/summary?patient=p1&from=2023-01-01&to=2022-01-01").status, 422);
}

#[test]
fn an_abridged_summary_says_so_and_can_be_read_whole() {
    let site = Workspace::start();
    let caller = std::sync::Arc::new(chartgate_core::Caller::new("feed", chartgate_core::Role::Authoritative));
    let days = jiff::civil::date(2010, 1, 1).series(1.day()).take(SUMMARY_RESULTS_MAX + 1);
    let writes = days.enumerate().map(|(index, day)| {
        let mut result = lab("Potassium", "4.1", "mmol/L", &day.to_string());
        if index == 0 {
            (result["value"], result["flag"]) = ("6.8".into(), "HH".into());
        }
        let write = chartgate_core::Write::from_json_for(result.to_string().as_bytes(), Some("p1")).unwrap();
        chartgate_gateway::Submission { caller: caller.clone(), write }
    });
    site.gateway.writes().submit(&Vec::from_iter(writes)).unwrap();
    let browser = site.operator();
    browser.get("/summary?patient=p1").shows("All but the latest 8").lacks("<b>6.8</b>");
    for whole in ["every=1", "to=2010-12-31"] {
        browser.get(&format!("/summary?patient=p1&{whole}")).lacks("All but the latest").shows("<b>6.8</b>");
    }
}

//! Seeded inputs of a chosen size.

use chartgate_samples::{Builder, Date, Format, Sample, Sex, date};
use jiff::ToSpan;
use serde_json::{Value, json};

const DRUGS: [&str; 6] =
    ["metformin 500 mg", "Lasix 40 mg", "atorvastatin", "lisinopril 10 mg", "Zofran", "omeprazole"];
const TESTS: [(&str, &str, f64); 5] = [
    ("Glucose", "mg/dL", 95.0),
    ("Sodium", "mmol/L", 140.0),
    ("ALT", "U/L", 30.0),
    ("Hemoglobin", "g/dL", 13.5),
    ("TSH", "mIU/L", 2.0),
];

pub struct Inputs {
    seed: u64,
    random: fastrand::Rng,
    /// Every write and report has a day of its own, so that none repeats another.
    days_used: i64,
}

impl Inputs {
    pub fn new(seed: u64) -> Self {
        Self { seed, random: fastrand::Rng::with_seed(seed), days_used: 0 }
    }

    pub fn report(&mut self, pages: usize) -> Sample {
        let builder = Builder::new(self.seed).plain().format(Format::Pdf).pages(pages);
        builder.patient("Ana Example", date(1901, 6, 21), Sex::Female).collected(self.day()).build()
    }

    /// Nine results to one order.
    pub fn write(&mut self, patient: &str) -> Value {
        let (id, day) = (self.random.u64(..).to_string(), self.day());
        if self.random.u8(..10) == 0 {
            let drug = DRUGS[self.random.usize(..DRUGS.len())];
            return json!({"id": id, "patient": patient, "kind": "medication", "drug": drug, "start": day, "end": day});
        }
        let (test, unit, usual) = TESTS[self.random.usize(..TESTS.len())];
        let value = format!("{:.1}", usual * (0.95 + 0.1 * self.random.f64()));
        json!({"id": id, "patient": patient, "kind": "lab", "analyte": test, "value": value, "unit": unit, "collected": day})
    }

    pub fn lines(&mut self, patient: &str, count: usize) -> String {
        (0..count).map(|_| format!("{}\n", self.write(patient))).collect()
    }

    pub fn observation(&mut self, patient: &str) -> Value {
        json!({
            "resourceType": "Observation", "status": "final", "subject": {"reference": format!("Patient/{patient}")},
            "code": {"coding": [{"system": "http://loinc.org", "code": "2345-7"}], "text": "Glucose"},
            "effectiveDateTime": self.day(), "valueQuantity": {"value": self.random.u8(70..140), "unit": "mg/dL"},
        })
    }

    fn day(&mut self) -> Date {
        self.days_used += 1;
        date(2026, 1, 1).saturating_sub((self.days_used % 45_000).days())
    }
}

pub fn claims(sample: &Sample) -> String {
    let claim = |row: &chartgate_samples::Row| json!({"analyte": row.analyte, "value": format!("{}{}", row.comparator, row.value), "page": row.page});
    sample.rows.iter().map(|row| format!("{}\n", claim(row))).collect()
}

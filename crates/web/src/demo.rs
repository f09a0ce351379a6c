//! Synthetic patients with a few years of reports, and some writes that are held for each kind of reason.

use chartgate_core::action::{ActionRequest, Argument};
use chartgate_core::{Caller, Claim, DocumentId, Extractor, Role, Write};
use chartgate_gateway::{Error, FilingOptions, Gateway, Result, Upload};
use chartgate_samples::{Builder, Language, Sample, Sex};
use jiff::ToSpan;
use jiff::civil::{Date, date};
use serde_json::{Value, json};

const VISITS: i32 = 7;
const POLICY: &str = r#"
[[actions]]
name = "book-retest"
roles = ["untrusted"]
cites = [{ kind = "lab", name = "HbA1c" }]
arguments = { weeks = { between = [4, 26] } }
reviewer = true
"#;

const NOTES: [&str; 2] =
    ["Prefers morning appointments.", "HbA1c has fallen at every visit.\nAsk about a retest in six weeks."];

type Person = (&'static str, Date, Sex);
/// A test with its value at the first visit and at the last.
type Course = (&'static str, f64, f64);

const ANA: &[Course] = &[
    ("Hemoglobin", 13.6, 13.1),
    ("Platelets", 262.0, 248.0),
    ("Glucose", 168.0, 118.0),
    ("Creatinine", 0.82, 0.97),
    ("eGFR", 88.0, 71.0),
    ("Sodium", 140.0, 139.0),
    ("Potassium", 4.2, 4.6),
    ("ALT", 44.0, 27.0),
    ("Total Cholesterol", 246.0, 182.0),
    ("HDL Cholesterol", 44.0, 52.0),
    ("LDL Cholesterol", 164.0, 104.0),
    ("Triglycerides", 212.0, 141.0),
    ("TSH", 1.9, 2.3),
    ("HbA1c", 8.4, 6.7),
];
const BEN: &[Course] = &[
    ("Hemoglobin", 10.4, 14.2),
    ("MCV", 74.0, 88.0),
    ("White Blood Cells", 6.8, 6.1),
    ("Ferritin", 8.0, 64.0),
    ("Vitamin D", 19.0, 27.0),
    ("Vitamin B12", 380.0, 450.0),
];

struct Demo<'a> {
    gateway: &'a Gateway,
    today: Date,
}

pub fn fill(gateway: &Gateway, today: Date) -> Result<()> {
    let demo = Demo { gateway, today };
    demo.cleo()?;
    let ben = ("Ben Synthetic", date(1988, 11, 23), Sex::Male);
    for visit in 0..VISITS {
        demo.file("demo-ben", &demo.visit(ben, BEN, visit)?, true)?;
    }
    demo.file("demo-ben", &demo.visit(("Benjamin Sample", ben.1, ben.2), &BEN[..4], VISITS)?, true)?;
    demo.ana()
}

impl Demo<'_> {
    fn ana(&self) -> Result<()> {
        let ana = ("Ana Synthetic", date(1967, 6, 21), Sex::Female);
        for visit in 0..VISITS - 1 {
            self.file("demo-ana", &self.visit(ana, ANA, visit)?, true)?;
        }
        let latest = self.visit(ana, ANA, VISITS)?;
        self.claim("demo-ana", self.file("demo-ana", &latest, false)?, &latest)?;

        let mut writes = vec![
            json!({"kind": "diagnosis", "condition": "Type 2 diabetes mellitus", "onset": self.ago(44)}),
            json!({"kind": "diagnosis", "condition": "Hyperlipidaemia", "onset": self.ago(40)}),
            json!({"kind": "treatment", "procedure": "Colonoscopy", "performed": self.ago(30)}),
            json!({"kind": "allergy", "substance": "Penicillin", "reaction": "Hives"}),
            json!({
                "kind": "medication", "drug": "Metformin", "dose": "1000 mg", "route": "oral", "start": self.ago(42)
            }),
            json!({
                "kind": "medication", "drug": "Simvastatin", "dose": "40 mg", "route": "oral", "start": self.ago(33)
            }),
            json!({
                "kind": "medication", "drug": "Omeprazole", "dose": "20 mg", "start": self.ago(24), "end": self.ago(15),
                "status": "completed"
            }),
            json!({
                "kind": "medication", "drug": "Clarithromycin", "dose": "500 mg", "route": "oral", "start": self.ago(1)
            }),
        ];
        for (months, value) in [(38, "7.8"), (29, "3.1"), (20, "<0.6"), (11, "1.4"), (2, "<0.6")] {
            writes.push(json!({
                "kind": "lab", "analyte": "CRP", "value": value, "unit": "mg/L", "ref_high": "5", "collected":
                self.ago(months)
            }));
        }
        writes.push(json!({
            "kind": "lab", "analyte": "Glucose", "value": "7.6", "unit": "mmol/L", "ref_low": "3.9", "ref_high": "5.5",
            "collected": self.ago(10)
        }));
        self.send(&Caller::new("clinic-ehr", Role::Authoritative), "demo-ana", &writes)?;
        let assistant = Caller { patient: Some("demo-ana".into()), ..Caller::new("assistant", Role::Untrusted) };
        self.send(
            &assistant,
            "demo-ana",
            &[json!({"kind": "medication", "drug": "Amoxicillin", "dose": "500 mg", "start": self.today})],
        )?;
        for note in NOTES {
            self.gateway.agents().keep_note(&assistant, "demo-ana", note)?;
        }
        self.gateway.settings().load_policy(&Caller::operator(), POLICY)?;
        let trends = self.gateway.reads().trends(&Caller::operator(), "demo-ana", "HbA1c", None, 1)?;
        let request = ActionRequest {
            action: "book-retest".into(),
            arguments: [("weeks".into(), Argument::Whole(6))].into(),
            cites: trends.iter().flat_map(|trend| &trend.points).map(|point| point.printed.fact.id()).collect(),
        };
        self.gateway.agents().request_action(&assistant, "demo-ana", &request).map(drop)
    }

    /// Reports in other languages and layouts.
    fn cleo(&self) -> Result<()> {
        for (seed, language) in (0..).zip([Language::German, Language::French, Language::Spanish]) {
            let builder = Builder::new(seed).language(language).format(chartgate_samples::Format::Pdf);
            let builder = builder.patient("Cleo Synthetic", date(1979, 2, 17), Sex::Female);
            self.file("demo-cleo", &builder.collected(self.ago(4 + 11 * seed as i32)).build(), true)?;
        }
        Ok(())
    }

    fn ago(&self, months: i32) -> Date {
        self.today.saturating_sub(months.months().days(9))
    }

    fn visit(&self, (name, born, sex): Person, courses: &[Course], visit: i32) -> Result<Sample> {
        let progress = (f64::from(visit) / f64::from(VISITS)).powf(0.7);
        let value = |(index, &(test, first, last)): (i32, &Course)| {
            let wobble = if test == "Sodium" { 0.01 } else { 0.035 } * f64::from(5 * visit + 3 * index).sin();
            (test, (first + (last - first) * progress) * (1.0 + wobble))
        };
        let results: Vec<_> = (0..).zip(courses).map(value).collect();
        let builder = Builder::new(visit.unsigned_abs().into())
            .plain()
            .patient(name, born, sex)
            .collected(self.ago(6 * (VISITS - visit)));
        Ok(builder.results(&results).map_err(|unknown| Error::invalid(unknown.to_string()))?.build())
    }

    fn file(&self, patient: &str, sample: &Sample, extract: bool) -> Result<DocumentId> {
        let name = Some(format!("report-{}.{}", sample.collected, sample.extension));
        let prepared = self.gateway.prepare(Upload { bytes: sample.bytes.clone(), name, ..Upload::default() })?;
        let options = FilingOptions { extract, ..FilingOptions::default() };
        Ok(self.gateway.file(&Caller::operator(), patient, &prepared, options)?.document)
    }

    /// What a model might make of a report: mostly right.
    fn claim(&self, patient: &str, document: DocumentId, sample: &Sample) -> Result<()> {
        let stated = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        let claim = |row: &chartgate_samples::Row| {
            let claim = Claim {
                analyte: row.analyte.clone(),
                value: row.value.clone(),
                unit: stated(&row.unit),
                ref_low: stated(&row.ref_low),
                ref_high: stated(&row.ref_high),
                collected: Some(row.collected.to_string()),
                ..Claim::default()
            };
            match (row.ref_high.as_str(), row.unit.as_str()) {
                // HbA1c and LDL get their range's limit, creatinine loses its point, and potassium its unit.
                ("5.6" | "130", _) => Claim { value: row.ref_high.clone(), ..claim },
                ("1.2" | "1.20", _) => Claim { value: row.value.replace("0.", ""), ..claim },
                ("5.1", "mmol/L") => Claim { unit: Some("mg/dL".into()), ..claim },
                _ => claim,
            }
        };
        let claims: Vec<_> = sample.rows.iter().map(claim).map(Into::into).collect();
        let model = Extractor { name: "demo-model".into(), ..Extractor::default() };
        self.gateway
            .documents()
            .decide_claims(&Caller::new("pipeline", Role::Filer), patient, document, &claims, Some(&model))
            .map(drop)
    }

    fn send(&self, caller: &Caller, patient: &str, writes: &[Value]) -> Result<()> {
        writes.iter().try_for_each(|write| {
            self.gateway
                .submit_one(caller, &Write::from_json_for(write.to_string().as_bytes(), Some(patient))?)
                .map(drop)
        })
    }
}

//! Files imported into a clinic, and what they leave in its record.

use std::ops::ControlFlow;

use chartgate_core::{Caller, FactView, Purpose, Role};
use chartgate_formats::{Input, Options};
use chartgate_gateway::{Import, Imported};

use crate::clinic::Clinic;

impl Clinic {
    /// Every answer but those for patients.
    pub fn import(&self, file: &str) -> Vec<Imported> {
        self.import_as(Caller::new("feed", Role::Authoritative), file, &Options::default())
    }

    pub fn import_as(&self, caller: Caller, file: &str, options: &Options) -> Vec<Imported> {
        let mut found = Vec::new();
        chartgate_formats::read(&[Input::bytes(file.as_bytes())], options, |item| {
            found.push(item);
            ControlFlow::Continue(())
        });
        let mut answers = self.gateway.writes().import(&mut Import::new(caller), &found).unwrap();
        answers.retain(|answer| !matches!(answer, Imported::Skipped(it) if !it.identifiers.is_empty()));
        answers
    }

    /// A patient's results as `VALUE SERIES`, sorted. One that is recorded as printed has its label for a series.
    pub fn results(&self, patient: &str) -> Vec<String> {
        let mut results: Vec<_> = self.views(patient, Purpose::Display).iter().map(result).collect();
        results.sort();
        results
    }
}

pub fn result(view: &FactView) -> String {
    let (support, content) = (view.fact.primary(), view.fact.content());
    let what = if support.is_as_printed() { support.label() } else { support.meaning.series.clone() };
    format!("{} {what}", content.lab().map_or(view.fact.write().status().as_str(), |claim| &claim.value))
}

/// Each verdict with its findings' codes: `admit:supersedes hold:not-understood skip error`.
pub fn outline(answers: &[Imported]) -> String {
    let one = |answer: &Imported| match answer.decision() {
        Some(decision) => {
            let codes = decision.findings.iter().map(|finding| format!(":{}", finding.code));
            format!("{}{}", decision.verdict.as_str(), codes.collect::<String>())
        }
        None if answer.is_settled() => "skip".into(),
        None => "error".into(),
    };
    answers.iter().map(one).collect::<Vec<_>>().join(" ")
}

/// A segment from its fields' numbers: `segment("OBR", "3=A1; 25=F")`.
pub fn segment(name: &str, fields: &str) -> String {
    let mut all = vec![name];
    for (number, text) in fields.split("; ").filter_map(|field| field.split_once('=')) {
        let at: usize = number.parse().unwrap();
        all.resize(all.len().max(at + 1), "");
        all[at] = text;
    }
    all.join("|") + "\r"
}

/// A message about Ana, with one order. `order` adds to its OBR.
pub fn message(order: &str, rest: &[String]) -> String {
    message_about("3=ana; 5=Vale^Ana; 7=19800102", order, rest)
}

pub fn message_about(pid: &str, order: &str, rest: &[String]) -> String {
    let obr = segment("OBR", &format!("3=A1; 4=CHEM^Chemistry; 7=202403140800; {order}"));
    format!("MSH|^~\\&|LIS|LAB|||20240315||ORU^R01|m|P|2.5.1\r{}{obr}{}", segment("PID", pid), rest.concat())
}

/// A glucose under a local code. `more` adds to its OBX.
pub fn glucose(value: &str, status: &str, more: &str) -> String {
    segment("OBX", &format!("2=NM; 3=GLU^Glucose^L; 5={value}; 6=mg/dL; 11={status}; {more}"))
}

//! Every patient in these tests is synthetic.
#![cfg(test)]

mod damage;
mod drugs;
mod fhir;
mod hl7;
mod json;
mod tables;
mod workbooks;

use std::ops::ControlFlow;

use chartgate_core::Write;
use chartgate_formats::{Found, Input, Item, Options};

fn read_with(files: &[&[u8]], options: &Options) -> Vec<Found> {
    let inputs: Vec<Input> = files.iter().map(|bytes| Input::bytes(*bytes)).collect();
    let mut found = Vec::new();
    chartgate_formats::read(&inputs, options, |item| {
        found.push(item);
        ControlFlow::Continue(())
    });
    found
}

fn read(file: impl AsRef<[u8]>) -> Vec<Found> {
    read_with(&[file.as_ref()], &Options::default())
}

fn writes(found: &[Found]) -> Vec<&Write> {
    found.iter().filter_map(|found| found.item.as_write()).collect()
}

/// One line for each item.
fn shown(found: &[Found]) -> Vec<String> {
    let line = |write: &Write| {
        let range =
            write.content.lab().filter(|claim| claim.ref_low.is_some() || claim.ref_high.is_some()).map(|claim| {
                format!(
                    "[{}..{}]",
                    claim.ref_low.as_deref().unwrap_or_default(),
                    claim.ref_high.as_deref().unwrap_or_default()
                )
            });
        let parts = [
            Some(format!("{}: {}", write.patient, write.content)),
            range,
            write.content.lab().and_then(|claim| claim.flag.clone()),
            write.content.date().map(str::to_owned),
            write.status.map(|status| status.as_str().to_owned()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    let lines = found.iter().map(|found| match &found.item {
        Item::Write(write) => line(write),
        Item::Negation(write) => format!("not {}", line(write)),
        Item::Update(update) => format!("{:?} {}", update.kind, update.write.content.name()),
        Item::Patient(patient) => format!("patient {}", patient.identifiers().collect::<Vec<_>>().join(" ")),
        Item::Document(document) => format!("document of {}: {}", document.patient, document.bytes.escape_ascii()),
        Item::Skip(reason) => format!("skip: {reason}"),
        Item::Error(problem) => format!("error at {}: {problem}", found.place),
    });
    lines.collect()
}

//! Seeded fuzzing. `CHARTGATE_FUZZ_ROUNDS` makes it longer.

use chartgate_core::{Comparator, Write};
use chartgate_formats::Options;

use crate::{fhir, hl7, json, read_with, tables, writes};

const SPLINTERS: [&str; 20] = [
    "\"", "\\", "|", "^", "~", "\r", "\n", ",", "{", "}", "[", "null", "é", "\u{feff}", "-", "1e999", "+0100", "/",
    "#", "\0",
];

#[test]
fn damaged_files_give_only_well_formed_writes_and_never_silence() {
    let rounds = std::env::var("CHARTGATE_FUZZ_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    let message = hl7::message("OBX|1|SN|2345-7^Glucose^LN||<^5.1|g\\S\\L|3-5|N|||F|||20240314\rOBX|2|TX|T||a\\X41\\");
    let samples: [Vec<u8>; 5] = [
        fhir::sample().into(),
        message.into(),
        json::WRITES.into(),
        tables::CLEAN.into(),
        tables::workbook(<[u8]>::to_vec),
    ];
    let options = Options { patient: Some("p1".into()), ..Options::default() };
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut files = Vec::from_iter(samples.iter().map(|sample| damaged(sample, &mut random)));
        // An archive's checksums turn outside damage away, so its parts are damaged before they are packed too.
        files.push(tables::workbook(|xml| if random.u8(..3) == 0 { damaged(xml, &mut random) } else { xml.to_vec() }));
        for file in files {
            let found = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read_with(&[&file], &options)));
            let found = found.unwrap_or_else(|_| panic!("seed {seed}: {}", file.escape_ascii()));
            assert!(!found.is_empty(), "seed {seed}: nothing was said of {}", file.escape_ascii());
            for write in writes(&found) {
                let stored = Write::from_json(&serde_json::to_vec(write).unwrap());
                assert_eq!(stored.map(|stored| stored.content), Ok(write.content.clone()), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_feeds_decimal_comma_is_decided_as_it_is_read_back() {
    let found = crate::read(hl7::message("OBX|1|SN|2345-7^Glucose^LN||<^5,1|mmol/L|||||F"));
    let claim = writes(&found)[0].content.lab().unwrap();
    assert_eq!((claim.comparator, claim.value.as_str()), (Some(Comparator::Below), "5.1"));
}

fn damaged(sample: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut file = sample.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..file.len());
        match random.u8(..4) {
            0 => file[at] = random.u8(..),
            1 => drop(file.drain(at..(at + random.usize(..8)).min(file.len()))),
            _ => drop(file.splice(at..at, SPLINTERS[random.usize(..SPLINTERS.len())].bytes())),
        }
    }
    file
}

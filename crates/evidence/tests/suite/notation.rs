//! Seeded fuzzing of printed numbers, ranges and dates. `CHARTGATE_FUZZ_ROUNDS` makes it longer.

use chartgate_evidence::{Answers, Finding, Row};
use fastrand::Rng;
use jiff::civil::date;

use crate::layouts::read_text;

const DATES: [&str; 10] = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%-d/%-m/%y",
    "%-m/%-d/%Y %H:%M",
    "%d-%b-%Y",
    "%B %-d, %Y",
    "%-d %b %y",
    "%Y/%m/%d",
];

#[test]
fn a_number_and_its_range_are_read_as_printed_or_held() {
    let mut read = 0;
    for (seed, mut random) in rounds() {
        let (group, mark) = [("", "."), ("", ","), (",", "."), (".", ",")][random.usize(..4)];
        let (places, digits) = (random.usize(..4), random.u32(1..8));
        let low = random.u64(1..10u64.pow(digits));
        let high = low + random.u64(1..10u64.pow(digits));
        let numbers = [random.u64(low..=high), low, high];
        let [value, from, to] = numbers.map(|number| spelled(number, places, group, mark));
        let range = match random.usize(..5) {
            0 => format!("{from}-{to}"),
            1 => format!("{from} - {to}"),
            2 => format!("({from} – {to})"),
            3 => format!("{from} to {to}"),
            _ => format!("[{from}-{to}]"),
        };
        for row in rows("2024-03-15", &value, &range).iter().filter(|row| !row.findings.iter().any(Finding::blocks)) {
            assert_eq!(row.value, spelled(numbers[0], places, "", "."), "seed {seed}: {value} {range}");
            // A range whose own notation is unsettled is left out.
            if row.ref_low.is_none() && row.ref_high.is_none() {
                continue;
            }
            let limits = [low, high].map(|limit| Some(spelled(limit, places, "", ".")));
            assert_eq!([row.ref_low.clone(), row.ref_high.clone()], limits, "seed {seed}: {value} {range}");
            read += 1;
        }
    }
    assert!(read > rounds().count() / 2, "{read}");
}

#[test]
fn a_date_is_read_as_printed_or_left_open() {
    let mut read = 0;
    for (seed, mut random) in rounds() {
        let day = date(random.i16(1990..2025), random.i8(1..=12), random.i8(1..=28));
        let printed = day.at(8, 15, 0, 0).strftime(DATES[random.usize(..DATES.len())]).to_string();
        if let Some(found) = rows(&printed, "139", "135 - 145")[0].collected {
            assert_eq!(found, day, "seed {seed}: {printed}");
            read += 1;
        }
    }
    assert!(read > rounds().count() / 2, "{read}");
}

#[test]
fn jumbled_cells_never_panic_and_give_no_digits_of_their_own() {
    const PIECES: [&str; 26] = [
        "0",
        "1",
        "31",
        "000",
        "2024",
        "99999999999999999999",
        ".",
        ",",
        "-",
        "–",
        "/",
        ":",
        " ",
        "'",
        "<",
        "≥",
        "(",
        ")",
        " to ",
        "e",
        "x10^",
        "Mar",
        "PM",
        "T",
        "½",
        "٣",
    ];
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
    for (seed, mut random) in rounds() {
        let mut jumble = || (0..random.usize(1..8)).map(|_| PIECES[random.usize(..PIECES.len())]).collect::<String>();
        let (collected, value, range) = (jumble(), jumble(), jumble());
        for row in rows(&collected, &value, &range) {
            for number in [Some(row.value), row.ref_low, row.ref_high].into_iter().flatten() {
                let is_printed = digits(&format!("{value}{range}")).contains(digits(&number).trim_start_matches('0'));
                assert!(is_printed, "seed {seed}: {number} from {value} and {range}");
            }
        }
    }
}

fn rounds() -> impl Iterator<Item = (u64, Rng)> {
    let rounds = std::env::var("CHARTGATE_FUZZ_ROUNDS").map_or(500, |rounds| rounds.parse().expect("a number"));
    (0..rounds).map(|seed| (seed, Rng::with_seed(seed)))
}

fn rows(collected: &str, value: &str, range: &str) -> Vec<Row> {
    let line = |[test, value, unit, range]: [&str; 4]| format!("{test:16}{value:24}    {unit:12}{range}\n");
    let table = [["Test", "Result", "Unit", "Reference range"], ["Ferritin", value, "ng/mL", range]].map(line);
    read_text(&format!("Collected: {collected}\n\n{}", table.concat()), &Answers::default()).rows
}

/// `scaled` has `places` decimals.
fn spelled(scaled: u64, places: usize, group: &str, mark: &str) -> String {
    let digits = format!("{scaled:0width$}", width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    let groups = Vec::from_iter(whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy));
    [groups.join(group), fraction.to_owned()].join(if places == 0 { "" } else { mark })
}

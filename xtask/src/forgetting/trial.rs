//! One trial: a report is read again with less knowledge, and each row is compared with the full reading.

use chartgate_evidence::{Answers, Report, Row, UnreadLine, read};
use chartgate_reader::{Document, Rect};
use chartgate_terms::{Specimen, Unit, forget, identify};

/// The shares of words that trials lose, from a few to most.
const SHARES: [f64; 5] = [0.02, 0.05, 0.1, 0.25, 0.6];

/// About one line's height, in points.
const LINE: f32 = 12.0;

/// Reads the document with a share of the word lists forgotten or, for odd seeds, of its own words made up.
pub fn read_knowing_less(document: &Document, seed: u64) -> Report {
    let share = SHARES[(seed / 2) as usize % SHARES.len()];
    if seed % 2 == 1 {
        return read(&with_invented_words(document, seed, share), &Answers::default());
    }
    forget(Some(seed), share);
    let mut report = read(document, &Answers::default());
    // What the lesser vocabulary cannot name gets no code from it.
    report.rows.iter_mut().for_each(|row| row.as_printed |= test(row).is_none());
    forget(None, 0.0);
    report
}

/// Each chosen word becomes the same invented one everywhere, with its length and capitals.
fn with_invented_words(document: &Document, seed: u64, share: f64) -> Document {
    let invented = |word: &str| -> String {
        let hash =
            word.to_lowercase().bytes().fold(seed, |hash, byte| hash.wrapping_mul(131).wrapping_add(byte.into()));
        let mut random = fastrand::Rng::with_seed(hash);
        if word.chars().count() < 3 || !word.starts_with(char::is_alphabetic) || random.f64() >= share {
            return word.to_owned();
        }
        let letter = |(at, old): (usize, char)| {
            let letters = if at % 2 == 0 { "zqxj" } else { "uoy" }.as_bytes();
            let new = char::from(letters[random.usize(..letters.len())]);
            if old.is_uppercase() { new.to_ascii_uppercase() } else { new }
        };
        word.chars().enumerate().map(letter).collect()
    };
    let mut document = document.clone();
    for word in document.pages.iter_mut().flat_map(|page| &mut page.words) {
        let letters: Vec<char> = word.text.chars().collect();
        let runs = letters.chunk_by(|a, b| a.is_alphabetic() == b.is_alphabetic());
        word.text = runs.map(|run| invented(&String::from_iter(run))).collect();
    }
    document
}

pub fn is_admitted(row: &Row) -> bool {
    row.unconfirmed.is_empty() && !row.findings.iter().any(|finding| finding.blocks())
}

/// What is wrong with an admitted row. It may say less than the `full` reading's row does, and nothing else.
///
/// A row that the full reading does not admit is wrong unless it `is_labelled`.
pub fn fault(row: &Row, full: &Report, is_labelled: bool) -> Option<&'static str> {
    let is_same = |other: &&Row| other.page == row.page && touch(other.boxes.value, row.boxes.value);
    let Some(right) = full.rows.iter().find(is_same).filter(|right| is_admitted(right) || is_labelled) else {
        // Labels cover numbers only, so nothing judges words on a line that the full reading lists as unread.
        let is_unread = |line: &UnreadLine| line.page == row.page && touch(line.bounds, row.boxes.value);
        let is_unjudged = !row.value.contains(char::is_numeric) && full.unread.iter().any(is_unread);
        return (!is_labelled && !is_unjudged).then_some("no result");
    };
    let is_number = right.value.parse::<f64>().is_ok();
    let value = if is_number { row.value == right.value } else { covers(row.boxes.value, right.boxes.value) };
    let parsed = |row: &Row| Unit::parse(row.unit.as_deref()?);
    let unit = match parsed(row).zip(parsed(right)) {
        Some((own, right)) => own.same_as(&right),
        None => row.boxes.unit.zip(right.boxes.unit).is_none_or(|(own, right)| touch(own, right)),
    };
    // A code or a translation beside the name serves as well, but another row's name does not.
    let near =
        Rect { top: right.boxes.row.top - LINE, bottom: right.boxes.row.bottom + LINE, left: 0.0, right: f32::MAX };
    let is_taken = |other: &Row| other.page == row.page && touch(other.boxes.analyte, row.boxes.analyte);
    let name = is_taken(right) || (touch(near, row.boxes.analyte) && !full.rows.iter().any(is_taken));
    let limits = (row.ref_low.clone(), row.ref_high.clone());
    let range = limits == (None, None)
        || limits == (right.ref_low.clone(), right.ref_high.clone())
        || (right.ref_low.is_none() && right.ref_high.is_none() && right.bands.is_empty() && right.ref_text.is_none());
    let specimens = specimen(row).zip(specimen(right));
    let checks = [
        ("value", value && row.comparator == right.comparator),
        ("name", name),
        ("unit", unit),
        ("range", range),
        ("date", row.collected.is_none() || row.collected == right.collected.or(full.dates.collected)),
        ("earlier", row.earlier || !right.earlier || row.collected.is_some()),
        ("specimen", specimens.is_none_or(|(own, right)| own.agrees_with(right))),
        ("test", test(row).is_none() || test(row) == test(right) || test(right).is_none() && is_blood(right)),
    ];
    checks.into_iter().find(|(_, holds)| !holds).map(|(field, _)| field)
}

/// The series that a row would join, with the whole vocabulary. Blood is one specimen, wherever it was drawn.
fn test(row: &Row) -> Option<&'static str> {
    let test = identify(&row.analyte, row.unit.as_deref(), row.specimen.as_deref().filter(|_| !is_blood(row)));
    test.filter(|_| !row.as_printed).map(|test| test.key())
}

fn specimen(row: &Row) -> Option<Specimen> {
    Specimen::parse(row.specimen.as_deref()?)
}

fn is_blood(row: &Row) -> bool {
    specimen(row).is_none_or(Specimen::is_blood)
}

fn touch(a: Rect, b: Rect) -> bool {
    a.left < b.right && b.left < a.right && a.top + 2.0 < b.bottom && b.top + 2.0 < a.bottom
}

fn covers(outer: Rect, inner: Rect) -> bool {
    outer.left <= inner.left + 1.0 && outer.right + 1.0 >= inner.right && touch(outer, inner)
}

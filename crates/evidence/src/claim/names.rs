//! Which rows a claimed name can be about.

use std::sync::OnceLock;

use chartgate_terms::{Name, Specimen, Unit, by_loinc, changes_test, fold, identify};
use chartgate_terms::{is_test_name, neutral_name, unit_fits};
use foldhash::HashMap;

use super::code::test_of;
use super::parsed_claim::ParsedClaim;
use super::parsed_row::ParsedRow;
use crate::Row;
use crate::methods::mentions_method;
use crate::scanned::may_be_misread;

/// Indexes from each form of a name to row numbers, in reading order.
#[derive(Debug, Default)]
pub struct NameIndex {
    printed: HashMap<String, Vec<usize>>,
    reworded: HashMap<String, Vec<usize>>,
    by_test: HashMap<&'static str, Vec<usize>>,
    /// The rows that are recorded as printed, by the test that their names suggest.
    suggested: HashMap<&'static str, Vec<usize>>,
    /// The scanned rows that name no known test, and their names in the same order.
    unknown_scanned: (Vec<usize>, Vec<String>),
    /// By the series that each would be recorded in. This is slow to find, and few claims need it.
    by_series: OnceLock<HashMap<&'static str, Vec<usize>>>,
}

impl NameIndex {
    pub fn new(rows: &[Row], parsed_rows: &[ParsedRow]) -> Self {
        let mut names = Self::default();
        for (index, (row, parsed_row)) in rows.iter().zip(parsed_rows).enumerate() {
            // If the reader put the heading in front of the name, also index the name as it is printed.
            let own = row.section.as_ref().and_then(|section| row.analyte.strip_prefix(section)?.strip_prefix(' '));
            // Also index the start of a name that may have wrapped, or that has its method after it.
            let start =
                row.other_names.iter().map(String::as_str).find(|name| row.analyte.starts_with(&format!("{name} ")));
            for printed in own.into_iter().chain(start).chain([row.analyte.as_str()]) {
                names.printed.entry(exact(printed)).or_default().push(index);
            }
            if row.as_printed {
                names.add_as_printed(index, row);
                continue;
            }
            let headed = row.section.iter().map(|section| format!("{section} {}", row.analyte));
            let whole = [&row.analyte].into_iter().chain(&row.other_names).cloned().chain(headed);
            let misleads = |name: &String| {
                parsed_row.tests.is_empty()
                    && row.unit.as_ref().is_some_and(|unit| Name::parse(name).is_false_friend(unit))
            };
            for name in whole.chain(short_forms(&row.analyte, row.unit.as_deref())).filter(|name| !misleads(name)) {
                let listed = names.reworded.entry(neutral_name(&name)).or_default();
                if listed.last() != Some(&index) {
                    listed.push(index);
                }
            }
            if let Some(test) = parsed_row.tests.first() {
                names.by_test.entry(test.key()).or_default().push(index);
            } else if row.scanned {
                names.unknown_scanned.0.push(index);
                names.unknown_scanned.1.push(exact(&row.analyte));
            }
        }
        names.reworded.remove("");
        names
    }

    /// Indexes a row that is recorded as printed. It matches the page's words and their translation, but no name that
    /// adds a specimen.
    fn add_as_printed(&mut self, index: usize, row: &Row) {
        let name = &row.analyte;
        if let Some(test) = identify(name, row.unit.as_deref(), None) {
            self.suggested.entry(test.key()).or_default().push(index);
        }
        let headed = row.section.iter().flat_map(|section| {
            [format!("{section} {name}"), format!("{name} ({section})"), format!("{name}, {section}")]
        });
        for printed in row.other_names.iter().cloned().chain(headed) {
            let listed = self.printed.entry(exact(&printed)).or_default();
            if listed.last() != Some(&index) {
                listed.push(index);
            }
        }
    }

    /// The rows that have exactly this name, case, accents and spacing aside.
    pub fn printed(&self, analyte: &str) -> &[usize] {
        self.printed.get(&exact(analyte)).map_or(&[], Vec::as_slice)
    }

    pub fn of_test(&self, key: &str) -> &[usize] {
        self.by_test.get(key).map_or(&[], Vec::as_slice)
    }

    /// The rows that have a synonym or another spelling of the claim's name, among those that `within` keeps.
    pub fn by_meaning(
        &self,
        stated: &ParsedClaim,
        parsed_rows: &[ParsedRow],
        within: impl Fn(&[usize]) -> &[usize],
    ) -> Vec<usize> {
        let (analyte, name) = (&stated.claim.analyte, stated.name());
        let specimen = stated.specimen.and_then(Specimen::parse);
        let is_same_test = |parsed_row: &ParsedRow| {
            let is_same_in = |specimen| {
                let claimed = name.candidates(parsed_row.test_unit.as_deref(), specimen);
                parsed_row.tests.iter().all(|test| claimed.iter().any(|claimed| claimed.key() == test.key()))
            };
            is_same_in(parsed_row.heading_specimen) || (specimen.is_some() && is_same_in(specimen))
        };

        let synonyms = name.keys().filter_map(|key| self.by_test.get(key)).flat_map(|rows| within(rows));
        let mut found: Vec<usize> = synonyms.copied().filter(|&row| is_same_test(&parsed_rows[row])).collect();
        let translated = name
            .keys()
            .filter(|_| name.specimen().is_none() && by_loinc(analyte).is_none())
            .filter_map(|key| self.suggested.get(key));
        found.extend(translated.flat_map(|rows| within(rows)));
        // Spelling is compared only if at least one name is unknown. For two known tests, the vocabulary has already
        // decided.
        let short = short_forms(analyte, stated.unit).into_iter().filter(|_| !name.is_known());
        for spelling in short.chain([analyte.clone()]) {
            let rows = self.reworded.get(&neutral_name(&spelling)).map_or(&[][..], |rows| within(rows));
            found.extend(rows.iter().filter(|&&row| !name.is_known() || parsed_rows[row].tests.is_empty()));
        }

        // If a row has exactly this name, a row with a synonym is another result: `LDL` beside `LDL (calculated)`.
        let printed = within(self.printed(analyte));
        found.retain(|&row| {
            !printed.contains(&row)
                && (printed.is_empty() || printed.iter().any(|&other| parsed_rows[other].is_twin(&parsed_rows[row])))
        });
        // The same goes for a scanned row whose name is one misread character away.
        let (unknown, read) = &self.unknown_scanned;
        if printed.is_empty() && !unknown.is_empty() {
            let name = exact(analyte);
            let is_near = |row: &usize| unknown.binary_search(row).is_ok_and(|at| may_be_misread(&name, &read[at]));
            if within(unknown).iter().any(|row| !found.contains(row) && is_near(row)) {
                found.clear();
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The rows of the claim's test, where either name is one that the table lacks: `Lamictal level`, `Sodium Lvl`.
    pub fn by_series(
        &self,
        stated: &ParsedClaim,
        rows: &[Row],
        parsed_rows: &[ParsedRow],
        within: impl Fn(&[usize]) -> &[usize],
    ) -> Vec<usize> {
        let series = self.by_series.get_or_init(|| {
            let mut series: HashMap<_, Vec<usize>> = HashMap::default();
            let plain = rows.iter().enumerate().filter(|(_, row)| !row.as_printed && !row.scanned);
            for (index, test) in plain.filter_map(|(index, row)| Some((index, test_of(row)?))) {
                series.entry(test.key()).or_default().push(index);
            }
            series
        });
        let (analyte, name) = (&stated.claim.analyte, stated.name());
        let key_in = |unit, specimen| identify(analyte, unit, specimen).map(|test| test.key());
        let keys = name.keys().chain(key_in(stated.unit, stated.specimen).filter(|_| !name.is_known()));
        let names_row = |key, at: usize| {
            let (row, parsed_row) = (&rows[at], &parsed_rows[at]);
            // The vocabulary ignores `trough` or `fasting` if no test has it, but a claim may not add such a word.
            let adds_nothing = name.is_known() || !changes_test(analyte) || changes_test(&row.analyte);
            (!name.is_known() || parsed_row.tests.is_empty())
                && adds_nothing
                && key_in(row.unit.as_deref(), parsed_row.heading_specimen.map(Specimen::as_str)) == Some(key)
        };
        let alike = keys.filter_map(|key| Some((key, within(series.get(key)?))));
        alike.flat_map(|(key, rows)| rows.iter().copied().filter(move |&at| names_row(key, at))).collect()
    }
}

/// The two names in `Glucose (Glicemia)` or `Glucose / Glicemia`.
pub fn both_names(name: &str) -> Option<[&str; 2]> {
    let bracketed = name.trim_end().strip_suffix([')', ']']).and_then(|rest| rest.split_once(['(', '[']));
    let (one, other) = bracketed.or_else(|| [" / ", " - ", " | "].iter().find_map(|mark| name.split_once(mark)))?;
    Some([one.trim(), other.trim()]).filter(|names| !names.contains(&""))
}

fn exact(name: &str) -> String {
    let mut folded = fold(name);
    folded.retain(|letter| letter != ' ');
    folded
}

/// The name without its last bracket, if that holds an abbreviation, a method or a unit; and the abbreviation alone.
fn short_forms(name: &str, unit: Option<&str>) -> Vec<String> {
    let parts = || {
        let (before, rest) = name.rsplit_once(['(', '['])?;
        let (inside, after) = rest.split_once([')', ']'])?;
        Some((format!("{before} {after}"), inside.trim()))
    };
    let Some((outside, inside)) = parts() else { return Vec::new() };
    let bracketed_unit = Unit::parse(inside);
    if let Some(bracketed) = bracketed_unit {
        let agrees = unit.is_none_or(|unit| Unit::parse(unit).is_some_and(|unit| unit.same_as(&bracketed)));
        return if agrees { vec![outside] } else { Vec::new() };
    }
    let is_abbreviation = inside.len() <= 10 && inside.chars().filter(|letter| letter.is_uppercase()).count() >= 2;
    // Beside a known name, unknown words are as likely to narrow the test as to name a method.
    if changes_test(inside)
        || (is_test_name(&outside) && !mentions_method(inside) && (!is_abbreviation || is_test_name(inside)))
    {
        return Vec::new();
    }
    let stands_alone = is_abbreviation && unit.is_none_or(|unit| unit_fits(inside, unit) != Some(false));
    [outside].into_iter().chain(stands_alone.then(|| inside.to_owned())).collect()
}

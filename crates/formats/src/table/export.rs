//! Facts as CSV that a spreadsheet opens safely and that can be imported again.

use std::io::{self, Write};

use chartgate_core::FactView;
use chartgate_terms::Number;
use serde_json::Value;

/// What makes a spreadsheet take a cell for a formula.
pub(super) const FORMULA_STARTS: [char; 10] = ['=', '+', '-', '@', '\t', '\r', '＝', '＋', '－', '＠'];

/// Where a spreadsheet may be told to split a line.
const SEPARATORS: [char; 5] = [',', ';', '\t', '|', '\n'];

/// Named as the fields of a fact.
pub(super) const COLUMNS: &str = "fact patient kind analyte comparator value unit ref_low ref_high flag collected loinc specimen \
    drug dose route start end condition onset procedure performed substance reaction status episode \
    basis source document purposes conflicts origin exported_by collected_time ref_text abnormal interpretation \
    section as_printed frequency duration ingredients unchecked withheld";

/// The `kind` of a row that only says what was left out.
pub(super) const WITHHELD: &str = "withheld";

/// One row for each fact, then one for each note of what is `withheld`. `store` is the id of their store.
pub fn write_csv(
    mut out: impl Write,
    store: &str,
    patient: &str,
    facts: &[FactView],
    withheld: &[String],
) -> io::Result<()> {
    // Without a byte order mark, Excel reads `µ` in the system's code page.
    out.write_all("\u{feff}".as_bytes())?;
    let mut table = csv::Writer::from_writer(out);
    table.write_record(COLUMNS.split(' '))?;
    for view in facts {
        let mut fields = serde_json::to_value(view)?;
        fields["patient"] = patient.into();
        fields["status"] = view.status().as_str().into();
        fields["conflicts"] = view.conflicts.iter().map(|conflict| conflict.code.as_str()).collect();
        fields["origin"] = view.fact.primary().by_model.then_some("model").into();
        fields["exported_by"] = store.into();
        table.write_record(COLUMNS.split(' ').map(|column| without_formulas(text(&fields[column]))))?;
    }
    for note in withheld {
        let fields = serde_json::json!({"patient": patient, "kind": WITHHELD, "exported_by": store, "withheld": note});
        table.write_record(COLUMNS.split(' ').map(|column| without_formulas(text(&fields[column]))))?;
    }
    table.flush()
}

fn text(field: &Value) -> String {
    match field {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(list) => list.iter().map(text).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

fn without_formulas(text: String) -> String {
    let is_formula = text.trim_start_matches(' ').starts_with(FORMULA_STARTS) && Number::parse(&text).is_none();
    // Remove control characters, since the table may be printed to a terminal.
    let text = text.replace(|c: char| c.is_control() && !matches!(c, '\t' | '\n'), " ");
    // If the file is opened with another separator, a cell can start after any of those despite the quotes, so guard
    // each.
    let mut safe = String::from(if is_formula { "'" } else { "" });
    for (at, letter) in text.char_indices() {
        let (before, rest) = text.split_at(at);
        safe.extend(needs_guard(before, rest).then_some('\''));
        safe.push(letter);
    }
    safe
}

/// Undoes the apostrophes that an export put after separators.
pub(super) fn unguarded(text: &str) -> String {
    let is_guard =
        |at: usize| text.get(..at).zip(text.get(at + 1..)).is_some_and(|(before, rest)| needs_guard(before, rest));
    text.char_indices().filter(|(at, letter)| *letter != '\'' || !is_guard(*at)).map(|(_, letter)| letter).collect()
}

fn needs_guard(before: &str, rest: &str) -> bool {
    // A space can be a separator too. A sign that stands alone between two, as in `70 - 99`, is no formula.
    let starts_word = || {
        let word = rest.split(' ').next().unwrap_or_default().trim_start_matches('"');
        word.starts_with(FORMULA_STARTS) && word.chars().nth(1).is_some() && Number::parse(word).is_none()
    };
    (before.ends_with(SEPARATORS) && rest.trim_start_matches([' ', '"']).starts_with(FORMULA_STARTS))
        || (before.ends_with(' ') && starts_word())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_is_guarded_after_any_separator_and_reads_back() {
        let cases = [
            ("a;=1+1;b", "a;'=1+1;b"),
            ("a|\"@x", "a|'\"@x"),
            ("a =1+1 b", "a '=1+1 b"),
            ("70 - 99", "70 - 99"),
            ("-2 to +2", "'-2 to +2"),
            ("Crohn's", "Crohn's"),
        ];
        for (text, guarded) in cases {
            assert_eq!(without_formulas(text.into()), guarded);
            assert_eq!(unguarded(guarded.trim_start_matches('\'')), text);
        }
    }
}
